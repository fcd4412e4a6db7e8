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

static abut_quat rotation_of(const placement *self)
{
    return abut_quat_euler(abut_scale(ABUT_PI / 180, self->rotation));
}

static bool is_fixed_planes(const abut_component *component)
{
    return abut_implements(component, ABUT_SHAPE_ID) && abut_field(component, "normals", ABUT_POINTS) &&
           !(abut_is_set(component, "moving") && ((const abut_model *)component->self)->moving);
}

bool has_fixed_planes(const abut_node *node)
{
    bool any = false;
    for (size_t k = 0; k < node->components.count; k++)
        any |= is_fixed_planes(node->components.at[k]);
    return any;
}

/* Turns a servo's direction, and the forces of a steady load. */
static void turn_load(const placement *self, const abut_component *other, abut_layout layout)
{
    abut_vec3 *direction = abut_field(other, "direction", ABUT_VECTOR);
    if (abut_square(self->rotation) > 0 && abut_implements(other, ABUT_CONSTRAINT_ID) &&
        (direction || abut_is_set(other, "fixedDirections")))
        abut_warn(other, NULL, "its directions do not turn with the medium; check them, or turn nothing");
    if (direction && !abut_implements(other, ABUT_CONSTRAINT_ID))
        move(direction, NULL, 1, rotation_of(self), abut_zero());
    for (uint32_t n = 0; n < 2 && abut_implements(other, ABUT_FORCE_ID); n++) {
        const abut_reals *list = abut_field(other, n ? "totalForce" : "forces", ABUT_REALS);
        const size_t width = layout.planar ? 2 : 3, stride = layout.planar ? abut_rate_width(layout) : 3;
        for (size_t first = 0; list && first + width <= list->count; first += stride) {
            abut_vec3 force = abut_zero();
            memcpy(&force, list->at + first, width * sizeof(double));
            move(&force, NULL, 1, rotation_of(self), abut_zero());
            memcpy(list->at + first, &force, width * sizeof(double));
        }
    }
}

/* Moves what the node's components give in the axes of the world, before they read it. */
static bool init(abut_component *component)
{
    const placement *self = component->self;
    const abut_component *state = abut_find(component->node, ABUT_STATE_ID, ABUT_HERE);
    abut_layout layout = {0};
    const bool on_frames = state && abut_layout_written(state, &layout) && layout.rigid;
    for (size_t k = 0; k < component->node->components.count; k++) {
        abut_component *other = component->node->components.at[k];
        const bool planes = is_fixed_planes(other);
        turn_load(self, other, layout);
        if (!abut_implements(other, ABUT_SHAPE_ID) || (on_frames && !planes))
            continue;
        if (!abut_ready(other))
            return false;
        move(&((abut_model *)other->self)->surface_velocity, NULL, 1, rotation_of(self), abut_zero());
        for (uint32_t n = 0; n < 2 && planes; n++) {
            const abut_points *list = abut_field(other, n ? "normals" : "points", ABUT_POINTS);
            move(list->at, NULL, list->count, rotation_of(self), n ? abut_zero() : self->translation);
        }
    }
    return true;
}

static bool finish(abut_component *component)
{
    const placement *self = component->self;
    if (has_fixed_planes(component->node) && !abut_find(component->node, ABUT_STATE_ID, ABUT_HERE))
        return true;
    abut_state *state = abut_state_need(component, NULL);
    if (!state)
        return false;
    if (abut_is_mapped(state))
        return abut_error(component, NULL, "a mapping drives %s; place the mapping's input",
                          abut_path(state->component));
    if (state->planar && (self->translation.z != 0 || self->rotation.x != 0 || self->rotation.y != 0))
        return abut_error(component, self->translation.z != 0 ? "translation" : "rotation",
                          "its grains are planar; move them along x and y, and turn them about z");
    const abut_quat rotation = rotation_of(self);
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
    .help = "Turns and moves its node's state and fixed planes as a whole, with their velocities and loads",
    .self_size = sizeof(placement),
    .attributes = attributes,
    .init = init,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
};
