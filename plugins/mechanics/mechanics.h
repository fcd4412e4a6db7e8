#ifndef PLUGINS_MECHANICS_MECHANICS_H
#define PLUGINS_MECHANICS_MECHANICS_H

#include <abut/abut.h>

extern const abut_component_type mechanical_object_type, uniform_mass_type, mesh_topology_type, fixed_type;
extern const abut_component_type rigid_mapping_type, identity_mapping_type;

/* What SOFA gives to every mass or force field. */
#define NO_OWN_RAYLEIGH \
    ABUT_LACKING("rayleighStiffness", "0", "set it on the integrator"), \
        ABUT_LACKING("rayleighMass", "0", "set it on the integrator")

/* mechanical_object.c. For a list attribute of three numbers a particle or seven a frame; q is NULL for particles. */
bool count_poses(const abut_component *component, const char *attribute, bool rigid, size_t *count);
bool read_poses(const abut_component *component, const char *attribute, abut_vec3 *x, abut_quat *q);

#endif
