/* Stanford's PLY, as text or in binary: its vertices, faces, strips and edges. */
#include "loader.h"
#include "numbers.h"

typedef enum role { UNUSED, X, Y, Z, CORNER } role;

typedef struct property {
    role use;
    bool is_list;
    number_type count_type, type;
} property;

typedef struct table {
    abut_word name;
    size_t rows, first, count; /* `first` and `count` select its entries in `properties` */
} table;

typedef struct parser {
    source in;
    abut_topology *mesh;
    ABUT_ARRAY(table) tables;
    ABUT_ARRAY(property) properties;
    size_t vertices;
    abut_indices corners, ends; /* faces and edges, buffered until the vertices are known */
} parser;

static role role_of(abut_word owner, abut_word name)
{
    if (abut_word_is(owner, "vertex"))
        return abut_word_is(name, "x") ? X : abut_word_is(name, "y") ? Y : abut_word_is(name, "z") ? Z : UNUSED;
    const bool lists_corners = abut_word_among(name, "vertex_indices vertex_index vertex1 vertex2");
    return lists_corners && abut_word_among(owner, "face edge tristrips") ? CORNER : UNUSED;
}

static bool read_property(parser *file)
{
    const source head = {file->in.text};
    if (file->tables.count == 0)
        return source_error(&head, "this property belongs to no element; add an 'element' line before it");
    table *owner = &file->tables.at[file->tables.count - 1];
    abut_word word;
    abut_text_word(head.text, &word);
    property column = {.is_list = abut_word_is(word, "list")};
    if (column.is_list) {
        abut_text_word(head.text, &word);
        if (!number_type_named(&head, word, &column.count_type))
            return false;
        abut_text_word(head.text, &word);
    }
    if (!number_type_named(&head, word, &column.type))
        return false;
    abut_text_word(head.text, &word);
    column.use = role_of(owner->name, word);
    ABUT_PUSH(file->properties, column);
    owner->count++;
    return true;
}

static bool read_header_line(parser *file, abut_word key)
{
    abut_text *text = file->in.text;
    if (abut_word_is(key, "property"))
        return read_property(file);
    table entry = {.first = file->properties.count};
    abut_text_word(text, &entry.name);
    if (abut_word_is(key, "format")) {
        file->in.binary = !abut_word_is(entry.name, "ascii");
        file->in.big_endian = abut_word_is(entry.name, "binary_big_endian");
        return abut_word_among(entry.name, "ascii binary_big_endian binary_little_endian") ||
               abut_text_error(text, "'%.*s' is no format of PLY; write ascii, or export the file again",
                               ABUT_WORD(entry.name));
    }
    if (!abut_word_is(key, "element"))
        return !abut_word_real(key, &(double){0}) || /* Blender has written comments without their keyword */
               abut_text_error(text, "'%.*s' does not belong in the header; remove it, or add end_header before it",
                               ABUT_WORD(key));
    if (!read_count(&(source){text}, U64, "the element's count", &entry.rows))
        return false;
    file->vertices += abut_word_is(entry.name, "vertex") ? entry.rows : 0;
    ABUT_PUSH(file->tables, entry);
    return true;
}

/* Strips follow each other in one list, with -1 between them. */
static bool read_strips(parser *file, number_type type, size_t count)
{
    abut_indices strip = {0};
    for (size_t k = 0; k <= count; k++) {
        abut_text start = *file->in.text;
        double index = -1;
        if (k < count && !read_real(&file->in, type, "a corner", &index))
            return false;
        if (index == -1) {
            loader_add_strip(file->mesh, strip.at, strip.count);
            strip.count = 0;
        } else if (!read_index(&(source){&start, file->in.binary, file->in.big_endian}, type, file->vertices, &strip)) {
            return false;
        }
    }
    abut_free(strip.at);
    return true;
}

static bool read_values(parser *file, const table *rows, const property *column, double *point)
{
    size_t count = 1;
    if (column->is_list && !read_count(&file->in, column->count_type, "a list's length", &count))
        return false;
    if (column->use == UNUSED)
        return skip_numbers(&file->in, column->type, count, "a property");
    if (abut_word_is(rows->name, "tristrips"))
        return read_strips(file, column->type, count);
    for (size_t k = 0; k < count; k++)
        if (column->use == CORNER ? !read_index(&file->in, column->type, file->vertices, &file->corners)
                                  : !read_real(&file->in, column->type, "a vertex", &point[column->use - X]))
            return false;
    return true;
}

static bool read_table(parser *file, const table *rows)
{
    const property *columns = file->properties.at + rows->first;
    uint32_t found = 0;
    for (size_t k = 0; k < rows->count; k++)
        found |= 1U << columns[k].use;
    const bool of_vertices = abut_word_is(rows->name, "vertex");
    const uint32_t needed = of_vertices                                     ? 1U << X | 1U << Y
                            : abut_word_among(rows->name, "face tristrips") ? 1U << CORNER
                                                                            : 0;
    if (rows->rows > 0 && (found & needed) != needed)
        return source_error(&file->in, "the element '%.*s' lacks %s; add it to the header", ABUT_WORD(rows->name),
                            of_vertices ? "the property x or y" : "the list vertex_indices");
    for (size_t row = 0; row < rows->rows && rows->count > 0; row++) {
        double point[3] = {0, 0, 0};
        for (size_t k = 0; k < rows->count; k++)
            if (!read_values(file, rows, &columns[k], point))
                return false;
        if (of_vertices)
            ABUT_PUSH(file->mesh->points, abut_vec(point[0], point[1], point[2]));
        else
            ABUT_PUSH(file->ends, (uint32_t)file->corners.count);
    }
    return true;
}

static bool read_ply(const void *self, abut_text *text, abut_topology *mesh)
{
    parser file = {{text}, mesh};
    abut_word word;
    (void)self;
    if (!abut_text_any_word(text, &word) || !abut_word_is(word, "ply"))
        return abut_text_error(text, "the file does not start with 'ply'; check that it is a PLY file");
    for (; abut_text_any_word(text, &word) && !abut_word_is(word, "end_header"); abut_text_skip_line(text))
        if (!read_header_line(&file, word))
            return false;
    abut_text_skip_line(text);
    for (size_t t = 0; t < file.tables.count; t++)
        if (!read_table(&file, &file.tables.at[t]))
            return false;
    if (!is_at_end(text))
        return source_error(&file.in, "the file goes on after its last element; correct the counts in the header");
    for (size_t f = 0, begin = 0; f < file.ends.count; begin = file.ends.at[f++])
        if (file.ends.at[f] > begin && !loader_add_face(text, mesh, file.corners.at + begin, file.ends.at[f] - begin))
            return false;
    abut_free(file.corners.at);
    abut_free(file.ends.at);
    return loader_finish(text, mesh, 0);
}

const abut_component_type ply_loader_type = {
    .name = "MeshPLYLoader",
    .help = "Reads a PLY file",
    LOADER("ply", read_ply, loader, loader_attributes, loader_init),
};
