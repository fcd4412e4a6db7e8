/* Lists balls by the cubes that they meet, and tests new ones against those. */
#include "crowd.h"

#include <string.h>

/* The side of a cube, in radii. */
#define SIDE 3

cubes cubes_over(const region *space, double side, size_t most)
{
    const abut_vec3 size = abut_sub(space->high, space->low);
    while ((floor(size.x / side) + 1) * (floor(size.y / side) + 1) * (floor(size.z / side) + 1) > (double)most)
        side *= 1.25;
    cubes grid = {space->low, side, 1 / side};
    for (uint32_t k = 0; k < 3; k++)
        grid.count[k] = (uint32_t)(abut_along(size, k) / side) + 1;
    return grid;
}

typedef struct span {
    uint32_t low[3], high[3];
} span;

static span span_of(const cubes *grid, ball of)
{
    const abut_vec3 reach = abut_vec(of.radius, of.radius, of.radius);
    const abut_vec3 low = abut_sub(of.at, reach), high = abut_add(of.at, reach);
    return (span){{cubes_along(grid, low, 0), cubes_along(grid, low, 1), cubes_along(grid, low, 2)},
                  {cubes_along(grid, high, 0), cubes_along(grid, high, 1), cubes_along(grid, high, 2)}};
}

static uint32_t *first_of(const crowd *self, size_t x, size_t y, size_t z)
{
    return &self->first.at[(z * self->grid.count[1] + y) * self->grid.count[0] + x];
}

static void enlist(crowd *self, size_t index)
{
    const span met = span_of(&self->grid, self->balls.at[index]);
    for (uint32_t z = met.low[2]; z <= met.high[2]; z++)
        for (uint32_t y = met.low[1]; y <= met.high[1]; y++)
            for (uint32_t x = met.low[0]; x <= met.high[0]; x++) {
                uint32_t *first = first_of(self, x, y, z);
                ABUT_PUSH(self->links, (crowd_link){(uint32_t)index, *first});
                *first = (uint32_t)self->links.count - 1;
            }
}

void crowd_start(crowd *self, const region *space, double radius, size_t count)
{
    self->grid = cubes_over(space, SIDE * radius, 2 * count + 64);
    const size_t cells = (size_t)self->grid.count[0] * self->grid.count[1] * self->grid.count[2];
    ABUT_RESIZE(self->first, cells);
    memset(self->first.at, 0, cells * sizeof *self->first.at);
    ABUT_RESIZE(self->links, 1);
    for (size_t i = 0; i < self->balls.count; i++)
        enlist(self, i);
}

void crowd_add(crowd *self, ball added)
{
    ABUT_PUSH(self->balls, added);
    enlist(self, self->balls.count - 1);
}

static bool cube_has_room(const crowd *self, const uint32_t *first, ball asked)
{
    for (uint32_t k = *first; k; k = self->links.at[k].next) {
        const ball *other = &self->balls.at[self->links.at[k].ball];
        const double apart = other->radius + asked.radius;
        if (abut_square(abut_sub(other->at, asked.at)) < apart * apart)
            return false;
    }
    return true;
}

bool crowd_has_room(const crowd *self, ball asked)
{
    /* Most refusals come from the centre's own cube. */
    const cubes *grid = &self->grid;
    const uint32_t *own =
        first_of(self, cubes_along(grid, asked.at, 0), cubes_along(grid, asked.at, 1), cubes_along(grid, asked.at, 2));
    if (!cube_has_room(self, own, asked))
        return false;
    const span met = span_of(grid, asked);
    for (uint32_t z = met.low[2]; z <= met.high[2]; z++)
        for (uint32_t y = met.low[1]; y <= met.high[1]; y++)
            for (uint32_t x = met.low[0]; x <= met.high[0]; x++)
                if (first_of(self, x, y, z) != own && !cube_has_room(self, first_of(self, x, y, z), asked))
                    return false;
    return true;
}

void crowd_free(crowd *self)
{
    abut_free(self->balls.at);
    abut_free(self->first.at);
    abut_free(self->links.at);
    *self = (crowd){0};
}
