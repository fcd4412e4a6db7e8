/* The components of the laws, and GrainMaterial. */
#include "laws.h"

/* Defaults for a run from a checkpoint that holds no predicted speed. */
#define FIXED_KN 1e5
#define FIXED_YOUNG 1e7

static bool linear_finish(abut_component *component)
{
    response *self = component->self;
    const bool by_rate = abut_is_set(component, "gn"), by_force = abut_is_set(component, "cn");
    if (by_rate + by_force + abut_is_set(component, "restitution") > 1)
        return abut_error(component, NULL, "its damping is given more than once; keep one of gn, cn and restitution");
    if (abut_is_set(component, "gt") && abut_is_set(component, "ct"))
        return abut_error(component, NULL, "its damping across the normal is given twice; keep one of gt and ct");
    if (!abut_is_set(component, "gt") && !abut_is_set(component, "ct")) {
        self->gt = self->gn / 2;
        self->ct = self->cn / 2;
    }
    self->usual.has_stiffness = abut_is_set(component, "kn");
    self->usual.has_kt = abut_is_set(component, "kt");
    self->usual.kn = self->usual.has_stiffness ? self->usual.kn : FIXED_KN;
    self->usual.kt = self->usual.has_kt ? self->usual.kt : USUAL_SHEAR * self->usual.kn;
    self->usual.zeta = by_rate || by_force ? -1 : 0;
    return materials_find(component);
}

static bool hertz_finish(abut_component *component)
{
    response *self = component->self;
    material *usual = &self->usual;
    self->hertz = true;
    usual->kn = 1;
    usual->has_stiffness = abut_is_set(component, "young");
    usual->young = usual->has_stiffness ? usual->young : FIXED_YOUNG;
    return materials_find(component);
}

static const abut_law on_vectors = {laws_needs, laws_evaluate, laws_mix};

static const abut_response functions = {sizeof(abut_response), ABUT_BY_FORCE, .by_material = true, .bounces = true,
                                        .batched = &on_vectors};

static const abut_attribute common_attributes[] = {
    ABUT_INCLUDE(surface_attributes, response, usual),
    {"tension", ABUT_FIELD(response, tension), "0", NULL, "Let the dashpot pull while the bodies overlap"},
    {0},
};

static const abut_attribute linear_attributes[] = {
    ABUT_INCLUDE(spring_attributes, response, usual),
    {.include = common_attributes},
    {"gn", ABUT_FIELD(response, gn), NULL, "1/s", "In place of restitution: the dashpot over the reduced mass",
     .flags = ABUT_NOT_NEGATIVE, .max = HARDEST},
    {"gt", ABUT_FIELD(response, gt), NULL, "1/s", "The same across the normal; by default half of gn",
     .flags = ABUT_NOT_NEGATIVE, .max = HARDEST},
    {"cn", ABUT_FIELD(response, cn), NULL, "N s/m", "In place of restitution: the dashpot itself",
     .flags = ABUT_NOT_NEGATIVE, .max = HARDEST},
    {"ct", ABUT_FIELD(response, ct), NULL, "N s/m", "The same across the normal; by default half of cn",
     .flags = ABUT_NOT_NEGATIVE, .max = HARDEST},
    {0},
};

const abut_component_type linear_law_type = {
    .name = "LinearViscoelastic",
    .help = "For grains: a linear spring and dashpot, with friction that sticks and slides",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &functions,
    .self_size = sizeof(response),
    .attributes = linear_attributes,
    .finish = linear_finish,
    .example = "kn=1e5&restitution=0.5",
    .changed = materials_change,
};

static const abut_attribute hertz_attributes[] = {
    ABUT_INCLUDE(elastic_attributes, response, usual),
    {.include = common_attributes},
    {0},
};

const abut_component_type hertz_law_type = {
    .name = "HertzMindlin",
    .help = "For grains: the contact of elastic spheres, damped, with friction that sticks and slides",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &functions,
    .self_size = sizeof(response),
    .attributes = hertz_attributes,
    .finish = hertz_finish,
    .example = "young=1e7&restitution=0.5",
    .changed = materials_change,
};

static const abut_attribute material_attributes[] = {
    {.include = spring_attributes},
    {.include = elastic_attributes},
    {.include = surface_attributes},
    {0},
};

const abut_component_type material_type = {
    .name = "GrainMaterial",
    .help =
        "Gives the models in and below its node their own values for a granular law. What it leaves out is the law's",
    .interface_id = ABUT_MATERIAL_ID,
    .self_size = sizeof(material),
    .attributes = material_attributes,
    .finish = material_finish,
    .flags = ABUT_TEAMWORK | ABUT_LAST,
};

ABUT_PLUGIN("laws", ABUT_COMPONENTS(&linear_law_type, &hertz_law_type, &material_type));
