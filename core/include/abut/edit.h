/* Changing a scene between steps: adding and removing bodies, setting attributes, and changing meshes.
 *
 * Any change that a file could hold is allowed. One that concerns only some bodies is made in place, at a cost in
 * proportion to those bodies, and invalidates only pointers into them. Any other loads the edited scene again, after
 * which every pointer into the scene is invalid, except to its events. doc/embedding.md tells which is which. Either
 * way each abut_body stays valid, and an abut_view tells whether its arrays do. A scene that was loaded as `fixed`,
 * runs on several ranks or has an open recording is refused. [the scene's thread] */
#pragma once

#include <abut/draft.h>
#include <abut/topology.h>

/* What an abut_edit does. */
typedef enum abut_edit_kind {
    ABUT_ADD,    /* the node at `path` gets the elements of `draft`, or of the XML in `text`, after its own */
    ABUT_REMOVE, /* the node or component at `path` goes */
    ABUT_SET,    /* `path` names an attribute, as "/Ball/sphere.radius" does, and `text` is its value */
    /* The topology at `path` takes `change`, and the state in its node gets the new points. A point that is left in no
     * element becomes absent. */
    ABUT_REMESH
} abut_edit_kind;

/* One change to a scene. All that it points to is borrowed for the call. */
typedef struct abut_edit {
    abut_edit_kind kind;
    const char *path; /* in the scene as it is before the call */
    const char *text;
    const abut_draft *draft;
    const abut_topology_change *change;
} abut_edit;

/* Applies all the edits, or after an error none. The run continues with its clock, the motion of each point, the
 * contact history, and what components `keep`. A point whose pose or velocity the edit gives anew takes that instead,
 * and a deformable body starts again if any of its poses is new. A step that the loop had chosen is chosen again. There
 * are no contacts until the next detection. */
ABUT_API abut_status abut_scene_edit(abut_scene *scene, const abut_edit *edits, size_t count);

/* Goes back to the start of the scene as it has been edited, even after a failure. This loads it again, and makes no
 * events. */
ABUT_API abut_status abut_scene_reset(abut_scene *scene);
