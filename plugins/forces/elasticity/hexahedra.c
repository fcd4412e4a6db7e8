/* Trilinear hexahedra. Each keeps the 28 blocks between its corners, in its own frame. */
#include "corotation.h"

enum { CORNERS = 8, PAIRS = 28 };

typedef struct hexahedron_pack {
    uint32_t corners[CORNERS][4]; /* by corner, then lane */
    uint32_t edges[PAIRS][4];     /* for each corner, with each later one */
    vec3x4 rest[CORNERS];         /* from corner 0 */
    lame constants[4];
    mat3x4 blocks[PAIRS]; /* df/dx */
} hexahedron_pack;

typedef struct hexahedra {
    elastic common;
    size_t pack_count;
    hexahedron_pack *packs;
} hexahedra;

static abut_vec3 corner_signs(uint32_t k)
{
    return abut_vec(k % 4 == 1 || k % 4 == 2 ? 1 : -1, k % 4 >= 2 ? 1 : -1, k >= 4 ? 1 : -1);
}

/* By 2x2x2 Gauss points. Returns the volume. */
static double integrate_lane(hexahedron_pack *pack, const vec3x4 shape[CORNERS], uint32_t lane)
{
    const lame constants = pack->constants[lane];
    abut_mat3 blocks[PAIRS] = {{{0}}};
    double volume = 0;
    for (uint32_t point = 0; point < CORNERS; point++) {
        const abut_vec3 at = abut_scale(1 / sqrt(3), corner_signs(point));
        abut_vec3 g[CORNERS];
        abut_mat3 jacobian = abut_mat_uniform(0);
        for (uint32_t k = 0; k < CORNERS; k++) {
            const abut_vec3 s = corner_signs(k), near = abut_add(abut_vec(1, 1, 1), abut_times(s, at));
            g[k] = abut_scale(0.125, abut_times(s, abut_vec(near.y * near.z, near.z * near.x, near.x * near.y)));
            jacobian = abut_mat_madd(jacobian, 1, abut_mat_outer(vec3x4_lane(shape[k], lane), g[k]));
        }
        const abut_mat3 inverse = abut_mat_inverse(jacobian);
        const double weight = fabs(abut_mat_determinant(jacobian));
        volume += weight;
        for (uint32_t k = 0; k < CORNERS; k++)
            g[k] = abut_apply_transposed(inverse, g[k]);
        for (uint32_t a = 0, pair = 0; a < CORNERS; a++)
            for (uint32_t b = a + 1; b < CORNERS; b++, pair++) {
                const abut_mat3 shear =
                    abut_mat_madd(abut_mat_uniform(abut_dot(g[a], g[b])), 1, abut_mat_outer(g[b], g[a]));
                blocks[pair] = abut_mat_madd(abut_mat_madd(blocks[pair], -weight * constants.mu, shear),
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

/* frames block frames^T */
LANES_INLINE mat3x4 into_world(const mat3x4 *frames, const mat3x4 *block)
{
    const mat3x4 left = {mat3x4_apply(frames, block->x), mat3x4_apply(frames, block->y),
                         mat3x4_apply(frames, block->z)};
    const mat3x4 rows = mat3x4_transpose(*frames);
    return (mat3x4){mat3x4_apply(&left, rows.x), mat3x4_apply(&left, rows.y), mat3x4_apply(&left, rows.z)};
}

static void add_pack(const hexahedra *self, hexahedron_pack *pack, abut_vec3 *force, abut_mat3 *edge_blocks)
{
    vec3x4 moves[CORNERS], pushes[CORNERS] = {{{0}, {0}, {0}}};
    const mat3x4 frames = shape_in_frames(self, pack, self->common.state->x, moves);
    for (uint32_t lane = 0; lane < 4 && self->common.follow_shape; lane++)
        integrate_lane(pack, moves, lane);
    for (uint32_t k = 0; k < CORNERS; k++)
        moves[k] = vec3x4_sub(moves[k], pack->rest[k]);
    for (uint32_t a = 0, pair = 0; a < CORNERS; a++)
        for (uint32_t b = a + 1; b < CORNERS; b++, pair++) {
            const mat3x4 *block = &pack->blocks[pair];
            const vec3x4 apart = vec3x4_sub(moves[b], moves[a]);
            pushes[a] = vec3x4_add(pushes[a], mat3x4_apply(block, apart));
            pushes[b] = vec3x4_sub(pushes[b], mat3x4_apply_transposed(block, apart));
            if (edge_blocks)
                add_blocks(edge_blocks, pack->edges[pair], into_world(&frames, block));
        }
    for (uint32_t k = 0; k < CORNERS; k++)
        vec3x4_add_at(force, pack->corners[k], mat3x4_apply(&frames, pushes[k]));
}

static void add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const hexahedra *self = data;
    for (size_t p = 0; p < self->pack_count; p++)
        add_pack(self, &self->packs[p], force, stiffness ? stiffness->edge : NULL);
}

/* Lanes past the last element repeat it with no stiffness. */
static void fill_lane(const hexahedra *self, const abut_topology *mesh, size_t element)
{
    const size_t count = abut_topology_count(mesh, ABUT_HEXAHEDRON), real = element < count ? element : count - 1;
    const uint32_t *corners = abut_topology_element(mesh, ABUT_HEXAHEDRON, real), lane = element % 4;
    hexahedron_pack *pack = &self->packs[element / 4];
    const lame constants = elastic_constants(&self->common, real, count);
    const double fill = element != real ? 0 : mesh->fill ? mesh->fill[real] : 1;
    pack->constants[lane] = (lame){fill * constants.lambda, fill * constants.mu};
    for (uint32_t a = 0, pair = 0; a < CORNERS; a++) {
        pack->corners[a][lane] = corners[a];
        for (uint32_t b = a + 1; b < CORNERS; b++, pair++)
            pack->edges[pair][lane] =
                corners[a] == corners[b] ? 0 : elastic_edge(&self->common, corners[a], corners[b]);
    }
}

static bool finish(abut_component *component)
{
    hexahedra *self = component->self;
    const abut_topology *mesh = elastic_start(component);
    if (!mesh)
        return false;
    const size_t count = abut_topology_count(mesh, ABUT_HEXAHEDRON);
    self->pack_count = (count + 3) / 4;
    self->packs = ABUT_NEW(hexahedron_pack, self->pack_count);
    for (size_t element = 0; element < 4 * self->pack_count; element++)
        fill_lane(self, mesh, element);
    if (count == 0 || self->common.state->edges.count == 0)
        return abut_error(
            component, NULL,
            "its topology has no hexahedra; give it some, or use a force field for the elements that it has");

    size_t flat = 0, first_flat = 0;
    for (size_t element = 0; element < count; element++) {
        hexahedron_pack *pack = &self->packs[element / 4];
        if (element % 4 == 0)
            shape_in_frames(self, pack, self->common.rest_x, pack->rest);
        if (integrate_lane(pack, pack->rest, element % 4) == 0 && flat++ == 0)
            first_flat = element;
    }
    elastic_report_flat(component, flat, first_flat);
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
    .functions = &(const abut_force){sizeof(abut_force), .add = add_forces},
    .self_size = sizeof(hexahedra),
    .attributes = attributes,
    .quiet = ELASTIC_QUIET,
    .finish = finish,
};
