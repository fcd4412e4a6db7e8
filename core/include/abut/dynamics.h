/* Animation loops, and the solvers that they call: constraint solvers, corrections and continuous collision detection.
 * A step h is in s. [in a call] */
#pragma once

#include <abut/constraint.h>
#include <abut/force.h>
#include <abut/groups.h>
#include <abut/integrator.h>
#include <abut/medium.h>

/* The interface of listeners, which are called at the start of every step, in document order. */
#define ABUT_LISTENER_ID "abut.listener/1"

/* The functions of a listener. */
typedef struct abut_listener {
    size_t size;
    /* Returns true if it has moved a state, which it must have marked as `scripted`. */
    bool (*begin_step)(void *self);
    /* Optional. Called once, when all else is loaded; it too may move such a state. */
    void (*start)(void *self);
} abut_listener;

/* The interface of constraint corrections, which give a state's compliance; see abut_state_take_correction. */
#define ABUT_CORRECTION_ID "abut.correction/1"

/* Multipliers y, with Jacobian J and the correction's compliance K, change the state by factors of K J^T y. */
typedef struct abut_correction_factors {
    double position, velocity;
    double solve;          /* the factor that the solver assumes */
    double impulse;        /* N s for each unit of y */
    double regularisation; /* added to the diagonal of its rows */
} abut_correction_factors;

/* The functions of a constraint correction. */
typedef struct abut_correction {
    size_t size;
    /* For a step of h seconds, whose constraints are written in velocities or else in positions. */
    abut_correction_factors (*factors)(const void *self, double h, bool in_velocities);
    /* K's block for one slot. NULL if K is the inverse of the system's last matrix, by its solver's solve_again. */
    abut_mat3 (*compliance)(const void *self, size_t slot, double h);
} abut_correction;

#define ABUT_CONSTRAINT_SOLVER_ID "abut.constraint_solver/1" /* the interface of abut_constraint_solver */

/* The functions of a constraint solver. */
typedef struct abut_constraint_solver {
    size_t size;
    abut_response_kind kind; /* the contact constraints that it enforces */
    /* On entry each root is where the step began, with its free velocity and its free_x. On return it is where the
     * step ends, and each contact has its force. */
    void (*solve)(void *self, abut_scene *scene, double h, bool in_velocities);
} abut_constraint_solver;

/* The interface of continuous collision detection, which keeps bodies from tunnelling within a step. A pipeline gets
 * the first in or below its node, or with continuous="1" the default. */
#define ABUT_CCD_ID "abut.ccd/1"

/* The functions of continuous collision detection. */
typedef struct abut_ccd {
    size_t size;
    /* Called once, when the pipeline is ready. */
    void (*start)(void *self, abut_scene *scene);
    /* Called in each step, before anything moves. */
    void (*begin)(void *self);
    /* Called when all has moved for h seconds. It may change the roots, and returns the number of impacts resolved. */
    size_t (*enforce)(void *self, double h);
} abut_ccd;

/* For abut_ccd's `enforce`: records that two elements have collided, and the second has taken this impulse in N s. The
 * impact joins the contacts that the step reports. */
ABUT_API void abut_note_impact(const abut_pair *pair, const abut_hit *hit, abut_vec3 impulse);

#define ABUT_LOOP_ID "abut.loop/1" /* the interface whose functions are an abut_loop */

/* The functions of an animation loop, which orders the stages of a step. */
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
    bool chooses_stiffness; /* it offers contact laws one; see abut_law_pair */
    /* Optional, for a loop whose contacts have a history that a saved medium needs. Gives `sink` each contact that this
     * rank knows, and returns the speed for which the loop has chosen the stiffness. [together] */
    double (*list_held)(void *self, abut_held_sink *sink, void *data);
} abut_loop;

/* Whether a root's prescribed paths give it its velocity before each step, and its pose at the end of that step. */
ABUT_API bool abut_state_is_on_time(const abut_state *root);

/* The attribute `cfl`, for a loop whose struct starts with that Courant number. */
ABUT_API const abut_attribute abut_cfl_attributes[];
/* A `longest_step` for a loop with abut_cfl_attributes: the step that the CFL condition allows. */
ABUT_API double abut_cfl_step(void *self, const abut_scene *scene);

/* Runs the collision pipeline on the present state: contacts, contact constraints and groups. A penalty contact joins a
 * system's `penalties`, or, outside every integrator, is evaluated now and added to its states' `load`. */
ABUT_API void abut_scene_collide(abut_scene *scene);
/* Steps every group by its integrator, on all workers. */
ABUT_API void abut_scene_integrate(abut_scene *scene, double h);
/* As abut_scene_integrate, but x and q stay: each root gets its free velocity, and its `free_x` and `free_q`. */
ABUT_API void abut_scene_move_freely(abut_scene *scene, double h);
/* The states that no mapping drives, and the total of their slots. */
ABUT_API abut_state *const *abut_scene_roots(const abut_scene *scene, size_t *count, size_t *slots);
