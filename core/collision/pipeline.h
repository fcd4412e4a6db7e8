/* The data that passes between the stages of one detection:
 *     bounds.c -> pairs.c -> narrow.c -> contacts.c -> respond.c */
#ifndef CORE_COLLISION_PIPELINE_H
#define CORE_COLLISION_PIPELINE_H

#include "base/heap.h"

#include <abut/detection.h>
#include <abut/plugin.h>
#include <abut/response.h>

typedef ABUT_ARRAY(abut_model *) model_list;
typedef ABUT_ARRAY(abut_keyed) keyed_list;
typedef ABUT_ARRAY(abut_contact) contact_list;

/* The proxies of all models of one shape lie together. */
typedef struct shape_block {
    const abut_shape *shape;
    uint64_t first_proxy, proxy_count;
} shape_block;

/* Some elements of one model. */
typedef struct bounds_job {
    abut_model *model;
    size_t begin, end;
    abut_box bounds;
} bounds_job;

/* The pairs of proxies whose boxes overlap, in the order of their keys. An entry's `first` and `second` are the
 * proxies, in the order that its intersector takes them. */
typedef struct pair_table {
    keyed_list entries;
    ABUT_ARRAY(char) caches; /* cache_size bytes for each entry */
} pair_table;

/* The pair table is sorted in parts, each by one worker. */
enum { MOST_PARTS = 8 };

/* What one worker gathers. */
typedef struct worker_buffers {
    _Alignas(CACHE_LINE) abut_hits hits;
    keyed_list entries[MOST_PARTS];
    keyed_list elements; /* of one mesh */
} worker_buffers;

/* A run of entries, or one part of the descent for a single entry. */
typedef struct narrow_job {
    uint32_t begin, end, part, parts;
    uint32_t worker;
    size_t first_hit, hit_count; /* in that worker's buffer */
    size_t first_contact;
    bool in_order; /* its hits are, already */
} narrow_job;

/* Where the present contacts come from. */
typedef enum contact_source {
    DETECTING,
    REMEMBERING, /* a checkpoint or an edit: they serve only the next detection */
    MEASURING,   /* a query: those that remember are the previous ones */
    FILLING      /* a loop with lists of its own: they have no memory */
} contact_source;

typedef struct pipeline {
    abut_component *component, *broad, *narrow, *method, *manager, *grouper;
    abut_component *guard; /* NULL unless detection is continuous */
    model_list models;     /* by `index` */
    abut_table shared_of;  /* for abut_model_shared: places in the next list */
    ABUT_ARRAY(const void **) shared;
    model_list active; /* those that take part, in the order of their proxies */

    /* The IntersectionMap. A cell with no intersector is off. */
    ABUT_ARRAY(shape_block) shapes;
    abut_cell *cells;
    size_t cache_size;

    size_t proxy_count;
    abut_box *proxy_boxes;
    const abut_model **proxy_model;
    ABUT_ARRAY(bounds_job) bounds_jobs; /* for the models that move */
    size_t bounds_work;
    double bounds_alarm; /* the alarm distance in the boxes of the still ones */
    bool *prepared;      /* for each model: the narrow phase has seen its present boxes */

    worker_buffers *buffers;
    pair_table table, previous_table;
    size_t parts;
    uint64_t part_keys[MOST_PARTS]; /* the lowest key of each */
    ABUT_ARRAY(narrow_job) narrow_jobs;
    contact_list contacts, previous_contacts;
    contact_source made_by;
    bool remembers; /* contacts carry their age and memory from step to step */
    ABUT_ARRAY(abut_touch) touches;
    abut_reals shares; /* for each contact */
    ABUT_ARRAY(abut_bond) bonds[ABUT_RESPONSE_KINDS];

    abut_pair doubted; /* the least sure gap that has not been reported */
    double doubt;      /* its error, or 0 */
    abut_table doubts_said;
} pipeline;

/* Those from which the next detection takes its contacts' memory. */
static inline contact_list *contacts_remembered(pipeline *stages)
{
    return stages->made_by == MEASURING ? &stages->previous_contacts : &stages->contacts;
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

/* Whether abut_model_shares can hold for elements of the two models. It cannot within a model that has a point for
 * each, unless one frame carries several. */
static inline bool models_may_share(const abut_model *a, const abut_model *b)
{
    const abut_state *root = a->state->root;
    if (root->absent || b->state->root->absent ||
        (root->rigid && root == b->state->root && (a->state != root || b->state != root)))
        return true;
    return a->state == b->state && (a != b || a->vertices);
}

/* model.c: adds the component to `models`, if it is one. */
void model_enrol(abut_component *component);

/* stages.c */
void pipeline_choose_stages(abut_scene *scene);
void pipeline_compile(abut_scene *scene);
/* The cells of the scene's shapes under a method. */
abut_cell *pipeline_map(const abut_scene *scene, const abut_component *method);
/* Fills the map and the bounds, once there is a method. */
void pipeline_equip(abut_scene *scene);

/* advice.c: reports models that can never touch, and responses that nothing would enforce. */
void pipeline_advise(abut_scene *scene);

/* bounds.c */
void bounds_compile(pipeline *stages);
void bounds_update(pipeline *stages);
/* The same for the still models too, if the alarm distance has grown. */
void bounds_update_all(pipeline *stages);
/* Runs the broad phase, and adds each mesh that collides with itself. */
void bounds_find_overlaps(const pipeline *stages, abut_overlap_sink *sink, void *data);

/* pairs.c: runs the broad phase and makes the pair table. */
void pairs_update(pipeline *stages);
/* That of a pair which is in the order of its intersector. */
uint64_t pairs_key(const pipeline *stages, const abut_pair *pair);

/* narrow.c: runs the narrow phase and the intersectors, which fill the workers' buffers. */
void narrow_run(pipeline *stages);

/* contacts.c: puts the hits in order as contacts, and cuts those into touches. */
void contacts_gather(pipeline *stages);
/* Makes room for new ones, and keeps what they are to remember. */
void contacts_set_aside(pipeline *stages);
/* Gives a new contact the age and the memory that it had in the step before, or none. */
void contacts_recall(const pipeline *stages, abut_contact *contact);

/* ghosts.c: replaces the contacts at seams between flush obstacles. Needs the touches, and returns true if they are
 * then out of date. */
bool ghosts_remove(pipeline *stages);

/* crossings.c: as abut_scene_crossings. */
size_t crossings_count(const pipeline *stages, bool warn);

/* doubt.c: takes the pipeline, which must have a doubt. */
void doubt_report(void *data);

/* respond.c: makes the bonds and the groups. */
void respond(abut_scene *scene);
/* The group whose integrator takes a touch's forces into its equations, as SOFA places them; NULL for none. */
abut_system *respond_host(const pipeline *stages, const abut_touch *touch);
/* After a step: each contact that acted by force remembers that force. */
void respond_remember(pipeline *stages);

/* pipeline.c */
void pipeline_detect(abut_scene *scene);

#endif
