/* Runs a loader: reads its file, checks the mesh, and applies its attributes. */
#include "loader.h"

#include <ctype.h>
#include <strings.h>

const abut_attribute loader_attributes[] = {
    {"filename", ABUT_FIELD(loader, file), NULL, NULL,
     "The file, sought beside the scene and then in the data folders"},
    {"scale3d", ABUT_FIELD(loader, scaling), "1 1 1", NULL, "Scales the points, first"},
    {"scale", ABUT_FIELD(loader, scale), "1", NULL, "Multiplies scale3d", .flags = ABUT_SINGLE},
    {"rotation", ABUT_FIELD(loader, rotation), "0 0 0", "degrees", "Then turns them about x, y and z"},
    {"translation", ABUT_FIELD(loader, translation), "0 0 0", "m", "Then moves them"},
    {"transformation", ABUT_FIELD(loader, transformation), NULL, NULL, "Instead of those, a 4x4 matrix, row by row",
     .width = 16},
    {"triangulate", ABUT_FIELD(loader, triangulate), "0", NULL, "Split each quad into two triangles"},
    {"flipNormals", ABUT_FIELD(loader, flip), "0", NULL, "Reverse the corners of each face"},
    {"createSubelements", ABUT_FIELD(loader, subelements), "0", NULL, "Add the faces of cells and the edges of faces"},
    {"onlyAttachedPoints", ABUT_FIELD(loader, drop_unused), "0", NULL, "Leave out the points that no element uses"},
    ABUT_INCLUDE(abut_topology_attributes, loader, mesh),
    {0},
};

bool loader_finish(const abut_text *text, abut_topology *mesh, size_t unknown_cells)
{
    if (unknown_cells > 0)
        return abut_text_error(text,
                               "the file has %zu cells of shapes that Abut lacks, such as prisms or pyramids; mesh "
                               "with tetrahedra or hexahedra",
                               unknown_cells);
    loader_orient_quads(mesh);
    return mesh->points.count > 0 ||
           abut_text_error(text, "the file has no vertices; check that it is of this loader's format");
}

void loader_warn_unknown(const abut_text *text, abut_word key, bool *warned)
{
    if (!*warned && key.at[0] != '#' && key.at[0] != 0) {
        abut_warn(text->reader, "filename",
                  "%s:%zu: '%.*s' is no statement of this format, so its line is ignored; check the file", text->path,
                  text->line, ABUT_WORD(key));
        *warned = true;
    }
}

bool is_at_end(abut_text *text)
{
    for (; text->at < text->end && (*text->at == '\0' || isspace((unsigned char)*text->at)); text->at++)
        text->line += *text->at == '\n';
    return text->at == text->end;
}

bool is_keyword(abut_word word, const char *keyword)
{
    return word.length == strlen(keyword) && strncasecmp(word.at, keyword, word.length) == 0;
}

static void flip(abut_topology *mesh, abut_element kind)
{
    const uint32_t size = abut_corners(kind);
    const abut_indices *list = &mesh->elements[kind];
    for (size_t first = 0; first < list->count; first += size)
        for (uint32_t k = 0; k < size / 2; k++) {
            const uint32_t corner = list->at[first + k];
            list->at[first + k] = list->at[first + size - 1 - k];
            list->at[first + size - 1 - k] = corner;
        }
}

static void add_subelements(abut_topology *mesh)
{
    abut_topology_derive(mesh, ABUT_HEXAHEDRON, ABUT_QUAD, ABUT_HEXAHEDRON_FACES, false);
    abut_topology_derive(mesh, ABUT_TETRAHEDRON, ABUT_TRIANGLE, "021 013 032 123", false);
    abut_topology_derive(mesh, ABUT_QUAD, ABUT_EDGE, ABUT_QUAD_EDGES, false);
    abut_topology_derive(mesh, ABUT_TRIANGLE, ABUT_EDGE, ABUT_TRIANGLE_EDGES, false);
}

static void drop_unused(abut_topology *mesh)
{
    const size_t count = mesh->points.count;
    uint32_t *number = ABUT_NEW(uint32_t, count);
    for (abut_element kind = ABUT_EDGE; kind < ABUT_ELEMENT_KINDS; kind++)
        for (size_t k = 0; k < mesh->elements[kind].count; k++)
            number[mesh->elements[kind].at[k]] = 1;
    mesh->points.count = 0;
    for (size_t i = 0; i < count; i++)
        if (number[i]) {
            number[i] = (uint32_t)mesh->points.count++;
            mesh->points.at[number[i]] = mesh->points.at[i];
        }
    for (abut_element kind = ABUT_EDGE; kind < ABUT_ELEMENT_KINDS; kind++)
        for (size_t k = 0; k < mesh->elements[kind].count; k++)
            mesh->elements[kind].at[k] = number[mesh->elements[kind].at[k]];
    abut_free(number);
}

static bool check_matrix(const abut_component *component)
{
    const abut_reals *matrix = &((const loader *)component->self)->transformation;
    const double *m = matrix->at;
    return matrix->count == 0 || (matrix->count == 16 && m[12] == 0 && m[13] == 0 && m[14] == 0 && m[15] == 1) ||
           abut_error(component, "transformation",
                      "transformation is not one affine matrix; write 16 numbers row by row, ending in 0 0 0 1");
}

static void transform_points(loader *self)
{
    const double *m = self->transformation.at;
    bool has_matrix = false;
    for (size_t k = 0; k < self->transformation.count; k++)
        has_matrix |= m[k] != (k % 5 == 0);
    const abut_quat rotation = abut_quat_euler(abut_scale(ABUT_PI / 180, self->rotation));
    for (size_t i = 0; i < self->mesh.points.count; i++) {
        abut_vec3 *p = &self->mesh.points.at[i];
        if (has_matrix)
            *p = abut_vec(abut_dot(abut_vec(m[0], m[1], m[2]), *p) + m[3],
                          abut_dot(abut_vec(m[4], m[5], m[6]), *p) + m[7],
                          abut_dot(abut_vec(m[8], m[9], m[10]), *p) + m[11]);
        else
            *p = abut_add(abut_rotate(rotation, abut_times(abut_scale(self->scale, self->scaling), *p)),
                          self->translation);
    }
}

bool loader_init(abut_component *component)
{
    loader *self = component->self;
    abut_topology *mesh = &self->mesh;
    const abut_mesh_format *format = component->type->functions;
    abut_text text;
    *mesh = (abut_topology){0};
    if (!check_matrix(component) || !abut_text_open(&text, component, "filename") || !format->read(self, &text, mesh))
        return false;
    if (self->flip) {
        flip(mesh, ABUT_TRIANGLE);
        flip(mesh, ABUT_QUAD);
        loader_orient_quads(mesh);
    }
    if (self->triangulate) {
        for (size_t q = 0; q < abut_topology_count(mesh, ABUT_QUAD); q++)
            loader_add_triangles(&text, mesh, abut_topology_element(mesh, ABUT_QUAD, q), 4);
        mesh->elements[ABUT_QUAD].count = 0;
    }
    if (self->subelements)
        add_subelements(mesh);
    if (self->drop_unused)
        drop_unused(mesh);
    transform_points(self);
    return true;
}
