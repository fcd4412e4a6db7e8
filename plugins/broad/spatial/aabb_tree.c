/* A broad phase of persistent AABB trees. They are refitted, and rebuilt once their leaves have spread. */
#include "forest.h"
#include "spatial.h"

static void find(void *self, const abut_proxies *proxies, abut_overlap_sink *sink, void *data)
{
    forest_find(self, &(search){proxies->boxes, sink, data}, select_all(proxies->count), (selection){0});
}

const abut_component_type aabb_tree_type = {
    .name = "AABBTreeBroadPhase",
    .help = "Refits a tree of boxes for each class of sizes; suits any mixture of sizes and any spread",
    BROAD_PHASE(find),
    .self_size = sizeof(forest),
};
