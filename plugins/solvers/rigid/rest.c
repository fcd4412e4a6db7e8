/* Bodies at rest: obstacles that stand still, and islands that sleep. They leave the solver's lists and the scene's
 * detection, so that a step does no work for them. No result depends on whether a body is in the lists. */
#include "joints.h"

/* Checking this many resting bodies for changes costs little: so many, and more for each one that is awake. */
enum { CHEAP_CHECKS = 1024, CHECKS_FOR_A_BODY = 4 };

static uint32_t first_of_state(const solver *self, uint32_t id)
{
    return id - self->bodies.at[id].index;
}

static void list_state(solver *self, uint32_t first)
{
    rest_lists *lists = &self->rest;
    abut_state *root = self->bodies.at[first].state;
    ABUT_PUSH(lists->states.roots, root);
    lists->states.work += root->count;
    for (uint32_t k = lists->mapped_of.start[first]; k < lists->mapped_of.start[first + 1]; k++) {
        ABUT_PUSH(lists->states.mapped, self->system->mapped.at[lists->mapped_of.members[k]]);
        lists->states.work += self->system->mapped.at[lists->mapped_of.members[k]]->count;
    }
    lists->listed[first] = true;
}

static abut_buckets mapped_by_root(const solver *self)
{
    const abut_states *mapped = &self->system->mapped;
    uint32_t *keys = ABUT_SCRATCH(uint32_t, mapped->count);
    for (size_t s = 0; s < mapped->count; s++)
        keys[s] = first_body_of(self, mapped->at[s]->root);
    return buckets_keep(keys, NULL, mapped->count, self->bodies.count);
}

static abut_buckets joints_by_body(const solver *self)
{
    const size_t count = ABUT_JOINT_BODIES * self->joints.count;
    uint32_t *keys = ABUT_SCRATCH(uint32_t, count), *joints = ABUT_SCRATCH(uint32_t, count);
    for (uint32_t k = 0; k < count; k++) {
        joints[k] = k / ABUT_JOINT_BODIES;
        const uint32_t id = self->joints.at[joints[k]].body[k % ABUT_JOINT_BODIES];
        keys[k] = id != 0 ? id : ABUT_NONE;
    }
    return buckets_keep(keys, joints, count, self->bodies.count);
}

void rest_start(solver *self)
{
    rest_lists *lists = &self->rest;
    const size_t mark = abut_scratch_mark(), count = self->bodies.count;
    void *const stale[] = {lists->next,
                           lists->listed,
                           lists->mapped_of.start,
                           lists->mapped_of.members,
                           lists->joints_of.start,
                           lists->joints_of.members};
    for (size_t k = 0; k < ABUT_COUNT(stale); k++)
        abut_free(stale[k]);
    lists->next = memset(ABUT_NEW(uint32_t, count), 0xff, count * sizeof *lists->next);
    lists->listed = ABUT_NEW(bool, count);
    lists->mapped_of = mapped_by_root(self);
    lists->joints_of = joints_by_body(self);
    lists->awake.count = lists->constrained.count = lists->states.roots.count = lists->drowsy.count = 0;
    lists->count = lists->mover_count = 0;
    for (uint32_t b = 1; b < count; b++) {
        ABUT_PUSH(lists->awake, b);
        if (self->bodies.at[b].state->solver.constraints.count > 0)
            ABUT_PUSH(lists->constrained, b);
    }
    const abut_components listeners = abut_find_all(self->scene, ABUT_LISTENER_ID);
    lists->has_listeners = listeners.count > 0;
    abut_free((void *)listeners.at);
    lists->untidy = true;
    self->system->activity = NULL;
    abut_scratch_release(mark);
}

void rest_tidy(solver *self)
{
    rest_lists *lists = &self->rest;
    if (!lists->untidy)
        return;
    for (size_t s = 0; s < lists->states.roots.count; s++)
        lists->listed[first_body_of(self, lists->states.roots.at[s])] = false;
    lists->states.roots.count = lists->states.mapped.count = lists->states.work = lists->joints.count = 0;
    size_t kept = 0;
    for (size_t k = 0; k < lists->awake.count; k++)
        if (!body_rests(self, lists->awake.at[k]))
            lists->awake.at[kept++] = lists->awake.at[k];
    lists->awake.count = kept;
    abut_indices_sort(&lists->awake);
    for (const uint32_t *b = lists->awake.at; b < lists->awake.at + lists->awake.count; b++) {
        if (!lists->listed[first_of_state(self, *b)])
            list_state(self, first_of_state(self, *b));
        for (uint32_t k = lists->joints_of.start[*b]; k < lists->joints_of.start[*b + 1]; k++)
            ABUT_PUSH(lists->joints, lists->joints_of.members[k]);
    }
    for (size_t k = 0; k < lists->constrained.count; k++) /* a constraint may set off at any time */
        if (!lists->listed[first_of_state(self, lists->constrained.at[k])])
            list_state(self, first_of_state(self, lists->constrained.at[k]));
    abut_indices_sort(&lists->joints);
    lists->untidy = false;
}

/* Wakes one body of a ring. Its joints have acted for the part `elapsed` of the step. */
static void wake_one(solver *self, uint32_t id, double elapsed)
{
    rest_lists *lists = &self->rest;
    lists->next[id] = ABUT_NONE;
    lists->count--;
    lists->mover_count -= self->bodies.at[id].moves;
    lists->untidy = true;
    ABUT_PUSH(lists->awake, id);
    if (!lists->listed[first_of_state(self, id)])
        list_state(self, first_of_state(self, id));
    for (uint32_t k = self->proxies_of.start[id]; k < self->proxies_of.start[id + 1]; k++)
        abut_scene_wake(self->scene, self->proxies_of.members[k], elapsed);
    for (uint32_t k = lists->joints_of.start[id]; k < lists->joints_of.start[id + 1] && elapsed < 1; k++) {
        const joint *jt = &self->joints.at[lists->joints_of.members[k]];
        if (jt->lead != id)
            continue;
        jt->of->reaction = abut_scale(elapsed, jt->of->reaction);
        jt->of->torque = abut_scale(elapsed, jt->of->torque);
    }
}

abut_indices rest_wake(solver *self, uint32_t id, double elapsed)
{
    abut_indices *awake = &self->rest.awake;
    const size_t before = awake->count;
    for (uint32_t b = id, next = 0; body_rests(self, b); b = next) {
        next = self->rest.next[b];
        wake_one(self, b, elapsed);
    }
    return (abut_indices){awake->at + before, awake->count - before};
}

/* Wakes a body before the solver's step, with the sleepers that an obstacle holds by joints. */
static void wake_before_step(solver *self, uint32_t id)
{
    const rest_lists *lists = &self->rest;
    const size_t first = lists->awake.count;
    const size_t end = first + rest_wake(self, id, 1).count;
    for (size_t n = first; n < end && !self->bodies.at[id].moves; n++)
        for (uint32_t k = lists->joints_of.start[lists->awake.at[n]];
             k < lists->joints_of.start[lists->awake.at[n] + 1]; k++)
            for (uint32_t b = 0; b < ABUT_JOINT_BODIES; b++) {
                const uint32_t other = self->joints.at[lists->joints_of.members[k]].body[b];
                if (self->bodies.at[other].moves)
                    rest_wake(self, other, 1);
            }
    for (size_t n = first; n < lists->awake.count && self->bodies.at[id].moves; n++)
        travel_set(self, lists->awake.at[n], self->dt);
}

/* For a point outside the system, which joints take for a part of the world. */
static void disturb_joined(solver *self, const abut_state *root, size_t index)
{
    for (const joint *jt = self->joints.at; jt < self->joints.at + self->joints.count; jt++) {
        bool joined = false;
        for (uint32_t b = 0; b < jt->body_count; b++)
            joined |= jt->of->root[b] == root && (index == ABUT_NONE || jt->of->index[b] == index);
        for (uint32_t b = 0; b < jt->body_count && joined; b++)
            if (self->bodies.at[jt->body[b]].moves) {
                body_disturb(self, jt->body[b]);
                wake_before_step(self, jt->body[b]);
            }
    }
}

void rest_wake_points(void *data, const abut_state *root, size_t index, bool disturbed)
{
    solver *self = data;
    if (!self->system || (self->rest.count == 0 && !disturbed))
        return;
    if (root && root->solver.home != self->system) {
        if (disturbed)
            disturb_joined(self, root, index);
        return;
    }
    const uint32_t first = root ? first_body_of(self, root) + (index == ABUT_NONE ? 0 : (uint32_t)index) : 1;
    const size_t end = !root ? self->bodies.count : first + (index == ABUT_NONE ? root->count : 1);
    for (uint32_t b = first; b < end; b++) {
        if (disturbed)
            body_disturb(self, b);
        if (body_rests(self, b) && (disturbed || !root || self->bodies.at[b].moves))
            wake_before_step(self, b);
    }
    self->system->activity = root ? self->system->activity : NULL;
}

static void wake_if_changed(solver *self, uint32_t id)
{
    if (body_rests(self, id) && body_has_changed(self, id)) {
        body_disturb(self, id);
        wake_before_step(self, id);
    }
}

void rest_watch(solver *self)
{
    rest_lists *lists = &self->rest;
    const bool all = lists->has_listeners || lists->count <= CHEAP_CHECKS + CHECKS_FOR_A_BODY * lists->awake.count;
    for (uint32_t b = 1; all && b < self->bodies.count && lists->count > 0; b++)
        wake_if_changed(self, b);
    for (size_t k = 0; !all && k < lists->constrained.count; k++)
        wake_if_changed(self, lists->constrained.at[k]);
    for (size_t s = 0; all && s < self->system->mapped.count && lists->mover_count > 0; s++)
        if (self->system->mapped.at[s]->loaded)
            rest_wake_points(self, self->system->mapped.at[s]->root, ABUT_NONE, false);
    rest_tidy(self);
    self->system->activity = all ? NULL : &lists->states;
}

/* Whether a body of a sleeping island depends only on bodies that are at rest, or in that island. */
static bool is_self_contained(const solver *self, uint32_t id)
{
    const rest_lists *lists = &self->rest;
    bool contained = true;
    for (uint32_t k = lists->joints_of.start[id]; k < lists->joints_of.start[id + 1]; k++) {
        const joint *jt = &self->joints.at[lists->joints_of.members[k]];
        for (uint32_t b = 0; b < jt->body_count && !jt->of->broken; b++)
            contained &= jt->body[b] == 0 || self->bodies.at[jt->body[b]].moves || body_rests(self, jt->body[b]);
    }
    for (uint32_t k = self->proxies_of.start[id]; k < self->proxies_of.start[id + 1] && self->has_shared; k++) {
        const uint32_t px = self->proxies_of.members[k];
        for (uint32_t c = self->carriers_of.start[px];
             self->proxies[px].mover == id && c < self->carriers_of.start[px + 1]; c++)
            contained &= self->bodies.at[self->carriers_of.members[c]].moves;
    }
    return contained;
}

void rest_propose(solver *self, const island *isl)
{
    bool ready = !isl->meets_awake;
    for (const uint32_t *b = isl->bodies; ready && b < isl->bodies + isl->body_count; b++)
        ready = is_still(&self->motions[*b]) && is_self_contained(self, *b);
    for (size_t k = 0; ready && k <= isl->body_count; k++)
        ABUT_PUSH(self->rest.drowsy, k < isl->body_count ? isl->bodies[k] : ABUT_NONE);
}

/* Makes a ring of bodies that rest and wake together. */
static void put_to_rest(solver *self, const uint32_t *bodies, size_t count)
{
    rest_lists *lists = &self->rest;
    const size_t mark = abut_scratch_mark();
    size_t proxy_count = 0;
    for (size_t k = 0; k < count; k++)
        proxy_count += self->proxies_of.start[bodies[k] + 1] - self->proxies_of.start[bodies[k]];
    uint32_t *proxies = ABUT_SCRATCH(uint32_t, proxy_count), *next = proxies;
    for (size_t k = 0; k < count; k++) {
        lists->next[bodies[k]] = bodies[(k + 1) % count];
        lists->mover_count += self->bodies.at[bodies[k]].moves;
        body_record(self, bodies[k]);
        for (uint32_t n = self->proxies_of.start[bodies[k]]; n < self->proxies_of.start[bodies[k] + 1]; n++)
            *next++ = self->proxies_of.members[n];
    }
    abut_scene_rest(self->scene, proxies, proxy_count);
    lists->count += count;
    lists->untidy = true;
    abut_scratch_release(mark);
}

static bool may_rest_as_obstacle(const solver *self, uint32_t id)
{
    const body *rb = &self->bodies.at[id];
    return !rb->moves && obstacle_is_quiet(self, id) && !rb->state->scripted;
}

static bool shares_a_proxy(const solver *self, uint32_t id)
{
    bool shares = false;
    for (uint32_t k = self->proxies_of.start[id]; k < self->proxies_of.start[id + 1] && self->has_shared; k++)
        shares |= proxy_is_shared(self, self->proxies_of.members[k]);
    return shares;
}

/* The points of a state that carry its meshes rest all together, or not at all. */
static void rest_meshes(solver *self, uint32_t first)
{
    const size_t mark = abut_scratch_mark(), total = self->bodies.at[first].state->count;
    uint32_t *members = ABUT_SCRATCH(uint32_t, total);
    size_t count = 0;
    bool quiet = true;
    for (uint32_t b = first; quiet && b < first + total; b++)
        if (shares_a_proxy(self, b)) {
            members[count++] = b;
            quiet = may_rest_as_obstacle(self, b);
        }
    if (quiet)
        put_to_rest(self, members, count);
    abut_scratch_release(mark);
}

/* Written so that NaN fails. */
static bool is_in_bounds(const kinematics *motion)
{
    return abut_square(motion->x) + abut_square(motion->v) + abut_square(motion->spin) <=
           ABUT_MAX_LENGTH * ABUT_MAX_LENGTH;
}

void rest_conclude(solver *self)
{
    rest_lists *lists = &self->rest;
    for (size_t begin = 0, end = 0; begin < lists->drowsy.count; begin = ++end) {
        while (lists->drowsy.at[end] != ABUT_NONE)
            end++;
        put_to_rest(self, lists->drowsy.at + begin, end - begin);
    }
    lists->drowsy.count = 0;
    lists->states.bounded = true;
    uint32_t tried = 0;
    for (const uint32_t *b = lists->awake.at; b < lists->awake.at + lists->awake.count; b++) {
        lists->states.bounded &= is_in_bounds(&self->motions[*b]);
        if (!self->proxies || !may_rest_as_obstacle(self, *b) || body_rests(self, *b))
            continue;
        if (!shares_a_proxy(self, *b))
            put_to_rest(self, b, 1);
        else if (tried != first_of_state(self, *b))
            rest_meshes(self, tried = first_of_state(self, *b));
    }
}
