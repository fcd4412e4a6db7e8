/* Triangle surfaces for drawing elements. */
#pragma once

#include <abut/abut.h>

/* Faces that meet at a smaller cosine have a crease between them. Meshes approximate smooth shapes coarsely. */
#define CREASE 0.8
#define MESH_CREASE 0.55

/* The support point of an element's surface along a unit direction, relative to its own point or frame. */
abut_vec3 surface_extreme(const abut_model *model, uint32_t element, abut_vec3 direction);
/* Fills an empty surface with an element's: the shape's own, a sampled one, or else its bounding box. */
void surface_of_element(const abut_model *model, uint32_t element, abut_surface *surface);
/* A unit sphere about the origin or, if `rod`, a cylinder of radius 1 from y = -1 to 1. */
void surface_of_ball(abut_surface *surface, bool rod);
/* Scales a surface into the cube from -1 to 1, and returns the scale that undoes that. */
abut_vec3 surface_normalise(abut_surface *surface);
/* A hash that is the same for surfaces that differ only by rounding, with rare exceptions. */
uint64_t surface_key(const abut_surface *surface);
/* Merges equal points, drops flat triangles, and makes normals, doubling the points along creases. */
void surface_shade(abut_surface *surface, abut_vec3 scale, double crease);
