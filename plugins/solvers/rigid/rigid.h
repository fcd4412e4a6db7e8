/* The rigid-body solver. Bodies whose swept boxes overlap make an island, and each island goes through a step at its
 * own pace: in spans, each on one set of contacts, and each span in sub-steps.
 *
 *     schedule.c   the events of a step: which bodies are due, and their detection      travel.c, manifolds.c
 *     islands.c    plans the due bodies' next spans                                     pace/, sleep.c, batches.c
 *     groups.c     solves a span, by one of two methods                                 impacts.c, rolling.c
 *     soft/        any number of bodies, by Gauss-Seidel on vectors and threads
 *     exact/       a small or slender island, by Newton's method */
#ifndef PLUGINS_SOLVERS_RIGID_RIGID_H
#define PLUGINS_SOLVERS_RIGID_RIGID_H

#include <abut/abut.h>

enum { MAX_POINTS = 4, USUAL_SUBSTEPS = 8, MAX_SUBSTEPS = 1 << 16 };

/* Times within a step are counted in ticks. A span of level k ends at a multiple of the step over 2^k. */
enum { FINEST_LEVEL = 40 };
#define STEP_TICKS ((uint64_t)1 << FINEST_LEVEL)

/* A point or frame of the system. Body 0 stands for everything that is outside it or stands still, and has no state. */
typedef struct body {
    abut_state *state;
    uint32_t index;
    uint32_t id; /* its place among the solver's bodies */
    bool round;  /* its inertia is the same about every axis, or it has none */
    bool moves;  /* impulses can move it in this step; otherwise it is an obstacle */
    bool driven; /* a force that depends on the state acts on it */
} body;

typedef ABUT_ARRAY(body) body_list;

/* A body's motion at the last event that concerned it, in one place for quick reading. */
typedef struct kinematics {
    abut_vec3 x, v, spin;
} kinematics;

/* The sizes of a proxy or of a whole body, in m. All but the swing are infinite for what has no size or no body. */
typedef struct sizes {
    float thickness; /* half its least width, but no less than a thirtieth of the radius */
    float radius;    /* of a ball that holds it */
    float length;    /* the geometric mean of those two: the scale against which its motion is measured */
    float swing;     /* the furthest that its core is from the body's centre; 0 if turning changes nothing */
} sizes;

typedef struct proxy {
    const abut_model *model;
    sizes size;
    bool smooth;    /* convex and curved all over, and no ball */
    bool sheer;     /* a mesh with no inside, whose sides cannot be told once it touches another */
    uint32_t mover; /* a body that carries it and can be moved, or else 0 */
} proxy;

/* An obstacle that moves, evenly from this pose at the start of the step. */
typedef struct obstacle {
    uint32_t body;
    abut_vec3 x;
    abut_quat q;
} obstacle;

/* Up to four contacts between two bodies, with one normal. */
typedef struct manifold {
    abut_contact *contacts;
    uint32_t body[2]; /* among the solver's bodies, and once it is in a group among the group's */
    uint32_t proxy[2];
    float friction, restitution;
    float distance; /* m: the gap that it keeps */
    float fastest;  /* m/s at which an overlap may be pushed apart */
    uint8_t count;
    bool piece;   /* of a face that has more contacts */
    bool held[2]; /* the side is mapped one way, so it pushes and is not pushed */
} manifold;

typedef ABUT_ARRAY(manifold) manifold_list;

typedef enum method { BY_SOFT_CONTACTS, BY_NEWTON, BY_SLEEPING } method;

/* How an island takes its next span. */
typedef struct plan {
    method by;
    bool driven;    /* it must keep in step with all other driven islands, since forces are evaluated for all at once */
    uint32_t level; /* of the span */
    uint32_t impacts;  /* that it meets at the start of the span, and that a whole step would have sunk deep */
    uint32_t passes;   /* over soft contacts, in each half of a sub-step */
    double substep;    /* s, at the most */
    double compliance; /* 1/kg, for Newton's method: a contact closes at this times its impulse */
} plan;

/* Islands that are solved together. Its bodies are the world, those that move, and then the obstacles that they meet.
 */
typedef struct group {
    plan how;
    uint32_t substeps;
    size_t first_body, body_count, first_manifold, manifold_count; /* in its batch */
} group;

/* The groups whose spans start and end together. Until they are solved, their bodies stand at the start. */
typedef struct batch {
    uint64_t start, end; /* both 0 while it is not in use */
    body_list bodies;
    manifold_list manifolds;
    ABUT_ARRAY(group) groups;
} batch;

typedef struct solver {
    int32_t substeps, iterations;
    double sleep_speed, sleep_time;

    abut_scene *scene;
    abut_system *system;
    bool continuous; /* the scene asks that large islands be followed closely too */
    body_list bodies;
    uint32_t *first_body; /* for each model, that of its root; 0 if that is outside the system */

    /* For each body. */
    kinematics *motions;
    sizes *size;        /* the least thickness and length of its proxies, and the greatest radius and swing */
    double *mass;       /* kg; infinite for an obstacle */
    double *quiet_time; /* s for which it has been slow */
    uint32_t *batch_of; /* the one in which it waits; ABUT_NONE while it is due */
    uint32_t *place;    /* for numbering some of them */

    /* For each proxy. NULL until the first forecast. */
    proxy *proxies;
    size_t proxy_count;
    abut_travel *travels;
    abut_buckets proxies_of, carriers_of; /* the proxies of each body, and the bodies of each proxy */
    bool has_shared;                      /* some proxy has several bodies */
    bool has_smooth;                      /* some proxy is */
    bool has_limited;                     /* some pair may have a limit on its look-ahead */

    /* Of this step. */
    double dt;
    double spring_substep; /* s: the longest in which the driven bodies follow their forces */
    size_t mover_count;
    abut_vec3 *acceleration; /* slots, by all forces but those of contacts */
    ABUT_ARRAY(obstacle) obstacles;
    abut_indices due;
    ABUT_ARRAY(batch) batches;
} solver;

/* A time at which some bodies are due: they stand at that time, and their contacts have just been found. */
typedef struct event {
    solver *self;
    uint64_t now;
    uint32_t level; /* of the longest span that the detection covers */
    const abut_keyed *pairs;
    size_t pair_count;
    manifold *manifolds;
    size_t manifold_count;
} event;

/* Some of an event's bodies and manifolds, by their numbers. */
typedef struct island {
    uint32_t *bodies, *manifolds;
    size_t body_count, manifold_count;
    double longest;      /* s: the span for which its pairs have looked ahead */
    bool meets_obstacle; /* one that moves */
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
} span;

/* What the two methods have in common. All that they allocate is scratch memory. */
typedef struct span_method {
    /* Changes the bodies' velocities by one wave of impacts, and adds to the contacts' forces. */
    void (*impact)(const span *wave);
    /* Returns what the others work on. */
    void *(*begin)(const span *work);
    /* Takes some sub-steps under the solver's present accelerations. */
    void (*advance)(void *data, uint32_t substeps);
    /* Adds to the contacts' forces, and sets their memory. */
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
static inline double seconds_to_horizon(const event *at)
{
    return seconds_of(at->self, span_end(at->now, at->level) - at->now);
}

static inline abut_vec3 body_position(const body *own)
{
    return own->state ? own->state->x[own->index] : abut_zero();
}

static inline abut_vec3 body_velocity(const body *own)
{
    return own->state ? own->state->v[own->index] : abut_zero();
}

static inline abut_vec3 body_spin(const body *own)
{
    return own->state && own->state->rigid ? own->state->v[own->state->count + own->index] : abut_zero();
}

static inline void body_set_velocities(const body *own, abut_vec3 v, abut_vec3 spin)
{
    own->state->v[own->index] = v;
    if (own->state->rigid)
        own->state->v[own->state->count + own->index] = spin;
}

static inline kinematics body_motion(const body *own)
{
    return (kinematics){body_position(own), body_velocity(own), body_spin(own)};
}

/* Of the body's matter at a point of the world. */
static inline abut_vec3 velocity_at(const kinematics *own, abut_vec3 at)
{
    return abut_add(own->v, abut_cross(own->spin, abut_sub(at, own->x)));
}

/* The speed at which a contact's gap shrinks. */
static inline double closing_speed(const kinematics *a, const kinematics *b, const abut_contact *contact)
{
    return abut_dot(abut_sub(velocity_at(a, contact->on_a), velocity_at(b, contact->on_b)), contact->normal);
}

/* By forces other than those of contacts: half 0 is the linear one, and half 1 the angular. */
static inline abut_vec3 body_acceleration(const solver *self, const body *own, uint32_t half)
{
    const abut_state *state = own->state;
    return half == 0 || state->rigid ? self->acceleration[state->solver.slot + half * state->count + own->index]
                                     : abut_zero();
}

/* Whether its spin changes as it turns freely. */
static inline bool body_tumbles(const body *own)
{
    return !own->round && !abut_state_is_projected(own->state, own->state->count + own->index);
}

static inline bool side_moves(const span *work, const manifold *own, uint32_t side)
{
    return work->bodies[own->body[side]].moves && !own->held[side];
}

/* The spin of two bodies that turn as one, like a box on a turntable; otherwise zero. Their contacts turn with them. */
static inline abut_vec3 common_spin(abut_vec3 a, abut_vec3 b)
{
    return 25 * abut_square(abut_sub(a, b)) < abut_square(a) ? abut_lerp(a, b, 0.5) : abut_zero();
}

/* bodies.c */
/* Refuses those of the system's states and models that are not rigid bodies. */
void bodies_check(const solver *self, abut_state *const *states, size_t count, abut_model *const *models,
                  size_t model_count);
/* Lists the system's bodies, at the start and after edits. */
void bodies_enrol(solver *self);
/* At the start of a step: tells the bodies that move from the obstacles, and notes their motions. */
void bodies_classify(solver *self);
/* Marks those that are `driven`. */
void bodies_find_driven(solver *self);
/* The inverse of a body's mass (half 0) or inertia (half 1), within the directions that its constraints leave free. */
abut_mat3 body_inverse(const body *own, uint32_t half);
/* Puts the obstacles that move where they are at this time. */
void obstacles_pose(const solver *self, uint64_t time);

/* travel.c */
/* Measures the proxies that are new, and finds the bodies of all. */
void travel_measure(solver *self);
/* The integrator's forecast. */
void travel_forecast(void *data, abut_travel *travels, double h);
/* Sets the travels of a body's proxies for the coming h seconds, from its noted motion. */
void travel_set(const solver *self, uint32_t id, double h);

/* manifolds.c: groups the contacts of the touches. */
void manifolds_find(event *at, const abut_touch *touches, size_t count);

/* schedule.c: takes a step. */
void schedule_run(solver *self);

/* islands.c */
/* Plans the due bodies and puts them in batches. False after an error. */
bool islands_plan(const event *at);
/* Disjoint sets of an island's bodies, which go by their `place`. */
uint32_t *island_sets(const solver *self, const island *whole);
/* Makes an island of each set, with its bodies in the same order, and sets each body's `place` to its island. A whole
 * that lists no manifolds has all of the event's. */
island *island_split(const event *at, const island *whole, uint32_t *sets, size_t *count);

/* batches.c */
void batches_fill(const planning *work);

/* pace/choice.c */
/* Chooses an island's span, sub-step and method. It may reorder its bodies and drop manifolds. [any worker] */
plan pace_choose(const event *at, island *own);
/* The solver's `spring_substep` for this step. */
double pace_spring_substep(const solver *self);
/* A manifold whose bodies are being forced through each other, or NULL. */
const manifold *pace_find_crush(const event *at, const island *own);

/* sleep.c */
/* Once a step: counts for how long each body has been slow. */
void sleep_count(const solver *self);
/* Whether the island has come to rest, and may stay so. [any worker] */
bool sleep_allowed(const event *at, const island *own);
/* Stops the bodies, whose contacts go on bearing what they bore. */
void sleep_through(const span *work);

/* groups.c: advances a batch's bodies to this time, which is its end unless another body has interrupted it. */
void groups_solve(solver *self, const batch *own, uint64_t time);

/* rolling.c: moves the contacts of smooth bodies to where they will have rolled by the middle of the span. */
void rolling_advance(const span *work);

/* impacts.c */
/* The least speed at which a contact may part in an impact. It is positive only if the contact bounces. */
double parting_speed(const span *work, const manifold *own, const abut_contact *contact);
/* Changes the bodies' velocities by the span's impacts. */
void impacts_run(const span *work, const span_method *by);

#endif
