/* Hard contact, with friction and restitution that each model may choose for itself. */
#include "response.h"

typedef struct material {
    double mu, restitution;
    bool has_mu; /* the model gives its own */
} material;

typedef struct rigid_contact {
    material usual;
    material *of_model;
    bool has_mu; /* the scene gives the response or the solver a mu */
} rigid_contact;

static void select_all(const void *data, abut_touch *touch, double *shares)
{
    const rigid_contact *self = data;
    const material a = self->of_model[touch->a->index], b = self->of_model[touch->b->index];
    touch->friction = sqrt(a.mu * b.mu);
    touch->default_friction = !self->has_mu && !a.has_mu && !b.has_mu;
    touch->restitution = abut_max(a.restitution, b.restitution);
    for (size_t k = 0; k < touch->count; k++)
        shares[k] = 1;
}

static material material_of(const rigid_contact *self, const abut_model *model)
{
    const bool has_mu = abut_is_set(model->component, "contactFriction");
    return (material){
        has_mu ? model->friction : self->usual.mu,
        abut_is_set(model->component, "contactRestitution") ? model->restitution : self->usual.restitution, has_mu};
}

static bool check_restitution(const abut_component *component, abut_model *const *models, size_t count)
{
    bool bounces = false;
    for (size_t m = 0; m < count; m++) {
        abut_ready(models[m]->component);
        if (models[m]->restitution > 1)
            return abut_error(models[m]->component, "contactRestitution", "above 1 it would make energy; give 0 to 1");
        bounces |= material_of(component->self, models[m]).restitution > 0;
    }
    const abut_component *integrator =
        bounces ? abut_find(abut_scene_root(component->scene), ABUT_INTEGRATOR_ID, ABUT_DOWN) : NULL;
    return !integrator || abut_integrator_of(integrator)->solves_contacts ||
           abut_error(component, NULL, "%s has no restitution; remove it, or use pipelines/rigid.xml",
                      integrator->type->name);
}

static bool finish(abut_component *component)
{
    rigid_contact *self = component->self;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(component->scene, &count);
    if (!settle_mu(component, &self->usual.mu, &self->has_mu) || !check_restitution(component, models, count))
        return false;
    self->of_model = ABUT_NEW(material, count);
    for (size_t m = 0; m < count; m++)
        self->of_model[m] = material_of(self, models[m]);
    return true;
}

static bool changed(abut_component *component, const abut_changes *changes)
{
    rigid_contact *self = component->self;
    if (changes->phase == ABUT_PROPOSED)
        return check_restitution(component, changes->added_models, changes->added_model_count);
    self->of_model = abut_changes_reorder(changes, self->of_model, sizeof *self->of_model);
    for (size_t m = 0; m < changes->added_model_count; m++)
        self->of_model[changes->added_models[m]->index] = material_of(self, changes->added_models[m]);
    return true;
}

static const abut_attribute attributes[] = {
    {"mu", ABUT_FIELD(rigid_contact, usual.mu), "0.5", NULL,
     "The friction of a model without contactFriction. Two models get their geometric mean",
     .flags = ABUT_NOT_NEGATIVE},
    {"restitution", ABUT_FIELD(rigid_contact, usual.restitution), "0", NULL,
     "That of a model without contactRestitution. Two models get the greater", .flags = ABUT_NOT_NEGATIVE, .max = 1},
    {0},
};

const abut_component_type rigid_contact_type = {
    .name = "RigidContact",
    .help =
        "Lagrange multipliers with Coulomb friction and restitution, by model; for RigidBodySolver and SoftBodySolver",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){sizeof(abut_response), ABUT_BY_MULTIPLIER, select_all, .by_material = true,
                                        .bounces = true},
    .self_size = sizeof(rigid_contact),
    .attributes = attributes,
    .finish = finish,
    .changed = changed,
};
