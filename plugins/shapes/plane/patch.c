/* Draws a half-space as a thin square that reaches well past the other models, clipped by the other planes. */
#include "plane.h"

/* In bounding radii of the other models. At this size a picture does not try to frame the square. */
#define REACH 3.0
#define THICKNESS 0.01

static abut_vec3 end_of(const float *coordinates)
{
    return abut_vec((double)coordinates[0], (double)coordinates[1], (double)coordinates[2]);
}

static abut_box box_of_others(abut_model *const *models, size_t count, bool absent_too)
{
    abut_box all = abut_box_empty();
    for (size_t m = 0; m < count; m++)
        for (uint32_t i = 0; i < models[m]->count && !models[m]->outwards; i++) {
            const abut_vec3 point = abut_model_point(models[m], i, 0);
            const abut_box box = abut_box_make(point, point, models[m]->typical_size / 2);
            if (absent_too || !abut_model_is_absent(models[m], i))
                all = abut_box_join(&all, &box);
        }
    double min[6];
    for (uint32_t axis = 0; axis < 3; axis++) {
        min[axis] = (double)all.low[axis];
        min[3 + axis] = -(double)all.high[axis];
    }
    abut_reduce(models[0]->component->scene, ABUT_MIN, min, ABUT_COUNT(min));
    for (uint32_t axis = 0; axis < 3; axis++) {
        all.low[axis] = (float)min[axis];
        all.high[axis] = (float)-min[3 + axis];
    }
    return all;
}

static ball around_others(abut_model *const *models, size_t count, abut_vec3 otherwise)
{
    abut_box all = box_of_others(models, count, false);
    if (all.low[0] > all.high[0])
        all = box_of_others(models, count, true);
    const double radius = abut_distance(end_of(all.low), end_of(all.high)) / 2;
    if (all.low[0] > all.high[0])
        return (ball){otherwise, 1};
    const abut_vec3 centre = abut_lerp(end_of(all.low), end_of(all.high), 0.5);
    return (ball){centre, radius > 1e-6 * abut_length(centre) ? radius : 1};
}

/* Keeps the part of a polygon that is in front of a plane, unless that is none of it. */
static void cut(abut_points *polygon, abut_vec3 point, abut_vec3 normal)
{
    abut_points kept = {0};
    ABUT_RESERVE(kept, 2 * polygon->count);
    kept.count = abut_polygon_cut(polygon->at, polygon->count, normal, abut_dot(point, normal), kept.at, kept.capacity);
    abut_free(kept.count > 2 ? polygon->at : kept.at);
    *polygon = kept.count > 2 ? kept : *polygon;
}

/* Turns the surface's points, a polygon, into a prism. */
static void thicken(abut_surface *surface, abut_vec3 depth)
{
    const uint32_t count = (uint32_t)surface->points.count;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t next = (k + 1) % count;
        ABUT_PUSH(surface->points, abut_add(surface->points.at[k], depth));
        abut_surface_add(surface, k, count + k, next);
        abut_surface_add(surface, next, count + k, count + next);
        if (k > 0 && next > 0) {
            abut_surface_add(surface, 0, k, next);
            abut_surface_add(surface, count, count + next, count + k);
        }
    }
}

static void keep_ball(void *data, size_t element, abut_cursor *row)
{
    const planes *self = data;
    ball unused = {0}, *patch = element < self->model.count ? &self->first_drawn[element] : &unused;
    abut_pass_vector(row, &patch->centre);
    abut_pass_real(row, &patch->radius);
}

void plane_keep(abut_component *component, abut_archive *archive)
{
    planes *self = component->self;
    abut_keep_rows(archive, "patches", 4, abut_rank(component->scene) == 0 ? self->model.count : 0, keep_ball, self);
}

/* A moving plane is cut where the scene has put it, so that a resumed run draws the same. */
static abut_vec3 first_normal(const abut_model *model, uint32_t element)
{
    return model->state->rigid ? abut_rotate(model->state->rest_q[element], model->outwards[element])
                               : model->outwards[element];
}

static abut_vec3 first_point(const abut_model *model, uint32_t element)
{
    return (model->state->rigid ? model->state->rest_x : model->state->x)[element];
}

void plane_patch(const abut_model *model, uint32_t element, abut_surface *surface)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(model->component->scene, &count);
    const abut_vec3 origin = first_point(model, element), normal = first_normal(model, element);
    ball *first = &((planes *)model->component->self)->first_drawn[element];
    *first = first->radius > 0 ? *first : around_others(models, count, origin);
    const ball others = *first;
    const double height = abut_dot(abut_sub(others.centre, origin), normal);
    const abut_vec3 middle = abut_madd(abut_sub(others.centre, origin), -height, normal);
    const abut_vec3 u = abut_scale(REACH * others.radius + 2 * fabs(height), abut_perpendicular(normal)),
                    v = abut_cross(normal, u);
    for (uint32_t k = 0; k < 4; k++)
        ABUT_PUSH(surface->points, abut_madd(abut_madd(middle, k == 0 || k == 3 ? 1 : -1, u), k < 2 ? 1 : -1, v));
    for (size_t m = 0; m < count; m++)
        for (uint32_t i = 0; i < models[m]->count && models[m]->outwards; i++)
            if (abut_length(abut_cross(first_normal(models[m], i), normal)) > 1e-6)
                cut(&surface->points, abut_sub(first_point(models[m], i), origin), first_normal(models[m], i));
    thicken(surface, abut_scale(-THICKNESS * others.radius, normal));
    for (size_t k = 0; k < surface->points.count && model->state->rigid; k++)
        surface->points.at[k] = abut_unrotate(model->state->rest_q[element], surface->points.at[k]);
}
