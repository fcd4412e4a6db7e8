/* Divides the proxies into obstacles and the rest, and finds the pairs that have an obstacle. */
#include "obstacles.h"

/* No more obstacles than this are worth trees of their own. A forest keeps none for so few. */
enum { FEW = 64 };

static bool is_resting(const abut_model *model)
{
    return model->state->root->still && !abut_model_is_fixed(model);
}

/* `wanted` may be NULL, for all. */
static selection select_models(const abut_proxies *proxies, bool (*wanted)(const abut_model *model))
{
    selection chosen = {ABUT_SCRATCH(uint32_t, proxies->count), 0};
    for (size_t m = 0; m < proxies->model_count; m++)
        if (!wanted || wanted(proxies->models[m]))
            select_model(&chosen, proxies->models[m]);
    return chosen;
}

/* Returns whether any model has come to rest, or has moved, since the last call. */
static bool note_resting(obstacles *self, const abut_proxies *proxies)
{
    bool changed = false;
    ABUT_RESIZE(self->rested_at, proxies->model_count);
    for (size_t m = 0; m < proxies->model_count; m++) {
        const uint32_t still = is_resting(proxies->models[m]) ? proxies->models[m]->state->root->still : 0;
        changed |= still != self->rested_at.at[m];
        self->rested_at.at[m] = still;
    }
    return changed;
}

typedef struct keep_task {
    obstacles *self;
    const abut_proxies *proxies;
} keep_task;

static void keep_pairs(void *data, const abut_overlap *overlaps, size_t count)
{
    const keep_task *task = data;
    const abut_model *const *model = task->proxies->model;
    for (const abut_overlap *pair = overlaps; pair < overlaps + count; pair++)
        if (abut_models_may_collide(model[pair->a], model[pair->b]))
            ABUT_PUSH(task->self->pairs.at[abut_worker()], *pair);
}

static void plant_fixed(obstacles *self, const abut_proxies *proxies)
{
    const selection members = select_models(proxies, abut_model_is_fixed);
    self->has_fixed = members.count > FEW;
    if (self->has_fixed)
        forest_update(&self->fixed, proxies->boxes, members);
}

static void plant_resting(obstacles *self, const abut_proxies *proxies)
{
    const selection members = select_models(proxies, is_resting);
    const search keeping = {proxies->boxes, keep_pairs, &(keep_task){self, proxies}};
    ABUT_RESIZE(self->pairs, abut_workers());
    for (size_t worker = 0; worker < self->pairs.count; worker++)
        self->pairs.at[worker].count = 0;
    self->has_resting = members.count > FEW;
    if (self->has_resting)
        forest_find(&self->resting, &keeping, members, (selection){0});
    if (self->has_resting && self->has_fixed)
        forest_query(&self->fixed, &keeping, members);
}

static void update(obstacles *self, const abut_proxies *proxies)
{
    const abut_pipeline *shared = abut_scene_stage(proxies->models[0]->component->scene, ABUT_PIPELINE_ID)->self;
    const bool revised = proxies->revision != self->revision;
    if (!revised && shared->live_revision == self->live_revision)
        return;
    const size_t mark = abut_scratch_mark();
    if (revised)
        plant_fixed(self, proxies);
    if (note_resting(self, proxies) || revised)
        plant_resting(self, proxies);
    abut_scratch_release(mark);
    self->revision = proxies->revision;
    self->live_revision = shared->live_revision;
    self->others.count = 0;
    for (uint32_t m = 0; m < proxies->model_count; m++)
        if (!(self->has_fixed && abut_model_is_fixed(proxies->models[m])) &&
            !(self->has_resting && is_resting(proxies->models[m])))
            ABUT_PUSH(self->others, m);
}

selection obstacles_find(obstacles *self, const abut_proxies *proxies, const search *call)
{
    if (proxies->count > INDEX_BITS)
        abut_out_of_memory();
    if (proxies->revision == 0 || proxies->count == 0)
        return select_models(proxies, NULL);
    update(self, proxies);
    selection others = {ABUT_SCRATCH(uint32_t, proxies->count), 0};
    for (size_t k = 0; k < self->others.count; k++)
        select_model(&others, proxies->models[self->others.at[k]]);
    if (self->has_fixed)
        forest_query(&self->fixed, call, others);
    if (self->has_resting)
        forest_query(&self->resting, call, others);
    for (size_t worker = 0; worker < self->pairs.count; worker++)
        if (self->pairs.at[worker].count > 0)
            call->sink(call->data, self->pairs.at[worker].at, self->pairs.at[worker].count);
    return others;
}
