#include "mechanics.h"

ABUT_PLUGIN("mechanics", ABUT_COMPONENTS(&mechanical_object_type, &uniform_mass_type, &mesh_topology_type, &fixed_type,
                                         &rigid_mapping_type, &identity_mapping_type));
