/* DistanceJoint: a rod or a rope between a point of each body. */
#include "joints.h"

typedef struct distance {
    abut_joint_list list;
    abut_reals second_anchors, limits;
    double *lengths; /* m, for each joint as the scene starts */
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
        rows[0].row.error -= self->lengths[k];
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
    reading->coordinate = length.row.error - self->lengths[k];
    reading->speed = abut_joint_row_rate(&length, poses, 2);
}

/* The origin of a body as the scene gives it, which may be off its centre of mass. */
static abut_vec3 origin_of(const abut_component *component, uint32_t side, size_t k)
{
    const abut_joint_list *list = component->self;
    return abut_state_need(component, list->object[side])->x[list->indices[side].at[k % list->indices[side].count]];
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
    abut_vec3 *ends = self->second_anchors.count > 0 ? abut_joints_vectors(component, "anchor2") : NULL;
    bool right = ends || self->second_anchors.count == 0;
    self->lengths = ABUT_NEW(double, self->list.count);
    for (size_t k = 0; k < self->list.count && right; k++) {
        abut_rigid_joint *joint = &self->list.at[k];
        const abut_motion poses[] = {abut_joint_pose(joint, 0), abut_joint_pose(joint, 1)};
        const abut_vec3 a = self->list.anchors.count > 0 ? abut_joint_anchor(joint, poses, 0)
                                                         : origin_of(component, 0, k),
                        b = ends ? ends[k] : origin_of(component, 1, k);
        joint->local[0] = abut_unrotate(poses[0].q, abut_sub(a, poses[0].x));
        joint->local[1] = abut_unrotate(poses[1].q, abut_sub(b, poses[1].x));
        self->lengths[k] = abut_distance(a, b);
        right = check_limits(component, "limits", self->lengths[k]);
        if (self->lengths[k] == 0 && self->limits.count == 0)
            right = abut_error(component, "anchor2", "its two anchors coincide; part them, or use a SphericalJoint");
    }
    abut_free(ends);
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
    JOINT_KIND(distance, .pinned = false, evaluate, measure),
    .attributes = attributes,
    .finish = finish,
};
