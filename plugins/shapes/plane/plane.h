/* Half-spaces: their intersectors and their look. */
#ifndef PLUGINS_SHAPES_PLANE_H
#define PLUGINS_SHAPES_PLANE_H

#include <abut/abut.h>

/* touch.c */
abut_collide plane_spheres, plane_convex;

/* patch.c: the shape's `surface`. */
void plane_patch(const abut_model *model, uint32_t element, abut_surface *surface);

#endif
