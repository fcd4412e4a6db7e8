/* The method that gives true gaps and whole manifolds, and its cells of the IntersectionMap. */
#include "exact.h"
#include "surface.h"

#define EXACT_METHOD(more_flags) \
    .interface_id = ABUT_METHOD_ID, .self_size = sizeof(exact_method), .attributes = abut_method_attributes, \
    .init = abut_method_init, .flags = ABUT_LATE | (more_flags), .finish = surfaces_find, .changed = surfaces_change

static const abut_component_type exact = {
    .name = "ExactIntersection",
    .help = "Finds true signed gaps and whole manifolds for every pair of shapes; suits rigid bodies",
    EXACT_METHOD(ABUT_TRUE_GAPS | ABUT_MEASURES),
};

/* It differs from ExactIntersection in one cell, which the planar module provides. */
static const abut_component_type zone = {
    .name = "ZoneIntersection",
    .help = "ExactIntersection, but polygons touch where a vertex is in a side's sensitivity zone; suits grains",
    EXACT_METHOD(0),
};

#define BY_EXACT "ExactIntersection ZoneIntersection"

/* Other pairs go to the general intersector, which serves every method. */
static const abut_intersector intersectors[] = {
    {"Sphere", "Sphere", sphere_sphere, "centres", BY_EXACT, .plain_balls = true},
    {"Capsule", "Sphere", capsule_sphere, "nearest point", BY_EXACT},
    {"Capsule", "Capsule", capsule_capsule, "point or line", BY_EXACT},
    {"OBB", "Sphere", box_sphere, "nearest point", BY_EXACT, .steady = true},
    {"OBB", "Capsule", box_capsule, "point or line", BY_EXACT},
    {"OBB", "OBB", box_box, "separating axes", BY_EXACT, .steady = true},
    {"Triangle", "Sphere", triangle_sphere, "nearest point", BY_EXACT, .steady = true},
    {"Triangle", "Triangle", triangle_triangle, "signed features", BY_EXACT, .steady = true},
    {"Line", "*", loose_parts, "if in no triangle", BY_EXACT, .steady = true},
    {"Point", "*", loose_parts, "if in no triangle", BY_EXACT, .steady = true},
    {0},
};

ABUT_PLUGIN("exact", ABUT_COMPONENTS(&exact, &zone), .intersectors = intersectors);
