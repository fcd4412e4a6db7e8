/* The sub-steps. Forces are evaluated once for a round of them, or for each if they depend on the state. What they do
 * is added to the state in closed form, so a body that touches nothing moves in double precision. */
#include "rigid.h"

enum { TASK_BODIES = 512, TASK_TALLIES = 2048 };

typedef struct spell {
    step *work;
    int32_t substeps;
    bool first;
    abut_vec3 *acceleration; /* slots */
} spell;

static bool is_gyroscope(const body *own)
{
    const abut_state *state = own->state;
    return !own->round && !abut_state_is_held(state, state->count + own->index);
}

/* A sub-step starts with the impulses of the one before, whose effect on a body is known without visiting them. */
static void begin_round(void *data, size_t begin, size_t end)
{
    const spell *now = data;
    const step *work = now->work;
    for (size_t b = begin; b < end; b++) {
        const body *own = &work->self->bodies.at[b];
        tally *sums = &work->tallies[b];
        if (!own->state || own->asleep) {
            *sums = (tally){0};
            continue;
        }
        const abut_state *state = own->state;
        const abut_vec3 *push = &now->acceleration[state->slot + own->index];
        const float8 warm = now->first ? float8_all(0) : work->velocity[b] - sums->free;
        const float8 kick = (float)work->h * float8_of(*push, state->rigid ? push[state->count] : abut_zero());
        *sums = (tally){kick, .free = float8_of(state->v[own->index], body_spin(own)) + kick};
        work->velocity[b] = sums->free + warm;
    }
}

static void begin_substep(void *data, size_t begin, size_t end)
{
    const step *work = data;
    for (size_t b = begin; b < end; b++) {
        tally *sums = &work->tallies[b];
        const float8 warm = work->velocity[b] - sums->free;
        sums->gained += warm;
        sums->free = work->velocity[b] + sums->kick;
        work->velocity[b] = sums->free + warm;
    }
}

static void move(void *data, size_t begin, size_t end)
{
    const step *work = data;
    const float h = (float)work->h;
    for (size_t b = begin; b < end; b++) {
        tally *sums = &work->tallies[b];
        work->moved[b] += h * work->velocity[b];
        sums->pushed += h * (sums->gained + (work->velocity[b] - sums->free));
    }
}

static void end_round(void *data, size_t begin, size_t end)
{
    const spell *now = data;
    const step *work = now->work;
    const double span = now->substeps * work->h, fall = span * (span + work->h) / 2;
    for (size_t b = begin; b < end; b++) {
        const body *own = &work->self->bodies.at[b];
        if (!own->state || own->asleep)
            continue;
        abut_state *state = own->state;
        const tally *sums = &work->tallies[b];
        const float8 gained = sums->gained + (work->velocity[b] - sums->free);
        const size_t i = own->index, turning = state->count + i;
        const abut_vec3 *push = now->acceleration + state->slot;
        state->x[i] =
            abut_add(state->x[i], abut_madd(abut_madd(float8_vec(sums->pushed, 0), span, state->v[i]), fall, push[i]));
        state->v[i] = abut_add(abut_madd(state->v[i], span, push[i]), float8_vec(gained, 0));
        if (!state->rigid)
            continue;
        abut_vec3 turn = abut_madd(float8_vec(sums->pushed, 1), fall, push[turning]);
        if (is_gyroscope(own))
            abut_tumble(state->inertia[i], span, &state->q[i], &state->v[turning]);
        else
            turn = abut_madd(turn, span, state->v[turning]);
        state->q[i] = abut_quat_advance(state->q[i], turn);
        state->v[turning] = abut_add(abut_madd(state->v[turning], span, push[turning]), float8_vec(gained, 1));
    }
}

static void take_round(spell *now)
{
    step *work = now->work;
    const size_t count = work->self->bodies.count;
    abut_system_force(work->system, ABUT_NO_GYROSCOPE, (double)now->substeps / work->self->substeps, now->acceleration);
    abut_system_accelerate(work->system, now->acceleration);
    abut_parallel_for(count, TASK_BODIES, begin_round, now);
    if (now->first)
        sweep(work, WARM_START, false);
    for (int32_t substep = 0; substep < now->substeps; substep++) {
        if (substep > 0)
            abut_parallel_for(count, TASK_TALLIES, begin_substep, work);
        for (int32_t k = work->self->iterations; k-- > 0;)
            sweep(work, PUSH, false);
        abut_parallel_for(count, TASK_TALLIES, move, work);
        for (int32_t k = work->self->iterations; k-- > 0;)
            sweep(work, RELAX, k == 0);
    }
    abut_parallel_for(count, TASK_BODIES, end_round, now);
}

void motion_run(step *work)
{
    abut_system *system = work->system;
    const bool each = work->self->has_forces || system->springs.count > 0 || system->ties.count > 0;
    spell now = {work, each ? 1 : work->self->substeps, true, abut_system_vector(system)};
    for (int32_t done = 0; done < work->self->substeps; done += now.substeps, now.first = false) {
        for (size_t s = 0; s < system->mapped.count && !now.first; s++)
            abut_state_follow(system->mapped.at[s]);
        take_round(&now);
    }
}
