/* SoftBodySolver: intersection-free implicit steps for elastic bodies, cloth, threads, particles and rigid bodies.
 *
 * The unknown is u, the displacement of each slot over the step. A step goes in rounds:
 *     motion.c       poses the states at u, and evaluates the forces and their stiffness there
 *     detection/     follows the straight paths from the start to that pose, and finds what crosses or ends up near
 *     constraints.c  turns those hits into constraints on u, but for those that spurious.c leaves out
 *     joints.c       aims the rows of the joints at that pose
 *     lagrangian.c   solves the linearised step with those constraints and their friction, through linear.c
 * It ends with the first round in which nothing crosses and the equations hold; see newton.c. */
#pragma once

#include "detection/detection.h"

/* A penalty is boosted only until a violation of one resting gap gives this many times the contact's force. */
#define STIFFEST 4.0

/* A step is split into at most 2 to the power of this many parts. */
enum { MAX_HALVINGS = 10 };

/* The constraints, and the slots, in one task of a parallel loop. */
enum { TASK_CONSTRAINTS = 512, TASK_SLOTS = 1024 };

/* Slots joined by internal forces: an elastic body, a frame or a lone particle. Each converges by its own scale. */
typedef struct body {
    const abut_state *root;
    bool isolated;  /* only contacts and loads can change its momentum */
    bool supported; /* it is not isolated, or contacts join it to such a body or to an obstacle */
    bool touched;   /* some contact acts on it */
    double mass;    /* kg */
    double gap;     /* m: the smallest resting gap of its models */
} body;

/* What one slot adds to the displacement of a contact's second point relative to its first. */
typedef struct linear_term {
    uint32_t slot;
    double weight;
} linear_term;

/* What an angular slot adds to that displacement: its rotation vector x arm. */
typedef struct angular_term {
    uint32_t slot;
    abut_vec3 arm;
} angular_term;

/* The coefficients that a response gives a hit. */
typedef struct material {
    double friction, restitution;
} material;

/* A contact constraint. With s the relative displacement of its two points, it keeps offset + normal . s from falling
 * below `target`, and has Coulomb friction against the rest of s. */
typedef struct constraint {
    hit found;
    uint32_t first_linear, linear_count, first_angular, angular_count;
    abut_vec3 carried;  /* m: the part of s that no contact can change */
    abut_vec3 conveyed; /* m: the slip that surfaceVelocity adds to s */
    double offset;      /* m */
    double target;      /* m: the resting gap, or less if the step began nearer */
    double min_gap;     /* m: the gap below which the step is not solved */
    material law;
    double rebound;  /* m/s: its separating speed in this step, after an impact in the last */
    bool persistent; /* it stays for the whole step, even if its points slide apart */
    bool one_sided;  /* only one of its sides can move */

    /* The state of the augmented Lagrangian. */
    abut_vec3 multiplier;                   /* N, on the second side */
    double normal_penalty, tangent_penalty; /* N/m */
    double boost;                           /* the factor by which slow convergence has raised both */
    double limit;                           /* N: the Coulomb limit on friction */
    abut_vec3 violation;                    /* m: at the last update of the multiplier */
    abut_vec3 moved, force;                 /* s and the force on the second side, as last evaluated */
} constraint;

/* What a constraint passes on to the next step. */
typedef struct warm_start {
    uint64_t key, roaming;
    abut_vec3 normal, force;
    double boost, rebound;
} warm_start;

typedef struct constraint_set {
    ABUT_ARRAY(constraint) all, spare; /* in the order of their keys */
    ABUT_ARRAY(linear_term) linear;
    ABUT_ARRAY(angular_term) angular;
    ABUT_ARRAY(warm_start) history; /* of the last step, in the order of its keys */
    abut_hash_map dropped;          /* the keys of impacts that have been given up once in this step */
    abut_hash_map deepest_of;       /* by pair of models: an index into `deepest` */
    abut_reals deepest;             /* m: their smallest gap at the start of the step */
    hit_list forced;                /* a crossing for each two models that cross where nothing can move */
    bool keep_spurious; /* the exact test found a crossing in this sub-step, so spurious impacts count too */
} constraint_set;

/* The stiffness of a constraint that acts: the force on its second side changes by -block ds. */
typedef struct contact_stiffness {
    uint32_t first_linear, linear_count, first_angular, angular_count;
    abut_mat3 block;
} contact_stiffness;

/* A slot that joints act on. The pointers lead into its body in the linkage. */
typedef struct joint_end {
    uint32_t slot;
    abut_vec3 *move, *force;
    abut_mat3 *compliance;
    abut_vec3 unjoined;   /* N: the residual without the joints */
    abut_vec3 resistance; /* N: the joints' part of the matrix times the direction of conjugate gradients */
} joint_end;

typedef struct joint_set {
    abut_linkage *linkage; /* NULL if the scene has no joints */
    ABUT_ARRAY(joint_end) ends;
    bool outdated; /* the matrix has been assembled since the linkage was factorised */
    double haste;  /* the last sub-step's joints_haste */
} joint_set;

/* The roots that leave the system for a step in which they are at rest; see kinematic.c. */
typedef struct kinematic_roots {
    abut_states all;
    abut_states moving;            /* those that were in the system when its bodies were found */
    size_t first_root, first_slot; /* where they start in the system */
} kinematic_roots;

typedef struct solver {
    double tolerance, rayleigh_mass, rayleigh_stiffness, damping;

    abut_component *component;
    abut_system *system;
    size_t slots;
    double h; /* s: the present sub-step */
    ABUT_ARRAY(body) bodies;
    uint32_t *body_of; /* for each slot */
    kinematic_roots kinematic;
    detection detector;
    constraint_set constraints;
    joint_set joints;
    abut_component *direct; /* a linear solver that factorises; NULL if there is none */
    uint64_t direct_steps;  /* for how many more steps the direct solver is preferred */
    size_t halvings;        /* of the step, into the present sub-step */
    uint64_t credit;        /* earned by solved sub-steps; enough of it doubles their length */
    bool needs_pipeline;    /* some response acts by force, or not at all, so the pipeline detects as usual too */

    /* For each slot. */
    abut_vec3 *start_x, *start_v;
    abut_quat *start_q;
    abut_vec3 *coasting;   /* the displacement with no force */
    abut_vec3 *precession; /* the rotation vector by which a frame's torque-free motion differs from a uniform spin */
    abut_vec3 *u;
    abut_vec3 *smooth;                /* N: the residual without contacts */
    abut_vec3 *residual;              /* N: the residual with contacts */
    abut_mat3 *diagonal, *compliance; /* the blocks of the matrix without contacts, and their inverses */
    abut_mat3 *preconditioner;        /* the inverses with contacts */
    double *inertia;                  /* N/m: mass over the square of the step, but never far below the stiffness */
    double *weight;                   /* makes residual . preconditioner residual a multiple of the tolerance */

    abut_operator matrix; /* without contacts */
    ABUT_ARRAY(contact_stiffness) acting;
    ABUT_ARRAY(abut_contact) reported; /* with the key of each as its `site` */
} solver;

/* How far a sub-step is from being solved. */
typedef struct progress {
    double error;        /* the square of the residual, as a multiple of the tolerance */
    double linear_error; /* the error by the stricter measure of the linear solves */
    bool apart;          /* every constraint has at least its `min_gap` */
} progress;

static inline double mean_of_diagonal(const abut_mat3 *block)
{
    return (block->x.x + block->y.y + block->z.z) / 3;
}

/* The inverse of a symmetric block, on the directions in which it has any stiffness. */
static inline abut_mat3 invert_block(abut_mat3 block)
{
    const double trace = block.x.x + block.y.y + block.z.z;
    if (abut_mat_determinant(block) > 1e-9 * trace * trace * trace)
        return abut_mat_inverse(block);
    return abut_mat_invert_symmetric(block, 1e-14 * fabs(trace));
}

/* Whether a contact can move a slot. */
static inline bool slot_yields(const solver *self, uint32_t slot)
{
    const abut_mat3 *block = &self->compliance[slot];
    return block->x.x + block->y.y + block->z.z > 0;
}

/* The Jacobian from slots to relative displacement. `of` is a constraint or a contact_stiffness. */
#define JACOBIAN_OF(set, of) \
    ((jacobian){(set)->linear.at + (of)->first_linear, (set)->angular.at + (of)->first_angular, (of)->linear_count, \
                (of)->angular_count})

typedef struct jacobian {
    const linear_term *linear;
    const angular_term *angular;
    uint32_t linear_count, angular_count;
} jacobian;

/* J u */
static inline abut_vec3 jacobian_apply(jacobian jac, const abut_vec3 *u)
{
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 0; k < jac.linear_count; k++)
        sum = abut_madd(sum, jac.linear[k].weight, u[jac.linear[k].slot]);
    for (uint32_t k = 0; k < jac.angular_count; k++)
        sum = abut_add(sum, abut_cross(u[jac.angular[k].slot], jac.angular[k].arm));
    return sum;
}

/* f += J^T force */
static inline void jacobian_add_transposed(jacobian jac, abut_vec3 force, abut_vec3 *f)
{
    for (uint32_t k = 0; k < jac.linear_count; k++)
        f[jac.linear[k].slot] = abut_madd(f[jac.linear[k].slot], jac.linear[k].weight, force);
    for (uint32_t k = 0; k < jac.angular_count; k++)
        f[jac.angular[k].slot] = abut_add(f[jac.angular[k].slot], abut_cross(jac.angular[k].arm, force));
}

/* bodies.c */
void bodies_find(solver *self);
/* Sets each body's `isolated` for this step. */
void bodies_begin(solver *self);
/* Sets the weights by which the residual is measured, for the present displacements and contact forces. Returns
 * the square of the residual, as a multiple of the tolerance. */
double bodies_weigh(solver *self);
/* These set each body's `touched` and `supported` from the constraints. */
void bodies_mark_touched(solver *self);
void bodies_mark_supported(solver *self);

/* motion.c */
/* Records where a sub-step starts, and sets u to the displacement with no force. */
void motion_begin(solver *self);
/* Adds free fall to u, for the bodies that nothing holds up. */
void motion_guess_fall(solver *self);
/* Poses all states at a fraction of u. It is a `pose_fn`. */
void motion_pose(void *data, double time);
/* Evaluates the smooth residual at u, which must be posed; and with `assemble` the matrix too, in scratch memory. */
void motion_evaluate(solver *self, bool assemble);
/* Sets the velocities at the end of a sub-step that is solved. */
void motion_finish(solver *self);
/* Puts the states back as the sub-step found them. */
void motion_undo(solver *self);

/* constraints.c */
/* Starts a sub-step's constraints from the hits at its starting pose. */
void constraints_begin(solver *self);
/* Writes the constraints' Jacobians, once the matrix is known. */
void constraints_linearise(solver *self);
/* Takes in the hits at u. Returns how many of them are crossings that a constraint must yet prevent. */
size_t constraints_update(solver *self, uint32_t round);
/* Updates the constraints' `moved` after u has been set from outside. */
void constraints_follow(solver *self);
/* Keeps the forces for the next step. */
void constraints_save(solver *self);

/* spurious.c */
/* Marks the fresh hits that come from behind. Returns whether an enforceable impact is left that is not spurious. */
bool spurious_mark(solver *self, const bool *fresh, const bool *enforceable);
/* Treats a spurious impact as a graze, if the exact test can judge it and has not failed. Returns whether it did. */
bool spurious_defer(solver *self, const hit *found);
/* Whether two meshes press on each other from both sides at one place. Unless one is in a slot of the other, a hit from
 * behind has slipped through. */
bool spurious_wedged(const solver *self);

/* responses.c */
/* Keeps the hits that their responses choose, and returns the material of each, in scratch memory. */
const material *responses_select(solver *self);
/* Whether some two models have a response that is not by multipliers. */
bool responses_need_pipeline(const detection *detector);
abut_contact contact_of(const hit *found);

/* jacobian.c: writes each constraint's terms and penalties, for the present pose. Returns for each whether anything can
 * move it, in scratch memory. */
const bool *jacobians_make(solver *self);

/* lagrangian.c */
/* Evaluates the contact forces and the residual at u. */
progress lagrangian_evaluate(solver *self);
/* Solves the linearised step for u and the multipliers, from the last evaluation. Returns false if it diverges. */
bool lagrangian_solve(solver *self, progress now);

/* kinematic.c */
/* Puts the kinematic roots last in the system, if they are many. Call before any slot is read. */
void kinematic_start(solver *self);
/* The first takes those that are at rest out of the system for one step, and the second puts them back. */
void kinematic_exclude(solver *self);
void kinematic_restore(solver *self);

/* scripted.c */
/* Records the poses of the states that a recording moves. */
void scripted_note(solver *self);
/* Moves those states back to the recorded poses, with velocities that reach their new poses in h seconds. Returns the
 * system's velocities as they were, in scratch memory. */
abut_vec3 *scripted_rewind(solver *self, double h);
/* Restores those velocities after the step. */
void scripted_restore(solver *self, const abut_vec3 *velocities);

/* linear.c */
/* Builds the preconditioner for the contacts that act. */
void linear_prepare(solver *self);
/* The weighted square of a residual. */
double linear_measure(const solver *self, const abut_vec3 *residual);
/* Sets y to the matrix times x, with contacts but without joints, and returns x . y. */
double linear_multiply(const solver *self, const abut_vec3 *x, abut_vec3 *y);
/* Solves for the step that removes a residual, until the linear_measure of what is left is below `enough`. */
void linear_solve(solver *self, const abut_vec3 *residual, double enough, abut_vec3 *step);

/* joints.c. All but the first need a scene with joints. */
void joints_start(solver *self);
/* Records where a sub-step starts, and clears `isolated` for the bodies that joints hold. */
void joints_begin(solver *self);
/* Brings the rows up to date with the present pose. Returns whether they have barely changed. */
bool joints_aim(solver *self, uint32_t round);
/* Adds the joints' forces to the residual, once the preconditioner is built. */
void joints_evaluate(solver *self);
/* As linear_solve for the whole residual, with a step that satisfies the joints. Returns their work along it. */
double joints_solve(solver *self, double enough, abut_vec3 *step);

/* Two measures of a residual: residual . preconditioned, and the linear_measure. */
typedef struct residual_size {
    double square, measure;
} residual_size;

/* Takes out of a preconditioned residual what the joints prevent, and returns how that changes its size. */
residual_size joints_precondition(const solver *self, const abut_vec3 *residual, abut_vec3 *preconditioned);
/* Adds the joints' part to the matrix times a direction, which is the last preconditioned residual plus `factor` times
 * the direction before. Returns their part of direction . product. */
double joints_multiply(const solver *self, double factor, const abut_vec3 *direction, abut_vec3 *product);
/* Appends the rows that act, for the direct solver. */
void joints_add_rows(const solver *self, abut_operator *matrix);
/* The length of a solved sub-step over the longest that the joints allow. */
double joints_haste(const solver *self);

/* newton.c: takes one sub-step, and returns its number of rounds. On failure, restores the states and returns 0. */
uint32_t newton_advance(solver *self);

/* checkpoint.c */
void checkpoint_keep(abut_component *component, abut_archive *archive);

/* report.c */
/* Adds a sub-step's contacts to those of the step, of which it is this fraction. */
void report_add(solver *self, double part);
/* Hands the step's contacts to the pipeline. */
void report_contacts(solver *self);
/* Reports an error for a crossing of parts that no contact can move. */
void report_forced_crossing(solver *self, const hit *found);
/* Ends the run, naming what could not be solved. */
void report_failure(const solver *self);
