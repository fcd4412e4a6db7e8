/* Sets attributes that have ABUT_LIVE. Their components read them in each step, so nothing is made again. */
#include "host/edit/edit.h"

typedef struct assignment {
    component_record *target;
    uint32_t index; /* of the attribute */
    setting given;
    abut_vec3 value; /* its bytes, whatever its kind */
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
static bool is_live(const change *each)
{
    const component_record *target = each->target;
    const uint32_t index = each->edit->kind == ABUT_SET ? attribute_find(target->offer, each->attribute) : ABUT_NONE;
    return index != ABUT_NONE && target->offer->attributes[index].flags & ABUT_LIVE &&
           size_of(target->offer->attributes[index].value) > 0 && target->phase == READY && target->copied == 0 &&
           *each->edit->text != '@';
}

/* Parses into a copy of the component's struct, and makes room for the setting. */
static assignment prepare(const request *asked, const change *each)
{
    component_record *target = each->target, trial = *target;
    assignment made = {target, attribute_find(target->offer, each->attribute)};
    const abut_attribute *attribute = &target->offer->attributes[made.index];
    arena_enter(asked->temporary);
    trial.component.self = abut_alloc(1, target->offer->type->self_size);
    made.given = (setting){attribute->name, each->edit->text, {SOURCE_OF_VALUES, 0}};
    if (!value_parse(&trial, attribute, &made.given))
        return made;
    memcpy(&made.value, (char *)trial.component.self + attribute->offset, size_of(attribute->value));

    node_enter(target->component.node);
    xml_element *source = target->source;
    if (source->settings.capacity < source->settings.count + asked->count) { /* `given` points into the settings */
        setting *moved = ABUT_NEW(setting, source->settings.count + target->offer->attribute_count + asked->count);
        for (size_t k = 0; k < source->settings.count; k++) {
            moved[k] = source->settings.at[k];
            for (size_t n = 0; n < target->offer->attribute_count; n++)
                target->given[n] = target->given[n] == &source->settings.at[k] ? &moved[k] : target->given[n];
        }
        source->settings.at = moved;
        source->settings.capacity = source->settings.count + target->offer->attribute_count + asked->count;
    }
    made.given.value = abut_format("%s", made.given.value);
    made.given.sole = true;
    return made;
}

static void store(const assignment *own)
{
    const abut_attribute *attribute = &own->target->offer->attributes[own->index];
    const setting **given = &own->target->given[own->index];
    xml_element *source = own->target->source;
    setting *place = *given ? element_setting(source, (*given)->name) : NULL;
    if (place && place->sole && is_override(place))
        abut_free((void *)(uintptr_t)place->value); /* NOLINT(performance-no-int-to-ptr): it drops the const */
    place = place ? place : &source->settings.at[source->settings.count++];
    *place = own->given;
    *given = place;
    memcpy((char *)own->target->component.self + attribute->offset, &own->value, size_of(attribute->value));
}

static void assign(void *data)
{
    request *asked = data;
    asked->temporary = arena_make();
    assignment *all = ABUT_SCRATCH(assignment, asked->count);
    for (size_t k = 0; k < asked->count; k++)
        all[k] = prepare(asked, &asked->changes[k]);
    for (size_t k = 0; k < asked->count && asked->scene->status == ABUT_OK; k++)
        store(&all[k]);
}

bool edit_live(abut_scene *scene, const change *changes, size_t count, abut_status *status)
{
    for (size_t k = 0; k < count; k++)
        if (!is_live(&changes[k]))
            return false;
    request asked = {scene, changes, count};
    *status = errors_forget(scene, heap_call(&scene->heap, assign, &asked));
    arenas_release(&scene->heap, &asked.temporary, asked.temporary != NULL);
    scene->host->identity_is_stale |= count > 0;
    return true;
}
