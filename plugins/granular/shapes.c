/* The forces at touches, and where they go. */
#include "shapes.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member */
#define VECTORS(member) \
    vec3x4_gather((const abut_vec3 *const[]){&t[0]->member, &t[1]->member, &t[2]->member, &t[3]->member})
/* NOLINTNEXTLINE(bugprone-macro-parentheses): likewise */
#define NUMBERS(member) ((double4){t[0]->member, t[1]->member, t[2]->member, t[3]->member})

LANES_INLINE contact4 measure(const grains *all, touch *const t[4], double ahead)
{
    contact4 at = {VECTORS(normal), VECTORS(drift[0]), VECTORS(drift[1]), NUMBERS(depth),
                   NUMBERS(mass),   NUMBERS(radius),   NUMBERS(share),    NUMBERS(size)};
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++) {
        const body *b[4] = {&all->bodies[t[0]->bodies[side]], &all->bodies[t[1]->bodies[side]],
                            &all->bodies[t[2]->bodies[side]], &all->bodies[t[3]->bodies[side]]};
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

static bool counts(const touch *own)
{
    return own->depth > 0 || abut_square(own->force) > 0;
}

static void make_shoves(const grains *all, batch *own, const touch *touches)
{
    ABUT_RESIZE(own->shoves, own->traces.count);
    own->contacts = own->foreign = 0;
    for (size_t k = 0; k < own->shoves.count; k++) {
        const touch *from = &touches[k];
        const bool foreign = is_ghost_at(all, from->bodies[0]);
        shove *made = &own->shoves.at[k];
        own->contacts += counts(from);
        own->foreign += foreign && counts(from);
        made->force = from->force;
        made->virial = foreign ? 0 : abut_dot(from->force, abut_sub(from->arms[0], from->arms[1]));
        for (uint32_t side = 0; side < 2; side++) {
            made->bodies[side] = from->bodies[side];
            made->torques[side] = abut_add(abut_cross(from->arms[side], from->force), from->couple_on_b);
        }
    }
}

static abut_pair pair_of(const grains *all, const touch *own)
{
    const couple *of = &all->shapes->now.couples.at[own->couple];
    return (abut_pair){of->a, of->b, own->i, own->j};
}

static void note_depths(const step *now, batch *own, touch *const t[4], const law4 *laws, const contact4 *at)
{
    const double4 passage = NUMBERS(passage), closing = -vec3x4_dot(at->velocity, at->normal);
    const uint32_t passes = mask4_bits((closing > 0) & (at->depth + now->h * closing > passage));
    if (passes)
        own->passing = pair_of(now->all, t[__builtin_ctz(passes)]);
    if (!laws->any_hardens)
        return;
    const gauge4 gauge = law_gauge(laws, &now->when, at);
    for (uint32_t k = 0; k < 4; k++) {
        if (gauge.depth[k] > own->depth)
            own->deepest = pair_of(now->all, t[k]);
        own->depth = abut_max(own->depth, gauge.depth[k]);
        own->coming_depth = abut_max(own->coming_depth, gauge.coming_depth[k]);
    }
}

void batch_press(const step *now, batch *own, touch *touches, double ahead)
{
    const roster *list = &now->all->shapes->now;
    const law *known[4] = {0};
    law4 laws = {0};
    bool has_other = false;
    own->depth = own->coming_depth = 0;
    own->passing.a = NULL;
    const abut_pair *sample = &list->pairs.at[own->first_pair]; /* all its pairs have the same shapes */
    const bool may_pass = !sample->a->outwards && !sample->b->outwards;
    for (size_t first = 0; first < own->traces.count; first += 4) {
        touch *t[4];
        bool same = true;
        for (uint32_t k = 0; k < 4; k++) {
            t[k] = &touches[first + k < own->traces.count ? first + k : first];
            const law *by = &list->laws.at[list->couples.at[t[k]->couple].law];
            same &= by == known[k];
            known[k] = by;
        }
        if (!same) {
            law4_gather(&laws, known);
            has_other |= known[0]->other || known[1]->other || known[2]->other || known[3]->other;
        }
        const contact4 at = measure(now->all, t, ahead);
        memory4 kept = {VECTORS(before.shear), NUMBERS(before.closing), VECTORS(before.twist)};
        const reply4 reply = law_apply(&laws, &now->when, &at, &kept);
        if (may_pass || laws.any_hardens)
            note_depths(now, own, t, &laws, &at);
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++) {
            own->traces.at[t[k] - touches].after =
                (memory){vec3x4_lane(kept.shear, k), vec3x4_lane(kept.twist, k), kept.closing[k]};
            t[k]->force = vec3x4_lane(reply.force, k);
            t[k]->couple_on_b = vec3x4_lane(reply.couple, k);
            t[k]->along = reply.along[k];
            t[k]->across = reply.across[k];
            t[k]->about = reply.about[k];
        }
    }
    if (has_other)
        other_laws_press(now, own, touches, ahead);
    make_shoves(now->all, own, touches);
}

static void load_side(const touch *own, const abut_model *model, uint32_t side)
{
    abut_state *root = model->state->root;
    const uint32_t element = side ? own->j : own->i;
    const double sign = side ? 1 : -1;
    if (!takes_loads(model))
        return;
    abut_anchor anchor;
    abut_model_anchor(model, element, own->point, abut_scale(-sign, own->normal), &anchor);
    abut_anchor_load(&anchor, abut_scale(sign, own->force));
    const uint32_t carrier = abut_model_frame(model, element);
    if (carrier != ABUT_NONE)
        root->load[root->count + carrier] = abut_madd(root->load[root->count + carrier], sign, own->couple_on_b);
}

static void load_states(const grains *all, const batch *own)
{
    for (const touch *each = own->touches.at; each < own->touches.at + own->touches.count; each++) {
        const couple *of = &all->shapes->now.couples.at[each->couple];
        for (uint32_t side = 0; side < 2; side++)
            if (each->bodies[side] == all->count)
                load_side(each, side ? of->b : of->a, side);
    }
}

tally shapes_apply(const grains *all, wrench *wrenches, bool loads)
{
    const roster *list = &all->shapes->now;
    tally sums = {0};
    for (const batch *each = list->batches.at; each < list->batches.at + list->batches.count; each++) {
        sums = tally_join(sums, (tally){each->contacts, 0, each->foreign, each->depth, each->coming_depth});
        for (const shove *own = each->shoves.at; own < each->shoves.at + each->shoves.count; own++) {
            sums.virial += own->virial;
#pragma GCC unroll 2
            for (uint32_t side = 0; side < 2; side++) {
                const double sign = side ? 1 : -1;
                wrenches[own->bodies[side]].linear += sign * double4_of(own->force);
                wrenches[own->bodies[side]].angular += sign * double4_of(own->torques[side]);
            }
        }
        if (loads)
            load_states(all, each);
    }
    return sums;
}

double shapes_deepest(const grains *all, abut_pair *pair)
{
    const roster *list = &all->shapes->now;
    double depth = 0;
    for (const batch *each = list->batches.at; each < list->batches.at + list->batches.count; each++)
        if (each->depth > depth) {
            depth = each->depth;
            *pair = each->deepest;
        }
    return depth;
}

const abut_pair *shapes_passing(const grains *all)
{
    const roster *list = &all->shapes->now;
    for (const batch *each = list->batches.at; each < list->batches.at + list->batches.count; each++)
        if (each->passing.a)
            return &each->passing;
    return NULL;
}

abut_contact *shapes_report(const grains *all, abut_contact *contacts)
{
    const roster *list = &all->shapes->now;
    for (const batch *each = list->batches.at; each < list->batches.at + list->batches.count; each++)
        for (const touch *own = each->touches.at; own < each->touches.at + each->touches.count; own++) {
            const couple *of = &list->couples.at[own->couple];
            if (counts(own))
                *contacts++ = contact_of_touch(of, own);
        }
    return contacts;
}
