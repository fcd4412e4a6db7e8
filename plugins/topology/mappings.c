/* Components that make one mesh from another, on the same points. */
#include "topology.h"

typedef struct conversion {
    abut_component *input, *output;
    bool flip, mirror;
    abut_element from; /* the kind of element that is converted */
} conversion;

typedef struct conversion_kind {
    abut_element from, to;
    void (*convert)(const conversion *self, const abut_topology *input, abut_indices *corners);
} conversion_kind;

/* The faces that belong to exactly one cell. Those in the input's own list keep their order and winding, which in a
 * regular grid is not always outwards. */
static void boundary_faces(const conversion *self, const abut_topology *input, abut_indices *corners)
{
    const abut_element cell = self->from;
    const abut_element kind = cell == ABUT_TETRAHEDRON ? ABUT_TRIANGLE : ABUT_QUAD;
    const char *pattern = cell == ABUT_TETRAHEDRON ? ABUT_TETRAHEDRON_FACES : ABUT_HEXAHEDRON_FACES;
    const uint32_t size = abut_corners(kind);
    abut_topology faces = {0};
    faces.elements[cell] = input->elements[cell];
    const size_t n = input->elements[kind].count;
    faces.elements[kind] = (abut_indices){abut_copy(input->elements[kind].at, n, sizeof(uint32_t)), n, n};
    abut_indices uses = {0};
    abut_topology_derive_counting(&faces, cell, kind, pattern, true, &uses);
    for (size_t f = 0; f < abut_topology_count(&faces, kind); f++)
        for (uint32_t k = 0; k < size && uses.at[f] == 1; k++)
            ABUT_PUSH(*corners, abut_topology_element(&faces, kind, f)[self->flip ? (3 - k) % size : k]);
    abut_free(uses.at);
    abut_free(faces.elements[kind].at);
}

static void hexahedra_to_tetrahedra(const conversion *self, const abut_topology *input, abut_indices *corners)
{
    *corners = abut_topology_split_hexahedra(input, self->mirror, true);
}

/* The diagonals alternate, as on a chessboard. */
static void quads_to_triangles(const conversion *self, const abut_topology *input, abut_indices *corners)
{
    (void)self;
    const size_t wide = input->grid[0] > 1 ? input->grid[0] - 1 : 2;
    for (size_t q = 0; q < abut_topology_count(input, ABUT_QUAD); q++)
        for (const char *digit = ((q % wide) ^ (q / wide)) & 1U ? "013231" : "120302"; *digit; digit++)
            ABUT_PUSH(*corners, abut_topology_element(input, ABUT_QUAD, q)[*digit - '0']);
}

static bool init(abut_component *component)
{
    conversion *self = component->self;
    const conversion_kind *kind = component->type->functions;
    self->from = kind->from;
    const abut_node *parent = component->node->parent;
    abut_component *above = self->input || !parent ? self->input : abut_find(parent, ABUT_TOPOLOGY_ID, ABUT_UP);
    if (!above)
        return abut_error(component, NULL,
                          "it has no input; put a topology in the parent node, or link one with input=\"@...\"");
    const abut_component *to = abut_need(component, self->output, ABUT_TOPOLOGY_ID, ABUT_HERE, "a topology to fill");
    if (!to || !abut_ready(above))
        return false;
    const abut_topology *input = above->self;
    abut_topology *output = to->self;
    if (input == output)
        return abut_error(component, "input", "its input is its output; link input to the mesh of %s",
                          abut_topology_attributes[kind->from].name);
    if (input->elements[kind->from].count == 0)
        return abut_error(component, "input", "its input %s has no %s; link a topology that has", abut_path(above),
                          abut_topology_attributes[kind->from].name);

    const size_t count = input->points.count;
    if (output->points.count == 0)
        output->points = (abut_points){abut_copy(input->points.at, count, sizeof(abut_vec3)), count, count};
    *output = (abut_topology){.points = output->points};
    kind->convert(self, input, &output->elements[kind->to]);
    derive_lists(output);
    return true;
}

static const abut_attribute ends[] = {
    {"input", ABUT_FIELD(conversion, input), NULL, NULL, "The topology to read; by default the nearest above this node",
     .choices = ABUT_TOPOLOGY_ID, .flags = ABUT_ONLY_2015, .old_names = "object1"},
    {"output", ABUT_FIELD(conversion, output), NULL, NULL, "The topology to fill; by default this node's",
     .choices = ABUT_TOPOLOGY_ID, .flags = ABUT_ONLY_2015 | ABUT_FILLS, .old_names = "object2"},
    {0},
};

static const abut_attribute boundary_attributes[] = {
    {.include = ends},
    {"flipNormals", ABUT_FIELD(conversion, flip), "0", NULL, "Make the faces look inwards"},
    ABUT_LACKING("noInitialTriangles", "0", "remove it"),
    {0},
};

static const abut_attribute split_attributes[] = {
    {.include = ends},
    {"swapping", ABUT_FIELD(conversion, mirror), "0", NULL,
     "Split neighbouring cells as mirror images, so that their faces match"},
    {0},
};

#define CONVERSION(from, to, convert, table) \
    .interface_id = TOPOLOGICAL_MAPPING_ID, .functions = &(const conversion_kind){from, to, convert}, \
    .self_size = sizeof(conversion), .attributes = (table), .quiet = "noNewTriangles", .init = init

const abut_component_type tetra_to_triangle_type = {
    "Tetra2TriangleTopologicalMapping", "Fills a topology with the outer faces of tetrahedra",
    CONVERSION(ABUT_TETRAHEDRON, ABUT_TRIANGLE, boundary_faces, boundary_attributes)};
const abut_component_type hexa_to_quad_type = {
    "Hexa2QuadTopologicalMapping", "Fills a topology with the outer faces of hexahedra",
    CONVERSION(ABUT_HEXAHEDRON, ABUT_QUAD, boundary_faces, boundary_attributes)};
const abut_component_type hexa_to_tetra_type = {
    "Hexa2TetraTopologicalMapping", "Fills a topology with six tetrahedra for each hexahedron",
    CONVERSION(ABUT_HEXAHEDRON, ABUT_TETRAHEDRON, hexahedra_to_tetrahedra, split_attributes)};
const abut_component_type quad_to_triangle_type = {"Quad2TriangleTopologicalMapping",
                                                   "Fills a topology with two triangles for each quad",
                                                   CONVERSION(ABUT_QUAD, ABUT_TRIANGLE, quads_to_triangles, ends)};
