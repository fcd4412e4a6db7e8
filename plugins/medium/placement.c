/* GrainPlacement: moves a medium as one rigid whole. A MechanicalObject's own `rotation` follows SOFA's, which rotates
 * neither velocities nor planar frames. */
#include "medium.h"

typedef struct placement {
    abut_vec3 translation, rotation;
} placement;

static void move(abut_vec3 *x, abut_quat *q, size_t count, abut_quat rotation, abut_vec3 shift)
{
    for (size_t i = 0; i < count; i++) {
        x[i] = abut_add(abut_rotate(rotation, x[i]), shift);
        if (q)
            q[i] = abut_quat_mul(rotation, q[i]);
    }
}

static bool finish(abut_component *component)
{
    const placement *self = component->self;
    abut_state *state = abut_state_need(component, NULL);
    if (!state)
        return false;
    if (abut_is_mapped(state))
        return abut_error(component, NULL, "a mapping drives %s; place the mapping's input",
                          abut_path(state->component));
    if (state->planar && (self->translation.z != 0 || self->rotation.x != 0 || self->rotation.y != 0))
        return abut_error(component, self->translation.z != 0 ? "translation" : "rotation",
                          "its grains are planar; move them along x and y, and turn them about z");
    const abut_quat rotation = abut_quat_euler(abut_scale(ABUT_PI / 180, self->rotation));
    move(state->x, state->q, state->count, rotation, self->translation);
    move(state->rest_x, state->rest_q, state->count, rotation, self->translation);
    for (size_t slot = 0; slot < abut_slots(state); slot++)
        state->v[slot] = abut_rotate(rotation, state->v[slot]);
    return true;
}

static const abut_attribute attributes[] = {
    {"rotation", ABUT_FIELD(placement, rotation), "0 0 0", "degrees", "Turns it about x, y and z"},
    {"translation", ABUT_FIELD(placement, translation), "0 0 0", "m", "Then moves it"},
    {0},
};

const abut_component_type placement_type = {
    .name = "GrainPlacement",
    .help = "Turns and moves its node's state as a whole, velocities included",
    .self_size = sizeof(placement),
    .attributes = attributes,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
};
