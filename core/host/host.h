/* The host layer: what a scene stores for a program that changes it, or listens to it, between steps. */
#pragma once

#include "host/query/query.h"
#include "scene/scene.h"

/* The bodies of one root state, or of a model that has a state of its own. */
typedef struct family {
    abut_state *root;
    const abut_model *unmoving;    /* one of its models with moving="0", or NULL */
    bool deforms;                  /* some element spans several of its points */
    abut_motion *written;          /* each point's initial motion, as written; NULL if the scene is `fixed` */
    const abut_model *first_model; /* head of a list through the records' next_model; may be NULL */
    uint64_t generation;           /* as in abut_view */
    uint64_t moves;                /* counts the times that a host has moved one of its points */
    bounding_ball ball;
} family;

typedef struct pending_push {
    abut_body body;
    abut_vec3 force, torque;
} pending_push;

typedef ABUT_ARRAY(abut_event) event_list;

/* The contact of two bodies in a step: their summed force, and the point with the smallest gap. */
typedef struct body_contact {
    abut_event event;
    double gap;
} body_contact;

typedef struct host_data {
    pointer_map families; /* by the serial numbers of their roots */
    uint64_t generations; /* how many have been given out */
    abut_callbacks callbacks;
    bool stepping; /* abut_scene_step is running, so a callback must not step or reset */

    ABUT_ARRAY(pending_push) pushes; /* for the coming step */
    abut_hash_map displaced;         /* the bodies that have been moved or made absent since host_settle */
    ABUT_ARRAY(abut_body) disturbed; /* those and others that the integrator has yet to wake */
    bool has_stale;                  /* some contacts may belong to displaced bodies */
    size_t recordings;               /* how many are open */

    bool watches;
    double within;
    ABUT_ARRAY(body_contact) contacts; /* in this step so far */
    event_list touching;               /* the pairs in contact in the last step, sorted */
    event_list events;

    ABUT_ARRAY(abut_stress_field) stresses; /* the result of the last abut_scene_stresses */
    abut_components observers;
    queries queries;
    abut_bytes identity; /* what a checkpoint must match; see identity.c */
    uint64_t fingerprint;
    bool identity_is_stale; /* in-place edits have outdated the identity and the fingerprint */
    abut_scene *replica;    /* see replica.c */
    const char *xml;        /* the scene's text, if it was loaded from memory on several ranks */
} host_data;

static inline uint64_t body_key(abut_body body)
{
    return (uint64_t)body.state << 32U | body.index;
}

static inline const char *host_file(const abut_scene *scene)
{
    return scene->root->self->source->where.file;
}

/* families.c */
/* Makes the families of the loader's scope. */
void families_make(abut_scene *scene);
/* Registers the records' families for lookup by body. Allocates nothing if `families` has the capacity. */
void families_register(host_data *host, const record_list *records);
/* The family that holds a body; NULL if the body is gone. */
family *family_of(const abut_scene *scene, abut_body body);
/* The body that owns the shapes: the whole state for a point of a deformable one, and otherwise the body itself. */
abut_body body_with_shapes(const abut_scene *scene, abut_body body);
/* Logs an error in a host's call, and returns ABUT_ERR_INPUT. */
abut_status host_refuse(const abut_scene *scene, const char *format, ...) ABUT_PRINTF(2, 3);
/* Refuses a scene that runs on several ranks, or whose states lag behind the last step. */
abut_status host_check(const abut_scene *scene);
/* Refuses a body that is gone and, unless `may_be_whole`, one that is not a single point. */
abut_status host_check_body(const abut_scene *scene, abut_body body, bool may_be_whole);

/* bodies.c */
/* From a frame's centre of mass to the frame that the scene wrote, in the axes of the world. */
abut_vec3 root_arm(const abut_state *root, size_t index, abut_quat q);
/* The motion of a point of a root state, in the frame that the scene wrote rather than at the centre of mass. */
abut_motion root_motion(const abut_state *root, size_t index);
void root_set_motion(abut_state *root, size_t index, abut_motion motion);
/* Hands the host's forces and torques to the dynamics, for the coming step. */
void host_push(const abut_scene *scene);

/* edit/apply.c */
/* Renumbers everything that is indexed by body, if edits have been made in place. [in a call] */
void edits_apply(abut_scene *scene);
/* The same as edits_apply, but may be used outside a call too. */
void edits_apply_now(const abut_scene *scene);

/* displaced.c */
/* Records a body as displaced. Call it before the body is moved or made absent. */
void host_displace(abut_scene *scene, abut_body body);
/* Does the same if the body is displaced already, which needs no call; otherwise returns false. */
bool host_displace_again(host_data *host, family *fam, abut_body body);
/* Records that a host has changed the motion of a body. */
void host_disturb(abut_scene *scene, abut_body body);
/* Drops the contacts of displaced bodies, and wakes them and what they touched. [in a call] */
void host_drop_contacts(abut_scene *scene);
/* Applies pending edits, and updates everything that depends on the positions of displaced bodies. */
void host_settle(abut_scene *scene);

/* events.c: the first collects a step's contacts by pair of bodies, and the second makes events of the changes. */
void events_gather(abut_scene *scene);
void events_emit(host_data *host);

/* observers.c */
void observers_start(abut_scene *scene);
/* The ABUT_WANT flags of the observers that are due after the coming step. */
uint32_t observers_want(const abut_scene *scene);
void observers_run(abut_scene *scene);

/* Lets the observers sample their points, before those are moved (`moved` is false) and after. */
void observers_watch(const abut_scene *scene, bool moved);

/* replica.c: a complete copy of a distributed scene on rank 0, for recorders that do not support several ranks. */
/* Loads the replica on first use. NULL on the other ranks, or after a failure. */
abut_scene *replica_of(abut_scene *scene);
/* Sends the states to the replica, or else the last step's contacts, readings and statistics. [together] */
void replica_update(const abut_scene *scene, bool states);

/* lifetime.c */
/* Allocates the data of each layer. */
void scene_equip(abut_scene *scene);
/* Makes a scene from its elements. Unless `carried` is NULL, it continues the run of the scene that it replaces. */
struct reload_job;
void load_from(abut_scene *scene, xml_element *root, const abut_load_options *options, struct reload_job *carried);
/* Loads a scene of several ranks again, for this rank alone. */
abut_status scene_load_alone(const abut_scene *scene, abut_scene **replica);
