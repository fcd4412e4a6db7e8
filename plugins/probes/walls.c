/* WallProbe: the force and the torque of the contacts on each wall. */
#include "probes.h"

#include <abut/medium.h>

typedef struct wall {
    const abut_model *model;
    uint32_t plane;  /* 0 unless the model consists of planes */
    abut_vec3 start; /* the point of that plane as the scene gives it */
} wall;

typedef struct reactions {
    abut_probe probe;
    abut_vec3 about;
    ABUT_ARRAY(wall) walls;
    uint32_t *first_of; /* for each of the scene's models, its first wall or ABUT_NONE */
    uint32_t dimension;
} reactions;

static bool is_wall(const abut_model *model, const abut_node *node)
{
    const bool local = model->component->node == node || model->state->root->component->node == node;
    return abut_node_is_within(model->component->node, node) && (local || !abut_model_holds_grains(model));
}

static bool is_moving_plane(const abut_model *model)
{
    return model->outwards && model->state->rigid;
}

static void add_wall(reactions *self, const abut_model *model, uint32_t plane)
{
    const char *path = abut_path(model->component);
    const char *name = model->outwards ? abut_format("%s[%u]", path, plane) : path;
    ABUT_PUSH(self->walls, (wall){model, plane, model->outwards ? model->state->x[plane] : abut_zero()});
    add_vector(&self->probe, abut_format("%s.f", name), "N", self->dimension);
    if (self->dimension == 2)
        add_quantity(&self->probe, abut_format("%s.tz", name), "N m");
    else
        add_vector(&self->probe, abut_format("%s.t", name), "N m", 3);
    if (!is_moving_plane(model))
        return;
    add_quantity(&self->probe, abut_format("%s.travel", name), "m");
    add_quantity(&self->probe, abut_format("%s.area", name), self->dimension == 2 ? "m" : "m^2");
    add_quantity(&self->probe, abut_format("%s.stress", name), self->dimension == 2 ? "N/m" : "Pa");
}

static void start(void *data)
{
    reactions *self = data;
    const abut_component *component = self->probe.component;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(component->scene, &count);
    bool planar = false, spatial = false;
    for (size_t m = 0; m < count; m++) {
        planar |= models[m]->state->root->planar;
        spatial |= !models[m]->state->root->planar && models[m]->moving;
    }
    self->dimension = planar && !spatial ? 2 : 3;
    self->probe.wants = ABUT_WANT_CONTACTS;
    self->first_of = ABUT_NEW(uint32_t, count);
    add_vector(&self->probe, "f", "N", self->dimension);
    for (size_t m = 0; m < count; m++) {
        const size_t walls = !is_wall(models[m], component->node) ? 0 : models[m]->outwards ? models[m]->count : 1;
        self->first_of[m] = walls > 0 ? (uint32_t)self->walls.count : ABUT_NONE;
        for (uint32_t plane = 0; plane < walls; plane++)
            add_wall(self, models[m], plane);
    }
    if (self->walls.count == 0)
        abut_error(component, NULL, "no wall is in or below its node; move it to the node of a collision model");
}

/* The point about which a wall's torque is taken. One rank returns it and the others zero, so it can be summed. */
static abut_vec3 pivot_of(const reactions *self, const wall *target)
{
    const abut_state *root = target->model->state->root;
    const bool has_origin = target->model->outwards || (root->rigid && root->count == 1);
    if (has_origin && !abut_is_set(self->probe.component, "about"))
        return abut_state_owns(root, target->plane) ? root->x[target->plane] : abut_zero();
    return root->ranks.replica ? abut_zero() : self->about;
}

/* Writes how far a moving plane has advanced, the area that the other planes enclose on it, and the stress there. */
static double *put_progress(double *to, const wall *target, abut_vec3 force)
{
    const abut_state *state = target->model->state;
    const abut_vec3 normal = abut_plane_normal(target->model, target->plane);
    const double area = abut_plane_area(target->model, target->plane);
    *to++ = abut_dot(abut_sub(state->x[target->plane], target->start), normal);
    *to++ = area < HUGE_VAL ? area : NO_VALUE;
    *to++ = area < HUGE_VAL ? ratio(-abut_dot(force, normal), area) : NO_VALUE;
    return to;
}

static void measure(void *data)
{
    const reactions *self = data;
    const size_t walls = self->walls.count;
    abut_vec3 *forces = ABUT_SCRATCH_ZEROED(abut_vec3, walls), *torques = ABUT_SCRATCH_ZEROED(abut_vec3, walls);
    abut_vec3 *pivots = ABUT_SCRATCH(abut_vec3, walls), total = abut_zero();
    for (size_t w = 0; w < walls; w++)
        pivots[w] = pivot_of(self, &self->walls.at[w]);
    const abut_scene *scene = self->probe.component->scene;
    abut_reduce(scene, ABUT_SUM, (double *)pivots, 3 * walls);
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    for (size_t k = 0; k < 2 * count; k++) {
        const abut_contact *contact = &contacts[k / 2];
        const bool second = k % 2;
        const abut_model *model = second ? contact->b : contact->a;
        if (self->first_of[model->index] == ABUT_NONE || !abut_contact_is_owned(contact))
            continue;
        const uint32_t element = second ? contact->j : contact->i;
        const uint32_t w = self->first_of[model->index] + (model->outwards ? element : 0);
        const abut_vec3 force = second ? contact->force : abut_neg(contact->force);
        forces[w] = abut_add(forces[w], force);
        torques[w] =
            abut_add(torques[w], abut_cross(abut_sub(second ? contact->on_b : contact->on_a, pivots[w]), force));
    }
    abut_reduce(scene, ABUT_SUM, (double *)forces, 3 * walls);
    abut_reduce(scene, ABUT_SUM, (double *)torques, 3 * walls);
    for (size_t w = 0; w < walls; w++)
        total = abut_add(total, forces[w]);
    double *to = put_vector(self->probe.values, total, self->dimension);
    for (size_t w = 0; w < walls; w++) {
        to = put_vector(to, forces[w], self->dimension);
        if (self->dimension == 2)
            *to++ = torques[w].z;
        else
            to = put_vector(to, torques[w], 3);
        if (is_moving_plane(self->walls.at[w].model))
            to = put_progress(to, &self->walls.at[w], forces[w]);
    }
}

static const abut_attribute attributes[] = {
    {"about", ABUT_FIELD(reactions, about), "0 0 0", "m",
     "The point for torques. Unless it is set, a plane takes its own point and a single frame its centre"},
    ABUT_INCLUDE(abut_probe_attributes, reactions, probe),
    {0},
};

const abut_component_type wall_type = {
    .name = "WallProbe",
    .help = "Measures the force and the torque on each wall in and below its node, and the travel and stress of a "
            "moving plane",
    PROBE(reactions, start, measure),
    .flags = ABUT_TEAMWORK,
};
