/* A convex shape needs only its support function, and then meets every other. This is a cone about the y axis. */
#include <abut/abut.h>

typedef struct cone {
    abut_model model;
    double radius, height;
} cone;

static const abut_attribute attributes[] = {
    {"radius", ABUT_FIELD(cone, radius), "0.5", "m", "Of the base", .flags = ABUT_POSITIVE},
    {"height", ABUT_FIELD(cone, height), "1", "m", "From the base to the tip", .flags = ABUT_POSITIVE},
    ABUT_INCLUDE(abut_model_attributes, cone, model),
    {0},
};

/* The point that lies furthest along a direction of any length, in the axes of the element's frame. */
static abut_vec3 support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    const cone *self = (const cone *)model;
    (void)element; /* all of this model's are alike */
    const abut_vec3 outwards = abut_unit(abut_vec(direction.x, 0, direction.z));
    const abut_vec3 tip = {0, self->height / 2, 0}, rim = abut_madd(abut_neg(tip), self->radius, outwards);
    return abut_dot(tip, direction) > abut_dot(rim, direction) ? tip : rim;
}

static bool finish(abut_component *component)
{
    return abut_model_start(component, true); /* one element on each rigid frame */
}

static const abut_component_type type = {
    .name = "StarterCollisionModel",
    .help = "A cone on each frame",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &(const abut_shape){.size = sizeof(abut_shape), .name = "Starter", .support = support, .alike = true},
    .self_size = sizeof(cone),
    .attributes = attributes,
    .finish = finish,
};

ABUT_PLUGIN("starter", ABUT_COMPONENTS(&type));
