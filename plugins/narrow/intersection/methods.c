/* The four methods, and their cells of the IntersectionMap. */
#include "methods.h"

static const abut_component_type types[LOCAL_MIN_DISTANCE + 1]; /* by method_kind */

static bool init(abut_component *component)
{
    method *self = component->self;
    self->kind = (method_kind)(component->type - types);
    self->cones = self->filter && !self->other_filter;
    return abut_method_init(component);
}

static void check_models(const abut_component *component, abut_model *const *models, size_t count)
{
    const method *self = component->self;
    for (size_t m = 0; m < count && self->kind != LOCAL_MIN_DISTANCE; m++)
        if (models[m]->both_sides)
            abut_warn(models[m]->component, "bothSide",
                      "bothSide has no effect, since %s always touches both sides; remove it", component->type->name);
}

static bool finish(abut_component *component)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(component->scene, &count);
    check_models(component, models, count);
    return true;
}

static bool changed(abut_component *component, const abut_changes *changes)
{
    if (changes->phase == ABUT_PROPOSED)
        check_models(component, changes->added_models, changes->added_model_count);
    return true;
}

static const abut_attribute discrete_attributes[] = {
    ABUT_WITHOUT_EFFECT("alarmDistance", "0", "this method finds only shapes that touch; use NewProximityIntersection"),
    ABUT_WITHOUT_EFFECT("contactDistance", "0", "this method keeps no gap; use NewProximityIntersection"),
    {0},
};

static const abut_attribute min_proximity_attributes[] = {
    ABUT_INCLUDE(abut_method_attributes, method, common),
    {"useSphereTriangle", ABUT_FIELD(method, sphere_mesh), "1", NULL,
     "Test spheres against points, lines and triangles"},
    {"usePointPoint", ABUT_FIELD(method, point_point), "1", NULL, "Test points against points"},
    {"useLinePoint", ABUT_FIELD(method, line_point), "1", NULL, "Test lines against points"},
    {"useLineLine", ABUT_FIELD(method, line_line), "1", NULL, "Test lines against lines"},
    {"useSurfaceNormals", ABUT_FIELD(method, face_normals), "0", NULL,
     "A triangle pushes a point to its front, from either side"},
    {0},
};

static const abut_attribute new_proximity_attributes[] = {
    ABUT_INCLUDE(abut_method_attributes, method, common),
    {"useLineLine", ABUT_FIELD(method, edges_of_triangles), "0", NULL,
     "Also test the sides of triangles against lines and each other"},
    {0},
};

static const abut_attribute local_min_distance_attributes[] = {
    ABUT_INCLUDE(abut_method_attributes, method, common),
    {"filterIntersection", ABUT_FIELD(method, filter), "1", NULL,
     "Keep only the contacts within each element's normal cone"},
    {"angleCone", ABUT_FIELD(method, angle_cone), "0", NULL, "Widens every cone, by the sine of an angle"},
    {"coneFactor", ABUT_FIELD(method, cone_factor), "0.5", NULL,
     "Widens a cone in proportion to how sharp its corner is"},
    {"useLMDFilters", ABUT_FIELD(method, other_filter), "0", NULL, "1 turns the filter off, as it does in SOFA"},
    {0},
};

#define METHOD(table) \
    .interface_id = ABUT_METHOD_ID, .self_size = sizeof(method), .attributes = (table), .init = init, \
    .finish = finish, .changed = changed

static const abut_component_type types[LOCAL_MIN_DISTANCE + 1] = {
    [DISCRETE] = {.name = "DiscreteIntersection",
                  .help = "Finds only shapes that touch or overlap",
                  METHOD(discrete_attributes),
                  .flags = ABUT_DEFAULT},
    [MIN_PROXIMITY] = {.name = "MinProximityIntersection",
                       .help = "Finds near shapes; a mesh needs triangle, line and point models",
                       METHOD(min_proximity_attributes)},
    [NEW_PROXIMITY] = {.name = "NewProximityIntersection",
                       .help = "Finds near shapes; a mesh needs only a triangle model",
                       METHOD(new_proximity_attributes)},
    [LOCAL_MIN_DISTANCE] =
        {.name = "LocalMinDistance",
         .help =
             "As MinProximityIntersection, but keeps only the local minima of the distance; suits constraint solvers",
         METHOD(local_min_distance_attributes)},
};

#define SWITCH(flag) \
    static bool tests_##flag(const abut_method *common) \
    { \
        const method *options = abut_method_root(common); \
        return options->kind != MIN_PROXIMITY || options->flag; \
    }

SWITCH(sphere_mesh)
SWITCH(point_point)
SWITCH(line_point)
SWITCH(line_line)

#define BY_DISCRETE "DiscreteIntersection "
#define BY_MIN "MinProximityIntersection "
#define BY_NEW "NewProximityIntersection "
#define BY_LOCAL "LocalMinDistance "
#define BY_ALL BY_DISCRETE BY_MIN BY_NEW BY_LOCAL

static const abut_intersector intersectors[] = {
    {"Sphere", "Sphere", ball_ball, "centres", .methods = BY_ALL, .plain_balls = true},
    {"Sphere", "Point", ball_ball, "centres", BY_ALL, .enabled = tests_sphere_mesh},
    {"Point", "Point", ball_ball, "centres", BY_ALL, .enabled = tests_point_point},
    {"Line", "Sphere", line_ball, "nearest point", .methods = BY_DISCRETE BY_NEW},
    {"Line", "Sphere", line_ball, "between the ends", BY_MIN BY_LOCAL, .enabled = tests_sphere_mesh},
    {"Line", "Point", line_ball, "nearest point", BY_DISCRETE BY_MIN BY_NEW, .enabled = tests_line_point},
    {"Line", "Point", line_ball, "between the ends", .methods = BY_LOCAL},
    {"Line", "Line", line_line, "nearest point", .methods = BY_DISCRETE},
    {"Line", "Line", line_line, "between the ends", BY_MIN BY_NEW BY_LOCAL, .enabled = tests_line_line},
    {"Triangle", "Sphere", triangle_ball, "nearest point", .methods = BY_DISCRETE BY_NEW},
    {"Triangle", "Sphere", triangle_ball, "face only", BY_MIN BY_LOCAL, .enabled = tests_sphere_mesh},
    {"Triangle", "Point", triangle_ball, "nearest point", .methods = BY_DISCRETE BY_NEW},
    {"Triangle", "Point", triangle_ball, "face only", .methods = BY_MIN BY_LOCAL},
    {"Triangle", "Line", triangle_pierced, "piercing", .methods = BY_DISCRETE},
    {"Triangle", "Line", triangle_line, "owned features", .methods = BY_NEW},
    {"Triangle", "Line", NULL, "ignored", .methods = BY_MIN BY_LOCAL},
    {"Triangle", "Triangle", triangle_crossed, "exact crossing", .methods = BY_DISCRETE},
    {"Triangle", "Triangle", triangle_triangle, "owned features", .methods = BY_NEW},
    {"Triangle", "Triangle", NULL, "ignored", .methods = BY_MIN BY_LOCAL},
    {"*", "*", abut_convex_collide_all, .help = "convex manifold", .cache_size = ABUT_CONVEX_CACHE, .steady = true},
    {0},
};

ABUT_PLUGIN("intersection", ABUT_COMPONENTS(&types[0], &types[1], &types[2], &types[3]), .intersectors = intersectors);
