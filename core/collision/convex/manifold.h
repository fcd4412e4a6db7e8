/* The state that is shared while the contact manifold of two convex elements is built. */
#pragma once

#include "seams.h"

/* The sine below which the faces at a seam lie in one plane. */
#define SEAM_FLAT 1e-7

/* Two convex elements and their closest points. Points are relative to `origin`. */
typedef struct convex_pair {
    abut_vec3 origin;
    abut_convex a, b;
    abut_separation apart;
    double reach;
    bool on_mesh;             /* a is part of a mesh, and b a solid */
    abut_separator *separate; /* NULL for GJK */
    void *cache;
} convex_pair;

static inline double pair_gap(const convex_pair *pair)
{
    return pair->apart.distance - (pair->a.radius + pair->b.radius);
}

/* Computes the pair's separation. Returns false if the gap exceeds `reach`. */
static inline bool pair_separate(convex_pair *pair)
{
    const double limit = pair->reach + (pair->a.radius + pair->b.radius);
    if (pair->separate ? !pair->separate(&pair->a, &pair->b, limit, pair->cache, &pair->apart)
                       : !abut_convex_separate(&pair->a, &pair->b, limit, &pair->apart))
        return false;
    return pair_gap(pair) <= pair->reach + pair->apart.tolerance / 1024;
}

/* The closest points as a hit, moved from the cores out to the rounded surfaces. */
static inline abut_hit closest_hit(const convex_pair *pair)
{
    const abut_separation *apart = &pair->apart;
    return (abut_hit){abut_madd(apart->on_a, pair->a.radius, apart->normal),
                      abut_madd(apart->on_b, -pair->b.radius, apart->normal), apart->normal, 0, 0};
}

/* Whether abut_convex_clip's feature id is a corner of b over a's face, the reference face if both lie flat. */
static inline bool clip_is_corner_of_b(uint32_t feature)
{
    return feature % 2 == 0 && feature >= 4 && feature < 4 + 2 * ABUT_FACE_CORNERS;
}

/* Whether a point of abut_convex_clip is there only because a flat surface is cut into triangles. */
static inline bool is_on_flat_seam(const convex_pair *pair, const abut_hit *hit)
{
    return !clip_is_corner_of_b(hit->feature) &&
           seam_is_smooth(pair->a.model, pair->a.element, abut_add(pair->origin, hit->on_a), SEAM_FLAT);
}

/* Each of these returns the new number of points in `found`. */

/* manifold.c */
size_t manifold_along_separation(const convex_pair *pair, abut_hit found[ABUT_MANIFOLD_POINTS]);
size_t manifold_add_deepest(const convex_pair *pair, abut_hit deepest, abut_hit *found, size_t count);

/* facet.c: for an `a` that is one triangle of a surface mesh. */
size_t facet_manifold(convex_pair *pair, abut_hit found[ABUT_MANIFOLD_POINTS]);
