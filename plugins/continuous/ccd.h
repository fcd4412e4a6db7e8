/* Continuous collision detection (CCD). After each step, every body is swept from its old pose to its new one. Impacts
 * correct ("bend") those paths, which are swept again, until none is left (Bridson, Fedkiw and Anderson 2002). What
 * still collides after some rounds moves as a rigid impact zone (Provot 1997). Last, the impacts change the velocities.
 * Times run from 0 to 1 over the step. */
#pragma once

#include <abut/abut.h>

/* In radians: over so small a rotation, a path counts as straight. */
#define SMALL_ANGLE 0.2

typedef struct motion {
    abut_vec3 linear, angular;
} motion;

typedef enum motion_kind { PATH, VELOCITY } motion_kind;

/* A point of a root state. A frame rotates at a constant rate about one axis. */
typedef struct ccd_body {
    abut_state *root;
    uint32_t index;
    abut_vec3 x0, x1; /* at the start, and where the loop has left it */
    abut_quat q0, q1; /* at the start, and where its spin was last known */
    motion by[2];     /* by motion_kind: its displacement and rotation over the step; its velocity and spin */
    bool changed;     /* in this round: its path is new, or has had an impact */
    bool clamped;     /* in this round: its rotation has been cut off at an impact */
    bool listed;      /* it is among `active` */
    uint32_t zone;    /* the impact zone that moves it, or ABUT_NONE */
    double first;     /* the time of its earliest impact in this round */
} ccd_body;

/* The solids of a model, or the vertices, edges or triangles of a mesh. */
typedef struct features {
    uint32_t arity;
    size_t count;
    abut_indices points;   /* `arity` for each, as indices in the state */
    abut_indices elements; /* the model's element that each belongs to */
    abut_box *boxes;       /* swept bounds */
    abut_tree tree;
    bool *changed; /* for each: its path is new in this round */
    size_t changes;
} features;

/* A collision model, as CCD sees it. */
typedef struct collider {
    const abut_model *model;
    uint32_t first_body;
    features of[3]; /* by arity; a model of solids has only the first, whatever its own */
    features *top;  /* the entry of `of` that holds the model's elements */
    abut_box bounds;
    double size; /* m: of a solid, or of a whole mesh */

    /* For each point of its state. */
    abut_vec3 *x0, *x1;
    abut_quat *q0;
    abut_box *swept; /* bounds of its path; NULL for a model of solids */
    bool *changed;
    bool carried; /* each point is fixed to one frame of the root */
    bool fresh;   /* some path is new in this round */
    bool resting; /* the boxes are those of a step in which nothing moved */

    /* For each solid. */
    abut_box *start_boxes;
    double *thickness;   /* m: half its least width */
    abut_points outline; /* of a lone concave solid that has no nodes: the points of its surface */
    double *reach;       /* m: the bounding radius of its core about its frame */

    /* Copies of the model and state, in which an element can be posed at any time. They have no topology. */
    abut_model *shadow;
    abut_state posed;
} collider;

typedef struct collider_set {
    abut_indices members;
    abut_tree tree;
} collider_set;

/* Two colliders that may collide. */
typedef struct model_pair {
    collider *a, *b;
    double friction, restitution;
    double distance, reach; /* m: the gap that their response keeps, and that within which it acts */
    double buffer;          /* m: the least gap that an impact leaves between things that have no thickness */
} model_pair;

typedef enum test_kind { VERTEX_TRIANGLE, TRIANGLE_VERTEX, EDGE_EDGE, SOLIDS, TEST_KINDS } test_kind;

/* A candidate pair: feature i of a and feature j of b. */
typedef struct candidate {
    uint32_t pair;
    test_kind kind;
    uint32_t i, j;
    double time; /* of the impact; not yet known for solids */
} candidate;

typedef ABUT_ARRAY(candidate) candidates;

typedef struct impact {
    uint32_t pair;
    uint32_t elements[2];
    abut_anchor anchors[2];
    abut_vec3 point, normal; /* from a towards b */
    double time;
    double deficit; /* m: how much wider the gap must be at the end than it is then */
    double slack;   /* m: within this of that gap, the two still touch */
} impact;

/* A frame's orientation and inertia at an impact. */
typedef struct attitude {
    abut_quat rotation;
    abut_mat3 inverse_inertia;
} attitude;

typedef struct term {
    uint32_t body;
    double weight;
    abut_vec3 arm;
    double inverse_mass; /* 0 where the impact cannot move it */
    uint32_t side;
    uint32_t attitude; /* index in `attitudes`, for a frame with a mass */
} term;

/* An impact as a constraint row over bodies. The terms of side a have negative weights. */
typedef struct impact_row {
    impact at;
    uint32_t first, count;
    double target; /* the least separation along the normal: of the paths, and later of the velocities */
    double inv_mass;
    double impulse;    /* along the normal */
    abut_vec3 tangent; /* tangential */
    bool leads;        /* it is the first of its round */
    bool rotates;      /* it may rotate frames */
    bool struck;       /* it has cut off a rotation, or is in a zone */
    bool stale;        /* left out of the solve: a frame's rotation has been cut off, or it separates by itself */
} impact_row;

typedef struct ccd {
    int32_t rounds;

    abut_scene *scene;
    const abut_component *exact; /* the intersection method for the gaps of concave solids */
    ABUT_ARRAY(ccd_body) bodies;
    /* The bodies of this step: in order those whose roots are not still, and then the others that have been hit. The
     * rest keep a path of no length, and no pass visits them. */
    abut_indices active;
    ABUT_ARRAY(collider) colliders;
    uint32_t *collider_of; /* for each model that takes part */
    const abut_pipeline *pipeline;
    /* The colliders that have a tree in each round, and those that are still, if they are enough for one of their own.
     */
    collider_set changing, still;
    uint64_t live_revision; /* the pipeline's, when they were divided */
    ABUT_ARRAY(model_pair) pairs;
    abut_hash_map pair_of;
    abut_indices near; /* the pairs whose bounds overlap */
    candidates *found; /* for each worker */
    abut_hits hits;
    abut_hash_map tangled; /* of this step: for pairs with a concave solid, whether they are left to their response */

    ABUT_ARRAY(impact) impacts;  /* of this round */
    ABUT_ARRAY(impact_row) rows; /* of this step */
    ABUT_ARRAY(term) terms;
    ABUT_ARRAY(attitude) attitudes;
    uint32_t *zones;   /* NULL, or disjoint sets of the active bodies */
    double max_energy; /* J: the greatest total kinetic energy of translation in any step so far */
    bool periodic, strained;
} ccd;

static inline double inv_mass_of(const ccd_body *body)
{
    const abut_state *root = body->root;
    return root->solver.home && root->mass && root->mass[body->index] > 0 ? 1 / root->mass[body->index] : 0;
}

/* Whether a body neither moves in this step nor can be moved. */
static inline bool is_at_rest(const ccd_body *body)
{
    return inv_mass_of(body) == 0 && abut_square(body->by[PATH].linear) + abut_square(body->by[PATH].angular) == 0;
}

/* One of the colliders whose roots are not still. */
static inline collider *live_collider(const ccd *self, size_t k)
{
    return &self->colliders.at[self->collider_of[self->pipeline->live.at[k]->index]];
}

static inline ccd_body *active_body(const ccd *self, size_t k)
{
    return &self->bodies.at[self->active.at[k]];
}

/* The frame that carries a point; NULL unless the collider is `carried`. */
static inline const ccd_body *carrier_of(const ccd *self, const collider *col, uint32_t point)
{
    const abut_state *state = col->model->state;
    return col->carried
               ? &self->bodies.at[col->first_body + (abut_is_mapped(state) ? state->mapping.map.index[point] : point)]
               : NULL;
}

static inline const uint32_t *points_of(const features *list, uint32_t k)
{
    return list->points.at + (size_t)list->arity * k;
}

/* The gap that an impact leaves, given the one at the start. A body that bounces is put beyond the reach of its
 * response, which would hold it back. */
static inline double gap_to_leave(const model_pair *pair, double start)
{
    return pair->restitution > 0 && start > pair->reach ? abut_min(start, pair->reach + pair->buffer)
                                                        : abut_min(pair->distance, start / 2);
}

/* The features of each side that a kind of test takes. */
static inline features *tested(const model_pair *pair, test_kind kind, uint32_t side)
{
    collider *col = side ? pair->b : pair->a;
    return kind == SOLIDS ? col->top : &col->of[kind == EDGE_EDGE ? 1 : (kind == VERTEX_TRIANGLE) == side ? 2 : 0];
}

/* colliders.c */
void colliders_start(ccd *self);
/* The index of the pair of two colliders, or ABUT_NONE unless they collide. */
uint32_t pair_for(ccd *self, uint32_t a, uint32_t b);

/* paths.c */
void paths_begin(void *data);
/* Adds a body to `active`, unless it is there. */
void paths_activate(ccd *self, uint32_t body);
/* Disjoint sets of one active body each, in scratch memory, by the bodies' own indices. */
uint32_t *paths_sets(const ccd *self);
/* Finds the bodies' paths, once the step is made. */
void paths_take(ccd *self, double h);
/* Puts the changed bodies at the ends of their paths, and updates the swept boxes of what has changed. */
void paths_refresh(ccd *self, bool first);
abut_vec3 path_point(const ccd *self, const collider *col, uint32_t point, double time);

/* search.c: lists this round's impacts. */
void search_impacts(ccd *self);

/* meshes.c */
/* The time of impact, or infinity if there is none. [any worker] */
double mesh_time(const ccd *self, const candidate *cand);
void mesh_add_impact(ccd *self, const candidate *cand);

/* solids.c */
/* Notes which concave solids start the step tangled, from the scene's contacts. */
void solids_begin(ccd *self);
void solid_add_impacts(ccd *self, const candidate *cand);

/* rows.c */
/* Makes rows of this round's impacts, except those that an earlier one may prevent. */
void rows_add(ccd *self);
/* Corrects the paths to satisfy all rows. Those from `first` on are new. */
void rows_bend_paths(ccd *self, size_t first);
void rows_change_velocities(ccd *self, double h);

/* energy.c */
/* Returns the active bodies' velocities before the impulses, in scratch memory. */
const motion *energy_begin(const ccd *self);
/* Slows the frames to which bending and impulses together have added energy. */
void energy_limit(ccd *self, const motion *velocities);

/* strain.c: bending ignores elastic forces. These report an error if it has done too much work against them. */
/* Returns the bodies' displacements before any is bent, in scratch memory. */
const abut_vec3 *strain_begin(ccd *self);
void strain_check(ccd *self, const abut_vec3 *shifts);

/* zones.c: joins the bodies of the rows from `first` on into impact zones. False if that changes nothing. */
bool zones_grow(ccd *self, size_t first, double h);
/* The zone that holds all the bodies that drive a point, or ABUT_NONE. [any worker] */
uint32_t zone_of(const ccd *self, const collider *col, uint32_t point);
