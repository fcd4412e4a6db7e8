/* Spheres and capsules against each other, by the closest points of their cores. */
#include "exact.h"

/* Two capsules lie along each other when the sine of their angle is below this, for at least this part of a core. */
#define ALONGSIDE 0.1
#define STRETCH 1e-6

/* The hit between two points of the cores; the first is given from a's centre, and the second from the first. */
LANES_INLINE hits4 hits_between(const rounds4 *a, const rounds4 *b, vec3x4 from, vec3x4 apart, double4 *distance)
{
    *distance = vec3x4_length(apart);
    const vec3x4 normal = vec3x4_scale(1 / (*distance + TINY), apart);
    return (hits4){vec3x4_add(a->centre, vec3x4_madd(from, a->radius, normal)), normal,
                   *distance - a->radius - b->radius};
}

/* The place on a core, about the origin, that is nearest to a point. */
LANES_INLINE double4 nearest_place(vec3x4 half, vec3x4 point)
{
    return on_core(vec3x4_dot(point, half) / (vec3x4_dot(half, half) + TINY));
}

/* Cores that meet give no direction, and are left to the general method. */
LANES_INLINE void meet_sphere(const pairs4 *four, const rounds4 *a, bool has_length)
{
    const rounds4 b = spheres_at(four->at->b, four->j);
    const vec3x4 apart = vec3x4_sub(b.centre, a->centre);
    const vec3x4 from = has_length ? vec3x4_scale(nearest_place(a->half, apart), a->half) : a->half;
    const double4 size = a->radius + b.radius + vec3x4_sum(vec3x4_abs(a->half));
    double4 distance;
    const hits4 found = hits_between(a, &b, from, vec3x4_sub(apart, from), &distance);
    const uint32_t meeting = double4_at_most(distance, TOUCHING * size);
    for (uint32_t left = within_reach(four, found.gap, size); left; left &= left - 1) {
        const uint32_t lane = lowest_lane(left);
        if (meeting >> lane & 1U)
            abut_convex_collide(&four->at[lane], four->hits);
        else
            add_lane(four, lane, &found, 0);
    }
}

LANES_INLINE void spheres(const pairs4 *four)
{
    const rounds4 a = spheres_at(four->at->a, four->i);
    meet_sphere(four, &a, false);
}

LANES_INLINE void capsule_and_sphere(const pairs4 *four)
{
    const rounds4 a = capsules_at(four->at->a, four->i);
    meet_sphere(four, &a, true);
}

/* Starts from a place on a, goes to the nearest on b, and from there to the nearest on a. */
LANES_INLINE hits4 settle(const rounds4 *a, const rounds4 *b, double4 start, double4 *on_b, double4 *distance)
{
    const vec3x4 apart = vec3x4_sub(b->centre, a->centre);
    *on_b = nearest_place(b->half, vec3x4_sub(vec3x4_scale(start, a->half), apart));
    const vec3x4 to = vec3x4_madd(apart, *on_b, b->half), from = vec3x4_scale(nearest_place(a->half, to), a->half);
    return hits_between(a, b, from, vec3x4_sub(to, from), distance);
}

static void find_ends(const pairs4 *four, const rounds4 *a, const rounds4 *b, uint32_t alongside, line4 *line)
{
    const vec3x4 apart = vec3x4_sub(b->centre, a->centre);
    const double4 starts[2] = {nearest_place(a->half, vec3x4_sub(apart, b->half)),
                               nearest_place(a->half, vec3x4_add(apart, b->half))};
    alongside &= double4_at_most(double4_all(STRETCH), double4_abs(starts[1] - starts[0]));
    for (uint32_t end = 0; end < 2; end++) {
        double4 place, distance;
        hits4 *found = &line->ends[end];
        *found = settle(a, b, starts[end], &place, &distance);
        found->gap = distance - a->radius - capsule_exit(b, place, vec3x4_scale(double4_all(-1), found->normal));
        line->has_end[end] = alongside & within_reach(four, found->gap, distance) &
                             double4_at_most(line->nearest.gap - EQUAL * distance, found->gap);
    }
}

LANES_INLINE void capsules(const pairs4 *four)
{
    const rounds4 a = capsules_at(four->at->a, four->i), b = capsules_at(four->at->b, four->j);
    const vec3x4 across = vec3x4_cross(a.half, b.half);
    const double4 square = vec3x4_dot(across, across);
    const double4 crossing = vec3x4_dot(vec3x4_cross(vec3x4_sub(b.centre, a.centre), b.half), across) / (square + TINY);
    const double4 size = a.radius + b.radius + vec3x4_sum(vec3x4_add(vec3x4_abs(a.half), vec3x4_abs(b.half)));
    double4 distance;
    line4 line;
    line.nearest = settle(&a, &b, on_core(crossing), &line.place, &distance);
    line.has_end[0] = line.has_end[1] = 0;
    const uint32_t near = within_reach(four, line.nearest.gap, size),
                   meeting = double4_at_most(distance, TOUCHING * size);
    const uint32_t alongside =
        near & double4_at_most(square, ALONGSIDE * ALONGSIDE * vec3x4_dot(a.half, a.half) * vec3x4_dot(b.half, b.half));
    if (alongside)
        find_ends(four, &a, &b, alongside, &line);
    for (uint32_t left = near; left; left &= left - 1) {
        const uint32_t lane = lowest_lane(left);
        if (meeting >> lane & 1U)
            abut_convex_collide(&four->at[lane], four->hits);
        else
            add_line(four, lane, &line, size[lane]);
    }
}

COLLIDE_IN_FOURS(sphere_sphere, spheres)
COLLIDE_IN_FOURS(capsule_sphere, capsule_and_sphere)
COLLIDE_IN_FOURS(capsule_capsule, capsules)
