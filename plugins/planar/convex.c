/* Two convex outlines: the side that parts them best, by rotating calipers, and the guest's side clipped to it. */
#include "meeting.h"

typedef struct axis {
    double gap;
    uint32_t side, deepest; /* of the host, and the guest's corner */
} axis;

/* As the host's normals go round, so does the guest's deepest corner. */
static axis best_axis(const meeting *both, uint32_t host)
{
    const outline *own = both->shape[host], *other = both->shape[1 - host];
    const pose guest = both->within_other[1 - host];
    const vec2 first = turned_back(guest.turn, own->corners[0].normal);
    uint32_t deepest = 0;
    for (uint32_t j = 1; j < other->count; j++)
        deepest = dot(first, other->corners[j].at - other->corners[deepest].at) < 0 ? j : deepest;

    axis best = {-INFINITY};
    for (uint32_t i = 0; i < own->count && best.gap < both->reach; i++) {
        const vec2 normal = turned_back(guest.turn, own->corners[i].normal);
        for (uint32_t steps = 0; steps < other->count && cross(other->corners[deepest].normal, normal) < 0; steps++)
            deepest = after(other, deepest);
        const double gap = height(&own->corners[i], guest.at) + dot(normal, other->corners[deepest].at);
        if (gap > best.gap)
            best = (axis){gap, i, deepest};
    }
    return best;
}

/* The two sides of a segment are half a turn apart, which is too far for calipers. */
static axis best_axis_of_segment(const meeting *both, uint32_t host)
{
    const outline *other = both->shape[1 - host];
    axis ends[2] = {{INFINITY, 0}, {INFINITY, 1}};
    for (uint32_t j = 0; j < other->count; j++) {
        const double above =
            height(&both->shape[host]->corners[0], placed(both->within_other[1 - host], other->corners[j].at));
        ends[0] = above < ends[0].gap ? (axis){above, 0, j} : ends[0];
        ends[1] = -above < ends[1].gap ? (axis){-above, 1, j} : ends[1];
    }
    return ends[ends[1].gap > ends[0].gap];
}

static void add_corners(meeting *both, uint32_t host, uint32_t own, uint32_t other, vec2 point)
{
    const vec2 apart = point - both->shape[host]->corners[own].at;
    const double gap = norm(apart);
    touch_add(both, touch_make(both, host, (feature){own}, (feature){other}, point, apart / gap, gap));
}

static void clip(meeting *both, uint32_t host, axis best)
{
    const outline *own = both->shape[host], *other = both->shape[1 - host];
    const pose guest = both->within_other[1 - host];
    const corner *side = &own->corners[best.side];
    const vec2 normal = turned_back(guest.turn, side->normal);
    const uint32_t earlier = before(other, best.deepest);
    const uint32_t facing =
        dot(other->corners[earlier].normal - other->corners[best.deepest].normal, normal) < 0 ? earlier : best.deepest;

    /* The facing side runs the other way, so its last corner is the one towards the host's first. */
    const uint32_t ends[2] = {best.side, after(own, best.side)}, tips[2] = {after(other, facing), facing};
    const vec2 points[2] = {placed(guest, other->corners[tips[0]].at), placed(guest, other->corners[tips[1]].at)};
    const double at[2] = {along(side, points[0]), along(side, points[1])};
    for (uint32_t e = 0; e < 2; e++) {
        const vec2 tip = points[e], rest = points[1 - e], end = own->corners[ends[e]].at;
        const double past = e ? at[1] - side->length : -at[0], rest_past = e ? at[0] - side->length : -at[1];
        if (past < -side->length - both->tolerance)
            continue;
        if (past <= both->tolerance) {
            touch_add(both, touch_make(both, host, (feature){best.side, true}, (feature){tips[e]}, tip, side->normal,
                                       height(side, tip)));
        } else if (rest_past > both->tolerance) {
            add_corners(both, host, ends[e], tips[1 - e], rest);
        } else if (height(side, tip) > 0 && dot(end - tip, rest - tip) < 0) {
            add_corners(both, host, ends[e], tips[e], tip);
        } else if (rest_past < -both->tolerance) {
            const vec2 cut = tip + past / (past - rest_past) * (rest - tip);
            touch_add(both, touch_make(both, host, (feature){ends[e]}, (feature){facing, true}, cut, side->normal,
                                       height(side, cut)));
        }
    }
}

void meet_convex(meeting *both)
{
    axis best[2];
    for (uint32_t host = 0; host < 2; host++) {
        best[host] = both->shape[host]->count == 2 ? best_axis_of_segment(both, host) : best_axis(both, host);
        if (best[host].gap >= both->reach)
            return;
    }
    const uint32_t host = best[1].gap > best[0].gap + both->tolerance;
    clip(both, host, best[host]);
}
