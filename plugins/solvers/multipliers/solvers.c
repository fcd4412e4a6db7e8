/* SOFA's constraint solvers for free motion. They differ in their friction, warm start and stopping rules. */
#include "problem.h"

/* Used if the scene gives no tolerance. A block on a slope then creeps by less than this fraction of a free fall. */
#define RELATIVE_TOLERANCE 1e-6

typedef enum method { GAUSS_SEIDEL, UNBUILT, CONJUGATE } method;

typedef struct solver {
    int32_t iterations, conjugate_iterations;
    double tolerance, regularisation;
    bool scale_tolerance, per_contact;
    double relaxation;
    double mu, min_compliance, max_multiplier;
    bool warm_start;
    bool relative; /* the scene gives no tolerance */
    uint32_t method;
    bool only_redundant;
    redundancy redundancy;
    abut_components joints;
    const abut_component *component;
} solver;

/* The multipliers of the last step. A contact keeps them in the axes of the world, so that they survive a rotation of
 * its tangents, and a joint keeps them as impulses. */
static abut_vec3 warm_start_of(const problem *prob, size_t index)
{
    const block_detail *detail = &prob->details[index];
    if (detail->contact) {
        const abut_vec3 guess = abut_apply_transposed(detail->axes, detail->contact->history);
        detail->contact->history = abut_zero();
        return guess.x <= 0 ? abut_zero() : detail->friction > 0 ? guess : abut_vec(guess.x, 0, 0);
    }
    const joint_block *joint = &prob->joint_blocks[index];
    double guess[3] = {0};
    for (size_t k = 0; k < joint->count && detail->impulse > 0; k++)
        guess[k] = joint->rows[k].impulse ? *joint->rows[k].impulse / detail->impulse : 0;
    return abut_vec(abut_clamp(guess[0], joint->low, joint->high), guess[1], guess[2]);
}

static void load_warm_start(const problem *prob, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const abut_vec3 guess = warm_start_of(prob, index);
        if (abut_square(guess) == 0)
            continue;
        if (prob->details[index].pending)
            couplings_respond(prob, index);
        if (prob->blocks[index].count > 0)
            problem_change(prob, index, guess);
    }
}

static void save_warm_start(const problem *prob, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const block_detail *detail = &prob->details[index];
        if (detail->contact && prob->blocks[index].multiplier != 0)
            detail->contact->history = abut_apply(detail->axes, detail->multipliers);
        for (uint32_t k = 0; !detail->contact && k < prob->joint_blocks[index].count; k++)
            if (prob->joint_blocks[index].rows[k].impulse)
                *prob->joint_blocks[index].rows[k].impulse = detail->impulse * abut_along(detail->multipliers, k);
    }
}

static problem build(const solver *self, abut_scene *scene, double h, bool in_velocities, double friction)
{
    return problem_build(scene,
                         (problem_setup){ABUT_BY_MULTIPLIER, in_velocities ? OF_VELOCITIES : OF_POSITIONS, h, friction,
                                         self->only_redundant ? 0 : self->regularisation, .joints = self->joints});
}

static void solve(const solver *self, problem *prob, sweep_rules *rules)
{
    if (self->relative) {
        rules->relative_tolerance = RELATIVE_TOLERANCE;
        rules->tolerance = rules->base_tolerance = 0;
        rules->per_contact = false;
    }
    const size_t warm_count = self->warm_start ? prob->count : prob->joints;
    factored_prepare(prob, warm_count);
    load_warm_start(prob, warm_count);
    const double unconverged = gauss_seidel(prob, rules);
    const bool by_newton = self->method == CONJUGATE && self->component->type != &conjugate_type;
    if (unconverged > 0)
        abut_report_unconverged(self->component, by_newton ? "newtonIterations" : "maxIterations", rules->iterations,
                                unconverged);
    save_warm_start(prob, warm_count);
    problem_apply(prob);
    problem_finish_step(prob->scene);
}

static void generic_solve(void *data, abut_scene *scene, double h, bool in_velocities)
{
    const solver *self = data;
    problem prob = build(self, scene, h, in_velocities, -1);
    if (self->only_redundant && self->regularisation > 0)
        regularise_redundant(&prob, self->regularisation, self->redundancy);
    const double tolerance = self->tolerance * (self->scale_tolerance && !self->per_contact ? (double)prob.rows : 1);
    solve(self, &prob,
          &(sweep_rules){self->iterations, tolerance, tolerance, self->per_contact, .by_terms = true,
                         .relaxation = self->relaxation, .conjugate = self->method == CONJUGATE});
}

static void lcp_solve(void *data, abut_scene *scene, double h, bool in_velocities)
{
    const solver *self = data;
    problem prob = build(self, scene, h, in_velocities, self->mu);
    solve(self, &prob,
          &(sweep_rules){self->iterations, self->tolerance * (self->mu > 0 ? (double)prob.count + 1 : 1),
                         .relaxation = 1, .min_compliance = self->min_compliance,
                         .max_multiplier = self->max_multiplier});
}

static bool init(abut_component *component)
{
    solver *self = component->self;
    self->component = component;
    self->joints = abut_find_all(component->scene, ABUT_JOINT_ID);
    self->relative = !abut_is_set(component, "tolerance");
    self->warm_start |= self->relative && component->type != &lcp_type;
    if (self->warm_start)
        abut_scene_keep_contact_history(component->scene);
    if (self->method == CONJUGATE)
        self->iterations = self->conjugate_iterations;
    if (component->type == &conjugate_type)
        self->method = CONJUGATE;
    return true;
}

static const abut_attribute common_attributes[] = {
    {"maxIterations", ABUT_FIELD(solver, iterations), "1000", NULL, "The most sweeps over the contacts",
     .flags = ABUT_POSITIVE, .aliases = "maxIt"},
    {"tolerance", ABUT_FIELD(solver, tolerance), NULL, "m",
     "Stop when a sweep changes the contacts by less than this each, on average. By default each island of contacts "
     "starts from the last step's forces, and stops at a millionth of the motion that it has to undo",
     .flags = ABUT_NOT_NEGATIVE},
    {"regularizationTerm", ABUT_FIELD(solver, regularisation), "0", NULL, "A compliance added to every row",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

static const abut_attribute gauss_seidel_attributes[] = {
    {.include = common_attributes},
    {"scaleTolerance", ABUT_FIELD(solver, scale_tolerance), "1", NULL,
     "0 applies the tolerance to the sum over all rows"},
    {"allVerified", ABUT_FIELD(solver, per_contact), "0", NULL, "Apply the tolerance to each contact"},
    {"sor", ABUT_FIELD(solver, relaxation), "1", NULL, "Scales the change of each sweep", .flags = ABUT_POSITIVE,
     .max = 2},
    {"useSVDForRegularization", ABUT_FIELD(solver, only_redundant), "0", NULL,
     "Regularise only the rows that nearly depend on others. Its cost grows as the cube of the rows"},
    {"svdSingularValueNullSpaceCriteriaFactor", ABUT_FIELD(solver, redundancy.value_floor), "0.01", NULL,
     "A singular value below this part of the greatest shows such rows", .flags = ABUT_NOT_NEGATIVE},
    {"svdSingularVectorNullSpaceCriteriaFactor", ABUT_FIELD(solver, redundancy.vector_floor), "0.001", NULL,
     "They are those whose entry in its vector is above this", .flags = ABUT_NOT_NEGATIVE},
    {0},
};

#define SOLVER(solve, table) \
    .functions = &(const abut_constraint_solver){sizeof(abut_constraint_solver), ABUT_BY_MULTIPLIER, solve}, \
    .interface_id = ABUT_CONSTRAINT_SOLVER_ID, .self_size = sizeof(solver), .attributes = (table), .init = init, \
    .changed = abut_accept_changes

#define GENERIC_QUIET "computeConstraintForces computeGraphs multithreading constraintCorrections unbuilt"

const abut_component_type gauss_seidel_type = {
    .name = "BlockGaussSeidelConstraintSolver",
    .help = "Solves joints and contacts with friction by projected Gauss-Seidel, without building their matrix",
    .aliases = "UnbuiltGaussSeidelConstraintSolver",
    .old_names = "ProjectedGaussSeidelConstraintSolver",
    .quiet = GENERIC_QUIET,
    .flags = ABUT_DEFAULT,
    SOLVER(generic_solve, gauss_seidel_attributes),
};

const abut_component_type conjugate_type = {
    .name = "NNCGConstraintSolver",
    .help = "Speeds up projected Gauss-Seidel by nonsmooth nonlinear conjugate gradients",
    .quiet = GENERIC_QUIET,
    SOLVER(generic_solve, gauss_seidel_attributes),
};

static const abut_attribute generic_attributes[] = {
    {.include = gauss_seidel_attributes},
    {"resolutionMethod", ABUT_FIELD(solver, method), "ProjectedGaussSeidel", NULL, "The first two are the same here",
     .choices = "ProjectedGaussSeidel UnbuiltGaussSeidel NonsmoothNonlinearConjugateGradient"},
    {"newtonIterations", ABUT_FIELD(solver, conjugate_iterations), "100", NULL, "The most sweeps of the third method",
     .flags = ABUT_POSITIVE},
    {0},
};

const abut_component_type generic_solver_type = {
    .name = "GenericConstraintSolver",
    .help = "BlockGaussSeidelConstraintSolver or NNCGConstraintSolver, by their older name",
    .flags = ABUT_RETIRED,
    .quiet = GENERIC_QUIET,
    SOLVER(generic_solve, generic_attributes),
};

static const abut_attribute lcp_attributes[] = {
    {.include = common_attributes},
    {"mu", ABUT_FIELD(solver, mu), "0.6", NULL, "The friction of the contacts whose response gives none",
     .flags = ABUT_NOT_NEGATIVE},
    {"initial_guess", ABUT_FIELD(solver, warm_start), "1", NULL, "Start from the last step's forces"},
    {"minW", ABUT_FIELD(solver, min_compliance), "0", NULL, "Leave out contacts with no more compliance than this",
     .flags = ABUT_NOT_NEGATIVE},
    {"maxF", ABUT_FIELD(solver, max_multiplier), "0", NULL, "Unless 0, release contacts whose multiplier reaches this",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

const abut_component_type lcp_type = {
    .name = "LCPConstraintSolver",
    .help =
        "Solves contacts by projected Gauss-Seidel, with a friction of its own, starting from the last step's forces",
    .quiet =
        "build_lcp computeConstraintForces constraintCorrections graph group multi_grid multi_grid_levels merge_method",
    SOLVER(lcp_solve, lcp_attributes),
};
