/* FixedJoint: a weld. */
#include "joints.h"

static uint32_t evaluate(void *self, size_t k, const abut_motion *poses, abut_joint_row *rows)
{
    return (uint32_t)(lock_rotation(&((const abut_joint_list *)self)->at[k], poses, rows) - rows);
}

const abut_component_type fixed_type = {
    .name = "FixedJoint",
    .help = "A weld: two bodies keep their relative pose",
    JOINT_KIND(abut_joint_list, .pinned = true, evaluate),
    .attributes = abut_joint_attributes,
    .finish = abut_joints_start,
};
