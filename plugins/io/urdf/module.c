/* URDFModel, which expands into a robot's links and joints. */
#include "urdf.h"

static bool expand(abut_component *component, abut_draft *draft)
{
    robot self = {component, component->self};
    if (!robot_read(&self) || !robot_place(&self) || !robot_weld(&self))
        return false;
    robot_describe(&self, draft);
    return true;
}

static bool finish(abut_component *component)
{
    const urdf_model *self = component->self;
    for (size_t k = 0; k < component->node->components.count; k++) {
        const abut_component *other = component->node->components.at[k];
        if (other != component && other->type == component->type)
            return abut_error(component, NULL, "its node has another URDFModel; give each robot a node of its own");
    }
    if (self->self_collision)
        overlaps_exclude(component);
    return true;
}

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(urdf_model, file), NULL, NULL, "A URDF file"},
    {"fixedBase", ABUT_FIELD(urdf_model, fixed_base), "1", NULL, "Whether the root link is fixed to the world"},
    {"positions", ABUT_FIELD(urdf_model, positions), NULL, "rad or m",
     "Where each joint starts that has a coordinate and mimics no other, in the file's order; by default as near 0 as "
     "its limits allow"},
    {"translation", ABUT_FIELD(urdf_model, translation), "0 0 0", "m", "Where the root link starts"},
    {"rotation", ABUT_FIELD(urdf_model, rotation), "0 0 0", "degrees", "Turns the root link about x, then y, then z"},
    {"stiffness", ABUT_FIELD(urdf_model, stiffness), NULL, "N m/rad or N/m",
     "Unless 0, gives those joints servos as strong as their effort; once or for each", .flags = ABUT_NOT_NEGATIVE},
    {"targets", ABUT_FIELD(urdf_model, targets), NULL, "rad or m",
     "Where the servos drive them; by default where they start"},
    {"selfCollision", ABUT_FIELD(urdf_model, self_collision), "0", NULL,
     "Whether its links collide, except those that a joint joins and shapes that start in each other"},
    {0},
};

static const abut_component_type urdf_type = {
    .name = "URDFModel",
    .help = "Reads a robot, and gives its own node a child for each link and a component for each joint",
    .self_size = sizeof(urdf_model),
    .attributes = attributes,
    .flags = ABUT_LATE,
    .expand = expand,
    .finish = finish,
};

ABUT_PLUGIN("urdf", ABUT_COMPONENTS(&urdf_type));
