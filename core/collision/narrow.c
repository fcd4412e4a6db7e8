/* Turns the pair table into pairs of elements, and hands those to their intersectors in batches. */
#include "collision/pipeline.h"

/* Work is counted in pairs of elements. */
enum { BATCH = 256, JOB_WORK = 512, QUERY_WORK = 4, PART_ELEMENTS = 1024, PREPARE_ELEMENTS = 2048 };

typedef struct collector {
    abut_hits hits; /* first, so that the public pointer leads back here */
    const pipeline *stages;
    worker_buffers *buffers;
    abut_collide *collide; /* for the pairs in the batch */
    abut_pair current;     /* the entry whose meshes are being searched */
    bool reversed;         /* overlaps come as (j, i) */
    size_t count;
    abut_pair batch[BATCH];
} collector;

void abut_hits_add(abut_hits *hits, const abut_pair *pair, const abut_hit *hit)
{
    worker_buffers *buffers = ((collector *)hits)->buffers;
    ABUT_PUSH(buffers->hits, (found_hit){*hit, pair->entry, pair->i, pair->j});
}

void *abut_hits_cache(const abut_hits *hits, const abut_pair *pair)
{
    const pipeline *stages = ((const collector *)hits)->stages;
    const bool has_one = stages->cache_size > 0 && !pair->a->shape->mesh && !pair->b->shape->mesh;
    return has_one ? stages->table.caches.at + pair->entry * stages->cache_size : NULL;
}

static void flush(collector *out)
{
    if (out->count > 0)
        out->collide(out->batch, out->count, &out->hits);
    out->count = 0;
}

static inline void add_pair(collector *out, abut_pair pair)
{
    out->batch[out->count] = pair;
    out->count += !abut_model_shares(pair.a, pair.i, pair.b, pair.j);
    if (out->count == BATCH)
        flush(out);
}

static void add_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    collector *out = data;
    abut_pair pair = out->current;
    for (size_t k = 0; k < count; k++) {
        const bool swap = pair.a == pair.b ? overlaps[k].a > overlaps[k].b : out->reversed;
        pair.i = swap ? overlaps[k].b : overlaps[k].a;
        pair.j = swap ? overlaps[k].a : overlaps[k].b;
        add_pair(out, pair);
    }
}

static void search_meshes(collector *out, abut_pair pair, const narrow_job *job)
{
    const abut_component *stage = out->stages->narrow;
    const abut_narrow_phase *narrow = stage->type->functions;
    out->current = pair;
    out->reversed = !pair.b->shape->mesh;
    if (!pair.b->shape->mesh)
        narrow->query(stage->self, pair.a, &pair.b->boxes[pair.j], pair.j, add_overlaps, out);
    else if (!pair.a->shape->mesh)
        narrow->query(stage->self, pair.b, &pair.a->boxes[pair.i], pair.i, add_overlaps, out);
    else
        narrow->descend(stage->self, pair.a, pair.b, job->part, job->parts, add_overlaps, out);
}

static void run_job(collector *out, narrow_job *job)
{
    const pipeline *stages = out->stages;
    const abut_model *last_a = NULL, *last_b = NULL;
    bool meshes = false;
    job->worker = abut_worker();
    job->first_hit = out->buffers->hits.count;
    for (uint32_t e = job->begin; e < job->end; e++) {
        const abut_keyed *entry = &stages->table.entries.at[e];
        const abut_model *a = stages->proxy_model[entry->first], *b = stages->proxy_model[entry->second];
        if (a != last_a || b != last_b) {
            abut_collide *collide = cell_of(stages, a, b)->intersector->collide;
            if (collide != out->collide || !last_a || a->shape != last_a->shape || b->shape != last_b->shape)
                flush(out);
            out->collide = collide;
            meshes = a->shape->mesh || b->shape->mesh;
            last_a = a;
            last_b = b;
        }
        const abut_pair pair = {a, b, entry->first - a->first_proxy, entry->second - b->first_proxy, e};
        if (meshes)
            search_meshes(out, pair, job);
        else
            add_pair(out, pair);
    }
    flush(out);
    job->hit_count = out->buffers->hits.count - job->first_hit;
}

static void run_jobs(void *data, size_t begin, size_t end)
{
    const pipeline *stages = data;
    collector *out = ABUT_SCRATCH(collector, 1);
    out->hits.method = stages->method->self;
    out->stages = stages;
    out->buffers = &stages->buffers[abut_worker()];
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
    const abut_component *stage = list->stages->narrow;
    for (size_t k = begin; k < end; k++)
        ((const abut_narrow_phase *)stage->type->functions)->prepare(stage->self, list->meshes[k]);
}

/* The end of the entries from `begin` on that belong to these two models. */
static uint32_t end_of_models(const pipeline *stages, uint32_t begin, const abut_model *a, const abut_model *b)
{
    const keyed_list *entries = &stages->table.entries;
    size_t end = begin + 1;
    for (size_t stride = 1; stride > 0;) {
        const abut_keyed *probe = end + stride <= entries->count ? &entries->at[end + stride - 1] : NULL;
        const bool same = probe && stages->proxy_model[probe->first] == a && stages->proxy_model[probe->second] == b;
        end += same ? stride : 0;
        stride = same ? 2 * stride : stride / 2;
    }
    return (uint32_t)end;
}

/* Adds entries to the last job until it has its share of work, which *work counts. */
static void extend_jobs(pipeline *stages, uint32_t begin, uint32_t end, size_t each, size_t *work)
{
    while (begin < end) {
        if (*work >= JOB_WORK) {
            ABUT_PUSH(stages->narrow_jobs, (narrow_job){.begin = begin, .parts = 1});
            *work = 0;
        }
        const size_t room = (JOB_WORK - *work + each - 1) / each, taken = room < end - begin ? room : end - begin;
        begin += (uint32_t)taken;
        *work += taken * each;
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
        end = end_of_models(stages, begin, a, b);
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
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        stages->buffers[worker].hits.count = 0;
    abut_parallel_for(stages->narrow_jobs.count, 1, run_jobs, stages);
}
