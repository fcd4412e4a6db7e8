/* Replaces a scene by one that is made from its changed description. After a fault the old one is put back. */
#include "host/edit/edit.h"

typedef struct request {
    remaking work;
    const abut_edit *edits;
    abut_status status;
} request;

static const char *find_target(const abut_scene *scene, const abut_edit *edit, change *found)
{
    if (!edit->path || edit->kind > ABUT_SET || (edit->kind != ABUT_REMOVE && !edit->text))
        return "it lacks a kind, a path or a text; give all that its kind needs";
    abut_word path = abut_word_of(edit->path), field = {"", 0};
    if (edit->kind == ABUT_SET && !link_split(path, &path, &field))
        return "it names no attribute; write it as /Box/mass.totalMass";
    const char *fault = NULL;
    const component_record *target = link_follow(scene->root->self, path, &fault);
    if (!target)
        return fault;
    if (edit->kind == ABUT_ADD && target->component.type != &node_type)
        return "only a node holds elements; name one";
    if ((edit->kind == ABUT_REMOVE && target == scene->root->self) || target->source->serial == 0)
        return "that is the root, or a stage which the options have given; name something else";
    if (abut_word_is(field, "name"))
        return "a name stays as it is; remove the element, and add it again";
    *found = (change){edit, target->source->serial, field};
    return NULL;
}

static void prepare(void *data)
{
    request *asked = data;
    remaking *work = &asked->work;
    work->changes = ABUT_NEW(change, work->count);
    for (size_t k = 0; k < work->count; k++) {
        const char *fault = find_target(work->scene, &asked->edits[k], &work->changes[k]);
        if (fault)
            asked->status = host_refuse(work->scene, "cannot edit '%s': %s",
                                        asked->edits[k].path ? asked->edits[k].path : "", fault);
    }
    if (asked->status == ABUT_OK)
        carry_pack(work);
}

static void tidy(void *data)
{
    remaking *work = data;
    abut_free(work->changes);
    shelves_free(&work->kept);
}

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
    scene->said = old->status == ABUT_OK ? old->said : (abut_hash_map){0};
    scene->said.slots = abut_copy(scene->said.slots, scene->said.capacity, sizeof(abut_keyed));
    scene->serials = old->serials;
    scene->host->watches = old->host->watches;
    scene->host->within = old->host->within;
    abut_load_options options = old->loader->options;
    options.overrides = NULL; /* the elements have them */
    for (const change *each = work->changes; each < work->changes + work->count; each++)
        options.dt =
            each->serial == old->root->self->source->serial && abut_word_is(each->attribute, "dt") ? 0 : options.dt;
    options.dialect = old->loader->old_dialect ? ABUT_DIALECT_2015 : ABUT_DIALECT_2025;
    load_from(scene, tree_remake(work), &options, work->goes_on ? work : NULL);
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

static abut_status check_editable(const abut_scene *scene)
{
    if (scene->loader->options.fixed)
        return host_refuse(scene, "this scene cannot be edited or reset; load it without `fixed`");
    if (scene->host->recordings > 0)
        return host_refuse(scene, "a recording needs the scene to stay as it is; close it first");
    return scene->team ? host_check(scene) : ABUT_OK;
}

abut_status abut_scene_edit(abut_scene *scene, const abut_edit *edits, size_t count)
{
    if (check_editable(scene) != ABUT_OK || host_check(scene) != ABUT_OK)
        return ABUT_ERR_INPUT;
    request asked = {{scene, .goes_on = true, .count = count}, edits};
    if (count > 0 && !edits)
        return host_refuse(scene, "there are no edits to make; give as many as their count says");
    if (scene->status != ABUT_OK)
        return abut_scene_call(scene, prepare, &asked); /* which says so */
    abut_status status = heap_call(&scene->heap, prepare, &asked);
    status = status != ABUT_OK ? status : asked.status != ABUT_OK ? asked.status : replace(&asked.work);
    if (status != ABUT_OK)
        heap_call(&scene->heap, tidy, &asked.work);
    return status;
}

abut_status abut_scene_reset(abut_scene *scene)
{
    return check_editable(scene) == ABUT_OK ? replace(&(remaking){scene}) : ABUT_ERR_INPUT;
}
