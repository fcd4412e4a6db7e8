/* Conjugate gradients (Hestenes and Stiefel 1952). SOFA's scenes often stop it early, so their motion depends on
 * exactly when it stops. Where a scene gives a tolerance, those rules are SOFA's, and there is no preconditioner.
 * Otherwise the masses precondition it, and the residual counts as an acceleration, so that light bodies beside heavy
 * ones, and the spin of small ones, are solved as well as the rest. */
#include <abut/abut.h>
#include <abut/simd/lanes.h>

/* Stopping early only damps the motion. It is reported if more than this fraction of the right-hand side is left. */
#define REPORTED_RESIDUAL 0.1

/* The default tolerance, as a fraction of the first acceleration. */
#define DEFAULT_TOLERANCE 1e-5

/* The default limit: rounding can make a slender, stiff body need many times as many iterations as unknowns. */
enum { MIN_ITERATIONS = 1000, ITERATIONS_PER_SLOT = 300, MAX_ITERATIONS = 200000 };

typedef struct cg_solver {
    int32_t iterations;          /* INT32_MAX if the scene gives none */
    double tolerance, threshold; /* `tolerance` is negative if the scene gives none */
    bool warm_start;
    abut_points last; /* the solution before, for a warm start */
} cg_solver;

/* The iteration's vectors as flat arrays, three numbers to a slot. */
typedef struct vectors {
    double *x, *residual, *direction, *product;
    double *scaled;        /* the preconditioned residual; the residual itself without `weights` */
    const double *weights; /* for each slot; may be NULL */
    double factor;
} vectors;

/* The preconditioner: the greatest mass over each slot's own, which for a frame's spin is its mean moment of inertia. A
 * slot without mass counts as one of the heaviest. */
static const double *inverse_masses(const abut_system *system)
{
    double *weights = ABUT_SCRATCH_ZEROED(double, system->slots), heaviest = 0;
    for (size_t r = 0; r < system->roots.count; r++) {
        const abut_state *root = system->roots.at[r];
        for (size_t i = 0; i < root->count && root->mass; i++) {
            heaviest = abut_max(heaviest, weights[root->solver.slot + i] = root->mass[i]);
            const abut_mat3 *inertia = root->inertia ? &root->inertia[i] : NULL;
            if (inertia)
                weights[root->solver.slot + root->count + i] = (inertia->x.x + inertia->y.y + inertia->z.z) / 3;
        }
    }
    for (size_t slot = 0; slot < system->slots; slot++)
        weights[slot] = weights[slot] > 0 ? heaviest / weights[slot] : 1;
    return weights;
}

/* Sets `scaled`, and returns its product with the residual. */
static double precondition(void *data, size_t begin, size_t end)
{
    const vectors *v = data;
    for (size_t slot = begin; slot < end && v->weights; slot++)
        for (size_t k = 3 * slot; k < 3 * slot + 3; k++)
            v->scaled[k] = v->weights[slot] * v->residual[k];
    return doubles_dot(v->residual + 3 * begin, v->scaled + 3 * begin, 3 * (end - begin));
}

/* x += factor direction, residual -= factor product; then as precondition. */
static double advance(void *data, size_t begin, size_t end)
{
    const vectors *v = data;
    double *restrict x = v->x, *restrict residual = v->residual;
    const double *restrict direction = v->direction, *restrict product = v->product, factor = v->factor;
    for (size_t k = 3 * begin; k < 3 * end; k++) {
        x[k] += factor * direction[k];
        residual[k] -= factor * product[k];
    }
    return precondition(data, begin, end);
}

/* direction = scaled + factor direction */
static void update_direction(void *data, size_t begin, size_t end)
{
    const vectors *v = data;
    double *restrict direction = v->direction;
    const double *restrict scaled = v->scaled, factor = v->factor;
    for (size_t k = 3 * begin; k < 3 * end; k++)
        direction[k] = scaled[k] + factor * direction[k];
}

/* The squared error to compare with the tolerance, given what precondition has returned. */
static double error_square(const vectors *v, size_t slots, double square)
{
    return v->weights ? doubles_dot(v->scaled, v->scaled, 3 * slots) : square;
}

static void solve(void *data, const abut_operator *matrix, const abut_vec3 *b, abut_vec3 *x)
{
    cg_solver *self = data;
    const abut_system *system = matrix->system;
    const size_t slots = system->slots, bytes = slots * sizeof *x;
    abut_vec3 *residual = memcpy(abut_system_vector(system), b, bytes);
    abut_vec3 *direction = abut_system_vector(system), *product = abut_system_vector(system);
    vectors v = {(double *)x,       (double *)residual, (double *)direction,
                 (double *)product, (double *)residual, .factor = 1};
    if (self->tolerance < 0) {
        v.scaled = (double *)abut_system_vector(system);
        v.weights = inverse_masses(system);
    }
    double square = precondition(&v, 0, slots);
    const double tolerance = self->tolerance < 0 ? DEFAULT_TOLERANCE : self->tolerance;
    const double start = error_square(&v, slots, square), wanted = tolerance * tolerance * start;
    memset(x, 0, bytes);
    if (self->warm_start && self->last.count == slots && square > 0) {
        abut_operator_apply(matrix, memcpy(direction, self->last.at, bytes), product);
        square = abut_parallel_sum(slots, system->grain, advance, &v);
    }

    memcpy(direction, v.scaled, bytes);
    const int32_t limit = self->iterations < INT32_MAX
                              ? self->iterations
                              : (int32_t)abut_min(MIN_ITERATIONS + ITERATIONS_PER_SLOT * (double)slots, MAX_ITERATIONS);
    int32_t iteration = 0;
    for (; iteration < limit && isfinite(square); iteration++) {
        const bool must_go_on = iteration == 0 && system->fresh;
        if (error_square(&v, slots, square) <= (must_go_on ? 0 : wanted))
            break;
        if (iteration > 0)
            abut_parallel_for(slots, system->grain, update_direction, &v);
        const double curvature = abut_operator_apply(matrix, direction, product), before = square;
        if (fabs(curvature) <= (must_go_on ? 0 : self->threshold))
            break;
        v.factor = square / curvature;
        square = abut_parallel_sum(slots, system->grain, advance, &v);
        v.factor = square / before;
    }
    const double error = iteration == limit ? error_square(&v, slots, square) : 0;
    if (error > abut_max(wanted, REPORTED_RESIDUAL * REPORTED_RESIDUAL * start))
        abut_report_unconverged(system->linear_solver, "iterations", iteration, sqrt(error / start));
    if (self->warm_start) {
        ABUT_RESIZE(self->last, slots);
        memcpy(self->last.at, x, bytes);
    }
}

static void keep_slot(void *data, size_t slot, abut_cursor *row)
{
    cg_solver *self = data;
    if (row->reads)
        ABUT_RESIZE(self->last, slot + 1);
    abut_pass_vector(row, &self->last.at[slot]);
}

static void keep(abut_component *component, abut_archive *archive)
{
    cg_solver *self = component->self;
    if (self->warm_start)
        abut_keep_rows(archive, "last", 3, abut_rank(component->scene) == 0 ? self->last.count : 0, keep_slot, self);
}

static bool init(abut_component *component)
{
    cg_solver *self = component->self;
    if (!abut_is_set(component, "tolerance"))
        self->tolerance = -1;
    if (!abut_is_set(component, "iterations"))
        self->iterations = INT32_MAX;
    return true;
}

static const abut_attribute attributes[] = {
    {"iterations", ABUT_FIELD(cg_solver, iterations), NULL, NULL,
     "The most iterations; by default as many as the tolerance takes", .flags = ABUT_POSITIVE},
    {"tolerance", ABUT_FIELD(cg_solver, tolerance), NULL, NULL,
     "Stop when the residual is this fraction of the right side. By default it is 1e-5, of accelerations and not of "
     "forces",
     .flags = ABUT_NOT_NEGATIVE},
    {"threshold", ABUT_FIELD(cg_solver, threshold), "0", NULL,
     "Stop when p.Ap is below this. It is absolute, so light bodies need a small one, or they do not move",
     .flags = ABUT_NOT_NEGATIVE},
    {"warmStart", ABUT_FIELD(cg_solver, warm_start), "0", NULL, "Start from the last step's solution"},
    {0},
};

static const abut_component_type type = {
    .name = "CGLinearSolver",
    .help = "Solves an implicit step by conjugate gradients",
    .aliases = "ParallelCGLinearSolver",
    .old_names = "CGSolver ConjugateGradient",
    .interface_id = ABUT_LINEAR_SOLVER_ID,
    .functions = &(const abut_linear_solver){sizeof(abut_linear_solver), solve},
    .self_size = sizeof(cg_solver),
    .attributes = attributes,
    .quiet = "graph linearSystem parallelInverseProduct factorizationInvalidation nbThreads taskSchedulerType",
    .init = init,
    .keep = keep,
};

ABUT_PLUGIN("conjugate_gradient", ABUT_COMPONENTS(&type));
