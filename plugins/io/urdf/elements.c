/* Describes a robot as the nodes and components that a scene could have written. */
#include "urdf.h"

static void set_real(abut_draft *draft, const char *attribute, double value)
{
    abut_draft_numbers(draft, attribute, &value, 1);
}

static void set_vector(abut_draft *draft, const char *attribute, abut_vec3 v)
{
    abut_draft_numbers(draft, attribute, (const double[]){v.x, v.y, v.z}, 3);
}

/* Sets an attribute to a text, which it frees. */
static void set_taken(abut_draft *draft, const char *attribute, char *text)
{
    abut_draft_text(draft, attribute, text);
    abut_free(text);
}

static void set_source(const robot *self, abut_draft *draft, size_t line)
{
    abut_draft_text(draft, ABUT_SOURCE_FILE, self->text.path);
    set_taken(draft, ABUT_SOURCE_LINE, abut_format("%zu", line));
}

static void add_state(abut_draft *draft, pose at)
{
    abut_draft_add(draft, "MechanicalObject");
    abut_draft_text(draft, "name", "state");
    abut_draft_text(draft, "template", "Rigid3d");
    abut_draft_numbers(draft, "position", (const double[]){at.x.x, at.x.y, at.x.z, at.q.x, at.q.y, at.q.z, at.q.w}, 7);
}

static void add_mass(abut_draft *draft, inertial total)
{
    const abut_mat3 i = abut_mat_scale(1 / total.mass, total.inertia);
    const double values[] = {total.mass, 1, i.x.x, i.x.y, i.x.z, i.x.y, i.y.y, i.y.z, i.x.z, i.y.z, i.z.z};
    abut_draft_add(draft, "UniformMass");
    abut_draft_text(draft, "name", "mass");
    abut_draft_numbers(draft, "vertexMass", values, ABUT_COUNT(values));
    set_vector(draft, "centre", total.centre);
}

static void add_model(const robot *self, abut_draft *draft, const geometry *shape)
{
    switch (shape->kind) {
    case BOX:
        abut_draft_add(draft, "OBBCollisionModel");
        set_vector(draft, "extents", abut_scale(0.5, shape->size));
        break;
    case SPHERE:
        abut_draft_add(draft, "SphereCollisionModel");
        set_real(draft, "radius", shape->radius);
        break;
    case CYLINDER:
    case CAPSULE:
        abut_draft_add(draft, shape->kind == CYLINDER ? "CylinderCollisionModel" : "CapsuleCollisionModel");
        set_real(draft, "radii", shape->radius);
        set_real(draft, "heights", shape->length);
        break;
    case MESH:
        abut_draft_add(draft, "ConvexCollisionModel");
        set_taken(draft, "filename", mesh_path(self->text.path, shape->file));
        set_vector(draft, "scale3d", shape->size);
        break;
    }
    abut_draft_text(draft, "name", "shape");
    if (!self->model->self_collision)
        set_taken(draft, "group", abut_format("%u", robot_group(self->component->node, 0)));
}

static void add_shape(const robot *self, abut_draft *draft, const robot_link *link, size_t index)
{
    const geometry *shape = &link->shapes[index];
    pose origin = shape->origin;
    if (shape->kind == CYLINDER || shape->kind == CAPSULE) /* the models' axis is y, and URDF's is z */
        origin.q = abut_quat_mul(origin.q, abut_quat_from_rotvec(abut_vec(ABUT_PI / 2, 0, 0)));
    abut_draft_node(draft, NULL);
    set_taken(draft, "name", abut_format("collision%zu", index));
    set_source(self, draft, shape->line);
    add_state(draft, origin);
    abut_draft_add(draft, "RigidMapping");
    add_model(self, draft, shape);
    if (self->links[link->body].total.mass == 0)
        abut_draft_text(draft, "simulated", "0");
    abut_draft_end(draft);
}

static void add_link(const robot *self, abut_draft *draft, const robot_link *link)
{
    const robot_link *body = &self->links[link->body];
    abut_draft_node(draft, link->name);
    set_source(self, draft, link->line);
    add_state(draft, link == body ? link->world : pose_within(body->world, link->world));
    if (link != body) {
        abut_draft_add(draft, "RigidMapping");
        set_taken(draft, "input", abut_format("@../%s/state", body->name));
    } else if (link->total.mass > 0) {
        add_mass(draft, link->total);
    }
    for (size_t k = 0; k < link->shape_count; k++)
        add_shape(self, draft, link, k);
    abut_draft_end(draft);
}

static void set_servo(const urdf_model *model, abut_draft *draft, const robot_joint *joint)
{
    const double stiffness = model->stiffness.at[model->stiffness.count > 1 ? joint->coordinate : 0];
    if (stiffness == 0)
        return;
    set_real(draft, "stiffness", stiffness);
    set_real(draft, "target", model->targets.count > 0 ? model->targets.at[joint->coordinate] : joint->position);
    if (joint->effort > 0)
        set_real(draft, "maxForce", joint->effort);
}

static void add_joint(const robot *self, abut_draft *draft, const robot_joint *joint)
{
    static const char *const types[] = {[REVOLUTE] = "RevoluteJoint",
                                        [CONTINUOUS] = "RevoluteJoint",
                                        [PRISMATIC] = "PrismaticJoint",
                                        [SPHERICAL] = "SphericalJoint"};
    const robot_link *child = &self->links[joint->child];
    abut_draft_add(draft, types[joint->kind]);
    abut_draft_text(draft, "name", joint->name);
    set_source(self, draft, joint->line);
    set_taken(draft, "object1", abut_format("@%s/state", self->links[self->links[joint->parent].body].name));
    set_taken(draft, "object2", abut_format("@%s/state", child->name));
    set_vector(draft, "anchor", child->world.x);
    if (joint->kind == SPHERICAL)
        return;
    set_vector(draft, "axis", abut_rotate(child->world.q, joint->axis));
    set_real(draft, "start", joint->position);
    set_real(draft, "damping", joint->damping);
    set_real(draft, "friction", joint->friction);
    if (joint->limited)
        abut_draft_numbers(draft, "limits", joint->limits, 2);
    if (joint->coordinate != ABUT_NONE && self->model->stiffness.count > 0)
        set_servo(self->model, draft, joint);
}

static void add_gear(const robot *self, abut_draft *draft, const robot_joint *joint)
{
    abut_draft_add(draft, "GearJoint");
    set_taken(draft, "name", abut_format("%s_mimic", joint->name));
    set_source(self, draft, joint->line);
    set_taken(draft, "joint1", abut_format("@%s", self->joints[joint->leader].name));
    set_taken(draft, "joint2", abut_format("@%s", joint->name));
    set_real(draft, "ratio", joint->multiplier);
    set_real(draft, "offset", joint->offset);
}

void robot_describe(const robot *self, abut_draft *draft)
{
    for (uint32_t k = 0; k < self->link_count; k++)
        add_link(self, draft, &self->links[self->order[k]]);
    for (const robot_joint *joint = self->joints; joint < self->joints + self->joint_count; joint++)
        if (joint->kind != FIXED && joint->kind != FLOATING)
            add_joint(self, draft, joint);
    for (const robot_joint *joint = self->joints; joint < self->joints + self->joint_count; joint++)
        if (joint->leader != ABUT_NONE)
            add_gear(self, draft, joint);
}
