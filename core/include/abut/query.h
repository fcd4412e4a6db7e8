/* Questions about a scene's shapes as they lie. They need no pipeline and no step, hold whether or not the shapes would
 * collide, and leave the course of a run as it is. Inactive models, absent bodies and periodic images are passed over.
 * A point of a body that deforms stands for all of it. A mesh is a surface, even if it is closed: whatever lies wholly
 * inside it is apart from it. Every other shape is filled. [the scene's thread] */
#pragma once

#include <abut/body.h>
#include <abut/response.h>

/* Sets *nearest to the contact whose gap is the signed distance of two bodies, with a's model first. Its `a` is NULL,
 * and its gap infinite, if they have no two shapes that an intersector serves. */
ABUT_API abut_status abut_scene_distance(abut_scene *scene, abut_body a, abut_body b, abut_contact *nearest);

/* The position and orientation of a body's frame as the scene wrote it: seven numbers. Particles ignore `q`. */
typedef struct abut_pose {
    abut_vec3 x; /* m */
    abut_quat q;
} abut_pose;

/* What a query asks about each pair of bodies. */
typedef enum abut_query_kind {
    ABUT_SIGNED_DISTANCE, /* the gap, which is minus the depth where they overlap */
    ABUT_CLEARANCE,       /* the gap, or 0 where they overlap, which saves the search for a depth */
    ABUT_OVERLAP,         /* only whether they touch or overlap */
    ABUT_SWEEP            /* where a first touches b, as it moves to its end pose */
} abut_query_kind;

/* Stands for every body but a, as the b of a query. */
static inline abut_body abut_other_bodies(void)
{
    const abut_body others = {ABUT_NONE, ABUT_NONE};
    return others;
}

/* The first or the second body of each pair in a query. */
typedef struct abut_query_side {
    abut_body body;          /* for every pair, if `bodies` is NULL */
    const abut_body *bodies; /* one for each pair */
    const abut_pose *poses;  /* one for each pair, to suppose without moving the body; NULL for where it lies */
} abut_query_side;

/* One question about a batch of pairs. Each array has `count` items, and any array of results may be NULL. */
typedef struct abut_query {
    abut_query_kind kind;
    size_t count;
    abut_query_side a, b;
    /* For a sweep. The origin of a's frame moves in a line, while it turns evenly by the shortest way. */
    const abut_pose *ends;
    double within; /* m: a greater distance is not looked for; 0 for no limit */

    bool *found;    /* whether there is a distance, an overlap or a hit */
    double *values; /* the gap in m, 0 for an overlap, or a sweep's fraction of its path; infinite if none is found */
    /* The closest points, as from abut_scene_distance; for a sweep, at the hit. An overlap sets only the models and
     * elements of two shapes that meet. */
    abut_contact *contacts;
} abut_query;

/* Answers a query for each of its pairs. If any pair is refused, no result is written. */
ABUT_API abut_status abut_scene_query(abut_scene *scene, const abut_query *query);

/* A query about one pair of bodies as they lie, with no results yet. */
static inline abut_query abut_query_make(abut_query_kind kind, abut_body a, abut_body b)
{
    const abut_query query = {kind, 1, {a, NULL, NULL}, {b, NULL, NULL}, NULL, 0, NULL, NULL, NULL};
    return query;
}

/* Sets whether two bodies touch or overlap. */
static inline abut_status abut_scene_overlap(abut_scene *scene, abut_body a, abut_body b, bool *overlap)
{
    abut_query query = abut_query_make(ABUT_OVERLAP, a, b);
    query.found = overlap;
    return abut_scene_query(scene, &query);
}

/* Sweeps a from where it lies to `end`, without moving it. Sets the fraction of that path at which it first touches b,
 * or infinity, and unless `hit` is NULL the contact there. */
static inline abut_status abut_body_sweep(abut_scene *scene, abut_body a, abut_pose end, abut_body b, double *fraction,
                                          abut_contact *hit)
{
    abut_query query = abut_query_make(ABUT_SWEEP, a, b);
    query.ends = &end;
    query.values = fraction;
    query.contacts = hit;
    return abut_scene_query(scene, &query);
}

/* Replaces the scene's contacts by the closest points of each two solids or meshes that are at most `within` metres
 * apart. With `by_twos` the pairs are elements 2 k and 2 k + 1 of each model. */
ABUT_API abut_status abut_scene_measure(abut_scene *scene, double within, bool by_twos);

/* Sets *count to the pairs of triangles, or of a triangle and a line, that touch or cross although the pipeline tests
 * their models. The test is exact. With `warn`, each two such models earn a warning. */
ABUT_API abut_status abut_scene_crossings(abut_scene *scene, bool warn, size_t *count);

/* A ray for abut_scene_cast. */
typedef struct abut_ray {
    abut_vec3 from;      /* m */
    abut_vec3 direction; /* of any length but 0 */
    double reach;        /* m; 0 for no limit */
    abut_body ignored;   /* a body that the ray passes through */
} abut_ray;

/* A ray hit: where a ray first meets a shape. A ray that starts inside a solid hits it at once. */
typedef struct abut_strike {
    const abut_model *model; /* the scene's; NULL if it meets none */
    uint32_t element;
    abut_body body;
    double distance;         /* m; infinite if it meets none */
    abut_vec3 point, normal; /* m; unit, and out of the shape */
} abut_strike;

/* Casts a ray, and sets its first hit. The first cast after a change refits a BVH, which later ones reuse. */
ABUT_API abut_status abut_scene_cast(abut_scene *scene, abut_ray ray, abut_strike *hit);
