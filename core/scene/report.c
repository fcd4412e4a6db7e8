/* Messages about a scene. */
#include "scene/scene.h"

#include <abut/detection.h>
#include <abut/dynamics.h>

#include <string.h>

enum { ERRORS_SHOWN = 100, WARNINGS_SHOWN = 1000 };

static void say(abut_scene *scene, abut_severity severity, place where, const char *subject, const char *format,
                va_list arguments) ABUT_PRINTF(5, 0);

static void say(abut_scene *scene, abut_severity severity, place where, const char *subject, const char *format,
                va_list arguments)
{
    if (severity == ABUT_ERROR && scene->status == ABUT_OK)
        scene->status = ABUT_ERR_INPUT;
    char *text = abut_format_list(format, arguments);
    const uint64_t key = abut_hash(abut_hash(where.line, where.file, strlen(where.file)), text, strlen(text));
    const uint32_t count = (uint32_t)scene->said.count;
    size_t *said = severity == ABUT_ERROR ? &scene->errors : &scene->warnings;
    const size_t most = severity == ABUT_ERROR ? ERRORS_SHOWN : WARNINGS_SHOWN;
    if (*said <= most && abut_table_add(&scene->said, key, count) == count) {
        if (++*said <= most)
            abut_log(scene->context, severity, where.file, where.line, "%s%s%s", subject, *subject ? ": " : "", text);
        else
            abut_log(scene->context, severity, where.file, where.line,
                     "there are more than these %zu; mend them to see the rest", most);
    }
    abut_free(text);
    if (scene->errors > ERRORS_SHOWN) /* seeking each one's remedy may take as long as reading the scene */
        heap_give_up();
}

bool report_error(abut_scene *scene, place where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(scene, ABUT_ERROR, where, "", format, arguments);
    va_end(arguments);
    return false;
}

void report_warning(abut_scene *scene, place where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(scene, ABUT_WARNING, where, "", format, arguments);
    va_end(arguments);
}

place place_of(const part *holder, const char *attribute)
{
    const uint32_t index = attribute ? attribute_find(holder->offer, abut_word_of(attribute)) : ABUT_NONE;
    return index != ABUT_NONE && holder->given[index] ? holder->given[index]->where : holder->source->where;
}

bool abut_error(const abut_component *component, const char *attribute, const char *format, ...)
{
    const part *holder = part_of(component);
    va_list arguments;
    va_start(arguments, format);
    say(component->scene, ABUT_ERROR, place_of(holder, attribute), holder->source->tag, format, arguments);
    va_end(arguments);
    return false;
}

void abut_warn(const abut_component *component, const char *attribute, const char *format, ...)
{
    const part *holder = part_of(component);
    va_list arguments;
    va_start(arguments, format);
    say(component->scene, ABUT_WARNING, place_of(holder, attribute), holder->source->tag, format, arguments);
    va_end(arguments);
}

bool abut_text_error(const abut_text *text, const char *format, ...)
{
    const place named = part_of(text->reader)->source->where;
    va_list arguments;
    va_start(arguments, format);
    const char *fault = abut_format_list(format, arguments);
    va_end(arguments);
    return report_error(text->reader->scene, (place){text->path, text->line}, "%s (read for %s:%zu)", fault, named.file,
                        named.line);
}

bool report_missing_stages(abut_scene *scene, place where)
{
    static const struct {
        const char *interface_id, *name;
    } stages[] = {
        {ABUT_LOOP_ID, "animation loop"},
        {ABUT_STATE_ID, "mechanical state"},
        {ABUT_SHAPE_ID, "collision model"},
        {ABUT_BROAD_PHASE_ID, "broad phase"},
        {ABUT_NARROW_PHASE_ID, "narrow phase"},
        {ABUT_METHOD_ID, "intersection method"},
        {ABUT_CONTACT_MANAGER_ID, "contact manager"},
        {ABUT_RESPONSE_ID, "contact response"},
        {ABUT_GROUP_MANAGER_ID, "collision group manager"},
        {ABUT_INTEGRATOR_ID, "integrator"},
    };
    strings missing = {0};
    for (size_t i = 0; i < ABUT_COUNT(stages); i++)
        if (!registry_first(scene->context, stages[i].interface_id, 0))
            ABUT_PUSH(missing, stages[i].name);
    return missing.count == 0 ||
           report_error(scene, where,
                        "no plugin provides these stages: %s. Plugins were sought in %s; install them there, or name "
                        "their folder with --plugins or ABUT_PLUGIN_PATH",
                        strings_join(&missing, ", "), strings_join(&scene->context->plugin_folders, ", "));
}
