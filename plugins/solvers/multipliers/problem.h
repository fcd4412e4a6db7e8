/* The problem that constraint solvers share: multipliers y such that the rows of  e + J K J^T y  vanish for each joint,
 * and obey Signorini's and Coulomb's laws for each contact. The matrix is never formed. The sweeps keep K J^T y, the
 * motion, up to date instead, so a contact on uncoupled points costs a few slots' worth of work however many others
 * there are. It is in scratch memory. */
#ifndef PLUGINS_SOLVERS_MULTIPLIERS_PROBLEM_H
#define PLUGINS_SOLVERS_MULTIPLIERS_PROBLEM_H

#include "plugins/solvers/cholesky.h"
#include <abut/simd/lanes.h>

#include <abut/abut.h>

/* What a contact's rows say of the motion that would happen without it. */
typedef enum violation_kind {
    OF_POSITIONS,  /* the gap at the end of the step, and the slip since touching */
    OF_VELOCITIES, /* the same divided by the step, to first order */
    OF_APPROACH    /* the relative velocity, whatever the gap */
} violation_kind;

typedef struct problem_setup {
    abut_response_kind bonds;
    violation_kind violation;
    double h;
    double friction;       /* for contacts to which the scene gives none; negative to take their responses' default */
    double regularisation; /* added to the diagonal */
    bool by_mass;          /* a body with no correction answers with its inverse mass */
    abut_components joints;
    bool frictionless;
} problem_setup;

/* A contact's rows on one slot, apart from the normal's, and how that slot answers each of the three. */
typedef struct slot_rows {
    double4 tangents[2], answers[3];
} slot_rows;

/* What every sweep reads of a contact. Most contacts are slack, and then this is all that it reads. */
typedef struct block {
    double violation, multiplier; /* of the normal's row */
    uint32_t first, count;        /* its slots; none if it cannot act */
} block;

/* A system whose points answer a force on any of them, through its linear solver. */
typedef struct coupling {
    const abut_system *system;
    double factor;
    abut_indices in_scene, in_system; /* its slots that have rows */
    double *forward_sum;              /* u of factored.c, if the sweeps keep that in place of those slots' motion */
} coupling;

/* A block's rows on a system that has a `forward_sum`: Y of factored.c. */
typedef struct factored_side {
    const coupling *through; /* NULL if the side is not on such a system */
    forward_solution rows;
} factored_side;

/* How each of those slots answers a block's three rows. */
typedef struct far_answers {
    const coupling *through;
    double4 (*answers)[3];
} far_answers;

/* The rest. Vectors are along the normal and the two tangents, or for a joint along the axes of the world. */
typedef struct block_detail {
    abut_vec3 violation, multipliers, before_sweep;
    abut_mat3 compliance;
    double normal_step, tangent_step; /* the multiplier that undoes a unit of violation */
    double friction, tolerance;
    abut_mat3 axes;        /* in the world */
    abut_contact *contact; /* NULL for a joint */

    double impulse;           /* N s for each unit of multiplier */
    abut_vec3 regularisation; /* added to the diagonal of its rows */
    bool unanswered;          /* it has coupled slots, whose answers are not sought until it first acts */
    far_answers far[2];
} block_detail;

/* What only the blocks of joints have. */
typedef struct joint_block {
    const abut_row *rows;
    size_t count;
    abut_mat3 inverse; /* of the block's compliance */
    double low, high;  /* the bounds of the first row's multiplier */
} joint_block;

typedef struct problem {
    problem_setup setup;
    abut_scene *scene;
    size_t count, joints, rows; /* the joints come first */
    abut_rows joint_rows;
    joint_block *joint_blocks;
    block *blocks;
    block_detail *details;
    uint32_t *slots; /* of the scene */
    double4 *normals;
    slot_rows *others;
    double4 *motion; /* for each slot of the scene */

    coupling *couplings;
    size_t coupling_count;
    uint32_t *coupling_of, *system_slot; /* for each slot of the scene; NULL if nothing is coupled */
    factored_side *factored;             /* two for each block; NULL if no coupling has a `forward_sum` */

    /* Contacts that share no moving point do not affect each other. */
    size_t island_count;
    abut_buckets islands;
} problem;

/* rows.c */
/* How a root's correction, or else its mass, answers. */
bool root_reacts(const problem *task, const abut_state *root);
bool root_is_coupled(const problem *task, const abut_state *root);
abut_correction_factors root_factors(const problem *task, const abut_state *root);
/* Each fills the block whose `first` is set. `terms` has room for both sides. */
void rows_of_bond(const problem *task, size_t index, const abut_bond *bond, abut_term *terms);
/* For up to three rows of joints, which are solved together. */
void rows_of_joint(const problem *task, size_t index, const abut_row *rows, size_t count);
/* Sets a block's compliance from the answers of its own slots. */
void rows_weigh(const problem *task, size_t index);
/* Adds to the diagonal of a block that has been weighed. */
void rows_regularise(const problem *task, size_t index, abut_vec3 term);

/* redundant.c */
typedef struct redundancy {
    double value_floor;  /* an eigenvalue below this part of the greatest counts as 0 */
    double vector_floor; /* an entry of its unit vector above this marks a row */
} redundancy;

/* Regularises only the rows that nearly depend on others. It forms the whole matrix, and takes cubic time. */
void regularise_redundant(const problem *task, double term, redundancy rule);

/* coupling.c */
void couplings_find(problem *task);
/* For a block that is `unanswered`. [any worker] */
void couplings_answer(const problem *task, size_t index);
/* Completes the motion of the coupled systems, and frees what was found for them. */
void couplings_finish(const problem *task);

/* factored.c */
/* Gives a `forward_sum` to each coupling that gains by it, before any multiplier changes. The first `remembered` blocks
 * will start from their memory. The other functions need `factored`. */
void factored_prepare(problem *task, size_t remembered);
/* What those couplings add to a block's compliance, and what their motion adds to one of its three rows. */
abut_mat3 factored_compliance(const problem *task, size_t index);
double factored_motion(const problem *task, size_t index, uint32_t row);
/* Moves them by a change of a block's multipliers. */
void factored_change(const problem *task, size_t index, abut_vec3 change);

/* problem.c */
problem problem_build(abut_scene *scene, problem_setup setup);
/* Moves each root's free position and its velocity by the motion, and adds to the contacts' forces. */
void problem_apply(const problem *task);
/* Makes the free positions the real ones. */
void problem_finish_step(abut_scene *scene);

static inline double problem_friction(const problem *task, const abut_touch *touch)
{
    if (task->setup.frictionless)
        return 0;
    return touch->default_friction && task->setup.friction >= 0 ? task->setup.friction : touch->friction;
}

/* The coupling of an entry of `slots`, or NULL. */
static inline const coupling *coupling_at(const problem *task, uint32_t entry)
{
    const uint32_t index = task->coupling_of ? task->coupling_of[task->slots[entry]] : ABUT_NONE;
    return index == ABUT_NONE ? NULL : &task->couplings[index];
}

/* The three rows on that entry, as columns. */
static inline abut_mat3 rows_at(const problem *task, uint32_t entry)
{
    return abut_mat_columns(double4_vec(task->normals[entry]), double4_vec(task->others[entry].tangents[0]),
                            double4_vec(task->others[entry].tangents[1]));
}

/* Changes a contact's multipliers, and the motion with them. */
LANES_INLINE void problem_change(const problem *task, size_t index, abut_vec3 to)
{
    block *head = &task->blocks[index];
    const abut_vec3 by = abut_sub(to, task->details[index].multipliers);
    task->details[index].multipliers = to;
    head->multiplier = to.x;
    for (uint32_t k = head->first; k < head->first + head->count; k++) {
        const double4 *answers = task->others[k].answers;
        task->motion[task->slots[k]] += by.x * answers[0] + by.y * answers[1] + by.z * answers[2];
    }
    for (const far_answers *far = task->details[index].far; far < task->details[index].far + 2 && far->through; far++) {
        const abut_indices slots = far->through->in_scene;
        for (size_t k = 0; k < slots.count; k++)
            task->motion[slots.at[k]] +=
                by.x * far->answers[k][0] + by.y * far->answers[k][1] + by.z * far->answers[k][2];
    }
    if (task->factored && abut_square(by) != 0)
        factored_change(task, index, by);
}

typedef struct sweep_rules {
    int32_t iterations;
    double tolerance;     /* for the sum of the contacts' errors */
    double own_tolerance; /* what a contact's tolerance is compared with; 0 to disregard those */
    bool each;            /* instead of the sum, every contact's error must be within its tolerance */
    bool by_terms;     /* an error is the sum over its rows of the length of their terms, not the length of the rows */
    double relaxation; /* blends each sweep with the one before */
    double least_compliance, greatest_multiplier; /* a contact beyond either is left out, unless it is 0 */
    /* Unless 0, it stands in for the tolerances: an island is done when its error is this part of its violation. */
    double relative_tolerance;
    bool conjugate; /* accelerate the sweeps by nonlinear conjugate gradients */
} sweep_rules;

/* gauss_seidel.c */
/* Returns 0, unless the sweeps ran out with an error that matters: then its size against the problem's. */
double gauss_seidel(const problem *task, const sweep_rules *rules);

extern const abut_component_type gauss_seidel_type, conjugate_type, generic_solver_type, lcp_type, projection_type,
    uncoupled_type, linear_correction_type, generic_correction_type;

#endif
