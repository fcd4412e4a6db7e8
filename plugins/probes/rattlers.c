/* Takes away each grain that touches too few things, and then those that this leaves with too few. A pair across ranks
 * becomes a tie at each end, and the ranks tell each other what they have taken until none takes more. */
#include "probes.h"

/* The rank of a grain that touched earlier in a split step, and has since left this rank's sight. */
#define ANY_RANK (ABUT_NONE - 1)

typedef struct address {
    uint32_t rank, batch, number; /* the last is the grain's in its whole state */
} address;

typedef struct tie {
    address own, other; /* the other's rank is ABUT_NONE for a wall */
} tie;

typedef struct network {
    const grains *all;
    uint32_t least;
    abut_hash_map *points; /* for each batch that is narrowed */
    abut_bytes *outboxes;
    abut_indices ends; /* of the pairs within this rank, and after those of the ties */
    size_t inner_ends;
    const tie *ties;
    uint32_t *held;
    abut_indices loose;
} network;

static address address_of(const grains *all, uint32_t grain)
{
    if (grain == ABUT_NONE)
        return (address){ABUT_NONE};
    uint32_t low = 0;
    for (uint32_t high = (uint32_t)all->batches.count; high - low > 1;)
        *(all->batches.at[(low + high) / 2].first <= grain ? &low : &high) = (low + high) / 2;
    const abut_state *root = all->batches.at[low].root;
    const uint32_t point = grain - all->batches.at[low].first;
    const uint32_t rank = abut_state_owns(root, point) ? abut_rank(all->scene)
                          : root->ranks.owners         ? root->ranks.owners[point]
                                                       : 0;
    return (address){rank == ABUT_NONE ? ANY_RANK : rank, low, abut_state_global_index(root, point)};
}

/* ABUT_NONE if another rank keeps it. */
static uint32_t grain_at(const network *work, address at)
{
    const batch *from = &work->all->batches.at[at.batch];
    const uint32_t point =
        from->root->ranks.global_index ? abut_hash_map_get(&work->points[at.batch], at.number) : at.number;
    return point != ABUT_NONE && abut_state_owns(from->root, point) ? from->first + point : ABUT_NONE;
}

static void send_to(const network *work, uint32_t rank, const void *message, size_t size)
{
    if (rank != ANY_RANK)
        abut_bytes_put(&work->outboxes[rank], message, size);
    for (uint32_t other = 0; rank == ANY_RANK && other < abut_ranks(work->all->scene); other++)
        abut_bytes_put(&work->outboxes[other], message, size);
}

static void add_ends(network *work, uint32_t a, uint32_t b)
{
    ABUT_PUSH(work->ends, a);
    ABUT_PUSH(work->ends, b);
}

static void connect(network *work, const uint32_t *ends, size_t pairs)
{
    const abut_scene *scene = work->all->scene;
    for (const uint32_t *pair = ends; pair < ends + 2 * pairs; pair += 2) {
        const address a = address_of(work->all, pair[0]), b = address_of(work->all, pair[1]);
        if (a.rank == abut_rank(scene) && (b.rank == a.rank || b.rank == ABUT_NONE)) {
            add_ends(work, pair[0], pair[1]);
            continue;
        }
        send_to(work, a.rank, &(tie){a, b}, sizeof(tie));
        if (b.rank != ABUT_NONE)
            send_to(work, b.rank, &(tie){b, a}, sizeof(tie));
    }
    work->inner_ends = work->ends.count;
    const abut_bytes in = abut_exchange(scene, work->outboxes).bytes;
    tie *ties = (tie *)in.at;
    work->ties = ties;
    for (size_t k = 0, taken = 0; k < in.count / sizeof(tie); k++) {
        const uint32_t grain = grain_at(work, ties[k].own);
        if (grain == ABUT_NONE)
            continue;
        add_ends(work, grain, ABUT_NONE);
        ties[taken++] = ties[k];
    }
}

static void loosen(network *work, uint32_t grain)
{
    if (grain != ABUT_NONE && work->held[grain]-- == work->least)
        ABUT_PUSH(work->loose, grain);
}

static void take_loose_ones(network *work, const abut_buckets *at)
{
    while (work->loose.count > 0) {
        const uint32_t grain = work->loose.at[--work->loose.count];
        for (const uint32_t *end = at->members + at->start[grain]; end < at->members + at->start[grain + 1]; end++) {
            const address *afar = *end < work->inner_ends ? NULL : &work->ties[(*end - work->inner_ends) / 2].other;
            if (afar && afar->rank != ABUT_NONE)
                send_to(work, afar->rank, afar, sizeof *afar);
            loosen(work, work->ends.at[*end ^ 1U]);
        }
    }
    const size_t mark = abut_scratch_mark();
    const abut_bytes in = abut_exchange(work->all->scene, work->outboxes).bytes;
    for (size_t k = 0; k < in.count / sizeof(address); k++)
        loosen(work, grain_at(work, ((const address *)in.at)[k]));
    abut_scratch_release(mark);
}

backbone rattlers_remove(const grains *all, uint32_t least, const uint32_t *ends, size_t pairs)
{
    network work = {all, least, ABUT_SCRATCH_ZEROED(abut_hash_map, all->batches.count),
                    ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(all->scene)),
                    .held = ABUT_SCRATCH(uint32_t, all->count)};
    for (size_t b = 0; b < all->batches.count; b++)
        if (all->batches.at[b].root->ranks.global_index)
            work.points[b] = abut_state_local_indices(all->batches.at[b].root);
    ABUT_RESERVE(work.ends, 2 * pairs);
    connect(&work, ends, pairs);
    const abut_buckets at = abut_buckets_make(work.ends.at, work.ends.count, all->count);
    for (uint32_t grain = 0; grain < all->count; grain++) {
        work.held[grain] = at.start[grain + 1] - at.start[grain];
        if (work.held[grain] < least)
            ABUT_PUSH(work.loose, grain);
    }
    do
        take_loose_ones(&work, &at);
    while (abut_reduce_value(all->scene, ABUT_SUM, (double)work.loose.count) > 0);
    backbone left = {0};
    for (size_t grain = 0; grain < all->count; grain++)
        if (work.held[grain] >= least)
            left = (backbone){left.grains + 1, left.touches + work.held[grain]};
    for (size_t b = 0; b < all->batches.count; b++)
        abut_hash_map_free(&work.points[b]);
    abut_free(work.ends.at);
    abut_free(work.loose.at);
    return left;
}
