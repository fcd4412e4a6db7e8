/* The module of joints between rigid bodies. */
#include "joints.h"

ABUT_PLUGIN("joints", ABUT_COMPONENTS(&revolute_type, &prismatic_type, &spherical_type, &fixed_type, &distance_type,
                                      &gear_type, &probe_type));
