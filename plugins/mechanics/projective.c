/* Constraints that act by projecting each change of velocity. */
#include "mechanics.h"

typedef struct fixed {
    abut_indices indices;
    bool all, stop;
    abut_component *link;
    abut_state *state;
} fixed;

static void fixed_hold(void *data)
{
    const fixed *self = data;
    for (size_t k = 0; k < self->indices.count; k++)
        for (size_t slot = self->indices.at[k]; slot < abut_slots(self->state); slot += self->state->count)
            abut_state_hold(self->state, (uint32_t)slot, abut_mat_uniform(0));
}

static void fixed_impose(void *data)
{
    const fixed *self = data;
    for (size_t k = 0; k < self->indices.count && self->stop; k++)
        for (size_t slot = self->indices.at[k]; slot < abut_slots(self->state); slot += self->state->count)
            self->state->v[slot] = abut_zero();
}

static bool fixed_finish(abut_component *component)
{
    fixed *self = component->self;
    self->state = abut_state_need(component, self->link);
    if (!self->state)
        return false;
    if (self->all) {
        ABUT_RESIZE(self->indices, self->state->count);
        for (uint32_t i = 0; i < self->state->count; i++)
            self->indices.at[i] = i;
    }
    if (abut_is_mapped(self->state))
        abut_warn(component, NULL, "it has no effect, since a mapping drives its state; put it beside %s",
                  abut_path(self->state->root->component));
    else
        ABUT_PUSH(self->state->constraints, component);
    return abut_state_check(self->state, component, "indices");
}

static const abut_attribute fixed_attributes[] = {
    {"indices", ABUT_FIELD(fixed, indices), "0", NULL, "The points"},
    {"fixAll", ABUT_FIELD(fixed, all), "0", NULL, "Take every point"},
    {"activate_projectVelocity", ABUT_FIELD(fixed, stop), "0", NULL,
     "Also stop them; otherwise they keep their first velocity"},
    {"mstate", ABUT_FIELD(fixed, link), NULL, NULL, "The state; by default the nearest", .choices = ABUT_STATE_ID},
    ABUT_LACKING("endTime", "-1", "remove it"),
    {0},
};

const abut_component_type fixed_type = {
    .name = "FixedProjectiveConstraint",
    .help = "Keeps forces from moving some points",
    .aliases = "FixedConstraint",
    .interface_id = ABUT_CONSTRAINT_ID,
    .functions = &(const abut_constraint){sizeof(abut_constraint), fixed_hold, fixed_impose},
    .self_size = sizeof(fixed),
    .attributes = fixed_attributes,
    .quiet = "topology group",
    .finish = fixed_finish,
};
