/* Forces that tie a state to the world. */
#ifndef PLUGINS_FORCES_LOADS_LOADS_H
#define PLUGINS_FORCES_LOADS_LOADS_H

#include <abut/abut.h>

extern const abut_component_type gravity_type, constant_force_type, plane_type, sphere_type, rest_springs_type;

/* points.c. An empty list of indices stands for all points. Checks the list, or fills it. */
bool choose_points(const abut_component *component, const char *attribute, const abut_state *state);

#endif
