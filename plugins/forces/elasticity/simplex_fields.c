/* The force fields that are made of tetrahedra or of triangles. */
#include "simplex.h"

/* `source` is the kind of element that `cells` were split from, or their own kind. */
static bool start_on(abut_component *component, const abut_topology *mesh, abut_element source, abut_cells cells)
{
    if (!elastic_check(component, cells, abut_topology_count(mesh, source)))
        return false;
    simplices_start(component, cells);
    return true;
}

static bool tetrahedra_finish(abut_component *component)
{
    simplices *self = component->self;
    const abut_topology *mesh = elastic_start(component, ABUT_TETRAHEDRON);
    if (!mesh)
        return false;
    self->common.follow_shape &= self->common.method != SMALL;
    if (mesh->elements[ABUT_TETRAHEDRON].count > 0)
        return start_on(component, mesh, ABUT_TETRAHEDRON, elements_of(mesh, ABUT_TETRAHEDRON));
    const abut_topology split = {.elements[ABUT_TETRAHEDRON] = abut_topology_split_hexahedra(mesh, true, false)};
    return start_on(component, mesh, ABUT_HEXAHEDRON, elements_of(&split, ABUT_TETRAHEDRON));
}

static bool triangles_finish(abut_component *component)
{
    simplices *self = component->self;
    const abut_topology *mesh = elastic_start(component, ABUT_TRIANGLE);
    if (!mesh)
        return false;
    self->common.follow_shape = true;
    if (component->type == &triangular_type)
        self->thickness = 1;
    if (mesh->elements[ABUT_TRIANGLE].count > 0)
        return start_on(component, mesh, ABUT_TRIANGLE, elements_of(mesh, ABUT_TRIANGLE));
    abut_topology halves = {.elements[ABUT_QUAD] = mesh->elements[ABUT_QUAD]};
    abut_topology_derive(&halves, ABUT_QUAD, ABUT_TRIANGLE, "012 023", false);
    return start_on(component, mesh, ABUT_QUAD, elements_of(&halves, ABUT_TRIANGLE));
}

#define METHOD(words, help) "method", ABUT_FIELD(simplices, common.method), "large", NULL, help, .choices = (words)

static const abut_attribute solid_attributes[] = {
    ABUT_INCLUDE(elastic_attributes, simplices, common),
    ABUT_WITHOUT_EFFECT("initialPoints", "", "SOFA overwrites it; give the state a rest_position"),
    {"localStiffnessFactor", ABUT_FIELD(simplices, common.local_factor), NULL, NULL,
     "Scales the stiffness of equal runs of the elements", .flags = ABUT_NOT_NEGATIVE},
    {"updateStiffnessMatrix", ABUT_FIELD(simplices, common.follow_shape), "0", NULL,
     "Measure strain on the deformed shape, unless the method is small"},
    {0},
};

static const abut_attribute tetrahedra_attributes[] = {
    {METHOD("small large polar svd", "Each element's frame: none; along its first edges; by polar decomposition; or "
                                     "that, safe when it turns inside out")},
    {.include = solid_attributes},
    {"plasticMaxThreshold", ABUT_FIELD(simplices, max_plastic), "0", "m^3",
     "The most plastic strain, times six times an element's volume; 0 for none", .flags = ABUT_NOT_NEGATIVE},
    {"plasticYieldThreshold", ABUT_FIELD(simplices, yield), "1e-4", "m^3", "Likewise, the strain above which it flows",
     .flags = ABUT_NOT_NEGATIVE},
    {"plasticCreep", ABUT_FIELD(simplices, creep), "0.9", NULL,
     "The part of the elastic strain that flows at each evaluation", .flags = ABUT_NOT_NEGATIVE, .max = 1},
    {0},
};

static const abut_attribute corotational_attributes[] = {
    {METHOD("small large polar", "Each element's frame: none; along its first edges; or by polar decomposition")},
    {.include = solid_attributes},
    {0},
};

static const abut_attribute triangular_attributes[] = {
    {METHOD("small large", "Whether each element's frame stays as at rest, or turns with it")},
    ABUT_INCLUDE(elastic_attributes, simplices, common),
    {0},
};

static const abut_attribute triangle_attributes[] = {
    {.include = triangular_attributes},
    {"initialPoints", ABUT_FIELD(simplices, common.initial_points), NULL, "m",
     "The shape at rest; by default the state's"},
    {"thickness", ABUT_FIELD(simplices, thickness), "1", "m", "Of the sheet", .flags = ABUT_POSITIVE},
    {"planeStrain", ABUT_FIELD(simplices, plane_strain), "0", NULL,
     "The thickness cannot change; otherwise it is free"},
    {0},
};

/* Saves or restores the plastic strain, in packs of four elements. */
static void keep_plastic(abut_component *component, abut_archive *archive)
{
    const simplices *self = component->self;
    abut_keep(archive, "plastic", (double *)self->plastic,
              self->plastic ? self->common.packed.pack_count * (sizeof(strain4) / sizeof(double)) : 0);
}

#define FIELD(table, start) \
    .interface_id = ABUT_FORCE_ID, .functions = &simplex_functions, .self_size = sizeof(simplices), \
    .attributes = (table), .quiet = ELASTIC_QUIET " updateStiffness", .finish = (start)

const abut_component_type tetrahedra_type = {
    "TetrahedronFEMForceField", "An elastic or plastic solid of tetrahedra, or of hexahedra split into six",
    "ParallelTetrahedronFEMForceField", FIELD(tetrahedra_attributes, tetrahedra_finish), .keep = keep_plastic};
const abut_component_type corotational_tetrahedra_type = {
    "TetrahedralCorotationalFEMForceField", "An elastic solid of tetrahedra, or of hexahedra split into six",
    FIELD(corotational_attributes, tetrahedra_finish)};
const abut_component_type triangles_type = {
    "TriangleFEMForceField", "An elastic sheet of triangles or of halved quads, with no resistance to bending",
    FIELD(triangle_attributes, triangles_finish)};
const abut_component_type triangular_type = {"TriangularFEMForceField",
                                             "An elastic sheet of triangles or of halved quads, of unit thickness",
                                             FIELD(triangular_attributes, triangles_finish)};
