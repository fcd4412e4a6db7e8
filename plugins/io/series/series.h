/* A run as files for ParaView. */
#pragma once

#include <abut/abut.h>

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
    size_t counts[SECTIONS]; /* the number of points, and of each kind of cell */
    bool unstructured;       /* an UnstructuredGrid, with CELLS; otherwise PolyData, with VERTS, LINES and POLYS */
} dataset;

void dataset_floats(dataset *file, section in, const char *name, const float *values, size_t count, uint32_t width);
void dataset_integers(dataset *file, section in, const char *name, const uint32_t *values, size_t count);
/* Adds `count` cells of `arity` points each. */
void dataset_cells(dataset *file, const uint32_t *points, size_t count, uint32_t arity);
/* Adds `count` cells of an unstructured grid: their points `at`, each one's end offset there, and its VTK type. */
void dataset_typed_cells(dataset *file, const uint32_t *at, const uint32_t *ends, const uint8_t *types, size_t count);
/* The paths of components, as a field. */
void dataset_paths(dataset *file, const char *name, abut_components components);
/* The paths of the scene's models, as the field "model_names". */
void dataset_names(dataset *file, const abut_scene *scene);
void dataset_empty(dataset *file);
/* Writes the arrays of `shared`, which decides the format, and those of `frame`, which it then empties. */
void dataset_write(FILE *stream, const dataset *shared, dataset *frame);
/* Writes the parallel index file for pieces named STEM_0.vtp or STEM_0.vtu, and so on. */
void dataset_write_index(FILE *stream, const dataset *shared, const dataset *frame, const char *stem, uint32_t pieces);

/* The extension of a file's name, without the dot. */
static inline const char *dataset_extension(bool unstructured)
{
    return unstructured ? "vtu" : "vtp";
}

/* frames.c */
typedef struct bodies {
    const abut_scene *scene;
    abut_drawables all;
    abut_drawables present; /* those present in this frame */
    abut_surface *surfaces; /* coarsened for output */
    uint32_t fineness;
    size_t point_count;
    dataset shared; /* arrays that all frames share, unless points come and go */
} bodies;

void bodies_start(bodies *shown, const abut_scene *scene);
void bodies_frame(bodies *shown, dataset *frame);
void contacts_frame(const abut_scene *scene, dataset *frame);
/* The velocity of each slot of a state. For a mapped state the array is in scratch memory. */
const abut_vec3 *velocities_of(const abut_state *state);

/* bonds.c */
void bonds_frame(const abut_components *cements, dataset *frame);

/* elements.c */
typedef struct elements {
    abut_components fields; /* the force fields that have a stress */
    abut_states states;     /* each field's state */
    dataset shared;
} elements;

void elements_start(elements *shown, const abut_scene *scene);
void elements_frame(const elements *shown, dataset *frame);
