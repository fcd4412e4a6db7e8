/* The module of springs between points. */
#include "springs.h"

ABUT_PLUGIN("springs", ABUT_COMPONENTS(&listed_springs_type, &mesh_springs_type, &grid_springs_type,
                                       &triangle_bending_type, &triangular_bending_type, &quad_bending_type));
