/* A linkage is all the joints of joint.h in a scene, as a linear problem for one sub-step. With it an integrator
 * enforces them among forces and contacts of its own. [in a call, one worker]
 *
 * Forces act along the rows at the start of the sub-step, and aim at the constraints at its end, as in SHAKE (Ryckaert,
 * Ciccotti and Berendsen 1977). The rows are factorised, so closed loops and large mass ratios cost no iterations.
 * Pairs of vectors and of matrices are linear and then angular, in the axes of the world. */
#pragma once

#include <abut/joint.h>
#include <abut/scene.h>

/* A point of a root that some joint holds. */
typedef struct abut_linkage_body {
    abut_state *root;
    uint32_t index;
    double mass, radius; /* kg, and m: its radius of gyration. Either may be 0 */

    /* Set by the integrator. */
    abut_motion start, end;  /* at the start of the sub-step, and at a guess of its end */
    abut_mat3 compliance[2]; /* how far a force and a torque move it in the sub-step; zeros if they do not */
    abut_quat facing;        /* the orientation at which that holds; abut_linkage_read makes it that of `start` */
    abut_vec3 move[2];       /* m and rad: its displacement, before and after a solve */

    abut_vec3 force[2]; /* N, and N m about its centre: what the joints exert in the last solve */
} abut_linkage_body;

/* One joint of a linkage. */
typedef struct abut_linkage_joint {
    abut_rigid_joint *of;
    const abut_component *component;
    uint32_t index;                   /* in its component */
    uint32_t body[ABUT_JOINT_BODIES]; /* ABUT_NONE for the world */
    uint32_t island;                  /* joints that share bodies have the same, and follow each other */
    uint32_t first_row, row_count;
    double coordinate; /* the joint's, at the start of the sub-step */
    double lever;      /* m: the length at which an angle counts like a displacement; 0 if it has none */
} abut_linkage_joint;

/* A row for one sub-step. Within its bounds, its force is (target - J move) / compliance. */
typedef struct abut_linkage_row {
    uint32_t joint, number; /* its joint, and its place among that one's rows */
    uint32_t count;         /* of the different bodies in J */
    uint32_t body[ABUT_JOINT_BODIES];
    abut_vec3 jacobian[ABUT_JOINT_BODIES][2];
    abut_vec3 reaction[2]; /* on the second body about its anchor, for a unit force */
    double error;          /* at the start */
    double curvature;      /* as in abut_joint_row */
    double bend;           /* what the error gains beyond J move, since bodies move on arcs */
    double base, bending;  /* the target is base - bending * bend */
    double compliance, low, high, force;
    bool hard;      /* it is a constraint, a motor or a brake, and neither a spring nor a damper */
    bool saturated; /* its force is at a bound, and so it is not solved for */
} abut_linkage_row;

/* The joints of a scene, with their bodies and their rows. */
typedef struct abut_linkage {
    ABUT_ARRAY(abut_linkage_body) bodies;
    ABUT_ARRAY(abut_linkage_joint) joints;
    ABUT_ARRAY(abut_linkage_row) rows;

    /* The Cholesky factor of the rows that are not saturated, in skyline storage. */
    abut_indices active, first_column, offset;
    abut_reals factor, solution;
} abut_linkage;

/* All the rows of joint k of a component for these poses, a pin's first. Returns their number. [any worker] */
ABUT_TOOLKIT uint32_t abut_joint_evaluate(const abut_component *component, size_t k, const abut_motion *poses,
                                          abut_joint_row *rows);

/* Gathers a loaded scene's joints. NULL if it has none. An edit outdates it. */
ABUT_TOOLKIT abut_linkage *abut_linkage_make(const abut_scene *scene);
/* Frees a linkage, which may be NULL. */
ABUT_TOOLKIT void abut_linkage_free(abut_linkage *linkage);
/* Sets each body's `start` from its state. */
ABUT_TOOLKIT void abut_linkage_read(abut_linkage *linkage);
/* Whether a joint is unbroken, and all its bodies are present. */
ABUT_TOOLKIT bool abut_linkage_holds(const abut_linkage_joint *joint);
/* As abut_joint_evaluate, at the bodies' `start`, or else at their `end`. It leaves the joint as it was. One that does
 * not hold has no rows. */
ABUT_TOOLKIT uint32_t abut_linkage_evaluate(const abut_linkage *linkage, const abut_linkage_joint *joint, bool at_end,
                                            abut_joint_row *rows);

/* How a sub-step treats the rows. */
typedef struct abut_linkage_step {
    double h, whole; /* s: the sub-step, and the step that it is part of */
    /* A hard row yields as a body would that has this many times the mass of its island. That shares the load among
     * rows that repeat each other, as in a closed loop. */
    double hardness;
    double max_closing; /* m/s: a limit on how fast a gap closes, such as one that a host has opened */
} abut_linkage_step;

/* Writes the rows for a sub-step, from the bodies' `start` and `compliance`, and the joints' last forces. */
ABUT_TOOLKIT void abut_linkage_linearise(abut_linkage *linkage, const abut_linkage_step *step);
/* Amends the rows' targets for the bodies' `end`, to which their `move` leads. Returns the greatest change in the
 * target of a hard row that acts, in radians or as a part of its joint's lever. */
ABUT_TOOLKIT double abut_linkage_aim(abut_linkage *linkage);
/* Factorises the rows for the bodies' present `compliance`. Needed before a solve, and after a pivot. */
ABUT_TOOLKIT void abut_linkage_factorise(abut_linkage *linkage);
/* Takes each body's `move` as that without joints. Finds the forces that meet the targets of the rows that are not
 * saturated, whatever their bounds, and adds their effect to `move`. */
ABUT_TOOLKIT void abut_linkage_solve(abut_linkage *linkage);
/* The same for a change of `move`: the targets count as 0, and the rows keep their forces. */
ABUT_TOOLKIT void abut_linkage_project(abut_linkage *linkage);
/* Takes `move` as the change that a sub-step has made to the bodies' displacement, and replaces what impacts and
 * corrections have added along hard rows by what following their arcs needs. */
ABUT_TOOLKIT void abut_linkage_smooth(abut_linkage *linkage);
/* After a solve: saturates the rows whose forces are out of bounds, and frees those that would leave a bound. Returns
 * whether it has changed any, and the solve must be repeated. `attempt` counts those repetitions. */
ABUT_TOOLKIT bool abut_linkage_pivot(abut_linkage *linkage, uint32_t attempt);
/* Cuts the rows' forces to their bounds, and sets the bodies' `force` from them. */
ABUT_TOOLKIT void abut_linkage_clamp(abut_linkage *linkage);
/* Factorises, solves and pivots until the bounds hold. */
ABUT_TOOLKIT void abut_linkage_enforce(abut_linkage *linkage);

/* Breaks the joints that cannot bear their rows' forces. Returns whether any has, and the sub-step must be repeated. */
ABUT_TOOLKIT bool abut_linkage_break(const abut_linkage *linkage);
/* Clears the joints' reactions, at the start of a step. */
ABUT_TOOLKIT void abut_linkage_clear(const abut_linkage *linkage);
/* Ends a sub-step that is this fraction of the step: gives the joints their forces, and adds to their reactions. */
ABUT_TOOLKIT void abut_linkage_record(abut_linkage *linkage, double part);
/* The sub-step's length times the greatest frequency at which the rows' forces would shake a body about its anchors.
 * SHAKE is unstable above 2. A result below `negligible` is only an upper bound. It overwrites `move` and `force`. */
ABUT_TOOLKIT double abut_linkage_shaking(abut_linkage *linkage, double negligible);

/* J move, for a row of a linkage. */
static inline double abut_linkage_moved(const abut_linkage *linkage, const abut_linkage_row *row)
{
    double sum = 0;
    for (uint32_t b = 0; b < row->count; b++) {
        const abut_vec3 *move = linkage->bodies.at[row->body[b]].move;
        sum += abut_dot(row->jacobian[b][0], move[0]) + abut_dot(row->jacobian[b][1], move[1]);
    }
    return sum;
}

/* The displacement at which a row has no force. */
static inline double abut_linkage_target(const abut_linkage_row *row)
{
    return row->base - row->bending * row->bend;
}
