/* Projected Gauss-Seidel, one contact at a time, as in Duriez, Dubois, Kheddar and Andriot (2006). Islands are swept
 * in parallel and in step with each other, so the result is that of one sweep over all contacts in order. */
#include "problem.h"

enum { TASK_CONTACTS = 256 };

/* A last sweep that changes less than this part of the violation is near enough. */
#define GRAVE_ERROR 0.01

typedef struct sweeping {
    const problem *task;
    const sweep_rules *rules;
    bool *settled;   /* for each island: its last sweep has left it as good as solved */
    double *allowed; /* for each island, the error that counts as that; NULL unless the tolerance is relative */
} sweeping;

/* What the motion adds to a block's second and third rows. */
LANES_INLINE void add_across(const problem *task, size_t index, double *y, double *z)
{
    const block *head = &task->blocks[index];
    double4 first = {0}, second = {0};
    for (uint32_t k = head->first; k < head->first + head->count; k++) {
        first += task->others[k].tangents[0] * task->motion[task->slots[k]];
        second += task->others[k].tangents[1] * task->motion[task->slots[k]];
    }
    *y += double4_sum3(first);
    *z += double4_sum3(second);
    if (task->factored) {
        *y += factored_motion(task, index, 1);
        *z += factored_motion(task, index, 2);
    }
}

static abut_vec3 close_joint(const problem *task, size_t index, double first_residual)
{
    const block_detail *detail = &task->details[index];
    abut_vec3 residual = abut_vec(first_residual, detail->violation.y, detail->violation.z);
    add_across(task, index, &residual.y, &residual.z);
    residual = abut_add(residual, abut_times(detail->regularisation, detail->multipliers));
    const joint_block *joint = &task->joint_blocks[index];
    abut_vec3 wanted = abut_madd(detail->multipliers, -joint->rows->relaxation, abut_apply(joint->inverse, residual));
    wanted.x = abut_clamp(wanted.x, joint->low, joint->high);
    return wanted;
}

/* The multipliers that satisfy one contact if the others stay as they are. */
LANES_INLINE abut_vec3 project(const problem *task, size_t index, double normal_residual)
{
    const block_detail *detail = &task->details[index];
    const abut_vec3 old = detail->multipliers;
    const abut_vec3 yield = abut_times(detail->regularisation, old);
    const double pressure = old.x - (normal_residual + yield.x) * detail->normal_step;
    if (pressure <= 0 || detail->friction <= 0)
        return abut_vec(abut_max(pressure, 0), 0, 0);

    abut_vec3 slip = abut_madd(abut_add(detail->violation, yield), pressure - old.x, detail->compliance.x);
    add_across(task, index, &slip.y, &slip.z);
    const double y = old.y - detail->tangent_step * slip.y, z = old.z - detail->tangent_step * slip.z;
    const double within = abut_coulomb_scale(y * y + z * z, detail->friction * pressure);
    return abut_vec(pressure, within * y, within * z);
}

LANES_INLINE double error_of(const sweep_rules *rules, const block_detail *detail, abut_vec3 change)
{
    const abut_mat3 *w = &detail->compliance; /* symmetric */
    double error = 0;
    if (detail->friction <= 0)
        error = fabs(w->x.x * change.x);
    else if (rules->by_terms)
        error = abut_length(abut_times(w->x, change)) + abut_length(abut_times(w->y, change)) +
                abut_length(abut_times(w->z, change));
    else
        error = abut_length(abut_apply(*w, change));
    error *= rules->own_tolerance > 0 && detail->tolerance > 0 ? rules->own_tolerance / detail->tolerance : 1;
    return rules->each ? error > rules->own_tolerance : error;
}

static double sweep_island(const sweeping *work, size_t island)
{
    const problem *task = work->task;
    const sweep_rules *rules = work->rules;
    const uint32_t *members = task->islands.members;
    double error = 0;
    bool changed = false;
    for (uint32_t m = task->islands.start[island]; m < task->islands.start[island + 1]; m++) {
        const uint32_t index = members[m];
        const block *head = &task->blocks[index];
        double4 sum = {0};
        for (uint32_t k = head->first; k < head->first + head->count; k++)
            sum += task->normals[k] * task->motion[task->slots[k]];
        double residual = head->violation + double4_sum3(sum);
        if (task->factored)
            residual += factored_motion(task, index, 0);
        const bool is_joint = index < task->joints;
        if (residual >= 0 && head->multiplier == 0 && !is_joint)
            continue;

        const block_detail *detail = &task->details[index];
        if (detail->unanswered)
            couplings_answer(task, index);
        abut_vec3 wanted = is_joint ? close_joint(task, index, residual) : project(task, index, residual);
        if (!is_joint && (detail->compliance.x.x <= rules->least_compliance ||
                          (rules->greatest_multiplier > 0 && wanted.x >= rules->greatest_multiplier)))
            wanted = abut_zero();
        const abut_vec3 change = abut_sub(wanted, detail->multipliers);
        problem_change(task, index, wanted);
        error += error_of(rules, detail, change);
        changed |= abut_square(change) > 0;
    }
    work->settled[island] = !changed || (work->allowed && error <= work->allowed[island]);
    return work->settled[island] ? 0 : error;
}

/* The motion that a block has to undo, in its normal row or in all three. */
static double violation_size(const problem *task, size_t index, bool with_slip)
{
    const abut_vec3 violation = task->details[index].violation;
    if (index < task->joints || (with_slip && violation.x < 0 && task->details[index].friction > 0))
        return abut_length(violation);
    return abut_max(0, -violation.x);
}

/* Each island is measured by itself, so a small body beside a large one is solved as well as that is. */
static double *allowed_errors(const problem *task, double relative_tolerance)
{
    double *allowed = ABUT_SCRATCH(double, task->island_count);
    for (size_t island = 0; island < task->island_count; island++) {
        double violation = 0, strictest = HUGE_VAL;
        for (uint32_t m = task->islands.start[island]; m < task->islands.start[island + 1]; m++) {
            const uint32_t index = task->islands.members[m];
            violation += violation_size(task, index, true);
            if (task->details[index].tolerance > 0)
                strictest = abut_min(strictest, task->details[index].tolerance);
        }
        allowed[island] = abut_min(relative_tolerance * violation, strictest);
    }
    return allowed;
}

static double sweep_islands(void *data, size_t begin, size_t end)
{
    const sweeping *work = data;
    double error = 0;
    for (size_t island = begin; island < end; island++)
        error += work->settled[island] ? 0 : sweep_island(work, island);
    return error;
}

static void relax(const problem *task, double relaxation)
{
    for (size_t index = 0; index < task->count; index++) {
        block_detail *detail = &task->details[index];
        if (relaxation != 1)
            problem_change(task, index, abut_lerp(detail->before_sweep, detail->multipliers, relaxation));
        detail->before_sweep = detail->multipliers;
    }
}

/* Nonsmooth nonlinear conjugate gradients (Silcowitz-Hansen, Niebe and Erleben 2010): the change that a sweep makes
 * stands for the gradient, and the method restarts when that grows. */
typedef struct search {
    abut_vec3 *directions;
    double last_square;
} search;

static void accelerate(const sweeping *work, search *own)
{
    const problem *task = work->task;
    double square = 0;
    for (const block_detail *detail = task->details; detail < task->details + task->count; detail++)
        square += abut_square(abut_sub(detail->multipliers, detail->before_sweep));
    const double beta = own->last_square > 0 ? square / own->last_square : 0;
    for (size_t index = 0; index < task->count; index++) {
        block_detail *detail = &task->details[index];
        const abut_vec3 step = abut_scale(beta, own->directions[index]);
        own->directions[index] =
            beta > 1 ? abut_zero() : abut_add(step, abut_sub(detail->multipliers, detail->before_sweep));
        if (beta <= 1 && abut_square(step) > 0)
            problem_change(task, index, abut_add(detail->multipliers, step));
        detail->before_sweep = detail->multipliers;
    }
    own->last_square = square;
    memset(work->settled, 0, task->island_count * sizeof *work->settled);
}

/* With `each`, the error counts the contacts that are not within their tolerance. */
static double grave_part(const problem *task, const sweep_rules *rules, double error)
{
    double whole = 0;
    for (size_t index = 0; index < task->count; index++)
        whole += rules->each ? 1 : violation_size(task, index, false);
    return whole > 0 && error > GRAVE_ERROR * whole ? error / whole : 0;
}

double gauss_seidel(const problem *task, const sweep_rules *rules)
{
    sweeping work = {task, rules, ABUT_SCRATCH_ZEROED(bool, task->island_count)};
    if (rules->relative_tolerance > 0)
        work.allowed = allowed_errors(task, rules->relative_tolerance);
    search own = {rules->conjugate ? ABUT_SCRATCH_ZEROED(abut_vec3, task->count) : NULL, 0};
    const size_t grain = abut_grain(task->island_count, task->count, TASK_CONTACTS);
    if (rules->conjugate || rules->relaxation != 1)
        relax(task, 1);
    double left = 0;
    for (int32_t iteration = 0; iteration < rules->iterations && task->island_count > 0; iteration++) {
        const double error = abut_parallel_sum(task->island_count, grain, sweep_islands, &work);
        const bool may_stop = iteration > 0 || !rules->conjugate;
        if (!rules->conjugate && rules->relaxation != 1)
            relax(task, rules->relaxation);
        if (may_stop && (error == 0 || (!rules->each && !(error >= rules->tolerance))))
            break;
        left = iteration + 1 == rules->iterations ? grave_part(task, rules, error) : 0;
        if (!own.directions)
            continue;
        accelerate(&work, &own);
        if (may_stop && sqrt(own.last_square) < rules->tolerance) /* the multipliers have stopped changing */
            return 0;
    }
    return left;
}
