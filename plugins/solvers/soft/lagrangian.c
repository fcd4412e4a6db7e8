/* The linearised step with contact and friction, by an augmented Lagrangian (Hestenes 1969; Alart and Curnier 1991).
 *
 * A constraint's force is its multiplier less a penalty times its violation, projected on what is allowed: a push along
 * the normal, and across it a disc whose radius is the friction times the multiplier's push. For fixed multipliers that
 * is the gradient of a convex function. Each iteration takes one Newton step on it, with an exact line search, and then
 * makes the forces the new multipliers. A penalty grows where that converges slowly, as under a heavy load. */
#include "soft.h"

/* After EAGER_ITERATIONS, friction limits are under-relaxed by half, or they and the normal forces could oscillate. */
enum { MAX_ITERATIONS = 30, EAGER_ITERATIONS = 2, LINE_SEARCHES = 24 };

/* The fraction of the error that a linear solve leaves, and that a whole round does. Errors are squares. A round that
 * starts far from the solution need not open every gap, since the next finds other contacts. */
#define LINEAR_REDUCTION 0.01
#define ROUND_REDUCTION 0.05
/* A round aims this far below the tolerance, since the next has new errors of linearisation. */
#define MARGIN 0.3
/* Violations below this fraction of the resting gap need no update of the multipliers. */
#define VIOLATION 0.25
/* A penalty is multiplied by this when an update leaves more than SLOW of its violation, until a violation of one
 * resting gap would give STIFFEST times its present force. */
#define BOOST 4.0
#define SLOW 0.4
/* The multipliers are updated only after at least this fraction of a Newton step. */
#define LONG_STEP 0.9
/* A line search ends where the slope is this fraction of the first. */
#define FLAT_SLOPE 0.05

static double gap_at(const constraint *con, abut_vec3 moved)
{
    return con->offset + abut_dot(con->found.normal, moved);
}

/* The tangential force if the contact stuck. */
static abut_vec3 sticking_force(const constraint *con, abut_vec3 moved)
{
    return abut_across(abut_madd(con->multiplier, -con->tangent_penalty, abut_add(moved, con->conveyed)),
                       con->found.normal);
}

static double push_at(const constraint *con, abut_vec3 moved)
{
    return abut_dot(con->multiplier, con->found.normal) - con->normal_penalty * (gap_at(con, moved) - con->target);
}

static abut_vec3 force_at(const constraint *con, abut_vec3 moved)
{
    const abut_vec3 pushing = abut_scale(abut_max(0, push_at(con, moved)), con->found.normal);
    if (con->limit == 0)
        return pushing;
    const abut_vec3 sticking = sticking_force(con, moved);
    return abut_madd(pushing, abut_coulomb_scale(abut_square(sticking), con->limit), sticking);
}

/* A sliding contact has no stiffness along its slip. It is given some unless its multiplier already points that way,
 * so that Newton's step does not overshoot where it comes to rest (Chan, Golub and Mulet 1999). */
static abut_mat3 stiffness_at(const constraint *con)
{
    const abut_vec3 normal = con->found.normal;
    const double limit = con->limit, along = push_at(con, con->moved) > 0 ? con->normal_penalty : 0;
    if (limit == 0)
        return abut_mat_outer(abut_scale(along, normal), normal);
    const abut_vec3 sticking = sticking_force(con, con->moved);
    const double size = abut_length(sticking), across = con->tangent_penalty * (size > limit ? limit / size : 1);
    const abut_mat3 block = abut_mat_madd(abut_mat_uniform(across), along - across, abut_mat_outer(normal, normal));
    if (size <= limit)
        return block;
    const abut_vec3 slip = abut_scale(1 / size, sticking);
    return abut_mat_madd(block, -across * abut_clamp(abut_dot(con->multiplier, slip) / limit, 0, 1),
                         abut_mat_outer(slip, slip));
}

/* Returns whether every gap is wide enough. */
static bool evaluate_contacts(solver *self)
{
    constraint_set *set = &self->constraints;
    bool apart = true;
    memcpy(self->residual, self->smooth, self->slots * sizeof *self->residual);
    self->acting.count = 0;
    for (constraint *con = set->all.at; con < set->all.at + set->all.count; con++) {
        con->force = force_at(con, con->moved);
        apart &= gap_at(con, con->moved) >= con->min_gap;
        if (abut_square(con->force) == 0)
            continue;
        jacobian_add_transposed(JACOBIAN_OF(set, con), con->force, self->residual);
        ABUT_PUSH(self->acting, (contact_stiffness){con->first_linear, con->linear_count, con->first_angular,
                                                    con->angular_count, stiffness_at(con)});
    }
    abut_system_project(self->system, self->residual);
    return apart;
}

progress lagrangian_evaluate(solver *self)
{
    const bool apart = evaluate_contacts(self);
    linear_prepare(self);
    if (self->joints.linkage)
        joints_evaluate(self);
    const double error = bodies_weigh(self);
    return (progress){error, linear_measure(self, self->residual), apart};
}

/* Newton's step, and what it does to the smooth residual and to the constraints. */
typedef struct direction {
    abut_vec3 *step, *product, *moves;
    double slope, curvature; /* of the smooth part */
} direction;

/* The objective's rate of descent at a fraction of the step, and how fast that falls. */
typedef struct descent {
    double rate, curvature;
} descent;

typedef struct line_point {
    const constraint_set *set;
    const direction *dir;
    double alpha;
    descent *sums; /* for each task */
} line_point;

static void sum_descents(void *data, size_t begin, size_t end)
{
    const line_point *at = data;
    descent sum = {0};
    for (size_t k = begin; k < end; k++) {
        const constraint *con = &at->set->all.at[k];
        const abut_vec3 move = at->dir->moves[k], moved = abut_madd(con->moved, at->alpha, move);
        const double push = push_at(con, moved), closing = abut_dot(move, con->found.normal), limit = con->limit;
        if (push > 0) {
            sum.rate += push * closing;
            sum.curvature += con->normal_penalty * closing * closing;
        }
        if (limit == 0)
            continue;
        const abut_vec3 sticking = sticking_force(con, moved);
        const double square = abut_square(sticking), work = abut_dot(sticking, move),
                     slip = abut_square(move) - closing * closing;
        const double scale = square > limit * limit ? limit / sqrt(square) : 1;
        sum.rate += scale * work;
        sum.curvature += scale * con->tangent_penalty * (scale < 1 ? slip - work * work / square : slip);
    }
    at->sums[begin / TASK_CONSTRAINTS] = sum;
}

static descent descent_at(const solver *self, const direction *dir, double alpha)
{
    const size_t mark = abut_scratch_mark(), count = self->constraints.all.count,
                 tasks = (count + TASK_CONSTRAINTS - 1) / TASK_CONSTRAINTS;
    line_point at = {&self->constraints, dir, alpha, ABUT_SCRATCH(descent, tasks)};
    abut_parallel_for(count, TASK_CONSTRAINTS, sum_descents, &at);
    descent sum = {dir->slope - alpha * dir->curvature, dir->curvature};
    for (size_t task = 0; task < tasks; task++)
        sum = (descent){sum.rate + at.sums[task].rate, sum.curvature + at.sums[task].curvature};
    abut_scratch_release(mark);
    return sum;
}

/* Line search by Newton's method within a bracket. It ends just past the minimum, so that the contact which stops the
 * step is active in the next. */
static double line_search(const solver *self, const direction *dir)
{
    const double first = descent_at(self, dir, 0).rate;
    double low = 0, high = 1, alpha = 1;
    for (uint32_t k = 0; k < LINE_SEARCHES && first > 0; k++) {
        const descent here = descent_at(self, dir, alpha);
        if ((k == 0 || here.rate <= 0) && here.rate >= -FLAT_SLOPE * first)
            return alpha;
        *(here.rate > 0 ? &low : &high) = alpha;
        const double next = alpha + (here.rate + FLAT_SLOPE * first / 2) / here.curvature;
        alpha = next > low && next < high ? next : (low + high) / 2;
    }
    return high;
}

/* Finds the Newton step, and returns the fraction of it that it has taken. */
static double take_step(solver *self, double enough, direction *dir)
{
    constraint_set *set = &self->constraints;
    dir->slope = 0;
    if (self->joints.linkage)
        dir->slope = joints_solve(self, enough, dir->step);
    else
        linear_solve(self, self->residual, enough, dir->step);
    dir->curvature = abut_operator_apply(&self->matrix, dir->step, dir->product);
    for (size_t slot = 0; slot < self->slots; slot++)
        dir->slope += abut_dot(dir->step[slot], self->smooth[slot]);
    for (size_t k = 0; k < set->all.count; k++)
        dir->moves[k] = jacobian_apply(JACOBIAN_OF(set, &set->all.at[k]), dir->step);
    const double alpha = line_search(self, dir);
    abut_system_madd(self->system, self->u, alpha, dir->step);
    abut_system_madd(self->system, self->smooth, -alpha, dir->product);
    for (size_t k = 0; k < set->all.count; k++)
        set->all.at[k].moved = abut_madd(set->all.at[k].moved, alpha, dir->moves[k]);
    return alpha;
}

/* The violation that the penalties answer for: the gap's, and the slip of a contact that sticks. */
static abut_vec3 violation_of(const constraint *con, abut_vec3 force)
{
    const abut_vec3 normal = con->found.normal, change = abut_sub(force, con->multiplier);
    const bool sticks = abut_square(sticking_force(con, con->moved)) <= con->limit * con->limit;
    return abut_madd(abut_scale(sticks / con->tangent_penalty, abut_across(change, normal)),
                     abut_dot(change, normal) / con->normal_penalty, normal);
}

/* Moves the friction limits a fraction `alpha` towards those of the present normal forces. Returns whether the
 * multipliers are near enough as they are. */
static bool update_limits(constraint_set *set, double alpha)
{
    bool near = true;
    for (constraint *con = set->all.at; con < set->all.at + set->all.count; con++) {
        con->limit += alpha * (con->law.friction * abut_max(0, push_at(con, con->moved)) - con->limit);
        con->force = force_at(con, con->moved);
        const double allowed = VIOLATION * con->found.resting_gap;
        near &=
            gap_at(con, con->moved) >= con->min_gap && abut_square(violation_of(con, con->force)) <= allowed * allowed;
    }
    return near;
}

static void update_multiplier(constraint *con)
{
    const abut_vec3 violation = violation_of(con, con->force);
    const double push = abut_dot(con->force, con->found.normal), last = abut_square(con->violation),
                 gap = con->found.resting_gap;
    const bool matters =
        gap_at(con, con->moved) < con->min_gap || abut_square(violation) > VIOLATION * VIOLATION * gap * gap;
    const bool slow = matters && last > 0 && abut_dot(violation, con->violation) > SLOW * last &&
                      con->normal_penalty * gap < STIFFEST * push;
    con->multiplier = con->force;
    con->violation = slow ? abut_zero() : violation;
    if (!slow)
        return;
    con->boost *= BOOST;
    con->normal_penalty *= BOOST;
    con->tangent_penalty *= BOOST;
}

bool lagrangian_solve(solver *self, progress now)
{
    constraint_set *set = &self->constraints;
    const size_t mark = abut_scratch_mark();
    direction dir = {abut_system_vector(self->system), abut_system_vector(self->system),
                     ABUT_SCRATCH(abut_vec3, set->all.count)};
    const double first_error = now.error, enough = abut_max(MARGIN, ROUND_REDUCTION * now.error);
    for (size_t k = 0; k < set->all.count; k++)
        set->all.at[k].violation = abut_zero();
    for (uint32_t k = 0; k < MAX_ITERATIONS && isfinite(now.error); k++) {
        const double alpha = take_step(
            self, abut_min(LINEAR_REDUCTION * now.linear_error, abut_max(MARGIN, LINEAR_REDUCTION * now.error)), &dir);
        const bool update = alpha >= LONG_STEP && !update_limits(set, k < EAGER_ITERATIONS ? 1 : 0.5);
        for (size_t c = 0; c < set->all.count && update; c++)
            update_multiplier(&set->all.at[c]);
        now = lagrangian_evaluate(self);
        if ((now.apart || enough > MARGIN) && now.error <= enough && alpha >= LONG_STEP)
            break;
    }
    abut_scratch_release(mark);
    return now.error <= abut_max(first_error, 1);
}
