/* A host's hold on bodies between steps: moving them, pushing them, and hearing when they touch. All is in the axes of
 * the world. A call that is refused logs why, returns ABUT_ERR_INPUT and leaves the scene as it was. A scene in a team
 * refuses all changes. [the scene's thread] */
#ifndef ABUT_BODY_H
#define ABUT_BODY_H

#include <abut/model.h>

/* One frame or particle of a state that no mapping drives, or one plane, with all the models that it carries. It is a
 * plain value, which holds for its own scene, lasts through edits and is refused once its body is gone. All zero is no
 * body. */
typedef struct abut_body {
    uint32_t state; /* a number that the scene never gives to another state */
    uint32_t index; /* ABUT_NONE for all its points as one, such as a cloth */
} abut_body;

static inline bool abut_body_is(abut_body a, abut_body b)
{
    return a.state == b.state && a.index == b.index;
}

/* `path` leads to a node, a state or a model, as "/Ball" does. No body, with a message, if there is none such. */
ABUT_API abut_body abut_scene_body(abut_scene *scene, const char *path, uint32_t index);
/* The body of an element, such as one side of a contact. [once loaded; any worker] */
ABUT_API abut_body abut_model_body(const abut_model *model, uint32_t element);
/* The scene's own arrays, to read with no copy until the next edit. NULL, with no message, if the body is gone. */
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

/* All zero if the body is gone. */
ABUT_API abut_view abut_body_view(const abut_scene *scene, abut_body body);

/* Whether an edit or a reset has removed or replaced the view's arrays, which must then not be read. */
static inline bool abut_view_is_stale(const abut_scene *scene, const abut_view *view)
{
    return view->generation == 0 || abut_body_view(scene, view->body).generation != view->generation;
}

/* That of its node, as an edit takes it; likewise. */
ABUT_API const char *abut_body_path(const abut_scene *scene, abut_body body);

/* Of the frame that the scene wrote, wherever its centre of mass is. A particle has no turn and no spin. */
typedef struct abut_motion {
    abut_vec3 x; /* m */
    abut_quat q;
    abut_vec3 v, spin; /* m/s, rad/s */
} abut_motion;

/* After a refusal it sets a body at rest at the origin. */
ABUT_API abut_status abut_body_motion(const abut_scene *scene, abut_body body, abut_motion *motion);
/* A body that is put elsewhere loses its contacts. States that are mapped from it follow at the next step or query. */
ABUT_API abut_status abut_body_move(abut_scene *scene, abut_body body, abut_motion motion);
/* Takes a body out of the scene with its contacts, or puts it back at rest, to be moved where it is wanted. Unlike an
 * edit, this makes nothing again. A GrainSource in its node takes an absent body for one of its stock. */
ABUT_API abut_status abut_body_set_absent(abut_scene *scene, abut_body body, bool absent);

/* Add to what acts on a body throughout the next step alone: a force in N at its centre of mass with a torque in N m,
 * or a force at a point. */
ABUT_API abut_status abut_body_push(abut_scene *scene, abut_body body, abut_vec3 force, abut_vec3 torque);
ABUT_API abut_status abut_body_push_at(abut_scene *scene, abut_body body, abut_vec3 force, abut_vec3 point);

/* Two bodies have begun to touch, or have ceased to: they have parted, or one is gone. */
typedef struct abut_event {
    bool begins;
    abut_body a, b; /* the lower first */
    /* In the step in which they began, or in the last in which they touched. */
    abut_vec3 point, normal; /* of their deepest contact: m, and unit from a towards b */
    abut_vec3 force;         /* N: the mean of all on b */
} abut_event;

/* From the next step on there are events, or with a `within` below 0 none. Two bodies touch while a contact of theirs
 * bears a force, or has a gap of at most `within` metres more than responses keep, and when continuous detection stops
 * them. Those that already touch begin in that step, as they do after a checkpoint is resumed. */
ABUT_API abut_status abut_scene_watch(abut_scene *scene, double within);
/* Those of the last step, in the order of their bodies. They are the scene's, until the next step or reset. */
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

#endif
