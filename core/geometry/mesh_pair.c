/* The searches of two meshes for crossings, for their closest points, and for the time until they may touch. */
#include "geometry/mesh_pair.h"

#include <abut/exact.h>

typedef struct mesh_search {
    obb_search base;
    const mesh_pair *pair;
    size_t count;

    item_pair *crossings;
    size_t capacity;
    mesh_contact *nearest;
    const approach *motion;
    double delay;
} mesh_search;

static obb_search search_of(const mesh_pair *pair, double limit,
                            void (*visit)(obb_search *, const obb_item *, const obb_item *, double))
{
    return (obb_search){.a = pair->a, .b = pair->b, .b_in_a = pair->b_in_a, .limit = limit, .visit = visit};
}

/* Places two items. False if the pair ignores them. */
static bool place(const mesh_pair *pair, const item_pair *items, abut_vec3 a[3], abut_vec3 b[3])
{
    mesh_pair_corners(pair, items, a, b);
    return !pair->ignores || !pair->ignores(pair->data, items->a.label, items->b.label);
}

static void visit_crossing(obb_search *base, const obb_item *one, const obb_item *other, double bound)
{
    (void)bound;
    mesh_search *search = (mesh_search *)base;
    const item_pair items = {*one, *other};
    abut_vec3 a[3], b[3];
    if (!place(search->pair, &items, a, b) || !abut_triangles_meet(a, b))
        return;
    search->crossings[search->count++] = items;
    if (search->count == search->capacity)
        base->limit = -HUGE_VAL;
}

size_t mesh_pair_crossings(const mesh_pair *pair, item_pair *found, size_t capacity)
{
    mesh_search search = {search_of(pair, 0, visit_crossing), pair, .crossings = found, .capacity = capacity};
    obb_search_run(&search.base);
    return search.count;
}

/* The limit falls below the best gap by the rounding, or two flat meshes would tie at every triangle. */
static void visit_nearest(obb_search *base, const obb_item *one, const obb_item *other, double bound)
{
    (void)bound;
    mesh_search *search = (mesh_search *)base;
    const item_pair items = {*one, *other};
    abut_vec3 a[3], b[3];
    closest_points points;
    if (!place(search->pair, &items, a, b) || !triangles_closest(a, b, base->limit, &points) ||
        points.gap > base->limit)
        return;
    *search->nearest = (mesh_contact){items, points};
    search->count++;
    base->limit = points.gap > 0 ? abut_max(0, points.gap - base->a->rounding - base->b->rounding) : -HUGE_VAL;
}

bool mesh_pair_nearest(const mesh_pair *pair, double within, mesh_contact *found)
{
    mesh_search search = {search_of(pair, within, visit_nearest), pair, .nearest = found};
    obb_search_run(&search.base);
    return search.count > 0;
}

/* Every separating axis proves a delay, so the longest counts. */
static double bound_delay(const obb_search *base, const obb *a, const obb *b)
{
    const approach *motion = ((const mesh_search *)base)->motion;
    const abut_vec3 apart = abut_sub(b->frame.origin, a->frame.origin);
    const abut_vec3 directions[] = {apart,           abut_cross(motion->velocity, abut_cross(apart, motion->velocity)),
                                    a->frame.axes.z, b->frame.axes.z,
                                    a->frame.axes.y, b->frame.axes.y,
                                    a->frame.axes.x, b->frame.axes.x};
    const double arm = approach_box_arm(motion, a);
    double delay = 0;
    for (size_t k = 0; k < ABUT_COUNT(directions) && delay <= base->limit; k++)
        delay = abut_max(delay, approach_delay(motion, obb_gap_along(a, b, directions[k]), arm));
    return delay;
}

static void visit_delay(obb_search *base, const obb_item *one, const obb_item *other, double bound)
{
    mesh_search *search = (mesh_search *)base;
    abut_vec3 a[3], b[3];
    closest_points points;
    if (!place(search->pair, &(item_pair){*one, *other}, a, b) || !triangles_closest(a, b, HUGE_VAL, &points))
        return;
    const double delay = abut_max(bound, approach_delay(search->motion, (separating_axis){points.normal, points.gap},
                                                        approach_triangle_arm(search->motion, a)));
    if (delay > base->limit)
        return;
    search->delay = delay;
    base->limit = delay > 0 ? delay : -HUGE_VAL;
}

double mesh_pair_delay(const mesh_pair *pair, const approach *motion, double limit)
{
    mesh_search search = {search_of(pair, limit, visit_delay), pair, .motion = motion, .delay = HUGE_VAL};
    search.base.bound = bound_delay;
    obb_search_run(&search.base);
    return search.delay;
}
