/* Continuous detection. After each step, every body is followed from where it was to where it is. Impacts on the way
 * bend those paths, which are then followed again, until none is left (Bridson, Fedkiw and Anderson 2002). What still
 * collides after some rounds moves as one piece (Provot 1997). Last, the impacts change the velocities.
 *
 * Times run from 0 to 1 over the step. */
#ifndef PLUGINS_CONTINUOUS_GUARD_H
#define PLUGINS_CONTINUOUS_GUARD_H

#include <abut/abut.h>

/* In radians: over so small a turn, a path counts as straight. */
#define SLIGHT_TURN 0.2

typedef struct motion {
    abut_vec3 linear, angular;
} motion;

typedef enum motion_kind { PATH, VELOCITY } motion_kind;

/* A point of a root. A frame turns evenly about one axis. */
typedef struct mover {
    abut_state *root;
    uint32_t index;
    abut_vec3 x0, x1; /* at the start, and where the loop has left it */
    abut_quat q0, q1; /* at the start, and where its spin was last known */
    motion by[2];     /* for each kind: its shift and turn over the step, and its velocity and spin */
    bool changed;     /* in this round: its path is new, or has had an impact */
    bool turned_back; /* likewise: it now stops turning at an impact */
    double first;     /* the time of its earliest impact in this round */
} mover;

/* The solids of a model, or the vertices, edges or triangles of a mesh. */
typedef struct features {
    uint32_t arity;
    size_t count;
    abut_indices points;   /* of the state */
    abut_indices elements; /* of the model, that each belongs to */
    abut_box *boxes;       /* around their paths */
    abut_tree tree;
    bool *changed; /* for each: its path is new in this round */
    size_t changes;
} features;

/* A model. */
typedef struct party {
    const abut_model *model;
    uint32_t first_mover;
    features of[3]; /* by arity; a model of solids has only the first, whatever its own */
    features *top;  /* the elements themselves */
    abut_box bounds;
    double size; /* m: of a solid, or of a whole mesh */

    /* For each point of its state. */
    abut_vec3 *x0, *x1;
    abut_quat *q0;
    abut_box *trails;
    bool *changed;
    uint32_t *zones; /* the zone that moves it whole, or ABUT_NONE */
    bool carried;    /* each rides on one frame of the root */
    bool fresh;      /* some path is new in this round */
    bool resting;    /* the boxes are those of a step in which nothing moved */

    /* For each solid. */
    abut_box *start_boxes;
    double *thickness;   /* m: half its least width */
    abut_points outline; /* of a lone concave solid that has no nodes: the points of its surface */
    double *reach;       /* m: of its core, from its frame */

    /* Copies in which an element can be posed at any time. It has no neighbours there. */
    abut_model *shadow;
    abut_state posed;
} party;

/* Two parties that may collide. */
typedef struct couple {
    party *a, *b;
    double friction, restitution;
    double distance, reach; /* m: the gap that their response keeps, and that within which it acts */
    double buffer;          /* m: the least gap that an impact leaves between things that have no thickness */
} couple;

typedef enum test_kind { VERTEX_TRIANGLE, TRIANGLE_VERTEX, EDGE_EDGE, SOLIDS, TEST_KINDS } test_kind;

/* Feature i of a and j of b. */
typedef struct suspect {
    uint32_t couple;
    test_kind kind;
    uint32_t i, j;
    double time; /* of the impact; not yet known for solids */
} suspect;

typedef ABUT_ARRAY(suspect) suspects;

typedef struct impact {
    uint32_t couple;
    uint32_t elements[2];
    abut_anchor anchors[2];
    abut_vec3 point, normal; /* from a towards b */
    double time;
    double lack;  /* m: how much wider the gap must be at the end than it is then */
    double slack; /* m: within this of that gap, they still touch */
} impact;

/* How a frame lies at an impact. */
typedef struct attitude {
    abut_quat rotation;
    abut_mat3 inverse_inertia;
} attitude;

typedef struct term {
    uint32_t mover;
    double weight;
    abut_vec3 arm;
    double inverse_mass; /* 0 where the impact cannot move it */
    uint32_t side;
    uint32_t attitude; /* its place in that list, for a frame with a mass */
} term;

/* An impact, in terms of the movers. Those of a have negative weights. */
typedef struct row {
    impact at;
    uint32_t first, count;
    double least; /* what the paths, and later the velocities, must part along the normal */
    double mobility;
    double impulse; /* along the normal */
    abut_vec3 grip; /* across it */
    bool leads;     /* it is the first of its round */
    bool turns;     /* frames may turn to meet it */
    bool struck;    /* it has stopped a turn, or is in a zone */
    bool stale;     /* left out of the solve: one of its frames has turned back, or it parts by itself */
} row;

typedef struct guard {
    int32_t rounds;

    abut_scene *scene;
    const abut_component *exact; /* the method that tells the gaps of concave solids */
    ABUT_ARRAY(mover) movers;
    ABUT_ARRAY(party) parties;
    uint32_t *party_of; /* for each model that takes part */
    abut_box *bounds;   /* of each */
    abut_tree tree;
    ABUT_ARRAY(couple) couples;
    abut_hash_map couple_of;
    abut_indices near; /* the couples whose bounds overlap */
    suspects *found;   /* for each worker */
    abut_hits hits;
    abut_hash_map tangled; /* of this step: for pairs with a concave solid, whether they are left to their response */

    ABUT_ARRAY(impact) impacts; /* of this round */
    ABUT_ARRAY(row) rows;       /* of this step */
    ABUT_ARRAY(term) terms;
    ABUT_ARRAY(attitude) attitudes;
    uint32_t *zones;    /* NULL, or disjoint sets of the movers */
    bool *zoned;        /* for each mover: it is in a zone that can move as one */
    double most_energy; /* J: of all motion, in any step so far */
    bool periodic, strained;
} guard;

static inline double weight_of(const mover *own)
{
    const abut_state *root = own->root;
    return root->solver.home && root->mass && root->mass[own->index] > 0 ? 1 / root->mass[own->index] : 0;
}

/* NULL unless the party is carried. */
static inline const mover *carrier_of(const guard *self, const party *own, uint32_t point)
{
    const abut_state *state = own->model->state;
    return own->carried
               ? &self->movers.at[own->first_mover + (abut_is_mapped(state) ? state->mapping.map.index[point] : point)]
               : NULL;
}

static inline const uint32_t *points_of(const features *list, uint32_t k)
{
    return list->points.at + (size_t)list->arity * k;
}

/* The gap that an impact leaves, from the one at the start. What bounces is put beyond the reach of its response, which
 * would hold it back. */
static inline double gap_to_leave(const couple *of, double start)
{
    return of->restitution > 0 && start > of->reach ? abut_min(start, of->reach + of->buffer)
                                                    : abut_min(of->distance, start / 2);
}

/* The features of each side that a kind of test takes. */
static inline features *tested(const couple *of, test_kind kind, uint32_t side)
{
    party *own = side ? of->b : of->a;
    return kind == SOLIDS ? own->top : &own->of[kind == EDGE_EDGE ? 1 : (kind == VERTEX_TRIANGLE) == side ? 2 : 0];
}

/* parties.c */
void parties_enrol(guard *self);
/* The index of the couple of two parties, or ABUT_NONE unless they collide. */
uint32_t couple_for(guard *self, uint32_t a, uint32_t b);

/* paths.c */
void paths_begin(guard *self);
/* Finds the movers' paths, once the step is made. */
void paths_take(guard *self, double h);
/* Puts the changed movers at the ends of their paths, and sweeps the boxes of what has changed. */
void paths_refresh(guard *self, bool first);
abut_vec3 path_point(const guard *self, const party *own, uint32_t point, double time);

/* search.c: lists this round's impacts. */
void search_impacts(guard *self);

/* meshes.c */
/* Infinity if there is none. [any worker] */
double mesh_time(const guard *self, const suspect *pair);
void mesh_add_impact(guard *self, const suspect *pair);

/* solids.c */
/* Takes the overlaps at the start of the step from its contacts. */
void solids_begin(guard *self);
void solid_add_impacts(guard *self, const suspect *pair);

/* rows.c */
/* Makes rows of the impacts that come first. */
void rows_add(guard *self);
/* The rows from `first` on are new. */
void rows_bend_paths(guard *self, size_t first);
void rows_change_velocities(guard *self, double h);

/* energy.c */
/* Returns the movers' velocities before the impulses, in scratch memory. */
const motion *energy_begin(const guard *self);
/* Slows the frames to which bending and impulses together have added energy. */
void energy_limit(guard *self, const motion *velocities);

/* strain.c: bending takes no notice of elastic forces. These warn if it has worked against them. */
/* Returns the movers' shifts before any is bent, in scratch memory. */
const abut_vec3 *strain_begin(guard *self);
void strain_check(guard *self, const abut_vec3 *shifts);

/* zones.c: joins the movers of the rows from `first` on. False if that changes nothing. */
bool zones_grow(guard *self, size_t first, double h);

#endif
