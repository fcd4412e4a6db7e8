/* The module of ellipsoids and superquadrics, and its cells of the IntersectionMap. */
#include "smooth.h"

static const abut_intersector intersectors[] = {
    {"Ellipsoid", "Ellipsoid", ellipsoid_ellipsoid, "common normal", .cache_size = sizeof(abut_vec3)},
    {"Ellipsoid", "Sphere", ellipsoid_sphere, "nearest point"},
    {"Superquadric", "Superquadric", superquadric_smooth, "common normal", .cache_size = sizeof(abut_vec3)},
    {"Superquadric", "Ellipsoid", superquadric_smooth, "common normal", .cache_size = sizeof(abut_vec3)},
    {"Superquadric", "Sphere", superquadric_smooth, "common normal", .cache_size = sizeof(abut_vec3)},
    {0},
};

ABUT_PLUGIN("smooth", ABUT_COMPONENTS(&ellipsoid_type, &superquadric_type, &pair_table_type),
            .intersectors = intersectors);
