/* Forward and back substitution with a supernodal factor, for sparse right sides. Going forward, only the ancestors of
 * the loaded slots change. Going back, only those of the wanted slots matter. CHOLMOD's own solves visit every
 * supernode, and cannot share a factor's workspace between threads. */
#include "supernodal.h"

/* The loads in one forward solve: enough for the BLAS to run near its peak, few enough to share most ancestors. */
enum { PANEL_LOADS = 32 };

/* Several right-hand sides on the rows of some supernodes. It is row-major, so the BLAS sees the transpose. */
typedef struct panel {
    const supernodal *cholesky;
    int32_t width;    /* the number of right sides */
    uint32_t *offset; /* in slots, for each position in those supernodes */
    double *values;
    double *below; /* workspace for the rows below one supernode's diagonal block */
} panel;

static uint32_t supernode_of_slot(const supernodal *self, size_t slot)
{
    return self->supernode_of.at[self->position.at[slot]];
}

static void mark_ancestors(const supernodal *self, size_t slot, bool *marks)
{
    for (uint32_t index = supernode_of_slot(self, slot); index != ABUT_NONE && !marks[index];
         index = self->parent.at[index])
        marks[index] = true;
}

/* A panel of zeros on the marked supernodes, in scratch memory. */
static panel panel_make(const supernodal *self, const bool *marks, size_t width)
{
    uint32_t *offset = ABUT_SCRATCH(uint32_t, self->size), slots = 0;
    for (size_t index = 0; index < self->factor->nsuper; index++) {
        if (!marks[index])
            continue;
        const supernode node = supernode_at(self, index);
        for (int32_t column = node.first; column < node.first + node.columns; column += 3)
            offset[column / 3] = slots++;
    }
    return (panel){.cholesky = self,
                   .width = (int32_t)width,
                   .offset = offset,
                   .values = ABUT_SCRATCH_ZEROED(double, 3 * width * slots),
                   .below = ABUT_SCRATCH(double, width * self->factor->maxesize)};
}

/* The three rows at a position in the order of elimination. */
static double *panel_rows(const panel *sides, size_t position)
{
    return sides->values + 3 * (size_t)sides->width * sides->offset[position];
}

/* Adds a block's columns to three right sides, from `first` on. */
static void panel_add(const panel *sides, size_t slot, size_t first, abut_mat3 block)
{
    double *row = panel_rows(sides, sides->cholesky->position.at[slot]) + first;
    for (uint32_t axis = 0; axis < 3; axis++, row += sides->width) {
        const double kept = abut_along(sides->cholesky->kept.at[slot], axis);
        row[0] += kept * abut_along(block.x, axis);
        row[1] += kept * abut_along(block.y, axis);
        row[2] += kept * abut_along(block.z, axis);
    }
}

static void substitute_forward(const panel *sides, const bool *marks)
{
    const supernodal *self = sides->cholesky;
    const size_t slot_values = 3 * (size_t)sides->width;
    const double one = 1, zero = 0;
    const thread_settings before = blas_begin();
    for (size_t index = 0; index < self->factor->nsuper; index++) {
        if (!marks[index])
            continue;
        const supernode node = supernode_at(self, index);
        const double *values = supernode_values(self, node);
        const int32_t below = node.height - node.columns;
        double *solved = panel_rows(sides, (size_t)node.first / 3);
        self->library->dtrsm("R", "L", "T", "N", &sides->width, &node.columns, &one, values, &node.height, solved,
                             &sides->width, 1, 1, 1, 1);
        self->library->dgemm("N", "T", &sides->width, &below, &node.columns, &one, solved, &sides->width,
                             values + node.columns, &node.height, &zero, sides->below, &sides->width, 1, 1);
        const double *update = sides->below;
        for (int32_t k = node.columns; k < node.height; k += 3, update += slot_values) {
            double *rows = panel_rows(sides, (size_t)node.rows[k] / 3);
            for (size_t i = 0; i < slot_values; i++)
                rows[i] -= update[i];
        }
    }
    blas_end(before);
}

static void substitute_back(const panel *sides, const bool *marks)
{
    const supernodal *self = sides->cholesky;
    const size_t slot_values = 3 * (size_t)sides->width;
    const double one = 1, minus_one = -1;
    const thread_settings before = blas_begin();
    for (size_t index = self->factor->nsuper; index-- > 0;) {
        if (!marks[index])
            continue;
        const supernode node = supernode_at(self, index);
        const double *values = supernode_values(self, node);
        const int32_t below = node.height - node.columns;
        double *solved = panel_rows(sides, (size_t)node.first / 3), *gathered = sides->below;
        for (int32_t k = node.columns; k < node.height; k += 3, gathered += slot_values)
            memcpy(gathered, panel_rows(sides, (size_t)node.rows[k] / 3), slot_values * sizeof *gathered);
        self->library->dgemm("N", "N", &sides->width, &node.columns, &below, &minus_one, sides->below, &sides->width,
                             values + node.columns, &node.height, &one, solved, &sides->width, 1, 1);
        self->library->dtrsm("R", "L", "N", "N", &sides->width, &node.columns, &one, values, &node.height, solved,
                             &sides->width, 1, 1, 1, 1);
    }
    blas_end(before);
}

void supernodal_solve_three(const supernodal *self, abut_mat3 *sides, const uint32_t *wanted, size_t count)
{
    enum { WIDTH = 4 }; /* the BLAS's kernels are quicker with four sides than with three */
    const size_t mark = abut_scratch_mark(), supernodes = self->factor->nsuper;
    bool *loaded = ABUT_SCRATCH_ZEROED(bool, supernodes), *needed = ABUT_SCRATCH_ZEROED(bool, supernodes),
         *either = ABUT_SCRATCH(bool, supernodes);
    for (size_t slot = 0; slot < self->size; slot++)
        if (block_square(sides[slot]) != 0)
            mark_ancestors(self, slot, loaded);
    for (size_t k = 0; k < count; k++)
        mark_ancestors(self, wanted[k], needed);
    for (size_t index = 0; index < supernodes; index++)
        either[index] = loaded[index] || needed[index];

    const panel ordered = panel_make(self, either, WIDTH);
    for (size_t slot = 0; slot < self->size; slot++)
        if (loaded[supernode_of_slot(self, slot)])
            panel_add(&ordered, slot, 0, sides[slot]);
    substitute_forward(&ordered, loaded);
    substitute_back(&ordered, needed);
    for (size_t k = 0; k < count; k++) {
        const double *x = panel_rows(&ordered, self->position.at[wanted[k]]), *y = x + WIDTH, *z = y + WIDTH;
        sides[wanted[k]] =
            abut_mat_columns(abut_vec(x[0], y[0], z[0]), abut_vec(x[1], y[1], z[1]), abut_vec(x[2], y[2], z[2]));
    }
    abut_scratch_release(mark);
}

/* The loads of solve_forward, while they are solved. */
typedef struct batch {
    const supernodal *cholesky;
    const sparse_load *loads;
    forward_solution *solutions;
    abut_keyed *sorted; /* the loads by their earliest position, so that those of a panel are near each other */
} batch;

/* Finds the rows of a load's solution, and allocates it. `visitor` holds the last load that reached each supernode,
 * and `ranges` is workspace for one range for each. */
static forward_solution allocate_solution(const supernodal *self, const sparse_load *load, const sparse_load **visitor,
                                          row_range *ranges)
{
    size_t count = 0, length = 0;
    for (uint32_t k = 0; k < load->count; k++)
        for (uint32_t index = supernode_of_slot(self, load->slots[k]); index != ABUT_NONE && visitor[index] != load;
             index = self->parent.at[index]) {
            const supernode node = supernode_at(self, index);
            visitor[index] = load;
            if (count == 0 || ranges[count - 1].first + ranges[count - 1].count != (uint32_t)node.first)
                ranges[count++] = (row_range){(uint32_t)node.first, 0};
            ranges[count - 1].count += (uint32_t)node.columns;
            length += (size_t)node.columns;
        }
    return (forward_solution){.ranges = memcpy(ABUT_SCRATCH(row_range, count), ranges, count * sizeof *ranges),
                              .range_count = count,
                              .length = length,
                              .values = ABUT_SCRATCH(double, 3 * length)};
}

/* Copies three right sides, from `first` on. */
static void extract_solution(const panel *sides, size_t first, const forward_solution *solution)
{
    double *to = solution->values;
    for (const row_range *range = solution->ranges; range < solution->ranges + solution->range_count; range++) {
        const double *row = panel_rows(sides, range->first / 3) + first;
        for (uint32_t k = 0; k < range->count; k++, row += sides->width, to++) {
            to[0] = row[0];
            to[solution->length] = row[1];
            to[2 * solution->length] = row[2];
        }
    }
}

static void solve_panel(void *data, size_t begin, size_t end)
{
    const batch *job = data;
    const abut_keyed *members = job->sorted + begin;
    const size_t count = end - begin;
    bool *loaded = ABUT_SCRATCH_ZEROED(bool, job->cholesky->factor->nsuper);
    for (size_t m = 0; m < count; m++) {
        const sparse_load *load = &job->loads[members[m].first];
        for (uint32_t k = 0; k < load->count; k++)
            mark_ancestors(job->cholesky, load->slots[k], loaded);
    }
    const panel sides = panel_make(job->cholesky, loaded, 3 * count);
    for (size_t m = 0; m < count; m++) {
        const sparse_load *load = &job->loads[members[m].first];
        for (uint32_t k = 0; k < load->count; k++)
            panel_add(&sides, load->slots[k], 3 * m, load->blocks[k]);
    }
    substitute_forward(&sides, loaded);
    for (size_t m = 0; m < count; m++)
        extract_solution(&sides, 3 * m, &job->solutions[members[m].first]);
}

void supernodal_solve_forward(const supernodal *self, const sparse_load *loads, size_t count, forward_solution *out)
{
    batch job = {self, loads, out, ABUT_SCRATCH(abut_keyed, count)};
    const sparse_load **visitor = ABUT_SCRATCH_ZEROED(const sparse_load *, self->factor->nsuper);
    row_range *ranges = ABUT_SCRATCH(row_range, self->factor->nsuper);
    for (uint32_t index = 0; index < count; index++) {
        out[index] = allocate_solution(self, &loads[index], visitor, ranges);
        uint32_t earliest = UINT32_MAX;
        for (uint32_t k = 0; k < loads[index].count; k++) {
            const uint32_t position = self->position.at[loads[index].slots[k]];
            earliest = position < earliest ? position : earliest;
        }
        job.sorted[index] = (abut_keyed){earliest, index, 0};
    }
    abut_sort(job.sorted, count);
    abut_parallel_for(count, PANEL_LOADS, solve_panel, &job);
}
