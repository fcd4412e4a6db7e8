/* Scenes on the ready pipelines that give no attribute. */
#pragma once

#include "solids.h"

#define UNTUNED "<include href='pipelines/rigid.xml'/>"
#define STEP (1.0 / 60)

static inline const char *with_law(double mu, double restitution)
{
    return text("<include href='pipelines/rigid.xml' responseParams='mu=%g&amp;restitution=%g'/>", mu, restitution);
}

/* Under the earth's gravity, at 60 steps a second. Nothing may be said of it. */
static inline abut_scene *load_untuned(const char *inside)
{
    abut_scene *scene = load_stepping(STEP, abut_vec(0, 0, -G), inside);
    ck_assert_str_eq(messages(), "");
    return scene;
}

static inline const char *box_of(double x, double y, double z)
{
    return text("<OBBCollisionModel extents='%.17g %.17g %.17g'/>", x, y, z);
}

static inline const char *cube_at(const char *name, abut_vec3 at, double side, double density)
{
    return solid(name, at, abut_zero(), abut_zero(), density, box_of(side / 2, side / 2, side / 2));
}

static inline const char *fixed_box(const char *name, abut_vec3 at, abut_vec3 half)
{
    return frame(name, at, abut_quat_identity(),
                 text("<OBBCollisionModel extents='%s' " FIXED "/>", vector_text(half)));
}

/* A massless box that makes each move by the time before it. */
static inline const char *tool(const char *name, abut_vec3 at, abut_vec3 half, const char *times, const char *moves)
{
    return frame(name, at, abut_quat_identity(),
                 text("%s<LinearMovementProjectiveConstraint keyTimes='%s' movements='%s'/>",
                      box_of(half.x, half.y, half.z), times, moves));
}

/* Of motion and of height along z, for all the frames of a state. */
static inline double mechanical_energy(const abut_state *state)
{
    double sum = 0;
    for (size_t i = 0; i < state->count; i++) {
        const abut_vec3 spin = state->v[state->count + i];
        sum += state->mass[i] * (G * state->x[i].z + abut_square(state->v[i]) / 2) +
               abut_dot(spin, abut_apply(abut_state_inertia(state, i), spin)) / 2;
    }
    return sum;
}

/* The height of the lowest point of a node's convex elements. */
static inline double lowest_point(const abut_scene *scene, const char *node)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    const abut_state *root = state_of(scene, node);
    double least = INFINITY;
    for (size_t m = 0; m < count; m++)
        for (uint32_t e = 0; e < models[m]->count && models[m]->state->root == root; e++) {
            const abut_convex convex = abut_convex_make(models[m], e, abut_zero());
            least = fmin(least, abut_convex_support(&convex, abut_vec(0, 0, -1)).z - convex.radius);
        }
    return least;
}
