/* Forces and torques on chosen points, which are constant or follow a signal. */
#include "loads.h"

#include <abut/signal.h>

typedef struct constant_force {
    abut_component *link;
    abut_indices indices;
    abut_reals forces, total;
    bool from_end;
    abut_state *state;
} constant_force;

typedef struct timed_force {
    constant_force base;
    abut_signal signal;
} timed_force;

static void add_scaled(const constant_force *self, double factor, abut_vec3 *force)
{
    const abut_state *state = self->state;
    const abut_layout layout = abut_layout_of(state);
    const size_t width = abut_rate_width(layout), stride = self->forces.count == width ? 0 : width;
    for (size_t k = 0; k < self->indices.count; k++) {
        const double *at = self->forces.at + k * stride;
        abut_vec3 *slot = &force[self->from_end ? state->count - 1 - self->indices.at[k] : self->indices.at[k]];
        *slot = abut_madd(*slot, factor, abut_layout_linear(layout, at));
        if (state->rigid)
            slot[state->count] = abut_madd(slot[state->count], factor, abut_layout_angular(layout, at));
    }
}

static void add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    (void)stiffness;
    add_scaled(data, 1, force);
}

/* A leapfrog's kick is centred on the present time. Other integrators hold a force over the coming step. */
static void add_timed_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    (void)stiffness;
    const timed_force *self = data;
    const abut_scene *scene = self->base.state->component->scene;
    const double ahead = self->base.state->root->solver.mirrored ? 0 : abut_scene_dt(scene) / 2;
    add_scaled(&self->base, abut_signal_at(&self->signal, abut_scene_time(scene) + ahead).value, force);
}

static bool constant_finish(abut_component *component)
{
    constant_force *self = component->self;
    self->state = abut_state_take_force(component, self->link);
    if (!self->state || !choose_points(component, "indices", self->state))
        return false;
    const size_t width = abut_rate_width(abut_layout_of(self->state)), points = self->indices.count;
    if (self->forces.count > 0 && self->total.count > 0)
        abut_warn(component, "totalForce", "totalForce has no effect beside forces; keep one of them");
    if (self->forces.count > 0)
        return self->forces.count == width || self->forces.count == width * points ||
               abut_error(component, "forces", "forces has %zu numbers; write %zu, once or for each of the %zu points",
                          self->forces.count, width, points);
    if (self->total.count != width)
        return abut_error(component, "totalForce", "it needs a force; write %zu numbers in totalForce, or in forces",
                          width);
    for (size_t k = 0; k < width; k++)
        ABUT_PUSH(self->forces, self->total.at[k] / (double)(points > 0 ? points : 1));
    return true;
}

static const abut_attribute constant_attributes[] = {
    {"indices", ABUT_FIELD(constant_force, indices), NULL, NULL, "The points; by default all", .flags = ABUT_ONLY_2015,
     .old_names = "points"},
    {"indexFromEnd", ABUT_FIELD(constant_force, from_end), "0", NULL, "Count them from the last"},
    {"forces", ABUT_FIELD(constant_force, forces), NULL, "N",
     "Once or for each point; for a frame, followed by a torque", .old_names = "force"},
    {"totalForce", ABUT_FIELD(constant_force, total), NULL, "N", "Instead, one to share among the points"},
    ABUT_INCLUDE(abut_state_link_attributes, constant_force, link),
    {0},
};

const abut_component_type constant_force_type = {
    .name = "ConstantForceField",
    .help = "Pushes some points with forces that never change",
    .interface_id = ABUT_FORCE_ID,
    .example = "totalForce=1 0 0",
    .functions = &(const abut_force){sizeof(abut_force), .add = add_forces},
    .self_size = sizeof(constant_force),
    .attributes = constant_attributes,
    .quiet = "topology arrowSizeCoef",
    .finish = constant_finish,
};

static bool timed_finish(abut_component *component)
{
    timed_force *self = component->self;
    return constant_finish(component) && abut_signal_start(&self->signal, component);
}

static const abut_attribute timed_attributes[] = {
    {"indices", ABUT_FIELD(timed_force, base.indices), NULL, NULL, "The points; by default all"},
    {"forces", ABUT_FIELD(timed_force, base.forces), NULL, "N",
     "Once or for each point; for a frame, followed by a torque"},
    {"totalForce", ABUT_FIELD(timed_force, base.total), NULL, "N", "Instead, one to share among the points"},
    ABUT_INCLUDE(abut_signal_attributes, timed_force, signal),
    ABUT_INCLUDE(abut_state_link_attributes, timed_force, base.link),
    {0},
};

const abut_component_type timed_force_type = {
    .name = "TimedForceField",
    .help = "Pushes some points with forces times a table or a sine",
    .interface_id = ABUT_FORCE_ID,
    .example = "totalForce=1 0 0&frequency=1",
    .functions = &(const abut_force){sizeof(abut_force), .add = add_timed_forces},
    .self_size = sizeof(timed_force),
    .attributes = timed_attributes,
    .finish = timed_finish,
    .flags = ABUT_TIMED,
};
