/* A static bounding volume hierarchy of points or triangles, with closest-point and ray queries. [any worker] */
#pragma once

#include <abut/solid.h>

/* A node, in depth-first order. An inner node has two children: the next node, and the one `after` that. */
typedef struct abut_bvh_node {
    abut_vec3 centre, half;
    double radius;         /* about the centre */
    uint32_t first, count; /* a range of the BVH's `order`; only a leaf has a count */
    uint32_t after;        /* the first node that is not in its subtree */
} abut_bvh_node;

/* A bounding volume hierarchy over a surface that never moves. */
typedef struct abut_bvh {
    abut_surface of; /* borrowed. The items are its triangles, or its points if it has none */
    ABUT_ARRAY(abut_bvh_node) nodes;
    uint32_t *order; /* the items' indices, leaf by leaf */
} abut_bvh;

/* Builds a BVH over a surface, which must have at least one point. */
ABUT_TOOLKIT abut_bvh abut_bvh_make(const abut_surface *of);
/* Frees a BVH, but not its surface. */
ABUT_TOOLKIT void abut_bvh_free(abut_bvh *bvh);

/* The nearest point of any item. *item is an initial guess, which may be any item, and then the answer. [any worker] */
ABUT_TOOLKIT abut_vec3 abut_bvh_nearest(const abut_bvh *bvh, abut_vec3 point, uint32_t *item);
/* The winding number at `from`: a ray's exits from the mesh less its entries, so 0 outside a closed mesh. Unless it is
 * NULL, *last gets the parameter of the furthest crossing, or 0. [any worker] */
ABUT_TOOLKIT int32_t abut_bvh_winding(const abut_bvh *bvh, abut_vec3 from, abut_vec3 direction, double *last);
/* Casts a ray, and returns the parameter of its first hit, or infinity. Sets the triangle hit. [any worker] */
ABUT_TOOLKIT double abut_bvh_ray_hit(const abut_bvh *bvh, abut_vec3 from, abut_vec3 direction, uint32_t *triangle);

/* A direction that no mesh's edges or faces are likely to share. */
#define ABUT_GENERIC_DIRECTION abut_vec(0.5419327, 0.7182818, 0.4364358)

/* Whether the point is inside a closed mesh. */
static inline bool abut_bvh_contains(const abut_bvh *bvh, abut_vec3 point)
{
    return abut_bvh_winding(bvh, point, ABUT_GENERIC_DIRECTION, NULL) > 0;
}

/* The winding number of a closed mesh just in front of a triangle's middle (side = 1), or just behind it (-1). */
ABUT_TOOLKIT int32_t abut_bvh_winding_beside(const abut_bvh *bvh, size_t triangle, double side);
