/* The caches behind a host's distance and ray queries. Each is built on first use. */
#pragma once

#include <abut/abut.h>

typedef struct queries {
    /* For distances. */
    const abut_component *method; /* the intersection method */
    abut_cell *cells;             /* the method's IntersectionMap */
    size_t shape_count;           /* of that map */
    bool bounded;                 /* the models' boxes match the current state */

    /* For rays. */
    abut_tree tree;
    ABUT_ARRAY(abut_box) boxes;      /* of each element of each active model */
    ABUT_ARRAY(abut_overlap) owners; /* per box, the indices of its model and element */
    bool fitted;
    abut_hash_map bvh_of; /* by model and element, for shapes that give only a surface */
    ABUT_ARRAY(abut_bvh) bvhs;
} queries;

/* Invalidates the boxes and the tree. Call it when anything has moved. */
static inline void queries_invalidate(queries *cache)
{
    cache->bounded = cache->fitted = false;
}

/* A segment of a ray, whose direction is a unit vector. */
typedef struct ray_span {
    abut_vec3 from, direction;
    double begin, end; /* m */
} ray_span;

/* ray_hit.c: the distance along the ray at which the span first hits an element of about this size, or infinity. The
 * span must begin before the element's box, unless it begins at 0. */
double ray_hit_element(queries *cache, const abut_model *model, uint32_t element, const ray_span *span, double size,
                       abut_vec3 *normal);
