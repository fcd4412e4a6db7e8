/* Culls the features of two thin elements by separating axes. Points move along straight lines, so features that are
 * separated along an axis at both ends of the step are so throughout. Four axes are tried at once: that between the
 * centres, each triangle's normal, and the first less its component along the second. */
#include "features.h"

#include <abut/simd/geometry.h>

/* The heights of an element's corners along the directions, at the start and the end. Missing corners repeat. */
typedef struct heights {
    double4 at[2][3];
} heights;

/* The lowest and the highest of some corners, at the start and the end. */
typedef struct interval {
    double4 low[2], high[2];
} interval;

typedef struct projection {
    simplex whole[2];
    heights of[2];
} projection;

LANES_INLINE simplex whole_element(const collider *col, uint32_t element)
{
    const abut_model *model = col->model;
    if (model->arity == 3) {
        const uint32_t *corners = model->vertices + (size_t)3 * element;
        return (simplex){col, element, 0, 3, {corners[0], corners[1], corners[2]}};
    }
    const uint32_t first = abut_model_vertex(model, element, 0),
                   last = abut_model_vertex(model, element, model->arity - 1);
    return (simplex){col, element, 0, model->arity, {first, last, first}};
}

LANES_INLINE void project(const detection *self, const candidate *pair, projection *proj)
{
    proj->whole[0] = whole_element(&self->colliders[pair->a], pair->i);
    proj->whole[1] = whole_element(&self->colliders[pair->b], pair->j);
    abut_vec3 sums[2], areas[2];
    for (uint32_t side = 0; side < 2; side++) {
        const abut_vec3 *x = proj->whole[side].of->model->state->x;
        const uint32_t *points = proj->whole[side].points;
        sums[side] = abut_add(abut_add(x[points[0]], x[points[1]]), x[points[2]]);
        areas[side] = abut_cross(abut_sub(x[points[1]], x[points[0]]), abut_sub(x[points[2]], x[points[0]]));
    }
    const abut_vec3 between = abut_sub(sums[1], sums[0]);
    const abut_vec3 level =
        abut_madd(abut_scale(abut_square(areas[0]), between), -abut_dot(between, areas[0]), areas[0]);
    vec3x4 directions = vec3x4_of(between, areas[0], areas[1], level);
    directions = vec3x4_scale(1 / double4_sqrt(vec3x4_dot(directions, directions) + 1e-300), directions);
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++) {
        const simplex *sx = &proj->whole[side];
#pragma GCC unroll 3
        for (uint32_t k = 0; k < 3; k++) {
            proj->of[side].at[0][k] = vec3x4_dot(directions, vec3x4_all(sx->of->start_x[sx->points[k]]));
            proj->of[side].at[1][k] = vec3x4_dot(directions, vec3x4_all(sx->of->model->state->x[sx->points[k]]));
        }
    }
}

LANES_INLINE interval interval_of(const heights *corners, uint32_t p, uint32_t q, uint32_t r)
{
    interval range;
    for (uint32_t end = 0; end < 2; end++) {
        range.low[end] = double4_min(corners->at[end][p], double4_min(corners->at[end][q], corners->at[end][r]));
        range.high[end] = double4_max(corners->at[end][p], double4_max(corners->at[end][q], corners->at[end][r]));
    }
    return range;
}

LANES_INLINE double widest_slab(interval a, interval b)
{
    const double4 above = double4_min(b.low[0] - a.high[0], b.low[1] - a.high[1]),
                  below = double4_min(a.low[0] - b.high[0], a.low[1] - b.high[1]);
    return -double4_min_of(-double4_max(above, below))[0];
}

double slabs_clearance(const detection *self, const candidate *pair)
{
    projection proj;
    project(self, pair, &proj);
    return widest_slab(interval_of(&proj.of[0], 0, 1, 2), interval_of(&proj.of[1], 0, 1, 2));
}

static bool share_a_point(const simplex *a, const simplex *b)
{
    bool shared = false;
    for (uint32_t p = 0; p < a->count; p++)
        for (uint32_t q = 0; q < b->count; q++)
            shared |= a->points[p] == b->points[q];
    return shared && a->of->model->state == b->of->model->state;
}

static void visit_apart(const simplex *a, const simplex *b, feature_visitor *visit, void *data)
{
    if (!share_a_point(a, b))
        visit(data, a, b);
}

static simplex part_of(const simplex *whole, uint32_t first, uint32_t count)
{
    return (simplex){whole->of, whole->element, first, count, {whole->points[first], whole->points[(first + 1) % 3]}};
}

double slabs_visit(const detection *self, const candidate *pair, double reach, feature_visitor *visit, void *data)
{
    projection proj;
    project(self, pair, &proj);
    const interval wholes[2] = {interval_of(&proj.of[0], 0, 1, 2), interval_of(&proj.of[1], 0, 1, 2)};
    const double whole_width = widest_slab(wholes[0], wholes[1]);
    if (whole_width > reach)
        return whole_width;

    const simplex *a = &proj.whole[0], *b = &proj.whole[1];
    const uint32_t owns[2] = {a->of->owns[a->element], b->of->owns[b->element]};
    double min_width = INFINITY;
    for (uint32_t side = 0; side < (a->count + b->count > 2 ? 2U : 1U); side++)
        for (uint32_t corners = owns[side] % ABUT_OWNS_SIDE(0); corners; corners &= corners - 1) {
            const uint32_t p = (uint32_t)__builtin_ctz(corners);
            const double width = widest_slab(interval_of(&proj.of[side], p, p, p), wholes[!side]);
            const simplex vertex = part_of(&proj.whole[side], p, 1);
            if (width > reach)
                min_width = abut_min(min_width, width);
            else
                visit_apart(side ? a : &vertex, side ? &vertex : b, visit, data);
        }
    for (uint32_t first = owns[0] / ABUT_OWNS_SIDE(0); first; first &= first - 1) {
        const uint32_t p = (uint32_t)__builtin_ctz(first);
        const interval edge = interval_of(&proj.of[0], p, p, (p + 1) % 3);
        for (uint32_t second = owns[1] / ABUT_OWNS_SIDE(0); second; second &= second - 1) {
            const uint32_t q = (uint32_t)__builtin_ctz(second);
            const double width = widest_slab(edge, interval_of(&proj.of[1], q, q, (q + 1) % 3));
            if (width > reach)
                min_width = abut_min(min_width, width);
            else
                visit_apart((const simplex[]){part_of(a, p, 2)}, (const simplex[]){part_of(b, q, 2)}, visit, data);
        }
    }
    return min_width;
}

void piercings_visit(const detection *self, const candidate *pair, feature_visitor *visit, void *data)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    const simplex whole_a = simplex_make(a, pair->i, 0, a->model->arity),
                  whole_b = simplex_make(b, pair->j, 0, b->model->arity);
    for (uint32_t k = 0; k < 3; k++) {
        if (a->owns[pair->i] & ABUT_OWNS_SIDE(k) && whole_b.count == 3) {
            const simplex edge = simplex_make(a, pair->i, k, 2);
            visit_apart(&edge, &whole_b, visit, data);
        }
        if (b->owns[pair->j] & ABUT_OWNS_SIDE(k) && whole_a.count == 3) {
            const simplex edge = simplex_make(b, pair->j, k, 2);
            visit_apart(&whole_a, &edge, visit, data);
        }
    }
}
