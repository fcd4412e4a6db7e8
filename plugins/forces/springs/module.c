#include "springs.h"

ABUT_PLUGIN("springs", ABUT_COMPONENTS(&mesh_springs_type));
