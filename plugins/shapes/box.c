/* A box on each frame. */
#include "shapes.h"

typedef struct box_model {
    abut_model model;
    double extent;
    abut_points extents;
} box_model;

static const abut_attribute attributes[] = {
    {"extents", ABUT_FIELD(box_model, extents), NULL, "m", "Three half sizes for each box",
     .flags = ABUT_EACH | ABUT_NOT_NEGATIVE},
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

static uint32_t face(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners)
{
    const uint32_t axis = abut_max_axis(abut_vec_abs(direction));
    const double sign = copysign(1, abut_along(direction, axis));
    const abut_vec3 half = model->half[element];
    for (uint32_t k = 0; k < 4; k++)
        corners[k] = abut_times(half, abut_vec_from(axis, sign, k == 0 || k == 3 ? 1 : -1, k < 2 ? 1 : -1));
    /* The side faces of a box with no thickness are edges. */
    const bool has_first = abut_along(half, (axis + 1) % 3) > 0, has_second = abut_along(half, (axis + 2) % 3) > 0;
    if (has_first && has_second)
        return 4;
    corners[1] = corners[2];
    return has_first || has_second ? 2 : 1;
}

void box_bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (uint32_t i = (uint32_t)begin; i < end; i++)
        boxes[i] = abut_box_rotated(model->state->x[i], abut_mat_rotation(model->state->q[i]), abut_zero(),
                                    model->half[i], margin + abut_model_radius(model, i));
}

double box_distance(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal)
{
    const abut_vec3 heights = abut_sub(abut_vec_abs(point), model->half[element]),
                    beyond = abut_vec_max(heights, abut_zero());
    const uint32_t axis = abut_max_axis(heights);
    const abut_vec3 axis_dir = abut_unit_or(beyond, abut_vec_from(axis, 1, 0, 0));
    *normal = abut_vec(copysign(axis_dir.x, point.x), copysign(axis_dir.y, point.y), copysign(axis_dir.z, point.z));
    return abut_dot(heights, axis_dir);
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    const abut_vec3 half = model->half[element];
    const double volume = 8 * half.x * half.y * half.z;
    return abut_bulk_symmetric(volume, abut_scale(volume / 3, abut_times(half, half)));
}

/* The cube from -1 to 1. Side 3 v + k leaves vertex v along axis k. */
static const abut_vec3 cube_vertices[] = {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, -1},
                                          {-1, -1, 1},  {1, -1, 1},  {-1, 1, 1},  {1, 1, 1}};
static const uint32_t cube_leaving[] = {0, 3, 6, 9, 12, 15, 18, 21, 24};
static const abut_half_edge cube_sides[] = {
    {0, 1, 2, 3, 5, {1, 0, 0}},    {0, 2, 4, 7, 6, {0, 1, 0}},    {0, 4, 0, 14, 13, {0, 0, 1}},
    {1, 0, 4, 0, 1, {-1, 0, 0}},   {1, 3, 1, 10, 11, {0, 1, 0}},  {1, 5, 2, 17, 15, {0, 0, 1}},
    {2, 3, 4, 9, 10, {1, 0, 0}},   {2, 0, 0, 1, 2, {0, -1, 0}},   {2, 6, 3, 20, 18, {0, 0, 1}},
    {3, 2, 3, 6, 8, {-1, 0, 0}},   {3, 1, 4, 4, 3, {0, -1, 0}},   {3, 7, 1, 23, 22, {0, 0, 1}},
    {4, 5, 5, 15, 16, {1, 0, 0}},  {4, 6, 0, 19, 20, {0, 1, 0}},  {4, 0, 2, 2, 0, {0, 0, -1}},
    {5, 4, 2, 12, 14, {-1, 0, 0}}, {5, 7, 5, 22, 21, {0, 1, 0}},  {5, 1, 1, 5, 4, {0, 0, -1}},
    {6, 7, 3, 21, 23, {1, 0, 0}},  {6, 4, 5, 13, 12, {0, -1, 0}}, {6, 2, 0, 8, 7, {0, 0, -1}},
    {7, 6, 5, 18, 19, {-1, 0, 0}}, {7, 5, 1, 16, 17, {0, -1, 0}}, {7, 3, 3, 11, 9, {0, 0, -1}},
};
static const abut_vec3 cube_normals[] = {{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}};
static const uint32_t cube_first_side[] = {2, 4, 0, 8, 1, 12};

static const abut_polyhedron *polyhedron(const abut_model *model, uint32_t element, abut_vec3 *stretch)
{
    static const abut_polyhedron cube = {8, 6, cube_vertices, cube_leaving, cube_sides, cube_normals, cube_first_side};
    *stretch = model->half[element];
    return stretch->x > 0 && stretch->y > 0 && stretch->z > 0 ? &cube : NULL;
}

static const abut_shape shape = {sizeof(abut_shape),      "OBB",         .support = support, .face = face,
                                 .bounds = box_bounds,    .alike = true, .bulk = bulk,       .polyhedron = polyhedron,
                                 .distance = box_distance};

const abut_component_type box_type = {
    .name = "OBBCollisionModel",
    .help = "A box on each frame",
    .old_names = "OBB OBBModel TOBBModel",
    SOLID_MODEL(box_model),
    .example = "extents=0.8 0.5 0.3",
};
