/* A triangle model as one surface: who neighbours whom, and whether it has an inside. */
#ifndef PLUGINS_NARROW_SURFACE_H
#define PLUGINS_NARROW_SURFACE_H

#include <abut/abut.h>

/* Corner 3 t + k is corner k of triangle t, and the side of that number runs from it to the next. */
typedef struct surface {
    const abut_model *model;
    abut_buckets corners;  /* at each vertex */
    const uint32_t *twins; /* for each side, the other triangle's; ABUT_NONE unless there is exactly one */
    const bool *copies;    /* for each triangle: it is half of a quad that the topology also has as triangles */
    double outwards;       /* the sign that turns the triangles' normals outwards; 0 unless it is closed */
} surface;

typedef struct exact_method {
    abut_method common;
    surface *surfaces; /* for each model */
} exact_method;

static inline const surface *surface_of(const abut_hits *hits, const abut_model *model)
{
    return &((const exact_method *)hits->method)->surfaces[model->index];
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

static inline abut_vec3 surface_normal(const surface *mesh, uint32_t triangle)
{
    return abut_triangle_normal(corner_point(mesh, 3 * triangle), corner_point(mesh, 3 * triangle + 1),
                                corner_point(mesh, 3 * triangle + 2));
}

/* surface.c */
bool surfaces_find(abut_component *method);
/* For lines and points: leaves those that are part of a triangle to that. */
abut_collide loose_parts;
/* meshes.c */
abut_collide triangle_triangle;
/* mesh_sphere.c */
abut_collide triangle_sphere;

#endif
