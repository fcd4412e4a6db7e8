/* SphericalJoint: a ball and socket, with optional limits on its swing and its twist. */
#include "joints.h"

/* rad. The twist has no meaning where the axis has swung right round, so a limit on it also limits the swing. */
#define MAX_TWISTED_CONE 2.8

typedef struct spherical {
    abut_joint_list list;
    abut_reals axis, twist;
    double cone;
    abut_vec3 *axes; /* unit, for each joint; NULL without limits */
} spherical;

static uint32_t evaluate(void *data, size_t k, const abut_motion *poses, abut_joint_row *rows)
{
    const spherical *self = data;
    if (!self->axes)
        return 0;
    const abut_rigid_joint *joint = &self->list.at[k];
    const abut_vec3 a = abut_rotate(abut_joint_rotation(joint, poses, 0), self->axes[k]),
                    b = abut_rotate(abut_joint_rotation(joint, poses, 1), self->axes[k]), normal = abut_cross(a, b);
    rows[0] = abut_joint_row_about(atan2(abut_length(normal), abut_dot(a, b)) - self->cone,
                                   abut_unit_or(normal, abut_perpendicular(a)));
    rows[0].row.high = 0;
    rows[0].row.stiffness = self->cone < ABUT_PI ? HUGE_VAL : 0;

    const abut_joint_row twist =
        abut_joint_row_about(twist_of(relative_rotation(joint, poses), self->axes[k]),
                             abut_scale(1 / abut_max(1 + abut_dot(a, b), 1e-3), abut_add(a, b)));
    return (uint32_t)(add_limits(&twist, &self->twist, rows + 1) - rows);
}

static bool finish(abut_component *component)
{
    spherical *self = component->self;
    if (self->twist.count == 1) {
        const double either_way = fabs(self->twist.at[0]);
        self->twist.at[0] = -either_way;
        ABUT_PUSH(self->twist, either_way);
    }
    if (!abut_joints_start(component) || !check_limits(component, "twist", 0))
        return false;
    if (self->twist.count > 0 && abut_max(-self->twist.at[0], self->twist.at[1]) >= ABUT_PI)
        return abut_error(component, "twist", "a limit of twist must be under half a turn; give it in radians");
    self->cone = self->twist.count > 0 ? abut_min(self->cone, MAX_TWISTED_CONE) : self->cone;
    if (!abut_is_set(component, "cone") && self->twist.count == 0)
        return true;
    if (self->axis.count == 0)
        return abut_error(component, "axis", "its limits need an axis; give a direction, such as axis=\"0 0 1\"");
    return (self->axes = read_axes(component)) != NULL;
}

static const abut_attribute attributes[] = {
    {"axis", ABUT_FIELD(spherical, axis), NULL, NULL,
     "Of its limits, in the world as the scene starts, once or for each joint"},
    {"cone", ABUT_FIELD(spherical, cone), "3.141592653589793", "rad",
     "How far the second body may swing from the axis; with `twist`, 2.8 at the most", .flags = ABUT_POSITIVE,
     .max = ABUT_PI},
    {"twist", ABUT_FIELD(spherical, twist), NULL, "rad",
     "How far it may turn about the axis: low and high, or one angle for both ways"},
    ABUT_INCLUDE(abut_joint_attributes, spherical, list),
    {0},
};

const abut_component_type spherical_type = {
    .name = "SphericalJoint",
    .help = "A ball and socket: two bodies keep a point in common",
    JOINT_KIND(spherical, .pinned = true, evaluate),
    .attributes = attributes,
    .finish = finish,
};
