/* What VTK's two file formats share. */
#pragma once

#include "loader.h"
#include "numbers.h"

/* VTK's numbers for the types of cell that polygonal data holds. */
enum { VTK_VERTICES = 2, VTK_LINES = 4, VTK_STRIP = 6, VTK_POLYGONS = 256 /* quads, or else triangles */ };

typedef struct vtk_cells {
    abut_indices corners;
    abut_indices ends;       /* where each cell ends in `corners` */
    abut_indices line_edges; /* the edges of polylines */
    size_t unsupported;      /* cells of shapes that no element has */
} vtk_cells;

/* vtk_cells.c */
bool vtk_read_end(const source *in, number_type type, vtk_cells *cells);
/* Moves the cells to the mesh. If `cell_type` is 0, each cell's type is read from `in` as a number of `type`. */
bool vtk_add_cells(const source *in, number_type type, size_t cell_type, vtk_cells *cells, abut_topology *mesh);
/* Frees the cells, and checks the mesh. */
bool vtk_finish(const abut_text *text, vtk_cells *cells, abut_topology *mesh);

/* vtk_xml.c */
bool vtk_read_xml(abut_text *text, abut_topology *mesh);
