/* The method of multipliers (Hestenes 1969; Rockafellar 1976), with Newton's method inside. Each round minimises the
 * kinetic energy of the change plus a penalty for each contact, which is convex while the bounds on friction are held.
 * It then takes the contacts' impulses as its new multipliers, renews the bounds from them, and raises the penalties.
 */
#include "exact.h"

#include <string.h>

enum { MAX_ROUNDS = 24, PATIENT_ROUNDS = 8, MAX_STEPS = 200, MAX_TRIALS = 32 };

/* As a part of a bound on friction. */
#define BOUND_TOLERANCE 1e-3
/* Errors add up along a stack, so beyond this many bodies the tolerance on speeds shrinks in proportion. */
#define FEW_BODIES 10.0
/* A round need not be solved more exactly than to this part of the last one's error. */
#define INEXACT 0.03
/* A contact's first penalty over its mass, and the factor by which each round raises it. */
#define FIRST_PENALTY 30.0
#define PENALTY_GROWTH 15.0

/* A contact's impulse at some velocity, and how fast that falls as the velocity rises. */
typedef struct reaction {
    double impulse[3];
    double along, across[3]; /* the second: the symmetric 2x2 matrix as 11, 12 and 22 */
} reaction;

static inline reaction react(const cone *own, const double velocity[3], double compliance)
{
    reaction made = {.along = 0};
    const double give = own->penalty * compliance,
                 pressing = own->impulse[0] + give * own->preload - own->penalty * velocity[0];
    if (pressing > 0) {
        made.impulse[0] = pressing / (1 + give);
        made.along = own->penalty / (1 + give);
    }
    if (own->bound == 0)
        return made;
    const double u = own->impulse[1] - own->penalty * velocity[1], v = own->impulse[2] - own->penalty * velocity[2],
                 square = u * u + v * v;
    const bool slides = square > own->bound * own->bound;
    const double kept = slides ? own->bound / sqrt(square) : 1, turning = slides ? own->penalty * kept / square : 0;
    made.impulse[1] = kept * u;
    made.impulse[2] = kept * v;
    made.across[0] = slides ? turning * v * v : own->penalty;
    made.across[1] = -turning * u * v;
    made.across[2] = slides ? turning * u * u : own->penalty;
    return made;
}

/* to = J x */
static inline void project(const cone *own, const spatial *x, double to[3])
{
    const spatial none = {0}, a = own->block[0] != ABUT_NONE ? x[own->block[0]] : none,
                  b = own->block[1] != ABUT_NONE ? x[own->block[1]] : none;
    for (uint32_t d = 0; d < 3; d++)
        to[d] = spatial_dot(own->jacobian[0][d], a) + spatial_dot(own->jacobian[1][d], b);
}

/* sum + J^T impulse, for the rows of one side. */
LANES_INLINE spatial add_rows(spatial sum, const spatial rows[3], const double impulse[3])
{
    return spatial_madd(spatial_madd(spatial_madd(sum, impulse[0], rows[0]), impulse[1], rows[1]), impulse[2], rows[2]);
}

static inline void apply(const cone *own, const double impulse[3], spatial *x)
{
    for (uint32_t side = 0; side < 2; side++)
        if (own->block[side] != ABUT_NONE)
            x[own->block[side]] = add_rows(x[own->block[side]], own->jacobian[side], impulse);
}

/* Sets `slope` to the steepest descent, and returns the greatest speed that this stands for. */
static double find_descent(const problem *work)
{
    for (size_t k = 0; k < work->blocks; k++)
        work->slope[k] = spatial_madd((spatial){0}, -1, work->x[k]);
    for (const cone *own = work->cones; own < work->cones + work->cone_count; own++) {
        const reaction now = react(own, own->velocity, work->compliance);
        if (now.impulse[0] > 0 || own->bound > 0)
            apply(own, now.impulse, work->slope);
    }
    double most = 0;
    for (size_t k = 0; k < work->blocks; k++)
        most = abut_max(most, spatial_dot(work->slope[k], work->slope[k]) * work->inverse_mass[k]);
    return sqrt(most);
}

static void add_stiffness(const skyline *matrix, cone *own, const reaction *now)
{
    for (uint32_t side = 0; side < 2; side++) {
        if (own->block[side] == ABUT_NONE)
            continue;
        const spatial *rows = own->jacobian[side], none = {0};
        const spatial weighted[3] = {
            spatial_madd(none, now->along, rows[0]),
            spatial_madd(spatial_madd(none, now->across[0], rows[1]), now->across[1], rows[2]),
            spatial_madd(spatial_madd(none, now->across[1], rows[1]), now->across[2], rows[2])};
        for (uint32_t other = 0; other < 2; other++) {
            if (own->block[other] > own->block[side])
                continue;
            spatial *to = matrix->panels[own->block[side]] + FREEDOMS * (size_t)own->block[other],
                    *columns = own->jacobian[other];
#pragma GCC unroll 6
            for (size_t k = 0; k < FREEDOMS; k++)
                to[k] = add_rows(to[k], weighted,
                                 (const double[]){*spatial_at(&columns[0], k), *spatial_at(&columns[1], k),
                                                  *spatial_at(&columns[2], k)});
        }
    }
}

/* Sets `step` and the cones' changes, and returns the greatest of those. A contact that is within the tolerance of
 * pressing counts as stiff, or the contacts of a stack would each take a step to close. */
static double find_step(const problem *work, double tolerance)
{
    skyline_set_identity(&work->matrix);
    for (cone *own = work->cones; own < work->cones + work->cone_count; own++) {
        const double nearer[3] = {own->velocity[0] - tolerance, own->velocity[1], own->velocity[2]};
        const reaction now = react(own, nearer, work->compliance);
        if (now.along > 0 || own->bound > 0)
            add_stiffness(&work->matrix, own, &now);
    }
    skyline_factor(&work->matrix);
    memcpy(work->step, work->slope, work->blocks * sizeof *work->step);
    skyline_solve(&work->matrix, work->step);
    double most = 0;
    for (cone *own = work->cones; own < work->cones + work->cone_count; own++) {
        project(own, work->step, own->change);
        most = abut_max(most, fabs(own->change[0]) + fabs(own->change[1]) + fabs(own->change[2]));
    }
    return most;
}

/* The part of the step at which the cost is least. Its derivative rises with that part, and the root is found by
 * Newton's method within a bracket. */
static double search_line(const problem *work)
{
    double along = 0, square = 0, fall = 0;
    for (size_t k = 0; k < work->blocks; k++) {
        along += spatial_dot(work->x[k], work->step[k]);
        square += spatial_dot(work->step[k], work->step[k]);
        fall += spatial_dot(work->slope[k], work->step[k]);
    }
    double low = 0, high = 1, part = 1;
    for (uint32_t trial = 0; trial < MAX_TRIALS; trial++) {
        double rise = along + part * square, curvature = square;
        for (const cone *own = work->cones; own < work->cones + work->cone_count; own++) {
            const double *d = own->change;
            const double velocity[3] = {own->velocity[0] + part * d[0], own->velocity[1] + part * d[1],
                                        own->velocity[2] + part * d[2]};
            const reaction now = react(own, velocity, work->compliance);
            rise -= now.impulse[0] * d[0] + now.impulse[1] * d[1] + now.impulse[2] * d[2];
            curvature += now.along * d[0] * d[0] + now.across[0] * d[1] * d[1] + 2 * now.across[1] * d[1] * d[2] +
                         now.across[2] * d[2] * d[2];
        }
        if (fabs(rise) <= 0.01 * fall || (trial == 0 && rise < 0))
            return part;
        *(rise < 0 ? &low : &high) = part;
        part -= rise / curvature;
        part = part > low && part < high ? part : (low + high) / 2;
    }
    return part;
}

/* Until the error is `enough`. Returns what is left of it, or infinity if it has not converged. */
static double minimise(const problem *work, double tolerance, double enough)
{
    for (uint32_t count = 0; count < MAX_STEPS; count++) {
        const double left = find_descent(work);
        if (left <= (count == 0 ? tolerance : enough))
            return left;
        const double change = find_step(work, count == 0 ? tolerance : 0), part = search_line(work);
        for (size_t k = 0; k < work->blocks; k++)
            work->x[k] = spatial_madd(work->x[k], part, work->step[k]);
        for (cone *own = work->cones; own < work->cones + work->cone_count; own++)
            for (uint32_t d = 0; d < 3; d++)
                own->velocity[d] += part * own->change[d];
        if (count > 0 && change < 1e-3 * tolerance) /* only rounding is left */
            return 0;
    }
    return HUGE_VAL;
}

/* The speed by which a contact misses its law, given the impulse that its penalty makes of it. */
static double error_of(const cone *own, const reaction *now)
{
    return (fabs(now->impulse[0] - own->impulse[0]) + fabs(now->impulse[1] - own->impulse[1]) +
            fabs(now->impulse[2] - own->impulse[2])) /
           own->penalty;
}

/* Takes the new multipliers and bounds, and returns the greatest error. Bounds that swing to and fro settle if each
 * goes only part of the way. */
static double renew(const problem *work, double relaxation)
{
    double most = 0;
    for (cone *own = work->cones; own < work->cones + work->cone_count; own++) {
        const reaction now = react(own, own->velocity, work->compliance);
        const double bound = own->mu * now.impulse[0], lag = fabs(bound - own->bound),
                     least = (1 - 1e-9) * abut_min(bound, own->bound);
        most = abut_max(most, error_of(own, &now));
        if (lag > BOUND_TOLERANCE * bound &&
            now.impulse[1] * now.impulse[1] + now.impulse[2] * now.impulse[2] >= least * least)
            most = abut_max(most, lag / own->mass);
        memcpy(own->impulse, now.impulse, sizeof own->impulse);
        own->bound += (bound > 0 ? relaxation : 1) * (bound - own->bound);
    }
    return most;
}

/* Applies the first guess, and returns its greatest error. Sets the speed against which errors are measured. */
static double start(const problem *work, double *speed)
{
    memset(work->x, 0, work->blocks * sizeof *work->x);
    for (const cone *own = work->cones; own < work->cones + work->cone_count; own++)
        if (own->impulse[0] > 0 || own->impulse[1] != 0 || own->impulse[2] != 0)
            apply(own, own->impulse, work->x);
    double most = 0;
    for (cone *own = work->cones; own < work->cones + work->cone_count; own++) {
        project(own, work->x, own->velocity);
        for (uint32_t d = 0; d < 3; d++)
            own->velocity[d] += own->free[d];
        own->penalty = own->mass;
        own->bound = own->mu * own->impulse[0];
        const reaction now = react(own, own->velocity, work->compliance);
        most = abut_max(most, error_of(own, &now));
        *speed = abut_max(*speed, own->impulse[0] > 0 ? fabs(own->free[0]) : -own->free[0]);
    }
    return most;
}

void newton_solve(const problem *work, double precision)
{
    double speed = 0, error = start(work, &speed), factor = FIRST_PENALTY;
    const double tolerance = precision * abut_max(speed, 1e-3 * error) * abut_min(1, FEW_BODIES / (double)work->blocks);
    for (uint32_t round = 0; round < MAX_ROUNDS && error > tolerance; round++) {
        for (cone *own = work->cones; own < work->cones + work->cone_count; own++)
            own->penalty = abut_min(factor * own->mass, 10 / work->compliance);
        /* Short of the minimum, the penalties make nonsense of the multipliers. So the last good ones are kept. */
        const double left = minimise(work, tolerance, abut_max(tolerance, INEXACT * abut_min(error, speed)));
        if (left == HUGE_VAL)
            return;
        error = abut_max(left, renew(work, round < PATIENT_ROUNDS ? 1 : 0.5));
        factor *= PENALTY_GROWTH;
    }
}
