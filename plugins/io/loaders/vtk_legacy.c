/* VTK's legacy format, up to version 5.1: polygonal data and unstructured grids, as text or in binary. */
#include "vtk.h"

#include <string.h>

typedef struct reading {
    source head, body; /* keywords and their counts are always text */
    abut_topology *mesh;
    vtk_cells cells;
} reading;

static void start_body(const reading *file)
{
    if (file->body.binary)
        abut_text_skip_line(file->body.text);
}

static bool read_type(const reading *file, number_type *type)
{
    abut_word word;
    abut_text_word(file->head.text, &word);
    if (!number_type_named(&file->head, word, type))
        return false;
    start_body(file);
    return true;
}

static bool next_is(const reading *file, const char *keyword)
{
    abut_text ahead = *file->head.text;
    abut_word word;
    const bool found = abut_text_any_word(&ahead, &word) && is_keyword(word, keyword);
    if (found)
        *file->head.text = ahead;
    return found;
}

/* It ends at an empty line. But each of the array's `width` components has a line for its name, even if that is empty.
 */
static void skip_metadata(const reading *file, size_t width)
{
    abut_text *text = file->head.text;
    abut_word word = {.length = next_is(file, "METADATA")};
    while (word.length > 0) {
        abut_text_skip_line(text);
        abut_text_word(text, &word);
        for (size_t k = 0; k < width && text->at < text->end && is_keyword(word, "COMPONENT_NAMES"); k++)
            abut_text_skip_line(text);
    }
}

static bool read_points(const reading *file)
{
    size_t count = 0;
    number_type type = F32;
    if (!read_whole(&file->head, I32, "the number of points", &count) || !read_type(file, &type))
        return false;
    for (size_t k = 0; k < count; k++)
        if (!read_point(&file->body, type, &file->mesh->points))
            return false;
    skip_metadata(file, 3);
    return true;
}

static bool read_corners(reading *file, number_type type, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (!read_index(&file->body, type, file->mesh->points.count, &file->cells.corners))
            return false;
    return true;
}

/* From version 5.1: offsets, which start with 0, and then corners. */
static bool read_two_arrays(reading *file, size_t offsets, size_t corners)
{
    number_type type = I64;
    if (!read_type(file, &type) || !read_past(&file->body, type, offsets > 0, "the first offset"))
        return false;
    for (size_t k = 1; k < offsets; k++)
        if (!vtk_read_end(&file->body, type, &file->cells))
            return false;
    skip_metadata(file, 1);
    if (!next_is(file, "CONNECTIVITY"))
        return source_error(&file->body, "CONNECTIVITY should follow the offsets; correct their count");
    return read_type(file, &type) && read_corners(file, type, corners);
}

static bool read_cells(reading *file)
{
    size_t count = 0, total = 0;
    if (!read_whole(&file->head, I32, "the number of cells", &count) ||
        !read_whole(&file->head, I32, "the size of their list", &total))
        return false;
    if (next_is(file, "OFFSETS"))
        return read_two_arrays(file, count, total);
    start_body(file);
    for (size_t cell = 0, size = 0; cell < count; cell++) {
        if (!read_whole(&file->body, I32, "a cell's size", &size) || !read_corners(file, I32, size))
            return false;
        ABUT_PUSH(file->cells.ends, (uint32_t)file->cells.corners.count);
    }
    return true;
}

static bool read_cell_types(reading *file)
{
    size_t count = 0;
    if (!read_whole(&file->head, I32, "the number of types", &count))
        return false;
    if (count != file->cells.ends.count)
        return source_error(&file->body, "there are %zu types for %zu cells; give one for each", count,
                            file->cells.ends.count);
    start_body(file);
    return vtk_add_typed(&file->body, I32, &file->cells, file->mesh);
}

/* In binary its length comes first, and the top two bits of that say whether it takes 8, 4, 2 or 1 bytes. */
static bool skip_string(const reading *file)
{
    abut_text *text = file->body.text;
    if (!file->body.binary && text->at < text->end) {
        abut_text_skip_line(text);
        return true;
    }
    const uint8_t *bytes = (const uint8_t *)text->at;
    const size_t size = 8U >> (bytes[0] >> 6U);
    if (!read_past(&file->body, U8, size, "a string"))
        return false;
    size_t length = bytes[0] & 63U;
    for (size_t k = 1; k < size; k++)
        length = length << 8U | bytes[k];
    return read_past(&file->body, U8, length, "a string");
}

static bool skip_values(const reading *file, size_t count)
{
    if (next_is(file, "string") || next_is(file, "utf8_string")) {
        abut_text_skip_line(file->head.text);
        for (size_t k = 0; k < count; k++)
            if (!skip_string(file))
                return false;
        return true;
    }
    if (next_is(file, "bit")) {
        start_body(file);
        return read_past(&file->body, U8, file->body.binary ? (count + 7) / 8 : count, "a value");
    }
    number_type type = F32;
    return read_type(file, &type) && read_past(&file->body, type, count, "a value");
}

static bool skip_field(const reading *file)
{
    size_t arrays = 0, width = 0, rows = 0;
    if (!read_past(&file->head, U8, 1, "the field's name") ||
        !read_whole(&file->head, I32, "the number of arrays", &arrays))
        return false;
    for (size_t k = 0; k < arrays; k++) {
        if (next_is(file, "NULL_ARRAY"))
            continue;
        if (!read_past(&file->head, U8, 1, "an array's name") || !read_whole(&file->head, I32, "its width", &width) ||
            !read_whole(&file->head, I32, "its length", &rows) || !skip_values(file, width * rows))
            return false;
        skip_metadata(file, width);
    }
    return true;
}

static bool read_section(reading *file, abut_word keyword)
{
    static const struct {
        const char *keyword;
        size_t cell_type;
    } lists[] = {
        {"VERTICES", VTK_VERTICES}, {"LINES", VTK_LINES}, {"POLYGONS", VTK_POLYGONS}, {"TRIANGLE_STRIPS", VTK_STRIP}};
    for (size_t k = 0; k < ABUT_COUNT(lists); k++)
        if (is_keyword(keyword, lists[k].keyword))
            return read_cells(file) && vtk_add_all(&file->body, &file->cells, lists[k].cell_type, file->mesh);
    if (is_keyword(keyword, "POINTS"))
        return read_points(file);
    if (is_keyword(keyword, "CELLS"))
        return read_cells(file);
    if (is_keyword(keyword, "CELL_TYPES"))
        return read_cell_types(file);
    if (is_keyword(keyword, "FIELD"))
        return skip_field(file);
    return source_error(&file->body,
                        "'%.*s' stands where a keyword such as POINTS or CELLS should be; correct the count before it",
                        ABUT_WORD(keyword));
}

static bool read_legacy(abut_text *text, abut_topology *mesh)
{
    reading file = {{text}, {text, .big_endian = true}, mesh};
    if (!next_is(&file, "#") || !next_is(&file, "vtk"))
        return abut_text_error(text,
                               "the file starts with neither '# vtk DataFile' nor XML; check that it is a VTK file");
    abut_text_skip_line(text);
    abut_text_skip_line(text);
    file.body.binary = next_is(&file, "BINARY");
    if (!file.body.binary && !next_is(&file, "ASCII"))
        return abut_text_error(text, "the third line should be ASCII or BINARY; correct it");
    if (!next_is(&file, "DATASET") || (!next_is(&file, "POLYDATA") && !next_is(&file, "UNSTRUCTURED_GRID")))
        return abut_text_error(text, "Abut reads DATASET POLYDATA and UNSTRUCTURED_GRID; convert it to one of those");
    for (abut_word word;
         abut_text_any_word(text, &word) && !is_keyword(word, "POINT_DATA") && !is_keyword(word, "CELL_DATA");
         skip_metadata(&file, 1))
        if (!read_section(&file, word))
            return false;
    if (file.cells.ends.count > 0)
        return source_error(&file.body, "the cells have no types; add CELL_TYPES after them");
    return vtk_finish(text, &file.cells, mesh);
}

static bool read_vtk(const void *self, abut_text *text, abut_topology *mesh)
{
    (void)self;
    return text->at[strspn(text->at, " \t\r\n")] == '<' ? vtk_read_xml(text, mesh) : read_legacy(text, mesh);
}

const abut_component_type vtk_loader_type = {
    .name = "MeshVTKLoader",
    .help = "Reads an unstructured grid or polygonal data from a VTK file, legacy or XML",
    LOADER("vtk vtu vtp", read_vtk, loader, loader_attributes, loader_init),
};
