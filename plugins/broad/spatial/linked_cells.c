/* Linked cells (Quentrec and Brot 1973): each box is in one cell, which is as wide as the largest box, and is tested
 * against the boxes of the cells around it. A counting sort replaces the linked lists. */
#include "cells.h"
#include "spatial.h"

/* A larger crowd is searched in slabs of about this many boxes, whose tables stay in the cache and take little memory.
 */
enum { SLAB_BOXES = 1 << 17, MAX_SLABS = SAMPLES / 4 };

/* The boxes that reach into a slab, which ends before `high`. */
static selection select_slab(const abut_box *boxes, selection among, uint32_t axis, float low, float high)
{
    selection slab = {ABUT_SCRATCH(uint32_t, among.count + 1)};
    for (const uint32_t *label = among.labels; label < among.labels + among.count; label++) {
        const abut_box *box = &boxes[*label];
        slab.labels[slab.count] = *label | (box->low[axis] < low ? CONTINUED(axis) : 0);
        slab.count += (box->low[axis] < high) & (box->high[axis] >= low);
    }
    return slab;
}

/* Returns the axis along which the boxes spread furthest, and sets samples of their low ends there. */
static uint32_t longest_axis(const abut_box *boxes, selection among, float lows[SAMPLES])
{
    float spans[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        sample_sorted(boxes, among, axis, lows);
        spans[axis] = lows[SAMPLES - SAMPLES / 8] - lows[SAMPLES / 8];
    }
    const uint32_t wider = spans[1] > spans[0], axis = spans[2] >= spans[wider] ? 2 : wider;
    sample_sorted(boxes, among, axis, lows);
    return axis;
}

/* Once a slab has given its pairs it is too late to decline, so the whole crowd is judged first. */
static bool find_in_slabs(const search *call, selection among, float longest)
{
    if (cells_are_crowded(call->boxes, among, longest))
        return false;
    const size_t slabs = among.count / SLAB_BOXES < MAX_SLABS ? among.count / SLAB_BOXES : MAX_SLABS;
    float lows[SAMPLES];
    const uint32_t axis = longest_axis(call->boxes, among, lows);
    for (size_t k = 0; k < slabs; k++) {
        const size_t mark = abut_scratch_mark();
        const float low = k > 0 ? lows[k * SAMPLES / slabs] : -INFINITY,
                    high = k + 1 < slabs ? lows[(k + 1) * SAMPLES / slabs] : INFINITY;
        const selection slab = select_slab(call->boxes, among, axis, low, high);
        cell_table table;
        if (slab.count > 0 && cells_link_within(&table, call->boxes, slab, longest, UINT32_MAX))
            cells_find(call, &table);
        abut_scratch_release(mark);
    }
    return true;
}

static bool find_in_cells(const search *call, selection among, float longest)
{
    cell_table table;
    if (among.count >= 2 * (size_t)SLAB_BOXES)
        return find_in_slabs(call, among, longest);
    if (!cells_link(&table, call->boxes, among, longest))
        return false;
    cells_find(call, &table);
    return true;
}

static void find(void *self, const abut_proxies *proxies, abut_overlap_sink *sink, void *data)
{
    grid_find(self, proxies, &(search){proxies->boxes, sink, data}, find_in_cells);
}

const abut_component_type linked_cell_type = {
    .name = "LinkedCellBroadPhase",
    .help = "Puts each box in one cell of a grid, and tests neighbouring cells; suits bodies of one size",
    BROAD_PHASE(find),
    .self_size = sizeof(grid_phase),
};
