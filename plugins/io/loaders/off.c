/* Geomview's OFF, as text. Colours and normals at the end of a line are passed over. */
#include "loader.h"
#include "numbers.h"

#include <ctype.h>

/* Moves to the next word that is not in a comment, and returns it. */
static abut_word peek(abut_text *text)
{
    abut_word word;
    while (abut_text_any_word(text, &word) && word.at[0] == '#')
        abut_text_skip_line(text);
    text->at = word.at;
    return word;
}

static bool read_faces(const source *in, size_t count, abut_topology *mesh)
{
    abut_indices corners = {0};
    for (size_t face = 0, size = 0; face < count; face++) {
        peek(in->text);
        if (!read_count(in, I32, "a face's number of corners", &size))
            return false;
        for (corners.count = 0; corners.count < size;)
            if (!read_index(in, I32, mesh->points.count, &corners))
                return false;
        if (!loader_add_face(in->text, mesh, corners.at, size))
            return false;
        abut_text_skip_line(in->text);
    }
    abut_free(corners.at);
    return peek(in->text).length == 0 ||
           abut_text_error(in->text, "the file goes on after its %zu faces; correct the counts", count);
}

static bool read_off(const void *self, abut_text *text, abut_topology *mesh)
{
    const source in = {text};
    abut_word first = peek(text);
    size_t vertices = 0, faces = 0;
    (void)self;
    while (first.length > 0 && isdigit((unsigned char)first.at[first.length - 1]))
        first.length--; /* ModelNet puts no space before the counts, and the keyword is optional */
    if (first.length > 0 && !abut_word_among(first, "OFF COFF NOFF CNOFF STOFF STCOFF STNOFF STCNOFF"))
        return abut_text_error(text,
                               "the file does not start with OFF; check that it is an OFF file, of three dimensions");
    text->at += first.length;
    peek(text);
    if (!read_count(&in, I32, "the number of vertices", &vertices) ||
        !read_count(&in, I32, "the number of faces", &faces))
        return false;
    for (abut_text_skip_line(text); mesh->points.count < vertices; abut_text_skip_line(text)) {
        double p[3];
        peek(text);
        if (!abut_text_reals(text, p, 3, "this vertex"))
            return false;
        ABUT_PUSH(mesh->points, abut_vec(p[0], p[1], p[2]));
    }
    return read_faces(&in, faces, mesh) && loader_finish(text, mesh, 0);
}

const abut_component_type off_loader_type = {
    .name = "MeshOffLoader",
    .help = "Reads an OFF file",
    .aliases = "MeshOFFLoader",
    LOADER("off", read_off, loader, loader_attributes, loader_init),
};
