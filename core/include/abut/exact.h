/* Exact geometric predicates and conservative times of impact. They are exact for any coordinates that are zero or
 * within a factor of 1e150 of each other, and below 1e100. [any thread] */
#pragma once

#include <abut/vec.h>

/* The exact fallback of abut_orient2d, for when its floating-point filter fails. */
ABUT_TOOLKIT int32_t abut_orient2d_exactly(double ax, double ay, double bx, double by, double cx, double cy);
/* The exact fallback of abut_orient3d, for when its floating-point filter fails. */
ABUT_TOOLKIT int32_t abut_orient3d_exactly(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d);

/* 1 if a, b and c run anticlockwise, -1 if clockwise, and 0 if they are on one line (Shewchuk 1997). */
static inline int32_t abut_orient2d(double ax, double ay, double bx, double by, double cx, double cy)
{
    const double left = (bx - ax) * (cy - ay), right = (by - ay) * (cx - ax), area = left - right;
    if (fabs(area) > 3.3307e-16 * fabs(left + right) + 1e-290)
        return area > 0 ? 1 : -1;
    return abut_orient2d_exactly(ax, ay, bx, by, cx, cy);
}

/* 1 if d is on the side from which a, b and c run anticlockwise, -1 if on the other, and 0 if in their plane. */
static inline int32_t abut_orient3d(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d)
{
    /* The three terms of each sign are summed in a lane of their own. None is rounded more than eight times. */
    typedef double two __attribute__((vector_size(16)));
    typedef int64_t bits __attribute__((vector_size(16)));
    const two xy = {a.x, a.y}, yz = {a.y, a.z}, bxy = {b.x, b.y}, byz = {b.y, b.z}, cxy = {c.x, c.y}, cyz = {c.y, c.z};
    const two uxy = bxy - xy, uyz = byz - yz, vxy = cxy - xy, vyz = cyz - yz;
    const two uzx = {uyz[1], uxy[0]}, vxz = {vxy[0], vyz[1]}, vzy = {vyz[1], vyz[0]}, vyx = {vxy[1], vxy[0]};
    const two x = uyz * vzy * (d.x - a.x), y = uzx * vxz * (d.y - a.y), z = uxy * vyx * (d.z - a.z), sums = x + y + z;
    const two sizes = (two)((bits)x & INT64_MAX) + (two)((bits)y & INT64_MAX) + (two)((bits)z & INT64_MAX);
    const double volume = sums[0] - sums[1];
    if (fabs(volume) > 8.882e-16 * (sizes[0] + sizes[1]) + 1e-200)
        return volume > 0 ? 1 : -1;
    return abut_orient3d_exactly(a, b, c, d);
}

/* Whether a segment and a triangle intersect. Borders count, and either may be degenerate. */
ABUT_TOOLKIT bool abut_segment_meets_triangle(abut_vec3 from, abut_vec3 to, const abut_vec3 triangle[3]);
/* Whether two triangles intersect. Borders count, and either may be degenerate. */
ABUT_TOOLKIT bool abut_triangles_meet(const abut_vec3 a[3], const abut_vec3 b[3]);

/* The time of impact of a vertex (point 0) and a triangle (points 1 to 3), which move linearly from `start` at time 0
 * to `end` at 1. Returns a time up to which they certainly do not touch, or infinity if they never do. It is early only
 * by rounding, unless they slide along each other within rounding for so long that the search gives up. */
ABUT_TOOLKIT double abut_impact_vertex_triangle(const abut_vec3 start[4], const abut_vec3 end[4]);
/* As abut_impact_vertex_triangle, for the edge of points 0 and 1 and the edge of points 2 and 3. */
ABUT_TOOLKIT double abut_impact_edge_edge(const abut_vec3 start[4], const abut_vec3 end[4]);
