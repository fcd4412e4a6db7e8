/* Matches what a scene writes to a component's table of attributes. */
#include "scene/scene.h"

#include <ctype.h>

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

static void report_unknown(component_record *record, const setting *unknown, bool strict)
{
    const size_t length = strlen(unknown->name);
    /* Among many attributes, any short name is one letter from some other. */
    const bool too_short = length < 4 && record->info->attribute_count > 4;
    guess search = guess_start(unknown->name, too_short ? 0 : length < 8 ? 1 : 2);
    for (size_t i = 0; i < record->info->attribute_count; i++) {
        const abut_attribute *attribute = &record->info->attributes[i];
        if (!record->given[i]) {
            guess_among(&search, attribute->name);
            guess_among(&search, attribute->aliases);
        }
    }
    static const char *const common[] = {"name", "template", "src"};
    for (size_t i = 0; i < ABUT_COUNT(common); i++)
        if (!element_setting(record->source, common[i]))
            guess_among(&search, common[i]);

    abut_scene *scene = record->component.scene;
    const char *listing = abut_format("; `abut describe %s` lists those that it has", record->info->type->name);
    if (search.best.at || strict) {
        report_error(scene, unknown->where, "%s has no attribute '%s'%s", record->source->tag, unknown->name,
                     guess_remedy(&search, listing));
        record->phase = FAILED;
    } else {
        report_warning(scene, unknown->where, "%s has no attribute '%s', so it is ignored%s", record->source->tag,
                       unknown->name, listing);
    }
}

bool is_override(const setting *given)
{
    return given->where.line == 0;
}

/* Whether an unknown attribute is an error. Real scenes carry stale attributes, but these are never stale: an override,
 * a response's parameter, and a material property that no SOFA component ever had under that name. */
static bool is_strict(const component_record *record, const setting *given)
{
    return is_override(given) || abut_implements(&record->component, ABUT_RESPONSE_ID) ||
           abut_word_among(abut_word_of(given->name), "mu friction restitution density");
}

void attributes_match(component_record *record)
{
    const abut_component_type *type = record->info->type;
    abut_scene *scene = record->component.scene;
    if (type->flags & ABUT_DISPLAY || record->phase == FAILED)
        return;
    const setting *settings = record->source->settings.at;
    for (size_t i = 0; i < record->source->settings.count; i++) {
        const abut_word name = abut_word_of(settings[i].name);
        const uint32_t index = attribute_find(record->info, name);
        if (index == ABUT_NONE || record->info->attributes[index].flags & ABUT_RESULT)
            continue;
        const setting *earlier = record->given[index];
        if (earlier && !is_override(&settings[i]))
            report_warning(scene, earlier->where, "'%s' has no effect, since '%s' sets the same thing; keep one",
                           earlier->name, settings[i].name);
        record->given[index] = &settings[i];
    }
    for (size_t i = 0; i < record->source->settings.count; i++)
        if (attribute_find(record->info, abut_word_of(settings[i].name)) == ABUT_NONE &&
            !passes_quietly(&record->component, settings[i].name))
            report_unknown(record, &settings[i], is_strict(record, &settings[i]));
}

void attributes_parse(component_record *record)
{
    for (size_t i = 0; i < record->info->attribute_count; i++) {
        const abut_attribute *attr = &record->info->attributes[i];
        const char *initial = dialect_takes_old_default(record, attr) ? attr->old_initial : attr->initial;
        const setting *given = record->given[i], fallback = {attr->name, initial ? initial : "", record->source->where};
        const bool written = given && !is_link(attr, given);
        if ((written || initial || attr->value == ABUT_TEXT) && !value_parse(record, attr, written ? given : &fallback))
            record->phase = FAILED;
    }
}

/* Finds the component that a path's last step names by type (any of the type's names), optionally followed by an
 * ordinal from 1. NULL if there is none. */
static const component_record *find_by_type(const abut_scene *scene, abut_word path)
{
    const char *slash = memrchr(path.at, '/', path.length), *fault = NULL;
    const size_t start = slash ? (size_t)(slash - path.at) + 1 : 0;
    const component_record *record = link_follow(scene->root->self, (abut_word){path.at, start}, &fault);
    abut_word type = {path.at + start, path.length - start};
    while (!abut_type_find(scene->context, word_copy(type)) && type.length > 0 &&
           isdigit((unsigned char)type.at[type.length - 1]))
        type.length--;
    const abut_type_info *info = abut_type_find(scene->context, word_copy(type));
    int64_t number = 1;
    if (start + type.length < path.length)
        abut_word_integer((abut_word){type.at + type.length, path.length - start - type.length}, &number);
    const abut_components *beside =
        record && record->component.type == &node_type ? &record->component.node->components : NULL;
    for (size_t k = 0; info && beside && k < beside->count; k++)
        if (beside->at[k]->type == info->type && --number == 0)
            return record_of(beside->at[k]);
    return NULL;
}

void attributes_override(abut_scene *scene, const char *assignment, const component_record *only)
{
    const location where = {"--set", 0};
    const char *equals = strchr(assignment, '='), *fault = NULL;
    abut_word path, field;
    if (!equals || !link_split((abut_word){assignment, (size_t)(equals - assignment)}, &path, &field)) {
        report_error(scene, where, "'%s' is not of the form PATH.ATTRIBUTE=VALUE, such as /Box/mass.totalMass=2",
                     assignment);
        return;
    }
    const component_record *target = link_follow(scene->root->self, path, &fault);
    target = target ? target : find_by_type(scene, path);
    if (only && target != only)
        return;
    if (target)
        element_set(target->source, (setting){word_copy(field), abut_format("%s", equals + 1), where});
    else
        report_error(scene, where, "'%s' leads nowhere: %s", assignment, fault);
}

void attributes_forget_lists(const component_record *record)
{
    for (size_t i = 0; i < record->info->attribute_count; i++) {
        setting *written = record->given[i] ? element_setting(record->source, record->given[i]->name) : NULL;
        if (written && written->sole && value_is_list(record->info->attributes[i].value)) {
            abut_free((void *)(uintptr_t)written->value); /* NOLINT(performance-no-int-to-ptr): it drops the const */
            *written = (setting){written->name, "", written->where};
        }
    }
}
