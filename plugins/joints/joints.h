/* The stock kinds of rigid joint, and the rows that several of them use. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type revolute_type, prismatic_type, spherical_type, fixed_type, distance_type, gear_type,
    probe_type;

/* The members of a joint type that follow from its struct and its abut_joint_kind. */
#define JOINT_KIND(type, ...) \
    .interface_id = ABUT_JOINT_KIND_ID, .functions = &(const abut_joint_kind){sizeof(abut_joint_kind), __VA_ARGS__}, \
    .self_size = sizeof(type), .flags = ABUT_LAST, .keep = abut_joints_keep

/* The second body's rotation since the start, relative to the first's, in the axes that the scene gave. */
static inline abut_quat relative_rotation(const abut_rigid_joint *joint, const abut_motion *poses)
{
    return abut_quat_mul(abut_quat_inverse(abut_joint_rotation(joint, poses, 0)), abut_joint_rotation(joint, poses, 1));
}

/* The angle of a rotation about a unit axis, from -pi to pi, once its swing away from that axis is taken out. */
static inline double twist_of(abut_quat q, abut_vec3 axis)
{
    const double sine = abut_dot(abut_vec(q.x, q.y, q.z), axis);
    return 2 * atan((q.w < 0 ? -sine : sine) / (fabs(q.w) + 1e-290));
}

/* Copies what counts in a row between two bodies, which is under half of the struct. Returns `to`. */
static inline abut_joint_row *copy_row(abut_joint_row *to, const abut_joint_row *from)
{
    to->row.error = from->row.error;
    to->row.speed = from->row.speed;
    to->row.stiffness = from->row.stiffness;
    to->row.damping = from->row.damping;
    to->row.low = from->row.low;
    to->row.high = from->row.high;
    for (uint32_t b = 0; b < 2; b++) {
        to->linear[b] = from->linear[b];
        to->angular[b] = from->angular[b];
    }
    to->curvature = from->curvature;
    return to;
}

/* Writes and returns a hard row on the relative spin about an axis. */
static inline abut_joint_row *set_row_about(abut_joint_row *row, double error, abut_vec3 axis)
{
    static const abut_joint_row hard = {{.stiffness = HUGE_VAL, .low = -HUGE_VAL, .high = HUGE_VAL}};
    copy_row(row, &hard)->row.error = error;
    row->angular[0] = abut_neg(axis);
    row->angular[1] = axis;
    return row;
}

/* Makes a row a spring and a damper, whose force is at most `limit`. A motor or friction is an infinite damper. */
static inline void make_actuator(abut_joint_row *row, double stiffness, double damping, double limit)
{
    row->row.stiffness = stiffness;
    row->row.damping = damping;
    row->row.low = -limit;
    row->row.high = limit;
}

/* rows.c. Those that write rows return the place after them. */
/* Three rows that keep the bodies from rotating relative to each other. */
abut_joint_row *lock_rotation(const abut_rigid_joint *joint, const abut_motion *poses, abut_joint_row *rows);
/* Two rows that keep the error of `measure` between the limits, or none if the list is empty. `measure` may be the
 * first of them. */
abut_joint_row *add_limits(const abut_joint_row *measure, const abut_reals *limits, abut_joint_row *rows);
/* Checks a pair of limits, which may be left out, and that the joint's value at the start lies within them. */
bool check_limits(const abut_component *component, const char *attribute, double start);
/* The attribute `axis` as a unit vector for each joint. NULL after an error. */
abut_vec3 *read_axes(const abut_component *component);

/* axial.c: for a revolute or a prismatic joint, the row whose error is its coordinate. */
abut_joint_row axial_coordinate(const abut_component *component, size_t k, const abut_motion *poses);
