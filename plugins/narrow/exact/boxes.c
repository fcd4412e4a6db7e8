/* Two boxes, by the fifteen separating axes (Gottschalk, Lin and Manocha, 1996). The best axis gives a penetration
 * depth exactly, but only a lower bound on a distance. The bound is the distance if some point of the manifold attains
 * it; otherwise one of the closest points is a corner. */
#include "exact.h"

/* The second box in the frame of the first. */
LANES_INLINE boxes4 relative_to(const boxes4 *a, const boxes4 *b)
{
    const mat3x4 *axes = &a->axes;
    return (boxes4){mat3x4_apply_transposed(axes, vec3x4_sub(b->centre, a->centre)),
                    b->half,
                    {mat3x4_apply_transposed(axes, b->axes.x), mat3x4_apply_transposed(axes, b->axes.y),
                     mat3x4_apply_transposed(axes, b->axes.z)}};
}

LANES_INLINE axis4 best_face(vec3x4 half, const boxes4 *b, const mat3x4 *sizes)
{
    axis4 best = best_of_three(vec3x4_sub(vec3x4_abs(b->centre), vec3x4_add(half, mat3x4_apply(sizes, b->half))));
    const vec3x4 gaps = vec3x4_sub(vec3x4_abs(mat3x4_apply_transposed(&b->axes, b->centre)),
                                   vec3x4_add(b->half, mat3x4_apply_transposed(sizes, half)));
    try_axis(&best, b->axes.x, gaps.x);
    try_axis(&best, b->axes.y, gaps.y);
    try_axis(&best, b->axes.z, gaps.z);
    return best;
}

LANES_INLINE void try_edges(axis4 *best, vec3x4 half, const boxes4 *b, const mat3x4 *sizes, double4 error)
{
    const vec3x4 h = b->half;
    try_edge(best, b->axes.x, half, b->centre, vec3x4_madd(vec3x4_scale(h.y, sizes->z), h.z, sizes->y), error);
    try_edge(best, b->axes.y, half, b->centre, vec3x4_madd(vec3x4_scale(h.z, sizes->x), h.x, sizes->z), error);
    try_edge(best, b->axes.z, half, b->centre, vec3x4_madd(vec3x4_scale(h.x, sizes->y), h.y, sizes->x), error);
}

LANES_INLINE void store_lane(double to[3], vec3x4 v, uint32_t lane)
{
    to[0] = v.x[lane];
    to[1] = v.y[lane];
    to[2] = v.z[lane];
}

/* A corner of one box, and the vector to it from the nearest point of the other. */
typedef struct corner4 {
    vec3x4 at, beyond;
    double4 square;
} corner4;

LANES_INLINE corner4 nearest_corner(const boxes4 *box, vec3x4 bounds)
{
    corner4 best = {.square = double4_all(INFINITY)};
#pragma GCC unroll 8
    for (uint32_t k = 0; k < 8; k++) {
        const vec3x4 h = box->half, corner = {k & 1U ? h.x : -h.x, k & 2U ? h.y : -h.y, k & 4U ? h.z : -h.z};
        const vec3x4 at = vec3x4_add(box->centre, mat3x4_apply(&box->axes, corner)), beyond = beyond_box(at, bounds);
        const double4 square = vec3x4_dot(beyond, beyond);
        best.at = vec3x4_select(square < best.square, at, best.at);
        best.square = double4_min(square, best.square);
    }
    best.beyond = beyond_box(best.at, bounds);
    return best;
}

/* The closest points of disjoint boxes, in the frame of the first, given that one of them is a corner. */
static hits4 closest_corners(const boxes4 *a, const boxes4 *b, const boxes4 *local)
{
    const boxes4 back = relative_to(b, a);
    const corner4 of_b = nearest_corner(local, a->half), of_a = nearest_corner(&back, b->half);
    const mask4 is_b = of_b.square <= of_a.square;
    const double4 distance = double4_sqrt(double4_min(of_b.square, of_a.square));
    const vec3x4 apart =
        vec3x4_select(is_b, of_b.beyond, vec3x4_scale(double4_all(-1), mat3x4_apply(&local->axes, of_a.beyond)));
    return (hits4){vec3x4_select(is_b, vec3x4_sub(of_b.at, of_b.beyond),
                                 vec3x4_add(local->centre, mat3x4_apply(&local->axes, of_a.at))),
                   vec3x4_scale(1 / (distance + TINY), apart), distance};
}

/* Four pairs whose best axes are known. */
typedef struct sat4 {
    boxes4 a, b, local;
    axis4 axis;
    double4 size;
    bool has_corners;
    hits4 corners;
} sat4;

LANES_INLINE void add_polygon(const pairs4 *batch, uint32_t lane, const boxes4 *a, const double normal[3],
                              const polygon *found, double reach)
{
    const abut_mat3 axes = mat3x4_lane(&a->axes, lane);
    const abut_vec3 centre = vec3x4_lane(a->centre, lane),
                    in_world = abut_apply(axes, abut_vec(normal[0], normal[1], normal[2]));
    const double4 limit = double4_all(reach);
    const uint32_t near = double4_at_most(found->gap[0], limit) | double4_at_most(found->gap[1], limit) << 4U;
    for (uint32_t lanes = found->present & near; lanes; lanes &= lanes - 1) {
        const uint32_t k = lowest_lane(lanes), side = k % 4;
        const double4 *at = found->at[k / 4];
        add_hit(&batch->at[lane], batch->hits,
                abut_add(centre, abut_apply(axes, abut_vec(at[0][side], at[1][side], at[2][side]))), in_world,
                found->gap[k / 4][side], side + 4 * (found->later >> k & 1U));
    }
}

LANES_INLINE void add_manifold(const pairs4 *batch, uint32_t lane, sat4 *sat)
{
    box_pair boxes;
    double normal[3];
    store_lane(boxes.half[0], sat->a.half, lane);
    store_lane(boxes.half[1], sat->b.half, lane);
    store_lane(boxes.axes[0], sat->local.axes.x, lane);
    store_lane(boxes.axes[1], sat->local.axes.y, lane);
    store_lane(boxes.axes[2], sat->local.axes.z, lane);
    store_lane(boxes.centre, sat->local.centre, lane);
    store_lane(normal, sat->axis.normal, lane);
    boxes.size = sat->size[lane];
    const double equal = EQUAL * boxes.size, reach = batch->reach[lane] + ROUNDING * boxes.size;
    polygon found;
    overlap_faces(&boxes, normal, &found);
    if (found.min_gap > sat->axis.gap[lane] + equal) {
        if (sat->axis.gap[lane] < -equal) { /* the best axis is from edges that are parallel but for rounding */
            abut_convex_collide(&batch->at[lane], batch->hits);
            return;
        }
        if (!sat->has_corners)
            sat->corners = closest_corners(&sat->a, &sat->b, &sat->local);
        sat->has_corners = true;
        const double distance = sat->corners.gap[lane];
        if (distance > reach)
            return;
        if (distance > TOUCHING * boxes.size) {
            store_lane(normal, sat->corners.normal, lane);
            overlap_faces(&boxes, normal, &found);
        }
        if (found.min_gap > distance + equal) {
            const abut_vec3 on_a = vec3x4_lane(sat->corners.on_a, lane);
            found = (polygon){{{{on_a.x}, {on_a.y}, {on_a.z}}}, {{distance}}, .present = 1};
        }
    }
    add_polygon(batch, lane, &sat->a, normal, &found, reach);
}

LANES_INLINE void boxes(const pairs4 *batch)
{
    sat4 sat;
    sat.a = boxes_at(batch->at->a, batch->i);
    sat.b = boxes_at(batch->at->b, batch->j);
    sat.local = relative_to(&sat.a, &sat.b);
    sat.size = vec3x4_sum(vec3x4_add(sat.a.half, sat.b.half));
    sat.has_corners = false;
    const boxes4 *local = &sat.local;
    const mat3x4 sizes = {vec3x4_abs(local->axes.x), vec3x4_abs(local->axes.y), vec3x4_abs(local->axes.z)};
    axis4 best = best_face(sat.a.half, local, &sizes);
    if (!within_reach(batch, best.gap, sat.size))
        return;
    try_edges(&best, sat.a.half, local, &sizes, AXIS_ERROR * sat.size);
    const vec3x4 normal = towards(best.normal, local->centre);
    sat.axis = (axis4){normal, vec3x4_dot(normal, local->centre) - vec3x4_dot(vec3x4_abs(normal), sat.a.half) -
                                   vec3x4_dot(vec3x4_abs(mat3x4_apply_transposed(&local->axes, normal)), local->half)};
    for (uint32_t lanes = within_reach(batch, sat.axis.gap, sat.size); lanes; lanes &= lanes - 1)
        add_manifold(batch, lowest_lane(lanes), &sat);
}

COLLIDE_IN_BATCHES(box_box, boxes)
