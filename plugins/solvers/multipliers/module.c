/* The module of constraint solvers and their corrections. */
#include "problem.h"

ABUT_PLUGIN("multipliers",
            ABUT_COMPONENTS(&gauss_seidel_type, &conjugate_type, &generic_solver_type, &lcp_type, &projection_type,
                            &uncoupled_type, &linear_correction_type, &generic_correction_type));
