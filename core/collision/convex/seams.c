/* Internal edges. A lone mesh element could give any normal at its border, which would be felt as bumps at seams. */
#include "seams.h"

/* A smaller barycentric weight puts a point on the border; a neighbour that leans in by a smaller sine is ignored. */
#define ON_BORDER 1e-7
#define LEANING 1e-7
#define SAME_NORMAL 1e-5
/* The threshold for a kink: twice the sine of half the angle by which a wire bends. */
#define KINK 0.75

/* A point on a mesh element, and the vertices of the smallest feature (vertex, edge or face) that contains it. */
typedef struct mesh_point {
    const abut_model *model;
    abut_vec3 at;
    uint32_t count;
    uint32_t vertices[3];
} mesh_point;

static mesh_point locate(const abut_model *model, uint32_t element, abut_vec3 at)
{
    mesh_point point = {model, at, 0, {0}};
    abut_parameters blend = {0, 0};
    uint32_t part = 0;
    const abut_vec3 first = abut_model_point(model, element, 0);
    if (model->arity == 2)
        blend.s = abut_segment_parameter(first, abut_model_point(model, element, 1), at);
    else if (model->arity == 3)
        blend = abut_triangle_closest(first, abut_model_point(model, element, 1), abut_model_point(model, element, 2),
                                      at, &part);
    const double weights[3] = {1 - blend.s - blend.t, blend.s, blend.t};
    for (uint32_t k = 0; k < 3; k++)
        if (weights[k] > ON_BORDER)
            point.vertices[point.count++] = abut_model_vertex(model, element, k);
    return point;
}

/* Whether an element of this kind that also contains the point rises from it towards the other shape. */
static bool neighbour_rises(const mesh_point *point, abut_element kind, abut_vec3 outwards)
{
    const abut_topology *topology = point->model->topology;
    const abut_buckets *around = &topology->around[kind];
    const uint32_t last = point->vertices[point->count - 1];
    for (uint32_t k = around->start[point->vertices[0]]; k < around->start[point->vertices[0] + 1]; k++) {
        const uint32_t *corners = abut_topology_element(topology, kind, around->members[k]);
        bool holds = false, rises = false;
        for (uint32_t c = 0; c < abut_corners(kind); c++) {
            const abut_vec3 away = abut_sub(point->model->state->x[corners[c]], point->at);
            const bool is_own = corners[c] == last || corners[c] == point->vertices[0];
            holds |= corners[c] == last;
            rises |= !is_own && abut_dot(away, outwards) > LEANING * (abut_length(away) + point->model->typical_size);
        }
        if (holds && rises)
            return true;
    }
    return false;
}

static bool has_faces(const abut_model *model)
{
    return model->topology && model->meshes_here & 1U << 3U;
}

bool abut_mesh_hides(const abut_model *mesh, uint32_t element, abut_vec3 at, abut_vec3 outwards)
{
    if (!mesh->topology || mesh->arity > 3)
        return false;
    const mesh_point point = locate(mesh, element, at);
    if (point.count < 3 && has_faces(mesh) &&
        (neighbour_rises(&point, ABUT_TRIANGLE, outwards) || neighbour_rises(&point, ABUT_QUAD, outwards)))
        return true;
    return point.count == 1 && mesh->meshes_here & 1U << 2U && neighbour_rises(&point, ABUT_EDGE, outwards);
}

bool abut_mesh_covers(const abut_model *mesh, uint32_t element, const abut_model *other)
{
    if (!mesh->cover || !abut_models_collide(mesh->cover, other))
        return false;
    const abut_topology *topology = mesh->cover->topology;
    const uint32_t first = abut_model_vertex(mesh, element, 0),
                   last = abut_model_vertex(mesh, element, mesh->arity - 1);
    for (abut_element kind = ABUT_TRIANGLE; kind <= ABUT_QUAD; kind++)
        for (uint32_t k = topology->around[kind].start[first]; k < topology->around[kind].start[first + 1]; k++)
            for (uint32_t c = 0; c < abut_corners(kind); c++)
                if (abut_topology_element(topology, kind, topology->around[kind].members[k])[c] == last)
                    return true;
    return false;
}

bool abut_mesh_repeats(const abut_hits *hits, const abut_pair *pair, const abut_hit *hit, double length)
{
    for (size_t k = hits->found.count; k-- > 0 && hits->found.at[k].entry == pair->entry;) {
        const abut_hit *other = &hits->found.at[k].hit;
        if (abut_square(abut_sub(other->on_a, hit->on_a)) <= length * length &&
            abut_square(abut_sub(other->on_b, hit->on_b)) <= length * length &&
            abut_square(abut_sub(other->normal, hit->normal)) <= SAME_NORMAL * SAME_NORMAL)
            return true;
    }
    return false;
}

/* The faces around a point on an edge or a vertex. */
typedef struct fan {
    abut_vec3 normal;  /* of the first face */
    abut_vec3 opening; /* from one free side of the fan to the other; zero when it closes */
    bool left, right;  /* at an edge: whether each side has a face */
    double bend;       /* the largest sine between the first face and another */
} fan;

static void add_face(fan *faces, const mesh_point *point, const uint32_t *corners, uint32_t count, double sine)
{
    const abut_vec3 *x = point->model->state->x, origin = x[point->vertices[0]];
    const uint32_t last = point->vertices[point->count - 1];
    uint32_t apex = 0;
    bool holds = false;
    for (uint32_t c = 0; c < count; c++) {
        apex = corners[c] == point->vertices[0] ? c : apex;
        holds |= corners[c] == last;
    }
    if (!holds)
        return;
    const abut_vec3 next = abut_sub(x[corners[(apex + 1) % count]], origin);
    const abut_vec3 before = abut_sub(x[corners[(apex + count - 1) % count]], origin);
    const abut_vec3 normal = abut_unit(abut_cross(next, before));
    faces->normal = abut_square(faces->normal) > 0 ? faces->normal : normal;
    faces->bend = abut_max(faces->bend, abut_length(abut_cross(normal, faces->normal)));
    if (faces->bend > sine)
        return;
    faces->opening = abut_madd(faces->opening, copysign(1, abut_dot(normal, faces->normal)), abut_sub(next, before));
    const abut_vec3 across = abut_unit(abut_cross(faces->normal, abut_sub(x[last], origin)));
    for (uint32_t c = 0; c < count; c++) {
        const abut_vec3 away = abut_sub(x[corners[c]], origin);
        const double margin = LEANING * abut_length(away);
        faces->left |= abut_dot(away, across) > margin;
        faces->right |= abut_dot(away, across) < -margin;
    }
}

bool seam_is_smooth(const abut_model *model, uint32_t element, abut_vec3 at, double sine)
{
    if (!has_faces(model) || model->arity > 3)
        return false;
    const mesh_point point = locate(model, element, at);
    fan faces = {0};
    for (abut_element kind = ABUT_TRIANGLE; kind <= ABUT_QUAD && point.count < 3; kind++) {
        const abut_buckets *around = &model->topology->around[kind];
        for (uint32_t k = around->start[point.vertices[0]];
             k < around->start[point.vertices[0] + 1] && faces.bend <= sine; k++)
            add_face(&faces, &point, abut_topology_element(model->topology, kind, around->members[k]),
                     abut_corners(kind), sine);
    }
    if (faces.bend > sine || abut_square(faces.normal) == 0)
        return false;
    return point.count == 2 ? faces.left && faces.right : abut_length(faces.opening) <= LEANING * model->typical_size;
}

bool seam_is_kink(const abut_model *model, uint32_t element, abut_vec3 at)
{
    if (!model->topology || has_faces(model) || model->arity != 2)
        return false;
    const mesh_point point = locate(model, element, at);
    const abut_buckets *around = &model->topology->around[ABUT_EDGE];
    const uint32_t end = point.vertices[0];
    abut_vec3 pull = abut_zero();
    for (uint32_t k = around->start[end]; k < around->start[end + 1] && point.count == 1; k++)
        pull = abut_add(
            pull,
            abut_unit(abut_sub(model->state->x[abut_topology_across(model->topology, around->members[k], end)], at)));
    return abut_square(pull) > KINK * KINK;
}

bool is_face_interior(const abut_model *model, uint32_t triangle, abut_vec3 at)
{
    return locate(model, triangle, at).count == 3;
}

abut_indices seam_triangles(const abut_model *model, uint32_t triangle, abut_vec3 at)
{
    const mesh_point point = locate(model, triangle, at);
    return triangles_with(model, point.vertices[0], point.vertices[point.count - 1]);
}
