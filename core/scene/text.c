/* Opens the files that components name, and walks their words. */
#include "scene/input.h"
#include "scene/scene.h"

#include <ctype.h>

bool abut_text_open(abut_text *text, const abut_component *reader, const char *attribute)
{
    const char *name = *(const char **)abut_field(reader, attribute, ABUT_TEXT), *tried = NULL;
    if (!*name)
        return abut_error(reader, attribute, "it names no file; add %s=\"FILE\"", attribute);
    const char *path = folders_find(reader->scene->context, place_of(part_of(reader), attribute).file, name, &tried);
    if (!path)
        return abut_error(reader, attribute, "cannot find '%s' in %s; correct the name, or add its folder with --data",
                          name, tried);
    size_t size = 0;
    const char *bytes = input_read(path, &size);
    if (!bytes)
        return abut_error(reader, attribute, "cannot read %s: %s", path, input_fault());
    inputs_enrol(reader->scene, path);
    part_of(reader)->files = lasting_hash(part_of(reader)->files, bytes, size);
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

static bool at_line_end(const abut_text *text)
{
    return text->at == text->end || *text->at == '\n' || (*text->at == '\r' && text->at[1] != '\n');
}

bool abut_text_word(abut_text *text, abut_word *word)
{
    while (!at_line_end(text) && isspace((unsigned char)*text->at))
        text->at++;
    word->at = text->at;
    while (text->at < text->end && !isspace((unsigned char)*text->at))
        text->at++;
    word->length = (size_t)(text->at - word->at);
    return word->length > 0;
}

void abut_text_skip_line(abut_text *text)
{
    while (!at_line_end(text))
        text->at++;
    if (text->at < text->end) {
        text->at++;
        text->line++;
    }
}

bool abut_text_any_word(abut_text *text, abut_word *word)
{
    while (!abut_text_word(text, word) && text->at < text->end)
        abut_text_skip_line(text);
    return word->length > 0;
}

bool abut_text_reals(abut_text *text, double *values, size_t count, const char *what)
{
    for (size_t i = 0; i < count; i++) {
        abut_word word;
        if (!abut_text_word(text, &word))
            return abut_text_error(text, "%s has %zu numbers; write %zu", what, i, count);
        if (!abut_word_real(word, &values[i]) || fabs(values[i]) > ABUT_FARTHEST)
            return abut_text_error(text, "%s holds '%.*s'; write a number below %g, with a point for decimals", what,
                                   ABUT_WORD(word), ABUT_FARTHEST);
    }
    return true;
}
