/* Cylinders: their support function, and the closest-point searches along their rims. */
#pragma once

#include "plugins/shapes/shapes.h"
#include <abut/simd/geometry.h>

typedef struct cylinders {
    abut_model model;
    double radius, height;
    abut_reals radii, heights;
    abut_vec3 axis;
    abut_vec3 rim[ABUT_FACE_CORNERS]; /* a regular polygon about the axis, of unit radius */
} cylinders;

/* A cylinder centred at the origin. */
typedef struct cylinder {
    abut_vec3 axis;
    double radius, half; /* `half` is half the height */
} cylinder;

static inline cylinder cylinder_of(const abut_model *model, uint32_t element)
{
    const cylinders *self = (const cylinders *)model;
    return (cylinder){self->axis, self->radii.at[element], self->heights.at[element] / 2};
}

/* The point of the middle section's rim that lies furthest along a direction. */
LANES_INLINE abut_vec3 rim_point(cylinder solid, abut_vec3 direction)
{
    const abut_vec3 side = abut_cross(solid.axis, direction), outwards = abut_cross(side, solid.axis);
    const double square = abut_square(outwards);
    if (square <= 1e-28 * abut_square(direction)) /* only rounding, which may point anywhere */
        return abut_zero();
    return abut_scale(solid.radius / sqrt(square), outwards);
}

LANES_INLINE abut_vec3 cap_centre(cylinder solid, abut_vec3 direction)
{
    return abut_scale(copysign(solid.half, abut_dot(direction, solid.axis)), solid.axis);
}

LANES_INLINE abut_vec3 cylinder_support(cylinder solid, abut_vec3 direction)
{
    return abut_add(cap_centre(solid, direction), rim_point(solid, direction));
}

/* rims.c. Each lane holds a rim and a line or another rim, and gets their common normal, of any length, where they come
 * nearest. Lanes that cannot beat the best gap so far are left with any direction. Both solvers return false if some
 * other lane has not converged. */

/* A rim and a line, projected along the line. The rim becomes an ellipse whose major radius is its own radius. */
typedef struct rim_and_line4 {
    vec3x4 major, minor; /* unit; the cap faces along the minor axis */
    double4 width;       /* the minor radius */
    double4 x, y;        /* of the line, on those axes */
    double4 slope;       /* the normal is minor + slope major */
    mask4 open;          /* the lanes that are still being solved */
} rim_and_line4;

/* `cap` is the rim's outward axis, and `apart` runs from its centre to the line. */
LANES_INLINE rim_and_line4 rim_and_line(vec3x4 cap, double4 radius, vec3x4 line, vec3x4 apart)
{
    const vec3x4 major = vec3x4_unit(vec3x4_cross(line, cap)), minor = vec3x4_cross(major, line);
    const double4 x = vec3x4_dot(apart, major);
    return (rim_and_line4){vec3x4_flip(major, x),
                           minor,
                           radius * double4_max(double4_abs(vec3x4_dot(line, cap)), double4_all(1e-14)),
                           double4_abs(x),
                           vec3x4_dot(apart, minor),
                           double4_all(0),
                           radius > 0};
}

bool solve_lines(rim_and_line4 *lines, uint32_t count, double4 radius, double to_beat, double size);

enum { RIM_STARTS = 4 };

/* Solves the four pairs of rims of two cylinders, whose centres are `apart`. Writes four normals for each starting
 * guess, of which the first is the best normal so far. */
bool solve_rims(const cylinder *a, const cylinder *b, abut_vec3 apart, const abut_separation *best, double size,
                uint32_t starts, vec3x4 *normals);
