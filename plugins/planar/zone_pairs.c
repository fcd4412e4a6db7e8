/* Two polygons under ZoneIntersection: the vertices of each, as guests, in the zones of the other, their host. A hit's
 * gap is the vertex's signed distance from the host, so a spring on it has a potential.
 *
 * The vertices are the blunt convex corners, and both ends of the cut across each sharp one. The host stays whole. A
 * vertex of a polygon that is flush with its host is therefore clear of the host's bisectors.
 *
 * A few dozen pairs pass through each stage together, so that their loads overlap and little waits on a branch. */
#include "planar.h"
#include <abut/simd/lanes.h>

/* The part of a pair's size that covers the rounding of floats. */
#define SLACK 2e-6

enum { PAIRS = 32, VERTICES = 64 };

typedef struct visit {
    const abut_pair *pair;
    const zones *host, *guest;
    pose within; /* the guest's frame, in the host's */
    pose frame;  /* the host's, in the world */
    vec2 shift;  /* from the host's middle to the guest's */
    double reach;
    float slack;   /* m: the reach, and room for rounding */
    uint32_t by_a; /* 1 if the guest is the pair's first */
    uint32_t near; /* a bit for each of the guest's corners to try, unless it has a tree */
} visit;

typedef struct vertex {
    vec2 at; /* in the host's frame */
    const visit *from;
    uint32_t name; /* of the vertex alone, so it lasts from zone to zone */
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

/* A large polygon loses no more than a small one can notice. */
LANES_INLINE double longest_cut(const zones *host)
{
    return 2 * CUT * host->radius;
}

/* A bit for each of eight corners that has a vertex which may be within reach of the host's fence. */
LANES_INLINE uint32_t tips_near(const visit *now, const tips *eight)
{
    const float cosine = (float)now->within.turn[0], sine = (float)now->within.turn[1],
                most = (float)longest_cut(now->host);
    const float8 own_x = *(const loose_float8 *)eight->x, own_y = *(const loose_float8 *)eight->y;
    const float8 x = (float)now->shift[0] + cosine * own_x - sine * own_y,
                 y = (float)now->shift[1] + sine * own_x + cosine * own_y;
    float8 room;
    for (uint32_t k = 0; k < LANES; k++)
        room[k] = eight->cut[k] < most ? eight->cut[k] : most;
    room += now->slack;
    const fence *around = &now->host->around;
    int8 behind = ~(int8){0};
#pragma GCC unroll 8
    for (uint32_t k = 0; k < LANES; k++)
        behind &= (int8)(around->x[k] * x + (around->y[k] * y - (room + around->offset[k])));
    return sign_bits(&behind);
}

/* The same for those after the first eight. A guest with a tree gets a bit that has it searched. */
static __attribute__((noinline)) uint32_t later_tips_near(const visit *now)
{
    if (now->guest->count > FEW_SIDES)
        return 1;
    uint32_t near = 0;
    for (uint32_t first = LANES; first < now->guest->count; first += LANES)
        near |= tips_near(now, &now->guest->tips[first / LANES]) << first;
    return near;
}

static void sense_queue(queue *waiting)
{
    const vertex *end = waiting->at + waiting->count;
    uint32_t kept = 0;
    for (vertex *own = waiting->at; own < end; own++) {
        own->cell = cell_at(own->from->host, own->at);
        __builtin_prefetch(own->cell);
    }
    for (const vertex *next = waiting->at; next < end; next++) {
        const vertex own = waiting->at[kept] = *next;
        __builtin_prefetch(own.from->host->sides + (own.cell ? own.cell->first : 0));
        kept += clearance_of(own.from->host, own.cell) < own.from->reach;
    }
    for (vertex *own = waiting->at; own < waiting->at + kept; own++)
        own->side = zone_of(own->from->host, own->cell, own->at);
    for (const vertex *own = waiting->at; own < waiting->at + kept; own++) {
        const visit *now = own->from;
        const sensed found = sense_side(now->host->shape, own->side, own->at);
        const double by_a = now->by_a;
        const vec2 normal = turned(now->frame.turn, found.normal);
        /* Adding it and taking it back is quicker than a branch. */
        add_hit(waiting->hits, now->pair, placed(now->frame, own->at) - (1 - by_a) * found.gap * normal,
                (1 - 2 * by_a) * normal, found.gap, own->name);
        waiting->hits->found.count -= !(found.gap < now->reach);
    }
    waiting->count = 0;
}

LANES_INLINE void queue_corner(queue *waiting, const visit *now, uint32_t k)
{
    if (waiting->count + 2 > VERTICES)
        sense_queue(waiting);
    const outline *shape = now->guest->shape;
    const corner *own = &shape->corners[k], *earlier = &shape->corners[before(shape, k)];
    const uint32_t sharp = is_sharp(shape, k), name = k << 2U | now->by_a;
    const double most = sharp * longest_cut(now->host);
    vertex *to = &waiting->at[waiting->count];
    to[0] =
        (vertex){placed(now->within, own->at + abut_min(CUT * own->length, most) * left_of(own->normal)), now, name};
    to[1] = (vertex){placed(now->within, own->at - abut_min(CUT * earlier->length, most) * left_of(earlier->normal)),
                     now, name | 2U};
    waiting->count += 1 + sharp;
}

/* A guest of many sides finds its corners through its tree. */
static void search_corners(queue *waiting, const visit *now)
{
    const outline *shape = now->guest->shape;
    const rectangle region = square_around(seen_from(now->within, now->host->middle),
                                           now->host->radius + longest_cut(now->host) + now->reach);
    const size_t mark = abut_scratch_mark();
    uint32_t *sides = ABUT_SCRATCH(uint32_t, shape->count);
    for (uint32_t k = outline_sides_in(shape, region, sides); k-- > 0;)
        if (shape->corners[sides[k]].convex && rectangles_meet(region, square_around(shape->corners[sides[k]].at, 0)))
            queue_corner(waiting, now, sides[k]);
    abut_scratch_release(mark);
}

/* False if the guest's circle is clear of a host of many sides, as most grains in a drum are. Fields are set one by
 * one, since a compound literal would be zeroed first. */
LANES_INLINE bool plan_visit(visit *made, const abut_pair *pair, const zones *const *both, const pose *frames,
                             uint32_t by_a, double reach)
{
    const zones *host = both[by_a], *guest = both[1 - by_a];
    const pose within = pose_within(frames[by_a], frames[1 - by_a]);
    const vec2 middle = placed(within, guest->middle);
    made->pair = pair;
    made->host = host;
    made->guest = guest;
    made->within = within;
    made->frame = frames[by_a];
    made->shift = middle - host->middle;
    made->reach = reach;
    made->slack = (float)(reach + SLACK * (host->radius + guest->radius + reach));
    made->by_a = by_a;
    return host->count <= FEW_SIDES || clearance_of(host, cell_at(host, middle)) < guest->radius + reach;
}

/* Writes a pair's two visits. False if they can find nothing. */
LANES_INLINE bool plan(const abut_pair *pair, const abut_hits *hits, visit *two)
{
    const zones *const both[2] = {zones_of(pair->a, pair->i), zones_of(pair->b, pair->j)};
    const pose frames[2] = {pose_of(pair->a->state, pair->i), pose_of(pair->b->state, pair->j)};
    const double reach = abut_reach(hits, pair), most = both[0]->radius + both[1]->radius + reach;
    const bool first = plan_visit(&two[0], pair, both, frames, 0, reach),
               second = plan_visit(&two[1], pair, both, frames, 1, reach);
    return first & second & (dot(two->shift, two->shift) < most * most);
}

static void sense_pairs(const abut_pair *pairs, size_t count, queue *waiting)
{
    visit visits[2 * PAIRS];
    const visit *busy[2 * PAIRS];
    size_t planned = 0, kept = 0;
    for (size_t k = 0; k < count; k++)
        planned += plan(&pairs[k], waiting->hits, &visits[planned]) ? 2 : 0;
    for (visit *now = visits; now < visits + planned; now++)
        now->near = tips_near(now, now->guest->tips) | (now->guest->count > LANES ? later_tips_near(now) : 0);
    for (const visit *now = visits; now < visits + planned; now++) {
        busy[kept] = now;
        kept += now->near != 0;
    }
    for (size_t k = 0; k < kept; k++)
        if (busy[k]->guest->count > FEW_SIDES)
            search_corners(waiting, busy[k]);
        else
            for (uint32_t near = busy[k]->near; near; near &= near - 1)
                queue_corner(waiting, busy[k], (uint32_t)__builtin_ctz(near));
    sense_queue(waiting);
}

void zone_polygon_polygon(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    queue waiting;
    waiting.hits = hits;
    waiting.count = 0;
    for (size_t first = 0; first < count; first += PAIRS)
        sense_pairs(pairs + first, count - first < PAIRS ? count - first : PAIRS, &waiting);
}
