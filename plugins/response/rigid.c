/* Hard contact, with friction and restitution that each model may choose for itself. */
#include "response.h"

typedef struct material {
    double mu, restitution;
} material;

typedef struct rigid_contact {
    material usual;
    material *of_model;
    bool by_default; /* the scene gives no friction here or on a model */
} rigid_contact;

static void select_all(const void *data, abut_touch *touch, double *shares)
{
    const rigid_contact *self = data;
    const material a = self->of_model[touch->a->index], b = self->of_model[touch->b->index];
    touch->friction = sqrt(a.mu * b.mu);
    touch->default_friction = self->by_default;
    touch->restitution = abut_max(a.restitution, b.restitution);
    for (size_t k = 0; k < touch->count; k++)
        shares[k] = 1;
}

static bool finish(abut_component *component)
{
    rigid_contact *self = component->self;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(component->scene, &count);
    self->of_model = ABUT_NEW(material, count);
    bool bounces = false, given = false;
    if (!settle_mu(component, &self->usual.mu, &given))
        return false;
    for (size_t m = 0; m < count; m++) {
        const abut_model *model = models[m];
        abut_ready(model->component);
        self->of_model[m] = (material){
            abut_is_set(model->component, "contactFriction") ? model->friction : self->usual.mu,
            abut_is_set(model->component, "contactRestitution") ? model->restitution : self->usual.restitution};
        if (model->restitution > 1)
            return abut_error(model->component, "contactRestitution", "above 1 it would make energy; give 0 to 1");
        bounces |= self->of_model[m].restitution > 0;
    }
    const abut_component *integrator = abut_find(abut_scene_root(component->scene), ABUT_INTEGRATOR_ID, ABUT_DOWN);
    if (bounces && integrator && !((const abut_integrator *)integrator->type->functions)->rigid)
        return abut_error(component, NULL, "%s has no restitution; remove it, or use pipelines/rigid.xml",
                          integrator->type->name);
    self->by_default = !given;
    for (size_t m = 0; m < count; m++)
        self->by_default &= !abut_is_set(models[m]->component, "contactFriction");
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
};
