/* A triangle model as one surface: the adjacency of its triangles, and which of its parts are closed. */
#pragma once

#include <abut/abut.h>

/* A connected component: triangles that are joined by their sides. */
typedef struct shell {
    abut_indices triangles;
    double volume;   /* m^3, at loading; 0 unless it is closed */
    double span;     /* m, at loading: about the greatest distance between its points */
    uint32_t widest; /* its triangle of the greatest area. A point inside the shell lies behind that one */
} shell;

/* Corner 3 t + k is corner k of triangle t, and the side of that number runs from it to the next. */
typedef struct surface {
    const abut_model *model;
    abut_buckets corners; /* at each vertex */
    uint32_t *twins; /* for each side, the neighbouring triangle's same side; ABUT_NONE unless there is exactly one */
    bool *copies;    /* for each triangle: it is half of a quad that the topology also has as triangles */

    ABUT_ARRAY(shell) shells;
    uint32_t *shell_of; /* for each triangle, as are the next two */
    int8_t *outwards;   /* the sign that turns its normal out of its shell; 0 unless that is closed */
    double *thickness;  /* m: from its middle straight through a closed shell, at loading; otherwise 0 */
} surface;

typedef struct exact_method {
    abut_method common;
    surface **surfaces; /* by model; NULL for one that is no surface */
} exact_method;

static inline const surface *surface_of(const abut_hits *hits, const abut_model *model)
{
    static const surface none;
    const surface *mesh = ((const exact_method *)abut_method_root(hits->method))->surfaces[model->index];
    return mesh ? mesh : &none;
}

static inline uint32_t corner_after(uint32_t corner)
{
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline uint32_t corner_before(uint32_t corner)
{
    return corner_after(corner_after(corner));
}

static inline abut_vec3 corner_point(const surface *mesh, uint32_t corner)
{
    return mesh->model->state->x[mesh->model->vertices[corner]];
}

/* The area vector: along the normal, with a length of twice the area. */
static inline abut_vec3 surface_area(const surface *mesh, uint32_t triangle)
{
    const abut_vec3 first = corner_point(mesh, 3 * triangle);
    return abut_cross(abut_sub(corner_point(mesh, 3 * triangle + 1), first),
                      abut_sub(corner_point(mesh, 3 * triangle + 2), first));
}

static inline abut_vec3 surface_normal(const surface *mesh, uint32_t triangle)
{
    return abut_triangle_normal(corner_point(mesh, 3 * triangle), corner_point(mesh, 3 * triangle + 1),
                                corner_point(mesh, 3 * triangle + 2));
}

/* shells.c */
/* Finds the shells, and their orientation and thickness. `twins` and `copies` must be set. */
void shells_find(surface *mesh);
/* An interior point. It stays on the shell's side of a wall until the shell sinks in by half its thickness. */
abut_vec3 shell_interior(const surface *mesh, uint32_t index);
/* Whether a closed shell of one surface contains a shell of another, as they lie at present. */
bool shell_contains(const surface *outer, uint32_t container, const surface *inner, uint32_t content);

/* surface.c */
bool surfaces_find(abut_component *method);
bool surfaces_change(abut_component *method, const abut_changes *changes);
/* Collides lines and points, except those that belong to a triangle, which handles them. */
abut_collide loose_parts;
/* meshes.c */
abut_collide triangle_triangle;
/* mesh_sphere.c */
abut_collide triangle_sphere;
