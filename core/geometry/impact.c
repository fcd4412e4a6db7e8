/* Times of impact. Time advances only over spans that are proved free, by either of two means, each with a bound on its
 * rounding:
 *  - The points are coplanar at any impact, which is a cubic in time (Provot 1997). Bezier clipping (Sederberg and
 *    Nishita 1990) advances to its next root.
 *  - Along a fixed direction, each corner's height over each of the other's is linear in time. That passes the roots
 *    that are no impacts, and serves where the cubic is lost in rounding. Any direction is safe; the best is the
 *    direction between their closest points. */
#include <abut/exact.h>

enum { MAX_ROUNDS = 100, MAX_CLIPS = 24 };

#define ULP 0x1p-53
#define UNDERFLOW 1e-290

/* The Minkowski difference of two primitives at both times: a triangle or a parallelogram, with its corners in order.
 * The two touch when it holds the origin. */
typedef struct sweep {
    uint32_t count;
    abut_vec3 start[4], end[4];
    double cubic[4], error; /* Bernstein's coefficients */
} sweep;

static abut_vec3 cross_bound(abut_vec3 a, abut_vec3 b)
{
    return abut_vec(a.y * b.z + a.z * b.y, a.z * b.x + a.x * b.z, a.x * b.y + a.y * b.x);
}

/* Sets the cubic to the triple product of three edges, each given at both times. The error also covers later blends. */
static void find_cubic(sweep *s, const abut_vec3 u[2], const abut_vec3 v[2], const abut_vec3 w[2])
{
    const abut_vec3 first = abut_cross(u[0], v[0]), mixed = abut_add(abut_cross(u[0], v[1]), abut_cross(u[1], v[0])),
                    last = abut_cross(u[1], v[1]);
    s->cubic[0] = abut_dot(first, w[0]);
    s->cubic[1] = (abut_dot(first, w[1]) + abut_dot(mixed, w[0])) / 3;
    s->cubic[2] = (abut_dot(last, w[0]) + abut_dot(mixed, w[1])) / 3;
    s->cubic[3] = abut_dot(last, w[1]);
    const abut_vec3 bound = cross_bound(abut_vec_max(abut_vec_abs(u[0]), abut_vec_abs(u[1])),
                                        abut_vec_max(abut_vec_abs(v[0]), abut_vec_abs(v[1])));
    s->error = 32 * ULP * abut_dot(bound, abut_vec_max(abut_vec_abs(w[0]), abut_vec_abs(w[1]))) + UNDERFLOW;
}

static inline double blend(double a, double b, double t)
{
    return (1 - t) * a + t * b;
}

/* Advances t towards the cubic's next root. Over the rest of the step the cubic lies within the hull of its
 * coefficients, and so above their steepest line. */
static double past_cubic(const sweep *s, double t)
{
    const double *c = s->cubic;
    for (uint32_t clip = 0; clip < MAX_CLIPS; clip++) {
        const double first = blend(c[1], c[2], t), second = blend(c[2], c[3], t), third = blend(first, second, t);
        const double rest[] = {blend(blend(blend(c[0], c[1], t), first, t), third, t), third, second, c[3]};
        const double sign = copysign(1, rest[0]), now = sign * rest[0] - s->error;
        if (!(now > s->error / 4))
            break;
        const double later[] = {sign * rest[1] - s->error, sign * rest[2] - s->error, sign * rest[3] - s->error};
        if (later[0] > 0 && later[1] > 0 && later[2] > 0)
            return INFINITY;
        const double part = now / abut_max(3 * (now - later[0]), abut_max(1.5 * (now - later[1]), now - later[2]));
        const double next = (t + part * (1 - t)) * (1 - 16 * ULP);
        if (!(next > t))
            break;
        t = next;
    }
    return t;
}

/* The time until which all the differences keep a positive height along the direction. */
static double past_direction(const sweep *s, abut_vec3 direction, double t)
{
    const abut_vec3 sizes = abut_vec_abs(direction);
    double until = INFINITY;
    for (uint32_t k = 0; k < s->count; k++) {
        const double first = abut_dot(direction, s->start[k]) -
                             (8 * ULP * abut_dot(sizes, abut_vec_abs(s->start[k])) + UNDERFLOW),
                     last = abut_dot(direction, s->end[k]) -
                            (8 * ULP * abut_dot(sizes, abut_vec_abs(s->end[k])) + UNDERFLOW);
        if (!(blend(first, last, t) > 0))
            return t;
        until = last > 0 ? until : abut_min(until, first / (first - last) * (1 - 4 * ULP));
    }
    return abut_max(t, until);
}

/* The point of a segment nearest to the origin. Cross products keep it perpendicular to the segment, however short. */
static abut_vec3 segment_nearest(abut_vec3 from, abut_vec3 to)
{
    const abut_vec3 along = abut_sub(to, from);
    if (abut_dot(from, along) >= 0 || abut_dot(to, along) <= 0)
        return abut_dot(from, along) >= 0 ? from : to;
    return abut_scale(1 / abut_square(along), abut_cross(along, abut_cross(from, along)));
}

static double past_gap(const sweep *s, double t)
{
    abut_vec3 at[4] = {{0, 0, 0}}, nearest = {0, 0, 0};
    double min_square = INFINITY;
    for (uint32_t k = 0; k < s->count; k++)
        at[k] = abut_madd(abut_scale(1 - t, s->start[k]), t, s->end[k]);
    for (uint32_t k = 0; k < s->count; k++) {
        const abut_vec3 offset = segment_nearest(at[k], at[k + 1 < s->count ? k + 1 : 0]);
        nearest = abut_square(offset) < min_square ? offset : nearest;
        min_square = abut_min(abut_square(offset), min_square);
    }
    const double by_side = past_direction(s, nearest, t);
    if (by_side > 1)
        return by_side;
    const abut_vec3 face = abut_cross(abut_sub(at[1], at[0]), abut_sub(at[2], at[1]));
    return abut_max(by_side, past_direction(s, abut_dot(face, at[0]) < 0 ? abut_neg(face) : face, t));
}

/* Within rounding of contact, the closest direction is noise. Yet meshes often lie along the axes, where heights have
 * next to no rounding. */
static double past_axes(const sweep *s, double t)
{
    double until = t;
    for (uint32_t k = 0; k < 6; k++)
        until = abut_max(until, past_direction(s, abut_vec_from(k % 3, k < 3 ? 1 : -1, 0, 0), t));
    return until;
}

static double first_impact(const sweep *s)
{
    double t = 0;
    for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
        const double root = past_cubic(s, t);
        double next = root > 1 ? root : past_gap(s, root);
        next = next > root * (1 + 8 * ULP) || root > 1 ? next : past_axes(s, root);
        if (next > 1)
            return INFINITY;
        if (!(next > root * (1 + 8 * ULP)))
            return root;
        t = next;
    }
    return t;
}

double abut_impact_vertex_triangle(const abut_vec3 start[4], const abut_vec3 end[4])
{
    sweep s;
    s.count = 3;
    for (uint32_t k = 0; k < 3; k++) {
        s.start[k] = abut_sub(start[k + 1], start[0]);
        s.end[k] = abut_sub(end[k + 1], end[0]);
    }
    find_cubic(&s, (const abut_vec3[]){abut_sub(start[2], start[1]), abut_sub(end[2], end[1])},
               (const abut_vec3[]){abut_sub(start[3], start[1]), abut_sub(end[3], end[1])},
               (const abut_vec3[]){s.start[0], s.end[0]});
    return first_impact(&s);
}

double abut_impact_edge_edge(const abut_vec3 start[4], const abut_vec3 end[4])
{
    sweep s;
    s.count = 4;
    for (uint32_t k = 0; k < 4; k++) {
        const uint32_t of_first = k / 2, of_second = 2 + (k % 2 != of_first);
        s.start[k] = abut_sub(start[of_second], start[of_first]);
        s.end[k] = abut_sub(end[of_second], end[of_first]);
    }
    find_cubic(&s, (const abut_vec3[]){abut_sub(start[1], start[0]), abut_sub(end[1], end[0])},
               (const abut_vec3[]){abut_sub(start[3], start[2]), abut_sub(end[3], end[2])},
               (const abut_vec3[]){s.start[0], s.end[0]});
    return first_impact(&s);
}
