/* The rotation of a rigid body on which no torque acts. */
#pragma once

#include <abut/solid.h>

/* The angular velocity halfway through `span` seconds, in body axes that start as those of `inertia`. */
abut_vec3 midpoint_spin(abut_mat3 inertia, abut_vec3 spin, double span);
