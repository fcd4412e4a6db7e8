/* Unbounded, hashed grids of cubic cells. Cell (x, y, z) lies in slot x + A y + B z of a table, modulo its size. So
 * cells along x are neighbours in memory, and distant cells may share a slot, which costs only some failed tests. */
#pragma once

#include "obstacles.h"

typedef int32_t cell_index __attribute__((vector_size(16)));

/* Two cells that are at most four apart on every axis never share a slot. */
typedef struct lattice {
    double inverse;                  /* of the side of a cell */
    uint32_t along_y, along_z, mask; /* A, B and the last slot */
} lattice;

/* Fits a grid to a selection that is not empty. Its cells are a little wider than `side`, to allow for rounding. */
lattice lattice_fit(const abut_box *boxes, selection among, float side);

/* The cell of a corner, after a move by `shift` cells on every axis. */
LANES_INLINE cell_index lattice_cell(const lattice *grid, const float corner[4], double shift)
{
    const double middle = 1U << 30U;
    const double4 at = __builtin_convertvector(float4_load(corner), double4) * grid->inverse + (middle + shift);
    return __builtin_convertvector(double4_min(double4_max(at, double4_all(0)), double4_all(2 * middle - 2)),
                                   cell_index);
}

LANES_INLINE uint32_t lattice_slot(const lattice *grid, int32_t x, int32_t y, int32_t z)
{
    return ((uint32_t)x + (uint32_t)y * grid->along_y + (uint32_t)z * grid->along_z) & grid->mask;
}

/* Slot s holds rows start[s] up to start[s + 1]. All of it is in scratch memory. */
typedef struct cell_table {
    lattice grid;
    const uint32_t *start;
    const uint32_t *slots; /* of each row */
    box_rows rows;
} cell_table;

/* Sorts entries into their slots. Fails if they are so crowded that smaller cells or a tree would be quicker. */
bool cells_fill(cell_table *table, const abut_box *boxes, selection entries, const uint32_t *slots, size_t crowd);

/* Linked cells: enters each box, none larger than `side`, in the cell of its low corner. Fails as cells_fill does. */
bool cells_link(cell_table *table, const abut_box *boxes, selection among, float side);
/* The same, with a limit of its own on the crowding, and for labels that may have flags. */
bool cells_link_within(cell_table *table, const abut_box *boxes, selection among, float side, size_t crowd);
/* Whether cells_link would fail. It needs no table. */
bool cells_are_crowded(const abut_box *boxes, selection among, float side);
/* Finds the pairs within a table from cells_link. */
void cells_find(const search *call, const cell_table *table);
/* Finds the pairs between two such tables. `coarse` has the larger boxes. */
void cells_find_across(const search *call, const cell_table *fine, const cell_table *coarse);

/* What a broad phase of grids keeps between calls. */
typedef struct grid_phase {
    forest oversized;
    obstacles still;
} grid_phase;

/* Finds the pairs among boxes of which none is larger than `longest`, or declines them as too crowded. */
typedef bool grid_method(const search *call, selection among, float longest);

/* Gives the method the boxes up to a typical size, and lowers that while it declines. The rest go to the forest. */
void grid_find(grid_phase *self, const abut_proxies *proxies, const search *call, grid_method *method);
