/* Tessellates one element, and shades and coarsens surfaces. */
#include "host/drawables/surface.h"

/* RINGS rings lie on each side of the equator, the first almost on it, so that a straight side stays straight. */
enum { MERIDIANS = 32, RINGS = 8, SAMPLES = 2 + 2 * RINGS * MERIDIANS };

/* Points of a normalised surface are equal if they round to the same multiples of 1 / GRID. */
#define GRID 99991.0

static abut_vec3 sample_direction(uint32_t sample, abut_vec3 axis)
{
    if (sample < 2)
        return sample == 0 ? abut_neg(axis) : axis;
    const uint32_t ring = (sample - 2) / MERIDIANS, steps = ring < RINGS ? RINGS - 1 - ring : ring - RINGS;
    const double latitude = (ring < RINGS ? -1 : 1) * (1e-7 + ABUT_PI / 2 * steps / RINGS),
                 longitude = 1e-7 + 2 * ABUT_PI * ((sample - 2) % MERIDIANS) / MERIDIANS;
    const abut_vec3 u = abut_perpendicular(axis), v = abut_cross(axis, u);
    return abut_madd(abut_scale(sin(latitude), axis), cos(latitude),
                     abut_madd(abut_scale(cos(longitude), u), sin(longitude), v));
}

static void join_samples(abut_surface *surface)
{
    for (uint32_t k = 0; k < MERIDIANS; k++) {
        uint32_t here = 2 + k, next = 2 + (k + 1) % MERIDIANS;
        abut_surface_add(surface, 0, next, here);
        for (uint32_t ring = 1; ring < 2 * RINGS; ring++, here += MERIDIANS, next += MERIDIANS) {
            abut_surface_add(surface, here, next, next + MERIDIANS);
            abut_surface_add(surface, here, next + MERIDIANS, here + MERIDIANS);
        }
        abut_surface_add(surface, 1, here, next);
    }
}

abut_vec3 surface_extreme(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    const abut_vec3 core = model->shape->support(model, element, direction);
    return abut_madd(model->state->rigid ? core : abut_sub(core, abut_model_point(model, element, 0)),
                     abut_model_radius(model, element), direction);
}

void abut_surface_sample(const abut_model *model, uint32_t element, abut_vec3 axis, abut_surface *surface)
{
    for (uint32_t sample = 0; sample < SAMPLES; sample++)
        ABUT_PUSH(surface->points, surface_extreme(model, element, sample_direction(sample, axis)));
    join_samples(surface);
}

void surface_of_ball(abut_surface *surface, bool rod)
{
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        const abut_vec3 on = sample_direction(sample, abut_vec(0, 1, 0));
        const abut_vec3 outwards = sample < 2 ? abut_zero() : abut_unit(abut_vec(on.x, 0, on.z));
        ABUT_PUSH(surface->points, rod ? abut_vec(outwards.x, copysign(1, on.y), outwards.z) : on);
    }
    join_samples(surface);
}

static void surface_of_bounds(const abut_model *model, uint32_t element, abut_surface *surface)
{
    const size_t mark = abut_scratch_mark();
    abut_box *boxes = ABUT_SCRATCH(abut_box, (size_t)element + 1);
    model->shape->bounds(model, element, (size_t)element + 1, 0, boxes);
    const float *low = boxes[element].low, *high = boxes[element].high;
    const abut_quat rotation =
        model->state->rigid ? model->state->q[abut_model_vertex(model, element, 0)] : abut_quat_identity();
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        const abut_vec3 side = sample_direction(sample, abut_vec(0, 1, 0));
        const abut_vec3 corner = abut_vec((double)(side.x < 0 ? low : high)[0], (double)(side.y < 0 ? low : high)[1],
                                          (double)(side.z < 0 ? low : high)[2]);
        ABUT_PUSH(surface->points, abut_unrotate(rotation, abut_sub(corner, abut_model_point(model, element, 0))));
    }
    join_samples(surface);
    abut_scratch_release(mark);
}

void surface_of_element(const abut_model *model, uint32_t element, abut_surface *surface)
{
    if (model->shape->surface)
        model->shape->surface(model, element, surface);
    else if (model->shape->support)
        abut_surface_sample(model, element, abut_vec(0, 1, 0), surface);
    else
        surface_of_bounds(model, element, surface);
}

abut_vec3 surface_normalise(abut_surface *surface)
{
    abut_vec3 size = abut_zero();
    for (const abut_vec3 *p = surface->points.at; p < surface->points.at + surface->points.count; p++)
        size = abut_vec_max(size, abut_vec_abs(*p));
    const double min = abut_max(1e-6 * abut_length(size), 1e-30); /* so that a flat shape's scale has an inverse */
    size = abut_vec(abut_max(size.x, min), abut_max(size.y, min), abut_max(size.z, min));
    for (size_t i = 0; i < surface->points.count; i++)
        surface->points.at[i] = abut_times(surface->points.at[i], abut_vec(1 / size.x, 1 / size.y, 1 / size.z));
    return size;
}

static uint64_t point_key(uint64_t seed, abut_vec3 point)
{
    const int64_t cell[3] = {llround(GRID * point.x), llround(GRID * point.y), llround(GRID * point.z)};
    return abut_hash(seed, cell, sizeof cell);
}

uint64_t surface_key(const abut_surface *surface)
{
    uint64_t key = surface->triangles.count;
    for (size_t i = 0; i < surface->points.count; i++)
        key = point_key(key, surface->points.at[i]);
    return key;
}

static void weld(abut_surface *surface)
{
    abut_hash_map first_at = {0};
    size_t kept = 0;
    for (size_t t = 0; t + 3 <= surface->triangles.count; t += 3) {
        uint32_t corners[3];
        for (uint32_t k = 0; k < 3; k++) {
            const uint32_t point = surface->triangles.at[t + k];
            corners[k] = abut_hash_map_add(&first_at, point_key(0, surface->points.at[point]), point);
        }
        memcpy(&surface->triangles.at[kept], corners, sizeof corners);
        kept += abut_length(abut_surface_area(surface, kept / 3)) > 1e-12 ? 3 : 0;
    }
    surface->triangles.count = kept;
    abut_hash_map_free(&first_at);
}

/* The angle-weighted normal at a corner (Thurmer and Wuthrich 1998), so long faces do not outweigh short ones. */
static abut_vec3 normal_at(const abut_surface *surface, abut_buckets around, size_t corner, abut_vec3 scale,
                           double crease)
{
    const uint32_t *corners = surface->triangles.at, point = corners[corner];
    const abut_vec3 *x = surface->points.at, inverse = abut_vec(1 / scale.x, 1 / scale.y, 1 / scale.z);
    const abut_vec3 facing = abut_unit(abut_times(inverse, abut_surface_area(surface, corner / 3)));
    abut_vec3 sum = abut_zero();
    for (uint32_t k = around.start[point]; k < around.start[point + 1]; k++) {
        const size_t at = around.members[k];
        const uint32_t *face = corners + at / 3 * 3;
        const abut_vec3 normal = abut_unit(abut_times(inverse, abut_surface_area(surface, at / 3)));
        const abut_vec3 u = abut_unit(abut_times(scale, abut_sub(x[face[(at + 1) % 3]], x[point]))),
                        v = abut_unit(abut_times(scale, abut_sub(x[face[(at + 2) % 3]], x[point])));
        if (abut_dot(normal, facing) > crease)
            sum = abut_madd(sum, acos(abut_clamp(abut_dot(u, v), -1, 1)), normal);
    }
    return abut_unit(abut_times(scale, abut_unit_or(sum, facing)));
}

void surface_shade(abut_surface *surface, abut_vec3 scale, double crease)
{
    weld(surface);
    const size_t mark = abut_scratch_mark();
    const abut_buckets around =
        abut_buckets_make(surface->triangles.at, surface->triangles.count, surface->points.count);
    abut_surface shaded = {0};
    abut_hash_map index_of = {0};
    for (size_t corner = 0; corner < surface->triangles.count; corner++) {
        const uint32_t point = surface->triangles.at[corner];
        const abut_vec3 normal = normal_at(surface, around, corner, scale, crease);
        const uint32_t index = abut_hash_map_add(&index_of, point_key(point, normal), (uint32_t)shaded.points.count);
        if (index == shaded.points.count) {
            ABUT_PUSH(shaded.points, surface->points.at[point]);
            ABUT_PUSH(shaded.normals, normal);
        }
        ABUT_PUSH(shaded.triangles, index);
    }
    abut_hash_map_free(&index_of);
    abut_scratch_release(mark);
    abut_surface_free(surface);
    *surface = shaded;
}

abut_vec3 abut_surface_shade(abut_surface *surface)
{
    const abut_vec3 scale = surface_normalise(surface);
    surface_shade(surface, scale, MESH_CREASE);
    return scale;
}

static uint32_t cell_along(double x, uint32_t cells)
{
    return (uint32_t)abut_clamp((x + 1) / 2 * cells, 0, cells - 1);
}

/* Ranks the points of a cell. On a ball, where all are equally far out, those near the cube's corners and edges win. */
static double prominence(abut_vec3 p)
{
    return abut_square(p) + 1e-3 * (fabs(p.x) + fabs(p.y) + fabs(p.z));
}

/* Vertex clustering (Rossignac and Borrel 1993). The point that is kept is the outermost, so the outline stays. */
abut_surface abut_surface_coarsen(const abut_surface *surface, uint32_t cells)
{
    if (surface->triangles.count <= (size_t)36 * (cells - 1) * (cells - 1))
        return *surface;
    const size_t mark = abut_scratch_mark();
    uint32_t *kept_for = ABUT_SCRATCH(uint32_t, surface->points.count);
    abut_surface coarse = {0};
    abut_hash_map kept_in = {0};
    ABUT_RESERVE(coarse.points, 1);
    ABUT_RESERVE(coarse.normals, 1);
    for (size_t i = 0; i < surface->points.count; i++) {
        const abut_vec3 p = surface->points.at[i];
        const uint64_t cell =
            ((uint64_t)cell_along(p.x, cells) * cells + cell_along(p.y, cells)) * cells + cell_along(p.z, cells);
        const uint32_t k = kept_for[i] = abut_hash_map_add(&kept_in, cell, (uint32_t)coarse.points.count);
        if (k == coarse.points.count) {
            ABUT_PUSH(coarse.points, p);
            ABUT_PUSH(coarse.normals, surface->normals.at[i]);
        } else if (prominence(p) > prominence(coarse.points.at[k])) {
            coarse.points.at[k] = p;
            coarse.normals.at[k] = surface->normals.at[i];
        }
    }
    for (const uint32_t *t = surface->triangles.at; t < surface->triangles.at + surface->triangles.count; t += 3)
        if (kept_for[t[0]] != kept_for[t[1]] && kept_for[t[1]] != kept_for[t[2]] && kept_for[t[2]] != kept_for[t[0]])
            abut_surface_add(&coarse, kept_for[t[0]], kept_for[t[1]], kept_for[t[2]]);
    abut_hash_map_free(&kept_in);
    abut_scratch_release(mark);
    return coarse;
}
