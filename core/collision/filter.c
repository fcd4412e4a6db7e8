/* Which models collide, and at what distance they are kept. */
#include "collision/pipeline.h"

/* The minimum gap between two surfaces that must not cross, as a fraction of the alarm distance. */
#define MIN_GAP 0.2

static bool share_a_group(const abut_model *a, const abut_model *b)
{
    for (size_t i = 0; i < a->groups.count; i++)
        for (size_t j = 0; j < b->groups.count; j++)
            if (a->groups.at[i] == b->groups.at[j])
                return true;
    return false;
}

bool abut_models_may_collide(const abut_model *a, const abut_model *b)
{
    if (!a->simulated && !b->simulated)
        return false;
    return a->component->node == b->component->node ? a->self_collision && b->self_collision : !share_a_group(a, b);
}

bool abut_models_collide(const abut_model *a, const abut_model *b)
{
    const abut_intersector *intersector = cell_of(a->component->scene->pipeline, a, b)->intersector;
    return intersector && intersector->collide && abut_models_may_collide(a, b);
}

double abut_models_distance(const abut_model *a, const abut_model *b)
{
    const pipeline *stages = a->component->scene->pipeline;
    const abut_method *method = stages->method->self;
    const bool thin = stages->ccd && a->shape->mesh && b->shape->mesh && !a->radius && !b->radius;
    return abut_max(method->contact + a->skin + b->skin, thin ? MIN_GAP * method->alarm : 0);
}
