/* Wavefront OBJ: its vertices, faces and lines. */
#include "loader.h"

typedef struct obj_loader {
    loader common;
    bool split_seams;
} obj_loader;

/* A use of a vertex: `first` is the vertex, `second` the use's number, and the key its texture point and normal. */
typedef ABUT_ARRAY(abut_keyed) corner_list;

typedef struct parser {
    abut_text *text;
    abut_topology *mesh;
    corner_list corners;
    abut_indices ends; /* where each face ends in `corners` */
    size_t texture_points, normals;
    uint32_t highest; /* the highest vertex that a face names, from 1 */
    size_t highest_line;
} parser;

/* The next word of a statement, which may go on after a backslash, and ends at a comment. */
static bool next_word(abut_text *text, abut_word *word)
{
    while (abut_text_word(text, word) && abut_word_is(*word, "\\"))
        abut_text_skip_line(text);
    if (word->length == 0 || word->at[0] == '#') {
        text->at = word->at;
        return false;
    }
    size_t length = 1;
    while (length < word->length && word->at[length] != '#' && (word->at[length] != '\\' || length + 1 < word->length))
        length++;
    word->length = length;
    text->at = word->at + length;
    return true;
}

/* Reads x y z, and ignores a weight or colour after them. */
static bool read_vertex(parser *in)
{
    double p[3];
    size_t count = 0;
    for (abut_word word; next_word(in->text, &word); count++) {
        abut_text number = *in->text;
        number.at = word.at;
        number.end = word.at + word.length;
        if (count < 3 && !abut_text_reals(&number, &p[count], 1, "this vertex"))
            return false;
    }
    if (count < 3)
        return abut_text_error(in->text, "this vertex has %zu numbers; write 3", count);
    ABUT_PUSH(in->mesh->points, abut_vec(p[0], p[1], p[2]));
    return true;
}

/* "v", "v/t", "v//n" or "v/t/n", counted from 1, or back from the latest if negative. */
static bool read_corner(parser *in, abut_word word, abut_keyed *corner)
{
    const size_t counts[3] = {in->mesh->points.count, in->texture_points, in->normals};
    int64_t numbers[3] = {0, 0, 0};
    const char *at = word.at, *end = word.at + word.length;
    for (uint32_t k = 0; k < 3 && at <= end; k++) {
        const char *slash = memchr(at, '/', (size_t)(end - at));
        const abut_word part = {at, (size_t)((slash ? slash : end) - at)};
        if ((part.length > 0 || k == 0) && !abut_word_integer(part, &numbers[k]))
            return abut_text_error(in->text, "'%.*s' is no corner; write a vertex's number, or v/t/n", ABUT_WORD(word));
        numbers[k] += numbers[k] < 0 ? (int64_t)counts[k] + 1 : 0;
        at += part.length + 1;
    }
    if (numbers[0] < 1 || numbers[0] > ABUT_MAX_ELEMENTS)
        return abut_text_error(in->text, "there is no vertex '%.*s'; count them from 1", ABUT_WORD(word));
    if (numbers[0] > in->highest) {
        in->highest = (uint32_t)numbers[0];
        in->highest_line = in->text->line;
    }
    *corner = (abut_keyed){(uint64_t)(uint32_t)numbers[1] << 32U | (uint32_t)numbers[2], (uint32_t)numbers[0] - 1, 0};
    return true;
}

static void add_corner(parser *in, abut_keyed corner)
{
    corner.second = (uint32_t)in->corners.count;
    ABUT_PUSH(in->corners, corner);
}

/* A line of several points becomes its edges. */
static bool read_element(parser *in, bool is_line)
{
    size_t count = 0;
    for (abut_word word; next_word(in->text, &word); count++) {
        abut_keyed corner = {0};
        if (!read_corner(in, word, &corner))
            return false;
        if (is_line && count >= 2) {
            ABUT_PUSH(in->ends, (uint32_t)in->corners.count);
            add_corner(in, in->corners.at[in->corners.count - 1]);
        }
        add_corner(in, corner);
    }
    ABUT_PUSH(in->ends, (uint32_t)in->corners.count);
    return count >= 2 ||
           abut_text_error(in->text, "this element has %zu corners; give it at least two, or remove it", count);
}

static bool read_statements(parser *in)
{
    abut_text *text = in->text;
    bool warned = false;
    for (abut_word key; abut_text_any_word(text, &key); abut_text_skip_line(text)) {
        if (abut_word_is(key, "v")) {
            if (!read_vertex(in))
                return false;
        } else if (abut_word_is(key, "f") || abut_word_is(key, "l")) {
            if (!read_element(in, key.at[0] == 'l'))
                return false;
        } else if (abut_word_among(key, "curv curv2 surf")) {
            return abut_text_error(text, "Abut reads no free-form curves or surfaces; export them as polygons");
        } else if (abut_word_among(key, "vt vn vp p")) {
            for (abut_word word; next_word(text, &word);)
                continue;
        } else if (!abut_word_among(key, "g o s usemtl mtllib usemap maplib mg")) {
            loader_warn_unknown(text, key, &warned);
        }
        in->texture_points += abut_word_is(key, "vt");
        in->normals += abut_word_is(key, "vn");
    }
    return true;
}

/* Gives each vertex a copy for each texture point and normal that it is used with, and drops the unused ones. */
static void split_seams(parser *in)
{
    const size_t count = in->corners.count;
    abut_keyed *uses = ABUT_SCRATCH(abut_keyed, count);
    memcpy(uses, in->corners.at, count * sizeof *uses);
    abut_sort(uses, count);
    for (size_t k = 0; k < count; k++)
        uses[k].key = uses[k].first;
    abut_sort(uses, count);

    abut_points copies = {0};
    for (size_t k = 0; k < count; k++) {
        abut_keyed *corner = &in->corners.at[uses[k].second];
        if (k == 0 || uses[k].first != uses[k - 1].first || corner->key != in->corners.at[uses[k - 1].second].key)
            ABUT_PUSH(copies, in->mesh->points.at[uses[k].first]);
        corner->first = (uint32_t)copies.count - 1;
    }
    abut_free(in->mesh->points.at);
    in->mesh->points = copies;
}

static bool read_obj(const void *data, abut_text *text, abut_topology *mesh)
{
    const obj_loader *self = data;
    parser in = {.text = text, .mesh = mesh};
    if (!read_statements(&in))
        return false;
    if (in.highest > mesh->points.count) {
        text->line = in.highest_line;
        return abut_text_error(text, "this names vertex %u, but the file has %zu; correct it", in.highest,
                               mesh->points.count);
    }
    if (self && self->split_seams && in.corners.count > 0)
        split_seams(&in);

    uint32_t *vertices = ABUT_SCRATCH(uint32_t, in.corners.count);
    for (size_t k = 0; k < in.corners.count; k++)
        vertices[k] = in.corners.at[k].first;
    bool added = true;
    for (size_t face = 0, begin = 0; face < in.ends.count && added; begin = in.ends.at[face++])
        if (self && self->common.triangulate && in.ends.at[face] - begin == 4) /* the halves keep the quad's place */
            added = loader_add_triangles(text, mesh, vertices + begin, 4);
        else
            added = loader_add_face(text, mesh, vertices + begin, in.ends.at[face] - begin);
    abut_free(in.corners.at);
    abut_free(in.ends.at);
    return added && loader_finish(text, mesh, 0);
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(loader_attributes, obj_loader, common),
    {"handleSeams", ABUT_FIELD(obj_loader, split_seams), "0", NULL,
     "Split a vertex that has several normals or texture points"},
    {0},
};

const abut_component_type obj_loader_type = {
    .name = "MeshOBJLoader",
    .help = "Reads a Wavefront OBJ file",
    .old_names = "MeshObjLoader",
    LOADER("obj", read_obj, obj_loader, attributes, loader_init),
};
