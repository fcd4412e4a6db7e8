/* Cholesky's factorisation within a matrix's envelope, which it does not leave. */
#include "exact.h"

#include "simd/lanes.h"

#include <string.h>

skyline skyline_make(const uint32_t *first_block, size_t blocks)
{
    const size_t size = FREEDOMS * blocks;
    uint32_t *first = ABUT_SCRATCH(uint32_t, size);
    skyline made = {.size = size, .first = first, .rows = ABUT_SCRATCH(double *, size)};
    for (size_t row = 0; row < size; row++) {
        first[row] = FREEDOMS * first_block[row / FREEDOMS];
        made.entry_count += (row / FREEDOMS + 1) * FREEDOMS - first[row]; /* diagonal blocks are stored whole */
    }
    made.entries = ABUT_SCRATCH(double, made.entry_count);
    /* The rows before have at least as many entries as a row has columns before its first. */
    for (size_t row = 0, at = 0; row < size; row++) {
        made.rows[row] = made.entries + (at - first[row]);
        at += (row / FREEDOMS + 1) * FREEDOMS - first[row];
    }
    return made;
}

void skyline_set_identity(const skyline *matrix)
{
    memset(matrix->entries, 0, matrix->entry_count * sizeof *matrix->entries);
    for (size_t row = 0; row < matrix->size; row++)
        matrix->rows[row][row] = 1;
}

LANES_INLINE double dot_between(const double *a, const double *b, size_t begin, size_t end)
{
    double4 sums = {0};
    for (; begin + 4 <= end; begin += 4)
        sums += (double4){a[begin], a[begin + 1], a[begin + 2], a[begin + 3]} *
                (double4){b[begin], b[begin + 1], b[begin + 2], b[begin + 3]};
    double sum = double4_sum(sums);
    for (; begin < end; begin++)
        sum += a[begin] * b[begin];
    return sum;
}

/* The diagonal is stored inverted. No pivot is truly below 1, so one that is has been spoilt by rounding. */
void skyline_factor(const skyline *matrix)
{
    for (size_t row = 0; row < matrix->size; row++) {
        double *own = matrix->rows[row];
        const size_t first = matrix->first[row];
        for (size_t column = first; column < row; column++) {
            const double *other = matrix->rows[column];
            const size_t begin = first > matrix->first[column] ? first : matrix->first[column];
            own[column] = (own[column] - dot_between(own, other, begin, column)) * other[column];
        }
        own[row] = 1 / sqrt(abut_max(own[row] - dot_between(own, own, first, row), abut_max(1, 1e-14 * own[row])));
    }
}

void skyline_solve(const skyline *factor, double *x)
{
    for (size_t row = 0; row < factor->size; row++)
        x[row] = (x[row] - dot_between(factor->rows[row], x, factor->first[row], row)) * factor->rows[row][row];
    for (size_t row = factor->size; row-- > 0;) {
        const double *own = factor->rows[row];
        x[row] *= own[row];
        for (size_t column = factor->first[row]; column < row; column++)
            x[column] -= own[column] * x[row];
    }
}
