/* SoftBodySolver: the component, and the splitting of a step that cannot be solved at once. */
#include "soft.h"

/* A sub-step that takes no more rounds is easy. */
enum { FEW_ROUNDS = 5 };
/* An easy sub-step earns EASY_CREDIT, and any other 1. ENOUGH_CREDIT doubles the sub-steps' length. */
enum { EASY_CREDIT = 4, ENOUGH_CREDIT = 8 };

static bool finish(abut_component *component)
{
    solver *self = component->self;
    self->component = component;
    if (abut_type_find(abut_scene_context(component->scene), "SparseLDLSolver"))
        self->direct = abut_spawn(component, NULL, ABUT_LINEAR_SOLVER_ID, "SparseLDLSolver");
    return true;
}

static void start(void *data, abut_system *system)
{
    solver *self = data;
    abut_scene *scene = self->component->scene;
    const size_t slots = self->slots = system->slots;
    self->system = system;
    system->newton_step = abut_scene_dt(scene);
    kinematic_start(self);
    abut_vec3 **const vectors[] = {&self->start_x, &self->start_v, &self->coasting, &self->precession,
                                   &self->u,       &self->smooth,  &self->residual};
    for (size_t k = 0; k < ABUT_COUNT(vectors); k++)
        *vectors[k] = ABUT_NEW(abut_vec3, slots);
    self->start_q = ABUT_NEW(abut_quat, slots);
    self->diagonal = ABUT_NEW(abut_mat3, slots);
    self->compliance = ABUT_NEW(abut_mat3, slots);
    self->preconditioner = ABUT_NEW(abut_mat3, slots);
    self->inertia = ABUT_NEW(double, slots);
    self->weight = ABUT_NEW(double, slots);
    self->detector = (detection){.pose = motion_pose, .pose_data = self, .u = self->u};
    scripted_note(self);
    colliders_make(&self->detector, scene);
    bodies_find(self);
    joints_start(self);
    self->needs_pipeline = responses_need_pipeline(&self->detector);
}

/* After edits the solver starts again, which costs less than one of its steps. Its `keep` carries the warm starts. */
static bool changed(abut_component *component, const abut_changes *changes)
{
    solver *self = component->self;
    if (changes->phase != ABUT_APPLIED || !self->system)
        return true;
    FREE_ALL(self->start_x, self->start_v, self->start_q, self->coasting, self->precession, self->u, self->smooth,
             self->residual, self->diagonal, self->compliance, self->preconditioner, self->inertia, self->weight,
             self->body_of);
    colliders_free(&self->detector);
    self->bodies.count = self->constraints.all.count = self->acting.count = self->reported.count = 0;
    start(self, self->system);
    return true;
}

/* Takes a step in sub-steps, counting time in the shortest possible. One that cannot be solved is halved, and they stay
 * that short, in later steps too, until enough in a row have been solved. */
static bool advance(solver *self, double h)
{
    const uint32_t whole = 1U << MAX_HALVINGS;
    for (uint32_t done = 0; done < whole;) {
        const uint32_t length = whole >> self->halvings;
        self->h = h * length / whole;
        const uint32_t rounds = newton_advance(self);
        self->credit = rounds == 0 ? 0 : self->credit + (rounds <= FEW_ROUNDS ? EASY_CREDIT : 1);
        if (rounds == 0) {
            if (self->halvings == MAX_HALVINGS)
                return false;
            self->halvings++;
            continue;
        }
        report_add(self, (double)length / whole);
        if (self->joints.linkage)
            abut_linkage_record(self->joints.linkage, (double)length / whole);
        done += length;
        abut_scene_mutable_stats(self->component->scene)->substeps += done < whole;
        if (self->halvings > 0 && self->credit >= ENOUGH_CREDIT && 2 * self->joints.haste < 1 &&
            done % (2 * length) == 0) {
            self->halvings--;
            self->credit = 0;
        }
    }
    return true;
}

static void take_step(void *data, abut_system *system, double h)
{
    solver *self = data;
    (void)system;
    if (self->needs_pipeline)
        abut_scene_collide(self->component->scene);
    if (self->joints.linkage)
        abut_linkage_clear(self->joints.linkage);
    kinematic_exclude(self);
    abut_vec3 *velocities = scripted_rewind(self, h);
    if (!advance(self, h)) {
        report_failure(self);
        kinematic_restore(self);
        return;
    }
    scripted_restore(self, velocities);
    kinematic_restore(self);
    self->direct_steps -= self->direct_steps > 0;
    report_contacts(self);
}

static const abut_attribute attributes[] = {
    {"tolerance", ABUT_FIELD(solver, tolerance), "0.02", NULL,
     "The error that a step aims to leave in a body's acceleration, as a part of that and of gravity",
     .flags = ABUT_POSITIVE | ABUT_LIVE, .max = 1},
    {"rayleighMass", ABUT_FIELD(solver, rayleigh_mass), "0", "1/s", "Damping in proportion to mass",
     .flags = ABUT_NOT_NEGATIVE | ABUT_LIVE},
    {"rayleighStiffness", ABUT_FIELD(solver, rayleigh_stiffness), "0", "s", "Damping in proportion to stiffness",
     .flags = ABUT_NOT_NEGATIVE | ABUT_LIVE},
    {"vdamping", ABUT_FIELD(solver, damping), "0", "1/s", "The rate at which velocities decay after each step",
     .flags = ABUT_NOT_NEGATIVE | ABUT_LIVE},
    {0},
};

static const abut_component_type type = {
    .name = "SoftBodySolver",
    .help = "Advances elastic bodies, cloth and rigid bodies by implicit steps with Coulomb friction, in which nothing "
            "crosses",
    .interface_id = ABUT_INTEGRATOR_ID,
    .functions =
        &(const abut_integrator){sizeof(abut_integrator), .step = take_step, .start = start,
                                 .equations = ABUT_NEWTON_EULER, .solves_contacts = true, .solves_joints = true},
    .self_size = sizeof(solver),
    .attributes = attributes,
    .finish = finish,
    .keep = checkpoint_keep,
    .changed = changed,
};

ABUT_PLUGIN("soft", ABUT_COMPONENTS(&type));
