/* Convex hulls, as polyhedra and as the elements of a model. */
#pragma once

#include <abut/simd/geometry.h>

#include <abut/abut.h>

/* qhull.c. Makes the hull of the points. Returns NULL, or else what is wrong with them and the remedy. */
const char *hull_make(const abut_points *points, abut_polyhedron *solid);
void hull_free(abut_polyhedron *solid);

/* Any one corner of a face. */
static inline abut_vec3 face_corner(const abut_polyhedron *solid, uint32_t face)
{
    return solid->vertices[solid->sides[solid->first_side[face]].from];
}

/* polyhedron.c */

/* Appends the polyhedron's points and triangles to a surface. */
void hull_surface(const abut_polyhedron *solid, abut_surface *mesh);
abut_bulk hull_bulk(const abut_polyhedron *solid);
/* Sets the corners of the polyhedron's bounding box. */
void hull_extent(const abut_polyhedron *solid, abut_vec3 *low, abut_vec3 *high);

/* A face's polygon for manifolds: the widest few corners of it and of the faces nearly coplanar with it. */
typedef struct outline {
    uint32_t first, count; /* in a list of corners */
} outline;

/* outlines.c */
/* The area vector: along the polygon's normal, with a length of twice its area. */
abut_vec3 polygon_area(const abut_vec3 *corners, size_t count);
/* Makes the outline of each face, and appends their corners to the list. */
outline *outlines_make(const abut_polyhedron *solid, abut_points *corners);

/* With more vertices than this, the support point is found by hill climbing from a start in a cube map. */
enum { FEW_VERTICES = 4 * MAX_FOURS };

typedef struct hull {
    abut_polyhedron solid;
    vec3x4 fours[MAX_FOURS]; /* the vertices if they are few, padded with the first */
    uint32_t cells;          /* along a side of the cube */
    uint32_t *starts;        /* the starting vertex for each cell; NULL if there are few vertices */
    const outline *outlines;
    abut_points corners;
    abut_bulk bulk;
} hull;

/* The start of the struct of any model whose shape is `hull_shape`. */
typedef struct hull_model {
    abut_model model;
    const hull *body;         /* that of every element, unless there are `kinds` */
    const hull *const *kinds; /* may be NULL */
    const uint32_t *kind_of;  /* for each element, if there are kinds */
} hull_model;

/* model.c */
extern const abut_component_type hull_type;
bool hull_proportions(const abut_component *component, const abut_points *points, const abut_indices *corners,
                      abut_reals *reaches);

/* shape.c */
extern const abut_shape hull_shape;
/* Builds a hull's tables, and takes ownership of the polyhedron's arrays. */
const hull *hull_complete(const abut_polyhedron *solid);
