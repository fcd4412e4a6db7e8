/* The rotation of a rigid body on which no torque acts. */
#ifndef CORE_GEOMETRY_FREE_ROTATION_H
#define CORE_GEOMETRY_FREE_ROTATION_H

#include <abut/solid.h>

/* The spin of a free frame halfway through `span` seconds, in axes that start as those of `inertia` and turn with it.
 */
abut_vec3 middle_spin(abut_mat3 inertia, abut_vec3 spin, double span);

#endif
