/* The method of multipliers (Hestenes 1969; Rockafellar 1976), with Newton's method inside. Each round minimises the
 * kinetic energy of the change plus a penalty for each contact, which is convex while the bounds on friction are held.
 * It then takes the contacts' impulses as its new multipliers, renews the bounds from them, and raises the penalties.
 */
#include "exact.h"

#include <string.h>

enum { MOST_ROUNDS = 24, PATIENT_ROUNDS = 8, MOST_STEPS = 200, MOST_TRIALS = 32 };

/* As parts of the problem's greatest speed, and of a bound on friction. */
#define TOLERANCE 1e-6
#define BOUND_TOLERANCE 1e-3
/* Errors add up along a stack, so beyond this many unknowns the first shrinks in proportion. */
#define FEW_UNKNOWNS 60.0
/* A contact's first penalty over its mass, and the factor by which each round raises it. */
#define FIRST_PENALTY 100.0
#define PENALTY_GROWTH 30.0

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
static inline void project(const cone *own, const double *x, double to[3])
{
    to[0] = to[1] = to[2] = 0;
    for (uint32_t side = 0; side < 2; side++)
        for (uint32_t d = 0; d < 3 && own->block[side] != ABUT_NONE; d++)
            for (uint32_t k = 0; k < FREEDOMS; k++)
                to[d] += own->jacobian[side][d][k] * x[FREEDOMS * (size_t)own->block[side] + k];
}

/* x += J^T impulse */
static inline void apply(const cone *own, const double impulse[3], double *x)
{
    for (uint32_t side = 0; side < 2; side++) {
        const double(*rows)[FREEDOMS] = own->jacobian[side];
        for (uint32_t k = 0; k < FREEDOMS && own->block[side] != ABUT_NONE; k++)
            x[FREEDOMS * (size_t)own->block[side] + k] +=
                rows[0][k] * impulse[0] + rows[1][k] * impulse[1] + rows[2][k] * impulse[2];
    }
}

/* Sets `slope` to the steepest descent, and returns the greatest speed that this stands for. */
static double find_descent(const problem *work)
{
    for (size_t k = 0; k < work->size; k++)
        work->slope[k] = -work->x[k];
    for (const cone *own = work->cones; own < work->cones + work->cone_count; own++) {
        const reaction now = react(own, own->velocity, work->compliance);
        if (now.impulse[0] > 0 || own->bound > 0)
            apply(own, now.impulse, work->slope);
    }
    double most = 0;
    for (size_t k = 0; k < work->size; k++)
        most = abut_max(most, fabs(work->slope[k]) * work->inverse_scale[k / FREEDOMS]);
    return most;
}

static void add_stiffness(const skyline *matrix, const cone *own, const reaction *now)
{
    for (uint32_t side = 0; side < 2; side++) {
        const double(*rows)[FREEDOMS] = own->jacobian[side];
        for (uint32_t k = 0; k < FREEDOMS && own->block[side] != ABUT_NONE; k++) {
            const double n = now->along * rows[0][k], u = now->across[0] * rows[1][k] + now->across[1] * rows[2][k],
                         v = now->across[1] * rows[1][k] + now->across[2] * rows[2][k];
            for (uint32_t other = 0; other < 2; other++) {
                if (own->block[other] > own->block[side])
                    continue;
                double *restrict to =
                    matrix->rows[FREEDOMS * (size_t)own->block[side] + k] + FREEDOMS * (size_t)own->block[other];
                const double(*columns)[FREEDOMS] = own->jacobian[other];
                for (uint32_t c = 0; c < FREEDOMS; c++)
                    to[c] += n * columns[0][c] + u * columns[1][c] + v * columns[2][c];
            }
        }
    }
}

/* Sets `step` and the cones' changes, and returns the greatest of those. A contact that is within the tolerance of
 * pressing counts as stiff, or the contacts of a stack would each take a step to close. */
static double find_step(const problem *work, double tolerance)
{
    skyline_set_identity(&work->matrix);
    for (const cone *own = work->cones; own < work->cones + work->cone_count; own++) {
        const double nearer[3] = {own->velocity[0] - tolerance, own->velocity[1], own->velocity[2]};
        const reaction now = react(own, nearer, work->compliance);
        if (now.along > 0 || own->bound > 0)
            add_stiffness(&work->matrix, own, &now);
    }
    skyline_factor(&work->matrix);
    memcpy(work->step, work->slope, work->size * sizeof *work->step);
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
    for (size_t k = 0; k < work->size; k++) {
        along += work->x[k] * work->step[k];
        square += work->step[k] * work->step[k];
        fall += work->slope[k] * work->step[k];
    }
    double low = 0, high = 1, part = 1;
    for (uint32_t trial = 0; trial < MOST_TRIALS; trial++) {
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

/* False if it has not converged. */
static bool minimise(const problem *work, double tolerance)
{
    for (uint32_t count = 0; count < MOST_STEPS; count++) {
        if (find_descent(work) <= tolerance)
            return true;
        const double change = find_step(work, count == 0 ? tolerance : 0), part = search_line(work);
        for (size_t k = 0; k < work->size; k++)
            work->x[k] += part * work->step[k];
        for (cone *own = work->cones; own < work->cones + work->cone_count; own++)
            for (uint32_t d = 0; d < 3; d++)
                own->velocity[d] += part * own->change[d];
        if (count > 0 && change < 1e-3 * tolerance) /* only rounding is left */
            return true;
    }
    return false;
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
    memset(work->x, 0, work->size * sizeof *work->x);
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

void newton_solve(const problem *work)
{
    double speed = 0;
    const double error = start(work, &speed),
                 tolerance = TOLERANCE * abut_max(speed, 1e-3 * error) * abut_min(1, FEW_UNKNOWNS / (double)work->size);
    double factor = FIRST_PENALTY;
    for (uint32_t round = 0; round < MOST_ROUNDS && error > tolerance; round++, factor *= PENALTY_GROWTH) {
        for (cone *own = work->cones; own < work->cones + work->cone_count; own++)
            own->penalty = abut_min(factor * own->mass, 10 / work->compliance);
        /* Short of the minimum, the penalties make nonsense of the multipliers. So the last good ones are kept. */
        if (!minimise(work, tolerance) || renew(work, round < PATIENT_ROUNDS ? 1 : 0.5) <= tolerance)
            return;
    }
}
