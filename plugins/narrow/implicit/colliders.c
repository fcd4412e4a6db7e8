/* The signed distance of any element. */
#include "pair_query.h"

enum { MAX_HALVINGS = 24 };

collider collider_make(const abut_model *model, uint32_t element, abut_vec3 origin)
{
    collider solid = {abut_convex_make(model, element, origin), NULL, 1};
    if (model->outwards) {
        solid.plane = abut_plane_normal(model, element);
    } else if (model->shape->mesh && model->arity == 3) {
        solid.plane = abut_triangle_normal(abut_model_point(model, element, 0), abut_model_point(model, element, 1),
                                           abut_model_point(model, element, 2));
    } else if (!model->shape->support) {
        solid.nodes = model->shape->nodes(model, element, &solid.scale);
        solid.spacing = solid.scale * solid.nodes->spacing;
    }
    return solid;
}

double collider_distance(const void *data, abut_vec3 point, abut_vec3 *normal)
{
    const collider *solid = data;
    if (abut_square(solid->plane) == 0)
        return abut_convex_distance(&solid->frame, point, normal) - solid->frame.radius;
    *normal = solid->plane;
    return abut_dot(abut_sub(point, solid->frame.inside), solid->plane) - solid->frame.radius;
}

double collider_estimate(const void *data, abut_vec3 point, abut_vec3 *normal)
{
    const abut_convex *frame = &((const collider *)data)->frame;
    const double height = frame->model->shape->estimate(
        frame->model, frame->element, abut_apply_transposed(frame->axes, abut_sub(point, frame->offset)), normal);
    *normal = abut_apply(frame->axes, *normal);
    return height - frame->radius;
}

double collider_clearance(const collider *solid, abut_vec3 point)
{
    const abut_convex *frame = &solid->frame;
    const abut_shape *shape = frame->model->shape;
    abut_vec3 normal;
    if (frame->model->outwards)
        return collider_distance(solid, point, &normal);
    if (!shape->clearance)
        return abut_convex_distance(frame, point, &normal) - frame->radius;
    return shape->clearance(frame->model, frame->element,
                            abut_apply_transposed(frame->axes, abut_sub(point, frame->offset))) -
           frame->radius;
}

static double cell_reach(const abut_bvh_node *cell, abut_vec3 direction)
{
    return abut_dot(cell->centre, direction) + abut_dot(cell->half, abut_vec_abs(direction));
}

/* Branch and bound. It starts in the leaf that reaches furthest, so that most others are pruned. */
abut_vec3 furthest_node(const collider *solid, abut_vec3 direction)
{
    const abut_bvh *tree = &solid->nodes->bvh;
    const abut_bvh_node *cells = tree->nodes.at;
    uint32_t leaf = 0;
    while (cells[leaf].count == 0) {
        const uint32_t second = cells[leaf + 1].after;
        leaf = cell_reach(&cells[leaf + 1], direction) >= cell_reach(&cells[second], direction) ? leaf + 1 : second;
    }
    abut_vec3 best = tree->of.points.at[tree->order[cells[leaf].first]];
    for (uint32_t at = 0; at < tree->nodes.count;) {
        const bool may = cell_reach(&cells[at], direction) > abut_dot(best, direction);
        for (uint32_t k = 0; may && k < cells[at].count; k++) {
            const abut_vec3 node = tree->of.points.at[tree->order[cells[at].first + k]];
            best = abut_dot(node, direction) > abut_dot(best, direction) ? node : best;
        }
        at = may ? at + 1 : cells[at].after;
    }
    return abut_scale(solid->scale, best);
}

probe probe_at(const collider *solid, abut_vec3 point)
{
    probe result = {point};
    result.distance = collider_distance(solid, point, &result.normal);
    return result;
}

/* Steps to where the tangents at the ends intersect, and bisects on every third step. A line that passes inside an edge
 * of the solid has its minimum between two faces, and exits soonest along the blend of their normals that is
 * perpendicular to it. */
bool lowest_between(const collider *solid, probe low, probe high, probe *lowest)
{
    const abut_vec3 along = abut_unit(abut_sub(high.point, low.point));
    const double near = 1e-5 * abut_distance(low.point, high.point);
    double fall = abut_dot(low.normal, along), rise = abut_dot(high.normal, along), part = 0.5;
    if (!(fall < 0 && rise > 0))
        return false;
    for (uint32_t k = 0;; k++) {
        const double length = abut_distance(low.point, high.point);
        part = abut_clamp((high.distance - low.distance - rise * length) / ((fall - rise) * length), 0, 1);
        if (k == MAX_HALVINGS || (rise - fall) * length < near || !(length > near))
            break;
        const probe middle =
            probe_at(solid, abut_lerp(low.point, high.point, k % 3 == 2 ? 0.5 : abut_clamp(part, 0.02, 0.98)));
        const double slope = abut_dot(middle.normal, along);
        *(slope < 0 ? &low : &high) = middle;
        *(slope < 0 ? &fall : &rise) = slope;
    }
    const abut_vec3 blend = abut_lerp(low.normal, high.normal, fall / (fall - rise)),
                    point = abut_lerp(low.point, high.point, part);
    const double distance = low.distance + fall * abut_distance(low.point, point);
    *lowest = (probe){point, abut_unit(blend), distance / abut_max(abut_length(blend), 0.1)};
    /* A line that runs along the edge without crossing it exits sooner through either face. */
    return abut_length(blend) > 0.1 && (rise - fall > FLUSH_SINE || abut_length(blend) > 0.99);
}
