/* The geometry of obstacles that lie side by side: elements that no contact can move, such as the tiles of a floor.
 * Points are in the world. */
#pragma once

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

/* As a fraction of a body's size: the largest step or crack that is ignored. */
#define FLUSH 1e-4
/* The distance from a contact at which the floor is probed, in floor tolerances. */
#define FLOOR_PROBE 50

/* A floor's tolerance at a point, for this body. It allows for the rounding of the coordinates. */
static inline double floor_tolerance(const abut_model *body, abut_vec3 point)
{
    return FLUSH * body->typical_size + 1e-13 * abut_length(point);
}

/* A probe point on the floor, just beside `point` along the tangential part of `direction`. */
static inline abut_vec3 floor_beside(const floor_plane *floor, abut_vec3 point, abut_vec3 direction)
{
    return abut_madd(floor_foot(floor, point), FLOOR_PROBE * floor->tolerance,
                     abut_unit(abut_across(direction, floor->normal)));
}

/* Sets `floor` to the plane of the face that is best aligned with a direction. False if the shape has no face. */
bool obstacle_face(obstacle ground, abut_vec3 direction, floor_plane *floor);
/* Whether the point is on or in the obstacle, to within the floor's tolerance. */
bool obstacle_contains(obstacle ground, const floor_plane *floor, abut_vec3 point);
/* Whether the obstacle reaches up to the plane and no further. A concave one is tested only behind its contact, which
 * is at `point` and has the normal `outwards`. */
bool obstacle_is_flush(obstacle ground, const floor_plane *floor, abut_vec3 point, abut_vec3 outwards);

/* Appends an obstacle, unless it repeats the last one. The caller provides the capacity. */
void surroundings_add(surroundings *near, obstacle ground);
bool surroundings_contain(const surroundings *near, const floor_plane *floor, abut_vec3 point);
/* Whether another obstacle contains this point of the floor and rises from it along `outwards` by more than `slope`.
 * Then nothing can touch `ground` from there without touching the other first. */
bool surroundings_hide(const surroundings *near, obstacle ground, const floor_plane *floor, abut_vec3 point,
                       abut_vec3 outwards, double slope);

/* ghosts.c: the contacts of one body with obstacles, with ghost contacts replaced. The result is in scratch memory. */
abut_contact *ghosts_replace(const pipeline *stages, const abut_contact *contacts, size_t *count);
