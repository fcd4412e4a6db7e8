/* Intersects a ray with one element, by whichever of plane, support, distance or surface its shape provides. */
#include "host/query/query.h"

enum { MAX_STEPS = 1000 };

/* A ray has hit when it is nearer than this fraction of the element's size. */
#define HIT_TOLERANCE 1e-9

static double hit_half_space(const abut_model *model, uint32_t element, const ray_span *span, abut_vec3 *normal)
{
    *normal = abut_plane_normal(model, element);
    const double height = abut_dot(abut_sub(span->from, abut_model_point(model, element, 0)), *normal),
                 descent = -abut_dot(span->direction, *normal);
    return height <= 0 ? 0 : descent > 0 ? height / descent : HUGE_VAL;
}

/* Ray marching. A convex shape lies behind its tangent plane, so the ray may advance to that (van den Bergen 2004).
 * Towards any other shape it advances by the distance: sphere tracing (Hart 1996). */
static double hit_by_marching(const abut_model *model, uint32_t element, const ray_span *span, double size,
                              abut_vec3 *normal)
{
    const abut_convex placed = abut_convex_make(model, element, abut_madd(span->from, span->begin, span->direction));
    const bool sure_on_surface = placed.radius > 0 || (model->shape->distance && !model->shape->mesh);
    double along = 0;
    for (uint32_t k = 0; k < MAX_STEPS && span->begin + along <= span->end; k++) {
        abut_vec3 gradient;
        const double gap = abut_convex_distance(&placed, abut_scale(along, span->direction), &gradient) - placed.radius;
        const double descent = -abut_dot(gradient, span->direction);
        const bool arrived =
            gap <= HIT_TOLERANCE * size && (k == 0 || model->shape->support || gap >= -HIT_TOLERANCE * size);
        *normal = k == 0 || !arrived || sure_on_surface ? gradient : *normal;
        if (arrived)
            return span->begin + along;
        if (model->shape->support && descent <= 0)
            break;
        const bool straight_there = model->shape->support || (fabs(gap) < 1e-4 * size && descent > 1e-2);
        along += straight_there ? gap / descent : gap;
    }
    return HUGE_VAL;
}

static const abut_bvh *bvh_of(queries *cache, const abut_model *model, uint32_t element)
{
    const uint32_t index =
        abut_hash_map_add(&cache->bvh_of, (uint64_t)model->index << 32U | element, (uint32_t)cache->bvhs.count);
    if (index == cache->bvhs.count) {
        abut_surface surface = {0};
        model->shape->surface(model, element, &surface);
        ABUT_PUSH(cache->bvhs, surface.triangles.count > 0 ? abut_bvh_make(&surface) : (abut_bvh){0});
    }
    return cache->bvhs.at[index].nodes.count > 0 ? &cache->bvhs.at[index] : NULL;
}

static double hit_surface(const abut_bvh *bvh, const abut_model *model, uint32_t element, const ray_span *span,
                          abut_vec3 *normal)
{
    const abut_quat rotation =
        model->state->rigid ? model->state->q[abut_model_vertex(model, element, 0)] : abut_quat_identity();
    const abut_vec3 from = abut_unrotate(
        rotation, abut_sub(abut_madd(span->from, span->begin, span->direction), abut_model_point(model, element, 0)));
    *normal = abut_neg(span->direction);
    if (span->begin == 0 && abut_bvh_contains(bvh, from))
        return 0;
    uint32_t triangle = 0;
    const double along = abut_bvh_ray_hit(bvh, from, abut_unrotate(rotation, span->direction), &triangle);
    if (along < HUGE_VAL)
        *normal = abut_rotate(rotation, abut_unit(abut_surface_area(&bvh->of, triangle)));
    return span->begin + along;
}

double ray_hit_element(queries *cache, const abut_model *model, uint32_t element, const ray_span *span, double size,
                       abut_vec3 *normal)
{
    if (model->outwards)
        return hit_half_space(model, element, span, normal);
    if (model->shape->support || model->shape->distance)
        return hit_by_marching(model, element, span, size, normal);
    const abut_bvh *bvh = model->shape->surface ? bvh_of(cache, model, element) : NULL;
    if (!model->shape->surface)
        abut_warn(model->component, NULL,
                  "rays pass through it; give its shape a `support`, a `distance` or a `surface`");
    return bvh ? hit_surface(bvh, model, element, span, normal) : HUGE_VAL;
}
