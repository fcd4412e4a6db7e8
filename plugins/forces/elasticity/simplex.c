/* The forces, the stiffness and the stress of tetrahedra and triangles. */
#include "simplex.h"

/* The gradients of the shape functions, times *determinant, which is six times the volume or twice the area. */
LANES_INLINE mat3x4 scaled_gradients(mat3x4 edges, uint32_t corner_count, double4 *determinant)
{
    if (corner_count == 3)
        edges.z = (vec3x4){{0}, {0}, double4_all(1)};
    mat3x4 gradients = cofactors(&edges);
    *determinant = vec3x4_dot(edges.x, gradients.x);
    if (corner_count == 3)
        gradients.z = (vec3x4){{0}, {0}, {0}};
    return gradients;
}

LANES_INLINE mat3x4 divided(mat3x4 m, double4 by)
{
    return mat3x4_scale(by / (by * by + 1e-300), m); /* 0 for 0 */
}

/* Lame's constants of an element. A triangle's are those in its plane, times its thickness. */
static lame constants_of(const simplices *self, size_t element)
{
    const lame solid = elastic_constants(&self->common, element, self->common.packed.cells.count);
    if (self->corner_count == 4)
        return solid;
    const double in_plane = self->plane_strain || solid.mu == 0 ? 1 : 2 * solid.mu / (solid.lambda + 2 * solid.mu);
    return (lame){self->thickness * in_plane * solid.lambda, self->thickness * solid.mu};
}

static void fill_pack(const simplices *self, size_t p)
{
    const packing *packed = &self->common.packed;
    simplex_pack *pack = &self->packs[p];
    for (uint32_t lane = 0; lane < 4; lane++) {
        const uint32_t element = packing_element(packed, p, lane);
        simplex_indices_set(&pack->indices, lane, self->common.state, &packed->cells, element);
        if (packing_is_padding(packed, p, lane))
            continue;
        const lame constants = constants_of(self, element);
        const double size = simplex_size(&packed->cells, element, self->common.rest_x);
        pack->lambda[lane] = size * constants.lambda;
        pack->mu[lane] = size * constants.mu;
    }
    const mat3x4 edges = edges_of(&pack->indices, self->common.rest_x, self->corner_count);
    /* A triangle always has a frame in its own plane. */
    const mat3x4 frames = frames_of(self->corner_count == 3 ? LARGE : self->common.method, &edges);
    double4 determinant;
    pack->rest = mat3x4_mul_transposed(&frames, &edges);
    const mat3x4 gradients = scaled_gradients(pack->rest, self->corner_count, &determinant);
    pack->gradients = divided(gradients, determinant);
    if (self->rest_frames)
        self->rest_frames[p] = frames;
}

void simplices_start(abut_component *component, abut_cells cells)
{
    simplices *self = component->self;
    elastic *common = &self->common;
    const bool plastic = self->max_plastic > 0; /* checkpoints hold its strain in the order of the mesh */
    self->corner_count = abut_corners(cells.kind);
    common->packed = packing_make(cells, simplices_with_size(component, &cells, common->rest_x), common->state->count,
                                  plastic ? NULL : common->rest_x);
    const size_t pack_count = common->packed.pack_count;
    self->packs = ABUT_NEW(simplex_pack, pack_count);
    self->plastic = plastic ? ABUT_NEW(strain4, pack_count) : NULL;
    self->rest_frames = common->method == SVD ? ABUT_NEW(mat3x4, pack_count) : NULL;
    for (size_t p = 0; p < pack_count; p++)
        fill_pack(self, p);
}

/* An element that is flat or inside out gets the rotation that is nearest to its deformation, and so recovers. */
static void rescue_inverted(const simplices *self, size_t p, const mat3x4 *edges, mat3x4 *frames)
{
    const simplex_pack *pack = &self->packs[p];
    for (uint32_t lane = 0; lane < 4; lane++) {
        const abut_mat3 at_rest = mat3x4_lane(&self->rest_frames[p], lane);
        const abut_mat3 gradients = abut_mat_mul(at_rest, mat3x4_lane(&pack->gradients, lane));
        const abut_mat3 deformation = abut_mat_mul(mat3x4_lane(edges, lane), abut_mat_transpose(gradients));
        if (abut_mat_determinant(deformation) < 1e-6)
            mat3x4_set_lane(frames, lane, abut_mat_mul(nearest_rotation(deformation), at_rest));
    }
}

LANES_INLINE double4 strain_square(const strain4 *strain)
{
    double4 sum = {0};
    for (uint32_t k = 0; k < 6; k++)
        sum += strain->at[k] * strain->at[k];
    return sum;
}

/* Muller and Gross's plasticity: past the yield, a part of the elastic strain becomes plastic. */
static void plastic_flow(const simplices *self, size_t p, strain4 strain)
{
    const mat3x4 *rest = &self->packs[p].rest;
    const double4 scale = vec3x4_dot(rest->x, vec3x4_cross(rest->y, rest->z));
    strain4 *plastic = &self->plastic[p], elastic_part;
    for (uint32_t k = 0; k < 6; k++)
        elastic_part.at[k] = strain.at[k] - plastic->at[k];
    const mask4 yields = scale * scale * strain_square(&elastic_part) > self->yield * self->yield;
    const double4 rate = double4_select(yields, double4_all(self->creep), double4_all(0));
    for (uint32_t k = 0; k < 6; k++)
        plastic->at[k] += rate * elastic_part.at[k];
    const double4 limit =
        double4_min(double4_all(1), self->max_plastic / double4_sqrt(scale * scale * strain_square(plastic) + 1e-300));
    for (uint32_t k = 0; k < 6; k++)
        plastic->at[k] *= limit;
}

LANES_INLINE strain4 strain_of(const mat3x4 *u, const mat3x4 *g)
{
    const mat3x4 rows = mat3x4_transpose(*g);
    const vec3x4 x = mat3x4_apply(u, rows.x), y = mat3x4_apply(u, rows.y), z = mat3x4_apply(u, rows.z);
    return (strain4){{x.x, y.y, z.z, x.y + y.x, y.z + z.y, z.x + x.z}};
}

/* -size (lambda a b^T + mu b a^T + mu (a . b) P), where P leaves out a triangle's normal. */
LANES_INLINE mat3x4 block_between(const simplex_pack *pack, vec3x4 a, vec3x4 b, const vec3x4 *normal)
{
    const vec3x4 by_lambda = vec3x4_scale(-pack->lambda, a), by_mu = vec3x4_scale(-pack->mu, a);
    const double4 along = vec3x4_dot(by_mu, b);
    mat3x4 block = {vec3x4_madd(vec3x4_scale(b.x, by_lambda), by_mu.x, b),
                    vec3x4_madd(vec3x4_scale(b.y, by_lambda), by_mu.y, b),
                    vec3x4_madd(vec3x4_scale(b.z, by_lambda), by_mu.z, b)};
    block.x.x += along;
    block.y.y += along;
    block.z.z += along;
    if (normal)
        block = (mat3x4){vec3x4_madd(block.x, -along * normal->x, *normal),
                         vec3x4_madd(block.y, -along * normal->y, *normal),
                         vec3x4_madd(block.z, -along * normal->z, *normal)};
    return block;
}

/* The tensile part of a triangle's stress, which resists motion out of the plane. `stress` is passed negated. */
LANES_INLINE mat3x4 tension_of(const mat3x4 *stress)
{
    const double4 zero = double4_all(0), mean = -0.5 * (stress->x.x + stress->y.y),
                  half = -0.5 * (stress->x.x - stress->y.y), shear = -stress->x.y;
    const double4 radius = double4_sqrt(half * half + shear * shear + 1e-300);
    const double4 major = double4_max(zero, mean + radius), minor = double4_max(zero, mean - radius);
    const double4 middle = 0.5 * (major + minor), part = 0.5 * (major - minor) / radius;
    return (mat3x4){
        {middle + part * half, part * shear, zero}, {part * shear, middle - part * half, zero}, {zero, zero, zero}};
}

/* The current deformation of four elements. */
typedef struct deformed_pack {
    mat3x4 frames;
    mat3x4 gradients; /* of the shape functions, in those frames */
    strain4 strain;   /* the total strain, elastic and plastic, in those frames */
} deformed_pack;

/* Whether the frames follow the elements. Those of triangles may stay as at rest. */
LANES_INLINE bool frames_rotate(const simplices *self, uint32_t corner_count)
{
    return corner_count == 4 || self->common.method == LARGE;
}

LANES_INLINE deformed_pack deform(const simplices *self, size_t p, uint32_t corner_count)
{
    const simplex_pack *pack = &self->packs[p];
    const mat3x4 edges = edges_of(&pack->indices, self->common.state->x, corner_count);
    const bool rotates = frames_rotate(self, corner_count);
    const mat3x4 defining = rotates ? edges : edges_of(&pack->indices, self->common.rest_x, corner_count);
    mat3x4 frames = frames_of(corner_count == 3 ? LARGE : self->common.method, &defining);
    if (self->rest_frames)
        rescue_inverted(self, p, &edges, &frames);

    const mat3x4 x = mat3x4_mul_transposed(&frames, &edges);
    const mat3x4 u = {vec3x4_sub(x.x, pack->rest.x), vec3x4_sub(x.y, pack->rest.y), vec3x4_sub(x.z, pack->rest.z)};
    mat3x4 g = pack->gradients;
    if (self->common.follow_shape) { /* over the deformed area of a triangle, but the rest volume of a tetrahedron */
        double4 determinant;
        g = scaled_gradients(x, corner_count, &determinant);
        const vec3x4 normal = vec3x4_cross(x.x, x.y);
        g = divided(g, corner_count == 4 ? vec3x4_dot(pack->rest.x, vec3x4_cross(pack->rest.y, pack->rest.z))
                       : rotates         ? determinant
                                         : double4_sqrt(vec3x4_dot(normal, normal)));
    }
    return (deformed_pack){frames, g, strain_of(&u, &g)};
}

/* Hooke's law on the elastic part of the strain. The result is the stress in each element's frame, times minus its
 * volume, so that it takes a corner's shape gradient to the force there. */
LANES_INLINE mat3x4 hookes_law(const simplices *self, size_t p, strain4 strain, uint32_t corners)
{
    const simplex_pack *pack = &self->packs[p];
    for (uint32_t k = 0; k < 6 && self->plastic; k++)
        strain.at[k] -= self->plastic[p].at[k];
    const double4 *e = strain.at, pressure = -pack->lambda * (e[0] + e[1] + e[2]), mu = -pack->mu;
    const double4 yz = corners == 4 ? mu * e[4] : double4_all(0), zx = corners == 4 ? mu * e[5] : double4_all(0);
    return (mat3x4){{pressure + 2 * mu * e[0], mu * e[3], zx},
                    {mu * e[3], pressure + 2 * mu * e[1], yz},
                    {zx, yz, pressure + 2 * mu * e[2]}};
}

LANES_INLINE void add_pack(const simplices *self, size_t p, uint32_t corner_count, abut_vec3 *force,
                           abut_mat3 *edge_blocks)
{
    const simplex_pack *pack = &self->packs[p];
    const deformed_pack now = deform(self, p, corner_count);
    /* SOFA applies plastic flow at each evaluation. Under Newton's method it runs once a step, with `force` NULL. */
    const bool by_newton = abut_state_newton_step(self->common.state) > 0;
    if (self->plastic && (!by_newton || !force))
        plastic_flow(self, p, now.strain);
    if (!force)
        return;
    const mat3x4 frames = now.frames, g = now.gradients, stress = hookes_law(self, p, now.strain, corner_count);
    vec3x4 forces[4] = {[1] = mat3x4_apply(&frames, mat3x4_apply(&stress, g.x)),
                        mat3x4_apply(&frames, mat3x4_apply(&stress, g.y))};
    vec3x4 rotated[4] = {[1] = mat3x4_apply(&frames, g.x), mat3x4_apply(&frames, g.y)};
    if (corner_count == 4) {
        forces[3] = mat3x4_apply(&frames, mat3x4_apply(&stress, g.z));
        rotated[3] = mat3x4_apply(&frames, g.z);
    }
    forces[0] = minus_sum(forces);
    rotated[0] = minus_sum(rotated);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < corner_count; k++)
        vec3x4_add_at(force, pack->indices.corners[k], forces[k]);
    if (!edge_blocks)
        return;
    const bool geometric = corner_count == 3 && by_newton && frames_rotate(self, corner_count);
    const mat3x4 tensile = geometric ? tension_of(&stress) : stress;
    const vec3x4 grad[3] = {vec3x4_scale(double4_all(-1), vec3x4_add(g.x, g.y)), g.x, g.y};
#pragma GCC unroll 6
    for (uint32_t k = 0; k < corner_count * (corner_count - 1) / 2; k++) {
        const uint32_t a = edge_ends[k][0], b = edge_ends[k][1];
        mat3x4 m = block_between(pack, rotated[a], rotated[b], corner_count == 3 ? &frames.z : NULL);
        if (geometric) {
            const vec3x4 n = frames.z, pull = vec3x4_scale(-vec3x4_dot(grad[a], mat3x4_apply(&tensile, grad[b])), n);
            m = (mat3x4){vec3x4_madd(m.x, n.x, pull), vec3x4_madd(m.y, n.y, pull), vec3x4_madd(m.z, n.z, pull)};
        }
        add_blocks(edge_blocks, pack->indices.edges[k], m);
    }
}

static void add_packs(void *data, size_t begin, size_t end)
{
    const assembly sums = *(const assembly *)data;
    const simplices *self = sums.field;
    for (size_t p = begin; p < end; p++)
        if (self->corner_count == 4)
            add_pack(self, p, 4, sums.force, sums.edge_blocks);
        else
            add_pack(self, p, 3, sums.force, sums.edge_blocks);
}

static void add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const simplices *self = data;
    packing_for_each(&self->common.packed, add_packs, &(assembly){self, force, stiffness ? stiffness->edge : NULL});
}

static void begin_step(void *data)
{
    const simplices *self = data;
    if (self->plastic && abut_state_newton_step(self->common.state) > 0)
        add_forces(data, NULL, NULL);
}

static void stress_of_pack(const void *data, size_t p, abut_mat3 cauchy[4])
{
    const simplices *self = data;
    const packing *packed = &self->common.packed;
    const deformed_pack now = deform(self, p, self->corner_count);
    mat3x4 in_frames = hookes_law(self, p, now.strain, self->corner_count);
    if (self->corner_count == 3 && !self->plane_strain)
        in_frames.z.z = double4_all(0);
    const mat3x4 in_world = into_world(&now.frames, &in_frames);
    for (uint32_t lane = 0; lane < 4; lane++) {
        const double size = simplex_size(&packed->cells, packing_element(packed, p, lane), self->common.rest_x);
        const double volume = self->corner_count == 3 ? size * self->thickness : size;
        cauchy[lane] = abut_mat_scale(-1 / volume, mat3x4_lane(&in_world, lane));
    }
}

static abut_cells read_stress(const void *data, abut_mat3 *cauchy)
{
    const simplices *self = data;
    return packing_stress(&self->common.packed, stress_of_pack, self, cauchy);
}

const abut_force simplex_functions = {sizeof(abut_force), .add = add_forces, .begin_step = begin_step,
                                      .stress = read_stress};
