/* The global common normal of two ellipsoids, among the several that a deep overlap has. If A and B are their quadratic
 * forms, their Minkowski sum is the intersection of the ellipsoids (1 + s) A + (1 + 1/s) B (Kurzhanski and Valyi 1997).
 * So their signed distance is the greatest distance of a point from those, which branch and bound finds over s alone.
 * That distance is convex in the two weights, so over an arc of their hyperbola it is at most its value at the ends or
 * where their tangents meet. */
#include "smooth.h"

enum { MAX_SPLITS = 20000, MAX_DEPTH = 64 };

typedef struct search {
    const oval_pair *pair;
    abut_mat3 forms[2];
    common_normal *best;
    double slack;
} search;

typedef struct arc {
    double low, high;
    double bound;
} arc;

static double distance_at(const search *scan, double of_a, double of_b, abut_vec3 *normal)
{
    abut_mat3 axes;
    const abut_vec3 squares =
        abut_mat_diagonalise(abut_mat_madd(abut_mat_scale(of_a, scan->forms[0]), of_b, scan->forms[1]), 1e-15, &axes);
    const double min = 1e-16 * abut_max_coordinate(squares);
    const abut_vec3 radii = {sqrt(abut_max(squares.x, min)), sqrt(abut_max(squares.y, min)),
                             sqrt(abut_max(squares.z, min))};
    const double distance = ellipsoid_distance(radii, abut_apply_transposed(axes, scan->pair->apart), normal);
    *normal = abut_unit(abut_apply(axes, *normal));
    return distance;
}

/* Tries the normal of one enclosing ellipsoid. The pair's gap along it is at least the distance from that. */
static void try_at(const search *scan, double s)
{
    common_normal found;
    if (distance_at(scan, 1 + s, 1 + 1 / s, &found.normal) <= scan->best->gap + scan->slack / 2)
        return;
    newton_climb(scan->pair, INFINITY, &found);
    *scan->best = found.gap > scan->best->gap ? found : *scan->best;
}

static arc arc_of(const search *scan, double low, double high)
{
    abut_vec3 normal;
    return (arc){low, high, distance_at(scan, 1 + 2 * low * high / (low + high), 1 + 2 / (low + high), &normal)};
}

double enclosing_search(const oval_pair *pair, common_normal *best)
{
    const search scan = {pair, {oval_form(&pair->a), oval_form(&pair->b)}, best, TOLERANCE * oval_pair_size(pair)};
    arc stack[MAX_DEPTH] = {arc_of(&scan, abut_min_coordinate(pair->b.radii) / abut_max_coordinate(pair->a.radii),
                                   abut_max_coordinate(pair->b.radii) / abut_min_coordinate(pair->a.radii))};
    try_at(&scan, stack[0].low);
    try_at(&scan, stack[0].high);
    double upper = best->gap;
    for (size_t count = 1, splits = 0; count > 0;) {
        const arc top = stack[--count];
        if (!(top.bound > best->gap + scan.slack)) /* NaN too, in a step that has failed */
            continue;
        if (++splits > MAX_SPLITS || count + 2 > MAX_DEPTH || top.high < (1 + 1e-9) * top.low) {
            upper = abut_max(upper, top.bound);
            continue;
        }
        const double middle = sqrt(top.low * top.high);
        try_at(&scan, middle);
        const arc halves[] = {arc_of(&scan, top.low, middle), arc_of(&scan, middle, top.high)};
        stack[count++] = halves[halves[0].bound > halves[1].bound];
        stack[count++] = halves[halves[0].bound <= halves[1].bound];
    }
    return abut_max(0, upper - best->gap);
}
