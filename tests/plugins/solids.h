/* Meshes and scenes for the suites of smooth and concave shapes. */
#pragma once

#include "grains.h"

/* Lists of the test's own, which Abut's allocator does not hold. */
abut_surface surface_with_room(size_t points, size_t triangles);
/* An outline in x and z, turned about the z axis in so many steps. */
abut_surface lathe(const double (*outline)[2], size_t corners, size_t steps);
/* About z, with radii 1 and `thickness`. */
abut_surface torus(double thickness, size_t around, size_t steps);
/* From z = -1 to 1, with an outer radius of 1. */
abut_surface tube(double bore);
/* The union of the unit cubes (x, y, z) for which cells[z][y][x] is '#'. Rows end with '/', and layers with '|'. */
abut_surface cubes(const char *cells);
void write_obj(const char *name, const abut_surface *mesh);

/* Two nodes, A and B, under ExactIntersection. Each holds a frame and a model. */
abut_scene *load_pair(const char *a, const char *b, double alarm);
void put_frame(const abut_scene *scene, const char *node, abut_vec3 at, abut_quat turn);
/* The least gap, or infinity. Its normal is turned to point from A to B. */
abut_contact nearest(abut_scene *scene);
/* Of a body of unit density that has this model. */
abut_bulk weigh(const char *model);
void expect_bulk(abut_bulk found, abut_bulk wanted, double part);
