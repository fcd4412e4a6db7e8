/* Reads the numbers of a mesh file, as text or as bytes in either order. */
#include "numbers.h"

#include <ctype.h>

static const struct {
    size_t size;
    const char *names;
} types[NUMBER_TYPES] = {
    [I8] = {1, "char signed_char int8"},
    [U8] = {1, "uchar unsigned_char uint8"},
    [I16] = {2, "short int16"},
    [U16] = {2, "ushort unsigned_short uint16"},
    [I32] = {4, "int int32 vtktypeint32 vtkidtype"},
    [U32] = {4, "uint unsigned_int uint32 vtktypeuint32"},
    [I64] = {8, "long int64 vtktypeint64"},
    [U64] = {8, "unsigned_long uint64 vtktypeuint64"},
    [F32] = {4, "float float32"},
    [F64] = {8, "double float64"},
};

bool source_error(const source *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = abut_format_list(format, arguments);
    va_end(arguments);
    if (!in->binary || in->decoded)
        return abut_text_error(in->text, "%s", message);
    abut_text cursor = *in->text;
    cursor.line = 0;
    return abut_text_error(&cursor, "at byte %zu: %s", (size_t)(cursor.at - cursor.begin), message);
}

bool number_type_named(const source *in, abut_word name, number_type *type)
{
    char lower[32] = {0};
    for (size_t k = 0; k < name.length && k + 1 < sizeof lower; k++)
        lower[k] = (char)tolower((unsigned char)name.at[k]);
    for (*type = I8; *type < NUMBER_TYPES; ++*type)
        if (abut_word_among(abut_word_of(lower), types[*type].names))
            return true;
    return source_error(in, "'%.*s' is no type of number; write one such as int, float or double", ABUT_WORD(name));
}

static bool report_end(const source *in, const char *what)
{
    return source_error(in, "the data ends where %s should be; correct the counts, or export the file again", what);
}

bool skip_numbers(const source *in, number_type type, size_t count, const char *what)
{
    abut_text *text = in->text;
    if (in->binary && count > (size_t)(text->end - text->at) / types[type].size)
        return report_end(in, what);
    text->at += in->binary ? count * types[type].size : 0;
    abut_word word;
    for (size_t k = 0; k < count && !in->binary; k++)
        if (!abut_text_any_word(text, &word))
            return report_end(in, what);
    return true;
}

static double decode(const uint8_t *bytes, number_type type, bool big_endian)
{
    const size_t size = types[type].size;
    uint64_t bits = 0;
    for (size_t k = 0; k < size; k++)
        bits = bits << 8U | bytes[big_endian ? k : size - 1 - k];
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    switch (type) {
    case I8:
        return (int8_t)bits;
    case I16:
        return (int16_t)bits;
    case I32:
        return (int32_t)bits;
    case I64:
        return (double)(int64_t)bits;
    case F32:
        return (double)narrow;
    case F64:
        return wide;
    default:
        return (double)bits;
    }
}

bool read_real(const source *in, number_type type, const char *what, double *value)
{
    abut_word word;
    const char *bytes = in->text->at;
    if (in->binary && !skip_numbers(in, type, 1, what))
        return false;
    if (in->binary)
        *value = decode((const uint8_t *)bytes, type, in->big_endian);
    else if (!abut_text_any_word(in->text, &word))
        return report_end(in, what);
    else if (!abut_word_real(word, value))
        return source_error(
            in, "'%.*s' stands where %s should be; write a number with a point for decimals, or correct the counts",
            ABUT_WORD(word), what);
    if (!(fabs(*value) <= ABUT_MAX_LENGTH))
        return source_error(in, "%s holds %g; write a number below %g", what, *value, ABUT_MAX_LENGTH);
    *value = type == F32 ? (double)(float)*value : *value;
    return true;
}

bool read_count(const source *in, number_type type, const char *what, size_t *value)
{
    double real = 0;
    if (!read_real(in, type, what, &real))
        return false;
    if (real < 0 || real != floor(real) || real > 0x1p53)
        return source_error(in, "%g stands where %s should be; write a whole number, 0 or more", real, what);
    *value = (size_t)real;
    return true;
}

bool read_index(const source *in, number_type type, size_t points, abut_indices *list)
{
    size_t index = 0;
    if (!read_count(in, type, "a corner", &index))
        return false;
    if (index >= points)
        return source_error(in, "this names point %zu, but there are %zu; count them from 0", index, points);
    ABUT_PUSH(*list, (uint32_t)index);
    return true;
}

bool read_point(const source *in, number_type type, abut_points *list)
{
    abut_vec3 point = {0};
    if (!read_real(in, type, "a point", &point.x) || !read_real(in, type, "a point", &point.y) ||
        !read_real(in, type, "a point", &point.z))
        return false;
    ABUT_PUSH(*list, point);
    return list->count <= ABUT_MAX_ELEMENTS ||
           source_error(in, "there are over %u points; use a coarser mesh", ABUT_MAX_ELEMENTS);
}
