/* Two convex elements on their way to a contact manifold. */
#ifndef CORE_COLLISION_CONVEX_MANIFOLD_H
#define CORE_COLLISION_CONVEX_MANIFOLD_H

#include "seams.h"

/* The sine below which the faces at a seam lie in one plane. */
#define SEAM_FLAT 1e-7

/* Points are relative to the origin. */
typedef struct meeting {
    abut_vec3 origin;
    abut_convex a, b;
    abut_separation apart;
    double reach;
    bool on_mesh;             /* a is part of a mesh, and b a solid */
    abut_separator *separate; /* NULL for GJK */
    void *cache;
} meeting;

static inline double meeting_gap(const meeting *pair)
{
    return pair->apart.distance - (pair->a.radius + pair->b.radius);
}

/* Finds their separation. False if they are out of reach. */
static inline bool meeting_separate(meeting *pair)
{
    const double limit = pair->reach + (pair->a.radius + pair->b.radius);
    if (pair->separate ? !pair->separate(&pair->a, &pair->b, limit, pair->cache, &pair->apart)
                       : !abut_convex_separate(&pair->a, &pair->b, limit, &pair->apart))
        return false;
    return meeting_gap(pair) <= pair->reach + pair->apart.tolerance / 1024;
}

/* The separation as a hit, on the true surfaces. */
static inline abut_hit meeting_nearest(const meeting *pair)
{
    const abut_separation *apart = &pair->apart;
    return (abut_hit){abut_madd(apart->on_a, pair->a.radius, apart->normal),
                      abut_madd(apart->on_b, -pair->b.radius, apart->normal), apart->normal, 0, 0};
}

/* Whether a point of abut_convex_clip is a corner of b over the face of a. Where both faces lie flat, a's is the one
 * that cuts. */
static inline bool clip_is_corner_of_b(uint32_t feature)
{
    return feature % 2 == 0 && feature >= 4 && feature < 4 + 2 * ABUT_FACE_CORNERS;
}

/* Whether a point of abut_convex_clip is there only because a flat surface is cut into triangles. */
static inline bool is_on_flat_seam(const meeting *pair, const abut_hit *hit)
{
    return !clip_is_corner_of_b(hit->feature) &&
           seam_is_smooth(pair->a.model, pair->a.element, abut_add(pair->origin, hit->on_a), SEAM_FLAT);
}

/* Each of these returns the number of points that `found` then has. */

/* manifold.c */
size_t manifold_along_separation(const meeting *pair, abut_hit found[ABUT_MANIFOLD_POINTS]);
size_t manifold_add_deepest(const meeting *pair, abut_hit deepest, abut_hit *found, size_t count);

/* facet.c: for an `a` that is a triangle among others. */
size_t facet_manifold(meeting *pair, abut_hit found[ABUT_MANIFOLD_POINTS]);

#endif
