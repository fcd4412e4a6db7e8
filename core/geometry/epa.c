/* The depth of two overlapping cores, by van den Bergen's expanding polytope (2001). */
#include "minkowski.h"

#include <abut/closest.h>

enum { MAX_POINTS = 256, MAX_FACES = 2 * MAX_POINTS };

/* The planes of four faces. One that is not in use is infinitely high. */
typedef struct planes4 {
    vec3x4 normal;  /* unit, outwards */
    double4 height; /* above the origin */
} planes4;

typedef struct polytope {
    double size;
    uint32_t point_count, face_count;
    difference_point points[MAX_POINTS];
    uint8_t corners[MAX_FACES][3];
    planes4 planes[MAX_FACES / 4 + 1];
} polytope;

/* Unit directions at right angles to the simplex; returns their number. */
static uint32_t directions_across(const simplex *s, abut_vec3 directions[3])
{
    if (s->count == 3) {
        directions[0] = abut_triangle_normal(s->points[0].at, s->points[1].at, s->points[2].at);
        return 1;
    }
    const abut_vec3 along =
        s->count == 2 ? abut_unit_or(abut_sub(s->points[1].at, s->points[0].at), abut_vec(0, 0, 1)) : abut_vec(0, 0, 1);
    directions[0] = abut_perpendicular(along);
    directions[1] = abut_cross(along, directions[0]);
    directions[2] = along;
    return 4 - s->count;
}

/* Grows the simplex to a tetrahedron. False, with *thin set, if the difference has no thickness in that direction. */
static bool inflate(const core *a, const core *b, simplex *s, abut_vec3 *thin)
{
    while (s->count < 4) {
        abut_vec3 directions[3];
        const uint32_t count = directions_across(s, directions);
        double furthest = -1;
        for (uint32_t k = 0; k < 2 * count; k++) {
            const abut_vec3 direction = abut_scale(k % 2 ? -1 : 1, directions[k / 2]);
            const difference_point point = difference_support(a, b, direction);
            const double reach = abut_dot(abut_sub(point.at, s->points[0].at), direction);
            s->size = abut_max(s->size, abut_length(point.at));
            if (reach > furthest) {
                furthest = reach;
                s->points[s->count] = point;
            }
        }
        *thin = directions[0];
        if (furthest <= TOUCHING * s->size)
            return false;
        s->count++;
    }
    return true;
}

static double height_of(const polytope *hull, uint32_t face)
{
    return hull->planes[face / 4].height[face % 4];
}

static abut_vec3 normal_of(const polytope *hull, uint32_t face)
{
    return vec3x4s_at(&hull->planes[face / 4].normal, face % 4);
}

LANES_INLINE planes4 unused_planes(void)
{
    return (planes4){vec3x4_all(abut_vec(1, 1, 1)), double4_all(INFINITY)};
}

LANES_INLINE uint32_t new_face(polytope *hull)
{
    /* The group of planes after the last face's is cleared each time, which costs less than testing whether it is new.
     */
    hull->planes[hull->face_count / 4 + 1] = unused_planes();
    return hull->face_count++;
}

/* Sets a face's corners and plane. False if it has no area. */
LANES_INLINE bool set_face(polytope *hull, uint32_t face, uint8_t i, uint8_t j, uint8_t k)
{
    const abut_vec3 corner = hull->points[i].at;
    const abut_vec3 area = abut_cross(abut_sub(hull->points[j].at, corner), abut_sub(hull->points[k].at, corner));
    const double square = abut_square(area), scale = sqrt(square) * (1 / (square + TINY));
    planes4 *planes = &hull->planes[face / 4];
    vec3x4_set_lane(&planes->normal, face % 4, abut_scale(scale, area));
    planes->height[face % 4] = scale * abut_dot(area, corner);
    hull->corners[face][0] = i;
    hull->corners[face][1] = j;
    hull->corners[face][2] = k;
    return square > TINY;
}

static bool start_polytope(polytope *hull, const simplex *s)
{
    hull->size = s->size;
    hull->point_count = 4;
    hull->face_count = 0;
    hull->planes[0] = unused_planes();
    memcpy(hull->points, s->points, sizeof s->points);
    const abut_vec3 base = s->points[0].at;
    if (abut_mat_determinant(abut_mat_columns(abut_sub(s->points[1].at, base), abut_sub(s->points[2].at, base),
                                              abut_sub(s->points[3].at, base))) > 0) {
        hull->points[0] = s->points[1];
        hull->points[1] = s->points[0];
    }
    return set_face(hull, new_face(hull), 0, 1, 2) && set_face(hull, new_face(hull), 0, 3, 1) &&
           set_face(hull, new_face(hull), 1, 3, 2) && set_face(hull, new_face(hull), 2, 3, 0);
}

/* A bit for each of 64 faces that sees the point. */
LANES_INLINE uint64_t faces_seeing(const polytope *hull, uint32_t first, abut_vec3 point, double margin)
{
    uint64_t bits = 0;
    for (uint32_t k = 0; k < 64 && first + k < hull->face_count; k += 4) {
        const planes4 *planes = &hull->planes[(first + k) / 4];
        bits |= (uint64_t)mask4_bits(vec3x4_dot(planes->normal, vec3x4_all(point)) - planes->height > margin) << k;
    }
    return bits;
}

/* Replaces the faces that see the newest point by a fan from it. False if rounding has corrupted the polytope. */
static bool add_apex(polytope *hull)
{
    const uint8_t apex = (uint8_t)hull->point_count++;
    uint16_t seen[MAX_FACES];
    uint8_t sides[3 * MAX_FACES][2];
    bool has_side[MAX_POINTS][MAX_POINTS]; /* set only for the sides of the faces seen, in both directions */
    uint32_t count = 0, side_count = 0, horizon = 0;
    for (uint32_t first = 0; first < hull->face_count; first += 64)
        for (uint64_t bits = faces_seeing(hull, first, hull->points[apex].at, CONVERGED * hull->size); bits;
             bits &= bits - 1) {
            const uint32_t face = first + (uint32_t)__builtin_ctzll(bits);
            seen[count++] = (uint16_t)face;
            for (uint32_t k = 0; k < 3; k++) {
                const uint8_t from = hull->corners[face][k], to = hull->corners[face][(k + 1) % 3];
                sides[side_count][0] = from;
                sides[side_count++][1] = to;
                has_side[to][from] = false;
            }
        }
    for (uint32_t k = 0; k < side_count; k++)
        has_side[sides[k][0]][sides[k][1]] = true;
    for (uint32_t k = 0; k < side_count; k++) {
        const uint8_t from = sides[k][0], to = sides[k][1];
        sides[horizon][0] = from;
        sides[horizon][1] = to;
        horizon += !has_side[to][from];
    }

    bool valid = horizon >= 3 && hull->face_count + horizon <= MAX_FACES + count;
    for (uint32_t k = 0; k < horizon && valid; k++)
        valid = set_face(hull, k < count ? seen[k] : new_face(hull), sides[k][0], sides[k][1], apex);
    for (uint32_t k = horizon; k < count; k++)
        hull->planes[seen[k] / 4].height[seen[k] % 4] = INFINITY;
    return valid;
}

static uint32_t lowest_face(const polytope *hull)
{
    double4 min_height = hull->planes[0].height, first = {0}, at = {0};
    for (uint32_t k = 4; k < hull->face_count; k += 4) {
        const double4 height = hull->planes[k / 4].height;
        at += 4;
        first = double4_select(height < min_height, at, first);
        min_height = double4_min(height, min_height);
    }
    const uint32_t lane = double4_argmin(min_height);
    return (uint32_t)first[lane] + lane;
}

/* A flat side of the polytope has several faces, and only one of them lies over the origin. */
static abut_vec3 witness_on_a(const polytope *hull, uint32_t lowest, simplex *face)
{
    const abut_vec3 target = abut_scale(height_of(hull, lowest), normal_of(hull, lowest));
    const double4 level = double4_all(height_of(hull, lowest) + TOUCHING * hull->size);
    abut_vec3 witness = hull->points[hull->corners[lowest][0]].on_a;
    double min_square = INFINITY;
    for (uint32_t first = 0; first < hull->face_count; first += 4)
        for (uint32_t bits = double4_at_most(hull->planes[first / 4].height, level); bits; bits &= bits - 1) {
            const uint8_t *corners = hull->corners[first + (uint32_t)__builtin_ctz(bits)];
            const difference_point *p = &hull->points[corners[0]], *q = &hull->points[corners[1]],
                                   *r = &hull->points[corners[2]];
            uint32_t part = 0;
            const abut_parameters at = abut_triangle_closest(p->at, q->at, r->at, target, &part);
            const double square = abut_square(abut_sub(abut_triangle_point(p->at, q->at, r->at, at), target));
            if (square < min_square) {
                min_square = square;
                face->count = 3;
                face->points[0] = *p;
                face->points[1] = *q;
                face->points[2] = *r;
                witness = abut_triangle_point(p->on_a, q->on_a, r->on_a, at);
            }
        }
    return witness;
}

bool expand_polytope(const core *a, const core *b, simplex *start, abut_separation *found)
{
    abut_vec3 thin = abut_vec(1, 0, 0);
    polytope hull;
    if (!inflate(a, b, start, &thin) || !start_polytope(&hull, start)) {
        found->normal = abut_dot(thin, abut_sub(b->convex->inside, a->convex->inside)) < 0 ? abut_neg(thin) : thin;
        found->distance = found->error = 0;
        found->tolerance = TOUCHING * start->size;
        return true;
    }

    /* The support distance along any normal is a depth that separates the cores, so the least one seen is kept. */
    bool exact = false;
    double lower_bound = 0;
    found->distance = -INFINITY;
    for (bool going = true; going;) {
        const uint32_t lowest = lowest_face(&hull);
        const abut_vec3 normal = normal_of(&hull, lowest);
        const difference_point point = hull.points[hull.point_count] = difference_support(a, b, normal);
        const double reach = abut_dot(point.at, normal), shortfall = reach - height_of(&hull, lowest);
        hull.size = abut_max(hull.size, abut_length(point.at));
        lower_bound = height_of(&hull, lowest);
        if (-reach >= found->distance - 16 * CONVERGED * hull.size) {
            found->distance = -reach;
            found->normal = abut_neg(normal);
            exact = shortfall <= TOUCHING * hull.size;
            if (exact)
                found->on_a = witness_on_a(&hull, lowest, start);
        }
        going = shortfall > 16 * CONVERGED * hull.size && hull.point_count + 1 < MAX_POINTS && add_apex(&hull);
    }
    found->tolerance = TOUCHING * hull.size;
    found->error = -found->distance - lower_bound;
    return exact;
}
