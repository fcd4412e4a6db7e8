/* A = L D L^T for a symmetric matrix of 3x3 blocks, by the up-looking method of Davis (2005). SuiteSparse orders the
 * blocks and finds the shape of L. A direction in which A is singular gets no motion. It serves small matrices, on
 * which it is quicker than the supernodal factorisation, and those that are not positive definite. */
#pragma once

#include "matrix.h"
#include <abut/simd/lanes.h>

/* A 3x3 block as three SIMD columns, each with a spare lane. */
typedef struct wide_block {
    double4 x, y, z;
} wide_block;

/* Lists of blocks, one for each row or column. */
typedef struct block_lists {
    ABUT_ARRAY(int32_t) start;
    abut_indices other; /* the column or row of each block */
    abut_indices entry; /* where its values are */
} block_lists;

/* All but `order` is in the order of elimination. */
typedef struct factor {
    size_t size;
    ABUT_ARRAY(int32_t) order;    /* the slot that is eliminated at each step */
    ABUT_ARRAY(int32_t) position; /* the inverse of `order` */
    ABUT_ARRAY(int32_t) parent;   /* in the elimination tree; -1 for a root */
    block_lists upper;            /* A's columns; `entry` is twice the matrix's entry, plus 1 if transposed */
    block_lists rows, columns;    /* L's, without its diagonal */
    ABUT_ARRAY(wide_block) values, inverses; /* L by columns, and the inverse of D */
} factor;

/* symbolic.c. Sets `order` by approximate minimum degree, and estimates the block products of factor_compute. */
double factor_order(factor *self, const block_matrix *matrix);
/* Finds the sparsity pattern of L for `order`, which the caller may have replaced. */
void factor_analyse(factor *self, const block_matrix *matrix);

/* factor.c. `blocks` are those of the matrix. */
void factor_compute(factor *self, const abut_mat3 *blocks);
void factor_solve(const factor *self, const abut_vec3 *b, abut_vec3 *x);
/* As solve_again in abut_linear_solver. */
void factor_solve_three(const factor *self, abut_mat3 *sides, const uint32_t *wanted, size_t count);
