/* Checks of derivatives by finite differences. */
#pragma once

#include "tests/support.h"

/* A scene whose node A holds this, under an implicit integrator. */
abut_scene *load_body(const char *inside);
/* Moves each coordinate of the node's state by at most this much, at random. */
void shake(abut_scene *scene, const char *node, double size);

/* The relative error of K d against the change of the force along a random d, for the system of the node's state. */
double stiffness_error(abut_scene *scene, const char *node);
/* The present force on each slot of the node's state, which must be under an integrator. */
const abut_vec3 *forces_of(abut_scene *scene, const char *node);
/* Checks that a mapped state's Jacobian is the derivative of its positions, and that forces go back by its transpose.
 */
void check_mapping(abut_scene *scene, const char *node);
