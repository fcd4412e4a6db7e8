/* A constraint correction in which each point responds only to its own force. That is exact for free rigid bodies. */
#include "problem.h"

enum { RIGID_VALUES = 7 };

typedef struct uncoupled {
    abut_reals given;
    double fallback;
    bool integrator_factors;
    double position_factor, velocity_factor;
    abut_component *link;
    abut_state *state;
    bool has_fallback;
} uncoupled;

static abut_correction_factors factors(const void *data, double h, bool in_velocities)
{
    const uncoupled *self = data;
    if (self->integrator_factors)
        return (abut_correction_factors){h, 1, in_velocities ? 1 : h, 1};
    /* The compliance then holds h^2 / m, so that the multipliers of positions are forces. */
    const double velocity = in_velocities ? self->velocity_factor : self->velocity_factor / h;
    return (abut_correction_factors){self->position_factor, velocity, 1, velocity * h * h};
}

/* The inverse of the slot's own mass or inertia. A state with no mass is an obstacle. */
static abut_mat3 by_mass(const uncoupled *self, size_t slot, double h)
{
    const abut_state *state = self->state;
    const size_t point = slot < state->count ? slot : slot - state->count;
    const double scale = self->integrator_factors ? 1 : h * h;
    const double mass =
        (state->mass ? state->mass[point] : 0) + (state->solver.mapped_mass ? state->solver.mapped_mass[point] : 0);
    if (!state->mass && !state->solver.mapped_mass) /* only forces hold it */
        return abut_mat_uniform(state->solver.dynamic ? scale : 0);
    if (mass == 0)
        return abut_mat_uniform(0);
    return slot == point ? abut_mat_uniform(scale / mass)
                         : abut_mat_scale(scale, abut_mat_inverse(abut_state_inertia(state, point)));
}

static abut_mat3 compliance(const void *data, size_t slot, double h)
{
    const uncoupled *self = data;
    const abut_state *state = self->state;
    if (self->given.count == 0)
        return self->has_fallback && slot < state->count ? abut_mat_uniform(self->fallback) : by_mass(self, slot, h);
    if (!state->rigid)
        return abut_mat_uniform(self->given.at[slot]);
    const size_t frame = slot < state->count ? slot : slot - state->count;
    const double *c = self->given.at + (self->given.count > RIGID_VALUES ? RIGID_VALUES * frame : 0);
    return slot == frame
               ? abut_mat_uniform(c[0])
               : abut_mat_columns(abut_vec(c[1], c[2], c[3]), abut_vec(c[2], c[4], c[5]), abut_vec(c[3], c[5], c[6]));
}

static bool check_rigid_values(const abut_component *component)
{
    const uncoupled *self = component->self;
    if (self->given.count != RIGID_VALUES && self->given.count != RIGID_VALUES * self->state->count)
        return abut_error(component, "compliance",
                          "compliance has %zu numbers; for frames write seven: one for translation, "
                          "then the upper triangle for rotation",
                          self->given.count);
    for (const double *c = self->given.at; c < self->given.at + self->given.count; c += RIGID_VALUES)
        if (c[0] < 0 || c[1] < 0 || c[4] < 0 || c[6] < 0)
            return abut_error(component, "compliance", "compliance is negative; write 0 or more on its diagonal");
    return true;
}

/* A single value is for all points. */
static bool check_plain_values(const abut_component *component)
{
    uncoupled *self = component->self;
    for (size_t i = 0; i < self->given.count; i++)
        if (self->given.at[i] < 0)
            return abut_error(component, "compliance", "compliance holds %g; write 0 or more", self->given.at[i]);
    if (self->given.count == self->state->count && !self->state->rigid)
        return true;
    if (self->given.count > 1)
        return abut_error(component, "compliance",
                          "compliance has %zu values for %zu points; write one, or one for each", self->given.count,
                          self->state->count);
    self->fallback = self->has_fallback ? self->fallback : self->given.at[0];
    self->has_fallback = true;
    self->given.count = 0;
    return true;
}

static bool finish(abut_component *component)
{
    uncoupled *self = component->self;
    self->has_fallback = abut_is_set(component, "defaultCompliance");
    self->state = abut_state_take_correction(component, self->link);
    if (self->state && self->state->rigid && self->state->solver.mapped_mass && self->given.count <= 1)
        return abut_error(component, NULL,
                          "a state that is mapped from these frames has a mass, so their compliance is not known; put "
                          "the mass on the frames, or use LinearSolverConstraintCorrection");
    if (!self->state || self->given.count == 0)
        return self->state != NULL;
    return self->state->rigid && self->given.count > 1 ? check_rigid_values(component) : check_plain_values(component);
}

static const abut_attribute attributes[] = {
    {"compliance", ABUT_FIELD(uncoupled, given), NULL, "1/kg",
     "For each particle; or for frames, seven values: translation, then the upper triangle for rotation"},
    {"defaultCompliance", ABUT_FIELD(uncoupled, fallback), NULL, "1/kg",
     "For the translation of all points; by default the inverse of each one's mass. Frames turn by their own inertia",
     .flags = ABUT_NOT_NEGATIVE},
    {"useOdeSolverIntegrationFactors", ABUT_FIELD(uncoupled, integrator_factors), "1", NULL,
     "0 means that compliances are in m/N, with the square of the step in them", .old_initial = "0"},
    {"correctionPositionFactor", ABUT_FIELD(uncoupled, position_factor), "1", NULL,
     "With the above at 0, scales the change of position"},
    {"correctionVelocityFactor", ABUT_FIELD(uncoupled, velocity_factor), "1", NULL,
     "With the above at 0, scales the change of velocity"},
    {"mstate", ABUT_FIELD(uncoupled, link), NULL, NULL, "The state; by default the nearest", .choices = ABUT_STATE_ID},
    {0},
};

const abut_component_type uncoupled_type = {
    .name = "UncoupledConstraintCorrection",
    .help = "Lets constraint forces move a state, each point by its own compliance",
    .interface_id = ABUT_CORRECTION_ID,
    .functions = &(const abut_correction){sizeof(abut_correction), factors, compliance},
    .self_size = sizeof(uncoupled),
    .attributes = attributes,
    .quiet = "topology constraintSolvers solverName handleTopologyChange",
    .flags = ABUT_DEFAULT | ABUT_LATE,
    .finish = finish,
};
