#include "loader.h"

ABUT_PLUGIN("loaders", ABUT_COMPONENTS(&obj_loader_type));
