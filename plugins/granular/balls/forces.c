/* One step of the balls: the forces of each block's pairs, and the motion of those balls that need nothing else. */
#include "geometry.h"

/* Held pairs go to their law in batches of this many fours, which fit the L1 cache. */
enum { BATCH = 16, TASK_SLOTS = 4096 };

typedef struct pass {
    const step *now;
    wrench *outbox; /* the forces on the balls of the wave's halos */
    uint32_t first; /* the wave's first block */
} pass;

/* A run while it is evaluated. */
typedef struct run_task {
    const step *now;
    ball_block *block;
    run *pairs;
    sides of;
    bool tallies; /* its contacts are looked at one by one */
    depths4 deepest;
    abut_indices released; /* in scratch memory: the held pairs that have left their range */
} run_task;

/* The lanes of a group that are among the first `count`. */
LANES_INLINE mask4 lanes_below(size_t count)
{
    return (double4){0, 1, 2, 3} < (double)count;
}

/* Holds the idle pairs that have come into range, in rising order, with a history of zeros. */
LANES_INLINE void capture(const run_task *task, bool on_plane)
{
    run *self = task->pairs;
    const sides of = task->of;
    const double range = self->by.range;
    const uint32_t before = self->held, count = self->count;
    ball_pair *pairs = self->pairs;
    uint32_t held = before;
    for (uint32_t first = before; first < count; first += LANES) {
        uint32_t near = mask4_bits(on_plane ? plane_in_range(&of, pairs + first, range)
                                            : pairs_in_range(&of, pairs + first, range));
        for (; near; near &= near - 1) {
            const uint32_t k = first + (uint32_t)__builtin_ctz(near);
            if (k >= count)
                break;
            const ball_pair pair = pairs[k];
            pairs[k] = pairs[held];
            pairs[held++] = pair;
        }
    }
    if (held == before)
        return;
    const size_t width = task->now->dem->history.width;
    abut_indices_sort(&(abut_indices){pairs + before, held - before});
    run_reserve(self, width, held);
    for (size_t k = before; k < held; k++)
        for (size_t n = 0; n < width; n++)
            *history_at(self, width, k, n) = 0;
    self->held = held;
}

/* The last held pair takes the place of each one that is let go. */
static void release(const run_task *task)
{
    run *self = task->pairs;
    const size_t width = task->now->dem->history.width;
    for (size_t r = task->released.count; r-- > 0;) {
        const uint32_t k = task->released.at[r], last = --self->held;
        const ball_pair pair = self->pairs[k];
        self->pairs[k] = self->pairs[last];
        self->pairs[last] = pair;
        for (size_t n = 0; n < width; n++)
            *history_at(self, width, k, n) = *history_at(self, width, last, n);
    }
}

/* Counts and reports four contacts, and adds their virial. A ghost's own rank counts the other half of a contact. */
static void tally(const run_task *task, const ball_pair pairs[4], const abut_contact4 *at, double4 arms,
                  const abut_force4 *found, uint32_t lanes)
{
    const grains *dem = task->now->dem;
    const run *self = task->pairs;
    contact_sums *sums = &task->block->sums;
    const double4 pushes = vec3x4_dot(found->force, at->normal);
    lanes &= mask4_bits((at->depth > 0) | (vec3x4_dot(found->force, found->force) > 0));
    for (; lanes; lanes &= lanes - 1) {
        const uint32_t k = (uint32_t)__builtin_ctz(lanes);
        const double foreign =
            self->kind == OUTER && task->block->halo.at[pair_second(pairs[k])].place >= dem->present ? 0.5 : 0;
        const double branch = self->kind == ON_PLANE ? arms[k]
                                                     : task->of.first[pair_first(pairs[k])].radius +
                                                           task->of.second[pair_second(pairs[k])].radius - at->depth[k];
        sums->contacts++;
        sums->foreign += foreign;
        sums->virial += (1 - foreign) * branch * pushes[k];
        if (task->now->reports)
            report_contact(dem, task->block, self, pairs[k], vec3x4_lane(at->normal, k), at->depth[k],
                           vec3x4_lane(found->force, k));
    }
}

/* The buffers between the geometry and the law. */
typedef struct batch {
    abut_contact4 contacts[BATCH];
    abut_force4 forces[BATCH];
    double4 arms[BATCH];
    double4 history[BATCH * MAX_HISTORY];
} batch;

/* Evaluates the groups of held pairs from `first` on. */
LANES_INLINE void evaluate_batch(run_task *task, batch *buffers, const abut_law_batch *call, size_t first,
                                 bool on_plane)
{
    run *self = task->pairs;
    const sides of = task->of;
    const law *by = &self->by;
    const timing *when = &task->now->when;
    const size_t count = call->count, numbers = count * task->now->dem->history.width, held = self->held;
    const ball_pair *pairs = self->pairs + LANES * first;
    float4 *history = self->history + first * task->now->dem->history.width;
    const double lag = when->lag * when->elapsed, range = by->range;
    const bool gauges = by->hardens || task->now->dem->stepping.curved;

    for (size_t g = 0; g < count; g++)
        buffers->arms[g] = on_plane ? plane_measure(&of, pairs + LANES * g, &buffers->contacts[g])
                                    : pairs_measure(&of, by, pairs + LANES * g, lag, &buffers->contacts[g]);
    for (size_t n = 0; n < numbers; n++)
        buffers->history[n] = double4_widen(history[n]);
    by->batched->evaluate(call);
    for (size_t n = 0; n < numbers; n++)
        history[n] = __builtin_convertvector(buffers->history[n], float4);

    for (size_t g = 0; g < count; g++, pairs += LANES) {
        const abut_contact4 *at = &buffers->contacts[g];
        abut_force4 *found = &buffers->forces[g];
        const size_t start = LANES * (first + g);
        mask4 acts = at->depth > -range;
        if (mask4_bits(acts) != 0xfU || start + LANES > held) {
            const mask4 used = lanes_below(held - start);
            for (uint32_t gone = mask4_bits(used & ~acts); gone; gone &= gone - 1)
                task->released.at[task->released.count++] = (uint32_t)start + (uint32_t)__builtin_ctz(gone);
            acts &= used;
            forces_mask(found, acts);
        }
        if (on_plane)
            plane_apply(&of, self, pairs, at, buffers->arms[g], found, when->elapsed);
        else
            pairs_apply(&of, by, pairs, at, buffers->arms[g], found);
        if (gauges)
            task->deepest = depths_join(task->deepest, law_depths(by, when, at, acts));
        if (task->tallies)
            tally(task, pairs, at, buffers->arms[g], found, mask4_bits(acts));
    }
}

LANES_INLINE void evaluate_run(run_task *task, batch *buffers, bool on_plane)
{
    run *self = task->pairs;
    const history_layout layout = task->now->dem->history;
    capture(task, on_plane);
    const size_t mark = abut_scratch_mark(), groups = (self->held + LANES - 1) / LANES;
    task->released = (abut_indices){ABUT_SCRATCH(uint32_t, self->held)};
    abut_law_batch call = {law_call(&self->by, &task->now->when),
                           0,
                           buffers->contacts,
                           buffers->forces,
                           buffers->history,
                           layout.vectors,
                           layout.scalars};
    for (size_t g = 0; g < BATCH && g < groups; g++)
        buffers->contacts[g].share = double4_all(1);
    for (size_t first = 0; first < groups; first += BATCH) {
        call.count = groups - first < BATCH ? groups - first : BATCH;
        evaluate_batch(task, buffers, &call, first, on_plane);
    }
    release(task);
    task->block->sums.contacts += task->tallies ? 0 : self->held;
    abut_scratch_release(mark);
}

/* Copies of the halo's balls, each in its image. */
static const body *gather_halo(const grains *dem, const ball_block *block)
{
    enum { AHEAD = 8 };
    body *copies = ABUT_SCRATCH(body, block->halo.count);
    for (size_t k = 0; k < block->halo.count; k++) {
        const halo_entry *entry = &block->halo.at[k];
        const body *later = &dem->bodies[entry[k + AHEAD < block->halo.count ? AHEAD : 0].place];
        __builtin_prefetch(&later->x);
        __builtin_prefetch(&later->spin);
        copies[k] = dem->bodies[entry->place];
        double4_store(&copies[k].x.x, double4_load3(&dem->bodies[entry->place].x) + dem->shifts[entry->image]);
    }
    return copies;
}

static void evaluate_block(void *data, size_t in_wave, size_t end)
{
    (void)end;
    const pass *job = data;
    const size_t b = job->first + in_wave;
    const step *now = job->now;
    const grains *dem = now->dem;
    const uint32_t begin = (uint32_t)b << dem->balls->block_bits, max = 1U << dem->balls->block_bits;
    const uint32_t size = dem->present <= begin ? 0 : dem->present - begin < max ? dem->present - begin : max;
    ball_block *block = &dem->balls->blocks[b];
    block->contacts.count = 0;
    block->sums = (contact_sums){0};
    const size_t mark = abut_scratch_mark();
    wrench *local = ABUT_SCRATCH_ZEROED(wrench, size), *outbox = job->outbox + block->first_halo;
    memset(outbox, 0, block->halo.count * sizeof *outbox);
    const body *halo = gather_halo(dem, block);
    batch *buffers = ABUT_SCRATCH(batch, 1);

    run_task task = {now, block, .of = {dem->bodies + begin, .on_first = local}};
    for (task.pairs = block->runs.at; task.pairs < block->runs.at + block->runs.count; task.pairs++) {
        const run_kind kind = task.pairs->kind;
        task.tallies = now->reports || domain_needs_virial(dem->domain) || task.pairs->by.range > 0 ||
                       (kind == OUTER && dem->decomp);
        if (kind == ON_PLANE) {
            task.of.plane = dem->balls->planes.at[task.pairs->plane];
            task.pairs->on_plane = (wrench){0};
            task.pairs->impedance = 0;
            evaluate_run(&task, buffers, true);
        } else {
            task.of.second = kind == INNER ? task.of.first : halo;
            task.of.on_second = kind == INNER ? local : outbox;
            evaluate_run(&task, buffers, false);
        }
    }
    block->sums = sums_join(block->sums, sums_of_depths(task.deepest));
    block->fastest = motion_advance_block(now, begin, begin + size, local);
    abut_scratch_release(mark);
}

static void deliver(void *data, size_t route, size_t end)
{
    const pass *job = data;
    const ball_list *list = job->now->dem->balls;
    const uint32_t *start = list->first_delivery + (size_t)job->first / WAVE_BLOCKS * ROUTES;
    for (uint32_t k = start[route]; k < start[end]; k++)
        wrench_add(&job->now->wrenches[list->deliveries.at[k].slot], job->outbox[list->deliveries.at[k].entry]);
}

static void clear_slots(void *data, size_t begin, size_t end)
{
    memset((wrench *)data + begin, 0, (end - begin) * sizeof(wrench));
}

static void pose_planes(const grains *dem)
{
    for (wall *plane = dem->balls->planes.at; plane < dem->balls->planes.at + dem->balls->planes.count; plane++) {
        const abut_model *model = plane->model;
        const abut_state *state = model->state;
        plane->place = bodies_find(dem, model, plane->element);
        plane->point = abut_model_point(model, plane->element, 0);
        plane->normal = abut_plane_normal(model, plane->element);
        body carrier = dem->bodies[plane->place];
        if (plane->place == dem->count && state->rigid) { /* an obstacle that a host has set moving */
            carrier.v = state->v[abut_model_vertex(model, plane->element, 0)];
            carrier.spin = state->v[state->count + abut_model_vertex(model, plane->element, 0)];
        }
        plane->velocity = abut_add(carrier.v, abut_across(abut_surface_velocity(model, plane->element), plane->normal));
        plane->spin = carrier.spin;
        const wrench push = {double4_of(plane->normal)};
        plane->inverse_mass =
            plane->place == dem->count ? 0 : double4_sum3(push.linear * bodies_accel(dem, plane->place, &push).linear);
    }
}

static void load_planes(const step *now, const ball_block *block)
{
    const grains *dem = now->dem;
    for (const run *of = block->runs.at; of < block->runs.at + block->runs.count; of++) {
        const wall *plane = of->kind == ON_PLANE ? &dem->balls->planes.at[of->plane] : NULL;
        if (!plane || plane->place == dem->count)
            continue;
        wrench_add(wrench_at(now, plane->place), of->on_plane);
        servos_note(dem, plane->place, double4_vec(of->on_plane.linear), plane->normal, of->impedance,
                    of->impedance / 2);
    }
}

contact_sums balls_forces(step *now)
{
    const grains *dem = now->dem;
    const ball_list *list = dem->balls;
    const size_t mark = abut_scratch_mark();
    pass job = {now, ABUT_SCRATCH(wrench, list->halo_count)};
    pose_planes(dem);
    abut_parallel_for(dem->slot_count, TASK_SLOTS, clear_slots, now->wrenches);
    for (; job.first < list->block_count; job.first += WAVE_BLOCKS) {
        abut_parallel_for(wave_end(list, job.first) - job.first, 1, evaluate_block, &job);
        abut_parallel_for(ROUTES, list->block_count > 1 ? 2 : ROUTES, deliver, &job);
    }
    contact_sums sums = {0};
    for (const ball_block *block = list->blocks; block < list->blocks + list->block_count; block++) {
        sums = sums_join(sums, block->sums);
        now->fastest = abut_max(now->fastest, block->fastest);
        load_planes(now, block);
    }
    abut_scratch_release(mark);
    return sums;
}
