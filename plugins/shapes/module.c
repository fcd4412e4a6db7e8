#include "shapes.h"

ABUT_PLUGIN("shapes", ABUT_COMPONENTS(&sphere_type, &rigid_sphere_type, &point_type, &line_type, &triangle_type,
                                      &capsule_type, &box_type, &cylinder_type));
