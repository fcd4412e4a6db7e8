/* The distance between two convex cores, after Gilbert, Johnson and Keerthi (1988). */
#include "minkowski.h"

#include <abut/closest.h>

/* PARTING and MAX_ERROR are multiples of the tolerance. */
enum { MAX_ITERATIONS = 200, PARTING = 1000, MAX_ERROR = 100 };
/* The length at which a unit vector is stored as integers. */
enum { AXIS_SCALE = 32000 };

/* The squared sine of an angle of a remembered triangle, below which its normal is too inexact to start from. */
#define WELL_SHAPED 1e-6

/* Places a triangle by its corners. False if its shape gives no such face. */
LANES_INLINE bool place_facet(core *placed, const abut_convex *convex)
{
    abut_vec3 face[ABUT_FACE_CORNERS];
    if (!convex->shape->face || convex->shape->face(convex->model, convex->element, convex->axes.z, face) != 3)
        return false;
    const mat3x4 axes = mat3x4_all(&convex->axes);
    placed->convex = convex;
    placed->count = 1;
    placed->fours[0] =
        vec3x4_add(vec3x4_all(convex->offset), mat3x4_apply(&axes, vec3x4_of(face[0], face[1], face[2], face[0])));
    return true;
}

LANES_INLINE void place(core *placed, const abut_convex *convex)
{
    const abut_model *model = convex->model;
    abut_vec3 stretch = {1, 1, 1};
    const abut_polyhedron *solid =
        convex->shape->polyhedron ? convex->shape->polyhedron(model, convex->element, &stretch) : NULL;
    placed->convex = convex;
    placed->count = solid && solid->vertex_count <= 4 * MAX_FOURS ? (solid->vertex_count + 3) / 4 : 0;
    const mat3x4 axes = mat3x4_all(&convex->axes);
    for (uint32_t k = 0; k < placed->count; k++) {
        /* The last four may share some with those before them. */
        const abut_vec3 *first = &solid->vertices[k + 1 < placed->count ? 4 * k : solid->vertex_count - 4];
        const vec3x4 four = vec3x4_of(first[0], first[1], first[2], first[3]);
        placed->fours[k] =
            vec3x4_add(vec3x4_all(convex->offset),
                       mat3x4_apply(&axes, (vec3x4){stretch.x * four.x, stretch.y * four.y, stretch.z * four.z}));
    }
}

/* A cheap estimate of the core's point that is nearest to the target. */
LANES_INLINE abut_vec3 point_near(const abut_convex *convex, abut_vec3 target)
{
    if (!convex->half)
        return convex->inside;
    const abut_vec3 half = *convex->half, at = abut_apply_transposed(convex->axes, abut_sub(target, convex->offset));
    const abut_vec3 within = {abut_clamp(at.x, -half.x, half.x), abut_clamp(at.y, -half.y, half.y),
                              abut_clamp(at.z, -half.z, half.z)};
    return abut_add(convex->offset, abut_apply(convex->axes, within));
}

/* Up to three of the points found so far. With fewer, the last is repeated. */
typedef struct corners {
    uint32_t count;
    uint32_t at[3];
} corners;

/* The first three lanes, each moved down by one. */
LANES_INLINE vec3x4 following(vec3x4 v)
{
    return (vec3x4){__builtin_shufflevector(v.x, v.x, 1, 2, 0, 1), __builtin_shufflevector(v.y, v.y, 1, 2, 0, 1),
                    __builtin_shufflevector(v.z, v.z, 1, 2, 0, 1)};
}

/* Adds a point to the simplex, and keeps the edge or face that is nearest to the origin. That must have the new point,
 * so there are three candidates of each kind, one to a lane. False if the origin is inside. */
LANES_INLINE bool reduce(const difference_point *points, uint32_t newest, abut_vec3 point, double size, corners *kept,
                         abut_vec3 *nearest)
{
    if (kept->count == 1) {
        const abut_vec3 other = points[kept->at[0]].at;
        *nearest = abut_segment_nearest(point, other, abut_zero());
        *kept = (corners){2, {newest, kept->at[0], kept->at[0]}};
        return true;
    }
    const uint32_t old[5] = {kept->at[0], kept->at[1], kept->at[2], kept->at[0], kept->at[1]};
    const vec3x4 apex = vec3x4_all(point);
    const vec3x4 base = vec3x4_of(points[old[0]].at, points[old[1]].at, points[old[2]].at, points[old[0]].at);
    const vec3x4 next = following(base), u = vec3x4_sub(base, apex), v = vec3x4_sub(next, apex),
                 w = vec3x4_sub(next, base);
    const double4 length = vec3x4_dot(u, u), other = vec3x4_dot(v, v), opposite = vec3x4_dot(w, w);
    /* Round shapes make slivers, whose normals are precise only if they come from the shortest side. */
    const vec3x4 normal = vec3x4_cross(u, vec3x4_select(opposite < other, w, v)), across = vec3x4_cross(apex, normal);
    const double4 area = vec3x4_dot(normal, normal), height = vec3x4_dot(normal, apex);
    const double4 volume = vec3x4_dot(normal, following(v));
    const mask4 faces_away = (volume * height < 0) & (volume * volume > CONVERGED * CONVERGED * size * size * area) &
                             -(int64_t)(kept->count == 3);
    if ((mask4_bits(faces_away) & 7U) == 7)
        return false;

    const double4 s = vec3x4_dot(across, v), t = -vec3x4_dot(across, u);
    const mask4 on_face = ~faces_away & (s > 0) & (t > 0) & (s + t < area) &
                          (area > ABUT_PARALLEL * length * double4_min(other, opposite));
    const double4 along = double4_max(-vec3x4_dot(apex, u) / (length + TINY), double4_all(0));
    const vec3x4 on_edge = vec3x4_madd(apex, double4_min(along, double4_all(1)), u);
    const uint32_t lane = double4_argmin(double4_select(on_face, double4_all(-1), vec3x4_dot(on_edge, on_edge)));
    const uint32_t is_face = mask4_bits(on_face) >> lane & 1U;
    /* A blend of a face's corners would lose its direction as it nears the origin; the normal does not. */
    const vec3x4 closest = vec3x4_select(on_face, vec3x4_scale(height / (area + TINY), normal), on_edge);
    *nearest = vec3x4s_at(&closest, lane);
    *kept = (corners){2 + is_face, {newest, old[lane], old[lane + is_face]}};
    return true;
}

/* The witness point on a, for the simplex's point nearest to the origin. */
static abut_vec3 witness_on_a(const difference_point *points, corners kept)
{
    const difference_point *p = &points[kept.at[0]], *q = &points[kept.at[1]], *r = &points[kept.at[2]];
    abut_parameters at;
    if (kept.count == 3 && abut_plane_parameters(p->at, q->at, r->at, abut_zero(), &at))
        return abut_triangle_point(p->on_a, q->on_a, r->on_a, at);
    return abut_lerp(p->on_a, q->on_a, abut_segment_parameter(p->at, q->at, abut_zero()));
}

LANES_INLINE void remember(warm_start *warm, const difference_point *points, corners kept)
{
    for (uint32_t k = 0; warm && k < 3; k++)
        memcpy(warm->vertices[k], points[kept.at[k]].vertex, sizeof warm->vertices[k]);
    if (warm) {
        warm->known = true;
        warm->apart = false;
    }
}

LANES_INLINE void remember_axis(warm_start *warm, abut_vec3 unit)
{
    for (uint32_t k = 0; warm && k < 3; k++)
        warm->axis[k] = (int16_t)(AXIS_SCALE * abut_along(unit, k));
    if (warm)
        warm->apart = true;
}

/* Whether the direction that last parted two cores by more than a limit still does. */
static bool stay_apart(const abut_convex *a, const abut_convex *b, double limit, const warm_start *warm)
{
    const abut_vec3 axis = {warm->axis[0], warm->axis[1], warm->axis[2]},
                    between = abut_sub(abut_convex_support(b, abut_neg(axis)), abut_convex_support(a, axis));
    const double rounding = PARTING * TOUCHING * (abut_length(between) + abut_distance(a->inside, b->inside));
    return abut_dot(between, axis) > (limit + rounding) * abut_length(axis);
}

/* Starts from the last simplex, in the present poses: keeps its part that is nearest to the origin, and sets the point
 * there. Bodies seldom change their closest features, so one more support point mostly ends the search. */
LANES_INLINE bool recall(const warm_start *warm, const core *a, const core *b, difference_point *points, corners *kept,
                         abut_vec3 *nearest)
{
    if (!warm->known || a->count == 0 || b->count == 0)
        return false;
    for (uint32_t k = 0; k < 3; k++) {
        const uint8_t of_a = warm->vertices[k][0], of_b = warm->vertices[k][1];
        if (of_a >= 4 * a->count || of_b >= 4 * b->count)
            return false;
        const abut_vec3 on_a = vec3x4s_at(a->fours, of_a);
        points[k] = (difference_point){abut_sub(vec3x4s_at(b->fours, of_b), on_a), on_a, {of_a, of_b}};
    }
    /* Each lane takes one side of the triangle. */
    const vec3x4 from = vec3x4_of(points[0].at, points[1].at, points[2].at, points[0].at),
                 side = vec3x4_sub(following(from), from);
    const double4 length = vec3x4_dot(side, side);
    const abut_vec3 normal = abut_cross(vec3x4s_at(&side, 0), vec3x4s_at(&side, 1));
    const double area = abut_square(normal);
    const double4 inwards = vec3x4_dot(vec3x4_cross(from, side), vec3x4_all(normal));
    if (area > WELL_SHAPED * length[0] * length[1] && (mask4_bits(inwards > 0) & 7U) == 7) {
        *nearest = abut_scale(abut_dot(normal, points[0].at) / area, normal);
        *kept = (corners){3, {0, 1, 2}};
        return true;
    }
    const double4 along = double4_max(-vec3x4_dot(from, side) / (length + TINY), double4_all(0));
    const vec3x4 on_side = vec3x4_madd(from, double4_min(along, double4_all(1)), side);
    const uint32_t lane = double4_argmin(vec3x4_dot(on_side, on_side)) % 3, next = (lane + 1) % 3;
    const uint32_t first = along[lane] >= 1 ? next : lane, second = along[lane] > 0 ? next : lane;
    *nearest = vec3x4s_at(&on_side, lane);
    *kept = (corners){1 + (first != second), {first, second, second}};
    return true;
}

/* A start for a triangle and a polyhedron: all of the former, and the vertex that is lowest over its plane. */
LANES_INLINE warm_start over_facet(const core *facet, const core *solid)
{
    const abut_vec3 corner = vec3x4s_at(facet->fours, 0),
                    normal = abut_cross(abut_sub(vec3x4s_at(facet->fours, 1), corner),
                                        abut_sub(vec3x4s_at(facet->fours, 2), corner));
    const double side = abut_dot(normal, abut_sub(solid->convex->inside, corner));
    const uint8_t lowest =
        (uint8_t)vec3x4s_furthest(solid->fours, solid->count, abut_scale(copysign(1, -side), normal));
    return (warm_start){{{0, lowest}, {1, lowest}, {2, lowest}}, true};
}

/* Sets *exact to false where the cores overlap and on_a is not on the surface. `warm` may be NULL. With `facet`, a is a
 * triangle. */
static bool separate(const abut_convex *a, const abut_convex *b, double limit, warm_start *warm, bool facet,
                     abut_separation *found, bool *exact)
{
    core first, second;
    facet = facet && place_facet(&first, a);
    if (!facet)
        place(&first, a);
    place(&second, b);
    difference_point points[MAX_ITERATIONS];
    corners kept = {1, {0, 0, 0}};
    abut_vec3 nearest;
    uint32_t newest = 3;
    const warm_start guess = warm ? *warm : facet && second.count > 1 ? over_facet(&first, &second) : (warm_start){0};
    if (!recall(&guess, &first, &second, points, &kept, &nearest)) {
        const abut_vec3 between = abut_sub(point_near(a, b->inside), point_near(b, a->inside));
        points[0] = difference_support(&first, &second, abut_square(between) > TINY ? between : abut_vec(1, 0, 0));
        nearest = points[0].at;
        newest = 1;
    }
    double distance = abut_length(nearest), size = abut_max(distance, abut_distance(a->inside, b->inside));
    bool proved_apart = false, enclosed = false;
    double lower_bound = 0;
    for (; newest < MAX_ITERATIONS && distance > CONVERGED * size; newest++) {
        const difference_point point = points[newest] = difference_support(&first, &second, abut_neg(nearest));
        lower_bound = abut_dot(point.at, abut_scale(1 / distance, nearest));
        size = abut_max(size, abut_length(point.at));
        if (lower_bound > limit + TOUCHING * size) {
            remember(warm, points, kept);
            remember_axis(warm, abut_scale(1 / distance, nearest));
            return false;
        }
        proved_apart |= lower_bound > TOUCHING * size;
        if (distance - lower_bound <= CONVERGED * size)
            break;
        corners next = kept;
        abut_vec3 nearer;
        if (!reduce(points, newest, point.at, size, &next, &nearer)) {
            enclosed = !proved_apart;
            break;
        }
        if (abut_square(nearer) >= abut_square(nearest))
            break; /* only rounding is left */
        kept = next;
        nearest = nearer;
        distance = abut_length(nearest);
    }

    remember(warm, points, kept);
    found->on_a = witness_on_a(points, kept);
    found->tolerance = TOUCHING * size;
    if (distance > found->tolerance && !enclosed) {
        found->normal = abut_scale(1 / distance, nearest);
        found->distance = distance;
        found->error = newest < MAX_ITERATIONS ? distance - lower_bound : distance;
    } else {
        simplex start = {kept.count + enclosed,
                         {points[kept.at[0]], points[kept.at[1]], points[kept.at[2]], points[enclosed ? newest : 0]},
                         size};
        *exact = expand_polytope(&first, &second, &start, found);
        if (start.count == 3)
            remember(warm, start.points, (corners){3, {0, 1, 2}});
    }
    return true;
}

/* Witness points for round shapes that overlap deeply: their closest points once they are moved just apart. */
static void find_witnesses(const abut_convex *a, const abut_convex *b, abut_separation *found)
{
    abut_convex parted = *b;
    abut_separation near = *found;
    bool exact = true;
    const double shift = PARTING * found->tolerance - found->distance;
    parted.offset = abut_madd(b->offset, shift, found->normal);
    parted.inside = abut_madd(b->inside, shift, found->normal);
    separate(a, &parted, INFINITY, NULL, false, &near, &exact);
    found->on_a = near.on_a;
}

void abut_convex_refine(const abut_convex *a, const abut_convex *b, abut_separation *found)
{
    const bool apart = found->distance > PARTING * found->tolerance;
    search_directions(a, b, 0, found);
    if (!apart)
        find_witnesses(a, b, found);
    found->on_b = abut_madd(found->on_a, found->distance, found->normal);
}

static bool find_separation(const abut_convex *a, const abut_convex *b, double limit, warm_start *warm, bool facet,
                            abut_separation *found)
{
    bool exact = true;
    if ((warm && warm->apart && stay_apart(a, b, limit, warm)) || !separate(a, b, limit, warm, facet, found, &exact))
        return false;
    if (!exact && found->error > MAX_ERROR * found->tolerance)
        search_directions(a, b, MAX_ERROR, found);
    if (!exact)
        find_witnesses(a, b, found);
    found->on_b = abut_madd(found->on_a, found->distance, found->normal);
    return true;
}

bool abut_convex_separate(const abut_convex *a, const abut_convex *b, double limit, abut_separation *found)
{
    return find_separation(a, b, limit, NULL, false, found);
}

bool convex_track(const abut_convex *a, const abut_convex *b, double limit, void *cache, abut_separation *found)
{
    return find_separation(a, b, limit, cache, false, found);
}

bool facet_separate(const abut_convex *a, const abut_convex *b, double limit, void *cache, abut_separation *found)
{
    return find_separation(a, b, limit, cache, true, found);
}

static abut_vec3 point_support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    (void)model, (void)element, (void)direction;
    return abut_zero();
}

/* The greatest height of a point over a polyhedron's faces. Inside, that is its signed distance. */
static double height_over(const abut_polyhedron *solid, abut_vec3 stretch, abut_vec3 point, abut_vec3 *normal)
{
    double max_height = -INFINITY;
    for (uint32_t f = 0; f < solid->face_count && max_height <= 0; f++) {
        const abut_vec3 corner = abut_times(stretch, solid->vertices[solid->sides[solid->first_side[f]].from]);
        const double height = abut_dot(abut_sub(point, corner), solid->normals[f]);
        *normal = height > max_height ? solid->normals[f] : *normal;
        max_height = abut_max(height, max_height);
    }
    return max_height;
}

double abut_convex_distance(const abut_convex *convex, abut_vec3 point, abut_vec3 *normal)
{
    static const abut_shape dot = {sizeof(abut_shape), "Point", .support = point_support};

    const abut_model *model = convex->model;
    const abut_vec3 local = abut_apply_transposed(convex->axes, abut_sub(point, convex->offset));
    abut_vec3 stretch = {1, 1, 1}, gradient = {1, 0, 0};
    const abut_polyhedron *solid = convex->shape->polyhedron && !convex->shape->distance
                                       ? convex->shape->polyhedron(model, convex->element, &stretch)
                                       : NULL;
    const double distance = convex->shape->distance ? convex->shape->distance(model, convex->element, local, &gradient)
                            : solid                 ? height_over(solid, stretch, local, &gradient)
                                                    : 1;
    *normal = abut_apply(convex->axes, gradient);
    if (convex->shape->distance || distance <= 0)
        return distance;
    abut_separation found = {0};
    bool exact = true; /* thousands of nodes may be inside, so a depth that has not converged is not refined */
    separate(convex, &(abut_convex){NULL, 0, abut_mat_uniform(1), point, point, .shape = &dot}, INFINITY, NULL, false,
             &found, &exact);
    *normal = found.normal;
    return found.distance;
}
