/* Replaces a scene by one loaded from its edited description. After an error the old one is put back. */
#include "host/edit/edit.h"

/* Marks the old components whose files the new scene continues: those that it still has, with the same `filename`. */
static void hand_over_files(const reload_job *job)
{
    const abut_scene *fresh = job->scene;
    abut_hash_map continued = {0};
    for (const change *item = job->changes; item < job->changes + job->count; item++)
        if (abut_word_is(item->attribute, "filename"))
            abut_hash_map_add(&continued, item->serial, false);
    for (size_t k = 0; k < fresh->parts.count; k++)
        if (fresh->parts.at[k]->component.node->active &&
            abut_field(&fresh->parts.at[k]->component, "filename", ABUT_TEXT))
            abut_hash_map_add(&continued, fresh->parts.at[k]->source->serial, true);
    for (size_t k = 0; k < job->old->parts.count; k++)
        job->old->parts.at[k]->has_successor =
            abut_hash_map_get(&continued, job->old->parts.at[k]->source->serial) == true;
    abut_hash_map_free(&continued);
}

static void remake(void *data)
{
    reload_job *job = data;
    abut_scene *scene = job->scene;
    const abut_scene *old = job->old;
    scene_equip(scene);
    for (size_t k = 0; k < old->said.capacity && old->status == ABUT_OK; k++)
        if (old->said.slots[k].second)
            abut_hash_map_add(&scene->said, old->said.slots[k].key, (uint32_t)scene->said.count);
    scene->serials = old->serials;
    scene->host->watches = old->host->watches;
    scene->host->within = old->host->within;
    scene->host->callbacks = old->host->callbacks;
    scene->host->stepping = old->host->stepping;
    scene->host->generations = old->host->generations;
    abut_load_options options = old->loader->options;
    options.overrides = NULL; /* the elements already contain them */
    for (const change *item = job->changes; item < job->changes + job->count; item++)
        options.dt =
            item->serial == old->root->self->source->serial && abut_word_is(item->attribute, "dt") ? 0 : options.dt;
    options.dialect = old->loader->old_dialect ? ABUT_DIALECT_2015 : ABUT_DIALECT_2025;
    const xml_element *top = old->root->self->source;
    load_from(scene, tree_remake(scene, top->where.file, top, 0, job->changes, job->count), &options,
              job->continues ? job : NULL);
    if (old->mechanics->adviser.reports)
        adviser_start(scene);
    if (job->continues && scene->status == ABUT_OK)
        hand_over_files(job);
}

/* Components point to their scene's address, so each of the two scenes occupies it while being made or freed. */
static abut_status replace(reload_job *job)
{
    abut_scene *scene = job->scene, old = *scene;
    *scene = (abut_scene){.heap = {old.context, old.heap.workers}, .context = old.context};
    job->old = &old;
    const abut_status status = abut_scene_call(scene, remake, job);
    job->old = NULL;
    if (status != ABUT_OK) {
        heap_release(&scene->heap);
        *scene = old;
        return status;
    }
    if (job->continues) { /* a host may be iterating over the events */
        heap_hand_over(&old.heap, &scene->heap, old.host->events.at);
        scene->host->events = old.host->events;
    }
    const abut_scene fresh = *scene;
    *scene = old;
    heap_release(&scene->heap);
    *scene = fresh;
    return ABUT_OK;
}

static void free_state(void *data)
{
    memory_store_free(&((reload_job *)data)->kept);
}

abut_status edit_by_reload(reload_job *job)
{
    abut_status status = job->continues ? heap_call(&job->scene->heap, carry_save, job) : ABUT_OK;
    status = status == ABUT_OK ? replace(job) : status;
    if (status != ABUT_OK)
        heap_call(&job->scene->heap, free_state, job);
    return status;
}
