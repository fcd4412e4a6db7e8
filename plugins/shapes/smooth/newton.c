/* The common normal by Newton-Raphson (Lopes, Silva, Ambrosio and Flores 2010). Each point is kept on its surface,
 * where that has the normal, so two conditions are left: the line between the points is at right angles to the tangent
 * and to the binormal. Their Jacobian is the sum of the radii of curvature and the gap. */
#include "smooth.h"

enum { ELLIPSOID_TRIES = 200, SUPERQUADRIC_TRIES = 24 };

/* In radians, and as a part of the pair's size. */
#define LONGEST_TURN 0.7
#define ROUNDING 2e-15

typedef struct stance {
    abut_vec3 normal, tangents[2];
    bend a, b;
    double gap, aside[2];
} stance;

static inline __attribute__((always_inline)) bend bend_of(const oval *own, abut_vec3 normal,
                                                          const abut_vec3 tangents[2])
{
    const abut_vec3 n = abut_apply_transposed(own->arms, normal), u = abut_apply_transposed(own->arms, tangents[0]),
                    v = abut_apply_transposed(own->arms, tangents[1]);
    if (own->exponents)
        return superquadric_bend(own->exponents, n, u, v);
    const double height = abut_length(n), inverse = 1 / (height + 1e-290);
    const abut_vec3 point = abut_scale(inverse, n);
    const double s = abut_dot(point, u), t = abut_dot(point, v);
    return (bend){
        height,
        point,
        {s, t},
        {(abut_square(u) - s * s) * inverse, (abut_dot(u, v) - s * t) * inverse, (abut_square(v) - t * t) * inverse}};
}

/* The tangents are two columns of the Householder reflection that takes the z axis to the normal. */
static inline __attribute__((always_inline)) void stand(const oval_pair *pair, abut_vec3 n, stance *at)
{
    const abut_vec3 mirror = {n.x, n.y, n.z + copysign(1, n.z)};
    const double weight = -1 / fabs(mirror.z);
    at->normal = n;
    at->tangents[0] = abut_madd(abut_vec(1, 0, 0), weight * n.x, mirror);
    at->tangents[1] = abut_madd(abut_vec(0, 1, 0), weight * n.y, mirror);
    at->a = bend_of(&pair->a, n, at->tangents);
    at->b = bend_of(&pair->b, n, at->tangents);
    at->gap = abut_dot(pair->apart, n) - at->a.height - at->b.height;
    for (uint32_t k = 0; k < 2; k++)
        at->aside[k] = abut_dot(pair->apart, at->tangents[k]) - at->a.along[k] - at->b.along[k];
}

static inline double square_aside(const stance *at)
{
    return at->aside[0] * at->aside[0] + at->aside[1] * at->aside[1];
}

/* Sets the turn that Newton's method asks for, and returns the rate at which the gap starts to grow along it. Where the
 * Jacobian is not definite, it is raised until it is. */
static inline double propose(const stance *at, abut_vec3 *turn)
{
    double first = at->a.radii[0] + at->b.radii[0] + at->gap, second = at->a.radii[2] + at->b.radii[2] + at->gap;
    const double mixed = at->a.radii[1] + at->b.radii[1];
    if (!(first > 0 && first * second > (1 + 1e-12) * mixed * mixed)) {
        const double lowest = (first + second) / 2 - hypot((first - second) / 2, mixed);
        const double raise = sqrt(square_aside(at)) / LONGEST_TURN - lowest + 1e-12 * fabs(first + second);
        first += raise;
        second += raise;
    }
    const double inverse = 1 / (first * second - mixed * mixed);
    double s = (second * at->aside[0] - mixed * at->aside[1]) * inverse,
           t = (first * at->aside[1] - mixed * at->aside[0]) * inverse;
    if (s * s + t * t > LONGEST_TURN * LONGEST_TURN) {
        const double shrink = LONGEST_TURN / sqrt(s * s + t * t);
        s *= shrink;
        t *= shrink;
    }
    *turn = abut_madd(abut_scale(s, at->tangents[0]), t, at->tangents[1]);
    return s * at->aside[0] + t * at->aside[1];
}

/* A step that overshoots is cut back to where the tangents of the gap at its two ends meet. That is the top of a
 * parabola, and of a ridge too. */
static double cut_back(const stance *from, const stance *to, abut_vec3 turn, double rise)
{
    const double fall =
        abut_dot(turn, abut_madd(abut_scale(to->aside[0], to->tangents[0]), to->aside[1], to->tangents[1]));
    const double meeting = (to->gap - from->gap - fall) / (rise - fall);
    return meeting > 0 && meeting < 0.7 ? abut_max(meeting, 1e-3) : 0.5;
}

bool newton_climb(const oval_pair *pair, double limit, common_normal *found)
{
    const double size = oval_pair_size(pair) + abut_max_coordinate(abut_vec_abs(pair->apart)),
                 enough = ASIDE * ASIDE * size * size;
    const uint32_t tries = pair->a.exponents || pair->b.exponents ? SUPERQUADRIC_TRIES : ELLIPSOID_TRIES;
    stance both[2], *at = both, *next = both + 1;
    abut_vec3 turn = abut_zero();
    double rise = 0;
    bool converged = false;
    at->normal = found->normal;
    for (uint32_t k = 0; k < tries && !converged; k++) {
        stand(pair, abut_unit_or(abut_add(at->normal, turn), at->normal), next);
        const double gain = k > 0 ? next->gap - at->gap : HUGE_VAL;
        if (!(gain > 0.1 * rise) && !(gain > -ROUNDING * size && square_aside(next) < 0.5 * square_aside(at))) {
            const double part = cut_back(at, next, turn, rise);
            turn = abut_scale(part, turn);
            rise *= part;
            continue;
        }
        stance *spare = at;
        at = next;
        next = spare;
        converged = at->gap > limit || square_aside(at) <= enough;
        rise = converged ? 0 : propose(at, &turn);
    }
    *found = (common_normal){at->normal, at->gap, {at->a.height, at->b.height}, abut_apply(pair->a.arms, at->a.point)};
    return converged;
}

/* Of a ball that touches the shape from within where it has this height, and stays within it. */
static double inner_radius(const oval *own, double height)
{
    const double least = abut_min_coordinate(own->radii), *n = own->exponents;
    if (height == 0 || (n && (n[0] < 2 || n[1] < 2)))
        return 0;
    return least * least / (height * (n ? n[0] + n[1] - 3 : 1));
}

/* Shapes that are apart have no other with a positive gap. Where they overlap, the sum of their inner balls lies within
 * their Minkowski sum, and shows that no way out is shorter. */
bool newton_is_global(const oval_pair *pair, const common_normal *found)
{
    return found->gap >= 0 ||
           -found->gap <= inner_radius(&pair->a, found->heights[0]) + inner_radius(&pair->b, found->heights[1]);
}
