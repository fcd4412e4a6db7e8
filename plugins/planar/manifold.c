/* Builds the contact manifold of two outlines: feature ids, and the merging of duplicate contacts. */
#include "manifold.h"

/* A point is beside a corner within this fraction of the shortest side there. */
#define BESIDE 0.02

manifold manifold_find(const outline *a, pose pa, const outline *b, pose pb, double reach, contact *buf, uint32_t size)
{
    manifold m = {{a, b}, {relative_pose(pb, pa), relative_pose(pa, pb)},
                  reach,  1e-9 * abut_min(a->size, b->size) + 1e-13 * abut_max(a->size, b->size),
                  buf,    .capacity = size};
    if (a->convex && b->convex)
        collide_convex(&m);
    else
        collide_concave(&m);
    return m;
}

/* Where corners are aligned, rounding decides which of them lies on the other's side. So a contact beside a convex
 * corner takes that corner as its feature, which keeps its id stable. */
static feature stable_feature(const outline *shape, feature f, vec2 point, const outline *other, uint32_t other_corner)
{
    if (!f.side)
        return f;
    const corner *side = &shape->corners[f.index];
    const double at = along(side, point), shortest = abut_min(other->corners[other_corner].length,
                                                              other->corners[before(other, other_corner)].length);
    const uint32_t end = 2 * at < side->length ? f.index : after(shape, f.index);
    const bool beside = abut_min(at, side->length - at) < BESIDE * abut_min(side->length, shortest);
    return beside && shape->corners[end].convex ? (feature){end} : f;
}

static uint32_t feature_id(const feature *pair)
{
    return pair[0].index << 17U | (uint32_t)pair[0].side << 16U | pair[1].index << 1U | (uint32_t)pair[1].side;
}

contact contact_make(const manifold *m, uint32_t ref, feature on_ref, feature on_inc, vec2 point, vec2 n, double gap)
{
    const uint32_t inc = 1 - ref;
    const vec2 foot = point - gap * n;
    const pose back = m->relative[ref];
    feature stable[2];
    stable[ref] = stable_feature(m->shape[ref], on_ref, foot, m->shape[inc], on_inc.index);
    stable[inc] = stable_feature(m->shape[inc], on_inc, to_world(back, point), m->shape[ref], on_ref.index);
    contact c =
        ref == 0
            ? (contact){{foot, point}, n, gap, {on_ref, on_inc}}
            : (contact){{to_world(back, point), to_world(back, foot)}, -rotate(back.rot, n), gap, {on_inc, on_ref}};
    c.id = feature_id(stable);
    return c;
}

/* Whether two contacts beside the same corners are the ends of a short manifold, and not one contact found twice. */
static bool are_two_ends(const manifold *m, const contact *a, const contact *b)
{
    return feature_id(a->of) != feature_id(b->of) && feature_id(b->of) != b->id &&
           dot(a->normal, b->normal) > PARALLEL_COSINE &&
           fabs(cross(a->normal, a->on[0] - b->on[0])) > 4 * m->tolerance + 2 * FACING_SINE * fabs(a->gap);
}

void contact_add(manifold *m, contact c)
{
    if (!(c.gap < m->reach))
        return;
    for (contact *known = m->contacts; known < m->contacts + m->count; known++)
        if (known->id == c.id && are_two_ends(m, known, &c)) {
            c.id = feature_id(c.of);
        } else if (known->id == c.id) {
            const bool by_leaning = c.gap < 0 && known->gap < 0 && c.leaning != known->leaning;
            *known = (by_leaning ? known->leaning : fabs(c.gap) < fabs(known->gap)) ? c : *known;
            return;
        }
    if (m->count == m->capacity) {
        m->capacity *= 2;
        m->contacts = memcpy(ABUT_SCRATCH(contact, m->capacity), m->contacts, m->count * sizeof(contact));
    }
    m->contacts[m->count++] = c;
}
