/* Distance, depth and contact manifolds for any two elements whose shapes have a support function. [any worker] */
#ifndef ABUT_CONVEX_H
#define ABUT_CONVEX_H

#include <abut/intersector.h>

/* An element in the world. Its points are given relative to an origin nearby, which keeps their precision. */
typedef struct abut_convex {
    const abut_model *model;
    uint32_t element;
    abut_mat3 axes;
    abut_vec3 offset; /* from the origin to the zero of the shape's own coordinates */
    abut_vec3 inside; /* some point in or near the core */
    double radius;
} abut_convex;

/* As it lies at present. The origin is a point of the world, in m. */
ABUT_API abut_convex abut_convex_make(const abut_model *model, uint32_t element, abut_vec3 origin);

/* The point of the core that lies furthest along a direction. */
static inline abut_vec3 abut_convex_support(const abut_convex *convex, abut_vec3 direction)
{
    const abut_model *model = convex->model;
    const abut_vec3 own = model->shape->support(model, convex->element, abut_apply_transposed(convex->axes, direction));
    return abut_add(convex->offset, abut_apply(convex->axes, own));
}

/* The least translation that makes two cores touch. */
typedef struct abut_separation {
    abut_vec3 on_a, on_b; /* on the cores */
    abut_vec3 normal;     /* unit, from a towards b */
    double distance;      /* negative where they overlap */
    double tolerance;     /* lengths below this are rounding */
    double error;         /* the true distance may differ by this much, where a search has not converged */
} abut_separation;

/* By the method of Gilbert, Johnson and Keerthi, and where the cores overlap by van den Bergen's expanding polytope.
 * May return false, with nothing set, if they are further apart than `limit`. */
ABUT_API bool abut_convex_separate(const abut_convex *a, const abut_convex *b, double limit, abut_separation *found);

/* Narrows a separation's error to about its tolerance, by branch and bound over all directions. That is slow, but no
 * local optimum or flat face misleads it. Only where a whole ring of directions is best does it leave more. */
ABUT_API void abut_convex_refine(const abut_convex *a, const abut_convex *b, abut_separation *found);

/* The signed distance of a point from the core, and the unit direction in which that rises. */
ABUT_API double abut_convex_distance(const abut_convex *convex, abut_vec3 point, abut_vec3 *normal);

/* Whether a neighbouring element of a mesh rises from a point of this one in the direction, so that nothing can touch
 * it from there. The point is in the world. */
ABUT_API bool abut_mesh_hides(const abut_model *mesh, uint32_t element, abut_vec3 at, abut_vec3 outwards);
/* Whether a line or a point belongs to a triangle that meets the other model, and so adds nothing. */
ABUT_API bool abut_mesh_covers(const abut_model *mesh, uint32_t element, const abut_model *other);
/* Whether another element of a mesh has just given this hit, to within a length, on a side or corner that they share.
 */
ABUT_API bool abut_mesh_repeats(const abut_hits *hits, const abut_pair *pair, const abut_hit *hit, double length);
/* The triangles that can be reached from this one across sides that come within `radius` of a segment of the world.
 * The list starts with this one, and the caller frees it. */
ABUT_API abut_indices abut_mesh_patch(const abut_model *mesh, uint32_t triangle, abut_vec3 from, abut_vec3 to,
                                      double radius);
/* Whether a body has sunk through the surface, given one of its points behind the triangle and one in front. It has if
 * the line between them pierces the surface, and no rim offers the sunk point a shorter way out. */
ABUT_API bool abut_mesh_buries(const abut_model *mesh, uint32_t triangle, abut_vec3 behind, abut_vec3 in_front);

#define ABUT_MANIFOLD_POINTS (2 * ABUT_FACE_CORNERS + 1)

/* Writes the points at which the faces that look at each other along `normal` overlap, on the true surfaces and
 * relative to the origin, and returns their number. They make a polygon, a line, or nothing when no face lies there. */
ABUT_API size_t abut_convex_clip(const abut_convex *a, const abut_convex *b, abut_vec3 normal,
                                 abut_hit hits[ABUT_MANIFOLD_POINTS]);

/* Adds the whole manifold of any such pair, and respects a mesh's seams. A kernel can leave its rare cases to this. */
ABUT_API void abut_convex_collide(const abut_pair *pair, abut_hits *hits);

/* The same by another way to do what abut_convex_separate does, which is also given the pair's cache or NULL. */
typedef bool abut_separator(const abut_convex *a, const abut_convex *b, double limit, void *cache,
                            abut_separation *found);
ABUT_API void abut_convex_collide_by(const abut_pair *pair, abut_hits *hits, abut_separator *separate);

#endif
