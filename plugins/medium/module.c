#include "medium.h"

ABUT_PLUGIN("medium", ABUT_COMPONENTS(&fill_type));
