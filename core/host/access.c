/* The lists that a scene gives to hosts and plugins. */
#include "host/host.h"

abut_model *const *abut_scene_models(const abut_scene *scene, size_t *count)
{
    edits_apply_now(scene);
    dependency_on_all(scene);
    *count = scene->pipeline->models.count;
    return scene->pipeline->models.at;
}

static void complete_contacts(void *data)
{
    abut_scene *scene = data;
    host_drop_contacts(scene);
    rest_report(scene->pipeline);
}

const abut_contact *abut_scene_contacts(const abut_scene *scene, size_t *count)
{
    edits_apply_now(scene);
    if (scene->status == ABUT_OK && (scene->host->has_stale || rest_lacks_report(scene->pipeline)))
        abut_scene_call(scene->root->self->component.scene, complete_contacts, scene->root->self->component.scene);
    const contact_list *reported = contacts_reported(scene->pipeline);
    *count = reported->count;
    return reported->at;
}

abut_state *const *abut_scene_states(const abut_scene *scene, size_t *count)
{
    edits_apply_now(scene);
    dependency_on_all(scene);
    *count = scene->mechanics->states.count;
    return scene->mechanics->states.at;
}

abut_state *const *abut_scene_roots(const abut_scene *scene, size_t *count, size_t *slots)
{
    edits_apply_now(scene);
    dependency_on_all(scene);
    *count = scene->mechanics->roots.count;
    *slots = scene->mechanics->slots;
    return scene->mechanics->roots.at;
}

const abut_component *abut_scene_stage(const abut_scene *scene, const char *interface_id)
{
    const pipeline *stages = scene->pipeline;
    const abut_component *const all[] = {scene->loop,    stages->component, stages->broad,   stages->narrow,
                                         stages->method, stages->manager,   stages->grouper, stages->ccd};
    for (size_t i = 0; i < ABUT_COUNT(all); i++)
        if (all[i] && abut_implements(all[i], interface_id))
            return all[i];
    return NULL;
}

const abut_node *abut_scene_root(const abut_scene *scene)
{
    edits_apply_now(scene);
    return &scene->root->node;
}

abut_components abut_find_all(const abut_scene *scene, const char *interface_id)
{
    edits_apply_now(scene);
    dependency_on_all(scene);
    return records_with(&scene->parts, interface_id);
}
