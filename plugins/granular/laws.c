/* Finds the law between two models, and samples its stiffness and damping. */
#include "grains.h"

void laws_start(grains *dem)
{
    const abut_component *stage = abut_scene_stage(dem->scene, ABUT_PIPELINE_ID);
    const abut_pipeline none = {0}, *pipeline = stage && dem->manager ? stage->self : &none;
    dem->history = (history_layout){1, 1};
    dem->range = pipeline->range;
    for (size_t k = 0; k < pipeline->laws.count; k++) {
        const abut_law_needs needs = abut_response_needs(pipeline->laws.at[k]);
        ABUT_PUSH(dem->responses, (known_response){pipeline->laws.at[k], needs.torque,
                                                   abut_reduce_value(dem->scene, ABUT_MAX, needs.range)});
        dem->history.vectors = needs.vectors > dem->history.vectors ? needs.vectors : dem->history.vectors;
        dem->history.scalars = needs.scalars > dem->history.scalars ? needs.scalars : dem->history.scalars;
    }
    dem->history.width = 3 * dem->history.vectors + dem->history.scalars;
}

const abut_component *response_between(const grains *dem, const abut_model *a, const abut_model *b)
{
    return ((const abut_contact_manager *)dem->manager->type->functions)->choose(dem->manager->self, a, b);
}

/* The models are in the scene's order, so that a law gives the same bytes for either order. */
static abut_law_pair pair_for_mixing(const grains *dem, const abut_model *a, const abut_model *b)
{
    abut_law_pair pair = {{a->index < b->index ? a : b, a->index < b->index ? b : a}};
    if (dem->stepping.impact_speed > 0)
        stiffness_choose(dem, &pair);
    return pair;
}

bool law_between(const grains *dem, const abut_model *a, const abut_model *b, law *found)
{
    const abut_component *chosen = response_between(dem, a, b);
    const abut_response *functions = chosen->type->functions;
    if (functions->kind != ABUT_BY_FORCE)
        return false;
    memset(found, 0, sizeof *found);
    found->response = chosen;
    found->batched = functions->batched;
    for (const known_response *known = dem->responses.at; known < dem->responses.at + dem->responses.count; known++)
        if (known->component == chosen) {
            found->number = (uint32_t)(known - dem->responses.at);
            found->torque = known->torque;
            found->range = known->range;
        }
    if (found->batched && found->batched->mix) {
        const abut_law_pair pair = pair_for_mixing(dem, a, b);
        found->hardens = found->batched->mix(chosen->self, &pair, found->material) && pair.stiffness > 0;
    }
    return true;
}

rates4 law_sample(const grains *dem, const law *by, double4 mass, double4 radius, double depth)
{
    const abut_contact4 contact = {.normal = vec3x4_all(abut_vec(0, 1, 0)),
                                   .depth = depth * radius,
                                   .mass = mass / 2,
                                   .radius = radius / 2,
                                   .share = double4_all(1),
                                   .size = radius};
    double4 history[MAX_HISTORY];
    memset(history, 0, dem->history.width * sizeof *history);
    abut_force4 found;
    by->batched->evaluate(&(abut_law_batch){law_call(by, &(timing){0}), 1, &contact, &found, history,
                                            dem->history.vectors, dem->history.scalars});
    return (rates4){found.normal_stiffness, found.normal_damping, found.tangent_stiffness, found.tangent_damping,
                    by->torque ? found.rolling_stiffness : double4_all(0)};
}
