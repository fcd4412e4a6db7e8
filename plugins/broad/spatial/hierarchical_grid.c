/* A hierarchy of grids (Mirtich 1996; Ogarko and Luding 2012): each box is in one cell of the level that suits its
 * size, and is tested against its neighbours there and on every coarser level. */
#include "cells.h"
#include "spatial.h"

#include <float.h>

enum { MAX_LEVELS = 16, LEVEL_RATIO = 3, FEW = 16 };

/* The levels are peeled off from the largest boxes down, so no level is empty. The very largest, while they are few,
 * and any level that is crowded with thin boxes, go to the forest. */
static void find(void *data, const abut_proxies *proxies, abut_overlap_sink *sink, void *sink_data)
{
    grid_phase *self = data;
    const search call = {proxies->boxes, sink, sink_data};
    selection pending = obstacles_find(&self->still, proxies, &call),
              level = {ABUT_SCRATCH(uint32_t, pending.count), 0};
    selection gridded = {ABUT_SCRATCH(uint32_t, pending.count), 0}, rest = {ABUT_SCRATCH(uint32_t, pending.count), 0};
    cell_table levels[MAX_LEVELS];
    size_t count = 0;
    for (float longest = select_up_to(call.boxes, &pending, FLT_MAX, &rest); pending.count > 0 && count < MAX_LEVELS;) {
        const float side = longest;
        level.count = 0;
        longest = select_up_to(call.boxes, &pending, side > FLT_MIN ? side / LEVEL_RATIO : -INFINITY, &level);
        if (level.count == 0)
            break;
        const size_t mark = abut_scratch_mark();
        if (rest.count + level.count <= FEW || !cells_link(&levels[count], call.boxes, level, side)) {
            abut_scratch_release(mark);
            select_append(&rest, level);
            continue;
        }
        select_append(&gridded, level);
        cells_find(&call, &levels[count]);
        for (size_t coarser = 0; coarser < count; coarser++)
            cells_find_across(&call, &levels[count], &levels[coarser]);
        count++;
    }
    select_append(&rest, pending);
    forest_find(&self->oversized, &call, rest, gridded);
}

const abut_component_type hierarchical_grid_type = {
    .name = "HierarchicalGridBroadPhase",
    .help = "Keeps a grid of linked cells for each range of sizes; suits piles of bodies of a few distinct sizes",
    BROAD_PHASE(find),
    .self_size = sizeof(grid_phase),
};
