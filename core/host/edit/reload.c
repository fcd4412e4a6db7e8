/* Replaces a scene by one that is made from its changed description. After a fault the old one is put back. */
#include "host/edit/edit.h"

/* The new scene goes on with the files of the components that it still has, unless they have been given others. */
static void hand_over_files(const remaking *work)
{
    const abut_scene *made = work->scene;
    abut_hash_map heirs = {0};
    for (const change *each = work->changes; each < work->changes + work->count; each++)
        if (abut_word_is(each->attribute, "filename"))
            abut_hash_map_add(&heirs, each->serial, false);
    for (size_t k = 0; k < made->parts.count; k++)
        if (made->parts.at[k]->component.node->active &&
            abut_field(&made->parts.at[k]->component, "filename", ABUT_TEXT))
            abut_hash_map_add(&heirs, made->parts.at[k]->source->serial, true);
    for (size_t k = 0; k < work->old->parts.count; k++)
        work->old->parts.at[k]->has_heir = abut_hash_map_get(&heirs, work->old->parts.at[k]->source->serial) == true;
    abut_hash_map_free(&heirs);
}

static void remake(void *data)
{
    remaking *work = data;
    abut_scene *scene = work->scene;
    const abut_scene *old = work->old;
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
    options.overrides = NULL; /* the elements have them */
    for (const change *each = work->changes; each < work->changes + work->count; each++)
        options.dt =
            each->serial == old->root->self->source->serial && abut_word_is(each->attribute, "dt") ? 0 : options.dt;
    options.dialect = old->loader->old_dialect ? ABUT_DIALECT_2015 : ABUT_DIALECT_2025;
    const xml_element *top = old->root->self->source;
    load_from(scene, tree_remake(scene, top->where.file, top, 0, work->changes, work->count), &options,
              work->goes_on ? work : NULL);
    if (old->mechanics->adviser.reports)
        adviser_start(scene);
    if (work->goes_on && scene->status == ABUT_OK)
        hand_over_files(work);
}

/* Components point to their scene, so each of the two is in its place while it is made or freed. */
static abut_status replace(remaking *work)
{
    abut_scene *scene = work->scene, old = *scene;
    *scene = (abut_scene){.heap = {old.context, old.heap.workers}, .context = old.context};
    work->old = &old;
    const abut_status status = abut_scene_call(scene, remake, work);
    work->old = NULL;
    if (status != ABUT_OK) {
        heap_release(&scene->heap);
        *scene = old;
        return status;
    }
    if (work->goes_on) { /* a host may be walking them */
        heap_hand_over(&old.heap, &scene->heap, old.host->events.at);
        scene->host->events = old.host->events;
    }
    const abut_scene made = *scene;
    *scene = old;
    heap_release(&scene->heap);
    *scene = made;
    return ABUT_OK;
}

static void pack(void *data)
{
    carry_pack(data);
}

static void unpack(void *data)
{
    shelves_free(&((remaking *)data)->kept);
}

abut_status edit_by_reload(remaking *work)
{
    abut_status status = work->goes_on ? heap_call(&work->scene->heap, pack, work) : ABUT_OK;
    status = status == ABUT_OK ? replace(work) : status;
    if (status != ABUT_OK)
        heap_call(&work->scene->heap, unpack, work);
    return status;
}
