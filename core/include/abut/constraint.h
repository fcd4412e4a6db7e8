/* Joints and projective constraints. A joint writes rows, which a solver enforces by impulses. A projective constraint
 * removes directions from the motion of single points. [in a call] */
#pragma once

#include <abut/state.h>

/* A constraint row: one scalar condition on the velocities v of some bodies, through a Jacobian J.
 *
 * Joints describe themselves by rows, and so do penalty contacts and springs to an implicit integrator. A row asks that
 * `error` vanish while its target moves at `speed`. After a step h the error is  error + h (J v - speed),  and the row
 * answers with the force  -stiffness * that error,  clamped to [low, high], which acts on the bodies as J^T force.
 * The units below are for a row that measures a length; for an angle read rad for m and N m for N. */
typedef struct abut_row {
    double error;     /* m, at the start of the step */
    double speed;     /* m/s */
    double stiffness; /* N/m: the inverse of the compliance. Infinity makes the row hard */
    double low, high; /* N. A positive force raises the error, so 0 and infinity keep the error from going negative */
    /* N s: where the solver leaves the row's impulse, and takes the last step's as a warm start. May be NULL. */
    double *impulse;
    /* Solve this row together with the one before it, which converges faster. Up to three unbounded rows may form such
     * a block. */
    bool coupled;
    double relaxation; /* the fraction of each correction that a Gauss-Seidel sweep applies, from 0 to 1 */

    /* J is sparse: it has entry[k] in the columns of slot[k], for k below count. abut_rows_add fills these. */
    size_t count;
    uint32_t *slot;
    abut_vec3 *entry;

    /* For the rows of an abut_operator. */
    struct abut_contact *contact; /* the penalty contact that the row belongs to, or NULL for a spring */
    abut_vec3 direction;          /* the unit vector along which J measures */
    bool tangential;              /* it stands for friction over one step, so Rayleigh damping must not scale it */

    /* N s/m: a damper beside the spring, which adds  -damping (J v - speed)  to the force. With no stiffness and
     * infinite damping the row is a motor or a brake, as strong as its bounds. */
    double damping;
} abut_row;

/* A hard equality with this error and no bounds, from which any other row can be made. */
static inline abut_row abut_row_make(double error)
{
    const abut_row row = {error, 0,    HUGE_VAL, -HUGE_VAL, HUGE_VAL,  NULL,  false, 1,
                          0,     NULL, NULL,     NULL,      {0, 0, 0}, false, 0};
    return row;
}

/* For solvers: replaces a row's spring and damper by one spring that gives the same force after a step h. */
static inline void abut_row_fold_damper(abut_row *row, double h)
{
    if (row->damping == 0 || row->stiffness == HUGE_VAL)
        return;
    const double stiffness = row->stiffness + row->damping / h;
    row->error *= row->stiffness / stiffness;
    row->stiffness = stiffness;
    row->damping = 0;
}

/* What one point of a body adds to a row's J v: linear . (the anchor's velocity) + angular . (its frame's spin). */
typedef struct abut_row_side {
    abut_anchor anchor;
    abut_vec3 linear, angular;
} abut_row_side;

typedef ABUT_ARRAY(abut_row) abut_rows; /* a list of constraint rows */

/* Appends a row whose Jacobian is the sum of `count` sides. It follows their mappings, and numbers the slots as
 * abut_state_solver's `scene_slot` does. The Jacobian is in scratch memory. */
ABUT_TOOLKIT void abut_rows_add(abut_rows *rows, abut_row row, const abut_row_side *sides, size_t count);

/* A joint: any component that constrains bodies by rows, such as a hinge, a rope or a motor. It finds its states with
 * abut_state_need in `finish`, and its type has ABUT_LAST, so that anchors refer to frames as the scene gives them.
 * The constraint solvers of FreeMotionAnimationLoop enforce joints. Any other loop refuses a scene that has one. */
#define ABUT_JOINT_ID "abut.joint/1"
/* The functions of a joint. */
typedef struct abut_joint {
    size_t size;
    /* Adds the joint's rows with abut_rows_add, once in each step. Positions are those at the start of the step. */
    void (*write_rows)(void *self, abut_rows *rows);
} abut_joint;

/* The interface of projective constraints. Each adds itself to its state's `solver.constraints` while loading. */
#define ABUT_CONSTRAINT_ID "abut.constraint/1"

/* The functions of a projective constraint. Any may be NULL. */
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
