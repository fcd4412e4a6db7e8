/* Which bodies a joint keeps from colliding. */
#include <abut/joint.h>

bool abut_points_are_joined(const abut_state *a, size_t i, const abut_state *b, size_t j)
{
    for (const abut_rigid_joint *joint = a->solver.joints[i]; joint;) {
        const uint32_t side = joint->root[1] == a && joint->index[1] == i;
        if (joint->root[1 - side] == b && joint->index[1 - side] == j && !joint->broken)
            return true;
        joint = joint->next[side];
    }
    return false;
}
