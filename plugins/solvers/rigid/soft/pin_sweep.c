/* Block Gauss-Seidel on eight pinned joints at once. The pin and then the locks are eliminated as in a Cholesky
 * factorisation. So they are solved together, and a limit or a drive feels the inertia about the joint. */
#include "pins.h"

/* A row gets no impulse if the bodies' freedom along it is below this part of what it would be without the joint. */
#define LOCKED 1e-6F

/* In radians: how far a joint may turn before its rows are evaluated anew. The normal of a cone changes quickly. */
#define MAX_DRIFT 0.05F

typedef struct pin_pass {
    const step *st;
    size_t first; /* of its colour's packs */
    pass kind;
    bool begins; /* it is the first of a sub-step */
} pin_pass;

LANES_INLINE factors factorise(pair3x8 m)
{
    const float8 tiny = float8_all(1e-35F), x = 1 / float8_max(m.low.x, tiny), yx = m.high.x * x, zx = m.high.z * x;
    const float8 y = 1 / float8_max(m.low.y - yx * m.high.x, tiny), rest = m.high.y - zx * m.high.x, zy = rest * y;
    return (factors){{x, y, 1 / float8_max(m.low.z - zx * m.high.z - zy * rest, tiny)}, yx, zx, zy};
}

LANES_INLINE vec3x8 divided(vec3x8 v, const factors *by)
{
    const float8 second = v.y - by->yx * v.x, z = (v.z - by->zx * v.x - by->zy * second) * by->inverse.z;
    const float8 y = second * by->inverse.y - by->zy * z;
    return (vec3x8){v.x * by->inverse.x - by->yx * y - by->zx * z, y, z};
}

/* m + s v v^T */
LANES_INLINE pair3x8 add_outer(pair3x8 m, float8 s, vec3x8 v)
{
    const vec3x8 scaled = vec3x8_scale(s, v);
    return (pair3x8){{m.low.x + scaled.x * v.x, m.low.y + scaled.y * v.y, m.low.z + scaled.z * v.z},
                     {m.high.x + scaled.x * v.y, m.high.y + scaled.y * v.z, m.high.z + scaled.z * v.x}};
}

/* The velocity of one side's anchor that a unit torque about x, y and z causes. */
LANES_INLINE void anchor_responses(const pin_pack *pk, uint32_t side, vec3x8 by[3])
{
    const pair3x8 *m = &pk->angular->inverse_inertia[side];
    by[0] = vec3x8_cross((vec3x8){m->low.x, m->high.x, m->high.z}, pk->arm[side]);
    by[1] = vec3x8_cross((vec3x8){m->high.x, m->low.y, m->high.y}, pk->arm[side]);
    by[2] = vec3x8_cross((vec3x8){m->high.z, m->high.y, m->low.z}, pk->arm[side]);
}

/* The inverse mass of the pin's three rows. */
LANES_INLINE pair3x8 pin_inverse_mass(const pin_pack *pk, bool plain)
{
    const float8 diagonal = pk->inverse_mass[0] + pk->inverse_mass[1];
    pair3x8 m = {{diagonal, diagonal, diagonal}};
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++) {
        const vec3x8 r = pk->arm[side];
        if (plain) {
            const vec3x8 s = vec3x8_scale(pk->inverse_inertia[side], r);
            m.low = vec3x8_add(m.low, (vec3x8){s.y * r.y + s.z * r.z, s.z * r.z + s.x * r.x, s.x * r.x + s.y * r.y});
            m.high = vec3x8_sub(m.high, (vec3x8){s.x * r.y, s.y * r.z, s.z * r.x});
            continue;
        }
        vec3x8 by[3];
        anchor_responses(pk, side, by);
        m.low = vec3x8_add(m.low, (vec3x8){r.z * by[1].x - r.y * by[2].x, r.x * by[2].y - r.z * by[0].y,
                                           r.y * by[0].z - r.x * by[1].z});
        m.high = vec3x8_add(m.high, (vec3x8){r.z * by[1].y - r.y * by[2].y, r.x * by[2].z - r.z * by[0].z,
                                             r.y * by[0].x - r.x * by[1].x});
    }
    return m;
}

LANES_INLINE void apply_torque(const pin_pack *pk, pair3x8 sides[2], uint32_t side, vec3x8 torque, bool plain)
{
    const vec3x8 own = side ? torque : vec3x8_sub((vec3x8){0}, torque);
    sides[side].high = plain ? vec3x8_madd(sides[side].high, pk->inverse_inertia[side], own)
                             : vec3x8_add_product(sides[side].high, &pk->angular->inverse_inertia[side], own);
}

LANES_INLINE void apply(const pin_pack *pk, pair3x8 sides[2], vec3x8 impulse, vec3x8 torque, bool plain)
{
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++) {
        const vec3x8 moment = vec3x8_cross(pk->arm[side], impulse);
        sides[side].low = vec3x8_madd(sides[side].low, (side ? 1.0F : -1.0F) * pk->inverse_mass[side], impulse);
        apply_torque(pk, sides, side, plain ? moment : vec3x8_add(moment, torque), plain);
    }
}

/* The speed along its axis that a row asks for. */
LANES_INLINE float8 wanted_by(const angular_row *row, pass kind)
{
    const float8 push =
        kind == PUSH ? row->push : float8_select(row->open & (row->impulse == 0), row->push, float8_all(0));
    return row->target + push - row->compliance * row->impulse;
}

/* Solves the angular rows, given the relative spin once the pin holds. Returns the change of their torque. */
LANES_INLINE vec3x8 solve_angular(angular_part *part, vec3x8 spin, pass kind)
{
    float8 increments[MAX_LOCKS];
    for (uint32_t r = 0; r < part->locks; r++) {
        increments[r] = part->rows[r].mass * (wanted_by(&part->rows[r], kind) - vec3x8_dot(part->rows[r].axis, spin));
        spin = vec3x8_madd(spin, increments[r], part->rows[r].response);
    }
    vec3x8 torque = {0};
    for (angular_row *row = part->rows + part->locks; row < part->rows + part->count; row++) {
        /* Each row waits for the spin that the last one leaves, so as little as possible depends on that. */
        const float8 strength = kind == PUSH ? row->strength : float8_all(1),
                     at_rest = strength * (row->impulse + row->mass * wanted_by(row, kind));
        const float8 impulse =
            float8_clamp(at_rest - strength * row->mass * vec3x8_dot(row->axis, spin), row->low, row->high);
        spin = vec3x8_madd(spin, impulse - row->impulse, row->response);
        torque = vec3x8_madd(torque, impulse - row->impulse, row->axis);
        row->impulse = impulse;
    }
    for (uint32_t r = part->locks; r-- > 0;) {
        angular_row *row = &part->rows[r];
        const float8 trial = row->impulse + increments[r] - row->mass * vec3x8_dot(row->response, torque);
        const float8 impulse = kind == PUSH ? row->strength * trial : trial;
        torque = vec3x8_madd(torque, impulse - row->impulse, row->axis);
        row->impulse = impulse;
    }
    return torque;
}

LANES_INLINE float8 magnitude(float8 value)
{
    return (float8)((mask8)value & INT32_MAX);
}

LANES_INLINE float8 unless_below(float8 value, float size)
{
    return (float8)((mask8)value & (magnitude(value) > size));
}

LANES_INLINE void solve(pin_pack *pk, pair3x8 sides[2], vec3x8 wanted, float8 strength, pass kind, bool plain)
{
    const vec3x8 lack =
        vec3x8_sub(wanted, vec3x8_sub(vec3x8_add(sides[1].low, vec3x8_cross(sides[1].high, pk->arm[1])),
                                      vec3x8_add(sides[0].low, vec3x8_cross(sides[0].high, pk->arm[0]))));
    vec3x8 trial = vec3x8_add(pk->impulse, divided(lack, &pk->mass)), torque = {0};
    if (!plain && pk->angular->count > 0) {
        const vec3x8 *by = pk->angular->coupling;
        const vec3x8 turned = {vec3x8_dot(by[0], lack), vec3x8_dot(by[1], lack), vec3x8_dot(by[2], lack)};
        torque = solve_angular(pk->angular, vec3x8_add(vec3x8_sub(sides[1].high, sides[0].high), turned), kind);
        trial = vec3x8_madd(vec3x8_madd(vec3x8_madd(trial, -torque.x, by[0]), -torque.y, by[1]), -torque.z, by[2]);
    }
    trial = kind == PUSH ? vec3x8_scale(strength, trial) : trial;
    const vec3x8 impulse = {unless_below(trial.x, pk->negligible), unless_below(trial.y, pk->negligible),
                            unless_below(trial.z, pk->negligible)};
    apply(pk, sides, vec3x8_sub(impulse, pk->impulse), torque, plain);
    pk->impulse = impulse;
}

/* The fraction of a speed at which an error may open. */
LANES_INLINE float8 slowing(float8 speed, float8 max_speed)
{
    return max_speed / float8_max(speed, max_speed + 1e-30F);
}

LANES_INLINE void push(const step *st, pin_pack *pk, const pin_error *rest, pair3x8 sides[2], bool plain)
{
    const vec3x8 opening = vec3x8_scale(float8_all(-JOINT_OPENING / (float)st->of.h), rest->error);
    const float8 slowed = slowing(
        float8_max(float8_max(magnitude(opening.x), magnitude(opening.y)), magnitude(opening.z)), rest->max_speed);
    solve(pk, sides, vec3x8_madd(pk->target, slowed, opening), JOINT_SPRING / (JOINT_SPRING + slowed), PUSH, plain);
}

/* How a vector changes when it turns by a small rotation vector. */
LANES_INLINE vec3x8 shift_of(vec3x8 v, vec3x8 angle)
{
    const float8 square = vec3x8_dot(angle, angle);
    const vec3x8 first = vec3x8_cross(angle, v);
    return vec3x8_madd(vec3x8_scale(1 - square * (1.0F / 6), first), 0.5F - square * (1.0F / 24),
                       vec3x8_cross(angle, first));
}

/* The axes turn with the first body. So in a sub-step their errors grow as if the relative spin had this added. */
LANES_INLINE vec3x8 bend_of(const pair3x8 drift[2], float h)
{
    return vec3x8_scale(float8_all(h / 2), vec3x8_cross(drift[1].high, drift[0].high));
}

/* Returns the change of the rows' torque. */
LANES_INLINE vec3x8 follow_angular(const step *st, const pin_pack *pk, const pair3x8 drift[2])
{
    angular_part *part = pk->angular;
    const float h = (float)st->of.h;
    const vec3x8 angle = vec3x8_scale(float8_all(h), drift[0].high), torque = torque_of(part),
                 turn = vec3x8_scale(float8_all(h),
                                     vec3x8_add(vec3x8_sub(drift[1].high, drift[0].high), bend_of(drift, h)));
    for (angular_row *row = part->rows; row < part->rows + part->count; row++) {
        row->error += vec3x8_dot(row->axis, turn);
        row->axis = vec3x8_add(row->axis, shift_of(row->axis, angle));
    }
    part->torque = vec3x8_add(part->torque, torque);
    part->turned = vec3x8_add(part->turned, turn);
    const mask8 stale = part->curved & (vec3x8_dot(part->turned, part->turned) > MAX_DRIFT * MAX_DRIFT);
    if (!mask8_any(stale))
        return shift_of(torque, angle);
    pin_pack_refresh(st, pk, &stale);
    return vec3x8_sub(torque_of(part), torque);
}

/* Follows the bodies through the sub-step in which they have just moved at the velocities `drift`. The warm start holds
 * the torques on the old arms and axes, so this gives the difference for each side. */
LANES_INLINE void follow(const step *st, size_t p, const pair3x8 drift[2], bool plain, vec3x8 torques[2])
{
    pin_pack *pk = &st->pins[p];
    pin_error *rest = &st->pin_errors[p];
    const float h = (float)st->of.h;
    const vec3x8 torque = plain ? (vec3x8){0} : follow_angular(st, pk, drift);
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++) {
        const vec3x8 shift = shift_of(pk->arm[side], vec3x8_scale(float8_all(h), drift[side].high)),
                     moment = vec3x8_cross(shift, pk->impulse);
        pk->arm[side] = vec3x8_add(pk->arm[side], shift);
        rest->error =
            vec3x8_madd(rest->error, float8_all(side ? 1 : -1), vec3x8_madd(shift, float8_all(h), drift[side].low));
        torques[side] = plain ? moment : vec3x8_add(moment, torque);
    }
    rest->total = vec3x8_add(rest->total, pk->impulse);
}

/* Sets the pack's `coupling`. Returns the relative spin that a torque causes while the pin holds, given that for free
 * bodies. */
LANES_INLINE pair3x8 eliminate_pin(const pin_pack *pk, pair3x8 free)
{
    vec3x8 by[3], other[3], *coupling = pk->angular->coupling;
    anchor_responses(pk, 0, by);
    anchor_responses(pk, 1, other);
    for (uint32_t k = 0; k < 3; k++) {
        by[k] = vec3x8_add(by[k], other[k]);
        coupling[k] = divided(by[k], &pk->mass);
    }
    return (pair3x8){vec3x8_sub(free.low, (vec3x8){vec3x8_dot(by[0], coupling[0]), vec3x8_dot(by[1], coupling[1]),
                                                   vec3x8_dot(by[2], coupling[2])}),
                     vec3x8_sub(free.high, (vec3x8){vec3x8_dot(by[0], coupling[1]), vec3x8_dot(by[1], coupling[2]),
                                                    vec3x8_dot(by[2], coupling[0])})};
}

LANES_INLINE void aim_angular(const step *st, const pin_pack *pk, vec3x8 bend)
{
    angular_part *part = pk->angular;
    const pair3x8 *inverse = part->inverse_inertia;
    pair3x8 mobile = eliminate_pin(
        pk, (pair3x8){vec3x8_add(inverse[0].low, inverse[1].low), vec3x8_add(inverse[0].high, inverse[1].high)});
    const float8 least = LOCKED * (mobile.low.x + mobile.low.y + mobile.low.z), none = {0},
                 max_speed = float8_all((float)(MAX_OPENING / st->of.self->dt));
    const float rate = (float)(1 / st->of.h);
    for (uint32_t r = 0; r < part->count; r++) {
        angular_row *row = &part->rows[r];
        row->response = vec3x8_add_product((vec3x8){0}, &mobile, row->axis);
        const float8 pivot = vec3x8_dot(row->axis, row->response) + row->compliance;
        row->mass = float8_select(pivot > least, float8_inverse(pivot), none);
        if (r < part->locks)
            mobile = add_outer(mobile, -row->mass, row->response);
        row->target = row->speed - row->gain * row->error - float8_select(row->hard, vec3x8_dot(row->axis, bend), none);
        const float8 closing = float8_select(row->hard, -rate * row->error, none);
        row->open = ((row->low == 0) & (closing < 0)) | ((row->high == 0) & (closing > 0));
        const float8 slowed =
            float8_select(row->hard & ~row->open, slowing(JOINT_OPENING * magnitude(closing), max_speed), none);
        row->push = closing * float8_select(row->open, float8_all(1), JOINT_OPENING * slowed);
        row->strength = JOINT_SPRING / (JOINT_SPRING + slowed);
    }
}

LANES_INLINE void aim(const step *st, pin_pack *pk, const pair3x8 drift[2], bool plain)
{
    const float h = (float)st->of.h;
    vec3x8 inwards[2];
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++)
        inwards[side] = vec3x8_cross(drift[side].high, vec3x8_cross(drift[side].high, pk->arm[side]));
    pk->target = vec3x8_scale(float8_all(h / 2), vec3x8_sub(inwards[0], inwards[1]));
    pk->mass = factorise(pin_inverse_mass(pk, plain));
    if (!plain && pk->angular->count > 0)
        aim_angular(st, pk, bend_of(drift, h));
}

LANES_INLINE void begin_pack(const step *st, size_t p, bool plain, vec3x8 torques[2])
{
    pin_pack *pk = &st->pins[p];
    const pair3x8 drift[2] = {pair3x8_gather(st->drift, pk->body[0]), pair3x8_gather(st->drift, pk->body[1])};
    if (st->done > 0)
        follow(st, p, drift, plain, torques);
    aim(st, pk, drift, plain);
}

/* `torques` are first applied to the two sides, unless NULL. */
LANES_INLINE void run_pack(const step *st, size_t p, pass kind, bool plain, const vec3x8 *torques)
{
    pin_pack *pk = &st->pins[p];
    pair3x8 sides[2] = {pair3x8_gather(st->velocity, pk->body[0]), pair3x8_gather(st->velocity, pk->body[1])};
    if (torques) {
        apply_torque(pk, sides, 0, torques[0], plain);
        apply_torque(pk, sides, 1, torques[1], plain);
    }
    if (kind == WARM_START)
        apply(pk, sides, pk->impulse, plain ? (vec3x8){0} : torque_of(pk->angular), plain);
    else if (kind == PUSH)
        push(st, pk, &st->pin_errors[p], sides, plain);
    else
        solve(pk, sides, pk->target, float8_all(1), RELAX, plain);
    if ((pk->moves[0] & pk->moves[1]) == ALL_LANES) {
        pair3x8_scatter(st->velocity, pk->body[0], ALL_LANES, sides[0]);
        pair3x8_scatter(st->velocity, pk->body[1], ALL_LANES, sides[1]);
    } else {
        pair3x8_scatter(st->velocity, pk->body[0], pk->moves[0], sides[0]);
        pair3x8_scatter(st->velocity, pk->body[1], pk->moves[1], sides[1]);
    }
}

/* Each pack is begun one turn before it is solved, so that the processor can overlap the two long chains. */
LANES_INLINE void run_packs(const pin_pass *task, size_t begin, size_t end, pass kind)
{
    const step *st = task->st;
    const bool begins = kind == PUSH && task->begins;
    const size_t first = task->first + begin, last = task->first + end;
    vec3x8 torques[2][2];
    for (size_t next = first; next <= last; next++) {
        if (begins && next < last && st->pins[next].angular)
            begin_pack(st, next, false, torques[next % 2]);
        else if (begins && next < last)
            begin_pack(st, next, true, torques[next % 2]);
        if (next == first)
            continue;
        const size_t p = next - 1;
        if (st->pins[p].angular)
            run_pack(st, p, kind, false, begins && st->done > 0 ? torques[p % 2] : NULL);
        else
            run_pack(st, p, kind, true, begins && st->done > 0 ? torques[p % 2] : NULL);
    }
}

static void run_range(void *data, size_t begin, size_t end)
{
    const pin_pass *task = data;
    if (task->kind == WARM_START)
        run_packs(task, begin, end, WARM_START);
    else if (task->kind == PUSH)
        run_packs(task, begin, end, PUSH);
    else
        run_packs(task, begin, end, RELAX);
}

void pins_sweep(const step *st, pass kind, bool begins)
{
    for (const size_t *start = st->pin_start; start < st->pin_start + st->pin_colour_count; start++)
        abut_parallel_for(start[1] - start[0], TASK_PINS, run_range, &(pin_pass){st, start[0], kind, begins});
}
