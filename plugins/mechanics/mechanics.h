/* States, masses and mappings, and what they share. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type mechanical_object_type, transform_engine_type;
extern const abut_component_type uniform_mass_type, diagonal_mass_type, matrix_mass_type, shape_mass_type;
extern const abut_component_type rigid_mapping_type, identity_mapping_type, barycentric_mapping_type,
    subset_mapping_type;

/* lists.c */

/* Count and read the poses in a list attribute; q is NULL for particles. False after an error. */
bool count_poses(const abut_component *component, const char *attribute, abut_layout layout, size_t *count);
bool read_poses(const abut_component *component, const char *attribute, abut_layout layout, abut_vec3 *x, abut_quat *q);

/* Count and read a list of velocities or forces. With `repeat`, every point takes the first entry. */
bool count_rates(const abut_component *component, const char *attribute, abut_layout layout, size_t *count);
void read_rates(const abut_state *state, const abut_reals *list, bool repeat, abut_vec3 *slots);
/* Reads the layout that the `template` attribute names. False after an error. */
bool read_template(const abut_component *component, abut_layout *layout);

/* The initialisers that every mapping's component type shares. */
#define MAPPING(build_map) \
    .interface_id = ABUT_MAPPING_ID, .init = abut_mapping_init, .functions = &(const abut_mapping_functions) \
    { \
        sizeof(abut_mapping_functions), build_map \
    }
#define MAPPING_QUIET "mapMatrices"
