/* A line and a polygon under ZoneIntersection: the polygon's convex corners against the line, and the line's vertices
 * in the polygon's zones.
 *
 * Lines have no inside. A corner is behind them if they cut its spoke, the segment to it from its root inside the
 * polygon, and its depth is then its distance from them. Of lines that are joined, the one that cuts answers, since
 * only that is sure to be paired with the polygon. For a corner in front, the nearest does. */
#include "planar.h"

/* Added to a vertex's end of its line, to make a feature that no corner has. */
enum { OF_LINE = 1U << 16U };

/* The sine of the angle within which a joint is straight. */
#define STRAIGHT 1e-9

typedef struct spoke {
    const abut_model *lines;
    uint32_t line; /* the one in hand */
    vec2 tip, root;
    uint32_t nearest; /* of the lines seen */
    vec2 foot;        /* on that */
    double distance;  /* from the tip */
    bool cut;         /* by an odd number of lines */
    uint32_t cutter;  /* the first of them */
    vec2 end;         /* the nearest free end */
    double from_end;  /* its distance from the spoke */
} spoke;

static vec2 end_of(const abut_model *lines, uint32_t line, uint32_t end)
{
    return vec2_of(abut_model_point(lines, line, end));
}

/* An end comes back exactly, so that lines agree on their joint. */
static vec2 nearest_between(vec2 a, vec2 b, vec2 point)
{
    const double at = dot(point - a, b - a), square = dot(b - a, b - a);
    return at <= 0 ? a : at >= square ? b : a + at / square * (b - a);
}

static bool cuts(const spoke *own, vec2 a, vec2 b)
{
    const vec2 way = own->tip - own->root;
    return (cross(way, a - own->root) < 0) != (cross(way, b - own->root) < 0) &&
           (cross(b - a, own->tip - a) < 0) != (cross(b - a, own->root - a) < 0);
}

static void note_line(spoke *own, uint32_t line)
{
    const vec2 a = end_of(own->lines, line, 0), b = end_of(own->lines, line, 1), foot = nearest_between(a, b, own->tip);
    const double distance = norm(own->tip - foot);
    if (distance < own->distance || (distance == own->distance && line < own->nearest)) {
        own->nearest = line;
        own->foot = foot;
        own->distance = distance;
    }
    if (cuts(own, a, b)) {
        own->cut = !own->cut;
        own->cutter = line < own->cutter ? line : own->cutter;
    }
}

/* Follows the lines from a vertex of the one in hand, while they are `within` a distance of the tip and do not branch,
 * and not onto the line `last`. Returns the line at which it stops. */
static uint32_t follow(spoke *own, uint32_t vertex, double within, uint32_t last)
{
    uint32_t line = own->line;
    for (bool onwards = true; onwards;) {
        const vec2 at = vec2_of(own->lines->state->x[vertex]);
        const abut_indices joined = lines_at(own->lines, vertex);
        const double from_spoke =
            joined.count <= 1 ? norm(at - nearest_between(own->root, own->tip, at)) : (double)INFINITY;
        if (from_spoke < own->from_end) {
            own->end = at;
            own->from_end = from_spoke;
        }
        if (line != own->line && norm(at - own->tip) > within)
            break;
        const uint32_t from = line;
        for (size_t k = 0; k < joined.count; k++)
            if (joined.at[k] != from && joined.at[k] != own->line && joined.at[k] != last) {
                line = joined.at[k];
                note_line(own, line);
            }
        onwards = joined.count == 2 && line != from;
        vertex = onwards ? abut_topology_across(own->lines->topology, line, vertex) : vertex;
    }
    return line;
}

static void add_corner(const abut_pair *pair, abut_hits *hits, const spoke *own, uint32_t name)
{
    const vec2 tip = own->tip, root = own->root, a = end_of(pair->a, own->nearest, 0),
               b = end_of(pair->a, own->nearest, 1);
    /* Near a free end the shorter way out is for that end to slip off the spoke, and so the depth falls to nothing
     * there. */
    const bool slips = own->cut && own->from_end < own->distance;
    const vec2 on_line = slips ? own->end : own->foot, on_polygon = slips ? nearest_between(root, tip, own->end) : tip;
    const double gap = slips ? -own->from_end : own->cut ? -own->distance : own->distance;
    if (gap >= abut_reach(hits, pair))
        return;
    /* Beside a segment, its own normal is exact however small the gap is. */
    const vec2 way = slips ? root - tip : b - a, apart = own->cut ? on_line - on_polygon : on_polygon - on_line;
    const double rounding = 1e-13 * (norm(root - tip) + norm(tip));
    const bool beside = fabs(dot(apart, way)) <= rounding * norm(way);
    if (beside && norm(way) == 0 && gap == 0)
        return;
    const vec2 facing = slips ? (2 * norm(own->end - a) < norm(b - a) ? a - b : b - a) : root - tip;
    const vec2 normal = beside && norm(way) > 0
                            ? copysign(1, cross(way, fabs(gap) > rounding ? apart : facing)) / norm(way) * left_of(way)
                            : apart / norm(apart);
    add_hit(hits, pair, on_line, normal, gap, name);
}

static void try_corner(const abut_pair *pair, abut_hits *hits, vec2 tip, vec2 root, uint32_t name)
{
    spoke own = {pair->a, pair->i, tip, root, pair->i, .distance = INFINITY, .cutter = ABUT_NONE, .from_end = INFINITY};
    note_line(&own, pair->i);
    const double reach = abut_reach(hits, pair);
    if (!own.cut && !(own.distance < reach))
        return;
    const double within = abut_max(norm(root - tip), reach);
    const uint32_t last = follow(&own, abut_model_vertex(pair->a, pair->i, 0), within, pair->i);
    follow(&own, abut_model_vertex(pair->a, pair->i, 1), within, last);
    if ((own.cut ? own.cutter : own.nearest) == pair->i)
        add_corner(pair, hits, &own, name);
}

/* A straight joint that cannot bend is not felt. One that can is felt always, or it would appear at a depth. */
static bool is_felt(const abut_model *lines, uint32_t line, uint32_t vertex)
{
    const abut_indices joined = lines_at(lines, vertex);
    if (joined.count > 0 && joined.at[0] != line)
        return false;
    if (joined.count != 2 || (lines->state->root->solver.home && abut_model_frame(lines, line) == ABUT_NONE))
        return true;
    const vec2 one = line_from(lines, line, vertex), other = line_from(lines, joined.at[1], vertex);
    return dot(one, other) >= 0 || fabs(cross(one, other)) > STRAIGHT * norm(one) * norm(other);
}

static void one_line_polygon(const abut_pair *pair, abut_hits *hits)
{
    const zones *index = zones_of(pair->b, pair->j);
    const outline *shape = index->shape;
    const pose frame = pose_of(pair->b->state, pair->j);
    const vec2 ends[2] = {end_of(pair->a, pair->i, 0), end_of(pair->a, pair->i, 1)},
               middle = placed(frame, index->middle);
    const double reach = abut_reach(hits, pair);
    if (!(norm(middle - nearest_between(ends[0], ends[1], middle)) < index->radius + reach))
        return;
    for (uint32_t k = 0; k < shape->count; k++)
        if (shape->corners[k].convex)
            try_corner(pair, hits, placed(frame, shape->corners[k].at), placed(frame, index->roots[k]),
                       ABUT_ROAMING | k);
    for (uint32_t end = 0; end < 2; end++) {
        const vec2 point = seen_from(frame, ends[end]);
        const zone_cell *cell = cell_at(index, point);
        if (clearance_of(index, cell) >= reach)
            continue;
        const sensed found = sense_side(shape, zone_of(index, cell, point), point);
        if (found.gap < reach && is_felt(pair->a, pair->i, abut_model_vertex(pair->a, pair->i, end)))
            add_hit(hits, pair, ends[end], -turned(frame.turn, found.normal), found.gap, OF_LINE + end);
    }
}

ABUT_COLLIDE_EACH(zone_line_polygon, one_line_polygon)
