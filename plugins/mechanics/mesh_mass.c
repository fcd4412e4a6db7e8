/* DiagonalMass and MeshMatrixMass: lumped and consistent masses from a mesh's elements. */
#include "mechanics.h"

typedef struct mesh_mass {
    abut_component *link, *topology, *geometry;
    double total;
    abut_reals density, vertex_mass, edge_mass;
    const char *file;
    bool at_rest, lumped;
} mesh_mass;

static double volume_of(const abut_vec3 *x, const uint32_t *corners, const char *digits)
{
    abut_vec3 edges[3];
    for (uint32_t k = 0; k < 3; k++)
        edges[k] = abut_sub(x[corners[digits[k + 1] - '0']], x[corners[digits[0] - '0']]);
    return fabs(abut_mat_determinant(abut_mat_columns(edges[0], edges[1], edges[2]))) / 6;
}

/* An element's length, area or volume. */
static double measure(const abut_vec3 *x, abut_element kind, const uint32_t *corners)
{
    static const char *const sixths[] = {"0516", "0136", "1362", "6307", "6705", "7540"};
    double sum = kind == ABUT_EDGE          ? abut_distance(x[corners[0]], x[corners[1]])
                 : kind == ABUT_TETRAHEDRON ? volume_of(x, corners, "0123")
                                            : 0;
    const abut_vec3 origin = x[corners[0]];
    for (uint32_t k = 2; k < abut_corners(kind) && kind <= ABUT_QUAD; k++)
        sum += abut_length(abut_cross(abut_sub(x[corners[k - 1]], origin), abut_sub(x[corners[k]], origin))) / 2;
    for (size_t k = 0; k < ABUT_COUNT(sixths) && kind == ABUT_HEXAHEDRON; k++)
        sum += volume_of(x, corners, sixths[k]);
    return sum;
}

static void add_edge_mass(abut_state *state, uint32_t a, uint32_t b, double mass)
{
    if (a == b)
        return;
    const uint32_t edge = abut_state_couple(state, a, b);
    state->solver.edges.at[edge].mass += mass;
}

/* The corners share the mass equally. Unless it is lumped, a part of it couples the ends of each edge. */
static void spread(abut_state *state, abut_element kind, const uint32_t *corners, double mass, bool lumped)
{
    static const char *const edges[ABUT_ELEMENT_KINDS] = {"01", ABUT_TRIANGLE_EDGES, ABUT_QUAD_EDGES,
                                                          ABUT_TETRAHEDRON_EDGES, ABUT_HEXAHEDRON_EDGES};
    static const double coupling[ABUT_ELEMENT_KINDS] = {1.0 / 6, 1.0 / 12, 1.0 / 16, 1.0 / 20, 1.0 / 40};
    for (uint32_t k = 0; k < abut_corners(kind); k++)
        abut_state_add_mass(state, corners[k], mass / abut_corners(kind), abut_mat_uniform(mass / abut_corners(kind)));
    const char *cursor = edges[kind];
    for (abut_word ends; !lumped && abut_word_next(&cursor, &ends);)
        add_edge_mass(state, corners[ends.at[0] - '0'], corners[ends.at[1] - '0'], coupling[kind] * mass);
}

static abut_element highest_kind(const abut_topology *mesh)
{
    abut_element kind = ABUT_HEXAHEDRON;
    while (kind > ABUT_EDGE && mesh->elements[kind].count == 0)
        kind--;
    return kind;
}

static bool spread_over_mesh(const abut_component *component, abut_state *state, bool by_total)
{
    const mesh_mass *self = component->self;
    const abut_state *geometry = self->geometry ? abut_state_need(component, self->geometry) : state;
    const abut_topology *mesh =
        geometry ? abut_topology_need(component, self->topology, geometry->count < state->count ? geometry : state)
                 : NULL;
    if (!mesh)
        return false;
    const abut_element kind = highest_kind(mesh);
    const size_t count = abut_topology_count(mesh, kind);
    if (!by_total && self->density.count != 1 && self->density.count != count)
        return abut_error(component, "massDensity",
                          "massDensity has %zu values; write one, or one for each of the %zu elements",
                          self->density.count, count);

    double *sizes = ABUT_SCRATCH(double, count), total_size = 0;
    for (size_t e = 0; e < count; e++)
        total_size += sizes[e] =
            measure(self->at_rest ? geometry->rest_x : geometry->x, kind, abut_topology_element(mesh, kind, e));
    if (total_size == 0)
        return abut_error(component, NULL,
                          "its topology has no elements with a size to give mass to; add some, or use UniformMass");
    for (size_t e = 0; e < count; e++) {
        const double density = by_total ? self->total / total_size : self->density.at[self->density.count > 1 ? e : 0];
        spread(state, kind, abut_topology_element(mesh, kind, e), density * sizes[e], self->lumped);
    }
    return true;
}

static bool add_listed(const abut_component *component, abut_state *state)
{
    const mesh_mass *self = component->self;
    const abut_component *loader = *self->file ? abut_spawn(component, "filename", ABUT_MESH_FORMAT_ID,
                                                            abut_format("MeshXspLoader?filename=%s", self->file))
                                               : NULL;
    const abut_reals *masses = loader ? abut_field(loader, "vertexMass", ABUT_REALS) : &self->vertex_mass;
    if (*self->file && !loader)
        return false;
    if (masses->count == 0 || masses->count > state->count || state->rigid)
        return abut_error(component, loader ? "filename" : "vertexMass",
                          "it gives %zu masses for %zu %s; give at most one for each particle", masses->count,
                          state->count, state->rigid ? "frames" : "particles");
    for (size_t i = 0; i < state->count; i++)
        abut_state_add_mass(state, i, masses->at[i < masses->count ? i : masses->count - 1], abut_mat_uniform(0));
    return true;
}

/* Takes vertexMass and edgeMass as the mass matrix's entries. Lumping scales the diagonal up to the row sum. */
static bool add_entries(const abut_component *component, abut_state *state)
{
    const mesh_mass *self = component->self;
    const abut_topology *mesh = abut_topology_need(component, self->topology, state);
    if (!mesh)
        return false;
    const size_t edges = self->lumped ? 0 : abut_topology_count(mesh, ABUT_EDGE);
    if (self->vertex_mass.count != state->count || state->rigid)
        return abut_error(component, "vertexMass", "vertexMass has %zu values; give one for each of %zu particles",
                          self->vertex_mass.count, state->count);
    if (!self->lumped && self->edge_mass.count != edges)
        return abut_error(component, "edgeMass",
                          "edgeMass has %zu values; give one for each of the %zu edges, or set lumping=\"1\"",
                          self->edge_mass.count, edges);
    const double ratio = !self->lumped ? 1 : highest_kind(mesh) >= ABUT_TETRAHEDRON ? 2.5 : 2;
    for (size_t i = 0; i < state->count; i++)
        abut_state_add_mass(state, i, ratio * self->vertex_mass.at[i], abut_mat_uniform(0));
    for (size_t e = 0; e < edges; e++) {
        const uint32_t *ends = abut_topology_element(mesh, ABUT_EDGE, e);
        add_edge_mass(state, ends[0], ends[1], self->edge_mass.at[e]);
        for (uint32_t k = 0; k < 2; k++)
            abut_state_add_mass(state, ends[k], self->edge_mass.at[e], abut_mat_uniform(0));
    }
    return true;
}

static bool finish(abut_component *component)
{
    mesh_mass *self = component->self;
    self->lumped |= component->type == &diagonal_mass_type;
    abut_state *state = abut_state_need(component, self->link);
    if (!state)
        return false;
    const bool has_total = abut_is_set(component, "totalMass"), has_density = self->density.count > 0;
    const bool is_listed = self->vertex_mass.count > 0 || (self->file && *self->file);
    if (has_total + has_density + is_listed > 1)
        abut_warn(component, NULL, "only the first of totalMass, massDensity and vertexMass has an effect; keep one");
    if (!is_listed || has_total || has_density)
        return spread_over_mesh(component, state, has_total || !has_density);
    return component->type == &matrix_mass_type ? add_entries(component, state) : add_listed(component, state);
}

static const abut_attribute common_attributes[] = {
    {"totalMass", ABUT_FIELD(mesh_mass, total), "1", "kg",
     "Spread evenly over the cells, or else the faces, or else the edges", .flags = ABUT_POSITIVE},
    {"massDensity", ABUT_FIELD(mesh_mass, density), NULL, "kg/m^3",
     "Instead; once or for each element, and per area or length without cells", .flags = ABUT_POSITIVE},
    {"topology", ABUT_FIELD(mesh_mass, topology), NULL, NULL, "The topology; by default the nearest",
     .choices = ABUT_TOPOLOGY_ID},
    {"geometryState", ABUT_FIELD(mesh_mass, geometry), NULL, NULL,
     "The state whose points give the sizes; by default its own", .choices = ABUT_STATE_ID},
    ABUT_INCLUDE(abut_state_link_attributes, mesh_mass, link),
    {0},
};

static const abut_attribute diagonal_attributes[] = {
    {.include = common_attributes},
    {"vertexMass", ABUT_FIELD(mesh_mass, vertex_mass), NULL, "kg",
     "Instead, for each point; a short list repeats its last value", .flags = ABUT_NOT_NEGATIVE | ABUT_ONLY_2015,
     .old_names = "mass"},
    {"filename", ABUT_FIELD(mesh_mass, file), NULL, NULL, "Instead, an .xs3 file", .aliases = "fileMass"},
    {"computeMassOnRest", ABUT_FIELD(mesh_mass, at_rest), "1", NULL, "Measure the elements at rest, not as they start",
     .old_initial = "0"},
    {0},
};

static const abut_attribute matrix_attributes[] = {
    {.include = common_attributes},
    {"lumping", ABUT_FIELD(mesh_mass, lumped), "0", NULL, "Put all the mass on the points, as DiagonalMass does"},
    {"computeMassOnRest", ABUT_FIELD(mesh_mass, at_rest), "0", NULL, "Measure the elements at rest, not as they start"},
    {"vertexMass", ABUT_FIELD(mesh_mass, vertex_mass), NULL, "kg",
     "Instead, the matrix's diagonal; lumping multiplies it by 2, or with cells by 2.5", .flags = ABUT_NOT_NEGATIVE},
    {"edgeMass", ABUT_FIELD(mesh_mass, edge_mass), NULL, "kg", "With that and no lumping, its entry for each edge",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

const abut_component_type diagonal_mass_type = {
    .name = "DiagonalMass",
    .help = "Gives each point its share of the elements around it",
    .self_size = sizeof(mesh_mass),
    .attributes = diagonal_attributes,
    .finish = finish,
};

const abut_component_type matrix_mass_type = {
    .name = "MeshMatrixMass",
    .help = "The consistent mass of finite elements, which couples the ends of each edge",
    .self_size = sizeof(mesh_mass),
    .attributes = matrix_attributes,
    .quiet = "printMass graph",
    .finish = finish,
};
