/* Builds each constraint's Jacobian and penalty stiffnesses. */
#include "soft.h"

/* The stiffness with which a body resists a contact lies between that of its points' inertia alone and that with which
 * each would resist if its neighbours stayed put. A penalty is a multiple of the first, or of the geometric mean of the
 * two. A greater one needs fewer updates of the multipliers, but more Newton steps to find which contacts act. */
#define OF_INERTIA 15.0
#define OF_MEAN 4.0
#define TANGENT_PENALTY 0.5
/* A violation of one resting gap gives at least this fraction of a contact's force, or tall stacks would buckle. */
#define SOFTEST 0.5
/* A constraint cannot be enforced if supports make its normal compliance less than this times its tangential one. */
#define MIN_COMPLIANCE 1e-8

static void add_linear(solver *self, constraint *con, bool yields, linear_term term)
{
    if (!yields || !slot_yields(self, term.slot)) {
        con->carried = abut_madd(con->carried, term.weight, self->u[term.slot]);
        return;
    }
    linear_term *terms = self->constraints.linear.at + con->first_linear;
    for (uint32_t k = 0; k < con->linear_count; k++)
        if (terms[k].slot == term.slot) {
            terms[k].weight += term.weight;
            return;
        }
    ABUT_PUSH(self->constraints.linear, term);
    con->linear_count++;
}

static void add_angular(solver *self, constraint *con, bool yields, angular_term term)
{
    if (!yields || !slot_yields(self, term.slot)) {
        con->carried = abut_add(con->carried, abut_cross(self->u[term.slot], term.arm));
        return;
    }
    ABUT_PUSH(self->constraints.angular, term);
    con->angular_count++;
}

/* Adds one side's terms, and returns whether a contact can move it. */
static bool add_side(solver *self, constraint *con, const abut_model *model, uint32_t element, uint32_t side)
{
    abut_state *state = model->state;
    const abut_state *root = state->root;
    if (!root->solver.system)
        return false;
    const hit_side *at = &con->found.sides[side];
    const bool yields = (model->simulated || model->outwards) && model->moving && !state->mapping.one_way;
    const double sign = side ? 1 : -1;
    const uint32_t before = con->linear_count + con->angular_count, first = (uint32_t)root->solver.slot;
    abut_anchor anchor = {state};
    for (uint32_t k = 0; k < model->arity && k < 3; k++)
        if (at->weight[k] > 0) {
            anchor.index[anchor.count] = abut_model_vertex(model, element, k);
            anchor.weight[anchor.count++] = at->weight[k];
        }
    if (state == root && !root->rigid) {
        for (uint32_t k = 0; k < anchor.count; k++)
            add_linear(self, con, yields, (linear_term){first + anchor.index[k], sign * anchor.weight[k]});
        return con->linear_count > before - con->angular_count;
    }
    const size_t mark = abut_scratch_mark();
    abut_term *terms = ABUT_SCRATCH(abut_term, abut_anchor_width(&anchor));
    const size_t count = abut_anchor_terms(&anchor, terms);
    const abut_vec3 to_surface =
        abut_scale(count == 1 ? -sign * abut_model_radius(model, element) : 0, con->found.normal);
    for (const abut_term *term = terms; term < terms + count; term++) {
        add_linear(self, con, yields, (linear_term){first + term->index, sign * term->weight});
        if (root->rigid)
            add_angular(self, con, yields,
                        (angular_term){first + (uint32_t)root->count + term->index,
                                       abut_scale(sign, state->rigid ? at->arm : abut_add(term->arm, to_surface))});
    }
    abut_scratch_release(mark);
    return con->linear_count + con->angular_count > before;
}

/* The displacement of the points along a unit direction for each newton along it, if each slot moved alone. */
static double compliance_along(const solver *self, jacobian jac, abut_vec3 direction)
{
    double sum = 0;
    for (const linear_term *term = jac.linear; term < jac.linear + jac.linear_count; term++)
        sum += term->weight * term->weight * abut_dot(direction, abut_apply(self->compliance[term->slot], direction));
    for (const angular_term *term = jac.angular; term < jac.angular + jac.angular_count; term++) {
        const abut_vec3 torque = abut_cross(term->arm, direction);
        sum += abut_dot(torque, abut_apply(self->compliance[term->slot], torque));
    }
    return sum;
}

static double inverse_mass_along(const solver *self, jacobian jac, abut_vec3 direction)
{
    double sum = compliance_along(self, (jacobian){NULL, jac.angular, 0, jac.angular_count}, direction);
    for (const linear_term *term = jac.linear; term < jac.linear + jac.linear_count; term++)
        sum += term->weight * term->weight / self->inertia[term->slot];
    return sum;
}

static double penalty_for(double inverse_mass, double compliance)
{
    return abut_max(OF_INERTIA / inverse_mass, OF_MEAN / sqrt(inverse_mass * compliance));
}

static bool is_projected(const solver *self, uint32_t slot)
{
    const abut_state *root = self->bodies.at[self->body_of[slot]].root;
    return abut_state_is_projected(root, slot - root->solver.slot);
}

static bool has_free_point(const solver *self, jacobian jac)
{
    bool found = false;
    for (uint32_t k = 0; k < jac.linear_count; k++)
        found |= jac.linear[k].weight != 0 && !is_projected(self, jac.linear[k].slot);
    return found;
}

/* Returns false if the points cannot move along the normal. */
static bool set_penalties(const solver *self, constraint *con)
{
    const jacobian jac = JACOBIAN_OF(&self->constraints, con);
    const abut_vec3 normal = con->found.normal, across = abut_perpendicular(normal);
    const double along = compliance_along(self, jac, normal),
                 sideways =
                     (compliance_along(self, jac, across) + compliance_along(self, jac, abut_cross(normal, across))) /
                     2;
    if (!(along > MIN_COMPLIANCE * sideways) && !(along > 0 && has_free_point(self, jac)))
        return false;
    const double penalty = penalty_for(inverse_mass_along(self, jac, normal), along);
    const double by_load = abut_length(con->force) / (penalty * con->found.resting_gap);
    con->boost = abut_max(1, abut_clamp(con->boost, SOFTEST * by_load, STIFFEST * by_load));
    con->normal_penalty = con->boost * penalty;
    con->tangent_penalty =
        sideways > 0 ? con->boost * TANGENT_PENALTY * penalty_for(inverse_mass_along(self, jac, across), sideways)
                     : con->normal_penalty;
    return true;
}

static void add_terms(solver *self, constraint *con)
{
    const hit *found = &con->found;
    con->first_linear = (uint32_t)self->constraints.linear.count;
    con->first_angular = (uint32_t)self->constraints.angular.count;
    con->linear_count = con->angular_count = 0;
    con->carried = abut_zero();
    const bool first_yields = add_side(self, con, found->a, found->i, 0),
               second_yields = add_side(self, con, found->b, found->j, 1);
    con->one_sided = first_yields != second_yields;
}

typedef struct penalty_job {
    const solver *self;
    bool *enforceable;
} penalty_job;

static void set_penalty_range(void *data, size_t begin, size_t end)
{
    const penalty_job *job = data;
    const constraint_set *set = &job->self->constraints;
    for (size_t k = begin; k < end; k++) {
        constraint *con = &set->all.at[k];
        con->moved = abut_add(con->carried, jacobian_apply(JACOBIAN_OF(set, con), job->self->u));
        job->enforceable[k] = set_penalties(job->self, con);
    }
}

const bool *jacobians_make(solver *self)
{
    constraint_set *set = &self->constraints;
    set->linear.count = set->angular.count = 0;
    for (size_t k = 0; k < set->all.count; k++)
        add_terms(self, &set->all.at[k]);
    penalty_job job = {self, ABUT_SCRATCH(bool, set->all.count)};
    abut_parallel_for(set->all.count, TASK_CONSTRAINTS, set_penalty_range, &job);
    return job.enforceable;
}
