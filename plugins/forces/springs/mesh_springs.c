/* Springs between all corners of each element of a mesh. */
#include "springs.h"

typedef struct mesh_springs {
    spring_set set;
    double stiffness, damping;
    double stiffness_of[ABUT_ELEMENT_KINDS], damping_of[ABUT_ELEMENT_KINDS];
    bool slack;
    abut_component *topology;
} mesh_springs;

#define OF_KIND(kind, name, short_name) \
    {name "Stiffness", \
     ABUT_FIELD(mesh_springs, stiffness_of[kind]), \
     "0", \
     "N", \
     "For " name " alone", \
     .flags = ABUT_NOT_NEGATIVE, \
     .aliases = short_name "Stiffness"}, \
    { \
        name "Damping", ABUT_FIELD(mesh_springs, damping_of[kind]), "0", "N s", "For " name " alone", \
            .flags = ABUT_NOT_NEGATIVE, .aliases = short_name "Damping" \
    }

/* The rows of the kinds come first, in pairs, for `finish`. */
static const abut_attribute attributes[] = {
    OF_KIND(ABUT_EDGE, "lines", "edges"),
    OF_KIND(ABUT_TRIANGLE, "triangles", "triangles"),
    OF_KIND(ABUT_QUAD, "quads", "quads"),
    OF_KIND(ABUT_TETRAHEDRON, "tetrahedra", "tetras"),
    OF_KIND(ABUT_HEXAHEDRON, "cubes", "hexas"),
    {"stiffness", ABUT_FIELD(mesh_springs, stiffness), "0", "N",
     "For every kind of element; each spring gets this over its length", .flags = ABUT_NOT_NEGATIVE},
    {"damping", ABUT_FIELD(mesh_springs, damping), "0", "N s", "Likewise", .flags = ABUT_NOT_NEGATIVE},
    {"noCompression", ABUT_FIELD(mesh_springs, slack), "0", NULL, "The springs pull but never push"},
    {"topology", ABUT_FIELD(mesh_springs, topology), NULL, NULL, "The topology; by default the nearest",
     .choices = ABUT_TOPOLOGY_ID},
    ABUT_LACKING("localRange", "4294967295 -1", "remove it"),
    ABUT_INCLUDE(spring_set_attributes, mesh_springs, set),
    {0},
};

static void join_corners(mesh_springs *self, const uint32_t *corners, uint32_t count, double stiffness, double damping)
{
    const abut_vec3 *rest = self->set.state->rest_x;
    for (uint32_t p = 0; p < count; p++)
        for (uint32_t q = p + 1; q < count; q++) {
            const double length = abut_distance(rest[corners[p]], rest[corners[q]]), over = length > 1e-16 ? length : 1;
            springs_add_once(&self->set, (spring){corners[p], corners[q], stiffness / over, damping / over, length,
                                                  .slack = self->slack});
        }
}

static bool finish(abut_component *component)
{
    mesh_springs *self = component->self;
    const abut_topology *mesh =
        springs_start(component) ? abut_topology_need(component, self->topology, self->set.state) : NULL;
    if (!mesh)
        return false;
    for (abut_element kind = ABUT_EDGE; kind < ABUT_ELEMENT_KINDS; kind++) {
        const double stiffness =
            abut_is_set(component, attributes[2 * (size_t)kind].name) ? self->stiffness_of[kind] : self->stiffness;
        const double damping =
            abut_is_set(component, attributes[2 * (size_t)kind + 1].name) ? self->damping_of[kind] : self->damping;
        for (size_t e = 0; e < abut_topology_count(mesh, kind) && (stiffness > 0 || damping > 0); e++)
            join_corners(self, abut_topology_element(mesh, kind, e), abut_corners(kind), stiffness, damping);
    }
    if (self->set.springs.count == 0)
        abut_warn(component, NULL, "it makes no springs; give it a stiffness, and its topology some elements");
    return true;
}

const abut_component_type mesh_springs_type = {
    .name = "MeshSpringForceField",
    .help = "Joins the corners of each element of the topology with springs",
    .interface_id = ABUT_FORCE_ID,
    .functions = &spring_functions,
    .self_size = sizeof(mesh_springs),
    .attributes = attributes,
    .quiet = "object2",
    .finish = finish,
};
