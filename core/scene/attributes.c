/* Matches what a scene writes to a component's table of attributes. */
#include "scene/scene.h"

#include <ctype.h>
#include <string.h>

#define OVERRIDE_SOURCE "--set"

bool is_for_display(const char *name)
{
    return abut_word_among(abut_word_of(name), "color verbose printLog") || starts_with(name, "show") ||
           starts_with(name, "draw") || starts_with(name, "display");
}

static bool passes_quietly(const abut_component *component, const char *name)
{
    const abut_component_type *type = component->type;
    if (type->declares && abut_word_among(abut_word_of(name), abut_written(component, type->declares)))
        return true;
    return abut_word_among(abut_word_of(name), ABUT_COMMON_ATTRIBUTES) ||
           abut_word_among(abut_word_of(name), type->quiet) || is_for_display(name);
}

static void report_unknown(component_record *holder, const setting *stray, bool strict)
{
    const size_t length = strlen(stray->name);
    /* Among many attributes, any short name is one letter from some other. */
    const bool too_short = length < 4 && holder->offer->attribute_count > 4;
    guess search = guess_start(stray->name, too_short ? 0 : length < 8 ? 1 : 2);
    for (size_t i = 0; i < holder->offer->attribute_count; i++) {
        const abut_attribute *attribute = &holder->offer->attributes[i];
        if (!holder->given[i]) {
            guess_among(&search, attribute->name);
            guess_among(&search, attribute->aliases);
        }
    }
    static const char *const common[] = {"name", "template", "src"};
    for (size_t i = 0; i < ABUT_COUNT(common); i++)
        if (!element_setting(holder->source, common[i]))
            guess_among(&search, common[i]);

    abut_scene *scene = holder->component.scene;
    const char *listing = abut_format("; `abut describe %s` lists those that it has", holder->offer->type->name);
    if (search.best.at || strict) {
        report_error(scene, stray->where, "%s has no attribute '%s'%s", holder->source->tag, stray->name,
                     guess_remedy(&search, listing));
        holder->phase = FAILED;
    } else {
        report_warning(scene, stray->where, "%s has no attribute '%s', so it is ignored%s", holder->source->tag,
                       stray->name, listing);
    }
}

bool is_override(const setting *given)
{
    return given->where.line == 0;
}

/* Real scenes carry stale attributes. But these are never stale: an override, a response's parameter, and a property of
 * a material that no component of SOFA's ever had under that name. */
static bool must_count(const component_record *holder, const setting *given)
{
    return is_override(given) || abut_implements(&holder->component, ABUT_RESPONSE_ID) ||
           abut_word_among(abut_word_of(given->name), "mu friction restitution density");
}

void attributes_match(component_record *holder)
{
    const abut_component_type *type = holder->offer->type;
    abut_scene *scene = holder->component.scene;
    if (type->flags & ABUT_DISPLAY || holder->phase == FAILED)
        return;
    const setting *settings = holder->source->settings.at;
    for (size_t i = 0; i < holder->source->settings.count; i++) {
        const abut_word name = abut_word_of(settings[i].name);
        const uint32_t index = attribute_find(holder->offer, name);
        if (index == ABUT_NONE)
            continue;
        if (holder->offer->attributes[index].flags & ABUT_RESULT)
            continue;
        const setting *earlier = holder->given[index];
        if (earlier && !is_override(&settings[i]))
            report_warning(scene, earlier->where, "'%s' has no effect, since '%s' sets the same thing; keep one",
                           earlier->name, settings[i].name);
        holder->given[index] = &settings[i];
    }
    for (size_t i = 0; i < holder->source->settings.count; i++)
        if (attribute_find(holder->offer, abut_word_of(settings[i].name)) == ABUT_NONE &&
            !passes_quietly(&holder->component, settings[i].name))
            report_unknown(holder, &settings[i], must_count(holder, &settings[i]));
}

void attributes_parse(component_record *holder)
{
    for (size_t i = 0; i < holder->offer->attribute_count; i++) {
        const abut_attribute *attribute = &holder->offer->attributes[i];
        const char *initial =
            dialect_takes_old_default(holder, attribute) ? attribute->old_initial : attribute->initial;
        const setting *given = holder->given[i],
                      fallback = {attribute->name, initial ? initial : "", holder->source->where};
        const bool written = given && !is_link(attribute, given);
        if ((written || initial || attribute->value == ABUT_TEXT) &&
            !value_parse(holder, attribute, written ? given : &fallback))
            holder->phase = FAILED;
    }
}

/* The component that the last step of a path names by its type, as the scene spells that or by any other of its names,
 * and perhaps by a number from 1. NULL if there is none. */
static const component_record *find_by_type(const abut_scene *scene, abut_word path)
{
    const char *slash = memrchr(path.at, '/', path.length), *fault = NULL;
    const size_t start = slash ? (size_t)(slash - path.at) + 1 : 0;
    const component_record *holder = link_follow(scene->root->self, (abut_word){path.at, start}, &fault);
    abut_word type = {path.at + start, path.length - start};
    while (!abut_type_find(scene->context, word_copy(type)) && type.length > 0 &&
           isdigit((unsigned char)type.at[type.length - 1]))
        type.length--;
    const abut_type_info *offer = abut_type_find(scene->context, word_copy(type));
    int64_t number = 1;
    if (start + type.length < path.length)
        abut_word_integer((abut_word){type.at + type.length, path.length - start - type.length}, &number);
    const abut_components *beside =
        holder && holder->component.type == &node_type ? &holder->component.node->components : NULL;
    for (size_t k = 0; offer && beside && k < beside->count; k++)
        if (beside->at[k]->type == offer->type && --number == 0)
            return record_of(beside->at[k]);
    return NULL;
}

void attributes_override(abut_scene *scene, const char *assignment)
{
    const location where = {OVERRIDE_SOURCE, 0};
    const char *equals = strchr(assignment, '='), *fault = NULL;
    abut_word path, field;
    if (!equals || !link_split((abut_word){assignment, (size_t)(equals - assignment)}, &path, &field)) {
        report_error(scene, where, "'%s' is not of the form PATH.ATTRIBUTE=VALUE, such as /Box/mass.totalMass=2",
                     assignment);
        return;
    }
    const component_record *target = link_follow(scene->root->self, path, &fault);
    target = target ? target : find_by_type(scene, path);
    if (target)
        element_set(target->source, (setting){word_copy(field), abut_format("%s", equals + 1), where});
    else
        report_error(scene, where, "'%s' leads nowhere: %s", assignment, fault);
}

void attributes_forget_lists(const component_record *holder)
{
    for (size_t i = 0; i < holder->offer->attribute_count; i++) {
        const abut_value kind = holder->offer->attributes[i].value;
        setting *written = holder->given[i] ? element_setting(holder->source, holder->given[i]->name) : NULL;
        if (written && written->sole && (kind == ABUT_REALS || kind == ABUT_POINTS || kind == ABUT_INDICES)) {
            abut_free((void *)(uintptr_t)written->value); /* NOLINT(performance-no-int-to-ptr): it drops the const */
            *written = (setting){written->name, "", written->where};
        }
    }
}
