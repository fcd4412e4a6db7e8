/* Opens the files that components name. */
#include "scene/files/input.h"
#include "scene/scene.h"

bool abut_text_open(abut_text *text, const abut_component *reader, const char *attribute)
{
    const char *name = *(const char **)abut_field(reader, attribute, ABUT_TEXT), *tried = NULL;
    if (!*name)
        return abut_error(reader, attribute, "it names no file; add %s=\"FILE\"", attribute);
    const char *path =
        folders_find(reader->scene->context, location_of(record_of(reader), attribute).file, name, &tried);
    if (!path)
        return abut_error(reader, attribute, "cannot find '%s' in %s; correct the name, or add its folder with --data",
                          name, tried);
    size_t size = 0;
    const char *bytes = input_read(path, &size);
    if (!bytes)
        return abut_error(reader, attribute, "cannot read %s: %s", path, input_fault());
    inputs_enrol(reader->scene, path);
    record_of(reader)->files = stable_hash(record_of(reader)->files, bytes, size);
    *text = (abut_text){reader, path, bytes, bytes, bytes + size, 1};
    return true;
}

bool abut_text_decode(abut_text *text)
{
    size_t size = (size_t)(text->end - text->at);
    const char *decoded = input_decode(text->at, &size, NULL);
    if (!decoded)
        return abut_text_error(text, "%s", input_fault());
    *text = (abut_text){text->reader, text->path, decoded, decoded, decoded + size, text->line};
    return true;
}

bool abut_text_error(const abut_text *text, const char *format, ...)
{
    const location named = record_of(text->reader)->source->where;
    va_list arguments;
    va_start(arguments, format);
    const char *fault = abut_format_list(format, arguments);
    va_end(arguments);
    return report_error(text->reader->scene, (location){text->path, text->line}, "%s (read for %s:%zu)", fault,
                        named.file, named.line);
}
