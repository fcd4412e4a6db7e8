/* Integrators advance states through time, and linear solvers serve the implicit ones. system.h has the operations
 * that both are written with. A step h is in s. [in a call] */
#pragma once

#include <abut/system.h>
#include <abut/travel.h>

/* The equations of motion that an integrator follows. */
typedef enum abut_equations {
    /* SOFA's conventions, to which its scenes are tuned: a prescribed path may lag by a step, and an integrator hides
     * any other in its subtree. */
    ABUT_SOFA_EQUATIONS,
    /* Newton's and Euler's: inertia rotates with each frame, prescribed paths are met at the end of each step, and a
     * body without mass is kinematic. Integrators in its subtree keep their own nodes, unless it solves contacts. */
    ABUT_NEWTON_EULER
} abut_equations;

/* The interface of time integrators. Each advances the states in its node's subtree as one system. */
#define ABUT_INTEGRATOR_ID "abut.integrator/1"
/* The functions of a time integrator. */
typedef struct abut_integrator {
    size_t size;
    bool implicit; /* it needs a linear solver */
    /* Advances x and v by h seconds. [any worker, one for each system] */
    void (*step)(void *self, abut_system *system, double h);
    /* Optional. The fraction of h times the step's change of velocity that goes into the positions; by default 1. */
    double (*reach)(const void *self);
    /* Optional. Called once, when the scene is loaded, with the integrator's system. It may report errors. */
    void (*start)(void *self, abut_system *system);
    abut_equations equations;
    /* It enforces hard contacts (ABUT_BY_MULTIPLIER) within `step`, so the scene needs no constraint solver. It must be
     * the scene's only integrator. */
    bool solves_contacts;
    /* Optional, for one that solves contacts. Called before the loop's detection, to bound how each proxy will move in
     * the next h seconds; see travel.h. Without it the loop leaves all detection to `step`. */
    void (*forecast)(void *self, abut_travel *travels, double h);
    /* Optional, under SOFA's equations: whether the inertia of its frames rotates with them all the same. */
    bool (*rotates_inertia)(const void *self);
    bool solves_joints; /* it enforces the rigid joints of joint.h; otherwise a scene that has one is refused */
    /* For one that calls abut_scene_rest. Wakes a point of a root, all its points for ABUT_NONE, or everything for a
     * NULL root. If `disturbed`, something else has changed its motion or its support, and it should not rest again at
     * once.
     */
    void (*wake)(void *self, const abut_state *root, size_t index, bool disturbed);
} abut_integrator;

/* The functions of a component that is an integrator. */
static inline const abut_integrator *abut_integrator_of(const abut_component *component)
{
    return (const abut_integrator *)component->type->functions;
}

/* Whether an integrator runs the detection itself. */
static inline bool abut_integrator_detects(const abut_component *component)
{
    return abut_integrator_of(component)->solves_contacts && !abut_integrator_of(component)->forecast;
}

/* Whether the integrators in this one's subtree advance their own nodes. Otherwise they have no effect. */
static inline bool abut_integrator_nests(const abut_component *component)
{
    return abut_integrator_of(component)->equations == ABUT_NEWTON_EULER &&
           !abut_integrator_of(component)->solves_contacts;
}

/* Whether an integrator follows ABUT_NEWTON_EULER. */
static inline bool abut_is_newton_euler(const abut_component *integrator)
{
    return abut_integrator_of(integrator)->equations == ABUT_NEWTON_EULER;
}

#define ABUT_LINEAR_SOLVER_ID "abut.linear_solver/1" /* the interface whose functions are an abut_linear_solver */

/* The functions of a linear solver. */
typedef struct abut_linear_solver {
    size_t size;
    /* Solves P A x = b for the operator A, where P keeps the changes that the constraints allow, and P b = b. */
    void (*solve)(void *self, const abut_operator *matrix, const abut_vec3 *b, abut_vec3 *x);
    /* Optional. Solves in place with the last matrix, for three right sides at once: the columns of each slot's block.
     * Only the `wanted` slots need be right, and only as far as P keeps them. [any worker] */
    void (*solve_again)(const void *self, abut_mat3 *sides, const uint32_t *wanted, size_t count);
} abut_linear_solver;
