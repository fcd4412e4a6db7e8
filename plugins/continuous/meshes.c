/* Impacts of a vertex with a triangle, and of two edges. */
#include "guard.h"

enum { MAX_SLICES = 4096 };

/* Four points, in the order that the test takes them. */
typedef struct quartet {
    const party *parties[4];
    uint32_t points[4];
    uint32_t leading; /* how many belong to the first feature */
} quartet;

static quartet quartet_of(const guard *self, const suspect *pair)
{
    const couple *of = &self->couples.at[pair->couple];
    quartet made = {.leading = pair->kind == EDGE_EDGE ? 2 : 1};
    for (uint32_t k = 0; k < 4; k++) {
        const uint32_t side = (k >= made.leading) != (pair->kind == TRIANGLE_VERTEX);
        made.parties[k] = side ? of->b : of->a;
        made.points[k] =
            points_of(tested(of, pair->kind, side), side ? pair->j : pair->i)[k < made.leading ? k : k - made.leading];
    }
    return made;
}

/* The arc of a turning frame is followed in straight slices. All features of two bodies get the same ones. */
static uint32_t slices_for(const guard *self, const quartet *own)
{
    double most = 0;
    for (uint32_t k = 0; k < 4; k += 3) {
        const mover *frame = carrier_of(self, own->parties[k], own->points[k]);
        most = abut_max(most, frame ? abut_square(frame->by[PATH].angular) : 0);
    }
    return most > 0 ? 1 + (uint32_t)abut_min(sqrt(most) / SLIGHT_TURN, MAX_SLICES) : 1;
}

static void pose(const guard *self, const quartet *own, double time, abut_vec3 at[4])
{
    for (uint32_t k = 0; k < 4; k++)
        at[k] = path_point(self, own->parties[k], own->points[k], time);
}

double mesh_time(const guard *self, const suspect *pair)
{
    const quartet own = quartet_of(self, pair);
    const uint32_t slices = slices_for(self, &own);
    abut_vec3 at[2][4];
    for (uint32_t k = 0; k < 4; k++) {
        at[0][k] = own.parties[k]->x0[own.points[k]];
        at[1][k] = own.parties[k]->x1[own.points[k]];
    }
    for (uint32_t k = 0; k < slices; k++) {
        if (slices > 1)
            pose(self, &own, (k + 1.0) / slices, at[1 - k % 2]);
        const double time =
            (own.leading == 2 ? abut_impact_edge_edge : abut_impact_vertex_triangle)(at[k % 2], at[1 - k % 2]);
        if (time <= 1)
            return (k + time) / slices;
    }
    return INFINITY;
}

/* Of the closest points: those of the first feature are negative. */
static void find_weights(const quartet *own, const abut_vec3 at[4], double weights[4])
{
    uint32_t part = 0;
    const abut_parameters on = own->leading == 2 ? abut_segments_closest(at[0], at[1], at[2], at[3])
                                                 : abut_triangle_closest(at[1], at[2], at[3], at[0], &part);
    const double both[2][4] = {{-1, 1 - on.s - on.t, on.s, on.t}, {on.s - 1, -on.s, 1 - on.t, on.t}};
    for (uint32_t k = 0; k < 4; k++)
        weights[k] = both[own->leading - 1][k];
}

static abut_vec3 blend(const abut_vec3 at[4], const double weights[4])
{
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 1; k < 4; k++)
        sum = abut_madd(sum, weights[k], abut_sub(at[k], at[0]));
    return sum;
}

/* Square to both features, and against their approach. Where they are parallel, or move in their own plane, it is the
 * way between them a little earlier. */
static abut_vec3 normal_of(const quartet *own, const abut_vec3 at[4], const abut_vec3 start[4], abut_vec3 away)
{
    const abut_vec3 u = abut_sub(at[own->leading == 2 ? 0 : 2], at[1]),
                    v = abut_sub(at[3], at[own->leading == 2 ? 2 : 1]), square = abut_cross(u, v);
    const double along = abut_dot(abut_unit(square), abut_unit(away));
    if (abut_square(square) > 1e-12 * abut_square(u) * abut_square(v) && fabs(along) > 1e-7)
        return abut_scale(copysign(1, along), abut_unit(square));
    abut_vec3 before[4];
    double weights[4];
    for (uint32_t k = 0; k < 4; k++)
        before[k] = abut_lerp(at[k], start[k], abut_min(1, 1e-4 * abut_length(v) / abut_length(away)));
    find_weights(own, before, weights);
    const abut_vec3 way = abut_unit(blend(before, weights));
    return abut_dot(way, away) > 0 ? way : abut_unit(away);
}

/* Two that touch from the start have no side to be kept on. */
void mesh_add_impact(guard *self, const suspect *pair)
{
    const couple *of = &self->couples.at[pair->couple];
    const quartet own = quartet_of(self, pair);
    const uint32_t slices = slices_for(self, &own);
    const double slice = abut_clamp(ceil(pair->time * slices) - 1, 0, slices), part = pair->time * slices - slice;
    abut_vec3 start[4], at[4];
    double weights[4];
    pose(self, &own, slice / slices, start);
    pose(self, &own, (slice + 1) / slices, at);
    for (uint32_t k = 0; k < 4; k++)
        at[k] = abut_lerp(start[k], at[k], part);
    find_weights(&own, at, weights);
    const abut_vec3 away = blend(start, weights);
    if (pair->time == 0 || abut_square(abut_unit(away)) == 0)
        return;
    const abut_vec3 normal = normal_of(&own, at, start, away);
    const double gap = abut_dot(away, normal);
    const uint32_t first = pair->kind == TRIANGLE_VERTEX;
    impact made = {pair->couple,
                   {tested(of, pair->kind, 0)->elements.at[pair->i], tested(of, pair->kind, 1)->elements.at[pair->j]},
                   .normal = first ? abut_neg(normal) : normal,
                   .time = pair->time,
                   .lack = abut_max(of->buffer, gap_to_leave(of, gap)),
                   .slack = of->buffer};
    for (uint32_t k = 0; k < 4; k++) {
        abut_anchor *anchor = &made.anchors[(k >= own.leading) != first];
        anchor->state = own.parties[k]->model->state;
        anchor->index[anchor->count] = own.points[k];
        anchor->weight[anchor->count++] = fabs(weights[k]);
        made.point = abut_madd(made.point, fabs(weights[k]) / 2, at[k]);
    }
    ABUT_PUSH(self->impacts, made);
}
