/* The linearised step with contact and friction, by an augmented Lagrangian (Hestenes 1969; Alart and Curnier 1991).
 *
 * A constraint's force is its multiplier less a penalty times its violation, projected on what is allowed: a push along
 * the normal, and across it a disc whose radius is the friction times the multiplier's push. For fixed multipliers that
 * is the gradient of a convex function. Each iteration takes one Newton step on it, with an exact line search, and then
 * makes the forces the new multipliers. A penalty grows where that converges slowly, as under a heavy load. */
#include "soft.h"

#include <string.h>

/* After the eager iterations, friction's limits go only half way to the pushes, since the two could chase each other.
 */
enum { MAX_ITERATIONS = 30, EAGER_ITERATIONS = 2, LINE_SEARCHES = 24 };

/* The part of the error that a linear solve leaves, and that a whole round does. Errors are squares. A round that
 * starts far from the solution need not open every gap, since the next finds other contacts. */
#define LINEAR_REDUCTION 0.01
#define ROUND_REDUCTION 0.05
/* A round aims this far below the tolerance, since the next has new errors of linearisation. */
#define MARGIN 0.3
/* A part of the resting gap: violations below it need no update of the multipliers. */
#define VIOLATION 0.25
/* A penalty is multiplied by this when an update leaves more than SLOW of its violation, until a violation of one
 * resting gap would give STIFFEST times its present force. */
#define BOOST 4.0
#define SLOW 0.4
/* The multipliers are updated only after a step of at least this part of Newton's. */
#define LONG_STEP 0.9
/* A line search ends where the slope is this part of the first. */
#define LEVEL 0.05

static double gap_at(const constraint *own, abut_vec3 moved)
{
    return own->offset + abut_dot(own->found.normal, moved);
}

/* The force across the normal if the contact stuck. */
static abut_vec3 sticking_force(const constraint *own, abut_vec3 moved)
{
    return abut_across(abut_madd(own->multiplier, -own->tangent_penalty, moved), own->found.normal);
}

static double push_at(const constraint *own, abut_vec3 moved)
{
    return abut_dot(own->multiplier, own->found.normal) - own->normal_penalty * (gap_at(own, moved) - own->target);
}

static abut_vec3 force_at(const constraint *own, abut_vec3 moved)
{
    const abut_vec3 pushing = abut_scale(abut_max(0, push_at(own, moved)), own->found.normal);
    const double limit = own->limit;
    if (limit == 0)
        return pushing;
    const abut_vec3 sticking = sticking_force(own, moved);
    const double square = abut_square(sticking);
    return abut_madd(pushing, square > limit * limit ? limit / sqrt(square) : 1, sticking);
}

/* A sliding contact has no stiffness along its slip. It is given some unless its multiplier already points that way,
 * so that Newton's step does not overshoot where it comes to rest (Chan, Golub and Mulet 1999). */
static abut_mat3 stiffness_at(const constraint *own)
{
    const abut_vec3 normal = own->found.normal;
    const double limit = own->limit, along = push_at(own, own->moved) > 0 ? own->normal_penalty : 0;
    if (limit == 0)
        return abut_mat_outer(abut_scale(along, normal), normal);
    const abut_vec3 sticking = sticking_force(own, own->moved);
    const double size = abut_length(sticking), across = own->tangent_penalty * (size > limit ? limit / size : 1);
    const abut_mat3 block = abut_mat_madd(abut_mat_uniform(across), along - across, abut_mat_outer(normal, normal));
    if (size <= limit)
        return block;
    const abut_vec3 way = abut_scale(1 / size, sticking);
    return abut_mat_madd(block, -across * abut_clamp(abut_dot(own->multiplier, way) / limit, 0, 1),
                         abut_mat_outer(way, way));
}

/* Returns whether every gap is wide enough. */
static bool evaluate_contacts(solver *self)
{
    constraint_set *set = &self->constraints;
    bool apart = true;
    memcpy(self->residual, self->smooth, self->slots * sizeof *self->residual);
    self->acting.count = 0;
    for (constraint *own = set->all.at; own < set->all.at + set->all.count; own++) {
        own->force = force_at(own, own->moved);
        apart &= gap_at(own, own->moved) >= own->least;
        if (abut_square(own->force) == 0)
            continue;
        jacobian_add_transposed(JACOBIAN_OF(set, own), own->force, self->residual);
        ABUT_PUSH(self->acting, (contact_stiffness){own->first_linear, own->linear_count, own->first_angular,
                                                    own->angular_count, stiffness_at(own)});
    }
    abut_system_project(self->system, self->residual);
    return apart;
}

progress lagrangian_evaluate(solver *self)
{
    const bool apart = evaluate_contacts(self);
    linear_prepare(self);
    const double error = bodies_weigh(self);
    return (progress){error, linear_measure(self, self->residual), apart};
}

/* Newton's step, and what it does to the smooth residual and to the constraints. */
typedef struct direction {
    abut_vec3 *step, *product, *moves;
    double slope, curvature; /* of the smooth part */
} direction;

/* The function's rate of descent at a part of the step, and how fast that falls. */
typedef struct descent {
    double rate, curvature;
} descent;

typedef struct line_point {
    const constraint_set *set;
    const direction *way;
    double part;
    descent *sums; /* for each task */
} line_point;

static void sum_descents(void *data, size_t begin, size_t end)
{
    const line_point *at = data;
    descent sum = {0};
    for (size_t k = begin; k < end; k++) {
        const constraint *own = &at->set->all.at[k];
        const abut_vec3 move = at->way->moves[k], moved = abut_madd(own->moved, at->part, move);
        const double push = push_at(own, moved), closing = abut_dot(move, own->found.normal), limit = own->limit;
        if (push > 0) {
            sum.rate += push * closing;
            sum.curvature += own->normal_penalty * closing * closing;
        }
        if (limit == 0)
            continue;
        const abut_vec3 sticking = sticking_force(own, moved);
        const double square = abut_square(sticking), work = abut_dot(sticking, move),
                     slip = abut_square(move) - closing * closing;
        const double kept = square > limit * limit ? limit / sqrt(square) : 1;
        sum.rate += kept * work;
        sum.curvature += kept * own->tangent_penalty * (kept < 1 ? slip - work * work / square : slip);
    }
    at->sums[begin / TASK_CONSTRAINTS] = sum;
}

static descent descent_at(const solver *self, const direction *way, double part)
{
    const size_t mark = abut_scratch_mark(), count = self->constraints.all.count,
                 tasks = (count + TASK_CONSTRAINTS - 1) / TASK_CONSTRAINTS;
    line_point at = {&self->constraints, way, part, ABUT_SCRATCH(descent, tasks)};
    abut_parallel_for(count, TASK_CONSTRAINTS, sum_descents, &at);
    descent sum = {way->slope - part * way->curvature, way->curvature};
    for (size_t task = 0; task < tasks; task++)
        sum = (descent){sum.rate + at.sums[task].rate, sum.curvature + at.sums[task].curvature};
    abut_scratch_release(mark);
    return sum;
}

/* By Newton's method within a bracket. It ends just past the least value, so that the contact which stops the step acts
 * in the next. */
static double search_line(const solver *self, const direction *way)
{
    const double first = descent_at(self, way, 0).rate;
    double low = 0, high = 1, part = 1;
    for (uint32_t k = 0; k < LINE_SEARCHES && first > 0; k++) {
        const descent here = descent_at(self, way, part);
        if ((k == 0 || here.rate <= 0) && here.rate >= -LEVEL * first)
            return part;
        *(here.rate > 0 ? &low : &high) = part;
        const double next = part + (here.rate + LEVEL * first / 2) / here.curvature;
        part = next > low && next < high ? next : (low + high) / 2;
    }
    return high;
}

/* Returns the part of the step that it has taken. */
static double take_step(solver *self, direction *way)
{
    constraint_set *set = &self->constraints;
    way->curvature = abut_operator_apply(&self->matrix, way->step, way->product);
    way->slope = 0;
    for (size_t slot = 0; slot < self->slots; slot++)
        way->slope += abut_dot(way->step[slot], self->smooth[slot]);
    for (size_t k = 0; k < set->all.count; k++)
        way->moves[k] = jacobian_apply(JACOBIAN_OF(set, &set->all.at[k]), way->step);
    const double part = search_line(self, way);
    abut_system_madd(self->system, self->u, part, way->step);
    abut_system_madd(self->system, self->smooth, -part, way->product);
    for (size_t k = 0; k < set->all.count; k++)
        set->all.at[k].moved = abut_madd(set->all.at[k].moved, part, way->moves[k]);
    return part;
}

/* The violation that the penalties answer for: the gap's, and the slip of a contact that sticks. */
static abut_vec3 violation_of(const constraint *own, abut_vec3 force)
{
    const abut_vec3 normal = own->found.normal, change = abut_sub(force, own->multiplier);
    const bool sticks = abut_square(sticking_force(own, own->moved)) <= own->limit * own->limit;
    return abut_madd(abut_scale(sticks / own->tangent_penalty, abut_across(change, normal)),
                     abut_dot(change, normal) / own->normal_penalty, normal);
}

/* Takes friction's limits a part of the way to those of the present pushes. Returns whether the multipliers are near
 * enough as they are. */
static bool update_limits(constraint_set *set, double part)
{
    bool near = true;
    for (constraint *own = set->all.at; own < set->all.at + set->all.count; own++) {
        own->limit += part * (own->law.friction * abut_max(0, push_at(own, own->moved)) - own->limit);
        own->force = force_at(own, own->moved);
        const double allowed = VIOLATION * own->found.resting_gap;
        near &=
            gap_at(own, own->moved) >= own->least && abut_square(violation_of(own, own->force)) <= allowed * allowed;
    }
    return near;
}

static void update_multiplier(constraint *own)
{
    const abut_vec3 violation = violation_of(own, own->force);
    const double push = abut_dot(own->force, own->found.normal), last = abut_square(own->violation),
                 gap = own->found.resting_gap;
    const bool matters =
        gap_at(own, own->moved) < own->least || abut_square(violation) > VIOLATION * VIOLATION * gap * gap;
    const bool slow = matters && last > 0 && abut_dot(violation, own->violation) > SLOW * last &&
                      own->normal_penalty * gap < STIFFEST * push;
    own->multiplier = own->force;
    own->violation = slow ? abut_zero() : violation;
    if (!slow)
        return;
    own->boost *= BOOST;
    own->normal_penalty *= BOOST;
    own->tangent_penalty *= BOOST;
}

bool lagrangian_solve(solver *self, progress now)
{
    constraint_set *set = &self->constraints;
    const size_t mark = abut_scratch_mark();
    direction way = {abut_system_vector(self->system), abut_system_vector(self->system),
                     ABUT_SCRATCH(abut_vec3, set->all.count)};
    const double first_error = now.error, enough = abut_max(MARGIN, ROUND_REDUCTION * now.error);
    for (size_t k = 0; k < set->all.count; k++)
        set->all.at[k].violation = abut_zero();
    for (uint32_t k = 0; k < MAX_ITERATIONS && isfinite(now.error); k++) {
        linear_solve(self,
                     abut_min(LINEAR_REDUCTION * now.linear_error, abut_max(MARGIN, LINEAR_REDUCTION * now.error)),
                     way.step);
        const double part = take_step(self, &way);
        const bool update = part >= LONG_STEP && !update_limits(set, k < EAGER_ITERATIONS ? 1 : 0.5);
        for (size_t c = 0; c < set->all.count && update; c++)
            update_multiplier(&set->all.at[c]);
        now = lagrangian_evaluate(self);
        if ((now.apart || enough > MARGIN) && now.error <= enough && part >= LONG_STEP)
            break;
    }
    abut_scratch_release(mark);
    return now.error <= abut_max(first_error, 1);
}
