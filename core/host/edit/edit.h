/* Edits. edit.c resolves their paths, and takes the cheapest of three methods that applies:
 *     live.c      stores new values in attributes that are read anew in each step
 *     in_place.c  loads only the bodies that change; apply.c renumbers the scene before it is next stepped or read
 *     reload.c    loads the whole edited scene, and puts the old one back after an error
 * tree.c copies and changes the elements for the last two, and carry.c takes the run over to what they make. */
#pragma once

#include "host/checkpoint/archive.h"

/* An edit whose path has been resolved. */
typedef struct change {
    const abut_edit *edit;
    component_record *target;
    uint32_t serial;     /* of the target's element */
    abut_word attribute; /* the one that an ABUT_SET sets */
    size_t points;       /* for ABUT_REMESH: the mesh's point count before the change */
} change;

typedef struct reload_job {
    abut_scene *scene;
    abut_scene *old; /* its components point to `scene`, so only its direct members may be read */
    bool continues;  /* continue the old scene's run, rather than reset it */
    change *changes;
    size_t count;
    memory_store kept; /* the saved state of the old components, in the old scene's memory */
} reload_job;

/* The origin that messages give for a value that a host has set. */
#define SOURCE_OF_VALUES "abut_scene_edit"

#define NAME_IS_TAKEN "the node already holds something named '%s'; choose another name"

/* tree.c */
/* A deep copy of an element, with `file` as the source location throughout. */
xml_element *tree_copy(const xml_element *from, const char *file);
/* The elements that an ABUT_ADD brings, as the children of the result, with their includes expanded. `depth` is that of
 * their future parent. NULL after an error. */
xml_element *tree_of_edit(abut_scene *scene, const char *scene_file, const abut_edit *edit, size_t depth);
/* A copy of the tree from `top` down, with the changes applied. All their targets must be in that tree. */
xml_element *tree_remake(abut_scene *scene, const char *scene_file, const xml_element *top, size_t depth,
                         const change *changes, size_t count);

/* carry.c */
/* An in-memory archive, for the state that components keep across an edit. */
abut_archive carry_archive(abut_scene *scene, memory_store *kept, bool reads);
/* Drops the saved state that is named after an attribute which an edit sets, so that the new value holds. */
void carry_forget_set(memory_store *kept, const change *changes, size_t count);
/* Gives a new root the motion of the one that it replaces. */
void carry_family(const family *to, const family *from, bool has_stepped);
/* The phases of a reload: carry_save while the old scene is still in place, carry_states once the new states are
 * complete, and carry_rest when everything is loaded. */
void carry_save(void *data);
void carry_states(const reload_job *job);
void carry_rest(reload_job *job);

/* Each makes all the changes or none. The first two return false, having done nothing, if they do not apply. */
bool edit_live(abut_scene *scene, const change *changes, size_t count, abut_status *status);
/* Whether edit_live would take these changes. */
bool edits_are_live(const change *changes, size_t count);
bool edit_in_place(abut_scene *scene, const change *changes, size_t count, abut_status *status);
abut_status edit_by_reload(reload_job *job);
