/* Copies pinned joints into SIMD packs and back. */
#include "pins.h"

/* An impulse that moves a body by less than this part of its lever arm is dropped. Such impulses run ahead of every
 * wave, and would decay into subnormal numbers, on which arithmetic is very slow. */
#define NEGLIGIBLE 1e-10

static const uint32_t every_lane[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

bool fits_pin_pack(const step *st, const joint *jt)
{
    return jt->packable && break_force_of(jt) == 0 && !st->projected[jt->body[0]] && !st->projected[jt->body[1]];
}

static const joint *joint_in(const step *st, const pin_pack *pk, uint32_t lane)
{
    return &st->of.joints[st->pin_order[pk->first + lane]];
}

/* Joints are not in pack order, so this prefetches two fields of those of the next pack, and the solver's copies for
 * the one after. Each field has at most the size of two vectors. */
static void prefetch(const step *st, size_t p, size_t field, size_t other)
{
    for (uint32_t lane = 0; p + 2 < st->pin_count && lane < st->pins[p + 2].lanes; lane++)
        __builtin_prefetch(joint_in(st, &st->pins[p + 2], lane));
    for (uint32_t lane = 0; p + 1 < st->pin_count && lane < st->pins[p + 1].lanes; lane++) {
        const char *of = (const char *)joint_in(st, &st->pins[p + 1], lane)->of;
        __builtin_prefetch(of + field);
        __builtin_prefetch(of + field + 2 * sizeof(abut_vec3) - 1);
        __builtin_prefetch(of + other);
        __builtin_prefetch(of + other + sizeof(abut_vec3) - 1);
    }
}

static void set_angular_row(const step *st, const joint *jt, const abut_joint_row *from, uint32_t number, uint32_t lane,
                            angular_row *to)
{
    const double h = st->of.h;
    const abut_row *given = &from->row;
    const abut_vec3 axis = from->angular[1];
    to->number[lane] = (uint8_t)number;
    to->axis.x[lane] = (float)axis.x;
    to->axis.y[lane] = (float)axis.y;
    to->axis.z[lane] = (float)axis.z;
    to->low[lane] = (float)(h * given->low);
    to->high[lane] = (float)(h * given->high);
    to->impulse[lane] = (float)(h * abut_clamp(jt->of->force[number], given->low, given->high));
    to->error[lane] = (float)given->error;
    to->speed[lane] = (float)given->speed;
    to->hard[lane] = given->stiffness == HUGE_VAL ? -1 : 0;
    if (given->stiffness == HUGE_VAL || given->damping == HUGE_VAL)
        return;
    const float8 sum = st->inverse_inertia[jt->body[0]] + st->inverse_inertia[jt->body[1]];
    const double inverse_mass =
        abut_dot(abut_times(axis, axis), float8_vec(sum, 0)) +
        2 * abut_dot(abut_times(axis, abut_vec(axis.y, axis.z, axis.x)), float8_vec(sum, 1));
    const double compliance =
        1 / (h * (h * given->stiffness * implicit_part(given->stiffness, inverse_mass, h) + given->damping));
    to->compliance[lane] = (float)abut_min(compliance, 1e37);
    to->gain[lane] = (float)(given->stiffness * h * compliance);
}

/* Writes a joint's rows that act, with its locks first. */
static void read_angular_rows(const step *st, const joint *jt, uint32_t lane, angular_part *part)
{
    abut_motion poses[2];
    abut_joint_row rows[ABUT_JOINT_ROWS];
    for (uint32_t side = 0; side < 2; side++)
        poses[side] = abut_joint_pose(jt->of, side);
    kind_of(jt)->evaluate(jt->component->self, jt->index, poses, rows + PIN_ROWS);
    uint32_t locks = 0, others = 0;
    for (uint32_t r = PIN_ROWS; r < jt->row_count; r++) {
        const abut_row *given = &rows[r].row;
        if (given->stiffness == 0 && given->damping == 0) {
            jt->of->force[r] = 0;
            continue;
        }
        const uint32_t place = is_lock(given) && locks < part->locks ? locks++ : part->locks + others++;
        for (; part->count <= place; part->count++)
            memset(&part->rows[part->count], 0, sizeof *part->rows);
        set_angular_row(st, jt, &rows[r], r, lane, &part->rows[place]);
    }
}

/* The arm and the anchor of one side. A body outside the solver's system stands still, and needs no arm. */
LANES_INLINE abut_vec3 anchor_of(const step *st, const joint *jt, uint32_t side, abut_vec3 *arm)
{
    const uint32_t b = jt->body[side];
    if (b == 0) {
        const abut_motion pose = abut_joint_pose(jt->of, side);
        *arm = abut_zero();
        return abut_add(pose.x, abut_rotate(pose.q, jt->of->local[side]));
    }
    *arm = abut_rotate(st->orientation[b], jt->of->local[side]);
    return abut_add(st->position[b], *arm);
}

static void fill_pack(const step *st, pin_pack *pk, pin_error *rest)
{
    float8 arms[LANES] = {0}, errors[LANES] = {0}, reach = {0}; /* each error is followed by the force */
    memset(pk->body, 0, sizeof pk->body);
    pk->moves[0] = pk->moves[1] = 0;
    for (uint32_t lane = 0; lane < pk->lanes; lane++) {
        const joint *jt = joint_in(st, pk, lane);
        abut_vec3 first, second;
        const abut_vec3 error = abut_sub(anchor_of(st, jt, 1, &second), anchor_of(st, jt, 0, &first));
        arms[lane] = float8_of(first, second);
        errors[lane] = float8_of(error, abut_scale(st->of.h, pin_force(jt)));
        reach[lane] = (float)joint_reach(jt);
        for (uint32_t side = 0; side < 2; side++) {
            pk->body[side][lane] = jt->body[side];
            pk->moves[side] |= (uint32_t)st->moves[jt->body[side]] << lane;
        }
        if (!jt->bare)
            read_angular_rows(st, jt, lane, pk->angular);
    }
    const pair3x8 both = pair3x8_gather(arms, every_lane), state = pair3x8_gather(errors, every_lane);
    pk->arm[0] = both.low;
    pk->arm[1] = both.high;
    pk->impulse = state.high;
    *rest = (pin_error){state.low, float8_select(reach > 0, (float)(MAX_OPENING / st->of.self->dt) * reach,
                                                 float8_all((float)ABUT_MAX_LENGTH))};
    for (uint32_t side = 0; side < 2; side++) {
        pk->inverse_mass[side] = vec3x8_gather(st->inverse_mass, pk->body[side], 0).x;
        pk->inverse_inertia[side] = vec3x8_gather(st->inverse_inertia, pk->body[side], 0).x;
        if (pk->angular)
            pk->angular->inverse_inertia[side] = pair3x8_gather(st->inverse_inertia, pk->body[side]);
    }
    const float8 negligible =
        (float)(NEGLIGIBLE / st->of.h) * reach * float8_inverse(pk->inverse_mass[0] + pk->inverse_mass[1]);
    pk->negligible = negligible[0];
    for (uint32_t lane = 1; lane < pk->lanes; lane++)
        pk->negligible = negligible[lane] < pk->negligible ? negligible[lane] : pk->negligible;
}

static void fill_range(void *data, size_t begin, size_t end)
{
    const step *st = data;
    for (size_t p = begin; p < end; p++) {
        prefetch(st, p, offsetof(abut_rigid_joint, local), offsetof(abut_rigid_joint, force));
        fill_pack(st, &st->pins[p], &st->pin_errors[p]);
    }
}

/* NULL if the pack needs none. */
static angular_part *make_angular_part(const step *st, const pin_pack *pk)
{
    bool plain = true;
    uint32_t locks = 0, others = 0;
    for (uint32_t lane = 0; lane < pk->lanes; lane++) {
        const joint *jt = joint_in(st, pk, lane);
        const uint32_t rest = (uint32_t)jt->row_count - PIN_ROWS;
        plain &= jt->plain;
        locks = jt->locks > locks ? jt->locks : locks;
        others = rest > others ? rest : others;
    }
    if (plain)
        return NULL;
    angular_part *part = abut_scratch(sizeof(angular_part) + (locks + others) * sizeof(angular_row), 1);
    part->torque = (vec3x8){0};
    part->locks = locks;
    part->count = locks;
    memset(part->rows, 0, locks * sizeof *part->rows);
    return part;
}

void pins_make(step *st, const uint32_t *chosen, size_t count)
{
    const abut_buckets colours = colour_joints(st, chosen, count, &st->pin_colour_count);
    st->pin_order = colours.members;
    st->pin_start = ABUT_SCRATCH(size_t, st->pin_colour_count + 1);
    st->pins = ABUT_SCRATCH(pin_pack, count / LANES + st->pin_colour_count);
    for (size_t c = 0; c < st->pin_colour_count; c++) {
        st->pin_start[c] = st->pin_count;
        const uint32_t end = colours.start[c + 1];
        for (uint32_t first = colours.start[c]; first < end; first += LANES) {
            pin_pack *pk = &st->pins[st->pin_count++];
            pk->first = first;
            pk->lanes = end - first < LANES ? end - first : LANES;
            pk->angular = st->all_plain ? NULL : make_angular_part(st, pk);
        }
    }
    st->pin_start[st->pin_colour_count] = st->pin_count;
    st->pin_errors = ABUT_SCRATCH(pin_error, st->pin_count);
    abut_parallel_for(st->pin_count, TASK_PINS, fill_range, st);
}

static void store_angular(const step *st, const pin_pack *pk)
{
    const angular_part *part = pk->angular;
    const vec3x8 total = vec3x8_add(part->torque, torque_of(part));
    const double per_step = 1 / st->of.self->dt, per_substep = 1 / st->of.h;
    for (uint32_t lane = 0; lane < pk->lanes; lane++) {
        abut_rigid_joint *of = joint_in(st, pk, lane)->of;
        of->torque = abut_madd(of->torque, per_step,
                               abut_vec((double)total.x[lane], (double)total.y[lane], (double)total.z[lane]));
        for (const angular_row *row = part->rows; row < part->rows + part->count; row++)
            if (row->number[lane] != 0)
                of->force[row->number[lane]] = per_substep * (double)row->impulse[lane];
    }
}

static void store_range(void *data, size_t begin, size_t end)
{
    const step *st = data;
    const double per_step = 1 / st->of.self->dt, per_substep = 1 / st->of.h;
    for (size_t p = begin; p < end; p++) {
        const pin_pack *pk = &st->pins[p];
        float8 impulses[LANES]; /* the total, and the last */
        prefetch(st, p, offsetof(abut_rigid_joint, reaction), offsetof(abut_rigid_joint, force));
        pair3x8_scatter(impulses, every_lane, 0xff,
                        (pair3x8){vec3x8_add(st->pin_errors[p].total, pk->impulse), pk->impulse});
        for (uint32_t lane = 0; lane < pk->lanes; lane++) {
            abut_rigid_joint *of = joint_in(st, pk, lane)->of;
            const abut_vec3 force = abut_scale(per_substep, float8_vec(impulses[lane], 1));
            of->reaction = abut_madd(of->reaction, per_step, float8_vec(impulses[lane], 0));
            memcpy(of->force, &force, sizeof force);
        }
        if (pk->angular)
            store_angular(st, pk);
    }
}

void pins_store(step *st)
{
    abut_parallel_for(st->pin_count, TASK_PINS, store_range, st);
}
