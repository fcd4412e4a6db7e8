/* TimedMovementConstraint: moves points by a vector times a signal, such as a measured record. */
#include "constraints.h"

#include <abut/signal.h>

typedef struct timed_movement {
    path route;
    abut_vec3 movement, turn;
    abut_signal signal;
    double offset; /* the signal at the start */
    abut_vec3 *start_x;
    abut_quat *start_q; /* NULL unless it turns frames */
} timed_movement;

static abut_motion motion_at(const path *route, uint32_t point, double time)
{
    const timed_movement *self = (const timed_movement *)route;
    const abut_sample now = abut_signal_at(&self->signal, time);
    const abut_quat turned = abut_quat_from_rotvec(abut_scale(now.value - self->offset, self->turn));
    return (abut_motion){abut_madd(self->start_x[point], now.value - self->offset, self->movement),
                         self->start_q ? abut_quat_mul(turned, self->start_q[point]) : turned,
                         abut_scale(now.rate, self->movement), abut_scale(now.rate, self->turn)};
}

static double top_speed(const void *data, double reach)
{
    const timed_movement *self = data;
    return abut_signal_peak(&self->signal).rate * (abut_length(self->movement) + reach * abut_length(self->turn));
}

/* A body cannot jump, so a table may not either. */
static bool check_continuous(const abut_component *component, const abut_signal *signal)
{
    const double *at = signal->table.at;
    const size_t count = signal->table.count;
    for (size_t k = 2; k < count; k += 2)
        if (at[k] == at[k - 2] && at[k + 1] != at[k - 1])
            return abut_error(component, *signal->file ? "filename" : "table",
                              "the path jumps at %g s; give the move some time", at[k]);
    return !signal->repeats || fabs(at[count - 1] - at[1]) <= 1e-9 * abut_signal_peak(signal).value ||
           abut_error(component, "repeat", "the path would jump back from %g to %g; end the table where it begins",
                      at[count - 1], at[1]);
}

static bool finish(abut_component *component)
{
    timed_movement *self = component->self;
    if (!projective_start(component) || !abut_signal_start(&self->signal, component) ||
        !check_continuous(component, &self->signal))
        return false;
    const abut_state *state = self->route.common.state;
    if (!abut_signal_varies(&self->signal))
        return abut_error(component, NULL, "it has nothing to follow; give it a table, a filename or a frequency");
    if (!state->rigid && abut_square(self->turn) > 0)
        return abut_error(component, "turn", "particles cannot turn; remove it, or use a rigid template");
    if (state->planar && (self->movement.z != 0 || self->turn.x != 0 || self->turn.y != 0))
        return abut_error(component, self->movement.z != 0 ? "movement" : "turn",
                          "its state is planar; move it along x and y, and turn it about z");
    if (abut_square(self->movement) + abut_square(self->turn) == 0)
        abut_warn(component, "movement", "with no movement it only holds its points; give one");
    path_start_endless(&self->route, component, motion_at);
    self->route.turns = state->rigid;
    self->offset = abut_signal_at(&self->signal, abut_scene_time(component->scene)).value;
    self->start_x = abut_copy(state->x, state->count, sizeof *state->x);
    self->start_q = state->rigid ? abut_copy(state->q, state->count, sizeof *state->q) : NULL;
    return true;
}

static const abut_attribute attributes[] = {
    {"indices", ABUT_FIELD(timed_movement, route.common.indices), NULL, NULL, "The points; by default all"},
    {"movement", ABUT_FIELD(timed_movement, movement), "0 0 0", "m",
     "They move by this times the factor's change since the start"},
    {"turn", ABUT_FIELD(timed_movement, turn), "0 0 0", "rad",
     "Frames also turn about their origins by this rotation vector, times the same"},
    ABUT_INCLUDE(abut_signal_attributes, timed_movement, signal),
    ABUT_INCLUDE(projective_attributes, timed_movement, route.common),
    {0},
};

const abut_component_type timed_movement_type = {
    .name = "TimedMovementConstraint",
    .help = "Moves some points or frames along a path that follows a table or a sine",
    .interface_id = ABUT_CONSTRAINT_ID,
    .functions = &(const abut_constraint){sizeof(abut_constraint), path_hold, path_follow, top_speed},
    .self_size = sizeof(timed_movement),
    .attributes = attributes,
    .flags = ABUT_LATE | ABUT_TIMED, /* another component may yet move the start points */
    .finish = finish,
};
