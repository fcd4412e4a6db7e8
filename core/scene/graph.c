/* Makes nodes and components from the tree of elements, and finds them by name. */
#include "scene/scene.h"

enum { FEW_COMPONENTS = 32 };

/* Counts a node's unnamed components by type. */
typedef struct name_counts {
    abut_hash_map kinds;
    abut_indices seen;
} name_counts;

/* Child nodes and components have separate names. */
static uint64_t name_key(const abut_node *node, bool is_node, abut_word name)
{
    return abut_hash((uintptr_t)node + is_node, name.at, name.length);
}

static component_record *find_live(const abut_scene *scene, uint64_t key)
{
    component_record *found = pointer_map_get(&scene->part_by_name, key);
    return found && !found->removed ? found : NULL;
}

component_record *graph_named(const abut_scene *scene, const abut_node *node, abut_word name)
{
    component_record *child = find_live(scene, name_key(node, true, name));
    return child ? child : find_live(scene, name_key(node, false, name));
}

/* The hash keys of a record's name and, if the scene gave it none, of its type. Returns their count. */
static size_t keys_of(const component_record *record, uint64_t keys[2])
{
    const abut_component *component = &record->component;
    const abut_node *scope = is_node(record) ? component->node->parent : component->node;
    const setting *name = element_setting(record->source, "name");
    keys[0] = name_key(scope, is_node(record), abut_word_of(component->name));
    keys[1] = name_key(scope, is_node(record), abut_word_of(component->type->name));
    return name && *name->value ? 1 : 2;
}

void graph_register(component_record *record)
{
    abut_scene *scene = record->component.scene;
    uint64_t keys[2];
    for (size_t k = keys_of(record, keys); k-- > 0;) {
        const component_record *first = find_live(scene, keys[k]);
        if (!first)
            pointer_map_set(&scene->part_by_name, keys[k], record);
        else if (k == 0 && first != record && is_node(record))
            node_record_of(record->component.node->parent)->has_namesakes = true;
    }
}

void graph_unregister(component_record *record)
{
    uint64_t keys[2];
    for (size_t k = keys_of(record, keys); k-- > 0;)
        pointer_map_remove(&record->component.scene->part_by_name, keys[k], record);
}

component_record *record_make(abut_scene *scene, abut_node *node, const abut_type_info *info, xml_element *source)
{
    component_record *record = ABUT_NEW(component_record, 1);
    const setting *name = element_setting(source, "name");
    *record = (component_record){.component = {info->type, abut_alloc(1, info->type->self_size),
                                               name && *name->value ? name->value : info->type->name, node, scene},
                                 .info = info,
                                 .source = source,
                                 .given = ABUT_NEW(const setting *, info->attribute_count)};
    return record;
}

/* Names may repeat, and a link then finds the first. An element without one gets its type and a number, as in SOFA;
 * the type alone finds the first of those. */
static void register_part(abut_scene *scene, component_record *record, name_counts *unnamed)
{
    abut_component *component = &record->component;
    abut_node *node = component->node;
    record->source->serial = record->source->serial > 0 ? record->source->serial : ++scene->serials;
    record->is_new = scene->editing;
    if (component->name == component->type->name && is_node(record)) {
        component->name =
            abut_format("%s%u", component->name, node->parent ? ++node_record_of(node->parent)->unnamed : 1);
    } else if (component->name == component->type->name) {
        const uint32_t kind =
            abut_hash_map_add(&unnamed->kinds, (uintptr_t)component->type, (uint32_t)unnamed->seen.count);
        if (kind == unnamed->seen.count)
            ABUT_PUSH(unnamed->seen, 0);
        component->name = abut_format("%s%u", component->name, ++unnamed->seen.at[kind]);
    }
    ABUT_PUSH(*scene->loader->scope->records, record);
    graph_register(record);
}

/* Reports an unknown tag. Returns the type that was most likely meant, or NULL. */
static const abut_type_info *report_unknown(abut_scene *scene, const xml_element *source)
{
    const bool has_stages = report_missing_stages(scene, scene->root->self->source->where);
    const char *lack = has_stages ? optional_missing(source->tag) : NULL;
    const bool of_sofa = has_stages && !lack && sofa_has_component(source->tag);
    const abut_type_info *nearest = lack || of_sofa ? NULL : abut_type_nearest(scene->context, source->tag);
    scene->loader->has_unknown_types |= !nearest;
    const uint32_t count = (uint32_t)scene->logged_errors.count;
    if ((lack || of_sofa) &&
        abut_hash_map_add(&scene->logged_errors, abut_hash(0, source->tag, strlen(source->tag)), count) != count)
        return NULL; /* it has been named once */
    if (lack)
        report_error(scene, source->where, "%s", lack);
    else if (of_sofa)
        report_error(scene, source->where,
                     "Abut lacks SOFA's component %s; remove it, or give it by a plugin of your own with --plugins",
                     source->tag);
    else if (has_stages && nearest)
        report_error(scene, source->where,
                     "unknown component '%s'; did you mean '%s'? If a plugin has it, give --plugins", source->tag,
                     nearest->type->name);
    else
        report_error(scene, source->where,
                     "unknown component '%s'; `abut components` lists those there are, and --plugins adds more",
                     source->tag);
    return nearest;
}

static void add_component(abut_scene *scene, abut_node *node, xml_element *source, name_counts *unnamed)
{
    const abut_type_info *info = abut_type_find(scene->context, source->tag);
    const bool known = info != NULL;
    if (!known) {
        info = report_unknown(scene, source);
        if (!info || info->type == &node_type)
            return;
    }
    if (source->children.count > 0 && !(info->type->flags & ABUT_DISPLAY))
        report_error(scene, source->children.at[0]->where,
                     "<%s> is inside <%s>, but only a Node holds elements; end the outer tag with />",
                     source->children.at[0]->tag, source->tag);

    /* A misspelt component becomes a failed one of the likely type, so that its dependants report no more errors. */
    component_record *record = record_make(scene, node, info, source);
    record->phase = known ? PARSED : FAILED;
    record->position = node->components.count;
    ABUT_PUSH(node->components, &record->component);
    register_part(scene, record, unnamed);
    if (known && info->type->expand)
        expansion_make(record);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
abut_node *graph_build(abut_scene *scene, abut_node *parent, xml_element *source, node_memory *memory, const char *name)
{
    if (!memory && parent && !scene->loader->options.fixed) {
        memory = node_memory_make();
        if (scene->editing)
            ABUT_PUSH(scene->loader->scope->memories, memory);
    }
    arena *before = arena_enter(memory ? memory->arena : NULL);
    node_record *record = ABUT_NEW(node_record, 1);
    record->memory = memory;
    record->node.parent = parent;
    record->self = record_make(scene, &record->node, abut_type_find(scene->context, node_type.name), source);
    if (name && record->self->component.name == node_type.name)
        record->self->component.name = abut_format("%s", name);
    register_part(scene, record->self, NULL);
    record->node.name = record->self->component.name;
    if (!parent)
        scene->root = record;

    name_counts unnamed = {0};
    for (size_t i = 0; i < source->children.count; i++) {
        xml_element *child = source->children.at[i];
        if (strcmp(child->tag, node_type.name) != 0) {
            add_component(scene, &record->node, child, &unnamed);
            continue;
        }
        abut_node *inner = graph_build(scene, &record->node, child, NULL, NULL);
        node_record_of(inner)->position = (uint32_t)record->node.children.count;
        ABUT_PUSH(record->node.children, inner);
    }
    abut_hash_map_free(&unnamed.kinds);
    abut_free(unnamed.seen.at);
    arena_enter(before);
    return &record->node;
}

/* Lists the first component of each type, to speed up searches in a node that has many. */
static void list_firsts(node_record *record)
{
    const abut_components *all = &record->node.components;
    abut_hash_map types = {0};
    for (uint32_t i = 0; i < all->count && all->count > FEW_COMPONENTS; i++)
        if (abut_hash_map_add(&types, (uintptr_t)all->at[i]->type, i) == i)
            ABUT_PUSH(record->firsts, all->at[i]);
    abut_hash_map_free(&types);
}

void graph_inherit(abut_scene *scene, const record_list *records)
{
    const node_settings *top = scene->root->self->component.self;
    for (size_t i = 0; i < records->count; i++) {
        const abut_component *component = &records->at[i]->component;
        if (component->type != &node_type)
            continue;
        const node_settings *settings = component->self;
        abut_node *node = component->node;
        arena *before = node_enter(node);
        list_firsts(node_record_of(node));
        arena_enter(before);
        node->gravity = node->parent ? node->parent->gravity : top->gravity;
        node->active = settings->activated && (!node->parent || node->parent->active);
        if (abut_is_set(component, "gravity") && abut_distance(settings->gravity, top->gravity) > 0)
            abut_warn(component, "gravity", "only the root's gravity counts, so this has no effect; set it there");
        if (abut_is_set(component, "dt") && settings->dt != top->dt)
            abut_warn(component, "dt", "only the root's dt counts, so this has no effect; set it there");
    }
}
