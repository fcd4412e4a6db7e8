#ifndef CORE_HOST_DRAWABLES_SURFACE_H
#define CORE_HOST_DRAWABLES_SURFACE_H

#include <abut/drawable.h>

/* The point of an element's surface that lies furthest along a unit direction, about its own point or frame. */
abut_vec3 surface_extreme(const abut_model *model, uint32_t element, abut_vec3 direction);
/* Fills an empty surface with an element's: the shape's own, a sampled one, or else its bounding box. */
void surface_of_element(const abut_model *model, uint32_t element, abut_surface *surface);
/* Of radius 1 about the origin. A rod is a ball whose halves are moved apart to y = -1 and 1, and made flat. */
void surface_of_ball(abut_surface *surface, bool rod);
/* Shrinks it into the cube from -1 to 1, and returns the scale that undoes that. */
abut_vec3 surface_normalise(abut_surface *surface);
/* The same for surfaces that differ by no more than rounding, with rare exceptions. */
uint64_t surface_key(const abut_surface *surface);
/* Merges equal points, drops flat triangles, and makes normals, doubling the points along creases. */
void surface_shade(abut_surface *surface, abut_vec3 scale);

#endif
