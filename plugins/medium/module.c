/* The module that makes, changes and saves granular media. */
#include "medium.h"

ABUT_PLUGIN("medium", ABUT_COMPONENTS(&fill_type, &placement_type, &spare_type, &source_type, &sink_type, &writer_type,
                                      &clump_type, &contacts_type));
