/* Initialises components on demand, counts against scene limits, and spawns components outside the graph. */
#include "scene/scene.h"

/* A filler (see ABUT_FILLS) that reads from a component whose init is still running must not start early. */
static bool can_start(const component_record *filler)
{
    const abut_scene *scene = filler->component.scene;
    for (size_t k = 0; k < scene->loader->starting.count; k++)
        if (abut_reads_from(&filler->component, &scene->loader->starting.at[k]->component))
            return false;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
bool abut_ready(abut_component *component)
{
    component_record *record = record_of(component);
    abut_scene *scene = component->scene;
    dependency_note(component, true);
    if (record->phase != PARSED)
        return record->phase != FAILED;
    dependencies_enrol(component);
    if (scene->loader->starting.count == MAX_DEPTH) {
        record->phase = FAILED;
        return abut_error(component, NULL,
                          "it ends a chain of over %d links to later components; put the sources first", MAX_DEPTH);
    }

    const size_t mark = abut_scratch_mark();
    record->phase = STARTING;
    ABUT_PUSH(scene->loader->starting, record);
    const activity before = activity_begin(component);
    const bool done = links_resolve(record) && (!component->type->init || component->type->init(component)) &&
                      revisions_replay(component);
    activity_end(scene, before);
    scene->loader->starting.count--;
    record->phase = done ? READY : FAILED;
    abut_scratch_release(mark);
    if (!done && scene->status == ABUT_OK)
        abut_error(component, NULL, "it could not start, and its plugin gave no reason; check its attributes");
    if (done && record->filler && can_start(record->filler) && !abut_ready(&record->filler->component))
        record->phase = FAILED;
    return record->phase == READY;
}

bool abut_count_against_limit(const abut_component *component, const char *attribute, const char *what, double count,
                              double limit)
{
    abut_scene *scene = component->scene;
    const uint32_t index = abut_hash_map_add(&scene->loader->total_of, abut_hash(0, what, strlen(what)),
                                             (uint32_t)scene->loader->totals.count);
    if (index == scene->loader->totals.count)
        ABUT_PUSH(scene->loader->totals, 0);
    double *total = &scene->loader->totals.at[index];
    if (*total + count > limit)
        return abut_error(component, attribute,
                          "with these %.15g the scene would have more than %.15g %s; ask for fewer", count, limit,
                          what);
    arena *before = node_enter(component->node);
    ABUT_PUSH(node_record_of(component->node)->limit_uses, (limit_use){index, count});
    arena_enter(before);
    *total += count;
    return true;
}

void limits_release(abut_scene *scene, const record_list *records)
{
    for (size_t k = 0; k < records->count; k++) {
        node_record *node = node_record_of(records->at[k]->component.node);
        for (; node->limit_uses.count > 0; node->limit_uses.count--) {
            const limit_use *use = &node->limit_uses.at[node->limit_uses.count - 1];
            scene->loader->totals.at[use->total] -= use->count;
        }
    }
}

abut_component *abut_need(const abut_component *asker, abut_component *link, const char *interface_id,
                          abut_search search, const char *what)
{
    static const char *const where[] = {[ABUT_HERE] = "in", [ABUT_UP] = "in or above", [ABUT_DOWN] = "in or below"};
    abut_component *found = link ? link : abut_find(asker->node, interface_id, search);
    if (!found)
        abut_error(asker, NULL, "it needs %s; add one %s the node %s", what, where[search],
                   abut_node_path(asker->node));
    else if (!found->node->active)
        abut_error(asker, NULL, "it needs %s, whose node is not activated; activate that", abut_path(found));
    return found && found->node->active && abut_ready(found) ? found : NULL;
}

static const abut_type_info *type_for(const abut_component *owner, location where, const char *interface_id,
                                      const char *name)
{
    abut_scene *scene = owner->scene;
    const abut_type_info *info =
        name ? abut_type_find(scene->context, name) : registry_first(scene->context, interface_id, ABUT_DEFAULT);
    if (info && type_implements(info->type, interface_id))
        return info;
    if (!report_missing_stages(scene, where))
        return NULL;
    const char *lack = name && !info ? optional_missing(name) : NULL;
    if (lack) {
        report_error(scene, where, "%s", lack);
        return NULL;
    }

    guess search = guess_start(name ? name : "", name ? 1 + strlen(name) / 3 : 0);
    strings names = {0};
    for (size_t i = 0; i < scene->context->registry->types.count; i++) {
        const abut_component_type *type = scene->context->registry->types.at[i].type;
        if (type_implements(type, interface_id)) {
            guess_among(&search, type->name);
            ABUT_PUSH(names, type->name);
        }
    }
    if (names.count == 0)
        report_error(scene, where, "no plugin in %s provides %s; install one that does",
                     strings_join(&scene->context->plugin_folders, ", "), interface_id);
    else
        report_error(scene, where, "%s: there is no '%s' to choose here%s", record_of(owner)->source->tag,
                     name ? name : "default",
                     guess_remedy(&search, abut_format("; name one of %s", strings_join(&names, ", "))));
    return NULL;
}

static bool read_parameters(abut_scene *scene, const char *list, xml_element *element)
{
    while (*list) {
        const size_t length = strcspn(list, "&");
        const char *equals = memchr(list, '=', length), *blank = list + strspn(list, " ");
        if (equals) {
            const abut_word name = {blank, strcspn(blank, " =")},
                            value = {equals + 1, (size_t)(list + length - equals - 1)};
            element_set(element, (setting){word_copy(name), word_copy(value), element->where});
        } else if (blank < list + length) {
            return report_error(scene, element->where, "the parameter '%.*s' has no value; write them as a=1&amp;b=2",
                                ABUT_WORD(((abut_word){list, length})));
        }
        list += length + (list[length] == '&');
    }
    return true;
}

static abut_component *spawn(const abut_component *owner, const char *attribute, const char *interface_id,
                             const char *description)
{
    const location where = location_of(record_of(owner), attribute);
    const size_t length = description ? strcspn(description, "?") : 0;
    const char *name = description ? word_copy((abut_word){description, length}) : NULL;
    const abut_type_info *info = type_for(owner, where, interface_id, name);
    if (!info)
        return NULL;

    xml_element *source = ABUT_NEW(xml_element, 1);
    *source = (xml_element){.tag = name ? name : info->type->name, .where = where};
    if (description && description[length] && !read_parameters(owner->scene, description + length + 1, source))
        return NULL;
    component_record *record = record_make(owner->scene, owner->node, info, source);
    attributes_match(record);
    attributes_parse(record);
    abut_component *component = &record->component;
    record->is_new = owner->scene->editing;
    ABUT_PUSH(owner->scene->spawned, component);
    if (abut_implements(component, ABUT_RESPONSE_ID) && abut_response_rubs(info->type->functions))
        abut_scene_keep_contact_history(owner->scene);
    if (!abut_ready(component))
        return NULL;
    const activity before = activity_begin(component);
    const bool done = !info->type->finish || info->type->finish(component);
    activity_end(owner->scene, before);
    return done ? component : NULL;
}

abut_component *abut_spawn(const abut_component *owner, const char *attribute, const char *interface_id,
                           const char *description)
{
    arena *before = node_enter(owner->node);
    abut_component *component = spawn(owner, attribute, interface_id, description);
    arena_enter(before);
    return component;
}
