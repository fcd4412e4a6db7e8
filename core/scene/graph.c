/* Makes nodes and components from the tree of elements, and finds them by name. */
#include "scene/scene.h"

#include <string.h>

enum { FEW_COMPONENTS = 32 };

/* How many elements without a name each node has of each type. */
typedef struct tally {
    abut_hash_map kinds;
    abut_indices seen;
} tally;

/* Child nodes and components have separate names. */
static uint64_t name_key(const abut_node *node, bool is_node, abut_word name)
{
    return abut_hash((uintptr_t)node + is_node, name.at, name.length);
}

component_record *graph_named(const abut_scene *scene, const abut_node *node, abut_word name)
{
    uint32_t index = abut_hash_map_get(&scene->part_by_name, name_key(node, true, name));
    if (index == ABUT_NONE)
        index = abut_hash_map_get(&scene->part_by_name, name_key(node, false, name));
    return index == ABUT_NONE ? NULL : scene->parts.at[index];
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
static void register_part(abut_scene *scene, const abut_node *parent, component_record *made, tally *unnamed)
{
    abut_component *component = &made->component;
    const bool is_node = component->type == &node_type;
    made->source->serial = made->source->serial > 0 ? made->source->serial : ++scene->serials;
    if (component->name == component->type->name) {
        const uint64_t key = name_key(parent, is_node, abut_word_of(component->name));
        const uint32_t kind = abut_hash_map_add(&unnamed->kinds, key, (uint32_t)unnamed->seen.count);
        if (kind == unnamed->seen.count)
            ABUT_PUSH(unnamed->seen, 0);
        abut_hash_map_add(&scene->part_by_name, key, (uint32_t)scene->parts.count);
        component->name = abut_format("%s%u", component->name, ++unnamed->seen.at[kind]);
    }
    abut_hash_map_add(&scene->part_by_name, name_key(parent, is_node, abut_word_of(component->name)),
                      (uint32_t)scene->parts.count);
    ABUT_PUSH(scene->parts, made);
}

/* Returns the offer that was most likely meant, or NULL. */
static const abut_type_info *report_unknown(abut_scene *scene, const xml_element *source)
{
    const bool has_stages = report_missing_stages(scene, scene->root->self->source->where);
    const char *lack = has_stages ? optional_lack(source->tag) : NULL;
    const bool of_sofa = has_stages && !lack && sofa_has_component(source->tag);
    const abut_type_info *nearest = lack || of_sofa ? NULL : abut_type_nearest(scene->context, source->tag);
    scene->loader->has_strangers |= !nearest;
    const uint32_t count = (uint32_t)scene->said.count;
    if ((lack || of_sofa) &&
        abut_hash_map_add(&scene->said, abut_hash(0, source->tag, strlen(source->tag)), count) != count)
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
    register_part(scene, node, made, unnamed);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static void add_node(abut_scene *scene, abut_node *parent, xml_element *source, tally *unnamed)
{
    node_record *made = ABUT_NEW(node_record, 1);
    made->self = record_make(scene, &made->node, abut_type_find(scene->context, node_type.name), source);
    register_part(scene, parent, made->self, unnamed);
    made->node.name = made->self->component.name;
    made->node.parent = parent;
    if (parent)
        ABUT_PUSH(parent->children, &made->node);
    else
        scene->root = made;

    for (size_t i = 0; i < source->children.count; i++) {
        xml_element *child = source->children.at[i];
        if (strcmp(child->tag, node_type.name) == 0)
            add_node(scene, &made->node, child, unnamed);
        else
            add_component(scene, &made->node, child, unnamed);
    }
}

void graph_build(abut_scene *scene, xml_element *root)
{
    tally unnamed = {0};
    add_node(scene, NULL, root, &unnamed);
    abut_hash_map_free(&unnamed.kinds);
    abut_free(unnamed.seen.at);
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

void graph_inherit(abut_scene *scene)
{
    const node_settings *top = scene->root->self->component.self;
    for (size_t i = 0; i < scene->parts.count; i++) {
        const abut_component *component = &scene->parts.at[i]->component;
        if (component->type != &node_type)
            continue;
        const node_settings *own = component->self;
        abut_node *node = component->node;
        list_firsts(node_record_of(node));
        node->gravity = top->gravity;
        node->active = own->activated && (!node->parent || node->parent->active);
        if (abut_is_set(component, "gravity") && abut_distance(own->gravity, top->gravity) > 0)
            abut_warn(component, "gravity", "only the root's gravity counts, so this has no effect; set it there");
        if (abut_is_set(component, "dt") && own->dt != top->dt)
            abut_warn(component, "dt", "only the root's dt counts, so this has no effect; set it there");
    }
    scene->dt = top->dt;
    scene->time = top->time;
}
