/* Two polygons under ZoneIntersection: the vertices of each, as guests, in the zones of the other, their host. A hit's
 * gap is the vertex's signed distance from the host, so a spring on it has a potential.
 *
 * The vertices are the blunt convex corners, and both ends of the cut across each sharp one. The host stays whole. A
 * vertex of a polygon that is flush with its host is therefore clear of the host's bisectors. */
#include "planar.h"
#include "simd/lanes.h"

/* The part of a pair's size that covers the rounding of floats. */
#define SLACK 2e-6

typedef struct visit {
    const zones *host, *guest;
    pose within;   /* the guest's frame, in the host's */
    pose frame;    /* the host's, in the world */
    uint32_t by_a; /* 1 if the guest is the pair's first */
} visit;

typedef int32_t int8 __attribute__((vector_size(32)));
typedef float loose_float8 __attribute__((vector_size(32), aligned(4), may_alias));

LANES_INLINE uint32_t sign_bits(const int8 *v)
{
#if defined(__AVX__)
    return (uint32_t)_mm256_movemask_ps((__m256)*v);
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

/* A bit for each corner that has a vertex which may be within reach of the host's fence. */
LANES_INLINE uint32_t corners_near(const visit *now, double reach)
{
    const vec2 shift = placed(now->within, now->guest->middle) - now->host->middle;
    const float cosine = (float)now->within.turn[0], sine = (float)now->within.turn[1],
                most = (float)longest_cut(now->host),
                slack = (float)(reach + SLACK * (now->host->radius + now->guest->radius + reach));
    const fence *around = &now->host->around;
    uint32_t near = 0;
    for (uint32_t first = 0; first < now->guest->shape->count; first += LANES) {
        const tips *eight = &now->guest->tips[first / LANES];
        const float8 own_x = *(const loose_float8 *)eight->x, own_y = *(const loose_float8 *)eight->y;
        const float8 x = (float)shift[0] + cosine * own_x - sine * own_y,
                     y = (float)shift[1] + sine * own_x + cosine * own_y;
        float8 room;
        for (uint32_t k = 0; k < LANES; k++)
            room[k] = slack + (eight->cut[k] < most ? eight->cut[k] : most);
        int8 behind = ~(int8){0};
#pragma GCC unroll 8
        for (uint32_t k = 0; k < LANES; k++)
            behind &= (int8)(around->x[k] * x + (around->y[k] * y - (room + around->offset[k])));
        near |= sign_bits(&behind) << first;
    }
    return near;
}

/* The feature names the vertex alone, so it lasts from zone to zone. */
LANES_INLINE void try_corner(const abut_pair *pair, abut_hits *hits, const visit *now, uint32_t k, double reach)
{
    const outline *shape = now->guest->shape;
    const corner *own = &shape->corners[k], *earlier = &shape->corners[before(shape, k)];
    const bool sharp = is_sharp(shape, k);
    const double most = sharp ? longest_cut(now->host) : 0;
    const vec2 vertices[2] = {own->at + abut_min(CUT * own->length, most) * left_of(own->normal),
                              own->at - abut_min(CUT * earlier->length, most) * left_of(earlier->normal)};
    for (uint32_t end = 0; end <= sharp; end++) {
        const vec2 point = placed(now->within, vertices[end]);
        sensed found;
        if (!zones_sense(now->host, point, reach, &found))
            continue;
        const vec2 vertex = placed(now->frame, point), normal = turned(now->frame.turn, found.normal);
        add_hit(hits, pair, now->by_a ? vertex : vertex - found.gap * normal, now->by_a ? -normal : normal, found.gap,
                k << 2U | end << 1U | now->by_a);
    }
}

/* A guest of many sides finds its corners through its tree. */
static void search_corners(const abut_pair *pair, abut_hits *hits, const visit *now, double reach)
{
    const outline *shape = now->guest->shape;
    const rectangle region =
        square_around(seen_from(now->within, now->host->middle), now->host->radius + longest_cut(now->host) + reach);
    const size_t mark = abut_scratch_mark();
    uint32_t *sides = ABUT_SCRATCH(uint32_t, shape->count);
    for (uint32_t k = outline_sides_in(shape, region, sides); k-- > 0;)
        if (shape->corners[sides[k]].convex && rectangles_meet(region, square_around(shape->corners[sides[k]].at, 0)))
            try_corner(pair, hits, now, sides[k], reach);
    abut_scratch_release(mark);
}

/* Whether the guest's circle is clear of a host of many sides, as most grains in a drum are. */
LANES_INLINE bool is_clear(const visit *now, double reach)
{
    return now->host->shape->tree &&
           clearance_of(now->host, cell_at(now->host, placed(now->within, now->guest->middle))) >=
               now->guest->radius + reach;
}

LANES_INLINE void one_pair(const abut_pair *pair, abut_hits *hits)
{
    const zones *a = zones_of(pair->a, pair->i), *b = zones_of(pair->b, pair->j);
    const pose frame_a = pose_of(pair->a->state, pair->i), frame_b = pose_of(pair->b->state, pair->j);
    const vec2 apart = placed(frame_b, b->middle) - placed(frame_a, a->middle);
    const double reach = abut_reach(hits, pair), most = a->radius + b->radius + reach;
    if (!(dot(apart, apart) < most * most))
        return;
    const visit visits[2] = {{a, b, pose_within(frame_a, frame_b), frame_a, 0},
                             {b, a, pose_within(frame_b, frame_a), frame_b, 1}};
    if (is_clear(&visits[0], reach) || is_clear(&visits[1], reach))
        return;
    uint64_t near = 0;
#pragma GCC unroll 2
    for (uint32_t k = 0; k < 2; k++)
        if (visits[k].guest->shape->tree)
            search_corners(pair, hits, &visits[k], reach);
        else
            near |= (uint64_t)corners_near(&visits[k], reach) << 32U * k;
    for (; near; near &= near - 1) {
        const uint32_t bit = (uint32_t)__builtin_ctzll(near);
        try_corner(pair, hits, &visits[bit / 32], bit % 32, reach);
    }
}

ABUT_COLLIDE_EACH(zone_polygon_polygon, one_pair)
