/* Proximity kernels for points, spheres, lines and triangles. Distances between cores are unsigned. */
#include "cull.h"

/* Whether a mesh edge joins the two elements. Such neighbours never collide. */
static bool are_neighbours(const abut_pair *pair)
{
    const abut_topology *topology = pair->a->topology;
    if (pair->a->state != pair->b->state || !topology || !pair->b->shape->mesh)
        return false;
    for (uint32_t p = 0; p < pair->a->arity; p++)
        for (uint32_t q = 0; q < pair->b->arity; q++)
            if (abut_topology_joins(topology, abut_model_vertex(pair->a, pair->i, p),
                                    abut_model_vertex(pair->b, pair->j, q)))
                return true;
    return false;
}

/* Whether two points of a mesh are neighbours, or share one. Such points never collide. */
static bool are_near_neighbours(const abut_pair *pair)
{
    const abut_topology *topology = pair->a->topology;
    if (!topology || pair->a->state != pair->b->state)
        return false;
    const abut_buckets *edges = &topology->around[ABUT_EDGE];
    for (uint32_t k = edges->start[pair->i]; k < edges->start[pair->i + 1]; k++) {
        const uint32_t neighbour = abut_topology_across(topology, edges->members[k], pair->i);
        if (neighbour == pair->j || abut_topology_joins(topology, neighbour, pair->j))
            return true;
    }
    return false;
}

static inline void ball_ball_one(const abut_pair *pair, abut_hits *hits)
{
    const method *options = method_of(hits);
    const abut_model *a = pair->a, *b = pair->b;
    const bool spheres = b->radius != NULL;
    const bool plain = spheres && (options->kind == DISCRETE ||
                                   (options->kind == LOCAL_MIN_DISTANCE && (a->state->rigid || b->state->rigid)));
    const double reach =
        plain ? options->common.alarm + (double)pair->look_ahead + a->radius[pair->i] + b->radius[pair->j]
              : core_reach(pair, hits);
    witness found = {.on_a = a->state->x[pair->i], .on_b = b->state->x[pair->j]};
    if (!is_within(found.on_a, found.on_b, reach,
                   plain || options->kind == DISCRETE || (spheres && options->kind == MIN_PROXIMITY)) ||
        are_near_neighbours(pair))
        return;
    /* SOFA orders a sphere on a particle before one on a frame, and with equal counts takes the second's site. */
    const bool by_first = spheres ? a->count == b->count && a->state->rigid && !b->state->rigid
                                  : a->radius && options->kind == MIN_PROXIMITY;
    found.site = by_first ? site_of(pair->i) : site_of_larger(pair);
    add_witness(pair, hits, &found);
}

static bool between_the_ends(const method *options, const abut_model *balls)
{
    return options->kind == LOCAL_MIN_DISTANCE || (options->kind == MIN_PROXIMITY && balls->radius);
}

static bool face_only(const method *options)
{
    return options->kind == MIN_PROXIMITY || options->kind == LOCAL_MIN_DISTANCE;
}

static inline void line_ball_one(const abut_pair *pair, abut_hits *hits)
{
    const method *options = method_of(hits);
    const abut_vec3 from = abut_model_point(pair->a, pair->i, 0), to = abut_model_point(pair->a, pair->i, 1);
    const abut_vec3 centre = pair->b->state->x[pair->j];
    const double along = abut_line_parameter(from, to, centre);

    const witness found = {abut_lerp(from, to, abut_clamp(along, 0, 1)), centre, 0, site_of(pair->j)};
    if (is_within(found.on_a, centre, core_reach(pair, hits), options->kind == DISCRETE) &&
        (!between_the_ends(options, pair->b) || is_inner(along, BORDER)) && !are_neighbours(pair))
        add_witness(pair, hits, &found);
}

static inline void line_line_one(const abut_pair *pair, abut_hits *hits)
{
    const method *options = method_of(hits);
    const abut_vec3 a = abut_model_point(pair->a, pair->i, 0), b = abut_model_point(pair->a, pair->i, 1);
    const abut_vec3 c = abut_model_point(pair->b, pair->j, 0), d = abut_model_point(pair->b, pair->j, 1);
    const double border = options->kind == LOCAL_MIN_DISTANCE ? 1e-15 : BORDER;
    witness found = {.site = site_of_larger(pair)};
    if (options->kind == DISCRETE) {
        const abut_parameters at = abut_segments_closest(a, b, c, d);
        found.on_a = abut_lerp(a, b, at.s);
        found.on_b = abut_lerp(c, d, at.t);
    } else if (!cross_segments(a, b, c, d, border, &found)) {
        return;
    }
    if (is_within(found.on_a, found.on_b, abut_reach(hits, pair), options->kind == DISCRETE) && !are_neighbours(pair))
        add_witness(pair, hits, &found);
}

static inline void triangle_ball_one(const abut_pair *pair, abut_hits *hits)
{
    const method *options = method_of(hits);
    const abut_vec3 a = abut_model_point(pair->a, pair->i, 0), b = abut_model_point(pair->a, pair->i, 1),
                    c = abut_model_point(pair->a, pair->i, 2);
    witness found = {.on_b = pair->b->state->x[pair->j], .site = site_of(pair->j)};
    abut_parameters at;
    if (face_only(options) && abut_plane_parameters(a, b, c, found.on_b, &at)) {
        if (at.s < BORDER || at.t < BORDER || at.s + at.t > 1 - BORDER)
            return;
        found.on_a = abut_triangle_point(a, b, c, at);
    } else if (!nearest_owned(pair->a, pair->i, owned_parts(options, pair->a, pair->i), found.on_b, &found.on_a)) {
        return;
    }
    if (is_within(found.on_a, found.on_b, core_reach(pair, hits), options->kind == DISCRETE))
        add_witness(pair, hits, &found);
}

void ball_ball(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    cull_then(pairs, count, hits, false, cull_balls, ball_ball_one);
}

void line_ball(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    cull_then(pairs, count, hits, between_the_ends(method_of(hits), pairs->b), cull_line_ball, line_ball_one);
}

void line_line(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    cull_then(pairs, count, hits, method_of(hits)->kind != DISCRETE, cull_lines, line_line_one);
}

void triangle_ball(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    cull_then(pairs, count, hits, face_only(method_of(hits)), cull_triangle_ball, triangle_ball_one);
}
