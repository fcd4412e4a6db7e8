/* A run as files for ParaView. */
#ifndef PLUGINS_IO_SERIES_H
#define PLUGINS_IO_SERIES_H

#include <abut/abut.h>
#include <abut/drawable.h>

/* dataset.c: one file of VTK's XML formats, whose arrays are compressed as they are added. */
typedef enum section { FIELD_DATA, POINT_DATA, CELL_DATA, POINTS, VERTS, LINES, POLYS, CELLS, SECTIONS } section;

typedef struct packed_array {
    section in;
    const char *name, *type;
    uint32_t width;
    size_t count, offset;
} packed_array;

typedef struct dataset {
    ABUT_ARRAY(packed_array) arrays;
    ABUT_ARRAY(uint8_t) bytes;
    size_t counts[SECTIONS]; /* of the points, and of each kind of cell */
    bool unstructured;       /* an UnstructuredGrid, with CELLS; otherwise PolyData, with VERTS, LINES and POLYS */
} dataset;

void dataset_floats(dataset *file, section in, const char *name, const float *values, size_t count, uint32_t width);
void dataset_integers(dataset *file, section in, const char *name, const uint32_t *values, size_t count);
/* `count` cells of `arity` points each. */
void dataset_cells(dataset *file, const uint32_t *points, size_t count, uint32_t arity);
/* `count` cells of an unstructured grid, with where the points of each end, and VTK's number for its type. */
void dataset_typed_cells(dataset *file, const uint32_t *points, const uint32_t *ends, const uint8_t *types,
                         size_t count);
/* The paths of components, as a field. */
void dataset_paths(dataset *file, const char *name, abut_components components);
/* The paths of the scene's models, as the field "model_names". */
void dataset_names(dataset *file, const abut_scene *scene);
void dataset_empty(dataset *file);
/* Writes the arrays of `lasting`, and those of `passing`, which it then empties. The first decides the format. */
void dataset_write(FILE *stream, const dataset *lasting, dataset *passing);
/* Writes the file that joins such pieces, which are named STEM_0.vtp or STEM_0.vtu, and so on. */
void dataset_write_index(FILE *stream, const dataset *lasting, const dataset *passing, const char *stem,
                         uint32_t pieces);

/* The extension of a file's name, without the dot. */
static inline const char *dataset_extension(bool unstructured)
{
    return unstructured ? "vtu" : "vtp";
}

/* frames.c */
typedef struct bodies {
    const abut_scene *scene;
    abut_drawables all;
    abut_drawables figures; /* those of the present frame */
    abut_surface *surfaces; /* as they are written */
    uint32_t fineness;
    size_t point_count;
    dataset lasting; /* what frames share, unless points come and go */
} bodies;

void bodies_start(bodies *shown, const abut_scene *scene);
void bodies_frame(bodies *shown, dataset *frame);
void contacts_frame(const abut_scene *scene, dataset *frame);
/* The velocity of each slot. That of a mapped state is in scratch memory. */
const abut_vec3 *velocities_of(const abut_state *state);

/* elements.c */
typedef struct elements {
    abut_components fields; /* the force fields that have a stress */
    abut_states states;     /* that of each */
    dataset lasting;
} elements;

void elements_start(elements *shown, const abut_scene *scene);
void elements_frame(const elements *shown, dataset *frame);

#endif
