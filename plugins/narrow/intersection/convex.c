/* The intersector for any two shapes that have a support function: true signed gaps, and whole manifolds. */
#include "methods.h"

/* A blend with a smaller weight lies on the border; a neighbour that leans in by a smaller sine does not count. */
#define ON_BORDER 1e-7
#define LEANING 1e-7

/* A point of a mesh's element, and the vertices of the smallest part that holds it. */
typedef struct mesh_point {
    const abut_model *model;
    abut_vec3 at, outwards;
    uint32_t count;
    uint32_t vertices[3];
} mesh_point;

static mesh_point locate(const abut_model *model, uint32_t element, abut_vec3 at, abut_vec3 outwards)
{
    mesh_point point = {model, at, outwards, 0, {0}};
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

/* Whether an element of this kind that also holds the point rises from it towards the other shape. */
static bool neighbour_rises(const mesh_point *point, abut_element kind)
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
            rises |=
                !is_own && abut_dot(away, point->outwards) > LEANING * (abut_length(away) + point->model->typical_size);
        }
        if (holds && rises)
            return true;
    }
    return false;
}

/* Alone, an element meets a body at its border in any direction. In a mesh, only the directions that its neighbours
 * leave free are real; the others would be felt as bumps at the seams. */
static bool is_hidden(const abut_model *model, uint32_t element, abut_vec3 at, abut_vec3 outwards)
{
    if (!model->topology || model->arity > 3)
        return false;
    const mesh_point point = locate(model, element, at, outwards);
    const bool has_faces = model->meshes_here & 1U << 3U, has_edges = model->meshes_here & 1U << 2U;
    if (point.count < 3 && has_faces && (neighbour_rises(&point, ABUT_TRIANGLE) || neighbour_rises(&point, ABUT_QUAD)))
        return true;
    return point.count == 1 && has_edges && neighbour_rises(&point, ABUT_EDGE);
}

/* Near the smaller element, so that a large one's rounding does not swamp it. */
static abut_vec3 choose_origin(const abut_pair *pair)
{
    const bool a_is_smaller = pair->a->typical_size < pair->b->typical_size;
    return abut_model_point(a_is_smaller ? pair->a : pair->b, a_is_smaller ? pair->i : pair->j, 0);
}

static double gap_of(const abut_hit *hit)
{
    return abut_dot(abut_sub(hit->on_b, hit->on_a), hit->normal);
}

/* For a pair of a mesh and a solid. Returns false if the contact is to be dropped. A triangle that is met in a hidden
 * direction still offers its face: then the normal is changed to that, and *turned is set. */
static bool respect_neighbours(const abut_pair *pair, const abut_convex *a, const abut_convex *b, abut_vec3 origin,
                               abut_separation *apart, bool *turned)
{
    const bool mesh_is_a = pair->a->shape->mesh;
    const abut_convex *mesh = mesh_is_a ? a : b, *solid = mesh_is_a ? b : a;
    const abut_vec3 outwards = abut_scale(mesh_is_a ? 1 : -1, apart->normal);
    if (!is_hidden(mesh->model, mesh->element, abut_add(origin, mesh_is_a ? apart->on_a : apart->on_b), outwards))
        return true;
    if (mesh->model->arity < 3)
        return false;
    const abut_vec3 face = abut_triangle_normal(abut_model_point(mesh->model, mesh->element, 0),
                                                abut_model_point(mesh->model, mesh->element, 1),
                                                abut_model_point(mesh->model, mesh->element, 2));
    const bool in_front = abut_dot(face, abut_sub(solid->inside, mesh->inside)) >= 0;
    apart->normal = abut_scale(in_front == mesh_is_a ? 1 : -1, face);
    *turned = true;
    return true;
}

void convex_pair(const abut_pair *pair, abut_hits *hits)
{
    const abut_vec3 origin = choose_origin(pair);
    const abut_convex a = abut_convex_make(pair->a, pair->i, origin), b = abut_convex_make(pair->b, pair->j, origin);
    const double reach = abut_reach(hits, pair), radii = a.radius + b.radius;
    abut_separation apart;
    bool turned = false;
    if (!abut_convex_separate(&a, &b, reach + radii, &apart))
        return;
    const double gap = apart.distance - radii, rounding = apart.tolerance / 1024;
    if (gap > reach + rounding ||
        (pair->a->shape->mesh != pair->b->shape->mesh && !respect_neighbours(pair, &a, &b, origin, &apart, &turned)))
        return;

    abut_hit found[ABUT_MANIFOLD_POINTS];
    size_t count = 0;
    bool has_deepest = turned;
    const size_t clipped = abut_convex_clip(&a, &b, apart.normal, found);
    for (size_t k = 0; k < clipped; k++) {
        const double own = gap_of(&found[k]);
        if (own > reach + rounding || own < gap - apart.tolerance)
            continue;
        has_deepest |= own <= gap + rounding;
        found[count++] = found[k];
    }
    if (!has_deepest)
        found[count++] = (abut_hit){abut_madd(apart.on_a, a.radius, apart.normal),
                                    abut_madd(apart.on_b, -b.radius, apart.normal), apart.normal, 0, 0};
    for (size_t k = 0; k < count; k++) {
        found[k].on_a = abut_add(found[k].on_a, origin);
        found[k].on_b = abut_add(found[k].on_b, origin);
        abut_hits_add(hits, pair, found[k]);
    }
}

ABUT_COLLIDE_EACH(convex_pairs, convex_pair)
