/* The interfaces of mechanics, and the services with which a loop makes a step. Forces are in N, and a step h in s. [in
 * a call] */
#ifndef ABUT_DYNAMICS_H
#define ABUT_DYNAMICS_H

#include <abut/stress.h>
#include <abut/system.h>
#include <abut/travel.h>

/* A force field within one state, which it takes with abut_state_take_force. [any worker, one for each state] */
#define ABUT_FORCE_ID "abut.force/1"

typedef struct abut_force {
    size_t size;
    /* Adds the force of the present x and v to the state's slots. When stiffness is not NULL, also adds df/dx to it. */
    void (*add)(void *self, abut_vec3 *force, const abut_stiffness *stiffness);
    /* Optional. Called before each step, when no state is moving, so that it may read others. [one thread] */
    void (*begin_step)(void *self);
    /* Optional, for a force that acts only at times. The greatest stiffness that it can have at a point, in N/m. */
    double (*stiffest)(const void *self);
    /* Optional, for finite elements. Returns them and, unless `cauchy` is NULL, sets the mean Cauchy stress of each at
     * the present x: in Pa, in the axes of the world, with tension positive. It keeps no history. [in a call] */
    abut_cells (*stress)(const void *self, abut_mat3 *cauchy);
} abut_force;

/* Whether a force field's functions have `stress`. */
static inline bool abut_force_has_stress(const abut_force *functions)
{
    return functions->size > offsetof(abut_force, stress) && functions->stress;
}

/* Point i[k] of a with point j[k] of b, for each k below count. */
typedef struct abut_point_pairs {
    abut_state *a, *b;
    size_t count;
    const uint32_t *i, *j;
} abut_point_pairs;

/* The force on the first of two points, and its derivative by their separation: `along` the unit axis, and `across`. */
typedef struct abut_spring_force {
    abut_vec3 force, axis;
    double along, across;
    double damping; /* N s/m: of a damper along the axis that is in `force` and not in `along` */
} abut_spring_force;

/* Forces between points that may be of two states. */
#define ABUT_INTERACTION_ID "abut.interaction/1"

typedef struct abut_interaction {
    abut_force within; /* for the points that it leaves out of `pairs`, if it has taken their state */
    abut_point_pairs (*pairs)(const void *self);
    /* For pair k, given the second point's position and velocity less the first's. [any worker] */
    abut_spring_force (*evaluate)(const void *self, size_t k, abut_vec3 span, abut_vec3 rate);
} abut_interaction;

/* Pairs of points that a constraint solver holds together. The component's struct starts with an abut_joints. */
#define ABUT_JOINTS_ID "abut.joints/1"

typedef struct abut_joints {
    abut_point_pairs pairs;
    /* For each pair, where the second point stays relative to the first; with `turn`, then also by what angles. */
    const abut_vec3 *offset;
    const abut_quat *turn; /* between frames, the second's orientation in the first; NULL to leave them free */
    abut_vec3 *memory;     /* for each pair, where the solver keeps its first guess; NULL to start from no force */
    double caution;        /* the part of each correction that a sweep leaves undone, from 0 to 1 */
} abut_joints;

/* Called at the start of every step, in document order. */
#define ABUT_LISTENER_ID "abut.listener/1"

typedef struct abut_listener {
    size_t size;
    /* Returns true if it has moved a state, which it must have marked as `scripted`. */
    bool (*begin_step)(void *self);
    /* Optional. Called once, when all else is loaded; it too may move such a state. */
    void (*start)(void *self);
} abut_listener;

/* A projective constraint adds itself to its state's `constraints` while loading. Any function may be NULL. */
#define ABUT_CONSTRAINT_ID "abut.constraint/1"

typedef struct abut_constraint {
    size_t size;
    /* Calls abut_state_add_projection, before each step. Where abut_state_is_on_time, a constraint that moves a point
     * also gives it the velocity that takes it to where it will be after abut_scene_dt. */
    void (*project)(void *self);
    /* Sets positions or velocities: once after loading, and whenever they have been integrated. */
    void (*impose)(void *self);
    /* The greatest speed that it will ever give to a place within `reach` metres of one of its points. */
    double (*top_speed)(const void *self, double reach);
} abut_constraint;

/* An integrator advances every state in its node's subtree as one system, and hides the integrators below. */
#define ABUT_INTEGRATOR_ID "abut.integrator/1"

typedef struct abut_integrator {
    size_t size;
    bool implicit; /* needs a linear solver */
    /* Advances x and v by h seconds. [any worker, one for each system] */
    void (*step)(void *self, abut_system *system, double h);
    /* The part of h times the step's change of velocity that the step adds to the positions. NULL stands for 1. */
    double (*reach)(const void *self);
    /* Optional. Called once, when the scene is loaded, with its own system. It may report errors. */
    void (*start)(void *self, abut_system *system);
    /* It follows the mechanics of rigid bodies, not SOFA's equations: inertia turns, paths are on time, and it enforces
     * multipliers itself, from the touches. It must be the scene's only integrator. */
    bool rigid;
    /* Its inertia turns and its paths are on time too, but integrators below it keep their own subtrees. */
    bool outermost;
    /* Its velocities lie between its steps, so a host's push reaches it as an impulse. It keeps absent points still. */
    bool staggered;
    /* Optional, for the scene's only integrator. Called before a detection, to set the travels of the proxies that will
     * move in the coming h seconds; see travel.h. It keeps bodies apart itself, so it gets no guard unless the scene
     * names one. The array is the same in every call. */
    void (*forecast)(void *self, abut_travel *travels, double h);
    /* For a `rigid` one: it runs the detection itself, within `step`, so the loop does not. */
    bool detects;
} abut_integrator;

/* Whether an integrator's functions have `detects` set. */
static inline bool abut_integrator_detects(const abut_integrator *functions)
{
    return functions->size > offsetof(abut_integrator, detects) && functions->detects;
}

/* Whether an integrator is one of Abut's own solvers, which follow mechanics where SOFA's integrators follow SOFA. */
static inline bool abut_is_own_solver(const abut_component *integrator)
{
    const abut_integrator *functions = (const abut_integrator *)integrator->type->functions;
    return functions->rigid || functions->outermost;
}

#define ABUT_LINEAR_SOLVER_ID "abut.linear_solver/1"

typedef struct abut_linear_solver {
    size_t size;
    /* Solves P A x = b for the operator A, where P keeps the changes that the constraints allow, and P b = b. */
    void (*solve)(void *self, const abut_operator *matrix, const abut_vec3 *b, abut_vec3 *x);
    /* Optional. Solves in place with the last matrix, for three right sides at once: the columns of each slot's block.
     * Only the `wanted` slots need be right, and only as far as P keeps them. [any worker] */
    void (*solve_again)(const void *self, abut_mat3 *sides, const uint32_t *wanted, size_t count);
} abut_linear_solver;

/* Joins systems whose bodies touch, for one step. */
#define ABUT_GROUP_MANAGER_ID "abut.group_manager/1"

typedef struct abut_group {
    uint32_t leader;                            /* the lowest system in the group */
    abut_component *integrator, *linear_solver; /* the leader's entry names those of the whole group */
} abut_group;

typedef struct abut_group_manager {
    size_t size;
    /* groups[s] starts as system s alone, with its own solvers. Each link names two systems that touch. */
    void (*group)(void *self, abut_group *groups, size_t count, const abut_overlap *links, size_t link_count);
} abut_group_manager;

/* How a state answers constraint forces. A correction makes itself its state's `correction` while loading. */
#define ABUT_CORRECTION_ID "abut.correction/1"

/* Multipliers y, with Jacobian J and the correction's compliance K, change the state by factors of K J^T y. */
typedef struct abut_correction_factors {
    double position, velocity;
    double solve;          /* the factor that the solver assumes */
    double impulse;        /* N s for each unit of y */
    double regularisation; /* added to the diagonal of its rows */
} abut_correction_factors;

typedef struct abut_correction {
    size_t size;
    /* For a step of h seconds, whose constraints are written in velocities or else in positions. */
    abut_correction_factors (*factors)(const void *self, double h, bool in_velocities);
    /* K's block for one slot. NULL if K is the inverse of the system's last matrix, by its solver's solve_again. */
    abut_mat3 (*compliance)(const void *self, size_t slot, double h);
} abut_correction;

#define ABUT_CONSTRAINT_SOLVER_ID "abut.constraint_solver/1"

typedef struct abut_constraint_solver {
    size_t size;
    abut_response_kind kind; /* the bonds that it enforces */
    /* On entry each root is where the step began, with its free velocity and its free_x. On return it is where the
     * step ends, and each contact has its force. */
    void (*solve)(void *self, abut_scene *scene, double h, bool in_velocities);
} abut_constraint_solver;

/* Keeps bodies from passing through each other within a step. A pipeline gets the first in or below its node, or
 * with continuous="1" the default. */
#define ABUT_CCD_ID "abut.guard/1"

typedef struct abut_ccd {
    size_t size;
    /* Called once, when the pipeline is ready. */
    void (*start)(void *self, abut_scene *scene);
    /* Before anything moves. */
    void (*begin)(void *self);
    /* When all has moved for h seconds. It may change the roots, and returns how many impacts it has dealt with. */
    size_t (*enforce)(void *self, double h);
} abut_ccd;

/* For a guard's `enforce`: two elements have met, and the second has taken this impulse in N s. It joins the contacts
 * that the step reports. */
ABUT_API void abut_note_impact(const abut_pair *pair, const abut_hit *hit, abut_vec3 impulse);

#define ABUT_LOOP_ID "abut.loop/1"

typedef struct abut_loop {
    size_t size;
    /* NULL if the loop enforces responses of this kind; otherwise what the scene must change. */
    const char *(*lacks)(const void *self, abut_response_kind kind);
    /* Makes one step of h seconds. The core then imposes the constraints, updates mapped states and advances time. */
    void (*step)(void *self, abut_scene *scene, double h);
    /* Optional. Called once, when the pipeline is ready. It may report errors. */
    void (*start)(void *self, abut_scene *scene);
    /* Optional. The longest step that the present state allows. The core makes a longer one in parts. */
    double (*longest_step)(void *self, const abut_scene *scene);
    /* It needs the motion that paths prescribe during the step. SOFA's default loop has them a step late. */
    bool on_time;
} abut_loop;

/* Whether the paths of a root give it its velocity before each step, and its place at the end of that step. */
ABUT_API bool abut_state_is_on_time(const abut_state *root);

/* For a loop whose struct starts with its constant: the attribute `cfl`, and the `longest_step` that it asks for. */
ABUT_API const abut_attribute abut_cfl_attributes[];
ABUT_API double abut_cfl_step(void *self, const abut_scene *scene);

/* Runs the collision pipeline on the present state: contacts, bonds and groups. A bond that acts by force joins a
 * system's `springs`, or, outside every integrator, is evaluated now and added to its states' `load`. */
ABUT_API void abut_scene_collide(abut_scene *scene);
/* Steps every group by its integrator, on all workers. */
ABUT_API void abut_scene_integrate(abut_scene *scene, double h);
/* The same, but positions stay: each root gets its free velocity, and its new position goes to free_x and free_q. */
ABUT_API void abut_scene_move_freely(abut_scene *scene, double h);
/* The states that no mapping drives, and the total of their slots. */
ABUT_API abut_state *const *abut_scene_roots(const abut_scene *scene, size_t *count, size_t *slots);

#endif
