/* The sub-steps. Forces are constant for a round of them. What they do is added to the state in closed form, so a body
 * that touches nothing moves in double precision. */
#include "soft.h"

/* A wave of impacts starts from no impulse, so it takes more passes than a sub-step does. */
enum { TASK_BODIES = 512, TASK_TALLIES = 2048, IMPACT_PASSES = 8 };

typedef struct round_of_substeps {
    step *work;
    uint32_t substeps;
} round_of_substeps;

static float8 packed(abut_mat3 m)
{
    return float8_of(abut_vec(m.x.x, m.y.y, m.z.z), abut_vec(m.x.y, m.y.z, m.z.x));
}

static void prepare_bodies(void *data, size_t begin, size_t end)
{
    const step *work = data;
    for (size_t b = begin; b < end; b++) {
        const body *own = &work->of.bodies[b];
        const bool free = own->moves && !abut_state_is_projected(own->state, own->index);
        const float inverse = free ? (float)(1 / own->state->mass[own->index]) : 0;
        work->inverse_mass[b] = free ? (float8){inverse, inverse, inverse} : packed(body_inverse(own, 0));
        work->inverse_inertia[b] = packed(body_inverse(own, 1));
        work->moves[b] = own->moves;
        work->velocity[b] = float8_of(body_velocity(own), body_spin(own));
        work->moved[b] = float8_all(0);
        work->position[b] = body_position(own);
    }
}

static step *prepare(const span *of, bool impacts)
{
    const size_t count = of->body_count;
    step *work = ABUT_SCRATCH(step, 1);
    *work = (step){.of = *of,
                   .velocity = ABUT_SCRATCH(float8, count),
                   .moved = ABUT_SCRATCH(float8, count),
                   .inverse_mass = ABUT_SCRATCH(float8, count),
                   .inverse_inertia = ABUT_SCRATCH(float8, count),
                   .position = ABUT_SCRATCH(abut_vec3, count),
                   .tallies = ABUT_SCRATCH(tally, count),
                   .moves = ABUT_SCRATCH(bool, count)};
    abut_parallel_for(count, TASK_BODIES, prepare_bodies, work);
    colour_manifolds(work);
    packs_fill(work, impacts);
    return work;
}

static void impact(const span *wave)
{
    const step *work = prepare(wave, true);
    for (uint32_t k = IMPACT_PASSES * wave->passes; k-- > 0;)
        sweep(work, IMPACT, k == 0);
    packs_store(work, true);
    for (size_t b = 0; b < wave->body_count; b++) {
        const body *own = &wave->bodies[b];
        if (!own->moves)
            continue;
        const abut_vec3 v = body_velocity(own), spin = body_spin(own);
        const float8 change = work->velocity[b] - float8_of(v, spin);
        body_set_velocities(own, abut_add(v, float8_vec(change, 0)), abut_add(spin, float8_vec(change, 1)));
    }
}

/* A sub-step starts with the impulses of the one before, whose effect on a body is known without visiting them. */
static void begin_round(void *data, size_t begin, size_t end)
{
    const step *work = data;
    const solver *self = work->of.self;
    for (size_t b = begin; b < end; b++) {
        const body *own = &work->of.bodies[b];
        tally *sums = &work->tallies[b];
        if (!own->moves) {
            *sums = (tally){.free = work->velocity[b]};
            continue;
        }
        const float8 warm = work->done == 0 ? float8_all(0) : work->velocity[b] - sums->free;
        const float8 kick =
            (float)work->of.h * float8_of(body_acceleration(self, own, 0), body_acceleration(self, own, 1));
        *sums = (tally){kick, .free = float8_of(body_velocity(own), body_spin(own)) + kick};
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
    const float h = (float)work->of.h;
    for (size_t b = begin; b < end; b++) {
        tally *sums = &work->tallies[b];
        work->moved[b] += h * work->velocity[b];
        sums->pushed += h * (sums->gained + (work->velocity[b] - sums->free));
    }
}

static void end_round(void *data, size_t begin, size_t end)
{
    const round_of_substeps *now = data;
    const step *work = now->work;
    const double time = now->substeps * work->of.h, fall = time * (time + work->of.h) / 2;
    for (size_t b = begin; b < end; b++) {
        const body *own = &work->of.bodies[b];
        if (!own->moves)
            continue;
        abut_state *state = own->state;
        const tally *sums = &work->tallies[b];
        const float8 gained = sums->gained + (work->velocity[b] - sums->free);
        const size_t i = own->index, turning = state->count + i;
        const abut_vec3 *push = work->of.self->acceleration + state->solver.slot;
        state->x[i] =
            abut_add(state->x[i], abut_madd(abut_madd(float8_vec(sums->pushed, 0), time, state->v[i]), fall, push[i]));
        state->v[i] = abut_add(abut_madd(state->v[i], time, push[i]), float8_vec(gained, 0));
        if (!state->rigid)
            continue;
        abut_vec3 turn = abut_madd(float8_vec(sums->pushed, 1), fall, push[turning]);
        if (body_tumbles(own))
            abut_free_rotation(state->inertia[i], time, &state->q[i], &state->v[turning]);
        else
            turn = abut_madd(turn, time, state->v[turning]);
        state->q[i] = abut_quat_advance(state->q[i], turn);
        state->v[turning] = abut_add(abut_madd(state->v[turning], time, push[turning]), float8_vec(gained, 1));
    }
}

static void *begin(const span *of)
{
    return prepare(of, false);
}

static void advance(void *data, uint32_t substeps)
{
    step *work = data;
    const size_t count = work->of.body_count;
    const uint32_t passes = work->of.passes;
    abut_parallel_for(count, TASK_BODIES, begin_round, work);
    if (work->done == 0)
        sweep(work, WARM_START, false);
    for (uint32_t substep = 0; substep < substeps && work->pack_count > 0; substep++, work->done++) {
        if (substep > 0)
            abut_parallel_for(count, TASK_TALLIES, begin_substep, work);
        for (uint32_t k = passes; k-- > 0;)
            sweep(work, PUSH, false);
        abut_parallel_for(count, TASK_TALLIES, move, work);
        for (uint32_t k = passes; k-- > 0;)
            sweep(work, RELAX, k == 0);
    }
    abut_parallel_for(count, TASK_BODIES, end_round, &(round_of_substeps){work, substeps});
}

static void end(void *data)
{
    packs_store(data, false);
}

const span_method soft_method = {impact, begin, advance, end};
