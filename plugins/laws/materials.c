/* Gives each model its material: the law's own values, with those of its GrainMaterial and of the model itself. */
#include "laws.h"

const abut_attribute spring_attributes[] = {
    {"kn", ABUT_FIELD(material, kn), NULL, "N/m",
     "The stiffness along the normal; by default such that no grain sinks by a tenth of its radius",
     .flags = ABUT_POSITIVE, .max = HARDEST},
    {"kt", ABUT_FIELD(material, kt), NULL, "N/m", "The stiffness across it; by default 2/7 of kn",
     .flags = ABUT_NOT_NEGATIVE, .max = HARDEST},
    {0},
};

const abut_attribute elastic_attributes[] = {
    {"young", ABUT_FIELD(material, young), NULL, "Pa",
     "Young's modulus; by default such that no grain sinks by a tenth of its radius, and 1e30 for a body that does not "
     "yield",
     .flags = ABUT_POSITIVE, .max = HARDEST},
    {"poisson", ABUT_FIELD(material, poisson), "0.3", NULL, "Poisson's ratio", .flags = ABUT_NOT_NEGATIVE, .max = 0.5},
    {"adhesion", ABUT_FIELD(material, adhesion), "0", "J/m^2",
     "The work of adhesion w, by JKR theory: a ball of radius R pulls off a plane at 3/2 pi w R",
     .flags = ABUT_NOT_NEGATIVE, .max = HARDEST},
    {0},
};

const abut_attribute surface_attributes[] = {
    {"mu", ABUT_FIELD(material, mu), "0.5", NULL, "The coefficient of friction", .flags = ABUT_NOT_NEGATIVE,
     .max = HARDEST},
    {"rolling", ABUT_FIELD(material, rolling), "0", NULL,
     "Rolling resistance: the greatest couple, over the normal force times the reduced radius",
     .flags = ABUT_NOT_NEGATIVE, .max = 10},
    {"restitution", ABUT_FIELD(material, restitution), "1", NULL, "The speed after an impact, over that before it",
     .flags = ABUT_NOT_NEGATIVE, .max = 1},
    {"bridgeVolume", ABUT_FIELD(material, bridge_volume), "0", "m^3",
     "Unless 0, a liquid bridge of this volume forms wherever two surfaces touch", .flags = ABUT_NOT_NEGATIVE,
     .max = HARDEST},
    {"surfaceTension", ABUT_FIELD(material, surface_tension), "0.072", "N/m", "Of that liquid; by default of water",
     .flags = ABUT_NOT_NEGATIVE, .max = HARDEST},
    {"contactAngle", ABUT_FIELD(material, contact_angle), "0", "degrees", "At which it wets the surface",
     .flags = ABUT_NOT_NEGATIVE, .max = 90},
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
        read_if_set(given, "adhesion", &mat->adhesion);
        read_if_set(given, "bridgeVolume", &mat->bridge_volume);
        read_if_set(given, "surfaceTension", &mat->surface_tension);
        read_if_set(given, "contactAngle", &mat->contact_angle);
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
    if (given && !hertz && ((const material *)given->self)->adhesion > 0)
        return abut_error(given, "adhesion",
                          "adhesion needs the area of Hertz's contact; use response=\"HertzMindlin\"");
    return !given || !abut_is_set(given, other) || abut_is_set(given, wanted) ||
           abut_error(given, other, "%s has no meaning under %s; give %s, or choose the other law", other,
                      component->type->name, wanted);
}

static bool loop_chooses_stiffness(const abut_scene *scene)
{
    const abut_component *loop = abut_find(abut_scene_root(scene), ABUT_LOOP_ID, ABUT_DOWN);
    return loop && ((const abut_loop *)loop->type->functions)->chooses_stiffness;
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
    if (model->shape->planar && (mat->adhesion > 0 || mat->bridge_volume > 0))
        return abut_error(
            model->component, NULL,
            "adhesion and liquid bridges are laws of bodies in space; use Rigid3d, or cement by GrainBonds");
    if (!self->loop_chooses && !mat->has_stiffness)
        return abut_error(component, NULL, "under this loop it needs %s; give that, or use pipelines/granular.xml",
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

bool materials_find(const abut_component *component)
{
    response *self = component->self;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(component->scene, &count);
    if (self->usual.bridge_volume == 0 && !abut_find(abut_scene_root(component->scene), ABUT_MATERIAL_ID, ABUT_DOWN) &&
        (abut_is_set(component, "surfaceTension") || abut_is_set(component, "contactAngle")))
        return abut_error(component, NULL, "it describes a liquid, but has none; give bridgeVolume too");
    self->scene = component->scene;
    self->loop_chooses = loop_chooses_stiffness(component->scene);
    self->of_model = ABUT_NEW(material, count);
    return add_materials(component, models, count);
}

bool materials_change(abut_component *component, const abut_changes *changes)
{
    response *self = component->self;
    if (changes->phase == ABUT_APPLIED) {
        self->of_model = abut_changes_reorder(changes, self->of_model, sizeof *self->of_model);
        return add_materials(component, changes->added_models, changes->added_model_count);
    }
    bool ok = true;
    for (size_t m = 0; m < changes->added_model_count; m++) {
        material added;
        ok &= find_material(component, changes->added_models[m], &added);
        ok &= added.adhesion == 0 && added.bridge_volume == 0; /* the law's range is worked out on loading */
    }
    return ok;
}

bool material_finish(abut_component *component)
{
    if (nearest_material(component->node) != component)
        return abut_error(component, NULL,
                          "the node already has a GrainMaterial; give each material a node of its own");
    if (!abut_find(component->node, ABUT_SHAPE_ID, ABUT_DOWN))
        return abut_error(component, NULL,
                          "no collision model is in or below its node; move it to the grains or the walls");
    /* In a body that an edit adds, the law has not yet seen it. */
    const abut_component *loop = abut_scene_stage(component->scene, ABUT_LOOP_ID);
    return ((const material *)component->self)->taken ||
           (loop && ((const abut_loop *)loop->type->functions)->chooses_stiffness) ||
           abut_error(component, NULL,
                      "no granular law takes it; use pipelines/granular.xml, or the models' contactFriction");
}
