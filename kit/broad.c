/* A broad phase finds the boxes that overlap. This one sorts them along x, and sweeps. */
#include <abut/abut.h>

/* It gives the sink each pair once, in any order. What should last from step to step belongs in `self`. */
static void find(void *self, const abut_proxies *proxies, abut_overlap_sink *sink, void *data)
{
    (void)self;
    const abut_box *boxes = proxies->boxes;
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, proxies->count); /* it is freed after the step */
    for (uint32_t k = 0; k < proxies->count; k++)
        order[k] = (abut_keyed){.key = abut_float_key(boxes[k].low[0]), .first = k};
    abut_sort(order, proxies->count);

    for (size_t k = 0; k < proxies->count; k++)
        for (size_t later = k + 1; later < proxies->count; later++) {
            const abut_overlap pair = {order[k].first, order[later].first};
            if (boxes[pair.b].low[0] > boxes[pair.a].high[0])
                break;
            if (abut_box_overlaps(&boxes[pair.a], &boxes[pair.b]))
                sink(data, &pair, 1);
        }
}

static const abut_component_type type = {
    .name = "StarterBroadPhase",
    .help = "Sweeps the boxes along x",
    .interface_id = ABUT_BROAD_PHASE_ID,
    .functions = &(const abut_broad_phase){.size = sizeof(abut_broad_phase), .find = find},
    .changed = abut_accept_changes, /* it keeps nothing for particular bodies */
};

ABUT_PLUGIN("starter", ABUT_COMPONENTS(&type));
