/* The order in which a scene is loaded. Each phase goes on after a fault, so that one run reports them all. */
#include "scene/scene.h"

static abut_load_options copy_options(abut_load_options options)
{
    size_t count = 0;
    while (options.overrides && options.overrides[count])
        count++;
    const char **overrides = ABUT_NEW(const char *, count + 1);
    for (size_t k = 0; k < count; k++)
        overrides[k] = abut_format("%s", options.overrides[k]);
    options.overrides = overrides;
    options.stage = options.stage ? abut_format("%s", options.stage) : NULL;
    return options;
}

static void inherit(abut_scene *scene, const record_list *records)
{
    for (size_t i = 0; i < records->count; i++)
        if (is_node(records->at[i]))
            abut_ready(&records->at[i]->component);
    graph_inherit(scene, records);
}

/* Calls `action` on each record, with allocations belonging to the record's node. */
static void for_each(const record_list *records, void (*action)(component_record *record))
{
    for (size_t i = 0; i < records->count; i++) {
        arena *before = node_enter(records->at[i]->component.node);
        action(records->at[i]);
        arena_enter(before);
    }
}

static void make_graph(abut_scene *scene, xml_element *root)
{
    const abut_load_options *options = &scene->loader->options;
    abut_node *top = graph_build(scene, NULL, root, NULL, NULL);
    ABUT_PUSH(scene->loader->scope->tops, top);
    for (const char *const *assignment = options->overrides; *assignment && !scene->loader->has_unknown_types;
         assignment++)
        attributes_override(scene, *assignment, NULL);
    for_each(&scene->parts, attributes_match);
    dialect_choose(scene, options->dialect);
    if (options->stage)
        swap_stage(scene, options->stage);
    for_each(&scene->parts, attributes_parse);
    if (scene->team)
        team_compare_scenes(scene);
    if (scene->loader->has_unknown_types)
        return;
    inherit(scene, &scene->parts);
    const node_settings *settings = scene->root->self->component.self;
    scene->time = settings->time;
    scene->dt = options->dt > 0 ? options->dt : settings->dt;
    scene->dt_chosen = options->dt > 0 || abut_is_set(&scene->root->self->component, "dt");
}

/* A node's components come before its children, wherever they are written. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static void visit(const abut_node *node, void (*action)(abut_component *component))
{
    if (!node->active)
        return;
    for (size_t i = 0; i < node->components.count; i++)
        action(node->components.at[i]);
    for (size_t i = 0; i < node->children.count; i++)
        visit(node->children.at[i], action);
}

static void init(abut_component *component)
{
    /* The links of a component that has already failed may hold faults of their own. */
    if (record_of(component)->phase == FAILED && !record_of(component)->linked)
        links_resolve(record_of(component));
    abut_ready(component);
}

static void finish_if(abut_component *component, uint32_t pass)
{
    if (record_of(component)->phase != READY || (component->type->flags & (ABUT_LATE | ABUT_LAST)) != pass)
        return;
    const size_t mark = abut_scratch_mark();
    const activity before = activity_begin(component);
    const bool done = !component->type->finish || component->type->finish(component);
    activity_end(component->scene, before);
    if (!done) {
        record_of(component)->phase = FAILED;
        if (component->scene->status == ABUT_OK)
            abut_error(component, NULL, "it could not start, and its plugin gave no reason; check its attributes");
    }
    abut_scratch_release(mark);
}

static void finish(abut_component *component)
{
    finish_if(component, 0);
}

static void finish_late(abut_component *component)
{
    finish_if(component, ABUT_LATE);
}

static void finish_last(abut_component *component)
{
    finish_if(component, ABUT_LAST);
}

static void choose_loop(abut_scene *scene)
{
    const abut_components loops = records_with(&scene->parts, ABUT_LOOP_ID);
    for (size_t i = 1; i < loops.count && scene->status == ABUT_OK; i++)
        if (loops.at[i]->type == loops.at[0]->type)
            abut_warn(loops.at[i], NULL, "it has no effect, since %s comes first; keep one loop",
                      abut_path(loops.at[0]));
        else
            abut_error(loops.at[i], NULL, "the scene already has the loop %s; keep one loop", abut_path(loops.at[0]));
    scene->loop = loops.count ? loops.at[0] : abut_spawn(&scene->root->self->component, NULL, ABUT_LOOP_ID, NULL);
}

static void visit_all(const subgraph *scope, void (*action)(abut_component *component))
{
    for (size_t k = 0; k < scope->tops.count; k++)
        visit(scope->tops.at[k], action);
}

static void make_components(abut_scene *scene, const subgraph *scope)
{
    visit_all(scope, model_enrol);
    visit_all(scope, links_enrol_filler);
    visit_all(scope, init);
    visit_all(scope, finish);
    visit_all(scope, finish_late);
    if (scene->status == ABUT_OK)
        states_centre(scene, scope->records, scope->models);
    visit_all(scope, finish_last);
    inputs_enrol_unread(scene, scope->records);
}

/* Hosts read paths outside any call, where nothing can be allocated. */
static void make_path(component_record *record)
{
    if (is_node(record))
        abut_node_path(record->component.node);
    else
        abut_path(&record->component);
    if (record->component.scene->loader->options.fixed)
        attributes_forget_lists(record);
}

void load_components(abut_scene *scene, xml_element *root, const abut_load_options *options)
{
    subgraph *scope = scene->loader->scope = ABUT_NEW(subgraph, 1);
    *scope = (subgraph){.records = &scene->parts,
                        .models = &scene->pipeline->models,
                        .states = &scene->mechanics->states,
                        .systems = &scene->mechanics->systems};
    scene->loader->options = copy_options(*options);
    make_graph(scene, root);
    if (scene->loader->has_unknown_types) /* further errors would only follow from the unknown components */
        return;
    make_components(scene, scope);
    visit_all(scope, writers_enrol);
    choose_loop(scene);
    mechanics_gather(scene, scope);
    mechanics_index(scene->mechanics);
    pipeline_choose_stages(scene);
    if (scene->holds_a_share && scene->status != ABUT_OK)
        abut_warn(scene->holds_a_share, NULL,
                  "each rank holds only a part of its grains; if that is the cause of the fault above, give the "
                  "GrainFill room=\"1\"");
    if (scene->team && scene->status == ABUT_OK)
        team_admit(scene);
}

void load_compile(abut_scene *scene)
{
    const bool moves = !scene->loader->options.unmoving;
    for_each(&scene->parts, make_path);
    states_prepare(scene, scene->loader->scope);
    mechanics_start(scene);
    scene_settle(scene);
    models_prepare(scene, scene->loader->scope);
    proxies_number(scene->pipeline);
    if (scene->pipeline->component)
        pipeline_equip(scene);
    if (moves)
        pipeline_advise(scene);
    if (scene->status == ABUT_OK)
        mechanics_start_detector(scene->mechanics);
    const abut_loop *loop = scene->loop->type->functions;
    if (loop->start && scene->status == ABUT_OK) {
        const activity before = activity_begin(scene->loop);
        loop->start(scene->loop->self, scene);
        activity_end(scene, before);
    }
    if (scene->pipeline->forecaster && scene->pipeline->broad && scene->status == ABUT_OK && moves) {
        bounds_prepare(scene->pipeline);
        redetection_prepare(scene->pipeline);
    }
    if (moves && scene->status == ABUT_OK)
        stillness_start(scene);
    const abut_component *guard = scene->pipeline->ccd;
    if ((guard || scene->pipeline->detector) && scene->status == ABUT_OK && moves)
        crossings_count(scene->pipeline, true);
    if (guard && scene->status == ABUT_OK && moves)
        ((const abut_ccd *)guard->type->functions)->start(guard->self, scene);
}

void load_subgraph(abut_scene *scene)
{
    subgraph *scope = scene->loader->scope;
    for_each(scope->records, attributes_match);
    for_each(scope->records, attributes_parse);
    if (scene->loader->has_unknown_types)
        return;
    inherit(scene, scope->records);
    make_components(scene, scope);
    mechanics_gather(scene, scope);
    if (scene->status != ABUT_OK)
        return;
    for_each(scope->records, make_path);
    /* The first 3D body would need projections on every planar one, and a new integrator may displace the first. */
    for (size_t k = 0; k < scope->states->count; k++)
        if (!scope->states->at[k]->planar && scene->mechanics->has_planar && !scene->mechanics->has_spatial)
            edit_decline(scene);
    if (scope->systems->count > 0 && scene->mechanics->solves_contacts)
        edit_decline(scene);
    states_prepare(scene, scope);
    models_prepare(scene, scope);
    if (!pipeline_admits(scene, scope))
        edit_decline(scene);
}
