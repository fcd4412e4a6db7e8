/* Finds components in the graph, and their attributes. */
#include "world/world.h"

bool type_implements(const abut_component_type *type, const char *interface_id)
{
    return type->interface_id && abut_word_among(abut_word_of(type->interface_id), interface_id);
}

bool abut_implements(const abut_component *component, const char *interface_id)
{
    return type_implements(component->type, interface_id);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static abut_component *find(const abut_node *node, const char *interface_id, abut_search search)
{
    const node_record *record = node_record_of(node);
    const abut_components *here = record->firsts.count > 0 ? &record->firsts : &node->components;
    for (size_t i = 0; i < here->count; i++)
        if (abut_implements(here->at[i], interface_id))
            return here->at[i];
    if (search == ABUT_UP && node->parent)
        return find(node->parent, interface_id, search);
    abut_component *found = NULL;
    for (size_t i = 0; search == ABUT_DOWN && i < node->children.count && !found; i++)
        if (node->children.at[i]->active)
            found = find(node->children.at[i], interface_id, search);
    return found;
}

abut_component *abut_find(const abut_node *node, const char *interface_id, abut_search search)
{
    abut_component *found = find(node, interface_id, search);
    dependency_note(found, false);
    return found;
}

abut_components records_with(const record_list *records, const char *interface_id)
{
    abut_components found = {0};
    for (size_t i = 0; i < records->count; i++) {
        abut_component *component = &records->at[i]->component;
        if (component->node->active && abut_implements(component, interface_id))
            ABUT_PUSH(found, component);
    }
    return found;
}

uint32_t attribute_find(const abut_type_info *info, abut_word name)
{
    for (uint32_t i = 0; i < info->attribute_count; i++)
        if (abut_word_is(name, info->attributes[i].name))
            return i;
    for (uint32_t i = 0; i < info->attribute_count; i++)
        if (abut_word_among(name, info->attributes[i].aliases) || abut_word_among(name, info->attributes[i].old_names))
            return i;
    return ABUT_NONE;
}

bool abut_is_set(const abut_component *component, const char *attribute)
{
    const component_record *record = record_of(component);
    const uint32_t index = attribute_find(record->info, abut_word_of(attribute));
    return index != ABUT_NONE && record->given[index];
}

void *abut_field(const abut_component *component, const char *attribute, abut_value value)
{
    const abut_type_info *info = record_of(component)->info;
    const uint32_t index = attribute_find(info, abut_word_of(attribute));
    if (index == ABUT_NONE || info->attributes[index].value != value)
        return NULL;
    return (char *)component->self + info->attributes[index].offset;
}

const char *abut_written(const abut_component *component, const char *name)
{
    const setting *given = element_setting(record_of(component)->source, name);
    return given ? given->value : NULL;
}

/* The path of a name within `parent`, allocated in the arena of `owner`. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static const char *path_in(const abut_node *owner, const abut_node *parent, const char *name)
{
    arena *before = node_enter(owner);
    const char *path = abut_format("%s/%s", parent->parent ? abut_node_path(parent) : "", name);
    arena_enter(before);
    return path;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
const char *abut_node_path(const abut_node *node)
{
    node_record *record = node_record_of(node);
    if (!node->parent)
        return "/";
    if (!record->path)
        record->path = path_in(node, node->parent, node->name);
    return record->path;
}

const char *abut_path(const abut_component *component)
{
    component_record *record = record_of(component);
    if (!record->path)
        record->path = path_in(component->node, component->node, component->name);
    return record->path;
}

bool abut_is_complete(const abut_component *component)
{
    return component->scene->status == ABUT_OK && !record_of(component)->has_successor;
}
