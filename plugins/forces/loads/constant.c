/* ConstantForceField: constant forces and torques on chosen points. */
#include "loads.h"

typedef struct constant_force {
    abut_component *link;
    abut_indices indices;
    abut_reals forces, total;
    bool from_end;
    abut_state *state;
} constant_force;

static void add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const constant_force *self = data;
    const abut_state *state = self->state;
    const abut_layout layout = abut_layout_of(state);
    const size_t width = abut_rate_width(layout), stride = self->forces.count == width ? 0 : width;
    (void)stiffness;
    for (size_t k = 0; k < self->indices.count; k++) {
        const double *at = self->forces.at + k * stride;
        abut_vec3 *slot = &force[self->from_end ? state->count - 1 - self->indices.at[k] : self->indices.at[k]];
        *slot = abut_add(*slot, abut_layout_linear(layout, at));
        if (state->rigid)
            slot[state->count] = abut_add(slot[state->count], abut_layout_angular(layout, at));
    }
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
