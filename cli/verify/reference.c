/* Gaps by slow means that ask no intersector: a search of all directions for convex elements, and else points all over
 * one surface against the other. */
#include "verify.h"

enum { ON_SPIRAL = DIRECTIONS - 6, NODES_ACROSS = 24 };

abut_vec3 reference_direction(uint32_t k)
{
    if (k >= ON_SPIRAL)
        return abut_vec_from(k % 3, k % 2 ? 1 : -1, 0, 0);
    const double z = 1 - (2.0 * k + 1) / ON_SPIRAL, angle = k * ABUT_PI * (3 - sqrt(5)), out = sqrt(1 - z * z);
    return abut_vec(out * cos(angle), out * sin(angle), z);
}

static bool is_concave(const abut_model *model)
{
    return !model->shape->support && !model->outwards;
}

sampling reference_prepare(const abut_model *model)
{
    sampling shape = {model};
    abut_box *boxes = ABUT_SCRATCH(abut_box, model->count), all = abut_box_empty();
    abut_model_bounds(model, boxes);
    for (size_t e = 0; e < model->count; e++)
        all = abut_box_join(&all, &boxes[e]);
    for (uint32_t k = 0; k < (model->shape->planar ? 2U : 3U) && !model->outwards; k++)
        shape.size = abut_max(shape.size, (double)(all.high[k] - all.low[k]) / 2);
    abut_surface surface = {0};
    if (is_concave(model) && model->shape->surface)
        model->shape->surface(model, 0, &surface);
    if (surface.triangles.count > 0) {
        shape.nodes = abut_nodes_make(&surface, 2 * shape.size / NODES_ACROSS);
        shape.bvh = abut_bvh_make(&surface);
    }
    return shape;
}

static abut_quat turn_of(const abut_model *model, uint32_t element)
{
    return model->state->rigid ? model->state->q[abut_model_vertex(model, element, 0)] : abut_quat_identity();
}

static double distance_from(const sampling *shape, uint32_t element, abut_vec3 point)
{
    const abut_model *model = shape->model;
    const abut_vec3 offset = abut_sub(point, abut_model_point(model, element, 0));
    if (model->outwards)
        return abut_dot(offset, model->outwards[element]);
    abut_vec3 normal;
    if (model->shape->support) {
        const abut_convex convex = abut_convex_make(model, element, point);
        return abut_convex_distance(&convex, abut_zero(), &normal) - convex.radius;
    }
    uint32_t item = 0;
    const abut_vec3 local = abut_unrotate(turn_of(model, element), offset);
    const double distance = abut_distance(local, abut_bvh_nearest(&shape->bvh, local, &item));
    return abut_bvh_contains(&shape->bvh, local) ? -distance : distance;
}

double reference_distance(const sampling *shape, abut_vec3 point)
{
    double least = HUGE_VAL;
    for (uint32_t e = 0; e < shape->model->count; e++)
        least = abut_min(least, distance_from(shape, e, point));
    return least;
}

static abut_vec3 furthest(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    const abut_convex convex = abut_convex_make(model, element, abut_zero());
    return abut_madd(abut_convex_support(&convex, direction), convex.radius, direction);
}

/* The least distance of one element's points from the other model, or the first that is below 0. A distance changes no
 * faster than the point moves.
 */
static double sample(const sampling *from, uint32_t element, const sampling *to, bool planar)
{
    const abut_model *model = from->model;
    const abut_bvh *nodes = &from->nodes.bvh;
    const size_t count = model->outwards ? 0 : is_concave(model) ? nodes->of.points.count : DIRECTIONS;
    double least = HUGE_VAL, last = -HUGE_VAL;
    abut_vec3 before = abut_zero();
    for (uint32_t k = 0; k < count && least > 0; k++) {
        abut_vec3 point = is_concave(model)
                              ? abut_add(abut_model_point(model, element, 0),
                                         abut_rotate(turn_of(model, element), nodes->of.points.at[nodes->order[k]]))
                              : furthest(model, element, reference_direction(k));
        point.z = planar ? 0 : point.z;
        if (last - abut_distance(point, before) > least)
            continue;
        last = reference_distance(to, point);
        before = point;
        least = abut_min(least, last);
    }
    return least;
}

static double convex_gap(const abut_model *a, uint32_t i, const abut_model *b, uint32_t j)
{
    const abut_vec3 origin = abut_model_point(a, i, 0);
    if (a->outwards)
        return abut_dot(abut_sub(furthest(b, j, abut_neg(a->outwards[i])), origin), a->outwards[i]);
    const abut_convex one = abut_convex_make(a, i, origin), other = abut_convex_make(b, j, origin);
    abut_separation found = {0};
    abut_convex_separate(&one, &other, HUGE_VAL, &found);
    return found.distance - one.radius - other.radius;
}

reference reference_gap(const sampling *a, const sampling *b)
{
    const abut_model *one = b->model->outwards ? b->model : a->model, *other = b->model->outwards ? a->model : b->model;
    const bool planar = one->shape->planar || other->shape->planar;
    reference result = {HUGE_VAL, is_concave(one) || is_concave(other)};
    result.whole =
        !result.sampled &&
        (one->outwards || (one->count == 1 && other->count == 1 && !one->shape->mesh && !other->shape->mesh));
    if ((is_concave(a->model) && !a->bvh.order) || (is_concave(b->model) && !b->bvh.order))
        return (reference){(double)NAN, true};
    for (uint32_t i = 0; i < one->count && !result.sampled; i++)
        for (uint32_t j = 0; j < other->count; j++)
            result.gap = abut_min(result.gap, convex_gap(one, i, other, j));
    for (uint32_t i = 0; i < a->model->count && result.sampled; i++)
        result.gap = abut_min(result.gap, sample(a, i, b, planar));
    for (uint32_t j = 0; j < b->model->count && result.sampled && result.gap > 0; j++)
        result.gap = abut_min(result.gap, sample(b, j, a, planar));
    return result;
}

bool reference_check_support(const trial *run, const sampling *shape)
{
    const abut_model *model = shape->model;
    abut_vec3 directions[DIRECTIONS], points[ABUT_COUNT(directions)];
    for (uint32_t k = 0; k < ABUT_COUNT(directions) && model->shape->support; k++) {
        directions[k] = reference_direction(k);
        points[k] = model->shape->support(model, 0, abut_scale(pow(10, 3.0 * (k % 5) - 6), directions[k]));
    }
    for (uint32_t k = 0; k < ABUT_COUNT(directions) && model->shape->support; k++)
        for (uint32_t n = 0; n < ABUT_COUNT(directions); n++)
            if (!(abut_dot(abut_sub(points[n], points[k]), directions[k]) <= 1e-9 * shape->size))
                return trial_fail(
                    run,
                    "the support of %s along (%.3g, %.3g, %.3g) is (%.3g, %.3g, %.3g), but another of its points is "
                    "(%.3g, %.3g, %.3g). It must be the furthest, for a direction of any length",
                    model->shape->name, directions[k].x, directions[k].y, directions[k].z, points[k].x, points[k].y,
                    points[k].z, points[n].x, points[n].y, points[n].z);
    return true;
}
