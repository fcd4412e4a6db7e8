/* A cylinder on each frame. */
#include "cylinder.h"

static const abut_attribute attributes[] = {
    {"defaultRadius", ABUT_FIELD(cylinders, radius), "0.5", "m", "For each cylinder that `radii` leaves out",
     .flags = ABUT_NOT_NEGATIVE},
    {"radii", ABUT_FIELD(cylinders, radii), NULL, "m", "One for each cylinder", .flags = ABUT_EACH | ABUT_NOT_NEGATIVE},
    {"defaultHeight", ABUT_FIELD(cylinders, height), "2", "m", "For each cylinder that `heights` leaves out",
     .flags = ABUT_NOT_NEGATIVE, .aliases = "dafaultHeight"},
    {"heights", ABUT_FIELD(cylinders, heights), NULL, "m", "One for each cylinder",
     .flags = ABUT_EACH | ABUT_NOT_NEGATIVE},
    {"defaultLocalAxis", ABUT_FIELD(cylinders, axis), "0 1 0", NULL, "The direction of the axis in each frame"},
    ABUT_INCLUDE(abut_model_attributes, cylinders, model),
    {0},
};

static bool finish(abut_component *component)
{
    cylinders *self = component->self;
    if (!abut_model_start(component, true))
        return false;
    abut_model_list(&self->model, "radii", self->radius);
    abut_model_list(&self->model, "heights", self->height);
    self->axis = abut_unit(self->axis);
    const abut_vec3 u = abut_perpendicular(self->axis), v = abut_cross(self->axis, u);
    for (uint32_t k = 0; k < ABUT_FACE_CORNERS; k++) {
        const double angle = 2 * ABUT_PI * k / ABUT_FACE_CORNERS;
        self->rim[k] = abut_madd(abut_scale(cos(angle), u), sin(angle), v);
    }
    return abut_square(self->axis) > 0 ||
           abut_error(component, "defaultLocalAxis", "the axis is zero; give it a direction");
}

static abut_vec3 support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    return cylinder_support(cylinder_of(model, element), direction);
}

/* A line along the side, or a polygon inscribed in the cap. */
static uint32_t face(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners)
{
    const cylinder solid = cylinder_of(model, element);
    const double along = abut_dot(direction, solid.axis);
    if (2 * along * along < abut_square(direction)) {
        const abut_vec3 rim = rim_point(solid, direction);
        corners[0] = abut_madd(rim, -solid.half, solid.axis);
        corners[1] = abut_madd(rim, solid.half, solid.axis);
        return 2;
    }
    const abut_vec3 centre = cap_centre(solid, direction);
    for (uint32_t k = 0; k < ABUT_FACE_CORNERS; k++)
        corners[k] = abut_madd(centre, solid.radius, ((const cylinders *)model)->rim[k]);
    return ABUT_FACE_CORNERS;
}

static double distance(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal)
{
    const cylinder solid = cylinder_of(model, element);
    const abut_vec3 up = abut_scale(copysign(1, abut_dot(point, solid.axis)), solid.axis),
                    out = abut_unit_or(rim_point((cylinder){solid.axis, 1}, point), abut_perpendicular(solid.axis));
    const double above = abut_dot(point, up) - solid.half, beside = abut_dot(point, out) - solid.radius;
    *normal = abut_unit_or(abut_madd(abut_scale(abut_max(above, 0), up), abut_max(beside, 0), out),
                           above > beside ? up : out);
    return above * abut_dot(*normal, up) + beside * abut_dot(*normal, out);
}

static void surface(const abut_model *model, uint32_t element, abut_surface *mesh)
{
    abut_surface_sample(model, element, ((const cylinders *)model)->axis, mesh);
}

abut_bulk cylinder_bulk(abut_vec3 axis, double radius, double height)
{
    const double volume = ABUT_PI * radius * radius * height, along = volume * radius * radius / 2;
    const double across = along / 2 + volume * height * height / 12;
    return (abut_bulk){volume, abut_zero(),
                       abut_mat_madd(abut_mat_uniform(across), along - across, abut_mat_outer(axis, axis))};
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    const cylinders *self = (const cylinders *)model;
    return cylinder_bulk(self->axis, self->radii.at[element], self->heights.at[element]);
}

static const abut_shape shape = {sizeof(abut_shape), "Cylinder",   .support = support,  .face = face,
                                 .surface = surface, .bulk = bulk, .distance = distance};

const abut_component_type cylinder_type = {
    .name = "CylinderCollisionModel",
    .help = "A cylinder on each frame",
    .old_names = "Cylinder CylinderModel TCylinderModel",
    SOLID_MODEL(cylinders),
    .example = "radii=0.6&heights=0.9",
};
