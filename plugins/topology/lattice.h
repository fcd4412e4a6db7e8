/* A box that is divided into equal cells, on which all grids rest. */
#ifndef PLUGINS_TOPOLOGY_LATTICE_H
#define PLUGINS_TOPOLOGY_LATTICE_H

#include "topology.h"

enum { MAX_GRID_POINTS = 30000000 };

typedef struct lattice {
    uint32_t cells[3];
    abut_vec3 origin, spacing;
} lattice;

/* A cell or a point, by its place along each axis. */
typedef struct place {
    uint32_t at[3];
} place;

/* How a scene describes one. A grid's struct starts with this. */
typedef struct grid {
    abut_topology mesh;
    abut_vec3 points, low, high;
    int32_t points_along[3];
    double bounds[6], scale, cell_width;
    lattice lattice;
} grid;

extern const abut_attribute grid_attributes[];

/* lattice.c. Settles `low` and `high` from the attributes. */
void grid_read_box(const abut_component *component);
/* Makes the lattice between them, after checking that it has not too many points when refined this many times. */
bool grid_make_lattice(const abut_component *component, uint32_t refinements);

static inline size_t lattice_size(const lattice *cells)
{
    return (size_t)cells->cells[0] * cells->cells[1] * cells->cells[2];
}

/* Cells are numbered with x fastest. */
static inline size_t cell_number(const lattice *cells, place cell)
{
    return cell.at[0] + cells->cells[0] * (cell.at[1] + (size_t)cells->cells[1] * cell.at[2]);
}

static inline place cell_numbered(const lattice *cells, size_t number)
{
    return (place){{(uint32_t)(number % cells->cells[0]), (uint32_t)(number / cells->cells[0] % cells->cells[1]),
                    (uint32_t)(number / cells->cells[0] / cells->cells[1])}};
}

/* Corner k of a cell, in a hexahedron's order. */
static inline place corner_of(place cell, uint32_t k)
{
    return (place){{cell.at[0] + (k % 4 == 1 || k % 4 == 2), cell.at[1] + (k % 4 >= 2), cell.at[2] + (k >= 4)}};
}

static inline abut_vec3 place_vector(place point)
{
    return abut_vec(point.at[0], point.at[1], point.at[2]);
}

static inline abut_vec3 lattice_point(const lattice *cells, place point)
{
    return abut_add(cells->origin, abut_times(cells->spacing, place_vector(point)));
}

/* A point in units of cells. */
static inline abut_vec3 lattice_coordinates(const lattice *cells, abut_vec3 point)
{
    const abut_vec3 from = abut_sub(point, cells->origin);
    return abut_vec(from.x / cells->spacing.x, from.y / cells->spacing.y, from.z / cells->spacing.z);
}

/* The cell that holds these coordinates, or the nearest. Returns whether it holds them. */
static inline bool cell_at(const lattice *cells, abut_vec3 coordinates, place *cell)
{
    bool inside = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double whole = floor(abut_along(coordinates, axis)),
                     kept = abut_clamp(whole, 0, cells->cells[axis] - 1.0);
        cell->at[axis] = (uint32_t)kept;
        inside &= kept == whole;
    }
    return inside;
}

typedef enum filling { INSIDE, BOUNDARY, OUTSIDE } filling;

/* voxels.c. Both are in scratch memory. */
/* For each cell, whether a closed surface crosses it, holds it or leaves it out. */
uint8_t *voxelise(const lattice *cells, const abut_topology *surface);
/* For each cell, bit k is set if an edge of the surface passes through its low face on axis k. */
uint8_t *pierced_faces(const lattice *cells, const abut_topology *surface);

#endif
