/* The symbolic part of the block factorisation: the order of elimination, and which blocks of L are not zero. */
#include "factor.h"

#include <suitesparse/amd.h>
#include <suitesparse/ldl.h>

/* Puts item k in list keys[k]. Each list keeps the items' order. */
static void fill_lists(block_lists *lists, size_t size, const uint32_t *keys, const uint32_t *other,
                       const uint32_t *entry, size_t count)
{
    const size_t mark = abut_scratch_mark();
    const abut_buckets buckets = abut_buckets_make(keys, count, size);
    ABUT_RESIZE(lists->start, size + 1);
    ABUT_RESIZE(lists->other, count);
    ABUT_RESIZE(lists->entry, count);
    for (size_t k = 0; k <= size; k++)
        lists->start.at[k] = (int32_t)buckets.start[k];
    for (size_t k = 0; k < count; k++) {
        lists->other.at[k] = other[buckets.members[k]];
        lists->entry.at[k] = entry ? entry[buckets.members[k]] : buckets.members[k];
    }
    abut_scratch_release(mark);
}

/* Fills `upper` for the present order. */
static void permute(factor *self, const block_matrix *matrix)
{
    const size_t count = matrix->count;
    uint32_t *column = ABUT_SCRATCH(uint32_t, count), *row = ABUT_SCRATCH(uint32_t, count),
             *entry = ABUT_SCRATCH(uint32_t, count);
    for (size_t k = 0; k < self->size; k++)
        self->position.at[self->order.at[k]] = (int32_t)k;
    for (size_t k = 0; k < count; k++) {
        const uint32_t a = (uint32_t)self->position.at[matrix_row(matrix, k)],
                       b = (uint32_t)self->position.at[matrix_column(matrix, k)];
        row[k] = a < b ? a : b;
        column[k] = a < b ? b : a;
        entry[k] = 2 * (uint32_t)k + (a > b);
    }
    fill_lists(&self->upper, self->size, column, row, entry, count);
}

/* Row k of L holds whatever lies on the tree's paths from the blocks of A's column k up to k. */
static void find_blocks(factor *self, size_t count)
{
    uint32_t *row = ABUT_SCRATCH(uint32_t, count), *column = ABUT_SCRATCH(uint32_t, count),
             *seen = ABUT_SCRATCH(uint32_t, self->size);
    size_t found = 0;
    for (uint32_t k = 0; k < self->size; k++) {
        seen[k] = k;
        for (int32_t p = self->upper.start.at[k]; p < self->upper.start.at[k + 1]; p++)
            for (uint32_t i = self->upper.other.at[p]; seen[i] != k; i = (uint32_t)self->parent.at[i]) {
                seen[i] = row[found] = k;
                column[found++] = i;
            }
    }
    fill_lists(&self->columns, self->size, column, row, NULL, count);
    for (size_t p = 0; p < count; p++)
        row[p] = column[self->columns.entry.at[p]];
    fill_lists(&self->rows, self->size, self->columns.other.at, row, NULL, count);
}

double factor_order(factor *self, const block_matrix *matrix)
{
    if (matrix->count > INT32_MAX / 2)
        abut_out_of_memory();
    const size_t mark = abut_scratch_mark(), size = matrix->size;
    self->size = size;
    ABUT_RESIZE(self->order, size);
    ABUT_RESIZE(self->position, size);
    ABUT_RESIZE(self->parent, size);
    for (size_t k = 0; k < size; k++)
        self->order.at[k] = (int32_t)k;
    permute(self, matrix);
    double statistics[AMD_INFO];
    if (amd_order((int32_t)size, self->upper.start.at, (const int32_t *)self->upper.other.at, self->order.at, NULL,
                  statistics) < AMD_OK)
        abut_out_of_memory();
    abut_scratch_release(mark);
    return statistics[AMD_NMULTSUBS_LDL];
}

void factor_analyse(factor *self, const block_matrix *matrix)
{
    const size_t mark = abut_scratch_mark(), size = matrix->size;
    permute(self, matrix);
    int32_t *lengths = ABUT_SCRATCH(int32_t, size);
    ldl_symbolic((int32_t)size, self->upper.start.at, (int32_t *)self->upper.other.at, ABUT_SCRATCH(int32_t, size + 1),
                 self->parent.at, lengths, ABUT_SCRATCH(int32_t, size), NULL, NULL);
    size_t blocks = 0;
    for (size_t k = 0; k < size; k++)
        blocks += (size_t)lengths[k];
    if (blocks > INT32_MAX)
        abut_out_of_memory();
    find_blocks(self, blocks);
    ABUT_RESIZE(self->values, blocks);
    ABUT_RESIZE(self->inverses, size);
    abut_scratch_release(mark);
}
