/* Random convex outlines. Corners on a circle are convex, and stay so under the linear map that gives them their
 * elongation and area. */
#include "stock.h"

/* The jitter of a corner, as a fraction of the even spacing. It is small enough that no side is very short. */
#define JITTER 0.3

/* Moves the centroid to the origin, and returns the area. */
static double centre(abut_vec3 *at, uint32_t count)
{
    double area = 0;
    abut_vec3 moment = abut_zero();
    for (uint32_t k = 0; k < count; k++) {
        const abut_vec3 a = at[k], b = at[(k + 1) % count];
        area += abut_cross(a, b).z / 2;
        moment = abut_madd(moment, abut_cross(a, b).z / 6, abut_add(a, b));
    }
    for (uint32_t k = 0; k < count; k++)
        at[k] = abut_madd(at[k], -1 / area, moment);
    return area;
}

/* Shears and stretches the outline, at a constant area, until its second moments are those of the elongation. */
static void elongate(abut_vec3 *at, uint32_t count, double elongation)
{
    double xx = 0, xy = 0, yy = 0;
    for (uint32_t k = 0; k < count; k++) {
        const abut_vec3 a = at[k], b = at[(k + 1) % count], sum = abut_add(a, b);
        const double weight = abut_cross(a, b).z;
        xx += weight * (a.x * a.x + b.x * b.x + sum.x * sum.x);
        xy += weight * (a.x * a.y + b.x * b.y + sum.x * sum.y);
        yy += weight * (a.y * a.y + b.y * b.y + sum.y * sum.y);
    }
    const double shear = xy / xx, stretch = sqrt(elongation * sqrt((yy - shear * xy) / xx));
    for (uint32_t k = 0; k < count; k++)
        at[k] = abut_vec(stretch * at[k].x, (at[k].y - shear * at[k].x) / stretch, 0);
}

double outline_add(abut_reals *points, rng *random, uint32_t corners, double area, double elongation)
{
    const size_t mark = abut_scratch_mark();
    abut_vec3 *at = ABUT_SCRATCH(abut_vec3, corners);
    const double first = rng_uniform(random, 0, 1);
    for (uint32_t k = 0; k < corners; k++)
        at[k] = portable_direction(ABUT_PI * (2 * (first + k + rng_uniform(random, -JITTER, JITTER)) / corners - 1));
    const double scale = sqrt(area / centre(at, corners));
    elongate(at, corners, elongation);
    double reach = 0;
    for (uint32_t k = 0; k < corners; k++) {
        ABUT_PUSH(*points, scale * at[k].x);
        ABUT_PUSH(*points, scale * at[k].y);
        reach = abut_max(reach, scale * abut_length(at[k]));
    }
    abut_scratch_release(mark);
    return reach;
}
