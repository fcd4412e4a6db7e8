/* For a loop that keeps its own list of neighbours over many steps, and fills in states and contacts only when they are
 * wanted. [in a loop's step, outside parallel loops] */
#ifndef ABUT_NEIGHBOURS_H
#define ABUT_NEIGHBOURS_H

#include <abut/scene.h>

/* Receives pairs in the order that their intersector takes them, with no entry. They are borrowed. [any worker] */
typedef void abut_pair_sink(void *data, const abut_pair *pairs, size_t count);

/* Runs the broad and narrow phases with the alarm distance grown by `skin`, and passes on each pair of elements that an
 * intersector would get, once, in any order. The models' boxes stay grown. */
ABUT_API void abut_scene_neighbours(abut_scene *scene, double skin, abut_pair_sink *sink, void *data);

/* The same for a caller that has set the `boxes` of the moving models itself, as around their paths. `left_out` tells
 * for each model, by its index, whether to pass over it. */
ABUT_API void abut_scene_candidates(abut_scene *scene, const bool *left_out, abut_pair_sink *sink, void *data);

/* The intersector for two models that meet. *swapped tells whether it takes b first. [once loaded; any worker] */
ABUT_API const abut_intersector *abut_models_intersector(const abut_model *a, const abut_model *b, bool *swapped);

/* Bytes: enough for the cache of any of the scene's intersectors. */
ABUT_API size_t abut_scene_cache_size(const abut_scene *scene);

/* Whether no contact can move an element: it has no mass, is not simulated or moving, or is held. [any worker] */
ABUT_API bool abut_model_is_obstacle(const abut_model *model, uint32_t element);
/* Takes the contacts of one body with obstacles, those of one pair of elements together, and returns those that it
 * would have if flush obstacles were one piece: in scratch memory, with their number in *count. Each is one of the
 * given ones, perhaps with other points, another normal and another feature. [any worker] */
ABUT_API abut_contact *abut_contacts_weld(const abut_scene *scene, const abut_contact *contacts, size_t *count);

/* What must be up to date when this step ends: ABUT_WANT_STATES and ABUT_WANT_CONTACTS. */
ABUT_API uint32_t abut_scene_wanted(const abut_scene *scene);
/* Room for this step's contacts, which the loop fills. */
ABUT_API abut_contact *abut_scene_make_contacts(abut_scene *scene, size_t count);
/* Where the loop adds its times and sets its counts. */
ABUT_API abut_stats *abut_scene_mutable_stats(abut_scene *scene);
/* Sets the step, unless the scene or the host has chosen one. Returns whether it did. [while loading] */
ABUT_API bool abut_scene_suggest_dt(abut_scene *scene, double dt);

#endif
