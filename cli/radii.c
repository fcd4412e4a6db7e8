/* The radius of each body, for the table of states: that of the ball, or the disc, with the volume of its solids. */
#include "cli.h"

typedef struct tally {
    const abut_state *root;
    double *volumes;
    bool planar;
} tally;

static double unit_ball(const tally *sum)
{
    return sum->planar ? ABUT_PI : 4 * ABUT_PI / 3;
}

static uint32_t body_of(const abut_model *model, uint32_t element)
{
    return (uint32_t)abut_state_driver(model->state, abut_model_vertex(model, element, 0));
}

static void remove_shared(void *data, const abut_model *model, uint32_t element, abut_bulk shared)
{
    ((const tally *)data)->volumes[body_of(model, element)] -= shared.volume;
}

const double *radii_of(const abut_state *root)
{
    size_t count = 0, solids = 0;
    abut_model *const *all = abut_scene_models(root->component->scene, &count);
    const abut_model **models = ABUT_SCRATCH(const abut_model *, count);
    tally sum = {root, ABUT_SCRATCH_ZEROED(double, root->count)};
    for (size_t m = 0; m < count; m++)
        if (all[m]->state->root == root && all[m]->arity == 1 && !all[m]->outwards && !all[m]->shape->mesh &&
            all[m]->state->mapping.max_terms == 1 && (all[m]->shape->bulk || all[m]->radius))
            models[solids++] = all[m];
    for (size_t m = 0; m < solids; m++) {
        sum.planar = models[m]->shape->planar;
        for (uint32_t e = 0; e < models[m]->count; e++)
            sum.volumes[body_of(models[m], e)] += models[m]->shape->bulk
                                                      ? models[m]->shape->bulk(models[m], e).volume
                                                      : unit_ball(&sum) * pow(models[m]->radius[e], sum.planar ? 2 : 3);
    }
    abut_models_shared(models, solids, remove_shared, &sum);
    const bool own_balls = solids == 1 && models[0]->state == root && !models[0]->vertices;
    for (uint32_t i = 0; i < root->count; i++)
        sum.volumes[i] = own_balls && abut_model_is_ball(models[0], i)
                             ? abut_model_radius(models[0], i)
                             : (sum.planar ? sqrt : cbrt)(sum.volumes[i] / unit_ball(&sum));
    return sum.volumes;
}
