/* The module of probes. */
#include "probes.h"

ABUT_PLUGIN("probes", ABUT_COMPONENTS(&porosity_type, &coordination_type, &wall_type, &flow_type, &track_type,
                                      &histogram_type, &field_type, &bond_type));
