/* From hits to constraints, round after round.
 *
 * A hit takes the place of the constraint with its key, and keeps its multiplier. A constraint that no hit confirms has
 * slid off its features. It would act as a ramp at the seam of a flat floor, so it is dropped, and a neighbour takes
 * over its force. Two kinds stay: an impact at a point where the surfaces were nearest, and one that comes back after
 * being dropped. Late in a step nothing is dropped, so that the rounds end. */
#include "soft.h"

#include <string.h>

enum { DROPPING_ROUNDS = 6 };

/* A contact that starts a step too near is given this part of its points' travel to recover, so that it takes no
 * energy that shows; and at most this part of the resting gap. */
#define RECOVERY 0.1
#define MAX_RECOVERY 0.25
/* Parts of the resting gap: the gap that a solved step may end with, and what a solid that starts below that may lose.
 */
#define MIN_GAP 0.5
#define SINKING 0.1
/* A contact that bears a force keeps the gap that it has, if that is within this part of the resting gap. Correcting
 * it at each step would keep a tall stack rocking. */
#define DEAD_BAND 0.2
/* Meshes that start below it keep this part of their gap. */
#define KEPT_GAP 0.8
/* The cosine between the normals of two contacts of which one takes over from the other. */
#define SAME_DIRECTION 0.9
/* A part of the resting gap, by which a constraint may differ from the truth. */
#define FITTING 0.5
/* Parts of the tolerance and of the friction: the angle by which its normal may lag, which acts as friction does. */
#define STALE_TILT 0.25
#define STALE_FRICTION 0.05
/* The part of its slip by which it may also hold two curved surfaces too far apart. */
#define HOVERING 0.1
/* The part of its slip by which a point may drop below the tangent plane of where it ends. */
#define CURVING 0.5
/* A part of an edge's length. */
#define JUMP 0.05
/* The part of a boost that lasts into the next step. */
#define BOOST_KEPT 0.5

static abut_vec3 blend_of(const abut_model *model, uint32_t element, const hit_side *side)
{
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 0; k < model->arity; k++)
        sum = abut_madd(sum, side->weight[k], abut_model_point(model, element, k));
    return sum;
}

/* Two meshes have a gap at any pose. A solid's is known at the time of its hit, and so is set only for a fresh one. */
static void set_offset(constraint *own, bool fresh)
{
    hit *found = &own->found;
    const double moved = abut_dot(found->normal, own->moved);
    if (found->thin && found->time > 0) {
        found->on_a = blend_of(found->a, found->i, &found->sides[0]);
        own->offset =
            abut_dot(found->normal, abut_sub(blend_of(found->b, found->j, &found->sides[1]), found->on_a)) - moved;
    } else if (fresh) {
        own->offset = found->gap - found->time * moved;
    }
}

/* A deep overlap is left as it is, and two rigid solids need only touch. Either may be wedged, and pushing them apart
 * would then raise a force that the scene does not have. */
static double most_recovery(const solver *self, const hit *found, double start_gap)
{
    const double most = MAX_RECOVERY * found->resting_gap;
    if (start_gap < -REACH_IN_GAPS * found->resting_gap)
        return 0;
    const bool rigid = !found->thin && !collider_of(&self->detector, found->a)->deforms &&
                       !collider_of(&self->detector, found->b)->deforms;
    return rigid ? abut_clamp(-start_gap, 0, most) : most;
}

static void set_target(const solver *self, constraint *own, double start_gap)
{
    const double gap = own->found.resting_gap;
    const double travel = self->detector.fall + abut_length(own->moved);
    const double resting =
        abut_square(own->force) > 0 ? abut_clamp(start_gap, (1 - DEAD_BAND) * gap, (1 + DEAD_BAND) * gap) : gap;
    own->target =
        abut_min(resting, start_gap + abut_min(RECOVERY * travel, most_recovery(self, &own->found, start_gap)));
    if (own->rebound > 0)
        own->target = abut_max(own->target, start_gap + own->rebound * self->h);
    own->least =
        abut_min(MIN_GAP * gap, own->found.thin && start_gap > 0 ? KEPT_GAP * start_gap : start_gap - SINKING * gap);
}

static double *deepest_of(constraint_set *set, const hit *found)
{
    const uint32_t index =
        abut_hash_map_add(&set->deepest_of, models_key(found->a, found->b), (uint32_t)set->deepest.count);
    if (index == set->deepest.count)
        ABUT_PUSH(set->deepest, INFINITY);
    return &set->deepest.at[index];
}

/* Its target is set once its terms are known. */
static constraint make_constraint(solver *self, const hit *found, material law)
{
    constraint_set *set = &self->constraints;
    const bool again = (found->impact || found->gap < 0) && abut_hash_map_get(&set->dropped, found->key) != ABUT_NONE;
    return (constraint){.found = *found, .law = law, .lasting = found->nearest || again, .boost = 1, .target = NAN};
}

static bool is_worth_keeping(const constraint *own, bool may_drop, bool crossing)
{
    if (own->lasting || own->rebound > 0 || !may_drop)
        return true;
    return own->found.impact && (crossing || abut_square(own->force) == 0);
}

/* Whether a constraint that bears a force still gives the gap that a new hit finds. It is then left as it is, since
 * turning its force a little would cost another round and gain nothing. */
static bool still_fits(const solver *self, const constraint *own, const hit *found)
{
    const double excess = found->gap - own->offset - abut_dot(own->found.normal, own->moved),
                 fitting = FITTING * found->resting_gap;
    return !found->impact && abut_square(own->force) > 0 && found->gap >= own->least && excess > -fitting &&
           excess < fitting + HOVERING * abut_length(own->moved) &&
           abut_distance(own->found.normal, found->normal) <
               STALE_TILT * self->tolerance + STALE_FRICTION * own->law.friction;
}

/* An edge that lies along a flat face of a solid needs a contact at each end of their overlap, but its hit is at the
 * deeper one alone. So that hit jumps to and fro. */
static bool has_jumped(const hit *from, const hit *to)
{
    double shift = 0;
    for (uint32_t k = 0; k < 3; k++)
        shift += fabs(to->sides[0].weight[k] - from->sides[0].weight[k]) +
                 fabs(to->sides[1].weight[k] - from->sides[1].weight[k]);
    return !to->thin && shift > 2 * JUMP;
}

static warm_start warm_start_of(const constraint *own)
{
    return (warm_start){own->found.key, own->found.roaming, own->found.normal, own->force, own->boost, own->rebound};
}

/* Gives the forces of contacts that are gone to those that take over from them. */
static void bequeath(const constraint_set *set, const warm_start *gone, size_t count)
{
    abut_hash_map heir_of = {0};
    for (uint32_t k = 0; k < set->all.count && count > 0; k++)
        abut_hash_map_add(&heir_of, set->all.at[k].found.roaming, k);
    for (const warm_start *own = gone; own < gone + count; own++) {
        const uint32_t index = abut_hash_map_get(&heir_of, own->roaming);
        constraint *heir = index == ABUT_NONE ? NULL : &set->all.at[index];
        if (heir && abut_dot(heir->found.normal, own->normal) > SAME_DIRECTION) {
            heir->multiplier = abut_add(heir->multiplier, own->force);
            heir->force = abut_add(heir->force, own->force);
            heir->rebound = abut_max(heir->rebound, own->rebound);
            heir->boost = abut_max(heir->boost, own->boost);
        }
    }
    abut_hash_map_free(&heir_of);
}

/* Whether a solid's hit has its points further behind each other at the start than any were, beyond what sliding over a
 * curve or turning explains. It then measures an overlap in a direction from which they did not come. */
static bool is_ghost(solver *self, const constraint *own)
{
    const hit *found = &own->found;
    if (found->thin || found->time == 0 || found->a->outwards)
        return false;
    double explained = found->resting_gap + CURVING * abut_length(abut_across(own->moved, found->normal));
    for (uint32_t side = 0; side < 2; side++) {
        const double angle = element_turn(&self->detector, side ? found->b : found->a, side ? found->j : found->i);
        explained += abut_min(2, angle * angle) *
                     collider_of(&self->detector, side ? found->b : found->a)->extent[side ? found->j : found->i].outer;
    }
    return own->offset + explained < abut_min(0, *deepest_of(&self->constraints, found));
}

/* Whether a solid ends deeper in something than any of it started, by more than a contact would let it. */
static bool has_sunk_further(constraint_set *set, const hit *found)
{
    return !found->thin && found->time > 0 && found->gap < abut_min(0, *deepest_of(set, found)) - found->resting_gap;
}

static void note_forced(constraint_set *set, const hit *found)
{
    for (const hit *known = set->forced.at; known < set->forced.at + set->forced.count; known++)
        if (known->a == found->a && known->b == found->b)
            return;
    ABUT_PUSH(set->forced, *found);
}

/* Writes the terms of all constraints for the present pose, and leaves out those that nothing can enforce. Returns the
 * number of fresh crossings among the rest. */
static size_t linearise(solver *self, const bool *fresh)
{
    constraint_set *set = &self->constraints;
    size_t kept = 0, impacts = 0;
    const bool *enforceable = jacobians_make(self);
    const bool has_first = astray_mark(self, fresh, enforceable);
    for (size_t k = 0; k < set->all.count; k++) {
        constraint *own = &set->all.at[k];
        const bool crossing = fresh[k] && own->found.impact;
        if (!enforceable[k]) {
            if (crossing || (fresh[k] && has_sunk_further(set, &own->found)))
                note_forced(set, &own->found);
            continue;
        }
        set_offset(own, fresh[k]);
        if (fresh[k] && own->found.astray && (has_first || !crossing || astray_leave_to_exact_test(self, &own->found)))
            continue;
        if (fresh[k] && is_ghost(self, own)) {
            impacts += crossing || has_sunk_further(set, &own->found);
            continue;
        }
        impacts += crossing;
        /* Features that meet later start with the gap that their constraint gives them, but no nearer than any two of
         * their models were. */
        if (isnan(own->target))
            set_target(self, own,
                       own->found.time == 0 && !own->found.impact
                           ? own->found.gap
                           : abut_max(own->offset, *deepest_of(set, &own->found)));
        own->limit = own->law.friction * abut_max(0, abut_dot(own->force, own->found.normal));
        if (kept++ != k)
            set->all.at[kept - 1] = *own;
    }
    set->all.count = kept;
    return impacts;
}

void constraints_begin(solver *self)
{
    constraint_set *set = &self->constraints;
    const size_t mark = abut_scratch_mark();
    const material *laws = responses_select(self);
    const hit_list *hits = &self->detector.hits;
    abut_hash_map_free(&set->dropped);
    abut_hash_map_free(&set->deepest_of);
    set->deepest.count = set->all.count = set->forced.count = 0;
    set->heeds_astray = false;

    warm_start *gone = ABUT_SCRATCH(warm_start, set->history.count);
    size_t gone_count = 0;
    const warm_start *old = set->history.at, *end = old + set->history.count;
    for (size_t k = 0; k < hits->count; k++) {
        const hit *found = &hits->at[k];
        constraint made = make_constraint(self, found, laws[k]);
        while (old < end && old->key < found->key)
            gone[gone_count++] = *old++;
        if (old < end && old->key == found->key) {
            made.force = made.multiplier = old->force;
            made.rebound = old->rebound;
            made.boost = old++->boost;
        }
        double *deepest = deepest_of(set, found);
        *deepest = abut_min(*deepest, found->gap);
        ABUT_PUSH(set->all, made);
    }
    while (old < end)
        gone[gone_count++] = *old++;
    bequeath(set, gone, gone_count);
    abut_scratch_release(mark);
}

void constraints_linearise(solver *self)
{
    const size_t mark = abut_scratch_mark(), count = self->constraints.all.count;
    linearise(self, memset(ABUT_SCRATCH(bool, count), true, count));
    abut_scratch_release(mark);
}

size_t constraints_update(solver *self, uint32_t round)
{
    const bool may_drop = round < DROPPING_ROUNDS;
    constraint_set *set = &self->constraints;
    const size_t mark = abut_scratch_mark();
    const material *laws = responses_select(self);
    const hit_list *hits = &self->detector.hits;
    bool crossing = false;
    for (size_t k = 0; k < hits->count; k++)
        crossing |= hits->at[k].impact;

    const __typeof__(set->all) before = set->all;
    set->all = set->spare;
    set->spare = before;
    set->all.count = 0;
    ABUT_RESERVE(set->all, before.count + hits->count);
    bool *fresh = ABUT_SCRATCH(bool, before.count + hits->count);
    warm_start *gone = ABUT_SCRATCH(warm_start, before.count);
    size_t gone_count = 0;
    const constraint *old = before.at, *end = old + before.count;
    for (size_t k = 0; k <= hits->count; k++) {
        const hit *found = k < hits->count ? &hits->at[k] : NULL;
        for (; old < end && (!found || old->found.key < found->key); old++) {
            if (is_worth_keeping(old, may_drop, crossing)) {
                fresh[set->all.count] = false;
                set->all.at[set->all.count++] = *old;
            } else if (abut_square(old->force) > 0) {
                gone[gone_count++] = warm_start_of(old);
                abut_hash_map_add(&set->dropped, old->found.key, 0);
            }
        }
        if (!found)
            break;
        constraint *made = &set->all.at[set->all.count];
        fresh[set->all.count++] = true;
        *made = make_constraint(self, found, laws[k]);
        if (old < end && old->found.key == found->key && still_fits(self, old, found)) {
            fresh[set->all.count - 1] = false;
            *made = *old++;
        } else if (old < end && old->found.key == found->key) {
            const bool lasting = made->lasting || old->lasting;
            const bool violated = abut_square(old->force) > 0 && (found->impact ? 0 : found->gap) < old->least,
                       jumps = violated && has_jumped(&old->found, found);
            if (violated && (!may_drop || (jumps && made->lasting))) {
                fresh[set->all.count] = false;
                set->all.at[set->all.count] = *old++;
                set->all.at[set->all.count++].lasting = true;
                continue;
            }
            if (jumps)
                abut_hash_map_add(&set->dropped, found->key, 0);
            *made = *old++;
            made->found = *found;
            made->lasting = lasting;
        }
    }
    bequeath(set, gone, gone_count);
    const size_t impacts = linearise(self, fresh);
    abut_scratch_release(mark);
    return impacts;
}

void constraints_follow(solver *self)
{
    constraint_set *set = &self->constraints;
    for (constraint *own = set->all.at; own < set->all.at + set->all.count; own++)
        own->moved = abut_add(own->carried, jacobian_apply(JACOBIAN_OF(set, own), self->u));
}

/* An impact ends its step in contact, and rebounds in the next. What closes no faster than gravity makes it in two
 * steps does not. */
static double rebound_of(const solver *self, const constraint *own)
{
    if (own->law.restitution == 0 || own->rebound > 0)
        return 0;
    const double approach =
        -abut_dot(own->found.normal,
                  abut_add(own->carried, jacobian_apply(JACOBIAN_OF(&self->constraints, own), self->coasting)));
    return approach > 2 * self->detector.fall + own->found.resting_gap ? own->law.restitution * approach / self->h : 0;
}

void constraints_remember(solver *self)
{
    constraint_set *set = &self->constraints;
    set->history.count = 0;
    for (const constraint *own = set->all.at; own < set->all.at + set->all.count; own++)
        if (abut_square(own->force) > 0) {
            ABUT_PUSH(set->history, warm_start_of(own));
            set->history.at[set->history.count - 1].rebound = rebound_of(self, own);
            set->history.at[set->history.count - 1].boost = abut_max(1, BOOST_KEPT * own->boost);
        }
}
