/* The distance between two convex cores, after Gilbert, Johnson and Keerthi (1988). */
#include "minkowski.h"

#include <abut/closest.h>

enum { MOST_ITERATIONS = 200, PARTING = 1000 };

abut_convex abut_convex_make(const abut_model *model, uint32_t element, abut_vec3 origin)
{
    abut_convex convex = {
        model, element, abut_mat_uniform(1), abut_neg(origin), abut_zero(), abut_model_radius(model, element)};
    for (uint32_t k = 0; k < model->arity; k++)
        convex.inside =
            abut_madd(convex.inside, 1.0 / model->arity, abut_sub(abut_model_point(model, element, k), origin));
    if (model->state->rigid) {
        convex.axes = abut_mat_rotation(model->state->q[abut_model_vertex(model, element, 0)]);
        convex.offset = convex.inside;
    }
    return convex;
}

static abut_vec3 nearest_of_segment(simplex *s)
{
    s->weights[1] = abut_segment_parameter(s->points[0].at, s->points[1].at, abut_zero());
    s->weights[0] = 1 - s->weights[1];
    return abut_lerp(s->points[0].at, s->points[1].at, s->weights[1]);
}

static abut_vec3 nearest_of_triangle(simplex *s)
{
    const abut_vec3 a = s->points[0].at, b = s->points[1].at, c = s->points[2].at;
    uint32_t part = 0;
    const abut_parameters at = abut_triangle_closest(a, b, c, abut_zero(), &part);
    s->weights[0] = part == ABUT_SIDE + 1 ? 0 : 1 - at.s - at.t;
    s->weights[1] = at.s;
    s->weights[2] = at.t;
    if (part != ABUT_FACE)
        return abut_triangle_point(a, b, c, at);
    /* A blend of the corners would lose its direction as it nears the origin; the normal does not. */
    const abut_vec3 normal = abut_cross(abut_sub(b, a), abut_sub(c, a));
    return abut_scale(abut_dot(normal, a) / abut_square(normal), normal);
}

/* Leaves the nearest face, or all four points if the origin is inside. The last point is the newest, and the nearest
 * face has it. */
static abut_vec3 nearest_of_tetrahedron(simplex *s)
{
    const simplex whole = *s;
    abut_vec3 nearest = abut_zero();
    double least = INFINITY;
    for (uint32_t k = 0; k < 3; k++) {
        simplex face = {3, {whole.points[k], whole.points[(k + 1) % 3], whole.points[3]}, {0}, whole.size};
        const abut_vec3 apex = whole.points[3].at;
        const abut_vec3 normal = abut_cross(abut_sub(face.points[0].at, apex), abut_sub(face.points[1].at, apex));
        const double other_side = abut_dot(normal, abut_sub(whole.points[(k + 2) % 3].at, apex));
        const bool has_volume = fabs(other_side) > CONVERGED * whole.size * abut_length(normal);
        if (has_volume && (other_side > 0) == (abut_dot(normal, apex) < 0))
            continue;
        const abut_vec3 point = nearest_of_triangle(&face);
        if (abut_square(point) < least) {
            least = abut_square(point);
            nearest = point;
            *s = face;
        }
    }
    return nearest;
}

/* Returns the point nearest to the origin, and keeps only the points that it is a blend of. */
static abut_vec3 reduce(simplex *s)
{
    const abut_vec3 nearest = s->count == 2   ? nearest_of_segment(s)
                              : s->count == 3 ? nearest_of_triangle(s)
                                              : nearest_of_tetrahedron(s);
    if (s->count == 4)
        return nearest;
    uint32_t kept = 0;
    for (uint32_t k = 0; k < s->count; k++)
        if (s->weights[k] > 0) {
            s->points[kept] = s->points[k];
            s->weights[kept++] = s->weights[k];
        }
    s->count = kept;
    return nearest;
}

/* Sets *exact to false where the cores overlap and on_a is not on the surface. */
static bool separate(const abut_convex *a, const abut_convex *b, double limit, abut_separation *found, bool *exact)
{
    simplex s = {
        1, {difference_support(a, b, abut_unit_or(abut_sub(a->inside, b->inside), abut_vec(1, 0, 0)))}, {1}, 0};
    abut_vec3 nearest = s.points[0].at;
    double distance = abut_length(nearest);
    bool proved_apart = false;
    s.size = abut_max(distance, abut_distance(a->inside, b->inside));
    for (uint32_t k = 0; k < MOST_ITERATIONS && s.count < 4 && distance > CONVERGED * s.size; k++) {
        const difference_point point = difference_support(a, b, abut_neg(nearest));
        const double at_least = abut_dot(point.at, nearest) / distance;
        s.size = abut_max(s.size, abut_length(point.at));
        if (at_least > limit + TOUCHING * s.size)
            return false;
        proved_apart |= at_least > TOUCHING * s.size;
        if (distance - at_least <= CONVERGED * s.size)
            break;
        simplex next = s;
        next.points[next.count++] = point;
        const abut_vec3 nearer = reduce(&next);
        if (abut_square(nearer) >= abut_square(nearest) || (next.count == 4 && proved_apart))
            break; /* only rounding is left */
        s = next;
        nearest = nearer;
        distance = abut_length(nearest);
    }

    found->on_a = abut_zero();
    for (uint32_t k = 0; k < s.count && s.count < 4; k++)
        found->on_a = abut_madd(found->on_a, s.weights[k], s.points[k].on_a);
    found->tolerance = TOUCHING * s.size;
    if (distance > found->tolerance) {
        found->normal = abut_scale(1 / distance, nearest);
        found->distance = distance;
    } else {
        *exact = expand_polytope(a, b, s, found);
    }
    return true;
}

bool abut_convex_separate(const abut_convex *a, const abut_convex *b, double limit, abut_separation *found)
{
    bool exact = true;
    if (!separate(a, b, limit, found, &exact))
        return false;
    if (!exact) { /* round shapes that overlap deeply: their closest points once they are just parted */
        abut_convex parted = *b;
        abut_separation near = *found;
        const double shift = PARTING * found->tolerance - found->distance;
        parted.offset = abut_madd(b->offset, shift, found->normal);
        parted.inside = abut_madd(b->inside, shift, found->normal);
        separate(a, &parted, INFINITY, &near, &exact);
        found->on_a = near.on_a;
    }
    found->on_b = abut_madd(found->on_a, found->distance, found->normal);
    return true;
}
