/* Points of the Minkowski difference b - a of two cores. Its point nearest to the origin gives their distance, and
 * when it holds the origin, the nearest point of its boundary gives their depth. */
#ifndef CORE_TOOLKIT_MINKOWSKI_H
#define CORE_TOOLKIT_MINKOWSKI_H

#include <abut/convex.h>

/* Both are fractions of the difference's size: when an iteration has converged, and when the cores count as touching.
 */
#define CONVERGED 1e-12
#define TOUCHING 1e-9

typedef struct difference_point {
    abut_vec3 at; /* on_b - on_a */
    abut_vec3 on_a;
} difference_point;

typedef struct simplex {
    uint32_t count;
    difference_point points[4];
    double weights[4]; /* of its point nearest to the origin */
    double size;       /* the furthest from the origin that any point has been */
} simplex;

static inline difference_point difference_support(const abut_convex *a, const abut_convex *b, abut_vec3 direction)
{
    const abut_vec3 on_a = abut_convex_support(a, abut_neg(direction));
    return (difference_point){abut_sub(abut_convex_support(b, direction), on_a), on_a};
}

/* epa.c. Starts from a simplex that holds or touches the origin, and sets on_a, normal and distance. Returns false
 * if the polytope has not reached the boundary there, which leaves on_a inside the core. */
bool expand_polytope(const abut_convex *a, const abut_convex *b, simplex start, abut_separation *found);

#endif
