/* Distance, depth and contact manifolds for any two elements whose shapes have a support function. [any worker] */
#pragma once

#include <abut/shape.h>

/* A convex element placed in the world. Its points are relative to an origin nearby, which keeps their precision. */
typedef struct abut_convex {
    const abut_model *model;
    uint32_t element;
    abut_mat3 axes;
    abut_vec3 offset; /* from the origin to the zero of the shape's own coordinates */
    abut_vec3 inside; /* some point in or near the core */
    double radius;
    const abut_shape *shape; /* the model's */
    const abut_vec3 *half;   /* the half sizes of a box that holds the core, in its own axes; NULL if unknown */
} abut_convex;

/* The support function: the point of the core that lies furthest along a direction. */
static inline abut_vec3 abut_convex_support(const abut_convex *convex, abut_vec3 direction)
{
    const abut_vec3 own =
        convex->shape->support(convex->model, convex->element, abut_apply_transposed(convex->axes, direction));
    return abut_add(convex->offset, abut_apply(convex->axes, own));
}

/* The closest points of two cores, or where they overlap, the minimum translation that separates them. */
typedef struct abut_separation {
    abut_vec3 on_a, on_b; /* on the cores */
    abut_vec3 normal;     /* unit, from a towards b */
    double distance;      /* negative where they overlap */
    double tolerance;     /* lengths below this are rounding */
    double error;         /* the true distance may differ by this much, where a search has not converged */
} abut_separation;

/* Finds the separation of two cores by GJK (Gilbert, Johnson and Keerthi), and where they overlap by EPA (van den
 * Bergen's expanding polytope). May return false, with nothing set, if they are further apart than `limit`. */
ABUT_TOOLKIT bool abut_convex_separate(const abut_convex *a, const abut_convex *b, double limit,
                                       abut_separation *found);

/* Narrows a separation's error to about its tolerance, by branch and bound over all directions. That is slow, but no
 * local optimum or flat face misleads it. Only where a whole ring of directions is best does it leave more. */
ABUT_TOOLKIT void abut_convex_refine(const abut_convex *a, const abut_convex *b, abut_separation *found);

/* The signed distance of a point from the core. Sets `normal` to its unit gradient. */
ABUT_TOOLKIT double abut_convex_distance(const abut_convex *convex, abut_vec3 point, abut_vec3 *normal);

#define ABUT_MANIFOLD_POINTS (2 * ABUT_FACE_CORNERS + 1) /* the most hits that abut_convex_clip writes */

/* Clips the faces that oppose each other along `normal`, writes the contact manifold, on the true surfaces and relative
 * to the origin, and returns its size. It is a polygon, a line, or empty when no face lies there. */
ABUT_TOOLKIT size_t abut_convex_clip(const abut_convex *a, const abut_convex *b, abut_vec3 normal,
                                     abut_hit hits[ABUT_MANIFOLD_POINTS]);
