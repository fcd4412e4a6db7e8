/* The forces on a system, and their derivative. */
#include "dynamics/system/forces.h"
#include "slices.h"

#include <abut/dynamics.h>
#include <abut/scene.h>

enum { TASK_SLOTS = 128 };

typedef struct evaluation {
    abut_system *system;
    double span;
    abut_vec3 *f;
    bool with_stiffness;
} evaluation;

static void keep_force(abut_state *state, const abut_vec3 *f)
{
    if (state->force)
        memcpy(state->force, f, abut_slots(state) * sizeof *f);
}

static void keep_forces(const abut_system *system, const abut_vec3 *f)
{
    for (size_t i = 0; i < system->roots.count; i++)
        keep_force(system->roots.at[i], f + system->roots.at[i]->solver.slot);
}

/* Sets the state's slots of f. */
static void evaluate_state(const evaluation *job, abut_state *state, abut_vec3 *f)
{
    if (state->loaded)
        memcpy(f, state->load, abut_slots(state) * sizeof *f);
    else
        memset(f, 0, abut_slots(state) * sizeof *f);
    const abut_vec3 gravity = state->component->node->gravity;
    for (size_t i = 0; i < state->count && state->mass; i++)
        f[i] = abut_madd(f[i], state->mass[i], gravity);
    for (size_t i = 0; i < state->count && state->solver.true_inertia && state->inertia && job->span >= 0; i++) {
        if (is_isotropic(&state->inertia[i]))
            continue;
        const size_t slot = state->count + i;
        const abut_mat3 inertia = abut_state_inertia(state, i);
        const abut_vec3 middle = midpoint_spin(inertia, state->v[slot], job->span);
        f[slot] = abut_add(f[slot], abut_cross(abut_apply(inertia, middle), middle));
    }

    const abut_stiffness *stiffness = job->with_stiffness ? &state->solver.stiffness : NULL;
    if (stiffness && stiffness->edge)
        memset(stiffness->edge, 0, state->solver.edges.count * sizeof(abut_mat3));
    if (stiffness && stiffness->diagonal)
        memset(stiffness->diagonal, 0, abut_slots(state) * sizeof(abut_mat3));
    for (size_t k = 0; k < state->solver.forces.count; k++) {
        const abut_component *field = state->solver.forces.at[k];
        ((const abut_force *)field->type->functions)->add(field->self, f, stiffness);
    }
    if (stiffness && stiffness->edge)
        slices_fill(state);
}

static void evaluate_roots(void *data, size_t begin, size_t end)
{
    const evaluation *job = data;
    for (size_t i = begin; i < end; i++) {
        abut_state *state = job->system->roots.at[i];
        evaluate_state(job, state, job->f + state->solver.slot);
    }
}

static void evaluate_states(evaluation *job)
{
    const abut_system *system = job->system;
    abut_parallel_for(system->roots.count, abut_grain(system->roots.count, system->slots, TASK_SLOTS), evaluate_roots,
                      job);
    for (size_t i = 0; i < system->mapped.count; i++) {
        abut_state *state = system->mapped.at[i];
        if (!abut_state_contributes(state))
            continue;
        const size_t mark = abut_scratch_mark();
        abut_vec3 *mapped_f = ABUT_SCRATCH(abut_vec3, abut_slots(state));
        evaluate_state(job, state, mapped_f);
        keep_force(state, mapped_f);
        abut_state_map_force(state, mapped_f, job->f + state->root->solver.slot);
        abut_scratch_release(mark);
    }
}

static abut_contact_motion motion_of(const abut_penalty *penalty, bool implicit)
{
    const abut_bond *bond = penalty->bond;
    const abut_vec3 a = penalty->moves_a ? abut_anchor_position(&bond->a) : abut_zero();
    const abut_vec3 b = penalty->moves_b ? abut_anchor_position(&bond->b) : abut_zero();
    abut_contact_motion motion = {penalty->distance - abut_dot(abut_sub(b, a), bond->contact->normal),
                                  penalty->outside_velocity, .implicit = implicit, .spin = penalty->outside_spin};
    if (!abut_response_rubs(abut_response_of(bond->touch)))
        return motion;
    motion.step = abut_scene_dt(bond->touch->response->scene);
    for (uint32_t side = 0; side < 2; side++) {
        const abut_anchor *anchor = side ? &bond->b : &bond->a;
        if (!(side ? penalty->moves_b : penalty->moves_a))
            continue;
        motion.velocity = abut_madd(motion.velocity, side ? 1 : -1, abut_anchor_velocity(anchor));
        motion.spin = abut_madd(motion.spin, side ? 1 : -1, anchor_spin(anchor));
    }
    return motion;
}

abut_contact_motion bond_motion(const abut_bond *bond, double h)
{
    abut_contact_motion motion = {abut_bond_depth(bond), .step = h};
    if (abut_response_rubs(abut_response_of(bond->touch))) {
        motion.velocity = abut_add(abut_sub(abut_anchor_velocity(&bond->b), abut_anchor_velocity(&bond->a)),
                                   abut_contact_slip(bond->contact));
        motion.spin = abut_sub(anchor_spin(&bond->b), anchor_spin(&bond->a));
    }
    return motion;
}

abut_contact_force bond_force(abut_bond *bond, abut_contact_motion motion)
{
    if (bond->history) {
        bond->linearised |= motion.implicit;
        return abut_bond_evaluate_batched(bond, motion, bond->history + 1);
    }
    const abut_contact_force answer = abut_bond_evaluate(bond, motion);
    if (abut_response_of(bond->touch)->law)
        bond->transient = answer.transient;
    return answer;
}

static abut_vec3 rate_of(const abut_spring *spring)
{
    return abut_sub(spring->b.moves ? abut_anchor_velocity(&spring->b.anchor) : spring->b.v,
                    spring->a.moves ? abut_anchor_velocity(&spring->a.anchor) : spring->a.v);
}

static abut_spring_force pull_of(const abut_spring *spring)
{
    const abut_vec3 a = spring->a.moves ? abut_anchor_position(&spring->a.anchor) : spring->a.x;
    const abut_vec3 b = spring->b.moves ? abut_anchor_position(&spring->b.anchor) : spring->b.x;
    const abut_interaction *functions = spring->interaction->type->functions;
    return functions->evaluate(spring->interaction->self, spring->index, abut_sub(b, a), rate_of(spring));
}

/* The two anchors of a penalty contact or a spring; NULL for one that the system does not move. */
typedef struct sides {
    const abut_anchor *a, *b;
} sides;

static sides penalty_sides(const abut_penalty *penalty)
{
    return (sides){penalty->moves_a ? &penalty->bond->a : NULL, penalty->moves_b ? &penalty->bond->b : NULL};
}

static sides spring_sides(const abut_spring *spring)
{
    return (sides){spring->a.moves ? &spring->a.anchor : NULL, spring->b.moves ? &spring->b.anchor : NULL};
}

static void apply_between(sides ends, abut_vec3 force_on_b, abut_vec3 *f)
{
    if (ends.a)
        anchor_apply(ends.a, abut_neg(force_on_b), f + ends.a->state->root->solver.slot);
    if (ends.b)
        anchor_apply(ends.b, force_on_b, f + ends.b->state->root->solver.slot);
}

static void turn_between(sides ends, abut_vec3 torque_on_b, abut_vec3 *f)
{
    if (abut_square(torque_on_b) == 0)
        return;
    if (ends.a)
        anchor_turn(ends.a, abut_neg(torque_on_b), f + ends.a->state->root->solver.slot);
    if (ends.b)
        anchor_turn(ends.b, torque_on_b, f + ends.b->state->root->solver.slot);
}

void abut_system_force(abut_system *system, double span, double weight, abut_vec3 *f)
{
    evaluate_states(&(evaluation){system, span, .f = f});
    for (size_t k = 0; k < system->penalties.count; k++) {
        const abut_penalty *penalty = &system->penalties.at[k];
        abut_contact *contact = penalty->bond->contact;
        const abut_contact_force now = bond_force(penalty->bond, motion_of(penalty, false));
        turn_between(penalty_sides(penalty), now.torque, f);
        if (abut_square(now.force) == 0)
            continue;
        contact->force = abut_madd(contact->force, weight, now.force);
        apply_between(penalty_sides(penalty), now.force, f);
    }
    for (size_t k = 0; k < system->springs.count; k++)
        apply_between(spring_sides(&system->springs.at[k]), abut_neg(pull_of(&system->springs.at[k]).force), f);
    keep_forces(system, f);
}

/* The preallocated storage that rows are appended to. */
typedef struct row_writer {
    abut_operator *matrix;
    uint32_t *slots;
    abut_vec3 *entries;
    abut_term *terms;
} row_writer;

static size_t width_of(sides ends)
{
    return (ends.a ? abut_anchor_width(ends.a) << ends.a->state->root->rigid : 0) +
           (ends.b ? abut_anchor_width(ends.b) << ends.b->state->root->rigid : 0);
}

static row_writer allocate_rows(abut_operator *matrix)
{
    const abut_system *system = matrix->system;
    size_t rows = 0, total = 0, widest = 0;
    for (size_t k = 0; k < system->penalties.count + system->springs.count; k++) {
        const bool is_penalty = k < system->penalties.count;
        const size_t width = width_of(is_penalty ? penalty_sides(&system->penalties.at[k])
                                                 : spring_sides(&system->springs.at[k - system->penalties.count]));
        const size_t directions =
            is_penalty && !abut_response_rubs(abut_response_of(system->penalties.at[k].bond->touch)) ? 1 : 3;
        rows += directions;
        total += directions * width;
        widest = width > widest ? width : widest;
    }
    matrix->rows = ABUT_SCRATCH(abut_row, rows);
    return (row_writer){matrix, ABUT_SCRATCH(uint32_t, total), ABUT_SCRATCH(abut_vec3, total),
                        ABUT_SCRATCH(abut_term, widest)};
}

/* Appends a row. `outside` is what bodies outside the system add to the velocity of b relative to a. */
static const abut_row *add_row(row_writer *out, abut_row row, sides ends, abut_vec3 outside)
{
    row.speed = -abut_dot(outside, row.direction);
    row.slot = out->slots;
    row.entry = out->entries;
    if (ends.a)
        row_extend(&row, ends.a, ends.a->state->root->solver.slot, abut_neg(row.direction), out->terms);
    if (ends.b)
        row_extend(&row, ends.b, ends.b->state->root->solver.slot, row.direction, out->terms);
    out->slots += row.count;
    out->entries += row.count;
    out->matrix->rows[out->matrix->row_count] = row;
    return &out->matrix->rows[out->matrix->row_count++];
}

/* The rows will add the change in force over the step's slip, so that is taken out of the force here. */
static void linearise_penalty(row_writer *out, const abut_penalty *penalty, abut_vec3 *f)
{
    abut_contact *contact = penalty->bond->contact;
    const abut_contact_motion motion = motion_of(penalty, true);
    abut_contact_force now = bond_force(penalty->bond, motion);
    turn_between(penalty_sides(penalty), now.torque, f);
    if (abut_square(now.force) == 0 && now.normal_stiffness == 0)
        return;
    abut_vec3 force = abut_madd(now.force, now.tangent_stiffness,
                                abut_scale(motion.step, abut_across(motion.velocity, contact->normal)));
    if (now.normal_damping > 0) {
        const abut_damper damper = abut_damper_split(out->matrix->system, now.normal_damping, now.normal_stiffness, 0);
        force = abut_madd(force, (now.normal_damping - damper.damping) * abut_dot(motion.velocity, contact->normal),
                          contact->normal);
        now.normal_stiffness += damper.stiffness;
    }
    contact->force = abut_add(contact->force, force);
    abut_row row = {.contact = contact, .direction = contact->normal, .stiffness = now.normal_stiffness};
    const bool rubs =
        now.tangent_stiffness > 0 || abut_square(abut_across(force, contact->normal)) > 1e-24 * abut_square(force);
    for (uint32_t k = 0; k < (rubs ? 3U : 1U); k++) {
        if (k > 0) {
            row.direction = k == 1 ? abut_perpendicular(contact->normal) : abut_cross(contact->normal, row.direction);
            row.stiffness = now.tangent_stiffness;
            row.tangential = true;
        }
        row_spread(add_row(out, row, penalty_sides(penalty), penalty->outside_velocity), abut_dot(force, row.direction),
                   f);
    }
}

static void linearise_spring(row_writer *out, const abut_spring *spring, abut_vec3 *f)
{
    abut_spring_force pull = pull_of(spring);
    /* Any number of springs may meet at a point, so none can count on its mass. */
    const abut_damper damper = abut_damper_split(out->matrix->system, pull.damping, pull.along, 0);
    pull.force =
        abut_madd(pull.force, (damper.damping - pull.damping) * abut_dot(rate_of(spring), pull.axis), pull.axis);
    pull.along += damper.stiffness;
    const abut_vec3 across = abut_perpendicular(pull.axis),
                    directions[3] = {pull.axis, across, abut_cross(pull.axis, across)};
    const abut_vec3 outside =
        abut_sub(spring->b.moves ? abut_zero() : spring->b.v, spring->a.moves ? abut_zero() : spring->a.v);
    apply_between(spring_sides(spring), abut_neg(pull.force), f);
    for (uint32_t k = 0; k < 3; k++) {
        const abut_row row = {.direction = directions[k], .stiffness = k == 0 ? pull.along : pull.across};
        if (row.stiffness != 0)
            add_row(out, row, spring_sides(spring), outside);
    }
}

abut_operator abut_system_linearise(abut_system *system, double span, abut_vec3 *f)
{
    evaluate_states(&(evaluation){system, span, f, true});
    abut_operator matrix = {.system = system};
    row_writer out = allocate_rows(&matrix);
    for (size_t k = 0; k < system->penalties.count; k++)
        linearise_penalty(&out, &system->penalties.at[k], f);
    for (size_t k = 0; k < system->springs.count; k++)
        linearise_spring(&out, &system->springs.at[k], f);
    keep_forces(system, f);
    operator_prepare(&matrix);
    return matrix;
}
