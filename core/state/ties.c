/* Forces between two states. As in SOFA, they join the equations of the integrator above their node, and outside every
 * integrator they are evaluated once a step. */
#include "scene/scene.h"

static abut_tie_end end_of(abut_state *state, uint32_t index, const abut_system *host)
{
    const abut_anchor anchor = abut_anchor_at(state, index);
    return (abut_tie_end){anchor, host && state->root->system == host && !state->one_way, abut_anchor_position(&anchor),
                          abut_anchor_velocity(&anchor)};
}

void ties_place(abut_scene *scene, bool loads)
{
    const abut_components *interactions = &scene->mechanics.interactions;
    for (size_t c = 0; c < interactions->count; c++) {
        const abut_component *owner = interactions->at[c];
        const abut_interaction *functions = owner->type->functions;
        const abut_point_pairs pairs = functions->pairs(owner->self);
        abut_system *host = mechanics_group_of(mechanics_home(owner->node));
        for (uint32_t k = 0; k < pairs.count && (host || loads); k++) {
            const abut_tie tie = {owner, k, end_of(pairs.a, pairs.i[k], host), end_of(pairs.b, pairs.j[k], host)};
            if (host) {
                ABUT_PUSH(host->ties, tie);
                continue;
            }
            const abut_pull pull =
                functions->pull(owner->self, k, abut_sub(tie.b.x, tie.a.x), abut_sub(tie.b.v, tie.a.v));
            abut_anchor_load(&tie.a.anchor, pull.force);
            abut_anchor_load(&tie.b.anchor, abut_neg(pull.force));
        }
    }
}
