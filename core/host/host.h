/* What a scene keeps for a host that changes it or listens to it between steps. */
#ifndef CORE_HOST_HOST_H
#define CORE_HOST_HOST_H

#include "host/query/query.h"
#include "scene/scene.h"

#include <abut/body.h>
#include <abut/stress.h>

/* The bodies of one root, or of a model that has a state of its own. */
typedef struct family {
    abut_state *root;
    const abut_model *still;       /* one of its models that has promised not to move, or NULL */
    bool deforms;                  /* some element lies between its points */
    abut_motion *written;          /* each point as the scene gives it; NULL if that is fixed */
    const abut_model *first_model; /* its record leads to the next; may be NULL */
    uint64_t generation;           /* as in abut_view */
} family;

typedef struct pending_push {
    abut_body body;
    abut_vec3 force, torque;
} pending_push;

typedef ABUT_ARRAY(abut_event) event_list;

/* What two bodies have done in a step. */
typedef struct meeting {
    abut_event event;
    double gap;
} meeting;

typedef struct hosting {
    pointer_map families; /* by the serial numbers of their roots */
    uint64_t generations; /* that have been given out */
    abut_callbacks callbacks;
    bool stepping; /* abut_scene_step is running, so a callback must not step or reset */

    ABUT_ARRAY(pending_push) pushes; /* for the coming step */
    abut_hash_map displaced;         /* the bodies that have been moved or taken out since the scene last settled */
    bool has_stale;                  /* some contacts may be theirs */
    size_t recordings;               /* that are open */

    bool watches;
    double within;
    ABUT_ARRAY(meeting) meetings; /* in this step so far */
    event_list touching;          /* in the last, in order */
    event_list events;

    ABUT_ARRAY(abut_stress_field) stresses; /* as last asked for */
    abut_components observers;
    queries queries;
    abut_bytes identity; /* for checkpoints */
    uint64_t fingerprint;
    bool identity_is_stale; /* edits have been made in place since those two were noted */
    abut_scene *twin;       /* see replica.c */
    const char *xml;        /* on several ranks, if it was loaded from memory */
} hosting;

static inline uint64_t body_key(abut_body body)
{
    return (uint64_t)body.state << 32U | body.index;
}

/* families.c */
/* Makes the families of the loader's scope. */
void families_make(abut_scene *scene);
/* Lets hosts find those among some records. It allocates nothing if `families` has room. */
void families_register(hosting *host, const record_list *records);
/* NULL if the body is gone. */
const family *family_of(const abut_scene *scene, abut_body body);
/* A point of a state that deforms stands for the whole, where shapes are concerned. */
abut_body body_with_shapes(const abut_scene *scene, abut_body body);
/* Logs a fault in a host's call, and returns ABUT_ERR_INPUT. */
abut_status host_refuse(const abut_scene *scene, const char *format, ...) ABUT_PRINTF(2, 3);
/* Refuses a scene that is in a team, and one whose states lag. */
abut_status host_check(const abut_scene *scene);
/* Refuses a body that is gone, and unless `may_be_whole` one that is no single point. */
abut_status host_check_body(const abut_scene *scene, abut_body body, bool may_be_whole);

/* bodies.c */
/* The motion of a point of a root. */
abut_motion root_motion(const abut_state *root, size_t index);
void root_set_motion(abut_state *root, size_t index, abut_motion motion);
/* Hands the pushes to the dynamics, for the coming step. */
void host_push(const abut_scene *scene);

/* edit/apply.c */
/* Brings all that is numbered by body up to date, if edits have been made in place. [in a call] */
void edits_apply(abut_scene *scene);
/* The same outside a call too. */
void edits_apply_now(const abut_scene *scene);

/* draft.c: the draft's outermost elements are the children of this one. NULL if it is faulty. */
const xml_element *draft_elements(const abut_draft *draft);

/* displaced.c */
/* Before a body is moved or taken out. */
void host_displace(abut_scene *scene, abut_body body);
/* Drops the contacts of those, and wakes what they touched. It allocates nothing. */
void host_drop_contacts(abut_scene *scene);
/* Brings all that follows from their places up to date. */
void host_settle(abut_scene *scene);

/* events.c: after each part of a step, and after the whole. */
void events_gather(abut_scene *scene);
void events_tell(hosting *host);

/* observers.c */
void observers_start(abut_scene *scene);
/* What those need that are due after the coming step. */
uint32_t observers_want(const abut_scene *scene);
void observers_look(abut_scene *scene);

/* Lets the observers follow their points, before those are moved and after. */
void observers_watch(const abut_scene *scene, bool moved);

/* replica.c: a whole copy of a scene on the leader, for recorders that know nothing of teams. */
/* Loads it on first use. NULL on the other ranks, or after a failure. */
abut_scene *twin_of(abut_scene *scene);
/* Brings its states up to date, or else what the last step has found. [together] */
void twin_update(const abut_scene *scene, bool states);

/* lifetime.c */
/* Allocates the data of each layer. */
void scene_equip(abut_scene *scene);
/* Makes a scene from its elements. Unless that is NULL, it takes over the run of the one that `carried` replaces. */
struct remaking;
void load_from(abut_scene *scene, xml_element *root, const abut_load_options *options, struct remaking *carried);
/* Loads a scene of several ranks again, for this rank alone. */
abut_status scene_load_alone(const abut_scene *scene, abut_scene **twin);

#endif
