#include "loader.h"

#include <string.h>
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
    {"createSubelements", ABUT_FIELD(loader, add_parts), "0", NULL, "Add the faces of cells and the edges of faces"},
    ABUT_LACKING("onlyAttachedPoints", "0", "remove the unused points from the file"),
    ABUT_INCLUDE(abut_topology_attributes, loader, mesh),
    {0},
};

bool loader_check(const abut_text *text, const abut_topology *mesh, size_t left_out)
{
    if (left_out > 0)
        abut_warn(text->reader, "filename",
                  "%s has %zu cells of shapes that Abut lacks, such as prisms, and they are left out; mesh with "
                  "tetrahedra or hexahedra",
                  text->path, left_out);
    return mesh->points.count > 0 ||
           abut_text_error(text, "the file has no vertices; check that it is of this loader's format");
}

bool is_keyword(abut_word word, const char *keyword)
{
    return word.length == strlen(keyword) && strncasecmp(word.at, keyword, word.length) == 0;
}

void loader_add_element(abut_topology *mesh, abut_element kind, const uint32_t *corners)
{
    for (uint32_t k = 0; k < abut_corners(kind); k++)
        ABUT_PUSH(mesh->elements[kind], corners[k]);
}

void loader_add_face(abut_topology *mesh, const uint32_t *corners, size_t count)
{
    if (count == 2)
        loader_add_element(mesh, ABUT_EDGE,
                           corners[0] <= corners[1] ? corners : (const uint32_t[]){corners[1], corners[0]});
    if (count == 4)
        loader_add_element(mesh, ABUT_QUAD, corners);
    for (size_t k = 2; k < count && count != 4; k++)
        loader_add_element(mesh, ABUT_TRIANGLE, (const uint32_t[]){corners[0], corners[k - 1], corners[k]});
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

static void split_quads(abut_topology *mesh)
{
    for (size_t q = 0; q < abut_topology_count(mesh, ABUT_QUAD); q++) {
        const uint32_t *corners = abut_topology_element(mesh, ABUT_QUAD, q);
        loader_add_face(mesh, corners, 3);
        loader_add_face(mesh, (const uint32_t[]){corners[0], corners[2], corners[3]}, 3);
    }
    mesh->elements[ABUT_QUAD].count = 0;
}

static void add_parts(abut_topology *mesh)
{
    abut_topology_derive(mesh, ABUT_HEXAHEDRON, ABUT_QUAD, ABUT_HEXAHEDRON_FACES, false);
    abut_topology_derive(mesh, ABUT_TETRAHEDRON, ABUT_TRIANGLE, "021 013 032 123", false);
    abut_topology_derive(mesh, ABUT_QUAD, ABUT_EDGE, ABUT_QUAD_EDGES, false);
    abut_topology_derive(mesh, ABUT_TRIANGLE, ABUT_EDGE, ABUT_TRIANGLE_EDGES, false);
}

static void place_points(loader *self)
{
    const double *m = self->transformation.at;
    bool has_matrix = false;
    for (size_t k = 0; k < self->transformation.count; k++)
        has_matrix |= m[k] != (k % 5 == 0);
    const abut_quat turn = abut_quat_euler(abut_scale(ABUT_PI / 180, self->rotation));
    for (size_t i = 0; i < self->mesh.points.count; i++) {
        abut_vec3 *p = &self->mesh.points.at[i];
        if (has_matrix)
            *p = abut_vec(abut_dot(abut_vec(m[0], m[1], m[2]), *p) + m[3],
                          abut_dot(abut_vec(m[4], m[5], m[6]), *p) + m[7],
                          abut_dot(abut_vec(m[8], m[9], m[10]), *p) + m[11]);
        else
            *p = abut_add(abut_rotate(turn, abut_times(abut_scale(self->scale, self->scaling), *p)), self->translation);
    }
}

bool loader_init(abut_component *component)
{
    loader *self = component->self;
    abut_topology *mesh = &self->mesh;
    const abut_mesh_format *format = component->type->functions;
    abut_text text;
    *mesh = (abut_topology){0};
    if (!abut_text_open(&text, component, "filename") || !format->read(self, &text, mesh))
        return false;
    if (self->flip) {
        flip(mesh, ABUT_TRIANGLE);
        flip(mesh, ABUT_QUAD);
    }
    if (self->triangulate)
        split_quads(mesh);
    if (self->add_parts)
        add_parts(mesh);
    place_points(self);
    return true;
}
