/* External loads on a state. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type gravity_type, constant_force_type, timed_force_type, plane_type, sphere_type,
    rest_springs_type;

/* points.c: checks a list attribute of point indices. An empty list is filled with all the state's points. */
bool choose_points(const abut_component *component, const char *attribute, const abut_state *state);
