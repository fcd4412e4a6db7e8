/* Links: "@path" for a component, "@path.field" for a copy of its value, and src="@path" for all that it shares. */
#include "scene/scene.h"

#include <string.h>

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
static part *earlier_component(const part *from, abut_word step, const char **fault)
{
    int64_t offset = 0;
    if (step.length > 2 && step.at[step.length - 1] == ']' &&
        abut_word_integer((abut_word){step.at + 1, step.length - 2}, &offset) && offset < 0 &&
        (uint64_t)-offset <= from->position)
        return part_of(from->component.node->components.at[from->position - (size_t)-offset]);
    *fault =
        abut_format("%zu components come before this one in its node; count back from it, as in [-1]", from->position);
    return NULL;
}

static part *take_step(const part *at, abut_word step, bool first, const char **fault)
{
    const abut_node *node = at->component.node;
    const bool at_node = at->component.type == &node_type;
    if (step.length == 0 || abut_word_is(step, "."))
        return part_of(&at->component);
    if (abut_word_is(step, "..")) {
        const abut_node *above = at_node ? node->parent : node;
        *fault = "the root has no parent; remove a '..'";
        return above ? branch_of(above)->self : NULL;
    }
    if (!at_node) {
        *fault =
            abut_format("'%s' is a component and holds no others; write its field after a dot", at->component.name);
        return NULL;
    }
    for (const abut_node *holder = node; holder; holder = first ? holder->parent : NULL) {
        part *found = graph_named(at->component.scene, holder, step);
        if (found)
            return found;
    }
    *fault = no_such_name(node, step, first && node != &at->component.scene->root->node);
    return NULL;
}

part *link_follow(const part *from, abut_word path, const char **fault)
{
    const bool absolute = path.length > 0 && path.at[0] == '/';
    part *at = absolute ? from->component.scene->root->self : branch_of(from->component.node)->self;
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

static bool refuse(const part *holder, const setting *link, const char *fault)
{
    return report_error(holder->component.scene, link->where, "%s: the link %s=\"%.200s\" is dead: %s",
                        holder->source->tag, link->name, link->value, fault);
}

static bool link_component(part *holder, const abut_attribute *attribute, const setting *link)
{
    const char *path = link->value, *fault = NULL;
    if (strcmp(path, "") == 0 || strcmp(path, "@") == 0)
        return true;
    /* A path of 2015 has no @, and starts at the component instead of its node. */
    path += path[0] == '@' ? 1 : starts_with(path, "..") ? 1 : 0;
    const part *target = link_follow(holder, abut_word_of(path), &fault);
    if (!target)
        return refuse(holder, link, fault);

    abut_component *found = &part_of(&target->component)->component;
    if (found->type == &node_type)
        found = abut_find(found->node, attribute->choices, ABUT_UP);
    if (found && part_of(found)->phase == FAILED)
        return false;
    if (!found || !abut_implements(found, attribute->choices))
        return refuse(holder, link,
                      abut_format("it ends at a %s; point it to this: %s", target->source->tag, attribute->help));
    *(abut_component **)((char *)holder->component.self + attribute->offset) = found;
    return true;
}

static bool can_supply(const part *holder, const setting *link, part *source)
{
    if (source->component.type->flags & ABUT_DISPLAY)
        return refuse(holder, link, "it ends at a component for display, which Abut does not read; link to a loader");
    if (!source->component.node->active && source->component.type != &node_type && holder->component.node->active)
        return refuse(holder, link, "it ends in a node that is not activated; activate it, or link elsewhere");
    return abut_ready(&source->component);
}

static bool link_value(part *holder, const abut_attribute *attribute, const setting *link)
{
    abut_word path, field;
    const char *fault = NULL;
    if (!link_split(abut_word_of(link->value + 1), &path, &field))
        return refuse(holder, link, abut_format("it names no field; write it as @component.%s", attribute->name));
    part *source = link_follow(holder, path, &fault);
    if (!source)
        return refuse(holder, link, fault);
    if (!can_supply(holder, link, source))
        return false;

    const uint32_t index = attribute_find(source->offer, field);
    if (source == holder && index != ABUT_NONE && &source->offer->attributes[index] == attribute)
        return refuse(holder, link, "it leads back to itself; link to another component, or write the value out");
    if (index != ABUT_NONE)
        return value_copy(holder, attribute, link, source, &source->offer->attributes[index]);
    guess search = guess_start(word_copy(field), 1 + field.length / 3);
    for (size_t i = 0; i < source->offer->attribute_count; i++)
        guess_among(&search, source->offer->attributes[i].name);
    return refuse(holder, link,
                  abut_format("%s has no field '%.*s'%s", source->source->tag, ABUT_WORD(field),
                              guess_remedy(&search, "; `abut describe` lists those that it has")));
}

static bool is_empty_list(const part *source, const abut_attribute *attribute)
{
    const void *field = (const char *)source->component.self + attribute->offset;
    return (attribute->value == ABUT_REALS && ((const abut_reals *)field)->count == 0) ||
           (attribute->value == ABUT_POINTS && ((const abut_points *)field)->count == 0) ||
           (attribute->value == ABUT_INDICES && ((const abut_indices *)field)->count == 0);
}

static bool link_source(part *holder, const setting *link)
{
    const char *fault = NULL;
    if (strcmp(link->value, "@") == 0 || strcmp(link->value, "") == 0)
        return true;
    if (link->value[0] != '@')
        return refuse(holder, link, "it must start with @");
    part *source = link_follow(holder, abut_word_of(link->value + 1), &fault);
    if (!source)
        return refuse(holder, link, fault);
    if (!can_supply(holder, link, source))
        return false;

    size_t matches = 0;
    bool done = true;
    for (size_t i = 0; i < source->offer->attribute_count; i++) {
        const abut_attribute *offered = &source->offer->attributes[i];
        const uint32_t index = attribute_find(holder->offer, abut_word_of(offered->name));
        if (!(offered->flags & ABUT_SHARED) || index == ABUT_NONE)
            continue;
        matches++;
        if (holder->given[index] || is_empty_list(source, offered))
            continue;
        holder->given[index] = abut_copy(&(setting){offered->name, link->value, link->where}, 1, sizeof(setting));
        done &= value_copy(holder, &holder->offer->attributes[index], holder->given[index], source, offered);
    }
    if (matches == 0)
        report_warning(holder->component.scene, link->where,
                       "%s: src has no effect, since %s offers nothing that it "
                       "takes; name a loader, or remove it",
                       holder->source->tag, source->source->tag);
    return done;
}

bool links_resolve(part *holder)
{
    holder->linked = true;
    if (holder->component.type->flags & ABUT_DISPLAY)
        return true;
    bool done = true;
    for (size_t i = 0; i < holder->offer->attribute_count; i++) {
        const abut_attribute *attribute = &holder->offer->attributes[i];
        const setting *link = holder->given[i];
        if (link && is_link(attribute, link))
            done &= attribute->value == ABUT_LINK ? link_component(holder, attribute, link)
                                                  : link_value(holder, attribute, link);
    }
    const setting *source = element_setting(holder->source, "src");
    return (!source || link_source(holder, source)) && done;
}
