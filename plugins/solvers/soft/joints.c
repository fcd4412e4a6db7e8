/* Joints in the soft solver. Their forces are no unknowns of Newton's method: the linkage solves for them whenever the
 * residual is evaluated, with the preconditioner's blocks as the bodies' compliance. The same solve makes that a
 * constraint preconditioner, so conjugate gradients move only as the joints allow, at any mass ratio. */
#include "soft.h"

/* As in abut_linkage_step. */
#define HARDNESS 1e6
/* A sub-step is solved once the rows' targets change by less than this, in radians or in levers. */
#define TOLERANCE 1e-5
/* In radians: how far a sub-step may turn a jointed body, and advance the phase of a light link that a load shakes. */
#define MAX_TURN 0.5
#define MAX_SHAKING 1.0
/* A Newton step is solved at most this often, to find which limits, motors and brakes are saturated. */
enum { MAX_PIVOTS = 40 };

/* The linear slot of a body for half 0 and the angular one for half 1; ABUT_NONE if it has none in the system. */
static uint32_t slot_of(const abut_linkage_body *link, size_t half)
{
    const abut_state *root = link->root;
    if (!root->solver.system || (half == 1 && !root->rigid))
        return ABUT_NONE;
    return (uint32_t)(root->solver.slot + half * root->count + link->index);
}

void joints_start(solver *self)
{
    joint_set *set = &self->joints;
    abut_linkage_free(set->linkage);
    *set = (joint_set){abut_linkage_make(self->component->scene), .ends = {set->ends.at, 0, set->ends.capacity}};
    for (size_t k = 0; set->linkage && k < 2 * set->linkage->bodies.count; k++) {
        abut_linkage_body *link = &set->linkage->bodies.at[k / 2];
        if (slot_of(link, k % 2) != ABUT_NONE)
            ABUT_PUSH(set->ends, (joint_end){slot_of(link, k % 2), &link->move[k % 2], &link->force[k % 2],
                                             &link->compliance[k % 2]});
    }
}

void joints_begin(solver *self)
{
    joint_set *set = &self->joints;
    abut_linkage_read(set->linkage);
    for (const abut_linkage_joint *joint = set->linkage->joints.at;
         joint < set->linkage->joints.at + set->linkage->joints.count; joint++)
        for (uint32_t b = 0; b < joint->of->body_count && abut_linkage_holds(joint); b++) {
            const uint32_t slot =
                joint->body[b] == ABUT_NONE ? ABUT_NONE : slot_of(&set->linkage->bodies.at[joint->body[b]], 0);
            if (slot != ABUT_NONE)
                self->bodies.at[self->body_of[slot]].isolated = false;
        }
}

/* The matrix has a frame's inertia as it lay when that was assembled, so the joints' torques turn to that pose. A
 * torque across a slender body would otherwise spin it about its length. */
static void turn_torques(const abut_linkage *linkage)
{
    for (abut_linkage_row *row = linkage->rows.at; row < linkage->rows.at + linkage->rows.count; row++)
        for (uint32_t b = 0; b < row->count; b++) {
            const abut_linkage_body *link = &linkage->bodies.at[row->body[b]];
            if (link->root->inertia && !abut_mat_is_uniform(link->root->inertia[link->index]))
                row->jacobian[b][1] = abut_rotate(link->end.q, abut_unrotate(link->facing, row->jacobian[b][1]));
        }
    for (size_t b = 0; b < linkage->bodies.count; b++)
        linkage->bodies.at[b].facing = linkage->bodies.at[b].end.q;
}

bool joints_aim(solver *self, uint32_t round)
{
    joint_set *set = &self->joints;
    abut_linkage *linkage = set->linkage;
    for (const joint_end *end = set->ends.at; end < set->ends.at + set->ends.count; end++) {
        *end->compliance = round == 0 ? self->compliance[end->slot] : *end->compliance;
        *end->move = self->u[end->slot];
    }
    for (abut_linkage_body *link = linkage->bodies.at; link < linkage->bodies.at + linkage->bodies.count; link++)
        link->end = abut_point_motion(link->root, link->index);
    if (round == 0)
        abut_linkage_linearise(
            linkage, &(abut_linkage_step){self->h, abut_scene_dt(self->component->scene), HARDNESS, HUGE_VAL});
    if (set->outdated)
        turn_torques(linkage);
    return abut_linkage_aim(linkage) <= TOLERANCE;
}

/* Solves for the joints' forces after a further step, which may be NULL. `product` is the matrix times that step. */
static void react(const solver *self, const abut_vec3 *step, const abut_vec3 *product)
{
    const joint_set *set = &self->joints;
    for (const joint_end *end = set->ends.at; end < set->ends.at + set->ends.count; end++) {
        const abut_vec3 residual = step ? abut_sub(end->unjoined, product[end->slot]) : end->unjoined;
        *end->move = abut_add(step ? abut_add(self->u[end->slot], step[end->slot]) : self->u[end->slot],
                              abut_apply(*end->compliance, residual));
    }
    abut_linkage_solve(set->linkage);
}

/* Sets the residual of the jointed slots from the linkage's last forces. */
static void add_forces(const solver *self)
{
    const joint_set *set = &self->joints;
    for (const joint_end *end = set->ends.at; end < set->ends.at + set->ends.count; end++) {
        const abut_state *root = self->bodies.at[self->body_of[end->slot]].root;
        self->residual[end->slot] =
            abut_add(end->unjoined, abut_state_project(root, end->slot - root->solver.slot, *end->force));
    }
}

void joints_evaluate(solver *self)
{
    joint_set *set = &self->joints;
    for (joint_end *end = set->ends.at; end < set->ends.at + set->ends.count; end++) {
        const abut_mat3 change = abut_mat_madd(self->preconditioner[end->slot], -1, *end->compliance);
        set->outdated |= abut_square(change.x) + abut_square(change.y) + abut_square(change.z) != 0;
        *end->compliance = self->preconditioner[end->slot];
        end->unjoined = self->residual[end->slot];
    }
    if (set->outdated)
        abut_linkage_factorise(set->linkage);
    set->outdated = false;
    react(self, NULL, NULL);
    abut_linkage_clamp(set->linkage);
    add_forces(self);
}

/* The step is the sum of one that satisfies the joints, and one that leaves them as they are. */
static void solve_once(solver *self, double enough, abut_vec3 *step)
{
    const joint_set *set = &self->joints;
    const size_t mark = abut_scratch_mark(), bytes = self->slots * sizeof *step;
    abut_vec3 *first = memset(abut_system_vector(self->system), 0, bytes), *product = abut_system_vector(self->system),
              *rest = abut_system_vector(self->system);
    react(self, NULL, NULL);
    add_forces(self);
    for (const joint_end *end = set->ends.at; end < set->ends.at + set->ends.count; end++)
        first[end->slot] = abut_sub(*end->move, self->u[end->slot]);
    linear_multiply(self, first, product);
    abut_system_madd(self->system, memcpy(rest, self->residual, bytes), -1, product);
    abut_system_project(self->system, rest);
    if (linear_measure(self, rest) > enough)
        linear_solve(self, rest, enough, step);
    else
        memset(step, 0, bytes);
    abut_system_madd(self->system, step, 1, first);
    linear_multiply(self, step, product);
    react(self, step, product);
    abut_scratch_release(mark);
}

double joints_solve(solver *self, double enough, abut_vec3 *step)
{
    const joint_set *set = &self->joints;
    solve_once(self, enough, step);
    for (uint32_t attempt = 0; attempt < MAX_PIVOTS && abut_linkage_pivot(set->linkage, attempt); attempt++) {
        abut_linkage_factorise(set->linkage);
        solve_once(self, enough, step);
    }
    double work = 0;
    for (const joint_end *end = set->ends.at; end < set->ends.at + set->ends.count; end++)
        work += abut_dot(*end->force, step[end->slot]);
    return work;
}

residual_size joints_precondition(const solver *self, const abut_vec3 *residual, abut_vec3 *preconditioned)
{
    const joint_set *set = &self->joints;
    residual_size change = {0};
    for (size_t b = 0; b < set->linkage->bodies.count; b++)
        set->linkage->bodies.at[b].move[0] = set->linkage->bodies.at[b].move[1] = abut_zero();
    for (const joint_end *end = set->ends.at; end < set->ends.at + set->ends.count; end++)
        *end->move = preconditioned[end->slot];
    abut_linkage_project(set->linkage);
    for (const joint_end *end = set->ends.at; end < set->ends.at + set->ends.count; end++) {
        const double before = abut_dot(residual[end->slot], preconditioned[end->slot]);
        change.square += abut_dot(residual[end->slot], *end->move) - before;
        change.measure +=
            self->weight[end->slot] * (abut_dot(abut_add(residual[end->slot], *end->force), *end->move) - before);
        preconditioned[end->slot] = *end->move;
    }
    return change;
}

double joints_multiply(const solver *self, double factor, const abut_vec3 *direction, abut_vec3 *product)
{
    const joint_set *set = &self->joints;
    double curvature = 0;
    for (joint_end *end = set->ends.at; end < set->ends.at + set->ends.count; end++) {
        end->resistance =
            factor == 0 ? abut_neg(*end->force) : abut_madd(abut_neg(*end->force), factor, end->resistance);
        product[end->slot] = abut_add(product[end->slot], end->resistance);
        curvature += abut_dot(end->resistance, direction[end->slot]);
    }
    return curvature;
}

void joints_add_rows(const solver *self, abut_operator *matrix)
{
    const abut_linkage *linkage = self->joints.linkage;
    for (const abut_linkage_row *row = linkage->rows.at; row < linkage->rows.at + linkage->rows.count; row++) {
        if (row->saturated)
            continue;
        abut_row *added = &matrix->rows[matrix->row_count++];
        *added = (abut_row){.stiffness = -1 / (row->compliance * matrix->stiffness_factor),
                            .slot = ABUT_SCRATCH(uint32_t, 2 * (size_t)row->count),
                            .entry = ABUT_SCRATCH(abut_vec3, 2 * (size_t)row->count)};
        for (size_t k = 0; k < 2 * (size_t)row->count; k++) {
            const uint32_t slot = slot_of(&linkage->bodies.at[row->body[k / 2]], k % 2);
            if (slot == ABUT_NONE || !slot_yields(self, slot))
                continue;
            added->slot[added->count] = slot;
            added->entry[added->count++] = row->jacobian[k / 2][k % 2];
        }
    }
}

double joints_haste(const solver *self)
{
    abut_linkage *linkage = self->joints.linkage;
    double haste = 0;
    for (const abut_linkage_row *row = linkage->rows.at; row < linkage->rows.at + linkage->rows.count; row++)
        for (uint32_t b = 0; b < row->count; b++)
            haste = abut_max(haste, self->h * abut_length(linkage->bodies.at[row->body[b]].end.spin) / MAX_TURN);
    return abut_max(haste, abut_linkage_shaking(linkage, MAX_SHAKING / 2) / MAX_SHAKING);
}
