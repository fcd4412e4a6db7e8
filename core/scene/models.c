/* What every collision model and every intersection method has in common. */
#include "scene/scene.h"

enum { MAX_MESHES = 100 };

const abut_attribute abut_model_attributes[] = {
    {"active", ABUT_FIELD(abut_model, active), "1", NULL, "0 leaves the model out of detection"},
    {"moving", ABUT_FIELD(abut_model, moving), "1", NULL,
     "0 promises that it stays still, so its bounds are made once"},
    {"simulated", ABUT_FIELD(abut_model, simulated), "1", NULL, "Two models that both have 0 are never tested"},
    {"selfCollision", ABUT_FIELD(abut_model, self_collision), NULL, NULL,
     "Test it against itself, and against models of its node that also have this. By default 1 for the separate "
     "bodies of a state under RigidBodySolver or GranularSolver, and otherwise 0"},
    {"group", ABUT_FIELD(abut_model, groups), NULL, NULL,
     "Models of different nodes that share a number are never tested"},
    {"contactDistance", ABUT_FIELD(abut_model, skin), "0", "m", "A skin that widens the alarm and contact distances",
     .flags = ABUT_NOT_NEGATIVE, .aliases = "proximity"},
    {"contactStiffness", ABUT_FIELD(abut_model, stiffness), "10", "N^0.5",
     "A penalty's stiffness is the product of two of these, over the contact distance", .flags = ABUT_NOT_NEGATIVE},
    {"contactFriction", ABUT_FIELD(abut_model, friction), "0", NULL,
     "Its own friction. RigidContact takes the geometric mean of two, distanceLMConstraint their product",
     .flags = ABUT_NOT_NEGATIVE},
    {"contactRestitution", ABUT_FIELD(abut_model, restitution), "0", NULL,
     "Its own restitution. RigidContact takes the greater of two", .flags = ABUT_NOT_NEGATIVE},
    {"surfaceVelocity", ABUT_FIELD(abut_model, surface_velocity), "0 0 0", "m/s",
     "In its frame's axes. Friction acts as if its surface moved so, as a belt's does; the part along a normal is "
     "ignored"},
    {"contactResponse", ABUT_FIELD(abut_model, response), NULL, NULL,
     "Its own response, as NAME or NAME?a=1&b=2, in place of the contact manager's", .flags = ABUT_NAMES,
     .choices = ABUT_RESPONSE_ID},
    ABUT_LACKING("collisionElementActiver", "", "put the active elements in a model of their own"),
    {0},
};

void model_enrol(abut_component *component)
{
    if (!abut_implements(component, ABUT_SHAPE_ID))
        return;
    abut_model *model = component->self;
    model->component = component;
    model->shape = component->type->functions;
    model_list *models = component->scene->loader->scope->models;
    model->index = component->scene->editing ? ABUT_NONE : (uint32_t)models->count;
    ABUT_PUSH(*models, model);
    if (model->shape->mesh && ++node_record_of(component->node)->meshes == MAX_MESHES + 1)
        abut_error(component, NULL, "its node has more than %d models of meshes; keep one of each kind", MAX_MESHES);
}

bool abut_model_start(abut_component *component, bool rigid)
{
    abut_model *model = component->self;
    model->state = abut_state_need(component, NULL);
    if (!model->state)
        return false;
    const char *pattern = abut_written(component, "template");
    const bool says_rigid = pattern && strncmp(pattern, "Rigid", strlen("Rigid")) == 0;
    if (pattern && *pattern && !says_rigid && !strstr(pattern, "Vec"))
        return abut_error(component, NULL, "there is no template '%s'; remove it, and the model follows its state",
                          pattern);
    if ((rigid || says_rigid) && !model->state->rigid)
        return abut_error(component, NULL,
                          "it sits on rigid frames, but %s holds particles; give that template=\"Rigid%dd\"",
                          abut_path(model->state->component), model->state->planar || model->shape->planar ? 2 : 3);
    model->count = model->state->count;
    model->arity = 1;
    return true;
}

const double *abut_model_list(const abut_model *model, const char *attribute, double otherwise)
{
    abut_reals *list = abut_field(model->component, attribute, ABUT_REALS);
    if (list->count > model->count)
        abut_warn(model->component, attribute,
                  "%s has %zu values for %zu elements, so the rest have no effect; remove them", attribute, list->count,
                  model->count);
    ABUT_RESERVE(*list, model->count);
    while (list->count < model->count)
        list->at[list->count++] = otherwise;
    return list->at;
}

const double *abut_model_each(const abut_model *model, const char *attribute, size_t width)
{
    abut_reals *list = abut_field(model->component, attribute, ABUT_REALS);
    if (list->count != width && list->count != width * model->count) {
        abut_error(model->component, attribute,
                   "%s has %zu numbers; give %zu for all, or %zu for each of the %zu frames", attribute, list->count,
                   width, width, model->count);
        return NULL;
    }
    ABUT_RESERVE(*list, width * model->count);
    for (; list->count < width * model->count; list->count++)
        list->at[list->count] = list->at[list->count - width];
    return list->at;
}

const abut_attribute abut_method_attributes[] = {
    {"alarmDistance", ABUT_FIELD(abut_method, alarm), "1", "m", "A smaller gap makes a contact",
     .flags = ABUT_NOT_NEGATIVE},
    {"contactDistance", ABUT_FIELD(abut_method, contact), "0.5", "m", "The gap that responses keep",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

bool abut_method_init(abut_component *component)
{
    const abut_method *method = component->self;
    if (method->contact > method->alarm)
        abut_warn(component, "contactDistance",
                  "contactDistance (%g) is above alarmDistance (%g), so bodies are pushed "
                  "apart as soon as they are seen; make alarmDistance the greater",
                  method->contact, method->alarm);
    return true;
}
