/* Sorts boxes into the slots of a grid, and tests each against its neighbours. */
#include "cells.h"

#include <float.h>

enum { NARROWEST = 5, FEWEST_SLOTS = 128, LINKED_CROWD = 32, FEW_ROWS = 48, ATTEMPTS = 8 };

/* Chooses strides for the region in which most boxes lie, and shrinks them to fit the table if that is sparse. */
lattice lattice_fit(const abut_box *boxes, selection among, float side)
{
    const double wider = 1.0001 * abut_clamp((double)side, (double)FLT_MIN, (double)FLT_MAX);
    size_t slots = FEWEST_SLOTS;
    while (slots < 2 * among.count)
        slots *= 2;
    uint32_t cells[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        float lows[SAMPLES];
        sample_sorted(boxes, among, axis, lows);
        const double span = 1.1 * (double)(lows[SAMPLES - 4] - lows[3]) / wider + 3;
        cells[axis] = (span < 1e5 ? (uint32_t)abut_max(span, NARROWEST) : 100000U) | 1U;
    }
    while ((uint64_t)cells[0] * cells[1] * cells[2] > slots) {
        uint32_t *widest = &cells[cells[1] > cells[0]];
        widest = cells[2] >= *widest ? &cells[2] : widest;
        *widest -= 2 * (1 + *widest / 16);
    }
    return (lattice){1 / wider, cells[0], cells[0] * cells[1], (uint32_t)slots - 1};
}

bool cells_fill(cell_table *table, const abut_box *boxes, selection entries, const uint32_t *slots, size_t crowd)
{
    const abut_buckets sorted = abut_buckets_make(slots, entries.count, (size_t)table->grid.mask + 1);
    uint64_t tests = 0;
    for (size_t slot = 0; slot <= table->grid.mask; slot++) {
        const uint32_t here = sorted.start[slot + 1] - sorted.start[slot];
        tests += (uint64_t)here * here;
    }
    if (tests > crowd * entries.count)
        return false;
    uint32_t *sorted_slots = ABUT_SCRATCH(uint32_t, entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        sorted_slots[i] = slots[sorted.members[i]];
        sorted.members[i] = entries.labels[sorted.members[i]];
    }
    table->slots = sorted_slots;
    table->start = sorted.start;
    table->rows = rows_gather(boxes, (selection){sorted.members, entries.count});
    return true;
}

typedef struct hash_task {
    lattice grid;
    const abut_box *boxes;
    const uint32_t *labels;
    uint32_t *slots;
} hash_task;

static void hash_boxes(void *data, size_t begin, size_t end)
{
    const hash_task task = *(const hash_task *)data;
    for (size_t i = begin; i < end; i++) {
        const cell_index cell = lattice_cell(&task.grid, task.boxes[task.labels[i] & INDEX_BITS].low, 0);
        task.slots[i] = lattice_slot(&task.grid, cell[0], cell[1], cell[2]);
    }
}

bool cells_link_within(cell_table *table, const abut_box *boxes, selection among, float side, size_t crowd)
{
    table->grid = lattice_fit(boxes, among, side);
    hash_task task = {table->grid, boxes, among.labels, ABUT_SCRATCH(uint32_t, among.count)};
    abut_parallel_for(among.count, 4 * (size_t)TASK_BOXES, hash_boxes, &task);
    return cells_fill(table, boxes, among, task.slots, crowd);
}

bool cells_link(cell_table *table, const abut_box *boxes, selection among, float side)
{
    return cells_link_within(table, boxes, among, side, LINKED_CROWD);
}

/* A count stops at its maximum, where one slot alone is far too crowded. */
bool cells_are_crowded(const abut_box *boxes, selection among, float side)
{
    const size_t mark = abut_scratch_mark();
    const lattice grid = lattice_fit(boxes, among, side);
    uint16_t *counts = ABUT_SCRATCH_ZEROED(uint16_t, (size_t)grid.mask + 1);
    uint64_t tests = 0;
    for (size_t i = 0; i < among.count; i++) {
        const cell_index cell = lattice_cell(&grid, boxes[among.labels[i]].low, 0);
        uint16_t *here = &counts[lattice_slot(&grid, cell[0], cell[1], cell[2])];
        tests += 2U * *here + 1;
        *here = (uint16_t)(*here + (*here < UINT16_MAX));
    }
    abut_scratch_release(mark);
    return tests > LINKED_CROWD * among.count;
}

/* Tests a box against the rows from `begin` to the end of slot `last`, which may lie past the end of the table. */
LANES_INLINE void test_run(pair_buffer *out, const abut_box *box, uint32_t label, const cell_table *table, size_t begin,
                           uint32_t last)
{
    if (__builtin_expect(last > table->grid.mask, 0)) {
        test_rows(out, box, label, &table->rows, begin, table->rows.count);
        begin = 0;
        last &= table->grid.mask;
    }
    test_rows(out, box, label, &table->rows, begin, table->start[last + 1]);
}

typedef struct grid_task {
    const search *call;
    const cell_table *fine, *coarse;
} grid_task;

/* Tests each box against its own cell and half of the 26 neighbours: the next cell, and four runs of three. */
static void test_neighbours(void *data, size_t begin, size_t end)
{
    const grid_task *task = data;
    const cell_table table = *task->fine;
    const uint32_t y = table.grid.along_y, z = table.grid.along_z, runs[4] = {y - 1, z - y - 1, z - 1, z + y - 1};
    pair_buffer *out = buffer_make(task->call);
    for (size_t row = begin; row < end; row++) {
        const abut_box box = rows_box(&table.rows, row);
        const uint32_t label = table.rows.labels[row], slot = table.slots[row];
        test_run(out, &box, label, &table, row + 1, slot + 1);
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++) {
            const uint32_t first = (slot + runs[k]) & table.grid.mask;
            test_run(out, &box, label, &table, table.start[first], first + 2);
        }
    }
    buffer_flush(out);
}

void cells_find(const search *call, const cell_table *table)
{
    abut_parallel_for(table->rows.count, TASK_BOXES, test_neighbours, &(grid_task){call, table});
}

static void test_across(void *data, size_t begin, size_t end)
{
    const grid_task *task = data;
    const uint32_t *labels = task->fine->rows.labels;
    const cell_table table = *task->coarse;
    abut_box *boxes = ABUT_SCRATCH(abut_box, end - begin); /* fetched first, so that the cache misses overlap */
    for (size_t row = begin; row < end; row++)
        boxes[row - begin] = task->call->boxes[labels[row]];
    pair_buffer *out = buffer_make(task->call);
    for (size_t row = begin; row < end; row++) {
        const abut_box box = boxes[row - begin];
        if (table.rows.count <= FEW_ROWS) {
            test_rows(out, &box, labels[row], &table.rows, 0, table.rows.count);
            continue;
        }
        const cell_index from = lattice_cell(&table.grid, box.low, -1), to = lattice_cell(&table.grid, box.high, 0);
        for (int32_t z = from[2]; z <= to[2]; z++)
            for (int32_t y = from[1]; y <= to[1]; y++) {
                const uint32_t first = lattice_slot(&table.grid, from[0], y, z);
                test_run(out, &box, labels[row], &table, table.start[first], first + (uint32_t)(to[0] - from[0]));
            }
    }
    buffer_flush(out);
}

void cells_find_across(const search *call, const cell_table *fine, const cell_table *coarse)
{
    abut_parallel_for(fine->rows.count, TASK_BOXES, test_across, &(grid_task){call, fine, coarse});
}

void grid_find(grid_phase *self, const abut_proxies *proxies, const search *call, grid_method *method)
{
    selection all = obstacles_find(&self->still, proxies, call);
    if (all.count == 0)
        return;
    float sizes[SAMPLES];
    sample_sorted(call->boxes, all, BY_SIZE, sizes);
    float limit = fminf(1.5F * sizes[SAMPLES - SAMPLES / 16], FLT_MAX);
    selection rest = {ABUT_SCRATCH(uint32_t, all.count), 0};
    for (uint32_t attempt = 1; all.count > 0; attempt++) {
        const float longest = select_up_to(call->boxes, &all, limit, &rest);
        const size_t mark = abut_scratch_mark();
        const bool done = all.count == 0 || method(call, all, longest);
        abut_scratch_release(mark);
        if (done)
            break;
        limit = attempt < ATTEMPTS ? longest / 3 : -INFINITY;
    }
    forest_find(&self->oversized, call, rest, all);
}
