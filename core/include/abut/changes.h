/* How a plugin hears of bodies that a host adds, removes or changes during a run. [in a call]
 *
 * A component within a body needs nothing: it is made and freed with its node. This is for components that serve the
 * whole scene, such as a broad phase, a loop or a probe, and for any that lists the scene's models or states while it
 * loads. If each of those has a `changed` callback, an edit is made in place. Otherwise Abut loads the edited scene
 * again, which is always right but costs as much as loading. */
#pragma once

#include <abut/model.h>

/* When a component's `changed` callback is called. */
typedef enum abut_change_phase {
    /* During the edit. The new bodies are complete, but are in none of the scene's lists, and their models have no
     * `index`. The callback only checks them, and must take no longer for a larger scene. It may report an error, which
     * refuses the edit, or return false, which has Abut load the scene again. */
    ABUT_PROPOSED,
    /* Before the scene is next stepped or read, once for all edits since. The scene's lists, the models' indices, the
     * proxies and the slots are new, and the callback brings its own arrays into line. What it returns is ignored. If
     * the component has a `keep`, that is written before the renumbering and read after this call. */
    ABUT_APPLIED
} abut_change_phase;

/* The argument of a `changed` callback. A body that an edit changes is removed, and added again as new objects. */
struct abut_changes {
    abut_change_phase phase;
    abut_state *const *added_states;
    abut_model *const *added_models;
    size_t added_state_count, added_model_count;

    /* When applied. Removed states and models can still be read during the call. Such a model's `index` is ABUT_NONE,
     * and such a root's `solver.system` is NULL. */
    size_t old_model_count, model_count;
    const uint32_t *new_index; /* for each old index of a model, its new one; ABUT_NONE if it is gone */
};

/* Takes an array from abut_alloc with `size` bytes for each model, frees it, and returns one in the new order. The
 * entries of added models are zero. */
static inline void *abut_changes_reorder(const abut_changes *changes, void *array, size_t size)
{
    char *moved = (char *)abut_alloc(changes->model_count, size);
    for (size_t m = 0; m < changes->old_model_count; m++)
        if (changes->new_index[m] != ABUT_NONE)
            memcpy(moved + changes->new_index[m] * size, (const char *)array + m * size, size);
    abut_free(array);
    return moved;
}

/* A `changed` callback for a component that keeps no data for particular bodies, models or proxies. */
static inline bool abut_accept_changes(abut_component *component, const abut_changes *changes)
{
    (void)component, (void)changes;
    return true;
}
