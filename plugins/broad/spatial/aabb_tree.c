/* A broad phase of persistent AABB trees. They are refitted, and rebuilt once their leaves have spread. */
#include "forest.h"
#include "spatial.h"

/* Fewer fixed obstacles than this are not worth trees of their own. */
enum { FEW_FIXED = 64 };

/* Fixed obstacles neither move nor meet each other, so their trees are built once, and are only searched. */
typedef struct trees {
    forest moving, fixed;
    abut_indices movers; /* the proxies of `moving` */
    bool has_fixed;
    uint64_t revision; /* of the proxies, when they were divided */
} trees;

static void divide(trees *self, const abut_proxies *proxies)
{
    selection fixed = {ABUT_SCRATCH(uint32_t, proxies->count), 0};
    self->movers.count = 0;
    for (uint32_t k = 0; k < proxies->count; k++)
        if (proxies->model[k]->moving || proxies->model[k]->simulated)
            ABUT_PUSH(self->movers, k);
        else
            fixed.labels[fixed.count++] = k;
    self->has_fixed = fixed.count >= FEW_FIXED;
    if (self->has_fixed)
        forest_update(&self->fixed, proxies->boxes, fixed);
    self->revision = proxies->revision;
}

static void find(void *data, const abut_proxies *proxies, abut_overlap_sink *sink, void *sink_data)
{
    trees *self = data;
    const search call = {proxies->boxes, sink, sink_data};
    if (proxies->revision != 0 && proxies->revision != self->revision)
        divide(self, proxies);
    if (proxies->revision == 0 || !self->has_fixed) {
        forest_find(&self->moving, &call, select_all(proxies->count), (selection){0});
        return;
    }
    const selection movers = {self->movers.at, self->movers.count};
    forest_find(&self->moving, &call, movers, (selection){0});
    forest_query(&self->fixed, &call, movers);
}

const abut_component_type aabb_tree_type = {
    .name = "AABBTreeBroadPhase",
    .help = "Refits a tree of boxes for each class of sizes; suits any mixture of sizes and any spread",
    BROAD_PHASE(find),
    .self_size = sizeof(trees),
};
