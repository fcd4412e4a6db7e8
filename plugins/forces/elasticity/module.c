/* The module of finite elements. */
#include "elements.h"

ABUT_PLUGIN("elasticity", ABUT_COMPONENTS(&tetrahedra_type, &corotational_tetrahedra_type, &hyperelastic_type,
                                          &hexahedra_type, &triangles_type, &triangular_type));
