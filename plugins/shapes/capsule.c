/* A capsule lies along the y axis of a frame, or along an edge between two particles. */
#include "shapes.h"

typedef struct capsules {
    abut_model model;
    double radius, height;
    abut_reals radii, heights;
    abut_component *topology;
} capsules;

static const abut_attribute attributes[] = {
    {"defaultRadius", ABUT_FIELD(capsules, radius), "0.5", "m", "For each capsule that `radii` leaves out",
     .flags = ABUT_NOT_NEGATIVE},
    {"radii", ABUT_FIELD(capsules, radii), NULL, "m", "One for each capsule", .flags = ABUT_EACH | ABUT_NOT_NEGATIVE,
     .aliases = "listCapsuleRadii"},
    {"defaultHeight", ABUT_FIELD(capsules, height), "2", "m", "On frames, the length between the centres of the caps",
     .flags = ABUT_NOT_NEGATIVE, .aliases = "dafaultHeight"},
    {"heights", ABUT_FIELD(capsules, heights), NULL, "m", "On frames, one for each capsule",
     .flags = ABUT_EACH | ABUT_NOT_NEGATIVE},
    {"topology", ABUT_FIELD(capsules, topology), NULL, NULL, "On particles, the topology; by default the nearest",
     .choices = ABUT_TOPOLOGY_ID},
    ABUT_INCLUDE(abut_model_attributes, capsules, model),
    {0},
};

static bool finish(abut_component *component)
{
    capsules *self = component->self;
    abut_model *model = &self->model;
    if (!abut_model_start(component, false) || (!model->state->rigid && !simplex_use_edges(model, self->topology)))
        return false;
    model->radius = abut_model_list(model, "radii", self->radius);
    if (!model->state->rigid) {
        if (abut_is_set(component, "heights") || abut_is_set(component, "defaultHeight"))
            abut_warn(component, NULL, "a height has no effect on particles, whose edges give the lengths; remove it");
        return true;
    }
    const double *heights = abut_model_list(model, "heights", self->height);
    abut_vec3 *half = ABUT_NEW(abut_vec3, model->count);
    for (size_t i = 0; i < model->count; i++)
        half[i].y = heights[i] / 2;
    model->half = half;
    return true;
}

static abut_vec3 support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    return model->half ? abut_scale(direction.y < 0 ? -1 : 1, model->half[element])
                       : simplex_support(model, element, direction);
}

static uint32_t face(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners)
{
    if (!model->half)
        return simplex_face(model, element, direction, corners);
    corners[0] = abut_neg(model->half[element]);
    corners[1] = model->half[element];
    return 2;
}

static void bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    (model->half ? box_bounds : simplex_bounds)(model, begin, end, margin, boxes);
}

static double distance(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal)
{
    return (model->half ? box_distance : simplex_distance)(model, element, point, normal);
}

/* Sums a cylinder and two hemispheres, whose centroids are 3/8 of the radius beyond its ends. */
static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    abut_vec3 ends[ABUT_FACE_CORNERS] = {0};
    face(model, element, abut_zero(), ends);
    const abut_vec3 axis = abut_unit(abut_sub(ends[1], ends[0]));
    const double radius = model->radius[element], height = abut_distance(ends[0], ends[1]);
    const abut_bulk ball = ball_bulk(abut_lerp(ends[0], ends[1], 0.5), radius),
                    tube = cylinder_bulk(axis, radius, height);
    const double moved = ball.volume * height * (height / 4 + 3 * radius / 8);
    return (abut_bulk){ball.volume + tube.volume, ball.centroid,
                       abut_mat_madd(abut_mat_madd(ball.inertia, 1, tube.inertia), moved, abut_point_inertia(axis))};
}

static const abut_shape shape = {sizeof(abut_shape), "Capsule",    .support = support,  .face = face,
                                 .bounds = bounds,   .bulk = bulk, .distance = distance};

const abut_component_type capsule_type = {
    .name = "CapsuleCollisionModel",
    .help = "A capsule along the y axis of each frame, or along each edge between particles",
    .old_names = "Capsule CapsuleModel TCapsuleModel RigidCapsule RigidCapsuleModel RigidCapsuleCollisionModel",
    SOLID_MODEL(capsules),
    .example = "defaultRadius=0.35",
};
