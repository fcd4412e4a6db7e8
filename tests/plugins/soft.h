/* Pieces of scenes on soft.xml. */
#pragma once

#include "untuned.h"

#define SOFT "<include href='pipelines/soft.xml'/>"
#define SKIN "<TriangleCollisionModel/>"
#define FOLDING "<TriangleCollisionModel selfCollision='1'/>"

static inline const char *soft_with(double mu)
{
    return text("<include href='pipelines/soft.xml' responseParams='mu=%.17g'/>", mu);
}

/* `cells` gives the points along each axis. `state` holds attributes of the MechanicalObject. */
static inline const char *grid(const char *name, const char *cells, abut_vec3 low, abut_vec3 high, const char *state,
                               const char *inside)
{
    return text("<Node name='%s'><RegularGridTopology n='%s' min='%s' max='%s'/><MechanicalObject %s/>%s</Node>", name,
                cells, vector_text(low), vector_text(high), state, inside);
}

static inline const char *elastic(double density, double young, double poisson)
{
    return text("<DiagonalMass massDensity='%.17g'/><HexahedronFEMForceField youngModulus='%.17g' poissonRatio='%g'/>",
                density, young, poisson);
}

static inline const char *fabric(double mass, double young)
{
    return text("<UniformMass totalMass='%.17g'/><TriangularFEMForceField youngModulus='%.17g' poissonRatio='0.2'/>",
                mass, young);
}

enum { PLANE_FLOOR, THIN_FLOOR, TILED_FLOOR, MESH_FLOOR, FLOOR_KINDS };

/* Flat at z = 0, out to 20 times the size, with seams about that far apart. */
static inline const char *floor_of(int kind, double size)
{
    if (kind == PLANE_FLOOR)
        return FLOOR("");
    if (kind == THIN_FLOOR)
        return fixed_box("Floor", abut_vec(0, 0, -0.01 * size), abut_vec(20 * size, 20 * size, 0.01 * size));
    if (kind == MESH_FLOOR)
        return grid("Floor", "51 51 1", abut_vec(-20 * size, -20 * size, 0), abut_vec(20 * size, 20 * size, 0), "",
                    "<TriangleCollisionModel " FIXED "/>");
    const char *tiles = "", *extents = "";
    for (int k = -25; k < 25; k++) {
        tiles = text("%s %.17g 0 %.17g 0 0 0 1", tiles, 0.8 * size * (k + 0.5), -size);
        extents = text("%s %s", extents, vector_text(abut_vec(0.4 * size, 20 * size, size)));
    }
    return text(
        "<Node name='Floor'><MechanicalObject template='Rigid3d' position='%s'/><OBBCollisionModel extents='%s' " FIXED
        "/></Node>",
        tiles, extents);
}

/* Of vectors for each point of a state, weighted by mass. */
static inline abut_vec3 mean_of(const abut_state *state, const abut_vec3 *values)
{
    abut_vec3 sum = abut_zero();
    double mass = 0;
    for (size_t i = 0; i < state->count; i++) {
        sum = abut_madd(sum, state->mass[i], values[i]);
        mass += state->mass[i];
    }
    return abut_scale(1 / mass, sum);
}

static inline double base_of(const abut_state *state)
{
    double least = INFINITY;
    for (size_t i = 0; i < state->count; i++)
        least = fmin(least, state->x[i].z);
    return least;
}

static inline size_t crossings_of(abut_scene *scene)
{
    size_t count = 0;
    expect(abut_scene_crossings(scene, false, &count) == ABUT_OK);
    return count;
}
