/* Springs between the corners of a mesh's elements, or of a regular grid's cells. */
#include "springs.h"

typedef struct mesh_springs {
    spring_set set;
    double stiffness, damping;
    double stiffness_of[ABUT_ELEMENT_KINDS], damping_of[ABUT_ELEMENT_KINDS];
    bool slack;
} mesh_springs;

static const char *const kind_names[ABUT_ELEMENT_KINDS] = {"lines", "triangles", "quads", "tetrahedra", "cubes"};

/* A template spring of unit length for one kind of element. The kind's own attributes override the general ones. */
static spring pattern_for(const abut_component *component, abut_element kind)
{
    const mesh_springs *self = component->self;
    const bool has_stiffness = abut_is_set(component, abut_format("%sStiffness", kind_names[kind])),
               has_damping = abut_is_set(component, abut_format("%sDamping", kind_names[kind]));
    return (spring){.stiffness = has_stiffness ? self->stiffness_of[kind] : self->stiffness,
                    .damping = has_damping ? self->damping_of[kind] : self->damping,
                    .slack = self->slack};
}

static spring scaled(spring pattern, uint32_t a, uint32_t b, double length)
{
    const double divisor = length > 1e-16 ? length : 1;
    return (spring){a, b, pattern.stiffness / divisor, pattern.damping / divisor, length, .slack = pattern.slack};
}

static void join_at_rest(spring_set *set, spring pattern, uint32_t a, uint32_t b)
{
    const uint32_t lower = a < b ? a : b;
    if (springs_in_range(set, lower, lower))
        springs_add_once(set, scaled(pattern, a, b, abut_distance(set->state->rest_x[a], set->state->rest_x[b])));
}

static bool mesh_finish(abut_component *component)
{
    mesh_springs *self = component->self;
    const abut_topology *mesh = springs_start(component);
    if (!mesh)
        return false;
    for (abut_element kind = ABUT_EDGE; kind < ABUT_ELEMENT_KINDS; kind++) {
        const spring pattern = pattern_for(component, kind);
        for (size_t e = 0; e < abut_topology_count(mesh, kind) && (pattern.stiffness > 0 || pattern.damping > 0); e++) {
            const uint32_t *corners = abut_topology_element(mesh, kind, e);
            for (uint32_t p = 0; p < abut_corners(kind); p++)
                for (uint32_t q = p + 1; q < abut_corners(kind); q++)
                    join_at_rest(&self->set, pattern, corners[p], corners[q]);
        }
    }
    return springs_done(component, "give it a stiffness, and its topology some elements");
}

/* Joins each point to the one that lies a step of -1, 0 or 1 away on each axis. */
static void join_along(mesh_springs *self, const abut_topology *mesh, const int64_t d[3], spring pattern)
{
    const int64_t size[3] = {mesh->grid[0], mesh->grid[1], mesh->grid[2]};
    const double length = abut_length(abut_times(mesh->spacing, abut_vec((double)d[0], (double)d[1], (double)d[2])));
    uint32_t i = 0;
    for (int64_t z = d[2]; z < size[2] + d[2]; z++)
        for (int64_t y = d[1]; y < size[1] + d[1]; y++)
            for (int64_t x = d[0]; x < size[0] + d[0]; x++, i++)
                if (x >= 0 && x < size[0] && y >= 0 && y < size[1] && z >= 0 && z < size[2])
                    springs_add(&self->set, scaled(pattern, i, (uint32_t)(x + size[0] * (y + size[1] * z)), length));
}

static bool grid_finish(abut_component *component)
{
    mesh_springs *self = component->self;
    const abut_topology *mesh = springs_start(component);
    if (!mesh)
        return false;
    if (mesh->grid[0] == 0 || mesh->points.count > self->set.state->count)
        return abut_error(
            component, NULL,
            "it needs a RegularGridTopology with the state's points; add one, or use MeshSpringForceField");
    const spring by_axes[] = {pattern_for(component, ABUT_EDGE), pattern_for(component, ABUT_QUAD),
                              pattern_for(component, ABUT_HEXAHEDRON)};
    for (int64_t code = 14; code < 27; code++) { /* the 13 steps that lead to a later point */
        const int64_t step[3] = {code % 3 - 1, code / 3 % 3 - 1, code / 9 - 1};
        const spring pattern = by_axes[(step[0] != 0) + (step[1] != 0) + (step[2] != 0) - 1];
        if (pattern.stiffness > 0 || pattern.damping > 0)
            join_along(self, mesh, step, pattern);
    }
    return springs_done(component, "give it a stiffness, and its grid more than one point");
}

#define VALUE(member, initial, unit, help) \
    ABUT_FIELD(mesh_springs, member), initial, unit, help, .flags = ABUT_NOT_NEGATIVE
#define OF_KIND(kind, name, alias) \
    {name "Stiffness", VALUE(stiffness_of[kind], NULL, "N", "For " name " alone"), .aliases = alias "Stiffness"}, \
    { \
        name "Damping", VALUE(damping_of[kind], NULL, "N s", "For " name " alone"), .aliases = alias "Damping" \
    }
#define STIFFNESS(initial) "stiffness", VALUE(stiffness, initial, "N", "Each spring gets this over its rest length")
#define DAMPING(initial) "damping", VALUE(damping, initial, "N s", "Likewise")

static const abut_attribute common_attributes[] = {
    OF_KIND(ABUT_EDGE, "lines", "edges"),
    OF_KIND(ABUT_QUAD, "quads", "faces"),
    OF_KIND(ABUT_HEXAHEDRON, "cubes", "hexas"),
    ABUT_INCLUDE(spring_set_attributes, mesh_springs, set),
    {0},
};

static const abut_attribute mesh_attributes[] = {
    {STIFFNESS("0")},
    {DAMPING("0")},
    {"noCompression", ABUT_FIELD(mesh_springs, slack), "0", NULL, "The springs pull but never push"},
    ABUT_INCLUDE(spring_range_attributes, mesh_springs, set),
    OF_KIND(ABUT_TRIANGLE, "triangles", "tris"),
    OF_KIND(ABUT_TETRAHEDRON, "tetrahedra", "tetras"),
    {.include = common_attributes},
    {0},
};

static const abut_attribute grid_attributes[] = {
    {STIFFNESS("100")}, {DAMPING("5")}, {.include = common_attributes}, {0}};

const abut_component_type mesh_springs_type = {
    .name = "MeshSpringForceField",
    .help = "Joins the corners of each element of the topology with springs",
    .aliases = "ParallelMeshSpringForceField",
    SPRINGS(mesh_springs, mesh_attributes, mesh_finish),
};

const abut_component_type grid_springs_type = {
    .name = "RegularGridSpringForceField",
    .help = "Springs along the edges and all diagonals of a regular grid's cells, at rest at the grid's own spacing",
    SPRINGS(mesh_springs, grid_attributes, grid_finish),
};
