/* For a loop that keeps its own list of neighbours over many steps, and fills in states and contacts only when they are
 * wanted. [in a loop's step, outside parallel loops] */
#pragma once

#include <abut/scene.h>

/* Receives borrowed pairs, with a and b in their intersector's order, and without an `entry`. [any worker] */
typedef void abut_pair_sink(void *data, const abut_pair *pairs, size_t count);

/* Runs the broad and narrow phases with the alarm distance grown by `skin`, and passes on each pair of elements that an
 * intersector would get, once, in any order. The models' boxes stay grown. */
ABUT_API void abut_scene_neighbours(abut_scene *scene, double skin, abut_pair_sink *sink, void *data);

/* As abut_scene_neighbours, for a caller that has set the `boxes` itself, such as swept boxes, of all models but those
 * for which abut_model_is_still holds. `left_out` tells for each model, by its index, whether to skip it. */
ABUT_API void abut_scene_candidates(abut_scene *scene, const bool *left_out, abut_pair_sink *sink, void *data);

/* The intersector for two models that collide. *swapped tells whether it takes b first. [once loaded; any worker] */
ABUT_API const abut_intersector *abut_models_intersector(const abut_model *a, const abut_model *b, bool *swapped);

/* The largest `cache_size` among the scene's intersectors, in bytes. */
ABUT_API size_t abut_scene_cache_size(const abut_scene *scene);

/* Whether no contact can move an element: it is massless, locked, or not simulated or moving. [any worker] */
ABUT_API bool abut_model_is_obstacle(const abut_model *model, uint32_t element);
/* Takes the contacts of one body with obstacles, those of one pair of elements together, and returns those that it
 * would have if flush obstacles were one piece: in scratch memory, with their number in *count. Each is one of the
 * given ones, perhaps with other points, another normal and another feature. [any worker] */
ABUT_API abut_contact *abut_contacts_weld(const abut_scene *scene, const abut_contact *contacts, size_t *count);

/* What must be up to date when this step ends: ABUT_WANT_STATES and ABUT_WANT_CONTACTS. */
ABUT_API uint32_t abut_scene_wanted(const abut_scene *scene);
/* Allocates this step's `count` contacts, for the loop to fill. */
ABUT_API abut_contact *abut_scene_make_contacts(abut_scene *scene, size_t count);
/* The scene's statistics, for the loop to add its times and set its counts. */
ABUT_API abut_stats *abut_scene_mutable_stats(abut_scene *scene);
/* Sets the step, unless the scene or the host has chosen one. Returns whether it did. [while loading] */
ABUT_API bool abut_scene_suggest_dt(abut_scene *scene, double dt);
