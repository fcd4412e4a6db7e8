/* What to draw for a scene. A drawable is a list of like items on one state, so a renderer needs to know no shape. [in
 * a call] */
#pragma once

#include <abut/model.h>

/* For a shape's `surface`: the hull of its support function, sampled in rings about a unit axis. */
ABUT_TOOLKIT void abut_surface_sample(const abut_model *model, uint32_t element, abut_vec3 axis, abut_surface *surface);

/* Shrinks a surface into the cube from -1 to 1 and gives it normals, with sharp creases. Returns the scale that undoes
 * the shrinking. */
ABUT_TOOLKIT abut_vec3 abut_surface_shade(abut_surface *surface);
/* Decimates a surface in the cube from -1 to 1 by vertex clustering, on a grid with `cells` along each axis. One that
 * is small enough already is returned as it is. */
ABUT_TOOLKIT abut_surface abut_surface_coarsen(const abut_surface *surface, uint32_t cells);

/* The primitive that a drawable's items are. */
typedef enum abut_drawable_kind {
    ABUT_SOLIDS,    /* a copy of one surface on each of some points or frames */
    ABUT_RODS,      /* a copy of one surface, stretched between each two particles */
    ABUT_TRIANGLES, /* of the state's points, as are the next two */
    ABUT_LINES,
    ABUT_DOTS
} abut_drawable_kind;

/* A list of like items on one state. */
typedef struct abut_drawable {
    abut_drawable_kind kind;
    abut_state *state;
    const abut_model *model; /* NULL for the outline of a body that has no collision model */
    bool covered;            /* triangles of the same state already show it */
    bool obstacle;           /* nothing moves it, or it is a plane */
    uint32_t colour;         /* 0xRRGGBB: one for each body, and grey for obstacles */
    size_t first_point;      /* where the state's points start among those of all drawables */

    size_t count;
    uint32_t arity;
    abut_indices points;   /* of the state: `arity` for each item */
    abut_indices elements; /* of the model, for each item */

    /* For solids and rods. */
    uint32_t surface;   /* its index in abut_drawables.surfaces */
    abut_points scales; /* for each item, what stretches the surface along its axes */
} abut_drawable;

/* All the drawables of a scene, and the surfaces that they instance. */
typedef struct abut_drawables {
    ABUT_ARRAY(abut_drawable) list;    /* those of one model lie together */
    ABUT_ARRAY(abut_surface) surfaces; /* each within the cube from -1 to 1, and with normals */
    ABUT_ARRAY(abut_state *) states;   /* those that the drawables are on, in the order of their points */
    size_t point_count;                /* of all those states */
    bool planar;                       /* some are on planar states, and nothing else leaves the plane z = 0 */
} abut_drawables;

/* Builds a scene's drawables, in its memory. Elements that differ only by a stretch share a surface. [together] */
ABUT_API abut_drawables abut_scene_drawables(const abut_scene *scene);
/* Frees the result of abut_scene_drawables. */
ABUT_API void abut_drawables_free(abut_drawables *drawables);
/* Whether the drawables are on states whose grains migrate between ranks, and so must be rebuilt for each use. */
ABUT_API bool abut_drawables_migrate(const abut_drawables *drawables);
/* A copy of the drawables in scratch memory, without the items that are absent at present, or another rank's. */
ABUT_TOOLKIT abut_drawables abut_drawables_present(const abut_drawables *all);

/* The transform of one instance: a point p of the surface lies at x + q (scale p). */
typedef struct abut_placement {
    abut_vec3 x;
    abut_quat q;
    abut_vec3 scale;
} abut_placement;

/* The present transform of one solid or rod. A rod's y axis runs from its first point to its second. */
ABUT_TOOLKIT abut_placement abut_drawable_place(const abut_drawable *drawable, size_t item);

/* Sets, for each of the drawables' points, its share of the last step's contact force magnitudes, in N. [together] */
ABUT_TOOLKIT void abut_drawables_loads(const abut_scene *scene, const abut_drawables *drawables, double *loads);
/* Sets the velocity of each of the drawables' points, in m/s. */
ABUT_TOOLKIT void abut_drawables_velocities(const abut_drawables *drawables, abut_vec3 *velocities);
