/* Runs the broad and narrow phases without a pair table, for a loop that keeps its own neighbour list. */
#include "collision/pipeline.h"

#include <abut/neighbours.h>

enum { BATCH = 256, PART_ELEMENTS = 1024 };

typedef struct pair_query {
    const pipeline *stages;
    abut_pair_sink *sink;
    void *data;
    const bool *left_out; /* by model; NULL for none */
} pair_query;

typedef struct collector {
    const pair_query *request;
    const abut_model *a, *b;
    bool check, reversed; /* test for excluded pairs; overlaps come as (j, i) */
    size_t count;
    abut_pair batch[BATCH];
} collector;

static inline void add_pair(collector *out, uint32_t i, uint32_t j)
{
    const uint32_t first = out->a == out->b && j < i ? j : i;
    abut_pair *pair = &out->batch[out->count];
    pair->a = out->a;
    pair->b = out->b;
    pair->i = first;
    pair->j = i ^ j ^ first;
    pair->entry = 0;
    pair->look_ahead = 0;
    out->count += !out->check || !abut_pair_is_excluded(out->a, i, out->b, j);
    if (out->count < BATCH)
        return;
    out->request->sink(out->request->data, out->batch, BATCH);
    out->count = 0;
}

static void add_elements(void *data, const abut_overlap *overlaps, size_t count)
{
    collector *out = data;
    for (const abut_overlap *given = overlaps; given < overlaps + count; given++)
        add_pair(out, out->reversed ? given->b : given->a, out->reversed ? given->a : given->b);
}

static bool takes_part(const pair_query *request, const abut_model *model)
{
    return !request->left_out || !request->left_out[model->index];
}

static size_t parts_of(const collector *out)
{
    return 1 + (out->a->count > out->b->count ? out->a->count : out->b->count) / PART_ELEMENTS;
}

static void descend_part(void *data, size_t index, size_t end)
{
    (void)end;
    const collector *whole = data;
    const pipeline *stages = whole->request->stages;
    collector *out = ABUT_SCRATCH(collector, 1);
    memcpy(out, whole, offsetof(collector, count));
    out->count = 0;
    narrow_phase(stages)->descend(stages->narrow->self, out->a, out->b, index, parts_of(out), add_elements, out);
    if (out->count > 0)
        out->request->sink(out->request->data, out->batch, out->count);
}

static void search_meshes(collector *out, uint32_t i, uint32_t j)
{
    const abut_component *stage = out->request->stages->narrow;
    const abut_narrow_phase *narrow = stage->type->functions;
    out->reversed = !out->b->shape->mesh;
    if (!out->b->shape->mesh)
        narrow->query(stage->self, out->a, &out->b->boxes[j], j, add_elements, out);
    else if (!out->a->shape->mesh)
        narrow->query(stage->self, out->b, &out->a->boxes[i], i, add_elements, out);
    else if (parts_of(out) > 1)
        abut_parallel_for(parts_of(out), 1, descend_part, out);
    else
        narrow->descend(stage->self, out->a, out->b, 0, 1, add_elements, out);
}

static void add_proxies(void *data, const abut_overlap *overlaps, size_t count)
{
    collector out;
    out.request = data;
    out.count = 0;
    const pipeline *stages = out.request->stages;
    for (const abut_overlap *given = overlaps, *end = overlaps + count; given < end;) {
        const abut_model *one = stages->proxy_model[given->a], *other = stages->proxy_model[given->b];
        const bool swap = goes_second(stages, one, other),
                   meet = takes_part(out.request, one) && takes_part(out.request, other) &&
                          abut_models_collide(one, other),
                   meshes = one->shape->mesh || other->shape->mesh;
        out.a = swap ? other : one;
        out.b = swap ? one : other;
        out.check = models_may_share(out.a, out.b);
        for (; given < end; given++) {
            const uint32_t p = given->a - one->first_proxy, q = given->b - other->first_proxy;
            if (p >= one->proxy_count || q >= other->proxy_count)
                break;
            if (meet && meshes)
                search_meshes(&out, swap ? q : p, swap ? p : q);
            else if (meet)
                add_pair(&out, swap ? q : p, swap ? p : q);
        }
    }
    if (out.count > 0)
        out.request->sink(out.request->data, out.batch, out.count);
}

/* A mesh that is still stays prepared until one of the revisions changes. */
static void find_pairs(pipeline *stages, pair_query *request)
{
    const abut_pipeline *shared = pipeline_public(stages);
    const bool all = stages->all_prepared_at != stages->revision + shared->live_revision || shared->live_revision == 0;
    stages->all_prepared_at = stages->revision + shared->live_revision;
    for (size_t m = 0; m < (all ? stages->active.count : shared->live.count); m++) {
        const abut_model *model = all ? stages->active.at[m] : shared->live.at[m];
        if (!model->shape->mesh || stages->prepared[model->index] || !takes_part(request, model))
            continue;
        narrow_phase(stages)->prepare(stages->narrow->self, model);
        stages->prepared[model->index] = true;
    }
    bounds_find_overlaps(stages, add_proxies, request);
}

void abut_scene_neighbours(abut_scene *scene, double skin, abut_pair_sink *sink, void *data)
{
    pipeline *stages = scene->pipeline;
    if (!stages->broad)
        return;
    abut_method *method = stages->method->self;
    const double alarm = method->alarm;
    method->alarm += skin;
    bounds_update_all(stages);
    find_pairs(stages, &(pair_query){stages, sink, data});
    method->alarm = alarm;
}

void abut_scene_candidates(abut_scene *scene, const bool *left_out, abut_pair_sink *sink, void *data)
{
    pipeline *stages = scene->pipeline;
    pair_query request = {stages, sink, data, left_out};
    if (!stages->broad)
        return;
    for (size_t m = 0; m < pipeline_public(stages)->live.count; m++) {
        abut_model *model = pipeline_public(stages)->live.at[m];
        if (!model->moving || !takes_part(&request, model))
            continue;
        model->bounds = abut_box_around(model->boxes, model->count);
        stages->prepared[model->index] = false;
        if (model->shape->mesh)
            stages->proxy_boxes[model->first_proxy] = model->bounds;
    }
    find_pairs(stages, &request);
}

const abut_intersector *abut_models_intersector(const abut_model *a, const abut_model *b, bool *swapped)
{
    const pipeline *stages = a->component->scene->pipeline;
    *swapped = goes_second(stages, a, b);
    return cell_of(stages, a, b)->intersector;
}

size_t abut_scene_cache_size(const abut_scene *scene)
{
    return scene->pipeline->cache_size;
}

abut_contact *abut_scene_make_contacts(abut_scene *scene, size_t count)
{
    ABUT_RESIZE(scene->pipeline->contacts, count);
    scene->pipeline->made_by = FILLING;
    return scene->pipeline->contacts.at;
}
