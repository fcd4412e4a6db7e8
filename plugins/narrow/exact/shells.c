/* The connected parts of a surface: whether each is closed, where its inside is, and how thick it is. The winding of
 * the triangles counts for nothing. A closed shell is a solid to what is outside it, and a container to what is in it.
 */
#include "surface.h"

/* A shell can contain only those that have less than this part of its volume. */
#define SMALLER 0.99
/* A part of a triangle's size: how far behind it a ray starts. */
#define JUST_BEHIND 1e-7

static abut_vec3 middle_of(const surface *mesh, uint32_t triangle)
{
    return abut_lerp(abut_lerp(corner_point(mesh, 3 * triangle), corner_point(mesh, 3 * triangle + 1), 0.5),
                     corner_point(mesh, 3 * triangle + 2), 1.0 / 3);
}

/* Gathers the shell of a triangle, with signs that wind all of it one way. Returns whether it is closed. */
static bool gather(surface *mesh, uint32_t first, shell *made)
{
    bool closed = true;
    ABUT_PUSH(made->triangles, first);
    mesh->shell_of[first] = (uint32_t)mesh->shells.count;
    mesh->outwards[first] = 1;
    for (size_t k = 0; k < 3 * made->triangles.count; k++) {
        const uint32_t own = made->triangles.at[k / 3], side = 3 * own + (uint32_t)(k % 3), twin = mesh->twins[side];
        closed &= twin != ABUT_NONE && !mesh->copies[own];
        if (twin == ABUT_NONE || mesh->copies[own])
            continue;
        const bool runs_along = mesh->model->vertices[twin] == mesh->model->vertices[side];
        const int8_t sign = (int8_t)(runs_along ? -mesh->outwards[own] : mesh->outwards[own]);
        if (mesh->shell_of[twin / 3] == ABUT_NONE) {
            ABUT_PUSH(made->triangles, twin / 3);
            mesh->shell_of[twin / 3] = (uint32_t)mesh->shells.count;
            mesh->outwards[twin / 3] = sign;
        }
        closed &= mesh->outwards[twin / 3] == sign;
    }
    return closed;
}

/* Turns the signs outwards, or clears them. */
static void orient(surface *mesh, shell *own, bool closed)
{
    const abut_vec3 origin = corner_point(mesh, 3 * own->triangles.at[0]);
    double volume = 0;
    own->widest = own->triangles.at[0];
    for (const uint32_t *t = own->triangles.at; t < own->triangles.at + own->triangles.count; t++) {
        const abut_vec3 area = surface_area(mesh, *t);
        volume += mesh->outwards[*t] * abut_dot(area, abut_sub(corner_point(mesh, 3 * *t), origin)) / 6;
        own->widest = abut_square(area) > abut_square(surface_area(mesh, own->widest)) ? *t : own->widest;
    }
    own->volume = closed ? fabs(volume) : 0;
    const int sign = own->volume > 0 ? (int)copysign(1, volume) : 0;
    for (const uint32_t *t = own->triangles.at; t < own->triangles.at + own->triangles.count; t++)
        mesh->outwards[*t] = (int8_t)(sign * mesh->outwards[*t]);
}

static abut_vec3 furthest_from(const surface *mesh, const shell *own, abut_vec3 point)
{
    abut_vec3 best = point;
    for (size_t k = 0; k < 3 * own->triangles.count; k++) {
        const abut_vec3 corner = corner_point(mesh, 3 * own->triangles.at[k / 3] + (uint32_t)(k % 3));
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
    abut_bvh nest = abut_bvh_make(&closed);
    for (uint32_t t = 0; t < model->count; t++) {
        if (mesh->outwards[t] == 0)
            continue;
        const abut_vec3 inwards = abut_scale(-mesh->outwards[t], surface_normal(mesh, t));
        const double start = JUST_BEHIND * sqrt(abut_length(surface_area(mesh, t)));
        uint32_t met = 0;
        const double chord = abut_bvh_ray_hit(&nest, abut_madd(middle_of(mesh, t), start, inwards), inwards, &met);
        mesh->thickness[t] = isfinite(chord) && start > 0 ? chord : 0;
    }
    abut_bvh_free(&nest);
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
        shell made = {0};
        orient(mesh, &made, gather(mesh, t, &made));
        const abut_vec3 end = furthest_from(mesh, &made, corner_point(mesh, 3 * t));
        made.span = abut_distance(end, furthest_from(mesh, &made, end));
        ABUT_PUSH(mesh->shells, made);
    }
    measure_thickness(mesh);
}

abut_vec3 shell_heart(const surface *mesh, uint32_t index)
{
    const shell *own = &mesh->shells.at[index];
    if (own->volume > 0)
        return abut_madd(middle_of(mesh, own->widest), -mesh->outwards[own->widest] * mesh->thickness[own->widest] / 2,
                         surface_normal(mesh, own->widest));
    abut_vec3 mean = abut_zero();
    for (size_t k = 0; k < own->triangles.count; k++)
        mean = abut_lerp(mean, middle_of(mesh, own->triangles.at[k]), 1.0 / (double)(k + 1));
    return mean;
}

/* A fixed sheet that is inside a solid is a floor into which that has sunk. */
static bool is_fixed(const abut_model *model)
{
    return !model->state->root->mass || !model->moving || !model->simulated;
}

/* By the number of times that a ray from the inner shell crosses the outer. */
bool shell_contains(const surface *outer, uint32_t container, const surface *inner, uint32_t content)
{
    const shell *walls = &outer->shells.at[container], *own = &inner->shells.at[content];
    if (!(own->volume < SMALLER * walls->volume && own->span < walls->span) ||
        (own->volume == 0 && is_fixed(inner->model)))
        return false;
    const abut_vec3 heart = shell_heart(inner, content);
    const abut_box spot = abut_box_make(heart, heart, 0);
    if (!abut_box_overlaps(&spot, &outer->model->bounds))
        return false;
    bool inside = false;
    for (const uint32_t *t = walls->triangles.at; t < walls->triangles.at + walls->triangles.count; t++) {
        const abut_vec3 a = abut_sub(corner_point(outer, 3 * *t), heart),
                        b = abut_sub(corner_point(outer, 3 * *t + 1), heart),
                        c = abut_sub(corner_point(outer, 3 * *t + 2), heart), across = abut_cross(a, b);
        const bool ahead = abut_dot(across, c) > 0;
        inside ^= (abut_dot(across, ABUT_GENERIC_DIRECTION) > 0) == ahead &&
                  (abut_dot(abut_cross(b, c), ABUT_GENERIC_DIRECTION) > 0) == ahead &&
                  (abut_dot(abut_cross(c, a), ABUT_GENERIC_DIRECTION) > 0) == ahead;
    }
    return inside;
}
