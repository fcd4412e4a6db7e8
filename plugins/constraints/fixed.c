/* Constraints that fix points wholly, along some axes, or to a plane. They differ only in points and projectors. */
#include "constraints.h"

typedef struct fixed {
    projective common;
    abut_mat3 projector[2]; /* linear and angular; zeros at first */
    bool all, stop;
    abut_reals directions, normal;
    double low, high;
    region region;
} fixed;

static void hold(void *data)
{
    const fixed *self = data;
    if (projective_acts(&self->common))
        projective_hold(&self->common, self->projector[0], self->projector[1]);
}

static void project_velocities(const fixed *self)
{
    const abut_state *state = self->common.state;
    for (size_t k = 0; k < self->common.indices.count && projective_acts(&self->common); k++) {
        abut_vec3 *v = &state->v[self->common.indices.at[k]];
        v[0] = abut_apply(self->projector[0], v[0]);
        if (state->rigid)
            v[state->count] = abut_apply(self->projector[1], v[state->count]);
    }
}

static void impose(void *data)
{
    const fixed *self = data;
    if (self->stop)
        project_velocities(self);
}

/* Projects the initial velocities, unless the scene says otherwise. Returns true. */
static bool stop_at_start(const abut_component *component)
{
    if (!abut_is_set(component, "activate_projectVelocity"))
        project_velocities(component->self);
    return true;
}

static bool choose_points(abut_component *component)
{
    fixed *self = component->self;
    if (self->all)
        self->common.indices.count = 0;
    if (!projective_start(component))
        return false;
    for (uint32_t i = 0; i < self->common.state->count && self->all; i++)
        ABUT_PUSH(self->common.indices, i);
    return true;
}

static bool fixed_finish(abut_component *component)
{
    return choose_points(component) && stop_at_start(component);
}

static bool partial_finish(abut_component *component)
{
    fixed *self = component->self;
    if (!choose_points(component))
        return false;
    const abut_layout layout = abut_layout_of(self->common.state);
    const size_t wanted = abut_rate_width(layout);
    if (self->directions.count > 0 && self->directions.count != wanted)
        return abut_error(component, "fixedDirections", "fixedDirections has %zu values; write %zu, each 1 or 0",
                          self->directions.count, wanted);
    for (size_t part = 0; part <= layout.rigid && self->directions.count > 0; part++)
        self->projector[part] = abut_layout_axes(layout, self->directions.at, part, false);
    return stop_at_start(component);
}

static bool plane_finish(abut_component *component)
{
    fixed *self = component->self;
    if (!projective_start(component))
        return false;
    if (self->normal.count != 3 && self->normal.count != 7)
        return abut_error(component, "direction", "direction has %zu values; write three: x y z", self->normal.count);
    const abut_state *state = self->common.state;
    const abut_vec3 normal = abut_vec(self->normal.at[0], self->normal.at[1], state->planar ? 0 : self->normal.at[2]);
    if (abut_square(normal) == 0)
        return abut_error(component, "direction", "the plane has no normal%s; give it a direction",
                          state->planar ? " along x or y" : "");
    for (uint32_t i = 0; i < state->count; i++)
        if (abut_dot(state->x[i], normal) > self->low && abut_dot(state->x[i], normal) < self->high)
            ABUT_PUSH(self->common.indices, i);
    if (self->common.indices.count == 0)
        abut_warn(component, NULL, "it holds no point; check dmin and dmax, or give indices");
    const abut_vec3 unit = abut_unit(normal);
    self->projector[0] = abut_mat_madd(abut_mat_uniform(1), -1, abut_mat_outer(unit, unit));
    self->projector[1] = abut_mat_uniform(1);
    return stop_at_start(component);
}

static bool box_finish(abut_component *component)
{
    fixed *self = component->self;
    if (!projective_start(component))
        return false;
    region_start(&self->region, component);
    for (uint32_t i = 0; i < self->common.state->count; i++)
        if (region_holds(&self->region, self->common.state->rest_x[i]))
            ABUT_PUSH(self->common.indices, i);
    if (self->common.indices.count == 0)
        abut_warn(component, "box", "no point is in its box, so it has no effect; check the corners");
    return stop_at_start(component);
}

static const abut_attribute choice_attributes[] = {
    {"indices", ABUT_FIELD(fixed, common.indices), "0", NULL, "The points"},
    {"fixAll", ABUT_FIELD(fixed, all), "0", NULL, "Take every point"},
    ABUT_INCLUDE(projective_attributes, fixed, common),
    {0},
};

#define STOP(name, other_name) \
    { \
        name, ABUT_FIELD(fixed, stop), NULL, NULL, \
            "1 stops them after every step, and 0 lets them keep their first velocity. By default they are stopped " \
            "at the start", \
            .aliases = (other_name) \
    }

static const abut_attribute fixed_attributes[] = {
    {.include = choice_attributes},
    STOP("activate_projectVelocity", NULL),
    {0},
};

static const abut_attribute partial_attributes[] = {
    {"fixedDirections", ABUT_FIELD(fixed, directions), NULL, NULL,
     "1 or 0 for x, y and z, and for frames then for each turn; by default all 1"},
    {.include = choice_attributes},
    STOP("projectVelocity", "activate_projectVelocity"),
    {0},
};

static const abut_attribute plane_attributes[] = {
    {"direction", ABUT_FIELD(fixed, normal), "0 0 0", NULL,
     "The normal of the planes in which the points slide; a quaternion after it has no effect"},
    {"indices", ABUT_FIELD(fixed, common.indices), NULL, NULL, "The points"},
    {"dmin", ABUT_FIELD(fixed, low), "0", "m", "Also take each point whose position . direction is above this"},
    {"dmax", ABUT_FIELD(fixed, high), "0", "m", "and below this"},
    ABUT_INCLUDE(projective_attributes, fixed, common),
    {0},
};

static const abut_attribute box_attributes[] = {
    ABUT_INCLUDE(region_attributes, fixed, region),
    ABUT_INCLUDE(projective_attributes, fixed, common),
    {0},
};

static const abut_constraint functions = {sizeof(abut_constraint), hold, impose};

#define FIXED(table, start) \
    .interface_id = ABUT_CONSTRAINT_ID, .functions = &functions, .self_size = sizeof(fixed), .attributes = (table), \
    .quiet = PROJECTIVE_QUIET, .finish = (start)

const abut_component_type fixed_type = {"FixedProjectiveConstraint", "Keeps some points where they are",
                                        "FixedConstraint", FIXED(fixed_attributes, fixed_finish)};
const abut_component_type partial_fixed_type = {"PartialFixedProjectiveConstraint",
                                                "Keeps some points from moving along some axes",
                                                "PartialFixedConstraint", FIXED(partial_attributes, partial_finish)};
const abut_component_type fixed_plane_type = {"FixedPlaneProjectiveConstraint",
                                              "Lets some points slide only at right angles to a direction",
                                              "FixedPlaneConstraint", FIXED(plane_attributes, plane_finish)};
const abut_component_type box_constraint_type = {
    "BoxConstraint", "Fixes the points whose rest positions are in some boxes", FIXED(box_attributes, box_finish)};
