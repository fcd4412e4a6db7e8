/* Two outlines of which one at least is concave. They are never cut into pieces: each touch is a convex corner of one
 * against a side or a convex corner of the other that it faces. */
#include "meeting.h"

/* One outline's corners against the other. */
typedef struct visit {
    meeting *both;
    uint32_t host;
    const outline *own, *other;
    pose guest;
    uint32_t *sides; /* room for the host's */
    touch *spare;    /* the shallowest way out of an overlap, for when no corner faces a side */
    uint32_t tip;    /* the guest's corner in hand */
} visit;

static vec2 tip_point(const visit *now)
{
    return placed(now->guest, now->other->corners[now->tip].at);
}

/* Whether the tip points against a normal of the host: neither of its sides falls away from it by more than the slack.
 */
static bool faces(const visit *now, vec2 normal, double slack)
{
    const vec2 own = turned_back(now->guest.turn, normal), out = now->other->corners[now->tip].normal,
               in = now->other->corners[before(now->other, now->tip)].normal;
    return cross(out, own) >= -slack && cross(in, own) <= slack && dot(in + out, own) <= 0;
}

static bool faces_roughly(const void *data, vec2 normal)
{
    return faces(data, normal, ROUGHLY);
}

static touch tip_on_side(const visit *now, uint32_t s, vec2 point)
{
    const corner *side = &now->own->corners[s];
    touch made = touch_make(now->both, now->host, (feature){s, true}, (feature){now->tip}, point, side->normal,
                            height(side, point));
    made.leaning = !faces(now, side->normal, 1e-9);
    return made;
}

/* A side goes on behind a concave corner by `depth`, so that a tip which is pressed into that corner feels both.
 * It also widens with depth, or two aligned corners that overlap at a slant could each miss the other's side. */
static bool lands_on(const visit *now, uint32_t s, vec2 point, double depth)
{
    const corner *side = &now->own->corners[s];
    const double at = along(side, point), tolerance = now->both->tolerance + NEARLY * abut_max(0, -height(side, point));
    return at >= -tolerance - (side->convex ? 0 : depth) &&
           at <= side->length + tolerance + (now->own->corners[after(now->own, s)].convex ? 0 : depth) &&
           faces(now, side->normal, NEARLY);
}

static void offer_spare(const visit *now, uint32_t s, vec2 point)
{
    const double gap = height(&now->own->corners[s], point);
    if (gap < -now->both->tolerance && gap > now->spare->gap)
        *now->spare = tip_on_side(now, s, point);
}

static void try_corner(const visit *now, uint32_t k, vec2 point)
{
    const corner *own = &now->own->corners[k], *earlier = &now->own->corners[before(now->own, k)];
    const vec2 apart = point - own->at;
    const double tolerance = now->both->tolerance;
    if (!own->convex || cross(own->normal, apart) >= -tolerance || cross(earlier->normal, apart) <= tolerance)
        return;
    const double gap = norm(apart);
    if (faces(now, apart / gap, NEARLY))
        touch_add(now->both,
                  touch_make(now->both, now->host, (feature){k}, (feature){now->tip}, point, apart / gap, gap));
}

/* The boundary counts, since aligned corners lie on it. */
static bool is_inside(const visit *now, vec2 point)
{
    if (now->own->count == 2)
        return false;
    for (uint32_t k = outline_sides_in(now->own, square_around(point, now->both->tolerance), now->sides); k-- > 0;)
        if (norm(point - nearest_on(&now->own->corners[now->sides[k]], point)) <= now->both->tolerance)
            return true;
    return outline_contains(now->own, point, now->sides);
}

static void try_tip(const visit *now)
{
    const vec2 point = tip_point(now);
    const double reach = now->both->reach;
    if (!now->other->corners[now->tip].convex ||
        !rectangles_meet(now->own->bounds, square_around(point, reach + now->both->tolerance)))
        return;
    double depth = 0;
    const bool inside = is_inside(now, point);
    const uint32_t nearest = inside ? outline_nearest(now->own, point, faces_roughly, now, now->sides) : ABUT_NONE;
    if (nearest != ABUT_NONE) {
        depth = norm(point - nearest_on(&now->own->corners[nearest], point));
        offer_spare(now, nearest, point);
    }
    const double deepest = 2 * depth + now->both->tolerance;
    for (uint32_t k = outline_sides_in(now->own, square_around(point, abut_max(reach, deepest)), now->sides);
         k-- > 0;) {
        const uint32_t s = now->sides[k];
        if (height(&now->own->corners[s], point) >= -deepest && lands_on(now, s, point, depth))
            touch_add(now->both, tip_on_side(now, s, point));
        if (now->host == 0 && !inside)
            try_corner(now, s, point);
    }
}

/* A tip may be behind a side without being inside the host: beside a sharp corner, or right through a thin wall. Then
 * one of its own sides crosses that side, and moving the tip back is the shorter way to undo that. */
static void try_crossings(visit *now, uint32_t g)
{
    const uint32_t tips[2] = {g, after(now->other, g)};
    const vec2 points[2] = {placed(now->guest, now->other->corners[g].at),
                            placed(now->guest, now->other->corners[tips[1]].at)};
    const corner crossing = {points[0], turned(now->guest.turn, now->other->corners[g].normal)};
    for (uint32_t k = outline_sides_in(now->own, rectangle_between(points[0], points[1]), now->sides); k-- > 0;) {
        const uint32_t s = now->sides[k];
        const corner *side = &now->own->corners[s];
        const double theirs[2] = {height(side, points[0]), height(side, points[1])},
                     ours[2] = {height(&crossing, side->at),
                                height(&crossing, now->own->corners[after(now->own, s)].at)};
        const uint32_t low = theirs[1] < theirs[0];
        if (theirs[0] * theirs[1] >= 0 || ours[0] * ours[1] >= 0 || theirs[low] < abut_min(ours[0], ours[1]))
            continue;
        now->tip = tips[low];
        offer_spare(now, s, points[low]);
        if (now->other->corners[now->tip].convex && lands_on(now, s, points[low], 0))
            touch_add(now->both, tip_on_side(now, s, points[low]));
    }
}

/* Whether undoing an overlap would part the features of another touch too. */
static bool parts(const meeting *both, const touch *way, const touch *other)
{
    for (uint32_t k = 0; k < 2; k++)
        for (uint32_t end = 0; end <= other->of[k].side; end++) {
            const outline *shape = both->shape[k];
            const vec2 own = shape->corners[end ? after(shape, other->of[k].index) : other->of[k].index].at;
            const double ahead = k ? dot(way->normal, way->on[1] - placed(both->within_other[1], own))
                                   : dot(way->normal, own - way->on[0]);
            if (ahead > both->tolerance)
                return false;
        }
    return true;
}

/* One overlap can be undone in several directions, of which only the shortest is a contact. */
static bool is_detour(const meeting *both, const touch *found)
{
    for (const touch *way = both->touches; way < both->touches + both->count && found->gap < 0; way++)
        if (way->gap <= both->tolerance && (!way->leaning || found->leaning) &&
            (way->gap > found->gap || (way->gap == found->gap && way < found)) &&
            dot(way->normal, found->normal) < ALIKE &&
            norm(way->on[0] - found->on[0]) <= -2 * (way->gap + found->gap) && parts(both, way, found))
            return true;
    return false;
}

void meet_concave(meeting *both)
{
    const uint32_t most = both->shape[both->shape[1]->count > both->shape[0]->count]->count;
    uint32_t *near = ABUT_SCRATCH(uint32_t, 2 * (size_t)most);
    touch spare = {.gap = -INFINITY};
    for (uint32_t host = 0; host < 2; host++) {
        visit now = {both,        host,  both->shape[host], both->shape[1 - host], both->within_other[1 - host],
                     near + most, &spare};
        for (uint32_t k = outline_sides_in(
                 now.other, rectangle_placed(both->within_other[host], now.own->bounds, both->reach), near);
             k-- > 0;) {
            now.tip = near[k];
            try_tip(&now);
            try_crossings(&now, near[k]);
        }
    }

    bool *dropped = ABUT_SCRATCH(bool, both->count), overlaps = false;
    for (uint32_t k = 0; k < both->count; k++)
        dropped[k] = is_detour(both, &both->touches[k]);
    uint32_t kept = 0;
    for (uint32_t k = 0; k < both->count; k++)
        if (!dropped[k]) {
            overlaps |= both->touches[k].gap <= both->tolerance;
            both->touches[kept++] = both->touches[k];
        }
    both->count = kept;
    if (!overlaps && isfinite(spare.gap))
        touch_add(both, spare);
}
