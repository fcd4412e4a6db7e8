/* Closest points of two segments, and of a triangle and a point. */
#include <abut/closest.h>

static abut_parameters middle_of_overlap(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d)
{
    const double s = (abut_segment_parameter(a, b, c) + abut_segment_parameter(a, b, d)) / 2;
    return (abut_parameters){s, abut_segment_parameter(c, d, abut_lerp(a, b, s))};
}

/* The distance is convex in s and t. So where the lines' closest points lie beyond an end, clamping one parameter,
 * projecting for the other and then back finds the least. */
abut_parameters abut_segments_closest(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d)
{
    abut_parameters at;
    if (!abut_lines_closest(a, b, c, d, &at))
        return middle_of_overlap(a, b, c, d);
    at.s = abut_clamp(at.s, 0, 1);
    const double free_t = abut_line_parameter(c, d, abut_lerp(a, b, at.s));
    at.t = abut_clamp(free_t, 0, 1);
    if (at.t != free_t)
        at.s = abut_segment_parameter(a, b, abut_lerp(c, d, at.t));
    return at;
}

abut_parameters abut_triangle_closest(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 p, uint32_t *part)
{
    abut_parameters at = {0};
    const bool flat = !abut_plane_parameters(a, b, c, p, &at);
    const bool beyond[3] = {flat || at.t <= 0, flat || at.s + at.t >= 1, flat || at.s <= 0};
    const abut_vec3 corners[4] = {a, b, c, a};
    double min_square = INFINITY;
    *part = ABUT_FACE;
    for (uint32_t k = 0; k < 3; k++) {
        if (!beyond[k])
            continue;
        const double u = abut_segment_parameter(corners[k], corners[k + 1], p);
        const double square = abut_square(abut_sub(p, abut_lerp(corners[k], corners[k + 1], u)));
        if (square >= min_square)
            continue;
        min_square = square;
        at = k == 0 ? (abut_parameters){u, 0} : k == 1 ? (abut_parameters){1 - u, u} : (abut_parameters){0, 1 - u};
        *part = u <= 0 ? ABUT_CORNER + k : u >= 1 ? ABUT_CORNER + (k + 1) % 3 : ABUT_SIDE + k;
    }
    return at;
}

abut_vec3 abut_triangle_normal(abut_vec3 a, abut_vec3 b, abut_vec3 c)
{
    const abut_vec3 u = abut_sub(b, a), v = abut_sub(c, a), normal = abut_cross(u, v);
    if (abut_square(normal) > ABUT_PARALLEL * abut_square(u) * abut_square(v))
        return abut_unit_or(normal, abut_vec(0, 0, 1));
    return abut_perpendicular(abut_square(u) > abut_square(v) ? u : v);
}
