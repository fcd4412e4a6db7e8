/* Chooses the stages of the pipeline, numbers the models and fills the IntersectionMap. */
#include "scene/scene.h"

#include <abut/law.h>

enum { CACHE_ALIGNMENT = 16 };

static abut_component *choose(const abut_scene *scene, const char *interface_id, bool has_default)
{
    const abut_component *owner = scene->pipeline->component;
    abut_component *chosen = owner ? abut_find(owner->node, interface_id, ABUT_DOWN) : NULL;
    const abut_components all = records_with(&scene->parts, interface_id);
    for (size_t i = 0; i < all.count && scene->status == ABUT_OK; i++)
        if (chosen && all.at[i] != chosen)
            abut_warn(
                all.at[i], NULL,
                "it has no effect, since %s comes first; keep one of them, and set an included one on its <include>",
                abut_path(chosen));
        else if (!chosen)
            abut_warn(all.at[i], NULL, "it has no effect; add a <CollisionPipeline/> in or above its node");
    abut_free((void *)all.at);
    return chosen || !owner || !has_default ? chosen : abut_spawn(owner, NULL, interface_id, NULL);
}

/* Makes the method that this one builds on, if any. */
static void spawn_base(const abut_component *component)
{
    const abut_method_base *wanted = component ? component->type->functions : NULL;
    if (!wanted)
        return;
    abut_method *method = component->self;
    const abut_component *base = abut_spawn(
        component, NULL, ABUT_METHOD_ID,
        abut_format("%s?alarmDistance=%.17g&contactDistance=%.17g", wanted->name, method->alarm, method->contact));
    if (base && (base->type->functions || strcmp(base->type->name, wanted->name) != 0))
        abut_error(component, NULL, "it cannot build on '%s'; give the main name of a method that builds on no other",
                   wanted->name);
    method->base = base ? base->self : NULL;
}

void pipeline_choose_stages(abut_scene *scene)
{
    pipeline *stages = scene->pipeline;
    stages->component = scene->root->node.active ? abut_find(&scene->root->node, ABUT_PIPELINE_ID, ABUT_DOWN) : NULL;
    choose(scene, ABUT_PIPELINE_ID, false);
    stages->broad = choose(scene, ABUT_BROAD_PHASE_ID, false);
    stages->narrow = choose(scene, ABUT_NARROW_PHASE_ID, true);
    stages->method = choose(scene, ABUT_METHOD_ID, true);
    spawn_base(stages->method);
    stages->manager = choose(scene, ABUT_CONTACT_MANAGER_ID, false);
    stages->grouper = choose(scene, ABUT_GROUP_MANAGER_ID, false);
    const bool continuous = stages->component && ((const abut_pipeline *)stages->component->self)->continuous;
    abut_component *integrator =
        stages->component ? abut_find(&scene->root->node, ABUT_INTEGRATOR_ID, ABUT_DOWN) : NULL;
    const abut_integrator *functions = integrator ? integrator->type->functions : NULL;
    if (functions && functions->forecast)
        stages->forecaster = integrator;
    stages->detector = integrator && abut_integrator_detects(integrator) ? integrator : NULL;
    stages->ccd = choose(scene, ABUT_CCD_ID, continuous && !stages->forecaster && !stages->detector);
}

/* Whether a model's elements ride on several free bodies of one of Abut's own solvers: frames, or particles that no
 * force joins into a soft body. */
static bool spans_bodies(const abut_model *model)
{
    const abut_state *state = model->state, *root = state->root;
    if (!root->solver.home || !abut_is_newton_euler(root->solver.home->integrator) || !root->mass ||
        state->mapping.max_terms > 1)
        return false;
    if (!root->rigid && (model->shape->mesh || model->arity > 1 || root->solver.edges.count > 0))
        return false;
    if (root->ranks.global_index)
        return root->ranks.global_count > 1;
    for (size_t i = 1; i < state->count; i++)
        if (abut_state_driver(state, i) != abut_state_driver(state, 0))
            return true;
    return false;
}

static void add_model(const pipeline *stages, abut_model *model)
{
    if (!abut_is_set(model->component, "selfCollision"))
        model->self_collision = spans_bodies(model);
    const abut_state *root = model->state->root;
    /* Whatever the scene says, the bounds of a body that forces move must follow it. */
    model->moving |= root->solver.home && root->mass && root->solver.constraints.count == 0 &&
                     !abut_is_newton_euler(root->solver.home->integrator);
    model->home = mechanics_home(model->component->node);
    const abut_components *siblings = &model->component->node->components;
    for (size_t i = 0; i < siblings->count && model->shape->mesh; i++) {
        abut_model *other = abut_implements(siblings->at[i], ABUT_SHAPE_ID) ? siblings->at[i]->self : NULL;
        if (other)
            other->meshes_here |= 1U << model->arity;
        if (other && other->shape->mesh && other->arity < 3 && model->owns && model->count > 0 &&
            other->state == model->state && other->skin <= model->skin)
            other->cover = model;
    }
    model->shape_id = 0;
    while (model->shape_id < stages->shapes.count && stages->shapes.at[model->shape_id].shape != model->shape)
        model->shape_id++;
}

abut_cell *pipeline_map(const abut_scene *scene, const abut_component *method, size_t count)
{
    static const abut_intersector turned_off = {0};
    const pipeline *stages = scene->pipeline;
    abut_cell *cells = ABUT_NEW(abut_cell, count * count);
    for (size_t a = 0; a < count; a++)
        for (size_t b = a; b < count; b++) {
            abut_cell cell =
                abut_cell_find(scene->context, method->type, stages->shapes.at[a].shape, stages->shapes.at[b].shape);
            if (cell.intersector && cell.intersector->enabled && !cell.intersector->enabled(method->self))
                cell.intersector = &turned_off;
            cells[b * count + a] = (abut_cell){cell.intersector, cell.plugin, !cell.swapped};
            cells[a * count + b] = cell;
        }
    return cells;
}

/* Rebuilds the IntersectionMap for the first `shapes` shapes, and makes that the shape count. */
static void fill_map(abut_scene *scene, size_t shapes)
{
    pipeline *stages = scene->pipeline;
    abut_cell *cells = pipeline_map(scene, stages->method, shapes);
    stages->shapes.count = shapes;
    abut_free(stages->cells);
    stages->cells = cells;
    size_t size = stages->cache_size;
    for (const abut_cell *cell = cells; cell < cells + stages->shapes.count * stages->shapes.count; cell++)
        if (cell->intersector && cell->intersector->cache_size > size)
            size = cell->intersector->cache_size;
    size = (size + CACHE_ALIGNMENT - 1) / CACHE_ALIGNMENT * CACHE_ALIGNMENT;
    if (size != stages->cache_size)
        stages->table.entries.count = 0;
    stages->cache_size = size;
}

/* Lists the contact laws, and widens the alarm distance to the range of any that acts across a gap. */
static void list_laws(const abut_scene *scene)
{
    pipeline *stages = scene->pipeline;
    abut_pipeline *shared = pipeline_public(stages);
    for (size_t k = 0; k < scene->spawned.count; k++) {
        abut_component *law = scene->spawned.at[k];
        if (!abut_implements(law, ABUT_RESPONSE_ID) || !abut_response_rubs(law->type->functions))
            continue;
        const abut_law_needs needs = abut_response_needs(law);
        if (needs.vectors <= ABUT_HISTORY_VECTORS && needs.scalars <= ABUT_HISTORY_SCALARS && needs.range >= 0 &&
            needs.range < ABUT_MAX_LENGTH)
            ABUT_PUSH(shared->laws, law);
        else
            abut_error(law, NULL,
                       "it asks for %u vectors and %u scalars of history, and a range of %g; a law may have %d and %d, "
                       "and a range that is finite and not negative",
                       needs.vectors, needs.scalars, needs.range, ABUT_HISTORY_VECTORS, ABUT_HISTORY_SCALARS);
    }
    abut_method *method = stages->method->self;
    shared->range = abut_reduce_value(scene, ABUT_MAX, abut_pipeline_needs(shared).range);
    if (shared->range > 0)
        method->alarm = abut_max(method->alarm, method->contact + shared->range);
}

void pipeline_equip(abut_scene *scene)
{
    pipeline *stages = scene->pipeline;
    if (stages->component)
        list_laws(scene);
    fill_map(scene, stages->shapes.count);
    bounds_compile(stages);
    stages->buffers = ABUT_NEW(worker_buffers, abut_workers());
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        stages->buffers[worker] = (worker_buffers){.hits.method = stages->method->self};
}

static void add_shape(abut_scene *scene, const abut_shape *shape)
{
    pipeline *stages = scene->pipeline;
    arena *before = arena_enter(NULL);
    const size_t count = stages->shapes.count + 1;
    ABUT_RESERVE(stages->shapes, count);
    stages->shapes.at[count - 1] = (shape_block){.shape = shape, .first_proxy = stages->proxy_count};
    if (stages->cells)
        fill_map(scene, count);
    stages->shapes.count = count;
    arena_enter(before);
}

void models_prepare(abut_scene *scene, const subgraph *scope)
{
    for (size_t i = 0; i < scope->models->count; i++) {
        abut_model *model = scope->models->at[i];
        add_model(scene->pipeline, model);
        if (model->shape_id == scene->pipeline->shapes.count)
            add_shape(scene, model->shape);
    }
}
