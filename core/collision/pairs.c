/* The pair table. Whatever order a broad phase reports in, the table is sorted by shapes, then models, then elements.
 * So intersectors get long runs of one cell, and no result depends on the broad phase or the threads. */
#include "collision/pipeline.h"

#include <string.h>

/* What all pairs of two models have in common. */
typedef struct model_pair {
    const abut_model *given_a, *given_b;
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
    return (model_pair){one, other, a, b, abut_models_meet(a, b), base};
}

static void add_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    const pipeline *stages = data;
    keyed_list *entries = &stages->buffers[abut_worker()].entries;
    ABUT_RESERVE(*entries, entries->count + count);
    abut_keyed *next = entries->at + entries->count;
    model_pair models = {0};
    for (size_t k = 0; k < count; k++) {
        const uint32_t p = overlaps[k].a, q = overlaps[k].b;
        const abut_model *one = stages->proxy_model[p], *other = stages->proxy_model[q];
        if (k == 0 || one != models.given_a || other != models.given_b)
            models = pair_up(stages, one, other);
        const bool swap = one == other ? p > q : one != models.a;
        const uint32_t first = swap ? q : p, second = swap ? p : q;
        const uint64_t row = first - models.a->first_proxy, column = second - models.b->first_proxy;
        *next = (abut_keyed){models.base + row * models.b->proxy_count + column, first, second};
        next += models.meet && abut_box_overlaps(&stages->proxy_boxes[p], &stages->proxy_boxes[q]);
    }
    entries->count = (size_t)(next - entries->at);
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

    keyed_list *entries = &stages->table.entries;
    entries->count = 0;
    for (uint32_t worker = 0; worker < abut_workers(); worker++) {
        const keyed_list *found = &stages->buffers[worker].entries;
        ABUT_RESERVE(*entries, entries->count + found->count);
        if (found->count > 0)
            memcpy(entries->at + entries->count, found->at, found->count * sizeof(abut_keyed));
        entries->count += found->count;
    }
    if (entries->count >= ABUT_NONE)
        abut_out_of_memory();
    abut_sort(entries->at, entries->count);
    if (stages->cache_size > 0)
        carry_caches(stages);
}
