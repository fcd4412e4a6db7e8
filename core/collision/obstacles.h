/* The geometry of obstacles that lie side by side: elements that no contact can move, such as the tiles of a floor.
 * Points are in the world. */
#ifndef CORE_COLLISION_OBSTACLES_H
#define CORE_COLLISION_OBSTACLES_H

#include "collision/pipeline.h"

typedef struct obstacle {
    const abut_model *model;
    uint32_t element;
} obstacle;

static inline bool is_same_obstacle(obstacle a, obstacle b)
{
    return a.model == b.model && a.element == b.element;
}

/* A plane that may be the surface of several obstacles. */
typedef struct floor_plane {
    abut_vec3 point, normal;
    double tolerance; /* m: a lower step or a narrower crack is rounding */
} floor_plane;

/* The obstacles near one body. A mesh is listed once, and stands for all its elements. */
typedef struct surroundings {
    const pipeline *stages;
    obstacle *at;
    size_t count;
} surroundings;

static inline double floor_height(const floor_plane *floor, abut_vec3 point)
{
    return abut_dot(abut_sub(point, floor->point), floor->normal);
}

static inline abut_vec3 floor_foot(const floor_plane *floor, abut_vec3 point)
{
    return abut_madd(point, -floor_height(floor, point), floor->normal);
}

/* A part of a body's size: a step or a crack that is not felt. */
#define FLUSH 1e-4
/* In tolerances: how far from a contact the floor is probed. */
#define FLOOR_PROBE 50

/* A floor's tolerance at a point, for this body. It allows for the rounding of the coordinates. */
static inline double floor_tolerance(const abut_model *body, abut_vec3 point)
{
    return FLUSH * body->typical_size + 1e-13 * abut_length(point);
}

/* A little way along the floor from a point, towards where a direction leans. */
static inline abut_vec3 floor_beside(const floor_plane *floor, abut_vec3 point, abut_vec3 direction)
{
    return abut_madd(floor_foot(floor, point), FLOOR_PROBE * floor->tolerance,
                     abut_unit(abut_across(direction, floor->normal)));
}

/* Sets the plane of the flat face that best looks along a direction. False if the shape has none. */
bool obstacle_face(obstacle own, abut_vec3 direction, floor_plane *floor);
/* Whether the point is on or in it, to within the floor's tolerance. */
bool obstacle_holds(obstacle own, const floor_plane *floor, abut_vec3 point);
/* Whether it reaches up to the plane and no further. A concave one is judged only behind its contact, which is at
 * `point` and has the normal `outwards`. */
bool obstacle_is_flush(obstacle own, const floor_plane *floor, abut_vec3 point, abut_vec3 outwards);

/* Adds an obstacle, unless it was the last to be added. There must be room. */
void surroundings_add(surroundings *near, obstacle own);
/* Whether any obstacle holds the point. */
bool surroundings_hold(const surroundings *near, const floor_plane *floor, abut_vec3 point);
/* Whether another obstacle holds this point of the floor and rises from it in a direction, by more than a slope. Then
 * nothing can touch `own` from there without touching the other first. */
bool surroundings_hide(const surroundings *near, obstacle own, const floor_plane *floor, abut_vec3 point,
                       abut_vec3 outwards, double slope);

/* ghosts.c: the contacts of one body with obstacles, with their ghosts replaced. The result is in scratch memory. */
abut_contact *ghosts_replace(const pipeline *stages, const abut_contact *contacts, size_t *count);

#endif
