/* A robot as a URDF file describes it. read.c fills it, kinematics.c places its links, bodies.c welds them into rigid
 * bodies, and elements.c describes those to the scene. All of it is in scratch memory. */
#pragma once

#include <abut/abut.h>

enum { MAX_LINKS = 10000 };

/* The attributes of URDFModel. */
typedef struct urdf_model {
    const char *file;
    bool fixed_base, self_collision;
    abut_reals positions, targets, stiffness;
    abut_vec3 translation, rotation;
} urdf_model;

typedef struct pose {
    abut_vec3 x;
    abut_quat q;
} pose;

/* Mass properties in some frame. The inertia is about the centre. */
typedef struct inertial {
    double mass;
    abut_vec3 centre;
    abut_mat3 inertia;
} inertial;

typedef enum geometry_kind { BOX, SPHERE, CYLINDER, CAPSULE, MESH } geometry_kind;

typedef struct geometry {
    geometry_kind kind;
    size_t line;
    pose origin;
    abut_vec3 size; /* a box's sides, or a mesh's scale */
    double radius, length;
    const char *file;
} geometry;

typedef struct robot_link {
    const char *name;
    size_t line;
    inertial own;
    geometry *shapes;
    size_t shape_count;
    uint32_t joint; /* whose child it is; ABUT_NONE for the root */
    pose world;     /* as the scene starts */
    uint32_t body;  /* the link that it is welded to, or itself */
    inertial total; /* of a body, with all that is welded to it; no mass if it is fixed to the world */
} robot_link;

/* The kinds before FIXED have one coordinate. */
typedef enum joint_kind { REVOLUTE, CONTINUOUS, PRISMATIC, FIXED, FLOATING, SPHERICAL, PLANAR } joint_kind;

typedef struct robot_joint {
    const char *name;
    size_t line;
    joint_kind kind;
    uint32_t parent, child;
    pose origin;
    abut_vec3 axis; /* a unit vector in the child's frame */
    bool limited;
    double limits[2], effort, damping, friction;
    uint32_t leader; /* the joint that it mimics, or ABUT_NONE */
    double multiplier, offset;
    uint32_t coordinate; /* its place in `positions`, or ABUT_NONE */
    double position;     /* as the scene starts */
} robot_joint;

typedef struct robot {
    abut_component *component;
    const urdf_model *model;
    abut_text text;
    robot_link *links;
    robot_joint *joints;
    uint32_t link_count, joint_count;
    uint32_t *order; /* the links, each after its parent */
} robot;

/* Reports a fault at a line of the file, and gives false. */
#define URDF_ERROR(self, at, ...) \
    abut_text_error(&(abut_text){.reader = (self)->component, .path = (self)->text.path, .line = (at)}, __VA_ARGS__)

static inline pose pose_compose(pose outer, pose inner)
{
    return (pose){abut_add(outer.x, abut_rotate(outer.q, inner.x)), abut_quat_unit(abut_quat_mul(outer.q, inner.q))};
}

/* A pose as seen from a frame. */
static inline pose pose_within(pose frame, pose world)
{
    return (pose){abut_unrotate(frame.q, abut_sub(world.x, frame.x)),
                  abut_quat_mul(abut_quat_inverse(frame.q), world.q)};
}

/* The phases, in order. Each returns false after an error. */
bool robot_read(robot *self);
bool robot_place(robot *self);
bool robot_weld(robot *self);
void robot_describe(const robot *self, abut_draft *draft);

/* paths.c: the name under which the scene finds a mesh, from beside the URDF file. The caller frees it. */
char *mesh_path(const char *urdf_path, const char *uri);

/* overlaps.c: keeps each two shapes of the robot that start in each other from ever colliding. */
void overlaps_exclude(const abut_component *component);

/* The collision group that the shapes of one robot share, or with `pair` above 0 only two of them. */
static inline uint32_t robot_group(const abut_node *node, uint64_t pair)
{
    const char *path = abut_node_path(node);
    return (uint32_t)(abut_hash(pair, path, strlen(path)) >> 34U) | 1U << 30U;
}
