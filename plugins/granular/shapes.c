/* Computes the forces at contact points, and applies them to bodies and states. */
#include "shapes.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member */
#define VECTORS(member) \
    vec3x4_gather((const abut_vec3 *const[]){&t[0]->member, &t[1]->member, &t[2]->member, &t[3]->member})
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member */
#define NUMBERS(member) ((double4){t[0]->member, t[1]->member, t[2]->member, t[3]->member})

LANES_INLINE contact4 measure(const grains *dem, contact_point *const t[4], double ahead)
{
    contact4 at = {VECTORS(normal), VECTORS(drift[0]), VECTORS(drift[1]), NUMBERS(depth),
                   NUMBERS(mass),   NUMBERS(radius),   NUMBERS(share),    NUMBERS(size)};
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++) {
        const body *b[4] = {&dem->bodies[t[0]->bodies[side]], &dem->bodies[t[1]->bodies[side]],
                            &dem->bodies[t[2]->bodies[side]], &dem->bodies[t[3]->bodies[side]]};
        const vec3x4 v = vec3x4_gather((const abut_vec3 *const[]){&b[0]->v, &b[1]->v, &b[2]->v, &b[3]->v}),
                     spin =
                         vec3x4_gather((const abut_vec3 *const[]){&b[0]->spin, &b[1]->spin, &b[2]->spin, &b[3]->spin});
        const double4 sign = double4_all(side ? 1 : -1);
        at.velocity = vec3x4_madd(at.velocity, sign, vec3x4_add(v, vec3x4_cross(spin, VECTORS(arms[side]))));
        at.spin = vec3x4_madd(at.spin, sign, spin);
    }
    at.depth -= ahead * vec3x4_dot(at.velocity, at.normal);
    return at;
}

static bool is_active(const contact_point *cp)
{
    return cp->depth > 0 || abut_square(cp->force) > 0;
}

static void make_wrenches(const grains *dem, pair_batch *batch, const contact_point *points)
{
    ABUT_RESIZE(batch->wrenches, batch->history.count);
    batch->active = batch->foreign = 0;
    for (size_t k = 0; k < batch->wrenches.count; k++) {
        const contact_point *from = &points[k];
        const bool foreign = is_ghost_at(dem, from->bodies[0]);
        contact_wrench *w = &batch->wrenches.at[k];
        batch->active += is_active(from);
        batch->foreign += foreign && is_active(from);
        w->force = from->force;
        w->virial = foreign ? 0 : abut_dot(from->force, abut_sub(from->arms[0], from->arms[1]));
        for (uint32_t side = 0; side < 2; side++) {
            w->bodies[side] = from->bodies[side];
            w->torques[side] = abut_add(abut_cross(from->arms[side], from->force), from->torque);
        }
    }
}

static abut_pair pair_of(const grains *dem, const contact_point *cp)
{
    const candidate *cand = &dem->shapes->now.cands.at[cp->cand];
    return (abut_pair){cand->a, cand->b, cp->i, cp->j};
}

static void note_depths(const step *now, pair_batch *batch, contact_point *const t[4], const law4 *laws,
                        const contact4 *at)
{
    const double4 tunnel_depth = NUMBERS(tunnel_depth), closing = -vec3x4_dot(at->velocity, at->normal);
    const uint32_t passes = mask4_bits((closing > 0) & (at->depth + now->h * closing > tunnel_depth));
    if (passes)
        batch->tunnelling = pair_of(now->dem, t[__builtin_ctz(passes)]);
    if (!laws->any_hardens)
        return;
    const depths4 gauge = law_depths(laws, &now->when, at);
    for (uint32_t k = 0; k < 4; k++) {
        if (gauge.depth[k] > batch->depth)
            batch->deepest = pair_of(now->dem, t[k]);
        batch->depth = abut_max(batch->depth, gauge.depth[k]);
        batch->next_depth = abut_max(batch->next_depth, gauge.next_depth[k]);
    }
}

void batch_forces(const step *now, pair_batch *batch, contact_point *points, double ahead)
{
    const pair_table *list = &now->dem->shapes->now;
    const law *known[4] = {0};
    law4 laws = {0};
    bool has_other = false;
    batch->depth = batch->next_depth = 0;
    batch->tunnelling.a = NULL;
    const abut_pair *sample = &list->pairs.at[batch->first_pair]; /* all its pairs have the same shapes */
    const bool may_pass = !sample->a->outwards && !sample->b->outwards;
    for (size_t first = 0; first < batch->history.count; first += 4) {
        contact_point *t[4];
        bool same = true;
        for (uint32_t k = 0; k < 4; k++) {
            t[k] = &points[first + k < batch->history.count ? first + k : first];
            const law *by = &list->laws.at[list->cands.at[t[k]->cand].law];
            same &= by == known[k];
            known[k] = by;
        }
        if (!same) {
            law4_gather(&laws, known);
            has_other |= known[0]->other || known[1]->other || known[2]->other || known[3]->other;
        }
        const contact4 at = measure(now->dem, t, ahead);
        history4 history = {VECTORS(before.shear), NUMBERS(before.closing), VECTORS(before.twist)};
        const forces4 reply = law_apply(&laws, &now->when, &at, &history);
        if (may_pass || laws.any_hardens)
            note_depths(now, batch, t, &laws, &at);
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++) {
            batch->history.at[t[k] - points].after =
                (contact_history){vec3x4_lane(history.shear, k), vec3x4_lane(history.twist, k), history.closing[k]};
            t[k]->force = vec3x4_lane(reply.force, k);
            t[k]->torque = vec3x4_lane(reply.torque, k);
            t[k]->along = reply.along[k];
            t[k]->across = reply.across[k];
            t[k]->about = reply.about[k];
        }
    }
    if (has_other)
        other_laws_forces(now, batch, points, ahead);
    make_wrenches(now->dem, batch, points);
}

static void load_side(const contact_point *cp, const abut_model *model, uint32_t side)
{
    abut_state *root = model->state->root;
    const uint32_t element = side ? cp->j : cp->i;
    const double sign = side ? 1 : -1;
    if (!takes_loads(model))
        return;
    abut_anchor anchor;
    abut_model_anchor(model, element, cp->point, abut_scale(-sign, cp->normal), &anchor);
    abut_anchor_load(&anchor, abut_scale(sign, cp->force));
    const uint32_t carrier = abut_model_frame(model, element);
    if (carrier != ABUT_NONE)
        root->load[root->count + carrier] = abut_madd(root->load[root->count + carrier], sign, cp->torque);
}

static void load_states(const grains *dem, const pair_batch *batch)
{
    for (const contact_point *cp = batch->points.at; cp < batch->points.at + batch->points.count; cp++) {
        const candidate *cand = &dem->shapes->now.cands.at[cp->cand];
        for (uint32_t side = 0; side < 2; side++)
            if (cp->bodies[side] == dem->count)
                load_side(cp, side ? cand->b : cand->a, side);
    }
}

contact_sums shapes_apply(const grains *dem, wrench *wrenches, bool loads)
{
    const pair_table *list = &dem->shapes->now;
    contact_sums sums = {0};
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++) {
        sums = sums_join(sums, (contact_sums){batch->active, 0, batch->foreign, batch->depth, batch->next_depth});
        for (const contact_wrench *w = batch->wrenches.at; w < batch->wrenches.at + batch->wrenches.count; w++) {
            sums.virial += w->virial;
#pragma GCC unroll 2
            for (uint32_t side = 0; side < 2; side++) {
                const double sign = side ? 1 : -1;
                wrenches[w->bodies[side]].linear += sign * double4_of(w->force);
                wrenches[w->bodies[side]].angular += sign * double4_of(w->torques[side]);
            }
        }
        if (loads)
            load_states(dem, batch);
    }
    return sums;
}

double shapes_deepest(const grains *dem, abut_pair *pair)
{
    const pair_table *list = &dem->shapes->now;
    double depth = 0;
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        if (batch->depth > depth) {
            depth = batch->depth;
            *pair = batch->deepest;
        }
    return depth;
}

const abut_pair *shapes_tunnelling(const grains *dem)
{
    const pair_table *list = &dem->shapes->now;
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        if (batch->tunnelling.a)
            return &batch->tunnelling;
    return NULL;
}

abut_contact *shapes_report(const grains *dem, abut_contact *contacts)
{
    const pair_table *list = &dem->shapes->now;
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        for (const contact_point *cp = batch->points.at; cp < batch->points.at + batch->points.count; cp++) {
            const candidate *cand = &list->cands.at[cp->cand];
            if (is_active(cp))
                *contacts++ = contact_of_point(cand, cp);
        }
    return contacts;
}
