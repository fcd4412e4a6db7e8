/* The closest points of two triangles, either of which may be degenerate. */
#pragma once

#include <abut/vec.h>

typedef struct closest_points {
    abut_vec3 on_a, on_b;
    abut_vec3 normal; /* unit, from a towards b */
    double gap;
} closest_points;

/* How far each corner lies from `origin` along a direction. */
static inline abut_vec3 heights_of(const abut_vec3 corners[3], abut_vec3 origin, abut_vec3 direction)
{
    return abut_vec(abut_dot(abut_sub(corners[0], origin), direction),
                    abut_dot(abut_sub(corners[1], origin), direction),
                    abut_dot(abut_sub(corners[2], origin), direction));
}

/* Finds the closest points. If the triangles meet, the gap is 0 and both are a point that they share. May return false,
 * with nothing set, if they are further apart than `limit`. */
bool triangles_closest(const abut_vec3 a[3], const abut_vec3 b[3], double limit, closest_points *found);
