/* The intersectors whose second shape is a circle or a point. */
#include "planar.h"

typedef struct disc {
    vec2 centre;
    double radius;
} disc;

static disc disc_of(const abut_model *model, uint32_t element)
{
    return (disc){vec2_of(abut_model_point(model, element, 0)), abut_model_radius(model, element)};
}

/* Whether a point is the end of a line, whose own intersector already covers it. */
static bool is_on_a_line(const abut_model *model, uint32_t element)
{
    return model->shape->mesh && model->meshes_here & 1U << 2U && lines_at(model, element).count > 0;
}

/* `fallback` is the normal if the centres coincide. */
static void collide_discs(const abut_pair *pair, abut_hits *hits, disc a, disc b, vec2 fallback)
{
    const vec2 delta = b.centre - a.centre;
    const double square = dot(delta, delta), limit = a.radius + b.radius + abut_reach(hits, pair);
    if (square >= limit * limit)
        return;
    const double distance = sqrt(square);
    const vec2 normal = distance > 1e-9 * (a.radius + b.radius) ? delta / distance : fallback;
    add_hit(hits, pair, a.centre + a.radius * normal, normal, distance - a.radius - b.radius, 0);
}

static void one_circle_circle(const abut_pair *pair, abut_hits *hits)
{
    if (!is_on_a_line(pair->b, pair->j))
        collide_discs(pair, hits, disc_of(pair->a, pair->i), disc_of(pair->b, pair->j), (vec2){0, 1});
}

/* Whether this line reports the contact at a shared vertex: only the vertex's first line does, and only if none of its
 * lines comes nearer to the centre. */
static bool owns_vertex(const abut_model *lines, uint32_t line, uint32_t vertex, vec2 centre)
{
    const abut_indices joined = lines_at(lines, vertex);
    bool owns = joined.count == 0 || joined.at[0] == line;
    for (size_t k = 0; k < joined.count; k++)
        owns &= dot(line_from(lines, joined.at[k], vertex), centre - vec2_of(lines->state->x[vertex])) <= 0;
    return owns;
}

static void one_line_circle(const abut_pair *pair, abut_hits *hits)
{
    const disc circle = disc_of(pair->b, pair->j);
    const vec2 start = vec2_of(abut_model_point(pair->a, pair->i, 0)),
               edge = vec2_of(abut_model_point(pair->a, pair->i, 1)) - start;
    const double length = norm(edge);
    const vec2 across = length > 0 ? left_of(edge) / length : (vec2){0, 1};
    for (uint32_t end = 0; end < 2; end++) {
        const uint32_t vertex = abut_model_vertex(pair->a, pair->i, end);
        const vec2 at = vec2_of(pair->a->state->x[vertex]);
        if (dot(line_from(pair->a, pair->i, vertex), circle.centre - at) > 0)
            continue;
        if (owns_vertex(pair->a, pair->i, vertex, circle.centre))
            collide_discs(pair, hits, (disc){at}, circle, across);
        return;
    }
    const double above = dot(circle.centre - start, across), gap = fabs(above) - circle.radius;
    if (gap < abut_reach(hits, pair))
        add_hit(hits, pair, circle.centre - above * across, above < 0 ? -across : across, gap, 0);
}

/* Whether the distance from an outside centre has a local minimum on side k, or at its first corner if convex. */
static bool is_local_minimum(const outline *shape, uint32_t k, vec2 p, vec2 *normal, double *distance)
{
    const corner *side = &shape->corners[k];
    const vec2 delta = p - side->at;
    const double at = cross(side->normal, delta), beyond = cross(side->normal, p - shape->corners[after(shape, k)].at);
    const double rounding = 1e-14 * shape->size;
    if (at >= 0) {
        *normal = side->normal;
        *distance = height(side, p);
        return beyond <= 0 && *distance >= -rounding;
    }
    *distance = norm(delta);
    *normal = *distance > rounding ? delta / *distance : side->normal;
    return side->convex && cross(shape->corners[before(shape, k)].normal, delta) > 0;
}

/* The normal for a centre inside the outline, towards the nearest boundary point, which may be a concave corner. */
static vec2 exit_normal(const outline *shape, uint32_t k, vec2 centre, double *distance)
{
    const corner *side = &shape->corners[k];
    const double at = along(side, centre);
    const vec2 out = nearest_on(side, centre) - centre;
    *distance = -norm(out);
    return (at < 0 || at > side->length) && -*distance > 1e-12 * shape->size ? out / -*distance : side->normal;
}

static void one_polygon_circle(const abut_pair *pair, abut_hits *hits)
{
    if (is_on_a_line(pair->b, pair->j))
        return;
    const outline *shape = outline_of(pair->a, pair->i);
    const pose frame = pose_of(pair->a->state, pair->i);
    const disc ball = disc_of(pair->b, pair->j);
    const vec2 centre = to_local(frame, ball.centre);
    const double limit = ball.radius + abut_reach(hits, pair);
    const size_t mark = abut_scratch_mark();
    uint32_t *sides = ABUT_SCRATCH(uint32_t, shape->count), count = 1;
    const bool inside = outline_contains(shape, centre, sides);
    if (inside)
        sides[0] = outline_nearest(shape, centre, NULL, NULL, sides);
    else
        count = outline_sides_in(shape, square_around(centre, limit), sides);
    for (uint32_t k = 0; k < count; k++) {
        double dist = 0;
        vec2 normal = inside ? exit_normal(shape, sides[k], centre, &dist) : (vec2){0};
        if (!(inside || is_local_minimum(shape, sides[k], centre, &normal, &dist)) || dist >= limit)
            continue;
        normal = rotate(frame.rot, normal);
        add_hit(hits, pair, ball.centre - dist * normal, normal, dist - ball.radius, shape->convex ? 0 : sides[k]);
        if (shape->convex)
            break;
    }
    abut_scratch_release(mark);
}

ABUT_COLLIDE_EACH(circle_circle, one_circle_circle)
ABUT_COLLIDE_EACH(line_circle, one_line_circle)
ABUT_COLLIDE_EACH(polygon_circle, one_polygon_circle)
