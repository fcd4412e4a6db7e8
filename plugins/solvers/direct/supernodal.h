/* A = L L^T for a large matrix, by CHOLMOD's supernodal factorisation (Chen, Davis, Hager and Rajamanickam, 2008). A
 * supernode is a run of columns of L with the same rows below it, which the BLAS treats as one dense matrix. The three
 * columns of a slot are always in one supernode. */
#pragma once

#include "libraries.h"
#include "matrix.h"
#include "plugins/solvers/cholesky.h"

typedef struct supernodal {
    const libraries *library; /* NULL until the first analysis */
    cholmod_common common;
    cholmod_factor *factor;

    size_t size;               /* in slots */
    ABUT_ARRAY(int32_t) order; /* the slots in their order of elimination */
    abut_indices position;     /* of each slot in that order */
    abut_indices supernode_of; /* for each position */
    abut_indices parent;       /* of each supernode in the elimination tree; ABUT_NONE for a root */

    /* The lower triangle of A in the order of elimination, in compressed columns of scalars. */
    ABUT_ARRAY(int64_t) starts, rows;
    ABUT_ARRAY(double) values;
    abut_indices rank; /* of each of the matrix's blocks within its column there */

    /* For each slot, 1 for the coordinates that are unknowns, and 0 for those that are left out because A is singular
     * there, as it is where a constraint holds the slot. Those get a row of the identity and a right side of 0. */
    ABUT_ARRAY(abut_vec3) kept;
} supernodal;

/* analysis.c. Orders the slots by nested dissection, and finds the supernodes. Returns false if CHOLMOD is missing. */
bool supernodal_analyse(supernodal *self, const block_matrix *matrix);
/* CHOLMOD's view of `starts`, `rows` and `values`. */
cholmod_sparse supernodal_lower_triangle(const supernodal *self);

/* supernodal.c. Returns false, and leaves no factor to solve with, unless what is kept is positive definite. */
bool supernodal_compute(supernodal *self, const block_matrix *matrix);
void supernodal_solve(supernodal *self, const abut_vec3 *b, abut_vec3 *x);

/* substitution.c. As solve_again in abut_linear_solver, and solve_forward in cholesky_solver. */
void supernodal_solve_three(const supernodal *self, abut_mat3 *sides, const uint32_t *wanted, size_t count);
void supernodal_solve_forward(const supernodal *self, const sparse_load *loads, size_t count, forward_solution *out);

/* One supernode of L. Its counts are of scalars. */
typedef struct supernode {
    int32_t first, columns; /* its columns of L */
    int32_t height;         /* its rows, which start with the same numbers as its columns */
    const int64_t *rows;
    size_t offset; /* of its values */
} supernode;

static inline supernode supernode_at(const supernodal *self, size_t index)
{
    const cholmod_factor *lower = self->factor;
    const int64_t *first = lower->super, *row_start = lower->pi, *value_start = lower->px;
    return (supernode){.first = (int32_t)first[index],
                       .columns = (int32_t)(first[index + 1] - first[index]),
                       .height = (int32_t)(row_start[index + 1] - row_start[index]),
                       .rows = (const int64_t *)lower->s + row_start[index],
                       .offset = (size_t)value_start[index]};
}

/* A supernode's values, by columns. Valid once the factor is computed. */
static inline const double *supernode_values(const supernodal *self, supernode node)
{
    return (const double *)self->factor->x + node.offset;
}
