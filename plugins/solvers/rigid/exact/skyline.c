/* Block Cholesky factorisation in skyline storage, which takes no fill outside the envelope. Six rows go at once. */
#include "exact.h"

skyline skyline_make(const uint32_t *first, size_t blocks)
{
    skyline matrix = {.blocks = blocks,
                      .first = first,
                      .panels = ABUT_SCRATCH(spatial *, blocks),
                      .inverse_pivots = ABUT_SCRATCH(double, DOFS *blocks)};
    for (size_t block = 0; block < blocks; block++)
        matrix.entry_count += DOFS * (block + 1 - first[block]);
    matrix.entries = ABUT_SCRATCH(spatial, matrix.entry_count);
    /* The offset stays in bounds: earlier panels have at least as many entries as this one skips columns. */
    for (size_t block = 0, at = 0; block < blocks; block++) {
        matrix.panels[block] = matrix.entries + (at - DOFS * (size_t)first[block]);
        at += DOFS * (block + 1 - first[block]);
    }
    return matrix;
}

void skyline_set_identity(const skyline *matrix)
{
    memset(matrix->entries, 0, matrix->entry_count * sizeof *matrix->entries);
    for (size_t column = 0; column < DOFS * matrix->blocks; column++)
        *spatial_at(&matrix->panels[column / DOFS][column], column % DOFS) = 1;
}

/* No pivot is truly below 1, so one that is has been spoilt by rounding. */
void skyline_factor(const skyline *matrix)
{
    for (size_t block = 0; block < matrix->blocks; block++) {
        spatial *row = matrix->panels[block];
        for (size_t other = matrix->first[block]; other <= block; other++) {
            const size_t first =
                matrix->first[block] > matrix->first[other] ? matrix->first[block] : matrix->first[other];
            for (size_t k = 0; k < DOFS; k++) {
                const size_t column = DOFS * other + k;
                spatial sum = row[column];
                for (size_t c = DOFS * first; c < column; c++)
                    sum = spatial_madd(sum, -*spatial_at(&matrix->panels[other][c], k), row[c]);
                if (other == block) {
                    const double min_pivot = abut_max(1, 1e-14 * *spatial_at(&row[column], k));
                    matrix->inverse_pivots[column] = 1 / sqrt(abut_max(*spatial_at(&sum, k), min_pivot));
                    sum = spatial_below(sum, k);
                }
                row[column] = spatial_madd((spatial){0}, matrix->inverse_pivots[column], sum);
            }
        }
    }
}

/* The factor's panels hold only what is below the diagonal. */
void skyline_solve(const skyline *factor, spatial *x)
{
    for (size_t block = 0; block < factor->blocks; block++) {
        const spatial *row = factor->panels[block];
        spatial sum = x[block];
        for (size_t c = DOFS * (size_t)factor->first[block]; c < DOFS * block; c++)
            sum = spatial_madd(sum, -*spatial_at(&x[c / DOFS], c % DOFS), row[c]);
        for (size_t k = 0, c = DOFS * block; k < DOFS; k++, c++) {
            const double value = *spatial_at(&x[block], k) = *spatial_at(&sum, k) * factor->inverse_pivots[c];
            sum = spatial_madd(sum, -value, row[c]);
        }
    }
    for (size_t block = factor->blocks; block-- > 0;) {
        const spatial *row = factor->panels[block];
        for (size_t k = DOFS, c = DOFS * block + k - 1; k-- > 0; c--)
            *spatial_at(&x[block], k) =
                (*spatial_at(&x[block], k) - spatial_dot(row[c], x[block])) * factor->inverse_pivots[c];
        for (size_t c = DOFS * (size_t)factor->first[block]; c < DOFS * block; c++)
            *spatial_at(&x[c / DOFS], c % DOFS) -= spatial_dot(row[c], x[block]);
    }
}
