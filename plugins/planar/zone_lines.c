/* A line and a polygon under ZoneIntersection: the polygon's convex corners against the line, and the line's vertices
 * in the polygon's zones.
 *
 * Lines have no inside. A corner is behind them if they cut its spoke, the segment to it from its root inside the
 * polygon, and its depth is then its distance from them. Of lines that are joined, the one that cuts reports it, as
 * only that is sure to be paired with the polygon. For a corner in front, the nearest does. */
#include "planar.h"

/* Added to a line's end (0 or 1), to make a feature id that no corner has. */
enum { LINE_FEATURE = 1U << 16U };

/* The sine of the angle within which a joint is straight. */
#define STRAIGHT 1e-9

typedef struct spoke {
    const abut_model *lines;
    uint32_t line; /* the line of the pair under test */
    vec2 tip, root;
    uint32_t nearest; /* the nearest line seen so far */
    vec2 foot;        /* the point of that line nearest to the tip */
    double distance;  /* from the tip to the foot */
    bool cut;         /* whether an odd number of lines cross the spoke */
    uint32_t cutter;  /* the lowest-numbered line that crosses it */
    vec2 end;         /* the nearest free end */
    double from_end;  /* its distance from the spoke */
} spoke;

static vec2 end_of(const abut_model *lines, uint32_t line, uint32_t end)
{
    return vec2_of(abut_model_point(lines, line, end));
}

/* The nearest point of segment ab. An end is returned exactly, so that lines agree on their joint. */
static vec2 nearest_between(vec2 a, vec2 b, vec2 point)
{
    const double at = dot(point - a, b - a), square = dot(b - a, b - a);
    return at <= 0 ? a : at >= square ? b : a + at / square * (b - a);
}

static bool cuts(const spoke *s, vec2 a, vec2 b)
{
    const vec2 dir = s->tip - s->root;
    return (cross(dir, a - s->root) < 0) != (cross(dir, b - s->root) < 0) &&
           (cross(b - a, s->tip - a) < 0) != (cross(b - a, s->root - a) < 0);
}

static void visit_line(spoke *s, uint32_t line)
{
    const vec2 a = end_of(s->lines, line, 0), b = end_of(s->lines, line, 1), foot = nearest_between(a, b, s->tip);
    const double distance = norm(s->tip - foot);
    if (distance < s->distance || (distance == s->distance && line < s->nearest)) {
        s->nearest = line;
        s->foot = foot;
        s->distance = distance;
    }
    if (cuts(s, a, b)) {
        s->cut = !s->cut;
        s->cutter = line < s->cutter ? line : s->cutter;
    }
}

/* Walks the polyline from a vertex of the spoke's line, while it stays `within` a distance of the tip and does not
 * branch, and never onto the line `last`. Returns the line at which it stops. */
static uint32_t follow(spoke *s, uint32_t vertex, double within, uint32_t last)
{
    uint32_t line = s->line;
    for (bool onwards = true; onwards;) {
        const vec2 at = vec2_of(s->lines->state->x[vertex]);
        const abut_indices joined = lines_at(s->lines, vertex);
        const double distance = joined.count <= 1 ? norm(at - nearest_between(s->root, s->tip, at)) : (double)INFINITY;
        if (distance < s->from_end) {
            s->end = at;
            s->from_end = distance;
        }
        if (line != s->line && norm(at - s->tip) > within)
            break;
        const uint32_t from = line;
        for (size_t k = 0; k < joined.count; k++)
            if (joined.at[k] != from && joined.at[k] != s->line && joined.at[k] != last) {
                line = joined.at[k];
                visit_line(s, line);
            }
        onwards = joined.count == 2 && line != from;
        vertex = onwards ? abut_topology_across(s->lines->topology, line, vertex) : vertex;
    }
    return line;
}

static void add_corner(const abut_pair *pair, abut_hits *hits, const spoke *s, uint32_t id)
{
    const vec2 tip = s->tip, root = s->root, a = end_of(pair->a, s->nearest, 0), b = end_of(pair->a, s->nearest, 1);
    /* Near a free end it is shorter for that end to slip off the spoke, so the depth falls to zero there. */
    const bool slips = s->cut && s->from_end < s->distance;
    const vec2 on_line = slips ? s->end : s->foot, on_polygon = slips ? nearest_between(root, tip, s->end) : tip;
    const double gap = slips ? -s->from_end : s->cut ? -s->distance : s->distance;
    if (gap >= abut_reach(hits, pair))
        return;
    /* Beside a segment, its own normal is exact however small the gap is. */
    const vec2 dir = slips ? root - tip : b - a, delta = s->cut ? on_line - on_polygon : on_polygon - on_line;
    const double rounding = 1e-13 * (norm(root - tip) + norm(tip));
    const bool beside = fabs(dot(delta, dir)) <= rounding * norm(dir);
    if (beside && norm(dir) == 0 && gap == 0)
        return;
    const vec2 facing = slips ? (2 * norm(s->end - a) < norm(b - a) ? a - b : b - a) : root - tip;
    const vec2 normal = beside && norm(dir) > 0
                            ? copysign(1, cross(dir, fabs(gap) > rounding ? delta : facing)) / norm(dir) * left_of(dir)
                            : delta / norm(delta);
    add_hit(hits, pair, on_line, normal, gap, id);
}

static void try_corner(const abut_pair *pair, abut_hits *hits, vec2 tip, vec2 root, uint32_t id)
{
    spoke s = {pair->a, pair->i, tip, root, pair->i, .distance = INFINITY, .cutter = ABUT_NONE, .from_end = INFINITY};
    visit_line(&s, pair->i);
    const double reach = abut_reach(hits, pair);
    if (!s.cut && !(s.distance < reach))
        return;
    const double within = abut_max(norm(root - tip), reach);
    const uint32_t last = follow(&s, abut_model_vertex(pair->a, pair->i, 0), within, pair->i);
    follow(&s, abut_model_vertex(pair->a, pair->i, 1), within, last);
    if ((s.cut ? s.cutter : s.nearest) == pair->i)
        add_corner(pair, hits, &s, id);
}

/* Whether this line reports a contact at its vertex. A straight joint that cannot bend makes none. One that can bend
 * always does, or its contact would first appear already penetrating. */
static bool vertex_collides(const abut_model *lines, uint32_t line, uint32_t vertex)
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
    const pose xf = pose_of(pair->b->state, pair->j);
    const vec2 ends[2] = {end_of(pair->a, pair->i, 0), end_of(pair->a, pair->i, 1)},
               centre = to_world(xf, index->centre);
    const double reach = abut_reach(hits, pair);
    if (!(norm(centre - nearest_between(ends[0], ends[1], centre)) < index->radius + reach))
        return;
    for (uint32_t k = 0; k < shape->count; k++)
        if (shape->corners[k].convex)
            try_corner(pair, hits, to_world(xf, shape->corners[k].at), to_world(xf, index->roots[k]), ABUT_ROAMING | k);
    for (uint32_t end = 0; end < 2; end++) {
        const vec2 point = to_local(xf, ends[end]);
        const zone_cell *cell = cell_at(index, point);
        if (clearance_of(index, cell) >= reach)
            continue;
        const distance_info found = side_distance(shape, zone_of(index, cell, point), point);
        if (found.gap < reach && vertex_collides(pair->a, pair->i, abut_model_vertex(pair->a, pair->i, end)))
            add_hit(hits, pair, ends[end], -rotate(xf.rot, found.normal), found.gap, LINE_FEATURE + end);
    }
}

ABUT_COLLIDE_EACH(zone_line_polygon, one_line_polygon)
