/* The common part of projective constraints, which act by projecting each change of velocity. */
#include "constraints.h"

const abut_attribute projective_attributes[] = {
    {"mstate", ABUT_FIELD(projective, link), NULL, NULL, "The state; by default the nearest", .choices = ABUT_STATE_ID},
    {"endTime", ABUT_FIELD(projective, end_time), "-1", "s", "Unless negative, the points are free from then on"},
    {0},
};

bool projective_start(abut_component *component)
{
    projective *self = component->self;
    self->scene = component->scene;
    self->state = abut_state_need(component, self->link);
    if (!self->state)
        return false;
    if (abut_is_mapped(self->state))
        return abut_error(component, NULL, "it cannot hold points that a mapping drives; put it beside %s",
                          abut_path(self->state->root->component));
    ABUT_PUSH(self->state->solver.constraints, component);
    return !abut_field(component, "indices", ABUT_INDICES) || abut_state_check(self->state, component, "indices");
}

bool projective_acts(const projective *self)
{
    return self->end_time < 0 || abut_scene_time(self->scene) < self->end_time;
}

void projective_hold(const projective *self, abut_mat3 linear, abut_mat3 angular)
{
    for (size_t k = 0; k < self->indices.count; k++) {
        abut_state_add_projection(self->state, self->indices.at[k], linear);
        if (self->state->rigid)
            abut_state_add_projection(self->state, (uint32_t)self->state->count + self->indices.at[k], angular);
    }
}
