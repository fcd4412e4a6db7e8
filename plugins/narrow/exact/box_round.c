/* A box against a sphere or a capsule, computed in the box's frame. */
#include "exact.h"

/* A capsule that is tilted from the contact plane by a greater sine touches at one point. */
#define STEEP 0.5
/* The shortest interval of the core's parameter that makes a line contact. */
#define MIN_OVERLAP 1e-6

/* The hit for a point of the core that lies `height` above the box along the normal. */
LANES_INLINE hits4 hits_below(const boxes4 *box, vec3x4 point, vec3x4 normal, double4 height, double4 radius)
{
    return (hits4){vec3x4_add(box->centre, mat3x4_apply(&box->axes, vec3x4_madd(point, -height, normal))),
                   mat3x4_apply(&box->axes, normal), height - radius};
}

LANES_INLINE axis4 away_from_box(vec3x4 point, vec3x4 half)
{
    const vec3x4 beyond = beyond_box(point, half);
    const double4 distance = vec3x4_length(beyond);
    return (axis4){vec3x4_scale(1 / (distance + TINY), beyond), distance};
}

LANES_INLINE void replace_axis(axis4 *axis, mask4 where, axis4 other, vec3x4 apart)
{
    axis->normal = vec3x4_select(where, towards(other.normal, apart), axis->normal);
    axis->gap = double4_select(where, other.gap, axis->gap);
}

LANES_INLINE void box_and_sphere(const pairs4 *batch)
{
    const boxes4 box = boxes_at(batch->at->a, batch->i);
    const capsules4 ball = spheres_at(batch->at->b, batch->j);
    const vec3x4 centre = mat3x4_apply_transposed(&box.axes, vec3x4_sub(ball.centre, box.centre));
    axis4 axis = away_from_box(centre, box.half);
    const uint32_t near = within_reach(batch, axis.gap - ball.radius, ball.radius + vec3x4_sum(box.half));
    if (!near)
        return;
    replace_axis(&axis, axis.gap <= 0, best_of_three(vec3x4_sub(vec3x4_abs(centre), box.half)), centre);
    const hits4 found = hits_below(&box, centre, axis.normal, axis.gap, ball.radius);
    for (uint32_t lanes = near; lanes; lanes &= lanes - 1)
        add_lane(batch, lowest_lane(lanes), &found, 0);
}

/* The parameters at which a line enters and leaves the slab of each axis. */
LANES_INLINE void cross_slabs(vec3x4 centre, vec3x4 along, vec3x4 half, double4 enters[3], double4 leaves[3])
{
    slab_span(centre.x, along.x, half.x, &enters[0], &leaves[0]);
    slab_span(centre.y, along.y, half.y, &enters[1], &leaves[1]);
    slab_span(centre.z, along.z, half.z, &enters[2], &leaves[2]);
}

/* Half the derivative of the squared distance from the box, along the core. */
LANES_INLINE double4 distance_slope(const capsules4 *capsule, vec3x4 half, double4 param)
{
    return vec3x4_dot(capsule->half, beyond_box(vec3x4_madd(capsule->centre, param, capsule->half), half));
}

/* The core parameter nearest to the box: the zero of distance_slope, which is monotonic, and linear between the points
 * where the core crosses the plane of a face. */
LANES_INLINE double4 nearest_param(const capsules4 *capsule, vec3x4 half)
{
    double4 bends[6], low = double4_all(-1), high = double4_all(1);
    double4 at_low = distance_slope(capsule, half, low), at_high = distance_slope(capsule, half, high);
    cross_slabs(capsule->centre, capsule->half, half, bends, bends + 3);
#pragma GCC unroll 6
    for (uint32_t k = 0; k < 6; k++) {
        const double4 param = on_core(bends[k]), slope = distance_slope(capsule, half, param);
        const mask4 raises = (slope <= 0) & (param > low), lowers = (slope >= 0) & (param < high);
        low = double4_select(raises, param, low);
        at_low = double4_select(raises, slope, at_low);
        high = double4_select(lowers, param, high);
        at_high = double4_select(lowers, slope, at_high);
    }
    const double4 part = -at_low / double4_max(at_high - at_low, double4_all(TINY));
    return low + (high - low) * double4_max(on_core(part), double4_all(0));
}

/* The axis of least penetration, for a core that enters the box. */
static axis4 shallowest_axis(const capsules4 *capsule, vec3x4 half, double4 size)
{
    axis4 best = best_of_three(vec3x4_sub(vec3x4_abs(capsule->centre), vec3x4_add(half, vec3x4_abs(capsule->half))));
    try_edge(&best, vec3x4_unit(capsule->half), half, capsule->centre, (vec3x4){0}, AXIS_ERROR * size);
    return best;
}

/* The interval of the core that lies over the face best aligned with the normal, and its height above that face. */
typedef struct interval4 {
    double4 ends[2];
    double4 height, rise; /* at the centre, and its change from there to parameter 1 */
} interval4;

LANES_INLINE interval4 over_face(const capsules4 *capsule, vec3x4 half, vec3x4 normal, double4 size)
{
    const axis4 face = best_of_three(vec3x4_abs(normal));
    const vec3x4 up = towards(face.normal, normal);
    const double4 slant = 1 / face.gap, margin = ROUNDING * size;
    const double4 height = slant * (vec3x4_dot(capsule->centre, up) - vec3x4_dot(half, face.normal)),
                  rise = slant * vec3x4_dot(capsule->half, up);
    double4 enters[3], leaves[3];
    cross_slabs(vec3x4_madd(capsule->centre, -height, normal), vec3x4_madd(capsule->half, -rise, normal),
                vec3x4_madd(vec3x4_add(half, (vec3x4){margin, margin, margin}), size, face.normal), enters, leaves);
    return (interval4){{double4_max(double4_max(enters[0], enters[1]), double4_max(enters[2], double4_all(-1))),
                        double4_min(double4_min(leaves[0], leaves[1]), double4_min(leaves[2], double4_all(1)))},
                       height,
                       rise};
}

LANES_INLINE void box_and_capsule(const pairs4 *batch)
{
    const boxes4 box = boxes_at(batch->at->a, batch->i);
    capsules4 capsule = capsules_at(batch->at->b, batch->j);
    capsule.centre = mat3x4_apply_transposed(&box.axes, vec3x4_sub(capsule.centre, box.centre));
    capsule.half = mat3x4_apply_transposed(&box.axes, capsule.half);
    const double4 size = capsule.radius + vec3x4_sum(vec3x4_add(box.half, vec3x4_abs(capsule.half)));
    line4 line;
    line.param = nearest_param(&capsule, box.half);
    axis4 axis = away_from_box(vec3x4_madd(capsule.centre, line.param, capsule.half), box.half);
    const uint32_t near = within_reach(batch, axis.gap - capsule.radius, size);
    if (!near)
        return;
    const mask4 enters = axis.gap <= TOUCHING * size;
    if (mask4_bits(enters))
        replace_axis(&axis, enters, shallowest_axis(&capsule, box.half, size), capsule.centre);

    const interval4 over = over_face(&capsule, box.half, axis.normal, size);
    const double4 lean = vec3x4_dot(capsule.half, axis.normal), square = vec3x4_dot(capsule.half, capsule.half);
    line.param = double4_select(enters & (over.ends[0] <= over.ends[1]),
                                double4_select(over.rise < 0, over.ends[1], over.ends[0]), line.param);
    line.nearest =
        hits_below(&box, vec3x4_madd(capsule.centre, line.param, capsule.half), axis.normal, axis.gap, capsule.radius);
    const uint32_t flush =
        near & mask4_bits((lean * lean < STEEP * STEEP * square) & (over.ends[0] + MIN_OVERLAP < over.ends[1]));
    line.has_end[0] = line.has_end[1] = 0;
    for (uint32_t end = 0; end < 2 && flush; end++) {
        const double4 param = on_core(over.ends[end]);
        line.ends[end] = hits_below(&box, vec3x4_madd(capsule.centre, param, capsule.half), axis.normal,
                                    over.height + param * over.rise,
                                    capsule_exit(&capsule, param, vec3x4_scale(double4_all(-1), axis.normal)));
        line.has_end[end] = flush & within_reach(batch, line.ends[end].gap, size);
    }
    for (uint32_t lanes = near; lanes; lanes &= lanes - 1)
        add_line(batch, lowest_lane(lanes), &line, size[lowest_lane(lanes)]);
}

COLLIDE_IN_BATCHES(box_sphere, box_and_sphere)
COLLIDE_IN_BATCHES(box_capsule, box_and_capsule)
