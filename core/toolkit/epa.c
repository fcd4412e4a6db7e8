/* The depth of two overlapping cores, by van den Bergen's expanding polytope (2001). */
#include "minkowski.h"

#include <abut/closest.h>

enum { MOST_POINTS = 256, MOST_FACES = 2 * MOST_POINTS };

typedef struct face {
    uint16_t corners[3];
    abut_vec3 normal; /* unit, outwards */
    double height;    /* of its plane above the origin */
} face;

typedef struct polytope {
    double size;
    uint16_t point_count, face_count;
    difference_point points[MOST_POINTS];
    face faces[MOST_FACES];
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
static bool inflate(const abut_convex *a, const abut_convex *b, simplex *s, abut_vec3 *thin)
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

static bool add_face(polytope *hull, uint16_t i, uint16_t j, uint16_t k)
{
    const abut_vec3 corner = hull->points[i].at;
    const abut_vec3 normal =
        abut_unit(abut_cross(abut_sub(hull->points[j].at, corner), abut_sub(hull->points[k].at, corner)));
    if (hull->face_count == MOST_FACES || abut_square(normal) == 0)
        return false;
    hull->faces[hull->face_count++] = (face){{i, j, k}, normal, abut_dot(normal, corner)};
    return true;
}

static void start_polytope(polytope *hull, const simplex *s)
{
    hull->size = s->size;
    hull->point_count = 4;
    hull->face_count = 0;
    for (uint32_t k = 0; k < 4; k++)
        hull->points[k] = s->points[k];
    const abut_vec3 base = s->points[0].at;
    if (abut_mat_determinant(abut_mat_columns(abut_sub(s->points[1].at, base), abut_sub(s->points[2].at, base),
                                              abut_sub(s->points[3].at, base))) > 0) {
        hull->points[0] = s->points[1];
        hull->points[1] = s->points[0];
    }
    add_face(hull, 0, 1, 2);
    add_face(hull, 0, 3, 1);
    add_face(hull, 1, 3, 2);
    add_face(hull, 2, 3, 0);
}

/* Replaces the faces that see the point by a fan from it. False if rounding has spoilt the polytope. */
static bool add_point(polytope *hull, difference_point point)
{
    uint16_t horizon[3 * MOST_FACES][2];
    size_t edges = 0;
    for (uint16_t f = hull->face_count; f-- > 0;) {
        const face *seen = &hull->faces[f];
        if (abut_dot(seen->normal, point.at) - seen->height <= CONVERGED * hull->size)
            continue;
        for (uint32_t k = 0; k < 3; k++) {
            const uint16_t from = seen->corners[k], to = seen->corners[(k + 1) % 3];
            size_t twin = 0;
            while (twin < edges && (horizon[twin][0] != to || horizon[twin][1] != from))
                twin++;
            if (twin == edges) {
                horizon[edges][0] = from;
                horizon[edges++][1] = to;
            } else {
                horizon[twin][0] = horizon[--edges][0];
                horizon[twin][1] = horizon[edges][1];
            }
        }
        hull->faces[f] = hull->faces[--hull->face_count];
    }
    const uint16_t apex = hull->point_count++;
    hull->points[apex] = point;
    bool sound = edges >= 3;
    for (size_t e = 0; e < edges && sound; e++)
        sound = add_face(hull, horizon[e][0], horizon[e][1], apex);
    return sound;
}

static const face *lowest_face(const polytope *hull)
{
    const face *lowest = &hull->faces[0];
    for (const face *f = lowest + 1; f < hull->faces + hull->face_count; f++)
        lowest = f->height < lowest->height ? f : lowest;
    return lowest;
}

/* A flat side of the polytope has several faces, and only one of them lies over the origin. */
static abut_vec3 witness_on_a(const polytope *hull, const face *lowest)
{
    const abut_vec3 target = abut_scale(lowest->height, lowest->normal);
    abut_vec3 witness = hull->points[lowest->corners[0]].on_a;
    double least = INFINITY;
    for (const face *f = hull->faces; f < hull->faces + hull->face_count; f++) {
        if (f->height > lowest->height + TOUCHING * hull->size)
            continue;
        const difference_point *p = &hull->points[f->corners[0]], *q = &hull->points[f->corners[1]],
                               *r = &hull->points[f->corners[2]];
        uint32_t part = 0;
        const abut_parameters at = abut_triangle_closest(p->at, q->at, r->at, target, &part);
        const double square = abut_square(abut_sub(abut_triangle_point(p->at, q->at, r->at, at), target));
        if (square < least) {
            least = square;
            witness = abut_triangle_point(p->on_a, q->on_a, r->on_a, at);
        }
    }
    return witness;
}

bool expand_polytope(const abut_convex *a, const abut_convex *b, simplex start, abut_separation *found)
{
    abut_vec3 thin = abut_vec(1, 0, 0);
    polytope hull;
    hull.face_count = 0;
    if (inflate(a, b, &start, &thin))
        start_polytope(&hull, &start);
    found->tolerance = TOUCHING * start.size;
    if (hull.face_count < 4) {
        found->normal = abut_dot(thin, abut_sub(b->inside, a->inside)) < 0 ? abut_neg(thin) : thin;
        found->distance = 0;
        return true;
    }

    /* The reach along any normal is a depth that parts the cores, so the least one seen is kept. */
    double shortfall = 0;
    found->distance = -INFINITY;
    for (bool going = true; going;) {
        const face *lowest = lowest_face(&hull);
        const difference_point point = difference_support(a, b, lowest->normal);
        const double reach = abut_dot(point.at, lowest->normal);
        hull.size = abut_max(hull.size, abut_length(point.at));
        going = reach - lowest->height > 16 * CONVERGED * hull.size && hull.point_count < MOST_POINTS;
        if (-reach >= found->distance - 16 * CONVERGED * hull.size) {
            found->distance = -reach;
            found->normal = abut_neg(lowest->normal);
            found->on_a = witness_on_a(&hull, lowest);
            shortfall = reach - lowest->height;
        }
        going = going && add_point(&hull, point);
    }
    found->tolerance = TOUCHING * hull.size;
    return shortfall <= found->tolerance;
}
