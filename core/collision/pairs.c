/* The pair table. Whatever order a broad phase reports in, the table is sorted by shapes, then models, then elements.
 * So intersectors get long runs of one cell, and no result depends on the broad phase or the threads. */
#include "collision/pipeline.h"

#include <string.h>

/* Every part reads all entries, so more than a few gain nothing. */
enum { PART_ENTRIES = 2048, MOST_PARTS = 8 };

/* What all pairs of two models have in common. */
typedef struct model_pair {

    const abut_model *a, *b; /* as the intersector takes them */
    bool meet;
    uint64_t base;
} model_pair;

/* A key is the pair's place in the square matrix of all proxies, counted block by block. It fits in 64 bits, since a
 * proxy's number does in 32. */
static model_pair pair_up(const pipeline *stages, const abut_model *one, const abut_model *other)
{
    const bool swap =
        one->shape_id == other->shape_id ? one->index < other->index : cell_of(stages, one, other)->swapped;
    const abut_model *a = swap ? other : one, *b = swap ? one : other;
    const shape_block *rows = &stages->shapes.at[a->shape_id], *columns = &stages->shapes.at[b->shape_id];
    const uint64_t base = rows->first_proxy * stages->proxy_count + columns->first_proxy * rows->proxy_count +
                          (a->first_proxy - rows->first_proxy) * columns->proxy_count +
                          (b->first_proxy - columns->first_proxy) * a->proxy_count;
    return (model_pair){a, b, abut_models_meet(a, b), base};
}

static void add_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    const pipeline *stages = data;
    keyed_list *entries = &stages->buffers[abut_worker()].entries;
    ABUT_RESERVE(*entries, entries->count + count);
    abut_keyed *next = entries->at + entries->count;
    for (const abut_overlap *given = overlaps, *end = overlaps + count; given < end;) {
        const abut_model *one = stages->proxy_model[given->a], *other = stages->proxy_model[given->b];
        const model_pair models = pair_up(stages, one, other);
        const uint32_t from_a = one->first_proxy, count_a = one->proxy_count, from_b = other->first_proxy,
                       count_b = other->proxy_count;
        const uint64_t columns = models.b->proxy_count;
        const uint64_t base = models.base - models.a->first_proxy * columns - models.b->first_proxy;
        for (; given < end && given->a - from_a < count_a && given->b - from_b < count_b; given++) {
            const uint32_t p = given->a, q = given->b, lower = p < q ? p : q;
            const uint32_t first = one == other ? lower : one == models.a ? p : q, second = p ^ q ^ first;
            next->key = base + first * columns + second;
            next->first = first;
            next->second = second;
            next += models.meet;
        }
    }
    entries->count = (size_t)(next - entries->at);
}

/* Each part of the table is sorted by one worker. The last table tells where to divide the keys. */
typedef struct sorting {
    const pipeline *stages;
    size_t parts;
} sorting;

static uint64_t first_key(const sorting *work, size_t part)
{
    const keyed_list *before = &work->stages->previous_table.entries;
    return part == 0 ? 0 : part == work->parts ? UINT64_MAX : before->at[before->count * part / work->parts].key;
}

static void sort_parts(void *data, size_t begin, size_t end)
{
    const sorting *work = data;
    const keyed_list *table = &work->stages->table.entries;
    const uint64_t low = first_key(work, begin), high = first_key(work, end);
    abut_keyed *own = work->parts == 1 ? table->at : ABUT_SCRATCH(abut_keyed, table->count + 1);
    size_t below = 0, count = 0;
    for (uint32_t worker = 0; worker < abut_workers(); worker++) {
        const keyed_list *found = &work->stages->buffers[worker].entries;
        for (size_t k = 0; k < found->count; k++) {
            const abut_keyed entry = found->at[k];
            own[count] = entry;
            below += entry.key < low;
            count += entry.key - low < high - low;
        }
    }
    abut_sort(own, count);
    if (own != table->at)
        memcpy(table->at + below, own, count * sizeof *own);
}

static void sort_entries(pipeline *stages)
{
    size_t count = 0;
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        count += stages->buffers[worker].entries.count;
    if (count >= ABUT_NONE)
        abut_out_of_memory();
    ABUT_RESIZE(stages->table.entries, count);
    const size_t worth = 1 + stages->previous_table.entries.count / PART_ENTRIES, workers = abut_workers();
    sorting work = {stages, worth < workers ? worth : workers};
    work.parts = work.parts < MOST_PARTS ? work.parts : MOST_PARTS;
    abut_parallel_for(work.parts, 1, sort_parts, &work);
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
    const pair_table spare = stages->previous_table;
    stages->previous_table = stages->table;
    stages->table = spare;
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        stages->buffers[worker].entries.count = 0;

    const abut_proxies proxies = {stages->proxy_count, stages->proxy_boxes, stages->proxy_model, stages->active.count,
                                  (const abut_model *const *)stages->active.at};
    const abut_broad_phase *broad = stages->broad->type->functions;
    broad->find(stages->broad->self, &proxies, add_overlaps, stages);
    for (size_t i = 0; i < stages->active.count; i++) {
        const abut_model *model = stages->active.at[i];
        if (model->shape->mesh && model->self_collision)
            add_overlaps(stages, &(abut_overlap){model->first_proxy, model->first_proxy}, 1);
    }

    sort_entries(stages);
    if (stages->cache_size > 0)
        carry_caches(stages);
}
