/* The true normal of two ellipsoids, among the several that a deep overlap has. If A and B are their forms, their
 * Minkowski sum is what the ellipsoids (1 + s) A + (1 + 1/s) B have in common (Kurzhanski and Valyi 1997). So their
 * signed distance is the greatest of a point's from those, which is a search in s alone. That distance is convex in the
 * two weights, so over an arc of their hyperbola it is at most its value at the ends or where their tangents meet. */
#include "smooth.h"

enum { MAX_SPLITS = 20000, DEEPEST = 64 };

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

static double distance_at(const search *work, double of_a, double of_b, abut_vec3 *normal)
{
    abut_mat3 axes;
    const abut_vec3 squares =
        abut_mat_diagonalise(abut_mat_madd(abut_mat_scale(of_a, work->forms[0]), of_b, work->forms[1]), 1e-15, &axes);
    const double least = 1e-16 * abut_max_coordinate(squares);
    const abut_vec3 radii = {sqrt(abut_max(squares.x, least)), sqrt(abut_max(squares.y, least)),
                             sqrt(abut_max(squares.z, least))};
    const double distance = ellipsoid_distance(radii, abut_apply_transposed(axes, work->pair->apart), normal);
    *normal = abut_unit(abut_apply(axes, *normal));
    return distance;
}

/* The ellipsoids' own gap along that normal is no less than the enclosing one's. */
static void try_at(const search *work, double s)
{
    common_normal found;
    if (distance_at(work, 1 + s, 1 + 1 / s, &found.normal) <= work->best->gap + work->slack / 2)
        return;
    newton_climb(work->pair, INFINITY, &found);
    *work->best = found.gap > work->best->gap ? found : *work->best;
}

static arc arc_of(const search *work, double low, double high)
{
    abut_vec3 normal;
    return (arc){low, high, distance_at(work, 1 + 2 * low * high / (low + high), 1 + 2 / (low + high), &normal)};
}

double enclosing_search(const oval_pair *pair, common_normal *best)
{
    const search work = {pair, {oval_form(&pair->a), oval_form(&pair->b)}, best, ASIDE * oval_pair_size(pair)};
    arc stack[DEEPEST] = {arc_of(&work, abut_min_coordinate(pair->b.radii) / abut_max_coordinate(pair->a.radii),
                                 abut_max_coordinate(pair->b.radii) / abut_min_coordinate(pair->a.radii))};
    try_at(&work, stack[0].low);
    try_at(&work, stack[0].high);
    double unsure = best->gap;
    for (size_t count = 1, splits = 0; count > 0;) {
        const arc top = stack[--count];
        if (!(top.bound > best->gap + work.slack)) /* NaN too, in a step that has failed */
            continue;
        if (++splits > MAX_SPLITS || count + 2 > DEEPEST || top.high < (1 + 1e-9) * top.low) {
            unsure = abut_max(unsure, top.bound);
            continue;
        }
        const double middle = sqrt(top.low * top.high);
        try_at(&work, middle);
        const arc halves[] = {arc_of(&work, top.low, middle), arc_of(&work, middle, top.high)};
        stack[count++] = halves[halves[0].bound > halves[1].bound];
        stack[count++] = halves[halves[0].bound <= halves[1].bound];
    }
    return abut_max(0, unsure - best->gap);
}
