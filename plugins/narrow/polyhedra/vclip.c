/* V-Clip (Mirtich 1998). Two features are the closest when each one's nearest point lies in the other's Voronoi region.
 * Until then, the plane of a region that is crossed names the neighbour to move to. The walk starts where the pair's
 * last one ended. It measures no depth, so polyhedra that overlap go to the expanding polytope. */
#include "features.h"

/* How far a point may be outside a region, as a fraction of the pair's size; also the slope of a level edge. */
#define SLACK 1e-13
/* The greatest slope at which an edge may rise from a closest feature. */
#define RISING 1e-10

typedef enum outcome { MOVED, CLOSEST, OVERLAPPING } outcome;

typedef struct warm_start {
    feature closest[2];
    uint32_t known;
} warm_start;

/* One polyhedron, and the walk's current feature on it. */
typedef struct walker {
    const posed *body;
    feature *at;
    double slack; /* m */
} walker;

/* The part of an edge within a Voronoi region. A clipped end records the neighbour beyond the clipping plane. */
typedef struct segment {
    abut_vec3 tail, head;
    double along[2];
    feature beyond[2];
    bool cut[2];
    bool missed; /* one plane excludes the whole edge */
} segment;

static const abut_half_edge *edge_of(walker cur)
{
    return &cur.body->solid->sides[cur.at->index];
}

static outcome move(walker cur, feature_kind kind, uint32_t index)
{
    *cur.at = (feature){kind, index};
    return MOVED;
}

static double height_over(const posed *body, uint32_t face, abut_vec3 point)
{
    const uint32_t corner = body->solid->sides[body->solid->first_side[face]].from;
    return abut_dot(abut_sub(point, vertex_of(body, corner)), normal_of(body, face));
}

/* The current edge, unclipped. A vertex is a segment without length. */
static segment whole(walker cur)
{
    const bool edge = cur.at->kind == EDGE;
    const abut_vec3 tail = vertex_of(cur.body, edge ? edge_of(cur)->from : cur.at->index);
    return (segment){tail, edge ? vertex_of(cur.body, edge_of(cur)->to) : tail, {0, 1}};
}

/* Cuts off what lies beyond a plane of the region. False if nothing is left. */
static bool clip(segment *part, abut_vec3 point, abut_vec3 outwards, double slack, feature neighbour)
{
    const double tail = abut_dot(abut_sub(part->tail, point), outwards) - slack,
                 head = abut_dot(abut_sub(part->head, point), outwards) - slack;
    if (tail > 0 && head > 0) {
        part->missed = true;
        part->beyond[0] = neighbour;
        return false;
    }
    if (tail <= 0 && head <= 0)
        return true;
    const uint32_t end = head > 0;
    const double along = tail / (tail - head);
    if (end ? along < part->along[1] : along > part->along[0]) {
        part->along[end] = along;
        part->beyond[end] = neighbour;
        part->cut[end] = true;
    }
    return part->along[0] <= part->along[1];
}

/* Moves to the neighbour towards which the clipped edge comes nearer, and returns whether there is one. */
static bool follow(walker cur, const segment *part)
{
    if (part->missed)
        *cur.at = part->beyond[0];
    const abut_vec3 axis = abut_sub(part->head, part->tail);
    for (uint32_t end = 0; end < 2 && !part->missed; end++) {
        if (!part->cut[end])
            continue;
        const feature from = cur.at->kind == VERTEX ? *cur.at : part->beyond[end];
        const abut_vec3 point = abut_lerp(part->tail, part->head, part->along[end]);
        const abut_vec3 away =
            from.kind == VERTEX ? abut_sub(point, vertex_of(cur.body, from.index))
                                : abut_scale(height_over(cur.body, from.index, point), normal_of(cur.body, from.index));
        if ((end ? -1 : 1) * abut_dot(axis, away) > SLACK * sqrt(abut_square(axis) * abut_square(away))) {
            *cur.at = part->beyond[end];
            return true;
        }
    }
    return part->missed;
}

static bool leaves_vertex(walker cur, segment part)
{
    const abut_vec3 point = vertex_of(cur.body, cur.at->index);
    const uint32_t *leaving = &cur.body->solid->leaving[cur.at->index];
    uint32_t side = leaving[0];
    while (side < leaving[1] && clip(&part, point, direction_of(cur.body, side), cur.slack, (feature){EDGE, side}))
        side++;
    return follow(cur, &part);
}

static bool leaves_edge(walker cur, segment part)
{
    const abut_half_edge *edge = edge_of(cur);
    const segment ends = whole(cur);
    const abut_vec3 axis = direction_of(cur.body, cur.at->index);
    if (clip(&part, ends.tail, abut_neg(axis), cur.slack, (feature){VERTEX, edge->from}))
        clip(&part, ends.head, axis, cur.slack, (feature){VERTEX, edge->to});
    if (follow(cur, &part))
        return true;
    if (clip(&part, ends.tail, inwards_of(cur.body, cur.at->index), cur.slack, (feature){FACE, edge->face}))
        clip(&part, ends.tail, inwards_of(cur.body, edge->twin), cur.slack,
             (feature){FACE, cur.body->solid->sides[edge->twin].face});
    return follow(cur, &part);
}

static bool leaves(walker cur, walker other)
{
    return cur.at->kind == VERTEX ? leaves_vertex(cur, whole(other)) : leaves_edge(cur, whole(other));
}

/* A vertex behind a face is inside the polyhedron, or else in front of some other face. */
static outcome escape(walker face, abut_vec3 point)
{
    double max = 0;
    for (uint32_t f = 0; f < face.body->solid->face_count; f++) {
        const double height = height_over(face.body, f, point);
        face.at->index = height > max ? f : face.at->index;
        max = abut_max(height, max);
    }
    return max > 0 ? MOVED : OVERLAPPING;
}

static outcome vertex_and_face(walker vertex, walker face)
{
    const abut_vec3 point = vertex_of(vertex.body, vertex.at->index);
    const uint32_t crossed = side_beyond(face.body, face.at->index, point, face.slack);
    if (crossed != ABUT_NONE)
        return move(face, EDGE, crossed);
    const double height = height_over(face.body, face.at->index, point);
    const bool behind = height < -face.slack;
    const abut_vec3 nearer = abut_scale(behind ? 1 : -1, normal_of(face.body, face.at->index));
    const uint32_t *leaving = &vertex.body->solid->leaving[vertex.at->index];
    for (uint32_t side = leaving[0]; side < leaving[1]; side++)
        if (abut_dot(direction_of(vertex.body, side), nearer) > SLACK)
            return move(vertex, EDGE, side);
    return behind ? escape(face, point) : CLOSEST;
}

static outcome edge_and_face(walker edge, walker face)
{
    const abut_polyhedron *solid = face.body->solid;
    const uint32_t index = face.at->index;
    segment part = whole(edge);
    uint32_t side = solid->first_side[index];
    do {
        if (!clip(&part, vertex_of(face.body, solid->sides[side].from), abut_neg(inwards_of(face.body, side)),
                  face.slack, (feature){EDGE, side})) {
            const closest_pair near = nearest_borders(face.body, *face.at, edge.body, *edge.at);
            const abut_half_edge *nearest = &solid->sides[near.side[0]];
            return near.along[0] > 0 && near.along[0] < 1
                       ? move(face, EDGE, near.side[0])
                       : move(face, VERTEX, near.along[0] > 0 ? nearest->to : nearest->from);
        }
        side = solid->sides[side].next;
    } while (side != solid->first_side[index]);
    const double first = height_over(face.body, index, abut_lerp(part.tail, part.head, part.along[0])),
                 last = height_over(face.body, index, abut_lerp(part.tail, part.head, part.along[1]));
    if (abut_min(first, last) < -face.slack && abut_max(first, last) > -face.slack)
        return OVERLAPPING;
    const double slope = abut_dot(direction_of(edge.body, edge.at->index), normal_of(face.body, index));
    const uint32_t end = first < -face.slack ? slope > 0 : slope < 0;
    return part.cut[end] ? move(face, EDGE, part.beyond[end].index)
                         : move(edge, VERTEX, end ? edge_of(edge)->to : edge_of(edge)->from);
}

static outcome step(const posed pair[2], feature at[2], double slack)
{
    const uint32_t larger = at[1].kind > at[0].kind;
    const walker high = {&pair[larger], &at[larger], slack}, low = {&pair[1 - larger], &at[1 - larger], slack};
    if (high.at->kind == FACE)
        return low.at->kind == VERTEX ? vertex_and_face(low, high) : edge_and_face(low, high);
    return leaves(high, low) || leaves(low, high) ? MOVED : CLOSEST;
}

/* Rounding can lead the walk in a circle. Brent's method notices that, and it then ends as if on an overlap. */
static outcome walk(const posed pair[2], feature at[2], double slack)
{
    feature seen[2] = {at[0], at[1]};
    for (size_t steps = 1;; steps++) {
        const outcome last = step(pair, at, slack);
        if (last != MOVED)
            return last;
        if (memcmp(seen, at, sizeof seen) == 0)
            return OVERLAPPING;
        if ((steps & (steps - 1)) == 0)
            memcpy(seen, at, sizeof seen);
    }
}

static bool is_outermost(const posed *body, feature part, abut_vec3 outwards)
{
    const abut_polyhedron *solid = body->solid;
    const uint32_t *leaving = &solid->leaving[solid->sides[side_of(body, part)].from];
    const abut_vec3 local = abut_apply_transposed(body->axes, outwards);
    bool outermost = true;
    for (uint32_t side = leaving[0]; side < leaving[1]; side++)
        outermost &= abut_dot(solid->sides[side].direction, local) <= RISING;
    return outermost;
}

/* Computes the separation from the closest features. False if they are too close to give a separating normal. */
static bool measure(const posed pair[2], const feature at[2], double size, abut_separation *found)
{
    if (at[0].kind == FACE || at[1].kind == FACE) {
        const uint32_t k = at[1].kind == FACE;
        const abut_vec3 point = vertex_of(&pair[1 - k], at[1 - k].index), up = normal_of(&pair[k], at[k].index);
        const double height = height_over(&pair[k], at[k].index, point);
        const abut_vec3 foot = abut_madd(point, -height, up);
        *found = (abut_separation){k ? point : foot, k ? foot : point, k ? abut_neg(up) : up, height, TOUCHING * size};
        return true;
    }
    const closest_pair near = nearest_borders(&pair[0], at[0], &pair[1], at[1]);
    const abut_vec3 span = abut_sub(near.at[1], near.at[0]);
    const abut_vec3 across = at[0].kind == EDGE && at[1].kind == EDGE
                                 ? abut_cross(direction_of(&pair[0], at[0].index), direction_of(&pair[1], at[1].index))
                                 : abut_zero();
    const double distance = abut_length(span);
    const abut_vec3 normal =
        abut_unit(abut_length(across) * size > distance ? abut_scale(abut_dot(across, span), across) : span);
    *found = (abut_separation){near.at[0], near.at[1], normal, distance, TOUCHING * size};
    return abut_square(normal) > 0 && abut_length(abut_cross(span, normal)) <= RISING * size &&
           is_outermost(&pair[0], at[0], normal) && is_outermost(&pair[1], at[1], abut_neg(normal));
}

/* Whether the cached features are valid. A walk never ends with a face on both polyhedra. */
static bool can_start(const posed pair[2], const warm_start *warm)
{
    return warm->known && has_feature(&pair[0], warm->closest[0]) && has_feature(&pair[1], warm->closest[1]) &&
           (warm->closest[0].kind != FACE || warm->closest[1].kind != FACE);
}

static bool separate(const abut_convex *a, const abut_convex *b, double limit, void *cache, abut_separation *found)
{
    posed pair[2];
    const double size = place_pair(a, b, pair);
    warm_start cold = {0}, *warm = cache ? cache : &cold;
    if (size > 0 && !can_start(pair, warm)) {
        const abut_vec3 between = abut_sub(b->inside, a->inside);
        *warm = (warm_start){{{VERTEX, furthest_vertex(&pair[0], 0, between)},
                              {VERTEX, furthest_vertex(&pair[1], 0, abut_neg(between))}},
                             true};
    }
    const bool apart =
        size > 0 && walk(pair, warm->closest, SLACK * size) == CLOSEST && measure(pair, warm->closest, size, found);
    return apart || abut_convex_separate(a, b, limit, found);
}

POLYHEDRA_PLUGIN("vclip", "VClipIntersection",
                 "True signed gaps and whole manifolds; between hulls and boxes, by tracking their closest features",
                 "closest features", separate, warm_start);
