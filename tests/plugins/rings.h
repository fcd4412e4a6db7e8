/* Polygons for the planar suites, and their distances by brute force. */
#pragma once

#include "tests/support.h"

enum { MOST = 300 };

typedef struct ring {
    size_t count;
    abut_vec3 at[MOST];
} ring;

/* Anticlockwise round an ellipse; with dents, the corners lie at random distances. */
ring random_ring(size_t count, double size, double dents);
const char *polygon_text(const ring *shape, bool backwards);
/* Returns the corners in the world. */
ring put(abut_state *state, const ring *shape, abut_vec3 at, double angle);
abut_vec3 next_of(const ring *shape, size_t k);
double left_of(abut_vec3 a, abut_vec3 b, abut_vec3 p);
/* The sign is from the winding number. */
double signed_distance(const ring *shape, abut_vec3 p);
abut_vec3 random_place(double size);
