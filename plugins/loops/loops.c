/* SOFA's two loops: the order of collision, integration and constraints within one step. */
#include <abut/abut.h>

typedef struct loop {
    double cfl;
    abut_scene *scene;
    abut_component *solver; /* may be NULL in the default loop */
    bool velocities_first;
    bool integrator_detects;
} loop;

#define LOOP_QUIET \
    "computeBoundingBox parallelODESolving parallelCollisionDetectionAndFreeMotion threadSafeVisitor targetNode"

static const abut_constraint_solver *functions_of(const abut_component *solver)
{
    return solver->type->functions;
}

/* Takes the first solver of this kind unless one is linked, and warns of those that the loop cannot use. */
static void choose_solver(abut_component *component, abut_response_kind kind)
{
    loop *self = component->self;
    self->scene = component->scene;
    const abut_components solvers = abut_find_all(component->scene, ABUT_CONSTRAINT_SOLVER_ID);
    for (size_t i = 0; i < solvers.count; i++) {
        abut_component *solver = solvers.at[i];
        if (functions_of(solver)->kind != kind)
            abut_warn(solver, NULL, "it has no effect under %s; use %s", component->type->name,
                      kind == ABUT_BY_MULTIPLIER ? "DefaultAnimationLoop" : "FreeMotionAnimationLoop");
        else if (!self->solver)
            self->solver = solver;
        else if (solver != self->solver && kind == ABUT_BY_MULTIPLIER && abut_scene_status(self->scene) == ABUT_OK)
            abut_warn(solver, NULL, "it has no effect, since the loop uses %s; keep one of them",
                      abut_path(self->solver));
    }
    abut_free((void *)solvers.at);
}

static bool default_finish(abut_component *component)
{
    choose_solver(component, ABUT_BY_PROJECTION);
    const abut_components unused = abut_find_all(component->scene, ABUT_CORRECTION_ID " " ABUT_JOINT_ID);
    const abut_component *integrator = abut_find(abut_scene_root(component->scene), ABUT_INTEGRATOR_ID, ABUT_DOWN);
    const bool rigid = integrator && abut_integrator_of(integrator)->solves_contacts;
    ((loop *)component->self)->integrator_detects = integrator && abut_integrator_detects(integrator);
    for (size_t i = 0; i < unused.count; i++)
        if (!rigid && abut_implements(unused.at[i], ABUT_JOINT_ID))
            abut_error(unused.at[i], NULL, "%s cannot enforce it; use FreeMotionAnimationLoop", component->type->name);
        else if (!rigid)
            abut_warn(unused.at[i], NULL, "it has no effect under %s; use FreeMotionAnimationLoop",
                      component->type->name);
        else if (abut_implements(unused.at[i], ABUT_CORRECTION_ID))
            abut_warn(unused.at[i], NULL, "it has no effect, since %s needs none; remove it", integrator->type->name);
        else
            abut_error(unused.at[i], NULL,
                       "%s cannot enforce it; use %s, or FreeMotionAnimationLoop with another integrator",
                       integrator->type->name,
                       abut_integrator_of(integrator)->solves_joints ? "a SphericalJoint or a FixedJoint" : "a spring");
    return true;
}

/* A new constraint correction would have no effect. Refusing the edit forces a reload, which warns of that. */
static bool default_changed(abut_component *component, const abut_changes *changes)
{
    (void)component;
    for (size_t k = 0; k < changes->added_state_count; k++)
        if (changes->added_states[k]->solver.correction)
            return false;
    return true;
}

/* Projection moves a body by its own mass, so a dynamic body without one would pass through everything. */
static void check_masses(const loop *self)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(self->scene, &count);
    for (size_t m = 0; m < count; m++) {
        const abut_state *root = models[m]->state->root;
        if (models[m]->active && models[m]->simulated && root->solver.home && root->solver.dynamic && !root->mass)
            abut_error(root->component, NULL,
                       "contacts cannot move this body, since they act through its own mass; add a mass beside it");
    }
}

static const char *default_lacks(const void *data, abut_response_kind kind)
{
    const loop *self = data;

    if (kind == ABUT_BY_MULTIPLIER)
        return "use <FreeMotionAnimationLoop/>";
    if (kind == ABUT_BY_PROJECTION)
        check_masses(self);
    return kind == ABUT_BY_PROJECTION && !self->solver ? "add an <LMConstraintSolver/> beside each integrator" : NULL;
}

static void default_step(void *data, abut_scene *scene, double h)
{
    const loop *self = data;
    size_t bonds = 0;
    if (!self->integrator_detects)
        abut_scene_collide(scene);
    abut_scene_bonds(scene, ABUT_BY_PROJECTION, &bonds);
    if (!self->solver || bonds == 0) {
        abut_scene_integrate(scene, h);
        return;
    }
    abut_scene_move_freely(scene, h);
    functions_of(self->solver)->solve(self->solver->self, scene, h, false);
}

/* In 2015 a loop without a solver made an LCP solver, from attributes written on the loop. */
#define OLD_SOLVER_ATTRIBUTES "tolerance maxIt mu initial_guess build_lcp minW maxF"

static const char *default_solver(const abut_component *component)
{
    const char *description = "LCPConstraintSolver?", *names = OLD_SOLVER_ATTRIBUTES;
    bool old = abut_is_old_dialect(component->scene);
    for (abut_word word; abut_word_next(&names, &word);) {
        const char *name = abut_format("%.*s", ABUT_WORD(word)), *value = abut_written(component, name);
        description = value ? abut_format("%s%s=%s&", description, name, value) : description;
        old |= value != NULL;
    }
    return old ? description : NULL;
}

static bool free_motion_finish(abut_component *component)
{
    loop *self = component->self;
    if (self->solver && functions_of(self->solver)->kind != ABUT_BY_MULTIPLIER)
        return abut_error(component, "constraintSolver", "it cannot use a %s; link a Gauss-Seidel or LCP solver",
                          self->solver->type->name);
    choose_solver(component, ABUT_BY_MULTIPLIER);
    if (!self->solver)
        self->solver = abut_spawn(component, NULL, ABUT_CONSTRAINT_SOLVER_ID, default_solver(component));
    return self->solver != NULL;
}

static const char *free_motion_lacks(const void *data, abut_response_kind kind)
{
    (void)data;

    return kind == ABUT_BY_PROJECTION ? "use <DefaultAnimationLoop/>" : NULL;
}

/* A body with a mass and no correction gets the default one, unless none of its models is simulated. */
static void add_corrections(abut_state *const *roots, size_t count, abut_model *const *models, size_t model_count)
{
    enum { HAS_MODEL = 1, IS_SIMULATED = 2 };
    size_t slots = 0;
    for (size_t i = 0; i < count; i++)
        slots += abut_is_mapped(roots[i]) ? 0 : abut_slots(roots[i]);
    uint8_t *marks = ABUT_SCRATCH_ZEROED(uint8_t, slots + 1);
    for (size_t m = 0; m < model_count; m++)
        if (models[m]->active)
            marks[models[m]->state->root->solver.scene_slot] |=
                models[m]->simulated ? HAS_MODEL | IS_SIMULATED : HAS_MODEL;
    for (size_t i = 0; i < count; i++)
        if (roots[i]->solver.home && (roots[i]->mass || roots[i]->solver.mapped_mass) && !roots[i]->solver.correction &&
            marks[roots[i]->solver.scene_slot] != HAS_MODEL)
            abut_spawn(roots[i]->component, NULL, ABUT_CORRECTION_ID, NULL);
}

static void free_motion_start(void *data, abut_scene *scene)
{
    (void)data;
    size_t model_count = 0, count = 0, slots = 0;
    abut_model *const *models = abut_scene_models(scene, &model_count);
    abut_state *const *roots = abut_scene_roots(scene, &count, &slots);
    add_corrections(roots, count, models, model_count);
}

static bool free_motion_changed(abut_component *component, const abut_changes *changes)
{
    (void)component;
    if (changes->phase == ABUT_PROPOSED)
        add_corrections(changes->added_states, changes->added_state_count, changes->added_models,
                        changes->added_model_count);
    return true;
}

/* The velocities of all roots' constrained slots, in scratch memory. Before a step, they are the prescribed ones. */
static const abut_vec3 *prescribed_velocities(abut_state *const *roots, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += roots[i]->solver.projections.count;
    abut_vec3 *velocities = ABUT_SCRATCH(abut_vec3, total), *next = velocities;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < roots[i]->solver.projections.count; k++)
            *next++ = roots[i]->v[roots[i]->solver.projections.at[k].slot];
    return velocities;
}

/* A constrained slot moves as prescribed while contacts and joints are solved, whatever its integrator has done to it.
 * So a tool on a path drags and lifts what it touches. */
static void predict(abut_state *root, const abut_vec3 *prescribed, double h)
{
    for (size_t k = 0; k < root->solver.projections.count; k++) {
        const abut_projection *projection = &root->solver.projections.at[k];
        const abut_vec3 gained = abut_sub(root->v[projection->slot], prescribed[k]);
        root->v[projection->slot] = abut_add(prescribed[k], abut_apply(projection->projector, gained));
    }
    abut_state_predict(root, h);
}

static void free_motion_step(void *data, abut_scene *scene, double h)
{
    const loop *self = data;
    size_t count = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(scene, &count, &slots);
    abut_scene_collide(scene);
    const abut_vec3 *prescribed = prescribed_velocities(roots, count);
    abut_scene_move_freely(scene, h);
    for (size_t i = 0; i < count; prescribed += roots[i++]->solver.projections.count)
        if (roots[i]->solver.home || roots[i]->solver.constraints.count > 0 || roots[i]->scripted)
            predict(roots[i], prescribed, h);
    functions_of(self->solver)->solve(self->solver->self, scene, h, self->velocities_first);
}

static const abut_component_type default_loop = {
    .name = "DefaultAnimationLoop",
    .help = "Finds contacts, then integrates with their forces",
    .interface_id = ABUT_LOOP_ID,
    .functions = &(const abut_loop){sizeof(abut_loop), default_lacks, default_step, .longest_step = abut_cfl_step},
    .self_size = sizeof(loop),
    .attributes = abut_cfl_attributes,
    .quiet = LOOP_QUIET,
    .flags = ABUT_DEFAULT,
    .finish = default_finish,
    .changed = default_changed,
};

static const abut_attribute free_motion_attributes[] = {
    {"solveVelocityConstraintFirst", ABUT_FIELD(loop, velocities_first), "0", NULL,
     "Solve for velocities alone, and then move by them"},
    {"constraintSolver", ABUT_FIELD(loop, solver), NULL, NULL,
     "The constraint solver; by default the first, or a Gauss-Seidel one", .choices = ABUT_CONSTRAINT_SOLVER_ID},
    ABUT_INCLUDE(abut_cfl_attributes, loop, cfl),
    {0},
};

static const abut_component_type free_motion_loop = {
    .name = "FreeMotionAnimationLoop",
    .help = "Finds contacts, integrates as if there were none, then corrects the motion with Lagrange multipliers",
    .old_names = "FreeMotionMasterSolver",
    .interface_id = ABUT_LOOP_ID,
    .functions = &(const abut_loop){sizeof(abut_loop), free_motion_lacks, free_motion_step, free_motion_start,
                                    abut_cfl_step, .on_time = true},
    .self_size = sizeof(loop),
    .attributes = free_motion_attributes,
    .quiet = LOOP_QUIET " " OLD_SOLVER_ATTRIBUTES,
    .finish = free_motion_finish,
    .changed = free_motion_changed,
};

ABUT_PLUGIN("loops", ABUT_COMPONENTS(&default_loop, &free_motion_loop));
