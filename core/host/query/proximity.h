/* What the queries of distance, overlap and sweep share. [in a call] */
#pragma once

#include "geometry/approach.h"
#include "host/host.h"

/* Two placed colliders, and what is asked about them. */
typedef struct collider_pair {
    abut_scene *scene;
    const collider *a, *b;
    abut_query_kind kind; /* any but a sweep */
    double within;        /* m */
} collider_pair;

static inline abut_body body_at(const abut_query_side *side, size_t k)
{
    return side->bodies ? side->bodies[k] : side->body;
}

/* The pose of a body's centre of mass, given that of the frame that the scene wrote. */
static inline abut_pose pose_of_centre(const abut_state *root, uint32_t index, abut_pose written)
{
    const abut_quat q = root->rigid ? abut_quat_unit(written.q) : abut_quat_identity();
    return (abut_pose){root->authored ? abut_sub(written.x, root_arm(root, index, q)) : written.x, q};
}

static inline abut_contact no_contact(void)
{
    return (abut_contact){.gap = INFINITY};
}

static inline abut_contact contact_reversed(const abut_contact *given)
{
    return (abut_contact){.a = given->b,
                          .b = given->a,
                          .i = given->j,
                          .j = given->i,
                          .gap = given->gap,
                          .on_a = given->on_b,
                          .on_b = given->on_a,
                          .normal = abut_neg(given->normal)};
}

/* The distance between two boxes: a lower bound on that of their contents, unless those overlap. */
static inline double box_gap(const abut_box *a, const abut_box *b)
{
    double square = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const double gap =
            abut_max(0, abut_max((double)a->low[k] - (double)b->high[k], (double)b->low[k] - (double)a->high[k]));
        square += gap * gap;
    }
    return sqrt(square);
}

static inline obb obb_of_box(const abut_box *box)
{
    const abut_vec3 low = {(double)box->low[0], (double)box->low[1], (double)box->low[2]},
                    high = {(double)box->high[0], (double)box->high[1], (double)box->high[2]};
    return (obb){{abut_mat_uniform(1), abut_lerp(low, high, 0.5)}, abut_scale(0.5, abut_sub(high, low))};
}

/* Whether a collider is a convex solid or a half-space, so that one plane parts it from anything convex. */
static inline bool collider_is_convex(const collider *object)
{
    return !object->mesh && (object->model->shape->support || object->model->outwards);
}

/* colliders.c */
/* All of a model's colliders, not yet placed. The cache owns them. */
const colliders *colliders_of_model(abut_scene *scene, const abut_model *model);
/* Appends a collider to a list and places it, unless it is absent. */
void colliders_add(abut_scene *scene, colliders *list, const collider *object);
/* Replaces a list by the placed colliders of a body. */
void colliders_place_body(abut_scene *scene, abut_body body, colliders *list);
/* Brings a collider to where its body lies now. */
void collider_place(abut_scene *scene, collider *object);
/* The bounding box of a placed collider. */
abut_box collider_box(const collider *object);
/* The radius of that box; infinite for a half-space. */
double collider_size(const collider *object);
/* How far from the pivot the points are that move when a placed collider turns. */
double collider_arm(const collider *object, const approach *motion);

/* balls.c */
/* Finds the bounding ball of a body's state, unless it is known. */
void ball_find(abut_scene *scene, abut_body body);
/* Whether known balls prove pair k of a query to be further apart than `within`. It may be used outside a call. */
bool balls_are_apart(const abut_scene *scene, const abut_query *query, size_t k, double within);

/* neighbours.c */
/* Indexes all colliders where they lie, unless nothing has moved since the last time. */
void neighbours_index(abut_scene *scene);
/* Replaces a list by the placed colliders whose boxes overlap this one, except those of one body. */
void neighbours_find(abut_scene *scene, const abut_box *box, abut_body except, colliders *list);

/* intersect.c */
/* Applies pending edits, and finds the method that measures and its intersectors. False after an error. */
bool intersectors_prepare(abut_scene *scene);
/* Whether an intersector serves two models. If none does, that is an error unless both are half-spaces. */
bool intersectors_serve(abut_scene *scene, const abut_model *a, const abut_model *b);
/* The deepest hit of the pair's intersector. Its b must be a solid. `overlaps` says that they are known to. */
abut_contact intersector_measure(const collider_pair *pair, bool overlaps);

/* mesh_solid.c: for a pair of a mesh and a convex solid, in that order. They act as pair_measure and pair_delay do. */
abut_contact mesh_solid_measure(const collider_pair *pair);
double mesh_solid_delay(const collider_pair *pair, const approach *motion, bool mesh_moves, double limit);

/* pair.c */
/* The closest points of a pair, or no contact if they are further apart than `within`. */
abut_contact pair_measure(const collider_pair *pair);
/* Measures the pair's a against some colliders. A nearer contact replaces *nearest, and narrows the pair's range. */
void pair_measure_against(collider_pair *pair, const colliders *others, abut_contact *nearest);
/* A time for which a is sure not to hit b: 0 if it does so now, and more than `limit` if not before that. */
double pair_delay(const collider_pair *pair, const approach *motion, double limit);

/* poses.c */
/* Supposes a pose for a body, until pose_restore. Its mapped states follow when they are needed. */
void pose_suppose(abut_scene *scene, abut_body body, abut_pose pose);
/* The pose of a body's centre of mass, exactly as it is stored. */
abut_pose pose_save(const abut_scene *scene, abut_body body);
void pose_restore(abut_scene *scene, abut_body body, abut_pose saved);

/* sweep.c: the fraction of the way to `end` at which a body first hits b, or infinity. Sets *hit, unless NULL, if it
 * does. The body is left at some pose on the way. */
double sweep_body(abut_scene *scene, abut_body a, abut_pose end, abut_body b, abut_contact *hit);
