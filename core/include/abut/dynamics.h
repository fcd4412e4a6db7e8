/* The interfaces of mechanics, and the services with which a loop makes a step. */
#ifndef ABUT_DYNAMICS_H
#define ABUT_DYNAMICS_H

#include <abut/system.h>

/* A force field adds itself to its state's `forces` while loading. [any worker, one for each state] */
#define ABUT_FORCE_ID "abut.force/1"

typedef struct abut_force {
    size_t size;
    /* Adds the force of the present x and v to the state's slots. When stiffness is not NULL, also adds df/dx to the
     * blocks that were asked for with abut_state_couple. */
    void (*add)(void *self, abut_vec3 *force, abut_matrix *stiffness);
} abut_force;

/* A projective constraint adds itself to its state's `constraints` while loading. Either function may be NULL. */
#define ABUT_CONSTRAINT_ID "abut.constraint/1"

typedef struct abut_constraint {
    size_t size;
    /* Calls abut_state_hold, before each step. */
    void (*hold)(void *self);
    /* Sets positions or velocities: once after loading, and whenever they have been integrated. */
    void (*impose)(void *self);
} abut_constraint;

/* An integrator advances every state in its node's subtree as one system, and hides the integrators below. */
#define ABUT_INTEGRATOR_ID "abut.integrator/1"

typedef struct abut_integrator {
    size_t size;
    bool implicit; /* needs a linear solver */
    /* Advances x and v by h seconds. [any worker, one for each system] */
    void (*step)(void *self, abut_system *system, double h);
} abut_integrator;

#define ABUT_LINEAR_SOLVER_ID "abut.linear_solver/1"

typedef struct abut_linear_solver {
    size_t size;
    /* Solves P A x = b for the operator A, where P keeps the changes that the constraints allow, and P b = b. */
    void (*solve)(void *self, const abut_operator *matrix, const abut_vec3 *b, abut_vec3 *x);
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
    double solve;   /* the factor that the solver assumes */
    double impulse; /* N s for each unit of y */
} abut_correction_factors;

typedef struct abut_correction {
    size_t size;
    /* For a step of h seconds, whose constraints are written in velocities or else in positions. */
    abut_correction_factors (*factors)(const void *self, double h, bool in_velocities);
    /* K's block for one slot. */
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

#define ABUT_LOOP_ID "abut.loop/1"

typedef struct abut_loop {
    size_t size;
    /* NULL if the loop enforces responses of this kind; otherwise what the scene must change. */
    const char *(*lacks)(const void *self, abut_response_kind kind);
    /* Makes one step of h seconds. The core then imposes the constraints, updates mapped states and advances time. */
    void (*step)(void *self, abut_scene *scene, double h);
} abut_loop;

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
