/* Joints between points of two states, which the constraint solver of free motion enforces. */
#include "constraints.h"

typedef struct bilateral {
    abut_joints joints;
    abut_component *first_link, *second_link;
    abut_indices first, second;
    abut_points offsets;
    bool active, keep_turn;
} bilateral;

static bool finish(abut_component *component)
{
    bilateral *self = component->self;
    abut_state *a = abut_state_need(component, self->first_link), *b = abut_state_need(component, self->second_link);
    if (!a || !b || !abut_state_check(a, component, "first_point") || !abut_state_check(b, component, "second_point"))
        return false;
    const size_t count = self->first.count;
    if (self->second.count != count)
        return abut_error(component, "second_point",
                          "it has %zu first points and %zu second ones; give one of each for every joint", count,
                          self->second.count);
    if (a->rigid != b->rigid)
        return abut_error(
            component, "object2",
            "it joins a frame to a particle; carry a particle on the frame with a RigidMapping, and join that");
    if (count == 0)
        abut_warn(component, NULL, "it joins nothing; add first_point and second_point");

    while (self->offsets.count < count)
        ABUT_PUSH(self->offsets, abut_zero());
    abut_quat *turns = a->rigid ? ABUT_NEW(abut_quat, count) : NULL;
    for (size_t k = 0; k < count && turns; k++)
        turns[k] = self->keep_turn ? abut_quat_mul(abut_quat_inverse(a->q[self->first.at[k]]), b->q[self->second.at[k]])
                                   : abut_quat_identity();
    self->joints = (abut_joints){{a, b, self->active ? count : 0, self->first.at, self->second.at},
                                 self->offsets.at,
                                 turns,
                                 turns ? NULL : ABUT_NEW(abut_vec3, count)};

    return true;
}

static const abut_attribute attributes[] = {
    {"object1", ABUT_FIELD(bilateral, first_link), NULL, NULL, "The first state; by default the nearest",
     .choices = ABUT_STATE_ID},
    {"object2", ABUT_FIELD(bilateral, second_link), NULL, NULL, "The second state; by default the nearest",
     .choices = ABUT_STATE_ID},
    {"first_point", ABUT_FIELD(bilateral, first), NULL, NULL, "For each joint, a point of the first state"},
    {"second_point", ABUT_FIELD(bilateral, second), NULL, NULL, "And one of the second"},
    {"rest_vector", ABUT_FIELD(bilateral, offsets), NULL, "m",
     "For each joint, where the second stays relative to the first"},
    {"keepOrientationDifference", ABUT_FIELD(bilateral, keep_turn), "0", NULL,
     "Frames keep the turn between them, instead of lining up"},
    {"activate", ABUT_FIELD(bilateral, active), "1", NULL, "0 leaves the points free"},
    ABUT_LACKING("load", "1", "remove it"),
    ABUT_LACKING("endTime", "-1", "remove it"),
    {0},
};

const abut_component_type bilateral_type = {
    .name = "BilateralLagrangianConstraint",
    .help = "Holds pairs of points, or of frames, together; needs FreeMotionAnimationLoop",
    .aliases = "BilateralInteractionConstraint",
    .interface_id = ABUT_JOINTS_ID,
    .self_size = sizeof(bilateral),
    .attributes = attributes,
    .quiet = "group topology1 topology2 constraintIndex",
    .finish = finish,
};
