/* Questions about a scene's shapes as they lie. They need no pipeline and no step, hold whether or not the shapes would
 * collide, and leave the course of a run as it is. Inactive models, absent bodies and periodic images are passed over.
 * A point of a body that deforms stands for all of it. [the scene's thread] */
#pragma once

#include <abut/body.h>
#include <abut/response.h>

/* Sets *nearest to the contact whose gap is the signed distance of two bodies, with a's model first. Its `a` is NULL,
 * and its gap infinite, if they have no two shapes that an intersector serves. */
ABUT_API abut_status abut_scene_distance(abut_scene *scene, abut_body a, abut_body b, abut_contact *nearest);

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
