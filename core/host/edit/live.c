/* Sets attributes that have ABUT_LIVE. Their components read them in each step, so nothing is made again. */
#include "host/edit/edit.h"

typedef struct assignment {
    component_record *target;
    uint32_t index; /* of the attribute */
    setting given;
    abut_vec3 value; /* raw bytes, whatever the attribute's type */
} assignment;

typedef struct request {
    abut_scene *scene;
    const change *changes;
    size_t count;
    arena *temporary;
} request;

static size_t size_of(abut_value kind)
{
    static const size_t sizes[ABUT_UNSUPPORTED + 1] = {[ABUT_BOOL] = sizeof(bool),
                                                       [ABUT_INTEGER] = sizeof(int32_t),
                                                       [ABUT_REAL] = sizeof(double),
                                                       [ABUT_VECTOR] = sizeof(abut_vec3)};
    return sizes[kind];
}

/* A value that links have copied, or that is itself a link, needs its components made again. */
static bool is_live(const change *item)
{
    const component_record *target = item->target;
    const uint32_t index = item->edit->kind == ABUT_SET ? attribute_find(target->info, item->attribute) : ABUT_NONE;
    return index != ABUT_NONE && target->info->attributes[index].flags & ABUT_LIVE &&
           size_of(target->info->attributes[index].value) > 0 && target->phase == READY && target->copied == 0 &&
           *item->edit->text != '@';
}

/* Parses the value into a copy of the component's struct, and reserves space for the setting. */
static assignment prepare(const request *args, const change *item)
{
    component_record *target = item->target, trial = *target;
    assignment result = {target, attribute_find(target->info, item->attribute)};
    const abut_attribute *attribute = &target->info->attributes[result.index];
    arena_enter(args->temporary);
    trial.component.self = abut_alloc(1, target->info->type->self_size);
    result.given = (setting){attribute->name, item->edit->text, {SOURCE_OF_VALUES, 0}};
    if (!value_parse(&trial, attribute, &result.given))
        return result;
    memcpy(&result.value, (char *)trial.component.self + attribute->offset, size_of(attribute->value));

    node_enter(target->component.node);
    xml_element *source = target->source;
    if (source->settings.capacity < source->settings.count + args->count) { /* `given` points into the settings */
        setting *moved = ABUT_NEW(setting, source->settings.count + target->info->attribute_count + args->count);
        for (size_t k = 0; k < source->settings.count; k++) {
            moved[k] = source->settings.at[k];
            for (size_t n = 0; n < target->info->attribute_count; n++)
                target->given[n] = target->given[n] == &source->settings.at[k] ? &moved[k] : target->given[n];
        }
        source->settings.at = moved;
        source->settings.capacity = source->settings.count + target->info->attribute_count + args->count;
    }
    result.given.value = abut_format("%s", result.given.value);
    result.given.sole = true;
    return result;
}

static void store(const assignment *set)
{
    const abut_attribute *attribute = &set->target->info->attributes[set->index];
    const setting **given = &set->target->given[set->index];
    xml_element *source = set->target->source;
    setting *slot = *given ? element_setting(source, (*given)->name) : NULL;
    if (slot && slot->sole && is_override(slot))
        abut_free((void *)(uintptr_t)slot->value); /* NOLINT(performance-no-int-to-ptr): it drops the const */
    slot = slot ? slot : &source->settings.at[source->settings.count++];
    *slot = set->given;
    *given = slot;
    memcpy((char *)set->target->component.self + attribute->offset, &set->value, size_of(attribute->value));
}

static void assign(void *data)
{
    request *args = data;
    args->temporary = arena_make();
    assignment *all = ABUT_SCRATCH(assignment, args->count);
    for (size_t k = 0; k < args->count; k++)
        all[k] = prepare(args, &args->changes[k]);
    for (size_t k = 0; k < args->count && args->scene->status == ABUT_OK; k++)
        store(&all[k]);
}

bool edits_are_live(const change *changes, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (!is_live(&changes[k]))
            return false;
    return true;
}

bool edit_live(abut_scene *scene, const change *changes, size_t count, abut_status *status)
{
    if (!edits_are_live(changes, count))
        return false;
    request args = {scene, changes, count};
    *status = errors_forget(scene, heap_call(&scene->heap, assign, &args));
    arenas_release(&scene->heap, &args.temporary, args.temporary != NULL);
    scene->host->identity_is_stale |= count > 0;
    return true;
}
