/* Linked cells (Quentrec and Brot 1973): each box is in one cell, which is as wide as the largest box, and is tested
 * against the boxes of the cells around it. A counting sort replaces the linked lists. */
#include "cells.h"
#include "spatial.h"

static bool find_in_cells(const search *call, selection among, float longest)
{
    cell_table table;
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
