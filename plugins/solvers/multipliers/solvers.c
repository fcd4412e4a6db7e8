/* SOFA's constraint solvers for free motion. They differ in their friction, their first guess and when they stop. */
#include "problem.h"

typedef struct solver {
    int32_t iterations;
    double tolerance, regularisation;
    bool scale_tolerance, each;
    double relaxation;
    double mu, least_compliance, greatest_multiplier;
    bool warm_start;
} solver;

static problem build(const solver *self, abut_scene *scene, double h, bool in_velocities, double friction)
{
    return problem_build(scene, (problem_setup){ABUT_BY_MULTIPLIER, in_velocities ? OF_VELOCITIES : OF_POSITIONS, h,
                                                friction, .regularisation = self->regularisation});
}

static void gauss_seidel_solve(void *data, abut_scene *scene, double h, bool in_velocities)
{
    const solver *self = data;
    const problem task = build(self, scene, h, in_velocities, -1);
    const double tolerance = self->tolerance * (self->scale_tolerance && !self->each ? (double)task.rows : 1);
    gauss_seidel(&task, &(sweep_rules){self->iterations, tolerance, tolerance, self->each, .by_terms = true,
                                       .relaxation = self->relaxation});
    problem_apply(&task);
    problem_finish_step(scene);
}

/* A contact remembers its multipliers as a vector of the world, so that they survive a turn of its tangents. */
static void recall(const problem *task)
{
    for (size_t index = 0; index < task->count; index++) {
        const block_detail *detail = &task->details[index];
        const abut_vec3 guess = abut_apply_transposed(detail->axes, detail->contact->memory);
        detail->contact->memory = abut_zero();
        if (guess.x > 0 && task->blocks[index].count > 0)
            problem_change(task, index, detail->friction > 0 ? guess : abut_vec(guess.x, 0, 0));
    }
}

static void remember(const problem *task)
{
    for (size_t index = 0; index < task->count; index++) {
        const block_detail *detail = &task->details[index];
        if (task->blocks[index].multiplier != 0)
            detail->contact->memory = abut_apply(detail->axes, detail->multipliers);
    }
}

static void lcp_solve(void *data, abut_scene *scene, double h, bool in_velocities)
{
    const solver *self = data;
    const problem task = build(self, scene, h, in_velocities, self->mu);
    if (self->warm_start)
        recall(&task);
    gauss_seidel(&task, &(sweep_rules){self->iterations, self->tolerance * (self->mu > 0 ? (double)task.count + 1 : 1),
                                       .relaxation = 1, .least_compliance = self->least_compliance,
                                       .greatest_multiplier = self->greatest_multiplier});
    if (self->warm_start)
        remember(&task);
    problem_apply(&task);
    problem_finish_step(scene);
}

static bool lcp_init(abut_component *component)
{
    const solver *self = component->self;
    if (self->warm_start)
        abut_scene_remember_contacts(component->scene);
    return true;
}

static const abut_attribute common_attributes[] = {
    {"maxIterations", ABUT_FIELD(solver, iterations), "1000", NULL, "The most sweeps over the contacts",
     .flags = ABUT_POSITIVE, .aliases = "maxIt"},
    {"tolerance", ABUT_FIELD(solver, tolerance), "0.001", "m",
     "Stop when a sweep changes the contacts by less than this each, on average", .flags = ABUT_NOT_NEGATIVE},
    {"regularizationTerm", ABUT_FIELD(solver, regularisation), "0", NULL, "A compliance added to every row",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

static const abut_attribute gauss_seidel_attributes[] = {
    {.include = common_attributes},
    {"scaleTolerance", ABUT_FIELD(solver, scale_tolerance), "1", NULL,
     "0 applies the tolerance to the sum over all rows"},
    {"allVerified", ABUT_FIELD(solver, each), "0", NULL, "Apply the tolerance to each contact"},
    {"sor", ABUT_FIELD(solver, relaxation), "1", NULL, "Scales the change of each sweep", .flags = ABUT_POSITIVE,
     .most = 2},
    ABUT_LACKING("useSVDForRegularization", "0", "remove it, and regularizationTerm applies to every row"),
    {0},
};

const abut_component_type gauss_seidel_type = {
    .name = "BlockGaussSeidelConstraintSolver",
    .help = "Solves contacts with friction by projected Gauss-Seidel, starting from no force",
    .old_names = "GenericConstraintSolver",
    .interface_id = ABUT_CONSTRAINT_SOLVER_ID,
    .functions =
        &(const abut_constraint_solver){sizeof(abut_constraint_solver), ABUT_BY_MULTIPLIER, gauss_seidel_solve},
    .self_size = sizeof(solver),
    .attributes = gauss_seidel_attributes,
    .quiet = "computeConstraintForces computeGraphs multithreading constraintCorrections unbuilt "
             "svdSingularValueNullSpaceCriteriaFactor svdSingularVectorNullSpaceCriteriaFactor",
    .flags = ABUT_DEFAULT,
};

static const abut_attribute lcp_attributes[] = {
    {.include = common_attributes},
    {"mu", ABUT_FIELD(solver, mu), "0.6", NULL, "The friction of every contact, whatever its response says",
     .flags = ABUT_NOT_NEGATIVE},
    {"initial_guess", ABUT_FIELD(solver, warm_start), "1", NULL, "Start from the last step's forces"},
    {"minW", ABUT_FIELD(solver, least_compliance), "0", NULL, "Leave out contacts with no more compliance than this",
     .flags = ABUT_NOT_NEGATIVE},
    {"maxF", ABUT_FIELD(solver, greatest_multiplier), "0", NULL,
     "Unless 0, release contacts whose multiplier reaches this", .flags = ABUT_NOT_NEGATIVE},
    {0},
};

const abut_component_type lcp_type = {
    .name = "LCPConstraintSolver",
    .help =
        "Solves contacts by projected Gauss-Seidel, with one friction for all, starting from the last step's forces",
    .interface_id = ABUT_CONSTRAINT_SOLVER_ID,
    .functions = &(const abut_constraint_solver){sizeof(abut_constraint_solver), ABUT_BY_MULTIPLIER, lcp_solve},
    .self_size = sizeof(solver),
    .attributes = lcp_attributes,
    .quiet =
        "build_lcp computeConstraintForces constraintCorrections graph group multi_grid multi_grid_levels merge_method",
    .init = lcp_init,
};
