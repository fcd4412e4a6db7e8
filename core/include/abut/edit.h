/* Changing what a scene holds, between steps.
 *
 * The scene is made again from its changed description, so any change that a file could hold is allowed, and costs as
 * much as loading does: its meshes are read again too. Afterwards each pointer into the scene is dead but that to its
 * events, and each abut_body still holds. A scene that was loaded as `fixed`, is in a team or has an open recording is
 * refused. [the scene's thread] */
#ifndef ABUT_EDIT_H
#define ABUT_EDIT_H

#include <abut/base.h>

typedef enum abut_edit_kind {
    ABUT_ADD,    /* `text` is XML elements, which the node at `path` gets after its own */
    ABUT_REMOVE, /* the node or component at `path` */
    ABUT_SET     /* `path` is as "/Ball/sphere.radius", and `text` the value */
} abut_edit_kind;

/* The strings are borrowed for the call. */
typedef struct abut_edit {
    abut_edit_kind kind;
    const char *path; /* in the scene as it is before the call */
    const char *text;
} abut_edit;

/* Makes all the changes, or after a fault none, and the run goes on: the clock, the motion of each point, the memory of
 * contacts, and what components `keep`. A point whose written pose or velocity has changed takes that instead, and a
 * body that deforms starts anew if any of its poses has. A step that the loop had chosen is chosen again. There are no
 * contacts until the next detection. */
ABUT_API abut_status abut_scene_edit(abut_scene *scene, const abut_edit *edits, size_t count);

/* Goes back to the start of the scene as it has been edited, even after a failure. No event tells of it. */
ABUT_API abut_status abut_scene_reset(abut_scene *scene);

#endif
