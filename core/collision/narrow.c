/* Turns the pair table into pairs of elements, and hands those to their intersectors in batches. */
#include "collision/pipeline.h"

/* Work is counted in pairs of elements. */
enum { BATCH = 256, JOB_WORK = 512, QUERY_WORK = 4, PART_ELEMENTS = 1024, PREPARE_ELEMENTS = 2048 };

typedef struct collector {
    const pipeline *stages;
    abut_hits *hits;
    abut_collide *collide; /* for the pairs in the batch */
    abut_pair current;     /* the entry whose meshes are being searched */
    size_t count;
    abut_pair batch[BATCH];
} collector;

static void flush(collector *out)
{
    if (out->count > 0)
        out->collide(out->batch, out->count, out->hits);
    out->count = 0;
}

static inline float look_ahead_of(const pipeline *stages, const model_run *run, const abut_keyed *entry, bool limited)
{
    if (!stages->travels)
        return 0;
    const abut_travel *a = travel_of(stages, run->a, entry->first), *b = travel_of(stages, run->b, entry->second);
    const float closing = abut_travel_between(a, b), margin = a->margin < b->margin ? a->margin : b->margin;
    return (limited ? fminf(closing, fminf(a->limit, b->limit)) : closing) + (margin < INFINITY ? margin : 0);
}

/* `of` gives the models, the entry and the look-ahead. */
static inline size_t add_pair(collector *out, size_t count, const abut_pair *of, abut_overlap elements, bool check)
{
    abut_pair *pair = &out->batch[count];
    pair->a = of->a;
    pair->b = of->b;
    pair->i = elements.a;
    pair->j = elements.b;
    pair->entry = of->entry;
    pair->look_ahead = of->look_ahead;
    count += !check || !abut_pair_is_excluded(of->a, elements.a, of->b, elements.b);
    if (count < BATCH)
        return count;
    out->collide(out->batch, BATCH, out->hits);
    return 0;
}

static void add_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    collector *out = data;
    const abut_pair current = out->current;
    const bool check = models_may_share(current.a, current.b);
    size_t batched = out->count;
    for (size_t k = 0; k < count; k++) {
        const abut_overlap given = overlaps[k];
        const uint32_t lower = given.a < given.b ? given.a : given.b;
        const uint32_t i = current.a == current.b ? lower : given.a;
        batched = add_pair(out, batched, &current, (abut_overlap){i, given.a ^ given.b ^ i}, check);
    }
    out->count = batched;
}

static void add_found(void *data, const abut_overlap *overlaps, size_t count)
{
    keyed_list *found = data;
    ABUT_RESERVE(*found, found->count + count);
    for (size_t k = 0; k < count; k++)
        found->at[found->count++] = (abut_keyed){overlaps[k].b};
}

/* When several elements meet a solid at one point, the first gets the hit. So they are sorted by index: the tree's
 * order depends on its history. */
static void query_mesh(collector *out, const abut_model *mesh, abut_box box, uint32_t label)
{
    keyed_list *found = &out->stages->buffers[abut_worker()].elements;
    found->count = 0;
    if (out->stages->travels) /* in the mesh's frame, the solid also makes the mesh's travel in reverse */
        bounds_sweep(&box, &out->stages->travels[mesh->first_proxy], -1);
    narrow_phase(out->stages)->query(out->stages->narrow->self, mesh, &box, label, add_found, found);
    if (found->count > 1)
        abut_sort(found->at, found->count);
    const abut_pair *of = &out->current;
    const bool check = found->count > 0 && models_may_share(of->a, of->b);
    for (const abut_keyed *element = found->at; element < found->at + found->count; element++) {
        const uint32_t index = (uint32_t)element->key;
        out->count = add_pair(out, out->count, of,
                              mesh == of->a ? (abut_overlap){index, label} : (abut_overlap){label, index}, check);
    }
}

static void search_meshes(collector *out, abut_pair pair, const narrow_job *job)
{
    out->current = pair;
    if (!pair.b->shape->mesh)
        query_mesh(out, pair.a, pair.b->boxes[pair.j], pair.j);
    else if (!pair.a->shape->mesh)
        query_mesh(out, pair.b, pair.a->boxes[pair.i], pair.i);
    else
        narrow_phase(out->stages)
            ->descend(out->stages->narrow->self, pair.a, pair.b, job->part, job->parts, add_overlaps, out);
}

/* The end of the entries from `begin` up to `limit` that belong to the same two models. */
static uint32_t end_of_models(const pipeline *stages, uint32_t begin, size_t limit)
{
    const abut_keyed *entries = stages->table.entries.at;
    const abut_model *a = stages->proxy_model[entries[begin].first], *b = stages->proxy_model[entries[begin].second];
    size_t end = begin + 1;
    for (size_t stride = 1; stride > 0;) {
        const abut_keyed *probe = end + stride <= limit ? &entries[end + stride - 1] : NULL;
        const bool same = probe && stages->proxy_model[probe->first] == a && stages->proxy_model[probe->second] == b;
        end += same ? stride : 0;
        stride = same ? 2 * stride : stride / 2;
    }
    return (uint32_t)end;
}

/* Runs a range of entries that all belong to models a and b. */
static void run_entries(collector *out, const narrow_job *job, const abut_model *a, const abut_model *b, uint32_t begin,
                        uint32_t end)
{
    const abut_keyed *entries = out->stages->table.entries.at;
    const uint32_t first_a = a->first_proxy, first_b = b->first_proxy;
    const bool limited = abut_travel_is_limited(a, b);
    const model_run run = model_run_of(out->stages, a, b);
    if (a->shape->mesh || b->shape->mesh) {
        for (uint32_t e = begin; e < end; e++)
            if (!pair_is_carried(out->stages, &run, entries[e].first, entries[e].second))
                search_meshes(out,
                              (abut_pair){a, b, entries[e].first - first_a, entries[e].second - first_b, e,
                                          look_ahead_of(out->stages, &run, &entries[e], limited)},
                              job);
        return;
    }
    const bool check = models_may_share(a, b);
    size_t batched = out->count;
    for (uint32_t e = begin; e < end; e++)
        if (!pair_is_carried(out->stages, &run, entries[e].first, entries[e].second))
            batched = add_pair(
                out, batched,
                &(abut_pair){a, b, .entry = e, .look_ahead = look_ahead_of(out->stages, &run, &entries[e], limited)},
                (abut_overlap){entries[e].first - first_a, entries[e].second - first_b}, check);
    out->count = batched;
}

static bool are_in_order(const abut_found *hits, size_t count)
{
    bool ordered = true;
    for (size_t k = 1; k < count; k++) {
        const abut_found *p = &hits[k - 1], *q = &hits[k];
        ordered &= (p->entry < q->entry) | ((p->entry == q->entry) & (p->i == q->i) & (p->j == q->j));
    }
    return ordered;
}

static void run_job(collector *out, narrow_job *job)
{
    const pipeline *stages = out->stages;
    ptrdiff_t last = -1;
    job->worker = abut_worker();
    job->first_hit = out->hits->found.count;
    for (uint32_t begin = job->begin, end = 0; begin < job->end; begin = end) {
        const abut_keyed *entry = &stages->table.entries.at[begin];
        const abut_model *a = stages->proxy_model[entry->first], *b = stages->proxy_model[entry->second];
        const abut_cell *cell = cell_of(stages, a, b);
        if (cell - stages->cells != last)
            flush(out);
        last = cell - stages->cells;
        out->collide = cell->intersector->collide;
        end = end_of_models(stages, begin, job->end);
        run_entries(out, job, a, b, begin, end);
    }
    flush(out);
    job->hit_count = out->hits->found.count - job->first_hit;
    job->in_order =
        job->parts == 1 && (job->hit_count == 0 || are_in_order(out->hits->found.at + job->first_hit, job->hit_count));
}

static void run_jobs(void *data, size_t begin, size_t end)
{
    const pipeline *stages = data;
    collector *out = ABUT_SCRATCH(collector, 1);
    out->stages = stages;
    out->hits = &stages->buffers[abut_worker()].hits;
    out->collide = NULL;
    out->count = 0;
    for (size_t k = begin; k < end; k++)
        run_job(out, &stages->narrow_jobs.at[k]);
}

/* The meshes that have moved and are in some pair. */
typedef struct preparation {
    const pipeline *stages;
    const abut_model **meshes;
    size_t count, elements;
} preparation;

static void want_prepared(preparation *list, const abut_model *model)
{
    if (!model->shape->mesh || list->stages->prepared[model->index])
        return;
    list->stages->prepared[model->index] = true;
    list->meshes[list->count++] = model;
    list->elements += model->count;
}

static void prepare_meshes(void *data, size_t begin, size_t end)
{
    const preparation *list = data;
    for (size_t k = begin; k < end; k++)
        narrow_phase(list->stages)->prepare(list->stages->narrow->self, list->meshes[k]);
}

/* Adds entries, of `cost` each, to the last job until it has its share of work, which *work counts. */
static void extend_jobs(pipeline *stages, uint32_t begin, uint32_t end, size_t cost, size_t *work)
{
    while (begin < end) {
        if (*work >= JOB_WORK) {
            ABUT_PUSH(stages->narrow_jobs, (narrow_job){.begin = begin, .parts = 1});
            *work = 0;
        }
        const size_t fits = (JOB_WORK - *work + cost - 1) / cost, taken = fits < end - begin ? fits : end - begin;
        begin += (uint32_t)taken;
        *work += taken * cost;
        stages->narrow_jobs.at[stages->narrow_jobs.count - 1].end = begin;
    }
}

static void plan_jobs(pipeline *stages, preparation *meshes)
{
    size_t work = JOB_WORK;
    stages->narrow_jobs.count = 0;
    for (uint32_t begin = 0, end = 0; begin < stages->table.entries.count; begin = end) {
        const abut_keyed *entry = &stages->table.entries.at[begin];
        const abut_model *a = stages->proxy_model[entry->first], *b = stages->proxy_model[entry->second];
        end = end_of_models(stages, begin, stages->table.entries.count);
        want_prepared(meshes, a);
        want_prepared(meshes, b);
        const bool descent = a->shape->mesh && b->shape->mesh;
        const size_t elements = a->count > b->count ? a->count : b->count;
        const uint32_t parts = descent && abut_workers() > 1 ? (uint32_t)(elements / PART_ELEMENTS) : 1;
        if (parts <= 1) {
            extend_jobs(stages, begin, end,
                        descent                            ? elements / 2 + 1
                        : a->shape->mesh || b->shape->mesh ? QUERY_WORK
                                                           : 1,
                        &work);
            continue;
        }
        for (uint32_t part = 0; part < parts; part++)
            ABUT_PUSH(stages->narrow_jobs, (narrow_job){.begin = begin, .end = end, .part = part, .parts = parts});
        work = JOB_WORK;
    }
}

void narrow_run(pipeline *stages)
{
    preparation meshes = {.stages = stages, .meshes = ABUT_SCRATCH(const abut_model *, stages->active.count)};
    plan_jobs(stages, &meshes);
    abut_parallel_for(meshes.count, abut_grain(meshes.count, meshes.elements, PREPARE_ELEMENTS), prepare_meshes,
                      &meshes);
    for (worker_buffers *buffer = stages->buffers; buffer < stages->buffers + abut_workers(); buffer++) {
        buffer->hits.found.count = 0;
        buffer->hits.caches = stages->table.caches.at;
        buffer->hits.cache_size = stages->cache_size;
    }
    abut_parallel_for(stages->narrow_jobs.count, 1, run_jobs, stages);
}
