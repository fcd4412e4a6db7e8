/* The neighbour list of pairs that go to intersectors. A candidate is two broad-phase proxies with all their pairs of
 * elements. One task takes a batch of candidates that share an intersector. */
#pragma once

#include "grains.h"

/* Workers' buffers lie APART entries from each other, so that they share no cache line. */
enum { TASK_PAIRS = 256, TASK_GROUPS = 64, TASK_EXPOSED = 1024, APART = 4 };

/* The cosine above which two normals belong to one manifold. */
#define SAME_FACE 0.95

/* A contact point's history as the step begins. */
typedef struct past {
    const double *numbers; /* NULL for a new point */
    double sign;           /* of its vectors: -1 if its sides have been swapped */
    abut_vec3 normal;
} past;

/* This is large, so most last only while their batch is processed, and leave a point_history and a contact_wrench. */
typedef struct contact_point {
    uint32_t cand, i, j, feature;
    uint32_t bodies[2]; /* places; the static body for a side that no single body carries */
    abut_vec3 arms[2];  /* from the bodies to the point */
    abut_vec3 point;    /* midway between the surfaces, in a's periodic image */
    abut_vec3 normal;   /* from a towards b */
    abut_vec3 drift[2]; /* the relative velocity and spin of b from sides that are not bodies */
    double gap, depth;  /* the second includes the contact distance */
    double mass, radius, share;
    double size;         /* see hardening.h */
    double tunnel_depth; /* the depth at which a grain has tunnelled through a wall; ABUT_NO_SIZE if it cannot */
    past before;
    abut_vec3 force, torque;
    double along, across, about;
} contact_point;

/* What the next step needs of a contact point, besides the numbers of its law. */
typedef struct point_history {
    uint32_t i, j, feature;
    abut_vec3 normal, point;
} point_history;

/* What a contact point applies to its second body; the first gets the negatives. */
typedef struct contact_wrench {
    uint32_t bodies[2];
    abut_vec3 force, torques[2];
    double virial;
} contact_wrench;

typedef struct candidate {
    const abut_model *a, *b;
    uint64_t key;
    uint32_t law;
    uint32_t first_point, points; /* in its batch's `history` */
    uint32_t group;               /* 1 + its index in `groups`, or 0 if it is in none */
} candidate;

typedef struct pair_batch {
    _Alignas(64) abut_collide *collide;
    uint32_t image;
    uint32_t first_pair, pairs, first_cand, cands;
    contact_sums sums;             /* but for the virial */
    abut_pair deepest, tunnelling; /* see shapes_deepest and shapes_tunnelling; `a` is NULL if there is none */
    ABUT_ARRAY(point_history) history;
    abut_reals numbers, old_numbers;     /* the layout's for each entry of that; and those of the step before */
    ABUT_ARRAY(contact_wrench) wrenches; /* one for each entry of `history` */
    ABUT_ARRAY(contact_point)
    points; /* those on a loaded state or a servo; all, in a step that is implicit or reports */
    /* A batch with a candidate in a seam group keeps its hits until the groups have been processed. */
    bool waits;
    ABUT_ARRAY(abut_found) hits; /* sorted by candidate */
    abut_indices first_hit;      /* for each candidate, and then the number of hits */
} pair_batch;

/* The candidates of one body with obstacles that may lie flush, and so must act as one floor. */
typedef struct seam_group {
    uint32_t first_member, members;
    ABUT_ARRAY(contact_point) points; /* of all its members, in this step */
} seam_group;

typedef struct group_member {
    uint32_t cand, batch;
    bool body_is_b;
} group_member;

typedef ABUT_ARRAY(abut_pair) pair_list;

/* Everything that is rebuilt with the neighbour list. */
typedef struct pair_table {
    pair_list pairs; /* `entry` is the index of the candidate */
    ABUT_ARRAY(candidate) cands;
    ABUT_ARRAY(pair_batch) batches; /* those across periodic sides come last */
    size_t direct_batches;
    ABUT_ARRAY(law) laws;
    abut_reals radii;        /* m, for each law: the reduced radius, if its two models have none for each element */
    ABUT_ARRAY(char) caches; /* the intersector's, for each candidate */
    ABUT_ARRAY(seam_group) groups;
    ABUT_ARRAY(group_member) members; /* by group */
} pair_table;

struct shape_list {
    pair_table now, spare;
    size_t cache_size;
    pair_list *offered;   /* for each worker */
    abut_hits *hits;      /* for each worker */
    abut_indices exposed; /* the places of listed bodies whose states are not published in every step */
};

static inline uint64_t proxy_of(const abut_model *model, uint32_t element)
{
    return model->first_proxy + (model->shape->mesh ? 0 : element);
}

/* Whether the model's state takes a contact force as a load, if no body of the loop takes it. */
static inline bool takes_loads(const abut_model *model)
{
    const abut_state *root = model->state->root;
    return root->solver.home && root->solver.dynamic && !model->state->mapping.one_way;
}

static inline uint64_t key_of(const abut_pair *pair)
{
    return proxy_of(pair->a, pair->i) << 32U | proxy_of(pair->b, pair->j);
}

static inline abut_contact contact_of_point(const candidate *cand, const contact_point *cp)
{
    return (abut_contact){cand->a,
                          cand->b,
                          cp->i,
                          cp->j,
                          cand->key,
                          .gap = cp->gap,
                          cp->feature,
                          .on_a = abut_madd(cp->point, -cp->gap / 2, cp->normal),
                          abut_madd(cp->point, cp->gap / 2, cp->normal),
                          cp->normal,
                          cp->force};
}

/* The history of one of a batch's points, or of a new one for NULL. `numbers` are the batch's, old or present. */
static inline past past_of(const grains *dem, const pair_batch *batch, const abut_reals *numbers,
                           const point_history *point)
{
    if (!point)
        return (past){.sign = 1};
    return (past){numbers->at + (size_t)(point - batch->history.at) * dem->history.width, 1, point->normal};
}

/* shape_list.c: adds a point's history to the list that is about to be replaced. The points of one candidate must come
 * together, and the first may bring its cache. */
void shapes_inherit(const grains *dem, const abut_pair *pair, point_history given, const double *numbers,
                    const void *cache);

/* release.c: frees the arrays within a table's batches and groups. */
void table_free_contents(const pair_table *old);

/* contact_points.c */
/* Fills in the members that come from the hit. */
void point_start(const grains *dem, const candidate *cand, const abut_found *from, contact_point *cp);
/* Matches a point to one of the last step's by feature id. If a candidate had one point and has one, they match
 * whatever their ids. NULL if it is new. */
const point_history *point_match(const contact_point *cp, const point_history *earlier, uint32_t count, bool alone);
/* Fills in the other members, for one of the `total` points of a manifold centred on `middle`. */
void point_complete(const grains *dem, uint32_t image, contact_point *cp, abut_vec3 middle, double total, past before);
/* Whether a point that has been started is near enough for its law. */
bool point_is_wanted(const grains *dem, const contact_point *cp);
/* The reduced radius of two elements, for a law. */
double point_radius(const grains *dem, const abut_pair *pair);

/* seams.c */
/* Finds the groups of a new list. */
void seams_group(const grains *dem);
/* Makes a group's contact points from the hits that its batches have kept. [any worker] */
void seams_collide(const grains *dem, seam_group *group);

/* other_laws.c: as batch_forces, for points that share a law which is not batched. `numbers` gets their history. */
void other_laws_forces(const step *now, contact_point *points, size_t count, double *numbers, double ahead);

/* shapes.c: sets the forces at all a batch's points from the bodies' velocities, at the depths that those lead to in
 * `ahead` seconds. */
void batch_forces(const step *now, pair_batch *batch, contact_point *points, double ahead);
