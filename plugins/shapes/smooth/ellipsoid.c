/* An ellipsoid on each frame. */
#include "smooth.h"

enum { MAX_ITERATIONS = 200 };

bool smooth_start(abut_component *component)
{
    smooth_model *self = component->self;
    const double *radii = abut_model_start(component, true) ? abut_model_each(&self->model, "radii", 3) : NULL;
    if (!radii)
        return false;
    abut_vec3 *half = ABUT_NEW(abut_vec3, self->model.count);
    for (size_t i = 0; i < self->model.count; i++) {
        half[i] = abut_vec(radii[3 * i], radii[3 * i + 1], radii[3 * i + 2]);
        const double min = abut_min_coordinate(half[i]), max = abut_max_coordinate(half[i]);
        if (max > MAX_RATIO * min || max > 1e15 || min < 1e-15)
            return abut_error(
                component, "radii",
                "element %zu has radii from %g to %g; keep them between 1e-15 and 1e15, and within a factor of %g", i,
                min, max, MAX_RATIO);
    }
    self->model.half = half;
    return true;
}

/* The nearest point is r^2 y / (t + r^2) on each axis, for the one t > -min(r)^2 that puts it on the surface (Eberly).
 * The equation for t is that of a trust region, and Newton's method rises to its root (More and Sorensen). */
double ellipsoid_distance(abut_vec3 radii, abut_vec3 point, abut_vec3 *normal)
{
    const double min = abut_min_coordinate(radii), tiny = 1e-30 * min;
    const abut_vec3 y = abut_vec_max(abut_vec_abs(point), abut_vec(tiny, tiny, tiny)), ry = abut_times(radii, y);
    const abut_vec3 shifts =
        abut_times(abut_madd(radii, -min, abut_vec(1, 1, 1)), abut_madd(radii, min, abut_vec(1, 1, 1)));
    double t = abut_max(abut_max_coordinate(abut_sub(ry, shifts)), abut_length(ry) - abut_max_coordinate(shifts));
    abut_vec3 inverse = {0, 0, 0};
    for (uint32_t k = 0; k < MAX_ITERATIONS; k++) {
        inverse = abut_vec(1 / (t + shifts.x), 1 / (t + shifts.y), 1 / (t + shifts.z));
        const abut_vec3 on = abut_times(ry, inverse);
        const double square = abut_square(on), over = sqrt(square) - 1;
        if (over < 1e-15)
            break;
        t += over * square / abut_dot(abut_times(on, on), inverse);
    }
    const abut_vec3 unit = abut_unit(abut_times(y, inverse));
    *normal = abut_vec(copysign(unit.x, point.x), copysign(unit.y, point.y), copysign(unit.z, point.z));
    return abut_dot(unit, y) - abut_length(abut_times(radii, unit));
}

static abut_vec3 support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    const abut_vec3 radii = model->half[element];
    return abut_times(radii, abut_unit_or(abut_times(radii, direction), abut_vec(1, 0, 0)));
}

static void bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        const abut_mat3 rows = abut_mat_transpose(ellipsoid_of(model, i).arms);
        const abut_vec3 reach = {abut_length(rows.x), abut_length(rows.y), abut_length(rows.z)};
        boxes[i] = abut_box_make(abut_sub(model->state->x[i], reach), abut_add(model->state->x[i], reach), margin);
    }
}

/* A stretched ball. */
static void surface(const abut_model *model, uint32_t element, abut_surface *mesh)
{
    abut_surface_cube(mesh, 10);
    for (size_t k = 0; k < mesh->points.count; k++)
        mesh->points.at[k] = abut_times(model->half[element], abut_unit(mesh->points.at[k]));
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    const abut_vec3 radii = model->half[element];
    const double volume = 4 * ABUT_PI / 3 * radii.x * radii.y * radii.z;
    return abut_bulk_symmetric(volume, abut_scale(volume / 5, abut_times(radii, radii)));
}

static double distance(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal)
{
    return ellipsoid_distance(model->half[element], point, normal);
}

static const abut_attribute attributes[] = {
    {"radii", ABUT_FIELD(smooth_model, radii), "1 1 1", "m", "Along x, y and z: once for all, or for each frame",
     .flags = ABUT_EACH | ABUT_POSITIVE},
    ABUT_INCLUDE(abut_model_attributes, smooth_model, model),
    {0},
};

static const abut_shape shape = {sizeof(abut_shape), "Ellipsoid",   .support = support, .bounds = bounds,
                                 .surface = surface, .alike = true, .bulk = bulk,       .distance = distance};

const abut_component_type ellipsoid_type = {
    .name = "EllipsoidCollisionModel",
    .help = "An ellipsoid on each frame",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &shape,
    .self_size = sizeof(smooth_model),
    .attributes = attributes,
    .finish = smooth_start,
    .flags = ABUT_TEAMWORK,
    .example = "radii=0.9 0.6 0.4",
};
