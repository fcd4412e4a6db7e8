/* A scene that is made again, in its own place:
 *     edit.c keeps the old one aside; tree.c copies and changes its elements; load.c makes the new one from those, and
 *     carry.c gives that the old one's run. */
#ifndef CORE_HOST_EDIT_EDIT_H
#define CORE_HOST_EDIT_EDIT_H

#include "host/checkpoint/archive.h"

#include <abut/edit.h>

/* An edit whose path has been followed. */
typedef struct change {
    const abut_edit *edit;
    uint32_t serial;     /* of its element */
    abut_word attribute; /* that it sets */
} change;

typedef struct remaking {
    abut_scene *scene;
    abut_scene *old; /* its components point to `scene`, so only its own members may be read */
    bool goes_on;    /* with the old one's run, and does not start again */
    change *changes;
    size_t count;
    shelves kept; /* what the old components keep. These two are in the old one's memory */
} remaking;

/* tree.c */
xml_element *tree_remake(const remaking *work);

/* carry.c */
/* While the old scene is still in its place. */
void carry_pack(remaking *work);
/* Once the states are complete, and before anything starts from where they are. */
void carry_states(const remaking *work);
/* When all is loaded. */
void carry_rest(remaking *work);

#endif
