/* A box divided into equal cells: the basis of all grid topologies. */
#pragma once

#include "topology.h"

enum { MAX_GRID_POINTS = 30000000 };

typedef struct lattice {
    uint32_t cells[3];
    abut_vec3 origin, spacing;
} lattice;

/* The integer coordinates of a cell or a point. */
typedef struct index3 {
    uint32_t at[3];
} index3;

/* The attributes that describe a lattice. The first member of each grid component's struct. */
typedef struct grid {
    abut_topology mesh;
    abut_vec3 points, low, high;
    int32_t points_along[3];
    double bounds[6], scale, cell_width;
    lattice lattice;
} grid;

extern const abut_attribute grid_attributes[];

/* lattice.c: applies the single-axis attributes to `points`, `low` and `high`. */
void grid_read_box(const abut_component *component);
/* Builds the lattice from `low` to `high`. False if it would have too many points after this many refinements. */
bool grid_make_lattice(const abut_component *component, uint32_t refinements);

static inline size_t lattice_size(const lattice *cells)
{
    return (size_t)cells->cells[0] * cells->cells[1] * cells->cells[2];
}

/* Cells are numbered with x fastest. */
static inline size_t cell_index(const lattice *cells, index3 cell)
{
    return cell.at[0] + cells->cells[0] * (cell.at[1] + (size_t)cells->cells[1] * cell.at[2]);
}

static inline index3 cell_coords(const lattice *cells, size_t number)
{
    return (index3){{(uint32_t)(number % cells->cells[0]), (uint32_t)(number / cells->cells[0] % cells->cells[1]),
                     (uint32_t)(number / cells->cells[0] / cells->cells[1])}};
}

/* Corner k of a cell, in a hexahedron's order. */
static inline index3 corner_of(index3 cell, uint32_t k)
{
    return (index3){{cell.at[0] + (k % 4 == 1 || k % 4 == 2), cell.at[1] + (k % 4 >= 2), cell.at[2] + (k >= 4)}};
}

static inline abut_vec3 index_vector(index3 point)
{
    return abut_vec(point.at[0], point.at[1], point.at[2]);
}

static inline abut_vec3 lattice_point(const lattice *cells, index3 point)
{
    return abut_add(cells->origin, abut_times(cells->spacing, index_vector(point)));
}

/* A point in units of cells. */
static inline abut_vec3 lattice_coordinates(const lattice *cells, abut_vec3 point)
{
    const abut_vec3 from = abut_sub(point, cells->origin);
    return abut_vec(from.x / cells->spacing.x, from.y / cells->spacing.y, from.z / cells->spacing.z);
}

/* The cell that holds these coordinates, or the nearest. Returns whether it holds them. */
static inline bool cell_at(const lattice *cells, abut_vec3 at, index3 *cell)
{
    bool inside = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double floored = floor(abut_along(at, axis)), clamped = abut_clamp(floored, 0, cells->cells[axis] - 1.0);
        cell->at[axis] = (uint32_t)clamped;
        inside &= clamped == floored;
    }
    return inside;
}

typedef enum occupancy { INSIDE, BOUNDARY, OUTSIDE } occupancy;

/* voxels.c. Both results are in scratch memory. */
/* For each cell, whether a closed surface crosses it, holds it or leaves it out. */
uint8_t *voxelise(const lattice *cells, const abut_topology *surface);
/* For each cell, bit k is set if an edge of the surface passes through its low face on axis k. */
uint8_t *pierced_faces(const lattice *cells, const abut_topology *surface);
