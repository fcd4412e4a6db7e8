/* Ball joints with nothing else to them, eight at once. These are the same rows as joints.c would solve, but the lever
 * arms and the errors follow the bodies within the span, so the states need no visit in between. */
#include "soft.h"

enum { TASK_PACKS = 32 };

/* An impulse that moves a body by less than this part of its lever arm is dropped. Such impulses run ahead of every
 * wave, and would decay into subnormal numbers, on which arithmetic is very slow. */
#define NEGLIGIBLE 1e-10

/* Eight pins that share no body that can move, one to a lane. Impulses are those on the second body. */
struct pin_pack {
    uint32_t body[2][LANES];
    uint32_t moves[2]; /* a bit for each lane */
    const joint *joints[LANES];
    uint32_t lanes;
    float8 inverse_mass[2], inverse_inertia[2];
    vec3x8 arm[2];
    vec3x8 error;  /* m: from the first anchor to the second */
    vec3x8 target; /* m/s: the relative velocity that offsets the arms' arcs */
    pair3x8 mass;  /* the inverse of the rows' 3x3 inverse mass */
    vec3x8 impulse, total;
    float8 negligible; /* N s */
    float8 max_speed;  /* m/s, at which an error opens */
};

typedef struct pin_pass {
    const step *st;
    pin_pack *packs;
    pass kind;
    bool begins; /* it is the first of a sub-step */
} pin_pass;

bool is_plain_pin(const span *of, const joint *jt)
{
    bool plain = jt->bare && break_force_of(jt) == 0;
    for (uint32_t b = 0; b < 2 && plain; b++) {
        const body *rb = &of->bodies[jt->body[b]];
        plain = !rb->moves || (rb->round && rb->state->rigid && !rb->state->solver.projection_of);
    }
    return plain;
}

static void set_lane(vec3x8 *v, uint32_t lane, abut_vec3 value)
{
    v->x[lane] = (float)value.x;
    v->y[lane] = (float)value.y;
    v->z[lane] = (float)value.z;
}

static abut_vec3 lane_of(const vec3x8 *v, uint32_t lane)
{
    return abut_vec((double)v->x[lane], (double)v->y[lane], (double)v->z[lane]);
}

static void fill_range(void *data, size_t begin, size_t end)
{
    const step *st = data;
    for (pin_pack *pk = st->pins + begin; pk < st->pins + end; pk++)
        for (uint32_t lane = 0; lane < pk->lanes; lane++) {
            const abut_rigid_joint *of = pk->joints[lane]->of;
            abut_vec3 anchors[2];
            for (uint32_t side = 0; side < 2; side++) {
                const uint32_t b = pk->body[side][lane] = pk->joints[lane]->body[side];
                const abut_motion pose = abut_joint_pose(of, side);
                const abut_vec3 arm = abut_rotate(pose.q, of->local[side]);
                anchors[side] = abut_add(pose.x, arm);
                set_lane(&pk->arm[side], lane, b == 0 ? abut_zero() : arm);
                pk->moves[side] |= (uint32_t)st->moves[b] << lane;
                pk->inverse_mass[side][lane] = st->inverse_mass[b][0];
                pk->inverse_inertia[side][lane] = st->inverse_inertia[b][0];
            }
            const double reach = joint_reach(pk->joints[lane]);
            pk->max_speed[lane] = (float)(reach > 0 ? MAX_OPENING * reach / st->of.self->dt : ABUT_MAX_LENGTH);
            pk->negligible[lane] = (float)(NEGLIGIBLE * reach / st->of.h) /
                                   (pk->inverse_mass[0][lane] + pk->inverse_mass[1][lane] + 1e-35F);
            set_lane(&pk->error, lane, abut_sub(anchors[1], anchors[0]));
            set_lane(&pk->impulse, lane, abut_scale(st->of.h, abut_vec(of->force[0], of->force[1], of->force[2])));
        }
}

void pins_make(step *st, const uint32_t *chosen, size_t count)
{
    const abut_buckets colours = colour_joints(st, chosen, count, &st->pin_colour_count);
    st->pin_start = ABUT_SCRATCH(size_t, st->pin_colour_count + 1);
    st->pins = ABUT_SCRATCH_ZEROED(pin_pack, count / LANES + st->pin_colour_count);
    for (size_t c = 0; c < st->pin_colour_count; c++) {
        st->pin_start[c] = st->pin_count;
        for (uint32_t k = colours.start[c]; k < colours.start[c + 1]; k++) {
            st->pin_count += (k - colours.start[c]) % LANES == 0;
            pin_pack *pk = &st->pins[st->pin_count - 1];
            pk->joints[pk->lanes++] = &st->of.joints[colours.members[k]];
        }
    }
    st->pin_start[st->pin_colour_count] = st->pin_count;
    abut_parallel_for(st->pin_count, TASK_PACKS, fill_range, st);
}

/* Inverts the inverse mass, in units of the bodies' inverse masses so that single precision has the range. */
LANES_INLINE pair3x8 mass_of(const pin_pack *pk)
{
    const float8 unit = float8_inverse(pk->inverse_mass[0] + pk->inverse_mass[1]);
    float8 xx = float8_all(1), yy = xx, zz = xx, xy = {0}, yz = {0}, zx = {0};
    for (uint32_t side = 0; side < 2; side++) {
        const vec3x8 r = pk->arm[side], s = vec3x8_scale(unit * pk->inverse_inertia[side], r);
        xx += s.y * r.y + s.z * r.z;
        yy += s.z * r.z + s.x * r.x;
        zz += s.x * r.x + s.y * r.y;
        xy -= s.x * r.y;
        yz -= s.y * r.z;
        zx -= s.z * r.x;
    }
    const vec3x8 diagonal = {yy * zz - yz * yz, zz * xx - zx * zx, xx * yy - xy * xy},
                 off = {yz * zx - xy * zz, zx * xy - yz * xx, xy * yz - zx * yy};
    const float8 factor = unit * float8_inverse(xx * diagonal.x + xy * off.x + zx * off.z);
    return (pair3x8){vec3x8_scale(factor, diagonal), vec3x8_scale(factor, off)};
}

LANES_INLINE void apply(const pin_pack *pk, pair3x8 sides[2], vec3x8 impulse)
{
    for (uint32_t side = 0; side < 2; side++) {
        const float sign = side ? 1 : -1;
        sides[side].low = vec3x8_madd(sides[side].low, sign * pk->inverse_mass[side], impulse);
        sides[side].high =
            vec3x8_madd(sides[side].high, sign * pk->inverse_inertia[side], vec3x8_cross(pk->arm[side], impulse));
    }
}

LANES_INLINE float8 unless_below(float8 value, float8 size)
{
    return float8_select((value > size) | (value < -size), value, float8_all(0));
}

LANES_INLINE void solve(pin_pack *pk, pair3x8 sides[2], vec3x8 wanted, float8 strength)
{
    const vec3x8 rate = vec3x8_sub(vec3x8_add(sides[1].low, vec3x8_cross(sides[1].high, pk->arm[1])),
                                   vec3x8_add(sides[0].low, vec3x8_cross(sides[0].high, pk->arm[0])));
    const vec3x8 trial = vec3x8_scale(strength, vec3x8_add_product(pk->impulse, &pk->mass, vec3x8_sub(wanted, rate)));
    const vec3x8 impulse = {unless_below(trial.x, pk->negligible), unless_below(trial.y, pk->negligible),
                            unless_below(trial.z, pk->negligible)};
    apply(pk, sides, vec3x8_sub(impulse, pk->impulse));
    pk->impulse = impulse;
}

LANES_INLINE void push(const step *st, pin_pack *pk, pair3x8 sides[2])
{
    const vec3x8 opening = vec3x8_scale(float8_all(-JOINT_OPENING / (float)st->of.h), pk->error);
    const float8 fastest = float8_max(float8_max(float8_max(opening.x, -opening.x), float8_max(opening.y, -opening.y)),
                                      float8_max(opening.z, -opening.z));
    const float8 slowed = pk->max_speed / float8_max(fastest, pk->max_speed + 1e-30F);
    solve(pk, sides, vec3x8_madd(pk->target, slowed, opening), JOINT_SPRING / (JOINT_SPRING + slowed));
}

/* Follows the bodies through the sub-step in which they have just moved at the velocities in `st->drift`. The warm
 * start holds the impulse's torque on the old arms, so the difference is added. */
LANES_INLINE void follow(const step *st, pin_pack *pk, pair3x8 sides[2])
{
    const float8 h = float8_all((float)st->of.h);
    for (uint32_t side = 0; side < 2; side++) {
        const float sign = side ? 1 : -1;
        const pair3x8 drift = pair3x8_gather(st->drift, pk->body[side]);
        const vec3x8 angle = vec3x8_scale(h, drift.high), first = vec3x8_cross(angle, pk->arm[side]);
        const float8 square = vec3x8_dot(angle, angle);
        const vec3x8 shift =
            vec3x8_madd(vec3x8_scale(1 - square / 6, first), 0.5F - square / 24, vec3x8_cross(angle, first));
        pk->arm[side] = vec3x8_add(pk->arm[side], shift);
        pk->error = vec3x8_madd(pk->error, float8_all(sign), vec3x8_madd(shift, h, drift.low));
        sides[side].high =
            vec3x8_madd(sides[side].high, sign * pk->inverse_inertia[side], vec3x8_cross(shift, pk->impulse));
    }
}

LANES_INLINE void aim(const step *st, pin_pack *pk)
{
    pk->mass = mass_of(pk);
    pk->target = (vec3x8){0};
    for (uint32_t side = 0; side < 2; side++) {
        const vec3x8 spin = vec3x8_gather(st->drift, pk->body[side], 1);
        pk->target = vec3x8_madd(pk->target, float8_all((side ? -0.5F : 0.5F) * (float)st->of.h),
                                 vec3x8_cross(spin, vec3x8_cross(spin, pk->arm[side])));
    }
}

LANES_INLINE void run_packs(const pin_pass *task, size_t begin, size_t end, pass kind)
{
    const step *st = task->st;
    for (pin_pack *pk = task->packs + begin; pk < task->packs + end; pk++) {
        pair3x8 sides[2] = {pair3x8_gather(st->velocity, pk->body[0]), pair3x8_gather(st->velocity, pk->body[1])};
        if (kind == WARM_START) {
            apply(pk, sides, pk->impulse);
        } else if (kind == PUSH) {
            if (task->begins && st->done > 0) {
                follow(st, pk, sides);
                pk->total = vec3x8_add(pk->total, pk->impulse);
            }
            if (task->begins)
                aim(st, pk);
            push(st, pk, sides);
        } else {
            solve(pk, sides, pk->target, float8_all(1));
        }
        pair3x8_scatter(st->velocity, pk->body[0], pk->moves[0], sides[0]);
        pair3x8_scatter(st->velocity, pk->body[1], pk->moves[1], sides[1]);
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
        abut_parallel_for(start[1] - start[0], TASK_PACKS, run_range,
                          &(pin_pass){st, st->pins + start[0], kind, begins});
}

static void store_range(void *data, size_t begin, size_t end)
{
    const step *st = data;
    for (const pin_pack *pk = st->pins + begin; pk < st->pins + end; pk++)
        for (uint32_t lane = 0; lane < pk->lanes; lane++) {
            abut_rigid_joint *of = pk->joints[lane]->of;
            const abut_vec3 impulse = lane_of(&pk->impulse, lane), force = abut_scale(1 / st->of.h, impulse);
            of->reaction = abut_madd(of->reaction, 1 / st->of.self->dt, abut_add(lane_of(&pk->total, lane), impulse));
            memcpy(of->force, &force, sizeof force);
        }
}

void pins_store(step *st)
{
    abut_parallel_for(st->pin_count, TASK_PACKS, store_range, st);
}
