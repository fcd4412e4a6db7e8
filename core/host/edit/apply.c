/* Applies in-place edits to everything that is indexed by body: the scene's lists, the slots, the proxies and the
 * plugins' own arrays. One pass serves any number of edits. */
#include "host/edit/edit.h"

static bool has_pending(const abut_scene *scene)
{
    const pending_edits *pending = &scene->loader->pending;
    return !scene->editing && pending->added.count + pending->removed.count > 0 && !pending->applying;
}

static void notify(abut_scene *scene, const abut_changes *changes)
{
    for (uint32_t loop = 0; loop < 2; loop++) /* the loop comes last, since it uses the others */
        for (size_t k = 0; k < scene->followers.count; k++) {
            abut_component *follower = scene->followers.at[k];
            if ((follower == scene->loop) != loop)
                continue;
            const activity before = activity_begin(follower);
            follower->type->changed(follower, changes);
            activity_end(scene, before);
        }
}

/* Drops what the host layer and the adviser have cached about particular bodies. */
static void drop_caches(abut_scene *scene)
{
    host_data *host = scene->host;
    const record_list *removed = &scene->loader->pending.removed;
    for (size_t k = 0; k < removed->count; k++)
        pointer_map_remove(&host->families, removed->at[k]->source->serial, removed->at[k]->family);
    for (; host->stresses.count > 0; host->stresses.count--) {
        abut_free(host->stresses.at[host->stresses.count - 1].cauchy);
        abut_free(host->stresses.at[host->stresses.count - 1].von_mises);
    }
    queries_forget(&host->queries);
    scene->mechanics->adviser.struggling.count = 0;
    abut_hash_map_free(&scene->mechanics->adviser.struggling_of);
}

void edits_apply(abut_scene *scene)
{
    if (!has_pending(scene))
        return;
    const size_t mark = abut_scratch_mark(), old_count = scene->pipeline->models.count;
    scene->loader->pending.applying = true;
    memory_store kept = {0};
    abut_archive archive = carry_archive(scene, &kept, false);
    components_keep(&archive, &scene->followers);

    const abut_model **successors = ABUT_SCRATCH(const abut_model *, old_count);
    for (size_t m = 0; m < old_count; m++)
        successors[m] = scene->pipeline->models.at[m];
    abut_states states = {0};
    model_list models = {0};
    lists_update(scene, &states, &models);
    mechanics_index(scene->mechanics);
    pipeline_renumber(scene->pipeline);
    uint32_t *new_index = ABUT_SCRATCH(uint32_t, old_count);
    for (size_t m = 0; m < old_count; m++) {
        new_index[m] = successors[m]->index;
        successors[m] = model_successor(successors[m]);
    }
    scene->first_step = scene->stats.steps;
    scene->stats.contacts = scene->stats.pairs = 0;
    if (scene->mechanics->on_time)
        springs_place(scene, false);
    notify(scene, &(abut_changes){ABUT_APPLIED, states.at, models.at, states.count, models.count, old_count,
                                  scene->pipeline->models.count, new_index});

    archive.reads = true;
    archive.successors = successors;
    archive.successor_count = old_count;
    if (scene->status == ABUT_OK)
        components_keep(&archive, &scene->followers);
    memory_store_free(&kept);
    abut_free((void *)states.at);
    abut_free((void *)models.at);
    drop_caches(scene);
    lists_release_removed(scene);
    scene->loader->pending.applying = false;
    abut_scratch_release(mark);
}

static void apply(void *data)
{
    edits_apply(data);
}

void edits_apply_now(const abut_scene *scene)
{
    if (has_pending(scene) && scene->status == ABUT_OK)
        abut_scene_call(scene->root->self->component.scene, apply, scene->root->self->component.scene);
}
