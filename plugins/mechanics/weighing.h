/* The mass properties of collision models, as the frames that carry them see them. */
#ifndef PLUGINS_MECHANICS_WEIGHING_H
#define PLUGINS_MECHANICS_WEIGHING_H

#include <abut/abut.h>

/* Whether each of the model's elements is a solid by itself, and not a piece of a surface or curve. */
bool holds_solids(const abut_model *model);

/* The mass properties of such an element at a density of 1, in the axes of the root's frame that carries it, if any. */
abut_bulk solid_bulk(const abut_model *model, uint32_t element);

/* The elements of a mesh model, sorted by the frames that carry them, in scratch memory. False if one has no frame. */
bool sort_by_frame(const abut_model *model, abut_buckets *sorted);

/* The mass properties of the solid that a frame's triangles enclose. Its volume is 0 if they enclose none. */
abut_bulk enclosed_bulk(const abut_model *model, const abut_buckets *sorted, uint32_t frame);

/* The same as if a triangle were a thin plate, a line a wire and a point a particle. The area, the length or 1 stands
 * for the volume. */
abut_bulk simplex_bulk(const abut_model *model, uint32_t element);

/* uniform_inertia.c: for each frame of a root, the centre of mass and the inertia for each kg if the mass is spread
 * evenly over its models. The volume is 0 for a frame whose models have no size. The caller frees the array. */
abut_bulk *weigh_evenly(const abut_state *root);

#endif
