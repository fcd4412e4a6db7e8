/* Joints between rigid bodies, which RigidBodySolver solves together with its contacts. A kind of joint gives the
 * constraint rows for any poses of its bodies. The solver evaluates them in every sub-step. Among many joints, it
 * may instead turn a pinned kind's rows with the first body for up to a step, if all act on the relative spin alone.
 * [in a call] */
#pragma once

#include <abut/body.h>
#include <abut/constraint.h>

/* The most bodies of one joint, and its most rows, those of a pin included. */
enum { ABUT_JOINT_BODIES = 4, ABUT_JOINT_ROWS = 12 };

/* One joint. Its first body is `object1`, and its second `object2`. */
typedef struct abut_rigid_joint {
    uint32_t body_count;                 /* 2, unless it couples other joints as a gear does */
    abut_state *root[ABUT_JOINT_BODIES]; /* NULL for the world */
    uint32_t index[ABUT_JOINT_BODIES];   /* of each body in its root */
    abut_quat first_q[2];                /* each body's orientation as the scene starts */
    bool collide;                        /* the two bodies still touch each other */
    struct abut_rigid_joint *next[2];    /* in each body's list of joints */
    double coordinate;                   /* for the kind's own use, such as counting whole turns; checkpoints keep it */
    abut_vec3 local[2];                  /* m: each anchor from its body's centre of mass, in that body's axes */

    /* Kept by the solver. */
    double force[ABUT_JOINT_ROWS]; /* N or N m, of each row in the last sub-step. A pin's three come first */
    abut_vec3 reaction, torque;    /* N, and N m about its anchor: the mean on the second body in the last step */
    bool broken;
} abut_rigid_joint;

/* The struct of a component with this interface starts with an abut_joint_list, and its functions are an
 * abut_joint_kind. Its type has the flag ABUT_LAST, and abut_joints_keep as its `keep`. */
#define ABUT_JOINT_KIND_ID "abut.joint_kind/1"

/* The joints of one component, which are all of one kind. */
typedef struct abut_joint_list {
    /* The attributes that every kind has. */
    abut_component *object[2];
    abut_indices indices[2];
    abut_reals anchors;
    bool collide;
    double break_force; /* N; 0 for none */

    /* Set by abut_joints_start. */
    abut_rigid_joint *at;
    size_t count;
    bool planar; /* some body is */
    abut_state *states[2];
    abut_vec3 *places; /* the attribute `anchor` for each joint, or NULL */
} abut_joint_list;

/* A constraint row with a dense Jacobian: J v is the sum, over the bodies, of linear . velocity + angular . spin. */
typedef struct abut_joint_row {
    abut_row row; /* only its error, speed, stiffness, damping and bounds count */
    abut_vec3 linear[ABUT_JOINT_BODIES], angular[ABUT_JOINT_BODIES];
    double curvature; /* 1/m: how fast `linear` turns as the bodies move across it. For a rod, 1 over its length */
} abut_joint_row;

/* What a host or a probe reads of a joint. Units are m and N, or rad and N m. */
typedef struct abut_joint_reading {
    double coordinate, speed; /* NaN if the kind has no one coordinate */
    double drive;             /* the force of its motor or servo */
    abut_vec3 reaction, torque;
    bool broken;
} abut_joint_reading;

/* The functions of a kind of joint. `poses` has an entry for each of the joint's bodies, at its centre of mass. */
typedef struct abut_joint_kind {
    size_t size;
    bool pinned; /* the solver itself keeps the two anchors together, by three rows before the kind's own */
    /* Writes the rows of joint k, and returns their number, which must never change. Each row keeps its place; one with
     * neither stiffness nor damping does nothing. May be NULL for a pin alone. [any worker, one for each joint] */
    uint32_t (*evaluate)(void *self, size_t k, const abut_motion *poses, abut_joint_row *rows);
    /* Optional. Sets the coordinate, the speed and the drive. */
    void (*measure)(void *self, size_t k, const abut_motion *poses, abut_joint_reading *reading);
    /* Optional. Amends the anchors of joint k, which have just been set from the present poses: at the start, or when
     * an edit adds the joint. It may keep one number in the joint's `coordinate`. */
    void (*place)(abut_component *component, size_t k);
} abut_joint_kind;

/* object1, object2, index1, index2, anchor, collide and breakForce, for ABUT_INCLUDE. */
ABUT_TOOLKIT const abut_attribute abut_joint_attributes[];
/* The first thing that a kind's `finish` does: makes the joints from those attributes. Without `anchor`, each is at the
 * origin of its second body. False after an error. */
ABUT_TOOLKIT bool abut_joints_start(abut_component *component);
/* Reads a list attribute of points or directions, given once or for each joint. In the plane each may have two numbers.
 * NULL after an error. */
ABUT_TOOLKIT abut_vec3 *abut_joints_vectors(const abut_component *component, const char *attribute);
/* The origin of the first or the second body of joint k as the scene gives it, which may be off its centre of mass. */
ABUT_TOOLKIT abut_vec3 abut_joint_origin(const abut_component *component, size_t k, uint32_t side);
/* The `keep` of a kind of joint. */
ABUT_TOOLKIT void abut_joints_keep(abut_component *component, abut_archive *archive);
/* Joint k of such a component, as abut_scene_component finds it. All NaN if there is none. [the scene's thread] */
ABUT_TOOLKIT abut_joint_reading abut_joint_read(const abut_component *component, size_t k);

/* The present motion of point i of a root, or of the world for NULL. */
static inline abut_motion abut_point_motion(const abut_state *root, uint32_t i)
{
    const bool rigid = root && root->rigid;
    const abut_motion pose = {root ? root->x[i] : abut_zero(), rigid ? root->q[i] : abut_quat_identity(),
                              root ? root->v[i] : abut_zero(), rigid ? root->v[root->count + i] : abut_zero()};
    return pose;
}

/* The present motion of one of a joint's bodies. */
static inline abut_motion abut_joint_pose(const abut_rigid_joint *joint, uint32_t body)
{
    return abut_point_motion(joint->root[body], joint->index[body]);
}

/* How the first or the second body has rotated since the scene started. It carries the axes that a scene gives. */
static inline abut_quat abut_joint_rotation(const abut_rigid_joint *joint, const abut_motion *poses, uint32_t body)
{
    return abut_quat_mul(poses[body].q, abut_quat_inverse(joint->first_q[body]));
}

/* Where the anchor of the first or the second body is in the world. */
static inline abut_vec3 abut_joint_anchor(const abut_rigid_joint *joint, const abut_motion *poses, uint32_t body)
{
    return abut_add(poses[body].x, abut_rotate(poses[body].q, joint->local[body]));
}

/* A hard row on the second body's spin, less the first's, about an axis of the world. */
static inline abut_joint_row abut_joint_row_about(double error, abut_vec3 axis)
{
    const abut_joint_row row = {abut_row_make(error), {{0, 0, 0}}, {abut_neg(axis), axis}, 0};
    return row;
}

/* A hard row on the velocity of the second body's point `b`, less that of the first's point `a`, along a direction. */
static inline abut_joint_row abut_joint_row_along(double error, abut_vec3 direction, const abut_motion *poses,
                                                  abut_vec3 a, abut_vec3 b)
{
    const abut_joint_row row = {
        abut_row_make(error),
        {abut_neg(direction), direction},
        {abut_cross(direction, abut_sub(a, poses[0].x)), abut_cross(abut_sub(b, poses[1].x), direction)},
        0};
    return row;
}

/* J v, for a row of a joint with this many bodies. */
static inline double abut_joint_row_rate(const abut_joint_row *row, const abut_motion *poses, uint32_t body_count)
{
    double rate = 0;
    for (uint32_t b = 0; b < body_count; b++)
        rate += abut_dot(row->linear[b], poses[b].v) + abut_dot(row->angular[b], poses[b].spin);
    return rate;
}
