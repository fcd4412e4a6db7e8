/* The module of constraints, joints and BoxROI. */
#include "constraints.h"

ABUT_PLUGIN("constraints", ABUT_COMPONENTS(&fixed_type, &box_constraint_type, &partial_fixed_type, &fixed_plane_type,
                                           &linear_movement_type, &vibration_type, &timed_movement_type,
                                           &bilateral_type, &box_roi_type));
