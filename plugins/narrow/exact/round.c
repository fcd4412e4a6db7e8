/* Spheres and capsules against each other, by the closest points of their cores. */
#include "exact.h"

/* Two capsules make a line contact if the sine of their angle is below ALONGSIDE, and they overlap by at least
 * MIN_OVERLAP in core parameter. */
#define ALONGSIDE 0.1
#define MIN_OVERLAP 1e-6

/* The hit between two core points. `from` is the first, relative to a's centre, and `apart` leads on to the second. */
LANES_INLINE hits4 hits_between(const capsules4 *a, const capsules4 *b, vec3x4 from, vec3x4 apart, double4 *distance)
{
    *distance = vec3x4_length(apart);
    const vec3x4 normal = vec3x4_scale(1 / (*distance + TINY), apart);
    return (hits4){vec3x4_add(a->centre, vec3x4_madd(from, a->radius, normal)), normal,
                   *distance - a->radius - b->radius};
}

/* The parameter of the point nearest to `point` on a core centred at the origin. */
LANES_INLINE double4 nearest_param(vec3x4 half, vec3x4 point)
{
    return on_core(vec3x4_dot(point, half) / (vec3x4_dot(half, half) + TINY));
}

/* Cores that intersect give no normal, and are left to the general intersector. */
LANES_INLINE void against_sphere(const pairs4 *batch, const capsules4 *a, bool has_length)
{
    const capsules4 b = spheres_at(batch->at->b, batch->j);
    const vec3x4 apart = vec3x4_sub(b.centre, a->centre);
    const vec3x4 from = has_length ? vec3x4_scale(nearest_param(a->half, apart), a->half) : a->half;
    const double4 size = a->radius + b.radius + vec3x4_sum(vec3x4_abs(a->half));
    double4 distance;
    const hits4 found = hits_between(a, &b, from, vec3x4_sub(apart, from), &distance);
    const uint32_t singular = double4_at_most(distance, TOUCHING * size);
    for (uint32_t lanes = within_reach(batch, found.gap, size); lanes; lanes &= lanes - 1) {
        const uint32_t lane = lowest_lane(lanes);
        if (singular >> lane & 1U)
            abut_convex_collide(&batch->at[lane], batch->hits);
        else
            add_lane(batch, lane, &found, 0);
    }
}

LANES_INLINE void spheres(const pairs4 *batch)
{
    const capsules4 a = spheres_at(batch->at->a, batch->i);
    against_sphere(batch, &a, false);
}

LANES_INLINE void capsule_and_sphere(const pairs4 *batch)
{
    const capsules4 a = capsules_at(batch->at->a, batch->i);
    against_sphere(batch, &a, true);
}

/* Alternating projection: from a parameter on a to the nearest point on b, and back to the nearest on a. */
LANES_INLINE hits4 alternate(const capsules4 *a, const capsules4 *b, double4 start, double4 *on_b, double4 *distance)
{
    const vec3x4 apart = vec3x4_sub(b->centre, a->centre);
    *on_b = nearest_param(b->half, vec3x4_sub(vec3x4_scale(start, a->half), apart));
    const vec3x4 to = vec3x4_madd(apart, *on_b, b->half), from = vec3x4_scale(nearest_param(a->half, to), a->half);
    return hits_between(a, b, from, vec3x4_sub(to, from), distance);
}

static void find_ends(const pairs4 *batch, const capsules4 *a, const capsules4 *b, uint32_t alongside, line4 *line)
{
    const vec3x4 apart = vec3x4_sub(b->centre, a->centre);
    const double4 starts[2] = {nearest_param(a->half, vec3x4_sub(apart, b->half)),
                               nearest_param(a->half, vec3x4_add(apart, b->half))};
    alongside &= double4_at_most(double4_all(MIN_OVERLAP), double4_abs(starts[1] - starts[0]));
    for (uint32_t end = 0; end < 2; end++) {
        double4 param, distance;
        hits4 *found = &line->ends[end];
        *found = alternate(a, b, starts[end], &param, &distance);
        found->gap = distance - a->radius - capsule_exit(b, param, vec3x4_scale(double4_all(-1), found->normal));
        line->has_end[end] = alongside & within_reach(batch, found->gap, distance) &
                             double4_at_most(line->nearest.gap - EQUAL * distance, found->gap);
    }
}

LANES_INLINE void capsules(const pairs4 *batch)
{
    const capsules4 a = capsules_at(batch->at->a, batch->i), b = capsules_at(batch->at->b, batch->j);
    const vec3x4 across = vec3x4_cross(a.half, b.half);
    const double4 square = vec3x4_dot(across, across);
    const double4 crossing = vec3x4_dot(vec3x4_cross(vec3x4_sub(b.centre, a.centre), b.half), across) / (square + TINY);
    const double4 size = a.radius + b.radius + vec3x4_sum(vec3x4_add(vec3x4_abs(a.half), vec3x4_abs(b.half)));
    double4 distance;
    line4 line;
    line.nearest = alternate(&a, &b, on_core(crossing), &line.param, &distance);
    line.has_end[0] = line.has_end[1] = 0;
    const uint32_t near = within_reach(batch, line.nearest.gap, size),
                   singular = double4_at_most(distance, TOUCHING * size);
    const uint32_t alongside =
        near & double4_at_most(square, ALONGSIDE * ALONGSIDE * vec3x4_dot(a.half, a.half) * vec3x4_dot(b.half, b.half));
    if (alongside)
        find_ends(batch, &a, &b, alongside, &line);
    for (uint32_t lanes = near; lanes; lanes &= lanes - 1) {
        const uint32_t lane = lowest_lane(lanes);
        if (singular >> lane & 1U)
            abut_convex_collide(&batch->at[lane], batch->hits);
        else
            add_line(batch, lane, &line, size[lane]);
    }
}

COLLIDE_IN_BATCHES(sphere_sphere, spheres)
COLLIDE_IN_BATCHES(capsule_sphere, capsule_and_sphere)
COLLIDE_IN_BATCHES(capsule_capsule, capsules)
