/* Cholesky's factorisation within a matrix's envelope, which it does not leave. Six rows are worked on at once. */
#include "exact.h"

#include <string.h>

skyline skyline_make(const uint32_t *first, size_t blocks)
{
    skyline made = {.blocks = blocks,
                    .first = first,
                    .panels = ABUT_SCRATCH(spatial *, blocks),
                    .inverse_pivots = ABUT_SCRATCH(double, FREEDOMS *blocks)};
    for (size_t block = 0; block < blocks; block++)
        made.entry_count += FREEDOMS * (block + 1 - first[block]);
    made.entries = ABUT_SCRATCH(spatial, made.entry_count);
    /* The panels before have at least as many entries as a panel has columns before its first. */
    for (size_t block = 0, at = 0; block < blocks; block++) {
        made.panels[block] = made.entries + (at - FREEDOMS * (size_t)first[block]);
        at += FREEDOMS * (block + 1 - first[block]);
    }
    return made;
}

void skyline_set_identity(const skyline *matrix)
{
    memset(matrix->entries, 0, matrix->entry_count * sizeof *matrix->entries);
    for (size_t column = 0; column < FREEDOMS * matrix->blocks; column++)
        *spatial_at(&matrix->panels[column / FREEDOMS][column], column % FREEDOMS) = 1;
}

/* No pivot is truly below 1, so one that is has been spoilt by rounding. */
void skyline_factor(const skyline *matrix)
{
    for (size_t block = 0; block < matrix->blocks; block++) {
        spatial *own = matrix->panels[block];
        for (size_t other = matrix->first[block]; other <= block; other++) {
            const size_t first =
                matrix->first[block] > matrix->first[other] ? matrix->first[block] : matrix->first[other];
            for (size_t k = 0; k < FREEDOMS; k++) {
                const size_t column = FREEDOMS * other + k;
                spatial sum = own[column];
                for (size_t c = FREEDOMS * first; c < column; c++)
                    sum = spatial_madd(sum, -*spatial_at(&matrix->panels[other][c], k), own[c]);
                if (other == block) {
                    const double least = abut_max(1, 1e-14 * *spatial_at(&own[column], k));
                    matrix->inverse_pivots[column] = 1 / sqrt(abut_max(*spatial_at(&sum, k), least));
                    sum = spatial_below(sum, k);
                }
                own[column] = spatial_madd((spatial){0}, matrix->inverse_pivots[column], sum);
            }
        }
    }
}

/* The factor's panels hold only what is below the diagonal. */
void skyline_solve(const skyline *factor, spatial *x)
{
    for (size_t block = 0; block < factor->blocks; block++) {
        const spatial *own = factor->panels[block];
        spatial sum = x[block];
        for (size_t c = FREEDOMS * (size_t)factor->first[block]; c < FREEDOMS * block; c++)
            sum = spatial_madd(sum, -*spatial_at(&x[c / FREEDOMS], c % FREEDOMS), own[c]);
        for (size_t k = 0, c = FREEDOMS * block; k < FREEDOMS; k++, c++) {
            const double value = *spatial_at(&x[block], k) = *spatial_at(&sum, k) * factor->inverse_pivots[c];
            sum = spatial_madd(sum, -value, own[c]);
        }
    }
    for (size_t block = factor->blocks; block-- > 0;) {
        const spatial *own = factor->panels[block];
        for (size_t k = FREEDOMS, c = FREEDOMS * block + k - 1; k-- > 0; c--)
            *spatial_at(&x[block], k) =
                (*spatial_at(&x[block], k) - spatial_dot(own[c], x[block])) * factor->inverse_pivots[c];
        for (size_t c = FREEDOMS * (size_t)factor->first[block]; c < FREEDOMS * block; c++)
            *spatial_at(&x[c / FREEDOMS], c % FREEDOMS) -= spatial_dot(own[c], x[block]);
    }
}
