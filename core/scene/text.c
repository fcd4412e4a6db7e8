/* Opens the files that components name, and walks their words. */
#include "scene/scene.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define LARGEST_FILE ((size_t)4 << 30U)

static char *read_whole(const char *path, size_t *size)
{
    struct stat kind;
    if (stat(path, &kind) != 0)
        return NULL;
    if ((size_t)kind.st_size > LARGEST_FILE) {
        errno = EFBIG;
        return NULL;
    }
    char *bytes = ABUT_SCRATCH(char, (size_t)kind.st_size + 1);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return NULL;
    *size = fread(bytes, 1, (size_t)kind.st_size, file);
    bytes[*size] = '\0';
    const bool failed = ferror(file);
    fclose(file);
    return failed ? NULL : bytes;
}

static char *from_utf16(char *bytes, size_t *size)
{
    size_t room = 2 * *size;
    char *converted = ABUT_SCRATCH(char, room + 1), *end = converted;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return NULL;
    const bool failed = iconv(converter, &bytes, size, &end, &room) == (size_t)-1;
    iconv_close(converter);
    *end = '\0';
    *size = (size_t)(end - converted);
    return failed ? NULL : converted;
}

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
    char *bytes = read_whole(path, &size);
    if (bytes && (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff")))
        bytes = from_utf16(bytes, &size);
    if (!bytes)
        return abut_error(reader, attribute, "cannot read %s: %s; check the file", path, strerror(errno));
    const char *begin = bytes + (starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0);
    if (reader->scene->context->checkpoints)
        part_of(reader)->files = lasting_hash(part_of(reader)->files, begin, (size_t)(bytes + size - begin));
    *text = (abut_text){reader, path, begin, begin, bytes + size, 1};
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
