/* Puts planned islands into groups that are solved together, and those into batches by the ends of their spans. */
#include "rigid.h"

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

/* Unless the scene gives their number, it is rounded up to three leading bits, so that like islands share a group. */
static uint32_t substeps_of(const event *at, const plan *how)
{
    const double length = seconds_of(at->self, span_end(at->now, how->level) - at->now);
    const uint32_t needed = (uint32_t)abut_clamp(ceil(length / how->substep - 1e-9), 1, MAX_SUBSTEPS);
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

static void add_group(const event *at, const plan *how, uint32_t substeps, const island *members, size_t count)
{
    solver *self = at->self;
    const uint32_t index = batch_for(self, at->now, span_end(at->now, how->level));
    batch *to = &self->batches.at[index];
    group made = {*how, substeps, .first_body = to->bodies.count, .first_manifold = to->manifolds.count};
    ABUT_PUSH(to->bodies, self->bodies.at[0]);
    for (const island *own = members; own < members + count; own++)
        for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++) {
            self->place[*b] = (uint32_t)(to->bodies.count - made.first_body);
            self->batch_of[*b] = index;
            ABUT_PUSH(to->bodies, self->bodies.at[*b]);
        }
    for (const island *own = members; own < members + count; own++) {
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

/* Newton's method converges far sooner on each part that contacts connect than on all of them at once. */
static void add_connected_parts(const event *at, const plan *how, uint32_t substeps, const island *whole)
{
    const solver *self = at->self;
    if (whole->body_count == 1) {
        add_group(at, how, substeps, whole, 1);
        return;
    }
    const size_t mark = abut_scratch_mark();
    uint32_t *sets = island_sets(self, whole);
    for (const uint32_t *m = whole->manifolds; m < whole->manifolds + whole->manifold_count; m++) {
        const uint32_t *sides = at->manifolds[*m].body;
        if (self->bodies.at[sides[0]].moves && self->bodies.at[sides[1]].moves)
            abut_sets_join(sets, self->place[sides[0]], self->place[sides[1]]);
    }
    size_t count = 0;
    const island *parts = island_split(at, whole, sets, &count);
    for (size_t k = 0; k < count; k++)
        add_group(at, how, substeps, &parts[k], 1);
    abut_scratch_release(mark);
}

void batches_fill(const planning *work)
{
    keep_driven_in_step(work);

    abut_keyed *order = ABUT_SCRATCH(abut_keyed, work->count);
    for (uint32_t k = 0; k < work->count; k++) {
        const plan *how = &work->plans[k];
        const uint32_t substeps = substeps_of(work->at, how),
                       kind = how->passes << 9U | how->level << 3U | how->by << 1U | how->driven;
        order[k] = (abut_keyed){(uint64_t)kind << 32U | substeps, k, substeps};
    }
    abut_sort(order, work->count);
    island *sorted = ABUT_SCRATCH(island, work->count);
    for (size_t k = 0; k < work->count; k++)
        sorted[k] = work->islands[order[k].first];
    for (size_t begin = 0, end = 1; begin < work->count; begin = end++) {
        const plan *how = &work->plans[order[begin].first];
        while (end < work->count && order[end].key == order[begin].key && how->by != BY_NEWTON)
            end++;
        if (how->by == BY_NEWTON)
            add_connected_parts(work->at, how, order[begin].second, &sorted[begin]);
        else
            add_group(work->at, how, order[begin].second, &sorted[begin], end - begin);
    }
}
