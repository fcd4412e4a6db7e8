/* The method of multipliers (Hestenes 1969; Rockafellar 1976), with Newton's method inside. Each round minimises the
 * kinetic energy of the change plus a penalty for each contact, which is convex while the friction bounds are fixed. It
 * then takes the impulses as new multipliers, updates the bounds from them, and raises the penalties. */
#include "exact.h"

enum { MAX_ROUNDS = 24, UNDAMPED_ROUNDS = 8, MAX_STEPS = 200, MAX_TRIALS = 32 };

/* Relative to a friction bound. */
#define BOUND_TOLERANCE 1e-3
/* Errors add up along a stack, so beyond this many bodies the tolerance on speeds shrinks in proportion. */
#define FEW_BODIES 10.0
/* A round is solved only to this fraction of the last round's error. */
#define INEXACT 0.03
/* A contact's first penalty over its mass, and the factor by which each round raises it. */
#define FIRST_PENALTY 30.0
#define PENALTY_GROWTH 15.0

/* A contact's impulse at some velocity, and its negated derivative by that velocity. */
typedef struct reaction {
    double impulse[3];
    double normal, tangent[3]; /* normal, and tangential: a symmetric 2x2 matrix as 11, 12 and 22 */
} reaction;

static inline reaction react(const cone *cn, const double velocity[3], double compliance)
{
    reaction r = {.normal = 0};
    const double softness = cn->penalty * compliance,
                 pressing = cn->impulse[0] + softness * cn->preload - cn->penalty * velocity[0];
    if (pressing > 0) {
        r.impulse[0] = pressing / (1 + softness);
        r.normal = cn->penalty / (1 + softness);
    }
    if (cn->bound == 0)
        return r;
    const double u = cn->impulse[1] - cn->penalty * velocity[1], v = cn->impulse[2] - cn->penalty * velocity[2],
                 square = u * u + v * v;
    const bool slides = square > cn->bound * cn->bound;
    const double scale = slides ? cn->bound / sqrt(square) : 1, turning = slides ? cn->penalty * scale / square : 0;
    r.impulse[1] = scale * u;
    r.impulse[2] = scale * v;
    r.tangent[0] = slides ? turning * v * v : cn->penalty;
    r.tangent[1] = -turning * u * v;
    r.tangent[2] = slides ? turning * u * u : cn->penalty;
    return r;
}

/* A scalar's impulse at some velocity. Sets its negated derivative by that velocity. */
static inline double scalar_react(const scalar *sc, double velocity, double *stiffness)
{
    const double softness = 1 + sc->penalty * sc->compliance, trial = (sc->impulse - sc->penalty * velocity) / softness;
    *stiffness = trial > sc->low && trial < sc->high ? sc->penalty / softness : 0;
    return abut_clamp(trial, sc->low, sc->high);
}

static inline double scalar_project(const scalar *sc, const spatial *x)
{
    double sum = 0;
    for (uint32_t k = 0; k < sc->count; k++)
        sum += spatial_dot(sc->jacobian[k], x[sc->block[k]]);
    return sum;
}

static inline void scalar_apply(const scalar *sc, double impulse, spatial *x)
{
    for (uint32_t k = 0; k < sc->count; k++)
        x[sc->block[k]] = spatial_madd(x[sc->block[k]], impulse, sc->jacobian[k]);
}

static void scalar_add_stiffness(const skyline *matrix, scalar *sc)
{
    for (uint32_t a = 0; a < sc->count && sc->stiffness > 0; a++)
        for (uint32_t b = 0; b < sc->count; b++) {
            spatial *to = matrix->panels[sc->block[a]] +
                          DOFS * (size_t)(sc->block[b] <= sc->block[a] ? sc->block[b] : sc->block[a]);
            for (size_t k = 0; k < DOFS && sc->block[b] <= sc->block[a]; k++)
                to[k] = spatial_madd(to[k], sc->stiffness * *spatial_at(&sc->jacobian[b], k), sc->jacobian[a]);
        }
}

/* to = J x */
static inline void project(const cone *cn, const spatial *x, double to[3])
{
    const spatial none = {0}, a = cn->block[0] != ABUT_NONE ? x[cn->block[0]] : none,
                  b = cn->block[1] != ABUT_NONE ? x[cn->block[1]] : none;
    for (uint32_t d = 0; d < 3; d++)
        to[d] = spatial_dot(cn->jacobian[0][d], a) + spatial_dot(cn->jacobian[1][d], b);
}

/* sum + J^T impulse, for the rows of one side. */
LANES_INLINE spatial add_rows(spatial sum, const spatial rows[3], const double impulse[3])
{
    return spatial_madd(spatial_madd(spatial_madd(sum, impulse[0], rows[0]), impulse[1], rows[1]), impulse[2], rows[2]);
}

static inline void apply(const cone *cn, const double impulse[3], spatial *x)
{
    for (uint32_t side = 0; side < 2; side++)
        if (cn->block[side] != ABUT_NONE)
            x[cn->block[side]] = add_rows(x[cn->block[side]], cn->jacobian[side], impulse);
}

/* Sets `descent` to the negated gradient, and returns the greatest residual as a speed. */
static double find_descent(const problem *eq)
{
    for (size_t k = 0; k < eq->blocks; k++)
        eq->descent[k] = spatial_madd((spatial){0}, -1, eq->x[k]);
    for (const cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++) {
        const reaction r = react(cn, cn->velocity, eq->compliance);
        if (r.impulse[0] > 0 || cn->bound > 0)
            apply(cn, r.impulse, eq->descent);
    }
    for (const scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count; sc++)
        scalar_apply(sc, scalar_react(sc, sc->velocity, &(double){0}), eq->descent);
    double max = 0;
    for (size_t k = 0; k < eq->blocks; k++)
        max = abut_max(max, spatial_dot(eq->descent[k], eq->descent[k]) * eq->inverse_mass[k]);
    return sqrt(max);
}

static void add_stiffness(const skyline *matrix, cone *cn)
{
    const double *tangent = cn->stiffness + 1;
    for (uint32_t side = 0; side < 2; side++) {
        if (cn->block[side] == ABUT_NONE)
            continue;
        const spatial *rows = cn->jacobian[side], none = {0};
        const spatial weighted[3] = {spatial_madd(none, cn->stiffness[0], rows[0]),
                                     spatial_madd(spatial_madd(none, tangent[0], rows[1]), tangent[1], rows[2]),
                                     spatial_madd(spatial_madd(none, tangent[1], rows[1]), tangent[2], rows[2])};
        for (uint32_t other = 0; other < 2; other++) {
            if (cn->block[other] > cn->block[side])
                continue;
            spatial *to = matrix->panels[cn->block[side]] + DOFS * (size_t)cn->block[other],
                    *columns = cn->jacobian[other];
#pragma GCC unroll 6
            for (size_t k = 0; k < DOFS; k++)
                to[k] = add_rows(to[k], weighted,
                                 (const double[]){*spatial_at(&columns[0], k), *spatial_at(&columns[1], k),
                                                  *spatial_at(&columns[2], k)});
        }
    }
}

/* Sets each row's stiffness, and returns whether any has changed. A contact that is within the tolerance of pressing
 * counts as active, or the contacts of a stack would each take an iteration to close. */
static bool update_stiffness(const problem *eq, double tolerance)
{
    bool changed = false;
    for (cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++) {
        const double nearer[3] = {cn->velocity[0] - tolerance, cn->velocity[1], cn->velocity[2]};
        const reaction r = react(cn, nearer, eq->compliance);
        for (uint32_t k = 0; k < 4; k++) {
            const double stiffness = k == 0 ? r.normal : r.tangent[k - 1];
            changed |= stiffness != cn->stiffness[k];
            cn->stiffness[k] = stiffness;
        }
    }
    for (scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count; sc++) {
        const double before = sc->stiffness;
        scalar_react(sc, sc->velocity, &sc->stiffness);
        changed |= sc->stiffness != before;
    }
    return changed;
}

static void factorise(const problem *eq)
{
    skyline_set_identity(&eq->matrix);
    for (cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++)
        if (cn->stiffness[0] > 0 || cn->bound > 0)
            add_stiffness(&eq->matrix, cn);
    for (scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count; sc++)
        scalar_add_stiffness(&eq->matrix, sc);
    skyline_factor(&eq->matrix);
    *eq->factored = true;
}

/* Sets `step` and the cones' changes, and returns the greatest change. While no row changes between free and active, as
 * in a mechanism, one factor serves all the rounds of a sub-step. */
static double find_step(const problem *eq, double tolerance)
{
    if (update_stiffness(eq, tolerance) || !*eq->factored)
        factorise(eq);
    memcpy(eq->step, eq->descent, eq->blocks * sizeof *eq->step);
    skyline_solve(&eq->matrix, eq->step);
    double max = 0;
    for (cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++) {
        project(cn, eq->step, cn->change);
        max = abut_max(max, fabs(cn->change[0]) + fabs(cn->change[1]) + fabs(cn->change[2]));
    }
    for (scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count; sc++) {
        sc->change = scalar_project(sc, eq->step);
        max = abut_max(max, fabs(sc->change));
    }
    return max;
}

/* Exact line search: returns the fraction of the step that minimises the cost. The derivative is monotonic, and its
 * root is found by Newton's method within a bracket. */
static double line_search(const problem *eq)
{
    double x_step = 0, square = 0, decrease = 0;
    for (size_t k = 0; k < eq->blocks; k++) {
        x_step += spatial_dot(eq->x[k], eq->step[k]);
        square += spatial_dot(eq->step[k], eq->step[k]);
        decrease += spatial_dot(eq->descent[k], eq->step[k]);
    }
    double low = 0, high = 1, alpha = 1;
    for (uint32_t trial = 0; trial < MAX_TRIALS; trial++) {
        double slope = x_step + alpha * square, curvature = square;
        for (const cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++) {
            const double *d = cn->change;
            const double velocity[3] = {cn->velocity[0] + alpha * d[0], cn->velocity[1] + alpha * d[1],
                                        cn->velocity[2] + alpha * d[2]};
            const reaction r = react(cn, velocity, eq->compliance);
            slope -= r.impulse[0] * d[0] + r.impulse[1] * d[1] + r.impulse[2] * d[2];
            curvature += r.normal * d[0] * d[0] + r.tangent[0] * d[1] * d[1] + 2 * r.tangent[1] * d[1] * d[2] +
                         r.tangent[2] * d[2] * d[2];
        }
        for (const scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count; sc++) {
            double stiffness = 0;
            slope -= scalar_react(sc, sc->velocity + alpha * sc->change, &stiffness) * sc->change;
            curvature += stiffness * sc->change * sc->change;
        }
        if (fabs(slope) <= 0.01 * decrease || (trial == 0 && slope < 0))
            return alpha;
        *(slope < 0 ? &low : &high) = alpha;
        alpha -= slope / curvature;
        alpha = alpha > low && alpha < high ? alpha : (low + high) / 2;
    }
    return alpha;
}

/* Takes Newton steps until the residual is within `enough`. Returns it, or infinity without convergence. */
static double minimise(const problem *eq, double tolerance, double enough)
{
    for (uint32_t count = 0; count < MAX_STEPS; count++) {
        const double residual = find_descent(eq);
        if (residual <= (count == 0 ? tolerance : enough))
            return residual;
        const double change = find_step(eq, count == 0 ? tolerance : 0), alpha = line_search(eq);
        for (size_t k = 0; k < eq->blocks; k++)
            eq->x[k] = spatial_madd(eq->x[k], alpha, eq->step[k]);
        for (cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++)
            for (uint32_t d = 0; d < 3; d++)
                cn->velocity[d] += alpha * cn->change[d];
        for (scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count; sc++)
            sc->velocity += alpha * sc->change;
        if (count > 0 && change < 1e-3 * tolerance) /* only rounding is left */
            return 0;
    }
    return HUGE_VAL;
}

/* The speed by which a contact violates its law, given the impulse from its penalty. */
static double error_of(const cone *cn, const reaction *r)
{
    return (fabs(r->impulse[0] - cn->impulse[0]) + fabs(r->impulse[1] - cn->impulse[1]) +
            fabs(r->impulse[2] - cn->impulse[2])) /
           cn->penalty;
}

/* Updates the multipliers and friction bounds, and returns the greatest error. Relaxation damps oscillating bounds. */
static double update_multipliers(const problem *eq, double relaxation)
{
    double max = 0;
    for (cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++) {
        const reaction r = react(cn, cn->velocity, eq->compliance);
        const double bound = cn->mu * r.impulse[0], lag = fabs(bound - cn->bound),
                     low = (1 - 1e-9) * abut_min(bound, cn->bound);
        max = abut_max(max, error_of(cn, &r));
        if (lag > BOUND_TOLERANCE * bound && r.impulse[1] * r.impulse[1] + r.impulse[2] * r.impulse[2] >= low * low)
            max = abut_max(max, lag / cn->mass);
        memcpy(cn->impulse, r.impulse, sizeof cn->impulse);
        cn->bound += (bound > 0 ? relaxation : 1) * (bound - cn->bound);
    }
    for (scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count; sc++) {
        const double impulse = scalar_react(sc, sc->velocity, &(double){0});
        max = abut_max(max, fabs(impulse - sc->impulse) / sc->penalty);
        sc->impulse = impulse;
    }
    return max;
}

/* Applies the warm start, and returns its greatest error. Sets the speed against which errors are measured. */
static double start(const problem *eq, double *speed)
{
    memset(eq->x, 0, eq->blocks * sizeof *eq->x);
    for (const cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++)
        if (cn->impulse[0] > 0 || cn->impulse[1] != 0 || cn->impulse[2] != 0)
            apply(cn, cn->impulse, eq->x);
    for (const scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count; sc++)
        scalar_apply(sc, sc->impulse, eq->x);
    double max = 0;
    for (scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count; sc++) {
        sc->velocity = sc->free + scalar_project(sc, eq->x);
        sc->penalty = sc->mass;
        const double impulse = scalar_react(sc, sc->velocity, &(double){0});
        max = abut_max(max, fabs(impulse - sc->impulse) / sc->penalty);
        *speed = abut_max(
            *speed, impulse > sc->low && impulse < sc->high ? abut_min(fabs(sc->free), fabs(impulse) / sc->mass) : 0);
    }
    for (cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++) {
        project(cn, eq->x, cn->velocity);
        for (uint32_t d = 0; d < 3; d++)
            cn->velocity[d] += cn->free[d];
        cn->penalty = cn->mass;
        cn->bound = cn->mu * cn->impulse[0];
        const reaction r = react(cn, cn->velocity, eq->compliance);
        max = abut_max(max, error_of(cn, &r));
        *speed = abut_max(*speed, cn->impulse[0] > 0 ? fabs(cn->free[0]) : -cn->free[0]);
    }
    return max;
}

void newton_solve(const problem *eq, double precision)
{
    double speed = 0, error = start(eq, &speed), factor = FIRST_PENALTY;
    const double tolerance = precision * abut_max(speed, 1e-3 * error) * abut_min(1, FEW_BODIES / (double)eq->blocks);
    for (uint32_t round = 0; round < MAX_ROUNDS && error > tolerance; round++) {
        for (cone *cn = eq->cones; cn < eq->cones + eq->cone_count; cn++)
            cn->penalty = abut_min(factor * cn->mass, 10 / eq->compliance);
        for (scalar *sc = eq->scalars; sc < eq->scalars + eq->scalar_count;
             sc++) /* a row without bounds is linear, so it can be stiff at once */
            sc->penalty = sc->low == -HUGE_VAL && sc->high == HUGE_VAL ? sc->max_penalty
                                                                       : abut_min(factor * sc->mass, sc->max_penalty);
        /* Short of the minimum, the multiplier update is meaningless, so the last good multipliers are kept. */
        const double residual = minimise(eq, tolerance, abut_max(tolerance, INEXACT * abut_min(error, speed)));
        if (residual == HUGE_VAL)
            return;
        error = abut_max(residual, update_multipliers(eq, round < UNDAMPED_ROUNDS ? 1 : 0.5));
        factor *= PENALTY_GROWTH;
    }
}
