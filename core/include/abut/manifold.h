/* For intersectors: whole contact manifolds of convex elements, and the tests that keep the inner edges of a mesh from
 * making ghost contacts. [any worker] */
#pragma once

#include <abut/intersector.h>

/* Adds the contact manifold of two convex elements, respecting a mesh's inner edges. A fallback for fast kernels. */
ABUT_TOOLKIT void abut_convex_collide(const abut_pair *pair, abut_hits *hits);

#define ABUT_CONVEX_CACHE 16U /* the `cache_size` that abut_convex_collide_all needs */
/* An abut_collide that does the same for many pairs, and starts each search where the pair's last one ended. */
ABUT_TOOLKIT void abut_convex_collide_all(const abut_pair *pairs, size_t count, abut_hits *hits);

/* A replacement for abut_convex_separate, which is also given the pair's cache or NULL. */
typedef bool abut_separator(const abut_convex *a, const abut_convex *b, double limit, void *cache,
                            abut_separation *found);
/* As abut_convex_collide, with `separate` in place of abut_convex_separate. */
ABUT_TOOLKIT void abut_convex_collide_by(const abut_pair *pair, abut_hits *hits, abut_separator *separate);

/* Whether a neighbouring element of a mesh rises from the world point `at` of this one along `outwards`, so that
 * nothing can touch it from there. */
ABUT_TOOLKIT bool abut_mesh_hides(const abut_model *mesh, uint32_t element, abut_vec3 at, abut_vec3 outwards);
/* Whether a line or a point belongs to a triangle that collides with the other model, and so is redundant. */
ABUT_TOOLKIT bool abut_mesh_covers(const abut_model *mesh, uint32_t element, const abut_model *other);
/* Whether another element of a mesh has just given this hit, to within `length`, on a shared side or corner. */
ABUT_TOOLKIT bool abut_mesh_repeats(const abut_hits *hits, const abut_pair *pair, const abut_hit *hit, double length);
/* The triangles that can be reached from this one across sides that come within `radius` of a segment of the world.
 * The list starts with this one, and the caller frees it. */
ABUT_TOOLKIT abut_indices abut_mesh_patch(const abut_model *mesh, uint32_t triangle, abut_vec3 from, abut_vec3 to,
                                          double radius);
/* Whether a body has sunk through the surface, given one of its points behind the triangle and one in front. It has if
 * the line between them pierces the surface, and no rim offers the sunk point a shorter way out. */
ABUT_TOOLKIT bool abut_mesh_buries(const abut_model *mesh, uint32_t triangle, abut_vec3 behind, abut_vec3 in_front);
