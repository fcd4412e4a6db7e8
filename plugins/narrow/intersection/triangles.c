/* A triangle against a line or another triangle. NewProximity tests each feature that a triangle owns, so that a mesh
 * needs no point and line models; Discrete tests whether a line passes through. */
#include "features.h"

enum { SITES_OF_SECOND = 12 };

/* A quick test that a point is too far from an element's box to be in contact. */
static bool is_far(abut_vec3 point, const abut_model *source, const abut_model *model, uint32_t element,
                   const abut_hits *hits)
{
    const abut_box *box = &model->boxes[element];
    const double margin = hits->method->alarm / 2 + source->skin;
    return (point.x + margin < (double)box->low[0]) | (point.x - margin > (double)box->high[0]) |
           (point.y + margin < (double)box->low[1]) | (point.y - margin > (double)box->high[1]) |
           (point.z + margin < (double)box->low[2]) | (point.z - margin > (double)box->high[2]);
}

static void add_if_near(const abut_pair *pair, abut_hits *hits, const witness *found)
{
    if (is_within(found->on_a, found->on_b, abut_reach(hits, pair), false))
        add_witness(pair, hits, found);
}

/* A vertex of one element against the triangle that is the other. */
static void vertex_on_triangle(const abut_pair *pair, abut_hits *hits, bool vertex_of_a, uint32_t corner, uint64_t site)
{
    const abut_model *source = vertex_of_a ? pair->a : pair->b, *other = vertex_of_a ? pair->b : pair->a;
    const uint32_t triangle = vertex_of_a ? pair->j : pair->i;
    const abut_vec3 vertex = abut_model_point(source, vertex_of_a ? pair->i : pair->j, corner);
    abut_vec3 nearest;
    if (is_far(vertex, source, other, triangle, hits) ||
        !nearest_owned(other, triangle, owned_parts(method_of(hits), other, triangle), vertex, &nearest))
        return;
    add_if_near(pair, hits,
                &(witness){vertex_of_a ? vertex : nearest, vertex_of_a ? nearest : vertex,
                           vertex_of_a ? corner : 3 + corner, site});
}

/* Side p of a against side q of b, where a line has only side 0. */
static void side_on_side(const abut_pair *pair, abut_hits *hits, uint32_t p, uint32_t q, uint64_t site)
{
    witness found = {.feature = 6 + 3 * p + q, .site = site};
    if (cross_segments(abut_model_point(pair->a, pair->i, p), abut_model_point(pair->a, pair->i, (p + 1) % 3),
                       abut_model_point(pair->b, pair->j, q), abut_model_point(pair->b, pair->j, (q + 1) % 3), BORDER,
                       &found))
        add_if_near(pair, hits, &found);
}

static inline void triangle_line_one(const abut_pair *pair, abut_hits *hits)
{
    const method *options = method_of(hits);
    const uint32_t owned = owned_parts(options, pair->a, pair->i);
    const abut_vec3 from = abut_model_point(pair->b, pair->j, 0), to = abut_model_point(pair->b, pair->j, 1);
    const uint64_t site = site_of(pair->j);
    for (uint32_t k = 0; k < 3; k++) {
        const abut_vec3 corner = abut_model_point(pair->a, pair->i, k);
        if (owned & ABUT_OWNS_CORNER(k))
            add_if_near(pair, hits, &(witness){corner, abut_segment_nearest(from, to, corner), k, site});
    }
    for (uint32_t k = 0; k < 2; k++)
        vertex_on_triangle(pair, hits, false, k, site);
    for (uint32_t k = 0; k < 3 && options->edges_of_triangles; k++)
        if (owned & ABUT_OWNS_SIDE(k))
            side_on_side(pair, hits, k, 0, site);
}

static inline void triangle_triangle_one(const abut_pair *pair, abut_hits *hits)
{
    const method *options = method_of(hits);
    /* SOFA tests the first triangle's first corner whoever owns it, and its scenes depend on that. */
    const uint32_t of_a = owned_parts(options, pair->a, pair->i) | ABUT_OWNS_CORNER(0),
                   of_b = owned_parts(options, pair->b, pair->j);
    const uint64_t first = site_of(3 * (uint64_t)pair->i),
                   second = site_of(3 * pair->a->count + SITES_OF_SECOND * (uint64_t)pair->j);
    for (uint32_t k = 0; k < 3; k++)
        if (of_a & ABUT_OWNS_CORNER(k))
            vertex_on_triangle(pair, hits, true, k, first + k);
    for (uint32_t k = 0; k < 3; k++)
        if (of_b & ABUT_OWNS_CORNER(k))
            vertex_on_triangle(pair, hits, false, k, second + k);
    for (uint32_t k = 0; k < 9 && options->edges_of_triangles; k++)
        if (of_a & ABUT_OWNS_SIDE(k / 3) && of_b & ABUT_OWNS_SIDE(k % 3))
            side_on_side(pair, hits, k / 3, k % 3, second + 3 + k);
}

/* Adds the contact of elements that pass the exact test, or that a skin widens. The general intersector locates it; if
 * rounding makes that miss it, the closest points are used. */
static void add_intersection(const abut_pair *pair, abut_hits *hits)
{
    const size_t before = hits->found.count;
    abut_convex_collide(pair, hits);
    if (hits->found.count > before || abut_reach(hits, pair) > 0)
        return;
    const abut_vec3 origin = abut_model_point(pair->a, pair->i, 0);
    const abut_convex a = abut_convex_make(pair->a, pair->i, origin), b = abut_convex_make(pair->b, pair->j, origin);
    abut_separation found = {0};
    abut_convex_separate(&a, &b, INFINITY, &found);
    const abut_vec3 point = abut_add(origin, found.on_a);
    abut_hits_add(hits, pair, (abut_hit){point, point, found.normal, 0, 0});
}

static inline void triangle_pierced_one(const abut_pair *pair, abut_hits *hits)
{
    const abut_vec3 t[] = {abut_model_point(pair->a, pair->i, 0), abut_model_point(pair->a, pair->i, 1),
                           abut_model_point(pair->a, pair->i, 2)};
    const abut_vec3 from = abut_model_point(pair->b, pair->j, 0), to = abut_model_point(pair->b, pair->j, 1);
    const abut_vec3 normal = abut_triangle_normal(t[0], t[1], t[2]);
    const double start = abut_dot(abut_sub(from, t[0]), normal), end = abut_dot(abut_sub(to, t[0]), normal);
    abut_parameters at;
    const bool parallel = (start - end) * (start - end) <= ABUT_PARALLEL * abut_square(abut_sub(to, from)) ||
                          !abut_plane_parameters(t[0], t[1], t[2], from, &at);
    if (!(parallel && abut_reach(hits, pair) > 0) && !abut_segment_meets_triangle(from, to, t))
        return;
    const abut_vec3 crossing = parallel ? from : abut_lerp(from, to, abut_clamp(start / (start - end), 0, 1));
    if (parallel)
        add_intersection(pair, hits);
    else
        abut_hits_add(hits, pair, (abut_hit){crossing, crossing, normal, 0, site_of(pair->j)});
}

static inline void triangle_crossed_one(const abut_pair *pair, abut_hits *hits)
{
    abut_vec3 a[3], b[3];
    for (uint32_t k = 0; k < 3; k++) {
        a[k] = abut_model_point(pair->a, pair->i, k);
        b[k] = abut_model_point(pair->b, pair->j, k);
    }
    if (abut_reach(hits, pair) > 0 || abut_triangles_meet(a, b))
        add_intersection(pair, hits);
}

ABUT_COLLIDE_EACH(triangle_line, triangle_line_one)
ABUT_COLLIDE_EACH(triangle_triangle, triangle_triangle_one)
ABUT_COLLIDE_EACH(triangle_pierced, triangle_pierced_one)
ABUT_COLLIDE_EACH(triangle_crossed, triangle_crossed_one)
