/* Joints in the rigid solver. A joint's rows are linearised anew in every sub-step, except in soft/pins.h. Its impulses
 * act along the Jacobian at the start, and aim at the constraint at the end, as in SHAKE (Ryckaert, Ciccotti and
 * Berendsen 1977). So a mechanism keeps its energy, which a solve for velocities alone would drain. */
#pragma once

#include "rigid.h"

/* A pin's rows, and the most angular ones that can be hard and independent. */
enum { PIN_ROWS = 3, MAX_LOCKS = 3 };

/* The least part of a spring that is implicit. */
#define MIN_IMPLICIT 1e-3

/* One row for one sub-step. Its impulse is (target + push - J v) / compliance, within its bounds. */
typedef struct linear_row {
    const joint *of;
    uint32_t number;                                                 /* among the joint's rows */
    abut_vec3 linear[ABUT_JOINT_BODIES], angular[ABUT_JOINT_BODIES]; /* zero for a body that is named twice */
    abut_vec3 force, torque; /* on the second body about its anchor, for a unit impulse */
    double target;
    double push;       /* the speed that removes a hard row's error. It moves the bodies, but is not left in them */
    double compliance; /* 0 for a hard row */
    double low, high;
    double curvature;
} linear_row;

/* The poses of a span's bodies, from which its joints are linearised. */
typedef struct posing {
    const span *of;
    abut_motion *first;       /* at the start of the span */
    abut_motion *now, *ahead; /* at the start of the sub-step, and after it if nothing acted */
} posing;

/* joints.c */
/* Lists the scene's joints, at the start and after edits. */
void joints_list(solver *self);
/* At the start of a step: finds which joints act, and clears their reactions. */
void joints_classify(const solver *self);
/* Gives an island that has all the due bodies their joints. */
void joints_find_due(const solver *self, island *all);
/* Sets the poses that a joint's bodies have, and all its rows for those, a pin's first. Returns their number. */
uint32_t joint_evaluate_now(const joint *jt, abut_motion *poses, abut_joint_row *rows);

/* linkages.c: sets what is constant in each joint, in the first step after they were listed. An edit or a checkpoint
 * has restored the anchors by then. */
void linkages_measure(solver *self);

/* linearise.c */
posing posing_make(const span *of);
/* Takes the poses for a sub-step of h seconds that starts at this time in the span. */
void posing_update(const posing *poses, double time, double h);
/* Writes those of a joint's rows that act in that sub-step, and returns their number. For a wave of impacts h is 0:
 * only hard rows act then, and they keep their speeds. */
uint32_t joint_linearise(const posing *poses, const joint *jt, double h, linear_row *rows);
/* The inverse of the mass that a row would move if its bodies were free. */
double row_inverse_mass(const joint *jt, const body *bodies, const abut_joint_row *row);
/* Adds a row's impulse to its joint's reaction. Unless h is 0, it becomes the row's force too. */
void row_record(const solver *self, const linear_row *row, double impulse, double h);
/* Breaks a joint, and returns true, if it cannot bear this force. */
bool joint_breaks(const joint *jt, abut_vec3 force);
/* The frequency, in rad/s, at which a joint's last forces would shake one of its bodies about its anchor. Sub-steps
 * that do not resolve it are unstable. */
double joint_frequency(const joint *jt, const body *bodies);
/* A joint's `across` for a body whose rotation is constrained. */
double projected_across(const joint *jt, const body *rb, uint32_t side);

/* The square of joint_frequency for a given pull in N, and a stiffness in N/m across the joint. A link has a joint at
 * each end, which doubles its stiffness. And a sub-step should turn it by half a radian at most. */
static inline double joint_square_frequency(const joint *jt, const body *bodies, double pull, double stiffness)
{
    double square = 0;
    for (uint32_t b = 0; b < 2; b++) {
        const body *rb = &bodies[jt->body[b]];
        if (!rb->moves)
            continue;
        const bool projected = rb->state->rigid && abut_state_is_projected(rb->state, rb->state->count + rb->index);
        const double across = projected ? projected_across(jt, rb, b) : (double)jt->across[b];
        square = abut_max(square, 2 * pull * (double)jt->arm[b] * across + 4 * abut_square(body_spin(rb)) +
                                      (stiffness > 0 ? 4 * stiffness / rb->state->mass[rb->index] : 0));
    }
    return square;
}

static inline abut_motion body_pose(const body *rb)
{
    return abut_point_motion(rb->state, rb->index);
}

/* In N; 0 if it cannot break. */
static inline double break_force_of(const joint *jt)
{
    return ((const abut_joint_list *)jt->component->self)->break_force;
}

/* The sum of a joint's lever arms, in m. The world has none. */
static inline double joint_reach(const joint *jt)
{
    return (double)((jt->body[0] != 0 ? jt->arm[0] : 0) + (jt->body[1] != 0 ? jt->arm[1] : 0));
}

/* In N: the force of a pinned joint's pin in the last sub-step. */
static inline abut_vec3 pin_force(const joint *jt)
{
    return abut_vec(jt->of->force[0], jt->of->force[1], jt->of->force[2]);
}

/* A spring is implicit only as far as stability needs, since that damps it. */
static inline double implicit_part(double stiffness, double inverse_mass, double h)
{
    return abut_clamp(1 - 1 / (stiffness * h * h * inverse_mass + 1e-290), MIN_IMPLICIT, 1);
}

static inline spin_row spin_row_of(const abut_joint_row *from)
{
    const abut_vec3 axis = from->angular[1];
    const abut_row *row = &from->row;
    return (spin_row){{(float)axis.x, (float)axis.y, (float)axis.z},
                      (float)row->error,
                      (float)row->speed,
                      (float)row->stiffness,
                      (float)row->damping,
                      (float)row->low,
                      (float)row->high};
}

static inline bool is_spring(const abut_row *row)
{
    return row->stiffness > 0 && row->stiffness < HUGE_VAL;
}

/* Whether a row is hard and unbounded. */
static inline bool is_lock(double stiffness, double low, double high)
{
    return stiffness == HUGE_VAL && low == -HUGE_VAL && high == HUGE_VAL;
}

/* A body's mean inverse inertia about the axes across a lever arm. */
static inline double inverse_across(abut_mat3 inverse, bool round, abut_vec3 arm)
{
    if (round)
        return abut_max(inverse.x.x, abut_max(inverse.y.y, inverse.z.z));
    const abut_vec3 along = abut_unit(arm);
    return (inverse.x.x + inverse.y.y + inverse.z.z - abut_dot(along, abut_apply(inverse, along))) / 2;
}

/* Whether a row is hard, and has an error that its bounds let it correct. */
static inline bool is_violated(const abut_row *row)
{
    return row->stiffness == HUGE_VAL && (row->error < 0 ? row->high > 0 : row->low < 0);
}

/* Whether a row is a limit that has not been reached. */
static inline bool row_is_open(const linear_row *row)
{
    return (row->low == 0 && row->push < 0) || (row->high == 0 && row->push > 0);
}

static inline bool row_is_bounded(const linear_row *row)
{
    return row->low > -HUGE_VAL || row->high < HUGE_VAL;
}
