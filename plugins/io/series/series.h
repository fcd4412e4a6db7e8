/* A run as files for ParaView. */
#ifndef PLUGINS_IO_SERIES_H
#define PLUGINS_IO_SERIES_H

#include <abut/abut.h>
#include <abut/figure.h>

/* polydata.c: one file of VTK's XML PolyData, whose arrays are compressed as they are added. */
typedef enum section { FIELD_DATA, POINT_DATA, CELL_DATA, POINTS, VERTS, LINES, POLYS, SECTIONS } section;

typedef struct packed_array {
    section in;
    const char *name, *type;
    uint32_t width;
    size_t count, offset;
} packed_array;

typedef struct polydata {
    ABUT_ARRAY(packed_array) arrays;
    ABUT_ARRAY(uint8_t) bytes;
    size_t counts[SECTIONS]; /* of the points, and of each kind of cell */
} polydata;

void polydata_floats(polydata *file, section in, const char *name, const float *values, size_t count, uint32_t width);
void polydata_integers(polydata *file, section in, const char *name, const uint32_t *values, size_t count);
/* `count` cells of `arity` points each. */
void polydata_cells(polydata *file, const uint32_t *points, size_t count, uint32_t arity);
/* The paths of the scene's models, as the field "model_names". */
void polydata_names(polydata *file, const abut_scene *scene);
void polydata_empty(polydata *file);
/* Writes the arrays of `lasting`, and those of `passing`, which it then empties. */
void polydata_write(FILE *stream, const polydata *lasting, polydata *passing);
/* Writes the file that joins such pieces, which are named STEM_0.vtp and so on. */
void polydata_write_index(FILE *stream, const polydata *lasting, const polydata *passing, const char *stem,
                          uint32_t pieces);

/* frames.c */
typedef struct bodies {
    const abut_scene *scene;
    abut_figures all;
    abut_figures figures;   /* those of the present frame */
    abut_surface *surfaces; /* as they are written */
    uint32_t fineness;
    size_t point_count;
    polydata lasting; /* what frames share, unless points come and go */
} bodies;

void bodies_start(bodies *shown, const abut_scene *scene);
void bodies_frame(bodies *shown, polydata *frame);
void contacts_frame(const abut_scene *scene, polydata *frame);

#endif
