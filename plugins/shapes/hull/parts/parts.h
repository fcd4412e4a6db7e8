/* A concave solid as a few convex parts. */
#pragma once

#include "../hull.h"

typedef struct part {
    const hull *body;
    abut_vec3 centre, half; /* of its box */
    abut_box box;
} part;

typedef struct assembly {
    ABUT_ARRAY(part) parts;
    double error; /* m: the Hausdorff distance between the parts' outer surface and the mesh */
    abut_bulk bulk;
} assembly;

typedef struct parts_model {
    abut_model model;
    const char *file;
    double tolerance, scale, error;
    int32_t max_parts, part_count;
    const assembly *result;
} parts_model;

extern const abut_component_type parts_type;

/* split.c. Decomposes a closed mesh. It gives no part if the mesh is nearly flat. */
void decompose(const abut_surface *mesh, double tolerance, size_t max_parts, assembly *result);

/* model.c */
void assembly_add(assembly *whole, const abut_polyhedron *solid);

/* collide.c */
abut_collide parts_collide;
