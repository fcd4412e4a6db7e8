/* Finds the obstacles that are at rest, whether or not their models promise it, so that a step can pass over them.
 *
 * A root becomes still only after a whole step at rest. Every stage has then seen it in its present pose, at both ends
 * of a step, and may keep what it has derived. */
#include "dynamics/mechanics.h"

/* A root that a host has moved waits for DELAY steps, since becoming still costs more than a step does. */
enum { DELAY = 32 };

/* Of the integrators, only those that solve contacts leave a massless point at rest exactly as it is. */
static bool only_a_host_moves(const mechanics *all, const abut_state *root)
{
    if (root->mass || root->scripted || root->solver.constraints.count > 0 || root->ranks.owners)
        return false;
    if (root->solver.home && (root->solver.dynamic || !all->solves_contacts))
        return false;
    for (size_t k = 0; k < all->changing_mappings.count && root->mapping.is_input; k++)
        if (((const abut_mapping *)all->changing_mappings.at[k]->self)->output->root == root)
            return false;
    return true;
}

/* An absent point may be put back within a step. */
static bool is_at_rest(const abut_state *root)
{
    for (size_t slot = 0; slot < abut_slots(root); slot++)
        if (root->v[slot].x != 0 || root->v[slot].y != 0 || root->v[slot].z != 0)
            return false;
    return !root->absent || !memchr(root->absent, true, root->count);
}

static void list_live(const pipeline *stages)
{
    abut_pipeline *shared = pipeline_public(stages);
    shared->live.count = 0;
    for (size_t m = 0; m < stages->models.count; m++)
        if (stages->models.at[m]->proxy_count > 0 && !stages->models.at[m]->state->root->still)
            ABUT_PUSH(shared->live, stages->models.at[m]);
    shared->live_revision++;
}

/* Lists the obstacles that are not still. Of all obstacles, only their boxes are made in each detection. */
static void list_waiting(pipeline *stages, mechanics *all)
{
    stillness *self = &all->stillness;
    abut_hash_map listed = {0};
    self->waiting.count = 0;
    for (size_t m = 0; m < stages->active.count; m++) {
        abut_state *root = stages->active.at[m]->state->root;
        if (root->still || !only_a_host_moves(all, root))
            continue;
        if (abut_hash_map_add(&listed, (uintptr_t)root, (uint32_t)self->waiting.count) == self->waiting.count)
            ABUT_PUSH(self->waiting, root);
    }
    abut_hash_map_free(&listed);
    list_live(stages);
    bounds_plan(stages);
    self->revision = stages->revision;
    self->stale = false;
}

void stillness_disturb(abut_state *root)
{
    const abut_scene *scene = root->component->scene;
    scene->mechanics->stillness.stale |= root->still != 0;
    root->still = 0;
    root->restless = scene->stats.steps > 0 ? DELAY : 0;
}

void stillness_update(const abut_scene *scene)
{
    const stillness *self = &scene->mechanics->stillness;
    if (scene->pipeline->component && (self->stale || self->revision != scene->pipeline->revision))
        list_waiting(scene->pipeline, scene->mechanics);
}

void stillness_begin_step(const abut_scene *scene)
{
    stillness_update(scene);
    const abut_states *waiting = &scene->mechanics->stillness.waiting;
    for (size_t k = 0; k < waiting->count; k++) {
        abut_state *root = waiting->at[k];
        if (root->restless > 0)
            root->restless--;
        if (root->restless == 0 && !is_at_rest(root))
            root->restless = DELAY;
    }
}

/* Gives a model the boxes that it would have with moving="0". Its last ones may be swept, or older than its pose. */
static void bound_for_good(pipeline *stages, abut_model *model)
{
    abut_method *method = stages->method->self;
    const double alarm = method->alarm;
    method->alarm = abut_max(alarm, stages->bounds_alarm);
    for (uint32_t k = 0; k < model->proxy_count; k++)
        bounds_update_proxy(stages, model, k);
    model->bounds = abut_box_around(model->boxes, model->count);
    method->alarm = alarm;
}

/* Otherwise the narrow phase would index a mesh in whichever step something first comes near it. */
static void prepare_mesh(pipeline *stages, const abut_model *model)
{
    if (!model->shape->mesh || !stages->narrow || stages->prepared[model->index] || (stages->detector && model->cover))
        return;
    narrow_phase(stages)->prepare(stages->narrow->self, model);
    stages->prepared[model->index] = true;
}

void stillness_start(const abut_scene *scene)
{
    pipeline *stages = scene->pipeline;
    for (size_t m = 0; m < stages->active.count; m++)
        if (only_a_host_moves(scene->mechanics, stages->active.at[m]->state->root))
            prepare_mesh(stages, stages->active.at[m]);
}

void stillness_end_step(const abut_scene *scene)
{
    stillness *self = &scene->mechanics->stillness;
    const uint32_t stamp = self->stamp % UINT32_MAX + 1;
    for (size_t k = 0; k < self->waiting.count; k++)
        if (self->waiting.at[k]->restless == 0)
            self->waiting.at[k]->still = self->stamp = stamp;
    if (self->stamp != stamp)
        return;
    pipeline *stages = scene->pipeline;
    for (size_t m = 0; m < stages->active.count; m++) {
        abut_model *model = stages->active.at[m];
        if (model->state->root->still != stamp)
            continue;
        if (model->moving)
            bound_for_good(stages, model);
        prepare_mesh(stages, model);
    }
    list_waiting(stages, scene->mechanics);
}
