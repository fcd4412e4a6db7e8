/* The radius of curvature that contact laws take for two elements. */
#include <abut/response.h>

/* Whether the element counts as flat beside a round one. */
static bool is_faceted(const abut_model *model, uint32_t element)
{
    return abut_model_radius(model, element) == 0 && (model->shape->face || model->shape->planar);
}

/* An element that has no radius is taken for a ball of its model's size, unless it is a wall. */
static double curvature_of(const abut_model *model, uint32_t element, bool beside_round)
{
    const double radius = abut_model_radius(model, element);
    if (radius > 0)
        return 1 / radius;
    const bool flat = model->shape->mesh || !model->state->root->mass || (beside_round && is_faceted(model, element));
    return flat || !(model->typical_size > 0) ? 0 : 2 / model->typical_size;
}

double abut_pair_radius(const abut_pair *pair)
{
    const double sum = curvature_of(pair->a, pair->i, abut_model_radius(pair->b, pair->j) > 0) +
                       curvature_of(pair->b, pair->j, abut_model_radius(pair->a, pair->i) > 0);
    return sum > 0 ? 1 / sum : 0;
}
