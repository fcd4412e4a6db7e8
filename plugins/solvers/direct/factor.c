/* The numeric part of the block factorisation, and solving with it. */
#include "factor.h"

LANES_INLINE wide_block widen(abut_mat3 m)
{
    return (wide_block){double4_of(m.x), double4_of(m.y), double4_of(m.z)};
}

LANES_INLINE abut_mat3 narrow(wide_block m)
{
    return abut_mat_columns(double4_vec(m.x), double4_vec(m.y), double4_vec(m.z));
}

LANES_INLINE double4 apply(const wide_block *m, double4 v)
{
    return m->x * v[0] + m->y * v[1] + m->z * v[2];
}

LANES_INLINE wide_block product(const wide_block *a, const wide_block *b)
{
    return (wide_block){apply(a, b->x), apply(a, b->y), apply(a, b->z)};
}

/* to -= a b */
LANES_INLINE void subtract_product(wide_block *to, const wide_block *a, const wide_block *b)
{
    const double4 x = a->x, y = a->y, z = a->z;
    *to = (wide_block){to->x - x * b->x[0] - y * b->x[1] - z * b->x[2], to->y - x * b->y[0] - y * b->y[1] - z * b->y[2],
                       to->z - x * b->z[0] - y * b->z[1] - z * b->z[2]};
}

LANES_INLINE wide_block transposed(const wide_block *m)
{
    double4 rows[4] = {m->x, m->y, m->z, {0}};
    double4_transpose(rows);
    return (wide_block){rows[0], rows[1], rows[2]};
}

void factor_compute(factor *self, const abut_mat3 *blocks)
{
    const size_t mark = abut_scratch_mark();
    wide_block *restrict temp = ABUT_SCRATCH_ZEROED(wide_block, self->size), *restrict values = self->values.at;
    const block_lists *upper = &self->upper, *rows = &self->rows;
    const uint32_t *row_of = self->columns.other.at;
    for (size_t k = 0; k < self->size; k++) {
        for (int32_t p = upper->start.at[k]; p < upper->start.at[k + 1]; p++) {
            const abut_mat3 block = blocks[upper->entry.at[p] / 2];
            temp[upper->other.at[p]] = widen(upper->entry.at[p] % 2 ? abut_mat_transpose(block) : block);
        }
        wide_block diagonal = temp[k];
        const double scale = block_scale(narrow(diagonal));
        temp[k] = (wide_block){0};
        for (int32_t p = rows->start.at[k]; p < rows->start.at[k + 1]; p++) {
            const uint32_t i = rows->other.at[p], entry = rows->entry.at[p];
            const wide_block pivot_row = temp[i];
            temp[i] = (wide_block){0};
            for (uint32_t q = (uint32_t)self->columns.start.at[i]; q < entry; q++)
                subtract_product(&temp[row_of[q]], &values[q], &pivot_row);
            const wide_block scaled = product(&self->inverses.at[i], &pivot_row);
            values[entry] = transposed(&scaled);
            subtract_product(&diagonal, &values[entry], &pivot_row);
        }
        self->inverses.at[k] = widen(abut_mat_invert_symmetric(narrow(diagonal), MIN_PIVOT * scale));
    }
    abut_scratch_release(mark);
}

void factor_solve(const factor *self, const abut_vec3 *b, abut_vec3 *x)
{
    const size_t mark = abut_scratch_mark();
    const int32_t *start = self->columns.start.at;
    const uint32_t *row_of = self->columns.other.at;
    double4 *temp = ABUT_SCRATCH(double4, self->size);
    for (size_t k = 0; k < self->size; k++)
        temp[k] = double4_of(b[self->order.at[k]]);
    for (size_t k = 0; k < self->size; k++) {
        const double4 value = temp[k];
        for (int32_t p = start[k]; p < start[k + 1]; p++)
            temp[row_of[p]] -= apply(&self->values.at[p], value);
        temp[k] = apply(&self->inverses.at[k], value);
    }
    for (size_t k = self->size; k-- > 0;) {
        wide_block sum = {0};
        for (int32_t p = start[k]; p < start[k + 1]; p++) {
            const wide_block *block = &self->values.at[p];
            const double4 later = temp[row_of[p]];
            sum = (wide_block){sum.x + block->x * later, sum.y + block->y * later, sum.z + block->z * later};
        }
        sum = transposed(&sum);
        temp[k] -= sum.x + sum.y + sum.z;
        x[self->order.at[k]] = double4_vec(temp[k]);
    }
    abut_scratch_release(mark);
}

static void mark_ancestors(const factor *self, size_t slot, bool *marks)
{
    for (int32_t k = self->position.at[slot]; k >= 0 && !marks[k]; k = self->parent.at[k])
        marks[k] = true;
}

/* Going forward, only the ancestors of the loaded slots change. Going back, only those of the wanted ones matter. */
void factor_solve_three(const factor *self, abut_mat3 *sides, const uint32_t *wanted, size_t count)
{
    const size_t mark = abut_scratch_mark();
    const int32_t *start = self->columns.start.at;
    const uint32_t *row_of = self->columns.other.at;
    wide_block *restrict temp = ABUT_SCRATCH(wide_block, self->size);
    bool *loaded = ABUT_SCRATCH_ZEROED(bool, self->size), *needed = ABUT_SCRATCH_ZEROED(bool, self->size);
    for (size_t slot = 0; slot < self->size; slot++) {
        temp[self->position.at[slot]] = widen(sides[slot]);
        if (block_square(sides[slot]) != 0)
            mark_ancestors(self, slot, loaded);
    }
    for (size_t k = 0; k < count; k++)
        mark_ancestors(self, wanted[k], needed);
    for (size_t k = 0; k < self->size; k++) {
        if (!loaded[k])
            continue;
        const wide_block pivot_row = temp[k];
        for (int32_t p = start[k]; p < start[k + 1]; p++)
            subtract_product(&temp[row_of[p]], &self->values.at[p], &pivot_row);
        temp[k] = product(&self->inverses.at[k], &pivot_row);
    }
    /* Each block is transposed on the way back, so that L's need not be. */
    for (size_t k = self->size; k-- > 0;) {
        if (!needed[k])
            continue;
        wide_block sum = transposed(&temp[k]);
        for (int32_t p = start[k]; p < start[k + 1]; p++)
            subtract_product(&sum, &temp[row_of[p]], &self->values.at[p]);
        temp[k] = sum;
        sides[self->order.at[k]] = narrow(transposed(&sum));
    }
    abut_scratch_release(mark);
}
