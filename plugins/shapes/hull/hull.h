/* Convex hulls, as polyhedra and as the elements of a model. */
#ifndef PLUGINS_SHAPES_HULL_H
#define PLUGINS_SHAPES_HULL_H

#include <abut/simd/geometry.h>

#include <abut/abut.h>

/* qhull.c. Makes the hull of the points. Returns NULL, or else what is wrong with them and the remedy. */
const char *hull_make(const abut_points *points, abut_polyhedron *made);
void hull_free(abut_polyhedron *solid);

/* Any one of its corners. */
static inline abut_vec3 face_corner(const abut_polyhedron *solid, uint32_t face)
{
    return solid->vertices[solid->sides[solid->first_side[face]].from];
}

/* polyhedron.c */

/* Adds its points and triangles. */
void hull_surface(const abut_polyhedron *solid, abut_surface *made);
abut_bulk hull_bulk(const abut_polyhedron *solid);
/* Sets the corners of the box around it. */
void hull_extent(const abut_polyhedron *solid, abut_vec3 *low, abut_vec3 *high);

/* What a face offers to a manifold: the widest few corners of it and of the faces that are all but level with it. */
typedef struct outline {
    uint32_t first, count; /* in a list of corners */
} outline;

/* outlines.c */
/* Along its normal, and twice as long as its area is large. */
abut_vec3 polygon_area(const abut_vec3 *corners, size_t count);
/* One for each face; their corners are added to the list. */
outline *outlines_make(const abut_polyhedron *solid, abut_points *corners);

/* A hull with more vertices than this is climbed edge by edge, from the best vertex for a direction nearby. Those
 * directions go through a grid of cells on each side of a cube. */
enum { FEW_VERTICES = 4 * MAX_FOURS };

typedef struct hull {
    abut_polyhedron solid;
    vec3x4 fours[MAX_FOURS]; /* the vertices if they are few, and then the first again */
    uint32_t cells;          /* along a side of the cube */
    uint32_t *starts;        /* for each cell; NULL if there are few vertices */
    const outline *outlines;
    abut_points corners;
    abut_bulk bulk;
} hull;

/* What a model of `hull_shape` starts with. */
typedef struct hull_model {
    abut_model model;
    const hull *body;
} hull_model;

/* model.c */
extern const abut_shape hull_shape;
extern const abut_component_type hull_type;
/* Takes the polyhedron over. */
const hull *hull_complete(const abut_polyhedron *solid);
#endif
