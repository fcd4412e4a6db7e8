/* Chooses each grain's rank, so that the ranks have equal work. That is reckoned from the last lists and not from a
 * clock, so a run repeats to the bit. */
#include "spread.h"

#include "../balls.h"
#include "../shapes.h"

/* Space is cut anew when a rank would have this part more work than the mean. */
#define TOLERATED 0.04
/* As a part of a grain's size: how far from its centre a grain is taken to be, so that a cut can part a lattice's
 * layer. */
#define BLUR 1e-3
/* A rank keeps room for this many times its present ghosts, or while it has none, this part of it. */
#define GHOST_MARGIN 1.25
#define FOR_UNKNOWN_GHOSTS 0.15
#define MIN_TRUST 0.125

/* Nanoseconds in a step, roughly. */
#define FOR_A_GRAIN 14.0F
#define FOR_TWO_BALLS 3.0F
#define FOR_THEIR_CONTACT 7.0F
#define FOR_ROLLING_OR_HERTZ 6.0F
#define FOR_TWO_ELEMENTS 30.0F
#define FOR_A_TOUCH 60.0F

enum { TASK_BODIES = 2048 };

typedef struct routing {
    const grains *all;
    uint32_t *goes; /* for each place, as are the costs */
    float *costs;
    double cost, mean_cost;    /* of all grains, and that shared among those that take room */
    double imbalance, trusted; /* of the costs, and of the weights */
    bool crowded;              /* some rank would lack room */
} routing;

/* This rank does all the work of a pair with a ghost or a wall. */
static void charge(const routing *work, uint32_t a, uint32_t b, float cost)
{
    const bool own[] = {a < work->all->present && is_kept_here(work->all, work->all->origins[a]),
                        b < work->all->present && is_kept_here(work->all, work->all->origins[b])};
    work->costs[a] += own[1] ? cost / 2 : cost;
    work->costs[b] += own[0] ? cost / 2 : cost;
}

static void find_costs(const routing *work)
{
    const grains *all = work->all;
    for (uint32_t place = 0; place <= all->count; place++)
        work->costs[place] = FOR_A_GRAIN;
    for (uint32_t b = 0; b < all->balls->block_count; b++) {
        const block *own = &all->balls->blocks[b];
        const float contact =
            FOR_THEIR_CONTACT +
            FOR_ROLLING_OR_HERTZ * (float)(own->rolls + (own->laws.count > 0 && own->laws.at->curved > 0));
        for (const ball_pair *pair = own->pairs; pair < own->pairs + own->count; pair++) {
            const float half = (*pair & TOUCHED ? FOR_TWO_BALLS + contact : FOR_TWO_BALLS) / 2;
            if (pair_first(*pair) >> all->balls->block_bits != b)
                continue;
            work->costs[pair_first(*pair)] += pair_second(*pair) < all->present ? half : 2 * half;
            work->costs[pair_second(*pair)] += half;
        }
    }
    const roster *list = &all->shapes->now;
    for (const abut_pair *pair = list->pairs.at; pair < list->pairs.at + list->pairs.count; pair++) {
        const bool first = pair == list->pairs.at || pair[-1].entry != pair->entry;
        charge(work, bodies_find(all, pair->a, pair->i), bodies_find(all, pair->b, pair->j),
               FOR_TWO_ELEMENTS + (first ? FOR_A_TOUCH * (float)list->couples.at[pair->entry].touches : 0));
    }
}

/* Where equal work would give a rank more grains than it has room for, the costs are trusted less, and the `count` of
 * the grains that take room more. */
static double weight_of(const routing *work, double count, double cost)
{
    const double trust = work->all->spread->trust;
    return trust * cost + (1 - trust) * count * work->mean_cost;
}

static abut_vec3 blurred(const grains *all, uint32_t place)
{
    const uint64_t bits = (name_of(all, all->origins[place]) + 1) * 0x9e3779b97f4a7c15U;
    const double by = BLUR * all->grain_size * 0x1p-53 * (double)(bits >> 11U);
    return abut_add(all->bodies[place].x, abut_vec(by, by, by));
}

static bool takes_room(const grains *all, uint32_t place)
{
    return state_at(all, all->origins[place])->ranks.global_index != NULL;
}

/* Absent grains are dealt out by number, so that they do not gather where a sink is. */
static void route(void *data, size_t begin, size_t end)
{
    const routing *work = data;
    const grains *all = work->all;
    for (uint32_t place = (uint32_t)begin; place < end; place++)
        work->goes[place] = !is_kept_here(all, all->origins[place]) ? ABUT_NONE
                            : !is_live(all, place)
                                ? (uint32_t)name_of(all, all->origins[place]) % abut_ranks(all->scene)
                            : all->spread->cut ? abut_rank_at(all->scene, blurred(all, place))
                                               : abut_rank(all->scene);
}

/* For live grains. */
static double room_here(const grains *all, double absent)
{
    double room = HUGE_VAL;
    for (size_t k = 0; k < all->owners.count; k++)
        if (all->owners.at[k].state->ranks.global_index)
            room = abut_min(room, (double)all->owners.at[k].state->count);
    double ghosts = 0;
    for (size_t k = 0; k < all->spread->ghosts.count; k++)
        ghosts += takes_room(all, all->places[all->spread->ghosts.at[k]]);
    return ghosts > 0 ? room - absent - GHOST_MARGIN * ghosts : room * (1 - FOR_UNKNOWN_GHOSTS) - absent;
}

/* No cut can be finer than a grain, so the costliest is left out of the imbalance. */
static void find_routes(routing *work)
{
    const grains *all = work->all;
    const uint32_t ranks = abut_ranks(all->scene);
    abut_parallel_for(all->count, TASK_BODIES, route, work);
    double *counts = ABUT_SCRATCH_ZEROED(double, 3 * (size_t)ranks), *costs = counts + ranks, *absent = costs + ranks;
    double most[2] = {0}, count = 0, cost = 0; /* of a grain's cost, and of the lack of room */
    for (uint32_t place = 0; place < all->count; place++) {
        const uint32_t rank = work->goes[place];
        if (rank == ABUT_NONE)
            continue;
        const double own = is_live(all, place) ? (double)work->costs[place] : 0;
        (own > 0 ? counts : absent)[rank] += takes_room(all, place);
        costs[rank] += own;
        most[0] = abut_max(most[0], own);
    }
    abut_reduce(all->scene, ABUT_SUM, counts, 3 * (size_t)ranks);
    most[1] = counts[abut_rank(all->scene)] > room_here(all, absent[abut_rank(all->scene)]);
    abut_reduce(all->scene, ABUT_MAX, most, ABUT_COUNT(most));
    for (uint32_t rank = 0; rank < ranks; rank++) {
        count += counts[rank];
        cost += costs[rank];
    }
    work->cost = cost;
    work->mean_cost = count > 0 ? cost / count : 0;
    all->spread->trust = count > 0 ? all->spread->trust : 1;
    work->crowded = most[1] > 0 && count > 0 && all->spread->trust > 0;
    work->imbalance = work->trusted = 0;
    for (uint32_t rank = 0; rank < ranks && cost > 0; rank++) {
        work->imbalance = abut_max(work->imbalance, (costs[rank] - most[0]) * ranks / cost - 1);
        work->trusted =
            abut_max(work->trusted, weight_of(work, counts[rank] - 1, costs[rank] - most[0]) * ranks / cost - 1);
    }
}

static void cut_space(const routing *work)
{
    const grains *all = work->all;
    const size_t mark = abut_scratch_mark();
    abut_weighted *points = ABUT_SCRATCH(abut_weighted, all->count);
    size_t count = 0;
    for (uint32_t place = 0; place < all->count; place++)
        if (is_live(all, place))
            points[count++] = (abut_weighted){blurred(all, place),
                                              weight_of(work, takes_room(all, place), (double)work->costs[place])};
    abut_partition(all->scene, points, count);
    all->spread->cut = true;
    abut_scene_mutable_stats(all->scene)->cuts++;
    abut_scratch_release(mark);
}

const uint32_t *balance_choose(const grains *all)
{
    spread *self = all->spread;
    routing work = {all, ABUT_SCRATCH(uint32_t, all->count), ABUT_SCRATCH(float, all->count + 1)};
    find_costs(&work);
    find_routes(&work);
    if (work.cost > 0 && !work.crowded && (work.trusted > TOLERATED || !self->cut)) {
        self->trust = abut_clamp(2 * self->trust, MIN_TRUST, 1);
        cut_space(&work);
        find_routes(&work);
    }
    while (work.crowded) {
        self->trust = self->trust > MIN_TRUST ? self->trust / 2 : 0;
        cut_space(&work);
        find_routes(&work);
    }
    abut_stats *stats = abut_scene_mutable_stats(all->scene);
    stats->imbalance = abut_max(stats->imbalance, work.imbalance);
    return work.goes;
}
