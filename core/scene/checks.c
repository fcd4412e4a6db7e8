/* Checks the collision set-up before the first step, and reports what is wrong with it. */
#include "scene/scene.h"

/* Seeking a partner for every model is quadratic when few have one, so it stops after this many tries. */
enum { MAX_TRIES = 20000000 };

/* The kinds of response that some pair of models would get. */
typedef struct survey {
    const pipeline *stages;
    size_t tries, last; /* the model that was last a partner is tried first */
    const abut_component *example[ABUT_RESPONSE_KINDS];
    bool any_pair;
} survey;

static bool try_pair(survey *found, const abut_model *a, const abut_model *b)
{
    found->tries++;
    if ((a == b && a->count < 2) || !abut_models_collide(a, b))
        return false;
    found->any_pair = true;
    const abut_component *manager = found->stages->manager;
    if (manager) {
        const abut_component *response =
            ((const abut_contact_manager *)manager->type->functions)->choose(manager->self, a, b);
        found->example[((const abut_response *)response->type->functions)->kind] = response;
    }
    return true;
}

static const char *why_no_partner(const pipeline *stages, const abut_model *model)
{
    bool other_node = false, simulated = model->simulated;
    for (size_t i = 0; i < stages->active.count; i++) {
        const abut_model *other = stages->active.at[i];
        if (other != model && abut_models_may_collide(model, other))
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

static bool has_partner(survey *found, const abut_model *model)
{
    const model_list *models = &found->stages->active;
    for (size_t k = 0; k < models->count; k++)
        if (try_pair(found, model, models->at[(found->last + k) % models->count])) {
            found->last = (found->last + k) % models->count;
            return true;
        }
    return false;
}

/* Whether a component's `expand` made the model, so that the scene's author did not choose its groups. */
static bool is_generated(const abut_model *model)
{
    bool generated = record_of(model->component)->source->maker != 0;
    for (const abut_node *node = model->component->node; node && !generated; node = node->parent)
        generated = node_record_of(node)->self->source->maker != 0;
    return generated;
}

/* A mesh often has triangle, line and point models of which a method uses only some, and that is no mistake. */
static void seek_partners(survey *found)
{
    const model_list *models = &found->stages->active;
    bool *partnered = ABUT_SCRATCH_ZEROED(bool, found->stages->models.count);
    abut_hash_map partnered_meshes = {0};
    size_t tried = 0;
    for (; tried < models->count && found->tries < MAX_TRIES; tried++) {
        const abut_model *model = models->at[tried];
        partnered[model->index] = has_partner(found, model);
        if (partnered[model->index] && model->shape->mesh)
            abut_hash_map_add(&partnered_meshes, (uintptr_t)model->state, 0);
    }
    for (size_t i = 0; i < tried; i++) {
        const abut_model *model = models->at[i];
        if (partnered[model->index] || is_generated(model) ||
            (model->shape->mesh && abut_hash_map_get(&partnered_meshes, (uintptr_t)model->state) == 0))
            continue;
        abut_warn(model->component, NULL, "it can never touch anything: %s", why_no_partner(found->stages, model));
    }
    abut_hash_map_free(&partnered_meshes);
}

static void report_untested(const pipeline *stages, const abut_model *a, const abut_model *b)
{
    const abut_intersector *cell = cell_of(stages, a, b)->intersector;
    if (!cell)
        abut_error(a->component, NULL,
                   "it would pass through %s, since no intersector serves a %s against a %s; load a plugin that has "
                   "one, or give the two a group",
                   abut_path(b->component), a->shape->name, b->shape->name);
    else
        abut_error(
            a->component, NULL,
            "it would pass through %s, since the cell for a %s against a %s is turned off under %s; add a model of a "
            "shape that `abut pairs` lists, use another method, or give the two a group",
            abut_path(b->component), a->shape->name, b->shape->name, stages->method->type->name);
}

/* SOFA's own scenes give triangles alone to soft bodies that are not meant to collide with each other. */
static bool is_customary(const abut_model *a, const abut_model *b)
{
    return a->shape == b->shape && a->shape->mesh && a->arity == 3 && b->state->root->solver.dynamic && b->simulated &&
           a->state->root->solver.forces.count > 0 && b->state->root->solver.forces.count > 0;
}

/* A shape's bit in a set of shapes. Those past the 64th share the last bit. */
static uint64_t shape_bit(size_t id)
{
    return (uint64_t)1 << (id < 63 ? id : 63);
}

/* For each shape, the shapes that the method tests it against. */
static uint64_t *served_shapes(const pipeline *stages)
{
    uint64_t *served = ABUT_SCRATCH_ZEROED(uint64_t, stages->shapes.count);
    for (size_t a = 0; a < stages->shapes.count; a++)
        for (size_t b = 0; b < stages->shapes.count; b++) {
            const abut_intersector *intersector = stages->cells[a * stages->shapes.count + b].intersector;
            served[a] |= intersector && intersector->collide ? shape_bit(b) : 0;
        }
    return served;
}

/* Two bodies that may meet must have some pair of models that is tested. A mesh has several, of which a method may use
 * only some. Continuous detection keeps meshes apart by itself. */
static void check_map(const abut_scene *scene)
{
    const pipeline *stages = scene->pipeline;
    const uint64_t *served = served_shapes(stages);
    uint64_t *has = ABUT_SCRATCH_ZEROED(uint64_t, scene->mechanics->slots + 1),
             *meets = ABUT_SCRATCH_ZEROED(uint64_t, scene->mechanics->slots + 1), present = 0;
    for (size_t i = 0; i < stages->active.count; i++) {
        const abut_model *model = stages->active.at[i];
        has[model->state->root->solver.scene_slot] |= shape_bit(model->shape_id);
        meets[model->state->root->solver.scene_slot] |= served[model->shape_id];
        present |= shape_bit(model->shape_id);
    }
    size_t tries = 0;
    for (size_t i = 0; i < stages->active.count; i++) {
        const abut_model *a = stages->active.at[i];
        const uint64_t tested = meets[a->state->root->solver.scene_slot];
        if (!a->state->root->solver.dynamic || (tested & present) == present)
            continue;
        for (size_t k = 0; k < stages->active.count && tries++ < MAX_TRIES; k++) {
            const abut_model *b = stages->active.at[k];
            if (!(tested & has[b->state->root->solver.scene_slot]) && a != b && abut_models_may_collide(a, b) &&
                !is_customary(a, b) && !(stages->ccd && a->shape->mesh && b->shape->mesh)) {
                report_untested(stages, a, b);
                return;
            }
        }
    }
}

static void survey_responses(const abut_scene *scene)
{
    pipeline *stages = scene->pipeline;
    const abut_loop *loop = scene->loop->type->functions;
    stages->reads_restitution = stages->ccd != NULL;
    stages->takes_any_model = stages->broad && stages->manager;
    for (size_t i = 0; i < scene->spawned.count; i++) {
        if (!abut_implements(scene->spawned.at[i], ABUT_RESPONSE_ID))
            continue;
        const abut_response *response = scene->spawned.at[i]->type->functions;
        const abut_response_kind kind = response->kind;
        stages->reads_friction |= response->by_material;
        stages->reads_restitution |= response->bounces;
        stages->takes_any_model &= kind == ABUT_BY_NOBODY ||
                                   (kind == ABUT_BY_MULTIPLIER && scene->mechanics->solves_contacts) ||
                                   (kind != ABUT_BY_PROJECTION && !loop->lacks(scene->loop->self, kind));
    }
}

static void check_models(const pipeline *stages, const model_list *models)
{
    for (size_t i = 0; i < models->count; i++) {
        const abut_model *model = models->at[i];
        if (!model->active || model->count == 0)
            continue;
        const abut_state *root = model->state->root;
        if (model->friction > 0 && !stages->reads_friction)
            abut_warn(model->component, "contactFriction",
                      "contactFriction has no effect under this scene's response; set mu in responseParams, with a "
                      "response that has friction");
        if (model->restitution > 0 && !stages->reads_restitution)
            abut_error(
                model->component, "contactRestitution",
                "this scene's response has no restitution; remove contactRestitution, or use pipelines/rigid.xml");
        if (!model->moving && !model->outwards && root->solver.home && root->mass &&
            root->solver.constraints.count == 0)
            abut_error(model->component, "moving",
                       "it has moving=\"0\", but its body has a mass that forces move; remove one of them");
        const abut_system *home = mechanics_home(root->component->node);
        if (!model->moving || !model->simulated || !home || !mechanics_is_obstacle(root))
            continue;
        if (abut_is_newton_euler(home->integrator))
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
    const pipeline *stages = scene->pipeline;
    if (!stages->component && stages->active.count > 0)
        abut_warn(stages->active.at[0]->component, NULL,
                  "no model can touch anything, since the scene has no "
                  "pipeline; add <CollisionPipeline/> and its stages to the root");
    if (!stages->component)
        return;
    survey found = {.stages = stages};
    check_map(scene);
    survey_responses(scene);
    check_models(stages, &stages->active);
    seek_partners(&found);
    if (found.any_pair && !stages->broad &&
        report_missing_stages(scene, location_of(record_of(stages->component), NULL)))
        abut_error(stages->component, NULL, "the broad phase is missing; add <BruteForceBroadPhase/> or another");
    if (found.any_pair && !stages->manager)
        abut_warn(stages->component, NULL, "contacts will have no effect; add <CollisionResponse response=\"...\"/>");

    const abut_loop *loop = scene->loop->type->functions;
    for (uint32_t kind = 0; kind < ABUT_BY_NOBODY; kind++) {
        const abut_component *response =
            kind == ABUT_BY_MULTIPLIER && scene->mechanics->solves_contacts ? NULL : found.example[kind];
        const char *lack = response ? loop->lacks(scene->loop->self, (abut_response_kind)kind) : NULL;
        if (lack)
            abut_error(response, NULL, "%s cannot enforce this response; %s", scene->loop->type->name, lack);
    }
}

bool pipeline_admits(abut_scene *scene, const subgraph *scope)
{
    const pipeline *stages = scene->pipeline;
    const model_list *models = scope->models;
    if (models->count == 0 || scene->loader->options.unmoving)
        return true;
    if (!stages->takes_any_model)
        return false;
    check_models(stages, models);

    /* Each new body must be tested against every shape, but an obstacle need not be against its own. */
    const uint64_t *served = served_shapes(stages), all = 2 * shape_bit(stages->shapes.count - 1) - 1;
    uint64_t *tested = ABUT_SCRATCH_ZEROED(uint64_t, scope->slots + 1);
    for (uint32_t pass = 0; pass < 2; pass++)
        for (size_t m = 0; m < models->count; m++) {
            const abut_model *model = models->at[m];
            const abut_state *root = model->state->root;
            uint64_t *covered =
                root->solver.dynamic ? &tested[root->solver.scene_slot] : &(uint64_t){shape_bit(model->shape_id)};
            *covered |= model->active ? served[model->shape_id] : 0;
            if (pass == 1 && model->active && (*covered & all) != all)
                return false;
        }
    return true;
}

bool report_missing_stages(abut_scene *scene, location where)
{
    static const struct {
        const char *interface_id, *name;
    } stages[] = {
        {ABUT_LOOP_ID, "animation loop"},
        {ABUT_STATE_ID, "mechanical state"},
        {ABUT_SHAPE_ID, "collision model"},
        {ABUT_BROAD_PHASE_ID, "broad phase"},
        {ABUT_NARROW_PHASE_ID, "narrow phase"},
        {ABUT_METHOD_ID, "intersection method"},
        {ABUT_CONTACT_MANAGER_ID, "contact manager"},
        {ABUT_RESPONSE_ID, "contact response"},
        {ABUT_GROUP_MANAGER_ID, "collision group manager"},
        {ABUT_INTEGRATOR_ID, "integrator"},
    };
    strings missing = {0};
    for (size_t i = 0; i < ABUT_COUNT(stages); i++)
        if (!registry_first(scene->context, stages[i].interface_id, 0))
            ABUT_PUSH(missing, stages[i].name);
    return missing.count == 0 ||
           report_error(scene, where,
                        "no plugin provides these stages: %s. Plugins were sought in %s; install them there, or name "
                        "their folder with --plugins or ABUT_PLUGIN_PATH",
                        strings_join(&missing, ", "), strings_join(&scene->context->plugin_folders, ", "));
}
