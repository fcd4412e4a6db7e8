/* LMConstraintSolver: after a step, projects out the approach and slip of near shapes, and then any overlap. */
#include "problem.h"

typedef struct projection {
    int32_t iterations;
    double error;
    bool velocities, positions;
    bool merged;
    const abut_component *component;
} projection;

static void run_pass(const projection *self, abut_scene *scene, problem_setup setup)
{
    const size_t mark = abut_scratch_mark();
    const problem prob = problem_build(scene, setup);
    double violation = 0;
    for (size_t index = 0; index < prob.count; index++)
        violation += abut_max(0, -prob.blocks[index].violation);
    const double unconverged =
        gauss_seidel(&prob, &(sweep_rules){self->iterations, self->error * violation, .relaxation = 1});
    if (unconverged > 0)
        abut_report_unconverged(self->component, "numIterations", self->iterations, unconverged);
    problem_apply(&prob);
    abut_scratch_release(mark);
}

/* Bodies of several solvers may touch, so the one that the loop calls solves for all, as strictly as the strictest. */
static void merge_others(projection *self, const abut_scene *scene)
{
    const abut_components solvers = abut_find_all(scene, ABUT_CONSTRAINT_SOLVER_ID);
    for (size_t i = 0; i < solvers.count; i++) {
        const projection *other = solvers.at[i]->type == &projection_type ? solvers.at[i]->self : self;
        self->iterations = other->iterations > self->iterations ? other->iterations : self->iterations;
        self->error = abut_min(self->error, other->error);
        self->velocities |= other->velocities;
        self->positions |= other->positions;
    }
    self->merged = true;
}

static void solve(void *data, abut_scene *scene, double h, bool in_velocities)
{
    projection *self = data;
    (void)in_velocities;
    if (!self->merged)
        merge_others(self, scene);
    if (self->velocities)
        run_pass(self, scene, (problem_setup){ABUT_BY_PROJECTION, OF_APPROACH, h, -1, .by_mass = true});
    if (self->positions)
        run_pass(self, scene,
                 (problem_setup){ABUT_BY_PROJECTION, OF_POSITIONS, h, -1, .by_mass = true, .frictionless = true});
    problem_finish_step(scene);
}

static bool init(abut_component *component)
{
    ((projection *)component->self)->component = component;
    return true;
}

static const abut_attribute attributes[] = {
    {"constraintVel", ABUT_FIELD(projection, velocities), "1", NULL,
     "Stop shapes within the alarm distance from approaching"},
    {"constraintPos", ABUT_FIELD(projection, positions), "1", NULL, "Push shapes out to the contact distance"},
    {"numIterations", ABUT_FIELD(projection, iterations), "25", NULL, "The most sweeps of each pass",
     .flags = ABUT_POSITIVE},
    {"maxError", ABUT_FIELD(projection, error), "1e-7", NULL,
     "Stop when a sweep changes this fraction of the violation", .flags = ABUT_NOT_NEGATIVE},
    ABUT_LACKING("constraintAcc", "0", "remove it, and use constraintVel"),
    {0},
};

const abut_component_type projection_type = {
    .name = "LMConstraintSolver",
    .help = "Enforces distanceLMConstraint after each step, moving bodies by their masses",
    .interface_id = ABUT_CONSTRAINT_SOLVER_ID,
    .functions = &(const abut_constraint_solver){sizeof(abut_constraint_solver), ABUT_BY_PROJECTION, solve},
    .self_size = sizeof(projection),
    .attributes = attributes,
    .init = init,
    .flags = ABUT_RETIRED,
    .quiet = "graphGSError traceKineticEnergy graphKineticEnergy",
};
