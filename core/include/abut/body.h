/* How a host controls bodies between steps: moving them, applying forces, and receiving contact events. All is in world
 * axes. A call that is refused logs why, returns ABUT_ERR_INPUT and leaves the scene as it was. A scene that runs under
 * MPI refuses all changes. [the scene's thread] */
#pragma once

#include <abut/model.h>

/* A handle to a body: one frame or particle of an unmapped state, or one plane, with all the models that it carries. It
 * is a plain value, which holds for its own scene, lasts through edits and is refused once its body is gone. All zero
 * is no body. */
typedef struct abut_body {
    uint32_t state; /* a number that the scene never gives to another state */
    uint32_t index; /* ABUT_NONE for all its points as one, such as a cloth */
} abut_body;

/* Whether two handles refer to the same body. */
static inline bool abut_body_is(abut_body a, abut_body b)
{
    return a.state == b.state && a.index == b.index;
}

/* Finds a body by the path of a node, a state or a model, such as "/Ball". Zero, with a message, if there is none. */
ABUT_API abut_body abut_scene_body(abut_scene *scene, const char *path, uint32_t index);
/* The body of an element, such as one side of a contact. [once loaded; any worker] */
ABUT_API abut_body abut_model_body(const abut_model *model, uint32_t element);
/* A body's state, to read in place until the next edit. NULL, with no message, if the body is gone. */
ABUT_API const abut_state *abut_body_state(const abut_scene *scene, abut_body body);

/* The arrays of a body's whole state, with no copy. Steps update them in place. The frames are at their centres of
 * mass. */
typedef struct abut_view {
    size_t count;
    const abut_vec3 *x, *v; /* m, m/s */
    const abut_quat *q;     /* NULL for particles, as is `spin` */
    const abut_vec3 *spin;  /* rad/s */
    abut_body body;
    uint64_t generation; /* tells this state from any that an edit or a reset puts in its place */
} abut_view;

/* A view of the arrays of a body's state. All zero if the body is gone. */
ABUT_API abut_view abut_body_view(const abut_scene *scene, abut_body body);

/* Whether an edit or a reset has removed or replaced the view's arrays, which must then not be read. */
static inline bool abut_view_is_stale(const abut_scene *scene, const abut_view *view)
{
    return view->generation == 0 || abut_body_view(scene, view->body).generation != view->generation;
}

/* The path of a body's node, as an edit takes it. NULL, with no message, if the body is gone. */
ABUT_API const char *abut_body_path(const abut_scene *scene, abut_body body);

/* The pose and velocity of a body's frame as the scene wrote it, not of its centre of mass. Particles do not rotate. */
typedef struct abut_motion {
    abut_vec3 x; /* m */
    abut_quat q;
    abut_vec3 v, spin; /* m/s, rad/s */
} abut_motion;

/* Gets a body's pose and velocity. After a refusal, *motion is at rest at the origin. */
ABUT_API abut_status abut_body_motion(const abut_scene *scene, abut_body body, abut_motion *motion);
/* Sets a body's pose and velocity. A body that is put elsewhere loses its contacts. States that are mapped from it
 * follow at the next step or query, though abut_scene_query updates them only if it needs them. */
ABUT_API abut_status abut_body_move(abut_scene *scene, abut_body body, abut_motion motion);
/* Takes a body out of the scene with its contacts, or puts it back at rest, to be moved where it is wanted. Unlike an
 * edit, this rebuilds nothing. A GrainSource in its node treats an absent body as part of its stock. */
ABUT_API abut_status abut_body_set_absent(abut_scene *scene, abut_body body, bool absent);

/* Adds a force in N at a body's centre of mass, and a torque in N m, for the next step only. */
ABUT_API abut_status abut_body_push(abut_scene *scene, abut_body body, abut_vec3 force, abut_vec3 torque);
/* Adds a force in N at a point of the world, for the next step only. */
ABUT_API abut_status abut_body_push_at(abut_scene *scene, abut_body body, abut_vec3 force, abut_vec3 point);

/* A contact event: two bodies have begun to touch, or have ceased to because they have parted or one is gone. */
typedef struct abut_event {
    bool begins;
    abut_body a, b; /* the lower first */
    /* In the step in which they began, or in the last in which they touched. */
    abut_vec3 point, normal; /* of their deepest contact: m, and unit from a towards b */
    abut_vec3 force;         /* N: the total on b, averaged over the step */
} abut_event;

/* Turns contact events on from the next step, or off if `within` is below 0. Two bodies touch while a contact of theirs
 * bears a force, or has a gap of at most `within` metres more than responses keep, and when continuous detection stops
 * them. Those that already touch begin in that step, as they do after a checkpoint is resumed. */
ABUT_API abut_status abut_scene_watch(abut_scene *scene, double within);
/* The last step's contact events, ordered by their bodies. The scene owns them until the next step or reset. */
ABUT_API const abut_event *abut_scene_events(const abut_scene *scene, size_t *count);

/* A host's functions, which abut_scene_step calls on the host's thread. Each may be NULL. They may make any call on the
 * scene, edits included, except to step, reset or free it. */
typedef struct abut_callbacks {
    void (*before_step)(void *data, abut_scene *scene);
    /* After a step that has succeeded: once for each event, which needs abut_scene_watch, and then `after_step`. */
    void (*on_event)(void *data, abut_scene *scene, const abut_event *event);
    void (*after_step)(void *data, abut_scene *scene);
    void *data;
} abut_callbacks;

/* Replaces the scene's callbacks. They stay through edits and resets. */
ABUT_API void abut_scene_set_callbacks(abut_scene *scene, abut_callbacks callbacks);
