/* The rows and the checks that several kinds of joint share. */
#include "joints.h"

abut_joint_row *lock_rotation(const abut_rigid_joint *joint, const abut_motion *poses, abut_joint_row *rows)
{
    const abut_vec3 error = abut_quat_to_rotvec(relative_rotation(joint, poses));
    const abut_mat3 axes = abut_mat_rotation(abut_joint_rotation(joint, poses, 0));
    set_row_about(&rows[0], error.x, axes.x);
    set_row_about(&rows[1], error.y, axes.y);
    set_row_about(&rows[2], error.z, axes.z);
    return rows + 3;
}

abut_joint_row *add_limits(const abut_joint_row *measure, const abut_reals *limits, abut_joint_row *rows)
{
    for (size_t k = limits->count; k-- > 0;) {
        copy_row(&rows[k], measure)->row.error -= limits->at[k];
        *(k == 0 ? &rows[k].row.low : &rows[k].row.high) = 0;
    }
    return rows + limits->count;
}

bool check_limits(const abut_component *component, const char *attribute, double start)
{
    const abut_reals *limits = abut_field(component, attribute, ABUT_REALS);
    if (limits->count == 0)
        return true;
    if (limits->count != 2)
        return abut_error(component, attribute, "%s has %zu numbers; give the low limit and the high one", attribute,
                          limits->count);
    const double low = limits->at[0], high = limits->at[1], slack = 1e-6 * (fabs(low) + fabs(high));
    if (low > high)
        return abut_error(component, attribute, "its limits are in the wrong order; write %s=\"%g %g\"", attribute,
                          high, low);
    if (start < low - slack || start > high + slack)
        abut_warn(component, attribute,
                  "it starts at %g, outside its limits, and so jumps to them; move the body or the limits", start);
    return true;
}

abut_vec3 *read_axes(const abut_component *component)
{
    abut_vec3 *axes = abut_joints_vectors(component, "axis");
    for (size_t k = 0; axes && k < ((const abut_joint_list *)component->self)->count; k++) {
        axes[k] = abut_unit(axes[k]);
        if (abut_square(axes[k]) == 0) {
            abut_error(component, "axis", "its axis is zero; give a direction, such as axis=\"0 0 1\"");
            return NULL;
        }
    }
    return axes;
}
