/* Gmsh's MSH formats 1, 2 and 4, as text or in binary. Elements of higher order keep their corners. */
#include "loader.h"
#include "numbers.h"

enum { POINT_TYPE = 15, MAX_CORNERS = 8, OTHER = ABUT_ELEMENT_KINDS };

/* Runs of consecutive Gmsh type numbers, with each type's node count. Incomplete elements lack nodes within faces. */
static const struct {
    uint8_t first, kind;
    uint16_t nodes[7];
} type_runs[] = {
    {1, ABUT_EDGE, {2}},
    {8, ABUT_EDGE, {3}},
    {26, ABUT_EDGE, {4, 5, 6}},
    {62, ABUT_EDGE, {7, 8, 9, 10, 11}},
    {2, ABUT_TRIANGLE, {3}},
    {9, ABUT_TRIANGLE, {6}},
    {20, ABUT_TRIANGLE, {9, 10, 12, 15, 15, 21}},
    {42, ABUT_TRIANGLE, {28, 36, 45, 55, 66}},
    {52, ABUT_TRIANGLE, {18, 21, 24, 27, 30}},
    {3, ABUT_QUAD, {4}},
    {10, ABUT_QUAD, {9}},
    {16, ABUT_QUAD, {8}},
    {36, ABUT_QUAD, {16, 25, 36, 12, 16, 20}},
    {47, ABUT_QUAD, {49, 64, 81, 100, 121}},
    {57, ABUT_QUAD, {24, 28, 32, 36, 40}},
    {4, ABUT_TETRAHEDRON, {4}},
    {11, ABUT_TETRAHEDRON, {10}},
    {29, ABUT_TETRAHEDRON, {20, 35, 56, 22, 28}},
    {71, ABUT_TETRAHEDRON, {84, 120, 165, 220, 286}},
    {79, ABUT_TETRAHEDRON, {34, 40, 46, 52, 58}},
    {137, ABUT_TETRAHEDRON, {16}},
    {5, ABUT_HEXAHEDRON, {8}},
    {12, ABUT_HEXAHEDRON, {27}},
    {17, ABUT_HEXAHEDRON, {20}},
    {92, ABUT_HEXAHEDRON, {64, 125, 216, 343, 512, 729, 1000}},
    {99, ABUT_HEXAHEDRON, {32, 44, 56, 68, 80, 92, 104}},
    {6, OTHER, {6, 5}},
    {13, OTHER, {18, 14, 1}},
    {18, OTHER, {15, 13}},
};

/* Returns a Gmsh type's node count, or 0 if the type is unknown, and sets its kind of element. */
static size_t nodes_of(size_t type, uint32_t *kind)
{
    for (size_t k = 0; k < ABUT_COUNT(type_runs); k++) {
        const size_t index = type - type_runs[k].first;
        *kind = type_runs[k].kind;
        if (type >= type_runs[k].first && index < ABUT_COUNT(type_runs[k].nodes) && type_runs[k].nodes[index] > 0)
            return type_runs[k].nodes[index];
    }
    return 0;
}

typedef struct parser {
    source in;
    abut_topology *mesh;
    double version;
    number_type count_type, tag_type;
    abut_hash_map point_of_tag;
    size_t unsupported;
} parser;

static bool read_format(parser *file)
{
    double fields[3];
    abut_text *text = file->in.text;
    abut_text_skip_line(text);
    if (!abut_text_reals(text, fields, 3, "the format line"))
        return false;
    file->version = fields[0];
    if (file->version < 1 || file->version >= 5 || floor(file->version) == 3)
        return abut_text_error(text, "this is MSH %g; save it as version 2.2 or 4.1", file->version);
    file->count_type = fields[2] == 4 ? U32 : U64;
    file->tag_type = file->version > 4 ? file->count_type : I32;
    abut_text_skip_line(text);
    file->in.binary = fields[1] != 0;
    file->in.big_endian = file->in.binary && *text->at == 0; /* the number 1 follows */
    return true;
}

static bool read_node_tag(parser *file, size_t point)
{
    size_t tag = 0;
    return read_count(&file->in, file->tag_type, "a node's number", &tag) &&
           (abut_hash_map_add(&file->point_of_tag, tag, (uint32_t)point) == point ||
            source_error(&file->in, "there are two nodes numbered %zu; give each its own number", tag));
}

/* `extra` numbers follow each node's coordinates. */
static bool read_node_rows(parser *file, size_t count, size_t extra)
{
    abut_points *points = &file->mesh->points;
    const bool tags_first = file->version > 4;
    for (size_t k = 0; k < count && tags_first; k++)
        if (!read_node_tag(file, points->count + k))
            return false;
    for (size_t k = 0; k < count; k++)
        if ((!tags_first && !read_node_tag(file, points->count)) || !read_point(&file->in, F64, points) ||
            !skip_numbers(&file->in, F64, extra, "a node's parameters"))
            return false;
    return true;
}

/* Before version 4, an element is written again for each further physical group that it is in. */
static void add_once(abut_topology *mesh, abut_element kind, const uint32_t *at)
{
    const size_t count = abut_topology_count(mesh, kind);
    if (count == 0 || memcmp(abut_topology_element(mesh, kind, count - 1), at, abut_corners(kind) * sizeof *at) != 0)
        loader_add_element(mesh, kind, at);
}

static bool read_corners(parser *file, size_t type)
{
    uint32_t kind = OTHER, corners[MAX_CORNERS];
    const size_t nodes = nodes_of(type, &kind);
    if (nodes == 0)
        return source_error(&file->in, "Abut does not know elements of type %zu; mesh with tetrahedra or hexahedra",
                            type);
    for (size_t k = 0; k < nodes; k++) {
        size_t tag = 0;
        if (!read_count(&file->in, file->tag_type, "an element's node", &tag))
            return false;
        const uint32_t point = abut_hash_map_get(&file->point_of_tag, tag);
        if (point == ABUT_NONE)
            return source_error(&file->in, "this names node %zu, which is not among the nodes; correct it", tag);
        if (k < MAX_CORNERS)
            corners[k] = point;
    }
    if (kind != OTHER)
        add_once(file->mesh, (abut_element)kind, corners);
    else
        file->unsupported += type != POINT_TYPE;
    return true;
}

/* Each row starts with the element's number and `tags` more. */
static bool read_element_rows(parser *file, size_t type, size_t count, size_t tags)
{
    for (size_t k = 0; k < count; k++)
        if (!skip_numbers(&file->in, file->tag_type, 1 + tags, "an element") || !read_corners(file, type))
            return false;
    return true;
}

/* Version 4 has a block of nodes or elements for each entity. */
static bool read_blocks(parser *file, bool of_nodes)
{
    const source *in = &file->in;
    size_t blocks = 0;
    if (!read_count(in, file->count_type, "the number of blocks", &blocks) ||
        !skip_numbers(in, file->count_type, file->version > 4 ? 3 : 1, "the totals"))
        return false;
    for (size_t b = 0; b < blocks; b++) {
        size_t entity[2], type = 0, count = 0;
        if (!read_count(in, I32, "an entity", &entity[0]) || !read_count(in, I32, "an entity", &entity[1]) ||
            !read_count(in, I32, "a block's type", &type) ||
            !read_count(in, file->count_type, "a block's size", &count))
            return false;
        if (of_nodes ? !read_node_rows(file, count, type ? entity[file->version > 4 ? 0 : 1] : 0)
                     : !read_element_rows(file, type, count, 0))
            return false;
    }
    return true;
}

/* Before version 4: reads one element's row, or in binary a run of elements of one type. */
static bool read_run(parser *file, size_t *done)
{
    const source *in = &file->in;
    size_t type = 0, count = 1, tags = 3;
    if (in->binary) {
        const bool read = read_count(in, I32, "an element's type", &type) &&
                          read_count(in, I32, "a count of elements", &count) &&
                          read_count(in, I32, "a count of tags", &tags);
        *done += count;
        return read && read_element_rows(file, type, count, tags);
    }
    ++*done;
    return read_count(in, I32, "an element's number", &count) && read_count(in, I32, "an element's type", &type) &&
           (file->version < 2 || read_count(in, I32, "a count of tags", &tags)) &&
           skip_numbers(in, I32, tags, "an element's tags") && read_corners(file, type);
}

static bool read_section(parser *file, bool of_nodes)
{
    abut_text_skip_line(file->in.text);
    if (file->version >= 4)
        return read_blocks(file, of_nodes);
    size_t count = 0;
    if (!read_count(&(source){file->in.text}, I32, "a count", &count))
        return false;
    if (file->in.binary)
        abut_text_skip_line(file->in.text);
    for (size_t done = 0; !of_nodes && done < count;)
        if (!read_run(file, &done))
            return false;
    return !of_nodes || read_node_rows(file, count, 0);
}

static bool is_end(abut_word word)
{
    return word.length >= 4 && (memcmp(word.at, "$End", 4) == 0 || memcmp(word.at, "$END", 4) == 0);
}

static bool end_rows(const parser *file)
{
    abut_word word;
    if (!abut_text_any_word(file->in.text, &word))
        return source_error(&file->in, "the file ends before this section's $End line; export it again");
    return is_end(word) || source_error(&file->in, "the section goes on after its last row; correct its count");
}

/* Gmsh itself passes over text between sections. */
static bool read_gmsh(const void *self, abut_text *text, abut_topology *mesh)
{
    parser file = {{text}, mesh, 1, U64, I32};
    bool has_elements = false;
    (void)self;
    for (abut_word word; abut_text_any_word(text, &word);) {
        const bool of_nodes = abut_word_among(word, "$NOD $Nodes"),
                   of_elements = abut_word_among(word, "$ELM $Elements");
        has_elements |= of_elements;
        if (of_nodes || of_elements) {
            if (!read_section(&file, of_nodes) || !end_rows(&file))
                return false;
        } else if (abut_word_is(word, "$ParametricNodes")) {
            return source_error(&file.in,
                                "these nodes have parametric coordinates; save without them, or as version 4.1");
        } else if (word.at[0] == '$') {
            if (abut_word_is(word, "$MeshFormat") && !read_format(&file))
                return false;
            while (abut_text_any_word(text, &word) && !is_end(word))
                continue;
        }
    }
    abut_hash_map_free(&file.point_of_tag);
    if (!has_elements)
        return source_error(&file.in, "the file has no $Elements section; check that it is a whole Gmsh file");
    return loader_finish(text, mesh, file.unsupported);
}

static bool init(abut_component *component)
{
    loader *self = component->self;
    self->subelements |= !abut_is_set(component, "createSubelements");
    return loader_init(component);
}

const abut_component_type gmsh_loader_type = {
    .name = "MeshGmshLoader",
    .help = "Reads a Gmsh file of version 1, 2 or 4. Here createSubelements is 1 by default",
    LOADER("msh gmsh", read_gmsh, loader, loader_attributes, init),
};
