/* Balls in a grid over a region, for asking whether another has room among them. */
#ifndef PLUGINS_MEDIUM_CROWD_H
#define PLUGINS_MEDIUM_CROWD_H

#include "region.h"

typedef struct ball {
    abut_vec3 at; /* in the region's frame */
    double radius;
} ball;

/* Cubes that cover a region. A point outside them belongs to the nearest. */
typedef struct cubes {
    abut_vec3 low;
    double side, inverse;
    uint32_t count[3];
} cubes;

/* Their side is at least `side`, and greater if there would be more than `most`. */
cubes cubes_over(const region *space, double side, size_t most);

static inline uint32_t cubes_along(const cubes *grid, abut_vec3 at, uint32_t axis)
{
    return (uint32_t)abut_clamp(abut_along(abut_sub(at, grid->low), axis) * grid->inverse, 0, grid->count[axis] - 1);
}

typedef struct crowd_link {
    uint32_t ball, next;
} crowd_link;

/* A ball is listed in each cube that its box meets. All zero is a crowd that has not been started. */
typedef struct crowd {
    cubes grid;
    ABUT_ARRAY(ball) balls;
    abut_indices first;           /* each cube's latest link; 0 ends a list */
    ABUT_ARRAY(crowd_link) links; /* from 1 */
} crowd;

/* Sorts the balls so far into a new grid, which suits about `count` in all, the next being of this radius or less. */
void crowd_start(crowd *self, const region *space, double radius, size_t count);
void crowd_add(crowd *self, ball added);
bool crowd_has_room(const crowd *self, ball asked);
void crowd_free(crowd *self);

#endif
