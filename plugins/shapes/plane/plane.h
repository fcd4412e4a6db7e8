/* Half-spaces: their intersectors, and how they are drawn. */
#pragma once

#include <abut/abut.h>

typedef struct ball {
    abut_vec3 centre;
    double radius;
} ball;

typedef struct planes {
    abut_model model;
    abut_points points, normals;
    abut_state state;  /* of fixed planes: a particle at each point, which is no part of the scene's mechanics */
    ball *first_drawn; /* for each plane: bounds the other models as first drawn, to fix its patch; or radius 0 */
} planes;

/* collide.c */
abut_collide plane_spheres, plane_convex;

/* patch.c: the shape's `surface`, and the component's `keep`. */
void plane_keep(abut_component *component, abut_archive *archive);
void plane_patch(const abut_model *model, uint32_t element, abut_surface *surface);
