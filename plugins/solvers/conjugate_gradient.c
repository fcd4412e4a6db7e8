/* Conjugate gradients (Hestenes and Stiefel 1952), with no preconditioner. SOFA's scenes often stop it early, so their
 * motion depends on exactly when it stops, and those rules are SOFA's. */
#include "simd/lanes.h"

#include <abut/abut.h>

/* Stopping early only damps the motion, until this part of the right side is left. */
#define GRAVE_RESIDUAL 0.1

typedef struct gradient {
    int32_t iterations;
    double tolerance, threshold;
    bool warm_start;
    abut_points last; /* the solution before, for a warm start */
} gradient;

/* As plain numbers, three to a slot. */
typedef struct vectors {
    double *x, *residual, *direction, *product;
    double factor;
} vectors;

/* x += factor direction, residual -= factor product; returns the residual's square. */
static double advance(void *data, size_t begin, size_t end)
{
    const vectors *v = data;
    double *restrict x = v->x, *restrict residual = v->residual;
    const double *restrict direction = v->direction, *restrict product = v->product, factor = v->factor;
    for (size_t k = 3 * begin; k < 3 * end; k++) {
        x[k] += factor * direction[k];
        residual[k] -= factor * product[k];
    }
    return doubles_dot(residual + 3 * begin, residual + 3 * begin, 3 * (end - begin));
}

/* direction = residual + factor direction */
static void turn(void *data, size_t begin, size_t end)
{
    const vectors *v = data;
    double *restrict direction = v->direction;
    const double *restrict residual = v->residual, factor = v->factor;
    for (size_t k = 3 * begin; k < 3 * end; k++)
        direction[k] = residual[k] + factor * direction[k];
}

static void solve(void *data, const abut_operator *matrix, const abut_vec3 *b, abut_vec3 *x)
{
    gradient *self = data;
    const abut_system *system = matrix->system;
    const size_t slots = system->slots, bytes = slots * sizeof *x;
    abut_vec3 *residual = memcpy(abut_system_vector(system), b, bytes);
    abut_vec3 *direction = abut_system_vector(system), *product = abut_system_vector(system);
    vectors v = {(double *)x, (double *)residual, (double *)direction, (double *)product, 1};
    double square = doubles_dot(v.residual, v.residual, 3 * slots);
    const double start = square, wanted = self->tolerance * self->tolerance * square;
    memset(x, 0, bytes);
    if (self->warm_start && self->last.count == slots && square > 0) {
        abut_operator_apply(matrix, memcpy(direction, self->last.at, bytes), product);
        square = abut_parallel_sum(slots, system->grain, advance, &v);
    }

    memcpy(direction, residual, bytes);
    int32_t iteration = 0;
    for (; iteration < self->iterations; iteration++) {
        const bool must_go_on = iteration == 0 && system->fresh;
        if (square <= (must_go_on ? 0 : wanted))
            break;
        if (iteration > 0)
            abut_parallel_for(slots, system->grain, turn, &v);
        const double curvature = abut_operator_apply(matrix, direction, product), before = square;
        if (fabs(curvature) <= (must_go_on ? 0 : self->threshold))
            break;
        v.factor = square / curvature;
        square = abut_parallel_sum(slots, system->grain, advance, &v);
        v.factor = square / before;
    }
    if (iteration == self->iterations && square > abut_max(wanted, GRAVE_RESIDUAL * GRAVE_RESIDUAL * start))
        abut_report_unconverged(system->linear_solver, "iterations", iteration, sqrt(square / start));
    if (self->warm_start) {
        ABUT_RESIZE(self->last, slots);
        memcpy(self->last.at, x, bytes);
    }
}

static void keep_slot(void *data, size_t slot, abut_cursor *row)
{
    gradient *self = data;
    if (row->reads)
        ABUT_RESIZE(self->last, slot + 1);
    abut_pass_vector(row, &self->last.at[slot]);
}

static void keep(abut_component *component, abut_archive *archive)
{
    gradient *self = component->self;
    if (self->warm_start)
        abut_keep_rows(archive, "last", 3, abut_rank(component->scene) == 0 ? self->last.count : 0, keep_slot, self);
}

static const abut_attribute attributes[] = {
    {"iterations", ABUT_FIELD(gradient, iterations), "25", NULL, "The most iterations", .flags = ABUT_POSITIVE},
    {"tolerance", ABUT_FIELD(gradient, tolerance), "1e-5", NULL,
     "Stop when the residual is this fraction of the right side", .flags = ABUT_NOT_NEGATIVE},
    {"threshold", ABUT_FIELD(gradient, threshold), "1e-5", NULL,
     "Stop when p.Ap is below this. It is absolute, so light bodies need a small one, or they do not move",
     .flags = ABUT_NOT_NEGATIVE},
    {"warmStart", ABUT_FIELD(gradient, warm_start), "0", NULL, "Start from the last step's solution"},
    {0},
};

static const abut_component_type type = {
    .name = "CGLinearSolver",
    .help = "Solves an implicit step by conjugate gradients",
    .aliases = "ParallelCGLinearSolver",
    .old_names = "CGSolver ConjugateGradient",
    .interface_id = ABUT_LINEAR_SOLVER_ID,
    .functions = &(const abut_linear_solver){sizeof(abut_linear_solver), solve},
    .self_size = sizeof(gradient),
    .attributes = attributes,
    .quiet = "graph linearSystem parallelInverseProduct factorizationInvalidation nbThreads taskSchedulerType",
    .keep = keep,
};

ABUT_PLUGIN("conjugate_gradient", ABUT_COMPONENTS(&type));
