/* The signed distance of two cores is their greatest gap along any direction. This finds it by branch and bound, on
 * triangles of the sphere of directions. Any point of the Minkowski difference bounds the gap along every direction, so
 * rounding can slow the search but not mislead it. */
#include "minkowski.h"

enum { MAX_SPLITS = 60000, MAX_DEPTH = 120 };

typedef struct probe {
    abut_vec3 normal;
    abut_vec3 lowest; /* the point of the Minkowski difference that is lowest along the normal */
} probe;

typedef struct patch {
    probe corners[3];
    double bound; /* no direction in it has a greater gap */
} patch;

typedef struct search {
    const abut_convex *a, *b;
    abut_separation *best;
} search;

static probe probe_along(const search *query, abut_vec3 normal)
{
    const probe sample = {
        normal, abut_sub(abut_convex_support(query->b, abut_neg(normal)), abut_convex_support(query->a, normal))};
    const double gap = abut_dot(sample.lowest, normal);
    if (gap > query->best->distance) {
        query->best->distance = gap;
        query->best->normal = normal;
    }
    return sample;
}

/* Column j holds the heights of point j along the three normals. Returns the least, over blends of the points, of the
 * greatest height: the value of a matrix game. */
static double minimax(const abut_vec3 heights[3])
{
    double best = INFINITY;
    for (uint32_t j = 0; j < 3; j++) {
        const abut_vec3 from = heights[j], to = heights[(j + 1) % 3];
        best = abut_min(abut_max_coordinate(from), best);
        for (uint32_t i = 0; i < 3; i++) {
            const double here = abut_along(from, i) - abut_along(from, (i + 1) % 3),
                         there = abut_along(to, i) - abut_along(to, (i + 1) % 3);
            if (here * there < 0)
                best = abut_min(abut_max_coordinate(abut_lerp(from, to, here / (here - there))), best);
        }
    }
    const abut_vec3 first = {heights[0].x - heights[0].y, heights[1].x - heights[1].y, heights[2].x - heights[2].y},
                    second = {heights[0].x - heights[0].z, heights[1].x - heights[1].z, heights[2].x - heights[2].z};
    const abut_vec3 equal = abut_cross(first, second);
    const double sum = equal.x + equal.y + equal.z;
    if (equal.x * sum > 0 && equal.y * sum > 0 && equal.z * sum > 0)
        best = abut_min(abut_max_coordinate(abut_apply(abut_mat_columns(heights[0], heights[1], heights[2]),
                                                       abut_scale(1 / sum, equal))),
                        best);
    return best;
}

/* Makes a spherical triangle with its bound. The corner opposite the longest side comes first. */
static patch patch_of(probe p, probe q, probe r)
{
    const probe ring[] = {p, q, r, p, q};
    const abut_vec3 sides = {abut_square(abut_sub(q.normal, r.normal)), abut_square(abut_sub(r.normal, p.normal)),
                             abut_square(abut_sub(p.normal, q.normal))};
    const probe *first = &ring[abut_max_axis(sides)];
    const abut_mat3 normals = abut_mat_columns(p.normal, q.normal, r.normal);
    const double bound =
        minimax((const abut_vec3[]){abut_apply_transposed(normals, p.lowest), abut_apply_transposed(normals, q.lowest),
                                    abut_apply_transposed(normals, r.lowest)});
    /* A blend of the unit normals is shorter than 1, so a positive bound is divided by its least possible length. */
    return (patch){{first[0], first[1], first[2]},
                   bound > 0 ? bound / sqrt(1 - abut_max_coordinate(sides) / 3) : bound};
}

/* Returns whether no direction is left that could beat the best by more than the slack. */
static bool exhaust(const search *query, double slack)
{
    patch stack[8 + MAX_DEPTH];
    probe axes[6];
    size_t count = 0;
    for (uint32_t k = 0; k < 6; k++)
        axes[k] = probe_along(query, abut_vec_from(k / 2, k % 2 ? -1 : 1, 0, 0));
    for (uint32_t k = 0; k < 8; k++)
        stack[count++] = patch_of(axes[k & 1U], axes[2 + (k >> 1U & 1U)], axes[4 + (k >> 2U)]);
    for (size_t splits = 0; count > 0;) {
        const patch top = stack[--count];
        if (top.bound <= query->best->distance + slack)
            continue;
        if (++splits > MAX_SPLITS || count + 2 > ABUT_COUNT(stack))
            return false;
        const probe middle = probe_along(query, abut_unit(abut_add(top.corners[1].normal, top.corners[2].normal)));
        const patch halves[] = {patch_of(top.corners[0], top.corners[1], middle),
                                patch_of(top.corners[0], middle, top.corners[2])};
        stack[count++] = halves[halves[0].bound > halves[1].bound];
        stack[count++] = halves[halves[0].bound <= halves[1].bound];
    }
    return true;
}

void search_directions(const abut_convex *a, const abut_convex *b, double enough, abut_separation *found)
{
    static const double slacks[] = {1e5, 100, 0.1}; /* in tolerances */
    const search query = {a, b, found};
    found->distance = -INFINITY;
    probe_along(&query, found->normal);
    for (size_t k = 0; k < ABUT_COUNT(slacks) && slacks[k] >= enough; k++) {
        if (slacks[k] * found->tolerance >= found->error)
            continue;
        if (!exhaust(&query, slacks[k] * found->tolerance))
            return;
        found->error = slacks[k] * found->tolerance;
    }
}
