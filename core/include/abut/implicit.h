/* Implicit shapes: concave solids given by a signed distance. Two touch where sample points (nodes) on one surface come
 * near the other, and each such place is then refined. Lengths are in the solid's own axes. [any worker] */
#pragma once

#include <abut/bvh.h>

/* The sample points on an implicit shape's surface. */
typedef struct abut_nodes {
    /* Its points are the nodes. Each has an outward normal, whose length is the least cosine between it and the faces
     * there: 1 on a smooth surface. */
    abut_bvh bvh;
    double spacing; /* no point of the surface is much further from a node */
    abut_vec3
        *edges;  /* unless it is smooth: for each node, the unit direction of the one edge that it is on, or zero */
    bool smooth; /* the surface has no edge or corner */
} abut_nodes;

/* Spreads nodes over a closed surface, with its corners and edges first. A spacing of 0 takes all its points and no
 * more, and promises that they sample a smooth surface evenly. */
ABUT_TOOLKIT abut_nodes abut_nodes_make(const abut_surface *surface, double spacing);

/* A function that is a signed distance, at least near its zeros. It sets `normal` to its unit gradient. */
typedef struct abut_level_set {
    double (*at)(const void *data, abut_vec3 point, abut_vec3 *normal);
    const void *data;
} abut_level_set;

/* A point on one implicit surface, with the value and gradient of a second level set there. */
typedef struct abut_surface_point {
    abut_vec3 point, normal;
    double value;   /* of the second level set */
    abut_vec3 rise; /* the unit gradient of the second level set */
} abut_surface_point;

/* Moves `at` along the zeros of `surface` to a local minimum of `cost`, in steps of about `stride`. [any worker] */
ABUT_TOOLKIT void abut_level_set_descend(abut_level_set surface, abut_level_set cost, double stride,
                                         abut_surface_point *at);
/* The signed distance of any point from the zeros of a level set, whose sign must be right everywhere. Sets the normal
 * at the closest point. [any worker] */
ABUT_TOOLKIT double abut_nodes_distance(const abut_nodes *nodes, abut_level_set surface, abut_vec3 point,
                                        abut_vec3 *normal);
