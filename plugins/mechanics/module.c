/* The module of states, masses and mappings. */
#include "mechanics.h"

ABUT_PLUGIN("mechanics", ABUT_COMPONENTS(&mechanical_object_type, &transform_engine_type, &uniform_mass_type,
                                         &diagonal_mass_type, &matrix_mass_type, &shape_mass_type, &rigid_mapping_type,
                                         &identity_mapping_type, &barycentric_mapping_type, &subset_mapping_type));
