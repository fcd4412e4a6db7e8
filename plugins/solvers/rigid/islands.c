/* Sorts an event's bodies into islands, and has each planned. */
#include "joints.h"

enum { TASK_MANIFOLDS = 512 };

static bool is_moving_obstacle(const solver *self, uint32_t id)
{
    const abut_travel still = abut_travel_none();
    return self->proxies[id].mover == 0 && abut_travel_between(&self->travels[id], &still) > 0;
}

static bool is_awake_obstacle(const solver *self, uint32_t id)
{
    const proxy *px = &self->proxies[id];
    const uint32_t first = self->carriers_of.start[id];
    if (px->mover != 0 || abut_model_is_fixed(px->model))
        return false;
    return first == self->carriers_of.start[id + 1] || !body_rests(self, self->carriers_of.members[first]);
}

uint32_t *island_sets(const solver *self, const island *whole)
{
    for (uint32_t k = 0; k < whole->body_count; k++)
        self->place[whole->bodies[k]] = k;
    return abut_sets_make(whole->body_count);
}

void island_join_joints(const solver *self, const island *whole, uint32_t *sets)
{
    for (size_t j = 0; j < whole->joint_count; j++) {
        const joint *jt = &self->joints.at[whole->joints[j]];
        for (uint32_t b = 0; b < jt->body_count; b++)
            if (self->bodies.at[jt->body[b]].moves)
                abut_sets_join(sets, self->place[jt->lead], self->place[jt->body[b]]);
    }
}

/* Gives each part its joints, once each body's `place` is its part. */
static void share_joints(const solver *self, const island *whole, island *parts, size_t count)
{
    if (whole->joint_count == 0)
        return;
    uint32_t *keys = ABUT_SCRATCH(uint32_t, whole->joint_count);
    for (size_t j = 0; j < whole->joint_count; j++)
        keys[j] = self->place[self->joints.at[whole->joints[j]].lead];
    const abut_buckets joints = abut_buckets_make(keys, whole->joint_count, count);
    for (size_t j = 0; j < whole->joint_count; j++)
        joints.members[j] = whole->joints[joints.members[j]];
    for (size_t k = 0; k < count; k++) {
        parts[k].joints = joints.members + joints.start[k];
        parts[k].joint_count = joints.start[k + 1] - joints.start[k];
    }
}

island *island_split(const event *ev, const island *whole, uint32_t *sets, size_t *count)
{
    const solver *self = ev->self;
    uint32_t *keys = ABUT_SCRATCH(uint32_t, whole->body_count + whole->manifold_count), parts = 0;
    for (uint32_t k = 0; k < whole->body_count; k++) {
        const uint32_t first = abut_sets_find(sets, k);
        keys[k] = self->place[whole->bodies[k]] = first == k ? parts++ : keys[first];
    }
    *count = parts;
    if (parts == 1 && !whole->manifolds) {
        for (uint32_t m = 0; m < whole->manifold_count; m++)
            keys[m] = m;
        island *only = ABUT_SCRATCH(island, 1);
        *only = (island){whole->bodies,
                         keys,
                         whole->body_count,
                         whole->manifold_count,
                         .longest = HUGE_VAL,
                         .joints = whole->joints,
                         .joint_count = whole->joint_count};
        return only;
    }
    const abut_buckets bodies = abut_buckets_make(keys, whole->body_count, parts);
    for (size_t k = 0; k < whole->body_count; k++)
        bodies.members[k] = whole->bodies[bodies.members[k]];
    for (size_t m = 0; m < whole->manifold_count; m++) {
        const uint32_t *sides = ev->manifolds[whole->manifolds ? whole->manifolds[m] : m].body;
        keys[m] = self->place[sides[!self->bodies.at[sides[0]].moves]]; /* the island of a side that moves */
    }
    const abut_buckets manifolds = abut_buckets_make(keys, whole->manifold_count, parts);
    for (size_t m = 0; m < whole->manifold_count && whole->manifolds; m++)
        manifolds.members[m] = whole->manifolds[manifolds.members[m]];

    island *islands = ABUT_SCRATCH(island, parts);
    for (size_t k = 0; k < parts; k++)
        islands[k] = (island){.bodies = bodies.members + bodies.start[k],
                              .manifolds = manifolds.members + manifolds.start[k],
                              .body_count = bodies.start[k + 1] - bodies.start[k],
                              .manifold_count = manifolds.start[k + 1] - manifolds.start[k],
                              .longest = HUGE_VAL};
    share_joints(self, whole, islands, parts);
    return islands;
}

/* The time for which a pair with a limited look-ahead can move without missing a contact. */
static double time_within_limit(const event *ev, const abut_keyed *pair)
{
    const solver *self = ev->self;
    const abut_travel *a = &self->travels[pair->first], *b = &self->travels[pair->second];
    const double horizon = seconds_to_horizon(ev);
    double speed = (double)abut_travel_between(a, b) / horizon;
    for (uint32_t side = 0; side < 2; side++) { /* a travel holds at most a half turn */
        const proxy *px = &self->proxies[side ? pair->second : pair->first];
        speed = abut_max(speed, abut_length(self->motions[px->mover].spin) * (double)px->size.swing);
    }
    return (double)fminf(a->limit, b->limit) / (speed + 1e-290);
}

static void limit_by_pairs(const planning *all)
{
    const event *ev = all->at;
    const solver *self = ev->self;
    const bool needed = self->has_limited || self->obstacles.count > 0 || self->sleep_speed > 0;
    for (const abut_keyed *pair = ev->pairs; needed && pair < ev->pairs + ev->pair_count; pair++) {
        const proxy *a = &self->proxies[pair->first], *b = &self->proxies[pair->second];
        if (a->mover == 0 && b->mover == 0)
            continue;
        island *isl = &all->islands[self->place[a->mover ? a->mover : b->mover]];
        isl->meets_obstacle |= is_moving_obstacle(self, a->mover ? pair->second : pair->first);
        isl->meets_awake |= is_awake_obstacle(self, a->mover ? pair->second : pair->first);
        const bool one_body = a->mover == b->mover && !proxy_is_shared(self, pair->first);
        if (abut_travel_is_limited(a->model, b->model) && !one_body)
            isl->longest = abut_min(isl->longest, time_within_limit(ev, pair));
    }
}

static planning find_islands(const event *ev)
{
    const solver *self = ev->self;
    island all = {.bodies = self->due.at, .body_count = self->due.count, .manifold_count = ev->manifold_count};
    joints_find_due(self, &all);
    uint32_t *sets = island_sets(self, &all);
    island_join_joints(self, &all, sets);
    for (const abut_keyed *pair = ev->pairs; pair < ev->pairs + ev->pair_count; pair++) {
        const uint32_t a = self->proxies[pair->first].mover, b = self->proxies[pair->second].mover;
        if (a != 0 && b != 0)
            abut_sets_join(sets, self->place[a], self->place[b]);
    }
    for (uint32_t k = 0; k < all.body_count && self->has_shared; k++) { /* the bodies of one mesh are tested together */
        const uint32_t b = all.bodies[k];
        for (uint32_t n = self->proxies_of.start[b]; n < self->proxies_of.start[b + 1]; n++)
            abut_sets_join(sets, k, self->place[self->proxies[self->proxies_of.members[n]].mover]);
    }
    planning planned = {.at = ev};
    planned.islands = island_split(ev, &all, sets, &planned.count);
    planned.plans = ABUT_SCRATCH(plan, planned.count);
    limit_by_pairs(&planned);
    return planned;
}

static void plan_range(void *data, size_t begin, size_t end)
{
    const planning *all = data;
    pace_choose(all->at, all->islands + begin, end - begin, all->plans + begin);
}

static bool report_crush(const event *ev, const manifold *mf)
{
    const abut_contact *contact = mf->contacts;
    return abut_error(contact->a->component, NULL,
                      "in step %llu, %s (element %u) and %s (element %u) are forced through each other near (%g, %g, "
                      "%g); leave room between the paths of the bodies that press on them, or drive those by forces",
                      (unsigned long long)abut_scene_stats(ev->self->scene)->steps + 1,
                      abut_path(contact->a->component), contact->i, abut_path(contact->b->component), contact->j,
                      contact->on_a.x, contact->on_a.y, contact->on_a.z);
}

bool islands_plan(const event *ev)
{
    planning all = find_islands(ev);
    for (const island *isl = all.islands; isl < all.islands + all.count; isl++) {
        const manifold *crushed = isl->meets_obstacle ? pace_find_crush(ev, isl) : NULL;
        if (crushed)
            return report_crush(ev, crushed);
    }
    abut_parallel_for(
        all.count, abut_grain(all.count, all.count + ev->manifold_count + ev->self->rest.joints.count, TASK_MANIFOLDS),
        plan_range, &all);
    abut_stats *stats = abut_scene_mutable_stats(ev->self->scene);
    for (size_t k = 0; k < all.count; k++) {
        stats->impacts += all.plans[k].impacts;
        if (all.plans[k].by == BY_SLEEPING && ev->now == 0 && ev->self->proxies)
            rest_propose(ev->self, &all.islands[k]);
    }

    batches_fill(&all);
    return true;
}
