/* Continuous detection between two thin elements, whose points move along straight lines. A separating axis proves that
 * they do not collide. Otherwise time advances for as long as the direction between their closest points separates
 * them, which is conservative advancement (Mirtich 1996). */
#include "features.h"

#include <float.h>

enum { MAX_ADVANCES = 48 };

/* Two features collide within this fraction of the resting gap, or of their first distance if that is less. */
#define IMPACT_GAP 0.2
/* Sines by which a neighbouring point may rise towards the other surface, while a feature still counts as the nearest:
 * on a rigid surface, and on one that deforms, where the nearest changes as the step is solved. */
#define RIGID_RISE 1e-3
#define SOFT_RISE 0.3
/* The sines beyond which an impact's normal is none of the surface's, but a ramp at a seam. */
#define RIGID_SEAM 0.01
#define SOFT_SEAM 0.05
/* The cosine between two normals that stand for the same side of a surface. */
#define SAME_SIDE 0.7

closest simplices_closest(const simplex *a, const simplex *b, double time)
{
    const simplex *const both[2] = {a, b};
    abut_vec3 x[2][3] = {{{0}}};
    for (uint32_t side = 0; side < 2; side++)
        for (uint32_t k = 0; k < both[side]->count; k++)
            x[side][k] = simplex_point(both[side], k, time);
    abut_parameters at[2] = {{0, 0}, {0, 0}};
    const uint32_t wider = b->count > a->count;
    uint32_t part = 0;
    if (a->count == 2 && b->count == 2) {
        const abut_parameters along = abut_segments_closest(x[0][0], x[0][1], x[1][0], x[1][1]);
        at[0].s = along.s;
        at[1].s = along.t;
    } else if (both[wider]->count == 3) {
        at[wider] = abut_triangle_closest(x[wider][0], x[wider][1], x[wider][2], x[!wider][0], &part);
    } else if (both[wider]->count == 2) {
        at[wider].s = abut_segment_parameter(x[wider][0], x[wider][1], x[!wider][0]);
    }
    closest found;
    abut_vec3 on[2];
    for (uint32_t side = 0; side < 2; side++) {
        const bool on_far_side = both[side]->count == 3 && part == ABUT_SIDE + 1;
        found.weight[side][0] = on_far_side ? 0 : 1 - at[side].s - at[side].t;
        found.weight[side][1] = at[side].s;
        found.weight[side][2] = at[side].t;
        on[side] = abut_triangle_point(x[side][0], x[side][1], x[side][2], at[side]);
    }
    found.on_a = on[0];
    found.apart = abut_sub(on[1], on[0]);
    found.distance = abut_length(found.apart);
    return found;
}

/* The least and the greatest height of some points along a direction. */
static void heights(const simplex *sx, const abut_vec3 *x, abut_vec3 direction, double *low, double *high)
{
    *low = *high = abut_dot(x[sx->points[0]], direction);
    for (uint32_t k = 1; k < sx->count; k++) {
        const double height = abut_dot(x[sx->points[k]], direction);
        *low = abut_min(*low, height);
        *high = abut_max(*high, height);
    }
}

/* The least width of the empty slab between the two, across a unit direction, during the step. Either may be above. */
static double slab_width(const simplex *a, const simplex *b, abut_vec3 direction)
{
    double low[2][2], high[2][2];
    heights(a, a->of->start_x, direction, &low[0][0], &high[0][0]);
    heights(b, b->of->start_x, direction, &low[0][1], &high[0][1]);
    heights(a, a->of->model->state->x, direction, &low[1][0], &high[1][0]);
    heights(b, b->of->model->state->x, direction, &low[1][1], &high[1][1]);
    return abut_max(abut_min(low[0][1] - high[0][0], low[1][1] - high[1][0]),
                    abut_min(low[0][0] - high[0][1], low[1][0] - high[1][1]));
}

static bool are_joined(const collider *col, uint32_t one, uint32_t other)
{
    for (uint32_t k = col->neighbours.start[one]; k < col->neighbours.start[one + 1]; k++)
        if (col->neighbours.members[k] == other)
            return true;
    return false;
}

/* Whether a closest point is locally extreme in a direction: no neighbour rises that way by more than `sine`. */
static bool is_extreme(const simplex *sx, const double weight[3], abut_vec3 direction, double time, double sine)
{
    uint32_t ends[3], count = 0;
    for (uint32_t k = 0; k < sx->count; k++)
        if (weight[k] > 0)
            ends[count++] = sx->points[k];
    if (count == 3 || count == 0)
        return true;
    const collider *mesh = sx->of;
    const simplex at = {mesh, .points = {ends[0], ends[count - 1]}};
    const abut_vec3 from = simplex_point(&at, 0, time),
                    along = count == 2 ? abut_unit(abut_sub(simplex_point(&at, 1, time), from)) : abut_zero();
    for (uint32_t k = mesh->neighbours.start[ends[0]]; k < mesh->neighbours.start[ends[0] + 1]; k++) {
        const uint32_t other = mesh->neighbours.members[k];
        const abut_vec3 away =
            abut_across(abut_sub(simplex_point(&(simplex){mesh, .points = {other}}, 0, time), from), along);
        const double rise = abut_dot(away, direction);
        if (rise > 0 && rise * rise > sine * sine * abut_square(away) &&
            (count == 1 || are_joined(mesh, ends[1], other)))
            return false;
    }
    return true;
}

/* Whether the element owns the vertex or the edge on which its closest point lies. */
static bool owns_closest(const simplex *sx, const double weight[3])
{
    uint32_t mask = 0;
    for (uint32_t k = 0; k < sx->count; k++)
        mask |= (uint32_t)(weight[k] > 0) << k;
    static const uint8_t parts[8] = {[1] = ABUT_OWNS_CORNER(0), [2] = ABUT_OWNS_CORNER(1), [3] = ABUT_OWNS_SIDE(0),
                                     [4] = ABUT_OWNS_CORNER(2), [5] = ABUT_OWNS_SIDE(2),   [6] = ABUT_OWNS_SIDE(1)};
    return mask == 7 || (sx->of->owns[sx->element] & parts[mask]) != 0;
}

static bool both_extreme(const simplex *a, const simplex *b, const closest *at, double time, double rigid, double soft)
{
    const abut_vec3 normal = abut_scale(1 / at->distance, at->apart);
    return is_extreme(a, at->weight[0], normal, time, a->of->deforms ? soft : rigid) &&
           is_extreme(b, at->weight[1], abut_neg(normal), time, b->of->deforms ? soft : rigid);
}

static bool is_nearest(const simplex *a, const simplex *b, const closest *at, double time)
{
    return both_extreme(a, b, at, time, RIGID_RISE, SOFT_RISE);
}

/* Whether these two features are the ones to report their closest points, which other pairs may have too. */
static bool reports(const simplex *a, const simplex *b, const closest *at)
{
    if (a->count == 2 && b->count == 2)
        return at->weight[0][0] > 0 && at->weight[0][1] > 0 && at->weight[1][0] > 0 && at->weight[1][1] > 0;
    return b->count > a->count ? owns_closest(b, at->weight[1]) : a->count == 1 || owns_closest(a, at->weight[0]);
}

typedef struct feature_query {
    const detection *self;
    double reach, resting_gap;
    bool near, tangled;
    double clearance; /* m: the minimum over the features so far */
} feature_query;

static uint64_t id_of(const simplex *sx)
{
    return (uint64_t)sx->element << 4U | sx->first << 2U | sx->count;
}

static uint32_t heaviest_point(const simplex *sx, const double weight[3])
{
    return sx->points[abut_max_axis(abut_vec(weight[0], weight[1], weight[2]))];
}

hit *features_add_hit(const detection *self, const simplex *a, const simplex *b, const closest *at, double time)
{
    const abut_model *first = a->of->model, *second = b->of->model;
    const uint64_t models = models_key(first, second);
    /* As they slide, the contact goes with the vertex, or with the finer mesh. */
    const bool with_b = a->count != b->count ? b->count == 1 : second->typical_size < first->typical_size;
    hit found = {.key = mix_key(mix_key(models, id_of(a)), id_of(b)),
                 .roaming = mix_key(mix_key(models, first == second ? 0 : with_b),
                                    with_b ? heaviest_point(b, at->weight[1]) : heaviest_point(a, at->weight[0])),
                 .a = first,
                 .b = second,
                 .i = a->element,
                 .j = b->element,
                 .feature = (uint32_t)(id_of(a) & 0xfU) << 4U | (uint32_t)(id_of(b) & 0xfU),
                 .thin = true,
                 .time = time,
                 .gap = at->distance,
                 .resting_gap = resting_gap(self, a->of, b->of),
                 .on_a = at->on_a,
                 .normal = abut_unit(at->apart)};
    const simplex *const both[2] = {a, b};
    for (uint32_t side = 0; side < 2; side++)
        for (uint32_t k = 0; k < both[side]->count; k++)
            found.sides[side].weight[(both[side]->first + k) % both[side]->of->model->arity] = at->weight[side][k];
    hit_list *hits = &my_lists(self)->hits;
    ABUT_PUSH(*hits, found);
    return &hits->at[hits->count - 1];
}

/* The time until which each point of b stays at least `margin` beyond each of a, along a unit direction. */
static double separated_until(const simplex *a, const simplex *b, abut_vec3 direction, double margin)
{
    double until = INFINITY;
    for (uint32_t p = 0; p < a->count; p++)
        for (uint32_t q = 0; q < b->count; q++) {
            const double first = abut_dot(abut_sub(simplex_point(b, q, 0), simplex_point(a, p, 0)), direction),
                         last = abut_dot(abut_sub(simplex_point(b, q, 1), simplex_point(a, p, 1)), direction);
            if (last < margin)
                until = abut_min(until, first > last ? (first - margin) / (first - last) : 0);
        }
    return until;
}

/* For a vertex and a triangle, or two edges: when they first touch, by their coplanarity. Infinity if they never do. */
static double exact_time(const simplex *a, const simplex *b)
{
    const simplex *first = a->count <= b->count ? a : b, *second = a->count <= b->count ? b : a;
    abut_vec3 start[4], end[4];
    for (uint32_t k = 0; k < 4; k++) {
        start[k] = k < first->count ? simplex_point(first, k, 0) : simplex_point(second, k - first->count, 0);
        end[k] = k < first->count ? simplex_point(first, k, 1) : simplex_point(second, k - first->count, 1);
    }
    return first->count == 1 ? abut_impact_vertex_triangle(start, end) : abut_impact_edge_edge(start, end);
}

/* The time at which two features all but touch, with their closest points then; infinity if they do not. Features that
 * touch from the start, as within a collapsed element, are passed over. */
static double time_of_impact(const feature_query *query, const simplex *a, const simplex *b, double final, closest *at)
{
    const bool exact = a->count + b->count == 4;
    const double touch = exact ? exact_time(a, b) : HUGE_VAL;
    if (exact && touch > 1 && final > IMPACT_GAP * query->resting_gap)
        return INFINITY;
    *at = simplices_closest(a, b, 0);
    if (!(at->distance > TOUCHING * query->resting_gap))
        return INFINITY;
    const double near = IMPACT_GAP * abut_min(query->resting_gap, at->distance);
    if (exact && touch > 1 && final > near)
        return INFINITY;
    double time = 0;
    for (uint32_t k = 0; k < MAX_ADVANCES && at->distance > near; k++) {
        const double safe = abut_max(time, separated_until(a, b, abut_scale(1 / at->distance, at->apart), near / 2));
        time = exact ? abut_clamp(safe, (time + abut_min(touch, 1)) / 2, abut_min(touch, 1)) : safe;
        if (time > 1)
            return INFINITY;
        const closest next = simplices_closest(a, b, time);
        if (!(next.distance > TOUCHING * near))
            break;
        *at = next;
    }
    return time;
}

/* Whether the closest points lie inside a triangle, or inside both edges. */
static bool is_inside(const simplex *a, const simplex *b, const closest *at)
{
    bool inside = a->count + b->count == 4;
    for (uint32_t k = 0; k < 3; k++)
        inside &= (k >= a->count || at->weight[0][k] > 0) && (k >= b->count || at->weight[1][k] > 0);
    return inside;
}

/* How far apart the points of impact are at the end, along their normal at the impact. */
static double final_gap(const simplex *a, const simplex *b, const closest *met)
{
    abut_vec3 apart = abut_zero();
    for (uint32_t k = 0; k < a->count; k++)
        apart = abut_madd(apart, -met->weight[0][k], simplex_point(a, k, 1));
    for (uint32_t k = 0; k < b->count; k++)
        apart = abut_madd(apart, met->weight[1][k], simplex_point(b, k, 1));
    return abut_dot(apart, met->apart) / met->distance;
}

/* Returns whether it has added an impact. Where the two end right behind each other, that pose gives its gap exactly.
 * Straight paths may also dip through a rotating surface and come back out: such a graze is only noted. */
static bool add_impact(const feature_query *query, const simplex *a, const simplex *b, const closest *end)
{
    closest at;
    const double time = time_of_impact(query, a, b, end->distance, &at);
    if (time > 1 || !(at.distance > 0))
        return false;
    const double agreement = abut_dot(at.apart, end->apart) / (at.distance * end->distance);
    const bool nearest = is_nearest(a, b, &at, time), behind = is_inside(a, b, end) && agreement < -SAME_SIDE;
    if (!behind &&
        abut_min(end->distance, final_gap(a, b, &at)) > abut_min(at.distance, IMPACT_GAP * query->resting_gap)) {
        ABUT_PUSH(my_lists(query->self)->grazes,
                  (candidate){a->of->model->index, b->of->model->index, a->element, b->element});
        return false;
    }
    const bool spurious = !both_extreme(a, b, &at, time, RIGID_SEAM, SOFT_SEAM);
    if (behind) {
        at = *end;
        at.apart = abut_neg(at.apart);
    }
    hit *found = features_add_hit(query->self, a, b, &at, abut_max(time, DBL_MIN));
    found->impact = true;
    found->nearest = nearest && !spurious;
    found->spurious = spurious;
    return true;
}

static void test_features(void *data, const simplex *a, const simplex *b)
{
    feature_query *query = data;
    if (query->tangled && either_has_sunk(a, b)) {
        query->clearance = -INFINITY;
        return;
    }
    const double time = query->self->at_start ? 0 : 1, touching = TOUCHING * query->resting_gap;
    const closest at = simplices_closest(a, b, time);
    const double clearance =
        at.distance > IMPACT_GAP * query->resting_gap ? slab_width(a, b, abut_scale(1 / at.distance, at.apart)) : 0;
    query->clearance = abut_min(query->clearance, clearance);
    if (time == 1 && clearance <= touching && add_impact(query, a, b, &at))
        return;
    if (query->near && at.distance < query->reach && at.distance > touching && reports(a, b, &at) &&
        is_nearest(a, b, &at, time))
        features_add_hit(query->self, a, b, &at, time);
}

double features_collide(const detection *self, const candidate *pair, double reach, bool near)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    feature_query query = {self, reach, resting_gap(self, a, b), near, are_tangled(self, a->model, b->model), INFINITY};
    const double parted = slabs_visit(self, pair, reach, test_features, &query);
    return abut_min(parted, query.clearance);
}
