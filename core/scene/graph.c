/* Makes nodes and components from the tree of elements, and finds them by name. */
#include "scene/scene.h"

#include <string.h>

enum { FEW_COMPONENTS = 32 };

/* How many components without a name a node has of each type. */
typedef struct tally {
    abut_hash_map kinds;
    abut_indices seen;
} tally;

/* Child nodes and components have separate names. */
static uint64_t name_key(const abut_node *node, bool is_node, abut_word name)
{
    return abut_hash((uintptr_t)node + is_node, name.at, name.length);
}

static component_record *present(const abut_scene *scene, uint64_t key)
{
    component_record *found = pointer_map_get(&scene->part_by_name, key);
    return found && !found->removed ? found : NULL;
}

component_record *graph_named(const abut_scene *scene, const abut_node *node, abut_word name)
{
    component_record *child = present(scene, name_key(node, true, name));
    return child ? child : present(scene, name_key(node, false, name));
}

/* The keys of a record's name, and for one that was given none also of its type. Returns their number. */
static size_t keys_of(const component_record *record, uint64_t keys[2])
{
    const abut_component *component = &record->component;
    const abut_node *holder = is_node(record) ? component->node->parent : component->node;
    const setting *name = element_setting(record->source, "name");
    keys[0] = name_key(holder, is_node(record), abut_word_of(component->name));
    keys[1] = name_key(holder, is_node(record), abut_word_of(component->type->name));
    return name && *name->value ? 1 : 2;
}

void graph_register(component_record *record)
{
    abut_scene *scene = record->component.scene;
    uint64_t keys[2];
    for (size_t k = keys_of(record, keys); k-- > 0;) {
        const component_record *first = present(scene, keys[k]);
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

component_record *record_make(abut_scene *scene, abut_node *node, const abut_type_info *offer, xml_element *source)
{
    component_record *made = ABUT_NEW(component_record, 1);
    const setting *name = element_setting(source, "name");
    *made = (component_record){.component = {offer->type, abut_alloc(1, offer->type->self_size),
                                             name && *name->value ? name->value : offer->type->name, node, scene},
                               .offer = offer,
                               .source = source,
                               .given = ABUT_NEW(const setting *, offer->attribute_count)};

    return made;
}

/* Names may repeat, and a link then finds the first. An element without one gets its type and a number, as in SOFA;
 * the type alone finds the first of those. */
static void register_part(abut_scene *scene, component_record *made, tally *unnamed)
{
    abut_component *component = &made->component;
    abut_node *node = component->node;
    made->source->serial = made->source->serial > 0 ? made->source->serial : ++scene->serials;
    made->is_new = scene->editing;
    if (component->name == component->type->name && is_node(made)) {
        component->name =
            abut_format("%s%u", component->name, node->parent ? ++node_record_of(node->parent)->unnamed : 1);
    } else if (component->name == component->type->name) {
        const uint32_t kind =
            abut_hash_map_add(&unnamed->kinds, (uintptr_t)component->type, (uint32_t)unnamed->seen.count);
        if (kind == unnamed->seen.count)
            ABUT_PUSH(unnamed->seen, 0);
        component->name = abut_format("%s%u", component->name, ++unnamed->seen.at[kind]);
    }
    ABUT_PUSH(*scene->loader->scope->records, made);
    graph_register(made);
}

/* Returns the offer that was most likely meant, or NULL. */
static const abut_type_info *report_unknown(abut_scene *scene, const xml_element *source)
{
    const bool has_stages = report_missing_stages(scene, scene->root->self->source->where);
    const char *lack = has_stages ? optional_lack(source->tag) : NULL;
    const bool of_sofa = has_stages && !lack && sofa_has_component(source->tag);
    const abut_type_info *nearest = lack || of_sofa ? NULL : abut_type_nearest(scene->context, source->tag);
    scene->loader->has_strangers |= !nearest;
    const uint32_t count = (uint32_t)scene->said_errors.count;
    if ((lack || of_sofa) &&
        abut_hash_map_add(&scene->said_errors, abut_hash(0, source->tag, strlen(source->tag)), count) != count)
        return NULL; /* it has been named once */
    if (lack)
        report_error(scene, source->where, "%s", lack);
    else if (of_sofa)
        report_error(scene, source->where,
                     "Abut lacks SOFA's component %s; remove it, or give it by a plugin of your own with --plugins",
                     source->tag);
    else if (has_stages && nearest)
        report_error(scene, source->where, "unknown component '%s'; did you mean '%s'?", source->tag,
                     nearest->type->name);
    else
        report_error(scene, source->where,
                     "unknown component '%s'; `abut components` lists those there are, and --plugins adds more",
                     source->tag);
    return nearest;
}

static void add_component(abut_scene *scene, abut_node *node, xml_element *source, tally *unnamed)
{
    const abut_type_info *offer = abut_type_find(scene->context, source->tag);
    const bool known = offer != NULL;
    if (!known) {
        offer = report_unknown(scene, source);
        if (!offer || offer->type == &node_type)
            return;
    }
    if (source->children.count > 0 && !(offer->type->flags & ABUT_DISPLAY))
        report_error(scene, source->children.at[0]->where,
                     "<%s> is inside <%s>, but only a Node holds elements; end "
                     "the outer tag with />",
                     source->children.at[0]->tag, source->tag);

    /* A misspelt component stands as a failed one of the likely type, so that those who need it do not complain. */
    component_record *made = record_make(scene, node, offer, source);
    made->phase = known ? PARSED : FAILED;
    made->position = node->components.count;
    ABUT_PUSH(node->components, &made->component);
    register_part(scene, made, unnamed);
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
    node_record *made = ABUT_NEW(node_record, 1);
    made->memory = memory;
    made->node.parent = parent;
    made->self = record_make(scene, &made->node, abut_type_find(scene->context, node_type.name), source);
    if (name && made->self->component.name == node_type.name)
        made->self->component.name = abut_format("%s", name);
    register_part(scene, made->self, NULL);
    made->node.name = made->self->component.name;
    if (!parent)
        scene->root = made;

    tally unnamed = {0};
    for (size_t i = 0; i < source->children.count; i++) {
        xml_element *child = source->children.at[i];
        if (strcmp(child->tag, node_type.name) != 0) {
            add_component(scene, &made->node, child, &unnamed);
            continue;
        }
        abut_node *inner = graph_build(scene, &made->node, child, NULL, NULL);
        node_record_of(inner)->position = (uint32_t)made->node.children.count;
        ABUT_PUSH(made->node.children, inner);
    }
    abut_hash_map_free(&unnamed.kinds);
    abut_free(unnamed.seen.at);
    arena_enter(before);
    return &made->node;
}

static void list_firsts(node_record *own)
{
    const abut_components *all = &own->node.components;
    abut_hash_map types = {0};
    for (uint32_t i = 0; i < all->count && all->count > FEW_COMPONENTS; i++)
        if (abut_hash_map_add(&types, (uintptr_t)all->at[i]->type, i) == i)
            ABUT_PUSH(own->firsts, all->at[i]);
    abut_hash_map_free(&types);
}

void graph_inherit(abut_scene *scene, const record_list *records)
{
    const node_settings *top = scene->root->self->component.self;
    for (size_t i = 0; i < records->count; i++) {
        const abut_component *component = &records->at[i]->component;
        if (component->type != &node_type)
            continue;
        const node_settings *own = component->self;
        abut_node *node = component->node;
        arena *before = node_enter(node);
        list_firsts(node_record_of(node));
        arena_enter(before);
        node->gravity = top->gravity;
        node->active = own->activated && (!node->parent || node->parent->active);
        if (abut_is_set(component, "gravity") && abut_distance(own->gravity, top->gravity) > 0)
            abut_warn(component, "gravity", "only the root's gravity counts, so this has no effect; set it there");
        if (abut_is_set(component, "dt") && own->dt != top->dt)
            abut_warn(component, "dt", "only the root's dt counts, so this has no effect; set it there");
    }
}
