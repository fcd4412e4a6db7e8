/* The responses that hand their contacts to a constraint solver, and the one that does nothing. */
#include "response.h"

typedef struct friction {
    double mu, tolerance;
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
    touch->friction = self->mu;
    touch->tolerance = self->tolerance;
    if (touch->a->stiffness > 0 && touch->b->stiffness > 0)
        select_distinct(touch, merging_radius(touch), shares);
}

static bool friction_finish(abut_component *component)
{
    const friction *self = component->self;
    const abut_component *solver = abut_find(abut_scene_root(component->scene), ABUT_CONSTRAINT_SOLVER_ID, ABUT_DOWN);
    const double *solvers_mu = solver ? abut_field(solver, "mu", ABUT_REAL) : NULL;
    if (solvers_mu && abut_is_set(component, "mu") && *solvers_mu != self->mu)
        abut_warn(component, NULL,
                  "mu=%g has no effect, since %s uses its own mu of %g for every contact; set it there", self->mu,
                  solver->type->name, *solvers_mu);
    return true;
}

static const abut_attribute friction_attributes[] = {
    {"mu", ABUT_FIELD(friction, mu), "0.8", NULL, "The coefficient of friction", .flags = ABUT_NOT_NEGATIVE},
    {"tol", ABUT_FIELD(friction, tolerance), "0", "m", "The solver's tolerance for these contacts; 0 for its own",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

const abut_component_type friction_type = {
    .name = "FrictionContactConstraint",
    .help = "Lagrange multipliers with Coulomb friction; needs FreeMotionAnimationLoop, and a correction on each body",
    .old_names = "FrictionContact",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){sizeof(abut_response), ABUT_BY_MULTIPLIER, .select = friction_select},
    .self_size = sizeof(friction),
    .attributes = friction_attributes,
    .finish = friction_finish,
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
};
