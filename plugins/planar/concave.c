/* Contacts between two outlines of which at least one is concave, with no convex decomposition. Each contact is a
 * convex corner of one outline against a side or a convex corner of the other that it faces. */
#include "manifold.h"

/* A test of the incident outline's corners against the reference outline. */
typedef struct corner_test {
    manifold *m;
    uint32_t ref_index;
    const outline *ref, *inc;
    pose inc_pose;
    uint32_t *sides;   /* scratch for the reference outline's side indices */
    contact *fallback; /* the shallowest penetration, used if no corner faces a side */
    uint32_t tip;      /* the incident corner under test */
} corner_test;

static vec2 tip_point(const corner_test *t)
{
    return to_world(t->inc_pose, t->inc->corners[t->tip].at);
}

/* Whether the tip points against a reference normal: neither of its sides descends by more than the slack. */
static bool faces(const corner_test *t, vec2 normal, double slack)
{
    const vec2 local = unrotate(t->inc_pose.rot, normal), out = t->inc->corners[t->tip].normal,
               in = t->inc->corners[before(t->inc, t->tip)].normal;
    return cross(out, local) >= -slack && cross(in, local) <= slack && dot(in + out, local) <= 0;
}

static bool faces_roughly(const void *data, vec2 normal)
{
    return faces(data, normal, DEPTH_SINE);
}

static contact tip_on_side(const corner_test *t, uint32_t s, vec2 point)
{
    const corner *side = &t->ref->corners[s];
    contact result = contact_make(t->m, t->ref_index, (feature){s, true}, (feature){t->tip}, point, side->normal,
                                  height(side, point));
    result.leaning = !faces(t, side->normal, 1e-9);
    return result;
}

/* Whether the tip projects onto side s and faces it. A side extends past a concave corner by `depth`, so that a tip
 * pressed into that corner touches both sides. It also widens with depth, or two aligned corners that overlap at a
 * slant could each miss the other's side. */
static bool lands_on(const corner_test *t, uint32_t s, vec2 point, double depth)
{
    const corner *side = &t->ref->corners[s];
    const double at = along(side, point), tolerance = t->m->tolerance + FACING_SINE * abut_max(0, -height(side, point));
    return at >= -tolerance - (side->convex ? 0 : depth) &&
           at <= side->length + tolerance + (t->ref->corners[after(t->ref, s)].convex ? 0 : depth) &&
           faces(t, side->normal, FACING_SINE);
}

static void offer_fallback(const corner_test *t, uint32_t s, vec2 point)
{
    const double gap = height(&t->ref->corners[s], point);
    if (gap < -t->m->tolerance && gap > t->fallback->gap)
        *t->fallback = tip_on_side(t, s, point);
}

static void try_corner(const corner_test *t, uint32_t k, vec2 point)
{
    const corner *vertex = &t->ref->corners[k], *prev = &t->ref->corners[before(t->ref, k)];
    const vec2 delta = point - vertex->at;
    const double tolerance = t->m->tolerance;
    if (!vertex->convex || cross(vertex->normal, delta) >= -tolerance || cross(prev->normal, delta) <= tolerance)
        return;
    const double gap = norm(delta);
    if (faces(t, delta / gap, FACING_SINE))
        contact_add(t->m, contact_make(t->m, t->ref_index, (feature){k}, (feature){t->tip}, point, delta / gap, gap));
}

/* The boundary counts, since aligned corners lie on it. */
static bool is_inside(const corner_test *t, vec2 point)
{
    if (t->ref->count == 2)
        return false;
    for (uint32_t k = outline_sides_in(t->ref, square_around(point, t->m->tolerance), t->sides); k-- > 0;)
        if (norm(point - nearest_on(&t->ref->corners[t->sides[k]], point)) <= t->m->tolerance)
            return true;
    return outline_contains(t->ref, point, t->sides);
}

static void try_tip(const corner_test *t)
{
    const vec2 p = tip_point(t);
    const double reach = t->m->reach;
    if (!t->inc->corners[t->tip].convex || !rects_overlap(t->ref->bounds, square_around(p, reach + t->m->tolerance)))
        return;
    double depth = 0;
    const bool inside = is_inside(t, p);
    const uint32_t nearest = inside ? outline_nearest(t->ref, p, faces_roughly, t, t->sides) : ABUT_NONE;
    if (nearest != ABUT_NONE) {
        depth = norm(p - nearest_on(&t->ref->corners[nearest], p));
        offer_fallback(t, nearest, p);
    }
    const double deepest = 2 * depth + t->m->tolerance;
    for (uint32_t k = outline_sides_in(t->ref, square_around(p, abut_max(reach, deepest)), t->sides); k-- > 0;) {
        const uint32_t s = t->sides[k];
        if (height(&t->ref->corners[s], p) >= -deepest && lands_on(t, s, p, depth))
            contact_add(t->m, tip_on_side(t, s, p));
        if (t->ref_index == 0 && !inside)
            try_corner(t, s, p);
    }
}

/* A tip may be behind a side without being inside the reference outline: beside a sharp corner, or right through a thin
 * wall. Then one of the tip's sides crosses that side, and moving the tip back is the shorter way to undo that. */
static void try_crossings(corner_test *t, uint32_t g)
{
    const uint32_t tips[2] = {g, after(t->inc, g)};
    const vec2 p[2] = {to_world(t->inc_pose, t->inc->corners[g].at),
                       to_world(t->inc_pose, t->inc->corners[tips[1]].at)};
    const corner crossing = {p[0], rotate(t->inc_pose.rot, t->inc->corners[g].normal)};
    for (uint32_t k = outline_sides_in(t->ref, rect_between(p[0], p[1]), t->sides); k-- > 0;) {
        const uint32_t s = t->sides[k];
        const corner *side = &t->ref->corners[s];
        const double tip_heights[2] = {height(side, p[0]), height(side, p[1])},
                     ends[2] = {height(&crossing, side->at), height(&crossing, t->ref->corners[after(t->ref, s)].at)};
        const uint32_t low = tip_heights[1] < tip_heights[0];
        if (tip_heights[0] * tip_heights[1] >= 0 || ends[0] * ends[1] >= 0 ||
            tip_heights[low] < abut_min(ends[0], ends[1]))
            continue;
        t->tip = tips[low];
        offer_fallback(t, s, p[low]);
        if (t->inc->corners[t->tip].convex && lands_on(t, s, p[low], 0))
            contact_add(t->m, tip_on_side(t, s, p[low]));
    }
}

/* Whether separating along contact `c` would also separate the features of `other`. */
static bool separates(const manifold *m, const contact *c, const contact *other)
{
    for (uint32_t k = 0; k < 2; k++)
        for (uint32_t end = 0; end <= other->of[k].side; end++) {
            const outline *shape = m->shape[k];
            const vec2 point = shape->corners[end ? after(shape, other->of[k].index) : other->of[k].index].at;
            const double ahead =
                k ? dot(c->normal, c->on[1] - to_world(m->relative[1], point)) : dot(c->normal, point - c->on[0]);
            if (ahead > m->tolerance)
                return false;
        }
    return true;
}

/* Whether a contact is redundant. An overlap can be resolved in several directions, and only the shallowest counts. */
static bool is_redundant(const manifold *m, const contact *found)
{
    for (const contact *rival = m->contacts; rival < m->contacts + m->count && found->gap < 0; rival++)
        if (rival->gap <= m->tolerance && (!rival->leaning || found->leaning) &&
            (rival->gap > found->gap || (rival->gap == found->gap && rival < found)) &&
            dot(rival->normal, found->normal) < PARALLEL_COSINE &&
            norm(rival->on[0] - found->on[0]) <= -2 * (rival->gap + found->gap) && separates(m, rival, found))
            return true;
    return false;
}

void collide_concave(manifold *m)
{
    const uint32_t max_sides = m->shape[m->shape[1]->count > m->shape[0]->count]->count;
    uint32_t *near = ABUT_SCRATCH(uint32_t, 2 * (size_t)max_sides);
    contact fallback = {.gap = -INFINITY};
    for (uint32_t ref_index = 0; ref_index < 2; ref_index++) {
        corner_test t = {m,
                         ref_index,
                         m->shape[ref_index],
                         m->shape[1 - ref_index],
                         m->relative[1 - ref_index],
                         near + max_sides,
                         &fallback};
        for (uint32_t k = outline_sides_in(t.inc, rect_to_world(m->relative[ref_index], t.ref->bounds, m->reach), near);
             k-- > 0;) {
            t.tip = near[k];
            try_tip(&t);
            try_crossings(&t, near[k]);
        }
    }

    bool *dropped = ABUT_SCRATCH(bool, m->count), overlaps = false;
    for (uint32_t k = 0; k < m->count; k++)
        dropped[k] = is_redundant(m, &m->contacts[k]);
    uint32_t kept = 0;
    for (uint32_t k = 0; k < m->count; k++)
        if (!dropped[k]) {
            overlaps |= m->contacts[k].gap <= m->tolerance;
            m->contacts[kept++] = m->contacts[k];
        }
    m->count = kept;
    if (!overlaps && isfinite(fallback.gap))
        contact_add(m, fallback);
}
