/* RigidBodySolver: the component, and the start of each step. */
#include "joints.h"

static bool init(abut_component *component)
{
    solver *self = component->self;
    self->scene = component->scene;
    abut_scene_keep_contact_history(component->scene);
    return true;
}

static void list_all(solver *self)
{
    bodies_list(self);
    joints_list(self);
    forces_forget(self);
    rest_start(self);
}

static void start(void *data, abut_system *system)
{
    solver *self = data;
    const abut_component *pipeline = abut_scene_stage(self->scene, ABUT_PIPELINE_ID);
    self->continuous = pipeline && ((const abut_pipeline *)pipeline->self)->continuous;
    self->system = system;
    size_t count = 0, model_count = 0;
    abut_state *const *states = abut_scene_states(self->scene, &count);
    abut_model *const *models = abut_scene_models(self->scene, &model_count);
    bodies_check(self, states, count, models, model_count);
    self->joint_lists = abut_find_all(self->scene, ABUT_JOINT_KIND_ID);
    list_all(self);
}

static bool changed(abut_component *component, const abut_changes *changes)
{
    solver *self = component->self;
    if (!self->system) /* another integrator hides it */
        return true;
    if (changes->phase == ABUT_PROPOSED) {
        bodies_check(self, changes->added_states, changes->added_state_count, changes->added_models,
                     changes->added_model_count);
        return true;
    }
    list_all(self);
    if (self->proxies)
        travel_measure(self);
    return true;
}

static void take_step(void *data, abut_system *system, double h)
{
    solver *self = data;
    self->system = system;
    self->dt = h;
    self->gravity = abut_scene_root(self->scene)->gravity;
    rest_tidy(self);
    if (!self->proxies) /* otherwise the forecast has seen to it */
        bodies_classify(self);
    forces_find_driven(self);
    linkages_measure(self);
    joints_classify(self);
    self->spring_substep = pace_spring_substep(self);
    forces_start(self);
    if (self->sleep_speed > 0)
        sleep_update(self);
    schedule_run(self);
    rest_conclude(self);
}

typedef struct quiet_table {
    const solver *self;
    size_t rows;
} quiet_table;

static void keep_quiet_time(void *data, size_t k, abut_cursor *row)
{
    quiet_table *table = data;
    abut_pass_real(row, k < table->self->bodies.count ? &table->self->quiet_time[k] : &(double){0});
    table->rows++;
}

/* All bodies wake after an edit that reloads the scene, or from a checkpoint with another number of bodies, such as one
 * saved without its massless tools. */
static void keep(abut_component *component, abut_archive *archive)
{
    const solver *self = component->self;
    quiet_table table = {self, 0};
    if (abut_archive_edits(archive))
        return;
    abut_keep_rows(archive, "quiet_times", 1, self->bodies.count, keep_quiet_time, &table);
    for (size_t b = 0; b < self->bodies.count && table.rows != self->bodies.count; b++)
        self->quiet_time[b] = 0;
    for (uint32_t b = 1; b < self->bodies.count && abut_archive_reads(archive); b++)
        body_record(self, b);
}

static const abut_attribute attributes[] = {
    {"substeps", ABUT_FIELD(solver, substeps), "0", NULL,
     "Parts of each step; with 0, each island takes as many as its masses and sizes need",
     .flags = ABUT_NOT_NEGATIVE | ABUT_LIVE, .max = 1000},
    {"iterations", ABUT_FIELD(solver, iterations), "0", NULL,
     "Passes over soft contacts in each half of a sub-step; with 0, one, and more under a blow",
     .flags = ABUT_NOT_NEGATIVE | ABUT_LIVE, .max = 1000},
    {"sleepSpeed", ABUT_FIELD(solver, sleep_speed), "0", "m/s",
     "Unless 0, bodies that touch each other stop when all have been slower than this", .flags = ABUT_NOT_NEGATIVE},
    {"sleepTime", ABUT_FIELD(solver, sleep_time), "0.5", "s", "For this long", .flags = ABUT_POSITIVE},
    {0},
};

static const abut_component_type type = {
    .name = "RigidBodySolver",
    .help = "Advances rigid bodies and solves their contacts and joints, by impulses in sub-steps; needs no correction",
    .interface_id = ABUT_INTEGRATOR_ID,
    .functions = &(const abut_integrator){sizeof(abut_integrator), .step = take_step, .start = start,
                                          .equations = ABUT_NEWTON_EULER, .solves_contacts = true,
                                          .forecast = travel_forecast, .solves_joints = true, .wake = rest_wake_points},
    .self_size = sizeof(solver),
    .attributes = attributes,
    .init = init,
    .keep = keep,
    .changed = changed,
};

ABUT_PLUGIN("rigid", ABUT_COMPONENTS(&type));
