/* The stock direct solver's private extension of abut_linear_solver, for the stock constraint solvers.
 *
 * With the Cholesky factorisation A = L L^T, the compliance between two loads a and b is
 * a^T A^-1 b = (L^-1 a) . (L^-1 b). A^-1 b is dense, but for a load on a few slots L^-1 b is sparse: it is zero off the
 * paths from those slots to the root of the elimination tree. */
#pragma once

#include <abut/abut.h>

/* Three right-hand sides that are zero in all but a few slots. They are the columns of each slot's block. */
typedef struct sparse_load {
    const uint32_t *slots;
    const abut_mat3 *blocks;
    uint32_t count;
} sparse_load;

typedef struct row_range {
    uint32_t first, count;
} row_range;

/* L^-1 times a sparse_load. L has three rows for each slot, in an order of the solver's own. */
typedef struct forward_solution {
    const row_range *ranges; /* the rows that may be nonzero */
    size_t range_count;
    size_t length;  /* the number of those rows */
    double *values; /* three columns of that length, one after another */
} forward_solution;

typedef struct cholesky_solver {
    abut_linear_solver base; /* its size is that of this whole struct */
    uint64_t tag;
    /* Whether the last matrix was factorised as L L^T, which solve_forward needs. */
    bool (*has_cholesky)(const void *self);
    /* Fills a solution for each load, in the caller's scratch memory. [any worker] */
    void (*solve_forward)(const void *self, const sparse_load *loads, size_t count, forward_solution *solutions);
} cholesky_solver;

/* Tells a cholesky_solver from any other long table of functions: "Cholesky" in ASCII. */
#define CHOLESKY_TAG UINT64_C(0x43686f6c65736b79)

/* NULL unless the linear solver has a Cholesky factor of its last matrix. */
static inline const cholesky_solver *cholesky_solver_of(const abut_component *solver)
{
    const cholesky_solver *functions = solver->type->functions;
    const bool extended = functions->base.size == sizeof *functions && functions->tag == CHOLESKY_TAG;
    return extended && functions->has_cholesky(solver->self) ? functions : NULL;
}
