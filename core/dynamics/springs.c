/* Forces between two states. As in SOFA, they join the equations of the integrator above their node, and outside every
 * integrator they are evaluated once a step. */
#include "dynamics/mechanics.h"

static abut_spring_end end_of(abut_state *state, uint32_t index, const abut_system *host)
{
    const abut_anchor anchor = abut_anchor_at(state, index);
    return (abut_spring_end){anchor, host && state->root->solver.system == host && !state->mapping.one_way,
                             abut_anchor_position(&anchor), abut_anchor_velocity(&anchor)};
}

/* An explicit damper may at most stop the relative motion of its ends, or it would overshoot and diverge. `sharers` is
 * the largest number of springs at one of its points. */
static abut_vec3 stable_force(const abut_spring *spring, abut_spring_force pull, double h, uint32_t sharers)
{
    const double inverse_mass =
        abut_anchor_inverse_mass(&spring->a.anchor, pull.axis) + abut_anchor_inverse_mass(&spring->b.anchor, pull.axis);
    const double excess = inverse_mass > 0 ? pull.damping - 1 / (h * inverse_mass * sharers) : 0;
    return excess > 0
               ? abut_madd(pull.force, -excess * abut_dot(abut_sub(spring->b.v, spring->a.v), pull.axis), pull.axis)
               : pull.force;
}

/* Counts how often each point occurs in `points`, in scratch memory. Points driven by one frame count together. */
static const uint32_t *count_uses(const abut_state *state, const uint32_t *points, size_t count)
{
    uint32_t *uses = ABUT_SCRATCH_ZEROED(uint32_t, state->root->count);
    for (size_t k = 0; k < count; k++)
        uses[abut_state_driver(state, points[k])]++;
    return uses;
}

void springs_place(abut_scene *scene, bool loads)
{
    const abut_components *interactions = &scene->mechanics->interactions;
    for (size_t c = 0; c < interactions->count; c++) {
        const abut_component *owner = interactions->at[c];
        const abut_interaction *functions = owner->type->functions;
        const abut_point_pairs pairs = functions->pairs(owner->self);
        abut_system *host = mechanics_group_of(mechanics_home(owner->node));
        const uint32_t *uses_a = host || !loads ? NULL : count_uses(pairs.a, pairs.i, pairs.count),
                       *uses_b = host || !loads ? NULL : count_uses(pairs.b, pairs.j, pairs.count);
        for (uint32_t k = 0; k < pairs.count && (host || loads); k++) {
            const abut_spring spring = {owner, k, end_of(pairs.a, pairs.i[k], host), end_of(pairs.b, pairs.j[k], host)};
            if (host) {
                ABUT_PUSH(host->springs, spring);
                continue;
            }
            const abut_spring_force pull =
                functions->evaluate(owner->self, k, abut_sub(spring.b.x, spring.a.x), abut_sub(spring.b.v, spring.a.v));
            const uint32_t on_a = uses_a[abut_state_driver(pairs.a, pairs.i[k])],
                           on_b = uses_b[abut_state_driver(pairs.b, pairs.j[k])];
            const abut_vec3 force =
                pull.damping > 0 ? stable_force(&spring, pull, scene->dt, on_a > on_b ? on_a : on_b) : pull.force;
            abut_anchor_load(&spring.a.anchor, force);
            abut_anchor_load(&spring.b.anchor, abut_neg(force));
        }
    }
}
