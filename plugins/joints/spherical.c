/* SphericalJoint: a ball and socket, with optional limits on its swing and its twist, a spring and losses. */
#include "joints.h"

/* rad. The twist has no meaning where the axis has swung right round, so a limit on it also limits the swing. */
#define MAX_TWISTED_CONE 2.8

typedef struct spherical {
    abut_joint_list list;
    abut_reals axis, twist;
    double cone, stiffness, damping, friction;
    abut_vec3 *axes; /* unit, for each joint; NULL without limits */
} spherical;

/* `turned` is the first body's rotation since the start, and `relative` the second's relative to that. */
static abut_joint_row *add_cone_and_twist(const spherical *self, abut_vec3 axis, abut_quat turned, abut_quat relative,
                                          abut_joint_row *rows)
{
    const abut_vec3 a = abut_rotate(turned, axis), b = abut_rotate(turned, abut_rotate(relative, axis)),
                    normal = abut_cross(a, b);
    const double sine = abut_length(normal), cosine = abut_dot(a, b);
    set_row_about(rows, atan2(sine, cosine) - self->cone,
                  sine > 1e-150 ? abut_scale(1 / sine, normal) : abut_perpendicular(a));
    rows->row.high = 0;
    rows->row.stiffness = self->cone < ABUT_PI ? HUGE_VAL : 0;
    if (self->twist.count == 0)
        return rows + 1;
    set_row_about(rows + 1, twist_of(relative, axis), abut_scale(1 / abut_max(1 + cosine, 1e-3), abut_add(a, b)));
    return add_limits(rows + 1, &self->twist, rows + 1);
}

static uint32_t evaluate(void *data, size_t k, const abut_motion *poses, abut_joint_row *rows)
{
    const spherical *self = data;
    const bool springs = self->stiffness > 0 || self->damping > 0;
    if (!self->axes && !springs && self->friction == 0)
        return 0;
    const abut_rigid_joint *joint = &self->list.at[k];
    const abut_quat turned = abut_joint_rotation(joint, poses, 0), relative = relative_rotation(joint, poses);
    const abut_mat3 axes = abut_mat_rotation(turned);
    const abut_vec3 error = self->stiffness > 0 ? abut_quat_to_rotvec(relative) : abut_zero(),
                    about[3] = {axes.x, axes.y, axes.z};
    abut_joint_row *next = rows;
    for (uint32_t d = 0; d < 3 && springs; d++)
        make_actuator(set_row_about(next++, abut_along(error, d), about[d]), self->stiffness, self->damping, HUGE_VAL);
    for (uint32_t d = 0; d < 3 && self->friction > 0; d++)
        make_actuator(set_row_about(next++, 0, about[d]), 0, HUGE_VAL, self->friction);
    if (self->axes)
        next = add_cone_and_twist(self, self->axes[k], turned, relative, next);
    return (uint32_t)(next - rows);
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
    {"stiffness", ABUT_FIELD(spherical, stiffness), "0", "N m/rad", "Of a spring back to the pose at the start",
     .flags = ABUT_NOT_NEGATIVE},
    {"damping", ABUT_FIELD(spherical, damping), "0", "N m s/rad", "Viscous friction", .flags = ABUT_NOT_NEGATIVE},
    {"friction", ABUT_FIELD(spherical, friction), "0", "N m",
     "Dry friction about each of x, y and z, which turn with the first body", .flags = ABUT_NOT_NEGATIVE},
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
