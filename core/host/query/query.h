/* The caches behind a host's queries. Each is built on first use. */
#pragma once

#include "geometry/obb_tree.h"

#include <abut/abut.h>

/* The elements of a mesh that one frame carries, in the axes of that frame; or those that deform, in the world. */
typedef struct mesh_piece {
    obb_tree tree;
    abut_indices vertices; /* for each point of the tree, its index in the model's state */
    uint64_t stamp;        /* tells whether the points of a piece that deforms may have moved */
} mesh_piece;

/* What is measured as one object: a piece of a mesh, or one element of any other model. */
typedef struct collider {
    const abut_model *model;
    mesh_piece *mesh; /* NULL for a solid */
    uint32_t element; /* of a solid */
    uint32_t point;   /* the frame or particle of the root that carries it, or ABUT_NONE */

    /* Set by collider_place. */
    transform frame; /* of a mesh */
    abut_box box;    /* of a solid */
} collider;

typedef ABUT_ARRAY(collider) colliders;

/* A ball around all that any one frame of a state carries, in the axes of that frame. */
typedef struct bounding_ball {
    abut_vec3 centre;
    bool centred;     /* on the frame, so that turning does not move it */
    double radius;    /* infinite unless the frames carry only meshes */
    uint64_t edition; /* one more than that of the cache, if the ball is known */
} bounding_ball;

typedef struct queries {
    /* For running intersectors. */
    const abut_component *method; /* the intersection method */
    abut_cell *cells;             /* the method's IntersectionMap */
    size_t shape_count;           /* of that map */
    abut_hits hits;

    ABUT_ARRAY(colliders) of_model; /* by model, and then sorted by point; `at` is NULL until they are needed */
    colliders sides[2];             /* of the pair in hand */
    ABUT_ARRAY(abut_box) spare;     /* room for a shape to write one of its boxes */
    uint64_t epoch;                 /* counts the times that any body may have moved */
    uint64_t edition;               /* counts the edits */

    /* For queries against all other bodies. */
    colliders all;
    abut_tree all_tree;
    bool all_fitted;

    ABUT_ARRAY(struct follower) followers; /* sorted by body */
    abut_hash_map follower_of;             /* the first of each body */
    abut_indices stale;                    /* followers */
    bool has_followers, has_followed;

    /* For rays. */
    abut_tree tree;
    ABUT_ARRAY(abut_box) boxes;      /* of each element of each active model */
    ABUT_ARRAY(abut_overlap) owners; /* per box, the indices of its model and element */
    bool fitted;
    abut_hash_map bvh_of; /* by model and element, for shapes that give only a surface */
    ABUT_ARRAY(abut_bvh) bvhs;
} queries;

/* Invalidates all that depends on positions. Call it when anything may have moved. */
static inline void queries_invalidate(queries *cache)
{
    cache->all_fitted = cache->fitted = false;
    cache->epoch++;
}

/* colliders.c: frees all that is cached about particular models. */
void queries_forget(queries *cache);

/* followers.c: brings mapped states up to date at a cost that depends on the bodies that have moved alone. */
/* Lists the followers, unless that has been done since the last edit. */
void followers_find(abut_scene *scene);
/* Marks a body's followers as stale. */
void followers_outdate(queries *cache, abut_body body);
/* Updates all stale followers. */
void followers_update(queries *cache);

/* A segment of a ray, whose direction is a unit vector. */
typedef struct ray_span {
    abut_vec3 from, direction;
    double begin, end; /* m */
} ray_span;

/* ray_hit.c: the distance along the ray at which the span first hits an element of about this size, or infinity. The
 * span must begin before the element's box, unless it begins at 0. */
double ray_hit_element(queries *cache, const abut_model *model, uint32_t element, const ray_span *span, double size,
                       abut_vec3 *normal);
