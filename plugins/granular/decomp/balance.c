/* Load balancing: chooses each grain's rank, so that the ranks have equal work. Work is estimated from the last lists
 * and not from a clock, so a run repeats to the bit. */
#include "decomp.h"

#include "../balls/balls.h"
#include "../shapes.h"

/* Space is partitioned anew when a rank would exceed the mean work by this fraction. */
#define TOLERATED 0.04
/* The jitter of positions, as a fraction of a grain's size, so that a cut can split a layer of a lattice. */
#define JITTER 1e-3
/* A rank reserves this many times its present ghosts, or while it has none, this fraction of its capacity. */
#define GHOST_MARGIN 1.25
#define FOR_UNKNOWN_GHOSTS 0.15
#define MIN_TRUST 0.125

/* Approximate costs, in nanoseconds per step. */
#define FOR_A_GRAIN 10.0F
#define FOR_TWO_BALLS 2.0F
#define FOR_THEIR_CONTACT 9.0F
#define FOR_ROLLING_OR_HERTZ 6.0F
#define FOR_TWO_ELEMENTS 30.0F
#define FOR_A_POINT 60.0F

enum { TASK_BODIES = 2048 };

typedef struct routing {
    const grains *dem;
    uint32_t *dest; /* the next rank for each place; `costs` is also by place */
    float *costs;
    double cost, mean_cost;     /* of all grains, and per grain that needs storage */
    double imbalance, weighted; /* of the costs, and of the weights */
    bool crowded;               /* some rank would exceed its capacity */
} routing;

/* This rank does all the work of a pair with a ghost or a wall. */
static void charge(const routing *task, uint32_t a, uint32_t b, float cost)
{
    const bool local[] = {a < task->dem->present && is_owned(task->dem, task->dem->origins[a]),
                          b < task->dem->present && is_owned(task->dem, task->dem->origins[b])};
    task->costs[a] += local[1] ? cost / 2 : cost;
    task->costs[b] += local[0] ? cost / 2 : cost;
}

static void charge_run(const routing *task, const ball_block *block, const run *of)
{
    const grains *dem = task->dem;
    const uint32_t begin = (uint32_t)(block - dem->balls->blocks) << dem->balls->block_bits;
    const float contact = FOR_THEIR_CONTACT + FOR_ROLLING_OR_HERTZ * (float)(of->by.torque + dem->stepping.curved);
    for (uint32_t k = 0; k < of->count; k++) {
        const uint32_t second = second_of(dem, block, of, of->pairs[k]).place;
        const float half = (k < of->held ? FOR_TWO_BALLS + contact : FOR_TWO_BALLS) / 2;
        task->costs[begin + pair_first(of->pairs[k])] += second < dem->present ? half : 2 * half;
        task->costs[second < dem->count ? second : dem->count] += half;
    }
}

static void find_costs(const routing *task)
{
    const grains *dem = task->dem;
    for (uint32_t place = 0; place <= dem->count; place++)
        task->costs[place] = FOR_A_GRAIN;
    for (const ball_block *block = dem->balls->blocks; block < dem->balls->blocks + dem->balls->block_count; block++)
        for (const run *of = block->runs.at; of < block->runs.at + block->runs.count; of++)
            charge_run(task, block, of);
    const pair_table *list = &dem->shapes->now;
    for (const abut_pair *pair = list->pairs.at; pair < list->pairs.at + list->pairs.count; pair++) {
        const bool first = pair == list->pairs.at || pair[-1].entry != pair->entry;
        charge(task, bodies_find(dem, pair->a, pair->i), bodies_find(dem, pair->b, pair->j),
               FOR_TWO_ELEMENTS + (first ? FOR_A_POINT * (float)list->cands.at[pair->entry].points : 0));
    }
}

/* Blends a cost with the `count` of stored grains, which weighs more if equal work would overfill a rank. */
static double weight_of(const routing *task, double count, double cost)
{
    const double trust = task->dem->decomp->trust;
    return trust * cost + (1 - trust) * count * task->mean_cost;
}

static abut_vec3 jittered(const grains *dem, uint32_t place)
{
    const uint64_t bits = (id_of(dem, dem->origins[place]) + 1) * 0x9e3779b97f4a7c15U;
    const double by = JITTER * dem->grain_size * 0x1p-53 * (double)(bits >> 11U);
    return abut_add(dem->bodies[place].x, abut_vec(by, by, by));
}

static bool needs_storage(const grains *dem, uint32_t place)
{
    return state_at(dem, dem->origins[place])->ranks.global_index != NULL;
}

/* Absent grains are dealt out by number, so that they do not gather where a sink is. */
static void route(void *data, size_t begin, size_t end)
{
    const routing *task = data;
    const grains *dem = task->dem;
    for (uint32_t place = (uint32_t)begin; place < end; place++)
        task->dest[place] = !is_owned(dem, dem->origins[place]) ? ABUT_NONE
                            : !is_live(dem, place) ? (uint32_t)id_of(dem, dem->origins[place]) % abut_ranks(dem->scene)
                            : dem->decomp->cut     ? abut_rank_at(dem->scene, jittered(dem, place))
                                                   : abut_rank(dem->scene);
}

/* This rank's capacity for live grains. */
static double capacity_here(const grains *dem, double absent)
{
    double capacity = HUGE_VAL;
    for (size_t k = 0; k < dem->owners.count; k++)
        if (dem->owners.at[k].state->ranks.global_index)
            capacity = abut_min(capacity, (double)dem->owners.at[k].state->count);
    double ghosts = 0;
    for (size_t k = 0; k < dem->decomp->ghosts.count; k++)
        ghosts += needs_storage(dem, dem->places[dem->decomp->ghosts.at[k]]);
    return ghosts > 0 ? capacity - absent - GHOST_MARGIN * ghosts : capacity * (1 - FOR_UNKNOWN_GHOSTS) - absent;
}

/* No cut can be finer than a grain, so the costliest is left out of the imbalance. */
static void find_routes(routing *task)
{
    const grains *dem = task->dem;
    const uint32_t ranks = abut_ranks(dem->scene);
    abut_parallel_for(dem->count, TASK_BODIES, route, task);
    double *counts = ABUT_SCRATCH_ZEROED(double, 3 * (size_t)ranks), *costs = counts + ranks, *absent = costs + ranks;
    double max[2] = {0}, count = 0, cost = 0; /* the greatest cost of a grain; whether any rank overflows */
    for (uint32_t place = 0; place < dem->count; place++) {
        const uint32_t rank = task->dest[place];
        if (rank == ABUT_NONE)
            continue;
        const double work_of = is_live(dem, place) ? (double)task->costs[place] : 0;
        (work_of > 0 ? counts : absent)[rank] += needs_storage(dem, place);
        costs[rank] += work_of;
        max[0] = abut_max(max[0], work_of);
    }
    abut_reduce(dem->scene, ABUT_SUM, counts, 3 * (size_t)ranks);
    max[1] = counts[abut_rank(dem->scene)] > capacity_here(dem, absent[abut_rank(dem->scene)]);
    abut_reduce(dem->scene, ABUT_MAX, max, ABUT_COUNT(max));
    for (uint32_t rank = 0; rank < ranks; rank++) {
        count += counts[rank];
        cost += costs[rank];
    }
    task->cost = cost;
    task->mean_cost = count > 0 ? cost / count : 0;
    dem->decomp->trust = count > 0 ? dem->decomp->trust : 1;
    task->crowded = max[1] > 0 && count > 0 && dem->decomp->trust > 0;
    task->imbalance = task->weighted = 0;
    for (uint32_t rank = 0; rank < ranks && cost > 0; rank++) {
        task->imbalance = abut_max(task->imbalance, (costs[rank] - max[0]) * ranks / cost - 1);
        task->weighted =
            abut_max(task->weighted, weight_of(task, counts[rank] - 1, costs[rank] - max[0]) * ranks / cost - 1);
    }
}

static void repartition(const routing *task)
{
    const grains *dem = task->dem;
    const size_t mark = abut_scratch_mark();
    abut_weighted *points = ABUT_SCRATCH(abut_weighted, dem->count);
    size_t count = 0;
    for (uint32_t place = 0; place < dem->count; place++)
        if (is_live(dem, place))
            points[count++] = (abut_weighted){jittered(dem, place),
                                              weight_of(task, needs_storage(dem, place), (double)task->costs[place])};
    abut_partition(dem->scene, points, count);
    dem->decomp->cut = true;
    abut_scene_mutable_stats(dem->scene)->cuts++;
    abut_scratch_release(mark);
}

const uint32_t *balance_choose(const grains *dem)
{
    decomp *self = dem->decomp;
    routing task = {dem, ABUT_SCRATCH(uint32_t, dem->count), ABUT_SCRATCH(float, dem->count + 1)};
    find_costs(&task);
    find_routes(&task);
    if (task.cost > 0 && !task.crowded && (task.weighted > TOLERATED || !self->cut)) {
        self->trust = abut_clamp(2 * self->trust, MIN_TRUST, 1);
        repartition(&task);
        find_routes(&task);
    }
    while (task.crowded) {
        self->trust = self->trust > MIN_TRUST ? self->trust / 2 : 0;
        repartition(&task);
        find_routes(&task);
    }
    abut_stats *stats = abut_scene_mutable_stats(dem->scene);
    stats->imbalance = abut_max(stats->imbalance, task.imbalance);
    return task.dest;
}
