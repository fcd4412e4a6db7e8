/* A few balls on a floor, under each family of loop, for the tests of what hosts do between steps. */
#pragma once

#include "tests/support.h"

/* `each` goes into every body. `steps` make a tenth of a second, and `kept` is the gap at rest. */
static const struct {
    const char *dt, *stages, *each;
    int steps;
    double kept;
} loops[] = {
    {"0.01", "<include href='pipelines/rigid.xml' sleepSpeed='0.05' sleepTime='0.1'/>", "", 10, 0},
    {"1e-4", "<include href='pipelines/granular.xml' responseParams='kn=3e4&amp;mu=0.5&amp;restitution=0.05'/>", "",
     1000, 0},
    {"0.01",
     "<FreeMotionAnimationLoop/><CollisionPipeline/><BruteForceBroadPhase/><LocalMinDistance alarmDistance='0.2' "
     "contactDistance='0.01'/><CollisionResponse response='FrictionContactConstraint' "
     "responseParams='mu=0.5'/>" IMPLICIT,
     "<UncoupledConstraintCorrection/>", 10, 0.01},
};

#define GROUND "<Node name='Floor'><PlaneCollisionModel normals='0 0 1'/></Node>"
/* The density at which a ball of radius 0.5 has 1 kg. */
#define UNIT_DENSITY "1.909859317102744"

static inline const char *body_in(int loop, const char *name, const char *at, const char *model)
{
    return text("<Node name='%s'><MechanicalObject name='state' template='Rigid3d' position='%s 0 0 0 1'/>%s<ShapeMass "
                "density='" UNIT_DENSITY "'/>%s</Node>",
                name, at, model, loops[loop].each);
}

static inline const char *ball_in(int loop, const char *name, const char *at)
{
    return body_in(loop, name, at, "<SphereCollisionModel name='ball' radius='0.5'/>");
}

static inline abut_scene *load_in(int loop, const char *gravity, const char *inside)
{
    return load_with(text("dt='%s' gravity='%s'", loops[loop].dt, gravity), text("%s%s", loops[loop].stages, inside));
}

static inline abut_motion motion_at(abut_scene *scene, const char *path)
{
    abut_motion motion;
    expect(abut_body_motion(scene, abut_scene_body(scene, path, 0), &motion) == ABUT_OK);
    return motion;
}

static inline abut_status edit(abut_scene *scene, abut_edit_kind kind, const char *path, const char *value)
{
    return abut_scene_edit(scene, &(abut_edit){kind, path, value}, 1);
}

static inline size_t contact_count(const abut_scene *scene)
{
    size_t count = 0;
    abut_scene_contacts(scene, &count);
    return count;
}
