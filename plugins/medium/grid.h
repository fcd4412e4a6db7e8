/* A uniform grid of balls over a region, for testing whether a new ball overlaps any of them. */
#pragma once

#include "region.h"

typedef struct ball {
    abut_vec3 at; /* in the region's frame */
    double radius;
} ball;

/* A grid of cubic cells that covers a region. A point outside belongs to the nearest cell. */
typedef struct cell_grid {
    abut_vec3 low;
    double side, inverse;
    uint32_t count[3];
} cell_grid;

/* The cells' side is at least `side`, and greater if there would be more than `max_cells`. */
cell_grid cells_over(const region *space, double side, size_t max_cells);

static inline uint32_t cell_index(const cell_grid *grid, abut_vec3 at, uint32_t axis)
{
    return (uint32_t)abut_clamp(abut_along(abut_sub(at, grid->low), axis) * grid->inverse, 0, grid->count[axis] - 1);
}

typedef struct cell_link {
    uint32_t ball, next;
} cell_link;

/* A ball is listed in each cell that its bounding box meets. A zeroed struct is an empty grid, not yet started. */
typedef struct ball_grid {
    cell_grid grid;
    ABUT_ARRAY(ball) balls;
    abut_indices first;          /* the head of each cell's list; 0 ends a list */
    ABUT_ARRAY(cell_link) links; /* indexed from 1 */
} ball_grid;

/* Rebuilds the grid around the balls so far, sized for about `count` in all and new ones of at most this radius. */
void grid_rebuild(ball_grid *self, const region *space, double radius, size_t count);
void grid_add(ball_grid *self, ball added);
bool grid_is_clear(const ball_grid *self, ball query);
void grid_free(ball_grid *self);
