/* CircleCollisionModel and PolygonCollisionModel. */
#include "planar.h"

typedef struct circles {
    abut_model model;
    double radius;
    abut_reals radii;
} circles;

static bool start(abut_component *component, bool rigid, const char *alternative)
{
    const abut_model *model = component->self;
    return abut_model_start(component, rigid) &&
           (model->state->planar ||
            abut_error(component, NULL,
                       "it lies in the plane, but %s is in space; give that template=\"Rigid2d\", or use %s",
                       abut_path(model->state->component), alternative));
}

static bool circle_finish(abut_component *component)
{
    circles *self = component->self;
    if (!start(component, false, "a SphereCollisionModel"))
        return false;
    self->model.radius = abut_model_list(&self->model, "listRadius", self->radius);
    return true;
}

static abut_vec3 circle_support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    (void)direction;
    return model->state->rigid ? abut_zero() : model->state->x[element];
}

static void circle_bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (size_t i = begin; i < end; i++)
        boxes[i] = abut_box_make(model->state->x[i], model->state->x[i], margin + model->radius[i]);
}

/* Planar bodies rotate only about z, so the same moment serves for every axis. */
static abut_bulk planar_props(double area, vec2 centroid, double moment)
{
    return (abut_bulk){area, vec3_of(centroid), abut_mat_uniform(moment)};
}

static abut_bulk circle_props(const abut_model *model, uint32_t element)
{
    const double r2 = model->radius[element] * model->radius[element];
    return planar_props(ABUT_PI * r2, vec2_of(circle_support(model, element, abut_zero())), ABUT_PI * r2 * r2 / 2);
}

static const abut_attribute circle_attributes[] = {
    {"radius", ABUT_FIELD(circles, radius), "1", "m", "For each circle that listRadius leaves out",
     .flags = ABUT_POSITIVE},
    {"listRadius", ABUT_FIELD(circles, radii), NULL, "m", "One radius for each circle",
     .flags = ABUT_EACH | ABUT_POSITIVE},
    ABUT_INCLUDE(abut_model_attributes, circles, model),
    {0},
};

static const abut_shape circle_shape = {
    sizeof(abut_shape),   "Circle",      .support = circle_support, .bounds = circle_bounds, .surface = circle_surface,
    .bulk = circle_props, .planar = true};

const abut_component_type circle_type = {
    .name = "CircleCollisionModel",
    .help = "A disc on each planar particle or frame",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &circle_shape,
    .self_size = sizeof(circles),
    .attributes = circle_attributes,
    .finish = circle_finish,
    .flags = ABUT_TEAMWORK,
    .example = "radius=0.6",
};

static bool polygon_init(abut_component *component)
{
    polygons *self = component->self;
    const size_t given = self->points.count / 2;
    if (self->corners.count == 0)
        ABUT_PUSH(self->corners, (uint32_t)given);
    size_t total = 0;
    for (size_t k = 0; k < self->corners.count; k++)
        total += self->corners.at[k];
    if (total != given)
        return abut_error(component, "corners",
                          "corners adds up to %zu, but points has %zu x y pairs; give the number of corners of each "
                          "outline in points",
                          total, given);
    self->shapes = ABUT_NEW(outline, self->corners.count);
    self->zones = ABUT_NEW(zones, self->corners.count);
    const double *points = self->points.at;
    for (size_t k = 0; k < self->corners.count; points += 2 * (size_t)self->corners.at[k++]) {
        const char *fault = outline_make(points, self->corners.at[k], &self->shapes[k]);
        if (fault)
            return self->corners.count == 1 ? abut_error(component, "points", "the outline %s", fault)
                                            : abut_error(component, "points", "outline %zu %s", k, fault);
        zones_make(&self->shapes[k], &self->zones[k]);
    }
    return true;
}

static bool polygon_finish(abut_component *component)
{
    polygons *self = component->self;
    return start(component, true, "a shape in space") &&
           abut_choose_kinds(component, self->model.state, self->corners.count);
}

static void polygon_bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (size_t i = begin; i < end; i++)
        boxes[i] = box_of(outline_bounds(outline_of(model, i), pose_of(model->state, i)), margin);
}

/* Sums over the signed triangles that each side makes with a point near the middle. */
static abut_bulk polygon_props(const abut_model *model, uint32_t element)
{
    const outline *shape = outline_of(model, element);
    double area = 0, second = 0;
    vec2 first = {0};
    for (uint32_t k = 0; k < shape->count; k++) {
        const vec2 a = shape->corners[k].at - shape->bounds.centre,
                   b = shape->corners[after(shape, k)].at - shape->bounds.centre;
        const double part = cross(a, b) / 2;
        area += part;
        first += part / 3 * (a + b);
        second += part / 6 * (dot(a, a) + dot(a, b) + dot(b, b));
    }
    return planar_props(area, shape->bounds.centre + first / area, second - dot(first, first) / area);
}

/* The signed distance itself. It is not the shape's `distance`, which would make rays take the polygon for a solid. */
static double polygon_clearance(const abut_model *model, uint32_t element, abut_vec3 point)
{
    const outline *shape = outline_of(model, element);
    const size_t mark = abut_scratch_mark();
    uint32_t *sides = ABUT_SCRATCH(uint32_t, shape->count);
    const vec2 at = vec2_of(point);
    const double distance = norm(at - nearest_on(&shape->corners[outline_nearest(shape, at, NULL, NULL, sides)], at));
    const bool inside = outline_contains(shape, at, sides);
    abut_scratch_release(mark);
    return inside ? -distance : distance;
}

static const abut_attribute polygon_attributes[] = {
    {"points", ABUT_FIELD(polygons, points), NULL, "m",
     "x y of each corner in the frame's axes, in order either way round; one outline after another",
     .flags = ABUT_SHARED, .width = 2},
    {"corners", ABUT_FIELD(polygons, corners), NULL, NULL,
     "The number of corners of each outline; by default points is one outline", .flags = ABUT_SHARED},
    {"outlines", ABUT_FIELD(polygons, outlines), NULL, NULL,
     "For each frame, which outline it has, from 0; by default the frames take them in turn",
     .flags = ABUT_EACH | ABUT_SHARED},
    ABUT_INCLUDE(abut_model_attributes, polygons, model),
    {0},
};

static const abut_shape polygon_shape = {
    sizeof(abut_shape),    "Polygon",      .bounds = polygon_bounds,      .surface = polygon_surface,
    .bulk = polygon_props, .planar = true, .clearance = polygon_clearance};

const abut_component_type polygon_type = {
    .name = "PolygonCollisionModel",
    .help = "A polygon, convex or not, on each planar frame",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &polygon_shape,
    .self_size = sizeof(polygons),
    .attributes = polygon_attributes,
    .init = polygon_init,
    .finish = polygon_finish,
    .flags = ABUT_TEAMWORK,
    .example = "points=-0.6 -0.5 0.8 -0.5 0.8 0.1 0.1 0.1 0.1 0.7 -0.6 0.7",
};
