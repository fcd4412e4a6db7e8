/* Joints between points of two states, which the constraint solver of free motion enforces. */
#include "constraints.h"

typedef struct bilateral {
    abut_joints joints;
    abut_component *first_link, *second_link;
    abut_indices first, second;
    abut_points offsets;
    double load;
    bool active, keep_turn;
} bilateral;

/* Frames line up, or keep the poses that they start with. */
static const abut_quat *join_frames(bilateral *self, const abut_point_pairs *pairs)
{
    abut_quat *turns = ABUT_NEW(abut_quat, pairs->count);
    for (size_t k = 0; k < pairs->count; k++) {
        const uint32_t i = pairs->i[k], j = pairs->j[k];
        turns[k] = abut_quat_identity();
        if (!self->keep_turn)
            continue;
        turns[k] = abut_quat_mul(abut_quat_inverse(pairs->a->q[i]), pairs->b->q[j]);
        self->offsets.at[2 * k] = abut_sub(pairs->b->x[j], pairs->a->x[i]);
        self->offsets.at[2 * k + 1] = abut_zero();
    }
    return turns;
}

static bool finish(abut_component *component)
{
    bilateral *self = component->self;
    abut_state *a = abut_state_need(component, self->first_link), *b = abut_state_need(component, self->second_link);
    if (!a || !b || !abut_state_check(a, component, "first_point") || !abut_state_check(b, component, "second_point"))
        return false;
    if (a->rigid != b->rigid)
        return abut_error(
            component, "object2",
            "it joins a frame to a particle; carry a particle on the frame with a RigidMapping, and join that");
    if ((a->planar || b->planar) && self->offsets.count > 0)
        return abut_error(
            component, "rest_vector",
            "rest_vector is for states in space; carry a point at that offset with a mapping, and join that");
    const size_t count = self->first.count;
    if (count != self->second.count)
        return abut_error(component, "second_point",
                          "it has %zu first points and %zu second ones; give one of each for every joint", count,
                          self->second.count);
    if (count == 0)
        abut_warn(component, NULL, "it joins nothing; add first_point and second_point");
    if (a->rigid && self->keep_turn && self->offsets.count > 0)
        abut_warn(component, "rest_vector", "rest_vector has no effect beside keepOrientationDifference; remove one");
    if (a->rigid && self->load != 1)
        abut_warn(component, "load", "load has no effect on frames; remove it");

    while (self->offsets.count < (a->rigid ? 2 : 1) * count)
        ABUT_PUSH(self->offsets, abut_zero());
    self->joints = (abut_joints){{a, b, self->active ? count : 0, self->first.at, self->second.at}, self->offsets.at};
    if (a->rigid) {
        self->joints.turn = join_frames(self, &self->joints.pairs);
    } else {
        self->joints.memory = ABUT_NEW(abut_vec3, count);
        self->joints.caution = 1 - self->load;
    }
    return true;
}

static void keep(abut_component *component, abut_archive *archive)
{
    const abut_joints *joints = component->self;
    abut_keep(archive, "memory", (double *)joints->memory, joints->memory ? 3 * joints->pairs.count : 0);
}

static const abut_attribute attributes[] = {
    {"object1", ABUT_FIELD(bilateral, first_link), NULL, NULL, "The first state; by default the nearest",
     .choices = ABUT_STATE_ID},
    {"object2", ABUT_FIELD(bilateral, second_link), NULL, NULL, "The second state; by default the nearest",
     .choices = ABUT_STATE_ID},
    {"first_point", ABUT_FIELD(bilateral, first), NULL, NULL, "For each joint, a point of the first state"},
    {"second_point", ABUT_FIELD(bilateral, second), NULL, NULL, "And one of the second"},
    {"rest_vector", ABUT_FIELD(bilateral, offsets), NULL, "m",
     "For each joint, where the second stays relative to the first; for frames, then three angles in radians"},
    {"keepOrientationDifference", ABUT_FIELD(bilateral, keep_turn), "0", NULL,
     "Frames keep the turn and the offset that they start with, instead of lining up"},
    {"activate", ABUT_FIELD(bilateral, active), "1", NULL, "0 leaves the points free"},
    {"load", ABUT_FIELD(bilateral, load), "1", NULL, "The part of a point's correction that each sweep makes",
     .flags = ABUT_NOT_NEGATIVE, .max = 1},
    ABUT_LACKING("endTime", "-1", "remove it, since a joint holds throughout"),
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
    .flags = ABUT_LAST,
    .finish = finish,
    .keep = keep,
};
