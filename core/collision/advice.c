/* What a scene's author should know about collisions before the first step. */
#include "scene/scene.h"

/* Seeking a partner for every model is quadratic when few have one, so it stops after this many tries. */
enum { MOST_TRIES = 20000000 };

/* The kinds of response that some pair of models would get. */
typedef struct survey {
    const pipeline *stages;
    size_t tries, last; /* the model that was last a partner is tried first */
    const abut_component *example[ABUT_RESPONSE_KINDS];
    bool any_pair;
} survey;

static bool try_pair(survey *look, const abut_model *a, const abut_model *b)
{
    look->tries++;
    if ((a == b && a->count < 2) || !abut_models_meet(a, b))
        return false;
    look->any_pair = true;
    const abut_component *manager = look->stages->manager;
    if (manager) {
        const abut_component *response =
            ((const abut_contact_manager *)manager->type->functions)->choose(manager->self, a, b);
        look->example[((const abut_response *)response->type->functions)->kind] = response;
    }
    return true;
}

static const char *why_alone(const pipeline *stages, const abut_model *model)
{
    bool other_node = false, simulated = model->simulated;
    for (size_t i = 0; i < stages->active.count; i++) {
        const abut_model *other = stages->active.at[i];
        if (other != model && abut_models_may_meet(model, other))
            return abut_format("%s does not test a %s against a %s; add a model of a shape that `abut pairs` lists, or "
                               "use another method",
                               stages->method->type->name, model->shape->name, other->shape->name);
        other_node |= other->component->node != model->component->node;
        simulated |= other->component->node != model->component->node && other->simulated;
    }
    return !other_node ? "no other node has a model; add one, or set selfCollision=\"1\""
           : simulated ? "it shares a group with every model that it could meet; change `group`"
                       : "neither it nor any other model is simulated; set simulated=\"1\" on one";
}

static bool has_partner(survey *look, const abut_model *model)
{
    const model_list *models = &look->stages->active;
    for (size_t k = 0; k < models->count; k++)
        if (try_pair(look, model, models->at[(look->last + k) % models->count])) {
            look->last = (look->last + k) % models->count;
            return true;
        }
    return false;
}

/* A mesh often has triangle, line and point models of which a method uses only some, and that is no mistake. */
static void seek_partners(survey *look)
{
    const model_list *models = &look->stages->active;
    bool *partnered = ABUT_SCRATCH_ZEROED(bool, look->stages->models.count);
    abut_table partnered_meshes = {0};
    size_t tried = 0;
    for (; tried < models->count && look->tries < MOST_TRIES; tried++) {
        const abut_model *model = models->at[tried];
        partnered[model->index] = has_partner(look, model);
        if (partnered[model->index] && model->shape->mesh)
            abut_table_add(&partnered_meshes, (uintptr_t)model->state, 0);
    }
    for (size_t i = 0; i < tried; i++) {
        const abut_model *model = models->at[i];
        if (partnered[model->index] ||
            (model->shape->mesh && abut_table_get(&partnered_meshes, (uintptr_t)model->state) == 0))
            continue;
        abut_warn(model->component, NULL, "it can never touch anything: %s", why_alone(look->stages, model));
    }
    abut_table_free(&partnered_meshes);
}

static void check_map(const pipeline *stages)
{
    for (size_t i = 0; i < stages->active.count; i++) {
        const abut_model *model = stages->active.at[i];
        for (size_t id = model->shape_id + 1; id < stages->shapes.count; id++)
            if (!stages->cells[model->shape_id * stages->shapes.count + id].intersector)
                abut_warn(stages->method, NULL,
                          "no intersector serves a %s against a %s, so they pass through each "
                          "other; load a plugin that has one",
                          model->shape->name, stages->shapes.at[id].shape->name);
    }
}

static void check_models(const abut_scene *scene)
{
    bool by_material = false, bounces = scene->pipeline.guard != NULL;
    for (size_t i = 0; i < scene->spawned.count; i++)
        if (abut_implements(scene->spawned.at[i], ABUT_RESPONSE_ID)) {
            const abut_response *response = scene->spawned.at[i]->type->functions;
            by_material |= response->by_material;
            bounces |= response->bounces;
        }
    for (size_t i = 0; i < scene->pipeline.active.count; i++) {
        const abut_model *model = scene->pipeline.active.at[i];
        const abut_state *root = model->state->root;
        if (model->friction > 0 && !by_material)
            abut_warn(model->component, "contactFriction",
                      "contactFriction has no effect under this scene's response; set mu in responseParams, with a "
                      "response that has friction");
        if (model->restitution > 0 && !bounces)
            abut_warn(model->component, "contactRestitution",
                      "contactRestitution has no effect under this scene's response; use pipelines/rigid.xml");
        if (!model->moving && root->home && root->mass && root->constraints.count == 0)
            abut_warn(model->component, "moving",
                      "with moving=\"0\" its bounds stay behind as its body moves; remove that");
        const abut_system *home = mechanics_home(root->component->node);
        if (!model->moving || !model->simulated || !home || !mechanics_is_obstacle(root))
            continue;
        if (abut_is_own_solver(home->integrator))
            abut_warn(root->component, NULL,
                      "it has no mass, so only a host can move it; add a mass, or set simulated=\"0\" on its models, "
                      "and moving=\"0\" if it stays still");
        else
            abut_warn(root->component, NULL,
                      "it has no mass, so nothing can move it; add a mass, or set moving=\"0\" simulated=\"0\" on its "
                      "models");
    }
}

void pipeline_advise(abut_scene *scene)
{
    const pipeline *stages = &scene->pipeline;
    if (!stages->component) {
        if (stages->active.count > 0)
            abut_warn(stages->active.at[0]->component, NULL,
                      "no model can touch anything, since the scene has no "
                      "pipeline; add <CollisionPipeline/> and its stages to the root");
        return;
    }
    survey look = {.stages = stages};
    check_map(stages);
    check_models(scene);
    seek_partners(&look);
    if (look.any_pair && !stages->broad && report_missing_stages(scene, place_of(part_of(stages->component), NULL)))
        abut_error(stages->component, NULL, "the broad phase is missing; add <BruteForceBroadPhase/> or another");
    if (look.any_pair && !stages->manager)
        abut_warn(stages->component, NULL, "contacts will have no effect; add <CollisionResponse response=\"...\"/>");

    const abut_loop *loop = scene->loop->type->functions;
    for (uint32_t kind = 0; kind < ABUT_BY_NOBODY; kind++) {
        const abut_component *response =
            kind == ABUT_BY_MULTIPLIER && scene->mechanics.rigid ? NULL : look.example[kind];
        const char *lack = response ? loop->lacks(scene->loop->self, (abut_response_kind)kind) : NULL;
        if (lack)
            abut_warn(response, NULL, "this response has no effect under %s; %s", scene->loop->type->name, lack);
    }
}
