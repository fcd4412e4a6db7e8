#include "problem.h"

ABUT_PLUGIN("multipliers", ABUT_COMPONENTS(&gauss_seidel_type, &lcp_type, &projection_type, &uncoupled_type));
