/* What the loaded plugins offer: component types by name, and intersectors by method and shapes. */
#include "scene/plugins/registry.h"

#include <abut/abut.h>
#include <abut/law.h>

typedef ABUT_ARRAY(abut_attribute) attribute_list;

static uint64_t name_key(abut_word name)
{
    return abut_hash(0, name.at, name.length);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a plugin's tables nest */
static void flatten(attribute_list *list, const abut_attribute *table, size_t offset)
{
    for (; table && (table->name || table->include); table++) {
        abut_attribute attribute = *table;
        attribute.offset += offset;
        if (table->include)
            flatten(list, table->include, attribute.offset);
        else
            ABUT_PUSH(*list, attribute);
    }
}

static void add_names(abut_context *context, const char *names)
{
    for (abut_word name; names && abut_word_next(&names, &name);)
        abut_hash_map_add(&context->registry->type_by_name, name_key(name),
                          (uint32_t)context->registry->types.count - 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a plugin's tables nest */
static bool includes(const abut_attribute *table, const abut_attribute *wanted)
{
    bool found = table == wanted;
    for (; !found && table && (table->name || table->include); table++)
        found = includes(table->include, wanted);
    return found;
}

/* What is wrong with a type's table of functions, or NULL. */
static const char *fault_of_functions(const abut_component_type *type)
{
    static const struct {
        const char *interface_id;
        size_t size;
    } tables[] = {{ABUT_SHAPE_ID, sizeof(abut_shape)},
                  {ABUT_BROAD_PHASE_ID, sizeof(abut_broad_phase)},
                  {ABUT_NARROW_PHASE_ID, sizeof(abut_narrow_phase)},
                  {ABUT_RESPONSE_ID, sizeof(abut_response)},
                  {ABUT_CONTACT_MANAGER_ID, sizeof(abut_contact_manager)},
                  {ABUT_GROUP_MANAGER_ID, sizeof(abut_group_manager)},
                  {ABUT_FORCE_ID, sizeof(abut_force)},
                  {ABUT_JOINT_ID, sizeof(abut_joint)},
                  {ABUT_JOINT_KIND_ID, sizeof(abut_joint_kind)},
                  {ABUT_CONSTRAINT_ID, sizeof(abut_constraint)},
                  {ABUT_MAPPING_ID, sizeof(abut_mapping_functions)},
                  {ABUT_INTEGRATOR_ID, sizeof(abut_integrator)},
                  {ABUT_LOOP_ID, sizeof(abut_loop)},
                  {ABUT_PROBE_ID, sizeof(abut_gauge)},
                  {ABUT_OBSERVER_ID, sizeof(abut_observer)}};
    const size_t *size = type->functions;
    for (size_t k = 0; k < ABUT_COUNT(tables); k++)
        if (type_implements(type, tables[k].interface_id) && (!size || (*size != 0 && *size != tables[k].size)))
            return abut_format(
                "the `functions` of %s are not a table for %s; give that table, with its sizeof as `size`", type->name,
                tables[k].interface_id);
    const abut_response *response = type_implements(type, ABUT_RESPONSE_ID) ? type->functions : NULL;
    if (response && response->kind == ABUT_BY_FORCE && !response->push && !abut_response_rubs(response))
        return abut_format("%s acts by force, and so needs `push`, `law` or `batched`", type->name);
    if (response && response->batched && (!response->batched->needs || !response->batched->evaluate))
        return abut_format("the `batched` law of %s needs both `needs` and `evaluate`", type->name);
    if (type_implements(type, ABUT_METHOD_ID) && size && !((const abut_method_base *)type->functions)->name)
        return abut_format("the method %s needs the `name` of its base, or no `functions`", type->name);
    if (type_implements(type, ABUT_JOINT_KIND_ID) &&
        (type->self_size < sizeof(abut_joint_list) || !type->finish || !(type->flags & ABUT_LAST)))
        return abut_format(
            "the joint %s needs a `finish`, the flag ABUT_LAST, and a struct that starts with an abut_joint_list",
            type->name);
    if (type_implements(type, ABUT_JOINT_ID) &&
        (!((const abut_joint *)type->functions)->write_rows || !(type->flags & ABUT_LAST)))
        return abut_format("the joint %s needs `write_rows`, and the flag ABUT_LAST", type->name);
    if (type_implements(type, ABUT_MAPPING_ID) && (type->self_size < sizeof(abut_mapping) || !type->init ||
                                                   !includes(type->attributes, abut_mapping_attributes) ||
                                                   !((const abut_mapping_functions *)type->functions)->build))
        return abut_format("the mapping %s needs `build`, abut_mapping_attributes in its table, abut_mapping_init as "
                           "its `init`, and a struct that starts "
                           "with an abut_mapping",
                           type->name);
    return NULL;
}

static const char *fault_of_type(const abut_component_type *type)
{
    if (!type->name)
        return "a component type has no name";
    if (fault_of_functions(type))
        return fault_of_functions(type);
    if (type_implements(type, ABUT_SHAPE_ID)) {
        const abut_shape *shape = type->functions;
        if (!shape || !shape->name || !(shape->support || shape->bounds || shape->nodes) || !type->finish)
            return abut_format("the shape of %s needs a name, `support`, `nodes` or `bounds`, and a `finish`",
                               type->name);
        if (shape->nodes && (!shape->distance || !shape->surface))
            return abut_format("the shape of %s has `nodes`, and so needs `distance` and `surface`", type->name);
        if (type->self_size < sizeof(abut_model))
            return abut_format("the struct of %s must start with an abut_model", type->name);
    }
    if (type_implements(type, ABUT_METHOD_ID) && type->self_size < sizeof(abut_method))
        return abut_format("the struct of %s must start with an abut_method", type->name);
    return NULL;
}

static const char *fault_of(const abut_plugin *plugin)
{
    const char *fault = plugin->name ? NULL : "it has no name";
    for (const abut_component_type *const *type = plugin->components; !fault && type && *type; type++)
        fault = fault_of_type(*type);
    for (const abut_intersector *cell = plugin->intersectors; !fault && cell && cell->shape_a; cell++)
        if (!cell->shape_b)
            fault = abut_format("an intersector for %s names no second shape", cell->shape_a);
    return fault;
}

void registry_add(abut_context *context, const abut_plugin *plugin, const char *stem, const char *file)
{
    const char *fault = fault_of(plugin);
    if (fault) {
        abut_log(context, ABUT_ERROR, file, 0, "the plugin '%s' is malformed: %s", stem, fault);
        context->failed = true;
        return;
    }
    ABUT_PUSH(context->registry->modules, (module){plugin, stem});
    for (const abut_component_type *const *type = plugin->components; type && *type; type++) {
        if (abut_type_find(context, (*type)->name))
            continue;
        attribute_list attributes = {0};
        flatten(&attributes, (*type)->attributes, 0);
        ABUT_PUSH(context->registry->types, (abut_type_info){*type, plugin->name, attributes.at, attributes.count});
        add_names(context, (*type)->name);
        add_names(context, (*type)->aliases);
        add_names(context, (*type)->old_names);
    }
}

const abut_type_info *abut_types(const abut_context *context, size_t *count)
{
    *count = context->registry->types.count;
    return context->registry->types.at;
}

const abut_type_info *abut_type_find(const abut_context *context, const char *name)
{
    const uint32_t index = abut_hash_map_get(&context->registry->type_by_name, name_key(abut_word_of(name)));
    return index == ABUT_NONE ? NULL : &context->registry->types.at[index];
}

const abut_type_info *abut_type_nearest(const abut_context *context, const char *name)
{
    guess search = guess_start(name, 1 + strlen(name) / 3);
    const abut_type_info *nearest = NULL;
    for (size_t i = 0; i < context->registry->types.count; i++) {
        const abut_component_type *type = context->registry->types.at[i].type;
        const char *const lists[] = {type->name, type->aliases, type->old_names};
        for (size_t k = 0; k < ABUT_COUNT(lists); k++)
            if (guess_among(&search, lists[k]))
                nearest = &context->registry->types.at[i];
    }
    return nearest;
}

const abut_type_info *registry_first(const abut_context *context, const char *interface_id, uint32_t flags)
{
    for (size_t i = 0; i < context->registry->types.count; i++) {
        const abut_component_type *type = context->registry->types.at[i].type;
        if (type_implements(type, interface_id) && (type->flags & flags) == flags)
            return &context->registry->types.at[i];
    }
    return NULL;
}

/* Scores a match: 2 for the shape's own name, 1 for a wildcard that accepts it, and otherwise too low to count. */
static int32_t score(const char *wanted, const abut_shape *shape)
{
    if (strcmp(wanted, shape->name) == 0)
        return 2;
    return strcmp(wanted, shape->support ? "*" : shape->nodes ? "*implicit" : "") == 0 ? 1 : -2;
}

/* The best of the intersectors that name this method and, with `open`, of those that serve all methods. */
static abut_cell best_cell(const abut_context *context, const char *method, bool open, const abut_shape *a,
                           const abut_shape *b)
{
    abut_cell best = {0};
    int32_t best_score = 0;
    for (size_t m = 0; m < context->registry->modules.count; m++) {
        const abut_plugin *plugin = context->registry->modules.at[m].plugin;
        for (const abut_intersector *cell = plugin->intersectors; cell && cell->shape_a; cell++) {
            if (cell->methods ? !abut_word_among(abut_word_of(method), cell->methods) : !open)
                continue;
            const int32_t straight = score(cell->shape_a, a) + score(cell->shape_b, b);
            const int32_t swapped = score(cell->shape_a, b) + score(cell->shape_b, a);
            if (straight > best_score || swapped > best_score) {
                best = (abut_cell){cell, plugin->name, swapped > straight};
                best_score = swapped > straight ? swapped : straight;
            }
        }
    }
    return best;
}

abut_cell abut_cell_find(const abut_context *context, const abut_component_type *method, const abut_shape *a,
                         const abut_shape *b)
{
    const abut_method_base *base = method->functions;
    const abut_cell cell = best_cell(context, method->name, !base, a, b);
    return cell.intersector || !base ? cell : best_cell(context, base->name, true, a, b);
}
