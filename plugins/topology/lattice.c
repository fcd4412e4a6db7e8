/* The attributes that all grids share, and the lattice that they describe. */
#include "lattice.h"

#define ALONG(name, axis) \
    { \
        name, ABUT_FIELD(grid, points_along[axis]), "2", NULL, "With the other two, in place of n", \
            .flags = ABUT_POSITIVE \
    }
#define BOUND(name, k) \
    { \
        name, ABUT_FIELD(grid, bounds[k]), "0", "m", "With the other five, in place of min and max", \
            .flags = ABUT_SINGLE \
    }

/* The rows for single axes come first, for all_are_set. */
const abut_attribute grid_attributes[] = {
    ALONG("nx", 0),
    ALONG("ny", 1),
    ALONG("nz", 2),
    BOUND("xmin", 0),
    BOUND("ymin", 1),
    BOUND("zmin", 2),
    BOUND("xmax", 3),
    BOUND("ymax", 4),
    BOUND("zmax", 5),
    {"scale", ABUT_FIELD(grid, scale), "1", NULL, "Multiplies those six", .flags = ABUT_SINGLE},
    {"n", ABUT_FIELD(grid, points), "2 2 2", NULL, "The number of points along each axis", .flags = ABUT_POSITIVE},
    {"cellWidth", ABUT_FIELD(grid, cell_width), "0", "m", "Unless 0, chooses n so that no cell is wider",
     .flags = ABUT_NOT_NEGATIVE},
    {"min", ABUT_FIELD(grid, low), "0 0 0", "m", "The lowest corner"},
    ABUT_INCLUDE(abut_topology_attributes, grid, mesh),
    {0},
};

static bool all_are_set(const abut_component *component, size_t first, size_t count)
{
    size_t given = 0;
    for (size_t k = first; k < first + count; k++)
        given += abut_is_set(component, grid_attributes[k].name);
    if (given > 0 && given < count)
        abut_warn(component, NULL, "%s and its like have no effect unless all %zu are given; add the rest",
                  grid_attributes[first].name, count);
    return given == count;
}

void grid_read_box(const abut_component *component)
{
    grid *self = component->self;
    if (all_are_set(component, 0, 3))
        self->points = abut_vec(self->points_along[0], self->points_along[1], self->points_along[2]);
    if (all_are_set(component, 3, 6)) {
        self->low = abut_scale(self->scale, abut_vec(self->bounds[0], self->bounds[1], self->bounds[2]));
        self->high = abut_scale(self->scale, abut_vec(self->bounds[3], self->bounds[4], self->bounds[5]));
    }
}

bool grid_make_lattice(const abut_component *component, uint32_t refinements)
{
    grid *self = component->self;
    double total = 1, spacing[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double extent = abut_along(abut_sub(self->high, self->low), axis);
        const double cells =
            self->cell_width > 0 ? ceil(fabs(extent) / self->cell_width) : abut_along(self->points, axis) - 1;
        if (cells != floor(cells))
            return abut_error(component, "n", "n holds %g; write whole numbers", cells + 1);
        if (cells > 0 && extent == 0)
            return abut_error(component, "max",
                              "the grid has no extent along %c; move min and max apart, or give it one point there",
                              "xyz"[axis]);
        total *= ldexp(cells, (int)refinements) + 1;
        if (total > MOST_GRID_POINTS)
            return abut_error(component, "n", "the grid would have more than %d points; make it coarser",
                              MOST_GRID_POINTS);
        self->lattice.cells[axis] = (uint32_t)cells;
        spacing[axis] = cells > 0 ? extent / cells : extent;
    }
    self->lattice.origin = self->low;
    self->lattice.spacing = abut_vec(spacing[0], spacing[1], spacing[2]);
    return true;
}
