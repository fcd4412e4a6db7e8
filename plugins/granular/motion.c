/* Leapfrog integration: a kick by the present forces, and then a drift. The published velocity leads by half a kick, so
 * that it belongs to the end of the step. An implicit step uses the forces at its end, and has no such lead. */
#include "grains.h"

/* Bodies are advanced in lists of RUN. Their orientations lie in the states' order, so they are prefetched, and turned
 * last. */
enum { TASK_BODIES = 2048, RUN = 64 };

/* Bodies to advance, each with the wrench of its contacts. */
typedef struct body_list {
    uint32_t count;
    uint32_t places[RUN];
    uint32_t rows[RUN]; /* in `wrenches` */
    const wrench *wrenches;
} body_list;

LANES_INLINE double4 row_of(const abut_vec3 *v)
{
    return double4_load3(v) * (double4){1, 1, 1, 0};
}

LANES_INLINE wrench free_rates(const grains *dem, const body_owner *owner, uint32_t place)
{
    const body *at = &dem->bodies[place];
    const abut_state *state = owner->state;
    const uint32_t index = dem->origins[place].index;
    wrench rates = {owner->gravity};
    if (!owner->plain) {
        const abut_vec3 *slot = dem->solver->acceleration + state->solver.slot + index;
        rates = (wrench){double4_of(*slot), state->rigid ? double4_of(slot[state->count]) : double4_all(0)};
    } else if (state->loaded) {
        rates.linear += at->inverse_mass * double4_of(state->load[index]);
        if (state->rigid)
            rates.angular = at->inverse_inertia * double4_of(state->load[state->count + index]);
    }
    if (dem->solver->drag > 0 && owner->dragged && at->inverse_mass > 0) {
        rates.linear -= dem->solver->drag * row_of(&at->v);
        rates.angular -= dem->solver->drag * row_of(&at->spin);
    }
    return rates;
}

wrench motion_free(const grains *dem, uint32_t place)
{
    return free_rates(dem, owner_at(dem, place), place);
}

double motion_kick(const step *now)
{
    const grains *dem = now->dem;
    return dem->solver->implicit ? now->h : ((dem->begun ? dem->stepping.last_step : 0) + now->h) / 2;
}

/* Turns a frame by the Cayley transform, which is accurate to second order. `half` is half its rotation vector. */
LANES_INLINE void rotate_isotropic(abut_quat *frame, double4 half)
{
    const double4 q = double4_load(&frame->x);
    const double4 turned = q + half[0] * (double4){1, -1, 1, -1} * __builtin_shufflevector(q, q, 3, 2, 1, 0) +
                           half[1] * (double4){1, 1, -1, -1} * __builtin_shufflevector(q, q, 2, 3, 0, 1) +
                           half[2] * (double4){-1, 1, 1, -1} * __builtin_shufflevector(q, q, 1, 0, 3, 2);
    const double excess = double4_sum(turned * turned) - 1;
    /* For a small turn, the series for 1 / sqrt(1 + excess) is exact to rounding, and much quicker. */
    if (__builtin_expect(fabs(excess) < 1e-4, 1))
        double4_store(&frame->x, turned * (1 - excess / 2 + excess * excess * (3.0 / 8 - 5.0 / 16 * excess)));
    else
        double4_store(&frame->x, turned / sqrt(1 + excess));
}

void motion_rotate(const abut_state *state, uint32_t index, abut_quat *q, abut_vec3 *spin, double h)
{
    const bool held = abut_state_is_projected(state, state->count + index);
    if (state->inertia && state->mass[index] > 0 && !held)
        abut_free_rotation(state->inertia[index], h, q, spin);
    else if (abut_square(*spin) > 0)
        *q = abut_quat_advance(*q, abut_scale(h, *spin));
}

/* Returns the greatest squared speed, or infinity if one is not finite. There is one copy of this code, so that a ball
 * gets the same bits whether its block advances it or not. */
__attribute__((noinline)) static double kick_and_drift(const step *now, const body_list *list)
{
    const grains *dem = now->dem;
    const double h = now->h, kick = motion_kick(now), ahead = dem->solver->implicit ? 0 : h / 2;
    const double4 drift = {h, h, h, 0}, growth = now->growth, middle = now->middle;
    const bool grows = now->grows, publishes = now->publishes;
    double fastest = 0, sum = 0;
    abut_quat *turned[RUN];
    const body *turning[RUN];
    uint32_t turns = 0;
    for (uint32_t k = 0; k < list->count; k++) {
        const uint32_t place = list->places[k];
        body *at = &dem->bodies[place];
        const body_owner *owner = owner_at(dem, place);
        abut_quat *q = owner->state->rigid ? &owner->state->q[dem->origins[place].index] : NULL;
        const wrench *by = &list->wrenches[list->rows[k]];
        const wrench free = free_rates(dem, owner, place),
                     forced = owner->plain ? (wrench){at->inverse_mass * by->linear, at->inverse_inertia * by->angular}
                                           : bodies_accel(dem, place, by);
        const double4 linear = free.linear + forced.linear, angular = free.angular + forced.angular;
        const double4 v = double4_load3(&at->v) + kick * linear, spin = double4_load3(&at->spin) + kick * angular,
                      x = double4_load3(&at->x);
        double4_store(&at->v.x, v);
        double4_store(&at->spin.x, spin);
        double4_store(&at->x.x, grows && owner->loose ? x + drift * v + growth * (x - middle) : x + drift * v);
        __builtin_prefetch(q, 1);
        turned[turns] = q;
        turning[turns] = at;
        turns += q && owner->plain;
        if (q && !owner->plain)
            motion_rotate(owner->state, dem->origins[place].index, q, &at->spin, h);
        if (publishes && !owner->state->solver.lagging)
            bodies_publish(dem, place, &(wrench){ahead * linear, ahead * angular});
        const double square = double4_sum3(v * v);
        fastest = abut_max(fastest, square);
        sum += square;
    }
    for (uint32_t k = 0; k < turns; k++)
        rotate_isotropic(turned[k], h / 2 * double4_load3(&turning[k]->spin));
    return sum < HUGE_VAL ? fastest : HUGE_VAL;
}

double motion_advance_block(const step *now, uint32_t begin, uint32_t end, const wrench *wrenches)
{
    const uint32_t *slots = now->dem->slots;
    double fastest = 0;
    for (uint32_t first = begin; first < end; first += RUN) {
        body_list list = {.wrenches = wrenches};
        uint32_t later[RUN] = {0}, count = 0, waiting = 0;
        for (uint32_t place = first; place < end && place < first + RUN; place++) {
            list.places[count] = later[waiting] = place;
            list.rows[count] = place - begin;
            count += slots[place] == ABUT_NONE;
            waiting += slots[place] != ABUT_NONE;
        }
        for (uint32_t k = 0; k < waiting; k++)
            wrench_add(&now->wrenches[slots[later[k]]], wrenches[later[k] - begin]);
        list.count = count;
        if (now->h > 0)
            fastest = abut_max(fastest, kick_and_drift(now, &list));
    }
    return fastest;
}

typedef struct advance_task {
    const step *now;
    double *fastest; /* for each task */
} advance_task;

static void advance_waiting(void *data, size_t begin, size_t end)
{
    const advance_task *task = data;
    const grains *dem = task->now->dem;
    double fastest = 0;
    for (size_t slot = begin; slot < end; slot += RUN) {
        body_list list = {.count = end - slot < RUN ? (uint32_t)(end - slot) : RUN,
                          .wrenches = task->now->wrenches + slot};
        for (uint32_t k = 0; k < list.count; k++) {
            list.places[k] = dem->waiting.at[slot + k];
            list.rows[k] = k;
            __builtin_prefetch(&dem->bodies[list.places[k]].x);
            __builtin_prefetch(&dem->bodies[list.places[k]].spin);
        }
        fastest = abut_max(fastest, kick_and_drift(task->now, &list));
    }
    task->fastest[begin / TASK_BODIES] = fastest;
}

/* Returns whether any state is to be published. */
static bool set_lagging(const grains *dem, bool wanted)
{
    bool any = false;
    for (body_owner *owner = dem->owners.at; owner < dem->owners.at + dem->owners.count; owner++) {
        owner->state->solver.lagging = !wanted && !owner->eager;
        any |= !owner->state->solver.lagging;
        if (!owner->state->solver.lagging && !owner->leads)
            owner->leads = ABUT_NEW(lead, owner->state->count);
    }
    return any;
}

void motion_begin(step *now)
{
    now->publishes = set_lagging(now->dem, abut_scene_wanted(now->dem->scene) & ABUT_WANT_STATES);
}

void motion_advance(step *now, double strain)
{
    grains *dem = now->dem;
    const size_t tasks = (dem->waiting.count + TASK_BODIES - 1) / TASK_BODIES;
    advance_task task = {now, ABUT_SCRATCH(double, tasks)};
    now->grows = strain != 0;
    if (now->grows) {
        now->middle = (dem->domain->low + dem->domain->high) / 2;
        now->growth = strain * dem->domain->periodic;
    }
    abut_parallel_for(dem->waiting.count, TASK_BODIES, advance_waiting, &task);
    for (size_t k = 0; k < tasks; k++)
        now->fastest = abut_max(now->fastest, task.fastest[k]);
    dem->max_speed = sqrt(now->fastest);
    dem->travel += now->h * dem->max_speed;
    if (dem->max_speed < ABUT_MAX_LENGTH)
        return;
    /* The core finds and reports what has diverged. */
    set_lagging(dem, true);
    for (uint32_t place = 0; place < dem->present; place++)
        bodies_publish(dem, place, &(wrench){0});
}
