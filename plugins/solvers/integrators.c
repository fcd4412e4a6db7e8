/* Euler and Runge-Kutta integrators, with SOFA's equations. */
#include <abut/abut.h>

typedef struct integrator {
    bool true_inertia;
    abut_component *linear_solver;
    double rayleigh_mass, rayleigh_stiffness, damping;
    bool first_order, trapezoidal;
    bool symplectic;
} integrator;

static const abut_attribute common_attributes[] = {
    {"rotateInertia", ABUT_FIELD(integrator, true_inertia), "1", NULL,
     "Turn each frame's inertia with it, and add the gyroscopic torque. With 0 neither is done, as in SOFA"},
    ABUT_LACKING("tags", "", "put the states that it should advance in a node of their own"),
    {0},
};

static bool rotates_inertia(const void *data)
{
    return ((const integrator *)data)->true_inertia;
}

static void scale(const abut_system *system, double s, abut_vec3 *v)
{
    for (size_t i = 0; i < system->slots; i++)
        v[i] = abut_scale(s, v[i]);
}

/* With a = rayleighMass and b = rayleighStiffness, and g = h, or h/2 for the trapezoidal rule:
 *     [(1 + g a) M - g (g + b) K] dv = h [f + (g + b) K v - a M v],   or to first order   (M - g K) v = f. */
static void implicit_step(void *data, abut_system *system, double h)
{
    const integrator *self = data;
    const double g = self->trapezoidal ? h / 2 : h, lookahead = self->first_order ? g : g + self->rayleigh_stiffness;
    abut_vec3 *f = abut_system_vector(system), *v = abut_system_vector(system), *change = abut_system_vector(system);
    system->lookahead = lookahead;
    system->step = h;
    abut_operator matrix = abut_system_linearise(system, h, f);
    system->lookahead = 0;
    for (abut_row *row = matrix.rows; row < matrix.rows + matrix.row_count; row++)
        row->stiffness *= row->tangential ? h / lookahead : 1;
    abut_system_get_velocity(system, v);
    if (!self->first_order)
        abut_operator_add_outside(&matrix, lookahead, f);
    abut_system_project(system, f);
    if (!self->first_order) {
        matrix.mass_factor = -self->rayleigh_mass;
        matrix.stiffness_factor = lookahead;
        abut_operator_apply(&matrix, v, change);
        abut_system_madd(system, f, 1, change);
        scale(system, h, f);
    }

    matrix.mass_factor = self->first_order ? 1 : 1 + g * self->rayleigh_mass;
    matrix.stiffness_factor = self->first_order ? -g : -g * lookahead;
    const abut_linear_solver *solver = system->linear_solver->type->functions;
    solver->solve(system->linear_solver->self, &matrix, f, self->first_order ? v : change);
    if (!self->first_order)
        abut_system_madd(system, v, g / h, change);
    abut_operator_report(&matrix, lookahead, v);
    if (!self->first_order && self->trapezoidal)
        abut_system_madd(system, v, 1 - g / h, change);

    abut_system_advance(system, h, v);
    if (self->damping != 0)
        scale(system, exp(-h * self->damping), v);
    abut_system_set_velocity(system, v);
}

static void explicit_step(void *data, abut_system *system, double h)
{
    const integrator *self = data;
    abut_vec3 *a = abut_system_vector(system), *v = abut_system_vector(system);
    abut_system_force(system, h, 1, a);
    abut_system_accelerate(system, a);
    abut_system_get_velocity(system, v);
    if (!self->symplectic)
        abut_system_advance(system, h, v);
    abut_system_madd(system, v, h, a);
    if (self->symplectic)
        abut_system_advance(system, h, v);
    abut_system_set_velocity(system, v);
}

/* A Runge-Kutta method in which each stage starts from the one before alone. */
typedef struct tableau {
    uint32_t stages;
    double at[4];     /* the fraction of the step at which each is evaluated */
    double weight[4]; /* in the result */
} tableau;

static void runge_kutta(const tableau *method, abut_system *system, double h)
{
    const size_t bytes = system->slots * sizeof(abut_vec3);
    bool constrained = false;
    for (size_t r = 0; r < system->roots.count; r++)
        constrained |= system->roots.at[r]->solver.constraints.count > 0;
    if (constrained) /* a path is imposed for this step's time in the first stage too */
        abut_system_update_mapped(system);
    const abut_poses start = abut_system_save(system);
    abut_vec3 *start_v = abut_system_vector(system), *v = abut_system_vector(system), *a = abut_system_vector(system);
    abut_vec3 *mean_v = memset(abut_system_vector(system), 0, bytes), *end_v = abut_system_vector(system);
    abut_system_get_velocity(system, start_v);
    memcpy(end_v, start_v, bytes);
    for (uint32_t stage = 0; stage < method->stages; stage++) {
        if (stage > 0) {
            abut_system_restore(system, start);
            abut_system_advance(system, method->at[stage] * h, v);
            memcpy(v, start_v, bytes);
            abut_system_madd(system, v, method->at[stage] * h, a);
            abut_system_set_velocity(system, v);
            abut_system_update_mapped(system);
        }
        abut_system_get_velocity(system, v);
        abut_system_force(system, 0, method->weight[stage], a);
        abut_system_accelerate(system, a);
        abut_system_madd(system, mean_v, method->weight[stage], v);
        abut_system_madd(system, end_v, method->weight[stage] * h, a);
    }
    abut_system_restore(system, start);
    abut_system_advance(system, h, mean_v);
    abut_system_set_velocity(system, end_v);
}

static void classical_step(void *data, abut_system *system, double h)
{
    static const tableau classical = {4, {0, 0.5, 0.5, 1}, {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}};
    (void)data;
    runge_kutta(&classical, system, h);
}

static void midpoint_step(void *data, abut_system *system, double h)
{
    static const tableau midpoint = {2, {0, 0.5}, {0, 1}};
    (void)data;
    runge_kutta(&midpoint, system, h);
}

static double explicit_reach(const void *data)
{
    return ((const integrator *)data)->symplectic;
}

static double staged_reach(const void *data)
{
    (void)data;
    return 0.5;
}

static const abut_attribute implicit_attributes[] = {
    {"rayleighMass", ABUT_FIELD(integrator, rayleigh_mass), "0", "1/s", "Damping in proportion to mass",
     .flags = ABUT_NOT_NEGATIVE | ABUT_ONLY_2015, .old_initial = "0.1"},
    {"rayleighStiffness", ABUT_FIELD(integrator, rayleigh_stiffness), "0", "s", "Damping in proportion to stiffness",
     .flags = ABUT_NOT_NEGATIVE | ABUT_ONLY_2015, .old_initial = "0.1"},
    {"vdamping", ABUT_FIELD(integrator, damping), "0", "1/s", "The rate at which velocities decay after each step",
     .flags = ABUT_NOT_NEGATIVE},
    {"firstOrder", ABUT_FIELD(integrator, first_order), "0", NULL, "Forces set velocities, not accelerations"},
    {"trapezoidalScheme", ABUT_FIELD(integrator, trapezoidal), "0", NULL,
     "Take the forces at the middle of the step, which damps less"},
    {"linearSolver", ABUT_FIELD(integrator, linear_solver), NULL, NULL,
     "The linear solver; by default the first in or below its node", .choices = ABUT_LINEAR_SOLVER_ID},
    {.include = common_attributes},
    {0},
};

static const abut_attribute explicit_attributes[] = {
    {"symplectic", ABUT_FIELD(integrator, symplectic), "1", NULL,
     "Move by the new velocity, which keeps orbits closed"},
    {.include = common_attributes},
    {0},
};

#define INTEGRATOR(implicit, step, reach, table) \
    .interface_id = ABUT_INTEGRATOR_ID, \
    .functions = \
        &(const abut_integrator){sizeof(abut_integrator), implicit, step, reach, .rotates_inertia = rotates_inertia}, \
    .self_size = sizeof(integrator), .attributes = (table), \
    .quiet = "threadSafeVisitor computeResidual residual solveConstraint linearSolver"

static const abut_component_type implicit_euler = {
    .name = "EulerImplicitSolver",
    .help = "Backward Euler, linearised once a step; stable with stiff springs and contacts",
    .old_names = "EulerImplicit ImplicitEuler ImplicitEulerSolver",
    INTEGRATOR(true, implicit_step, NULL, implicit_attributes),
};

static const abut_component_type explicit_euler = {
    .name = "EulerExplicitSolver",
    .help = "Forward Euler; cheap, but stiff forces need small steps",
    .old_names = "Euler EulerSolver EulerExplicit ExplicitEuler ExplicitEulerSolver",
    INTEGRATOR(false, explicit_step, explicit_reach, explicit_attributes),
};

static const abut_component_type runge_kutta_2 = {
    .name = "RungeKutta2Solver",
    .help = "The explicit midpoint method, of second order",
    .old_names = "RungeKutta2",
    INTEGRATOR(false, midpoint_step, staged_reach, common_attributes),
};

static const abut_component_type runge_kutta_4 = {
    .name = "RungeKutta4Solver",
    .help = "The classical explicit method of fourth order",
    .old_names = "RungeKutta4",
    INTEGRATOR(false, classical_step, staged_reach, common_attributes),
};

ABUT_PLUGIN("integrators", ABUT_COMPONENTS(&implicit_euler, &explicit_euler, &runge_kutta_2, &runge_kutta_4));
