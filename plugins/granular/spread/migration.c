/* Keeps each grain on the rank whose region it is in, and the regions equally full. */
#include "spread.h"

/* Space is cut anew when a rank would have this part more grains than the mean. */
#define TOLERATED 0.04
/* As a part of a grain's size: how far from its centre a grain is taken to be, so that a cut can part a lattice's
 * layer. */
#define BLUR 1e-3

enum { TASK_BODIES = 2048 };

typedef struct routing {
    const grains *all;
    uint32_t *goes; /* for each place */
} routing;

static abut_vec3 blurred(const grains *all, uint32_t place)
{
    const uint64_t bits = (name_of(all, all->origins[place]) + 1) * 0x9e3779b97f4a7c15U;
    const double by = BLUR * all->grain_size * 0x1p-53 * (double)(bits >> 11U);
    return abut_add(all->bodies[place].x, abut_vec(by, by, by));
}

static bool is_live(const grains *all, uint32_t place)
{
    const origin at = all->origins[place];
    return is_kept_here(all, at) && !state_at(all, at)->absent[at.index];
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
                            : all->spread->cut ? abut_team_rank_at(all->scene, blurred(all, place))
                                               : abut_rank(all->scene);
}

/* Returns the imbalance that the routes lead to. */
static double find_routes(routing *work, bool *any)
{
    const grains *all = work->all;
    const uint32_t ranks = abut_ranks(all->scene);
    abut_parallel_for(all->count, TASK_BODIES, route, work);
    double *counts = ABUT_SCRATCH_ZEROED(double, ranks), most = 0, total = 0;
    for (uint32_t place = 0; place < all->count; place++)
        if (work->goes[place] != ABUT_NONE)
            counts[work->goes[place]] += is_live(all, place);
    abut_team_fold(all->scene, ABUT_SUM, counts, ranks);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        most = abut_max(most, counts[rank]);
        total += counts[rank];
    }
    *any = total > 0;
    return *any ? abut_max(0, (most - 1) * ranks / total - 1) : 0;
}

static void cut_space(const grains *all)
{
    const size_t mark = abut_scratch_mark();
    abut_vec3 *points = ABUT_SCRATCH(abut_vec3, all->count);
    size_t count = 0;
    for (uint32_t place = 0; place < all->count; place++)
        if (is_live(all, place))
            points[count++] = blurred(all, place);
    abut_team_cut(all->scene, points, count);
    all->spread->cut = true;
    abut_scene_ledger(all->scene)->cuts++;
    abut_scratch_release(mark);
}

static const uint32_t *choose_ranks(const grains *all)
{
    routing work = {all, ABUT_SCRATCH(uint32_t, all->count)};
    bool any = false;
    double imbalance = find_routes(&work, &any);
    if (any && (imbalance > TOLERATED || !all->spread->cut)) {
        cut_space(all);
        imbalance = find_routes(&work, &any);
    }
    abut_stats *stats = abut_scene_ledger(all->scene);
    stats->imbalance = abut_max(stats->imbalance, imbalance);
    return work.goes;
}

/* Returns how many have left. The ghosts go too. */
static size_t migrate(const grains *all, const uint32_t *goes, abut_bytes *outboxes)
{
    const size_t mark = abut_scratch_mark();
    const uint32_t rank = abut_rank(all->scene);
    size_t count = 0;
    for (size_t k = 0; k < all->spread->ghosts.count; k++)
        parcel_vacate(all, all->origins[all->places[all->spread->ghosts.at[k]]]);
    for (uint32_t place = 0; place < all->count; place++)
        if (goes[place] != ABUT_NONE && goes[place] != rank) {
            parcel_pack(all, all->origins[place], &outboxes[goes[place]]);
            parcel_vacate(all, all->origins[place]);
            count++;
        }
    const abut_bytes in = abut_team_post(all->scene, outboxes).bytes;
    for (const char *cursor = in.at; cursor < in.at + in.count;)
        if (parcel_unpack(all, &cursor, ABUT_KEPT) == ABUT_NONE)
            break;
    abut_scratch_release(mark);
    return count;
}

void spread_renew(grains *all)
{
    const size_t mark = abut_scratch_mark();
    const uint32_t *goes = choose_ranks(all);
    abut_bytes *outboxes = ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(all->scene));
    history_pack(all, goes, outboxes);
    const abut_bytes history = abut_team_post(all->scene, outboxes).bytes;
    double counts[] = {(double)migrate(all, goes, outboxes), 0};
    ghosts_renew(all);
    counts[1] = (double)all->spread->ghosts.count;
    abut_team_fold(all->scene, ABUT_SUM, counts, ABUT_COUNT(counts));
    abut_scene_ledger(all->scene)->migrations += (uint64_t)counts[0];
    abut_scene_ledger(all->scene)->ghosts = (size_t)counts[1];
    history_unpack(all, &history);
    abut_table_free(&all->spread->point_named);
    abut_scratch_release(mark);
    order_bodies(all);
}
