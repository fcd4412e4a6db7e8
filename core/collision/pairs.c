/* The pair table. Whatever order a broad phase reports in, the table is sorted by shapes, then models, then elements.
 * So intersectors get long runs of one cell, and no result depends on the broad phase or the threads. */
#include "collision/pipeline.h"

enum { PART_ENTRIES = 1024, CACHED_PAIRS = 16 };

/* What all pairs of two models have in common. */
typedef struct model_pair {
    const abut_model *a, *b; /* as the intersector takes them */
    bool meet;
    uint64_t base;
} model_pair;

/* A key is the pair's index in the square matrix of all proxies, counted block by block. It fits in 64 bits, since a
 * proxy's index fits in 32. */
static model_pair pair_up(const pipeline *stages, const abut_model *one, const abut_model *other)
{
    const bool swap = goes_second(stages, one, other);
    const abut_model *a = swap ? other : one, *b = swap ? one : other;
    const shape_block *rows = &stages->shapes.at[a->shape_id], *columns = &stages->shapes.at[b->shape_id];
    const uint64_t base = rows->first_proxy * stages->proxy_count + columns->first_proxy * rows->proxy_count +
                          (a->first_proxy - rows->first_proxy) * columns->proxy_count +
                          (b->first_proxy - columns->first_proxy) * a->proxy_count;
    return (model_pair){a, b, abut_models_collide(a, b), base};
}

uint64_t pairs_key(const pipeline *stages, const abut_pair *pair)
{
    const uint64_t row = pair->a->shape->mesh ? 0 : pair->i, column = pair->b->shape->mesh ? 0 : pair->j;
    return pair_up(stages, pair->a, pair->b).base + row * pair->b->proxy_count + column;
}

static void add_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    const pipeline *stages = data;
    keyed_list *lists = stages->buffers[abut_worker()].entries;
    const size_t parts = stages->parts > 1 ? stages->parts : 1;
    const uint32_t *island_of = stages->rest.island_of;
    abut_keyed *next[MAX_PARTS] = {0};
    for (size_t part = 0; part < parts; part++) {
        ABUT_RESERVE(lists[part], lists[part].count + count);
        next[part] = lists[part].at + lists[part].count;
    }
    /* A direct-mapped cache: where a few models are mixed, runs of pairs are short and the same models recur. */
    model_pair cached[CACHED_PAIRS];
    uint64_t tags[CACHED_PAIRS] = {0};
    for (const abut_overlap *given = overlaps, *end = overlaps + count; given < end;) {
        const abut_model *one = stages->proxy_model[given->a], *other = stages->proxy_model[given->b];
        const uint64_t tag = 1 + ((uint64_t)one->index << 32U | other->index);
        const size_t slot = (4 * (size_t)one->index + other->index) % CACHED_PAIRS;
        if (tags[slot] != tag)
            cached[slot] = pair_up(stages, one, other);
        tags[slot] = tag;
        const model_pair models = cached[slot];
        const uint32_t from_a = one->first_proxy, count_a = one->proxy_count, from_b = other->first_proxy,
                       count_b = other->proxy_count;
        const uint64_t columns = models.b->proxy_count;
        const uint64_t base = models.base - models.a->first_proxy * columns - models.b->first_proxy;
        for (; given < end && given->a - from_a < count_a && given->b - from_b < count_b; given++) {
            const uint32_t p = given->a, q = given->b, lower = p < q ? p : q;
            const uint32_t first = one == other ? lower : one == models.a ? p : q, second = p ^ q ^ first;
            const uint64_t key = base + first * columns + second;
            size_t part = 0;
            for (size_t k = 1; k < parts; k++)
                part += key >= stages->part_keys[k];
            *next[part] = (abut_keyed){key, first, second};
            /* An integrator that looks ahead builds its islands from these, so false positives are dropped. */
            next[part] += models.meet &&
                          (!stages->travels || (abut_box_overlaps(&stages->proxy_boxes[p], &stages->proxy_boxes[q]) &&
                                                (island_of[p] == AWAKE || island_of[q] == AWAKE)));
        }
    }
    for (size_t part = 0; part < parts; part++)
        lists[part].count = (size_t)(next[part] - lists[part].at);
}

/* Chooses the splitting keys from the previous table, so that the parts are about equal. */
static void plan_parts(pipeline *stages)
{
    const keyed_list *before = &stages->previous_table.entries;
    const size_t useful = 1 + before->count / PART_ENTRIES, workers = abut_workers();
    stages->parts = useful < workers ? useful : workers;
    stages->parts = stages->parts < MAX_PARTS ? stages->parts : MAX_PARTS;
    for (size_t part = 0; part < stages->parts; part++) {
        stages->part_keys[part] = part == 0 ? 0 : before->at[before->count * part / stages->parts].key;
        for (uint32_t worker = 0; worker < workers; worker++)
            stages->buffers[worker].entries[part].count = 0;
    }
}

static size_t entries_before(const pipeline *stages, size_t part)
{
    size_t count = 0;
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        for (size_t k = 0; k < part; k++)
            count += stages->buffers[worker].entries[k].count;
    return count;
}

static void sort_part(void *data, size_t part, size_t end)
{
    (void)end;
    const pipeline *stages = data;
    abut_keyed *entries = stages->table.entries.at + entries_before(stages, part);
    size_t count = 0;
    for (uint32_t worker = 0; worker < abut_workers(); worker++) {
        const keyed_list *found = &stages->buffers[worker].entries[part];
        if (found->count > 0)
            memcpy(entries + count, found->at, found->count * sizeof *entries);
        count += found->count;
    }
    abut_sort(entries, count);
}

static void carry_caches(pipeline *stages)
{
    const size_t size = stages->cache_size;
    pair_table *now = &stages->table;
    const pair_table *before = &stages->previous_table;
    ABUT_RESIZE(now->caches, now->entries.count * size);
    for (size_t i = 0, old = 0; i < now->entries.count; i++) {
        const uint64_t key = now->entries.at[i].key;
        while (old < before->entries.count && before->entries.at[old].key < key)
            old++;
        if (old < before->entries.count && before->entries.at[old].key == key)
            memcpy(now->caches.at + i * size, before->caches.at + old * size, size);
        else
            memset(now->caches.at + i * size, 0, size);
    }
}

void pairs_update(pipeline *stages)
{
    SWAP(stages->previous_table, stages->table);
    plan_parts(stages);
    bounds_find_overlaps(stages, add_overlaps, stages);

    const size_t count = entries_before(stages, stages->parts);
    if (count >= ABUT_NONE)
        abut_out_of_memory();
    ABUT_RESIZE(stages->table.entries, count);
    abut_parallel_for(stages->parts, 1, sort_part, stages);
    if (stages->cache_size > 0)
        carry_caches(stages);
}
