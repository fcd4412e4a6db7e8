/* Edits. edit.c follows their paths, and takes the cheapest of three ways that can serve:
 *     live.c      stores new values in attributes that are read anew in each step
 *     in_place.c  loads only the bodies that change; apply.c renumbers the scene before it is next stepped or read
 *     reload.c    loads the whole edited scene, and puts the old one back after a fault
 * tree.c copies and changes the elements for the last two, and carry.c takes the run over to what they make. */
#ifndef CORE_HOST_EDIT_EDIT_H
#define CORE_HOST_EDIT_EDIT_H

#include "host/checkpoint/archive.h"

#include <abut/edit.h>

/* An edit whose path has been followed. */
typedef struct change {
    const abut_edit *edit;
    component_record *target;
    uint32_t serial;     /* of its element */
    abut_word attribute; /* that it sets */
    size_t points;       /* of the mesh that it changes, before that */
} change;

typedef struct remaking {
    abut_scene *scene;
    abut_scene *old; /* its components point to `scene`, so only its own members may be read */
    bool goes_on;    /* with the old one's run, and does not start again */
    change *changes;
    size_t count;
    shelves kept; /* what the old components keep. These two are in the old one's memory */
} remaking;

/* What sets a value on a host's behalf, in messages. */
#define SOURCE_OF_VALUES "abut_scene_edit"

#define NAME_IS_TAKEN "the node already holds something named '%s'; choose another name"

/* tree.c */
/* A copy of some elements that gives `file` as where they are written. */
xml_element *tree_copy(const xml_element *from, const char *file);
/* The elements that an ABUT_ADD brings, as the children of the result, with their includes expanded. They will hang
 * `depth` elements down. NULL after an error. */
xml_element *tree_of_edit(abut_scene *scene, const char *scene_file, const abut_edit *edit, size_t depth);
/* A copy of the elements from `top` down, with changes whose targets are all among them. */
xml_element *tree_remake(abut_scene *scene, const char *scene_file, const xml_element *top, size_t depth,
                         const change *changes, size_t count);

/* carry.c */
/* An archive in memory, for what components keep across an edit. */
abut_archive carry_archive(abut_scene *scene, shelves *kept, bool reads);
/* Drops what components have kept under the names of the attributes that are set. */
void carry_forget_set(shelves *kept, const change *changes, size_t count);
/* Gives a new root the motion of the one that it replaces. */
void carry_family(const family *to, const family *from, bool has_stepped);
/* For a reload. The first is called while the old scene is still in its place, the second once the new states are
 * complete, and the third when all is loaded. */
void carry_pack(remaking *work);
void carry_states(const remaking *work);
void carry_rest(remaking *work);

/* Each of these makes all the changes or none. The first two return false, having done nothing, if they cannot serve.
 */
bool edit_live(abut_scene *scene, const change *changes, size_t count, abut_status *status);
bool edit_in_place(abut_scene *scene, const change *changes, size_t count, abut_status *status);
abut_status edit_by_reload(remaking *work);

#endif
