/* Eigenvalues and singular values of 3x3 matrices, four at a time. */
#pragma once

#include "elements.h"

/* Entry (k, k) is diagonal[k]. The entry between the two other axes is off[k]. */
typedef struct symmetric4 {
    double4 diagonal[3], off[3];
} symmetric4;

/* A matrix as u diag(values) v^T, with rotations u and v. Values fall in size; the last has the determinant's sign. */
typedef struct signed_svd4 {
    mat3x4 u, v;
    double4 values[3];
} signed_svd4;

/* Works for any matrix, even a singular or zero one. */
void signed_svd(const mat3x4 *matrix, signed_svd4 *svd);

/* What becomes of a matrix's negative eigenvalues. */
typedef enum eigenvalue_filter {
    KEEP_NEGATIVE,
    CLAMP_NEGATIVE,  /* to zero, which gives the nearest semidefinite matrix */
    REFLECT_NEGATIVE /* to their absolute values, which keeps a step short where the energy is concave */
} eigenvalue_filter;

LANES_INLINE double4 filter_eigenvalue(double4 value, eigenvalue_filter filter)
{
    if (filter == KEEP_NEGATIVE)
        return value;
    return filter == CLAMP_NEGATIVE ? double4_max(value, double4_all(0)) : double4_abs(value);
}

void filter_eigenvalues(symmetric4 *matrix, eigenvalue_filter filter);
