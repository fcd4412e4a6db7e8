/* RevoluteJoint and PrismaticJoint: one free coordinate about or along an axis, with its limits, losses and drive. */
#include "joints.h"

typedef struct axial {
    abut_joint_list list;
    abut_reals axis, limits;
    double start, damping, friction, speed, max_force, target, stiffness;
    bool slides;
    abut_vec3 *axes; /* unit, for each joint */
} axial;

/* After the five rows that hold the other directions, a pin's included. */
enum { DRIVE_ROW = 5 };

/* A hinge counts whole turns, by taking the angle that is nearest to its last. */
static abut_joint_row coordinate_of(const axial *self, size_t k, const abut_motion *poses)
{
    abut_rigid_joint *joint = &self->list.at[k];
    const abut_vec3 axis = abut_rotate(abut_joint_rotation(joint, poses, 0), self->axes[k]);
    if (self->slides) {
        const abut_vec3 a = abut_joint_anchor(joint, poses, 0), b = abut_joint_anchor(joint, poses, 1);
        return abut_joint_row_along(self->start + abut_dot(abut_sub(b, a), axis), axis, poses, b, b);
    }
    const double angle = twist_of(relative_rotation(joint, poses), self->axes[k]);
    joint->coordinate = angle + 2 * ABUT_PI * round((joint->coordinate - angle) / (2 * ABUT_PI));
    return abut_joint_row_about(self->start + joint->coordinate, axis);
}

abut_joint_row axial_coordinate(const abut_component *component, size_t k, const abut_motion *poses)
{
    return coordinate_of(component->self, k, poses);
}

/* Writes the drive, the damper, the friction and the limits. */
static abut_joint_row *add_coordinate(const axial *self, size_t k, const abut_motion *poses, abut_joint_row *rows)
{
    const abut_joint_row measure = coordinate_of(self, k, poses);
    const bool motor = self->stiffness == 0 && self->max_force > 0;
    make_actuator(copy_row(&rows[0], &measure), self->stiffness, motor ? HUGE_VAL : 0,
                  self->max_force > 0 ? self->max_force : HUGE_VAL);
    rows[0].row.error -= self->target;
    rows[0].row.speed = motor ? self->speed : 0;
    make_actuator(copy_row(&rows[1], &measure), 0, self->damping, HUGE_VAL);
    make_actuator(copy_row(&rows[2], &measure), 0, self->friction > 0 ? HUGE_VAL : 0, self->friction);
    return add_limits(&measure, &self->limits, rows + 3);
}

static uint32_t evaluate(void *data, size_t k, const abut_motion *poses, abut_joint_row *rows)
{
    const axial *self = data;
    const abut_rigid_joint *joint = &self->list.at[k];
    const abut_quat first = abut_joint_rotation(joint, poses, 0);
    const abut_vec3 u = abut_rotate(first, abut_perpendicular(self->axes[k])),
                    across[2] = {u, abut_cross(abut_rotate(first, self->axes[k]), u)};
    abut_joint_row *next = rows;
    if (self->slides) {
        const abut_vec3 a = abut_joint_anchor(joint, poses, 0), b = abut_joint_anchor(joint, poses, 1);
        next = lock_rotation(joint, poses, next);
        for (uint32_t d = 0; d < 2; d++)
            *next++ = abut_joint_row_along(abut_dot(abut_sub(b, a), across[d]), across[d], poses, b, b);
    } else {
        const abut_vec3 axis = abut_rotate(abut_joint_rotation(joint, poses, 1), self->axes[k]);
        for (uint32_t d = 0; d < 2; d++)
            set_row_about(next++, abut_dot(axis, across[d]), abut_cross(axis, across[d]));
    }
    return (uint32_t)(add_coordinate(self, k, poses, next) - rows);
}

static void measure(void *data, size_t k, const abut_motion *poses, abut_joint_reading *reading)
{
    const axial *self = data;
    const abut_joint_row row = coordinate_of(self, k, poses);
    reading->coordinate = row.row.error;
    reading->speed = abut_joint_row_rate(&row, poses, 2);
    reading->drive = self->list.at[k].force[DRIVE_ROW];
}

static bool finish(abut_component *component)
{
    axial *self = component->self;
    self->slides = component->type == &prismatic_type;
    if (!abut_joints_start(component) || !check_limits(component, "limits", self->start))
        return false;
    if (self->axis.count == 0 && (self->slides || !self->list.planar))
        return abut_error(component, "axis", "it has no axis; give a direction, such as axis=\"0 0 1\"");
    for (uint32_t d = 0; d < 3 && self->axis.count == d; d++)
        ABUT_PUSH(self->axis, d == 2);
    self->axes = read_axes(component);
    for (size_t k = 0; self->axes && self->list.planar && k < self->list.count; k++)
        if (fabs(self->axes[k].z) != (self->slides ? 0 : 1))
            return abut_error(component, "axis", "its body is planar, so the axis must lie %s",
                              self->slides ? "in the plane; make its z 0" : "along z; leave it out");
    if (self->speed != 0 && (self->max_force == 0 || self->stiffness > 0))
        return abut_error(component, "speed",
                          "a motor needs `maxForce` beside its speed, and no `stiffness`; give it so");
    if (self->target != 0 && self->stiffness == 0)
        return abut_error(component, "target", "a servo needs `stiffness` beside its target; give that");
    return self->axes != NULL;
}

#define LIVE_SIZE (ABUT_NOT_NEGATIVE | ABUT_LIVE)
/* The table of a joint whose coordinate and force have these units. */
#define AXIAL_ATTRIBUTES(length, force) \
    (const abut_attribute[]) \
    { \
        {"axis", ABUT_FIELD(axial, axis), NULL, NULL, "In the world as the scene starts, once or for each joint"}, \
            {"start", ABUT_FIELD(axial, start), "0", length, "Its coordinate as the scene starts"}, \
            {"limits", ABUT_FIELD(axial, limits), NULL, length, "The lowest and the highest coordinate"}, \
            {"damping", ABUT_FIELD(axial, damping), "0", force " s/" length, "Viscous friction", LIVE_SIZE}, \
            {"friction", ABUT_FIELD(axial, friction), "0", force, "Dry friction", LIVE_SIZE}, \
            {"speed", ABUT_FIELD(axial, speed), "0", length "/s", "What its motor drives it at", ABUT_LIVE}, \
            {"maxForce", ABUT_FIELD(axial, max_force), "0", force, "Unless 0, the strength of its motor or servo", \
             LIVE_SIZE}, \
            {"target", ABUT_FIELD(axial, target), "0", length, "Where its servo drives it", ABUT_LIVE}, \
            {"stiffness", ABUT_FIELD(axial, stiffness), "0", force "/" length, "Unless 0, it has a servo", LIVE_SIZE}, \
            ABUT_INCLUDE(abut_joint_attributes, axial, list), \
        { \
            0 \
        } \
    }

const abut_component_type revolute_type = {
    .name = "RevoluteJoint",
    .help = "A hinge: two bodies may only turn about an axis",
    JOINT_KIND(axial, .pinned = true, evaluate, measure),
    .attributes = AXIAL_ATTRIBUTES("rad", "N m"),
    .finish = finish,
};

const abut_component_type prismatic_type = {
    .name = "PrismaticJoint",
    .help = "A slider: two bodies may only move along an axis",
    JOINT_KIND(axial, .pinned = false, evaluate, measure),
    .attributes = AXIAL_ATTRIBUTES("m", "N"),
    .finish = finish,
};
