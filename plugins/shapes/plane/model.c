/* Half-spaces, which are fixed in the world or ride on frames. */
#include "plane.h"

static const abut_attribute attributes[] = {
    {"points", ABUT_FIELD(planes, points), "0 0 0", "m", "One on each fixed plane, in the world", .flags = ABUT_SAVED},
    {"normals", ABUT_FIELD(planes, normals), NULL, NULL,
     "For each plane, towards its free side; of any length. A moving one's is in its frame's axes"},
    ABUT_INCLUDE(abut_model_attributes, planes, model),
    {0},
};

/* Whether the planes' node has a frame that carries no other model, and so was meant to carry them. */
static bool has_idle_frame(const abut_component *component)
{
    const abut_node *node = component->node;
    const abut_component *state = abut_find(node, ABUT_STATE_ID, ABUT_HERE);
    bool idle = state && ((const abut_state *)state->self)->rigid && node->children.count == 0;
    for (size_t k = 0; k < node->components.count; k++)
        idle &= node->components.at[k] == component || !abut_implements(node->components.at[k], ABUT_SHAPE_ID);
    return idle;
}

static bool start_fixed(abut_component *component)
{
    planes *self = component->self;
    abut_model *model = &self->model;
    const size_t count = self->points.count;
    if (count == 0 || self->normals.count != count)
        return abut_error(component, "normals", "it has %zu points and %zu normals; give one of each for every plane",
                          count, self->normals.count);
    if (has_idle_frame(component) && !abut_is_set(component, "moving"))
        abut_warn(component, NULL,
                  "it stays fixed, whatever the frame beside it does; add moving=\"1\", or moving=\"0\"");
    self->state = (abut_state){component, .root = &self->state, .mapping.max_terms = 1};
    abut_state_resize(&self->state, count);
    for (size_t i = 0; i < count; i++)
        self->state.x[i] = self->state.rest_x[i] = self->points.at[i];
    model->moving = model->simulated = false;
    model->state = &self->state;
    model->count = count;
    model->arity = 1;
    return true;
}

static bool start_moving(abut_component *component)
{
    planes *self = component->self;
    abut_model *model = &self->model;
    if (self->points.count != 1 || abut_square(self->points.at[0]) > 0)
        return abut_error(component, "points",
                          "a moving plane passes through its frame; remove points, and place the frame");
    if (!abut_model_start(component, true))
        return false;
    if (self->normals.count != model->count)
        return abut_error(component, "normals", "it has %zu frames and %zu normals; give one normal for each frame",
                          model->count, self->normals.count);
    model->simulated &= abut_is_set(component, "simulated"); /* so that it does not meet the other walls */
    return true;
}

static bool finish(abut_component *component)
{
    planes *self = component->self;
    if (!(self->model.moving && abut_is_set(component, "moving") ? start_moving : start_fixed)(component))
        return false;
    for (size_t i = 0; i < self->normals.count; i++) {
        const abut_vec3 n = self->normals.at[i];
        const double max = abut_max_coordinate(abut_vec_abs(n));
        if (max == 0)
            return abut_error(component, "normals", "normal %zu is zero; give it a direction", i);
        self->normals.at[i] = abut_unit(abut_vec(n.x / max, n.y / max, n.z / max));
    }
    self->model.outwards = self->normals.at;
    self->first_drawn = ABUT_NEW(ball, self->normals.count);
    return true;
}

/* A plane's box is all of space, except in front of a plane whose normal is along an axis. */
static void bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (size_t i = begin; i < end; i++) {
        const abut_vec3 n = abut_plane_normal(model, (uint32_t)i);
        const bool square = (n.x != 0) + (n.y != 0) + (n.z != 0) == 1;
        boxes[i] = abut_box_make(model->state->x[i], model->state->x[i], margin);
        for (uint32_t k = 0; k < 3; k++) {
            boxes[i].low[k] = square && abut_along(n, k) < 0 ? boxes[i].low[k] : (float)-ABUT_MAX_LENGTH;
            boxes[i].high[k] = square && abut_along(n, k) > 0 ? boxes[i].high[k] : (float)ABUT_MAX_LENGTH;
        }
    }
}

static const abut_shape shape = {sizeof(abut_shape), "Plane", .bounds = bounds, .surface = plane_patch};

static const abut_component_type plane_type = {
    .name = "PlaneCollisionModel",
    .help = "Half-spaces, which are fixed and need no MechanicalObject. With moving=1, one passes through each of its "
            "state's frames",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &shape,
    .self_size = sizeof(planes),
    .attributes = attributes,
    .finish = finish,
    .keep = plane_keep,
    .example = "normals=0.6 0.8 0",
};

static const abut_intersector intersectors[] = {
    {"Plane", "Sphere", plane_spheres, .help = "height", .plain_balls = true},
    {"Plane", "*", plane_convex, .help = "corners", .steady = true},
    {"Plane", "Plane", NULL, .help = "ignored"},
    {0},
};

ABUT_PLUGIN("plane", ABUT_COMPONENTS(&plane_type), .intersectors = intersectors);
