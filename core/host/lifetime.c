/* Loading and freeing a scene, and calls within one. */
#include "host/edit/edit.h"

#include <stdlib.h>

typedef struct load_request {
    abut_scene *scene;
    const char *path, *xml;
    abut_load_options options;
    const xml_element *drafted; /* stands in for the XML unless it is NULL */
} load_request;

void scene_equip(abut_scene *scene)
{
    scene->pipeline = ABUT_NEW(pipeline, 1);
    scene->mechanics = ABUT_NEW(mechanics, 1);
    scene->loader = ABUT_NEW(loader, 1);
    scene->host = ABUT_NEW(host_data, 1);

    /* These grow while some node's arena is current, so their first blocks must come from the scene's own. */
    ABUT_RESERVE(scene->parts, 1);
    ABUT_RESERVE(scene->spawned, 1);
    ABUT_RESERVE(scene->followers, 1);
    ABUT_RESERVE(scene->loader->starting, 1);
    ABUT_RESERVE(scene->loader->totals, 1);
    abut_hash_map *const maps[] = {&scene->said,
                                   &scene->logged_errors,
                                   &scene->loader->total_of,
                                   &scene->loader->inputs,
                                   &scene->part_by_name.slots,
                                   &scene->shared.slots,
                                   &scene->host->families.slots};
    for (size_t k = 0; k < ABUT_COUNT(maps); k++)
        hash_map_reserve(maps[k], 1);
}

void load_from(abut_scene *scene, xml_element *root, const abut_load_options *options, reload_job *carried)
{
    load_components(scene, root, options);
    if (scene->status == ABUT_OK) {
        families_make(scene);
        families_register(scene->host, &scene->parts);
    }
    if (scene->status == ABUT_OK && carried) {
        scene->time = carried->old->time;
        carry_states(carried);
    }
    if (scene->status == ABUT_OK) {
        identity_update(scene);
        load_compile(scene);
    }
    if (scene->status == ABUT_OK)
        observers_start(scene);

    if (scene->status == ABUT_OK && carried)
        carry_rest(carried);
    scratch_trim();
}

static void load(void *data)
{
    const load_request *args = data;
    abut_scene *scene = args->scene;
    scene_equip(scene);
    scene->host->xml = scene->team && args->xml ? abut_format("%s", args->xml) : NULL;
    const char *path = abut_format("%s", args->path);
    xml_element *root = args->drafted ? tree_copy(args->drafted, path) : xml_read(scene, path, args->xml, 0);
    if (root && strcmp(root->tag, node_type.name) != 0) {
        report_error(scene, root->where, "the scene starts with <%s>; put everything inside a <Node>", root->tag);
    } else if (root) {
        includes_expand(scene, root, 0);
        load_from(scene, root, &args->options, NULL);
    }
}

static abut_status make_scene(const abut_context *context, team *ranks, load_request args, abut_scene **scene)
{
    *scene = NULL;
    args.scene = calloc(1, sizeof(abut_scene));
    if (!args.scene) {
        abut_log(context, ABUT_ERROR, args.path, 0, "out of memory");
        return ABUT_ERR_MEMORY;
    }
    args.scene->context = args.scene->heap.context = context;
    args.scene->heap.workers = abut_context_threads(context);
    args.scene->team = ranks;
    const abut_status status = abut_scene_call(args.scene, load, &args);
    if (status == ABUT_OK)
        *scene = args.scene;
    else
        abut_scene_free(args.scene);
    return status;
}

abut_status scene_load_alone(const abut_scene *scene, abut_scene **replica)
{
    return make_scene(scene->context, NULL,
                      (load_request){NULL, host_file(scene), scene->host->xml, scene->loader->options}, replica);
}

static abut_status load_for_host(const abut_context *context, load_request args, const abut_load_options *options,
                                 abut_scene **scene)
{
    args.options = options ? *options : args.options;
    return make_scene(context, context->team && context->team->ranks > 1 ? context->team : NULL, args, scene);
}

abut_status abut_scene_parse(const abut_context *context, const char *path, const char *xml,
                             const abut_load_options *options, abut_scene **scene)
{
    *scene = NULL;
    if (xml)
        return load_for_host(context, (load_request){.path = path, .xml = xml}, options, scene);
    abut_log(context, ABUT_ERROR, path, 0, "there is no text for this scene; check the draft that it came from");
    return ABUT_ERR_INPUT;
}

abut_status abut_scene_build(const abut_context *context, const char *path, abut_draft *draft,
                             const abut_load_options *options, abut_scene **scene)
{
    const xml_element *top = draft_elements(draft);
    *scene = NULL;
    if (top && top->children.count == 1) {
        const char *xml = context->team ? abut_draft_xml(draft) : NULL; /* rank 0 may need it to load a replica */
        return load_for_host(context, (load_request){NULL, path, xml, .drafted = top->children.at[0]}, options, scene);
    }
    abut_log(context, ABUT_ERROR, path, 0,
             "this draft is faulty, or is not one node; start it with abut_draft_node, and check its calls");
    return ABUT_ERR_INPUT;
}

abut_status abut_scene_load(const abut_context *context, const char *path, const abut_load_options *options,
                            abut_scene **scene)
{
    return load_for_host(context, (load_request){.path = path}, options, scene);
}

abut_status abut_scene_call(abut_scene *scene, void (*body)(void *data), void *data)
{
    if (scene->status != ABUT_OK) {
        abut_log(scene->context, ABUT_ERROR, NULL, 0,
                 "this scene has failed and cannot go on; reset it, or load it again");
        return scene->status;
    }
    component_record *const outer = scene->loading;
    abut_status status = heap_call(&scene->heap, body, data);
    scene->loading = outer; /* the call may have been abandoned */
    if (status == ABUT_OK && scene->pipeline->gap_error > 0)
        status = heap_call(&scene->heap, gap_error_report, scene->pipeline);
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
