/* Finds the point of a body at which a contact acts. */
#include <abut/closest.h>
#include <abut/model.h>

double abut_model_anchor(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 outwards,
                         abut_anchor *anchor)
{
    const abut_state *state = model->state;
    const double radius = state->rigid ? 0 : abut_model_radius(model, element);
    anchor->state = model->state;
    if (model->arity == 1 && !state->rigid) {
        anchor->count = 1;
        anchor->index[0] = abut_model_vertex(model, element, 0);
        anchor->weight[0] = 1;
        return radius;
    }
    point = abut_madd(point, -radius, outwards);
    anchor->count = model->arity < 3 ? model->arity : 3;
    for (uint32_t k = 0; k < anchor->count; k++)
        anchor->index[k] = abut_model_vertex(model, element, k);

    const abut_vec3 first = state->x[anchor->index[0]];
    abut_parameters at = {0, 0};
    uint32_t part = 0;
    if (state->rigid)
        anchor->local = abut_unrotate(state->q[anchor->index[0]], abut_sub(point, first));
    else if (anchor->count == 2)
        at.s = abut_segment_parameter(first, state->x[anchor->index[1]], point);
    else if (anchor->count == 3)
        at = abut_triangle_closest(first, state->x[anchor->index[1]], state->x[anchor->index[2]], point, &part);
    anchor->weight[0] = 1 - at.s - at.t;
    anchor->weight[1] = at.s;
    anchor->weight[2] = at.t;
    if (model->shape->anchor)
        model->shape->anchor(model, element, point, anchor);
    return radius;
}
