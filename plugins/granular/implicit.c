/* Backward Euler. The unknown is the contacts' mean wrench y on each body, which gives it the velocity u + h W y, where
 * u is the free velocity and W the inverse mass. Newton's method makes the laws' forces at those velocities equal y,
 * with depths that follow the velocities along the present normals. Its steps are solved by conjugate gradients on the
 * laws' analytic Jacobian, in which a sliding contact has its secant. */
#include "shapes.h"

#include <string.h>

enum { MAX_GRADIENTS = 200, MAX_SEARCHES = 8 };

/* Each solution need only cut the residual to this part. */
#define INEXACT 0.1

/* One contact of the Jacobian, times h. */
typedef struct row {
    uint32_t bodies[2];
    abut_vec3 arms[2], normal;
    double along, across, about;
} row;

/* Each vector has a wrench for each body, and one for the still one. */
typedef struct problem {
    const step *now;
    size_t count;
    wrench *free, *y, *residual;
    row *rows;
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

static void yield_to(const problem *work, const wrench *by, wrench *rates)
{
    for (uint32_t place = 0; place < work->count; place++)
        rates[place] = bodies_yield(work->now->all, place, &by[place]);
}

static void set_velocities(const grains *all, const wrench *velocities)
{
    for (uint32_t place = 0; place < all->present; place++) {
        all->bodies[place].v = double4_vec(velocities[place].linear);
        all->bodies[place].spin = double4_vec(velocities[place].angular);
    }
}

static void press_batches(void *data, size_t begin, size_t end)
{
    const problem *work = data;
    batch *batches = work->now->all->shapes->now.batches.at;
    for (size_t k = begin; k < end; k++)
        batch_press(work->now, &batches[k], batches[k].touches.at, work->now->h);
}

/* Sets the residual for these wrenches. */
static void evaluate(problem *work, const wrench *y)
{
    const grains *all = work->now->all;
    const roster *list = &all->shapes->now;
    yield_to(work, y, work->residual);
    combine(work->residual, work->free, work->now->h, work->residual, work->count);
    set_velocities(all, work->residual);
    abut_parallel_for(list->batches.count, abut_grain(list->batches.count, list->pairs.count, TASK_PAIRS),
                      press_batches, work);
    memset(work->residual, 0, (all->count + 1) * sizeof(wrench));
    shapes_apply(all, work->residual, false);
    combine(work->residual, work->residual, -1, y, work->count);
}

/* Also sets, for each body, a factor that stands for the inverse of its diagonal. */
static void gather_rows(problem *work, double *easing)
{
    const grains *all = work->now->all;
    const roster *list = &all->shapes->now;
    const double h = work->now->h;
    work->row_count = 0;
    memset(easing, 0, (all->count + 1) * sizeof *easing);
    for (const batch *each = list->batches.at; each < list->batches.at + list->batches.count; each++)
        for (const touch *own = each->touches.at; own < each->touches.at + each->touches.count; own++) {
            work->rows[work->row_count] = (row){{own->bodies[0], own->bodies[1]},
                                                {own->arms[0], own->arms[1]},
                                                own->normal,
                                                h * own->along,
                                                h * own->across,
                                                h * own->about};
            work->row_count += own->along > 0;
            easing[own->bodies[0]] += h * (own->along + own->across) / 2;
            easing[own->bodies[1]] += h * (own->along + own->across) / 2;
        }
    for (size_t place = 0; place < work->count; place++)
        easing[place] = 1 / (1 + easing[place] * all->bodies[place].inverse_mass);
}

/* Adds the fall of the forces for these changes of velocity over h. */
static void resist(const problem *work, const wrench *rates, wrench *forces)
{
    for (const row *own = work->rows; own < work->rows + work->row_count; own++) {
        const wrench *a = &rates[own->bodies[0]], *b = &rates[own->bodies[1]];
        const abut_vec3 rate =
            abut_add(double4_vec(b->linear - a->linear), abut_sub(abut_cross(double4_vec(b->angular), own->arms[1]),
                                                                  abut_cross(double4_vec(a->angular), own->arms[0])));
        const abut_vec3 force = abut_madd(abut_scale(own->across, rate),
                                          (own->along - own->across) * abut_dot(rate, own->normal), own->normal);
        const double4 couple_on_b = own->about * (b->angular - a->angular);
#pragma GCC unroll 2
        for (uint32_t side = 0; side < 2; side++) {
            wrench *on = &forces[own->bodies[side]];
            on->linear += (side ? 1.0 : -1.0) * double4_of(force);
            on->angular += (side ? 1.0 : -1.0) * (double4_of(abut_cross(own->arms[side], force)) + couple_on_b);
        }
    }
}

/* Solves (1 + h J W) change = residual, which is symmetric in the inner product of W. Also gives W change. */
static void solve(problem *work, wrench *change, wrench *change_rates)
{
    const size_t count = work->count, room = work->now->all->count + 1, mark = abut_scratch_mark();
    double *easing = ABUT_SCRATCH(double, room), fit = 0, first_fit = 0;
    wrench *left = ABUT_SCRATCH(wrench, room), *left_rates = ABUT_SCRATCH(wrench, room),
           *way = ABUT_SCRATCH_ZEROED(wrench, room), *way_rates = ABUT_SCRATCH_ZEROED(wrench, room),
           *product = ABUT_SCRATCH_ZEROED(wrench, room);
    gather_rows(work, easing);
    memcpy(left, work->residual, count * sizeof *left);
    memset(change, 0, count * sizeof *change);
    for (uint32_t k = 0; k < MAX_GRADIENTS; k++) {
        double4 sum = {0};
        for (uint32_t p = 0; p < count; p++) {
            const wrench rates = bodies_yield(work->now->all, p, &left[p]);
            left_rates[p] = (wrench){easing[p] * rates.linear, easing[p] * rates.angular};
            sum += left[p].linear * left_rates[p].linear + left[p].angular * left_rates[p].angular;
        }
        const double keep = k > 0 ? double4_sum3(sum) / fit : 0;
        fit = double4_sum3(sum);
        first_fit = k > 0 ? first_fit : fit;
        if (!(fit > INEXACT * INEXACT * first_fit))
            break;
        for (size_t p = 0; p < count; p++)
            product[p] = way[p] = (wrench){easing[p] * left[p].linear + keep * way[p].linear,
                                           easing[p] * left[p].angular + keep * way[p].angular};
        combine(way_rates, left_rates, keep, way_rates, count);
        resist(work, way_rates, product);
        const double length = fit / inner(way_rates, product, count);
        combine(change, change, length, way, count);
        combine(left, left, -length, product, count);
    }
    yield_to(work, change, change_rates);
    abut_scratch_release(mark);
}

/* Goes along the change until the residual is nearly at right angles to it. Contacts that close make it overshoot. */
static void search_line(problem *work, const wrench *change, const wrench *change_rates, wrench *trial)
{
    const double start = inner(work->residual, change_rates, work->count);
    double low = 0, at_low = start, high = 1, at_high = 0, length = 1;
    for (uint32_t k = 0; k < MAX_SEARCHES; k++) {
        combine(trial, work->y, length, change, work->count);
        evaluate(work, trial);
        const double slope = inner(work->residual, change_rates, work->count);
        if (slope >= -start / 2 && (k == 0 || slope <= start / 2))
            break;
        *(slope > 0 ? &low : &high) = length;
        *(slope > 0 ? &at_low : &at_high) = slope;
        length = low + (high - low) * abut_clamp(at_low / (at_low - at_high), 0.2, 0.8);
    }
    memcpy(work->y, trial, work->count * sizeof *trial);
}

/* The square of the residual, over that of the wrenches. */
static double misfit(const problem *work, wrench *spare)
{
    yield_to(work, work->residual, spare);
    const double left = inner(work->residual, spare, work->count);
    yield_to(work, work->y, spare);
    return left > 0 ? left / (inner(work->y, spare, work->count) + left) : 0;
}

static void iterate(problem *work)
{
    const solver *settings = work->now->all->solver;
    wrench *change = ABUT_SCRATCH(wrench, work->count), *change_rates = ABUT_SCRATCH(wrench, work->count),
           *spare = ABUT_SCRATCH(wrench, work->count);
    evaluate(work, work->y);
    for (int32_t k = 0;; k++) {
        const double left = sqrt(misfit(work, spare));
        if (!(left > settings->tolerance))
            return;
        if (k == settings->iterations) {
            abut_report_unconverged(settings->component, "iterations", k, left);
            return;
        }
        solve(work, change, change_rates);
        search_line(work, change, change_rates, spare);
    }
}

static wrench *impulse_of(const grains *all, uint32_t place)
{
    return &all->impulses[point_at(all, all->origins[place])];
}

tally implicit_solve(const step *now)
{
    grains *all = now->all;
    const roster *list = &all->shapes->now;
    const size_t count = all->present;
    size_t touches = 0;
    for (size_t k = 0; k < list->batches.count; k++)
        touches += list->batches.at[k].touches.count;
    all->impulses = all->impulses ? all->impulses : ABUT_NEW(wrench, all->count);
    problem work = {now,
                    count,
                    ABUT_SCRATCH(wrench, count),
                    ABUT_SCRATCH(wrench, count),
                    ABUT_SCRATCH(wrench, all->count + 1),
                    ABUT_SCRATCH(row, touches + 1)};
    wrench *start = ABUT_SCRATCH(wrench, count);
    bool *touched = ABUT_SCRATCH_ZEROED(bool, all->count + 1);
    for (const batch *each = list->batches.at; each < list->batches.at + list->batches.count; each++)
        for (const touch *own = each->touches.at; own < each->touches.at + each->touches.count; own++)
            touched[own->bodies[0]] = touched[own->bodies[1]] = true;
    for (uint32_t place = 0; place < count; place++) {
        const wrench unbound = motion_free(all, place), loaded = bodies_yield(all, place, &now->wrenches[place]);
        start[place] = (wrench){double4_of(all->bodies[place].v), double4_of(all->bodies[place].spin)};
        work.free[place] = (wrench){start[place].linear + now->h * (unbound.linear + loaded.linear),
                                    start[place].angular + now->h * (unbound.angular + loaded.angular)};
        work.y[place] = touched[place] ? *impulse_of(all, place) : (wrench){0};
    }
    iterate(&work);
    set_velocities(all, start);
    for (uint32_t place = 0; place < count; place++)
        *impulse_of(all, place) = work.y[place];
    combine(now->wrenches, now->wrenches, 1, work.y, count);
    return shapes_apply(all, work.residual, true);
}
