/* The complementarity problem that constraint solvers share: multipliers y such that the rows of e + J K J^T y vanish
 * for each joint, and obey Signorini's and Coulomb's laws for each contact. The matrix is never formed. The sweeps
 * update the motion K J^T y instead, so a contact on uncoupled points costs only its own few slots. All is in scratch
 * memory. */
#pragma once

#include "plugins/solvers/cholesky.h"
#include <abut/simd/lanes.h>

/* What a contact's rows measure of the free motion. */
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
    bool by_mass;          /* a body with no correction responds with its inverse mass */
    abut_components joints;
    bool frictionless;
} problem_setup;

/* A block's tangent rows on one slot, and that slot's response K J^T to each of the three rows. */
typedef struct slot_rows {
    double4 tangents[2], response[3];
} slot_rows;

/* The hot data of a block of up to three rows. Most contacts are inactive, and then a sweep reads only this. */
typedef struct block {
    double violation, multiplier; /* of the normal's row */
    uint32_t first, count;        /* its slots; none if it cannot act */
} block;

/* A system whose points all respond to a force on any of them, through its linear solver. */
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

/* The response to a block's three rows, at each slot of a coupling that has rows. */
typedef struct far_response {
    const coupling *through;
    double4 (*response)[3];
} far_response;

/* A block's cold data. Vectors are along the normal and the two tangents, or for a joint along the world's axes. */
typedef struct block_detail {
    abut_vec3 violation, multipliers, before_sweep;
    abut_mat3 compliance;
    double normal_step, tangent_step; /* the multiplier that undoes a unit of violation */
    double friction, tolerance;
    abut_mat3 axes;        /* in the world */
    abut_contact *contact; /* NULL for a joint */

    double impulse;           /* N s for each unit of multiplier */
    abut_vec3 regularisation; /* added to the diagonal of its rows */
    bool pending;             /* it has coupled slots, whose responses are solved for only when it first acts */
    far_response far[2];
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
    /* Arrays for each slot of the scene are set only at the slots of these roots, so that obstacles cost nothing. */
    abut_states reacting;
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
/* Whether and how a root responds to constraint forces: by its correction, or else its mass. */
bool root_reacts(const problem *prob, const abut_state *root);
bool root_is_coupled(const problem *prob, const abut_state *root);
abut_correction_factors root_factors(const problem *prob, const abut_state *root);
/* Fills a contact's block, whose `first` must be set. `terms` is workspace for both sides. */
void rows_of_bond(const problem *prob, size_t index, const abut_bond *bond, abut_term *terms);
/* Fills a block, whose `first` must be set, with up to three rows of joints, which are solved together. */
void rows_of_joint(const problem *prob, size_t index, const abut_row *rows, size_t count);
/* Sets a block's compliance from the responses of its own slots. */
void rows_compliance(const problem *prob, size_t index);
/* Adds to the diagonal of a block whose compliance is set. */
void rows_regularise(const problem *prob, size_t index, abut_vec3 term);

/* redundant.c */
typedef struct redundancy {
    double value_floor;  /* an eigenvalue below this fraction of the greatest counts as 0 */
    double vector_floor; /* an entry of its unit vector above this marks a row */
} redundancy;

/* Regularises only the rows that nearly depend on others. It forms the whole matrix, and takes cubic time. */
void regularise_redundant(const problem *prob, double term, redundancy rule);

/* coupling.c */
void couplings_find(problem *prob);
/* Solves for the responses of a `pending` block. [any worker] */
void couplings_respond(const problem *prob, size_t index);
/* Completes the motion of the coupled systems, and frees what was found for them. */
void couplings_finish(const problem *prob);

/* factored.c */
/* Gives a `forward_sum` to each coupling that gains by it, before any multiplier changes. The first `warm_count` blocks
 * will be warm-started. The other functions need `factored`. */
void factored_prepare(problem *prob, size_t warm_count);
/* What those couplings add to a block's compliance, and what their motion adds to one of its three rows. */
abut_mat3 factored_compliance(const problem *prob, size_t index);
double factored_motion(const problem *prob, size_t index, uint32_t row);
/* Updates those couplings for a change of a block's multipliers. */
void factored_change(const problem *prob, size_t index, abut_vec3 change);

/* problem.c */
problem problem_build(abut_scene *scene, problem_setup setup);
void problem_clear_motion(const problem *prob);
/* Moves each root's free position and its velocity by the motion, and adds to the contacts' forces. */
void problem_apply(const problem *prob);
/* Makes the free positions the real ones. */
void problem_finish_step(abut_scene *scene);

static inline double problem_friction(const problem *prob, const abut_touch *touch)
{
    if (prob->setup.frictionless)
        return 0;
    return touch->default_friction && prob->setup.friction >= 0 ? prob->setup.friction : touch->friction;
}

/* The coupling of an entry of `slots`, or NULL. */
static inline const coupling *coupling_at(const problem *prob, uint32_t entry)
{
    const uint32_t index = prob->coupling_of ? prob->coupling_of[prob->slots[entry]] : ABUT_NONE;
    return index == ABUT_NONE ? NULL : &prob->couplings[index];
}

/* The three rows on that entry, as columns. */
static inline abut_mat3 rows_at(const problem *prob, uint32_t entry)
{
    return abut_mat_columns(double4_vec(prob->normals[entry]), double4_vec(prob->others[entry].tangents[0]),
                            double4_vec(prob->others[entry].tangents[1]));
}

/* Changes a contact's multipliers, and the motion with them. */
LANES_INLINE void problem_change(const problem *prob, size_t index, abut_vec3 to)
{
    block *head = &prob->blocks[index];
    const abut_vec3 by = abut_sub(to, prob->details[index].multipliers);
    prob->details[index].multipliers = to;
    head->multiplier = to.x;
    for (uint32_t k = head->first; k < head->first + head->count; k++) {
        const double4 *response = prob->others[k].response;
        prob->motion[prob->slots[k]] += by.x * response[0] + by.y * response[1] + by.z * response[2];
    }
    for (const far_response *far = prob->details[index].far; far < prob->details[index].far + 2 && far->through;
         far++) {
        const abut_indices slots = far->through->in_scene;
        for (size_t k = 0; k < slots.count; k++)
            prob->motion[slots.at[k]] +=
                by.x * far->response[k][0] + by.y * far->response[k][1] + by.z * far->response[k][2];
    }
    if (prob->factored && abut_square(by) != 0)
        factored_change(prob, index, by);
}

typedef struct sweep_rules {
    int32_t iterations;
    double tolerance;      /* for the sum of the contacts' errors */
    double base_tolerance; /* scales errors against each contact's own tolerance; 0 to disregard those */
    bool per_contact;      /* instead of the sum, every contact's error must be within its tolerance */
    bool by_terms;     /* an error is the sum over its rows of the length of their terms, not the length of the rows */
    double relaxation; /* blends each sweep with the one before */
    double min_compliance, max_multiplier; /* a contact beyond either is left out, unless it is 0 */
    /* Unless 0, replaces the tolerances: an island is done when its error is this fraction of its violation. */
    double relative_tolerance;
    bool conjugate; /* accelerate the sweeps by nonlinear conjugate gradients */
} sweep_rules;

/* gauss_seidel.c */
/* Returns 0, unless the sweeps ran out with a significant error: then that error relative to the violation. */
double gauss_seidel(const problem *prob, const sweep_rules *rules);

extern const abut_component_type gauss_seidel_type, conjugate_type, generic_solver_type, lcp_type, projection_type,
    uncoupled_type, linear_correction_type, generic_correction_type;
