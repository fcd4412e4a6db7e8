/* Rigid bodies by impulses, in small sub-steps on one set of contacts (Macklin and others 2019), with soft contacts
 * and a pass that relaxes them (Catto 2024). */
#include "rigid.h"

static bool init(abut_component *component)
{
    solver *self = component->self;
    self->scene = component->scene;
    abut_scene_remember_contacts(component->scene);
    return true;
}

static void start(void *data, abut_system *system)
{
    bodies_enrol(data, system);
}

static void take_step(void *data, abut_system *system, double h)
{
    solver *self = data;
    step work = {self, system, h, .h = h / self->substeps};
    const bool bounces = manifolds_find(&work);
    if (self->sleep_speed > 0)
        sleep_update(&work);
    bodies_prepare(&work);
    if (bounces)
        impacts_run(&work);
    colour_manifolds(&work);
    packs_fill(&work, false);
    motion_run(&work);
    packs_store(&work, false);
}

static void keep(abut_component *component, abut_archive *archive)
{
    const solver *self = component->self;
    const size_t count =
        self->sleep_speed > 0 && !abut_archive_edits(archive) ? self->bodies.count : 0; /* an edit wakes all */
    double *times = ABUT_SCRATCH(double, count);
    for (size_t b = 0; b < count; b++)
        times[b] = self->bodies.at[b].quiet_time;
    abut_keep(archive, "quiet_times", times, count);
    for (size_t b = 0; b < count; b++)
        self->bodies.at[b].quiet_time = times[b];
}

static const abut_attribute attributes[] = {
    {"substeps", ABUT_FIELD(solver, substeps), "8", NULL,
     "Parts of each step. More make contacts stiffer and tall stacks steadier", .flags = ABUT_POSITIVE, .most = 1000},
    {"iterations", ABUT_FIELD(solver, iterations), "1", NULL, "Passes over the contacts in each half of a sub-step",
     .flags = ABUT_POSITIVE, .most = 1000},
    {"sleepSpeed", ABUT_FIELD(solver, sleep_speed), "0", "m/s",
     "Unless 0, bodies that touch each other stop when all have been slower than this", .flags = ABUT_NOT_NEGATIVE},
    {"sleepTime", ABUT_FIELD(solver, sleep_time), "0.5", "s", "For this long", .flags = ABUT_POSITIVE},
    {0},
};

static const abut_component_type type = {
    .name = "RigidBodySolver",
    .help = "Advances rigid bodies and solves their contacts, by impulses in sub-steps; needs no correction",
    .interface_id = ABUT_INTEGRATOR_ID,
    .functions = &(const abut_integrator){sizeof(abut_integrator), .step = take_step, .start = start, .rigid = true},
    .self_size = sizeof(solver),
    .attributes = attributes,
    .init = init,
    .keep = keep,
};

ABUT_PLUGIN("rigid", ABUT_COMPONENTS(&type));
