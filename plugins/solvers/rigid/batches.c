/* Puts planned islands into groups that are solved together, and those into batches by the ends of their spans. */
#include "rigid.h"

enum { SAMPLES = 256, SLABS = 32 };

static void keep_driven_in_step(const planning *all)
{
    plan finest = {.substep = HUGE_VAL};
    for (const plan *how = all->plans; how < all->plans + all->count; how++)
        if (how->driven) {
            finest.level = how->level > finest.level ? how->level : finest.level;
            finest.substep = abut_min(finest.substep, how->substep);
        }
    for (plan *how = all->plans; how < all->plans + all->count; how++)
        if (how->driven) {
            how->level = finest.level;
            how->substep = finest.substep;
        }
}

/* Unless the scene fixes it, the sub-step count is rounded up to three leading bits, so similar islands group. */
static uint32_t substeps_of(const event *ev, const plan *how)
{
    const double length = seconds_of(ev->self, span_end(ev->now, how->level) - ev->now);
    const uint32_t needed = (uint32_t)abut_clamp(ceil(length / how->substep - 1e-9), 1, MAX_SUBSTEPS);
    const uint32_t grain = needed < 8 || ev->self->substeps > 0 ? 1 : 1U << (29U - (uint32_t)__builtin_clz(needed));
    return (needed + grain - 1) / grain * grain;
}

/* Sleepers have batches of their own, so that waking one interrupts nothing else. */
static uint32_t batch_for(solver *self, uint64_t start, uint64_t end, bool asleep)
{
    uint32_t spare = (uint32_t)self->batches.count;
    for (uint32_t k = 0; k < self->batches.count; k++) {
        if (self->batches.at[k].start == start && self->batches.at[k].end == end &&
            self->batches.at[k].asleep == asleep)
            return k;
        spare = self->batches.at[k].end == 0 && k < spare ? k : spare;
    }
    if (spare == self->batches.count)
        ABUT_PUSH(self->batches, (batch){0});
    batch *bt = &self->batches.at[spare];
    bt->start = start;
    bt->end = end;
    bt->asleep = asleep;
    bt->bodies.count = bt->manifolds.count = bt->joints.count = bt->groups.count = 0;
    return spare;
}

/* A body's index in the group being built. An obstacle joins the group when it is first met. */
static uint32_t number_in_group(const solver *self, batch *to, const group *grp, uint32_t id)
{
    const body *rb = &self->bodies.at[id];
    if (rb->moves || id == 0)
        return rb->moves ? self->place[id] : 0;
    const size_t known = grp->first_body + self->place[id];
    if (known < to->bodies.count && to->bodies.at[known].id == id)
        return self->place[id];
    self->place[id] = (uint32_t)(to->bodies.count - grp->first_body);
    ABUT_PUSH(to->bodies, *rb);
    return self->place[id];
}

static void add_group(const event *ev, const plan *how, uint32_t substeps, const island *members, size_t count)
{
    solver *self = ev->self;
    const uint32_t index = batch_for(self, ev->now, span_end(ev->now, how->level), how->by == BY_SLEEPING);
    batch *to = &self->batches.at[index];
    group grp = {*how, substeps, .first_body = to->bodies.count, .first_manifold = to->manifolds.count,
                 .first_joint = to->joints.count};
    ABUT_PUSH(to->bodies, self->bodies.at[0]);
    for (const island *isl = members; isl < members + count; isl++)
        for (const uint32_t *b = isl->bodies; b < isl->bodies + isl->body_count; b++) {
            self->place[*b] = (uint32_t)(to->bodies.count - grp.first_body);
            self->batch_of[*b] = index;
            ABUT_PUSH(to->bodies, self->bodies.at[*b]);
        }
    for (const island *isl = members; isl < members + count; isl++) {
        ABUT_RESERVE(to->manifolds, to->manifolds.count + isl->manifold_count);
        for (const uint32_t *m = isl->manifolds; m < isl->manifolds + isl->manifold_count; m++) {
            manifold *copy = &to->manifolds.at[to->manifolds.count++];
            *copy = ev->manifolds[*m];
            for (uint32_t side = 0; side < 2; side++)
                copy->body[side] = number_in_group(self, to, &grp, copy->body[side]);
        }
        for (size_t j = 0; j < isl->joint_count; j++) {
            joint copy = self->joints.at[isl->joints[j]];
            for (uint32_t b = 0; b < copy.body_count; b++)
                copy.body[b] = number_in_group(self, to, &grp, copy.body[b]);
            ABUT_PUSH(to->joints, copy);
        }
    }
    grp.body_count = to->bodies.count - grp.first_body;
    grp.manifold_count = to->manifolds.count - grp.first_manifold;
    grp.joint_count = to->joints.count - grp.first_joint;
    ABUT_PUSH(to->groups, grp);
}

/* Newton's method converges far sooner on each part that contacts and joints connect than on all of them at once. */
static void add_connected_parts(const event *ev, const plan *how, uint32_t substeps, const island *whole)
{
    const solver *self = ev->self;
    if (whole->body_count == 1) {
        add_group(ev, how, substeps, whole, 1);
        return;
    }
    const size_t mark = abut_scratch_mark();
    uint32_t *sets = island_sets(self, whole);
    island_join_joints(self, whole, sets);
    for (const uint32_t *m = whole->manifolds; m < whole->manifolds + whole->manifold_count; m++) {
        const uint32_t *sides = ev->manifolds[*m].body;
        if (self->bodies.at[sides[0]].moves && self->bodies.at[sides[1]].moves)
            abut_sets_join(sets, self->place[sides[0]], self->place[sides[1]]);
    }
    size_t count = 0;
    const island *parts = island_split(ev, whole, sets, &count);
    for (size_t k = 0; k < count; k++)
        add_group(ev, how, substeps, &parts[k], 1);
    abut_scratch_release(mark);
}

/* Sorts a large island's bodies along the axis of its greatest spread. Workers that share it then each keep to a slab,
 * and seldom fetch a body from another's cache. */
static void sort_into_slabs(const solver *self, const island *isl)
{
    const size_t mark = abut_scratch_mark(), count = isl->body_count;
    const abut_vec3 origin = self->motions[*isl->bodies].x;
    abut_vec3 sum = abut_zero(), squares = abut_zero();
    for (size_t k = 0; k < count; k += 1 + count / SAMPLES) {
        const abut_vec3 at = abut_sub(self->motions[isl->bodies[k]].x, origin);
        sum = abut_add(sum, at);
        squares = abut_add(squares, abut_times(at, at));
    }
    const double taken = ceil((double)count / floor(1 + (double)count / SAMPLES));
    const abut_vec3 mean = abut_scale(1 / taken, sum),
                    variance = abut_sub(abut_scale(1 / taken, squares), abut_times(mean, mean));
    const uint32_t axis = abut_max_axis(variance);
    const double middle = abut_along(abut_add(origin, mean), axis),
                 scale = SLABS / (4 * sqrt(abut_max(abut_along(variance, axis), 0)) + 1e-100);
    uint32_t *keys = ABUT_SCRATCH(uint32_t, count);
    for (size_t k = 0; k < count; k++) {
        const double place = SLABS / 2.0 + scale * (abut_along(self->motions[isl->bodies[k]].x, axis) - middle);
        keys[k] = place > 0 ? (uint32_t)abut_min(place, SLABS - 1) : 0;
    }
    const abut_buckets sorted = abut_buckets_make(keys, count, SLABS);
    for (size_t k = 0; k < count; k++)
        keys[k] = isl->bodies[sorted.members[k]];
    memcpy(isl->bodies, keys, count * sizeof *keys);
    abut_scratch_release(mark);
}

static size_t size_of(const island *isl)
{
    return isl->body_count + isl->manifold_count + isl->joint_count;
}

void batches_fill(const planning *all)
{
    keep_driven_in_step(all);

    abut_keyed *order = ABUT_SCRATCH(abut_keyed, all->count);
    for (uint32_t k = 0; k < all->count; k++) {
        const plan *how = &all->plans[k];
        const uint32_t substeps = substeps_of(all->at, how), kind = how->passes << 11U | (uint32_t)how->follows << 10U |
                                                                    (uint32_t)how->settled << 9U | how->level << 3U |
                                                                    how->by << 1U | how->driven;
        order[k] = (abut_keyed){(uint64_t)kind << 32U | substeps, k, substeps};
    }
    abut_sort(order, all->count);
    island *sorted = ABUT_SCRATCH(island, all->count);
    for (size_t k = 0; k < all->count; k++)
        sorted[k] = all->islands[order[k].first];
    for (size_t begin = 0, end = 1; begin < all->count; begin = end++) {
        const plan *how = &all->plans[order[begin].first];
        for (size_t size = size_of(&sorted[begin]); end < all->count && order[end].key == order[begin].key &&
                                                    how->by != BY_NEWTON && size + size_of(&sorted[end]) <= GROUP_SIZE;
             end++)
            size += size_of(&sorted[end]);
        if (how->by == BY_SOFT_CONTACTS && sorted[begin].manifold_count > 2 * (size_t)GROUP_SIZE)
            sort_into_slabs(all->at->self, &sorted[begin]);
        if (how->by == BY_NEWTON)
            add_connected_parts(all->at, how, order[begin].second, &sorted[begin]);
        else
            add_group(all->at, how, order[begin].second, &sorted[begin], end - begin);
    }
}
