/* A sphere on each particle or frame. */
#include "shapes.h"

typedef struct spheres {
    abut_model model;
    double radius;
    abut_reals radii;
} spheres;

static const abut_attribute attributes[] = {
    {"radius", ABUT_FIELD(spheres, radius), "1", "m", "For each sphere that listRadius leaves out",
     .flags = ABUT_NOT_NEGATIVE},
    {"listRadius", ABUT_FIELD(spheres, radii), NULL, "m", "One radius for each sphere",
     .flags = ABUT_EACH | ABUT_NOT_NEGATIVE},
    ABUT_INCLUDE(abut_model_attributes, spheres, model),
    {0},
};

static bool finish(abut_component *component)
{
    spheres *self = component->self;
    if (!abut_model_start(component, component->type == &rigid_sphere_type))
        return false;
    self->model.radius = abut_model_list(&self->model, "listRadius", self->radius);
    return true;
}

abut_bulk ball_bulk(abut_vec3 centre, double radius)
{
    const double volume = 4 * ABUT_PI / 3 * radius * radius * radius;
    return (abut_bulk){volume, centre, abut_mat_uniform(0.4 * volume * radius * radius)};
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    return ball_bulk(simplex_support(model, element, abut_zero()), model->radius[element]);
}

static const abut_shape shape = {sizeof(abut_shape),          "Sphere",      .support = simplex_support,
                                 .bounds = simplex_bounds,    .alike = true, .bulk = bulk,
                                 .distance = simplex_distance};

const abut_component_type sphere_type = {
    .name = "SphereCollisionModel",
    .help = "A sphere on each particle or frame",
    .old_names = "Sphere SphereModel TSphereModel",
    SOLID_MODEL(spheres),
    .example = "radius=0.6",
};

const abut_component_type rigid_sphere_type = {
    .name = "RigidSphereModel",
    .help = "A SphereCollisionModel that must be on frames",
    .aliases = "RigidSphereCollisionModel RigidSphere",
    SOLID_MODEL(spheres),
};
