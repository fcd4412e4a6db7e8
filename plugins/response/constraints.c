/* The responses that hand their contacts to a constraint solver, and the one that does nothing. */
#include "response.h"

typedef struct friction {
    double mu, tolerance;
    bool has_mu; /* the scene gives one for all contacts */
} friction;

/* SOFA merges contacts within 0.1 mm, whatever the units. That is kept, down to a hundredth of the shapes' size. */
static double merging_radius(const abut_touch *touch)
{
    double radius = 1e-4;
    if (touch->a->typical_size > 0)
        radius = abut_min(radius, touch->a->typical_size / 100);
    if (touch->b->typical_size > 0)
        radius = abut_min(radius, touch->b->typical_size / 100);
    return radius;
}

static void friction_select(const void *data, abut_touch *touch, double *shares)
{
    const friction *self = data;
    const double a = !self->has_mu && touch->a->friction > 0 ? touch->a->friction : -1,
                 b = !self->has_mu && touch->b->friction > 0 ? touch->b->friction : -1;
    touch->default_friction = !self->has_mu && a < 0 && b < 0;
    if (a < 0 && b < 0)
        touch->friction = self->mu;
    else
        touch->friction = a < 0 || b < 0 ? abut_max(a, b) : sqrt(a * b);
    touch->tolerance = self->tolerance;
    if (touch->a->stiffness > 0 && touch->b->stiffness > 0)
        select_distinct(touch, merging_radius(touch), shares);
}

/* Finds the constraint solver, or the loop that stands for one, if the scene gives it a mu. Otherwise NULL. */
static const abut_component *find_solver_with_mu(const abut_scene *scene, double *mu)
{
    const abut_component *solver = abut_find(abut_scene_root(scene), ABUT_CONSTRAINT_SOLVER_ID, ABUT_DOWN);
    if (solver) {
        const double *value = abut_is_set(solver, "mu") ? abut_field(solver, "mu", ABUT_REAL) : NULL;
        *mu = value ? *value : 0;
        return value ? solver : NULL;
    }
    const abut_component *loop = abut_find(abut_scene_root(scene), ABUT_LOOP_ID, ABUT_DOWN);
    const char *written = loop ? abut_written(loop, "mu") : NULL;
    return written && abut_word_real(abut_word_of(written), mu) ? loop : NULL;
}

bool settle_mu(const abut_component *response, double *mu, bool *given)
{
    double solvers_mu = 0;
    const abut_component *solver = find_solver_with_mu(response->scene, &solvers_mu);
    const bool has_own = abut_is_set(response, "mu");
    if (has_own && solver && solvers_mu != *mu)
        return abut_error(response, NULL, "it has mu=%g, but %s has mu=%g for every contact; remove one of them", *mu,
                          abut_path(solver), solvers_mu);
    *mu = solver ? solvers_mu : *mu;
    *given = has_own || solver;
    return true;
}

/* SOFA ignores contactFriction under this response, and its scenes write values that they do not mean. So a model's
 * value counts only if it is above 0 and the scene gives no other. */
static void warn_of_ignored(const friction *self, abut_model *const *models, size_t count)
{
    const bool given = self->has_mu;
    for (size_t m = 0; m < count; m++) {
        const bool counts = !given && models[m]->friction > 0;
        if (!counts && abut_is_set(models[m]->component, "contactFriction") && models[m]->friction != self->mu)
            abut_warn(models[m]->component, "contactFriction", "%s, so the friction is %g and not this; %s",
                      given ? "the scene gives a mu for all contacts" : "as in SOFA, a contactFriction of 0 is ignored",
                      self->mu, given ? "remove one of them" : "for no friction write responseParams=\"mu=0\"");
    }
}

static bool friction_finish(abut_component *component)
{
    friction *self = component->self;
    if (!settle_mu(component, &self->mu, &self->has_mu))
        return false;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(component->scene, &count);
    warn_of_ignored(self, models, count);
    return true;
}

static bool friction_changed(abut_component *component, const abut_changes *changes)
{
    if (changes->phase == ABUT_PROPOSED)
        warn_of_ignored(component->self, changes->added_models, changes->added_model_count);
    return true;
}

static const abut_attribute friction_attributes[] = {
    {"mu", ABUT_FIELD(friction, mu), "0.8", NULL,
     "The coefficient of friction. Where it is not given, that of an LCPConstraintSolver counts, or a contactFriction "
     "above 0",
     .flags = ABUT_NOT_NEGATIVE},
    {"tol", ABUT_FIELD(friction, tolerance), "0", "m", "The solver's tolerance for these contacts; 0 for its own",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

const abut_component_type friction_type = {
    .name = "FrictionContactConstraint",
    .help = "Lagrange multipliers with Coulomb friction; needs FreeMotionAnimationLoop",
    .old_names = "FrictionContact",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){sizeof(abut_response), ABUT_BY_MULTIPLIER, .select = friction_select,
                                        .by_material = true},
    .self_size = sizeof(friction),
    .attributes = friction_attributes,
    .finish = friction_finish,
    .changed = friction_changed,
};

static void distance_select(const void *self, abut_touch *touch, double *shares)
{
    (void)self;
    touch->friction = touch->a->friction * touch->b->friction;
    select_deepest(touch, shares);
}

const abut_component_type distance_type = {
    .name = "distanceLMConstraint",
    .help = "Stops the approach of near shapes, with the models' contactFriction; needs an LMConstraintSolver",
    .aliases = "LMConstraint",
    .flags = ABUT_RETIRED,
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){sizeof(abut_response), ABUT_BY_PROJECTION, .select = distance_select,
                                        .by_material = true},
};

const abut_component_type no_response_type = {
    .name = "nullptr",
    .help = "Contacts are found and reported, but have no effect",
    .old_names = "null disabled",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){sizeof(abut_response), .kind = ABUT_BY_NOBODY},
    .quiet = "mu tol",
};
