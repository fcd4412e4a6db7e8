/* DistanceJoint: a rod or a rope between a point of each body. */
#include "joints.h"

typedef struct distance {
    abut_joint_list list;
    abut_reals second_anchors, limits;
    abut_vec3 *ends; /* the attribute `anchor2` for each joint, or NULL */
} distance;

/* The row whose error is the joint's length. */
static abut_joint_row length_of(const abut_rigid_joint *joint, const abut_motion *poses)
{
    const abut_vec3 a = abut_joint_anchor(joint, poses, 0), b = abut_joint_anchor(joint, poses, 1);
    const double length = abut_distance(a, b);
    abut_joint_row row = abut_joint_row_along(length, abut_unit_or(abut_sub(b, a), abut_vec(1, 0, 0)), poses, a, b);
    row.curvature = length > 0 ? 1 / length : 0;
    return row;
}

static uint32_t evaluate(void *data, size_t k, const abut_motion *poses, abut_joint_row *rows)
{
    const distance *self = data;
    const abut_joint_row length = length_of(&self->list.at[k], poses);
    if (self->limits.count == 0) {
        rows[0] = length;
        rows[0].row.error -= self->list.at[k].coordinate;
        return 1;
    }
    add_limits(&length, &self->limits, rows);
    rows[0].row.stiffness = self->limits.at[0] > 0 ? HUGE_VAL : 0; /* the ends of a rope may pass each other */
    return 2;
}

static void measure(void *data, size_t k, const abut_motion *poses, abut_joint_reading *reading)
{
    const distance *self = data;
    const abut_joint_row length = length_of(&self->list.at[k], poses);
    reading->coordinate = length.row.error - self->list.at[k].coordinate;
    reading->speed = abut_joint_row_rate(&length, poses, 2);
}

/* A joint's `coordinate` holds the length with which it starts. */
static void place(abut_component *component, size_t k)
{
    const distance *self = component->self;
    abut_rigid_joint *joint = &self->list.at[k];
    const abut_vec3 ends[] = {self->list.places ? self->list.places[k] : abut_joint_origin(component, k, 0),
                              self->ends ? self->ends[k] : abut_joint_origin(component, k, 1)};
    for (uint32_t side = 0; side < 2; side++) {
        const abut_motion pose = abut_joint_pose(joint, side);
        joint->local[side] = abut_unrotate(pose.q, abut_sub(ends[side], pose.x));
    }
    joint->coordinate = abut_distance(ends[0], ends[1]);
}

static bool finish(abut_component *component)
{
    distance *self = component->self;
    if (!self->list.object[0] && self->list.anchors.count == 0)
        return abut_error(component, "anchor", "it hangs from the world, but not from any point; give `anchor`");
    if (self->limits.count > 0 && self->limits.at[0] < 0)
        return abut_error(component, "limits",
                          "its limits are lengths, and so not negative; a rope has limits=\"0 LENGTH\"");
    if (!abut_joints_start(component))
        return false;
    self->ends = self->second_anchors.count > 0 ? abut_joints_vectors(component, "anchor2") : NULL;
    bool right = self->ends || self->second_anchors.count == 0;
    for (size_t k = 0; k < self->list.count && right; k++) {
        place(component, k);
        right = check_limits(component, "limits", self->list.at[k].coordinate);
        if (self->list.at[k].coordinate == 0 && self->limits.count == 0)
            right = abut_error(component, "anchor2", "its two anchors coincide; part them, or use a SphericalJoint");
    }
    return right;
}

static const abut_attribute attributes[] = {
    {"anchor2", ABUT_FIELD(distance, second_anchors), NULL, "m",
     "Its end on the second body, as `anchor` is that on the first; by default each is at its body"},
    {"limits", ABUT_FIELD(distance, limits), NULL, "m",
     "Its least and greatest length; without them it keeps its length"},
    ABUT_INCLUDE(abut_joint_attributes, distance, list),
    {0},
};

const abut_component_type distance_type = {
    .name = "DistanceJoint",
    .help = "A rod or a rope between a point of each of two bodies",
    JOINT_KIND(distance, .pinned = false, evaluate, measure, place),
    .attributes = attributes,
    .finish = finish,
};
