/* The forces and the stiffness of tetrahedra and triangles. */
#include "simplex.h"

static const uint8_t edge_ends[6][2] = {{0, 1}, {0, 2}, {1, 2}, {0, 3}, {1, 3}, {2, 3}};

LANES_INLINE mat3x4 edges_of(const simplex_pack *pack, const abut_vec3 *x, uint32_t corner_count)
{
    const vec3x4 origin = vec3x4_at(x, pack->corners[0]);
    return (mat3x4){vec3x4_sub(vec3x4_at(x, pack->corners[1]), origin),
                    vec3x4_sub(vec3x4_at(x, pack->corners[2]), origin),
                    corner_count == 4 ? vec3x4_sub(vec3x4_at(x, pack->corners[3]), origin) : (vec3x4){{0}, {0}, {0}}};
}

LANES_INLINE mat3x4 into_frames(const mat3x4 *frames, const mat3x4 *edges)
{
    return (mat3x4){mat3x4_apply_transposed(frames, edges->x), mat3x4_apply_transposed(frames, edges->y),
                    mat3x4_apply_transposed(frames, edges->z)};
}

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
    const double4 inverse = by / (by * by + 1e-300); /* 0 for 0 */
    return (mat3x4){vec3x4_scale(inverse, m.x), vec3x4_scale(inverse, m.y), vec3x4_scale(inverse, m.z)};
}

/* A triangle always has a frame in its own plane. */
static uint32_t method_at_rest(const simplices *self)
{
    return self->corner_count == 3 ? LARGE : self->common.method;
}

bool simplices_add(simplices *self, const uint32_t *corners, lame constants)
{
    const abut_vec3 *x = self->common.rest_x;
    const abut_vec3 u = abut_sub(x[corners[1]], x[corners[0]]), v = abut_sub(x[corners[2]], x[corners[0]]);
    const abut_vec3 w = self->corner_count == 4 ? abut_sub(x[corners[3]], x[corners[0]]) : abut_unit(abut_cross(u, v));
    const double determinant = fabs(abut_dot(abut_cross(u, v), w)),
                 size = determinant / (self->corner_count == 4 ? 6 : 2);
    if (determinant <= 1e-14 * abut_length(u) * abut_length(v) * abut_length(w))
        return false;

    /* The lanes after it repeat it with no stiffness, until other elements take them. */
    const uint32_t first = self->count++ % 4;
    if (first == 0)
        ABUT_PUSH(self->packs, (simplex_pack){0});
    simplex_pack *pack = &self->packs.at[self->packs.count - 1];
    for (uint32_t lane = first; lane < 4; lane++) {
        for (uint32_t k = 0; k < self->corner_count; k++)
            pack->corners[k][lane] = corners[k];
        for (uint32_t e = 0; e < (self->corner_count == 4 ? 6U : 3U); e++)
            pack->edges[e][lane] = elastic_edge(&self->common, corners[edge_ends[e][0]], corners[edge_ends[e][1]]);
    }
    pack->lambda[first] = size * constants.lambda;
    pack->mu[first] = size * constants.mu;
    return true;
}

void simplices_complete(simplices *self)
{
    self->plastic = self->most_plastic > 0 ? ABUT_NEW(strain4, self->packs.count) : NULL;
    self->rest_frames = self->common.method == SVD ? ABUT_NEW(mat3x4, self->packs.count) : NULL;
    for (size_t p = 0; p < self->packs.count; p++) {
        simplex_pack *pack = &self->packs.at[p];
        const mat3x4 edges = edges_of(pack, self->common.rest_x, self->corner_count),
                     frames = frames_of(method_at_rest(self), &edges);
        double4 determinant;
        pack->rest = into_frames(&frames, &edges);
        const mat3x4 gradients = scaled_gradients(pack->rest, self->corner_count, &determinant);
        pack->gradients = divided(gradients, determinant);
        if (self->rest_frames)
            self->rest_frames[p] = frames;
    }
}

/* An element that is flat or inside out gets the rotation that is nearest to its deformation, and so recovers. */
static void rescue_inverted(const simplices *self, size_t p, const mat3x4 *edges, mat3x4 *frames)
{
    const simplex_pack *pack = &self->packs.at[p];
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
static void flow(const simplices *self, size_t p, const strain4 *strain)
{
    const mat3x4 *rest = &self->packs.at[p].rest;
    const double4 scale = vec3x4_dot(rest->x, vec3x4_cross(rest->y, rest->z));
    strain4 *plastic = &self->plastic[p], elastic_part;
    for (uint32_t k = 0; k < 6; k++)
        elastic_part.at[k] = strain->at[k] - plastic->at[k];
    const mask4 yields = scale * scale * strain_square(&elastic_part) > self->yield * self->yield;
    const double4 rate = double4_select(yields, double4_all(self->creep), double4_all(0));
    for (uint32_t k = 0; k < 6; k++)
        plastic->at[k] += rate * elastic_part.at[k];
    const double4 kept =
        double4_min(double4_all(1), self->most_plastic / double4_sqrt(scale * scale * strain_square(plastic) + 1e-300));
    for (uint32_t k = 0; k < 6; k++)
        plastic->at[k] *= kept;
}

LANES_INLINE strain4 strain_of(const mat3x4 *moves, const mat3x4 *g)
{
    const mat3x4 rows = mat3x4_transpose(*g);
    const vec3x4 x = mat3x4_apply(moves, rows.x), y = mat3x4_apply(moves, rows.y), z = mat3x4_apply(moves, rows.z);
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

/* The tensile part of a triangle's stress, which is given with the opposite sign. It resists motion out of the plane.
 */
LANES_INLINE mat3x4 tension_of(const mat3x4 *stress)
{
    const double4 zero = double4_all(0), mean = -0.5 * (stress->x.x + stress->y.y),
                  half = -0.5 * (stress->x.x - stress->y.y), shear = -stress->x.y;
    const double4 radius = double4_sqrt(half * half + shear * shear + 1e-300);
    const double4 greater = double4_max(zero, mean + radius), lesser = double4_max(zero, mean - radius);
    const double4 middle = 0.5 * (greater + lesser), part = 0.5 * (greater - lesser) / radius;
    return (mat3x4){
        {middle + part * half, part * shear, zero}, {part * shear, middle - part * half, zero}, {zero, zero, zero}};
}

LANES_INLINE vec3x4 minus_sum(const vec3x4 v[4])
{
    return vec3x4_scale(double4_all(-1), vec3x4_add(vec3x4_add(v[1], v[2]), v[3]));
}

LANES_INLINE void add_pack(const simplices *self, size_t p, uint32_t corner_count, abut_vec3 *force,
                           abut_mat3 *edge_blocks)
{
    const simplex_pack *pack = &self->packs.at[p];
    const abut_state *state = self->common.state;
    const mat3x4 edges = edges_of(pack, state->x, corner_count);
    const bool turns = corner_count == 4 || self->common.method == LARGE;
    const mat3x4 defining = turns ? edges : edges_of(pack, self->common.rest_x, corner_count);
    mat3x4 frames = frames_of(corner_count == 3 ? LARGE : self->common.method, &defining);
    if (self->rest_frames)
        rescue_inverted(self, p, &edges, &frames);

    const mat3x4 shape = into_frames(&frames, &edges);
    const mat3x4 moves = {vec3x4_sub(shape.x, pack->rest.x), vec3x4_sub(shape.y, pack->rest.y),
                          vec3x4_sub(shape.z, pack->rest.z)};
    mat3x4 g = pack->gradients;
    if (self->common.follow_shape) { /* over the deformed area of a triangle, but the rest volume of a tetrahedron */
        double4 determinant;
        g = scaled_gradients(shape, corner_count, &determinant);
        const vec3x4 normal = vec3x4_cross(shape.x, shape.y);
        g = divided(g, corner_count == 4 ? vec3x4_dot(pack->rest.x, vec3x4_cross(pack->rest.y, pack->rest.z))
                       : turns           ? determinant
                                         : double4_sqrt(vec3x4_dot(normal, normal)));
    }
    strain4 strain = strain_of(&moves, &g);
    /* SOFA lets it flow at each evaluation. Under Newton's method it does so once a step, with no force asked for. */
    const bool by_newton = abut_state_newton_step(state) > 0;
    if (self->plastic && (!by_newton || !force))
        flow(self, p, &strain);
    if (!force)
        return;
    for (uint32_t k = 0; k < 6 && self->plastic; k++)
        strain.at[k] -= self->plastic[p].at[k];

    const double4 *e = strain.at, pressure = -pack->lambda * (e[0] + e[1] + e[2]), mu = -pack->mu;
    const double4 yz = corner_count == 4 ? mu * e[4] : double4_all(0),
                  zx = corner_count == 4 ? mu * e[5] : double4_all(0);
    const mat3x4 stress = {{pressure + 2 * mu * e[0], mu * e[3], zx},
                           {mu * e[3], pressure + 2 * mu * e[1], yz},
                           {zx, yz, pressure + 2 * mu * e[2]}};
    vec3x4 pushes[4] = {[1] = mat3x4_apply(&frames, mat3x4_apply(&stress, g.x)),
                        mat3x4_apply(&frames, mat3x4_apply(&stress, g.y))};
    vec3x4 turned[4] = {[1] = mat3x4_apply(&frames, g.x), mat3x4_apply(&frames, g.y)};
    if (corner_count == 4) {
        pushes[3] = mat3x4_apply(&frames, mat3x4_apply(&stress, g.z));
        turned[3] = mat3x4_apply(&frames, g.z);
    }
    pushes[0] = minus_sum(pushes);
    turned[0] = minus_sum(turned);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < corner_count; k++)
        vec3x4_add_at(force, pack->corners[k], pushes[k]);
    if (!edge_blocks)
        return;
    const bool geometric = corner_count == 3 && by_newton && turns;
    const mat3x4 tension = geometric ? tension_of(&stress) : stress;
    const vec3x4 slopes[3] = {vec3x4_scale(double4_all(-1), vec3x4_add(g.x, g.y)), g.x, g.y};
#pragma GCC unroll 6
    for (uint32_t k = 0; k < corner_count * (corner_count - 1) / 2; k++) {
        const uint32_t a = edge_ends[k][0], b = edge_ends[k][1];
        mat3x4 block = block_between(pack, turned[a], turned[b], corner_count == 3 ? &frames.z : NULL);
        if (geometric) {
            const vec3x4 n = frames.z,
                         pull = vec3x4_scale(-vec3x4_dot(slopes[a], mat3x4_apply(&tension, slopes[b])), n);
            block = (mat3x4){vec3x4_madd(block.x, n.x, pull), vec3x4_madd(block.y, n.y, pull),
                             vec3x4_madd(block.z, n.z, pull)};
        }
        add_blocks(edge_blocks, pack->edges[k], block);
    }
}

static void add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const simplices *self = data;
    abut_mat3 *edge_blocks = stiffness ? stiffness->edge : NULL;
    for (size_t p = 0; p < self->packs.count; p++)
        if (self->corner_count == 4)
            add_pack(self, p, 4, force, edge_blocks);
        else
            add_pack(self, p, 3, force, edge_blocks);
}

static void begin_step(void *data)
{
    const simplices *self = data;
    if (self->plastic && abut_state_newton_step(self->common.state) > 0)
        add_forces(data, NULL, NULL);
}

const abut_force simplex_functions = {sizeof(abut_force), .add = add_forces, .begin_step = begin_step};
