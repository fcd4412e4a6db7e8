/* Contacts between two convex outlines. Rotating calipers find the axis of greatest separation, and the incident side
 * is then clipped to the reference side. */
#include "manifold.h"

typedef struct axis {
    double gap;
    uint32_t side, deepest; /* the reference side, and the deepest incident corner */
} axis;

/* Rotating calipers: as the reference normals go round, so does the deepest incident corner. */
static axis best_axis(const manifold *m, uint32_t ref)
{
    const outline *a = m->shape[ref], *b = m->shape[1 - ref];
    const pose b_pose = m->relative[1 - ref];
    const vec2 first = unrotate(b_pose.rot, a->corners[0].normal);
    uint32_t deepest = 0;
    for (uint32_t j = 1; j < b->count; j++)
        deepest = dot(first, b->corners[j].at - b->corners[deepest].at) < 0 ? j : deepest;

    axis best = {-INFINITY};
    for (uint32_t i = 0; i < a->count && best.gap < m->reach; i++) {
        const vec2 normal = unrotate(b_pose.rot, a->corners[i].normal);
        for (uint32_t steps = 0; steps < b->count && cross(b->corners[deepest].normal, normal) < 0; steps++)
            deepest = after(b, deepest);
        const double gap = height(&a->corners[i], b_pose.at) + dot(normal, b->corners[deepest].at);
        if (gap > best.gap)
            best = (axis){gap, i, deepest};
    }
    return best;
}

/* The two sides of a segment are half a turn apart, which is too far for calipers. */
static axis best_axis_of_segment(const manifold *m, uint32_t ref)
{
    const outline *b = m->shape[1 - ref];
    axis ends[2] = {{INFINITY, 0}, {INFINITY, 1}};
    for (uint32_t j = 0; j < b->count; j++) {
        const double above = height(&m->shape[ref]->corners[0], to_world(m->relative[1 - ref], b->corners[j].at));
        ends[0] = above < ends[0].gap ? (axis){above, 0, j} : ends[0];
        ends[1] = -above < ends[1].gap ? (axis){-above, 1, j} : ends[1];
    }
    return ends[ends[1].gap > ends[0].gap];
}

static void add_corners(manifold *m, uint32_t ref, uint32_t ref_corner, uint32_t inc_corner, vec2 point)
{
    const vec2 delta = point - m->shape[ref]->corners[ref_corner].at;
    const double gap = norm(delta);
    contact_add(m, contact_make(m, ref, (feature){ref_corner}, (feature){inc_corner}, point, delta / gap, gap));
}

static void clip(manifold *m, uint32_t ref, axis best)
{
    const outline *a = m->shape[ref], *b = m->shape[1 - ref];
    const pose b_pose = m->relative[1 - ref];
    const corner *side = &a->corners[best.side];
    const vec2 n = unrotate(b_pose.rot, side->normal);
    const uint32_t prev = before(b, best.deepest);
    const uint32_t inc = dot(b->corners[prev].normal - b->corners[best.deepest].normal, n) < 0 ? prev : best.deepest;

    /* The incident side runs the opposite way, so its last corner is the one towards the reference side's first. */
    const uint32_t ends[2] = {best.side, after(a, best.side)}, tips[2] = {after(b, inc), inc};
    const vec2 points[2] = {to_world(b_pose, b->corners[tips[0]].at), to_world(b_pose, b->corners[tips[1]].at)};
    const double at[2] = {along(side, points[0]), along(side, points[1])};
    for (uint32_t e = 0; e < 2; e++) {
        const vec2 tip = points[e], rest = points[1 - e], end = a->corners[ends[e]].at;
        const double past = e ? at[1] - side->length : -at[0], rest_past = e ? at[0] - side->length : -at[1];
        if (past < -side->length - m->tolerance)
            continue;
        if (past <= m->tolerance) {
            contact_add(m, contact_make(m, ref, (feature){best.side, true}, (feature){tips[e]}, tip, side->normal,
                                        height(side, tip)));
        } else if (rest_past > m->tolerance) {
            add_corners(m, ref, ends[e], tips[1 - e], rest);
        } else if (height(side, tip) > 0 && dot(end - tip, rest - tip) < 0) {
            add_corners(m, ref, ends[e], tips[e], tip);
        } else if (rest_past < -m->tolerance) {
            const vec2 cut = tip + past / (past - rest_past) * (rest - tip);
            contact_add(m, contact_make(m, ref, (feature){ends[e]}, (feature){inc, true}, cut, side->normal,
                                        height(side, cut)));
        }
    }
}

void collide_convex(manifold *m)
{
    axis best[2];
    for (uint32_t ref = 0; ref < 2; ref++) {
        best[ref] = m->shape[ref]->count == 2 ? best_axis_of_segment(m, ref) : best_axis(m, ref);
        if (best[ref].gap >= m->reach)
            return;
    }
    const uint32_t ref = best[1].gap > best[0].gap + m->tolerance;
    clip(m, ref, best[ref]);
}
