/* Feature-against-feature tests, from which the kernels of the proximity methods are built. */
#pragma once

#include "methods.h"

/* A parameter within this of an end is left to the point or line there. */
#define BORDER 1e-6

/* The closest points of two cores, from which a hit is made. */
typedef struct witness {
    abut_vec3 on_a, on_b;
    uint32_t feature;
    uint64_t site;
} witness;

static inline uint64_t site_of(uint64_t element)
{
    return element + 1;
}

/* The site of the pair's element in the model that has more elements. */
static inline uint64_t site_of_larger(const abut_pair *pair)
{
    return site_of(pair->a->count > pair->b->count ? pair->i : pair->j);
}

/* The distance between the cores below which a pair is in contact. */
static inline double core_reach(const abut_pair *pair, const abut_hits *hits)
{
    return abut_reach(hits, pair) + abut_model_radius(pair->a, pair->i) + abut_model_radius(pair->b, pair->j);
}

static inline bool is_within(abut_vec3 a, abut_vec3 b, double reach, bool touching_counts)
{
    const double square = abut_square(abut_sub(b, a));
    return square < reach * reach || (touching_counts && square == reach * reach);
}

static inline bool is_inner(double parameter, double border)
{
    return parameter >= border && parameter <= 1 - border;
}

/* Where two segments cross in projection; for parallel ones, the middle of their overlap. */
static inline bool cross_segments(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d, double border, witness *found)
{
    abut_parameters at;
    if (!abut_lines_closest(a, b, c, d, &at))
        at = abut_segments_closest(a, b, c, d);
    if (!is_inner(at.s, border) || !is_inner(at.t, border))
        return false;
    found->on_a = abut_lerp(a, b, at.s);
    found->on_b = abut_lerp(c, d, at.t);
    return true;
}

/* The corners and sides that a triangle owns. SOFA gives none to the halves of a quad. */
static inline uint32_t owned_parts(const method *options, const abut_model *model, uint32_t triangle)
{
    const uint32_t owns = model->owns[triangle];
    return owns & ABUT_HALF_OF_QUAD && options->kind != DISCRETE ? 0 : owns;
}

/* The triangle's nearest point, unless that is on a corner or side outside `owned`. */
static inline bool nearest_owned(const abut_model *model, uint32_t triangle, uint32_t owned, abut_vec3 point,
                                 abut_vec3 *nearest)
{
    const abut_vec3 a = abut_model_point(model, triangle, 0), b = abut_model_point(model, triangle, 1),
                    c = abut_model_point(model, triangle, 2);
    uint32_t part = 0;
    *nearest = abut_triangle_nearest(a, b, c, point, &part);
    return part == ABUT_FACE || owned & 1U << part;
}

static inline abut_vec3 triangle_normal(const abut_model *model, uint32_t triangle)
{
    return abut_triangle_normal(abut_model_point(model, triangle, 0), abut_model_point(model, triangle, 1),
                                abut_model_point(model, triangle, 2));
}

static inline abut_vec3 edge_of(const abut_model *model, uint32_t line)
{
    return abut_sub(abut_model_point(model, line, 1), abut_model_point(model, line, 0));
}

/* A fallback normal for cores that intersect, perpendicular to both. The element with more vertices is always a. */
static inline abut_vec3 normal_at_zero(const abut_pair *pair)
{
    if (pair->a->arity != 2)
        return pair->a->arity == 3 ? triangle_normal(pair->a, pair->i) : abut_vec(1, 0, 0);
    const abut_vec3 along_b = pair->b->arity == 2 ? edge_of(pair->b, pair->j) : abut_zero();
    return abut_triangle_normal(abut_zero(), edge_of(pair->a, pair->i), along_b);
}

/* Makes a hit from the closest points and the radii, and adds it unless the normal cones reject it. */
static inline __attribute__((always_inline)) void add_witness(const abut_pair *pair, abut_hits *hits,
                                                              const witness *found)
{
    const method *options = method_of(hits);
    const abut_vec3 apart = abut_sub(found->on_b, found->on_a);
    const double square = abut_square(apart), size = pair->a->arity > 1 ? abut_square(edge_of(pair->a, pair->i)) : 0;
    /* A shorter distance is the rounding of the points, and has no direction. */
    const bool has_direction = square > 1e-28 * (abut_square(found->on_a) + size) + 1e-290;
    abut_vec3 normal = has_direction ? abut_scale(1 / sqrt(square), apart) : normal_at_zero(pair);
    if (options->cones && has_direction &&
        !(cone_admits(options, pair->a, pair->i, normal) && cone_admits(options, pair->b, pair->j, abut_neg(normal))))
        return;
    if (options->face_normals && pair->a->arity == 3 && !pair->b->radius)
        normal = triangle_normal(pair->a, pair->i);
    abut_hits_add(hits, pair,
                  (abut_hit){abut_madd(found->on_a, abut_model_radius(pair->a, pair->i), normal),
                             abut_madd(found->on_b, -abut_model_radius(pair->b, pair->j), normal), normal,
                             found->feature, found->site});
}
