/* Pairs that go to their intersectors. A couple is two proxies, with all their pairs of elements. One task takes a
 * batch of couples that have one intersector. */
#ifndef PLUGINS_GRANULAR_SHAPES_H
#define PLUGINS_GRANULAR_SHAPES_H

#include "grains.h"

/* Workers' buffers lie APART entries from each other, so that they share no cache line. */
enum { TASK_PAIRS = 256, TASK_GROUPS = 64, TASK_EXPOSED = 1024, APART = 4 };

/* The cosine above which two normals are those of one manifold. */
#define SAME_FACE 0.95

typedef struct memory {
    abut_vec3 shear, twist;
    double closing;
} memory;

/* It is large, so most live only while their batch is worked on, and leave a trace and a shove. */
typedef struct touch {
    uint32_t couple, i, j, feature;
    uint32_t bodies[2]; /* the still one for a side that no single body carries */
    abut_vec3 arms[2];  /* from them to the point */
    abut_vec3 point;    /* midway between the surfaces, by a's image */
    abut_vec3 normal;   /* from a towards b */
    abut_vec3 drift[2]; /* what other sides add to b's velocity less a's, and to its spin */
    double gap, depth;  /* the second includes the contact distance */
    double mass, radius, share;
    double size;    /* as hardening.h has it */
    double passage; /* the depth at which a grain is through a wall; NO_SIZE if that cannot happen */
    memory before;
    abut_vec3 force, couple_on_b;
    double along, across, about;
} touch;

/* What the next step needs of a touch. */
typedef struct trace {
    uint32_t i, j, feature;
    abut_vec3 normal;
    memory after;
} trace;

/* What a touch does to its second body, and the opposite of what it does to its first. */
typedef struct shove {
    uint32_t bodies[2];
    abut_vec3 force, torques[2];
    double virial;
} shove;

typedef struct couple {
    const abut_model *a, *b;
    uint64_t key;
    uint32_t law;
    uint32_t first_touch, touches; /* among its batch's traces */
    uint32_t group;                /* 1 + its place among the groups, or 0 if it is in none */
} couple;

typedef struct batch {
    _Alignas(64) abut_collide *collide;
    uint32_t image;
    uint32_t first_pair, pairs, first_couple, couples;
    uint32_t contacts, foreign; /* as in a tally */
    double depth, coming_depth; /* likewise */
    abut_pair deepest, passing; /* see shapes_deepest and shapes_passing; with no models if there is none */
    ABUT_ARRAY(trace) traces;
    ABUT_ARRAY(shove) shoves;  /* for each trace */
    ABUT_ARRAY(touch) touches; /* those that load a state; all, in a step that is implicit or reports */
    /* A batch with a couple in a group keeps its hits until the groups have been worked on. */
    bool waits;
    ABUT_ARRAY(abut_found) hits; /* by couple */
    abut_indices first_hit;      /* for each couple, and then their count */
} batch;

/* The couples of one body with obstacles that may lie flush, and so must act as one floor. */
typedef struct couple_group {
    uint32_t first_member, members;
    ABUT_ARRAY(touch) touches; /* of all its couples, in this step */
} couple_group;

typedef struct group_member {
    uint32_t couple, batch;
    bool body_is_b;
} group_member;

typedef ABUT_ARRAY(abut_pair) pair_list;

/* What is made anew with each list. */
typedef struct roster {
    pair_list pairs; /* each with its couple as its entry */
    ABUT_ARRAY(couple) couples;
    ABUT_ARRAY(batch) batches; /* those across periodic sides come last */
    size_t direct_batches;
    ABUT_ARRAY(law) laws;
    ABUT_ARRAY(char) caches; /* for each couple */
    ABUT_ARRAY(couple_group) groups;
    ABUT_ARRAY(group_member) members; /* by group */
} roster;

struct shape_list {
    roster now, spare;
    size_t cache_size;
    pair_list *offered;   /* for each worker */
    abut_hits *hits;      /* likewise */
    abut_indices exposed; /* the bodies in those pairs whose states may lag */
};

static inline uint64_t proxy_of(const abut_model *model, uint32_t element)
{
    return model->first_proxy + (model->shape->mesh ? 0 : element);
}

/* Whether forces go to the model's state, where they go to none of the loop's bodies. */
static inline bool takes_loads(const abut_model *model)
{
    const abut_state *root = model->state->root;
    return root->solver.home && root->solver.dynamic && !model->state->mapping.one_way;
}

static inline uint64_t key_of(const abut_pair *pair)
{
    return proxy_of(pair->a, pair->i) << 32U | proxy_of(pair->b, pair->j);
}

static inline abut_contact contact_of_touch(const couple *of, const touch *own)
{
    return (abut_contact){of->a,
                          of->b,
                          own->i,
                          own->j,
                          of->key,
                          .gap = own->gap,
                          own->feature,
                          .on_a = abut_madd(own->point, -own->gap / 2, own->normal),
                          abut_madd(own->point, own->gap / 2, own->normal),
                          own->normal,
                          own->force};
}

/* shape_list.c: adds a trace to the list that is about to be replaced. Those of one couple must come together, and
 * the first may bring its cache. */
void shapes_inherit(const grains *all, const abut_pair *pair, trace given, const void *cache);

/* release.c: frees what a roster's batches and groups hold. */
void roster_free_contents(const roster *old);

/* touches.c */
/* Fills in what a touch takes from its hit. */
void touch_start(const grains *all, const couple *of, const abut_found *from, touch *made);
/* Matches a touch to one of the last step's by its feature. If a couple had one touch and has one, they match whatever
 * their features. NULL if it is new. */
const trace *touch_recall(const touch *own, const trace *earlier, uint32_t count, bool alone);
/* Fills in the rest, for one of so many `points` of a manifold about `middle`. `last` may be NULL. */
void touch_complete(const grains *all, uint32_t image, touch *own, abut_vec3 middle, double points, const trace *last);

/* seams.c */
/* Finds the groups of a new list. */
void seams_group(const grains *all);
/* Makes a group's touches from the hits that its batches have kept. [any worker] */
void seams_touch(const grains *all, couple_group *group);

/* other_laws.c: sets the forces of those of a batch's touches whose law is another plugin's; as batch_press. */
void other_laws_press(const step *now, batch *own, touch *touches, double ahead);

/* shapes.c: sets the forces of all a batch's touches from the bodies' velocities, at the depths that those lead to in
 * `ahead` seconds. */
void batch_press(const step *now, batch *own, touch *touches, double ahead);

#endif
