/* Removes rattlers (grains with too few contacts) repeatedly, until none is left. A contact across ranks becomes a
 * half-edge on each side, and the ranks exchange their removals until no rank has any more. */
#include "probes.h"

/* Stands for the rank of a grain that made contact in an earlier substep, and is no longer known to this rank. */
#define ANY_RANK (ABUT_NONE - 1)

typedef struct address {
    uint32_t rank, batch, index; /* `index` is the grain's global index in its state */
} address;

typedef struct half_edge {
    address local, remote; /* the remote rank is ABUT_NONE for a wall */
} half_edge;

typedef struct network {
    const grains *all;
    uint32_t min_contacts;
    abut_hash_map *points; /* global to local index, for each distributed batch */
    abut_bytes *outboxes;
    abut_indices ends; /* two per edge: first the pairs within this rank, then the half-edges */
    size_t inner_ends;
    const half_edge *halves;
    uint32_t *degree;
    abut_indices queue;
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

/* The local grain index at an address; ABUT_NONE if another rank owns the grain. */
static uint32_t grain_at(const network *graph, address at)
{
    const batch *from = &graph->all->batches.at[at.batch];
    const uint32_t point =
        from->root->ranks.global_index ? abut_hash_map_get(&graph->points[at.batch], at.index) : at.index;
    return point != ABUT_NONE && abut_state_owns(from->root, point) ? from->first + point : ABUT_NONE;
}

static void send_to(const network *graph, uint32_t rank, const void *message, size_t size)
{
    if (rank != ANY_RANK)
        abut_bytes_put(&graph->outboxes[rank], message, size);
    for (uint32_t other = 0; rank == ANY_RANK && other < abut_ranks(graph->all->scene); other++)
        abut_bytes_put(&graph->outboxes[other], message, size);
}

static void add_ends(network *graph, uint32_t a, uint32_t b)
{
    ABUT_PUSH(graph->ends, a);
    ABUT_PUSH(graph->ends, b);
}

static void connect(network *graph, const uint32_t *ends, size_t pairs)
{
    const abut_scene *scene = graph->all->scene;
    for (const uint32_t *pair = ends; pair < ends + 2 * pairs; pair += 2) {
        const address a = address_of(graph->all, pair[0]), b = address_of(graph->all, pair[1]);
        if (a.rank == abut_rank(scene) && (b.rank == a.rank || b.rank == ABUT_NONE)) {
            add_ends(graph, pair[0], pair[1]);
            continue;
        }
        send_to(graph, a.rank, &(half_edge){a, b}, sizeof(half_edge));
        if (b.rank != ABUT_NONE)
            send_to(graph, b.rank, &(half_edge){b, a}, sizeof(half_edge));
    }
    graph->inner_ends = graph->ends.count;
    const abut_bytes in = abut_exchange(scene, graph->outboxes).bytes;
    half_edge *halves = (half_edge *)in.at;
    graph->halves = halves;
    for (size_t k = 0, kept = 0; k < in.count / sizeof(half_edge); k++) {
        const uint32_t grain = grain_at(graph, halves[k].local);
        if (grain == ABUT_NONE)
            continue;
        add_ends(graph, grain, ABUT_NONE);
        halves[kept++] = halves[k];
    }
}

static void drop_contact(network *graph, uint32_t grain)
{
    if (grain != ABUT_NONE && graph->degree[grain]-- == graph->min_contacts)
        ABUT_PUSH(graph->queue, grain);
}

static void remove_queued(network *graph, const abut_buckets *at)
{
    while (graph->queue.count > 0) {
        const uint32_t grain = graph->queue.at[--graph->queue.count];
        for (const uint32_t *end = at->members + at->start[grain]; end < at->members + at->start[grain + 1]; end++) {
            const address *peer =
                *end < graph->inner_ends ? NULL : &graph->halves[(*end - graph->inner_ends) / 2].remote;
            if (peer && peer->rank != ABUT_NONE)
                send_to(graph, peer->rank, peer, sizeof *peer);
            drop_contact(graph, graph->ends.at[*end ^ 1U]);
        }
    }
    const size_t mark = abut_scratch_mark();
    const abut_bytes in = abut_exchange(graph->all->scene, graph->outboxes).bytes;
    for (size_t k = 0; k < in.count / sizeof(address); k++)
        drop_contact(graph, grain_at(graph, ((const address *)in.at)[k]));
    abut_scratch_release(mark);
}

backbone rattlers_remove(const grains *all, uint32_t min_contacts, const uint32_t *ends, size_t pairs)
{
    network graph = {all, min_contacts, ABUT_SCRATCH_ZEROED(abut_hash_map, all->batches.count),
                     ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(all->scene)),
                     .degree = ABUT_SCRATCH(uint32_t, all->count)};
    for (size_t b = 0; b < all->batches.count; b++)
        if (all->batches.at[b].root->ranks.global_index)
            graph.points[b] = abut_state_local_indices(all->batches.at[b].root);
    ABUT_RESERVE(graph.ends, 2 * pairs);
    connect(&graph, ends, pairs);
    const abut_buckets at = abut_buckets_make(graph.ends.at, graph.ends.count, all->count);
    for (uint32_t grain = 0; grain < all->count; grain++) {
        graph.degree[grain] = at.start[grain + 1] - at.start[grain];
        if (graph.degree[grain] < min_contacts)
            ABUT_PUSH(graph.queue, grain);
    }
    do
        remove_queued(&graph, &at);
    while (abut_reduce_value(all->scene, ABUT_SUM, (double)graph.queue.count) > 0);
    backbone rest = {0};
    for (size_t grain = 0; grain < all->count; grain++)
        if (graph.degree[grain] >= min_contacts)
            rest = (backbone){rest.grains + 1, rest.contacts + graph.degree[grain]};
    for (size_t b = 0; b < all->batches.count; b++)
        abut_hash_map_free(&graph.points[b]);
    abut_free(graph.ends.at);
    abut_free(graph.queue.at);
    return rest;
}
