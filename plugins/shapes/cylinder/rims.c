/* Where a cylinder's rim comes nearest to a line or to another rim, by Newton's method. The same points serve shapes
 * that are apart and shapes that overlap. */
#include "cylinder.h"

enum { MAX_STEPS = 24 };

/* The convergence tolerance, as a fraction of the pair's size. */
#define TOLERANCE 1e-13
/* Radians: the longest step along a rim, and one so short that the next would be rounding. */
#define MAX_ANGLE 0.6
#define MIN_ANGLE 1e-7

/* For an ellipse with radii A and B, the normal through (x, y) has the slope t at which
 *     (A^2 - B^2) t / sqrt(B^2 + A^2 t^2) + y t - x
 * first rises through zero. That is concave, so steps from below never pass the root, and a fall shows there is none.
 */
bool solve_lines(rim_and_line4 *lines, uint32_t count, double4 radius, double to_beat, double size)
{
    const double4 square = radius * radius, zero = {0};
    for (rim_and_line4 *line = lines; line < lines + count; line++) {
        const double4 focal = square - line->width * line->width, beyond = line->x * radius - focal;
        const mask4 outside = (line->y > TOLERANCE * size) & (beyond >= 0) & (radius > 0);
        line->open &= (line->y >= abut_min(to_beat, 0)) & (outside | (beyond < 0));
        line->slope = double4_select(line->open & outside,
                                     beyond / double4_select(outside, line->y * radius, double4_all(1)), zero);
    }
    for (uint32_t step = 0; step < MAX_STEPS; step++) {
        mask4 active = {0};
        for (rim_and_line4 *line = lines; line < lines + count; line++) {
            const double4 t = line->slope, narrow = line->width * line->width, focal = square - narrow;
            const double4 spread = narrow + square * t * t, root = double4_sqrt(spread);
            const double4 residual = (line->x - line->y * t) * root - focal * t,
                          rise = focal * narrow + line->y * spread * root;
            line->open &= rise > 0;
            line->slope +=
                double4_select(line->open, residual * spread / double4_select(line->open, rise, double4_all(1)), zero);
            line->open &= residual > TOLERANCE * size * root;
            active |= line->open;
        }
        if (!mask4_bits(active))
            return true;
    }
    return false;
}

/* A point of a rim, relative to its centre. */
typedef struct spoke4 {
    vec3x4 at, tangent; /* both as long as the radius */
} spoke4;

LANES_INLINE spoke4 spoke_towards(const cylinder *solid, vec3x4 direction)
{
    const vec3x4 axis = vec3x4_all(solid->axis);
    const vec3x4 tangent = vec3x4_scale(double4_all(solid->radius), vec3x4_unit(vec3x4_cross(axis, direction)));
    return (spoke4){vec3x4_cross(tangent, axis), tangent};
}

/* Rotates the spoke by 2 atan(angle / 2): a Cayley rotation, which needs no sine. */
LANES_INLINE void rotate(spoke4 *spoke, double4 angle)
{
    const double4 scale = 1 / (4 + angle * angle), cosine = (4 - angle * angle) * scale, sine = 4 * angle * scale;
    *spoke = (spoke4){vec3x4_madd(vec3x4_scale(cosine, spoke->at), sine, spoke->tangent),
                      vec3x4_madd(vec3x4_scale(cosine, spoke->tangent), -sine, spoke->at)};
}

/* One Newton step that minimises the length of apart - p - q. Returns the lanes that have not converged. */
LANES_INLINE mask4 newton_step(spoke4 *p, spoke4 *q, vec3x4 apart)
{
    const vec3x4 span = vec3x4_sub(apart, vec3x4_add(p->at, q->at));
    const double4 by_p = vec3x4_dot(span, p->tangent), by_q = vec3x4_dot(span, q->tangent);
    const double4 pp = double4_abs(vec3x4_dot(vec3x4_add(span, p->at), p->at)),
                  qq = double4_abs(vec3x4_dot(vec3x4_add(span, q->at), q->at));
    /* Where the Hessian is not definite its mixed term is reduced, so that the step still leads downhill. */
    const double4 whole = vec3x4_dot(p->tangent, q->tangent), definite = pp * qq - whole * whole;
    const double4 pq = double4_select(definite > 0, whole, whole * pp * qq / (whole * whole - definite + 1e-290));
    const double4 on_p = qq * by_p - pq * by_q, on_q = pp * by_q - pq * by_p;
    const double4 longer = double4_max(double4_abs(on_p), double4_abs(on_q)), determinant = pp * qq - pq * pq;
    const double4 scale = 1 / (double4_max(determinant, longer * (1 / MAX_ANGLE)) + 1e-290);
    rotate(p, scale * on_p);
    rotate(q, scale * on_q);
    return longer > MIN_ANGLE * determinant;
}

/* Along the line between the points, or across both tangents, whichever is better conditioned: the first vanishes where
 * the rims touch, and the second where they are parallel. */
LANES_INLINE vec3x4 common_normal(const spoke4 *p, const spoke4 *q, vec3x4 apart, double radii, double size)
{
    const vec3x4 between = vec3x4_sub(apart, vec3x4_add(p->at, q->at)), across = vec3x4_cross(p->tangent, q->tangent);
    return vec3x4_select(vec3x4_dot(between, between) * radii * radii > vec3x4_dot(across, across) * size * size,
                         between, across);
}

bool solve_rims(const cylinder *a, const cylinder *b, abut_vec3 apart, const abut_separation *best, double size,
                uint32_t starts, vec3x4 *normals)
{
    const vec3x4 cap_a = vec3x4_scale((double4){1, 1, -1, -1}, vec3x4_all(a->axis)),
                 cap_b = vec3x4_scale((double4){1, -1, 1, -1}, vec3x4_all(b->axis)); /* inwards, like the normal */
    const vec3x4 centres =
        vec3x4_madd(vec3x4_madd(vec3x4_all(apart), double4_all(-a->half), cap_a), double4_all(-b->half), cap_b);
    const abut_vec3 across = abut_cross(a->axis, b->axis);
    const double sine = abut_length(across), lowest = abut_min(best->distance, 0);
    const mask4 open = (vec3x4_dot(centres, cap_a) + b->radius * sine >= lowest) &
                       (vec3x4_dot(centres, cap_b) + a->radius * sine >= lowest);

    /* The plane of the axes is a mirror, so the normal is on the same side of it as the centres. */
    const vec3x4 side = vec3x4_all(abut_scale(copysign(1, abut_dot(across, apart)), abut_unit(across)));
    const vec3x4 under_b = vec3x4_unit(vec3x4_cross(vec3x4_cross(cap_a, cap_b), cap_a)),
                 under_a = vec3x4_unit(vec3x4_cross(vec3x4_cross(cap_b, cap_a), cap_b));
    /* Two rims may cross twice, so each start leans towards the place where either passes under the other's cap. */
    static const double leans[RIM_STARTS][2] = {{1, 1}, {1, 1}, {4, 0.2}, {0.2, 4}};
    spoke4 p[RIM_STARTS], q[RIM_STARTS];
    for (uint32_t k = 0; k < starts; k++) {
        const vec3x4 guess = vec3x4_all(abut_scale(k == 0 ? 20 : 0, best->normal)), base = vec3x4_add(guess, side);
        p[k] = spoke_towards(a, vec3x4_madd(base, double4_all(leans[k][0]), under_b));
        q[k] = spoke_towards(b, vec3x4_madd(base, double4_all(leans[k][1]), under_a));
    }
    bool converged = !mask4_bits(open);
    for (uint32_t step = 0; step < MAX_STEPS && !converged; step++) {
        mask4 moving = {0};
        for (uint32_t k = 0; k < starts; k++)
            moving |= newton_step(&p[k], &q[k], centres);
        converged = !mask4_bits(open & moving);
    }
    for (uint32_t k = 0; k < starts; k++)
        normals[k] = common_normal(&p[k], &q[k], centres, a->radius * b->radius, size);
    return converged;
}
