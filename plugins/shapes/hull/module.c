/* The module of convex hulls and convex parts, and its cells of the IntersectionMap. */
#include "parts/parts.h"

static const abut_intersector intersectors[] = {
    {"Parts", "Parts", parts_collide, "part by part"},
    {"Parts", "*", parts_collide, "part by part"},
    {"Parts", "*implicit", parts_collide, "part by part"},
    {"Parts", "Plane", parts_collide, "part by part"},
    {0},
};

ABUT_PLUGIN("hull", ABUT_COMPONENTS(&hull_type, &parts_type), .intersectors = intersectors);
