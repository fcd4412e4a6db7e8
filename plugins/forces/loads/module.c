/* The module of gravity, constant forces, obstacles and springs to rest positions. */
#include "loads.h"

ABUT_PLUGIN("loads", ABUT_COMPONENTS(&gravity_type, &constant_force_type, &timed_force_type, &plane_type, &sphere_type,
                                     &rest_springs_type));
