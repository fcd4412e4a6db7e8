/* Logs a scene's errors and warnings, without repeats and up to a limit. */
#include "world/world.h"

enum { ERRORS_SHOWN = 100, WARNINGS_SHOWN = 1000 };

ABUT_PRINTF(5, 0)
static void emit(abut_scene *scene, abut_severity severity, location where, const char *subject, const char *format,
                 va_list arguments)
{
    if (severity == ABUT_ERROR && scene->status == ABUT_OK)
        scene->status = ABUT_ERR_INPUT;
    char *text = abut_format_list(format, arguments);
    const uint64_t key = abut_hash(abut_hash(where.line, where.file, strlen(where.file)), text, strlen(text));
    abut_hash_map *known = severity == ABUT_ERROR ? &scene->logged_errors : &scene->said;
    const uint32_t count = (uint32_t)known->count;
    size_t *shown = severity == ABUT_ERROR ? &scene->errors : &scene->warnings;
    const size_t limit = severity == ABUT_ERROR ? ERRORS_SHOWN : WARNINGS_SHOWN;
    if (*shown <= limit && abut_hash_map_add(known, key, count) == count) {
        if (++*shown <= limit)
            abut_log(scene->context, severity, where.file, where.line, "%s%s%s", subject, *subject ? ": " : "", text);
        else
            abut_log(scene->context, severity, where.file, where.line,
                     "there are more than these %zu; mend them to see the rest", limit);
    }
    abut_free(text);
    if (scene->errors > ERRORS_SHOWN) /* finding each error's remedy may take as long as reading the scene */
        heap_abort();
}

bool report_error(abut_scene *scene, location where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit(scene, ABUT_ERROR, where, "", format, arguments);
    va_end(arguments);
    return false;
}

void report_warning(abut_scene *scene, location where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit(scene, ABUT_WARNING, where, "", format, arguments);
    va_end(arguments);
}

location location_of(const component_record *record, const char *attribute)
{
    const uint32_t index = attribute ? attribute_find(record->info, abut_word_of(attribute)) : ABUT_NONE;
    return index != ABUT_NONE && record->given[index] ? record->given[index]->where : record->source->where;
}

bool abut_error(const abut_component *component, const char *attribute, const char *format, ...)
{
    const component_record *record = record_of(component);
    va_list arguments;
    va_start(arguments, format);
    emit(component->scene, ABUT_ERROR, location_of(record, attribute), record->source->tag, format, arguments);
    va_end(arguments);
    return false;
}

void abut_warn(const abut_component *component, const char *attribute, const char *format, ...)
{
    const component_record *record = record_of(component);
    va_list arguments;
    va_start(arguments, format);
    emit(component->scene, ABUT_WARNING, location_of(record, attribute), record->source->tag, format, arguments);
    va_end(arguments);
}

abut_status errors_forget(abut_scene *scene, abut_status of_call)
{
    const abut_status status = of_call == ABUT_ERR_MEMORY || scene->status == ABUT_OK ? of_call : scene->status;
    if (scene->logged_errors.count > 0)
        memset(scene->logged_errors.slots, 0, scene->logged_errors.capacity * sizeof *scene->logged_errors.slots);
    scene->logged_errors.count = scene->errors = 0;
    scene->status = ABUT_OK;
    return status;
}
