/* Ellipsoids and superquadrics. Both are symmetric about their centres. So along a unit direction n the gap of two is
 * n . c - h_a(n) - h_b(n), where c joins their centres and h is a height of support. Its greatest value is their signed
 * distance, and there n is their common normal. */
#ifndef PLUGINS_SHAPES_SMOOTH_H
#define PLUGINS_SHAPES_SMOOTH_H

#include <abut/abut.h>

/* As a part of a pair's size: how far the closest points may lie aside from the normal. */
#define ASIDE 1e-10
/* The greatest ratio of a shape's radii. */
#define MAX_RATIO 1e6

typedef struct smooth_model {
    abut_model model; /* its `half` holds the radii */
    abut_reals radii, exponents;
} smooth_model;

/* An element as the world sees it. */
typedef struct oval {
    abut_mat3 arms; /* its axes, each times its radius */
    abut_vec3 radii;
    const double *exponents; /* NULL for an ellipsoid */
} oval;

typedef struct oval_pair {
    oval a, b;
    abut_vec3 apart; /* from a's centre to b's */
} oval_pair;

/* A direction from a to b, and what lies along it. */
typedef struct common_normal {
    abut_vec3 normal;
    double gap;
    double heights[2];
    abut_vec3 on_a; /* from a's centre */
} common_normal;

/* How a surface lies about its furthest point along a normal, in terms of two tangents. */
typedef struct bend {
    double height;
    abut_vec3 point; /* as a blend of the arms */
    double along[2]; /* that point's coordinates */
    double radii[3]; /* the tensor of the radii of curvature: first, mixed, second */
} bend;

static inline oval oval_make(abut_mat3 axes, abut_vec3 radii, const double *exponents)
{
    return (oval){
        abut_mat_columns(abut_scale(radii.x, axes.x), abut_scale(radii.y, axes.y), abut_scale(radii.z, axes.z)), radii,
        exponents};
}

static inline oval ellipsoid_of(const abut_model *model, uint32_t element)
{
    return oval_make(abut_mat_rotation(model->state->q[element]), model->half[element], NULL);
}

/* The matrix whose quadratic form is the square of an ellipsoid's height. */
static inline abut_mat3 oval_form(const oval *own)
{
    return abut_mat_mul(own->arms, abut_mat_transpose(own->arms));
}

static inline double oval_pair_size(const oval_pair *pair)
{
    return abut_max_coordinate(pair->a.radii) + abut_max_coordinate(pair->b.radii);
}

extern const abut_component_type ellipsoid_type, superquadric_type, pair_table_type;

/* ellipsoid.c */
/* The start of either shape's finish. */
bool smooth_start(abut_component *component);
/* The signed distance of a point from an ellipsoid about the axes, and the normal at its foot. */
double ellipsoid_distance(abut_vec3 radii, abut_vec3 point, abut_vec3 *normal);

/* superquadric.c: the normal and the tangents are given as their products with the arms. */
bend superquadric_bend(const double *exponents, abut_vec3 normal, abut_vec3 u, abut_vec3 v);

/* newton.c */
/* Climbs from found->normal to a greatest gap nearby, or until the gap exceeds `limit`. False if it stalls. */
bool newton_climb(const oval_pair *pair, double limit, common_normal *found);
/* Whether a common normal is sure to be the true one. */
bool newton_is_global(const oval_pair *pair, const common_normal *found);

/* enclosing.c: finds the true normal of two ellipsoids from any guess, and returns the error that the gap may have. */
double enclosing_search(const oval_pair *pair, common_normal *best);

/* pairs.c. Their cache holds the last normal. */
abut_collide ellipsoid_ellipsoid, ellipsoid_sphere, superquadric_smooth;

#endif
