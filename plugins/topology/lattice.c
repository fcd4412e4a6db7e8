/* The attributes that all grids share, and the lattice that they describe. */
#include "lattice.h"

#define ALONG(axis) ABUT_FIELD(grid, points_along[axis]), "2", NULL, "In place of one axis of n", .flags = ABUT_POSITIVE
#define BOUND(k) ABUT_FIELD(grid, bounds[k]), "0", "m", "In place of one axis of min or max", .flags = ABUT_SINGLE

/* The rows for single axes come first, for take_axes. */
const abut_attribute grid_attributes[] = {
    {"nx", ALONG(0)},
    {"ny", ALONG(1)},
    {"nz", ALONG(2)},
    {"xmin", BOUND(0)},
    {"ymin", BOUND(1)},
    {"zmin", BOUND(2)},
    {"xmax", BOUND(3)},
    {"ymax", BOUND(4)},
    {"zmax", BOUND(5)},
    {"scale", ABUT_FIELD(grid, scale), "1", NULL, "Multiplies those six", .flags = ABUT_SINGLE},
    {"n", ABUT_FIELD(grid, points), "2 2 2", NULL, "The number of points along each axis", .flags = ABUT_POSITIVE},
    {"cellWidth", ABUT_FIELD(grid, cell_width), "0", "m", "Unless 0, chooses n so that no cell is wider",
     .flags = ABUT_NOT_NEGATIVE},
    {"min", ABUT_FIELD(grid, low), "0 0 0", "m", "The lowest corner"},
    ABUT_INCLUDE(abut_topology_attributes, grid, mesh),
    {0},
};

/* Replaces those axes of a vector that have attributes of their own, from this row of the table on. */
static void take_axes(const abut_component *component, size_t row, const double values[3], double scale, abut_vec3 *to)
{
    double *axes[] = {&to->x, &to->y, &to->z};
    for (size_t axis = 0; axis < 3; axis++)
        if (abut_is_set(component, grid_attributes[row + axis].name))
            *axes[axis] = scale * values[axis];
}

void grid_read_box(const abut_component *component)
{
    grid *self = component->self;
    const double along[] = {self->points_along[0], self->points_along[1], self->points_along[2]};
    take_axes(component, 0, along, 1, &self->points);
    take_axes(component, 3, self->bounds, self->scale, &self->low);
    take_axes(component, 6, self->bounds + 3, self->scale, &self->high);
}

bool grid_make_lattice(const abut_component *component, uint32_t refinements)
{
    grid *self = component->self;
    double total = 1, spacing[3];
    for (uint32_t k = 0; k < 3; k++) {
        const double size = abut_along(abut_sub(self->high, self->low), k);
        const double n = self->cell_width > 0 ? ceil(fabs(size) / self->cell_width) : abut_along(self->points, k) - 1;
        if (n != floor(n))
            return abut_error(component, "n", "n holds %g; write whole numbers", n + 1);
        total *= ldexp(n, (int)refinements) + 1;
        self->lattice.cells[k] = (uint32_t)abut_min(n, MAX_GRID_POINTS);
        spacing[k] = n > 0 ? size / n : size;
    }
    self->lattice.origin = self->low;
    self->lattice.spacing = abut_vec(spacing[0], spacing[1], spacing[2]);
    return abut_count_against_limit(component, "n", "points in grids", total, MAX_GRID_POINTS);
}
