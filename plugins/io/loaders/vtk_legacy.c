/* VTK's legacy format, up to version 5.1: polygonal data and unstructured grids, as text or in binary. */
#include "vtk.h"

#include <ctype.h>

/* One section of cells. Sections may come in any order, so they are buffered until the end of the file. */
typedef struct cell_list {
    vtk_cells cells;
    size_t cell_type; /* 0 if CELL_TYPES gives each its own */
    abut_text start;  /* for messages */
} cell_list;

typedef struct parser {
    source head, body; /* keywords and their counts are always text */
    abut_topology *mesh;
    vtk_cells cells; /* the section being read */
    ABUT_ARRAY(cell_list) lists;
    abut_text types; /* at the first of CELL_TYPES; `at` is NULL if there is no such section */
    size_t type_count;
} parser;

static void start_body(const parser *file)
{
    if (file->body.binary)
        abut_text_skip_line(file->body.text);
}

static bool read_type(const parser *file, number_type *type)
{
    abut_word word;
    abut_text_word(file->head.text, &word);
    if (!number_type_named(&file->head, word, type))
        return false;
    start_body(file);
    return true;
}

static bool next_is(const parser *file, const char *keyword)
{
    abut_text ahead = *file->head.text;
    abut_word word;
    const bool found = abut_text_any_word(&ahead, &word) && is_keyword(word, keyword);
    if (found)
        *file->head.text = ahead;
    return found;
}

/* A METADATA block ends at an empty line, but each of `width` components has a name line, which may be empty. */
static void skip_metadata(const parser *file, size_t width)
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

static bool read_points(const parser *file)
{
    size_t count = 0;
    number_type type = F32;
    if (!read_count(&file->head, I32, "the number of points", &count) || !read_type(file, &type))
        return false;
    for (size_t k = 0; k < count; k++)
        if (!read_point(&file->body, type, &file->mesh->points))
            return false;
    skip_metadata(file, 3);
    return true;
}

static bool read_corners(parser *file, number_type type, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (!read_index(&file->body, type, file->mesh->points.count > 0 ? file->mesh->points.count : ABUT_MAX_ELEMENTS,
                        &file->cells.corners))
            return false;
    return true;
}

/* From version 5.1: offsets, which start with 0, and then corners. */
static bool read_two_arrays(parser *file, size_t offsets, size_t corners)
{
    number_type type = I64;
    if (!read_type(file, &type) || !skip_numbers(&file->body, type, offsets > 0, "the first offset"))
        return false;
    for (size_t k = 1; k < offsets; k++)
        if (!vtk_read_end(&file->body, type, &file->cells))
            return false;
    skip_metadata(file, 1);
    if (!next_is(file, "CONNECTIVITY"))
        return source_error(&file->body, "CONNECTIVITY should follow the offsets; correct their count");
    return read_type(file, &type) && read_corners(file, type, corners);
}

static bool read_cells(parser *file)
{
    size_t count = 0, total = 0;
    if (!read_count(&file->head, I32, "the number of cells", &count) ||
        !read_count(&file->head, I32, "the size of their list", &total))
        return false;
    if (next_is(file, "OFFSETS"))
        return read_two_arrays(file, count, total);
    start_body(file);
    for (size_t cell = 0, size = 0; cell < count; cell++) {
        if (!read_count(&file->body, I32, "a cell's size", &size) || !read_corners(file, I32, size))
            return false;
        ABUT_PUSH(file->cells.ends, (uint32_t)file->cells.corners.count);
    }
    return true;
}

static bool read_list(parser *file, size_t cell_type)
{
    const abut_text start = *file->head.text;
    if (!read_cells(file))
        return false;
    ABUT_PUSH(file->lists, (cell_list){file->cells, cell_type, start});
    file->cells = (vtk_cells){0};
    return true;
}

static bool pass_cell_types(parser *file)
{
    if (!read_count(&file->head, I32, "the number of types", &file->type_count))
        return false;
    start_body(file);
    file->types = *file->body.text;
    return skip_numbers(&file->body, I32, file->type_count, "a cell's type");
}

static bool add_list(parser *file, cell_list *list)
{
    const source at_cells = {&list->start, file->body.binary, true}, at_types = {&file->types, file->body.binary, true};
    vtk_cells *cells = &file->cells;
    abut_free(cells->corners.at);
    abut_free(cells->ends.at);
    cells->corners = list->cells.corners;
    cells->ends = list->cells.ends;
    for (size_t k = 0; k < cells->corners.count; k++)
        if (cells->corners.at[k] >= file->mesh->points.count)
            return source_error(&at_cells, "these cells name point %u, but there are %zu; count them from 0",
                                cells->corners.at[k], file->mesh->points.count);
    if (list->cell_type != 0 || cells->ends.count == 0)
        return vtk_add_cells(&at_cells, I32, list->cell_type, cells, file->mesh);
    if (!file->types.at)
        return source_error(&file->body, "the cells have no types; add CELL_TYPES after them");
    if (file->type_count != cells->ends.count)
        return source_error(&at_types, "there are %zu types for %zu cells; give one for each", file->type_count,
                            cells->ends.count);
    return vtk_add_cells(&at_types, I32, 0, cells, file->mesh);
}

/* In binary a string's length comes first, and its top two bits say whether the length takes 8, 4, 2 or 1 bytes. */
static bool skip_string(const parser *file)
{
    abut_text *text = file->body.text;
    if (!file->body.binary && text->at < text->end) {
        abut_text_skip_line(text);
        return true;
    }
    const uint8_t *bytes = (const uint8_t *)text->at;
    const size_t size = 8U >> (bytes[0] >> 6U);
    if (!skip_numbers(&file->body, U8, size, "a string"))
        return false;
    size_t length = bytes[0] & 63U;
    for (size_t k = 1; k < size; k++)
        length = length << 8U | bytes[k];
    return skip_numbers(&file->body, U8, length, "a string");
}

static bool skip_values(const parser *file, size_t count)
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
        return skip_numbers(&file->body, U8, file->body.binary ? (count + 7) / 8 : count, "a value");
    }
    number_type type = F32;
    return read_type(file, &type) && skip_numbers(&file->body, type, count, "a value");
}

static bool skip_field(const parser *file)
{
    size_t arrays = 0, width = 0, rows = 0;
    if (!skip_numbers(&file->head, U8, 1, "the field's name") ||
        !read_count(&file->head, I32, "the number of arrays", &arrays))
        return false;
    for (size_t k = 0; k < arrays; k++) {
        if (next_is(file, "NULL_ARRAY"))
            continue;
        if (!skip_numbers(&file->head, U8, 1, "an array's name") ||
            !read_count(&file->head, I32, "its width", &width) || !read_count(&file->head, I32, "its length", &rows) ||
            !skip_values(file, width * rows))
            return false;
        skip_metadata(file, width);
    }
    return true;
}

/* Skips point or cell data, which usually ends the file. Any geometry still to come starts a later line. */
static bool skip_attributes(const parser *file)
{
    abut_text *text = file->head.text;
    static const char *const geometry[] = {"POINTS", "CELLS",    "CELL_TYPES",     "VERTICES",
                                           "LINES",  "POLYGONS", "TRIANGLE_STRIPS"};
    if (file->mesh->points.count > 0 && file->lists.count > 0 && file->types.at) /* a complete unstructured grid */
        text->at = text->end;
    for (abut_text_skip_line(text); text->at < text->end; abut_text_skip_line(text)) {
        abut_text ahead = *text;
        abut_word word, rest[3];
        const bool any = abut_text_word(&ahead, &word);
        size_t n = 0;
        while (any && n < ABUT_COUNT(rest) && isalpha((unsigned char)*word.at) && abut_text_word(&ahead, &rest[n]))
            n++;
        /* An array of a FIELD may have any name, and has three words after it. */
        for (size_t k = 0; k < ABUT_COUNT(geometry) && (n == 1 || n == 2); k++)
            if (is_keyword(word, geometry[k]))
                return true;
    }
    return true;
}

static bool read_section(parser *file, abut_word keyword)
{
    static const struct {
        const char *keyword;
        size_t cell_type;
    } lists[] = {{"VERTICES", VTK_VERTICES},
                 {"LINES", VTK_LINES},
                 {"POLYGONS", VTK_POLYGONS},
                 {"TRIANGLE_STRIPS", VTK_STRIP},
                 {"CELLS", 0}};
    for (size_t k = 0; k < ABUT_COUNT(lists); k++)
        if (is_keyword(keyword, lists[k].keyword))
            return read_list(file, lists[k].cell_type);
    if (is_keyword(keyword, "POINTS"))
        return read_points(file);
    if (is_keyword(keyword, "CELL_TYPES"))
        return pass_cell_types(file);
    if (is_keyword(keyword, "POINT_DATA") || is_keyword(keyword, "CELL_DATA"))
        return skip_attributes(file);
    if (is_keyword(keyword, "FIELD"))
        return skip_field(file);
    return source_error(&file->body,
                        "'%.*s' stands where a keyword such as POINTS or CELLS should be; correct the count before it",
                        ABUT_WORD(keyword));
}

static bool read_legacy(abut_text *text, abut_topology *mesh)
{
    parser file = {{text}, {text, .big_endian = true}, mesh};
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
    for (abut_word word; abut_text_any_word(text, &word); skip_metadata(&file, 1))
        if (!read_section(&file, word))
            return false;
    for (size_t k = 0; k < file.lists.count; k++)
        if (!add_list(&file, &file.lists.at[k]))
            return false;
    abut_free(file.lists.at);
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
