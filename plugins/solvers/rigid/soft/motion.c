/* Sub-steps a group on soft contacts. External forces are constant for a round of sub-steps, and their effect is added
 * to the state in closed form, so a body that touches nothing moves in double precision. */
#include "soft.h"

/* A wave of impacts starts from no impulse, so it takes more passes than a sub-step does. */
enum { TASK_BODIES = 512, TASK_DELTAS = 2048, IMPACT_PASSES = 8 };

typedef struct substep_round {
    step *st;
    uint32_t substeps;
} substep_round;

static float8 packed(abut_mat3 m)
{
    return float8_of(abut_vec(m.x.x, m.y.y, m.z.z), abut_vec(m.x.y, m.y.z, m.z.x));
}

static bool is_gyroscope(const step *st, size_t b)
{
    return st->is_gyroscope && st->is_gyroscope[b];
}

static abut_vec3 angular_acceleration(const step *st, size_t b)
{
    const abut_vec3 applied = body_acceleration(st->of.self, &st->of.bodies[b], 1);
    return is_gyroscope(st, b) ? abut_add(applied, st->gyroscopes[b].acceleration) : applied;
}

static void prepare_bodies(void *data, size_t begin, size_t end)
{
    const step *st = data;
    for (size_t b = begin; b < end; b++) {
        const body *rb = &st->of.bodies[b];
        const bool free = rb->moves && !abut_state_is_projected(rb->state, rb->index);
        const float inverse = free ? (float)(1 / rb->state->mass[rb->index]) : 0;
        st->inverse_mass[b] = free ? (float8){inverse, inverse, inverse} : packed(body_inverse(rb, 0));
        st->inverse_inertia[b] = packed(is_gyroscope(st, b) ? gyroscope_start(st, b) : body_inverse(rb, 1));
        st->moves[b] = rb->moves;
        st->velocity[b] = float8_of(body_velocity(rb), body_spin(rb));
        st->moved[b] = float8_all(0);
        st->position[b] = body_position(rb);
        if (st->orientation)
            st->orientation[b] = body_orientation(rb);
    }
}

/* Whether constraints take some of a body's freedom, but not all. */
static bool is_restricted(const body *rb)
{
    const abut_state *state = rb->state;
    return rb->moves && (abut_state_is_projected(state, rb->index) ||
                         (state->rigid && abut_state_is_projected(state, state->count + rb->index)));
}

/* Lists the joints for pin packs from the front of `sorted`, and the others from its back. Returns the number of the
 * former. A wave of impacts is rare enough to need no packs. */
static size_t sort_joints(step *st, bool impacts, uint32_t *sorted)
{
    const span *of = &st->of;
    bool *restricted = ABUT_SCRATCH(bool, of->body_count);
    for (size_t b = 0; b < of->body_count; b++)
        restricted[b] = is_restricted(&of->bodies[b]);
    size_t pins = 0, others = of->joint_count;
    st->all_plain = true;
    for (uint32_t j = 0; j < of->joint_count; j++) {
        const joint *jt = &of->joints[j];
        const bool packs =
            !impacts && jt->packable && break_force_of(jt) == 0 && !restricted[jt->body[0]] && !restricted[jt->body[1]];
        sorted[packs ? pins++ : --others] = j;
        st->all_plain &= !packs || jt->plain;
    }
    return pins;
}

static step *prepare(const span *of, bool impacts)
{
    const size_t count = of->body_count;
    step *st = ABUT_SCRATCH(step, 1);
    *st = (step){.of = *of,
                 .velocity = ABUT_SCRATCH(float8, count),
                 .drift = ABUT_SCRATCH(float8, count),
                 .moved = ABUT_SCRATCH(float8, count),
                 .inverse_mass = ABUT_SCRATCH(float8, count),
                 .inverse_inertia = ABUT_SCRATCH(float8, count),
                 .position = ABUT_SCRATCH(abut_vec3, count),
                 .deltas = ABUT_SCRATCH(body_delta, count),
                 .moves = ABUT_SCRATCH(bool, count)};
    uint32_t *joints = ABUT_SCRATCH(uint32_t, of->joint_count);
    const size_t pins = of->joint_count > 0 ? sort_joints(st, impacts, joints) : 0;
    if (pins > 0)
        st->orientation = ABUT_SCRATCH(abut_quat, count);
    if (pins > 0 && !st->all_plain)
        gyroscopes_make(st, joints, pins);
    abut_parallel_for(count, TASK_BODIES, prepare_bodies, st);
    colour_manifolds(st);
    packs_fill(st, impacts);
    if (pins < of->joint_count)
        soft_joints_make(st, joints + pins, of->joint_count - pins);
    if (pins > 0) {
        pins_make(st, joints, pins);
        memcpy(st->drift, st->velocity, count * sizeof(float8));
    }
    return st;
}

/* Contacts come last, so that they prevail. */
static void sweep_all(const step *st, pass kind, uint32_t passes)
{
    for (uint32_t k = 0; k < passes; k++) {
        pins_sweep(st, kind, k == 0);
        soft_joints_sweep(st, kind);
        sweep(st, kind, k + 1 == passes);
    }
}

static void impact(const span *wave)
{
    const step *st = prepare(wave, true);
    soft_joints_linearise(st, 0);
    sweep_all(st, IMPACT, IMPACT_PASSES * wave->passes);
    soft_joints_record(st, 0);
    packs_store(st, true);
    for (size_t b = 0; b < wave->body_count; b++) {
        const body *rb = &wave->bodies[b];
        if (!rb->moves)
            continue;
        const abut_vec3 v = body_velocity(rb), spin = body_spin(rb);
        const float8 change = st->velocity[b] - float8_of(v, spin);
        body_set_velocities(rb, abut_add(v, float8_vec(change, 0)), abut_add(spin, float8_vec(change, 1)));
    }
}

/* Warm start: the last sub-step's impulses have a known effect on each body, so the contacts need no visit. */
static void begin_round(void *data, size_t begin, size_t end)
{
    const step *st = data;
    const solver *self = st->of.self;
    for (size_t b = begin; b < end; b++) {
        const body *rb = &st->of.bodies[b];
        body_delta *sums = &st->deltas[b];
        if (!rb->moves) {
            *sums = (body_delta){.free = st->velocity[b]};
            continue;
        }
        const float8 warm = st->done == 0 ? float8_all(0) : st->velocity[b] - sums->free;
        const float8 kick = (float)st->of.h * float8_of(body_acceleration(self, rb, 0), angular_acceleration(st, b));
        *sums = (body_delta){kick, .free = float8_of(body_velocity(rb), body_spin(rb)) + kick};
        st->velocity[b] = sums->free + warm;
    }
}

/* The displacement due to all impulses, with that of the sub-step that has just ended. */
static float8 pushed_by_now(const step *st, size_t b)
{
    const body_delta *sums = &st->deltas[b];
    return sums->pushed + (float)st->of.h * (sums->gained + (st->drift[b] - sums->free));
}

static void begin_substep(void *data, size_t begin, size_t end)
{
    const step *st = data;
    for (size_t b = begin; b < end; b++) {
        body_delta *sums = &st->deltas[b];
        const float8 warm = st->velocity[b] - sums->free;
        sums->pushed = pushed_by_now(st, b);
        sums->gained += warm;
        sums->free = st->velocity[b] + sums->kick;
        st->velocity[b] = sums->free + warm;
    }
}

static void move(void *data, size_t begin, size_t end)
{
    const step *st = data;
    const float h = (float)st->of.h;
    for (size_t b = begin; b < end && (st->pack_count > 0 || !st->all_plain); b++)
        st->moved[b] += h * st->velocity[b];
    memcpy(st->drift + begin, st->velocity + begin, (end - begin) * sizeof(float8));
}

static bool is_constrained(const step *st)
{
    return st->pack_count + st->of.joint_count > 0;
}

static void end_round(void *data, size_t begin, size_t end)
{
    const substep_round *now = data;
    const step *st = now->st;
    const double time = now->substeps * st->of.h, fall = time * (time + st->of.h) / 2;
    for (size_t b = begin; b < end; b++) {
        const body *rb = &st->of.bodies[b];
        if (!rb->moves)
            continue;
        abut_state *state = rb->state;
        const body_delta *sums = &st->deltas[b];
        const float8 gained = sums->gained + (st->velocity[b] - sums->free);
        const float8 pushed = is_constrained(st) ? pushed_by_now(st, b) : float8_all(0);
        const size_t i = rb->index, angular = state->count + i;
        const abut_vec3 *accel = st->of.self->acceleration + state->solver.slot;
        state->x[i] =
            abut_add(state->x[i], abut_madd(abut_madd(float8_vec(pushed, 0), time, state->v[i]), fall, accel[i]));
        state->v[i] = abut_add(abut_madd(state->v[i], time, accel[i]), float8_vec(gained, 0));
        if (!state->rigid)
            continue;
        const abut_vec3 turning = angular_acceleration(st, b);
        abut_vec3 angle = abut_madd(float8_vec(pushed, 1), fall, turning);
        if (body_tumbles(rb) && !is_gyroscope(st, b))
            abut_free_rotation(state->inertia[i], time, &state->q[i], &state->v[angular]);
        else
            angle = abut_madd(angle, time, state->v[angular]);
        state->q[i] = abut_quat_advance(state->q[i], angle);
        state->v[angular] = abut_add(abut_madd(state->v[angular], time, turning), float8_vec(gained, 1));
    }
}

static void *begin(const span *of)
{
    return prepare(of, false);
}

static void take_round(step *st, uint32_t substeps)
{
    const size_t count = st->of.body_count;
    const uint32_t passes = st->of.passes;
    abut_parallel_for(count, TASK_BODIES, begin_round, st);
    if (st->done == 0) {
        pins_sweep(st, WARM_START, false);
        sweep(st, WARM_START, false);
        gyroscopes_accelerate(st);
    }
    for (uint32_t substep = 0; substep < substeps && is_constrained(st); substep++, st->done++) {
        if (substep > 0)
            abut_parallel_for(count, TASK_DELTAS, begin_substep, st);
        soft_joints_linearise(st, st->of.h);
        sweep_all(st, PUSH, passes);
        abut_parallel_for(count, TASK_DELTAS, move, st);
        sweep_all(st, RELAX, passes);
        soft_joints_record(st, st->of.h);
    }
    abut_parallel_for(count, TASK_BODIES, end_round, &(substep_round){st, substeps});
}

/* Joints outside pin packs are linearised from the states, which each round brings up to date. */
static void advance(void *data, uint32_t substeps)
{
    step *st = data;
    const uint32_t round = st->joint_count > 0 ? 1 : substeps;
    for (uint32_t done = 0; done < substeps; done += round)
        take_round(st, round);
}

static void end(void *data)
{
    pins_store(data);
    packs_store(data, false);
}

const span_method soft_method = {impact, begin, advance, end};
