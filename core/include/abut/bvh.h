/* Boxes within boxes about points or triangles that never move, and what can be asked of a closed mesh by them. [any
 * worker] */
#ifndef ABUT_BVH_H
#define ABUT_BVH_H

#include <abut/solid.h>

/* One that is no leaf has two children: the next cell, and the one `after` that. */
typedef struct abut_bvh_node {
    abut_vec3 centre, half;
    double radius;         /* about the centre */
    uint32_t first, count; /* in the nest's order; a leaf alone has a count */
    uint32_t after;        /* the first cell that is not within it */
} abut_bvh_node;

typedef struct abut_bvh {
    abut_surface of; /* borrowed. The items are its triangles, or its points if it has none */
    ABUT_ARRAY(abut_bvh_node) nodes;
    uint32_t *order;
} abut_bvh;

/* The surface must have a point. */
ABUT_TOOLKIT abut_bvh abut_bvh_make(const abut_surface *of);
ABUT_TOOLKIT void abut_bvh_free(abut_bvh *nest);

/* The nearest point of any item. *item is a guess, which may be any item, and then the answer. [any worker] */
ABUT_TOOLKIT abut_vec3 abut_bvh_nearest(const abut_bvh *nest, abut_vec3 point, uint32_t *item);
/* How many times more a ray leaves the triangles' backs than it enters their fronts: 0 outside a closed mesh. Unless it
 * is NULL, *last gets the parameter of the furthest crossing, or 0. [any worker] */
ABUT_TOOLKIT int32_t abut_bvh_winding(const abut_bvh *nest, abut_vec3 from, abut_vec3 direction, double *last);
/* The parameter at which a ray first meets a triangle, which it sets, or infinity. [any worker] */
ABUT_TOOLKIT double abut_bvh_ray_hit(const abut_bvh *nest, abut_vec3 from, abut_vec3 direction, uint32_t *triangle);

/* A direction that no mesh's edges or faces are likely to share. */
#define ABUT_GENERIC_DIRECTION abut_vec(0.5419327, 0.7182818, 0.4364358)

/* Whether the point is inside a closed mesh. */
static inline bool abut_bvh_contains(const abut_bvh *nest, abut_vec3 point)
{
    return abut_bvh_winding(nest, point, ABUT_GENERIC_DIRECTION, NULL) > 0;
}

/* How many shells of a closed mesh hold the point just in front of a triangle's middle, or with -1 just behind it. */
ABUT_TOOLKIT int32_t abut_bvh_winding_beside(const abut_bvh *nest, size_t triangle, double side);

#endif
