/* Granular experiments with published results. Most have grains of diameter 1 and density 1, under a gravity of 1. */
#pragma once

#include "../plugins/grains.h"

#include <stdio.h>

static inline const char *medium(bool planar, double density, const char *fill, const char *more)
{
    return text("<Node name='Grains'><GrainFill name='fill' %s/><MechanicalObject template='Rigid%dd' src='@fill'/>"
                "<%sCollisionModel src='@fill' selfCollision='1'/><ShapeMass density='%g'/>%s</Node>",
                fill, planar ? 2 : 3, planar ? "Circle" : "Sphere", density, more);
}

static inline abut_scene *start(double dt, double gravity, const char *inside)
{
    use_threads(0);
    abut_scene *scene = load_stepping(dt, abut_vec(0, -gravity, 0), inside);
    ck_assert_str_eq(messages(), "");
    return scene;
}

static inline void run_until(abut_scene *scene, double time)
{
    hurry(scene, (int)ceil((time - abut_scene_time(scene)) / abut_scene_dt(scene) - 0.01));
}

static inline double reading(const abut_scene *scene, size_t probe, const char *quantity)
{
    return abut_probe_value(abut_scene_probe(scene, probe), quantity, 0);
}

/* Prints a row of the table, and returns whether the value is in the published band. */
static inline bool report(const char *what, double value, double low, double high)
{
    const bool within = value >= low && value <= high;
    printf("%-58s %9.4g   %g to %g%s\n", what, value, low, high, within ? "" : "   MISS");
    fflush(stdout);
    return within;
}
