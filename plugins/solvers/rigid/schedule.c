/* The events of one step. An island is planned when its span starts, and solved only when the clock reaches the end of
 * that span. So if a faster body comes near it meanwhile, it can still be solved up to that moment and join in. */
#include "rigid.h"

/* A step that needs more events than this is given up. */
enum { MAX_EVENTS = 200000 };

/* Solves a batch up to this time, and makes its bodies due. */
static void release_batch(solver *self, batch *bt, uint64_t time)
{
    groups_solve(self, bt, time);
    for (const body *rb = bt->bodies.at; rb < bt->bodies.at + bt->bodies.count; rb++)
        if (rb->moves) {
            self->batch_of[rb->id] = ABUT_NONE;
            self->motions[rb->id] = body_motion(rb);
            ABUT_PUSH(self->due, rb->id);
        }
    if (bt->asleep && time < STEP_TICKS)
        self->rest.drowsy.count = 0;
    bt->start = bt->end = 0;
}

/* Releases the batches that end soonest, and returns that time. */
static uint64_t release_next(solver *self)
{
    uint64_t next = STEP_TICKS;
    for (size_t k = 0; k < self->batches.count; k++)
        if (self->batches.at[k].end > 0 && self->batches.at[k].end < next)
            next = self->batches.at[k].end;
    self->due.count = 0;
    for (size_t k = 0; k < self->batches.count; k++)
        if (self->batches.at[k].end == next)
            release_batch(self, &self->batches.at[k], next);
    return next;
}

/* Sets the travels of the due bodies and the obstacles, and finds the due bodies' pairs. */
static void sweep_due(event *ev)
{
    solver *self = ev->self;
    const uint64_t horizon = span_end(ev->now, ev->level) - ev->now;
    const double h = seconds_of(self, horizon);
    const size_t mark = abut_scratch_mark();
    obstacles_pose(self, ev->now);
    for (size_t k = 0; k < self->obstacles.count; k++)
        travel_set(self, self->obstacles.at[k].body, h);
    size_t count = 0;
    for (const uint32_t *b = self->due.at; b < self->due.at + self->due.count; b++) {
        travel_set(self, *b, h);
        count += self->proxies_of.start[*b + 1] - self->proxies_of.start[*b];
    }
    uint32_t *proxies = ABUT_SCRATCH(uint32_t, count);
    count = 0;
    for (const uint32_t *b = self->due.at; b < self->due.at + self->due.count; b++)
        for (uint32_t k = self->proxies_of.start[*b]; k < self->proxies_of.start[*b + 1]; k++)
            if (self->proxies[self->proxies_of.members[k]].mover == *b)
                proxies[count++] = self->proxies_of.members[k];
    ev->pairs = abut_scene_sweep(self->scene, proxies, count, (double)(STEP_TICKS - ev->now) / (double)horizon,
                                 &ev->pair_count);
    abut_scratch_release(mark);
}

static void wake_within_step(const event *ev, uint32_t id)
{
    const abut_indices woken = rest_wake(ev->self, id, (double)ev->now / (double)STEP_TICKS);
    for (size_t k = 0; k < woken.count; k++)
        ABUT_PUSH(ev->self->due, woken.at[k]);
}

/* Releases the batches of the waiting bodies that are in a pair with a due one. The event then looks ahead as far as
 * they had. Returns whether there were any. */
static bool interrupt_neighbours(event *ev)
{
    solver *self = ev->self;
    bool any = false;
    for (size_t k = 0; k < 2 * ev->pair_count; k++) {
        const abut_keyed *pair = &ev->pairs[k / 2];
        const uint32_t mover = self->proxies[k % 2 ? pair->second : pair->first].mover;
        if (mover == 0 || (self->batch_of[mover] == ABUT_NONE && !body_rests(self, mover)))
            continue;
        batch *bt = body_rests(self, mover) ? NULL : &self->batches.at[self->batch_of[mover]];
        while (span_end(ev->now, ev->level) < (bt ? bt->end : STEP_TICKS))
            ev->level--;
        if (bt)
            release_batch(self, bt, ev->now);
        else
            wake_within_step(ev, mover);
        any = true;
    }
    rest_tidy(self);
    return any;
}

/* Forces between driven bodies need them all at one time. */
static bool interrupt_driven(const event *ev)
{
    solver *self = ev->self;
    bool due = false, any = false;
    for (size_t k = 0; k < self->due.count && !due; k++)
        due = self->bodies.at[self->due.at[k]].driven;
    for (batch *bt = self->batches.at; bt < self->batches.at + self->batches.count && due; bt++) {
        bool driven = false;
        for (size_t g = 0; g < bt->groups.count && bt->end > 0; g++)
            driven |= bt->groups.at[g].how.driven;
        if (driven)
            release_batch(self, bt, ev->now);
        any |= driven;
    }
    return any;
}

static void detect_due(event *ev)
{
    do
        sweep_due(ev);
    while (interrupt_neighbours(ev) || interrupt_driven(ev));
    size_t count = 0;
    const abut_touch *touches = abut_scene_detect_again(ev->self->scene, &count);
    manifolds_find(ev, touches, count);
}

/* The step's own detection serves its first event. */
static void take_first_contacts(event *ev)
{
    solver *self = ev->self;
    self->due.count = 0;
    for (const uint32_t *b = self->rest.awake.at; b < self->rest.awake.at + self->rest.awake.count; b++)
        if (self->bodies.at[*b].moves) {
            ABUT_PUSH(self->due, *b);
            self->batch_of[*b] = ABUT_NONE;
        }
    if (!self->proxies)
        return;
    size_t count = 0;
    const abut_touch *touches = abut_scene_touches(self->scene, &count);
    ev->pairs = abut_scene_pairs(self->scene, &ev->pair_count);
    manifolds_find(ev, touches, count);
}

/* Reports too many events, naming the due body that moves fastest for its size. */
static void give_up(const solver *self)
{
    const body *worst = &self->bodies.at[self->due.at[0]];
    double max_rate = 0;
    for (const uint32_t *b = self->due.at; b < self->due.at + self->due.count; b++) {
        const kinematics *motion = &self->motions[*b];
        const double rate = (abut_length(motion->v) + abut_length(motion->spin) * (double)self->size[*b].swing) /
                            (double)self->size[*b].length;
        worst = rate > max_rate ? &self->bodies.at[*b] : worst;
        max_rate = abut_max(rate, max_rate);
    }
    abut_error(worst->state->component, NULL,
               "in step %llu, body %u of %s moves at %.3g m/s and turns at %.3g rad/s, and following it among what it "
               "meets takes over %d sub-steps; check its velocity, its size and the forces on it, or use a shorter dt",
               (unsigned long long)abut_scene_stats(self->scene)->steps + 1, worst->index,
               abut_node_path(worst->state->component->node), abut_length(body_velocity(worst)),
               abut_length(body_spin(worst)), MAX_EVENTS);
}

void schedule_run(solver *self)
{
    for (size_t k = 0; k < self->batches.count; k++)
        self->batches.at[k].start = self->batches.at[k].end = 0;
    self->rest.drowsy.count = 0;
    uint64_t now = 0;
    for (uint32_t count = 0; now < STEP_TICKS; count++) {
        if (count == MAX_EVENTS) {
            give_up(self);
            return;
        }
        const size_t mark = abut_scratch_mark();
        event ev = {self, now, now == 0 ? 0 : FINEST_LEVEL - (uint32_t)__builtin_ctzll(now)};
        (now == 0 ? take_first_contacts : detect_due)(&ev);
        const bool planned = islands_plan(&ev);
        abut_scratch_release(mark);
        if (!planned)
            return;
        now = release_next(self);
    }
    obstacles_pose(self, STEP_TICKS);
}
