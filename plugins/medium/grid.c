/* Lists balls by the cells that they overlap, and tests new balls against those lists. */
#include "grid.h"

/* The side of a cell, in radii. */
#define SIDE 3

cell_grid cells_over(const region *space, double side, size_t max_cells)
{
    const abut_vec3 size = abut_sub(space->high, space->low);
    while ((floor(size.x / side) + 1) * (floor(size.y / side) + 1) * (floor(size.z / side) + 1) > (double)max_cells)
        side *= 1.25;
    cell_grid grid = {space->low, side, 1 / side};
    for (uint32_t k = 0; k < 3; k++)
        grid.count[k] = (uint32_t)(abut_along(size, k) / side) + 1;
    return grid;
}

typedef struct span {
    uint32_t low[3], high[3];
} span;

static span span_of(const cell_grid *grid, ball of)
{
    const abut_vec3 reach = abut_vec(of.radius, of.radius, of.radius);
    const abut_vec3 low = abut_sub(of.at, reach), high = abut_add(of.at, reach);
    return (span){{cell_index(grid, low, 0), cell_index(grid, low, 1), cell_index(grid, low, 2)},
                  {cell_index(grid, high, 0), cell_index(grid, high, 1), cell_index(grid, high, 2)}};
}

static uint32_t *head_of(const ball_grid *self, size_t x, size_t y, size_t z)
{
    return &self->first.at[(z * self->grid.count[1] + y) * self->grid.count[0] + x];
}

static void insert(ball_grid *self, size_t index)
{
    const span range = span_of(&self->grid, self->balls.at[index]);
    for (uint32_t z = range.low[2]; z <= range.high[2]; z++)
        for (uint32_t y = range.low[1]; y <= range.high[1]; y++)
            for (uint32_t x = range.low[0]; x <= range.high[0]; x++) {
                uint32_t *first = head_of(self, x, y, z);
                ABUT_PUSH(self->links, (cell_link){(uint32_t)index, *first});
                *first = (uint32_t)self->links.count - 1;
            }
}

void grid_rebuild(ball_grid *self, const region *space, double radius, size_t count)
{
    self->grid = cells_over(space, SIDE * radius, 2 * count + 64);
    const size_t cells = (size_t)self->grid.count[0] * self->grid.count[1] * self->grid.count[2];
    ABUT_RESIZE(self->first, cells);
    memset(self->first.at, 0, cells * sizeof *self->first.at);
    ABUT_RESIZE(self->links, 1);
    for (size_t i = 0; i < self->balls.count; i++)
        insert(self, i);
}

void grid_add(ball_grid *self, ball added)
{
    ABUT_PUSH(self->balls, added);
    insert(self, self->balls.count - 1);
}

static bool cell_is_clear(const ball_grid *self, const uint32_t *first, ball query)
{
    for (uint32_t k = *first; k; k = self->links.at[k].next) {
        const ball *other = &self->balls.at[self->links.at[k].ball];
        const double apart = other->radius + query.radius;
        if (abut_square(abut_sub(other->at, query.at)) < apart * apart)
            return false;
    }
    return true;
}

bool grid_is_clear(const ball_grid *self, ball query)
{
    /* Most overlaps are found in the cell of the centre, so that is tested first. */
    const cell_grid *grid = &self->grid;
    const uint32_t *home =
        head_of(self, cell_index(grid, query.at, 0), cell_index(grid, query.at, 1), cell_index(grid, query.at, 2));
    if (!cell_is_clear(self, home, query))
        return false;
    const span range = span_of(grid, query);
    for (uint32_t z = range.low[2]; z <= range.high[2]; z++)
        for (uint32_t y = range.low[1]; y <= range.high[1]; y++)
            for (uint32_t x = range.low[0]; x <= range.high[0]; x++)
                if (head_of(self, x, y, z) != home && !cell_is_clear(self, head_of(self, x, y, z), query))
                    return false;
    return true;
}

void grid_free(ball_grid *self)
{
    abut_free(self->balls.at);
    abut_free(self->first.at);
    abut_free(self->links.at);
    *self = (ball_grid){0};
}
