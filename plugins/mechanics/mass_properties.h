/* The mass properties of collision models, in the axes of the rigid frames that carry them. */
#pragma once

#include <abut/abut.h>

/* Whether each of the model's elements is a solid by itself, and not a piece of a surface or curve. */
bool holds_solids(const abut_model *model);

/* The mass properties of a solid element at unit density, in the axes of the root's frame that carries it, if any. */
abut_bulk solid_props(const abut_model *model, uint32_t element);

/* The elements of a mesh model, sorted by the frames that carry them, in scratch memory. False if one has no frame. */
bool sort_by_frame(const abut_model *model, abut_buckets *sorted);

/* The mass properties of the solid that a frame's triangles enclose. Its volume is 0 if they enclose none. */
abut_bulk enclosed_props(const abut_model *model, const abut_buckets *sorted, uint32_t frame);

/* The mass properties of a triangle as a thin plate, a line as a wire, or a point as a particle. The area, the length
 * or 1 stands for the volume. */
abut_bulk simplex_props(const abut_model *model, uint32_t element);

/* Gives `sink` what each of a root's solids and closed meshes shares with later ones in the scene, on the same frame.
 * Only the models for which `counts` is true take part; NULL stands for all. */
void find_overlaps(const abut_state *root, bool (*counts)(const abut_model *model), abut_shared_sink *sink, void *data);

/* uniform_inertia.c: for each frame of a root, the centre of mass and the inertia for each kg if the mass is spread
 * evenly over its models. The volume is 0 for a frame whose models have no size. The caller frees the array. */
abut_bulk *uniform_props(const abut_state *root);
