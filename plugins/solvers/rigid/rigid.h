/* The rigid-body solver. Bodies whose swept boxes overlap make an island, and each island goes through a step at its
 * own pace: in spans, each on one set of contacts, and each span in sub-steps.
 *
 *     schedule.c   the events of a step: which bodies are due, and their detection      travel.c, manifolds.c
 *     islands.c    plans the due bodies' next spans                                     pace/, sleep.c, batches.c
 *     groups.c     solves a span, by one of two methods                                 impacts.c, rolling.c, levers.c
 *     soft/        any number of bodies, by Gauss-Seidel on vectors and threads
 *     exact/       a small or slender island, by Newton's method
 *
 * rest.c keeps what does not move out of all this. joints.h says how joints take part in both. */
#pragma once

#include <abut/abut.h>

enum { MAX_POINTS = 4, USUAL_SUBSTEPS = 8, MAX_SUBSTEPS = 1 << 16 };

/* A scene with more dynamic bodies than this is a crowd, for which cheaper methods are chosen. */
enum { SMALL_SCENE = 512 };
/* In a crowd, flat faces keep their contacts and levers until they have moved by this fraction of a length. */
#define CROWD_SLACK 0.002

/* Islands are grouped up to this many bodies, manifolds and joints, which fit in a core's cache through all their
 * sub-steps. Each such group goes to one worker, and all workers share a larger one. */
enum { GROUP_SIZE = 1024 };

/* Times within a step are counted in ticks. A span of level k ends at a multiple of the step over 2^k. */
enum { FINEST_LEVEL = 40 };
#define STEP_TICKS ((uint64_t)1 << FINEST_LEVEL)

/* A point or frame of the system. Body 0 stands for everything that is outside it or stands still, and has no state. */
typedef struct body {
    abut_state *state;
    uint32_t index;
    uint32_t id; /* its index in the solver's `bodies` */
    bool round;  /* its inertia is the same about every axis, or it has none */
    bool moves;  /* impulses can move it in this step; otherwise it is an obstacle */
    bool driven; /* a force that depends on the state acts on it */
    bool absent; /* as last recorded */
} body;

typedef ABUT_ARRAY(body) body_list;

/* A body's position and velocities at its last event, copied together for locality. */
typedef struct kinematics {
    abut_vec3 x, v, spin;
} kinematics;

/* The sizes of a proxy or a body, in m. All but `swing` are infinite for a proxy with no size or no body. */
typedef struct sizes {
    float thickness; /* half its least width, but no less than a thirtieth of the radius */
    float radius;    /* of its bounding sphere */
    float length;    /* the geometric mean of those two: the scale against which its motion is measured */
    float swing;     /* the furthest that its core is from the body's centre; 0 if rotation changes nothing */
} sizes;

typedef struct proxy {
    const abut_model *model;
    sizes size;
    bool smooth;    /* convex and curved all over, and no ball */
    bool faceted;   /* a polyhedron, a mesh or a plane, with no radius */
    bool shell;     /* a mesh with no inside, so that penetration has no sign */
    uint32_t mover; /* a dynamic body that carries it, or else 0 */
} proxy;

/* A kinematic body, which moves at constant velocity from this pose at the start of the step. */
typedef struct obstacle {
    uint32_t body;
    abut_vec3 x;
    abut_quat q;
} obstacle;

/* Up to four contacts between two bodies, with one normal. */
typedef struct manifold {
    abut_contact *contacts;
    uint32_t body[2]; /* indices into the solver's bodies; once it is in a group, into the group's */
    uint32_t proxy[2];
    float friction, restitution;
    float distance;  /* m: the contact distance */
    float max_speed; /* m/s: the limit on depenetration speed */
    /* Of its contacts, so that planning need not visit them. Gaps are less the contact distance. */
    float gap;      /* m: the smallest */
    float flat_gap; /* m: within this, a face touches (in 2D, an edge); infinite with too few points */
    float force;    /* N: along the normal, when it was last solved */
    float slope;    /* the cosine between the normal and gravity */
    uint8_t count;
    bool piece;      /* it is one of several manifolds of a face with many contacts */
    bool one_way[2]; /* the side is mapped one way, so it exerts impulses but takes none */
    bool conveys;    /* a side has a surfaceVelocity */
} manifold;

/* What surfaceVelocity adds to the second side's relative velocity. */
static inline abut_vec3 manifold_slip(const manifold *mf)
{
    return mf->conveys ? abut_contact_slip(mf->contacts) : abut_zero();
}

typedef ABUT_ARRAY(manifold) manifold_list;

/* A joint between bodies. */
typedef struct joint {
    abut_rigid_joint *of;
    const abut_component *component;
    uint32_t index;                   /* in that component */
    uint32_t body[ABUT_JOINT_BODIES]; /* indices into the solver's bodies; once it is in a group, into the group's */
    uint32_t lead;                    /* one of those that moves; 0 if the joint does not act in this step */
    /* Copies, so that planning need not visit `of`. */
    uint8_t body_count, row_count;
    uint8_t locks;      /* its hard, unbounded rows beside a pin */
    bool bare : 1;      /* it is a pin, with no other rows */
    bool plain : 1;     /* it is bare, and its bodies are alike in all directions */
    bool packable : 1;  /* it is a pin whose other rows are angular: see soft/pins.h */
    bool crowded : 1;   /* it is packable, and its linkage is one of a crowd: see linkages.c */
    float arm[2];       /* m: from each body's centre to its anchor */
    float load;         /* N: its reaction in the step before */
    float across[2];    /* 1/(kg m^2): each body's mean inverse inertia about the axes across its arm */
    float mobility;     /* 1/(kg m^2): a bound on the sum of their inverse inertias about any axis */
    uint32_t first_row; /* in the solver's `spin_rows`, if it is packable */
} joint;

typedef ABUT_ARRAY(joint) joint_list;

/* A row on the relative spin of a joint's bodies. The fields after the axis are those of an abut_row. */
typedef struct spin_row {
    float axis[3], error, speed, stiffness, damping, low, high;
} spin_row;

static inline const abut_joint_kind *kind_of(const joint *jt)
{
    return jt->component->type->functions;
}

typedef enum method { BY_SOFT_CONTACTS, BY_NEWTON, BY_SLEEPING } method;

/* How an island takes its next span. */
typedef struct plan {
    method by;
    bool driven;    /* it must keep in step with all other driven islands, since forces are evaluated for all at once */
    uint32_t level; /* of the span */
    uint32_t impacts;  /* at the start of the span, counting those that would penetrate deeply in a whole step */
    uint32_t passes;   /* over soft contacts, in each half of a sub-step */
    double substep;    /* s, at the most */
    bool settled;      /* a soft sub-step is USUAL_SUBSTEPS times as long as usual, on contacts as stiff as usual */
    bool follows;      /* its contact points follow its bodies from one sub-step to the next */
    double compliance; /* 1/kg, for Newton's method: a contact closes at this times its impulse */
} plan;

/* Islands that are solved together. Its bodies are the world, the dynamic ones, then the obstacles that they meet. */
typedef struct group {
    plan how;
    uint32_t substeps;
    size_t first_body, body_count, first_manifold, manifold_count, first_joint, joint_count; /* in its batch */
} group;

/* The groups whose spans start and end together. Until they are solved, their bodies stand at the start. */
typedef struct batch {
    uint64_t start, end; /* both 0 while it is not in use */
    bool asleep;
    body_list bodies;
    manifold_list manifolds;
    joint_list joints;
    ABUT_ARRAY(group) groups;
} batch;

/* What is awake, and what rests. */
typedef struct rest_lists {
    /* In rising order unless `untidy`: the bodies that are awake, and the joints of those. */
    abut_indices awake, joints;
    abut_activity states;
    bool untidy;

    size_t count, mover_count; /* of the bodies at rest */
    uint32_t *next;            /* for each body: the next in the ring of those that rest with it; ABUT_NONE if awake */
    abut_indices drowsy;       /* the islands that will rest after this step: their bodies, and ABUT_NONE after each */

    bool *listed;             /* for the first body of each state: that is in `states` */
    abut_buckets mapped_of;   /* for that body: the system's mapped states that its state drives */
    abut_buckets joints_of;   /* for each body */
    abut_indices constrained; /* the bodies of states that have constraints */
    bool has_listeners;       /* some plugin may change any state before a step */
} rest_lists;

typedef struct solver {
    int32_t substeps, iterations;
    double sleep_speed, sleep_time;

    abut_scene *scene;
    abut_system *system;
    bool continuous; /* the scene asks that large islands be followed closely too */
    body_list bodies;
    abut_components joint_lists;
    joint_list joints;
    bool joints_measured;
    ABUT_ARRAY(spin_row) spin_rows; /* of the packable joints, at the start of their spans */
    rest_lists rest;
    uint32_t *first_at_slot; /* for the first slot of each root, its first body */
    uint32_t *first_body;    /* for each model, the first body of its root state; 0 if that is outside the system */

    /* For each body. */
    kinematics *motions;
    sizes *size;       /* the least thickness and length of its proxies, and the greatest radius and swing */
    double *mass;      /* kg; infinite for an obstacle */
    abut_quat *turned; /* the orientation of an obstacle or a sleeper, as last recorded */
    double
        *quiet_time; /* s for which it has been slow. For an obstacle it is negative for a while after it has moved */
    uint32_t *batch_of; /* the batch in which it waits; ABUT_NONE while it is due */
    uint32_t *place;    /* temporary: its index in an island or group, or a mark */

    /* For each proxy. NULL until the first forecast. */
    proxy *proxies;
    size_t proxy_count;
    abut_travel *travels;
    abut_buckets proxies_of, carriers_of; /* the proxies of each body, and the bodies of each proxy */
    bool has_shared;                      /* some proxy has several bodies */
    bool has_smooth;                      /* some proxy is `smooth` */
    bool has_limited;                     /* some pair may have a limit on its look-ahead */

    /* Of this step. */
    double dt;
    abut_vec3 gravity;     /* of the root */
    double spring_substep; /* s: the longest sub-step that resolves the driven bodies' forces */
    size_t mover_count;
    abut_vec3 *acceleration; /* for each slot, from all forces but contacts */
    abut_system forced;      /* the states on which more than gravity and loads act */
    bool *forced_first;      /* for the first body of each state: that is in `forced` */
    ABUT_ARRAY(obstacle) obstacles;
    abut_indices due;
    ABUT_ARRAY(batch) batches;
} solver;

/* A time at which some bodies are due for a new span. They are posed at that time, with fresh contacts. */
typedef struct event {
    solver *self;
    uint64_t now;
    uint32_t level; /* of the longest span that the detection covers */
    const abut_keyed *pairs;
    size_t pair_count;
    manifold *manifolds;
    size_t manifold_count;
} event;

/* Connected bodies of an event and their manifolds, as indices. */
typedef struct island {
    uint32_t *bodies, *manifolds;
    size_t body_count, manifold_count;
    double longest;      /* s: the span for which its pairs have looked ahead */
    bool meets_obstacle; /* it is near a moving obstacle */
    bool meets_awake;    /* it is near an obstacle that does not rest */
    uint32_t *joints;    /* indices into the solver's */
    size_t joint_count;
} island;

/* An event's islands, with a plan for each. */
typedef struct planning {
    const event *at;
    island *islands;
    plan *plans;
    size_t count;
} planning;

/* A group while it is solved. */
typedef struct span {
    const solver *self;
    const body *bodies;
    manifold *manifolds;
    size_t body_count, manifold_count;
    double length, h; /* s: the span, and a sub-step */
    double compliance;
    uint32_t passes;
    bool settled;
    const joint *joints;
    size_t joint_count;
} span;

/* The interface of the two contact solvers. They allocate only scratch memory. */
typedef struct span_method {
    /* Changes the bodies' velocities by one wave of impacts, and adds to the contacts' forces. */
    void (*impact)(const span *wave);
    /* Returns the `data` for advance and end. */
    void *(*begin)(const span *sp);
    /* Takes some sub-steps under the solver's present accelerations. */
    void (*advance)(void *data, uint32_t substeps);
    /* Adds to the contacts' forces, and sets their history. */
    void (*end)(void *data);
} span_method;

extern const span_method soft_method, newton_method;

static inline uint64_t span_end(uint64_t now, uint32_t level)
{
    const uint64_t ticks = STEP_TICKS >> level;
    return (now / ticks + 1) * ticks;
}

static inline double seconds_of(const solver *self, uint64_t ticks)
{
    return self->dt * ((double)ticks / (double)STEP_TICKS);
}

/* The time that an event's detection covers. */
static inline double seconds_to_horizon(const event *ev)
{
    return seconds_of(ev->self, span_end(ev->now, ev->level) - ev->now);
}

static inline abut_vec3 body_position(const body *rb)
{
    return rb->state ? rb->state->x[rb->index] : abut_zero();
}

static inline abut_quat body_orientation(const body *rb)
{
    return rb->state && rb->state->rigid ? rb->state->q[rb->index] : abut_quat_identity();
}

static inline abut_vec3 body_velocity(const body *rb)
{
    return rb->state ? rb->state->v[rb->index] : abut_zero();
}

static inline abut_vec3 body_spin(const body *rb)
{
    return rb->state && rb->state->rigid ? rb->state->v[rb->state->count + rb->index] : abut_zero();
}

static inline void body_set_velocities(const body *rb, abut_vec3 v, abut_vec3 spin)
{
    rb->state->v[rb->index] = v;
    if (rb->state->rigid)
        rb->state->v[rb->state->count + rb->index] = spin;
}

static inline kinematics body_motion(const body *rb)
{
    return (kinematics){body_position(rb), body_velocity(rb), body_spin(rb)};
}

static inline bool is_still(const kinematics *motion)
{
    return abut_square(motion->v) + abut_square(motion->spin) == 0;
}

/* The direction of gravity, or any if there is none. */
static inline abut_vec3 down_of(const solver *self)
{
    return abut_unit_or(self->gravity, abut_vec(1, 0, 0));
}

static inline uint32_t first_body_of(const solver *self, const abut_state *root)
{
    return self->first_at_slot[root->solver.slot];
}

static inline bool body_rests(const solver *self, uint32_t id)
{
    return self->rest.next[id] != ABUT_NONE;
}

/* Whether an obstacle has stood still for a while, and does so in this step. */
static inline bool obstacle_is_quiet(const solver *self, uint32_t id)
{
    return self->quiet_time[id] >= 0;
}

/* Whether a host or a plugin pushes the body in this step. */
static inline bool body_is_loaded(const body *rb)
{
    const abut_state *state = rb->state;
    return state->loaded && (abut_square(state->load[rb->index]) != 0 ||
                             (state->rigid && abut_square(state->load[state->count + rb->index]) != 0));
}

static inline bool proxy_is_shared(const solver *self, uint32_t id)
{
    return self->carriers_of.start[id + 1] - self->carriers_of.start[id] > 1;
}

/* The velocity of the body's material at a world point. */
static inline abut_vec3 velocity_at(const kinematics *motion, abut_vec3 at)
{
    return abut_add(motion->v, abut_cross(motion->spin, abut_sub(at, motion->x)));
}

/* The speed at which a contact's gap shrinks. */
static inline double closing_speed(const kinematics *a, const kinematics *b, const abut_contact *contact)
{
    return abut_dot(abut_sub(velocity_at(a, contact->on_a), velocity_at(b, contact->on_b)), contact->normal);
}

/* The acceleration from forces other than contacts: linear for half 0, angular for half 1. */
static inline abut_vec3 body_acceleration(const solver *self, const body *rb, uint32_t half)
{
    const abut_state *state = rb->state;
    return half == 0 || state->rigid ? self->acceleration[state->solver.slot + half * state->count + rb->index]
                                     : abut_zero();
}

/* Whether the body's angular velocity changes in torque-free rotation. */
static inline bool body_tumbles(const body *rb)
{
    return !rb->round && !abut_state_is_projected(rb->state, rb->state->count + rb->index);
}

static inline bool side_moves(const span *sp, const manifold *mf, uint32_t side)
{
    return sp->bodies[mf->body[side]].moves && !mf->one_way[side];
}

/* The spin of two bodies that rotate as one, like a box on a turntable, or else zero. Contacts rotate with it. */
static inline abut_vec3 common_spin(abut_vec3 a, abut_vec3 b)
{
    return 25 * abut_square(abut_sub(a, b)) < abut_square(a) ? abut_lerp(a, b, 0.5) : abut_zero();
}

/* bodies.c */
/* Reports an error for those of the system's states and models that are not rigid bodies. */
void bodies_check(const solver *self, abut_state *const *states, size_t count, abut_model *const *models,
                  size_t model_count);
/* Lists the system's bodies, at the start and after edits. */
void bodies_list(solver *self);
/* At the start of a step: tells dynamic bodies from obstacles, and records their motions. */
void bodies_classify(solver *self);
/* Records the pose of an obstacle or a sleeper. The second tells whether anything has changed it, or pushes it. */
void body_record(const solver *self, uint32_t id);
bool body_has_changed(const solver *self, uint32_t id);
/* Starts a body's quiet time anew. */
void body_disturb(const solver *self, uint32_t id);
/* Buckets `values` by their keys, on the heap. NULL stands for their indices. */
abut_buckets buckets_keep(const uint32_t *keys, const uint32_t *values, size_t count, size_t buckets);
/* The inverse of a body's mass (half 0) or inertia (half 1), within the directions that its constraints leave free. */
abut_mat3 body_inverse(const body *rb, uint32_t half);
/* Poses the moving obstacles at this time. */
void obstacles_pose(const solver *self, uint64_t time);

/* forces.c */
/* Allocates for a new list of bodies. */
void forces_forget(solver *self);
/* At the start of a step: gathers the forced states, and sets each body's `driven`. */
void forces_find_driven(solver *self);
/* The fastest vibration and damping of the forced states, whose smallest body has this length. */
abut_rates forces_rates(const solver *self, double length);
/* Sets the accelerations of all bodies that are awake. */
void forces_start(solver *self);
/* Sets those of the forced states again. Penalty contacts report their forces with this weight. */
void forces_evaluate(solver *self, double weight);

/* rest.c */
/* For new lists of bodies and joints: all are awake. */
void rest_start(solver *self);
/* Before a step: wakes the bodies that a plugin has changed. */
void rest_watch(solver *self);
/* Brings the lists of what is awake up to date. */
void rest_tidy(solver *self);
/* Wakes a body and those that rest with it, after the part `elapsed` of a step. The list of them is borrowed. */
abut_indices rest_wake(solver *self, uint32_t id, double elapsed);
/* The integrator's `wake`. */
void rest_wake_points(void *data, const abut_state *root, size_t index, bool disturbed);
/* Lets an island that sleeps through the whole step rest after it, if it may. */
void rest_propose(solver *self, const island *isl);
/* After a step: puts those islands to rest, and the obstacles that are quiet. */
void rest_conclude(solver *self);

/* travel.c */
/* Measures the proxies that are new, and finds the bodies of all. */
void travel_measure(solver *self);
/* The integrator's forecast. */
void travel_forecast(void *data, abut_travel *travels, double h);
/* Sets the travels of a body's proxies for the next h seconds, from its recorded motion. */
void travel_set(const solver *self, uint32_t id, double h);

/* manifolds.c: groups the touches' contacts into the event's manifolds. */
void manifolds_find(event *ev, const abut_touch *touches, size_t count);

/* schedule.c: takes a step. */
void schedule_run(solver *self);

/* islands.c */
/* Plans the due bodies and puts them in batches. False after an error. */
bool islands_plan(const event *ev);
/* Makes disjoint sets of an island's bodies, and sets each body's `place` to its index in them. */
uint32_t *island_sets(const solver *self, const island *whole);
/* Joins the sets of the bodies that the island's joints connect. */
void island_join_joints(const solver *self, const island *whole, uint32_t *sets);
/* Makes an island of each set, with its bodies in the same order, and sets each body's `place` to its island. If
 * whole->manifolds is NULL, it stands for all of the event's. */
island *island_split(const event *ev, const island *whole, uint32_t *sets, size_t *count);

/* batches.c */
void batches_fill(const planning *all);

/* pace/choice.c */
/* Chooses each island's span, sub-step and method. It may reorder their bodies and drop manifolds. [any worker] */
void pace_choose(const event *ev, island *islands, size_t count, plan *plans);
/* The solver's `spring_substep` for this step. */
double pace_spring_substep(const solver *self);
/* A manifold whose bodies are being forced through each other, or NULL. */
const manifold *pace_find_crush(const event *ev, const island *isl);

/* sleep.c */
/* Once a step: counts for how long each body has been slow. */
void sleep_update(const solver *self);
/* Whether the island has come to rest, and may stay so. [any worker] */
bool sleep_allowed(const event *ev, const island *isl);
/* Stops the bodies. Their contacts keep their last forces. */
void sleep_through(const span *sp);

/* groups.c: advances a batch's bodies to this time, which is its end unless another body has interrupted it. */
void groups_solve(solver *self, const batch *bt, uint64_t time);

/* rolling.c: moves the contacts of smooth bodies to where they will have rolled by the middle of the span. */
void rolling_advance(const span *sp);

/* levers.c: takes the sub-steps of a span, each with its contacts where the bodies have carried them. */
void levers_follow(const span *sp, const span_method *by, uint32_t substeps);

/* impacts.c */
/* The minimum separating speed of a contact in an impact. It is positive only if the contact bounces. */
double separating_speed(const span *sp, const manifold *mf, const abut_contact *contact);
/* Changes the bodies' velocities by the span's impacts. */
void impacts_run(const span *sp, const span_method *by);
