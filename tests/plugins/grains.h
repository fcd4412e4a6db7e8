/* Pieces of granular scenes. */
#pragma once

#include "../support.h"

#define FLOOR(inside) "<Node name='Floor'><PlaneCollisionModel normals='0 0 1'/>" inside "</Node>"
#define HARD_FLOOR FLOOR("<GrainMaterial young='1e30'/>")
#define FLAT_FLOOR "<Node name='Floor'><PlaneCollisionModel normals='0 1 0'/></Node>"

/* The values are separated by commas. */
static inline const char *granular(const char *law, const char *values, const char *more)
{
    const char *joined = "";
    for (const char *at = values; *at; at += *at == ',') {
        joined = text("%s%s%.*s", joined, *joined ? "&amp;" : "", (int)strcspn(at, ","), at);
        at += strcspn(at, ",");
    }
    return text("<include href='pipelines/granular.xml' response='%s' responseParams='%s' %s/>", law, joined, more);
}

static inline const char *linear(const char *values)
{
    return granular("LinearViscoelastic", values, "");
}

static inline const char *solid(const char *name, abut_vec3 x, abut_vec3 v, abut_vec3 spin, double density,
                                const char *inside)
{
    return text("<Node name='%s'><MechanicalObject template='Rigid3d' position='%s 0 0 0 1' velocity='%s %s'/>"
                "<ShapeMass density='%.17g'/>%s</Node>",
                name, vector_text(x), vector_text(v), vector_text(spin), density, inside);
}

static inline const char *sphere(double radius)
{
    return text("<SphereCollisionModel radius='%.17g'/>", radius);
}

static inline abut_scene *load_stepping(double dt, abut_vec3 gravity, const char *inside)
{
    return load_with(text("dt='%.17g' gravity='%s'", dt, vector_text(gravity)), inside);
}

/* Steps with nothing wanted but the last. */
static inline void hurry(abut_scene *scene, int steps)
{
    for (int k = 1; k < steps; k++)
        expect(abut_scene_step_for(scene, 0) == ABUT_OK);
    run(scene, 1);
}

static inline double energy_of(const abut_scene *scene)
{
    size_t count = 0;
    abut_state *const *states = abut_scene_states(scene, &count);
    double sum = 0;
    for (size_t s = 0; s < count; s++)
        for (size_t i = 0; i < states[s]->count && states[s]->mass; i++) {
            const abut_state *state = states[s];
            sum += state->mass[i] * abut_square(state->v[i]) / 2;
            if (state->rigid)
                sum += abut_dot(state->v[state->count + i],
                                abut_apply(abut_state_inertia(state, i), state->v[state->count + i])) /
                       2;
        }
    return sum;
}

static inline abut_vec3 momentum_of(const abut_state *state)
{
    abut_vec3 sum = abut_zero();
    for (size_t i = 0; i < state->count; i++)
        sum = abut_madd(sum, state->mass[i], state->v[i]);
    return sum;
}
