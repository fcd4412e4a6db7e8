/* Impacts of a vertex with a triangle, and of two edges. */
#include "ccd.h"

enum { MAX_SLICES = 4096 };

/* The four points of a vertex-triangle or edge-edge test, in the order that it takes them. */
typedef struct stencil {
    const collider *colliders[4];
    uint32_t points[4];
    uint32_t leading; /* how many belong to the first feature */
} stencil;

static stencil stencil_of(const ccd *self, const candidate *cand)
{
    const model_pair *pair = &self->pairs.at[cand->pair];
    stencil four = {.leading = cand->kind == EDGE_EDGE ? 2 : 1};
    for (uint32_t k = 0; k < 4; k++) {
        const uint32_t side = (k >= four.leading) != (cand->kind == TRIANGLE_VERTEX);
        four.colliders[k] = side ? pair->b : pair->a;
        four.points[k] = points_of(tested(pair, cand->kind, side),
                                   side ? cand->j : cand->i)[k < four.leading ? k : k - four.leading];
    }
    return four;
}

/* The arc of a rotating frame is split into straight slices. All features of two bodies get the same ones. */
static uint32_t slices_for(const ccd *self, const stencil *st)
{
    double max = 0;
    for (uint32_t k = 0; k < 4; k += 3) {
        const ccd_body *frame = carrier_of(self, st->colliders[k], st->points[k]);
        max = abut_max(max, frame ? abut_square(frame->by[PATH].angular) : 0);
    }
    return max > 0 ? 1 + (uint32_t)abut_min(sqrt(max) / SMALL_ANGLE, MAX_SLICES) : 1;
}

static void pose(const ccd *self, const stencil *st, double time, abut_vec3 at[4])
{
    for (uint32_t k = 0; k < 4; k++)
        at[k] = path_point(self, st->colliders[k], st->points[k], time);
}

double mesh_time(const ccd *self, const candidate *cand)
{
    const stencil st = stencil_of(self, cand);
    const uint32_t slices = slices_for(self, &st);
    abut_vec3 at[2][4];
    for (uint32_t k = 0; k < 4; k++) {
        at[0][k] = st.colliders[k]->x0[st.points[k]];
        at[1][k] = st.colliders[k]->x1[st.points[k]];
    }
    for (uint32_t k = 0; k < slices; k++) {
        if (slices > 1)
            pose(self, &st, (k + 1.0) / slices, at[1 - k % 2]);
        const double time =
            (st.leading == 2 ? abut_impact_edge_edge : abut_impact_vertex_triangle)(at[k % 2], at[1 - k % 2]);
        if (time <= 1)
            return (k + time) / slices;
    }
    return INFINITY;
}

/* The barycentric weights of the closest points; those of the first feature are negative. */
static void find_weights(const stencil *st, const abut_vec3 at[4], double weights[4])
{
    uint32_t part = 0;
    const abut_parameters on = st->leading == 2 ? abut_segments_closest(at[0], at[1], at[2], at[3])
                                                : abut_triangle_closest(at[1], at[2], at[3], at[0], &part);
    const double both[2][4] = {{-1, 1 - on.s - on.t, on.s, on.t}, {on.s - 1, -on.s, 1 - on.t, on.t}};
    for (uint32_t k = 0; k < 4; k++)
        weights[k] = both[st->leading - 1][k];
}

static abut_vec3 blend(const abut_vec3 at[4], const double weights[4])
{
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 1; k < 4; k++)
        sum = abut_madd(sum, weights[k], abut_sub(at[k], at[0]));
    return sum;
}

/* The normal to both features, against their approach. Where they are parallel, or move in their st plane, it is the
 * direction between them a little earlier. */
static abut_vec3 normal_of(const stencil *st, const abut_vec3 at[4], const abut_vec3 start[4], abut_vec3 away)
{
    const abut_vec3 u = abut_sub(at[st->leading == 2 ? 0 : 2], at[1]),
                    v = abut_sub(at[3], at[st->leading == 2 ? 2 : 1]), square = abut_cross(u, v);
    const double along = abut_dot(abut_unit(square), abut_unit(away));
    if (abut_square(square) > 1e-12 * abut_square(u) * abut_square(v) && fabs(along) > 1e-7)
        return abut_scale(copysign(1, along), abut_unit(square));
    abut_vec3 before[4];
    double weights[4];
    for (uint32_t k = 0; k < 4; k++)
        before[k] = abut_lerp(at[k], start[k], abut_min(1, 1e-4 * abut_length(v) / abut_length(away)));
    find_weights(st, before, weights);
    const abut_vec3 direction = abut_unit(blend(before, weights));
    return abut_dot(direction, away) > 0 ? direction : abut_unit(away);
}

/* Features that touch from the start have no side to be kept on, and get no impact. */
void mesh_add_impact(ccd *self, const candidate *cand)
{
    const model_pair *pair = &self->pairs.at[cand->pair];
    const stencil st = stencil_of(self, cand);
    const uint32_t slices = slices_for(self, &st);
    const double slice = abut_clamp(ceil(cand->time * slices) - 1, 0, slices), part = cand->time * slices - slice;
    abut_vec3 start[4], at[4];
    double weights[4];
    pose(self, &st, slice / slices, start);
    pose(self, &st, (slice + 1) / slices, at);
    for (uint32_t k = 0; k < 4; k++)
        at[k] = abut_lerp(start[k], at[k], part);
    find_weights(&st, at, weights);
    const abut_vec3 away = blend(start, weights);
    if (cand->time == 0 || abut_square(abut_unit(away)) == 0)
        return;
    const abut_vec3 normal = normal_of(&st, at, start, away);
    const double gap = abut_dot(away, normal);
    const uint32_t first = cand->kind == TRIANGLE_VERTEX;
    impact hit = {
        cand->pair,
        {tested(pair, cand->kind, 0)->elements.at[cand->i], tested(pair, cand->kind, 1)->elements.at[cand->j]},
        .normal = first ? abut_neg(normal) : normal,
        .time = cand->time,
        .deficit = abut_max(pair->buffer, gap_to_leave(pair, gap)),
        .slack = pair->buffer};
    for (uint32_t k = 0; k < 4; k++) {
        abut_anchor *anchor = &hit.anchors[(k >= st.leading) != first];
        anchor->state = st.colliders[k]->model->state;
        anchor->index[anchor->count] = st.points[k];
        anchor->weight[anchor->count++] = fabs(weights[k]);
        hit.point = abut_madd(hit.point, fabs(weights[k]) / 2, at[k]);
    }
    ABUT_PUSH(self->impacts, hit);
}
