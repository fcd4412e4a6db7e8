/* The data that passes between the stages of collision detection: bounds.c, pairs.c, narrow.c, contacts.c and
 * responses.c, in that order. A proxy is what the broad phase sees: one solid element, or a whole mesh. */
#pragma once

#include "world/world.h"

#include <abut/detection.h>
#include <abut/travel.h>

typedef ABUT_ARRAY(abut_keyed) keyed_list;
typedef ABUT_ARRAY(abut_contact) contact_list;

/* The contiguous range of proxies of all models that have one shape. */
typedef struct shape_block {
    const abut_shape *shape;
    uint64_t first_proxy, proxy_count;
} shape_block;

/* A range of one model's elements, whose boxes one task computes. */
typedef struct bounds_job {
    abut_model *model;
    size_t begin, end;
    abut_box bounds;
    bool whole; /* with the jobs beside it, it covers the model */
} bounds_job;

/* The pairs of proxies whose boxes overlap, in the order of their keys. An entry's `first` and `second` are the
 * proxies, in the order that its intersector takes them. */
typedef struct pair_table {
    keyed_list entries;
    ABUT_ARRAY(char) caches; /* cache_size bytes for each entry */
} pair_table;

/* The pair table is sorted in parts, each by one worker. */
enum { MAX_PARTS = 8 };

/* One worker's output from the broad and narrow phases. */
typedef struct worker_buffers {
    _Alignas(CACHE_LINE) abut_hits hits;
    keyed_list entries[MAX_PARTS];
    keyed_list elements; /* of one mesh */
} worker_buffers;

/* A range of pair table entries, or one part of the BVH descent of a single entry. */
typedef struct narrow_job {
    uint32_t begin, end, part, parts;
    uint32_t worker;
    size_t first_hit, hit_count; /* in that worker's buffer */
    size_t first_contact;
    size_t carried_count; /* its contacts that are carried over from the last detection */
    bool in_order;        /* its hits need no sorting */
} narrow_job;

/* Where the present contacts come from. */
typedef enum contact_source {
    DETECTING,
    REMEMBERING, /* a checkpoint or an edit: they only warm-start the next detection */
    MEASURING,   /* a query: the contact history is in `previous_contacts` */
    FILLING      /* a loop with its own lists: they carry no history */
} contact_source;

typedef ABUT_ARRAY(abut_touch) touch_list;

/* The contacts that have acted in this step and been replaced since, each with its share of the step's mean force. */
typedef struct impulse_log {
    contact_list contacts;
    abut_indices rounds; /* for each contact: the detection that found it */
    uint32_t round;
    size_t summed; /* the contact count after the last merge */
    bool complete; /* the step is over, and this list holds all that it reports */
} impulse_log;

/* The latest contacts of one pair of proxies. */
typedef struct pair_contacts {
    const abut_contact *at;
    uint32_t count;
    uint32_t block; /* the block that stores them; ABUT_NONE for those that the step began with */
} pair_contacts;

/* The contacts of one detection within a step. */
typedef struct contact_block {
    contact_list contacts;
    size_t users; /* the pairs whose latest contacts are among them */
} contact_block;

/* Detection within a step; see redetection.c. */
typedef struct redetection {
    bool under_way;
    uint64_t round;                      /* counts the sweeps */
    uint64_t *proxy_round, *model_round; /* the round in which each was last updated */
    abut_box *envelopes;
    uint64_t revision; /* of the proxies, when all the envelopes were last set */
    /* A side is 2 * pair table entry + 0 or 1. Each proxy has a list of its sides, which ends with ABUT_NONE. */
    uint32_t *first_side;
    abut_indices next_side, listed;   /* for each side: the next in its list, and its proxy */
    ABUT_ARRAY(pair_contacts) latest; /* for each entry */
    ABUT_ARRAY(contact_block) blocks;
    keyed_list affected; /* the swept proxies' entries; `first` is the index in `chosen`, or ABUT_NONE */
    pair_table chosen;   /* the affected entries whose boxes overlap */
    contact_list retired;
    touch_list touches;
    abut_reals shares;
} redetection;

/* Pairs that are out of the pair table, with their contacts in the same order. */
typedef struct stored_pairs {
    pair_table table;
    contact_list contacts;
} stored_pairs;

typedef struct resting_island {
    abut_indices proxies;
    stored_pairs pairs;
} resting_island;

/* Values of `island_of`. The island OBSTACLES lists no proxies, and has the pairs of two obstacles. */
#define AWAKE ABUT_NONE
#define OBSTACLES 0U

/* The proxies at rest; see rest.c. */
typedef struct resting {
    uint32_t *island_of; /* for each proxy */
    abut_indices awake;  /* in rising order, unless `untidy` */
    ABUT_ARRAY(resting_island) islands;
    abut_indices spare;               /* islands that are not in use */
    stored_pairs woken;               /* they have yet to go back into the table */
    size_t pair_count, contact_count; /* in all islands */
    uint32_t detections;              /* a count, by which stored contacts age */
    contact_list report;              /* the step's contacts and the stored ones, while `has_report` */
    bool untidy, has_unstored, obstacle_woke, has_report;
} resting;

/* How a proxy has moved since its contacts were found; see drift.c. */
typedef struct drift {
    abut_vec3 x; /* its frame's pose at the last detection */
    abut_quat q;
    abut_vec3 step_shift; /* the change of pose since the detection before that */
    abut_quat step_turn;
    abut_vec3 shift, turn; /* m and rad, in all */
    float spread;          /* of its travel when they were found */
    float furthest;        /* m */
    bool valid;
} drift;

typedef struct pipeline {
    abut_component *component, *broad, *narrow, *method, *manager, *grouper;
    abut_component *ccd;      /* continuous collision detection, or NULL */
    abut_component *detector; /* the integrator, if it runs the detection itself */
    model_list models;        /* by `index` */
    model_list active;        /* the models that take part, in proxy order */

    /* The IntersectionMap. A cell with no intersector is off. */
    ABUT_ARRAY(shape_block) shapes;
    abut_cell *cells;
    size_t cache_size;
    bool reads_friction, reads_restitution; /* true if any response does */
    bool takes_any_model; /* the loop can enforce each response, so no new model can be left without one */

    size_t proxy_count;
    abut_box *proxy_boxes;
    abut_component *forecaster; /* the integrator that sets `travels`; both are NULL unless detection looks ahead */
    abut_travel *travels;       /* for each proxy */
    const abut_model **proxy_model;
    ABUT_ARRAY(bounds_job) bounds_jobs; /* for the models that move */
    size_t bounds_work;
    double bounds_alarm;         /* the alarm distance included in the static models' boxes */
    uint64_t revision;           /* as in abut_proxies */
    abut_indices self_colliding; /* the proxies of the meshes that collide with themselves */
    bool *prepared;              /* for each model: the narrow phase has seen its present boxes */

    /* The sum of `revision` and `live_revision` when neighbours.c last prepared every mesh. */
    uint64_t all_prepared_at;

    worker_buffers *buffers;
    pair_table table, previous_table;
    size_t parts;
    uint64_t part_keys[MAX_PARTS]; /* the lowest key of each */
    ABUT_ARRAY(narrow_job) narrow_jobs;
    contact_list contacts, previous_contacts;
    contact_list restored; /* from a checkpoint: the reported contacts of its last step */
    contact_source made_by;
    bool keeps_history;                      /* contacts carry their age and history from step to step */
    ABUT_ARRAY(abut_history) histories;      /* of the last step's `batched` laws; see dynamics/histories.c */
    ABUT_ARRAY(abut_history) bond_histories; /* two for each of this step's constraints, if a law is `batched` */
    touch_list touches;
    abut_reals shares; /* for each contact */
    ABUT_ARRAY(abut_bond) bonds[ABUT_RESPONSE_KINDS];
    redetection redetection;
    impulse_log impulses;
    resting rest;
    drift *drifts;  /* for each proxy; NULL until one has a slack */
    float *drifted; /* for each proxy: its drift's `furthest`, or infinity if its contacts must be found anew */
    bool carrying;  /* the detection under way may carry contacts over */

    abut_pair inexact_pair; /* the unreported pair whose gap has the largest error bound */
    double gap_error;       /* that error bound, or 0 */
    abut_hash_map inexact_warned;
} pipeline;

#define SWAP(a, b) \
    do { \
        const __typeof__(a) swapped = (a); \
        (a) = (b); \
        (b) = swapped; \
    } while (0)

/* Adds the time since `start` to one stage's total, and to the total for collisions. */
static inline void add_collision_time(abut_scene *scene, double *stage_seconds, double start)
{
    const double seconds = abut_clock() - start;
    *stage_seconds += seconds;
    scene->stats.collision_seconds += seconds;
}

static inline const abut_narrow_phase *narrow_phase(const pipeline *stages)
{
    return stages->narrow->type->functions;
}

static inline abut_pipeline *pipeline_public(const pipeline *stages)
{
    return stages->component->self;
}

/* The list from which the next detection takes its contact history. */
static inline contact_list *contacts_with_history(pipeline *stages)
{
    return stages->made_by == MEASURING ? &stages->previous_contacts : &stages->contacts;
}

/* The contacts that are written to results. Those of proxies at rest are among them only after rest_report. */
static inline const contact_list *contacts_reported(const pipeline *stages)
{
    if (stages->made_by == REMEMBERING)
        return &stages->restored;
    if (stages->made_by == DETECTING && stages->rest.has_report)
        return &stages->rest.report;
    const bool stepped = stages->made_by == DETECTING || stages->made_by == FILLING;
    return stepped && stages->impulses.complete ? &stages->impulses.contacts : &stages->contacts;
}

static inline const abut_cell *cell_of(const pipeline *stages, const abut_model *a, const abut_model *b)
{
    return &stages->cells[a->shape_id * stages->shapes.count + b->shape_id];
}

/* Whether the intersector of two models takes `other` first. */
static inline bool goes_second(const pipeline *stages, const abut_model *one, const abut_model *other)
{
    return one->shape_id == other->shape_id ? one->index < other->index : cell_of(stages, one, other)->swapped;
}

/* Whether abut_pair_is_excluded can hold for elements of the two models. It cannot within a model that has one point
 * per element, unless one rigid frame carries several. */
static inline bool models_may_share(const abut_model *a, const abut_model *b)
{
    const abut_state *root = a->state->root;
    if (root->absent || b->state->root->absent || (root->solver.joints && b->state->root->solver.joints) ||
        (root->rigid && root == b->state->root && (a->state != root || b->state != root)))
        return true;
    return a->state == b->state && (a != b || a->vertices);
}

/* The fraction of its slack that a model may use. A round one touches by another point as soon as it rolls. */
static inline float slack_share(const abut_model *model)
{
    return abut_model_is_faceted(model) ? 1 : 5e-4F;
}

/* Two models of the pair table, and the fraction of a pair's margin by which they may drift in this detection. */
typedef struct model_run {
    const abut_model *a, *b;
    float share;
} model_run;

static inline model_run model_run_of(const pipeline *stages, const abut_model *a, const abut_model *b)
{
    const bool carries = stages->carrying && cell_of(stages, a, b)->intersector->steady;
    return (model_run){a, b, carries ? fminf(slack_share(a), slack_share(b)) : 0};
}

/* A proxy's travel. That of a model that never moves is known without a visit. */
static inline const abut_travel *travel_of(const pipeline *stages, const abut_model *model, uint32_t proxy)
{
    return &stages->travels[abut_model_is_fixed(model) ? model->first_proxy : proxy];
}

/* Whether the contacts of two of their proxies are carried over. Each has moved by at most twice its drift since the
 * pair was tested, and the margin of that test must cover both. */
static inline bool pair_is_carried(const pipeline *stages, const model_run *run, uint32_t first, uint32_t second)
{
    if (run->share == 0)
        return false;
    const float sum = (run->a->moving ? stages->drifted[first] : 0) + (run->b->moving ? stages->drifted[second] : 0);
    if (sum == INFINITY)
        return false;
    const float a = travel_of(stages, run->a, first)->margin, b = travel_of(stages, run->b, second)->margin,
                margin = a < b ? a : b;
    return 2 * sum <= run->share * margin && margin < INFINITY;
}

/* The next detection finds the proxy's contacts anew. */
static inline void drift_forget(const pipeline *stages, uint32_t proxy)
{
    if (stages->drifts && stages->drifts[proxy].valid)
        stages->drifts[proxy].valid = false;
}

/* The proxy has not moved since the last detection. */
static inline void drift_stop(const pipeline *stages, uint32_t proxy)
{
    if (stages->drifts && stages->drifts[proxy].step_turn.w != 0) {
        stages->drifts[proxy].step_shift = abut_zero();
        stages->drifts[proxy].step_turn = (abut_quat){0};
    }
}

/* drift.c */
void drift_allocate(pipeline *stages);
/* Forgets all drifts. */
void drift_free(pipeline *stages);
/* Before the narrow phase: sets `drifted` for the awake proxies, and `carrying`. */
void drift_measure(pipeline *stages);
/* Once responses are chosen: forgets the drifts of proxies that have contacts without friction. */
void drift_check_friction(pipeline *stages);
/* Copies the last contacts of a pair, and brings them up to date. [any worker] */
void drift_carry(const pipeline *stages, const model_run *run, const abut_keyed *entry, const abut_contact *from,
                 size_t count, abut_contact *to);

/* rest.c */
/* For new proxies: the fixed ones rest, and all others are awake. */
void rest_compile(pipeline *stages);
/* Has the integrator wake a point, as in abut_integrator. */
void rest_wake_point(const pipeline *stages, const abut_state *root, size_t index, bool disturbed);
/* Wakes the sleepers that the table pairs with an awake proxy. Returns whether there were any. */
bool rest_wake_neared(pipeline *stages);
/* Between steps: wakes everything, so that the table and the contacts are whole. */
void rest_wake_all(pipeline *stages);
/* Wakes all but the obstacles. */
void rest_wake_sleepers(pipeline *stages);
/* Takes the pairs that have come to rest out of the table and the contacts. */
void rest_store(pipeline *stages);
/* Puts the pairs that have woken back into the table, and their contacts into a list. */
void rest_restore(pipeline *stages, contact_list *contacts);
/* Brings the list of awake proxies up to date. */
void rest_tidy(pipeline *stages);
/* Whether contacts_reported lacks the contacts of proxies at rest. The second adds them. */
bool rest_lacks_report(const pipeline *stages);
void rest_report(pipeline *stages);
/* Merges contacts in any order of pairs into a list that is sorted by pair. */
void contacts_merge(contact_list *list, const contact_list *more);

/* bounds.c */
/* Allocates the proxy arrays for the current numbering, and computes the sizes and boxes of new models. */
void bounds_compile(pipeline *stages);
/* Computes the boxes of the proxies that move and are awake. */
void bounds_update(pipeline *stages);
/* Makes the jobs for that: one for each run of awake proxies of a model that is not still. */
void bounds_plan(pipeline *stages);
/* Does so if other proxies are awake than before. */
void bounds_follow_rest(pipeline *stages);
/* Lets the broad phase prepare itself. */
void bounds_prepare(const pipeline *stages);
/* As abut_model_bounds, but sets boxes[element] alone. */
void bounds_of_element(const abut_model *model, uint32_t element, abut_box *boxes);
/* bounds_update for one proxy; `element` is 0 for a mesh. */
void bounds_update_proxy(pipeline *stages, abut_model *model, uint32_t element);
/* Grows a box to cover a travel, or the reversed travel if `sign` is -1. */
void bounds_sweep(abut_box *box, const abut_travel *travel, float sign);
/* bounds_update that includes the static models if the alarm distance has grown. */
void bounds_update_all(pipeline *stages);
/* Runs the broad phase, and adds each mesh that collides with itself. */
void bounds_find_overlaps(const pipeline *stages, abut_overlap_sink *sink, void *data);

/* numbering.c */
/* Lists the models that take part, and gives them their proxies. */
void proxies_number(pipeline *stages);
/* After edits, once `models` has its new indices: numbers and bounds the proxies again, and carries the contacts'
 * history and the pairs' caches over. */
void pipeline_renumber(pipeline *stages);
/* The model that replaces this one after edits; NULL if it is gone, takes no part, or has fewer elements. */
const abut_model *model_successor(const abut_model *model);

/* pairs.c: runs the broad phase and makes the pair table. */
void pairs_update(pipeline *stages);
/* The sort key of a pair, which must be in the order that its intersector takes. */
uint64_t pairs_key(const pipeline *stages, const abut_pair *pair);

/* narrow.c: runs the narrow phase and the intersectors, which fill the workers' buffers. */
void narrow_run(pipeline *stages);

/* contacts.c: sorts the hits into contacts, and groups those by pair of models into `touches`. */
void contacts_gather(pipeline *stages);
/* Moves the current contacts to `previous_contacts`, if contact history is kept. */
void contacts_set_aside(pipeline *stages);
/* Gives a new contact the age and history that it had in the previous step, or zeros. */
void contacts_restore_history(const pipeline *stages, abut_contact *contact);

/* ghosts.c: replaces the contacts at seams between flush obstacles. Reads `touches`; true if they are now stale. */
bool ghosts_remove(pipeline *stages);

/* redetection.c: after a step, leaves each pair's latest contacts in `contacts`. */
void redetection_conclude(pipeline *stages);
/* Sets the envelope of a proxy that comes to rest. */
void redetection_settle(pipeline *stages, uint32_t proxy);
/* Allocates what is indexed by proxy, if need be, and frees it. */
void redetection_prepare(pipeline *stages);
void redetection_forget(redetection *again);

/* impulses.c */
void impulses_forget(impulse_log *log);
/* Logs contacts that are about to be replaced. Their forces are means over the current sub-step. */
void impulses_add(abut_scene *scene, const abut_contact *contacts, size_t count);
/* Completes the log. Call after the last sub-step. */
void impulses_conclude(abut_scene *scene);

/* crossings.c: implements abut_scene_crossings. */
size_t crossings_count(const pipeline *stages, bool warn);

/* error_bounds.c: warns about `inexact_pair`. `data` is the pipeline, whose `gap_error` must be positive. */
void gap_error_report(void *data);

/* responses.c: gives each pair of models its response, which selects the contacts that act. */
void respond_select(pipeline *stages);
/* pipeline.c */
void pipeline_detect(abut_scene *scene);
/* Clears the touches and contact constraints, whose pointers go stale when the contacts move. */
void pipeline_drop_responses(pipeline *stages);
