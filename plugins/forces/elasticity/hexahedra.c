/* Corotational trilinear hexahedra. Each stores the 28 stiffness blocks between its corners, in its own frame. */
#include "corotation.h"

enum { CORNERS = 8, PAIRS = 28 };

typedef struct hexahedron_pack {
    uint32_t corners[CORNERS][4]; /* by corner, then lane */
    uint32_t edges[PAIRS][4];     /* for each pair of corners a < b */
    vec3x4 rest[CORNERS];         /* from corner 0 */
    lame constants[4];
    mat3x4 blocks[PAIRS]; /* df/dx */
} hexahedron_pack;

typedef struct hexahedra {
    elastic common;
    hexahedron_pack *packs;
} hexahedra;

static abut_vec3 corner_signs(uint32_t k)
{
    return abut_vec(k % 4 == 1 || k % 4 == 2 ? 1 : -1, k % 4 >= 2 ? 1 : -1, k >= 4 ? 1 : -1);
}

/* Sets the shape-function gradients at one of the 2x2x2 Gauss points, and returns that point's share of the volume. */
static double gauss_point(const vec3x4 shape[CORNERS], uint32_t lane, uint32_t point, abut_vec3 g[CORNERS])
{
    const abut_vec3 at = abut_scale(1 / sqrt(3), corner_signs(point));
    abut_mat3 jacobian = abut_mat_uniform(0);
    for (uint32_t k = 0; k < CORNERS; k++) {
        const abut_vec3 s = corner_signs(k), basis = abut_add(abut_vec(1, 1, 1), abut_times(s, at));
        g[k] = abut_scale(0.125, abut_times(s, abut_vec(basis.y * basis.z, basis.z * basis.x, basis.x * basis.y)));
        jacobian = abut_mat_madd(jacobian, 1, abut_mat_outer(vec3x4_lane(shape[k], lane), g[k]));
    }
    const abut_mat3 inverse = abut_mat_inverse(jacobian);
    for (uint32_t k = 0; k < CORNERS; k++)
        g[k] = abut_apply_transposed(inverse, g[k]);
    return fabs(abut_mat_determinant(jacobian));
}

/* Integrates an element's stiffness blocks, and returns its volume. */
static double integrate_lane(hexahedron_pack *pack, const vec3x4 shape[CORNERS], uint32_t lane)
{
    const lame constants = pack->constants[lane];
    abut_mat3 blocks[PAIRS] = {{{0}}};
    double volume = 0;
    for (uint32_t point = 0; point < CORNERS; point++) {
        abut_vec3 g[CORNERS];
        const double weight = gauss_point(shape, lane, point, g);
        volume += weight;
        for (uint32_t a = 0, pair = 0; a < CORNERS; a++)
            for (uint32_t b = a + 1; b < CORNERS; b++, pair++) {
                const abut_mat3 m =
                    abut_mat_madd(abut_mat_uniform(abut_dot(g[a], g[b])), 1, abut_mat_outer(g[b], g[a]));
                blocks[pair] = abut_mat_madd(abut_mat_madd(blocks[pair], -weight * constants.mu, m),
                                             -weight * constants.lambda, abut_mat_outer(g[a], g[b]));
            }
    }
    for (uint32_t a = 0, pair = 0; a < CORNERS; a++)
        for (uint32_t b = a + 1; b < CORNERS; b++, pair++) /* a collapsed hexahedron may name a point twice */
            mat3x4_set_lane(&pack->blocks[pair], lane,
                            pack->corners[a][lane] == pack->corners[b][lane] ? abut_mat_uniform(0) : blocks[pair]);
    return volume;
}

/* Sets the corners in each element's frame, and returns the frames. These follow the mean edge along each axis. */
LANES_INLINE mat3x4 shape_in_frames(const hexahedra *self, const hexahedron_pack *pack, const abut_vec3 *x,
                                    vec3x4 shape[CORNERS])
{
    const vec3x4 origin = vec3x4_at(x, pack->corners[0]);
    mat3x4 axes = {{{0}, {0}, {0}}, {{0}, {0}, {0}}, {{0}, {0}, {0}}};
#pragma GCC unroll 8
    for (uint32_t k = 0; k < CORNERS; k++) {
        const abut_vec3 s = corner_signs(k);
        shape[k] = vec3x4_sub(vec3x4_at(x, pack->corners[k]), origin);
        axes =
            (mat3x4){vec3x4_madd(axes.x, double4_all(s.x), shape[k]), vec3x4_madd(axes.y, double4_all(s.y), shape[k]),
                     vec3x4_madd(axes.z, double4_all(s.z), shape[k])};
    }
    const mat3x4 frames = frames_of(self->common.method, &axes);
    for (uint32_t k = 0; k < CORNERS; k++)
        shape[k] = mat3x4_apply_transposed(&frames, shape[k]);
    return frames;
}

static void add_pack(const hexahedra *self, hexahedron_pack *pack, abut_vec3 *force, abut_mat3 *edge_blocks)
{
    vec3x4 u[CORNERS], forces[CORNERS] = {{{0}, {0}, {0}}};
    const mat3x4 frames = shape_in_frames(self, pack, self->common.state->x, u);
    for (uint32_t lane = 0; lane < 4 && self->common.follow_shape; lane++)
        integrate_lane(pack, u, lane);
    for (uint32_t k = 0; k < CORNERS; k++)
        u[k] = vec3x4_sub(u[k], pack->rest[k]);
    for (uint32_t a = 0, pair = 0; a < CORNERS; a++)
        for (uint32_t b = a + 1; b < CORNERS; b++, pair++) {
            const mat3x4 *block = &pack->blocks[pair];
            const vec3x4 du = vec3x4_sub(u[b], u[a]);
            forces[a] = vec3x4_add(forces[a], mat3x4_apply(block, du));
            forces[b] = vec3x4_sub(forces[b], mat3x4_apply_transposed(block, du));
            if (edge_blocks)
                add_blocks(edge_blocks, pack->edges[pair], into_world(&frames, block));
        }
    for (uint32_t k = 0; k < CORNERS; k++)
        vec3x4_add_at(force, pack->corners[k], mat3x4_apply(&frames, forces[k]));
}

static void add_packs(void *data, size_t begin, size_t end)
{
    const assembly sums = *(const assembly *)data;
    const hexahedra *self = sums.field;
    for (size_t p = begin; p < end; p++)
        add_pack(self, &self->packs[p], sums.force, sums.edge_blocks);
}

static void add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const hexahedra *self = data;
    packing_for_each(&self->common.packed, add_packs, &(assembly){self, force, stiffness ? stiffness->edge : NULL});
}

/* The mean strain of an element whose corners are at `shape`, in its own frame. */
static abut_mat3 mean_strain(const hexahedra *self, const hexahedron_pack *pack, const vec3x4 x[CORNERS], uint32_t lane)
{
    abut_mat3 sum = abut_mat_uniform(0);
    double volume = 0;
    for (uint32_t point = 0; point < CORNERS; point++) {
        abut_vec3 g[CORNERS];
        const double weight = gauss_point(self->common.follow_shape ? x : pack->rest, lane, point, g);
        volume += weight;
        for (uint32_t k = 0; k < CORNERS; k++)
            sum = abut_mat_madd(sum, weight, abut_mat_outer(vec3x4_lane(vec3x4_sub(x[k], pack->rest[k]), lane), g[k]));
    }
    return abut_mat_scale(volume > 0 ? 0.5 / volume : 0, abut_mat_madd(sum, 1, abut_mat_transpose(sum)));
}

static void stress_of_pack(const void *data, size_t p, abut_mat3 cauchy[4])
{
    const hexahedra *self = data;
    const hexahedron_pack *pack = &self->packs[p];
    vec3x4 shape[CORNERS];
    const mat3x4 frames = shape_in_frames(self, pack, self->common.state->x, shape);
    for (uint32_t lane = 0; lane < 4; lane++) {
        const lame constants = pack->constants[lane];
        const abut_mat3 strain = mean_strain(self, pack, shape, lane);
        const abut_mat3 pressure = abut_mat_uniform(constants.lambda * (strain.x.x + strain.y.y + strain.z.z));
        cauchy[lane] = abut_mat_rotated(mat3x4_lane(&frames, lane), abut_mat_madd(pressure, 2 * constants.mu, strain));
    }
}

static abut_cells read_stress(const void *data, abut_mat3 *cauchy)
{
    const hexahedra *self = data;
    return packing_stress(&self->common.packed, stress_of_pack, self, cauchy);
}

/* One of an element's points other than its first, or ABUT_NONE if the element names one point throughout. */
static uint32_t other_point(const uint32_t corners[CORNERS])
{
    for (uint32_t k = 1; k < CORNERS; k++)
        if (corners[k] != corners[0])
            return corners[k];
    return ABUT_NONE;
}

static void fill_lane(const hexahedra *self, const abut_topology *mesh, size_t p, uint32_t lane)
{
    const packing *packed = &self->common.packed;
    const uint32_t element = packing_element(packed, p, lane);
    const uint32_t *corners = abut_topology_element(mesh, ABUT_HEXAHEDRON, element);
    hexahedron_pack *pack = &self->packs[p];
    const lame constants = elastic_constants(&self->common, element, packed->cells.count);
    const double fill = packing_is_padding(packed, p, lane) ? 0 : mesh->fill ? mesh->fill[element] : 1;
    pack->constants[lane] = (lame){fill * constants.lambda, fill * constants.mu};
    /* Coincident corners have a zero block. It is added at an edge of this element, so no other worker races on it. */
    for (uint32_t a = 0, pair = 0; a < CORNERS; a++) {
        pack->corners[a][lane] = corners[a];
        for (uint32_t b = a + 1; b < CORNERS; b++, pair++)
            pack->edges[pair][lane] = corners[a] == corners[b]
                                          ? elements_edge(self->common.state, corners[0], other_point(corners))
                                          : elements_edge(self->common.state, corners[a], corners[b]);
    }
}

/* Makes the packs, and marks the elements that have a volume. */
static void fill_packs(hexahedra *self, const abut_topology *mesh, bool *has_volume)
{
    const packing *packed = &self->common.packed;
    self->packs = ABUT_NEW(hexahedron_pack, packed->pack_count);
    for (size_t p = 0; p < packed->pack_count; p++) {
        hexahedron_pack *pack = &self->packs[p];
        for (uint32_t lane = 0; lane < 4; lane++)
            fill_lane(self, mesh, p, lane);
        shape_in_frames(self, pack, self->common.rest_x, pack->rest);
        for (uint32_t lane = 0; lane < 4; lane++)
            has_volume[packing_element(packed, p, lane)] = integrate_lane(pack, pack->rest, lane) != 0;
    }
}

static bool finish(abut_component *component)
{
    hexahedra *self = component->self;
    const abut_topology *mesh = elastic_start(component, ABUT_HEXAHEDRON);
    if (!mesh)
        return false;
    const abut_cells cells = elements_of(mesh, ABUT_HEXAHEDRON);
    abut_indices elements = {0};
    for (uint32_t element = 0; element < cells.count; element++)
        if (other_point(abut_topology_element(mesh, ABUT_HEXAHEDRON, element)) != ABUT_NONE)
            ABUT_PUSH(elements, element);
    if (!elastic_check(component, cells, cells.count))
        return false;
    if (elements.count == 0)
        return abut_error(component, NULL, "all its hexahedra are single points; mend the mesh");
    self->common.packed = packing_make(cells, elements, self->common.state->count, self->common.rest_x);
    bool *has_volume = ABUT_SCRATCH_ZEROED(bool, cells.count);
    fill_packs(self, mesh, has_volume);

    size_t flat = 0, first_flat = 0;
    for (size_t element = 0; element < cells.count; element++)
        if (!has_volume[element] && flat++ == 0)
            first_flat = element;
    elements_report_flat(component, flat, first_flat, cells.count);
    return true;
}

static const abut_attribute attributes[] = {
    {"method", ABUT_FIELD(hexahedra, common.method), "large", NULL,
     "Each element's frame: none; along its mean edges; or by their polar decomposition",
     .choices = "small large polar"},
    ABUT_INCLUDE(elastic_attributes, hexahedra, common),
    {"updateStiffnessMatrix", ABUT_FIELD(hexahedra, common.follow_shape), "0", NULL,
     "Integrate over the deformed shape, at every step"},
    ABUT_WITHOUT_EFFECT("initialPoints", "", "SOFA overwrites it; give the state a rest_position"),
    ABUT_LACKING("stiffnessMatrices", "", "give youngModulus and poissonRatio for each element"),
    {0},
};

const abut_component_type hexahedra_type = {
    .name = "HexahedronFEMForceField",
    .help = "An elastic solid of hexahedra",
    .aliases = "ParallelHexahedronFEMForceField",
    .interface_id = ABUT_FORCE_ID,
    .functions = &(const abut_force){sizeof(abut_force), .add = add_forces, .stress = read_stress},
    .self_size = sizeof(hexahedra),
    .attributes = attributes,
    .quiet = ELASTIC_QUIET,
    .finish = finish,
};
