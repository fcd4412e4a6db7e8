/* The common normal by Newton-Raphson (Lopes, Silva, Ambrosio and Flores 2010). Each point is kept at its surface's
 * support point for the normal, so two conditions are left: the line between the points is at right angles to the
 * tangent and to the binormal. Their Jacobian is the sum of the radii of curvature and the gap. */
#include "smooth.h"

enum { ELLIPSOID_TRIES = 200, SUPERQUADRIC_TRIES = 24 };

/* The longest step in radians, and the rounding error as a fraction of the pair's size. */
#define MAX_STEP 0.7
#define ROUNDING 2e-15

typedef struct iterate {
    abut_vec3 normal, tangents[2];
    curvature a, b;
    double gap, residual[2];
} iterate;

static inline __attribute__((always_inline)) curvature curvature_of(const oval *shape, abut_vec3 normal,
                                                                    const abut_vec3 tangents[2])
{
    const abut_vec3 n = abut_apply_transposed(shape->arms, normal), u = abut_apply_transposed(shape->arms, tangents[0]),
                    v = abut_apply_transposed(shape->arms, tangents[1]);
    if (shape->exponents)
        return superquadric_curvature(shape->exponents, n, u, v);
    const double height = abut_length(n), inverse = 1 / (height + 1e-290);
    const abut_vec3 point = abut_scale(inverse, n);
    const double s = abut_dot(point, u), t = abut_dot(point, v);
    return (curvature){
        height,
        point,
        {s, t},
        {(abut_square(u) - s * s) * inverse, (abut_dot(u, v) - s * t) * inverse, (abut_square(v) - t * t) * inverse}};
}

/* Evaluates the pair at normal n. The tangents are two columns of the Householder reflection from the z axis to n. */
static inline __attribute__((always_inline)) void evaluate(const oval_pair *pair, abut_vec3 n, iterate *at)
{
    const abut_vec3 mirror = {n.x, n.y, n.z + copysign(1, n.z)};
    const double weight = -1 / fabs(mirror.z);
    at->normal = n;
    at->tangents[0] = abut_madd(abut_vec(1, 0, 0), weight * n.x, mirror);
    at->tangents[1] = abut_madd(abut_vec(0, 1, 0), weight * n.y, mirror);
    at->a = curvature_of(&pair->a, n, at->tangents);
    at->b = curvature_of(&pair->b, n, at->tangents);
    at->gap = abut_dot(pair->apart, n) - at->a.height - at->b.height;
    for (uint32_t k = 0; k < 2; k++)
        at->residual[k] = abut_dot(pair->apart, at->tangents[k]) - at->a.along[k] - at->b.along[k];
}

static inline double square_error(const iterate *at)
{
    return at->residual[0] * at->residual[0] + at->residual[1] * at->residual[1];
}

/* Sets the Newton step, and returns the rate at which the gap starts to grow along it. Where the Jacobian is not
 * definite, its diagonal is raised until it is. */
static inline double newton_step(const iterate *at, abut_vec3 *step)
{
    double first = at->a.radii[0] + at->b.radii[0] + at->gap, second = at->a.radii[2] + at->b.radii[2] + at->gap;
    const double mixed = at->a.radii[1] + at->b.radii[1];
    if (!(first > 0 && first * second > (1 + 1e-12) * mixed * mixed)) {
        const double lowest = (first + second) / 2 - hypot((first - second) / 2, mixed);
        const double raise = sqrt(square_error(at)) / MAX_STEP - lowest + 1e-12 * fabs(first + second);
        first += raise;
        second += raise;
    }
    const double inverse = 1 / (first * second - mixed * mixed);
    double s = (second * at->residual[0] - mixed * at->residual[1]) * inverse,
           t = (first * at->residual[1] - mixed * at->residual[0]) * inverse;
    if (s * s + t * t > MAX_STEP * MAX_STEP) {
        const double shrink = MAX_STEP / sqrt(s * s + t * t);
        s *= shrink;
        t *= shrink;
    }
    *step = abut_madd(abut_scale(s, at->tangents[0]), t, at->tangents[1]);
    return s * at->residual[0] + t * at->residual[1];
}

/* Backtracking: the fraction of a step that overshot at which the tangents of the gap at its two ends intersect. That
 * is the top of a parabola, and of a ridge too. */
static double backtrack(const iterate *from, const iterate *to, abut_vec3 step, double rise)
{
    const double fall =
        abut_dot(step, abut_madd(abut_scale(to->residual[0], to->tangents[0]), to->residual[1], to->tangents[1]));
    const double crossing = (to->gap - from->gap - fall) / (rise - fall);
    return crossing > 0 && crossing < 0.7 ? abut_max(crossing, 1e-3) : 0.5;
}

bool newton_climb(const oval_pair *pair, double limit, common_normal *found)
{
    const double size = oval_pair_size(pair) + abut_max_coordinate(abut_vec_abs(pair->apart)),
                 enough = TOLERANCE * TOLERANCE * size * size;
    const uint32_t tries = pair->a.exponents || pair->b.exponents ? SUPERQUADRIC_TRIES : ELLIPSOID_TRIES;
    iterate both[2], *at = both, *next = both + 1;
    abut_vec3 step = abut_zero();
    double rise = 0;
    bool converged = false;
    at->normal = found->normal;
    for (uint32_t k = 0; k < tries && !converged; k++) {
        evaluate(pair, abut_unit_or(abut_add(at->normal, step), at->normal), next);
        const double gain = k > 0 ? next->gap - at->gap : HUGE_VAL;
        if (!(gain > 0.1 * rise) && !(gain > -ROUNDING * size && square_error(next) < 0.5 * square_error(at))) {
            const double part = backtrack(at, next, step, rise);
            step = abut_scale(part, step);
            rise *= part;
            continue;
        }
        iterate *spare = at;
        at = next;
        next = spare;
        converged = at->gap > limit || square_error(at) <= enough;
        rise = converged ? 0 : newton_step(at, &step);
    }
    *found = (common_normal){at->normal, at->gap, {at->a.height, at->b.height}, abut_apply(pair->a.arms, at->a.point)};
    return converged;
}

/* The radius of a ball that is tangent to the shape where it has this height, and stays inside it. */
static double inner_radius(const oval *shape, double height)
{
    const double min = abut_min_coordinate(shape->radii), *n = shape->exponents;
    if (height == 0 || (n && (n[0] < 2 || n[1] < 2)))
        return 0;
    return min * min / (height * (n ? n[0] + n[1] - 3 : 1));
}

/* Disjoint shapes have no other common normal with a positive gap. Where they overlap, the sum of their inner balls
 * lies within their Minkowski sum, which proves that no separating move is shorter. */
bool newton_is_global(const oval_pair *pair, const common_normal *found)
{
    return found->gap >= 0 ||
           -found->gap <= inner_radius(&pair->a, found->heights[0]) + inner_radius(&pair->b, found->heights[1]);
}
