/* GearJoint: ties the coordinate of one revolute or prismatic joint to that of another. */
#include "joints.h"

typedef struct gear {
    abut_joint_list list;
    abut_component *joints[2];
    double ratio, offset;
} gear;

/* The bodies are those of the second joint, and then those of the first. */
static uint32_t evaluate(void *data, size_t k, const abut_motion *poses, abut_joint_row *rows)
{
    const gear *self = data;
    const abut_joint_row driver = axial_coordinate(self->joints[0], k, poses + 2);
    rows[0] = axial_coordinate(self->joints[1], k, poses);
    rows[0].row.error -= self->ratio * driver.row.error + self->offset;
    for (uint32_t b = 0; b < 2; b++) {
        rows[0].linear[2 + b] = abut_scale(-self->ratio, driver.linear[b]);
        rows[0].angular[2 + b] = abut_scale(-self->ratio, driver.angular[b]);
    }
    for (uint32_t j = 0; j < 2; j++)
        if (((const abut_joint_list *)self->joints[j]->self)->at[k].broken)
            rows[0].row.stiffness = 0;
    return 1;
}

static bool finish(abut_component *component)
{
    gear *self = component->self;
    const abut_joint_list *lists[2];
    for (uint32_t j = 0; j < 2; j++) {
        const abut_component *joint = self->joints[j];
        const char *attribute = j ? "joint2" : "joint1";
        if (!joint || (joint->type != &revolute_type && joint->type != &prismatic_type))
            return abut_error(component, attribute, "link %s to a RevoluteJoint or a PrismaticJoint", attribute);
        lists[j] = joint->self;
        if (!lists[j]->at)
            return abut_error(component, attribute, "%s is faulty, or comes later; put the gear after its joints",
                              abut_path(joint));
    }
    if (lists[0] == lists[1] || lists[0]->count != lists[1]->count)
        return abut_error(component, "joint2", "it needs two components with equally many joints; name such");
    if (!abut_is_set(component, "offset"))
        self->offset = *(const double *)abut_field(self->joints[1], "start", ABUT_REAL) -
                       self->ratio * *(const double *)abut_field(self->joints[0], "start", ABUT_REAL);
    self->list.count = lists[0]->count;
    self->list.at = ABUT_NEW(abut_rigid_joint, self->list.count);
    for (size_t k = 0; k < self->list.count; k++) {
        abut_rigid_joint *joint = &self->list.at[k];
        *joint = lists[1]->at[k];
        joint->body_count = 4;
        for (uint32_t b = 0; b < 2; b++) {
            joint->root[2 + b] = lists[0]->at[k].root[b];
            joint->index[2 + b] = lists[0]->at[k].index[b];
        }
    }
    return true;
}

static const abut_attribute attributes[] = {
    {"joint1", ABUT_FIELD(gear, joints[0]), NULL, NULL, "A revolute or a prismatic joint",
     .choices = ABUT_JOINT_KIND_ID},
    {"joint2", ABUT_FIELD(gear, joints[1]), NULL, NULL, "Another", .choices = ABUT_JOINT_KIND_ID},
    {"ratio", ABUT_FIELD(gear, ratio), "1", NULL, "The second's coordinate is this times the first's"},
    {"offset", ABUT_FIELD(gear, offset), NULL, NULL,
     "Plus this, in the second's unit; by default what it is as the scene starts"},
    {0},
};

const abut_component_type gear_type = {
    .name = "GearJoint",
    .help = "Makes one joint follow another, as gears or a rack and pinion do",
    JOINT_KIND(gear, .pinned = false, evaluate),
    .attributes = attributes,
    .finish = finish,
};
