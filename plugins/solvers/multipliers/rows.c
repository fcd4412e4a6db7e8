/* Builds the blocks of rows for contacts and joints. */
#include "problem.h"

/* The compliance of a row that has no stiffness. */
#define SLACK 1e60

abut_correction_factors root_factors(const problem *prob, const abut_state *root)
{
    const problem_setup *setup = &prob->setup;
    const abut_component *correction = root->solver.correction, *integrator = root->solver.system->integrator;
    if (!setup->by_mass)
        return ((const abut_correction *)correction->type->functions)
            ->factors(correction->self, setup->h, setup->violation != OF_POSITIONS);
    if (setup->violation == OF_POSITIONS) /* the multipliers move the bodies and leave their velocities */
        return (abut_correction_factors){1, 0, 1, 0};
    const abut_integrator *functions = integrator->type->functions;
    return (abut_correction_factors){setup->h * (functions->reach ? functions->reach(integrator->self) : 1), 1, 1, 1};
}

bool root_reacts(const problem *prob, const abut_state *root)
{
    return root->solver.home && (prob->setup.by_mass ? root->mass != NULL : root->solver.correction != NULL);
}

bool root_is_coupled(const problem *prob, const abut_state *root)
{
    return !prob->setup.by_mass && root_reacts(prob, root) &&
           !((const abut_correction *)root->solver.correction->type->functions)->compliance;
}

static abut_mat3 compliance_of(const problem *prob, const abut_state *root, size_t slot)
{
    const abut_component *corr = root->solver.correction;
    if (!prob->setup.by_mass)
        return ((const abut_correction *)corr->type->functions)->compliance(corr->self, slot, prob->setup.h);
    if (slot >= root->count)
        return abut_mat_inverse(abut_state_inertia(root, slot - root->count));
    return abut_mat_uniform(root->mass[slot] > 0 ? 1 / root->mass[slot] : 0);
}

/* One side of a bond or a joint, in terms of its root. */
typedef struct side {
    const abut_state *root;
    bool reacts;
    abut_term *terms;
    size_t count;
    abut_vec3 moved; /* by the free motion */
    abut_vec3 velocity;
} side;

/* A side's free motion. A point on a frame keeps its lever arm and goes straight. Without `free_x` a root stays. */
static side side_of(const problem *prob, const abut_anchor *anchor, abut_term *terms)
{
    const abut_state *root = anchor->state->root;
    side found = {root, !anchor->state->mapping.one_way && root_reacts(prob, root), terms,
                  root->solver.free_x ? abut_anchor_terms(anchor, terms) : 0};
    for (const abut_term *term = terms; term < terms + found.count; term++) {
        const uint32_t i = term->index;
        found.moved = abut_madd(found.moved, term->weight, abut_sub(root->solver.free_x[i], root->x[i]));
        found.velocity = abut_madd(found.velocity, term->weight, root->v[i]);
        if (!root->rigid)
            continue;
        const abut_quat rotation = abut_quat_mul(root->solver.free_q[i], abut_quat_inverse(root->q[i]));
        const abut_vec3 swing = abut_cross(root->v[root->count + i], term->arm);
        found.velocity = abut_add(found.velocity, swing);
        found.moved = abut_add(found.moved, prob->setup.by_mass ? abut_cross(abut_quat_to_rotvec(rotation), term->arm)
                                                                : abut_scale(prob->setup.h, swing));
    }
    return found;
}

/* The fraction of the step's slip that happens after the shapes have met. */
static double slip_fraction(double gap, double free_gap, const side *a, const side *b)
{
    const double negligible = 1e-5 * (abut_length(a->moved) + abut_length(b->moved));
    if ((fabs(gap) < negligible && fabs(free_gap) < negligible) || fabs(gap - free_gap) <= 1e-3 * gap)
        return 1;
    const double meeting = gap != free_gap ? gap / (gap - free_gap) : 0;
    return meeting > 0 && meeting < 1 ? 1 - meeting : free_gap < 0;
}

static abut_vec3 violation_of(const problem_setup *setup, const abut_bond *bond, abut_mat3 axes, const side *a,
                              const side *b)
{
    const double gap = -abut_bond_depth(bond);
    const abut_vec3 slip = abut_contact_slip(bond->contact);
    if (setup->violation != OF_POSITIONS) {
        abut_vec3 speed = abut_apply_transposed(axes, abut_add(abut_sub(b->velocity, a->velocity), slip));
        speed.x += setup->violation == OF_VELOCITIES ? gap / setup->h : 0;
        return speed;
    }
    const abut_vec3 moved = abut_apply_transposed(axes, abut_madd(abut_sub(b->moved, a->moved), setup->h, slip));
    const double part = slip_fraction(gap, gap + moved.x, a, b);
    return abut_vec(gap + moved.x, part * moved.y, part * moved.z);
}

/* Adds the three rows' entries on one slot, as the columns of `entries`. A factor of 0 defers the responses. */
static void add_slot(const problem *prob, size_t index, const abut_state *root, size_t slot, double factor,
                     abut_mat3 entries)
{
    block *head = &prob->blocks[index];
    if (abut_state_is_projected(root, slot))
        entries = abut_mat_mul(root->solver.projections.at[root->solver.projection_of[slot]].projector, entries);
    const abut_mat3 response = factor == 0
                                   ? abut_mat_uniform(0)
                                   : abut_mat_mul(abut_mat_scale(factor, compliance_of(prob, root, slot)), entries);
    const abut_mat3 *effect = factor == 0 ? &entries : &response;
    if (abut_square(effect->x) + abut_square(effect->y) + abut_square(effect->z) == 0)
        return;
    prob->details[index].pending |= factor == 0;
    const uint32_t in_scene = (uint32_t)(root->solver.scene_slot + slot);
    uint32_t k = head->first;
    while (k < head->first + head->count && prob->slots[k] != in_scene) /* in a self-contact both sides may have it */
        k++;
    slot_rows *rows = &prob->others[k];
    if (k == head->first + head->count) {
        head->count++;
        prob->slots[k] = in_scene;
        prob->normals[k] = double4_all(0);
        *rows = (slot_rows){0};
    }
    prob->normals[k] += double4_of(entries.x);
    rows->tangents[0] += double4_of(entries.y);
    rows->tangents[1] += double4_of(entries.z);
    rows->response[0] += double4_of(response.x);
    rows->response[1] += double4_of(response.y);
    rows->response[2] += double4_of(response.z);
}

static void add_side(const problem *prob, size_t index, const side *part, double sign)
{
    block_detail *detail = &prob->details[index];
    const abut_state *root = part->root;
    if (!part->reacts || part->count == 0)
        return;
    const abut_correction_factors factors = root_factors(prob, root);
    const abut_mat3 axes = abut_mat_scale(sign, detail->axes);
    const bool coupled = root_is_coupled(prob, root);
    double gained = 0; /* the momentum that the side takes, which is what the contact's force is said to be */
    for (const abut_term *term = part->terms; term < part->terms + part->count; term++) {
        add_slot(prob, index, root, term->index, coupled ? 0 : factors.solve, abut_mat_scale(term->weight, axes));
        if (root->rigid)
            add_slot(prob, index, root, root->count + term->index, coupled ? 0 : factors.solve,
                     abut_mat_columns(abut_cross(term->arm, axes.x), abut_cross(term->arm, axes.y),
                                      abut_cross(term->arm, axes.z)));
        if (root->mass && !coupled)
            gained += term->weight * root->mass[term->index] * compliance_of(prob, root, term->index).x.x;
    }
    detail->impulse = gained > 0 ? gained * factors.velocity : factors.impulse;
    detail->regularisation = abut_madd(detail->regularisation, factors.regularisation, abut_vec(1, 1, 1));
}

static void add_to_diagonal(const problem *prob, size_t index, abut_vec3 term)
{
    block_detail *detail = &prob->details[index];
    abut_mat3 *w = &detail->compliance;
    const abut_vec3 before = abut_vec(w->x.x, w->y.y, w->z.z);
    w->x.x += term.x;
    w->y.y += term.y;
    w->z.z += term.z;
    if (index < prob->joints)
        prob->joint_blocks[index].inverse = abut_mat_invert_symmetric(*w, 1e-12 * (before.x + before.y + before.z));
    const double across = w->y.y + w->z.z;
    detail->normal_step = prob->blocks[index].count > 0 ? 1 / w->x.x : 0;
    detail->tangent_step = across > 1e-14 * before.x ? 2 / across : 0;
}

void rows_compliance(const problem *prob, size_t index)
{
    block *head = &prob->blocks[index];
    block_detail *detail = &prob->details[index];
    double4 nn = {0}, nt = {0}, ns = {0}, tt = {0}, ts = {0}, ss = {0};
    for (uint32_t k = head->first; k < head->first + head->count; k++) {
        const slot_rows *rows = &prob->others[k];
        nn += prob->normals[k] * rows->response[0];
        nt += prob->normals[k] * rows->response[1];
        ns += prob->normals[k] * rows->response[2];
        tt += rows->tangents[0] * rows->response[1];
        ts += rows->tangents[0] * rows->response[2];
        ss += rows->tangents[1] * rows->response[2];
    }
    const abut_vec3 normal = abut_vec(double4_sum3(nn), double4_sum3(nt), double4_sum3(ns));
    abut_mat3 w = abut_mat_columns(normal, abut_vec(normal.y, double4_sum3(tt), double4_sum3(ts)),
                                   abut_vec(normal.z, double4_sum3(ts), double4_sum3(ss)));
    if (prob->factored)
        w = abut_mat_madd(w, 1, factored_compliance(prob, index));
    if (index >= prob->joints && w.x.x <= 1e-14 * (w.y.y + w.z.z))
        head->count = 0; /* it cannot move along the normal, and would take an endless force */
    detail->compliance = w;
    add_to_diagonal(prob, index, detail->regularisation);
}

void rows_regularise(const problem *prob, size_t index, abut_vec3 term)
{
    prob->details[index].regularisation = abut_add(prob->details[index].regularisation, term);
    add_to_diagonal(prob, index, term);
}

static abut_mat3 axes_for(abut_vec3 normal)
{
    abut_vec3 second = abut_cross(normal, abut_vec(normal.z, normal.x, normal.y));
    second = abut_square(second) > 1e-12 ? abut_unit(second) : abut_perpendicular(normal);
    return abut_mat_columns(normal, abut_cross(second, normal), second);
}

static void start_block(const problem *prob, size_t index, abut_mat3 axes, abut_vec3 violation)
{
    block_detail *detail = &prob->details[index];
    detail->axes = axes;
    detail->violation = violation;
    detail->multipliers = detail->before_sweep = abut_zero();
    detail->impulse = 0;
    detail->regularisation = abut_scale(prob->setup.regularisation, abut_vec(1, 1, 1));
    detail->pending = false;
    detail->far[0] = detail->far[1] = (far_response){0};
    prob->blocks[index] = (block){violation.x, 0, prob->blocks[index].first, 0};
}

void rows_of_bond(const problem *prob, size_t index, const abut_bond *bond, abut_term *terms)
{
    const side a = side_of(prob, &bond->a, terms);
    const side b = side_of(prob, &bond->b, terms + a.count);
    const abut_mat3 axes = axes_for(bond->contact->normal);
    block_detail *detail = &prob->details[index];
    start_block(prob, index, axes, violation_of(&prob->setup, bond, axes, &a, &b));
    detail->friction = problem_friction(prob, bond->touch);
    detail->tolerance = bond->touch->tolerance;
    detail->contact = bond->contact;
    add_side(prob, index, &a, -1);
    add_side(prob, index, &b, 1);
    if (!detail->pending)
        rows_compliance(prob, index);
}

static const abut_state *root_at(const problem *prob, size_t scene_slot)
{
    size_t low = 0, high = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(prob->scene, &high, &slots);
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(roots[middle]->solver.scene_slot <= scene_slot ? &low : &high) = middle;
    }
    return roots[low];
}

/* How far the free motion moves or rotates one slot of a root. */
static abut_vec3 free_displacement(const problem *prob, const abut_state *root, size_t slot)
{
    if (!root->solver.free_x)
        return abut_zero();
    return slot < root->count ? abut_sub(root->solver.free_x[slot], root->x[slot])
                              : abut_scale(prob->setup.h, root->v[slot]);
}

/* Adds a row to a block as its row number `which`. Returns the error that the row would have after the free motion. */
static double add_joint_row(const problem *prob, size_t index, const abut_row *row, uint32_t which)
{
    block_detail *detail = &prob->details[index];
    double error = row->error - prob->setup.h * row->speed;
    const abut_state *last = NULL;
    for (size_t k = 0; k < row->count; k++) {
        const abut_state *root = root_at(prob, row->slot[k]);
        const size_t slot = row->slot[k] - root->solver.scene_slot;
        error += abut_dot(row->entry[k], free_displacement(prob, root, slot));
        if (!root->solver.free_x || !root_reacts(prob, root))
            continue;
        const abut_correction_factors factors = root_factors(prob, root);
        const bool coupled = root_is_coupled(prob, root);
        add_slot(prob, index, root, slot, coupled ? 0 : factors.solve,
                 abut_mat_outer(row->entry[k], abut_vec_from(which, 1, 0, 0)));
        const double gained = root->mass && !coupled
                                  ? root->mass[slot % root->count] * compliance_of(prob, root, slot % root->count).x.x
                                  : 0;
        detail->impulse = gained > 0 ? gained * factors.velocity : factors.impulse;
        if (root != last)
            detail->regularisation =
                abut_add(detail->regularisation, abut_vec_from(which, factors.regularisation, 0, 0));
        last = root;
    }
    return error;
}

void rows_of_joint(const problem *prob, size_t index, const abut_row *rows, size_t count)
{
    block_detail *detail = &prob->details[index];
    const double h = prob->setup.h, per_length = prob->setup.violation == OF_POSITIONS ? 1 : 1 / h;
    start_block(prob, index, abut_mat_uniform(1), abut_zero());
    for (uint32_t k = 0; k < count; k++)
        detail->violation =
            abut_add(detail->violation, abut_vec_from(k, per_length * add_joint_row(prob, index, &rows[k], k), 0, 0));
    prob->blocks[index].violation = detail->violation.x;

    const double force = detail->impulse > 0 ? detail->impulse / h : 1; /* N for each unit of the multiplier */
    for (uint32_t k = 0; k < count; k++) {
        const double compliance = rows[k].stiffness > 0 ? per_length * force / rows[k].stiffness : SLACK;
        detail->regularisation = abut_add(detail->regularisation, abut_vec_from(k, compliance, 0, 0));
    }
    prob->joint_blocks[index] = (joint_block){rows, count, .low = rows->low / force, .high = rows->high / force};
    detail->friction = HUGE_VAL;
    detail->tolerance = 0;
    detail->contact = NULL;
    if (!detail->pending)
        rows_compliance(prob, index);
}
