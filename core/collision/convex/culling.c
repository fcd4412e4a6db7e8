/* Rules out triangles of a surface that are beyond the reach of a polyhedron. Most of those under its bounding box are,
 * and one pass over its vertices costs far less than a search for the distance. The planes that are tried are the
 * triangle's own, and for each side a few that lean away from the triangle. */
#include "culling.h"

/* Covers single precision, as a fraction of the polyhedron's size. */
#define ROUNDING 1e-5

void vertices_place(placed_vertices *placed, const abut_model *model, uint32_t element)
{
    abut_vec3 stretch = {1, 1, 1};
    const bool sharp = model->shape->polyhedron && model->state->rigid && !model->radius;
    const abut_polyhedron *solid = sharp ? model->shape->polyhedron(model, element, &stretch) : NULL;
    placed->model = model;
    placed->element = element;
    placed->count = solid && solid->vertex_count <= 8 * MAX_EIGHTS ? (solid->vertex_count + 7) / 8 : 0;
    if (placed->count == 0)
        return;
    const uint32_t frame = abut_model_vertex(model, element, 0);
    const abut_mat3 axes = abut_mat_rotation(model->state->q[frame]);
    const abut_vec3 first = abut_times(stretch, solid->vertices[0]);
    double square = 0;
    placed->origin = abut_add(model->state->x[frame], abut_apply(axes, first));
    for (uint32_t v = 0; v < 8 * placed->count; v++) {
        const abut_vec3 at =
            abut_apply(axes, abut_sub(abut_times(stretch, solid->vertices[v < solid->vertex_count ? v : 0]), first));
        placed->eights[v / 8].x[v % 8] = (float)at.x;
        placed->eights[v / 8].y[v % 8] = (float)at.y;
        placed->eights[v / 8].z[v % 8] = (float)at.z;
        square = abut_max(square, abut_square(at));
    }
    placed->size = sqrt(square);
}

/* How far eight vertices lie beyond the plane through a point. */
LANES_INLINE float8 beyond(vec3x8 vertices, abut_vec3 normal, abut_vec3 point)
{
    return (float)normal.x * vertices.x + (float)normal.y * vertices.y + (float)normal.z * vertices.z -
           (float)abut_dot(normal, point);
}

LANES_INLINE float greatest(float8 v)
{
    v = float8_max(v, __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3));
    v = float8_max(v, __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5));
    return v[0] > v[1] ? v[0] : v[1];
}

/* Whether a plane through the side from `start` has all the vertices beyond it by more than `reach`, and the lowest by
 * more than twice its depth, so that it has not sunk in under this triangle either. */
LANES_INLINE bool side_separates(const placed_vertices *solid, const float8 *heights, abut_vec3 start,
                                 abut_vec3 outwards, float reach, float depth)
{
    static const float sines[] = {0.45F, 0.85F, 0.98F}, cosines[] = {0.893F, 0.5267F, 0.1989F};
    mask8 within[ABUT_COUNT(sines)] = {{0}};
    for (uint32_t k = 0; k < solid->count; k++) {
        const float8 aside = beyond(solid->eights[k], outwards, start) - 2 * depth;
#pragma GCC unroll 3
        for (uint32_t n = 0; n < ABUT_COUNT(sines); n++)
            within[n] |= ~(cosines[n] * aside + sines[n] * heights[k] > reach);
    }
    return !mask8_any(within[0]) || !mask8_any(within[1]) || !mask8_any(within[2]);
}

bool triangle_is_beyond(const placed_vertices *solid, const abut_model *mesh, uint32_t triangle, double reach)
{
    abut_vec3 corners[4];
    for (uint32_t k = 0; k < 4; k++)
        corners[k] = abut_sub(abut_model_point(mesh, triangle, k % 3), solid->origin);
    const vec3x4 from = vec3x4_of(corners[0], corners[1], corners[2], corners[0]),
                 sides = vec3x4_sub(vec3x4_of(corners[1], corners[2], corners[3], corners[1]), from);
    const abut_vec3 area = abut_cross(vec3x4s_at(&sides, 0), vec3x4s_at(&sides, 1));
    const double4 squares = vec3x4_dot(sides, sides);
    if (!(abut_square(area) > ABUT_PARALLEL * squares[0] * squares[1]))
        return false;
    const abut_vec3 normal = abut_unit(area);
    float8 heights[MAX_EIGHTS], top = float8_all(-INFINITY), bottom = top;
    for (uint32_t k = 0; k < solid->count; k++) {
        heights[k] = beyond(solid->eights[k], normal, corners[0]);
        top = float8_max(top, heights[k]);
        bottom = float8_max(bottom, -heights[k]);
    }
    const float above = greatest(top), below = greatest(bottom), depth = above < below ? above : below;
    const float limit = (float)(reach + ROUNDING * (solid->size + reach));
    if (-depth > limit)
        return true;
    for (uint32_t k = 0; k < solid->count; k++) /* upwards is where most of the polyhedron is */
        heights[k] *= above < below ? -1.0F : 1.0F;
    const vec3x4 outwards = vec3x4_scale(1 / double4_sqrt(squares), vec3x4_cross(sides, vec3x4_all(normal)));
    bool separated = false;
    for (uint32_t k = 0; k < 3; k++)
        separated |= side_separates(solid, heights, corners[k], vec3x4s_at(&outwards, k), limit, depth > 0 ? depth : 0);
    return separated;
}
