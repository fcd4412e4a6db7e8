/* The points, lines and triangles of a mesh. */
#include "shapes.h"

typedef struct mesh_model {
    abut_model model;
    abut_component *topology;
} mesh_model;

static const abut_attribute mesh_attributes[] = {
    {"topology", ABUT_FIELD(mesh_model, topology), NULL, NULL, "The topology; by default the nearest",
     .choices = ABUT_TOPOLOGY_ID},
    {"bothSide", ABUT_FIELD(mesh_model, model.both_sides), "0", NULL, "Under LocalMinDistance, also touch from behind"},
    ABUT_LACKING("useCurvature", "0", "remove it, and use a finer mesh"),
    ABUT_INCLUDE(abut_model_attributes, mesh_model, model),
    {0},
};

static bool mesh_start(abut_component *component)
{
    const abut_model *model = component->self;
    return abut_model_start(component, false) &&
           (!model->state->rigid || abut_error(component, NULL,
                                               "it sits on particles, but %s holds rigid frames; put it in a child "
                                               "node with a Vec3d state and a RigidMapping",
                                               abut_path(model->state->component)));
}

static bool point_finish(abut_component *component)
{
    mesh_model *self = component->self;
    if (!mesh_start(component))
        return false;
    /* Points need no topology, and one from above may describe another state. */
    const abut_component *near = abut_find(component->node, ABUT_TOPOLOGY_ID, ABUT_UP);
    const bool fits = near && abut_find(near->node, ABUT_STATE_ID, ABUT_UP) == self->model.state->component;
    return !(self->topology || fits) || simplex_use_topology(&self->model, self->topology);
}

static void find_wings(const abut_topology *topology, uint32_t from, uint32_t to, uint32_t wings[2])
{
    const abut_buckets *faces = &topology->around[ABUT_TRIANGLE];
    uint32_t count = 0;
    wings[0] = wings[1] = ABUT_NONE;
    for (uint32_t k = faces->start[from]; k < faces->start[from + 1]; k++) {
        const uint32_t *corners = abut_topology_element(topology, ABUT_TRIANGLE, faces->members[k]);
        for (uint32_t c = 0; c < 3; c++)
            if (corners[c] == to) {
                const uint32_t side = corners[(c + 2) % 3] != from;
                wings[wings[side] == ABUT_NONE ? side : 1 - side] = corners[0] ^ corners[1] ^ corners[2] ^ from ^ to;
                count++;
            }
    }
    if (count != 2)
        wings[0] = wings[1] = ABUT_NONE;
}

static bool line_finish(abut_component *component)
{
    mesh_model *self = component->self;
    abut_model *model = &self->model;
    if (!mesh_start(component) || !simplex_use_edges(model, self->topology))
        return false;
    uint32_t *wings = ABUT_NEW(uint32_t, 2 * model->count);
    for (size_t k = 0; k < 2 * model->count; k += 2)
        find_wings(model->topology, model->vertices[k], model->vertices[k + 1], wings + k);
    model->wings = wings;
    return true;
}

/* A hash of a triangle that does not depend on the order of its points. */
static uint64_t key_of_triangle(uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t low = a < b ? (a < c ? a : c) : (b < c ? b : c), high = a > b ? (a > c ? a : c) : (b > c ? b : c);
    const uint32_t sorted[3] = {low, a ^ b ^ c ^ low ^ high, high};
    return abut_hash(0, sorted, sizeof sorted);
}

/* For each face that two cells share, adds to `inner` every triangle that can be made of its corners. */
static void find_inner_faces(const abut_topology *mesh, abut_element kind, const char *faces, abut_hash_map *inner)
{
    const uint32_t width = kind == ABUT_HEXAHEDRON ? 4 : 3, face_count = kind == ABUT_HEXAHEDRON ? 6 : 4;
    abut_hash_map seen = {0};
    for (uint32_t f = 0; f < face_count * abut_topology_count(mesh, kind); f++) {
        const uint32_t *cell = abut_topology_element(mesh, kind, f / face_count);
        const char *digits = faces + (size_t)(f % face_count) * (width + 1);
        for (uint32_t k = 0; k < (width == 4 ? 4U : 1U); k++) {
            const uint64_t key = key_of_triangle(cell[digits[k] - '0'], cell[digits[(k + 1) % width] - '0'],
                                                 cell[digits[(k + 2) % width] - '0']);
            if (abut_hash_map_add(&seen, key, f / face_count) != f / face_count)
                abut_hash_map_add(inner, key, 0);
        }
    }
    abut_hash_map_free(&seen);
}

static void mark_inner_faces(const abut_model *model, uint8_t *owns)
{
    abut_hash_map inner = {0};
    find_inner_faces(model->topology, ABUT_TETRAHEDRON, ABUT_TETRAHEDRON_FACES, &inner);
    find_inner_faces(model->topology, ABUT_HEXAHEDRON, ABUT_HEXAHEDRON_FACES, &inner);
    for (uint32_t t = 0; t < model->count && inner.count > 0; t++) {
        const uint64_t key = key_of_triangle(abut_model_vertex(model, t, 0), abut_model_vertex(model, t, 1),
                                             abut_model_vertex(model, t, 2));
        owns[t] |= abut_hash_map_get(&inner, key) == ABUT_NONE ? 0 : ABUT_INNER_FACE;
    }
    abut_hash_map_free(&inner);
}

static uint8_t *find_owners(const abut_model *model, size_t whole_triangles)
{
    uint8_t *owns = ABUT_NEW(uint8_t, model->count);
    bool *taken = ABUT_SCRATCH_ZEROED(bool, model->state->count);
    abut_hash_map sides = {0};
    for (uint32_t t = 0; t < model->count; t++) {
        uint32_t flags = t < whole_triangles ? 0 : ABUT_HALF_OF_QUAD;
        for (uint32_t k = 0; k < 3; k++) {
            const uint32_t corner = abut_model_vertex(model, t, k), next = abut_model_vertex(model, t, (k + 1) % 3);
            flags |= taken[corner] ? 0 : ABUT_OWNS_CORNER(k);
            flags |= abut_hash_map_add(&sides, abut_unordered(corner, next), t) == t ? ABUT_OWNS_SIDE(k) : 0;
            taken[corner] = true;
        }
        owns[t] = (uint8_t)flags;
    }
    abut_hash_map_free(&sides);
    mark_inner_faces(model, owns);
    return owns;
}

void triangles_from_topology(abut_model *model)
{
    static const uint32_t halves[] = {1, 2, 0, 3, 0, 2};
    const abut_indices *whole = &model->topology->elements[ABUT_TRIANGLE];
    abut_indices corners = {abut_copy(whole->at, whole->count, sizeof(uint32_t)), whole->count, whole->count};
    for (size_t q = 0; q < abut_topology_count(model->topology, ABUT_QUAD); q++)
        for (size_t k = 0; k < ABUT_COUNT(halves); k++)
            ABUT_PUSH(corners, abut_topology_element(model->topology, ABUT_QUAD, q)[halves[k]]);
    model->arity = 3;
    model->vertices = corners.at;
    model->count = corners.count / 3;
    model->owns = find_owners(model, whole->count / 3);
}

static bool triangle_finish(abut_component *component)
{
    mesh_model *self = component->self;
    abut_model *model = &self->model;
    if (!mesh_start(component) || !simplex_use_topology(model, self->topology))
        return false;
    triangles_from_topology(model);
    if (model->count == 0)
        abut_warn(component, NULL,
                  "it can never touch anything, since its topology has no triangles or quads; add some");
    return true;
}

/* Anchors a point on half of a quad to all four corners, bilinearly along the two edges at the first corner. */
static void triangle_anchor(const abut_model *model, uint32_t element, abut_vec3 point, abut_anchor *anchor)
{
    if (!(model->owns[element] & ABUT_HALF_OF_QUAD))
        return;
    const size_t quad = (element - abut_topology_count(model->topology, ABUT_TRIANGLE)) / 2;
    const uint32_t *corners = abut_topology_element(model->topology, ABUT_QUAD, quad);
    const abut_vec3 *x = model->state->x;
    abut_parameters at;
    if (abut_plane_parameters(x[corners[0]], x[corners[1]], x[corners[3]], point, &at))
        *anchor = (abut_anchor){.state = model->state,
                                .count = 4,
                                .index = {corners[0], corners[1], corners[2], corners[3]},
                                .weight = {(1 - at.s) * (1 - at.t), at.s * (1 - at.t), at.s * at.t, (1 - at.s) * at.t}};
}

static const abut_shape point_shape = {
    sizeof(abut_shape), "Point", true, simplex_support, .bounds = simplex_bounds, .distance = simplex_distance};
static const abut_shape line_shape = {
    sizeof(abut_shape),          "Line", true, simplex_support, simplex_face, .bounds = simplex_bounds,
    .distance = simplex_distance};
const abut_shape triangle_shape = {
    sizeof(abut_shape),          "Triangle", true, simplex_support, simplex_face, simplex_bounds, triangle_anchor,
    .distance = simplex_distance};

#define MESH_MODEL(shape) \
    .interface_id = ABUT_SHAPE_ID, .functions = &(shape), .self_size = sizeof(mesh_model), \
    .attributes = mesh_attributes, .quiet = MODEL_QUIET

const abut_component_type point_type = {
    .name = "PointCollisionModel",
    .help = "Each particle of the state",
    .old_names = "Point PointModel TPointModel PointMesh PointSet",
    MESH_MODEL(point_shape),
    .finish = point_finish,
};

const abut_component_type line_type = {
    .name = "LineCollisionModel",
    .help = "Each edge of the topology",
    .old_names = "Line LineModel TLineModel LineMesh LineSet LineMeshModel LineSetModel",
    MESH_MODEL(line_shape),
    .finish = line_finish,
};

const abut_component_type triangle_type = {
    .name = "TriangleCollisionModel",
    .help = "Each triangle of the topology, and then two for each quad",
    .old_names = "Triangle TriangleModel TTriangleModel TriangleMesh TriangleSet TriangleMeshModel TriangleSetModel",
    MESH_MODEL(triangle_shape),
    .finish = triangle_finish,
};
