#include "shapes.h"

typedef struct box_model {
    abut_model model;
    double extent;
    abut_points extents;
} box_model;

static const abut_attribute attributes[] = {
    {"extents", ABUT_FIELD(box_model, extents), NULL, "m", "Three half sizes for each box", .flags = ABUT_NOT_NEGATIVE},
    {"defaultExtent", ABUT_FIELD(box_model, extent), "1", "m", "The half size of each box that `extents` leaves out",
     .flags = ABUT_NOT_NEGATIVE},
    ABUT_INCLUDE(abut_model_attributes, box_model, model),
    {0},
};

static bool finish(abut_component *component)
{
    box_model *self = component->self;
    if (!abut_model_start(component, true))
        return false;
    if (self->extents.count > self->model.count)
        abut_warn(component, "extents",
                  "extents describes %zu boxes on %zu frames, so the rest have no effect; remove them",
                  self->extents.count, self->model.count);
    while (self->extents.count < self->model.count)
        ABUT_PUSH(self->extents, abut_vec(self->extent, self->extent, self->extent));
    self->model.half = self->extents.at;
    return true;
}

static abut_vec3 support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    const abut_vec3 half = model->half[element];
    return abut_vec(copysign(half.x, direction.x), copysign(half.y, direction.y), copysign(half.z, direction.z));
}

static abut_vec3 magnitudes(abut_vec3 v)
{
    return abut_vec(fabs(v.x), fabs(v.y), fabs(v.z));
}

static uint32_t face(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners)
{
    const abut_vec3 size = magnitudes(direction);
    const uint32_t axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
    for (uint32_t k = 0; k < 4; k++) {
        double signs[3];
        signs[axis] = copysign(1, abut_along(direction, axis));
        signs[(axis + 1) % 3] = k == 0 || k == 3 ? 1 : -1;
        signs[(axis + 2) % 3] = k < 2 ? 1 : -1;
        corners[k] = abut_times(model->half[element], abut_vec(signs[0], signs[1], signs[2]));
    }
    return 4;
}

void box_bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        const abut_mat3 axes = abut_mat_rotation(model->state->q[i]);
        const abut_vec3 reach =
            abut_apply(abut_mat_columns(magnitudes(axes.x), magnitudes(axes.y), magnitudes(axes.z)), model->half[i]);
        const abut_vec3 centre = model->state->x[i];
        boxes[i] =
            abut_box_make(abut_sub(centre, reach), abut_add(centre, reach), margin + abut_model_radius(model, i));
    }
}

static const abut_shape shape = {sizeof(abut_shape),   "OBB",        .support = support, .face = face,
                                 .bounds = box_bounds, .alike = true};

const abut_component_type box_type = {
    .name = "OBBCollisionModel",
    .help = "A box on each frame",
    .old_names = "OBB OBBModel TOBBModel",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &shape,
    .self_size = sizeof(box_model),
    .attributes = attributes,
    .quiet = MODEL_QUIET,
    .finish = finish,
};
