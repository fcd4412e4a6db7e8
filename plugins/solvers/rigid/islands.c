/* Sorts an event's bodies into islands, has each planned, and puts those with like plans into groups. */
#include "rigid.h"

enum { TASK_MANIFOLDS = 512, MOST_SUBSTEPS = 1 << 16 };

typedef struct planning {
    const event *at;
    island *islands;
    plan *plans;
    size_t count;
} planning;

static bool is_moving_obstacle(const solver *self, uint32_t id)
{
    const abut_travel still = abut_travel_none();
    return self->proxies[id].mover == 0 && abut_travel_between(&self->travels[id], &still) > 0;
}

static uint32_t mover_of(const solver *self, const manifold *own)
{
    return own->body[!self->bodies.at[own->body[0]].moves];
}

/* Sets each due body's `place` to its island, and returns how many there are. */
static size_t number_islands(const event *at, uint32_t *island_of)
{
    const solver *self = at->self;
    const size_t count = self->due.count;
    for (uint32_t k = 0; k < count; k++)
        self->place[self->due.at[k]] = k;
    uint32_t *sets = abut_sets_make(count);
    for (const abut_keyed *pair = at->pairs; pair < at->pairs + at->pair_count; pair++) {
        const uint32_t a = self->proxies[pair->first].mover, b = self->proxies[pair->second].mover;
        if (a != 0 && b != 0)
            abut_sets_join(sets, self->place[a], self->place[b]);
    }
    for (uint32_t k = 0; k < count && self->proxies; k++) { /* the bodies of one mesh are tested together */
        const uint32_t b = self->due.at[k];
        for (uint32_t n = self->proxies_of.start[b]; n < self->proxies_of.start[b + 1]; n++)
            abut_sets_join(sets, k, self->place[self->proxies[self->proxies_of.members[n]].mover]);
    }
    uint32_t islands = 0;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t first = abut_sets_find(sets, k);
        island_of[k] = first == k ? islands++ : island_of[first];
        self->place[self->due.at[k]] = island_of[k];
    }
    return islands;
}

/* The time for which a pair with a limited look-ahead can go on without meeting anything unseen. */
static double time_within_limit(const event *at, const abut_keyed *pair)
{
    const solver *self = at->self;
    const abut_travel *a = &self->travels[pair->first], *b = &self->travels[pair->second];
    const double horizon = seconds_to_horizon(at);
    double speed = (double)abut_travel_between(a, b) / horizon;
    for (uint32_t side = 0; side < 2; side++) { /* a travel holds at most a half turn */
        const proxy *own = &self->proxies[side ? pair->second : pair->first];
        speed = abut_max(speed, abut_length(self->motions[own->mover].spin) * (double)own->size.swing);
    }
    return (double)fminf(a->limit, b->limit) / (speed + 1e-290);
}

static void note_pairs(const planning *work)
{
    const event *at = work->at;
    const solver *self = at->self;
    for (const abut_keyed *pair = at->pairs;
         (self->has_limited || self->obstacles.count > 0) && pair < at->pairs + at->pair_count; pair++) {
        const proxy *a = &self->proxies[pair->first], *b = &self->proxies[pair->second];
        if (a->mover == 0 && b->mover == 0)
            continue;
        island *own = &work->islands[self->place[a->mover ? a->mover : b->mover]];
        own->meets_obstacle |= is_moving_obstacle(self, a->mover ? pair->second : pair->first);
        const bool one_body = a->mover == b->mover &&
                              self->carriers_of.start[pair->first + 1] == self->carriers_of.start[pair->first] + 1;
        if (abut_travel_is_limited(a->model, b->model) && !one_body)
            own->longest = abut_min(own->longest, time_within_limit(at, pair));
    }
}

static planning find_islands(const event *at)
{
    const solver *self = at->self;
    uint32_t *keys = ABUT_SCRATCH(uint32_t, self->due.count + at->manifold_count);
    const size_t count = number_islands(at, keys);
    const abut_buckets bodies = abut_buckets_make(keys, self->due.count, count);
    for (size_t k = 0; k < self->due.count; k++)
        bodies.members[k] = self->due.at[bodies.members[k]];
    for (size_t m = 0; m < at->manifold_count; m++)
        keys[m] = self->place[mover_of(self, &at->manifolds[m])];
    const abut_buckets manifolds = abut_buckets_make(keys, at->manifold_count, count);

    const planning work = {at, ABUT_SCRATCH(island, count), ABUT_SCRATCH(plan, count), count};
    for (size_t k = 0; k < count; k++)
        work.islands[k] = (island){.bodies = bodies.members + bodies.start[k],
                                   .manifolds = manifolds.members + manifolds.start[k],
                                   .body_count = bodies.start[k + 1] - bodies.start[k],
                                   .manifold_count = manifolds.start[k + 1] - manifolds.start[k],
                                   .longest = HUGE_VAL};
    note_pairs(&work);
    return work;
}

static void plan_some(void *data, size_t begin, size_t end)
{
    const planning *work = data;
    for (size_t k = begin; k < end; k++)
        work->plans[k] = work->at->self->sleep_speed > 0 && sleep_allowed(work->at, &work->islands[k])
                             ? (plan){.by = BY_SLEEPING, .level = work->at->level, .substep = HUGE_VAL}
                             : pace_choose(work->at, &work->islands[k]);
}

static void keep_driven_in_step(const planning *work)
{
    plan finest = {.substep = HUGE_VAL};
    for (const plan *own = work->plans; own < work->plans + work->count; own++)
        if (own->driven) {
            finest.level = own->level > finest.level ? own->level : finest.level;
            finest.substep = abut_min(finest.substep, own->substep);
        }
    for (plan *own = work->plans; own < work->plans + work->count; own++)
        if (own->driven) {
            own->level = finest.level;
            own->substep = finest.substep;
        }
}

static bool report_crush(const event *at, const manifold *own)
{
    const abut_contact *contact = own->contacts;
    return abut_error(contact->a->component, NULL,
                      "in step %llu, %s (element %u) and %s (element %u) are forced through each other near (%g, %g, "
                      "%g); leave room between the paths of the bodies that press on them, or drive those by forces",
                      (unsigned long long)abut_scene_stats(at->self->scene)->steps + 1,
                      abut_path(contact->a->component), contact->i, abut_path(contact->b->component), contact->j,
                      contact->on_a.x, contact->on_a.y, contact->on_a.z);
}

/* Unless the scene gives their number, it is rounded up to three leading bits, so that like islands share a group. */
static uint32_t substeps_of(const event *at, const plan *how)
{
    const double length = seconds_of(at->self, span_end(at->now, how->level) - at->now);
    const uint32_t needed = (uint32_t)abut_clamp(ceil(length / how->substep - 1e-9), 1, MOST_SUBSTEPS);
    const uint32_t grain = needed < 8 || at->self->substeps > 0 ? 1 : 1U << (29U - (uint32_t)__builtin_clz(needed));
    return (needed + grain - 1) / grain * grain;
}

static uint32_t batch_for(solver *self, uint64_t start, uint64_t end)
{
    uint32_t spare = (uint32_t)self->batches.count;
    for (uint32_t k = 0; k < self->batches.count; k++) {
        if (self->batches.at[k].start == start && self->batches.at[k].end == end)
            return k;
        spare = self->batches.at[k].end == 0 && k < spare ? k : spare;
    }
    if (spare == self->batches.count)
        ABUT_PUSH(self->batches, (batch){0});
    batch *own = &self->batches.at[spare];
    own->start = start;
    own->end = end;
    own->bodies.count = own->manifolds.count = own->groups.count = 0;
    return spare;
}

/* The number that a body has in the group being made. An obstacle joins it when it is first met. */
static uint32_t number_in_group(const solver *self, batch *to, const group *made, uint32_t id)
{
    const body *own = &self->bodies.at[id];
    if (own->moves || id == 0)
        return own->moves ? self->place[id] : 0;
    const size_t known = made->first_body + self->place[id];
    if (known < to->bodies.count && to->bodies.at[known].id == id)
        return self->place[id];
    self->place[id] = (uint32_t)(to->bodies.count - made->first_body);
    ABUT_PUSH(to->bodies, *own);
    return self->place[id];
}

/* `members` gives islands as `first`, and their sub-steps as `second`. */
static void add_group(const planning *work, const abut_keyed *members, size_t count)
{
    const event *at = work->at;
    solver *self = at->self;
    const plan *how = &work->plans[members->first];
    const uint32_t index = batch_for(self, at->now, span_end(at->now, how->level));
    batch *to = &self->batches.at[index];
    group made = {*how, members->second, .first_body = to->bodies.count, .first_manifold = to->manifolds.count};
    ABUT_PUSH(to->bodies, self->bodies.at[0]);
    for (const abut_keyed *member = members; member < members + count; member++) {
        const island *own = &work->islands[member->first];
        for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++) {
            self->place[*b] = (uint32_t)(to->bodies.count - made.first_body);
            self->batch_of[*b] = index;
            ABUT_PUSH(to->bodies, self->bodies.at[*b]);
        }
    }
    for (const abut_keyed *member = members; member < members + count; member++) {
        const island *own = &work->islands[member->first];
        ABUT_RESERVE(to->manifolds, to->manifolds.count + own->manifold_count);
        for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
            manifold *copy = &to->manifolds.at[to->manifolds.count++];
            *copy = at->manifolds[*m];
            for (uint32_t side = 0; side < 2; side++)
                copy->body[side] = number_in_group(self, to, &made, copy->body[side]);
        }
    }
    made.body_count = to->bodies.count - made.first_body;
    made.manifold_count = to->manifolds.count - made.first_manifold;
    ABUT_PUSH(to->groups, made);
}

/* Newton's method takes each island alone. */
static void make_groups(const planning *work)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, work->count);
    for (uint32_t k = 0; k < work->count; k++) {
        const plan *how = &work->plans[k];
        const uint32_t substeps = substeps_of(work->at, how), kind = how->level << 3U | how->by << 1U | how->driven;
        order[k] = (abut_keyed){(uint64_t)kind << 32U | substeps, k, substeps};
    }
    abut_sort(order, work->count);
    for (size_t begin = 0, end = 1; begin < work->count; begin = end++) {
        while (end < work->count && order[end].key == order[begin].key &&
               work->plans[order[begin].first].by != BY_NEWTON)
            end++;
        add_group(work, order + begin, end - begin);
    }
}

bool islands_plan(const event *at)
{
    planning work = find_islands(at);
    for (const island *own = work.islands; own < work.islands + work.count; own++) {
        const manifold *crushed = own->meets_obstacle ? pace_find_crush(at, own) : NULL;
        if (crushed)
            return report_crush(at, crushed);
    }
    abut_parallel_for(work.count, abut_grain(work.count, work.count + at->manifold_count, TASK_MANIFOLDS), plan_some,
                      &work);
    for (size_t k = 0; k < work.count; k++)
        abut_scene_ledger(at->self->scene)->impacts += work.plans[k].impacts;
    keep_driven_in_step(&work);

    make_groups(&work);
    return true;
}
