/* STL, as text or in binary. Corners at exactly the same place become one point. */
#include "loader.h"
#include "numbers.h"

#include <strings.h>

enum { DEFAULT_HEADER = 80, FACET_BYTES = 50 };

typedef struct stl_loader {
    loader common;
    bool binary;
    int32_t header;
} stl_loader;

typedef struct parser {
    source in;
    abut_topology *mesh;
    abut_hash_map point_at;
    uint32_t corners[3];
} parser;

static bool read_corner(parser *file, size_t corner)
{
    abut_points *points = &file->mesh->points;
    if (!read_point(&file->in, file->in.binary ? F32 : F64, points))
        return false;
    const uint32_t last = (uint32_t)points->count - 1;
    const abut_vec3 position = abut_add(points->at[last], abut_zero()); /* makes -0 the same as 0 */
    uint64_t key = abut_hash(0, &position, sizeof position);
    do
        file->corners[corner] = abut_hash_map_add(&file->point_at, key++, last);
    while (abut_square(abut_sub(points->at[file->corners[corner]], position)) > 0);
    points->count -= file->corners[corner] != last;
    return true;
}

static void add_facet(parser *file)
{
    const uint32_t *at = file->corners;
    if (at[0] != at[1] && at[1] != at[2] && at[2] != at[0])
        loader_add_element(file->mesh, ABUT_TRIANGLE, at);
}

static bool read_binary(parser *file, size_t header)
{
    const source *in = &file->in;
    size_t count = 0;
    if (!skip_numbers(in, U8, header, "the header") || !read_count(in, U32, "the number of facets", &count))
        return false;
    for (size_t k = 0; k < count; k++) {
        if (!skip_numbers(in, F32, 3, "a facet") || !read_corner(file, 0) || !read_corner(file, 1) ||
            !read_corner(file, 2) || !skip_numbers(in, U16, 1, "a facet's end"))
            return false;
        add_facet(file);
    }
    return (size_t)(in->text->end - in->text->at) < FACET_BYTES ||
           source_error(in, "the file goes on after its %zu facets; export it again", count);
}

static bool read_text(parser *file)
{
    abut_text *text = file->in.text;
    size_t corners = 0;
    bool ended = false;
    for (abut_word word; abut_text_any_word(text, &word);) {
        ended |= is_keyword(word, "end") || strncasecmp(word.at, "endsolid", strlen("endsolid")) == 0;
        if (is_keyword(word, "solid") || is_keyword(word, "endsolid")) {
            abut_text_skip_line(text);
        } else if (is_keyword(word, "vertex")) {
            ended = false;
            if (!read_corner(file, corners++ % 3))
                return false;
        } else if (is_keyword(word, "endfacet") || (is_keyword(word, "facet") && corners > 0)) {
            if (corners != 3)
                return abut_text_error(text, "this facet has %zu vertices; give it three", corners);
            add_facet(file);
            corners = 0;
        }
    }
    if (corners == 0 && !ended)
        abut_warn(text->reader, "filename",
                  "%s has no endsolid after its last facet, so it may be cut short; check the file", text->path);
    return corners == 0 || abut_text_error(text, "the file ends inside a facet; export it again");
}

/* The header of a binary file may start with "solid" too, but it or the facet count holds a zero byte. A text file has
 * zero bytes only as padding. */
static bool is_binary(abut_text ahead)
{
    const size_t plain = strlen(ahead.at);
    abut_text rest = ahead;
    rest.at += plain;
    abut_word first;
    abut_text_any_word(&ahead, &first);
    return first.length < 5 || strncasecmp(first.at, "solid", 5) != 0 ||
           (rest.at < rest.end && (plain < DEFAULT_HEADER + sizeof(uint32_t) || !is_at_end(&rest)));
}

static bool read_stl(const void *data, abut_text *text, abut_topology *mesh)
{
    const stl_loader *self = data;
    const bool binary = (self && self->binary) || is_binary(*text);
    parser file = {{text, binary}, mesh};
    const bool ok = binary ? read_binary(&file, self ? (size_t)self->header : DEFAULT_HEADER) : read_text(&file);
    abut_hash_map_free(&file.point_at);
    return ok && loader_finish(text, mesh, 0);
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(loader_attributes, stl_loader, common),
    {"forceBinary", ABUT_FIELD(stl_loader, binary), "0", NULL, "Read it as binary, whatever it starts with"},
    {"headerSize", ABUT_FIELD(stl_loader, header), "80", "bytes", "Of a binary file", .flags = ABUT_NOT_NEGATIVE},
    {0},
};

const abut_component_type stl_loader_type = {
    .name = "MeshSTLLoader",
    .help = "Reads an STL file, and merges equal corners",
    LOADER("stl", read_stl, stl_loader, attributes, loader_init),
};
