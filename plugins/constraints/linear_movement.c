/* Moves points along a path of key frames. Before the first key and from the last on, they are free. */
#include "constraints.h"

typedef struct movement {
    projective common;
    abut_reals times, moves;
    bool relative;
    abut_vec3 *start_x; /* of the whole state */
    abut_quat *start_q;
} movement;

/* The key that ends the present stretch; 0 outside the path. */
static size_t next_key(const movement *self)
{
    size_t next = 0;
    while (next < self->times.count && self->times.at[next] <= abut_scene_time(self->common.scene))
        next++;
    return next < self->times.count && projective_acts(&self->common) ? next : 0;
}

/* The translation (part 0) or the angles (part 1) of a key. */
static abut_vec3 key_value(const movement *self, size_t key, size_t part)
{
    const abut_layout layout = abut_layout_of(self->common.state);
    const double *at = self->moves.at + abut_rate_width(layout) * key;
    return part ? abut_layout_angular(layout, at) : abut_layout_linear(layout, at);
}

/* The rotation vector between two keys. It takes the long way round if they are over half a turn apart. */
static abut_vec3 turn_between(abut_quat from, abut_quat to)
{
    const abut_quat turn = abut_quat_mul(to, abut_quat_inverse(from));
    const abut_vec3 axis = abut_vec(turn.x, turn.y, turn.z);
    const double sine = abut_length(axis);
    return sine == 0 || turn.w <= -1 ? abut_zero() /* a whole turn has no axis */
                                     : abut_scale(2 * atan2(sine, turn.w) / sine, axis);
}

static void hold(void *data)
{
    const movement *self = data;
    if (next_key(self) > 0)
        projective_hold(&self->common, abut_mat_uniform(0), abut_mat_uniform(0));
}

static void impose(void *data)
{
    const movement *self = data;
    abut_state *state = self->common.state;
    const size_t key = next_key(self);
    if (key == 0)
        return;
    const double span = self->times.at[key] - self->times.at[key - 1],
                 t = (abut_scene_time(self->common.scene) - self->times.at[key - 1]) / span;
    const abut_vec3 from = key_value(self, key - 1, 0), to = key_value(self, key, 0);
    for (size_t k = 0; k < self->common.indices.count; k++) {
        const uint32_t i = self->common.indices.at[k];
        state->x[i] = abut_add(self->relative ? self->start_x[i] : abut_zero(), abut_lerp(from, to, t));
        state->v[i] = abut_scale(1 / span, abut_sub(to, from));
        if (!state->rigid)
            continue;
        const abut_vec3 before = key_value(self, key - 1, 1), after = key_value(self, key, 1);
        const abut_quat start = self->relative ? self->start_q[i] : abut_quat_identity();
        const abut_vec3 turn =
            state->planar ? abut_sub(after, before) : turn_between(abut_quat_euler(before), abut_quat_euler(after));
        state->q[i] = abut_quat_mul(start, abut_quat_advance(abut_quat_euler(before), abut_scale(t, turn)));
        /* SOFA takes the rates of the angles for the spin. */
        state->v[state->count + i] =
            abut_scale(1 / span, state->true_inertia ? abut_rotate(start, turn) : abut_sub(after, before));
    }
}

static bool finish(abut_component *component)
{
    movement *self = component->self;
    if (!projective_start(component))
        return false;
    const abut_state *state = self->common.state;
    const size_t width = abut_rate_width(abut_layout_of(state));
    if (self->times.count < 2)
        abut_warn(component, "keyTimes", "it has no effect with fewer than two key times; add some");
    else if (self->moves.count < width * self->times.count || self->moves.count % width != 0)
        return abut_error(component, "movements", "movements has %zu numbers; write %zu for each of the %zu key times",
                          self->moves.count, width, self->times.count);
    else if (self->moves.count > width * self->times.count)
        abut_warn(component, "movements", "movements after the first %zu have no effect; add key times for them",
                  self->times.count);
    for (size_t k = 1; k < self->times.count; k++)
        if (self->times.at[k] < self->times.at[k - 1])
            return abut_error(component, "keyTimes", "the key time %g follows %g; put them in rising order",
                              self->times.at[k], self->times.at[k - 1]);
    self->start_x = abut_copy(state->x, state->count, sizeof *state->x);
    self->start_q = state->rigid ? abut_copy(state->q, state->count, sizeof *state->q) : NULL;
    return true;
}

static const abut_attribute attributes[] = {
    {"indices", ABUT_FIELD(movement, common.indices), "0", NULL, "The points"},
    {"keyTimes", ABUT_FIELD(movement, times), NULL, "s", "In rising order"},
    {"movements", ABUT_FIELD(movement, moves), NULL, "m",
     "For each key a translation, and for frames then three angles in radians"},
    {"relativeMovements", ABUT_FIELD(movement, relative), "1", NULL,
     "They are from where each point starts, not from the origin"},
    ABUT_INCLUDE(projective_attributes, movement, common),
    {0},
};

const abut_component_type linear_movement_type = {
    .name = "LinearMovementProjectiveConstraint",
    .help = "Moves some points along straight lines between key frames",
    .aliases = "LinearMovementConstraint",
    .interface_id = ABUT_CONSTRAINT_ID,
    .functions = &(const abut_constraint){sizeof(abut_constraint), hold, impose},
    .self_size = sizeof(movement),
    .attributes = attributes,
    .quiet = PROJECTIVE_QUIET,
    .flags = ABUT_LATE, /* another may yet move the points from which it starts */
    .finish = finish,
};
