/* Height fields: the grid of heights, and the files that it is read from. */
#pragma once

#include "../shapes.h"

/* Heights as a map shows them: row by row from the north, and each row from the west. */
typedef struct height_grid {
    abut_reals heights; /* NAN where the file has no data */
    size_t columns, rows;
    double spacing[2]; /* m, between columns and between rows, if the file says; otherwise 0 */
} height_grid;

/* grid.c: sets the grid's dimensions. False after an error at the attribute, if they are too small or too large. */
bool height_grid_set_size(height_grid *grid, const abut_component *reader, const char *attribute, double columns,
                          double rows);
/* grid.c: reads the component's `filename`, whose content tells its format. */
bool height_grid_read(height_grid *grid, const abut_component *reader);
/* png.c: reads a greyscale picture, with black as 0 and white as 1. */
bool height_grid_read_png(height_grid *grid, const abut_text *file);
