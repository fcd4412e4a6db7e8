/* Projected Gauss-Seidel, one contact at a time, as in Duriez, Dubois, Kheddar and Andriot (2006). Islands are swept
 * in parallel and in step with each other, so the result is that of one sweep over all contacts in order. */
#include "problem.h"

enum { TASK_CONTACTS = 256 };

/* A last sweep that changes less than this fraction of the violation is near enough. */
#define REPORTED_ERROR 0.01

typedef struct sweep_job {
    const problem *task;
    const sweep_rules *rules;
    bool *settled;   /* for each island: it has converged */
    double *allowed; /* for each island, its tolerance; NULL unless the tolerance is relative */
} sweep_job;

/* What the motion adds to a block's second and third rows. */
LANES_INLINE void add_tangent_motion(const problem *prob, size_t index, double *y, double *z)
{
    const block *head = &prob->blocks[index];
    double4 first = {0}, second = {0};
    for (uint32_t k = head->first; k < head->first + head->count; k++) {
        first += prob->others[k].tangents[0] * prob->motion[prob->slots[k]];
        second += prob->others[k].tangents[1] * prob->motion[prob->slots[k]];
    }
    *y += double4_sum3(first);
    *z += double4_sum3(second);
    if (prob->factored) {
        *y += factored_motion(prob, index, 1);
        *z += factored_motion(prob, index, 2);
    }
}

static abut_vec3 solve_joint(const problem *prob, size_t index, double first_residual)
{
    const block_detail *detail = &prob->details[index];
    abut_vec3 residual = abut_vec(first_residual, detail->violation.y, detail->violation.z);
    add_tangent_motion(prob, index, &residual.y, &residual.z);
    residual = abut_add(residual, abut_times(detail->regularisation, detail->multipliers));
    const joint_block *joint = &prob->joint_blocks[index];
    abut_vec3 wanted = abut_madd(detail->multipliers, -joint->rows->relaxation, abut_apply(joint->inverse, residual));
    wanted.x = abut_clamp(wanted.x, joint->low, joint->high);
    return wanted;
}

/* The multipliers that satisfy one contact if the others stay as they are. */
LANES_INLINE abut_vec3 project(const problem *prob, size_t index, double normal_residual)
{
    const block_detail *detail = &prob->details[index];
    const abut_vec3 old = detail->multipliers;
    const abut_vec3 yield = abut_times(detail->regularisation, old);
    const double pressure = old.x - (normal_residual + yield.x) * detail->normal_step;
    if (pressure <= 0 || detail->friction <= 0)
        return abut_vec(abut_max(pressure, 0), 0, 0);

    abut_vec3 slip = abut_madd(abut_add(detail->violation, yield), pressure - old.x, detail->compliance.x);
    add_tangent_motion(prob, index, &slip.y, &slip.z);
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
    error *= rules->base_tolerance > 0 && detail->tolerance > 0 ? rules->base_tolerance / detail->tolerance : 1;
    return rules->per_contact ? error > rules->base_tolerance : error;
}

static double sweep_island(const sweep_job *job, size_t island)
{
    const problem *prob = job->task;
    const sweep_rules *rules = job->rules;
    const uint32_t *members = prob->islands.members;
    double error = 0;
    bool changed = false;
    for (uint32_t m = prob->islands.start[island]; m < prob->islands.start[island + 1]; m++) {
        const uint32_t index = members[m];
        const block *head = &prob->blocks[index];
        double4 sum = {0};
        for (uint32_t k = head->first; k < head->first + head->count; k++)
            sum += prob->normals[k] * prob->motion[prob->slots[k]];
        double residual = head->violation + double4_sum3(sum);
        if (prob->factored)
            residual += factored_motion(prob, index, 0);
        const bool is_joint = index < prob->joints;
        if (residual >= 0 && head->multiplier == 0 && !is_joint)
            continue;

        const block_detail *detail = &prob->details[index];
        if (detail->pending)
            couplings_respond(prob, index);
        abut_vec3 wanted = is_joint ? solve_joint(prob, index, residual) : project(prob, index, residual);
        if (!is_joint && (detail->compliance.x.x <= rules->min_compliance ||
                          (rules->max_multiplier > 0 && wanted.x >= rules->max_multiplier)))
            wanted = abut_zero();
        const abut_vec3 change = abut_sub(wanted, detail->multipliers);
        problem_change(prob, index, wanted);
        error += error_of(rules, detail, change);
        changed |= abut_square(change) > 0;
    }
    job->settled[island] = !changed || (job->allowed && error <= job->allowed[island]);
    return job->settled[island] ? 0 : error;
}

/* The motion that a block has to undo, in its normal row or in all three. */
static double violation_size(const problem *prob, size_t index, bool with_slip)
{
    const abut_vec3 violation = prob->details[index].violation;
    if (index < prob->joints || (with_slip && violation.x < 0 && prob->details[index].friction > 0))
        return abut_length(violation);
    return abut_max(0, -violation.x);
}

/* Each island has its own tolerance, so a small body beside a large one is solved as accurately. */
static double *allowed_errors(const problem *prob, double relative_tolerance)
{
    double *allowed = ABUT_SCRATCH(double, prob->island_count);
    for (size_t island = 0; island < prob->island_count; island++) {
        double violation = 0, strictest = HUGE_VAL;
        for (uint32_t m = prob->islands.start[island]; m < prob->islands.start[island + 1]; m++) {
            const uint32_t index = prob->islands.members[m];
            violation += violation_size(prob, index, true);
            if (prob->details[index].tolerance > 0)
                strictest = abut_min(strictest, prob->details[index].tolerance);
        }
        allowed[island] = abut_min(relative_tolerance * violation, strictest);
    }
    return allowed;
}

static double sweep_islands(void *data, size_t begin, size_t end)
{
    const sweep_job *job = data;
    double error = 0;
    for (size_t island = begin; island < end; island++)
        error += job->settled[island] ? 0 : sweep_island(job, island);
    return error;
}

static void relax(const problem *prob, double relaxation)
{
    for (size_t index = 0; index < prob->count; index++) {
        block_detail *detail = &prob->details[index];
        if (relaxation != 1)
            problem_change(prob, index, abut_lerp(detail->before_sweep, detail->multipliers, relaxation));
        detail->before_sweep = detail->multipliers;
    }
}

/* Nonsmooth nonlinear conjugate gradients (Silcowitz-Hansen, Niebe and Erleben 2010): the change that a sweep makes
 * stands for the gradient, and the method restarts when that grows. */
typedef struct nncg {
    abut_vec3 *directions;
    double last_square;
} nncg;

static void accelerate(const sweep_job *job, nncg *cg)
{
    const problem *prob = job->task;
    double square = 0;
    for (const block_detail *detail = prob->details; detail < prob->details + prob->count; detail++)
        square += abut_square(abut_sub(detail->multipliers, detail->before_sweep));
    const double beta = cg->last_square > 0 ? square / cg->last_square : 0;
    for (size_t index = 0; index < prob->count; index++) {
        block_detail *detail = &prob->details[index];
        const abut_vec3 step = abut_scale(beta, cg->directions[index]);
        cg->directions[index] =
            beta > 1 ? abut_zero() : abut_add(step, abut_sub(detail->multipliers, detail->before_sweep));
        if (beta <= 1 && abut_square(step) > 0)
            problem_change(prob, index, abut_add(detail->multipliers, step));
        detail->before_sweep = detail->multipliers;
    }
    cg->last_square = square;
    memset(job->settled, 0, prob->island_count * sizeof *job->settled);
}

/* The error relative to the violation, or 0 if small. With `per_contact`, it counts contacts beyond tolerance. */
static double relative_error(const problem *prob, const sweep_rules *rules, double error)
{
    double whole = 0;
    for (size_t index = 0; index < prob->count; index++)
        whole += rules->per_contact ? 1 : violation_size(prob, index, false);
    return whole > 0 && error > REPORTED_ERROR * whole ? error / whole : 0;
}

double gauss_seidel(const problem *prob, const sweep_rules *rules)
{
    sweep_job job = {prob, rules, ABUT_SCRATCH_ZEROED(bool, prob->island_count)};
    if (rules->relative_tolerance > 0)
        job.allowed = allowed_errors(prob, rules->relative_tolerance);
    nncg cg = {rules->conjugate ? ABUT_SCRATCH_ZEROED(abut_vec3, prob->count) : NULL, 0};
    const size_t grain = abut_grain(prob->island_count, prob->count, TASK_CONTACTS);
    if (rules->conjugate || rules->relaxation != 1)
        relax(prob, 1);
    double unconverged = 0;
    for (int32_t iteration = 0; iteration < rules->iterations && prob->island_count > 0; iteration++) {
        const double error = abut_parallel_sum(prob->island_count, grain, sweep_islands, &job);
        const bool may_stop = iteration > 0 || !rules->conjugate;
        if (!rules->conjugate && rules->relaxation != 1)
            relax(prob, rules->relaxation);
        if (may_stop && (error == 0 || (!rules->per_contact && !(error >= rules->tolerance))))
            break;
        unconverged = iteration + 1 == rules->iterations ? relative_error(prob, rules, error) : 0;
        if (!cg.directions)
            continue;
        accelerate(&job, &cg);
        if (may_stop && sqrt(cg.last_square) < rules->tolerance) /* the multipliers have stopped changing */
            return 0;
    }
    return unconverged;
}
