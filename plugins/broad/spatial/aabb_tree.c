/* A broad phase of persistent AABB trees. They are refitted, and rebuilt once their leaves have spread. */
#include "obstacles.h"
#include "spatial.h"
#include "still.h"

/* Fewer proxies at rest than this are not worth trees of their own. */
enum { FEW_STILL = 64 };
/* Building a tree costs about as much as refitting and searching it this many times. */
enum { BUILD_COST = 4 };

/* The forests that a proxy may be in. */
typedef enum home { MOVING, FIXED, RESTING } home;

/* What is fixed or rests does not move, and has no pairs with its like. So its trees are only searched. A proxy that
 * comes to rest stays in `moving` until rebuilding `resting` pays, and one that wakes is then ignored there. */
typedef struct trees {
    forest moving;
    obstacles obstacles; /* in place of all that follows, under an integrator that puts nothing to rest */
    still_forest fixed, resting;
    abut_indices movers; /* the proxies of `moving` */
    uint8_t *home;       /* for each proxy */
    size_t wasted;       /* the sum, over the calls since `resting` was built, of the movers that were at rest */
    uint64_t revision;   /* of the proxies, when they were divided */
} trees;

/* Moves the movers that are not awake to another forest, and builds that with those that it has. */
static void settle(trees *self, const abut_proxies *proxies, still_forest *into, home which)
{
    const abut_indices *old = &into->trees.members;
    selection still = {ABUT_SCRATCH(uint32_t, old->count + self->movers.count), 0};
    for (size_t k = 0; k < old->count; k++)
        if (self->home[old->at[k]] == which)
            still.labels[still.count++] = old->at[k];
    for (size_t k = 0; k < self->movers.count; k++)
        self->home[self->movers.at[k]] = (uint8_t)which;
    for (size_t k = 0; k < proxies->awake_count; k++)
        self->home[proxies->awake[k]] = MOVING;
    for (size_t k = 0; k < self->movers.count; k++)
        if (self->home[self->movers.at[k]] == which)
            still.labels[still.count++] = self->movers.at[k];
    still_build(into, proxies->boxes, still);
    self->movers.count = self->wasted = 0;
    for (size_t k = 0; k < proxies->awake_count; k++)
        ABUT_PUSH(self->movers, proxies->awake[k]);
}

static void divide(void *data, const abut_proxies *proxies)
{
    trees *self = data;
    abut_free(self->home);
    self->home = ABUT_NEW(uint8_t, proxies->count);
    self->fixed.trees.members.count = self->resting.trees.members.count = self->movers.count = self->wasted = 0;
    for (uint32_t k = 0; k < proxies->count; k++)
        ABUT_PUSH(self->movers, k);
    if (proxies->count - proxies->awake_count >= FEW_STILL)
        settle(self, proxies, &self->fixed, FIXED);
    self->revision = proxies->revision;
}

static void follow_rest(trees *self, const abut_proxies *proxies)
{
    for (const uint32_t *proxy = proxies->awake; proxy < proxies->awake + proxies->awake_count; proxy++)
        if (self->home[*proxy] != MOVING) {
            self->home[*proxy] = MOVING;
            ABUT_PUSH(self->movers, *proxy);
        }
    const size_t idle = self->movers.count - proxies->awake_count;
    self->wasted += idle;
    if (idle >= FEW_STILL && self->wasted > BUILD_COST * (self->resting.trees.members.count + idle))
        settle(self, proxies, &self->resting, RESTING);
}

static void find(void *data, const abut_proxies *proxies, abut_overlap_sink *sink, void *sink_data)
{
    trees *self = data;
    const search call = {proxies->boxes, sink, sink_data};
    if (!proxies->awake) {
        forest_find(&self->moving, &call, obstacles_find(&self->obstacles, proxies, &call), (selection){0});
        return;
    }
    if (proxies->revision != self->revision)
        divide(self, proxies);
    follow_rest(self, proxies);
    forest_find(&self->moving, &call, (selection){self->movers.at, self->movers.count}, (selection){0});
    still_find(&self->fixed, &call, proxies, self->home, FIXED);
    still_find(&self->resting, &call, proxies, self->home, RESTING);
}

const abut_component_type aabb_tree_type = {
    .name = "AABBTreeBroadPhase",
    .help = "Refits a tree of boxes for each class of sizes; suits any mixture of sizes and any spread",
    .interface_id = ABUT_BROAD_PHASE_ID,
    .changed = abut_accept_changes,
    .functions = &(const abut_broad_phase){sizeof(abut_broad_phase), find, divide},
    .self_size = sizeof(trees),
};
