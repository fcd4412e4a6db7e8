/* How a constraint's points move with the slots, and how stiffly it is enforced. */
#include "soft.h"

/* The stiffness with which a body resists a contact lies between that of its points' inertia alone and that with which
 * each would resist if its neighbours stayed put. A penalty is a multiple of the first, or of the geometric mean of the
 * two. A greater one needs fewer updates of the multipliers, but more Newton steps to find which contacts act. */
#define OF_INERTIA 15.0
#define OF_MEAN 4.0
#define TANGENT_PENALTY 0.5
/* A violation of one resting gap gives at least this part of the force that a contact bears. Less would let a tall
 * stack buckle. */
#define SOFTEST 0.5
/* A constraint cannot be enforced if supports let its points move less than this part as freely along its normal as
 * across. */
#define MIN_MOBILITY 1e-8

static void add_linear(solver *self, constraint *own, bool yields, linear_term term)
{
    if (!yields || !slot_yields(self, term.slot)) {
        own->carried = abut_madd(own->carried, term.weight, self->u[term.slot]);
        return;
    }
    linear_term *terms = self->constraints.linear.at + own->first_linear;
    for (uint32_t k = 0; k < own->linear_count; k++)
        if (terms[k].slot == term.slot) {
            terms[k].weight += term.weight;
            return;
        }
    ABUT_PUSH(self->constraints.linear, term);
    own->linear_count++;
}

static void add_angular(solver *self, constraint *own, bool yields, angular_term term)
{
    if (!yields || !slot_yields(self, term.slot)) {
        own->carried = abut_add(own->carried, abut_cross(self->u[term.slot], term.arm));
        return;
    }
    ABUT_PUSH(self->constraints.angular, term);
    own->angular_count++;
}

/* Returns whether the side can give way. */
static bool add_side(solver *self, constraint *own, const abut_model *model, uint32_t element, uint32_t side)
{
    abut_state *state = model->state;
    const abut_state *root = state->root;
    if (!root->solver.system)
        return false;
    const hit_side *at = &own->found.sides[side];
    const bool yields = model->simulated && model->moving && !state->mapping.one_way;
    const double sign = side ? 1 : -1;
    const uint32_t before = own->linear_count + own->angular_count, first = (uint32_t)root->solver.slot;
    abut_anchor anchor = {state};
    for (uint32_t k = 0; k < model->arity && k < 3; k++)
        if (at->weight[k] > 0) {
            anchor.index[anchor.count] = abut_model_vertex(model, element, k);
            anchor.weight[anchor.count++] = at->weight[k];
        }
    if (state == root && !root->rigid) {
        for (uint32_t k = 0; k < anchor.count; k++)
            add_linear(self, own, yields, (linear_term){first + anchor.index[k], sign * anchor.weight[k]});
        return own->linear_count > before - own->angular_count;
    }
    const size_t mark = abut_scratch_mark();
    abut_term *terms = ABUT_SCRATCH(abut_term, abut_anchor_width(&anchor));
    const size_t count = abut_anchor_terms(&anchor, terms);
    const abut_vec3 to_surface =
        abut_scale(count == 1 ? -sign * abut_model_radius(model, element) : 0, own->found.normal);
    for (const abut_term *term = terms; term < terms + count; term++) {
        add_linear(self, own, yields, (linear_term){first + term->index, sign * term->weight});
        if (root->rigid)
            add_angular(self, own, yields,
                        (angular_term){first + (uint32_t)root->count + term->index,
                                       abut_scale(sign, state->rigid ? at->arm : abut_add(term->arm, to_surface))});
    }
    abut_scratch_release(mark);
    return own->linear_count + own->angular_count > before;
}

/* The displacement of the points along a unit direction for each newton along it, if each slot moved alone. */
static double compliance_along(const solver *self, jacobian of, abut_vec3 direction)
{
    double sum = 0;
    for (const linear_term *term = of.linear; term < of.linear + of.linear_count; term++)
        sum += term->weight * term->weight * abut_dot(direction, abut_apply(self->compliance[term->slot], direction));
    for (const angular_term *term = of.angular; term < of.angular + of.angular_count; term++) {
        const abut_vec3 torque = abut_cross(term->arm, direction);
        sum += abut_dot(torque, abut_apply(self->compliance[term->slot], torque));
    }
    return sum;
}

static double mobility_of(const solver *self, jacobian of, abut_vec3 direction)
{
    double sum = compliance_along(self, (jacobian){NULL, of.angular, 0, of.angular_count}, direction);
    for (const linear_term *term = of.linear; term < of.linear + of.linear_count; term++)
        sum += term->weight * term->weight / self->inertia[term->slot];
    return sum;
}

static double penalty_for(double mobility, double compliance)
{
    return abut_max(OF_INERTIA / mobility, OF_MEAN / sqrt(mobility * compliance));
}

static bool is_held(const solver *self, uint32_t slot)
{
    const abut_state *root = self->bodies.at[self->body_of[slot]].root;
    return abut_state_is_projected(root, slot - root->solver.slot);
}

static bool has_free_point(const solver *self, jacobian of)
{
    bool found = false;
    for (uint32_t k = 0; k < of.linear_count; k++)
        found |= of.linear[k].weight != 0 && !is_held(self, of.linear[k].slot);
    return found;
}

/* Returns false if the points cannot move along the normal. */
static bool set_penalties(const solver *self, constraint *own)
{
    const jacobian of = JACOBIAN_OF(&self->constraints, own);
    const abut_vec3 normal = own->found.normal, across = abut_perpendicular(normal);
    const double along = compliance_along(self, of, normal),
                 sideways =
                     (compliance_along(self, of, across) + compliance_along(self, of, abut_cross(normal, across))) / 2;
    if (!(along > MIN_MOBILITY * sideways) && !(along > 0 && has_free_point(self, of)))
        return false;
    const double penalty = penalty_for(mobility_of(self, of, normal), along);
    const double by_load = abut_length(own->force) / (penalty * own->found.resting_gap);
    own->boost = abut_max(1, abut_clamp(own->boost, SOFTEST * by_load, STIFFEST * by_load));
    own->normal_penalty = own->boost * penalty;
    own->tangent_penalty = sideways > 0
                               ? own->boost * TANGENT_PENALTY * penalty_for(mobility_of(self, of, across), sideways)
                               : own->normal_penalty;
    return true;
}

static void add_terms(solver *self, constraint *own)
{
    const hit *found = &own->found;
    own->first_linear = (uint32_t)self->constraints.linear.count;
    own->first_angular = (uint32_t)self->constraints.angular.count;
    own->linear_count = own->angular_count = 0;
    own->carried = abut_zero();
    const bool first_yields = add_side(self, own, found->a, found->i, 0),
               second_yields = add_side(self, own, found->b, found->j, 1);
    own->one_sided = first_yields != second_yields;
}

typedef struct completion {
    const solver *self;
    bool *enforceable;
} completion;

static void complete(void *data, size_t begin, size_t end)
{
    const completion *work = data;
    const constraint_set *set = &work->self->constraints;
    for (size_t k = begin; k < end; k++) {
        constraint *own = &set->all.at[k];
        own->moved = abut_add(own->carried, jacobian_apply(JACOBIAN_OF(set, own), work->self->u));
        work->enforceable[k] = set_penalties(work->self, own);
    }
}

const bool *jacobians_make(solver *self)
{
    constraint_set *set = &self->constraints;
    set->linear.count = set->angular.count = 0;
    for (size_t k = 0; k < set->all.count; k++)
        add_terms(self, &set->all.at[k]);
    completion work = {self, ABUT_SCRATCH(bool, set->all.count)};
    abut_parallel_for(set->all.count, TASK_CONSTRAINTS, complete, &work);
    return work.enforceable;
}
