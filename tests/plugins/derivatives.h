/* Checks of derivatives by finite differences. */
#ifndef TESTS_PLUGINS_DERIVATIVES_H
#define TESTS_PLUGINS_DERIVATIVES_H

#include "tests/support.h"

/* The relative error of K d against the change of the force along a random d, for the system of the node's state. */
double stiffness_error(abut_scene *scene, const char *node);
/* Checks that a mapped state's Jacobian is the derivative of its positions, and that forces go back by its transpose.
 */
void check_mapping(abut_scene *scene, const char *node);

#endif
