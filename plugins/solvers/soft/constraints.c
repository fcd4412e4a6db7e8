/* Turns hits into contact constraints, and updates them in each round.
 *
 * A hit takes the place of the constraint with its key, and keeps its multiplier. A constraint that no hit confirms has
 * slid off its features. It would act as a ramp at the seam of a flat floor, so it is dropped, and a neighbour takes
 * over its force. Two kinds stay: an impact at a point where the surfaces were nearest, and one that comes back after
 * being dropped. Late in a step nothing is dropped, so that the rounds end. */
#include "soft.h"

enum { DROPPING_ROUNDS = 6 };

/* A contact that starts a step too near recovers by this fraction of its points' travel, so that it adds no visible
 * energy; and by at most MAX_RECOVERY of the resting gap. */
#define RECOVERY 0.1
#define MAX_RECOVERY 0.25
/* Fractions of the resting gap: the least that a solved step ends with, and what a solid starting below may lose. */
#define MIN_GAP 0.5
#define SINKING 0.1
/* A contact that bears a force keeps the gap that it has, if that is within this fraction of the resting gap.
 * Correcting it at each step would keep a tall stack rocking. */
#define DEAD_BAND 0.2
/* Meshes that start below MIN_GAP keep this fraction of their gap. */
#define KEPT_GAP 0.8
/* The cosine between the normals of two contacts of which one takes over from the other. */
#define SAME_DIRECTION 0.9
/* The fraction of the resting gap by which a constraint's gap may differ from the true one. */
#define GAP_ERROR 0.5
/* The angle by which a constraint's normal may lag, which acts as friction, over the tolerance and the friction. */
#define STALE_TILT 0.25
#define STALE_FRICTION 0.05
/* The fraction of its slip by which a constraint may also hold two curved surfaces too far apart. */
#define HOVERING 0.1
/* The fraction of its slip by which a point may drop below the tangent plane where it ends. */
#define CURVING 0.5
/* A hit that moves by more than this fraction of an edge's length has jumped. */
#define JUMP 0.05
/* The fraction of a boost that lasts into the next step. */
#define BOOST_KEPT 0.5

static abut_vec3 weighted_point(const abut_model *model, uint32_t element, const hit_side *side)
{
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 0; k < model->arity; k++)
        sum = abut_madd(sum, side->weight[k], abut_model_point(model, element, k));
    return sum;
}

/* Two meshes have a gap at any pose. A solid's is known only at the time of its hit, so it needs a fresh one. */
static void set_offset(constraint *con, bool fresh)
{
    hit *found = &con->found;
    const double moved = abut_dot(found->normal, con->moved);
    if (found->thin && found->time > 0) {
        found->on_a = weighted_point(found->a, found->i, &found->sides[0]);
        con->offset =
            abut_dot(found->normal, abut_sub(weighted_point(found->b, found->j, &found->sides[1]), found->on_a)) -
            moved;
    } else if (fresh) {
        con->offset = found->gap - found->time * moved;
    }
}

/* A deep overlap is left as it is, and two rigid solids need only touch. Either may be wedged, and pushing them apart
 * would then raise a force that the scene does not have. */
static double max_recovery(const solver *self, const hit *found, double start_gap)
{
    const double max = MAX_RECOVERY * found->resting_gap;
    if (start_gap < -REACH_IN_GAPS * found->resting_gap)
        return 0;
    const bool rigid = !found->thin && !collider_of(&self->detector, found->a)->deforms &&
                       !collider_of(&self->detector, found->b)->deforms;
    return rigid ? abut_clamp(-start_gap, 0, max) : max;
}

static void set_target(const solver *self, constraint *con, double start_gap)
{
    const double gap = con->found.resting_gap;
    const double travel = self->detector.fall + abut_length(con->moved);
    const double resting =
        abut_square(con->force) > 0 ? abut_clamp(start_gap, (1 - DEAD_BAND) * gap, (1 + DEAD_BAND) * gap) : gap;
    con->target =
        abut_min(resting, start_gap + abut_min(RECOVERY * travel, max_recovery(self, &con->found, start_gap)));
    if (con->rebound > 0)
        con->target = abut_max(con->target, start_gap + con->rebound * self->h);
    con->min_gap =
        abut_min(MIN_GAP * gap, con->found.thin && start_gap > 0 ? KEPT_GAP * start_gap : start_gap - SINKING * gap);
}

static double *deepest_of(constraint_set *set, const hit *found)
{
    const uint32_t index =
        abut_hash_map_add(&set->deepest_of, models_key(found->a, found->b), (uint32_t)set->deepest.count);
    if (index == set->deepest.count)
        ABUT_PUSH(set->deepest, INFINITY);
    return &set->deepest.at[index];
}

/* The target is left NaN, to be set once the Jacobian is known. */
static constraint make_constraint(solver *self, const hit *found, material law)
{
    constraint_set *set = &self->constraints;
    const bool again = (found->impact || found->gap < 0) && abut_hash_map_get(&set->dropped, found->key) != ABUT_NONE;
    return (constraint){.found = *found, .law = law, .persistent = found->nearest || again, .boost = 1, .target = NAN};
}

static bool is_worth_keeping(const constraint *con, bool may_drop, bool crossing)
{
    if (con->persistent || con->rebound > 0 || !may_drop)
        return true;
    return con->found.impact && (crossing || abut_square(con->force) == 0);
}

/* Whether a constraint that bears a force still gives the gap that a new hit finds. It is then left as it is, since
 * turning its force a little would cost another round and gain nothing. */
static bool still_fits(const solver *self, const constraint *con, const hit *found)
{
    const double excess = found->gap - con->offset - abut_dot(con->found.normal, con->moved),
                 allowed = GAP_ERROR * found->resting_gap;
    return !found->impact && abut_square(con->force) > 0 && found->gap >= con->min_gap && excess > -allowed &&
           excess < allowed + HOVERING * abut_length(con->moved) &&
           abut_distance(con->found.normal, found->normal) <
               STALE_TILT * self->tolerance + STALE_FRICTION * con->law.friction;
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

static warm_start warm_start_of(const constraint *con)
{
    return (warm_start){con->found.key, con->found.roaming, con->found.normal, con->force, con->boost, con->rebound};
}

/* Passes the forces of vanished contacts to their successors. */
static void pass_on_forces(const constraint_set *set, const warm_start *gone, size_t count)
{
    abut_hash_map next_of = {0};
    for (uint32_t k = 0; k < set->all.count && count > 0; k++)
        abut_hash_map_add(&next_of, set->all.at[k].found.roaming, k);
    for (const warm_start *warm = gone; warm < gone + count; warm++) {
        const uint32_t index = abut_hash_map_get(&next_of, warm->roaming);
        constraint *next = index == ABUT_NONE ? NULL : &set->all.at[index];
        if (next && abut_dot(next->found.normal, warm->normal) > SAME_DIRECTION) {
            next->multiplier = abut_add(next->multiplier, warm->force);
            next->force = abut_add(next->force, warm->force);
            next->rebound = abut_max(next->rebound, warm->rebound);
            next->boost = abut_max(next->boost, warm->boost);
        }
    }
    abut_hash_map_free(&next_of);
}

/* Whether a solid's hit has its points further behind each other at the start than any were, beyond what sliding over a
 * curve or rotation explains. It then measures an overlap in a direction from which they did not come. */
static bool is_ghost(solver *self, const constraint *con)
{
    const hit *found = &con->found;
    if (found->thin || found->time == 0 || found->a->outwards)
        return false;
    double explained = found->resting_gap + CURVING * abut_length(abut_across(con->moved, found->normal));
    for (uint32_t side = 0; side < 2; side++) {
        const double angle = element_angle(&self->detector, side ? found->b : found->a, side ? found->j : found->i);
        explained += abut_min(2, angle * angle) *
                     collider_of(&self->detector, side ? found->b : found->a)->extent[side ? found->j : found->i].outer;
    }
    return con->offset + explained < abut_min(0, *deepest_of(&self->constraints, found));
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

/* Writes the Jacobians of all constraints for the present pose, and drops those that nothing can enforce. Returns the
 * number of fresh crossings among the rest. */
static size_t linearise(solver *self, const bool *fresh)
{
    constraint_set *set = &self->constraints;
    size_t kept = 0, impacts = 0;
    const bool *enforceable = jacobians_make(self);
    const bool has_first = spurious_mark(self, fresh, enforceable);
    for (size_t k = 0; k < set->all.count; k++) {
        constraint *con = &set->all.at[k];
        const bool crossing = fresh[k] && con->found.impact;
        if (!enforceable[k]) {
            if (crossing || (fresh[k] && has_sunk_further(set, &con->found)))
                note_forced(set, &con->found);
            continue;
        }
        set_offset(con, fresh[k]);
        if (fresh[k] && con->found.spurious && (has_first || !crossing || spurious_defer(self, &con->found)))
            continue;
        if (fresh[k] && is_ghost(self, con)) {
            impacts += crossing || has_sunk_further(set, &con->found);
            continue;
        }
        impacts += crossing;
        /* Features that meet later start with the gap that their constraint gives them, but no nearer than any two of
         * their models were. */
        if (isnan(con->target))
            set_target(self, con,
                       con->found.time == 0 && !con->found.impact
                           ? con->found.gap
                           : abut_max(con->offset, *deepest_of(set, &con->found)));
        con->conveyed = abut_scale(
            self->h, abut_surface_slip(con->found.a, con->found.i, con->found.b, con->found.j, con->found.normal));
        con->limit = con->law.friction * abut_max(0, abut_dot(con->force, con->found.normal));
        if (kept++ != k)
            set->all.at[kept - 1] = *con;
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
    set->keep_spurious = false;

    warm_start *gone = ABUT_SCRATCH(warm_start, set->history.count);
    size_t gone_count = 0;
    const warm_start *old = set->history.at, *end = old + set->history.count;
    for (size_t k = 0; k < hits->count; k++) {
        const hit *found = &hits->at[k];
        constraint con = make_constraint(self, found, laws[k]);
        while (old < end && old->key < found->key)
            gone[gone_count++] = *old++;
        if (old < end && old->key == found->key) {
            con.force = con.multiplier = old->force;
            con.rebound = old->rebound;
            con.boost = old++->boost;
        }
        double *deepest = deepest_of(set, found);
        *deepest = abut_min(*deepest, found->gap);
        ABUT_PUSH(set->all, con);
    }
    while (old < end)
        gone[gone_count++] = *old++;
    pass_on_forces(set, gone, gone_count);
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
        constraint *con = &set->all.at[set->all.count];
        fresh[set->all.count++] = true;
        *con = make_constraint(self, found, laws[k]);
        if (old < end && old->found.key == found->key && still_fits(self, old, found)) {
            fresh[set->all.count - 1] = false;
            *con = *old++;
        } else if (old < end && old->found.key == found->key) {
            const bool persistent = con->persistent || old->persistent;
            const bool violated = abut_square(old->force) > 0 && (found->impact ? 0 : found->gap) < old->min_gap,
                       jumps = violated && has_jumped(&old->found, found);
            if (violated && (!may_drop || (jumps && con->persistent))) {
                fresh[set->all.count] = false;
                set->all.at[set->all.count] = *old++;
                set->all.at[set->all.count++].persistent = true;
                continue;
            }
            if (jumps)
                abut_hash_map_add(&set->dropped, found->key, 0);
            *con = *old++;
            con->found = *found;
            con->persistent = persistent;
        }
    }
    pass_on_forces(set, gone, gone_count);
    const size_t impacts = linearise(self, fresh);
    abut_scratch_release(mark);
    return impacts;
}

void constraints_follow(solver *self)
{
    constraint_set *set = &self->constraints;
    for (constraint *con = set->all.at; con < set->all.at + set->all.count; con++)
        con->moved = abut_add(con->carried, jacobian_apply(JACOBIAN_OF(set, con), self->u));
}

/* The separating speed for the next step: an impact ends its step in contact, and rebounds in the next. A closing speed
 * that gravity gives in two steps does not rebound. */
static double rebound_of(const solver *self, const constraint *con)
{
    if (con->law.restitution == 0 || con->rebound > 0)
        return 0;
    const double approach =
        -abut_dot(con->found.normal,
                  abut_add(con->carried, jacobian_apply(JACOBIAN_OF(&self->constraints, con), self->coasting)));
    return approach > 2 * self->detector.fall + con->found.resting_gap ? con->law.restitution * approach / self->h : 0;
}

void constraints_save(solver *self)
{
    constraint_set *set = &self->constraints;
    set->history.count = 0;
    for (const constraint *con = set->all.at; con < set->all.at + set->all.count; con++)
        if (abut_square(con->force) > 0) {
            ABUT_PUSH(set->history, warm_start_of(con));
            set->history.at[set->history.count - 1].rebound = rebound_of(self, con);
            set->history.at[set->history.count - 1].boost = abut_max(1, BOOST_KEPT * con->boost);
        }
}
