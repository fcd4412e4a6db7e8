/* Closest points of segments and triangles, and polygon clipping. Degenerate input is allowed, and no result depends on
 * the scale. Parameters are pure numbers. [any thread] */
#pragma once

#include <abut/vec.h>

/* Two directions are parallel, and a triangle is flat, when the squared sine of the angle is below this. */
#define ABUT_PARALLEL 1e-14

/* Where p projects on the line from a (0) to b (1); 0.5 if they coincide. */
static inline double abut_line_parameter(abut_vec3 a, abut_vec3 b, abut_vec3 p)
{
    const abut_vec3 along = abut_sub(b, a);
    const double square = abut_square(along);
    return square > 0 ? abut_dot(abut_sub(p, a), along) / square : 0.5;
}

/* The parameter of the segment's point that is nearest to p. */
static inline double abut_segment_parameter(abut_vec3 a, abut_vec3 b, abut_vec3 p)
{
    return abut_clamp(abut_line_parameter(a, b, p), 0, 1);
}

/* The point of the segment ab that is nearest to p. */
static inline abut_vec3 abut_segment_nearest(abut_vec3 a, abut_vec3 b, abut_vec3 p)
{
    return abut_lerp(a, b, abut_segment_parameter(a, b, p));
}

/* Two parameters: a point on each of two lines, or the point a + s (b - a) + t (c - a) of a triangle. */
typedef struct abut_parameters {
    double s, t;
} abut_parameters;

/* The s and t that bring s u + t v nearest to w. False, with nothing set, if u and v are parallel. */
static inline bool abut_span_parameters(abut_vec3 u, abut_vec3 v, abut_vec3 w, abut_parameters *at)
{
    const abut_vec3 normal = abut_cross(u, v);
    const double square = abut_square(normal);
    if (square <= ABUT_PARALLEL * abut_square(u) * abut_square(v))
        return false;
    const abut_vec3 across = abut_scale(1 / square, abut_cross(normal, w));
    at->s = abut_dot(across, v);
    at->t = -abut_dot(across, u);
    return true;
}

/* The closest points of the lines ab and cd. False if they are parallel. */
static inline bool abut_lines_closest(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d, abut_parameters *at)
{
    return abut_span_parameters(abut_sub(b, a), abut_sub(c, d), abut_sub(c, a), at);
}

/* The closest points of the segments ab and cd; the middle of their overlap if they are parallel. */
ABUT_TOOLKIT abut_parameters abut_segments_closest(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d);

/* Where p projects on the plane of abc. False if the triangle is flat. */
static inline bool abut_plane_parameters(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 p, abut_parameters *at)
{
    return abut_span_parameters(abut_sub(b, a), abut_sub(c, a), abut_sub(p, a), at);
}

/* The point a + s (b - a) + t (c - a) of a triangle. */
static inline abut_vec3 abut_triangle_point(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_parameters at)
{
    return abut_madd(abut_lerp(a, b, at.s), at.t, abut_sub(c, a));
}

/* The parts of a triangle. Side k runs from corner k to the next. */
enum { ABUT_CORNER = 0, ABUT_SIDE = 3, ABUT_FACE = 6 };

/* The parameters of the triangle's point nearest to p. *part is ABUT_CORNER + k, ABUT_SIDE + k or ABUT_FACE. */
ABUT_TOOLKIT abut_parameters abut_triangle_closest(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 p, uint32_t *part);

/* The point of the triangle abc that is nearest to p. Sets *part as abut_triangle_closest does. */
static inline abut_vec3 abut_triangle_nearest(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 p, uint32_t *part)
{
    return abut_triangle_point(a, b, c, abut_triangle_closest(a, b, c, p, part));
}

/* The unit normal of abc; for a flat triangle, some direction at right angles to it. */
ABUT_TOOLKIT abut_vec3 abut_triangle_normal(abut_vec3 a, abut_vec3 b, abut_vec3 c);

/* Clips a polygon to p . normal >= level, writes at most `capacity` corners to `kept`, which is other memory, and
 * returns their number. A convex polygon gains one at most. Neighbours get the same point on the side that they share.
 * (Sutherland and Hodgman 1974) */
static inline size_t abut_polygon_cut(const abut_vec3 *corners, size_t count, abut_vec3 normal, double level,
                                      abut_vec3 *kept, size_t capacity)
{
    size_t made = 0;
    for (size_t k = 0; k < count; k++) {
        const abut_vec3 a = corners[k], b = corners[k + 1 < count ? k + 1 : 0];
        const double from = abut_dot(a, normal) - level, to = abut_dot(b, normal) - level;
        if (from >= 0 && made < capacity)
            kept[made++] = a;
        if (from * to < 0 && made < capacity)
            kept[made++] = from > 0 ? abut_lerp(a, b, from / (from - to)) : abut_lerp(b, a, to / (to - from));
    }
    return made;
}
