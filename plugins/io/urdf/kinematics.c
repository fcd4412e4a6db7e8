/* Checks that the joints make a tree, gives each its first coordinate, and places the links in the world. */
#include "urdf.h"

static bool find_parents(robot *self)
{
    for (uint32_t j = 0; j < self->joint_count; j++) {
        const robot_joint *joint = &self->joints[j];
        robot_link *child = &self->links[joint->child];
        if (joint->parent == joint->child)
            return URDF_ERROR(self, joint->line, "'%s' joins the link '%s' to itself; name two links", joint->name,
                              child->name);
        if (child->joint != ABUT_NONE)
            return URDF_ERROR(self, joint->line,
                              "'%s' is already the child of '%s'; close a loop by a joint in the scene", child->name,
                              self->joints[child->joint].name);
        child->joint = j;
    }
    return true;
}

static uint32_t parent_of(const robot *self, uint32_t link)
{
    return self->links[link].joint == ABUT_NONE ? ABUT_NONE : self->joints[self->links[link].joint].parent;
}

/* Lists the links in the file's order, except that each one's ancestors come before it. */
static bool order_links(robot *self)
{
    uint32_t *path = ABUT_SCRATCH(uint32_t, self->link_count), count = 0;
    bool *listed = ABUT_SCRATCH_ZEROED(bool, self->link_count);
    self->order = ABUT_SCRATCH(uint32_t, self->link_count);
    for (uint32_t k = 0; k < self->link_count; k++) {
        uint32_t depth = 0, at = k;
        for (; at != ABUT_NONE && !listed[at]; at = parent_of(self, at)) {
            if (depth == self->link_count)
                return URDF_ERROR(self, self->joints[self->links[at].joint].line,
                                  "the link '%s' is its own ancestor; close a loop by a joint in the scene",
                                  self->links[at].name);
            path[depth++] = at;
        }
        if (at == ABUT_NONE && count > 0)
            return URDF_ERROR(self, self->links[path[depth - 1]].line,
                              "no joint leads to '%s' or to '%s', and a robot has one root; join them",
                              self->links[self->order[0]].name, self->links[path[depth - 1]].name);
        while (depth-- > 0)
            listed[self->order[count++] = path[depth]] = true;
    }
    return true;
}

static bool check_count(const robot *self, const char *attribute, const abut_reals *list, uint32_t wanted)
{
    return list->count == 0 || list->count == wanted || (list == &self->model->stiffness && list->count == 1) ||
           abut_error(self->component, attribute,
                      "%s has %zu numbers, and the robot %u coordinates; give one for each revolute, continuous or "
                      "prismatic joint that mimics no other, in the file's order",
                      attribute, list->count, wanted);
}

static bool start_leaders(robot *self)
{
    const urdf_model *model = self->model;
    uint32_t count = 0;
    for (robot_joint *joint = self->joints; joint < self->joints + self->joint_count; joint++)
        if (joint->kind < FIXED && joint->leader == ABUT_NONE)
            joint->coordinate = count++;
    if (!check_count(self, "positions", &model->positions, count) ||
        !check_count(self, "targets", &model->targets, count) ||
        !check_count(self, "stiffness", &model->stiffness, count))
        return false;
    if (model->targets.count > 0 && model->stiffness.count == 0)
        return abut_error(self->component, "targets", "targets need servos; add stiffness=\"K\"");
    for (robot_joint *joint = self->joints; joint < self->joints + self->joint_count; joint++) {
        const bool given = joint->coordinate != ABUT_NONE && model->positions.count > 0;
        const double wanted = given ? model->positions.at[joint->coordinate] : 0;
        joint->position = joint->limited ? abut_clamp(wanted, joint->limits[0], joint->limits[1]) : wanted;
        if (given && joint->position != wanted)
            return abut_error(self->component, "positions", "'%s' cannot start at %g; keep it from %g to %g",
                              joint->name, wanted, joint->limits[0], joint->limits[1]);
    }
    return true;
}

/* A follower loses limits that contradict its leader's start, since nothing could satisfy both. */
static bool start_followers(robot *self)
{
    for (robot_joint *joint = self->joints; joint < self->joints + self->joint_count; joint++) {
        const robot_joint *leader = joint;
        double multiplier = 1, offset = 0;
        for (uint32_t depth = 0; leader->leader != ABUT_NONE; leader = &self->joints[leader->leader]) {
            if (depth++ == self->joint_count)
                return URDF_ERROR(self, leader->line, "'%s' ends up mimicking itself; remove a <mimic>", leader->name);
            offset += multiplier * leader->offset;
            multiplier *= leader->multiplier;
        }
        joint->position = multiplier * leader->position + offset;
        joint->limited = joint->limited && joint->position >= joint->limits[0] && joint->position <= joint->limits[1];
    }
    return true;
}

static pose motion_of(const robot_joint *joint)
{
    const abut_vec3 move = abut_scale(joint->position, joint->axis);
    if (joint->kind == PRISMATIC)
        return (pose){move, abut_quat_identity()};
    return (pose){abut_zero(), abut_quat_from_rotvec(move)};
}

bool robot_place(robot *self)
{
    if (!find_parents(self) || !order_links(self) || !start_leaders(self) || !start_followers(self))
        return false;
    self->links[self->order[0]].world =
        (pose){self->model->translation, abut_quat_euler(abut_scale(ABUT_PI / 180, self->model->rotation))};
    for (uint32_t k = 1; k < self->link_count; k++) {
        robot_link *link = &self->links[self->order[k]];
        const robot_joint *joint = &self->joints[link->joint];
        link->world = pose_compose(pose_compose(self->links[joint->parent].world, joint->origin), motion_of(joint));
    }
    return true;
}
