/* Shakes points along a line or round an ellipse, as the drive of a sieve does. */
#include "constraints.h"

typedef struct vibration {
    projective common;
    abut_vec3 amplitude, sideways;
    double frequency;
    abut_vec3 *start; /* of the whole state */
} vibration;

static void hold(void *data)
{
    const vibration *self = data;
    if (projective_acts(&self->common))
        projective_hold(&self->common, abut_mat_uniform(0), abut_mat_uniform(0));
}

static void impose(void *data)
{
    const vibration *self = data;
    const abut_state *state = self->common.state;
    const double rate = 2 * ABUT_PI * self->frequency, phase = rate * abut_scene_time(self->common.scene);
    if (!projective_acts(&self->common))
        return;
    const double sine = sin(phase), cosine = cos(phase);
    for (size_t k = 0; k < self->common.indices.count; k++) {
        const uint32_t i = self->common.indices.at[k];
        state->x[i] = abut_madd(abut_madd(self->start[i], sine, self->amplitude), 1 - cosine, self->sideways);
        state->v[i] = abut_madd(abut_scale(rate * cosine, self->amplitude), rate * sine, self->sideways);
    }
}

static bool finish(abut_component *component)
{
    vibration *self = component->self;
    if (!projective_start(component))
        return false;
    const abut_state *state = self->common.state;
    self->start = abut_copy(state->x, state->count, sizeof *state->x);
    if (!abut_is_set(component, "indices"))
        for (uint32_t i = 0; i < state->count; i++)
            ABUT_PUSH(self->common.indices, i);
    if (state->planar && (self->amplitude.z != 0 || self->sideways.z != 0))
        return abut_error(component, "amplitude", "its state is planar, so it cannot move along z; make that 0");
    if (abut_square(self->amplitude) + abut_square(self->sideways) == 0)
        abut_warn(component, "amplitude", "with no amplitude it only holds its points; give one");
    return true;
}

static const abut_attribute attributes[] = {
    {"indices", ABUT_FIELD(vibration, common.indices), NULL, NULL, "The points; by default all"},
    {"amplitude", ABUT_FIELD(vibration, amplitude), "0 0 0", "m", "They move by this times the sine of the phase"},
    {"sideways", ABUT_FIELD(vibration, sideways), "0 0 0", "m", "And by this times one less its cosine"},
    {"frequency", ABUT_FIELD(vibration, frequency), "1", "Hz", "Cycles in a second", .flags = ABUT_POSITIVE},
    ABUT_INCLUDE(projective_attributes, vibration, common),
    {0},
};

const abut_component_type vibration_type = {
    .name = "VibrationConstraint",
    .help = "Shakes some points along a line or round an ellipse",
    .interface_id = ABUT_CONSTRAINT_ID,
    .functions = &(const abut_constraint){sizeof(abut_constraint), hold, impose},
    .self_size = sizeof(vibration),
    .attributes = attributes,
    .flags = ABUT_LATE, /* another may yet move the points from which it starts */
    .finish = finish,
};
