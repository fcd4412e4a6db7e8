/* Moves each grain to the rank whose region it is in. */
#include "spread.h"

/* The first time, nearly all move. They go in shipments, so that the post holds few at once. */
enum { SHIPMENT = 1 << 14 };

/* Returns how many have left. The ghosts go too. All leave before any comes, which makes room. */
static size_t migrate(const grains *all, const uint32_t *goes)
{
    const uint32_t ranks = abut_ranks(all->scene);
    ABUT_ARRAY(abut_bytes) outboxes = {0}; /* for each shipment, for each rank */
    size_t count = 0;
    for (size_t k = 0; k < all->spread->ghosts.count; k++)
        parcel_vacate(all, all->origins[all->places[all->spread->ghosts.at[k]]]);
    for (uint32_t place = 0; place < all->count; place++)
        if (goes[place] != ABUT_NONE && goes[place] != abut_rank(all->scene)) {
            const size_t first = count++ / SHIPMENT * ranks;
            ABUT_RESIZE(outboxes, first + ranks);
            parcel_pack(all, all->origins[place], &outboxes.at[first + goes[place]]);
            parcel_vacate(all, all->origins[place]);
        }
    const size_t most = (size_t)abut_reduce_value(all->scene, ABUT_MAX, (double)outboxes.count);
    ABUT_RESIZE(outboxes, most);
    for (size_t first = 0; first < most; first += ranks) {
        const size_t mark = abut_scratch_mark();
        const abut_bytes in = abut_exchange(all->scene, outboxes.at + first).bytes;
        for (const char *cursor = in.at; cursor < in.at + in.count;)
            if (parcel_unpack(all, &cursor, ABUT_OWNED) == ABUT_NONE)
                break;
        abut_scratch_release(mark);
    }
    abut_free(outboxes.at);
    return count;
}

void spread_renew(grains *all)
{
    const size_t mark = abut_scratch_mark();
    const uint32_t *goes = balance_choose(all);
    abut_bytes *outboxes = ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(all->scene));
    history_pack(all, goes, outboxes);
    const abut_bytes history = abut_exchange(all->scene, outboxes).bytes;
    double counts[] = {(double)migrate(all, goes), 0};
    ghosts_renew(all);
    counts[1] = (double)all->spread->ghosts.count;
    abut_reduce(all->scene, ABUT_SUM, counts, ABUT_COUNT(counts));
    abut_scene_mutable_stats(all->scene)->migrations += (uint64_t)counts[0];
    abut_scene_mutable_stats(all->scene)->ghosts = (size_t)counts[1];
    history_unpack(all, &history);
    parcel_index(all, false);
    abut_scratch_release(mark);
    order_bodies(all);
}
