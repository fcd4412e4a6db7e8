/* Points of the Minkowski difference b - a of two cores. Its point nearest to the origin gives their distance, and
 * when it holds the origin, the nearest point of its boundary gives their depth. */
#pragma once

#include <abut/convex.h>

#include <abut/simd/geometry.h>

/* Fractions of the difference's size: when an iteration has converged, and when the cores count as touching. */
#define CONVERGED 1e-12
#define TOUCHING 1e-9
/* Added to a divisor that may be zero. */
#define TINY 1e-290

typedef struct difference_point {
    abut_vec3 at; /* on_b - on_a */
    abut_vec3 on_a;
    uint8_t vertex[2]; /* of a and of b, as places in their `fours`; 0 for a core that has none */
} difference_point;

typedef struct simplex {
    uint32_t count;
    difference_point points[4];
    double size; /* the furthest from the origin that any point has been */
} simplex;

/* A convex core. A polyhedron with few vertices has them transformed once, which saves each support query two rotations
 * and a call. */
typedef struct core {
    const abut_convex *convex;
    uint32_t count; /* the length of `fours`; 0 for any other shape */
    vec3x4 fours[MAX_FOURS];
} core;

LANES_INLINE abut_vec3 core_support(const core *shape, abut_vec3 direction, uint8_t *vertex)
{
    *vertex = shape->count == 0 ? 0 : (uint8_t)vec3x4s_furthest(shape->fours, shape->count, direction);
    return shape->count == 0 ? abut_convex_support(shape->convex, direction) : vec3x4s_at(shape->fours, *vertex);
}

LANES_INLINE difference_point difference_support(const core *a, const core *b, abut_vec3 direction)
{
    uint8_t of_a = 0, of_b = 0;
    const abut_vec3 on_a = core_support(a, abut_neg(direction), &of_a);
    const abut_vec3 on_b = core_support(b, direction, &of_b);
    return (difference_point){abut_sub(on_b, on_a), on_a, {of_a, of_b}};
}

/* The vertices of the simplex with which a pair's last search ended. */
typedef struct warm_start {
    uint8_t vertices[3][2];
    uint8_t known;
    uint8_t apart;   /* the search ended since they were beyond its limit, */
    int16_t axis[3]; /* along this direction */
} warm_start;

/* gjk.c. As abut_convex_separate, with a cache that is NULL or a warm_start. */
bool convex_track(const abut_convex *a, const abut_convex *b, double limit, void *cache, abut_separation *found);
/* The same where a is a triangle of a mesh, which gives a good start without a cache. */
bool facet_separate(const abut_convex *a, const abut_convex *b, double limit, void *cache, abut_separation *found);

/* epa.c. Starts from a simplex that holds or touches the origin, and sets on_a, normal and distance. Returns false
 * if the polytope has not reached the boundary there, which leaves on_a of no use. Otherwise the simplex may become
 * the nearest face. */
bool expand_polytope(const core *a, const core *b, simplex *start, abut_separation *found);

/* directions.c. Improves on the normal and the distance, and sets the error, until that is `enough` tolerances. */
void search_directions(const abut_convex *a, const abut_convex *b, double enough, abut_separation *found);
