/* Pieces of scenes with joints. */
#pragma once

#include "tests/support.h"

#define HINGE(more) "<RevoluteJoint name='j' object2='@A' anchor='0 0 0' axis='0 1 0' " more "/>"
#define WHEEL frame("A", abut_zero(), abut_quat_identity(), "<UniformMass vertexMass='1 1 0.5 0 0 0 0.5 0 0 0 0.5'/>")

static inline const char *bar(const char *name, abut_vec3 at, abut_vec3 half, double density)
{
    return frame(name, at, abut_quat_identity(),
                 text("<OBBCollisionModel extents='%s'/><ShapeMass density='%.17g'/>", vector_text(half), density));
}

static inline const char *bead(const char *name, abut_vec3 at, double radius, double mass)
{
    return frame(name, at, abut_quat_identity(),
                 text("<SphereCollisionModel radius='%.17g'/><UniformMass totalMass='%.17g'/>", radius, mass));
}

static inline abut_joint_reading reading(abut_scene *scene, const char *path)
{
    return abut_joint_read(abut_scene_component(scene, path), 0);
}

static inline void set(abut_scene *scene, const char *path, const char *value)
{
    expect(abut_scene_edit(scene, &(abut_edit){ABUT_SET, path, value}, 1) == ABUT_OK);
}
