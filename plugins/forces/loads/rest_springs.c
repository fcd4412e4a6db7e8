/* Springs that pull points to their rest positions, or to the points of another state. */
#include "loads.h"

typedef struct rest_springs {
    abut_component *link, *target_link;
    abut_indices points, targets;
    abut_reals stiffness, angular_stiffness, active;
    abut_state *state, *target;
    abut_vec3 *goal_x; /* for each spring. Another worker may be moving the target, so it is copied before the step */
    abut_quat *goal_q;
} rest_springs;

static void copy_goals(void *data)
{
    const rest_springs *self = data;
    for (size_t k = 0; k < self->points.count; k++) {
        const uint32_t i = self->target ? self->targets.at[k] : self->points.at[k];
        self->goal_x[k] = self->target ? self->target->x[i] : self->state->rest_x[i];
        if (self->state->rigid)
            self->goal_q[k] = self->target ? self->target->q[i] : self->state->rest_q[i];
    }
}

/* Adds the linear (`part` 0) or angular (1) force of spring k. Springs past the end of a list use its first value. */
static void add_spring(const rest_springs *self, size_t k, size_t part, abut_vec3 offset, abut_vec3 *force,
                       const abut_stiffness *stiffness)
{
    const abut_reals *list = part ? &self->angular_stiffness : &self->stiffness;
    const double strength = list->count == 0 ? 100 : list->at[k < list->count ? k : 0];
    const abut_layout layout = abut_layout_of(self->state);
    const bool given = self->active.count >= abut_rate_width((abut_layout){part == 1, layout.planar});
    const abut_mat3 block = given ? abut_layout_axes(layout, self->active.at, part, true) : abut_mat_uniform(1);
    const size_t slot = part * self->state->count + self->points.at[k];
    force[slot] = abut_madd(force[slot], -strength, abut_apply(block, offset));
    if (stiffness)
        stiffness->diagonal[slot] = abut_mat_madd(stiffness->diagonal[slot], -strength, block);
}

static void add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const rest_springs *self = data;
    const abut_state *state = self->state;
    for (size_t k = 0; k < self->points.count; k++) {
        const uint32_t i = self->points.at[k];
        add_spring(self, k, 0, abut_sub(state->x[i], self->goal_x[k]), force, stiffness);
        if (state->rigid)
            add_spring(self, k, 1, abut_quat_to_rotvec(abut_quat_mul(state->q[i], abut_quat_inverse(self->goal_q[k]))),
                       force, stiffness);
    }
}

static bool find_target(const abut_component *component)
{
    rest_springs *self = component->self;
    self->target = abut_state_need(component, self->target_link);
    if (!self->target || !choose_points(component, "external_points", self->target))
        return false;
    if (self->target->rigid != self->state->rigid)
        return abut_error(component, "external_rest_shape",
                          "one state holds frames and the other particles; give both the same template");
    return self->targets.count >= self->points.count ||
           abut_error(component, "external_points", "there are %zu targets for %zu points; give one for each",
                      self->targets.count, self->points.count);
}

static bool finish(abut_component *component)
{
    rest_springs *self = component->self;
    self->state = abut_state_take_force(component, self->link);
    if (!self->state || !choose_points(component, "points", self->state) ||
        (self->target_link && !find_target(component)))
        return false;
    self->state->solver.grounded = true;
    self->goal_x = ABUT_NEW(abut_vec3, self->points.count);
    self->goal_q = ABUT_NEW(abut_quat, self->points.count);
    copy_goals(self);
    return true;
}

static const abut_attribute attributes[] = {
    {"points", ABUT_FIELD(rest_springs, points), NULL, NULL, "By default all"},
    {"stiffness", ABUT_FIELD(rest_springs, stiffness), "100", "N/m", "Once or for each point",
     .flags = ABUT_NOT_NEGATIVE},
    {"angularStiffness", ABUT_FIELD(rest_springs, angular_stiffness), "100", "N m/rad", "Likewise, for frames",
     .flags = ABUT_NOT_NEGATIVE},
    {"activeDirections", ABUT_FIELD(rest_springs, active), NULL, NULL,
     "1 or 0 for x, y and z, and for frames then for each turn", .flags = ABUT_BOOLEANS},
    {"external_rest_shape", ABUT_FIELD(rest_springs, target_link), NULL, NULL, "A state whose points are the targets",
     .choices = ABUT_STATE_ID},
    {"external_points", ABUT_FIELD(rest_springs, targets), NULL, NULL,
     "Each point's target in it; by default all, in order"},
    ABUT_LACKING("pivot_points", "", "carry a point on the frame with a RigidMapping, and tie that"),
    ABUT_INCLUDE(abut_state_link_attributes, rest_springs, link),
    {0},
};

const abut_component_type rest_springs_type = {
    .name = "RestShapeSpringsForceField",
    .help = "Pulls points to their rest positions, or to those of another state",
    .aliases = "RestShapeSprings",
    .interface_id = ABUT_FORCE_ID,
    .functions = &(const abut_force){sizeof(abut_force), add_forces, copy_goals},
    .self_size = sizeof(rest_springs),
    .attributes = attributes,
    .quiet = "topology springColor recompute_indices",
    .finish = finish,
};
