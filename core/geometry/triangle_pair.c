/* Two triangles that are apart are closest at two sides, or at a corner and a face. Each such candidate gives an upper
 * bound on the distance, and the gap along its direction a lower one, so the search seldom needs them all. */
#include "geometry/triangle_pair.h"

#include <abut/closest.h>
#include <abut/exact.h>

/* The bounds have met when they differ by this fraction. */
#define AGREEMENT 1e-13

typedef struct bracket {
    const abut_vec3 *a, *b;
    abut_vec3 on_a, on_b;
    double lower, upper, limit;
} bracket;

/* Tightens the bounds by a point of each triangle. True when no more candidates are needed. */
static bool try_points(bracket *range, abut_vec3 on_a, abut_vec3 on_b)
{
    const abut_vec3 apart = abut_sub(on_b, on_a);
    const double length = abut_length(apart);
    if (length >= range->upper)
        return false;
    range->on_a = on_a;
    range->on_b = on_b;
    range->upper = length;
    if (length == 0)
        return true;
    const double gap =
        abut_min_coordinate(heights_of(range->b, on_a, apart)) - abut_max_coordinate(heights_of(range->a, on_a, apart));
    range->lower = abut_max(range->lower, gap / length);
    return range->lower > range->limit || range->lower >= (1 - AGREEMENT) * length;
}

/* Tries a point of one triangle, with the nearest point of the other. */
static bool try_face(bracket *range, abut_vec3 point, bool is_of_a)
{
    const abut_vec3 *face = is_of_a ? range->b : range->a;
    uint32_t part = 0;
    const abut_vec3 foot = abut_triangle_nearest(face[0], face[1], face[2], point, &part);
    return is_of_a ? try_points(range, point, foot) : try_points(range, foot, point);
}

/* Starts with the sides that are opposite the corners furthest from the other triangle. */
static bool try_features(bracket *range)
{
    const abut_vec3 *a = range->a, *b = range->b;
    const abut_vec3 apart = abut_add(abut_add(abut_sub(b[0], a[0]), abut_sub(b[1], a[1])), abut_sub(b[2], a[2]));
    const uint32_t first_a = abut_max_axis(abut_neg(heights_of(a, a[0], apart))) + 1,
                   first_b = abut_max_axis(heights_of(b, a[0], apart)) + 1;
    for (uint32_t n = 0; n < 9; n++) {
        const uint32_t i = (first_a + n / 3) % 3, j = (first_b + n) % 3;
        const abut_vec3 end_a = a[(i + 1) % 3], end_b = b[(j + 1) % 3];
        const abut_parameters at = abut_segments_closest(a[i], end_a, b[j], end_b);
        if (try_points(range, abut_lerp(a[i], end_a, at.s), abut_lerp(b[j], end_b, at.t)))
            return true;
    }
    for (uint32_t k = 0; k < 3; k++)
        if (try_face(range, a[k], true) || try_face(range, b[k], false))
            return true;
    return false;
}

/* Tries the points at which the sides of one triangle cross the plane of the other. */
static void try_crossings(bracket *range, bool of_a)
{
    const abut_vec3 *sides = of_a ? range->a : range->b, *face = of_a ? range->b : range->a;
    const abut_vec3 heights = heights_of(sides, face[0], abut_triangle_normal(face[0], face[1], face[2]));
    for (uint32_t k = 0; k < 3; k++) {
        const double from = abut_along(heights, k), to = abut_along(heights, (k + 1) % 3);
        if ((from < 0) != (to < 0))
            try_face(range, abut_lerp(sides[k], sides[(k + 1) % 3], from / (from - to)), of_a);
    }
}

bool triangles_closest(const abut_vec3 a[3], const abut_vec3 b[3], double limit, closest_points *found)
{
    bracket range = {.a = a, .b = b, .upper = INFINITY, .limit = limit};
    const bool meet = !try_features(&range) && range.lower <= 0 && abut_triangles_meet(a, b);
    if (range.lower > limit)
        return false;
    if (meet) {
        try_crossings(&range, true);
        try_crossings(&range, false);
    }
    if (meet || range.upper == 0)
        *found = (closest_points){range.on_a, range.on_a, abut_triangle_normal(a[0], a[1], a[2]), 0};
    else
        *found = (closest_points){range.on_a, range.on_b, abut_scale(1 / range.upper, abut_sub(range.on_b, range.on_a)),
                                  range.upper};
    return true;
}
