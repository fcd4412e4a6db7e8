/* Constraint corrections in which a body responds to constraint forces through the matrix of its implicit step. */
#include "problem.h"

typedef struct coupled {
    abut_component *link, *solver, *integrator;
    double regularisation, scale;
} coupled;

static abut_correction_factors factors(const void *data, double h, bool in_velocities)
{
    const coupled *self = data;
    return (abut_correction_factors){self->scale * h, self->scale, self->scale * (in_velocities ? 1 : h), self->scale,
                                     self->regularisation};
}

static bool check_solvers(const abut_component *component)
{
    const coupled *self = component->self;
    const abut_component *integrator =
        abut_need(component, self->integrator, ABUT_INTEGRATOR_ID, ABUT_UP, "an EulerImplicitSolver");
    if (!integrator)
        return false;
    if (!abut_integrator_of(integrator)->implicit)
        return abut_error(component, NULL,
                          "%s has no matrix; use EulerImplicitSolver, or UncoupledConstraintCorrection",
                          integrator->type->name);
    abut_component *const *link = abut_field(integrator, "linearSolver", ABUT_LINK);
    const abut_component *solver =
        link && *link ? *link : abut_find(integrator->node, ABUT_LINEAR_SOLVER_ID, ABUT_DOWN);
    if (solver && self->solver && solver != self->solver)
        return abut_error(component, "linearSolver", "the integrator uses %s; link that one", abut_path(solver));
    return !solver || ((const abut_linear_solver *)solver->type->functions)->solve_again ||
           abut_error(component, NULL,
                      "%s keeps no factors to solve with again; use SparseLDLSolver, or UncoupledConstraintCorrection",
                      solver->type->name);
}

static bool linear_finish(abut_component *component)
{
    coupled *self = component->self;
    self->scale = 1;
    return check_solvers(component) && abut_state_take_correction(component, self->link);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the scene, which is limited */
static bool take_subtree(abut_component *component, const abut_node *node)
{
    abut_component *state = abut_find(node, ABUT_STATE_ID, ABUT_HERE);
    bool taken =
        !state || !abut_ready(state) || abut_is_mapped(state->self) || abut_state_take_correction(component, state);
    for (size_t i = 0; i < node->children.count; i++)
        taken &= !node->children.at[i]->active || take_subtree(component, node->children.at[i]);
    return taken;
}

static bool generic_finish(abut_component *component)
{
    const coupled *self = component->self;
    if (!check_solvers(component))
        return false;
    const abut_node *top =
        (self->integrator ? self->integrator : abut_find(component->node, ABUT_INTEGRATOR_ID, ABUT_UP))->node;
    if (!abut_find(top, ABUT_STATE_ID, ABUT_HERE)) /* a new body there must get this correction, so edits must reload */
        abut_scene_states(component->scene, &(size_t){0});
    return take_subtree(component, top);
}

static const abut_attribute common_attributes[] = {
    {"linearSolver", ABUT_FIELD(coupled, solver), NULL, NULL, "The integrator's linear solver",
     .choices = ABUT_LINEAR_SOLVER_ID},
    {"ODESolver", ABUT_FIELD(coupled, integrator), NULL, NULL, "The integrator; by default the nearest",
     .choices = ABUT_INTEGRATOR_ID},
    {"regularizationTerm", ABUT_FIELD(coupled, regularisation), "0", NULL,
     "A compliance added to every row that it answers", .flags = ABUT_NOT_NEGATIVE},
    {0},
};

static const abut_attribute linear_attributes[] = {
    {.include = common_attributes},
    {"mstate", ABUT_FIELD(coupled, link), NULL, NULL, "The state; by default the nearest", .choices = ABUT_STATE_ID},
    {0},
};

static const abut_attribute generic_attributes[] = {
    {.include = common_attributes},
    {"complianceFactor", ABUT_FIELD(coupled, scale), "1", NULL, "Scales the answer", .flags = ABUT_POSITIVE},
    {0},
};

#define COUPLED(table, start) \
    .interface_id = ABUT_CORRECTION_ID, .functions = &(const abut_correction){sizeof(abut_correction), factors}, \
    .self_size = sizeof(coupled), .attributes = (table), .finish = (start), \
    .quiet = "constraintSolvers solverName wire_optimization"

const abut_component_type linear_correction_type = {
    .name = "LinearSolverConstraintCorrection",
    .help = "Lets constraint forces move a state as a whole, through its direct solver",
    COUPLED(linear_attributes, linear_finish),
};

const abut_component_type generic_correction_type = {
    .name = "GenericConstraintCorrection",
    .help = "The same for every state under its integrator",
    COUPLED(generic_attributes, generic_finish),
};
