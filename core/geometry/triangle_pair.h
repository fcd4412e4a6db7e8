/* The closest points of two triangles, either of which may be degenerate. */
#pragma once

#include <abut/vec.h>

typedef struct closest_points {
    abut_vec3 on_a, on_b;
    abut_vec3 normal; /* unit, from a towards b */
    double gap;
} closest_points;

/* Finds the closest points. If the triangles meet, the gap is 0 and both are a point that they share. May return false,
 * with nothing set, if they are further apart than `limit`. */
bool triangles_closest(const abut_vec3 a[3], const abut_vec3 b[3], double limit, closest_points *found);
