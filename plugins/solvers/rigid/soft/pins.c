/* Copies pinned joints into SIMD packs and back. */
#include "pins.h"

/* An impulse that moves a body by less than this part of its lever arm is dropped. Such impulses run ahead of every
 * wave, and would decay into subnormal numbers, on which arithmetic is very slow. */
#define NEGLIGIBLE 1e-10

enum { SLICE_PACKS = 128 };

static const uint32_t every_lane[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

static const joint *joint_in(const step *st, const pin_pack *pk, uint32_t lane)
{
    return &st->of.joints[st->pin_order[pk->first + lane]];
}

typedef struct pack_visit {
    const step *st;
    void (*visit)(const step *st, size_t p);
    size_t slices;
} pack_visit;

static void visit_slices(void *data, size_t begin, size_t end)
{
    const pack_visit *job = data;
    const step *st = job->st;
    for (size_t slice = begin; slice < end; slice++)
        for (const size_t *start = st->pin_start; start < st->pin_start + st->pin_colour_count; start++) {
            const size_t count = start[1] - start[0], last = start[0] + count * (slice + 1) / job->slices;
            for (size_t p = start[0] + count * slice / job->slices; p < last; p++)
                job->visit(st, p);
        }
}

/* Each colour has joints from all over the list. So a slice of every colour is taken in turn, while its part of the
 * list is in the cache. */
static void visit_packs(const step *st, void (*visit)(const step *st, size_t p))
{
    const size_t slices = (st->pin_count + SLICE_PACKS - 1) / SLICE_PACKS;
    abut_parallel_for(slices, 1, visit_slices, &(pack_visit){st, visit, slices});
}

/* Joints are not in pack order. So this prefetches `force` and another vector of a later joint, and the solver's copy
 * of one that is later still. */
LANES_INLINE void prefetch(const step *st, size_t place, size_t field)
{
    const size_t ahead = 12;
    if (place + 2 * ahead >= st->pinned_count)
        return;
    const joint *later = &st->of.joints[st->pin_order[place + 2 * ahead]];
    const abut_rigid_joint *of = st->of.joints[st->pin_order[place + ahead]].of;
    __builtin_prefetch(later);
    __builtin_prefetch(later->arm);
    __builtin_prefetch(&of->force[0]);
    __builtin_prefetch(&of->force[PIN_ROWS - 1]);
    __builtin_prefetch((const char *)of + field);
    __builtin_prefetch((const char *)of + field + sizeof(abut_vec3) - 1);
}

static void clear_row(angular_row *row)
{
    row->axis = (vec3x8){0};
    row->impulse = row->low = row->high = row->error = row->speed = row->gain = row->compliance = float8_all(0);
    memset(row->number, 0, sizeof row->number);
}

static void set_geometry(angular_row *to, uint32_t lane, const spin_row *from)
{
    to->axis.x[lane] = from->axis[0];
    to->axis.y[lane] = from->axis[1];
    to->axis.z[lane] = from->axis[2];
    to->error[lane] = from->error;
}

/* Until finish_row, `gain` holds the stiffness, and `compliance` the damping. */
static void set_lane(angular_row *to, uint32_t lane, const spin_row *from, uint32_t number, double force)
{
    to->number[lane] = (uint8_t)number;
    set_geometry(to, lane, from);
    to->impulse[lane] = (float)force;
    to->low[lane] = from->low;
    to->high[lane] = from->high;
    to->speed[lane] = from->speed;
    to->gain[lane] = from->stiffness;
    to->compliance[lane] = from->damping;
}

/* Turns forces into impulses, and a spring and a damper into a compliance, as joint_linearise does. */
static void finish_row(const angular_part *part, angular_row *row, float h)
{
    const float8 stiffness = row->gain, damping = row->compliance, none = {0};
    const vec3x8 response = vec3x8_add_product(vec3x8_add_product((vec3x8){0}, &part->inverse_inertia[0], row->axis),
                                               &part->inverse_inertia[1], row->axis);
    row->hard = stiffness == INFINITY;
    const float8 spring = float8_select(row->hard, none, h * stiffness),
                 implicit = float8_max(1 - 1 / float8_max(spring * vec3x8_dot(row->axis, response) * h, float8_all(1)),
                                       float8_all((float)MIN_IMPLICIT));
    row->compliance =
        float8_select(row->hard, none, 1 / float8_max(h * (implicit * spring + damping), float8_all(1e-35F)));
    row->gain = spring * row->compliance;
    row->impulse = h * float8_clamp(row->impulse, row->low, row->high);
    row->low *= h;
    row->high *= h;
}

/* Writes a joint's rows that act, with its locks first. */
static void read_angular_rows(const step *st, const joint *jt, uint32_t lane, angular_part *part)
{
    const spin_row *given = &st->of.self->spin_rows.at[jt->first_row];
    part->curved[lane] = jt->locks < 2 ? -1 : 0;
    uint32_t locks = 0, others = 0;
    for (uint32_t r = PIN_ROWS; r < jt->row_count; r++, given++) {
        if (given->stiffness == 0 && given->damping == 0) {
            jt->of->force[r] = 0;
            continue;
        }
        const bool lock =
            locks < part->locks && is_lock((double)given->stiffness, (double)given->low, (double)given->high);
        const uint32_t place = lock ? locks++ : part->locks + others++;
        if (place == part->count)
            clear_row(&part->rows[part->count++]);
        set_lane(&part->rows[place], lane, given, r, jt->of->force[r]);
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

static void fill_pack(const step *st, size_t p)
{
    pin_pack *pk = &st->pins[p];
    float8 arms[LANES], errors[LANES], reach = {0}; /* each error is followed by the force */
    memset(pk->body, 0, sizeof pk->body);
    pk->moves[0] = pk->moves[1] = 0;
    for (uint32_t lane = pk->lanes; lane < LANES; lane++)
        arms[lane] = errors[lane] = float8_all(0);
    for (uint32_t lane = 0; lane < pk->lanes; lane++) {
        const joint *jt = joint_in(st, pk, lane);
        prefetch(st, pk->first + lane, offsetof(abut_rigid_joint, local));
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
    st->pin_errors[p] = (pin_error){state.low, float8_select(reach > 0, (float)(MAX_OPENING / st->of.self->dt) * reach,
                                                             float8_all((float)ABUT_MAX_LENGTH))};
    for (uint32_t side = 0; side < 2; side++) {
        pk->inverse_mass[side] = vec3x8_gather(st->inverse_mass, pk->body[side], 0).x;
        pk->inverse_inertia[side] = vec3x8_gather(st->inverse_inertia, pk->body[side], 0).x;
        if (pk->angular)
            pk->angular->inverse_inertia[side] = pair3x8_gather(st->inverse_inertia, pk->body[side]);
    }
    for (uint32_t r = 0; pk->angular && r < pk->angular->count; r++)
        finish_row(pk->angular, &pk->angular->rows[r], (float)st->of.h);
    const float8 negligible =
        (float)(NEGLIGIBLE / st->of.h) * reach * float8_inverse(pk->inverse_mass[0] + pk->inverse_mass[1]);
    pk->negligible = negligible[0];
    for (uint32_t lane = 1; lane < pk->lanes; lane++)
        pk->negligible = negligible[lane] < pk->negligible ? negligible[lane] : pk->negligible;
}

static abut_motion pose_by_now(const step *st, const joint *jt, uint32_t side)
{
    const uint32_t b = jt->body[side];
    if (b == 0)
        return abut_joint_pose(jt->of, side);
    return (abut_motion){abut_add(st->position[b], float8_vec(st->moved[b], 0)),
                         abut_quat_advance(st->orientation[b], float8_vec(st->moved[b], 1)),
                         float8_vec(st->drift[b], 0), float8_vec(st->drift[b], 1)};
}

void pin_pack_refresh(const step *st, const pin_pack *pk, const mask8 *lanes)
{
    angular_part *part = pk->angular;
    for (uint32_t lane = 0; lane < pk->lanes; lane++) {
        if (!(*lanes)[lane])
            continue;
        const joint *jt = joint_in(st, pk, lane);
        const abut_motion poses[2] = {pose_by_now(st, jt, 0), pose_by_now(st, jt, 1)};
        abut_joint_row rows[ABUT_JOINT_ROWS];
        kind_of(jt)->evaluate(jt->component->self, jt->index, poses, rows);
        for (angular_row *row = part->rows; row < part->rows + part->count; row++)
            if (row->number[lane] != 0)
                set_geometry(row, lane, (const spin_row[]){spin_row_of(&rows[row->number[lane] - PIN_ROWS])});
        part->turned.x[lane] = part->turned.y[lane] = part->turned.z[lane] = 0;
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
    part->torque = part->turned = (vec3x8){0};
    part->curved = (mask8){0};
    part->locks = locks;
    part->count = locks;
    for (uint32_t r = 0; r < locks; r++)
        clear_row(&part->rows[r]);
    return part;
}

void pins_make(step *st, const uint32_t *chosen, size_t count)
{
    const abut_buckets colours = colour_joints(st, chosen, count, &st->pin_colour_count);
    st->pinned_count = count;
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
    visit_packs(st, fill_pack);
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

static void store_pack(const step *st, size_t p)
{
    const double per_step = 1 / st->of.self->dt, per_substep = 1 / st->of.h;
    const pin_pack *pk = &st->pins[p];
    float8 impulses[LANES]; /* the total, and the last */
    pair3x8_scatter(impulses, every_lane, ALL_LANES,
                    (pair3x8){vec3x8_add(st->pin_errors[p].total, pk->impulse), pk->impulse});
    for (uint32_t lane = 0; lane < pk->lanes; lane++) {
        abut_rigid_joint *of = joint_in(st, pk, lane)->of;
        const abut_vec3 force = abut_scale(per_substep, float8_vec(impulses[lane], 1));
        prefetch(st, pk->first + lane, offsetof(abut_rigid_joint, reaction));
        of->reaction = abut_madd(of->reaction, per_step, float8_vec(impulses[lane], 0));
        memcpy(of->force, &force, sizeof force);
    }
    if (pk->angular)
        store_angular(st, pk);
}

void pins_store(const step *st)
{
    visit_packs(st, store_pack);
}
