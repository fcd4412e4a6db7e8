/* Loading and freeing a scene, and calls within one. */
#include "host/edit/edit.h"

#include <stdlib.h>

typedef struct loading {
    abut_scene *scene;
    const char *path, *xml;
    abut_load_options options;
} loading;

void scene_equip(abut_scene *scene)
{
    scene->pipeline = ABUT_NEW(pipeline, 1);
    scene->mechanics = ABUT_NEW(mechanics, 1);
    scene->loader = ABUT_NEW(loader, 1);
    scene->host = ABUT_NEW(hosting, 1);
}

void load_from(abut_scene *scene, xml_element *root, const abut_load_options *options, remaking *carried)
{
    load_components(scene, root, options);
    if (scene->status == ABUT_OK)
        families_find(scene);
    if (scene->status == ABUT_OK && carried) {
        scene->time = carried->old->time;
        carry_states(carried);
    }
    if (scene->status == ABUT_OK) {
        identity_note(scene);
        load_compile(scene);
    }
    if (scene->status == ABUT_OK)
        observers_start(scene);
    scene->spawned_at_load = scene->spawned.count;
    if (scene->status == ABUT_OK && carried)
        carry_rest(carried);
    scratch_trim();
}

static void load(void *data)
{
    const loading *work = data;
    abut_scene *scene = work->scene;
    scene_equip(scene);
    scene->host->xml = scene->team && work->xml ? abut_format("%s", work->xml) : NULL;
    xml_element *root = xml_read(scene, abut_format("%s", work->path), work->xml, 0);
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
                      (loading){NULL, scene->root->self->source->where.file, scene->host->xml, scene->loader->options},
                      twin);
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
    if (status == ABUT_OK && scene->pipeline->doubt > 0)
        status = heap_call(&scene->heap, doubt_report, scene->pipeline);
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
