/* SIMD culling. Most pairs whose boxes overlap are not in contact, and these tests discard them four at a time, without
 * branches. They are conservative, and leave borderline pairs to the exact test that follows. */
#pragma once

#include "features.h"

#include <abut/simd/geometry.h>

/* A relative tolerance, far above the rounding error of either test. */
#define CULL_SLACK 1e-5

/* Up to four pairs of the same two models. */
typedef struct pairs4 {
    const abut_model *a, *b;
    uint32_t i[4], j[4];
    double reach; /* without radii */
    bool inner;   /* only the interior of a line or a triangle makes contacts */
} pairs4;

/* Bit k is set if pair k may be in contact. */
typedef uint32_t cull_test(const pairs4 *pairs);

LANES_INLINE vec3x4 corners_of(const abut_model *model, const uint32_t elements[4], uint32_t arity, uint32_t corner)
{
    const abut_vec3 *from[4];
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++)
        from[k] = &model->state->x[arity == 1 ? elements[k] : model->vertices[(size_t)arity * elements[k] + corner]];
    return vec3x4_gather(from);
}

LANES_INLINE double4 radii_of(const abut_model *model, const uint32_t elements[4])
{
    return model->radius ? double4_at(model->radius, elements) : double4_all(0);
}

LANES_INLINE double4 square_reach(const pairs4 *pairs)
{
    const double4 reach = pairs->reach + radii_of(pairs->a, pairs->i) + radii_of(pairs->b, pairs->j);
    return (1 + CULL_SLACK) * reach * reach;
}

/* Whether part / whole lies between 0 and 1. */
LANES_INLINE uint32_t in_unit_range(double4 part, double4 whole)
{
    return double4_at_most(-CULL_SLACK * whole, part) & double4_at_most(part, (1 + CULL_SLACK) * whole);
}

LANES_INLINE uint32_t cull_balls(const pairs4 *pairs)
{
    const vec3x4 apart = vec3x4_sub(corners_of(pairs->b, pairs->j, 1, 0), corners_of(pairs->a, pairs->i, 1, 0));
    return double4_at_most(vec3x4_dot(apart, apart), square_reach(pairs));
}

LANES_INLINE uint32_t cull_line_ball(const pairs4 *pairs)
{
    const vec3x4 start = corners_of(pairs->a, pairs->i, 2, 0);
    const vec3x4 along = vec3x4_sub(corners_of(pairs->a, pairs->i, 2, 1), start);
    const vec3x4 apart = vec3x4_sub(corners_of(pairs->b, pairs->j, 1, 0), start);
    const double4 square = vec3x4_dot(along, along), projection = vec3x4_dot(apart, along);
    const double4 part = double4_min(double4_max(projection, double4_all(0)), square) / (square + 1e-300);
    const vec3x4 nearest = vec3x4_madd(apart, -part, along);
    return double4_at_most(vec3x4_dot(nearest, nearest), square_reach(pairs) + 1e-20 * square) &
           (pairs->inner ? in_unit_range(projection, square) : ~0U);
}

/* The SIMD form of abut_span_parameters: s u + t v is the projection of w, once s and t are divided by `square`. */
typedef struct span4 {
    double4 s, t, square;
    uint32_t near, parallel; /* lane masks: w is near the plane of u and v; u is nearly parallel to v */
} span4;

LANES_INLINE span4 span_of(vec3x4 u, vec3x4 v, vec3x4 w, double4 reach)
{
    const vec3x4 normal = vec3x4_cross(u, v), across = vec3x4_cross(normal, w);
    const double4 square = vec3x4_dot(normal, normal), height = vec3x4_dot(normal, w), size = vec3x4_dot(u, u);
    return (span4){vec3x4_dot(across, v), -vec3x4_dot(across, u), square,
                   double4_at_most(height * height, (reach + 1e-18 * size) * square),
                   double4_at_most(square, 1e-10 * size * vec3x4_dot(v, v))};
}

LANES_INLINE uint32_t cull_lines(const pairs4 *pairs)
{
    const vec3x4 a = corners_of(pairs->a, pairs->i, 2, 0), c = corners_of(pairs->b, pairs->j, 2, 0);
    const vec3x4 u = vec3x4_sub(corners_of(pairs->a, pairs->i, 2, 1), a), w = vec3x4_sub(c, a);
    const double4 reach = square_reach(pairs);
    const span4 at = span_of(u, vec3x4_sub(c, corners_of(pairs->b, pairs->j, 2, 1)), w, reach);
    const uint32_t crossing = pairs->inner ? in_unit_range(at.s, at.square) & in_unit_range(at.t, at.square) : ~0U;
    /* Regular meshes are full of parallel lines, which must be near each other too. */
    const vec3x4 sideways = vec3x4_cross(u, w);
    const double4 size = vec3x4_dot(u, u), lean = 1e-8 * (size + vec3x4_dot(w, w));
    const uint32_t alongside = double4_at_most(vec3x4_dot(sideways, sideways), (1.1 * reach + lean) * size);
    return (at.near & crossing & ~at.parallel) | (at.parallel & alongside);
}

LANES_INLINE uint32_t cull_triangle_ball(const pairs4 *pairs)
{
    const vec3x4 a = corners_of(pairs->a, pairs->i, 3, 0);
    const span4 at = span_of(vec3x4_sub(corners_of(pairs->a, pairs->i, 3, 1), a),
                             vec3x4_sub(corners_of(pairs->a, pairs->i, 3, 2), a),
                             vec3x4_sub(corners_of(pairs->b, pairs->j, 1, 0), a), square_reach(pairs));
    const uint32_t inside =
        in_unit_range(at.s, at.square) & in_unit_range(at.t, at.square) & in_unit_range(at.s + at.t, at.square);
    return (at.near & (pairs->inner ? inside : ~0U)) | at.parallel;
}

/* Calls `exact` for the pairs that pass the test, in their order. */
LANES_INLINE void cull_then(const abut_pair *pairs, size_t count, abut_hits *hits, bool inner, cull_test *test,
                            void (*exact)(const abut_pair *pair, abut_hits *hits))
{
    const size_t mark = abut_scratch_mark();
    uint32_t *passed = ABUT_SCRATCH(uint32_t, count + 4);
    size_t survivors = 0;
    for (size_t first = 0, taken = 0; first < count; first += taken) {
        const abut_pair *group = &pairs[first];
        taken = count - first >= 4 && group[3].a == group->a && group[3].b == group->b ? 4 : 1;
        pairs4 batch = {group->a, group->b, .inner = inner};
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) {
            batch.i[k] = group[k & (taken - 1)].i;
            batch.j[k] = group[k & (taken - 1)].j;
            batch.reach = abut_max(batch.reach, abut_reach(hits, &group[k & (taken - 1)]));
        }
        const uint32_t bits = test(&batch) & ((1U << taken) - 1);
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++) {
            passed[survivors] = (uint32_t)first + k;
            survivors += bits >> k & 1U;
        }
    }
    for (size_t k = 0; k < survivors; k++)
        exact(&pairs[passed[k]], hits);
    abut_scratch_release(mark);
}
