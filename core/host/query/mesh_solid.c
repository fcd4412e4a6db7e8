/* A mesh against a convex solid or a half-space. Its tree is searched with separating planes, and the elements that
 * remain by GJK. That needs no point of the mesh in the world, and never takes the mesh to have an inside. */
#include "geometry/triangle_pair.h"
#include "host/query/proximity.h"

/* All is in the frame of the mesh. */
typedef struct solid_search {
    obb_search base;
    const collider_pair *pair;
    abut_convex solid;
    bool is_plane;
    abut_vec3 outwards; /* of a half-space, whose point is the solid's offset */

    closest_points nearest;
    uint32_t element;

    approach motion;
    double solid_arm; /* if the solid is what moves; otherwise negative */
    double delay;
} solid_search;

/* A triangle as GJK takes it: it hands the model back to the support function. */
typedef struct triangle_model {
    abut_model model;
    abut_vec3 corners[3];
} triangle_model;

static abut_vec3 furthest_corner(const abut_vec3 corners[3], abut_vec3 direction)
{
    return corners[abut_max_axis(abut_vec(0, abut_dot(abut_sub(corners[1], corners[0]), direction),
                                          abut_dot(abut_sub(corners[2], corners[0]), direction)))];
}

static abut_vec3 triangle_support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    (void)element;
    return furthest_corner(((const triangle_model *)model)->corners, direction);
}

static void start(solid_search *search, const collider_pair *pair)
{
    const transform *carrier = &pair->a->frame;
    const abut_model *model = pair->b->model;
    abut_convex solid = abut_convex_make(model, pair->b->element, carrier->origin);
    solid.axes = abut_mat_mul(abut_mat_transpose(carrier->axes), solid.axes);
    solid.offset = abut_apply_transposed(carrier->axes, solid.offset);
    solid.inside = abut_apply_transposed(carrier->axes, solid.inside);
    *search = (solid_search){.base.a = &pair->a->mesh->tree, .pair = pair, .solid = solid, .is_plane = model->outwards};
    if (model->outwards)
        search->outwards = abut_apply_transposed(carrier->axes, abut_plane_normal(model, pair->b->element));
}

static separating_axis axis_along(const solid_search *search, const obb *box, abut_vec3 normal)
{
    const abut_vec3 nearest =
        search->is_plane ? search->solid.inside : abut_convex_support(&search->solid, abut_neg(normal));
    return (separating_axis){normal, abut_dot(abut_sub(nearest, box->frame.origin), normal) - obb_extent(box, normal) -
                                         search->solid.radius};
}

/* The better of two planes between a box and the solid: that which faces the box's centre, and that of its flat side.
 */
static separating_axis axis_to(const solid_search *search, const obb *box)
{
    if (search->is_plane)
        return axis_along(search, box, abut_neg(search->outwards));
    abut_vec3 gradient = abut_zero();
    abut_convex_distance(&search->solid, box->frame.origin, &gradient);
    const abut_vec3 flat = box->frame.axes.z;
    const separating_axis facing = axis_along(search, box, abut_unit_or(abut_neg(gradient), flat)),
                          side = axis_along(search, box, abut_dot(flat, gradient) > 0 ? abut_neg(flat) : flat);
    return side.gap > facing.gap ? side : facing;
}

/* The closest points of an element and the solid. False if it is internal to the pair, or perhaps if beyond `limit`. */
static bool separate(const solid_search *search, const obb_item *item, double limit, closest_points *found)
{
    static const abut_shape shape = {sizeof(abut_shape), "Triangle", .support = triangle_support};

    const collider_pair *pair = search->pair;
    if (abut_pair_is_internal(pair->a->model, item->label, pair->b->model, pair->b->element))
        return false;
    triangle_model own; /* the model is never read, and clearing it would be slow */
    obb_tree_corners(search->base.a, item, own.corners);
    if (search->is_plane) {
        const abut_vec3 down = abut_neg(search->outwards), lowest = furthest_corner(own.corners, down);
        const double gap = abut_dot(abut_sub(search->solid.inside, lowest), down);
        *found = (closest_points){lowest, abut_madd(lowest, gap, down), down, gap};
        return true;
    }
    const abut_convex triangle = {
        .model = &own.model, .axes = abut_mat_uniform(1), .inside = own.corners[0], .shape = &shape};
    abut_separation cores;
    if (!abut_convex_separate(&triangle, &search->solid, limit + search->solid.radius, &cores))
        return false;
    const double gap = cores.distance - search->solid.radius;
    *found = (closest_points){cores.on_a, abut_madd(cores.on_a, gap, cores.normal), cores.normal, gap};
    return true;
}

static double bound_gap(const obb_search *base, const obb *box, const obb *none)
{
    (void)none;
    return axis_to((const solid_search *)base, box).gap;
}

/* Any overlap ends the search, except that for the depth in a half-space. */
static void visit_gap(obb_search *base, const obb_item *item, const obb_item *none, double bound)
{
    (void)none, (void)bound;
    solid_search *search = (solid_search *)base;
    closest_points points;
    if (!separate(search, item, base->limit, &points) || points.gap > base->limit)
        return;
    search->nearest = points;
    search->element = item->label;
    base->limit = points.gap - base->a->rounding;
    if (points.gap > 0)
        base->limit = abut_max(base->limit, 0);
    else if (!search->is_plane || search->pair->kind != ABUT_SIGNED_DISTANCE)
        base->limit = -HUGE_VAL;
}

abut_contact mesh_solid_measure(const collider_pair *pair)
{
    solid_search search;
    start(&search, pair);
    search.base.limit = pair->within;
    search.base.bound = bound_gap;
    search.base.visit = visit_gap;
    search.element = ABUT_NONE;
    obb_search_run(&search.base);
    if (search.element == ABUT_NONE)
        return no_contact();
    /* One triangle tells nothing of how far the solid has sunk into the surface around it; the intersector does. */
    if (search.nearest.gap <= 0 && pair->kind == ABUT_SIGNED_DISTANCE && !search.is_plane) {
        const abut_contact deepest = intersector_measure(pair, true);
        if (deepest.gap <= 0)
            return deepest;
    }
    const transform *carrier = &pair->a->frame;
    return (abut_contact){.a = pair->a->model,
                          .b = pair->b->model,
                          .i = search.element,
                          .j = pair->b->element,
                          .gap = search.nearest.gap,
                          .on_a = transform_apply(carrier, search.nearest.on_a),
                          .on_b = transform_apply(carrier, search.nearest.on_b),
                          .normal = abut_apply(carrier->axes, search.nearest.normal)};
}

/* The delay that an axis from the mesh to the solid proves. */
static double delay_along(const solid_search *search, separating_axis axis, double mesh_arm)
{
    if (search->solid_arm < 0)
        return approach_delay(&search->motion, axis, mesh_arm);
    return approach_delay(&search->motion, (separating_axis){abut_neg(axis.normal), axis.gap}, search->solid_arm);
}

static double bound_delay(const obb_search *base, const obb *box, const obb *none)
{
    (void)none;
    const solid_search *search = (const solid_search *)base;
    return delay_along(search, axis_to(search, box), approach_box_arm(&search->motion, box));
}

static void visit_delay(obb_search *base, const obb_item *item, const obb_item *none, double bound)
{
    (void)none;
    solid_search *search = (solid_search *)base;
    closest_points points;
    abut_vec3 corners[3];
    if (!separate(search, item, HUGE_VAL, &points))
        return;
    obb_tree_corners(base->a, item, corners);
    const double delay = abut_max(bound, delay_along(search, (separating_axis){points.normal, points.gap},
                                                     approach_triangle_arm(&search->motion, corners)));
    if (delay > base->limit)
        return;
    search->delay = delay;
    base->limit = delay > 0 ? delay : -HUGE_VAL;
}

double mesh_solid_delay(const collider_pair *pair, const approach *motion, bool mesh_moves, double limit)
{
    solid_search search;
    start(&search, pair);
    search.base.limit = limit;
    search.base.bound = bound_delay;
    search.base.visit = visit_delay;
    search.motion = approach_in(&pair->a->frame, motion);
    search.solid_arm = mesh_moves ? -1 : collider_arm(pair->b, motion);
    search.delay = HUGE_VAL;
    obb_search_run(&search.base);
    return search.delay;
}
