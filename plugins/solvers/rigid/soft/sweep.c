/* Projected Gauss-Seidel on eight manifolds at once. */
#include "soft.h"

enum { TASK_PACKS = 12, TOGETHER = 6, INNER_PASSES = 2 };

typedef struct colour_pass {
    const step *st;
    pack *const *packs;
    pass kind;
    bool last;
    float rate;    /* 1/s: of the sub-steps */
    float opening; /* the part of an overlap that a sub-step opens */
    float time;    /* s since the start of the span, at which the velocities hold */
} colour_pass;

/* The second body's velocity relative to the first: linear at the manifold's centre, and angular. */
LANES_INLINE pair3x8 relative(const pack *pk, const pair3x8 sides[2])
{
    return (pair3x8){vec3x8_sub(vec3x8_add(sides[1].low, vec3x8_cross(sides[1].high, pk->arm[1])),
                                vec3x8_add(sides[0].low, vec3x8_cross(sides[0].high, pk->arm[0]))),
                     vec3x8_sub(sides[1].high, sides[0].high)};
}

LANES_INLINE void apply(const pack *pk, pair3x8 sides[2], vec3x8 impulse, vec3x8 torque, uint32_t points)
{
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++) {
        const float8 sign = float8_all(side ? 1 : -1);
        const vec3x8 moment = vec3x8_cross(pk->arm[side], impulse);
        sides[side].low = add_divided(sides[side].low, vec3x8_scale(sign, impulse), pk, BY_MASS + side);
        sides[side].high =
            add_divided(sides[side].high, vec3x8_scale(sign, points > 1 ? vec3x8_add(moment, torque) : moment), pk,
                        BY_INERTIA + side);
    }
}

LANES_INLINE void apply_friction(const pack *pk, pair3x8 sides[2], vec3x8 friction, uint32_t points)
{
    const float8 twist = vec3x8_dot(friction, pk->normal);
    apply(pk, sides, points > 1 ? vec3x8_madd(friction, -twist, pk->normal) : friction,
          vec3x8_scale(twist * pk->radius, pk->normal), points);
}

LANES_INLINE void apply_normal(const pack *pk, pair3x8 sides[2], const float8 *impulses, uint32_t points)
{
    float8 sum = {0};
    vec3x8 torque = {0};
#pragma GCC unroll 4
    for (uint32_t k = 0; k < points; k++) {
        sum += impulses[k];
        torque = vec3x8_madd(torque, impulses[k], pk->points[k].lever);
    }
    apply(pk, sides, vec3x8_scale(sum, pk->normal), torque, points);
}

/* What a motion adds to each point's gap. */
LANES_INLINE void along_normal(const pack *pk, const pair3x8 sides[2], float8 *parts, uint32_t points)
{
    const pair3x8 motion = relative(pk, sides);
    const float8 common = vec3x8_dot(motion.low, pk->normal);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < points; k++)
        parts[k] = points > 1 ? common + vec3x8_dot(motion.high, pk->points[k].lever) : common;
}

/* Sweeps a manifold's points forwards and back, then applies the changes to the bodies. Returns the total impulse. */
LANES_INLINE float8 solve_normal(pack *pk, pair3x8 sides[2], pass kind, float rate, float opening, uint32_t points)
{
    float8 speeds[MAX_POINTS], before[MAX_POINTS], strength[MAX_POINTS], sum = {0};
    along_normal(pk, sides, speeds, points);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < points; k++) {
        const float8 gap = pk->points[k].gap;
        speeds[k] += kind == IMPACT ? gap : rate * float8_max(gap, float8_all(0));
        strength[k] = float8_all(1);
        if (kind == RELAX) /* a contact that is still open keeps its speed, and may bounce in the next span */
            strength[k] = float8_select((gap > 0) & (pk->points[k].impulse == 0), float8_all(0), strength[k]);
        if (kind == PUSH) { /* A deep overlap gets more damping, so that it opens slowly and yet bears any load. */
            const float8 wanted = rate * opening * float8_max(-gap, float8_all(0));
            const float8 slowed = pk->max_speed / float8_max(wanted, pk->max_speed + 1e-30F),
                         spring = pk->points[k].spring;
            speeds[k] -= slowed * wanted;
            strength[k] = float8_select(gap < 0, spring / (spring + slowed), strength[k]);
        }
        before[k] = pk->points[k].impulse;
    }
#pragma GCC unroll 8
    for (uint32_t visit = 0; visit < INNER_PASSES * points - 1; visit++) {
        const uint32_t k = visit < points ? visit : 2 * points - 2 - visit;
        point *pt = &pk->points[k];
        const float8 impulse = float8_max(strength[k] * (pt->impulse - pt->mass * speeds[k]), float8_all(0));
#pragma GCC unroll 4
        for (uint32_t j = 0; j < points; j++)
            speeds[j] += pt->coupling[j] * (impulse - pt->impulse);
        pt->impulse = impulse;
    }
#pragma GCC unroll 4
    for (uint32_t k = 0; k < points; k++) {
        before[k] = pk->points[k].impulse - before[k];
        sum += pk->points[k].impulse;
    }
    apply_normal(pk, sides, before, points);
    return sum;
}

LANES_INLINE void solve_friction(pack *pk, pair3x8 sides[2], float8 pressing, uint32_t points)
{
    pair3x8 motion = relative(pk, sides);
    if (pk->slip)
        motion.low = vec3x8_add(motion.low, *pk->slip);
    const float8 twisting = points > 1 ? pk->radius * vec3x8_dot(motion.high, pk->normal) : float8_all(0);
    const vec3x8 slip = vec3x8_madd(motion.low, twisting - vec3x8_dot(motion.low, pk->normal), pk->normal);
    const vec3x8 trial = vec3x8_madd(pk->friction, -pk->friction_mass, slip);
    /* In units of the mass, so that the square stays in range for any bodies. */
    const vec3x8 speed = vec3x8_scale(pk->points[0].coupling[0], trial);
    const float8 limit = pk->mu * pressing * pk->points[0].coupling[0], size = float8_sqrt(vec3x8_dot(speed, speed));
    const vec3x8 friction = vec3x8_scale(limit / (float8_max(size, limit) + 1e-35F), trial);
    apply_friction(pk, sides, vec3x8_sub(friction, pk->friction), points);
    pk->friction = friction;
}

/* A pack while it is solved. */
typedef struct visit {
    pair3x8 sides[2];
    float8 pressing;
} visit;

typedef enum stage { FOLLOW, NORMAL, FRICTION } stage;

/* Sets the gaps from how far the bodies have moved. */
LANES_INLINE void follow(const colour_pass *task, pack *pk, uint32_t points)
{
    const float8 *moved = task->st->moved;
    float8 parts[MAX_POINTS];
    along_normal(pk, (const pair3x8[]){pair3x8_gather(moved, pk->body[0]), pair3x8_gather(moved, pk->body[1])}, parts,
                 points);
    const float8 turned =
        pk->turning ? task->time * task->time / 2 * vec3x8_dot(*pk->turning, pk->normal) : float8_all(0);
    for (uint32_t k = 0; k < points; k++)
        pk->points[k].gap = pk->points[k].first_gap + parts[k] - turned;
}

/* The arms stay fixed, so the common rotation's effect on the relative velocity is set aside meanwhile. */
LANES_INLINE void run_stage(const colour_pass *task, pack *pk, visit *at, pass kind, stage part, uint32_t points)
{
    pair3x8 *sides = at->sides;
    if (part == FOLLOW) {
        follow(task, pk, points);
    } else if (kind == WARM_START && part == NORMAL) {
        float8 impulses[MAX_POINTS];
        for (uint32_t k = 0; k < points; k++)
            impulses[k] = pk->points[k].impulse;
        apply_normal(pk, sides, impulses, points);
    } else if (kind == WARM_START) {
        apply_friction(pk, sides, pk->friction, points);
    } else if (part == NORMAL) {
        if (pk->turning)
            sides[1].low = vec3x8_madd(sides[1].low, float8_all(-task->time), *pk->turning);
        at->pressing = solve_normal(pk, sides, kind, task->rate, task->opening, points);
    } else {
        solve_friction(pk, sides, at->pressing, points);
        if (pk->turning)
            sides[1].low = vec3x8_madd(sides[1].low, float8_all(task->time), *pk->turning);
        if (kind < RELAX || !task->last)
            return;
        pk->friction_total = vec3x8_add(pk->friction_total, pk->friction);
        for (uint32_t k = 0; k < points; k++)
            pk->points[k].total += pk->points[k].impulse;
    }
}

/* A large group does not fit in the cache. A later pack is fetched in two halves, the second by what the first says. */
LANES_INLINE void prefetch(const pack *pk, stage part)
{
    if (part == NORMAL) {
#pragma GCC unroll 16
        for (size_t byte = 0; byte < offsetof(pack, friction_total); byte += 64)
            __builtin_prefetch((const char *)pk + byte);
        return;
    }
    for (uint32_t divisor = BY_INERTIA; divisor < DIVISORS; divisor++)
        for (size_t byte = 0; byte < sizeof(pair3x8) && pk->tensors[divisor]; byte += 64)
            __builtin_prefetch((const char *)pk->tensors[divisor] + byte);
    for (size_t byte = 0; byte < (pk->point_count == 1 ? 192 : pk->point_count * sizeof(point)); byte += 64)
        __builtin_prefetch((const char *)pk->points + byte);
}

LANES_INLINE void run_on_all(const colour_pass *task, pack *const *packs, visit *visits, size_t count, pass kind,
                             stage part)
{
    for (size_t k = 0; k < count; k++) {
        if (part != FOLLOW && packs + k + TOGETHER < task->st->packs + task->st->pack_count)
            prefetch(packs[k + TOGETHER], part);
        if (packs[k]->point_count == 1)
            run_stage(task, packs[k], &visits[k], kind, part, 1);
        else if (packs[k]->point_count == 2)
            run_stage(task, packs[k], &visits[k], kind, part, 2);
        else
            run_stage(task, packs[k], &visits[k], kind, part, MAX_POINTS);
    }
}

/* Solving a pack is one long chain of operations that wait for each other. So a few packs go through each stage in
 * turn, which lets the processor overlap them. */
LANES_INLINE void solve_packs(const colour_pass *task, size_t begin, size_t end, pass kind)
{
    float8 *velocity = task->st->velocity;
    for (; begin < end; begin += TOGETHER) {
        pack *const *packs = task->packs + begin;
        const size_t count = end - begin < TOGETHER ? end - begin : TOGETHER;
        visit visits[TOGETHER];
        if (kind == RELAX)
            run_on_all(task, packs, visits, count, kind, FOLLOW);
        for (size_t k = 0; k < count; k++)
#pragma GCC unroll 2
            for (uint32_t side = 0; side < 2; side++)
                visits[k].sides[side] = pair3x8_gather(velocity, packs[k]->body[side]);
        run_on_all(task, packs, visits, count, kind, NORMAL);
        run_on_all(task, packs, visits, count, kind, FRICTION);
        for (size_t k = 0; k < count; k++)
#pragma GCC unroll 2
            for (uint32_t side = 0; side < 2; side++)
                pair3x8_scatter(velocity, packs[k]->body[side], packs[k]->moves[side], visits[k].sides[side]);
    }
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

void sweep(const step *st, pass kind, bool last)
{
    const float time = (float)st->of.h * ((float)st->done + (kind == PUSH ? 0.5F : kind == RELAX ? 1.0F : 0.0F));
    const float phase = phase_of(&st->of);
    for (const size_t *start = st->colour_start; start < st->colour_start + st->colour_count; start++)
        abut_parallel_for(start[1] - start[0], TASK_PACKS, solve_range,
                          &(colour_pass){st, st->packs + start[0], kind, last, (float)(1 / st->of.h),
                                         phase / (2 * DAMPING + phase), time});
}
