/* The signed distance of any element. */
#include "meeting.h"

enum { MAX_HALVINGS = 24 };

side side_make(const abut_model *model, uint32_t element, abut_vec3 origin)
{
    side made = {abut_convex_make(model, element, origin), NULL, 1};
    if (model->outwards) {
        made.plane = model->outwards[element];
    } else if (model->shape->mesh && model->arity == 3) {
        made.plane = abut_triangle_normal(abut_model_point(model, element, 0), abut_model_point(model, element, 1),
                                          abut_model_point(model, element, 2));
    } else if (!model->shape->support) {
        made.nodes = model->shape->nodes(model, element, &made.scale);
        made.spacing = made.scale * made.nodes->spacing;
    }
    return made;
}

double side_distance(const void *data, abut_vec3 point, abut_vec3 *normal)
{
    const side *own = data;
    if (abut_square(own->plane) == 0)
        return abut_convex_distance(&own->frame, point, normal) - own->frame.radius;
    *normal = own->plane;
    return abut_dot(abut_sub(point, own->frame.inside), own->plane) - own->frame.radius;
}

double side_estimate(const void *data, abut_vec3 point, abut_vec3 *normal)
{
    const abut_convex *frame = &((const side *)data)->frame;
    const double height = frame->model->shape->estimate(
        frame->model, frame->element, abut_apply_transposed(frame->axes, abut_sub(point, frame->offset)), normal);
    *normal = abut_apply(frame->axes, *normal);
    return height - frame->radius;
}

double side_clearance(const side *own, abut_vec3 point)
{
    const abut_convex *frame = &own->frame;
    const abut_shape *shape = frame->model->shape;
    abut_vec3 normal;
    if (frame->model->outwards)
        return side_distance(own, point, &normal);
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

/* The cell that reaches furthest is searched first, so that most others are ruled out. */
abut_vec3 side_furthest_node(const side *own, abut_vec3 direction)
{
    const abut_bvh *nest = &own->nodes->bvh;
    const abut_bvh_node *cells = nest->nodes.at;
    uint32_t leaf = 0;
    while (cells[leaf].count == 0) {
        const uint32_t second = cells[leaf + 1].after;
        leaf = cell_reach(&cells[leaf + 1], direction) >= cell_reach(&cells[second], direction) ? leaf + 1 : second;
    }
    abut_vec3 best = nest->of.points.at[nest->order[cells[leaf].first]];
    for (uint32_t at = 0; at < nest->nodes.count;) {
        const bool may = cell_reach(&cells[at], direction) > abut_dot(best, direction);
        for (uint32_t k = 0; may && k < cells[at].count; k++) {
            const abut_vec3 node = nest->of.points.at[nest->order[cells[at].first + k]];
            best = abut_dot(node, direction) > abut_dot(best, direction) ? node : best;
        }
        at = may ? at + 1 : cells[at].after;
    }
    return abut_scale(own->scale, best);
}

probe side_probe(const side *own, abut_vec3 point)
{
    probe made = {point};
    made.distance = side_distance(own, point, &made.normal);
    return made;
}

/* Where the tangents at the ends meet, with every third step a halving. A line that passes within an edge of the solid
 * has its lowest point between two faces, and leaves quickest along the blend of their normals that is square to it. */
bool side_lowest_between(const side *own, probe low, probe high, probe *lowest)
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
            side_probe(own, abut_lerp(low.point, high.point, k % 3 == 2 ? 0.5 : abut_clamp(part, 0.02, 0.98)));
        const double slope = abut_dot(middle.normal, along);
        *(slope < 0 ? &low : &high) = middle;
        *(slope < 0 ? &fall : &rise) = slope;
    }
    const abut_vec3 blend = abut_lerp(low.normal, high.normal, fall / (fall - rise)),
                    point = abut_lerp(low.point, high.point, part);
    const double distance = low.distance + fall * abut_distance(low.point, point);
    *lowest = (probe){point, abut_unit(blend), distance / abut_max(abut_length(blend), 0.1)};
    /* A line that runs along the edge, and does not cross it, leaves sooner by either face. */
    return abut_length(blend) > 0.1 && (rise - fall > LYING || abut_length(blend) > 0.99);
}
