/* Links: "@path" for a component, "@path.field" for a copy of its value, and src="@path" for all that it shares. */
#include "scene/scene.h"

bool is_link(const abut_attribute *attribute, const setting *from)
{
    return attribute->value == ABUT_LINK || (attribute->value != ABUT_UNSUPPORTED && from->value[0] == '@');
}

bool link_split(abut_word link, abut_word *path, abut_word *field)
{
    size_t at = link.length;
    while (at > 0 && link.at[at - 1] != '.' && link.at[at - 1] != '/')
        at--;
    if (at == 0 || at == link.length || link.at[at - 1] != '.')
        return false;
    *path = (abut_word){link.at, at - 1};
    *field = (abut_word){link.at + at, link.length - at};
    return true;
}

static const char *no_such_name(const abut_node *node, abut_word name, bool upwards)
{
    const char *where = abut_format("%s%s", abut_node_path(node), upwards ? " or above it" : "");
    guess search = guess_start(word_copy(name), 1 + name.length / 3);
    for (const abut_node *at = node; at; at = upwards ? at->parent : NULL) {
        for (size_t i = 0; i < at->children.count; i++)
            guess_among(&search, at->children.at[i]->name);
        for (size_t i = 0; i < at->components.count; i++)
            guess_among(&search, at->components.at[i]->name);
    }
    return abut_format("nothing is named '%.*s' in %s%s", ABUT_WORD(name), where,
                       guess_remedy(&search, "; correct the path, or give the target that name"));
}

/* "[-k]" is the k-th component before this one. */
static component_record *earlier_component(const component_record *from, abut_word step, const char **fault)
{
    int64_t offset = 0;
    if (step.length > 2 && step.at[step.length - 1] == ']' &&
        abut_word_integer((abut_word){step.at + 1, step.length - 2}, &offset) && offset < 0 &&
        (uint64_t)-offset <= from->position)
        return record_of(from->component.node->components.at[from->position - (size_t)-offset]);
    *fault =
        abut_format("%zu components come before this one in its node; count back from it, as in [-1]", from->position);
    return NULL;
}

static component_record *take_step(const component_record *at, abut_word step, bool first, const char **fault)
{
    const abut_node *node = at->component.node;
    const bool at_node = at->component.type == &node_type;
    if (step.length == 0 || abut_word_is(step, "."))
        return record_of(&at->component);
    if (abut_word_is(step, "..")) {
        const abut_node *above = at_node ? node->parent : node;
        *fault = "the root has no parent; remove a '..'";
        return above ? node_record_of(above)->self : NULL;
    }
    if (!at_node) {
        *fault =
            abut_format("'%s' is a component and holds no others; write its field after a dot", at->component.name);
        return NULL;
    }
    for (const abut_node *scope = node; scope; scope = first ? scope->parent : NULL) {
        component_record *found = graph_named(at->component.scene, scope, step);
        if (found)
            return found;
    }
    *fault = no_such_name(node, step, first && node != &at->component.scene->root->node);
    return NULL;
}

component_record *link_follow(const component_record *from, abut_word path, const char **fault)
{
    const bool absolute = path.length > 0 && path.at[0] == '/';
    component_record *at = absolute ? from->component.scene->root->self : node_record_of(from->component.node)->self;
    const char *end = path.at + path.length;
    for (const char *cursor = path.at; at && cursor < end;) {
        const char *slash = memchr(cursor, '/', (size_t)(end - cursor));
        const abut_word step = {cursor, (size_t)((slash ? slash : end) - cursor)};
        const bool first = cursor == path.at;
        at = first && cursor[0] == '[' ? earlier_component(from, step, fault) : take_step(at, step, first, fault);
        cursor += step.length + (slash != NULL);
    }
    return at;
}

static bool refuse(const component_record *record, const setting *link, const char *fault)
{
    return report_error(record->component.scene, link->where, "%s: the link %s=\"%.200s\" is dead: %s",
                        record->source->tag, link->name, link->value, fault);
}

static bool is_empty_link(const setting *link)
{
    return strcmp(link->value, "") == 0 || strcmp(link->value, "@") == 0;
}

/* The path of a link to a component. In the 2015 dialect it has no @, and starts at the component, not its node. */
static abut_word component_path(const setting *link)
{
    return abut_word_of(link->value + (link->value[0] == '@' || starts_with(link->value, "..")));
}

void links_enrol_filler(abut_component *component)
{
    component_record *record = record_of(component);
    for (size_t i = 0; i < record->info->attribute_count; i++) {
        const abut_attribute *attribute = &record->info->attributes[i];
        if (!(attribute->flags & ABUT_FILLS))
            continue;
        const setting *link = record->given[i];
        const char *fault = NULL;
        component_record *target = link && !is_empty_link(link) ? link_follow(record, component_path(link), &fault)
                                                                : node_record_of(component->node)->self;
        if (target && target->component.type == &node_type)
            target = record_of(abut_find(target->component.node, attribute->choices, ABUT_HERE));
        if (target && !target->filler && abut_implements(&target->component, attribute->choices))
            target->filler = record;
    }
}

/* The component that a link to a value or a `src` leads to, or NULL. */
static component_record *source_of(const component_record *record, const setting *link)
{
    abut_word path = abut_word_of(link->value + 1), field;
    const char *fault = NULL;
    const bool whole = strcmp(link->name, "src") == 0;
    return link->value[0] == '@' && path.length > 0 && (whole || link_split(path, &path, &field))
               ? link_follow(record, path, &fault)
               : NULL;
}

bool abut_reads_from(const abut_component *component, const abut_component *source)
{
    const uint32_t search = ++component->scene->loader->searches;
    ABUT_ARRAY(const component_record *) waiting = {0};
    ABUT_PUSH(waiting, record_of(component));
    bool found = false;
    while (waiting.count > 0 && !found) {
        const component_record *reader = waiting.at[--waiting.count];
        for (size_t k = 0; k < reader->source->settings.count; k++) {
            component_record *next = source_of(reader, &reader->source->settings.at[k]);
            found |= next == record_of(source);
            if (next && next->search != search) {
                next->search = search;
                ABUT_PUSH(waiting, next);
            }
        }
    }
    abut_free((void *)waiting.at);
    return found;
}

static bool link_component(component_record *record, const abut_attribute *attribute, const setting *link)
{
    const char *fault = NULL;
    if (is_empty_link(link))
        return true;
    const component_record *target = link_follow(record, component_path(link), &fault);
    if (!target)
        return refuse(record, link, fault);

    abut_component *found = &record_of(&target->component)->component;
    if (found->type == &node_type)
        found = abut_find(found->node, attribute->choices, ABUT_UP);
    if (found && record_of(found)->phase == FAILED)
        return false;
    if (!found || !abut_implements(found, attribute->choices))
        return refuse(record, link,
                      abut_format("it ends at a %s; point it to this: %s", target->source->tag, attribute->help));
    dependency_note(found, true);
    *(abut_component **)((char *)record->component.self + attribute->offset) = found;
    return true;
}

/* Follows a link to the component that supplies values, and initialises that. NULL after an error. */
static component_record *find_supplier(const component_record *record, const setting *link, abut_word path)
{
    const char *fault = NULL;
    component_record *source = link_follow(record, path, &fault);
    if (!source)
        refuse(record, link, fault);
    else if (source->component.type->flags & ABUT_DISPLAY)
        refuse(record, link, "it ends at a component for display, which Abut does not read; link to a loader");
    else if (!source->component.node->active && source->component.type != &node_type && record->component.node->active)
        refuse(record, link, "it ends in a node that is not activated; activate it, or link elsewhere");
    else if (abut_ready(&source->component))
        return source;
    return NULL;
}

/* Whether an attribute has its value yet. A component whose init is still running, further up the chain of
 * dependencies, has only the values that the scene writes out and those that its links have already brought. */
static bool has_value(const component_record *source, size_t index)
{
    const abut_attribute *attribute = &source->info->attributes[index];
    const setting *given = source->given[index];
    if (source->phase != STARTING)
        return true;
    if (attribute->flags & ABUT_RESULT)
        return false;
    return given ? !is_link(attribute, given) || index < source->followed : attribute->initial != NULL;
}

static bool refuse_cycle(const component_record *record, const setting *link, const component_record *source)
{
    return refuse(record, link,
                  abut_format("%s cannot make that value, since it waits for this component; write the value out, or "
                              "link one of them to a loader",
                              abut_path(&source->component)));
}

static bool link_value(component_record *record, const abut_attribute *attribute, const setting *link)
{
    abut_word path, field;
    if (!link_split(abut_word_of(link->value + 1), &path, &field))
        return refuse(record, link, abut_format("it names no field; write it as @component.%s", attribute->name));
    const component_record *source = find_supplier(record, link, path);
    if (!source)
        return false;

    const uint32_t index = attribute_find(source->info, field);
    if (source == record && index != ABUT_NONE && &source->info->attributes[index] == attribute)
        return refuse(record, link, "it leads back to itself; link to another component, or write the value out");
    if (index != ABUT_NONE && !has_value(source, index))
        return refuse_cycle(record, link, source);
    if (index != ABUT_NONE)
        return value_copy(record, attribute, link, source, &source->info->attributes[index]);
    guess search = guess_start(word_copy(field), 1 + field.length / 3);
    for (size_t i = 0; i < source->info->attribute_count; i++)
        guess_among(&search, source->info->attributes[i].name);
    return refuse(record, link,
                  abut_format("%s has no field '%.*s'%s", source->source->tag, ABUT_WORD(field),
                              guess_remedy(&search, "; `abut describe` lists those that it has")));
}

static bool is_empty_list(const component_record *source, const abut_attribute *attribute)
{
    const void *field = (const char *)source->component.self + attribute->offset;
    return (attribute->value == ABUT_REALS && ((const abut_reals *)field)->count == 0) ||
           (attribute->value == ABUT_POINTS && ((const abut_points *)field)->count == 0) ||
           (attribute->value == ABUT_INDICES && ((const abut_indices *)field)->count == 0);
}

static bool link_source(component_record *record, const setting *link)
{
    if (is_empty_link(link))
        return true;
    if (link->value[0] != '@')
        return refuse(record, link, "it must start with @");
    const component_record *source = find_supplier(record, link, abut_word_of(link->value + 1));
    if (!source)
        return false;

    size_t matches = 0, available = 0;
    bool done = true;
    for (size_t i = 0; i < source->info->attribute_count; i++) {
        const abut_attribute *offered = &source->info->attributes[i];
        const uint32_t index = attribute_find(record->info, abut_word_of(offered->name));
        if (!(offered->flags & ABUT_SHARED) || index == ABUT_NONE)
            continue;
        matches++;
        available += has_value(source, i);
        if (record->given[index] || is_empty_list(source, offered))
            continue;
        record->given[index] = abut_copy(&(setting){offered->name, link->value, link->where}, 1, sizeof(setting));
        done &= value_copy(record, &record->info->attributes[index], record->given[index], source, offered);
    }
    if (matches > 0 && available == 0)
        return refuse_cycle(record, link, source);
    if (matches == 0)
        report_warning(record->component.scene, link->where,
                       "%s: src has no effect, since %s offers nothing that it takes; name a loader, or remove it",
                       record->source->tag, source->source->tag);
    return done;
}

bool links_resolve(component_record *record)
{
    record->linked = true;
    if (record->component.type->flags & ABUT_DISPLAY)
        return true;
    bool done = true;
    for (size_t i = 0; i < record->info->attribute_count; i++) {
        const abut_attribute *attribute = &record->info->attributes[i];
        const setting *link = record->given[i];
        if (link && is_link(attribute, link))
            done &= attribute->value == ABUT_LINK ? link_component(record, attribute, link)
                                                  : link_value(record, attribute, link);
        record->followed = i + 1;
    }
    const setting *source = element_setting(record->source, "src");
    return (!source || link_source(record, source)) && done;
}
