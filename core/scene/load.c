/* The order in which a scene is loaded. Each phase goes on after a fault, so that one run reports them all. */
#include "scene/scene.h"

#include <abut/dynamics.h>

#include <stdlib.h>
#include <string.h>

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
    for (const char *const *assignment = scene->loader->options.overrides; *assignment && !scene->loader->has_strangers;
         assignment++)
        attributes_override(scene, *assignment);
    for (size_t i = 0; i < scene->parts.count; i++)
        attributes_match(scene->parts.at[i]);
    dialect_choose(scene, scene->loader->options.dialect);
    if (scene->loader->options.stage)
        swap_stage(scene, scene->loader->options.stage);
    for (size_t i = 0; i < scene->parts.count; i++)
        attributes_parse(scene->parts.at[i]);
    if (scene->team)
        team_compare_scenes(scene);
    if (scene->loader->has_strangers)
        return;
    for (size_t i = 0; i < scene->parts.count; i++)
        if (scene->parts.at[i]->component.type == &node_type)
            abut_ready(&scene->parts.at[i]->component);
    graph_inherit(scene);
    scene->dt = scene->loader->options.dt > 0 ? scene->loader->options.dt : scene->dt;
    scene->dt_chosen = scene->loader->options.dt > 0 || abut_is_set(&scene->root->self->component, "dt");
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

static void finish_if(abut_component *component, uint32_t turn)
{
    if (record_of(component)->phase != READY || (component->type->flags & (ABUT_LATE | ABUT_LAST)) != turn)
        return;
    const size_t mark = abut_scratch_mark();
    if (component->type->finish && !component->type->finish(component)) {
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

void load_compile(abut_scene *scene)
{
    /* Hosts read these outside any call, where nothing can be allocated. */
    for (size_t i = 0; i < scene->parts.count; i++) {
        const abut_component *component = &scene->parts.at[i]->component;
        if (component->type == &node_type)
            abut_node_path(component->node);
        else
            abut_path(component);
        if (scene->loader->options.fixed)
            attributes_forget_lists(scene->parts.at[i]);
    }
    mechanics_compile(scene);
    scene_settle(scene);
    pipeline_compile(scene);
    if (scene->status == ABUT_OK)
        mechanics_start_detector(scene->mechanics);
    const abut_loop *loop = scene->loop->type->functions;
    if (loop->start && scene->status == ABUT_OK)
        loop->start(scene->loop->self, scene);
    const abut_component *guard = scene->pipeline->guard;
    if ((guard || scene->pipeline->detector) && scene->status == ABUT_OK && !scene->loader->options.unmoving)
        crossings_count(scene->pipeline, true);
    if (guard && scene->status == ABUT_OK && !scene->loader->options.unmoving)
        ((const abut_ccd *)guard->type->functions)->start(guard->self, scene);
}

void load_components(abut_scene *scene, xml_element *root, const abut_load_options *options)
{
    scene->loader->options = copy_options(*options);
    make_graph(scene, root);
    if (!scene->loader->has_strangers) /* whatever needs those would only report faults that follow from theirs */
        make_components(scene);
}
