/* Shakes points along a line or round an ellipse, as the drive of a sieve does. */
#include "constraints.h"

typedef struct vibration {
    path route;
    abut_vec3 amplitude, sideways;
    double frequency;
    abut_vec3 *start; /* of the whole state */
} vibration;

static abut_motion motion_at(const path *route, uint32_t point, double time)
{
    const vibration *self = (const vibration *)route;
    const double rate = 2 * ABUT_PI * self->frequency, sine = sin(rate * time), cosine = cos(rate * time);
    return (abut_motion){abut_madd(abut_madd(self->start[point], sine, self->amplitude), 1 - cosine, self->sideways),
                         abut_quat_identity(),
                         abut_madd(abut_scale(rate * cosine, self->amplitude), rate * sine, self->sideways)};
}

static double top_speed(const void *data, double reach)
{
    (void)reach;
    const vibration *self = data;
    return 2 * ABUT_PI * self->frequency * sqrt(abut_square(self->amplitude) + abut_square(self->sideways));
}

static bool finish(abut_component *component)
{
    vibration *self = component->self;
    if (!projective_start(component))
        return false;
    const abut_state *state = self->route.common.state;
    path_start_endless(&self->route, component, motion_at);
    self->start = abut_copy(state->x, state->count, sizeof *state->x);
    if (state->planar && (self->amplitude.z != 0 || self->sideways.z != 0))
        return abut_error(component, "amplitude", "its state is planar, so it cannot move along z; make that 0");
    if (abut_square(self->amplitude) + abut_square(self->sideways) == 0)
        abut_warn(component, "amplitude", "with no amplitude it only holds its points; give one");
    return true;
}

static const abut_attribute attributes[] = {
    {"indices", ABUT_FIELD(vibration, route.common.indices), NULL, NULL, "The points; by default all"},
    {"amplitude", ABUT_FIELD(vibration, amplitude), "0 0 0", "m", "They move by this times the sine of the phase"},
    {"sideways", ABUT_FIELD(vibration, sideways), "0 0 0", "m", "And by this times one less its cosine"},
    {"frequency", ABUT_FIELD(vibration, frequency), "1", "Hz", "Cycles in a second", .flags = ABUT_POSITIVE},
    ABUT_INCLUDE(projective_attributes, vibration, route.common),
    {0},
};

const abut_component_type vibration_type = {
    .name = "VibrationConstraint",
    .help = "Shakes some points along a line or round an ellipse",
    .interface_id = ABUT_CONSTRAINT_ID,
    .functions = &(const abut_constraint){sizeof(abut_constraint), path_hold, path_follow, top_speed},
    .self_size = sizeof(vibration),
    .attributes = attributes,
    .flags = ABUT_LATE | ABUT_TIMED, /* another component may yet move the start points */
    .finish = finish,
};
