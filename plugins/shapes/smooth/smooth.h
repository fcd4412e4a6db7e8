/* Ellipsoids and superquadrics. Both are symmetric about their centres. So along a unit direction n the gap of two is n
 * . c - h_a(n) - h_b(n), where c joins their centres and h is the support function, called the height here. The
 * greatest gap is their signed distance, and there n is their common normal. */
#pragma once

#include <abut/abut.h>

/* How far the closest points may lie off the common normal, as a fraction of the pair's size. */
#define TOLERANCE 1e-10
/* The greatest ratio of a shape's radii. */
#define MAX_RATIO 1e6

typedef struct smooth_model {
    abut_model model; /* its `half` holds the radii */
    abut_reals radii, exponents;
} smooth_model;

/* An ellipsoid or superquadric, in the world's axes. */
typedef struct oval {
    abut_mat3 arms; /* its axes, each times its radius */
    abut_vec3 radii;
    const double *exponents; /* NULL for an ellipsoid */
} oval;

typedef struct oval_pair {
    oval a, b;
    abut_vec3 apart; /* from a's centre to b's */
} oval_pair;

/* A direction from a to b, with the gap, both heights and a's support point along it. */
typedef struct common_normal {
    abut_vec3 normal;
    double gap;
    double heights[2];
    abut_vec3 on_a; /* from a's centre */
} common_normal;

/* The second-order shape of a surface at its support point for a normal, in the basis of two tangents. */
typedef struct curvature {
    double height;
    abut_vec3 point; /* the support point, as a combination of the arms */
    double along[2]; /* its coordinates on the tangents */
    double radii[3]; /* the tensor of the radii of curvature: first, mixed, second */
} curvature;

static inline oval oval_make(abut_mat3 axes, abut_vec3 radii, const double *exponents)
{
    return (oval){
        abut_mat_columns(abut_scale(radii.x, axes.x), abut_scale(radii.y, axes.y), abut_scale(radii.z, axes.z)), radii,
        exponents};
}

static inline const double *exponents_of(const abut_model *model, uint32_t element)
{
    return ((const smooth_model *)model)->exponents.at + 2 * (size_t)element;
}

static inline oval ellipsoid_of(const abut_model *model, uint32_t element)
{
    return oval_make(abut_mat_rotation(model->state->q[element]), model->half[element], NULL);
}

/* The matrix whose quadratic form is the square of an ellipsoid's height. */
static inline abut_mat3 oval_form(const oval *shape)
{
    return abut_mat_mul(shape->arms, abut_mat_transpose(shape->arms));
}

static inline double oval_pair_size(const oval_pair *pair)
{
    return abut_max_coordinate(pair->a.radii) + abut_max_coordinate(pair->b.radii);
}

extern const abut_component_type ellipsoid_type, superquadric_type, pair_table_type;

/* ellipsoid.c */
/* Starts the model and reads its radii, as the first part of either shape's finish. */
bool smooth_start(abut_component *component);
/* The signed distance of a point from an axis-aligned ellipsoid at the origin. Sets the normal at the nearest point. */
double ellipsoid_distance(abut_vec3 radii, abut_vec3 point, abut_vec3 *normal);

/* superquadric.c: the normal and the tangents are given as their products with the arms. */
curvature superquadric_curvature(const double *exponents, abut_vec3 normal, abut_vec3 u, abut_vec3 v);

/* newton.c */
/* Ascends from found->normal to a local maximum of the gap, or until the gap exceeds `limit`. False if it stalls. */
bool newton_climb(const oval_pair *pair, double limit, common_normal *found);
/* Whether a local maximum of the gap is sure to be the global one. */
bool newton_is_global(const oval_pair *pair, const common_normal *found);

/* enclosing.c: finds the true normal of two ellipsoids from any guess, and returns the error that the gap may have. */
double enclosing_search(const oval_pair *pair, common_normal *best);

/* pairs.c. The pair cache holds the last normal. */
abut_collide ellipsoid_ellipsoid, ellipsoid_sphere, superquadric_smooth;
