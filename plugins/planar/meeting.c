/* What the methods for two outlines share. */
#include "meeting.h"

#include <string.h>

/* A point is beside a corner within this part of the shortest side there. */
#define BESIDE 0.02

meeting meet(const outline *a, pose frame_a, const outline *b, pose frame_b, double reach, touch *room, uint32_t count)
{
    meeting both = {{a, b}, {pose_within(frame_b, frame_a), pose_within(frame_a, frame_b)},
                    reach,  1e-9 * abut_min(a->size, b->size) + 1e-13 * abut_max(a->size, b->size),
                    room,   .room = count};
    if (a->convex && b->convex)
        meet_convex(&both);
    else
        meet_concave(&both);
    return both;
}

/* Where corners are aligned, rounding decides which of them lies on the other's side. So a touch beside a convex corner
 * is named for that corner. */
static feature steady(const outline *shape, feature own, vec2 point, const outline *other, uint32_t other_corner)
{
    if (!own.side)
        return own;
    const corner *side = &shape->corners[own.index];
    const double at = along(side, point), shortest = abut_min(other->corners[other_corner].length,
                                                              other->corners[before(other, other_corner)].length);
    const uint32_t end = 2 * at < side->length ? own.index : after(shape, own.index);
    const bool beside = abut_min(at, side->length - at) < BESIDE * abut_min(side->length, shortest);
    return beside && shape->corners[end].convex ? (feature){end} : own;
}

static uint32_t name_of(const feature *both)
{
    return both[0].index << 17U | (uint32_t)both[0].side << 16U | both[1].index << 1U | (uint32_t)both[1].side;
}

touch touch_make(const meeting *both, uint32_t host, feature own, feature other, vec2 on_guest, vec2 normal, double gap)
{
    const uint32_t guest = 1 - host;
    const vec2 on_host = on_guest - gap * normal;
    const pose back = both->within_other[host];
    feature named[2];
    named[host] = steady(both->shape[host], own, on_host, both->shape[guest], other.index);
    named[guest] = steady(both->shape[guest], other, placed(back, on_guest), both->shape[host], own.index);
    touch made =
        host == 0
            ? (touch){{on_host, on_guest}, normal, gap, {own, other}}
            : (touch){{placed(back, on_guest), placed(back, on_host)}, -turned(back.turn, normal), gap, {other, own}};
    made.name = name_of(named);
    return made;
}

/* Whether two touches beside the same corners are the ends of a short manifold, and not one touch found twice. */
static bool are_two_ends(const meeting *both, const touch *a, const touch *b)
{
    return name_of(a->of) != name_of(b->of) && name_of(b->of) != b->name && dot(a->normal, b->normal) > ALIKE &&
           fabs(cross(a->normal, a->on[0] - b->on[0])) > 4 * both->tolerance + 2 * NEARLY * fabs(a->gap);
}

void touch_add(meeting *both, touch found)
{
    if (!(found.gap < both->reach))
        return;
    for (touch *known = both->touches; known < both->touches + both->count; known++)
        if (known->name == found.name && are_two_ends(both, known, &found)) {
            found.name = name_of(found.of);
        } else if (known->name == found.name) {
            const bool by_leaning = found.gap < 0 && known->gap < 0 && found.leaning != known->leaning;
            *known = (by_leaning ? known->leaning : fabs(found.gap) < fabs(known->gap)) ? found : *known;
            return;
        }
    if (both->count == both->room) {
        both->room *= 2;
        both->touches = memcpy(ABUT_SCRATCH(touch, both->room), both->touches, both->count * sizeof(touch));
    }
    both->touches[both->count++] = found;
}
