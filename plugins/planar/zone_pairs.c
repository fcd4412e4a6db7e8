/* Two polygons under ZoneIntersection: the vertices of each (the guest) are located in the zones of the other (the
 * host). A hit's gap is the vertex's signed distance from the host, so a penalty spring on it is conservative. The
 * vertices are the blunt convex corners, and both ends of the chamfer on each sharp one. The host is not chamfered, so
 * a vertex of a polygon that is flush with its host is clear of the host's bisectors. Pairs pass through each stage in
 * batches, so that their memory loads overlap and little waits on a branch. */
#include "planar.h"
#include <abut/simd/lanes.h>

/* The fraction of a pair's size that covers single-precision rounding. */
#define SLACK 2e-6

enum { PAIRS = 32, VERTICES = 64 };

/* One polygon's vertices against the zones of the other. */
typedef struct query {
    const abut_pair *pair;
    const zones *host, *guest;
    pose within; /* the guest's frame, in the host's */
    pose frame;  /* the host's, in the world */
    vec2 shift;  /* from the host's middle to the guest's */
    double reach;
    float slack;   /* m: the reach, plus a margin for rounding */
    uint32_t by_a; /* 1 if the guest is the pair's first */
    uint32_t near; /* a bit for each of the guest's corners to try, unless it has a tree */
} query;

typedef struct vertex {
    vec2 at; /* in the host's frame */
    const query *from;
    uint32_t id;   /* feature id of the vertex alone, so it persists from zone to zone */
    uint32_t side; /* the host's nearest */
    const zone_cell *cell;
} vertex;

typedef struct queue {
    abut_hits *hits;
    uint32_t count;
    vertex at[VERTICES];
} queue;

typedef int32_t int8 __attribute__((vector_size(32)));
typedef float loose_float8 __attribute__((vector_size(32), aligned(4), may_alias));

LANES_INLINE uint32_t sign_bits(const int8 *v)
{
#if defined(__AVX__)
    return (uint32_t)__builtin_ia32_movmskps256((float8)*v);
#elif defined(__SSE2__)
    return (uint32_t)(__builtin_ia32_movmskps((float4)__builtin_shufflevector(*v, *v, 0, 1, 2, 3)) +
                      16 * __builtin_ia32_movmskps((float4)__builtin_shufflevector(*v, *v, 4, 5, 6, 7)));
#else
    uint32_t bits = 0;
    for (uint32_t k = 0; k < LANES; k++)
        bits |= (uint32_t)((*v)[k] < 0) << k;
    return bits;
#endif
}

/* Limits the guest's chamfers by the host's size, so that a small host does not see a large guest's missing corners. */
LANES_INLINE double longest_cut(const zones *host)
{
    return 2 * CUT * host->radius;
}

/* A bit for each of eight corners that has a vertex which may be within reach of the host's bounding half-planes. */
LANES_INLINE uint32_t tips_near(const query *q, const tips *eight)
{
    const float cosine = (float)q->within.rot[0], sine = (float)q->within.rot[1], max_cut = (float)longest_cut(q->host);
    const float8 local_x = *(const loose_float8 *)eight->x, local_y = *(const loose_float8 *)eight->y;
    const float8 x = (float)q->shift[0] + cosine * local_x - sine * local_y,
                 y = (float)q->shift[1] + sine * local_x + cosine * local_y;
    float8 margin;
    for (uint32_t k = 0; k < LANES; k++)
        margin[k] = eight->cut[k] < max_cut ? eight->cut[k] : max_cut;
    margin += q->slack;
    const hull *around = &q->host->around;
    int8 behind = ~(int8){0};
#pragma GCC unroll 8
    for (uint32_t k = 0; k < LANES; k++)
        behind &= (int8)(around->x[k] * x + (around->y[k] * y - (margin + around->offset[k])));
    return sign_bits(&behind);
}

/* As tips_near, for the corners after the first eight. A guest with a tree gets one bit, which triggers its search. */
static __attribute__((noinline)) uint32_t later_tips_near(const query *q)
{
    if (q->guest->count > FEW_SIDES)
        return 1;
    uint32_t near = 0;
    for (uint32_t first = LANES; first < q->guest->count; first += LANES)
        near |= tips_near(q, &q->guest->tips[first / LANES]) << first;
    return near;
}

static void flush_queue(queue *pending)
{
    const vertex *end = pending->at + pending->count;
    uint32_t kept = 0;
    for (vertex *v = pending->at; v < end; v++) {
        v->cell = cell_at(v->from->host, v->at);
        __builtin_prefetch(v->cell);
    }
    for (const vertex *next = pending->at; next < end; next++) {
        const vertex v = pending->at[kept] = *next;
        __builtin_prefetch(v.from->host->sides + (v.cell ? v.cell->first : 0));
        kept += clearance_of(v.from->host, v.cell) < v.from->reach;
    }
    for (vertex *v = pending->at; v < pending->at + kept; v++)
        v->side = zone_of(v->from->host, v->cell, v->at);
    for (const vertex *v = pending->at; v < pending->at + kept; v++) {
        const query *q = v->from;
        const distance_info found = side_distance(q->host->shape, v->side, v->at);
        const double by_a = q->by_a;
        const vec2 normal = rotate(q->frame.rot, found.normal);
        /* Adding the hit and then retracting it is quicker than a branch. */
        add_hit(pending->hits, q->pair, to_world(q->frame, v->at) - (1 - by_a) * found.gap * normal,
                (1 - 2 * by_a) * normal, found.gap, v->id);
        pending->hits->found.count -= !(found.gap < q->reach);
    }
    pending->count = 0;
}

LANES_INLINE void queue_corner(queue *pending, const query *q, uint32_t k)
{
    if (pending->count + 2 > VERTICES)
        flush_queue(pending);
    const outline *shape = q->guest->shape;
    const corner *c = &shape->corners[k], *prev = &shape->corners[before(shape, k)];
    const uint32_t sharp = is_sharp(shape, k), id = k << 2U | q->by_a;
    const double cap = sharp * longest_cut(q->host);
    vertex *to = &pending->at[pending->count];
    to[0] = (vertex){to_world(q->within, c->at + abut_min(CUT * c->length, cap) * left_of(c->normal)), q, id};
    to[1] =
        (vertex){to_world(q->within, c->at - abut_min(CUT * prev->length, cap) * left_of(prev->normal)), q, id | 2U};
    pending->count += 1 + sharp;
}

/* A guest of many sides finds its corners through its tree. */
static void search_corners(queue *pending, const query *q)
{
    const outline *shape = q->guest->shape;
    const rect region =
        square_around(to_local(q->within, q->host->centre), q->host->radius + longest_cut(q->host) + q->reach);
    const size_t mark = abut_scratch_mark();
    uint32_t *sides = ABUT_SCRATCH(uint32_t, shape->count);
    for (uint32_t k = outline_sides_in(shape, region, sides); k-- > 0;)
        if (shape->corners[sides[k]].convex && rects_overlap(region, square_around(shape->corners[sides[k]].at, 0)))
            queue_corner(pending, q, sides[k]);
    abut_scratch_release(mark);
}

/* False if the guest's circle is clear of a host of many sides, as most grains in a drum are. Fields are set one by
 * one, since a compound literal would be zeroed first. */
LANES_INLINE bool plan_query(query *out, const abut_pair *pair, const zones *const *both, const pose *frames,
                             uint32_t by_a, double reach)
{
    const zones *host = both[by_a], *guest = both[1 - by_a];
    const pose within = relative_pose(frames[by_a], frames[1 - by_a]);
    const vec2 centre = to_world(within, guest->centre);
    out->pair = pair;
    out->host = host;
    out->guest = guest;
    out->within = within;
    out->frame = frames[by_a];
    out->shift = centre - host->centre;
    out->reach = reach;
    out->slack = (float)(reach + SLACK * (host->radius + guest->radius + reach));
    out->by_a = by_a;
    return host->count <= FEW_SIDES || clearance_of(host, cell_at(host, centre)) < guest->radius + reach;
}

/* Writes a pair's two queries, one for each choice of host. False if they can find nothing. */
LANES_INLINE bool plan(const abut_pair *pair, const abut_hits *hits, query *two)
{
    const zones *const both[2] = {zones_of(pair->a, pair->i), zones_of(pair->b, pair->j)};
    const pose frames[2] = {pose_of(pair->a->state, pair->i), pose_of(pair->b->state, pair->j)};
    const double reach = abut_reach(hits, pair), limit = both[0]->radius + both[1]->radius + reach;
    const bool first = plan_query(&two[0], pair, both, frames, 0, reach),
               second = plan_query(&two[1], pair, both, frames, 1, reach);
    return first & second & (dot(two->shift, two->shift) < limit * limit);
}

static void collide_batch(const abut_pair *pairs, size_t count, queue *pending)
{
    query queries[2 * PAIRS];
    const query *active[2 * PAIRS];
    size_t planned = 0, kept = 0;
    for (size_t k = 0; k < count; k++)
        planned += plan(&pairs[k], pending->hits, &queries[planned]) ? 2 : 0;
    for (query *q = queries; q < queries + planned; q++)
        q->near = tips_near(q, q->guest->tips) | (q->guest->count > LANES ? later_tips_near(q) : 0);
    for (const query *q = queries; q < queries + planned; q++) {
        active[kept] = q;
        kept += q->near != 0;
    }
    for (size_t k = 0; k < kept; k++)
        if (active[k]->guest->count > FEW_SIDES)
            search_corners(pending, active[k]);
        else
            for (uint32_t near = active[k]->near; near; near &= near - 1)
                queue_corner(pending, active[k], (uint32_t)__builtin_ctz(near));
    flush_queue(pending);
}

void zone_polygon_polygon(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    queue pending;
    pending.hits = hits;
    pending.count = 0;
    for (size_t first = 0; first < count; first += PAIRS)
        collide_batch(pairs + first, count - first < PAIRS ? count - first : PAIRS, &pending);
}
