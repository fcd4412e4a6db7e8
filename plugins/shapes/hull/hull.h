#ifndef PLUGINS_SHAPES_HULL_H
#define PLUGINS_SHAPES_HULL_H

#include <abut/abut.h>

/* qhull.c. Makes the hull of the points. Returns NULL, or else what is wrong with them and the remedy. */
const char *hull_make(const abut_points *points, abut_polyhedron *made);

/* What a face offers to a manifold: the widest few corners of it and of the faces that are all but level with it. */
typedef struct outline {
    uint32_t first, count; /* in a list of corners */
} outline;

/* outlines.c. One for each face; their corners are added to the list. */
outline *outlines_make(const abut_polyhedron *solid, abut_points *corners);

#endif
