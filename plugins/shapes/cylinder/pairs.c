/* A cylinder against a box or a cylinder, in the axes of the latter. The signed gap is the maximum over all directions,
 * and the best direction is the normal of some pair of features. These are tried four at a time, the cheap ones first.
 * A result stands only if a point of each shape attains it; the few others are left to GJK and EPA. */
#include "cylinder.h"

/* Fractions of the pair's size: two gaps that are equal, how far a point may be outside its shape, and the tolerance
 * that is reported. */
#define EQUAL 1e-15
#define OUTSIDE 1e-12
#define TOUCHING 1e-9
/* A fraction of the smaller radius. Rims that overlap more deeply may have local optima that the search misses. */
#define MAX_OVERLAP 0.5

/* Whether no points attain the best normal's gap; some do, but another may be greater; or it is the answer. */
typedef enum verdict { WRONG, DOUBTFUL, SURE } verdict;

typedef struct axis_search {
    cylinder a, b;   /* b is unused if it is a box */
    abut_vec3 half;  /* of the box */
    abut_vec3 apart; /* from a's centre to b's */
    double size;
    vec3x4 normals; /* the best so far in each lane */
    double4 gaps;
} axis_search;

LANES_INLINE double4 extent(const cylinder *solid, vec3x4 direction)
{
    const vec3x4 axis = vec3x4_all(solid->axis);
    return solid->half * double4_abs(vec3x4_dot(direction, axis)) +
           solid->radius * vec3x4_length(vec3x4_cross(direction, axis));
}

/* Tries four separating axes, which may have any length and sign. */
LANES_INLINE void try_normals(axis_search *pair, bool is_box, vec3x4 normals)
{
    const double4 square = vec3x4_dot(normals, normals), scale = 1 / double4_sqrt(square + 1e-290);
    const double4 centres = vec3x4_dot(normals, vec3x4_all(pair->apart));
    const double4 of_b = is_box ? vec3x4_dot(vec3x4_abs(normals), vec3x4_all(pair->half)) : extent(&pair->b, normals);
    const double4 gaps = scale * (double4_abs(centres) - extent(&pair->a, normals) - of_b);
    const mask4 better = (square > 1e-200) & (gaps > pair->gaps + EQUAL * pair->size);
    pair->normals = vec3x4_select(better, vec3x4_scale(double4_flip(scale, centres), normals), pair->normals);
    pair->gaps = double4_select(better, gaps, pair->gaps);
}

LANES_INLINE void take_best(const axis_search *pair, abut_separation *found)
{
    const uint32_t lane = double4_argmin(-pair->gaps);
    found->normal = vec3x4s_at(&pair->normals, lane);
    found->distance = pair->gaps[lane];
}

LANES_INLINE mask4 within_cylinder(const cylinder *solid, vec3x4 points, double margin)
{
    const vec3x4 axis = vec3x4_all(solid->axis), aside = vec3x4_cross(points, axis);
    return (double4_abs(vec3x4_dot(points, axis)) <= solid->half + margin) &
           (vec3x4_dot(aside, aside) <= (solid->radius + margin) * (solid->radius + margin));
}

LANES_INLINE mask4 within_box(abut_vec3 half, vec3x4 points, double margin)
{
    const vec3x4 size = vec3x4_abs(points);
    return (size.x <= half.x + margin) & (size.y <= half.y + margin) & (size.z <= half.z + margin);
}

/* Takes the best normal, and looks for a witness: a point of a from which the gap leads to b. That is the support point
 * of either shape, or else where a's side crosses an edge of the box or b's side. */
LANES_INLINE bool is_attained(const axis_search *pair, bool is_box, abut_separation *found)
{
    take_best(pair, found);
    const abut_vec3 normal = found->normal, half = pair->half;
    const abut_vec3 shift = abut_madd(pair->apart, -found->distance, normal); /* to where b would touch */
    const abut_vec3 of_a = cylinder_support(pair->a, normal);
    const abut_vec3 of_b = abut_sub(
        shift, is_box ? abut_vec(copysign(half.x, normal.x), copysign(half.y, normal.y), copysign(half.z, normal.z))
                      : cylinder_support(pair->b, normal));
    const double margin = OUTSIDE * pair->size;
    const vec3x4 edges = is_box ? (vec3x4){{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}} : vec3x4_all(pair->b.axis);
    const vec3x4 axis = vec3x4_all(pair->a.axis), aside = vec3x4_cross(edges, vec3x4_all(normal));
    const double4 slant = vec3x4_dot(axis, aside);
    const double4 along = vec3x4_dot(vec3x4_all(abut_sub(of_b, of_a)), aside) * slant / (slant * slant + 1e-290);
    const vec3x4 tries[2] = {vec3x4_of(of_a, of_b, of_b, of_b), vec3x4_madd(vec3x4_all(of_a), along, axis)};
    for (uint32_t k = 0; k < 2; k++) {
        const vec3x4 on_b = vec3x4_sub(tries[k], vec3x4_all(shift));
        const uint32_t fitting =
            mask4_bits(within_cylinder(&pair->a, tries[k], margin) &
                       (is_box ? within_box(half, on_b, margin) : within_cylinder(&pair->b, on_b, margin)));
        if (fitting) {
            found->on_a = vec3x4s_at(&tries[k], (uint32_t)__builtin_ctz(fitting));
            return true;
        }
    }
    return false;
}

/* Whether the search may stop. Between disjoint shapes, a gap that is attained is the greatest. */
LANES_INLINE bool is_decided(const axis_search *pair, bool is_box, double limit, abut_separation *found)
{
    take_best(pair, found);
    return found->distance > limit || (found->distance >= 0 && is_attained(pair, is_box, found));
}

LANES_INLINE verdict judge(const axis_search *pair, bool is_box, bool tried_all, abut_separation *found)
{
    return !is_attained(pair, is_box, found) ? WRONG : tried_all || found->distance >= 0 ? SURE : DOUBTFUL;
}

LANES_INLINE void try_lines(axis_search *pair, bool is_box, const rim_and_line4 *lines)
{
    try_normals(pair, is_box, vec3x4_madd(lines->minor, lines->slope, lines->major));
}

/* The normals of the side or of a rim that pass through four points. */
LANES_INLINE vec3x4 normals_through(const cylinder *solid, vec3x4 points)
{
    const vec3x4 axis = vec3x4_all(solid->axis);
    const double4 along = vec3x4_dot(points, axis), above = double4_abs(along) - solid->half;
    const vec3x4 outwards = vec3x4_madd(points, -along, axis);
    const double4 distance = vec3x4_length(outwards), beyond = distance - solid->radius;
    return vec3x4_select((above > 0) & (beyond > 0),
                         vec3x4_madd(vec3x4_scale(beyond, outwards), double4_flip(above * distance, along), axis),
                         outwards);
}

/* Pairs the box's four edges along one axis with the rim whose cap faces along `cap`. */
LANES_INLINE rim_and_line4 rim_and_edges(const axis_search *pair, abut_vec3 cap, uint32_t axis)
{
    const double4 first = {1, 1, -1, -1}, second = {1, -1, 1, -1}, zero = {0};
    const vec3x4 signs = axis == 0   ? (vec3x4){zero, first, second}
                         : axis == 1 ? (vec3x4){second, zero, first}
                                     : (vec3x4){first, second, zero};
    const vec3x4 from_centre = {signs.x * pair->half.x, signs.y * pair->half.y, signs.z * pair->half.z};
    return rim_and_line(vec3x4_all(cap), double4_all(pair->a.radius),
                        vec3x4_all(abut_vec(axis == 0, axis == 1, axis == 2)),
                        vec3x4_add(vec3x4_all(abut_madd(pair->apart, -pair->a.half, cap)), from_centre));
}

LANES_INLINE verdict search_box(axis_search *pair, double limit, abut_separation *found)
{
    const abut_vec3 axis = pair->a.axis, half = pair->half;
    try_normals(pair, true, (vec3x4){{1, 0, 0, axis.x}, {0, 1, 0, axis.y}, {0, 0, 1, axis.z}});
    try_normals(pair, true, (vec3x4){{0, axis.z, -axis.y, 0}, {-axis.z, 0, axis.x, 0}, {axis.y, -axis.x, 0, 0}});
#pragma GCC unroll 2
    for (uint32_t k = 0; k < 2; k++) {
        const vec3x4 corners = {half.x * (double4){1, 1, -1, -1}, half.y * (double4){1, -1, 1, -1},
                                double4_all(k ? half.z : -half.z)};
        try_normals(pair, true, normals_through(&pair->a, vec3x4_add(vec3x4_all(pair->apart), corners)));
    }
    if (is_decided(pair, true, limit, found))
        return SURE;

    rim_and_line4 lines[6];
#pragma GCC unroll 6
    for (uint32_t k = 0; k < 6; k++)
        lines[k] = rim_and_edges(pair, k % 2 ? abut_neg(axis) : axis, k / 2);
    const bool converged = solve_lines(lines, 6, double4_all(pair->a.radius), found->distance, pair->size);
    for (uint32_t k = 0; k < 6; k++)
        try_lines(pair, true, &lines[k]);
    return judge(pair, true, converged, found);
}

LANES_INLINE verdict search_cylinder(axis_search *pair, double limit, abut_separation *found)
{
    const cylinder *a = &pair->a, *b = &pair->b;
    const abut_vec3 aside = abut_cross(abut_cross(a->axis, pair->apart), a->axis);
    try_normals(pair, false,
                vec3x4_of(a->axis, b->axis, abut_cross(a->axis, b->axis),
                          abut_square(aside) > 1e-28 * abut_square(pair->apart) ? aside : abut_perpendicular(a->axis)));
    if (is_decided(pair, false, limit, found))
        return SURE;

    /* A side is its axis, grown by the radius. So each rim is tested against the other's axis. */
    const double4 radii = {a->radius, a->radius, b->radius, b->radius}, halves = {a->half, a->half, b->half, b->half};
    const vec3x4 caps = vec3x4_of(a->axis, abut_neg(a->axis), b->axis, abut_neg(b->axis));
    rim_and_line4 lines = rim_and_line(caps, radii, vec3x4_of(b->axis, b->axis, a->axis, a->axis),
                                       vec3x4_madd(vec3x4_all(pair->apart), -halves, caps));
    bool converged = solve_lines(&lines, 1, radii, found->distance, pair->size);
    try_lines(pair, false, &lines);
    if (is_decided(pair, false, limit, found))
        return SURE;

    vec3x4 normals[RIM_STARTS];
    const uint32_t starts = found->distance < 0 ? RIM_STARTS : 1;
    converged &= solve_rims(a, b, pair->apart, found, pair->size, starts, normals);
    for (uint32_t k = 0; k < starts; k++)
        try_normals(pair, false, normals[k]);
    take_best(pair, found);
    return judge(pair, false, converged && -found->distance <= MAX_OVERLAP * abut_min(a->radius, b->radius), found);
}

LANES_INLINE bool separate(const abut_convex *a, const abut_convex *b, bool is_box, double limit,
                           abut_separation *found)
{
    axis_search pair;
    pair.a = cylinder_of(a->model, a->element);
    pair.a.axis = abut_apply_transposed(b->axes, abut_apply(a->axes, pair.a.axis));
    pair.b = is_box ? (cylinder){0} : cylinder_of(b->model, b->element);
    pair.half = is_box ? b->model->half[b->element] : abut_zero();
    pair.apart = abut_apply_transposed(b->axes, abut_sub(b->offset, a->offset));
    pair.size =
        pair.a.radius + pair.a.half + pair.b.radius + pair.b.half + abut_length(pair.half) + abut_length(pair.apart);
    pair.normals = vec3x4_all(abut_vec(1, 0, 0));
    pair.gaps = double4_all(-INFINITY);
    limit += TOUCHING * pair.size;
    const verdict result = is_box ? search_box(&pair, limit, found) : search_cylinder(&pair, limit, found);
    if (found->distance > limit)
        return false;
    if (result != SURE) {
        abut_separation general;
        if (!abut_convex_separate(a, b, limit, &general))
            return false;
        if (result == WRONG || general.distance > found->distance + general.tolerance) {
            *found = general;
            return true;
        }
    }
    found->normal = abut_apply(b->axes, found->normal);
    found->on_a = abut_add(a->offset, abut_apply(b->axes, found->on_a));
    found->on_b = abut_madd(found->on_a, found->distance, found->normal);
    found->tolerance = TOUCHING * pair.size;
    return true;
}

/* Each case gets a copy of the search that is specialised for it. */
static bool separator(const abut_convex *a, const abut_convex *b, double limit, void *cache, abut_separation *found)
{
    (void)cache;
    const bool is_box = b->model->shape != cylinder_type.functions;
    return is_box ? separate(a, b, true, limit, found) : separate(a, b, false, limit, found);
}

void cylinder_collide(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    for (size_t k = 0; k < count; k++)
        abut_convex_collide_by(&pairs[k], hits, separator);
}
