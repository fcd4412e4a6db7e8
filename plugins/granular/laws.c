/* The contact laws for grains as components, and the mixing of two models' materials. */
#include "grains.h"

/* The stiffness that stands for a rigid body. */
#define HARDEST 1e30
/* The default kt / kn, at which a ball's normal and tangential contact frequencies are equal. */
#define USUAL_SHEAR (2.0 / 7)
/* Defaults for a run from a checkpoint that holds no predicted speed. */
#define FIXED_KN 1e5
#define FIXED_YOUNG 1e7

typedef struct material {
    double kn, kt, young, poisson, mu, rolling, restitution;
    double zeta;                /* negative where the dashpots are given directly */
    bool has_stiffness, has_kt; /* the scene gives the law's kn or young; and kt */
    bool taken;                 /* for a GrainMaterial: some law uses it */
} material;

typedef struct response {
    material usual;
    double cn, ct, gn, gt;
    bool tension, under_granular_loop;
    material *of_model;
} response;

static const abut_attribute spring_attributes[] = {
    {"kn", ABUT_FIELD(material, kn), NULL, "N/m",
     "The stiffness along the normal; by default such that no grain sinks by a tenth of its radius",
     .flags = ABUT_POSITIVE, .max = HARDEST},
    {"kt", ABUT_FIELD(material, kt), NULL, "N/m", "The stiffness across it; by default 2/7 of kn",
     .flags = ABUT_NOT_NEGATIVE, .max = HARDEST},
    {0},
};

static const abut_attribute elastic_attributes[] = {
    {"young", ABUT_FIELD(material, young), NULL, "Pa",
     "Young's modulus; by default such that no grain sinks by a tenth of its radius, and 1e30 for a body that does not "
     "yield",
     .flags = ABUT_POSITIVE, .max = HARDEST},
    {"poisson", ABUT_FIELD(material, poisson), "0.3", NULL, "Poisson's ratio", .flags = ABUT_NOT_NEGATIVE, .max = 0.5},
    {0},
};

static const abut_attribute loss_attributes[] = {
    {"mu", ABUT_FIELD(material, mu), "0.5", NULL, "The coefficient of friction", .flags = ABUT_NOT_NEGATIVE,
     .max = HARDEST},
    {"rolling", ABUT_FIELD(material, rolling), "0", NULL,
     "Rolling resistance: the greatest couple, over the normal force times the reduced radius",
     .flags = ABUT_NOT_NEGATIVE, .max = 10},
    {"restitution", ABUT_FIELD(material, restitution), "1", NULL, "The speed after an impact, over that before it",
     .flags = ABUT_NOT_NEGATIVE, .max = 1},
    {0},
};

static bool read_if_set(const abut_component *from, const char *name, double *value)
{
    if (abut_is_set(from, name))
        *value = *(const double *)abut_field(from, name, ABUT_REAL);
    return abut_is_set(from, name);
}

static abut_component *nearest_material(const abut_node *node)
{
    abut_component *found = abut_find(node, ABUT_MATERIAL_ID, ABUT_UP);
    return found && found->type == &material_type ? found : NULL;
}

/* Applies a model's GrainMaterial and its own attributes. Returns whether it has a restitution of its own. */
static bool apply_overrides(material *mat, const abut_model *model, bool hertz)
{
    abut_component *given = nearest_material(model->component->node);
    bool bounces = false;
    if (given && abut_ready(given)) {
        ((material *)given->self)->taken = true;
        const double ratio = mat->kt / mat->kn;
        mat->has_stiffness |= abut_is_set(given, hertz ? "young" : "kn");
        read_if_set(given, "kn", &mat->kn);
        mat->kt = ratio * mat->kn;
        mat->has_kt |= read_if_set(given, "kt", &mat->kt);
        read_if_set(given, "young", &mat->young);
        read_if_set(given, "poisson", &mat->poisson);
        read_if_set(given, "mu", &mat->mu);
        read_if_set(given, "rolling", &mat->rolling);
        bounces = read_if_set(given, "restitution", &mat->restitution);
    }
    read_if_set(model->component, "contactFriction", &mat->mu);
    return read_if_set(model->component, "contactRestitution", &mat->restitution) || bounces;
}

/* A material that has only the other law's stiffness would silently be as stiff as the rest. */
static bool check_material(const abut_component *component, const abut_component *given)
{
    const bool hertz = component->type == &hertz_law_type;
    const char *wanted = hertz ? "young" : "kn", *other = hertz ? "kn" : "young";
    return !given || !abut_is_set(given, other) || abut_is_set(given, wanted) ||
           abut_error(given, other, "%s has no meaning under %s; give %s, or choose the other law", other,
                      component->type->name, wanted);
}

/* Finds a model's material, all but its zeta. Returns false after an error. */
static bool find_material(const abut_component *component, const abut_model *model, material *mat)
{
    const response *self = component->self;
    const bool hertz = component->type == &hertz_law_type;
    *mat = self->usual;
    abut_ready(model->component);
    if (apply_overrides(mat, model, hertz))
        mat->zeta = 0;
    if (mat->restitution > 1)
        return abut_error(model->component, "contactRestitution", "above 1 it would make energy; give 0 to 1");
    /* Only GranularLoop chooses a stiffness, and applies torques. */
    if (!self->under_granular_loop && (!mat->has_stiffness || mat->rolling > 0))
        return abut_error(
            component, NULL,
            "under this loop it needs %s, and has no rolling resistance; give that, or use pipelines/granular.xml",
            hertz ? "young" : "kn");
    return check_material(component, nearest_material(model->component->node));
}

static bool add_materials(const abut_component *component, abut_model *const *models, size_t count)
{
    const response *self = component->self;
    abut_hash_map first_with = {0};
    bool ok = true;
    for (size_t m = 0; m < count; m++) {
        const uint32_t index = models[m]->index;
        material *mat = &self->of_model[index];
        const bool found = find_material(component, models[m], mat);
        ok &= found;
        if (!found || mat->zeta < 0)
            continue;
        const uint32_t twin = abut_hash_map_add(&first_with, abut_hash(0, &mat->restitution, sizeof(double)), index);
        mat->zeta = twin != index ? self->of_model[twin].zeta
                                  : damping_ratio(mat->restitution, component->type == &hertz_law_type, self->tension);
    }
    abut_hash_map_free(&first_with);
    return ok;
}

static bool find_materials(const abut_component *component)
{
    response *self = component->self;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(component->scene, &count);
    const abut_component *loop = abut_find(abut_scene_root(component->scene), ABUT_LOOP_ID, ABUT_DOWN);
    self->under_granular_loop = loop && loop->type == &loop_type;
    self->of_model = ABUT_NEW(material, count);
    return add_materials(component, models, count);
}

static bool changed(abut_component *component, const abut_changes *changes)
{
    response *self = component->self;
    if (changes->phase == ABUT_APPLIED) {
        self->of_model = abut_changes_reorder(changes, self->of_model, sizeof *self->of_model);
        return add_materials(component, changes->added_models, changes->added_model_count);
    }
    bool ok = true;
    for (size_t m = 0; m < changes->added_model_count; m++)
        ok &= find_material(component, changes->added_models[m], &(material){0});
    return ok;
}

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
    return find_materials(component);
}

static bool hertz_finish(abut_component *component)
{
    material *usual = &((response *)component->self)->usual;
    usual->kn = 1;
    usual->has_stiffness = abut_is_set(component, "young");
    usual->young = usual->has_stiffness ? usual->young : FIXED_YOUNG;
    return find_materials(component);
}

/* Two springs in series, each given as the stiffness between two bodies of its material. */
static double in_series(double a, double b)
{
    return a == b ? a : 2 * a * b / (a + b);
}

/* Gives a stiffness to each side that has none. A wall is as stiff as the body that meets it. Returns whether the
 * contact hardens, which it does unless the softer side's stiffness is the scene's. */
static bool fill_stiffness(const grains *dem, const abut_model *const models[2], material sides[2], bool hertz)
{
    if (dem->stepping.impact_speed == 0 || (sides[0].has_stiffness && sides[1].has_stiffness))
        return false;
    const double chosen = abut_clamp(stiffness_between(dem, models[0], models[1], hertz), 1e-100, 1e100);
    bool hardens = true;
    for (uint32_t k = 0; k < 2; k++) {
        material *mat = &sides[k];
        const material *other = &sides[1 - k];
        if (mat->has_stiffness)
            continue;
        const bool copies =
            other->has_stiffness && dem->scales[models[k]->index].kind < dem->scales[models[1 - k]->index].kind;
        mat->kn = copies ? other->kn : chosen;
        mat->young = copies ? other->young : chosen * (1 - mat->poisson * mat->poisson);
        if (!mat->has_kt)
            mat->kt = copies ? other->kt : USUAL_SHEAR * chosen;
        if (other->has_stiffness)
            hardens = hertz ? mat->young < other->young : mat->kn < other->kn;
    }
    return hardens;
}

static law mix(const abut_component *chosen, const material sides[2], bool hardens)
{
    const response *self = chosen->self;
    const material *p = &sides[0], *q = &sides[1];
    const double zeta = abut_max(p->zeta, q->zeta);
    law found = (law){in_series(p->kn, q->kn),
                      in_series(p->kt, q->kt),
                      zeta < 0 ? self->cn : 0,
                      zeta < 0 || self->cn == 0 ? self->ct : 0,
                      zeta < 0 ? self->gn : 0,
                      zeta < 0 || self->gn == 0 ? self->gt : 0,
                      abut_max(zeta, 0),
                      sqrt(p->mu * q->mu),
                      sqrt(p->rolling * q->rolling),
                      .min_push = self->tension ? -HUGE_VAL : 0,
                      .hardens = hardens};
    if (chosen->type == &hertz_law_type) {
        found.curved = 1;
        found.kn = 2 / ((1 - p->poisson * p->poisson) / p->young + (1 - q->poisson * q->poisson) / q->young);
        found.kt =
            4 / ((2 - p->poisson) * (1 + p->poisson) / p->young + (2 - q->poisson) * (1 + q->poisson) / q->young);
    }
    return found;
}

const abut_component *response_between(const grains *dem, const abut_model *a, const abut_model *b)
{
    return ((const abut_contact_manager *)dem->manager->type->functions)->choose(dem->manager->self, a, b);
}

bool is_own_law(const abut_component *chosen)
{
    return chosen->type == &linear_law_type || chosen->type == &hertz_law_type;
}

bool law_between(const grains *dem, const abut_model *a, const abut_model *b, law *found)
{
    const abut_component *chosen = response_between(dem, a, b);
    if (((const abut_response *)chosen->type->functions)->kind != ABUT_BY_FORCE)
        return false;
    if (!is_own_law(chosen)) {
        *found = other_law_bounds(dem, chosen, a, b);
        return true;
    }
    const response *self = chosen->self;
    material sides[] = {self->of_model[a->index], self->of_model[b->index]};
    const bool hardens = fill_stiffness(dem, (const abut_model *const[]){a, b}, sides, chosen->type == &hertz_law_type);
    *found = mix(chosen, sides, hardens);
    return true;
}

/* Evaluates the same kernel for a single contact, for loops other than GranularLoop. */
static abut_contact_force evaluate(const void *data, const abut_bond *bond, abut_contact_motion motion)
{
    const response *self = data;
    const abut_contact *contact = bond->contact;
    if (motion.depth <= 0)
        return (abut_contact_force){.normal_stiffness = 0};
    const law by = mix(bond->touch->response,
                       (const material[]){self->of_model[contact->a->index], self->of_model[contact->b->index]}, false);
    law4 lanes;
    law4_gather(&lanes, (const law *const[]){&by, &by, &by, &by});
    const contact4 at = {.normal = vec3x4_all(contact->normal),
                         .velocity = vec3x4_all(motion.velocity),
                         .depth = double4_all(motion.depth),
                         .mass = double4_all(bond->mass),
                         .radius = double4_all(bond->radius),
                         .share = double4_all(bond->share)};
    history4 history = {.shear = vec3x4_all(contact->history)};
    const forces4 reply = law_apply(&lanes, &(timing){motion.step, 1 / motion.step}, &at, &history);
    const abut_vec3 force = vec3x4_lane(reply.force, 0);
    const double stiffness =
        reply.along[0] > 0 ? by.kn * bond->share * (by.curved > 0 ? sqrt(bond->radius * motion.depth) : 1) : 0;
    return (abut_contact_force){.force = force,
                                .normal_stiffness = stiffness,
                                .normal_damping = abut_max(0, reply.along[0] - stiffness * motion.step),
                                .tangent_stiffness = reply.across[0] / motion.step,
                                .transient = abut_sub(force, vec3x4_lane(history.shear, 0))};
}

static const abut_response functions = {sizeof(abut_response), ABUT_BY_FORCE, .by_material = true, .bounces = true,
                                        .law = evaluate};

static const abut_attribute common_attributes[] = {
    ABUT_INCLUDE(loss_attributes, response, usual),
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
    .changed = changed,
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
    .changed = changed,
};

static bool material_finish(abut_component *component)
{
    if (nearest_material(component->node) != component)
        return abut_error(component, NULL,
                          "the node already has a GrainMaterial; give each material a node of its own");
    if (!abut_find(component->node, ABUT_SHAPE_ID, ABUT_DOWN))
        return abut_error(component, NULL,
                          "no collision model is in or below its node; move it to the grains or the walls");
    /* In a body that an edit adds, the law has not yet seen it. */
    const abut_component *loop = abut_scene_stage(component->scene, ABUT_LOOP_ID);
    return ((const material *)component->self)->taken || (loop && loop->type == &loop_type) ||
           abut_error(component, NULL,
                      "no granular law takes it; use pipelines/granular.xml, or the models' contactFriction");
}

static const abut_attribute material_attributes[] = {
    {.include = spring_attributes},
    {.include = elastic_attributes},
    {.include = loss_attributes},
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
