/* Where a cylinder's rim comes nearest to a line or to another rim, by Newton's method. The same points serve shapes
 * that are apart and shapes that overlap. */
#include "cylinder.h"

enum { MAX_STEPS = 24 };

/* A fraction of the pair's size. */
#define SETTLED 1e-13
/* Radians: the longest step along a rim, and one so short that the next would be rounding. */
#define LONGEST_TURN 0.6
#define LAST_TURN 1e-7

/* For an ellipse with radii A and B, the normal through (x, y) has the slope t at which
 *     (A^2 - B^2) t / sqrt(B^2 + A^2 t^2) + y t - x
 * first rises through zero. That is concave, so steps from below never pass the root, and a fall shows there is none.
 */
bool settle_lines(rim_and_line4 *lines, uint32_t count, double4 radius, double to_beat, double size)
{
    const double4 square = radius * radius, zero = {0};
    for (rim_and_line4 *own = lines; own < lines + count; own++) {
        const double4 focal = square - own->width * own->width, beyond = own->x * radius - focal;
        const mask4 outside = (own->y > SETTLED * size) & (beyond >= 0) & (radius > 0);
        own->open &= (own->y >= abut_min(to_beat, 0)) & (outside | (beyond < 0));
        own->slope = double4_select(own->open & outside,
                                    beyond / double4_select(outside, own->y * radius, double4_all(1)), zero);
    }
    for (uint32_t step = 0; step < MAX_STEPS; step++) {
        mask4 unsettled = {0};
        for (rim_and_line4 *own = lines; own < lines + count; own++) {
            const double4 t = own->slope, narrow = own->width * own->width, focal = square - narrow;
            const double4 spread = narrow + square * t * t, root = double4_sqrt(spread);
            const double4 lack = (own->x - own->y * t) * root - focal * t,
                          rise = focal * narrow + own->y * spread * root;
            own->open &= rise > 0;
            own->slope +=
                double4_select(own->open, lack * spread / double4_select(own->open, rise, double4_all(1)), zero);
            own->open &= lack > SETTLED * size * root;
            unsettled |= own->open;
        }
        if (!mask4_bits(unsettled))
            return true;
    }
    return false;
}

/* A point of a rim, from its centre. */
typedef struct spoke4 {
    vec3x4 at, tangent; /* both as long as the radius */
} spoke4;

LANES_INLINE spoke4 spoke_towards(const cylinder *own, vec3x4 direction)
{
    const vec3x4 axis = vec3x4_all(own->axis);
    const vec3x4 tangent = vec3x4_scale(double4_all(own->radius), vec3x4_unit(vec3x4_cross(axis, direction)));
    return (spoke4){vec3x4_cross(tangent, axis), tangent};
}

/* By twice the arc tangent of half the angle, which needs no sine. */
LANES_INLINE void turn(spoke4 *spoke, double4 angle)
{
    const double4 scale = 1 / (4 + angle * angle), cosine = (4 - angle * angle) * scale, sine = 4 * angle * scale;
    *spoke = (spoke4){vec3x4_madd(vec3x4_scale(cosine, spoke->at), sine, spoke->tangent),
                      vec3x4_madd(vec3x4_scale(cosine, spoke->tangent), -sine, spoke->at)};
}

/* One step towards the least length of apart - p - q. Returns the lanes that have not settled. */
LANES_INLINE mask4 approach(spoke4 *p, spoke4 *q, vec3x4 apart)
{
    const vec3x4 left = vec3x4_sub(apart, vec3x4_add(p->at, q->at));
    const double4 by_p = vec3x4_dot(left, p->tangent), by_q = vec3x4_dot(left, q->tangent);
    const double4 pp = double4_abs(vec3x4_dot(vec3x4_add(left, p->at), p->at)),
                  qq = double4_abs(vec3x4_dot(vec3x4_add(left, q->at), q->at));
    /* Where the length is not convex, the rims are coupled less than they should be, which still leads downhill. */
    const double4 whole = vec3x4_dot(p->tangent, q->tangent), room = pp * qq - whole * whole;
    const double4 pq = double4_select(room > 0, whole, whole * pp * qq / (whole * whole - room + 1e-290));
    const double4 on_p = qq * by_p - pq * by_q, on_q = pp * by_q - pq * by_p;
    const double4 longer = double4_max(double4_abs(on_p), double4_abs(on_q)), determinant = pp * qq - pq * pq;
    const double4 scale = 1 / (double4_max(determinant, longer * (1 / LONGEST_TURN)) + 1e-290);
    turn(p, scale * on_p);
    turn(q, scale * on_q);
    return longer > LAST_TURN * determinant;
}

/* Rims that all but touch have no direction between them, and those that run side by side none across them. */
LANES_INLINE vec3x4 common_normal(const spoke4 *p, const spoke4 *q, vec3x4 apart, double radii, double size)
{
    const vec3x4 between = vec3x4_sub(apart, vec3x4_add(p->at, q->at)), across = vec3x4_cross(p->tangent, q->tangent);
    return vec3x4_select(vec3x4_dot(between, between) * radii * radii > vec3x4_dot(across, across) * size * size,
                         between, across);
}

bool settle_rims(const cylinder *a, const cylinder *b, abut_vec3 apart, const abut_separation *best, double size,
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
    bool settled = !mask4_bits(open);
    for (uint32_t step = 0; step < MAX_STEPS && !settled; step++) {
        mask4 moving = {0};
        for (uint32_t k = 0; k < starts; k++)
            moving |= approach(&p[k], &q[k], centres);
        settled = !mask4_bits(open & moving);
    }
    for (uint32_t k = 0; k < starts; k++)
        normals[k] = common_normal(&p[k], &q[k], centres, a->radius * b->radius, size);
    return settled;
}
