/* Places an element of a model in the world. */
#pragma once

#include <abut/model.h>
#include <abut/simd/lanes.h>

/* An inline abut_convex_make, for hot paths that cannot afford to copy its result. */
LANES_INLINE abut_convex convex_of(const abut_model *model, uint32_t element, abut_vec3 origin)
{
    const abut_state *state = model->state;
    abut_vec3 inside = abut_sub(abut_model_point(model, element, 0), origin);
    for (uint32_t k = 1; k < model->arity; k++)
        inside = abut_lerp(inside, abut_sub(abut_model_point(model, element, k), origin), 1.0 / (k + 1));
    const abut_quat q = state->rigid ? state->q[abut_model_vertex(model, element, 0)] : abut_quat_identity();
    const abut_vec3 offset = state->rigid ? inside : abut_neg(origin);
    const abut_vec3 *half = model->half ? &model->half[element] : NULL;
    const double radius = abut_model_radius(model, element);
    return (abut_convex){model, element, abut_mat_rotation(q), offset, inside, radius, model->shape, half};
}
