/* GranularSolver: the integrator that tells the loop which states are its own. */
#include "grains.h"

static void start(void *data, abut_system *system)
{
    solver *self = data;
    self->component = system->integrator;
    self->system = system;
}

/* Only computes accelerations. The loop moves the bodies once all integrators have seen where they were. */
void solver_step(void *data, abut_system *system, double h)
{
    (void)h;
    const solver *self = data;
    abut_system_force(system, ABUT_NO_GYROSCOPE, 1, self->acceleration);
    abut_system_accelerate(system, self->acceleration);
}

static bool finish(abut_component *component)
{
    const abut_component *loop = abut_find(abut_scene_root(component->scene), ABUT_LOOP_ID, ABUT_DOWN);
    if (!loop || loop->type != &loop_type)
        return abut_error(component, NULL, "it works only under a GranularLoop; use pipelines/granular.xml");
    grains *dem = loop->self;
    if (dem->solver)
        return abut_error(component, NULL, "the scene already has a GranularSolver; keep one, in the root");
    dem->solver = component->self;
    return true;
}

static const abut_attribute attributes[] = {
    {"implicit", ABUT_FIELD(solver, implicit), "0", NULL,
     "Step by backward Euler, which allows far longer steps and deadens impacts that are shorter than one"},
    {"drag", ABUT_FIELD(solver, drag), "0", "1/s",
     "Slows every grain in proportion to its velocity, to settle a medium", .flags = ABUT_NOT_NEGATIVE | ABUT_LIVE},
    {"tolerance", ABUT_FIELD(solver, tolerance), "1e-3", NULL,
     "The part of the contacts' forces that an implicit step may leave out of balance", .flags = ABUT_POSITIVE,
     .max = 1},
    {"iterations", ABUT_FIELD(solver, iterations), "40", NULL, "The most Newton steps in one", .flags = ABUT_POSITIVE},
    {0},
};

const abut_component_type solver_type = {
    .name = "GranularSolver",
    .help = "Advances grains and the bodies among them, for GranularLoop. Integrators below it keep their own nodes",
    .interface_id = ABUT_INTEGRATOR_ID,
    .functions = &(const abut_integrator){sizeof(abut_integrator), .step = solver_step, .start = start,
                                          .equations = ABUT_NEWTON_EULER, .solves_joints = true},
    .self_size = sizeof(solver),
    .attributes = attributes,
    .finish = finish,
    .changed = abut_accept_changes,
};
