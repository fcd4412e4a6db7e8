/* The module of the basic shapes, and the cylinder's cells of the IntersectionMap. */
#include "shapes.h"

static const abut_intersector intersectors[] = {
    {"Cylinder", "OBB", cylinder_collide, "feature normals", "ExactIntersection ZoneIntersection"},
    {"Cylinder", "Cylinder", cylinder_collide, "feature normals", "ExactIntersection ZoneIntersection"},
    {0},
};

ABUT_PLUGIN("shapes",
            ABUT_COMPONENTS(&sphere_type, &rigid_sphere_type, &point_type, &line_type, &triangle_type, &capsule_type,
                            &box_type, &cylinder_type, &height_field_type),
            .intersectors = intersectors);
