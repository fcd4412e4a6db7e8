/* The force fields that are made of tetrahedra or of triangles. */
#include "simplex.h"

typedef struct field {
    simplices elements;
    double thickness;
    bool plane_strain;
} field;

static bool add_all(abut_component *component, const abut_indices *corners, abut_element kind)
{
    field *self = component->self;
    const uint32_t size = self->elements.corner_count = abut_corners(kind);
    const size_t count = corners->count / size;
    if (count == 0)
        abut_warn(component, NULL,
                  "its topology has no %s, so it has no effect; give it some, or use a force field for the elements "
                  "that it has",
                  abut_topology_attributes[kind].name);
    size_t flat = 0, first_flat = 0;
    for (size_t e = 0; e < count; e++) {
        lame constants = elastic_constants(&self->elements.common, e, count);
        if (kind == ABUT_TRIANGLE) {
            const double in_plane =
                self->plane_strain || constants.mu == 0 ? 1 : 2 * constants.mu / (constants.lambda + 2 * constants.mu);
            constants = (lame){self->thickness * in_plane * constants.lambda, self->thickness * constants.mu};
        }
        if (!simplices_add(&self->elements, corners->at + e * size, constants) && flat++ == 0)
            first_flat = e;
    }
    elastic_report_flat(component, flat, first_flat);
    simplices_complete(&self->elements);
    return true;
}

static bool tetrahedra_finish(abut_component *component)
{
    field *self = component->self;
    const abut_topology *mesh = elastic_start(component);
    if (!mesh)
        return false;
    self->elements.common.follow_shape &= self->elements.common.method != SMALL;
    if (mesh->elements[ABUT_TETRAHEDRON].count > 0 || component->type != &tetrahedra_type)
        return add_all(component, &mesh->elements[ABUT_TETRAHEDRON], ABUT_TETRAHEDRON);
    const abut_indices corners = abut_topology_split_hexahedra(mesh, true, false);
    const bool done = add_all(component, &corners, ABUT_TETRAHEDRON);
    abut_free(corners.at);
    return done;
}

static bool triangles_finish(abut_component *component)
{
    field *self = component->self;
    const abut_topology *mesh = elastic_start(component);
    if (!mesh)
        return false;
    self->elements.common.follow_shape = true;
    if (component->type == &triangular_type)
        self->thickness = 1;
    if (mesh->elements[ABUT_TRIANGLE].count > 0 || component->type == &triangular_type)
        return add_all(component, &mesh->elements[ABUT_TRIANGLE], ABUT_TRIANGLE);
    abut_topology halves = {0};
    halves.elements[ABUT_QUAD] = mesh->elements[ABUT_QUAD];
    abut_topology_derive(&halves, ABUT_QUAD, ABUT_TRIANGLE, "012 023", false);
    return add_all(component, &halves.elements[ABUT_TRIANGLE], ABUT_TRIANGLE);
}

#define METHOD(words, help) \
    { \
        "method", ABUT_FIELD(field, elements.common.method), "large", NULL, help, .choices = (words) \
    }

static const abut_attribute solid_attributes[] = {
    ABUT_INCLUDE(elastic_attributes, field, elements.common),
    ABUT_WITHOUT_EFFECT("initialPoints", "", "SOFA overwrites it; give the state a rest_position"),
    {"localStiffnessFactor", ABUT_FIELD(field, elements.common.local_factor), NULL, NULL,
     "Scales the stiffness of equal runs of the elements", .flags = ABUT_NOT_NEGATIVE},
    {"updateStiffnessMatrix", ABUT_FIELD(field, elements.common.follow_shape), "0", NULL,
     "Measure strain on the deformed shape, unless the method is small"},
    {0},
};

static const abut_attribute tetrahedra_attributes[] = {
    METHOD("small large polar svd", "Each element's frame: none; along its first edges; by polar decomposition; or "
                                    "that, safe when it turns inside out"),
    {.include = solid_attributes},
    {"plasticMaxThreshold", ABUT_FIELD(field, elements.most_plastic), "0", "m^3",
     "The most plastic strain, times six times an element's volume; 0 for none", .flags = ABUT_NOT_NEGATIVE},
    {"plasticYieldThreshold", ABUT_FIELD(field, elements.yield), "1e-4", "m^3",
     "Likewise, the strain above which it flows", .flags = ABUT_NOT_NEGATIVE},
    {"plasticCreep", ABUT_FIELD(field, elements.creep), "0.9", NULL,
     "The part of the elastic strain that flows at each evaluation", .flags = ABUT_NOT_NEGATIVE, .most = 1},
    {0},
};

static const abut_attribute corotational_attributes[] = {
    METHOD("small large polar", "Each element's frame: none; along its first edges; or by polar decomposition"),
    {.include = solid_attributes},
    {0},
};

static const abut_attribute triangular_attributes[] = {
    METHOD("small large", "Whether each element's frame stays as at rest, or turns with it"),
    ABUT_INCLUDE(elastic_attributes, field, elements.common),
    {0},
};

static const abut_attribute triangle_attributes[] = {
    {.include = triangular_attributes},
    {"initialPoints", ABUT_FIELD(field, elements.common.own_rest), NULL, "m",
     "The shape at rest; by default the state's"},
    {"thickness", ABUT_FIELD(field, thickness), "1", "m", "Of the sheet", .flags = ABUT_POSITIVE},
    {"planeStrain", ABUT_FIELD(field, plane_strain), "0", NULL, "The thickness cannot change; otherwise it is free"},
    {0},
};

/* In packs of four elements. */
static void keep_plastic(abut_component *component, abut_archive *archive)
{
    const simplices *self = component->self;
    abut_keep(archive, "plastic", (double *)self->plastic,
              self->plastic ? self->packs.count * (sizeof(strain4) / sizeof(double)) : 0);
}

#define FIELD(table, start) \
    .interface_id = ABUT_FORCE_ID, .functions = &simplex_functions, .self_size = sizeof(field), .attributes = (table), \
    .quiet = ELASTIC_QUIET " updateStiffness", .finish = (start)

const abut_component_type tetrahedra_type = {
    "TetrahedronFEMForceField", "An elastic or plastic solid of tetrahedra, or of hexahedra split into six",
    "ParallelTetrahedronFEMForceField", FIELD(tetrahedra_attributes, tetrahedra_finish), .keep = keep_plastic};
const abut_component_type corotational_tetrahedra_type = {"TetrahedralCorotationalFEMForceField",
                                                          "An elastic solid of tetrahedra",
                                                          FIELD(corotational_attributes, tetrahedra_finish)};
const abut_component_type triangles_type = {
    "TriangleFEMForceField", "An elastic sheet of triangles or of halved quads, with no resistance to bending",
    FIELD(triangle_attributes, triangles_finish)};
const abut_component_type triangular_type = {"TriangularFEMForceField",
                                             "An elastic sheet of triangles, of unit thickness",
                                             FIELD(triangular_attributes, triangles_finish)};
