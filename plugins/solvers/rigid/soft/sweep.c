/* Projected Gauss-Seidel on eight manifolds at once. */
#include "soft.h"

enum { TASK_PACKS = 32, INNER_PASSES = 2 };

typedef struct colour_pass {
    const step *work;
    pack *const *packs;
    pass kind;
    bool last;
    float time; /* s since the start of the span, at which the velocities hold */
} colour_pass;

/* The second body's motion against the first's: at the centre, and its turning. */
LANES_INLINE pair3x8 relative(const pack *own, const pair3x8 sides[2])
{
    return (pair3x8){vec3x8_sub(vec3x8_add(sides[1].low, vec3x8_cross(sides[1].high, own->arm[1])),
                                vec3x8_add(sides[0].low, vec3x8_cross(sides[0].high, own->arm[0]))),
                     vec3x8_sub(sides[1].high, sides[0].high)};
}

LANES_INLINE void apply(const pack *own, pair3x8 sides[2], vec3x8 impulse, vec3x8 torque, uint32_t points)
{
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++) {
        const float8 sign = float8_all(side ? 1 : -1);
        const vec3x8 moment = vec3x8_cross(own->arm[side], impulse);
        sides[side].low = add_divided(sides[side].low, vec3x8_scale(sign, impulse), own, BY_MASS + side);
        sides[side].high =
            add_divided(sides[side].high, vec3x8_scale(sign, points > 1 ? vec3x8_add(moment, torque) : moment), own,
                        BY_INERTIA + side);
    }
}

LANES_INLINE void apply_friction(const pack *own, pair3x8 sides[2], vec3x8 friction, uint32_t points)
{
    const float8 twist = vec3x8_dot(friction, own->normal);
    apply(own, sides, points > 1 ? vec3x8_madd(friction, -twist, own->normal) : friction,
          vec3x8_scale(twist * own->radius, own->normal), points);
}

LANES_INLINE void apply_normal(const pack *own, pair3x8 sides[2], const float8 *impulses, uint32_t points)
{
    float8 sum = {0};
    vec3x8 torque = {0};
#pragma GCC unroll 4
    for (uint32_t k = 0; k < points; k++) {
        sum += impulses[k];
        torque = vec3x8_madd(torque, impulses[k], own->points[k].lever);
    }
    apply(own, sides, vec3x8_scale(sum, own->normal), torque, points);
}

/* What a motion adds to each point's gap. */
LANES_INLINE void along_normal(const pack *own, const pair3x8 sides[2], float8 *parts, uint32_t points)
{
    const pair3x8 motion = relative(own, sides);
    const float8 common = vec3x8_dot(motion.low, own->normal);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < points; k++)
        parts[k] = points > 1 ? common + vec3x8_dot(motion.high, own->points[k].lever) : common;
}

/* A manifold's points are swept among themselves, there and back, before the bodies learn of it. Returns their sum. */
LANES_INLINE float8 solve_normal(pack *own, pair3x8 sides[2], pass kind, float rate, uint32_t points)
{
    float8 speeds[MAX_POINTS], before[MAX_POINTS], strength[MAX_POINTS], sum = {0};
    along_normal(own, sides, speeds, points);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < points; k++) {
        const float8 gap = own->points[k].gap;
        speeds[k] += kind == IMPACT ? gap : rate * float8_max(gap, float8_all(0));
        strength[k] = float8_all(1);
        if (kind == RELAX) /* what has yet to arrive keeps its speed, with which it may bounce in the next span */
            strength[k] = float8_select((gap > 0) & (own->points[k].impulse == 0), float8_all(0), strength[k]);
        if (kind == PUSH) { /* A deep overlap gets more damping, so that it opens slowly and yet bears any load. */
            const float8 wanted = rate * PHASE / (2 * DAMPING + PHASE) * float8_max(-gap, float8_all(0));
            const float8 slowed = own->fastest / float8_max(wanted, own->fastest + 1e-30F),
                         spring = own->points[k].spring;
            speeds[k] -= slowed * wanted;
            strength[k] = float8_select(gap < 0, spring / (spring + slowed), strength[k]);
        }
        before[k] = own->points[k].impulse;
    }
#pragma GCC unroll 8
    for (uint32_t turn = 0; turn < INNER_PASSES * points - 1; turn++) {
        const uint32_t k = turn < points ? turn : 2 * points - 2 - turn;
        point *at = &own->points[k];
        const float8 impulse = float8_max(strength[k] * (at->impulse - at->mass * speeds[k]), float8_all(0));
#pragma GCC unroll 4
        for (uint32_t j = 0; j < points; j++)
            speeds[j] += at->coupling[j] * (impulse - at->impulse);
        at->impulse = impulse;
    }
#pragma GCC unroll 4
    for (uint32_t k = 0; k < points; k++) {
        before[k] = own->points[k].impulse - before[k];
        sum += own->points[k].impulse;
    }
    apply_normal(own, sides, before, points);
    return sum;
}

LANES_INLINE void solve_friction(pack *own, pair3x8 sides[2], float8 pressing, uint32_t points)
{
    const pair3x8 motion = relative(own, sides);
    const float8 twisting = points > 1 ? own->radius * vec3x8_dot(motion.high, own->normal) : float8_all(0);
    const vec3x8 slip = vec3x8_madd(motion.low, twisting - vec3x8_dot(motion.low, own->normal), own->normal);
    const vec3x8 trial = vec3x8_madd(own->friction, -own->friction_mass, slip);
    /* In units of the mass, so that the square stays in range for any bodies. */
    const vec3x8 speed = vec3x8_scale(own->points[0].coupling[0], trial);
    const float8 limit = own->mu * pressing * own->points[0].coupling[0], size = float8_sqrt(vec3x8_dot(speed, speed));
    const vec3x8 friction = vec3x8_scale(limit / (float8_max(size, limit) + 1e-35F), trial);
    apply_friction(own, sides, vec3x8_sub(friction, own->friction), points);
    own->friction = friction;
}

LANES_INLINE void solve_pack(const colour_pass *task, pack *own, pass kind, uint32_t points)
{
    const step *work = task->work;
    float8 parts[MAX_POINTS];
    if (kind == RELAX) {
        along_normal(
            own,
            (const pair3x8[]){pair3x8_gather(work->moved, own->body[0]), pair3x8_gather(work->moved, own->body[1])},
            parts, points);
        const float8 turned =
            own->turning ? task->time * task->time / 2 * vec3x8_dot(*own->turning, own->normal) : float8_all(0);
        for (uint32_t k = 0; k < points; k++)
            own->points[k].gap = own->points[k].first_gap + parts[k] - turned;
    }
    pair3x8 sides[2] = {pair3x8_gather(work->velocity, own->body[0]), pair3x8_gather(work->velocity, own->body[1])};
    if (kind == WARM_START) {
        for (uint32_t k = 0; k < points; k++)
            parts[k] = own->points[k].impulse;
        apply_normal(own, sides, parts, points);
        apply_friction(own, sides, own->friction, points);
    } else {
        /* The arms stay as they were, so what turning has since done to the relative velocity is set aside. */
        if (own->turning)
            sides[1].low = vec3x8_madd(sides[1].low, float8_all(-task->time), *own->turning);
        solve_friction(own, sides, solve_normal(own, sides, kind, (float)(1 / work->of.h), points), points);
        if (own->turning)
            sides[1].low = vec3x8_madd(sides[1].low, float8_all(task->time), *own->turning);
    }
    pair3x8_scatter(work->velocity, own->body[0], own->moves[0], sides[0]);
    pair3x8_scatter(work->velocity, own->body[1], own->moves[1], sides[1]);
    if (kind >= RELAX && task->last) {
        own->friction_total = vec3x8_add(own->friction_total, own->friction);
        for (uint32_t k = 0; k < points; k++)
            own->points[k].total += own->points[k].impulse;
    }
}

LANES_INLINE void solve_packs(const colour_pass *task, size_t begin, size_t end, pass kind)
{
    for (pack *const *own = task->packs + begin; own < task->packs + end; own++)
        if ((*own)->point_count == 1)
            solve_pack(task, *own, kind, 1);
        else if ((*own)->point_count == 2)
            solve_pack(task, *own, kind, 2);
        else
            solve_pack(task, *own, kind, MAX_POINTS);
}

static void solve_range(void *data, size_t begin, size_t end)
{
    const colour_pass *task = data;
    if (task->kind == WARM_START)
        solve_packs(task, begin, end, WARM_START);
    else if (task->kind == PUSH)
        solve_packs(task, begin, end, PUSH);
    else if (task->kind == RELAX)
        solve_packs(task, begin, end, RELAX);
    else
        solve_packs(task, begin, end, IMPACT);
}

void sweep(const step *work, pass kind, bool last)
{
    const float time = (float)work->of.h * ((float)work->done + (kind == PUSH ? 0.5F : kind == RELAX ? 1.0F : 0.0F));
    for (const size_t *start = work->colour_start; start < work->colour_start + work->colour_count; start++)
        abut_parallel_for(start[1] - start[0], TASK_PACKS, solve_range,
                          &(colour_pass){work, work->packs + start[0], kind, last, time});
}
