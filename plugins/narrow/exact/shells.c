/* The connected components (shells) of a surface: whether each is closed, where its inside is, and how thick it is.
 * Triangle winding is ignored. A closed shell is a solid to what is outside it, and a container to what is inside. */
#include "surface.h"

/* A shell can contain only shells with less than this fraction of its volume. */
#define SMALLER 0.99
/* How far behind a triangle a ray starts, as a fraction of its size. */
#define JUST_BEHIND 1e-7
/* A ray is followed through a hierarchy in pieces as long as this many triangles, if the shell has MANY_TRIANGLES. */
#define PIECE 4.0
enum { MANY_TRIANGLES = 2048 };

static abut_vec3 centroid_of(const surface *mesh, uint32_t triangle)
{
    return abut_lerp(abut_lerp(corner_point(mesh, 3 * triangle), corner_point(mesh, 3 * triangle + 1), 0.5),
                     corner_point(mesh, 3 * triangle + 2), 1.0 / 3);
}

/* Flood-fills the shell of a triangle, with signs that make its winding consistent. Returns whether it is closed. */
static bool gather(surface *mesh, uint32_t first, shell *part)
{
    bool closed = true;
    ABUT_PUSH(part->triangles, first);
    mesh->shell_of[first] = (uint32_t)mesh->shells.count;
    mesh->outwards[first] = 1;
    for (size_t k = 0; k < 3 * part->triangles.count; k++) {
        const uint32_t t = part->triangles.at[k / 3], side = 3 * t + (uint32_t)(k % 3), twin = mesh->twins[side];
        closed &= twin != ABUT_NONE && !mesh->copies[t];
        if (twin == ABUT_NONE || mesh->copies[t])
            continue;
        const bool runs_along = mesh->model->vertices[twin] == mesh->model->vertices[side];
        const int8_t sign = (int8_t)(runs_along ? -mesh->outwards[t] : mesh->outwards[t]);
        if (mesh->shell_of[twin / 3] == ABUT_NONE) {
            ABUT_PUSH(part->triangles, twin / 3);
            mesh->shell_of[twin / 3] = (uint32_t)mesh->shells.count;
            mesh->outwards[twin / 3] = sign;
        }
        closed &= mesh->outwards[twin / 3] == sign;
    }
    return closed;
}

/* Measures the volume, and makes the signs point outwards; clears them if the shell is open. */
static void orient(surface *mesh, shell *part, bool closed)
{
    const abut_vec3 origin = corner_point(mesh, 3 * part->triangles.at[0]);
    double volume = 0;
    part->widest = part->triangles.at[0];
    for (const uint32_t *t = part->triangles.at; t < part->triangles.at + part->triangles.count; t++) {
        const abut_vec3 area = surface_area(mesh, *t);
        volume += mesh->outwards[*t] * abut_dot(area, abut_sub(corner_point(mesh, 3 * *t), origin)) / 6;
        part->widest = abut_square(area) > abut_square(surface_area(mesh, part->widest)) ? *t : part->widest;
    }
    part->volume = closed ? fabs(volume) : 0;
    const int sign = part->volume > 0 ? (int)copysign(1, volume) : 0;
    for (const uint32_t *t = part->triangles.at; t < part->triangles.at + part->triangles.count; t++)
        mesh->outwards[*t] = (int8_t)(sign * mesh->outwards[*t]);
}

static abut_vec3 furthest_from(const surface *mesh, const shell *part, abut_vec3 point)
{
    abut_vec3 best = point;
    for (size_t k = 0; k < 3 * part->triangles.count; k++) {
        const abut_vec3 corner = corner_point(mesh, 3 * part->triangles.at[k / 3] + (uint32_t)(k % 3));
        best = abut_square(abut_sub(corner, point)) > abut_square(abut_sub(best, point)) ? corner : best;
    }
    return best;
}

static void measure_thickness(surface *mesh)
{
    const abut_model *model = mesh->model;
    abut_surface closed = {{model->state->x, model->state->count, model->state->count}};
    for (uint32_t t = 0; t < model->count; t++)
        if (mesh->outwards[t] != 0)
            abut_surface_add(&closed, abut_model_vertex(model, t, 0), abut_model_vertex(model, t, 1),
                             abut_model_vertex(model, t, 2));
    if (closed.triangles.count == 0)
        return;
    abut_bvh bvh = abut_bvh_make(&closed);
    for (uint32_t t = 0; t < model->count; t++) {
        if (mesh->outwards[t] == 0)
            continue;
        const abut_vec3 inwards = abut_scale(-mesh->outwards[t], surface_normal(mesh, t));
        const double start = JUST_BEHIND * sqrt(abut_length(surface_area(mesh, t)));
        uint32_t struck = 0;
        const double chord = abut_bvh_ray_hit(&bvh, abut_madd(centroid_of(mesh, t), start, inwards), inwards, &struck);
        mesh->thickness[t] = isfinite(chord) && start > 0 ? chord : 0;
    }
    abut_bvh_free(&bvh);
    abut_free(closed.triangles.at);
}

void shells_find(surface *mesh)
{
    const size_t count = mesh->model->count;
    mesh->shell_of = ABUT_NEW(uint32_t, count);
    mesh->outwards = ABUT_NEW(int8_t, count);
    mesh->thickness = ABUT_NEW(double, count);
    for (size_t t = 0; t < count; t++)
        mesh->shell_of[t] = ABUT_NONE;
    for (uint32_t t = 0; t < count; t++) {
        if (mesh->shell_of[t] != ABUT_NONE)
            continue;
        shell part = {0};
        orient(mesh, &part, gather(mesh, t, &part));
        const abut_vec3 end = furthest_from(mesh, &part, corner_point(mesh, 3 * t));
        part.span = abut_distance(end, furthest_from(mesh, &part, end));
        ABUT_PUSH(mesh->shells, part);
    }
    measure_thickness(mesh);
}

abut_vec3 shell_interior(const surface *mesh, uint32_t index)
{
    const shell *part = &mesh->shells.at[index];
    if (part->volume > 0)
        return abut_madd(centroid_of(mesh, part->widest),
                         -mesh->outwards[part->widest] * mesh->thickness[part->widest] / 2,
                         surface_normal(mesh, part->widest));
    abut_vec3 mean = abut_zero();
    for (size_t k = 0; k < part->triangles.count; k++)
        mean = abut_lerp(mean, centroid_of(mesh, part->triangles.at[k]), 1.0 / (double)(k + 1));
    return mean;
}

/* A fixed open shell inside a solid is not contained: it is a floor into which the solid has sunk. */
static bool is_fixed(const abut_model *model)
{
    return !model->state->root->mass || !model->moving || !model->simulated;
}

/* Whether a triangle meets the ray from a point along ABUT_GENERIC_DIRECTION. */
static inline bool meets_ray(const surface *mesh, uint32_t triangle, abut_vec3 from)
{
    const abut_vec3 a = abut_sub(corner_point(mesh, 3 * triangle), from),
                    b = abut_sub(corner_point(mesh, 3 * triangle + 1), from),
                    c = abut_sub(corner_point(mesh, 3 * triangle + 2), from), across = abut_cross(a, b);
    const bool ahead = abut_dot(across, c) > 0;
    return (abut_dot(across, ABUT_GENERIC_DIRECTION) > 0) == ahead &&
           (abut_dot(abut_cross(b, c), ABUT_GENERIC_DIRECTION) > 0) == ahead &&
           (abut_dot(abut_cross(c, a), ABUT_GENERIC_DIRECTION) > 0) == ahead;
}

typedef struct ray_search {
    const surface *mesh;
    uint32_t shell;
    abut_vec3 from;
    abut_hash_map met; /* the triangles, each once */
} ray_search;

static void note_triangles(void *data, const abut_overlap *overlaps, size_t count)
{
    ray_search *ray = data;
    for (const abut_overlap *found = overlaps; found < overlaps + count; found++)
        if (ray->mesh->shell_of[found->b] == ray->shell && meets_ray(ray->mesh, found->b, ray->from))
            abut_hash_map_add(&ray->met, found->b, 0);
}

/* Counts a ray's crossings by the narrow phase, whose hierarchy of a mesh that is still is always up to date. */
static size_t search_crossings(const surface *mesh, uint32_t index, abut_vec3 from, const abut_component *narrow)
{
    const abut_model *model = mesh->model;
    const shell *walls = &mesh->shells.at[index];
    const double length = abut_max(PIECE * model->typical_size, walls->span / sqrt((double)walls->triangles.count));
    const abut_vec3 piece = abut_scale(length, abut_unit(ABUT_GENERIC_DIRECTION));
    ray_search ray = {mesh, index, from};
    for (size_t k = 0; k < walls->triangles.count; k++) {
        const abut_vec3 start = abut_madd(from, (double)k, piece), end = abut_add(start, piece);
        const abut_box box = abut_box_make(abut_vec_min(start, end), abut_vec_max(start, end), 0);
        if (!abut_box_overlaps(&box, &model->bounds))
            break;
        ((const abut_narrow_phase *)narrow->type->functions)->query(narrow->self, model, &box, 0, note_triangles, &ray);
    }
    const size_t count = ray.met.count;
    abut_hash_map_free(&ray.met);
    return count;
}

/* By the parity of the crossings of a ray from the inner shell with the outer. */
bool shell_contains(const surface *outer, uint32_t container, const surface *inner, uint32_t content)
{
    const shell *walls = &outer->shells.at[container], *held = &inner->shells.at[content];
    if (!(held->volume < SMALLER * walls->volume && held->span < walls->span) ||
        (held->volume == 0 && is_fixed(inner->model)))
        return false;
    const abut_vec3 interior = shell_interior(inner, content);
    const abut_box spot = abut_box_make(interior, interior, 0);
    if (!abut_box_overlaps(&spot, &outer->model->bounds))
        return false;
    if (walls->triangles.count > MANY_TRIANGLES && outer->model->state->root->still && outer->model->proxy_count > 0) {
        const abut_component *narrow = abut_scene_stage(outer->model->component->scene, ABUT_NARROW_PHASE_ID);
        return search_crossings(outer, container, interior, narrow) % 2 == 1;
    }
    bool inside = false;
    for (const uint32_t *t = walls->triangles.at; t < walls->triangles.at + walls->triangles.count; t++)
        inside ^= meets_ray(outer, *t, interior);
    return inside;
}
