/* The problem that constraint solvers share: multipliers y such that each contact's rows of  e + J K J^T y  obey
 * Signorini's and Coulomb's laws. The matrix is never formed. The sweeps keep K J^T y, the motion, up to date instead,
 * so one contact costs a few slots' worth of work however many others there are. All of it is in scratch memory. */
#ifndef PLUGINS_SOLVERS_MULTIPLIERS_PROBLEM_H
#define PLUGINS_SOLVERS_MULTIPLIERS_PROBLEM_H

#include "simd/lanes.h"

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
    double friction;       /* for every contact; negative to take each one's own */
    double regularisation; /* added to the diagonal */
    bool by_mass;          /* a body with no correction answers with its inverse mass */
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

/* The rest. Vectors are along the normal and the two tangents. */
typedef struct block_detail {
    abut_vec3 violation, multipliers, before_sweep;
    abut_mat3 compliance;
    double normal_step, tangent_step; /* the multiplier that undoes a unit of violation */
    double friction, tolerance;
    abut_mat3 axes; /* in the world */
    abut_contact *contact;
    double impulse; /* N s for each unit of multiplier */
} block_detail;

typedef struct problem {
    problem_setup setup;
    abut_scene *scene;
    size_t count, rows;
    block *blocks;
    block_detail *details;
    uint32_t *slots; /* of the scene */
    double4 *normals;
    slot_rows *others;
    double4 *motion; /* for each slot of the scene */

    /* Contacts that share no moving point do not affect each other. */
    size_t island_count;
    abut_buckets islands;
} problem;

/* problem.c */
problem problem_build(abut_scene *scene, problem_setup setup);
/* Moves each root's free position and its velocity by the motion, and adds to the contacts' forces. */
void problem_apply(const problem *task);
/* Makes the free positions the real ones. */
void problem_finish_step(abut_scene *scene);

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
}

typedef struct sweep_rules {
    int32_t iterations;
    double tolerance;     /* for the sum of the contacts' errors */
    double own_tolerance; /* what a contact's tolerance is compared with; 0 to disregard those */
    bool each;            /* instead of the sum, every contact's error must be within its tolerance */
    bool by_terms;     /* an error is the sum over its rows of the length of their terms, not the length of the rows */
    double relaxation; /* blends each sweep with the one before */
    double least_compliance, greatest_multiplier; /* a contact beyond either is left out, unless it is 0 */
} sweep_rules;

/* gauss_seidel.c */
void gauss_seidel(const problem *task, const sweep_rules *rules);

extern const abut_component_type gauss_seidel_type, lcp_type, projection_type, uncoupled_type;

#endif
