/* A system is the set of states that one integrator advances in one step. These functions are what integrators and
 * linear solvers are written with. Vectors hold the slots of the system's roots, one state after another. [any worker,
 * one for each system] */
#pragma once

#include <abut/constraint.h>
#include <abut/response.h>

typedef ABUT_ARRAY(abut_state *) abut_states; /* a list of states */

/* A penalty contact within a system. A side that the system does not move is fixed as it was at detection. */
typedef struct abut_penalty {
    abut_bond *bond;
    bool moves_a, moves_b;
    double distance;            /* m: the bond's, less what such sides add to (b - a) . normal */
    abut_vec3 outside_velocity; /* m/s: what they, and moving surfaces, add to b's velocity less a's */
    abut_vec3 outside_spin;     /* rad/s: the same for the spins */
} abut_penalty;

/* One end of an abut_spring. */
typedef struct abut_spring_end {
    abut_anchor anchor;
    bool moves;     /* with the system; otherwise it stays as below */
    abut_vec3 x, v; /* at the start of the step */
} abut_spring_end;

/* A spring between one pair of points of an abut_interaction. */
typedef struct abut_spring {
    const abut_component *interaction;
    uint32_t index;
    abut_spring_end a, b;
} abut_spring;

/* The states of a system that are not wholly at rest. The core does no work for the others. */
typedef struct abut_activity {
    abut_states roots, mapped;
    size_t work;  /* about how many points they have */
    bool bounded; /* the integrator has seen that the points which it has moved lie within ABUT_MAX_LENGTH */
} abut_activity;

/* The states that one integrator advances together, with the contacts and springs that act on them. */
struct abut_system {
    uint32_t index; /* among the scene's integrators */
    abut_component *integrator, *linear_solver;
    abut_states roots;
    abut_states mapped; /* those driven by the roots */
    size_t slots;
    size_t grain; /* the slots that one task should take in a loop over a vector; it depends on the states alone */
    ABUT_ARRAY(abut_penalty) penalties; /* this step's */
    ABUT_ARRAY(abut_spring) springs;
    bool disturbed; /* abut_system_update_mapped has moved the mapped states in this step */
    bool fresh;     /* its solvers have not run before: the first step, or a group made for this one */
    /* s: not 0 under an integrator that iterates to the end of a step this long, with v = (x - x_start) / that step.
     * Forces are then evaluated at many trial states, so they must keep no history in `add`. Their stiffness should
     * include their dampers, and be negative semidefinite. */
    double newton_step;
    /* s: not 0 while a linearly implicit integrator evaluates forces. It adds this times K v to them. */
    double lookahead;
    double step;                   /* s: the length of that integrator's step */
    const abut_activity *activity; /* NULL, unless the scene's only integrator sets it, and keeps it up to date */
};

/* A damper in N s/m, split for the integrator that is evaluating forces. */
typedef struct abut_damper {
    double damping;   /* N s/m: the part to put in the force */
    double stiffness; /* N/m: the part to put in the stiffness */
} abut_damper;

/* Splits a damper that is parallel to a spring of this stiffness, on points with `mass` kg for each such damper. Under
 * a linearly implicit integrator it stays explicit as far as that is stable, as SOFA's does throughout. The rest goes
 * into the stiffness, from which the lookahead puts it back into the force. `system` may be NULL. */
static inline abut_damper abut_damper_split(const abut_system *system, double damping, double stiffness, double mass)
{
    abut_damper split = {damping, 0};
    if (system && system->newton_step > 0) {
        split.stiffness = damping / system->newton_step;
    } else if (system && system->lookahead > 0) {
        split.damping = abut_min(damping, (system->lookahead - system->step / 2) * stiffness + mass / system->step);
        split.stiffness = (damping - split.damping) / system->lookahead;
    }
    return split;
}

/* The `newton_step` of the system that advances a state. Whether it is 0 is settled once the scene is loaded. */
static inline double abut_state_newton_step(const abut_state *state)
{
    return state->root->solver.system ? state->root->solver.system->newton_step : 0;
}

/* Allocates a vector of the system's slots in scratch memory. Its values are not set. */
ABUT_TOOLKIT abut_vec3 *abut_system_vector(const abut_system *system);
/* Copies the roots' velocities to v. */
ABUT_TOOLKIT void abut_system_get_velocity(const abut_system *system, abut_vec3 *v);
/* Sets the roots' velocities from v. */
ABUT_TOOLKIT void abut_system_set_velocity(abut_system *system, const abut_vec3 *v);
/* Moves the roots by h times `rate`. */
ABUT_TOOLKIT void abut_system_advance(abut_system *system, double h, const abut_vec3 *rate);
/* Imposes the constraints and updates the mapped states, as is needed before forces are evaluated again. */
ABUT_TOOLKIT void abut_system_update_mapped(abut_system *system);
/* Projects each slot of a vector onto the directions that the projective constraints allow. */
ABUT_TOOLKIT void abut_system_project(const abut_system *system, abut_vec3 *change);
/* Adds s x to y, for two of the system's vectors. */
ABUT_TOOLKIT void abut_system_madd(const abut_system *system, abut_vec3 *y, double s, const abut_vec3 *x);

/* The roots' positions, in scratch memory. */
typedef struct abut_poses {
    abut_vec3 *x;
    abut_quat *q;
} abut_poses;

/* Copies the roots' poses to scratch memory. */
ABUT_TOOLKIT abut_poses abut_system_save(const abut_system *system);
/* Puts the roots back at poses from abut_system_save. */
ABUT_TOOLKIT void abut_system_restore(abut_system *system, abut_poses poses);

/* Sets f to the force of the present state: weight, loads, force fields, springs and gyroscopic torques. The last are
 * averaged over the coming `span` seconds, which keeps a one-stage method from gaining energy. Each contact's force
 * grows by `weight` times its own. */
ABUT_TOOLKIT void abut_system_force(abut_system *system, double span, double weight, abut_vec3 *f);
/* A `span` for abut_system_force that leaves the gyroscopic torques out. */
#define ABUT_NO_GYROSCOPE (-1.0)
/* Turns a force into the acceleration that the constraints allow. Points without mass get none. */
ABUT_TOOLKIT void abut_system_accelerate(abut_system *system, abut_vec3 *f);

/* The fastest rates at which a system's force fields and springs act, which limit an explicit step. */
typedef struct abut_rates {
    double square_frequency; /* 1/s^2 */
    double damping;          /* 1/s */
} abut_rates;

/* Measures a system's rates at the present state, by perturbations that are small beside `length`. A rate below `slow`,
 * in 1/s, is only estimated, which is faster. */
ABUT_TOOLKIT abut_rates abut_system_rates(abut_system *system, double length, double slow);

/* The matrix mass_factor M + stiffness_factor K, with K = df/dx. It lives in scratch memory. */
typedef struct abut_operator {
    const abut_system *system;
    double mass_factor, stiffness_factor;
    abut_mat3 **inertia; /* for each root of frames, in the axes of the world */
    abut_row *rows;      /* of penalty contacts and springs: each adds -stiffness J^T J to K */
    size_t row_count;
    struct abut_piece *pieces; /* the parts of a product */
    size_t piece_count;
    abut_vec3 *coupled; /* a buffer for the terms of a product that couple states; NULL if there are none */
} abut_operator;

/* As abut_system_force with a weight of 1, and also evaluates K. The caller sets the two factors. */
ABUT_TOOLKIT abut_operator abut_system_linearise(abut_system *system, double span, abut_vec3 *f);
/* Sets y to P A x, where P is abut_system_project, and returns x . y. */
ABUT_TOOLKIT double abut_operator_apply(const abut_operator *matrix, const abut_vec3 *x, abut_vec3 *y);
/* Receives one 3x3 block of a matrix. What it takes from scratch memory is soon released. */
typedef void abut_block_sink(void *data, uint32_t row, uint32_t column, const abut_mat3 *block);
/* Passes P A P to `add` as blocks with row <= column. Blocks with the same row and column add up. */
ABUT_TOOLKIT void abut_operator_blocks(const abut_operator *matrix, abut_block_sink *add, void *data);
/* Adds to f the change in the springs' forces while bodies outside the system move for `span` seconds. */
ABUT_TOOLKIT void abut_operator_add_outside(const abut_operator *matrix, double span, abut_vec3 *f);
/* Adds to each contact's force its change while all bodies move for `span` seconds, the system's at velocity v. */
ABUT_TOOLKIT void abut_operator_report(const abut_operator *matrix, double span, const abut_vec3 *v);
