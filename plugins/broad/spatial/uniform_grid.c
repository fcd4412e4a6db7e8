/* A hashed uniform grid (Teschner and others 2003): each box is in every cell that it covers, and is tested against the
 * other boxes of those cells. */
#include "cells.h"
#include "spatial.h"

enum { CROWD = 128, TASK_SLOTS = 4096 };

typedef struct slot_task {
    const search *call;
    cell_table table;
} slot_task;

static void test_slots(void *data, size_t begin, size_t end)
{
    const slot_task *task = data;
    const uint32_t *start = task->table.start;
    pair_buffer *out = buffer_make(task->call);
    for (size_t slot = begin; slot < end; slot++)
        if (start[slot + 1] - start[slot] > 1)
            test_among(out, &task->table.rows, start[slot], start[slot + 1]);
    buffer_flush(out);
}

static size_t count_entries(const lattice *grid, const abut_box *boxes, selection among)
{
    size_t count = 0;
    for (size_t i = 0; i < among.count; i++) {
        const abut_box *box = &boxes[among.labels[i]];
        const cell_index covered = lattice_cell(grid, box->high, 0) - lattice_cell(grid, box->low, 0) + 1;
        count += (size_t)covered[0] * (size_t)covered[1] * (size_t)covered[2];
    }
    return count;
}

/* Cells are three times as wide as the usual box, and at least half as wide as the largest. */
static bool find_in_cells(const search *call, selection among, float longest)
{
    float sizes[SAMPLES];
    sample_sorted(call->boxes, among, BY_SIZE, sizes);
    const lattice grid = lattice_fit(call->boxes, among, fmaxf(3 * sizes[SAMPLES / 2], longest / 2));
    const size_t count = count_entries(&grid, call->boxes, among);
    if (count >= ABUT_NONE)
        return false;
    selection entries = {ABUT_SCRATCH(uint32_t, count), 0};
    uint32_t *slots = ABUT_SCRATCH(uint32_t, count);
    for (size_t i = 0; i < among.count; i++) {
        const abut_box *box = &call->boxes[among.labels[i]];
        const cell_index from = lattice_cell(&grid, box->low, 0), to = lattice_cell(&grid, box->high, 0);
        for (int32_t z = from[2]; z <= to[2]; z++)
            for (int32_t y = from[1]; y <= to[1]; y++)
                for (int32_t x = from[0]; x <= to[0]; x++) {
                    slots[entries.count] = lattice_slot(&grid, x, y, z);
                    entries.labels[entries.count++] = among.labels[i] | (x > from[0] ? CONTINUED(0U) : 0) |
                                                      (y > from[1] ? CONTINUED(1U) : 0) |
                                                      (z > from[2] ? CONTINUED(2U) : 0);
                }
    }
    slot_task task = {call, {grid}};
    if (!cells_fill(&task.table, call->boxes, entries, slots, CROWD))
        return false;
    abut_parallel_for((size_t)grid.mask + 1, TASK_SLOTS, test_slots, &task);
    return true;
}

static void find(void *self, const abut_proxies *proxies, abut_overlap_sink *sink, void *data)
{
    grid_find(self, proxies, &(search){proxies->boxes, sink, data}, find_in_cells);
}

const abut_component_type uniform_grid_type = {
    .name = "UniformGridBroadPhase",
    .help = "Enters each box in every cell of a grid that it covers, and tests within cells; suits similar sizes",
    BROAD_PHASE(find),
    .self_size = sizeof(grid_phase),
};
