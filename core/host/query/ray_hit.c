/* Where a ray meets one element, by whatever its shape can tell. */
#include "host/query/query.h"

#include <abut/convex.h>

enum { MAX_STRIDES = 1000 };

/* A ray has arrived when it is nearer than this part of the element's size. */
#define ARRIVED 1e-9

static double strike_half_space(const abut_model *model, uint32_t element, const ray_span *span, abut_vec3 *normal)
{
    *normal = model->outwards[element];
    const double height = abut_dot(abut_sub(span->from, abut_model_point(model, element, 0)), *normal),
                 descent = -abut_dot(span->direction, *normal);
    return height <= 0 ? 0 : descent > 0 ? height / descent : HUGE_VAL;
}

/* A convex shape lies behind its tangent plane, so the ray may go on to there (van den Bergen 2004). Towards any other
 * it goes as far as the shape is distant (Hart 1996). */
static double strike_by_distance(const abut_model *model, uint32_t element, const ray_span *span, double size,
                                 abut_vec3 *normal)
{
    const abut_convex placed = abut_convex_make(model, element, abut_madd(span->from, span->begin, span->direction));
    const bool sure_on_surface = placed.radius > 0 || (model->shape->distance && !model->shape->mesh);
    double along = 0;
    for (uint32_t k = 0; k < MAX_STRIDES && span->begin + along <= span->end; k++) {
        abut_vec3 rise;
        const double gap = abut_convex_distance(&placed, abut_scale(along, span->direction), &rise) - placed.radius;
        const double descent = -abut_dot(rise, span->direction);
        const bool arrived = gap <= ARRIVED * size && (k == 0 || model->shape->support || gap >= -ARRIVED * size);
        *normal = k == 0 || !arrived || sure_on_surface ? rise : *normal;
        if (arrived)
            return span->begin + along;
        if (model->shape->support && descent <= 0)
            break;
        const bool straight_there = model->shape->support || (fabs(gap) < 1e-4 * size && descent > 1e-2);
        along += straight_there ? gap / descent : gap;
    }
    return HUGE_VAL;
}

static const abut_bvh *nest_of(queries *own, const abut_model *model, uint32_t element)
{
    const uint32_t index =
        abut_hash_map_add(&own->nest_of, (uint64_t)model->index << 32U | element, (uint32_t)own->nests.count);
    if (index == own->nests.count) {
        abut_surface surface = {0};
        model->shape->surface(model, element, &surface);
        ABUT_PUSH(own->nests, surface.triangles.count > 0 ? abut_bvh_make(&surface) : (abut_bvh){0});
    }
    return own->nests.at[index].nodes.count > 0 ? &own->nests.at[index] : NULL;
}

static double strike_surface(const abut_bvh *nest, const abut_model *model, uint32_t element, const ray_span *span,
                             abut_vec3 *normal)
{
    const abut_quat turn =
        model->state->rigid ? model->state->q[abut_model_vertex(model, element, 0)] : abut_quat_identity();
    const abut_vec3 from = abut_unrotate(
        turn, abut_sub(abut_madd(span->from, span->begin, span->direction), abut_model_point(model, element, 0)));
    *normal = abut_neg(span->direction);
    if (span->begin == 0 && abut_bvh_contains(nest, from))
        return 0;
    uint32_t triangle = 0;
    const double along = abut_bvh_ray_hit(nest, from, abut_unrotate(turn, span->direction), &triangle);
    if (along < HUGE_VAL)
        *normal = abut_rotate(turn, abut_unit(abut_surface_area(&nest->of, triangle)));
    return span->begin + along;
}

double strike_element(queries *own, const abut_model *model, uint32_t element, const ray_span *span, double size,
                      abut_vec3 *normal)
{
    if (model->outwards)
        return strike_half_space(model, element, span, normal);
    if (model->shape->support || model->shape->distance)
        return strike_by_distance(model, element, span, size, normal);
    const abut_bvh *nest = model->shape->surface ? nest_of(own, model, element) : NULL;
    if (!model->shape->surface)
        abut_warn(model->component, NULL,
                  "rays pass through it; give its shape a `support`, a `distance` or a `surface`");
    return nest ? strike_surface(nest, model, element, span, normal) : HUGE_VAL;
}
