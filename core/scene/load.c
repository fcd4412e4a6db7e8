/* The order in which a scene is loaded. Each phase goes on after a fault, so that one run reports them all. */
#include "edit/edit.h"

#include <abut/dynamics.h>

#include <stdlib.h>
#include <string.h>

typedef struct loading {
    abut_scene *scene;
    const char *path, *xml;
    abut_load_options options;
} loading;

static const char *copy_text(const char *text)
{
    return text ? abut_format("%s", text) : NULL;
}

static abut_load_options copy_options(abut_load_options options)
{
    size_t count = 0;
    while (options.overrides && options.overrides[count])
        count++;
    const char **overrides = ABUT_NEW(const char *, count + 1);
    for (size_t k = 0; k < count; k++)
        overrides[k] = copy_text(options.overrides[k]);
    options.overrides = overrides;
    options.stage = copy_text(options.stage);
    return options;
}

static void make_graph(abut_scene *scene, xml_element *root)
{
    graph_build(scene, root);
    for (const char *const *assignment = scene->options.overrides; *assignment && !scene->has_strangers; assignment++)
        attributes_override(scene, *assignment);
    for (size_t i = 0; i < scene->parts.count; i++)
        attributes_match(scene->parts.at[i]);
    dialect_choose(scene, scene->options.dialect);
    if (scene->options.stage)
        swap_stage(scene, scene->options.stage);
    for (size_t i = 0; i < scene->parts.count; i++)
        attributes_parse(scene->parts.at[i]);
    if (scene->team)
        team_compare_scenes(scene);
    if (scene->has_strangers)
        return;
    for (size_t i = 0; i < scene->parts.count; i++)
        if (scene->parts.at[i]->component.type == &node_type)
            abut_ready(&scene->parts.at[i]->component);
    graph_inherit(scene);
    scene->dt = scene->options.dt > 0 ? scene->options.dt : scene->dt;
    scene->dt_chosen = scene->options.dt > 0 || abut_is_set(&scene->root->self->component, "dt");
}

/* A node's components come before its children, wherever they are written. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_DEPTH deep */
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
    if (part_of(component)->phase == FAILED && !part_of(component)->linked)
        links_resolve(part_of(component));
    abut_ready(component);
}

static void finish_if(abut_component *component, uint32_t turn)
{
    if (part_of(component)->phase != READY || (component->type->flags & (ABUT_LATE | ABUT_LAST)) != turn)
        return;
    const size_t mark = abut_scratch_mark();
    if (component->type->finish && !component->type->finish(component)) {
        part_of(component)->phase = FAILED;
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
    const abut_components loops = abut_find_all(scene, ABUT_LOOP_ID);
    for (size_t i = 1; i < loops.count && scene->status == ABUT_OK; i++)
        if (loops.at[i]->type == loops.at[0]->type)
            abut_warn(loops.at[i], NULL, "it has no effect, since %s comes first; keep one loop",
                      abut_path(loops.at[0]));
        else
            abut_error(loops.at[i], NULL, "the scene already has the loop %s; keep one loop", abut_path(loops.at[0]));
    scene->loop = loops.count ? loops.at[0] : abut_spawn(&scene->root->self->component, NULL, ABUT_LOOP_ID, NULL);
}

static void make_components(abut_scene *scene)
{
    visit(&scene->root->node, model_enrol);
    visit(&scene->root->node, links_enrol_filler);
    visit(&scene->root->node, init);
    visit(&scene->root->node, finish);
    visit(&scene->root->node, finish_late);
    if (scene->status == ABUT_OK)
        states_centre(scene);
    visit(&scene->root->node, finish_last);
    inputs_enrol_unread(scene);
    visit(&scene->root->node, writers_enrol);
    choose_loop(scene);
    mechanics_gather(scene);
    pipeline_choose_stages(scene);
    if (scene->narrowed && scene->status != ABUT_OK)
        abut_warn(scene->narrowed, NULL,
                  "each rank holds only a part of its grains; if that is the cause of the fault above, give the "
                  "GrainFill room=\"1\"");
    if (scene->team && scene->status == ABUT_OK)
        team_admit(scene);
}

static void compile(abut_scene *scene)
{
    identity_note(scene);
    /* Hosts read these outside any call, where nothing can be allocated. */
    for (size_t i = 0; i < scene->parts.count; i++) {
        const abut_component *component = &scene->parts.at[i]->component;
        if (component->type == &node_type)
            abut_node_path(component->node);
        else
            abut_path(component);
        if (scene->options.fixed)
            attributes_forget_lists(scene->parts.at[i]);
    }
    mechanics_compile(scene);
    scene_settle(scene);
    pipeline_compile(scene);
    if (scene->status == ABUT_OK)
        mechanics_start_detector(&scene->mechanics);
    const abut_loop *loop = scene->loop->type->functions;
    if (loop->start && scene->status == ABUT_OK)
        loop->start(scene->loop->self, scene);
    const abut_component *guard = scene->pipeline.guard;
    if ((guard || scene->pipeline.detector) && scene->status == ABUT_OK && !scene->options.unmoving)
        crossings_count(&scene->pipeline, true);
    if (guard && scene->status == ABUT_OK && !scene->options.unmoving)
        ((const abut_guard *)guard->type->functions)->start(guard->self, scene);
    if (scene->status == ABUT_OK)
        observers_start(scene);
    scene->spawned_at_load = scene->spawned.count;
}

void load_from(abut_scene *scene, xml_element *root, const abut_load_options *options, remaking *carried)
{
    scene->options = copy_options(*options);
    make_graph(scene, root);
    if (!scene->has_strangers) /* whatever needs those would only report faults that follow from theirs */
        make_components(scene);
    if (scene->status == ABUT_OK)
        families_find(scene);
    if (scene->status == ABUT_OK && carried) {
        scene->time = carried->old->time;
        carry_states(carried);
    }
    if (scene->status == ABUT_OK)
        compile(scene);
    if (scene->status == ABUT_OK && carried)
        carry_rest(carried);
    scratch_trim();
}

static void load(void *data)
{
    const loading *work = data;
    abut_scene *scene = work->scene;
    scene->xml = scene->team ? copy_text(work->xml) : NULL;
    xml_element *root = xml_read(scene, copy_text(work->path), work->xml, 0);
    if (root && strcmp(root->tag, node_type.name) != 0) {
        report_error(scene, root->where, "the scene starts with <%s>; put everything inside a <Node>", root->tag);
    } else if (root) {
        includes_expand(scene, root, 0);
        load_from(scene, root, &work->options, NULL);
    }
}

static abut_status make_scene(const abut_context *context, team *among, loading work, abut_scene **scene)
{
    *scene = NULL;
    work.scene = calloc(1, sizeof(abut_scene));
    if (!work.scene) {
        abut_log(context, ABUT_ERROR, work.path, 0, "out of memory");
        return ABUT_ERR_MEMORY;
    }
    work.scene->context = work.scene->heap.context = context;
    work.scene->heap.workers = abut_context_threads(context);
    work.scene->team = among;
    const abut_status status = abut_scene_call(work.scene, load, &work);
    if (status == ABUT_OK)
        *scene = work.scene;
    else
        abut_scene_free(work.scene);
    return status;
}

abut_status scene_load_alone(const abut_scene *scene, abut_scene **twin)
{
    return make_scene(scene->context, NULL,
                      (loading){NULL, scene->root->self->source->where.file, scene->xml, scene->options}, twin);
}

static abut_status load_for_host(const abut_context *context, const char *path, const char *xml,
                                 const abut_load_options *options, abut_scene **scene)
{
    team *among = context->team && context->team->ranks > 1 ? context->team : NULL;
    return make_scene(context, among, (loading){NULL, path, xml, options ? *options : (abut_load_options){0}}, scene);
}

abut_status abut_scene_parse(const abut_context *context, const char *path, const char *xml,
                             const abut_load_options *options, abut_scene **scene)
{
    *scene = NULL;
    if (xml)
        return load_for_host(context, path, xml, options, scene);
    abut_log(context, ABUT_ERROR, path, 0, "there is no text for this scene; check the draft that it came from");
    return ABUT_ERR_INPUT;
}

abut_status abut_scene_load(const abut_context *context, const char *path, const abut_load_options *options,
                            abut_scene **scene)
{
    return load_for_host(context, path, NULL, options, scene);
}

abut_status abut_scene_call(abut_scene *scene, void (*body)(void *data), void *data)
{
    if (scene->status != ABUT_OK) {
        abut_log(scene->context, ABUT_ERROR, NULL, 0,
                 "this scene has failed and cannot go on; reset it, or load it again");
        return scene->status;
    }
    abut_status status = heap_call(&scene->heap, body, data);
    if (status == ABUT_OK && scene->pipeline.doubt > 0)
        status = heap_call(&scene->heap, doubt_report, &scene->pipeline);
    if (status == ABUT_ERR_MEMORY || scene->status == ABUT_OK)
        scene->status = status;
    return scene->status;
}

void abut_scene_free(abut_scene *scene)
{
    if (scene)
        heap_release(&scene->heap);
    free(scene);
}
