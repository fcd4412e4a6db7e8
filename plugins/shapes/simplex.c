/* Elements that are a point, a segment or a triangle of a state's points, perhaps with a radius. */
#include "shapes.h"

#include <abut/simd/lanes.h>

abut_vec3 simplex_support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    if (model->state->rigid)
        return abut_zero();
    abut_vec3 best = abut_model_point(model, element, 0);
    for (uint32_t k = 1; k < model->arity; k++) {
        const abut_vec3 corner = abut_model_point(model, element, k);
        best = abut_dot(abut_sub(corner, best), direction) > 0 ? corner : best;
    }
    return best;
}

uint32_t simplex_face(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners)
{
    (void)direction;
    for (uint32_t k = 0; k < model->arity; k++)
        corners[k] = abut_model_point(model, element, k);
    return model->arity;
}

double simplex_distance(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal)
{
    abut_vec3 corners[3];
    for (uint32_t k = 0; k < 3; k++)
        corners[k] =
            abut_sub(point, model->state->rigid ? abut_zero() : abut_model_point(model, element, k % model->arity));
    uint32_t part = 0;
    const abut_vec3 away = model->arity == 1 ? corners[0]
                           : model->arity == 2
                               ? abut_segment_nearest(corners[0], corners[1], abut_zero())
                               : abut_triangle_nearest(corners[0], corners[1], corners[2], abut_zero(), &part);
    /* Over a face its normal is used, since `away` loses its direction as it shrinks. */
    if (part == ABUT_FACE || abut_square(abut_unit(away)) == 0) {
        const abut_vec3 face = abut_triangle_normal(corners[0], corners[1], corners[2]);
        *normal = abut_dot(face, away) < 0 ? abut_neg(face) : face;
    } else {
        *normal = abut_unit(away);
    }
    return abut_length(away);
}

LANES_INLINE void bound_each(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes,
                             uint32_t arity)
{
    const abut_vec3 *x = model->state->x;
    const uint32_t *vertices = model->vertices;
    const double *radius = model->radius;
    for (size_t i = begin; i < end; i++) {
        float4 low = __builtin_convertvector(double4_load3(&x[arity == 1 ? i : vertices[arity * i]]), float4),
               high = low;
#pragma GCC unroll 2
        for (uint32_t k = 1; k < arity; k++) {
            const float4 corner = __builtin_convertvector(double4_load3(&x[vertices[arity * i + k]]), float4);
            low = float4_min(low, corner);
            high = float4_max(high, corner);
        }
        /* The last term covers the rounding of the corners, the margin and these sums. */
        const float grown = (float)(radius ? margin + radius[i] : margin);
        const float4 safe = grown + (float4_max(-low, high) + grown) * 0x1p-22F;
        float4_store(boxes[i].low, low - safe);
        float4_store(boxes[i].high, high + safe);
    }
}

void simplex_bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    if (model->arity == 1)
        bound_each(model, begin, end, margin, boxes, 1);
    else if (model->arity == 2)
        bound_each(model, begin, end, margin, boxes, 2);
    else
        bound_each(model, begin, end, margin, boxes, 3);
}

bool simplex_use_topology(abut_model *model, abut_component *link)
{
    model->topology = abut_topology_need(model->component, link, model->state);
    if (model->topology)
        abut_topology_link(model->topology, model->state->count);
    return model->topology != NULL;
}

bool simplex_use_edges(abut_model *model, abut_component *link)
{
    if (!simplex_use_topology(model, link))
        return false;
    model->arity = 2;
    model->vertices = model->topology->elements[ABUT_EDGE].at;
    model->count = abut_topology_count(model->topology, ABUT_EDGE);
    if (model->count == 0)
        abut_warn(model->component, NULL, "it can never touch anything, since its topology has no edges; add some");
    return true;
}
