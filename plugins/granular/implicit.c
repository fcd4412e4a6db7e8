/* Backward Euler. The unknown is the contacts' mean wrench y on each body, which gives it the velocity u + h W y, where
 * u is the free velocity and W the inverse mass. Newton's method makes the laws' forces at those velocities equal y,
 * with depths that follow the velocities along the present normals. Its steps are solved by conjugate gradients on the
 * laws' analytic Jacobian, in which a sliding contact has its secant. Joints are part of u and W. */
#include "joints.h"
#include "shapes.h"

enum { MAX_CG_ITERATIONS = 200, MAX_SEARCHES = 8, MAX_PIVOTS = 40 };

/* Each linear solve need only reduce the residual by this factor (inexact Newton). */
#define INEXACT 0.1

/* One contact of the Jacobian, times h. */
typedef struct jacobian_row {
    uint32_t bodies[2];
    abut_vec3 arms[2], normal;
    double along, across, about;
} jacobian_row;

/* Each vector has a wrench for each body; the residual also has one for the static body. */
typedef struct problem {
    const step *now;
    size_t count;
    wrench *free, *y, *residual;
    jacobian_row *rows;
    size_t row_count;
} problem;

static double inner(const wrench *a, const wrench *b, size_t count)
{
    double4 sum = {0};
    for (size_t k = 0; k < count; k++)
        sum += a[k].linear * b[k].linear + a[k].angular * b[k].angular;
    return double4_sum3(sum);
}

/* to = a + s b */
static void combine(wrench *to, const wrench *a, double s, const wrench *b, size_t count)
{
    for (size_t k = 0; k < count; k++)
        to[k] = (wrench){a[k].linear + s * b[k].linear, a[k].angular + s * b[k].angular};
}

static void accelerations(const problem *task, const wrench *by, wrench *rates)
{
    for (uint32_t place = 0; place < task->count; place++)
        rates[place] = bodies_accel(task->now->dem, place, &by[place]);
    if (task->now->dem->joints)
        joints_project(task->now->dem, rates);
}

static void set_velocities(const grains *dem, const wrench *velocities)
{
    for (uint32_t place = 0; place < dem->present; place++) {
        dem->bodies[place].v = double4_vec(velocities[place].linear);
        dem->bodies[place].spin = double4_vec(velocities[place].angular);
    }
}

static void evaluate_batches(void *data, size_t begin, size_t end)
{
    const problem *task = data;
    pair_batch *batches = task->now->dem->shapes->now.batches.at;
    for (size_t k = begin; k < end; k++)
        batch_forces(task->now, &batches[k], batches[k].points.at, task->now->h);
}

/* Sets the residual for these wrenches. */
static void evaluate(problem *task, const wrench *y)
{
    const grains *dem = task->now->dem;
    const pair_table *list = &dem->shapes->now;
    accelerations(task, y, task->residual);
    combine(task->residual, task->free, task->now->h, task->residual, task->count);
    set_velocities(dem, task->residual);
    abut_parallel_for(list->batches.count, abut_grain(list->batches.count, list->pairs.count, TASK_PAIRS),
                      evaluate_batches, task);
    memset(task->residual, 0, (dem->count + 1) * sizeof(wrench));
    shapes_apply(dem, task->residual, false);
    combine(task->residual, task->residual, -1, y, task->count);
}

/* Assembles the Jacobian's rows, and a Jacobi preconditioner with one factor for each body. */
static void gather_rows(problem *task, double *precond)
{
    const grains *dem = task->now->dem;
    const pair_table *list = &dem->shapes->now;
    const double h = task->now->h;
    task->row_count = 0;
    memset(precond, 0, (dem->count + 1) * sizeof *precond);
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        for (const contact_point *cp = batch->points.at; cp < batch->points.at + batch->points.count; cp++) {
            task->rows[task->row_count] = (jacobian_row){{cp->bodies[0], cp->bodies[1]},
                                                         {cp->arms[0], cp->arms[1]},
                                                         cp->normal,
                                                         h * cp->along,
                                                         h * cp->across,
                                                         h * cp->about};
            task->row_count += cp->along > 0;
            precond[cp->bodies[0]] += h * (cp->along + cp->across) / 2;
            precond[cp->bodies[1]] += h * (cp->along + cp->across) / 2;
        }
    for (size_t place = 0; place < task->count; place++)
        precond[place] = 1 / (1 + precond[place] * dem->bodies[place].inverse_mass);
    if (dem->joints)
        joints_level(dem, precond);
}

/* Adds h J `rates` to `forces`. */
static void add_product(const problem *task, const wrench *rates, wrench *forces)
{
    for (const jacobian_row *jac = task->rows; jac < task->rows + task->row_count; jac++) {
        const wrench *a = &rates[jac->bodies[0]], *b = &rates[jac->bodies[1]];
        const abut_vec3 rate =
            abut_add(double4_vec(b->linear - a->linear), abut_sub(abut_cross(double4_vec(b->angular), jac->arms[1]),
                                                                  abut_cross(double4_vec(a->angular), jac->arms[0])));
        const abut_vec3 force = abut_madd(abut_scale(jac->across, rate),
                                          (jac->along - jac->across) * abut_dot(rate, jac->normal), jac->normal);
        const double4 torque = jac->about * (b->angular - a->angular);
#pragma GCC unroll 2
        for (uint32_t side = 0; side < 2; side++) {
            wrench *on = &forces[jac->bodies[side]];
            on->linear += (side ? 1.0 : -1.0) * double4_of(force);
            on->angular += (side ? 1.0 : -1.0) * (double4_of(abut_cross(jac->arms[side], force)) + torque);
        }
    }
}

/* Solves (1 + h J W) change = residual, which is symmetric in the inner product of W. Also gives W change. */
static void solve(problem *task, wrench *change, wrench *change_rates)
{
    const size_t count = task->count, size = task->now->dem->count + 1, mark = abut_scratch_mark();
    double *precond = ABUT_SCRATCH(double, size), rho = 0, rho0 = 0;
    wrench *r = ABUT_SCRATCH(wrench, size), *r_rates = ABUT_SCRATCH(wrench, size),
           *dir = ABUT_SCRATCH_ZEROED(wrench, size), *dir_rates = ABUT_SCRATCH_ZEROED(wrench, size),
           *product = ABUT_SCRATCH_ZEROED(wrench, size);
    gather_rows(task, precond);
    memcpy(r, task->residual, count * sizeof *r);
    memset(change, 0, count * sizeof *change);
    for (uint32_t k = 0; k < MAX_CG_ITERATIONS; k++) {
        double4 sum = {0};
        accelerations(task, r, r_rates);
        for (uint32_t p = 0; p < count; p++) {
            r_rates[p] = (wrench){precond[p] * r_rates[p].linear, precond[p] * r_rates[p].angular};
            sum += r[p].linear * r_rates[p].linear + r[p].angular * r_rates[p].angular;
        }
        const double beta = k > 0 ? double4_sum3(sum) / rho : 0;
        rho = double4_sum3(sum);
        rho0 = k > 0 ? rho0 : rho;
        if (!(rho > INEXACT * INEXACT * rho0))
            break;
        for (size_t p = 0; p < count; p++)
            product[p] = dir[p] = (wrench){precond[p] * r[p].linear + beta * dir[p].linear,
                                           precond[p] * r[p].angular + beta * dir[p].angular};
        combine(dir_rates, r_rates, beta, dir_rates, count);
        add_product(task, dir_rates, product);
        const double alpha = rho / inner(dir_rates, product, count);
        combine(change, change, alpha, dir, count);
        combine(r, r, -alpha, product, count);
    }
    accelerations(task, change, change_rates);
    abut_scratch_release(mark);
}

/* Line search, until the residual is nearly orthogonal to `change`. Closing contacts make the full step overshoot. */
static void search_line(problem *task, const wrench *change, const wrench *change_rates, wrench *trial)
{
    const double start = inner(task->residual, change_rates, task->count);
    double low = 0, at_low = start, high = 1, at_high = 0, length = 1;
    for (uint32_t k = 0; k < MAX_SEARCHES; k++) {
        combine(trial, task->y, length, change, task->count);
        evaluate(task, trial);
        const double slope = inner(task->residual, change_rates, task->count);
        if (slope >= -start / 2 && (k == 0 || slope <= start / 2))
            break;
        *(slope > 0 ? &low : &high) = length;
        *(slope > 0 ? &at_low : &at_high) = slope;
        length = low + (high - low) * abut_clamp(at_low / (at_low - at_high), 0.2, 0.8);
    }
    memcpy(task->y, trial, task->count * sizeof *trial);
}

/* The squared residual, relative to the squared wrenches. */
static double relative_error(const problem *task, wrench *spare)
{
    accelerations(task, task->residual, spare);
    const double error = inner(task->residual, spare, task->count);
    accelerations(task, task->y, spare);
    return error > 0 ? error / (inner(task->y, spare, task->count) + error) : 0;
}

static void iterate(problem *task)
{
    const solver *settings = task->now->dem->solver;
    wrench *change = ABUT_SCRATCH(wrench, task->count), *change_rates = ABUT_SCRATCH(wrench, task->count),
           *spare = ABUT_SCRATCH(wrench, task->count);
    evaluate(task, task->y);
    for (int32_t k = 0;; k++) {
        const double error = sqrt(relative_error(task, spare));
        if (!(error > settings->tolerance))
            return;
        if (k == settings->iterations) {
            abut_report_unconverged(settings->component, "iterations", k, error);
            return;
        }
        solve(task, change, change_rates);
        search_line(task, change, change_rates, spare);
    }
}

/* Solves again whenever a limit, a motor or a brake changes between holding and giving way. */
static void iterate_with_joints(problem *task)
{
    uint32_t attempt = 0;
    do {
        joints_free_velocities(task->now, task->free);
        iterate(task);
    } while (attempt < MAX_PIVOTS && joints_pivot(task->now, task->y, attempt++));
}

static wrench *impulse_of(const grains *dem, uint32_t place)
{
    return &dem->impulses[point_at(dem, dem->origins[place])];
}

contact_sums implicit_solve(const step *now)
{
    grains *dem = now->dem;
    const pair_table *list = &dem->shapes->now;
    const size_t count = dem->present;
    size_t total = 0;
    for (size_t k = 0; k < list->batches.count; k++)
        total += list->batches.at[k].points.count;
    dem->impulses = dem->impulses ? dem->impulses : ABUT_NEW(wrench, dem->count);
    problem task = {now,
                    count,
                    ABUT_SCRATCH(wrench, count),
                    ABUT_SCRATCH(wrench, count),
                    ABUT_SCRATCH(wrench, dem->count + 1),
                    ABUT_SCRATCH(jacobian_row, total + 1)};
    wrench *start = ABUT_SCRATCH(wrench, count);
    bool *touched = ABUT_SCRATCH_ZEROED(bool, dem->count + 1);
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        for (const contact_point *cp = batch->points.at; cp < batch->points.at + batch->points.count; cp++)
            touched[cp->bodies[0]] = touched[cp->bodies[1]] = true;
    for (uint32_t place = 0; place < count; place++) {
        const wrench free_rate = motion_free(dem, place), loaded = bodies_accel(dem, place, &now->wrenches[place]);
        start[place] = (wrench){double4_of(dem->bodies[place].v), double4_of(dem->bodies[place].spin)};
        task.free[place] = (wrench){start[place].linear + now->h * (free_rate.linear + loaded.linear),
                                    start[place].angular + now->h * (free_rate.angular + loaded.angular)};
        task.y[place] = touched[place] ? *impulse_of(dem, place) : (wrench){0};
    }
    if (dem->joints)
        joints_linearise(now);
    (dem->joints ? iterate_with_joints : iterate)(&task);
    set_velocities(dem, start);
    for (uint32_t place = 0; place < count; place++)
        *impulse_of(dem, place) = task.y[place];
    combine(now->wrenches, now->wrenches, 1, task.y, count);
    return shapes_apply(dem, task.residual, true);
}
