/* Moves each grain to the rank whose region it is in. */
#include "decomp.h"

/* The first time, nearly all grains move. They are exchanged in chunks of this many, to bound the buffers. */
enum { CHUNK = 1 << 14 };

/* Returns how many grains have left. Ghosts are dropped too. All leave before any arrives, to free their entries. */
static size_t migrate(const grains *dem, const uint32_t *dest)
{
    const uint32_t ranks = abut_ranks(dem->scene);
    ABUT_ARRAY(abut_bytes) outboxes = {0}; /* for each chunk, for each rank */
    size_t count = 0;
    for (size_t k = 0; k < dem->decomp->ghosts.count; k++)
        grain_vacate(dem, dem->origins[dem->places[dem->decomp->ghosts.at[k]]]);
    for (uint32_t place = 0; place < dem->count; place++)
        if (dest[place] != ABUT_NONE && dest[place] != abut_rank(dem->scene)) {
            const size_t first = count++ / CHUNK * ranks;
            ABUT_RESIZE(outboxes, first + ranks);
            grain_pack(dem, dem->origins[place], &outboxes.at[first + dest[place]]);
            grain_vacate(dem, dem->origins[place]);
        }
    const size_t max = (size_t)abut_reduce_value(dem->scene, ABUT_MAX, (double)outboxes.count);
    ABUT_RESIZE(outboxes, max);
    for (size_t first = 0; first < max; first += ranks) {
        const size_t mark = abut_scratch_mark();
        const abut_bytes in = abut_exchange(dem->scene, outboxes.at + first).bytes;
        for (const char *cursor = in.at; cursor < in.at + in.count;)
            if (grain_unpack(dem, &cursor, ABUT_OWNED) == ABUT_NONE)
                break;
        abut_scratch_release(mark);
    }
    abut_free(outboxes.at);
    return count;
}

void decomp_renew(grains *dem)
{
    const size_t mark = abut_scratch_mark();
    const uint32_t *dest = balance_choose(dem);
    abut_bytes *outboxes = ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(dem->scene));
    history_send(dem, dest, outboxes);
    const abut_bytes history = abut_exchange(dem->scene, outboxes).bytes;
    double counts[] = {(double)migrate(dem, dest), 0};
    ghosts_renew(dem);
    counts[1] = (double)dem->decomp->ghosts.count;
    abut_reduce(dem->scene, ABUT_SUM, counts, ABUT_COUNT(counts));
    abut_scene_mutable_stats(dem->scene)->migrations += (uint64_t)counts[0];
    abut_scene_mutable_stats(dem->scene)->ghosts = (size_t)counts[1];
    history_receive(dem, &history);
    grain_index(dem, false);
    abut_scratch_release(mark);
    order_bodies(dem);
}
