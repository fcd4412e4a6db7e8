/* Continuous collision detection for the soft solver. The pipeline's broad and narrow phases find candidate pairs by
 * boxes around the elements' paths. Two meshes are then tested by their vertices and edges, along straight paths. A
 * pair with a solid has a signed gap, so its intersector finds its contacts at the end of the path, and the path itself
 * is only tested for deep penetration. */
#pragma once

#include <abut/abut.h>

/* Features within this many resting gaps of each other make a hit. */
#define REACH_IN_GAPS 2.5
/* An element's extra margin, over the last change of its path (the next may be as great), capped by its size. */
#define LOOK_AHEAD 0.25
/* Features within this fraction of the resting gap touch, and have no side to be kept on. */
#define TOUCHING 1e-4

/* Calls abut_free on each argument. */
#define FREE_ALL(...) \
    do { \
        void *const blocks[] = {__VA_ARGS__}; \
        for (size_t block = 0; block < ABUT_COUNT(blocks); block++) \
            abut_free(blocks[block]); \
    } while (0)

/* A collision model, as this detection sees it. */
typedef struct collider {
    abut_model *model;
    bool thin;                   /* its elements are points, lines or triangles with no radius */
    bool deforms;                /* its points can move relative to each other */
    bool self_collides;          /* it is thin, deforms and has self-collision */
    uint32_t still;              /* that of its root, when the last step began */
    double gap;                  /* m: the resting gap derived from its size */
    abut_vec3 *start_x, *last_x; /* its state's points at the start of the step, and at the last test */
    abut_quat *start_q, *last_q;

    abut_indices active; /* its elements that are not idle */

    /* For each element. */
    bool *idle;    /* it makes no pair: it lies within a volume, or duplicates an earlier element or its `cover` */
    uint8_t *owns; /* if thin: ABUT_OWNS_..., the vertices and edges that it is tested for */
    abut_extent *extent; /* `outer` is measured from the centre of the frame that carries it */
    abut_box *fat_boxes;
    bool *escaped; /* it left its fat box in the last update, and got a new one */
    float *change; /* m: how far the end of its path has moved since the last test */
    float *drift;  /* m: the sum of those changes since the candidates were found */

    /* For each point of a thin collider. */
    abut_buckets neighbours;    /* the points that an edge joins it to */
    abut_buckets fans;          /* the corners at it, as arity times the element plus the corner */
    bool *closed_fan;           /* its triangles cannot overlap unless one of them flips */
    const abut_model **sunk_in; /* NULL, or a mesh that it has passed through at the start of the step */
} collider;

/* Two elements whose boxes overlap. They need no test until their drifts add up to `slack`. */
typedef struct candidate {
    uint32_t a, b; /* the models, by index */
    uint32_t i, j;
    float slack;
} candidate;

/* One side of a hit: barycentric weights of an element's points, or a point of a frame. */
typedef struct hit_side {
    double weight[3];
    abut_vec3 arm; /* m: from the centre of mass, if the element is on a frame */
} hit_side;

/* Two features that are near each other at the end of the step, or that collide during it. */
typedef struct hit {
    uint64_t key;     /* the same in every round and step */
    uint64_t roaming; /* shared by hits that succeed each other as a body slides */
    const abut_model *a, *b;
    uint32_t i, j, feature;
    bool thin;          /* between two meshes, so the weights give its gap at any pose */
    bool impact;        /* the two collide during the step */
    bool nearest;       /* for a thin impact: no neighbouring feature was nearer then, so it is not at a seam */
    bool spurious;      /* for a thin hit: it strikes a seam from the side, or a face from behind */
    double time;        /* the fraction of the step at which it was found */
    double gap;         /* m, at that time */
    double resting_gap; /* m */
    abut_vec3 on_a, normal;
    hit_side sides[2];
} hit;

typedef ABUT_ARRAY(candidate) candidate_list;
typedef ABUT_ARRAY(hit) hit_list;

/* One worker's results. */
typedef struct worker_lists {
    _Alignas(16) candidate_list candidates;
    candidate_list fast;   /* pairs that may pass deep into a solid */
    candidate_list grazes; /* thin pairs that touch on the way, but end on the sides on which they started */
    hit_list hits;
    abut_hits intersected;
    char padding[64]; /* keeps two workers' counts off one cache line */
} worker_lists;

/* Poses all states at a fraction of the step. */
typedef void pose_fn(void *data, double time);

typedef struct detection {
    abut_scene *scene;
    const abut_method *method;
    const abut_component *manager, *narrow;
    size_t count;
    collider *colliders; /* by model */
    bool *excluded;      /* by model */
    const abut_pipeline *pipeline;
    abut_indices live;      /* the colliders that are not excluded, and whose roots are not still */
    uint64_t live_revision; /* the pipeline's, when that list was made */
    size_t proxy_count;
    bool *foreign; /* by pair of shapes: its intersector is from a plugin other than the method's */
    size_t shape_count;
    double fixed_skin; /* m: the thickest skin of a model that is or may become still */
    worker_lists *workers;
    candidate_list candidates;
    uint32_t updates; /* since the candidates were all rebuilt; 0 forces a rebuild */
    bool revised;     /* the paths are a revision of those last tested, in the same step */
    hit_list hits;    /* in the order of their keys */
    bool undecided;   /* a path is too long to be followed */
    bool at_start;    /* the states are posed at the start of the step, and no path is followed */

    bool untangled;        /* no meshes touch where the last step has left them, and `hits` are those of that pose */
    bool touching;         /* some meshes touch at the start of this step */
    abut_hash_map tangles; /* the pairs of models that intersect at the start of this step */

    pose_fn *pose;
    void *pose_data;
    const abut_vec3 *u; /* the system's displacements, for the frames' rotation angles */
    double fall;        /* m: about how far the forces may take a point from its first path */
} detection;

static inline const collider *collider_of(const detection *self, const abut_model *model)
{
    return &self->colliders[model->index];
}

static inline collider *live_collider(const detection *self, size_t k)
{
    return &self->colliders[self->live.at[k]];
}

static inline worker_lists *my_lists(const detection *self)
{
    return &self->workers[abut_worker()];
}

/* The gap at which two models rest on each other, in m. */
static inline double resting_gap(const detection *self, const collider *a, const collider *b)
{
    const double given = self->method->contact + a->model->skin + b->model->skin;
    return given > 0 ? given : abut_min(a->gap, b->gap);
}

/* Whether another plugin supplies the two models' intersector, which then finds their proximity hits. */
static inline bool is_foreign(const detection *self, const collider *a, const collider *b)
{
    return self->foreign[a->model->shape_id * self->shape_count + b->model->shape_id];
}

/* Hashes one more number into a key (SplitMix64's finaliser). */
static inline uint64_t mix_key(uint64_t key, uint64_t more)
{
    uint64_t z = key + 0x9e3779b97f4a7c15U * (more + 1);
    z = (z ^ z >> 30U) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27U) * 0x94d049bb133111ebU;
    return z ^ z >> 31U;
}

static inline uint64_t models_key(const abut_model *a, const abut_model *b)
{
    return (uint64_t)a->index << 32U | b->index;
}

static inline double look_ahead_of(const detection *self, const collider *col, uint32_t element)
{
    const double size = col->model->typical_size, change = self->revised ? (double)col->change[element] : 0;
    return LOOK_AHEAD * (size > 0 ? abut_min(change, size / 2) : change);
}

/* The distance within which a pair makes a hit, in m. */
static inline double candidate_reach(const detection *self, const candidate *pair)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    return abut_max(REACH_IN_GAPS * resting_gap(self, a, b), self->method->alarm) + look_ahead_of(self, a, pair->i) +
           look_ahead_of(self, b, pair->j);
}

static inline bool are_tangled(const detection *self, const abut_model *a, const abut_model *b)
{
    return self->tangles.count > 0 && abut_hash_map_get(&self->tangles, models_key(a, b)) != ABUT_NONE;
}

static inline bool is_thin_pair(const detection *self, const candidate *pair)
{
    return self->colliders[pair->a].thin && self->colliders[pair->b].thin;
}

/* The angle by which the frame that carries an element rotates in this step; 0 if no frame does. */
double element_angle(const detection *self, const abut_model *model, uint32_t element);

/* colliders.c */
void colliders_make(detection *self, abut_scene *scene);
/* Frees all that the detection holds. */
void colliders_free(detection *self);
/* Records a collider's present pose as that of the last test. */
void collider_note_pose(const collider *col);
/* Whether all colliders are where the last test saw them. */
bool colliders_are_unmoved(const detection *self);
/* Records the present pose as the start of a step. */
void colliders_begin(detection *self);
/* Ends a step. `untangled` says that no meshes have crossed in it. */
void colliders_end(detection *self, bool untangled);

/* meshes.c: finds the copies, owners, neighbours and fans of a thin collider. */
void mesh_link(collider *col);

/* fat_boxes.c */
/* Updates the changes, drifts and fat boxes for the present pose. Returns how many elements have left their boxes. */
size_t fat_boxes_update(const detection *self, bool all);
/* Copies the fat boxes into the models' boxes. */
void fat_boxes_publish(const detection *self);

/* candidates.c */
/* Brings the candidates up to date with the paths to the present pose. */
void candidates_update(detection *self, bool anew);
/* Whether the solver is to keep two models apart: their response is by multipliers. */
bool is_solved_here(const detection *self, const abut_model *a, const abut_model *b);

/* search.c: both leave their results in `hits`. */
/* Finds proximity hits. The states must be posed at the start of the step. */
void detect_at_start(detection *self);
/* Finds proximity hits and impacts. The states must be posed at the end of the step. */
void detect_along_paths(detection *self);

/* features.c */
/* Adds the hits of two thin elements: their impacts, and with `near` also the features that end within reach. Returns a
 * lower bound on the distance between their features along their paths. */
double features_collide(const detection *self, const candidate *pair, double reach, bool near);

/* fans.c: calls `visit` for the pairs of elements at a point, unless they certainly keep clear of each other. Elements
 * that share a point are never candidates, yet a sharp fold brings their other features together. */
typedef void pair_visitor(void *data, const candidate *pair);
void fan_visit(const collider *col, uint32_t point, pair_visitor *visit, void *data);

/* solids.c */
/* A lower bound on the distance of a pair with a solid along its path; minus infinity if none is cheap to find. */
double solids_clearance(const detection *self, const candidate *pair);
/* Whether a pair with this clearance may pass too deep for the contacts at its end to be right. */
bool solids_may_tunnel(const detection *self, const candidate *pair, double clearance);
/* Follows such pairs through the step. Adds the impacts of those that tunnel, and removes them from the list. */
void solids_follow(detection *self, candidate_list *fast);

/* intersection.c */
/* Adds the hits that a pair's intersector finds within reach at the present pose, and returns their number. */
size_t intersect(const detection *self, const candidate *pair, double reach, double time, bool impact);
/* Converts one intersector result into a hit, and adds it. */
void intersection_add(const detection *self, const abut_pair *pair, const abut_hit *found, double time, bool impact);
/* The smallest gap that the pair's intersector finds, or else `reach`. */
double intersector_gap(const detection *self, const candidate *pair, double reach);

/* skin.c */
/* Whether the pair is tested by the mesh's vertices and edges against the solid's signed distance. */
bool skin_applies(const collider *mesh, const collider *solid);
/* Adds such a pair's hits. Returns whether the triangle's interior may be nearer to the solid than its border is. */
bool skin_collide(const detection *self, const candidate *pair, double reach, double time);

/* grazes.c: whether the meshes that grazed each other in the last test end clear, by the exact predicates. */
bool grazes_are_harmless(const detection *self);

/* touching.c: shifts the path starts of features that touch at the start of the step, to be just clear. */
void touching_lift(detection *self);

/* tangles.c: finds the meshes that cross at the start, and adds the hits that keep them from going further in. */
void tangles_find(detection *self);
