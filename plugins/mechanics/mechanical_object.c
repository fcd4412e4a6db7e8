/* MechanicalObject: fills a node's state from attributes or a topology, and applies the initial transform. */
#include "mechanics.h"

/* A vector that may also be written as three attributes, which then replace it. */
typedef struct triple {
    abut_vec3 whole;
    double x, y, z;
} triple;

typedef struct object {
    abut_state state;
    abut_reals position, rest_position, velocity, external_force;
    int32_t size;
    triple scaling, rotation, translation, rotation2, translation2;
    double scale, rest_scale;
    bool use_topology;
    abut_component *topology;
} object;

/* Sets *points to those of the node's own topology, if it has one. False if that topology failed to initialise. */
static bool find_points(const abut_component *component, const abut_points **points)
{
    const object *self = component->self;
    abut_component *mesh = self->topology ? self->topology : abut_find(component->node, ABUT_TOPOLOGY_ID, ABUT_HERE);
    if (!mesh || !self->use_topology)
        return true;
    *points = &((const abut_topology *)mesh->self)->points;
    return abut_ready(mesh);
}

static bool fill_state(const abut_component *component)
{
    object *self = component->self;
    abut_state *state = &self->state;
    const abut_layout layout = abut_layout_of(state);
    size_t positions = 0, rests = 0, velocities = 0, forces = 0;
    const abut_points *points = NULL;
    const bool ok[] = {count_poses(component, "position", layout, &positions),
                       count_poses(component, "rest_position", layout, &rests),
                       count_rates(component, "velocity", layout, &velocities),
                       count_rates(component, "externalForce", layout, &forces)};
    const bool placed = abut_is_set(component, "position");
    if (!(ok[0] && ok[1] && ok[2] && ok[3]) || (positions <= 1 && rests <= 1 && (velocities <= 1 || !placed) &&
                                                self->size <= 1 && !find_points(component, &points)))
        return false;

    const bool from_topology = points && points->count > 0;
    size_t count = placed ? positions : velocities > 1 ? velocities : abut_is_set(component, "size") ? 0 : 1;
    count = rests > count ? rests : count;
    count = abut_is_set(component, "size") && (size_t)self->size > count ? (size_t)self->size : count;
    if (abut_is_set(component, "size") && (size_t)self->size > positions &&
        !abut_count_against_limit(component, "size", "points that size and count ask for", self->size,
                                  ABUT_MAX_ELEMENTS))
        return false;
    abut_state_resize(state, from_topology ? points->count : count);
    bool excess_velocity = false;
    for (size_t k = abut_rate_width(layout) * state->count; k < self->velocity.count; k++)
        excess_velocity |= self->velocity.at[k] != 0;
    if (excess_velocity && state->count > 0)
        return abut_error(component, "velocity",
                          "velocity is for %zu points, but there are %zu; shorten it, or check the template",
                          velocities, state->count);
    if (from_topology && positions == 1 && points->count > 1)
        abut_warn(component, "position",
                  "a single position has no effect, since the topology gives the points; use translation");
    if (from_topology)
        memcpy(state->x, points->at, points->count * sizeof(abut_vec3));
    else if (!read_poses(component, rests > positions && rests > 1 ? "rest_position" : "position", layout, state->x,
                         state->q))
        return false;
    read_rates(state, &self->velocity, velocities == 1, state->v);
    read_rates(state, &self->external_force, false, state->load);
    for (size_t k = 0; k < self->external_force.count; k++)
        state->loaded |= self->external_force.at[k] != 0;
    return true;
}

static abut_vec3 value_of(const abut_component *component, triple *given, const char *x, const char *y, const char *z)
{
    if (abut_is_set(component, x) || abut_is_set(component, y) || abut_is_set(component, z))
        given->whole = abut_vec(given->x, given->y, given->z);
    return given->whole;
}

static void transform_grid(const abut_component *component, abut_vec3 scaling, abut_vec3 translation)
{
    abut_component *grid = abut_find(component->node, ABUT_TOPOLOGY_ID, ABUT_HERE);
    const bool *follows = grid ? abut_field(grid, "followState", ABUT_BOOL) : NULL;
    abut_vec3 *first_point = follows && abut_ready(grid) && *follows ? abut_field(grid, "p0", ABUT_VECTOR) : NULL;
    if (first_point)
        *first_point = abut_add(abut_times(scaling, *first_point), translation);
}

static void transform(abut_state *state, abut_vec3 scaling, abut_vec3 degrees, abut_vec3 translation)
{
    const abut_quat rotation = abut_quat_euler(abut_scale(ABUT_PI / 180, degrees));
    for (size_t i = 0; i < state->count; i++) {
        state->x[i] = abut_add(abut_rotate(rotation, abut_times(scaling, state->x[i])), translation);
        if (state->rigid)
            state->q[i] = abut_quat_mul(rotation, state->q[i]);
    }
    if (state->planar)
        abut_state_flatten(state);
}

static bool init(abut_component *component)
{
    object *self = component->self;
    abut_state *state = &self->state;
    state->component = component;
    state->root = state;
    state->mapping.max_terms = 1;
    abut_layout layout;
    if (!read_template(component, &layout))
        return false;
    state->rigid = layout.rigid;
    state->planar = layout.planar;
    if (!fill_state(component))
        return false;

    if (abut_is_set(component, "scale"))
        self->scaling.whole = abut_vec(self->scale, self->scale, self->scale);
    transform(state, value_of(component, &self->scaling, "sx", "sy", "sz"),
              value_of(component, &self->rotation, "rx", "ry", "rz"),
              value_of(component, &self->translation, "dx", "dy", "dz"));
    transform_grid(component, self->scaling.whole, self->translation.whole);
    for (size_t i = 0; i < state->count; i++) {
        state->rest_x[i] = abut_scale(self->rest_scale, state->x[i]);
        if (state->rigid)
            state->rest_q[i] = state->q[i];
    }
    if (self->rest_position.count == abut_pose_width(layout) * state->count &&
        !read_poses(component, "rest_position", layout, state->rest_x, state->rest_q))
        return false;
    transform(state, abut_vec(1, 1, 1), value_of(component, &self->rotation2, "rx2", "ry2", "rz2"),
              value_of(component, &self->translation2, "dx2", "dy2", "dz2"));
    /* Other components may link to the lists, and must see the points as they have been placed. */
    abut_poses_write(layout, state->x, state->q, state->count, &self->position);
    abut_poses_write(layout, state->rest_x, state->rest_q, state->count, &self->rest_position);
    return true;
}

/* Frees the list attributes: every link to them has been resolved by now. */
static bool finish(abut_component *component)
{
    object *self = component->self;
    abut_reals *const lists[] = {&self->position, &self->rest_position, &self->velocity};
    for (size_t k = 0; k < ABUT_COUNT(lists); k++) {
        abut_free(lists[k]->at);
        *lists[k] = (abut_reals){0};
    }
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are members and parts of strings */
#define AXIS(name, member, initial, unit) \
    { \
        name, ABUT_FIELD(object, member), initial, unit, "One axis of the above; any of the three replaces it", \
            .flags = ABUT_SINGLE \
    }
#define TRIPLE(name, member, prefix, suffix, initial, unit, help) \
    {name, ABUT_FIELD(object, member.whole), initial " " initial " " initial, unit, help}, \
        AXIS(prefix "x" suffix, member.x, initial, unit), AXIS(prefix "y" suffix, member.y, initial, unit), \
        AXIS(prefix "z" suffix, member.z, initial, unit)

/* NOLINTEND(bugprone-macro-parentheses) */

static const abut_attribute attributes[] = {
    {"position", ABUT_FIELD(object, position), NULL, "m",
     "x y z for each particle, or x y z qx qy qz qw for each frame; in the plane x y, or x y angle; by default the "
     "topology's points, or one at the origin",
     .flags = ABUT_EACH | ABUT_SHARED},
    {"velocity", ABUT_FIELD(object, velocity), NULL, "m/s",
     "For each point, followed for a frame by its spin in rad/s. A single one is for all; past a longer list the "
     "points are still",
     .flags = ABUT_EACH | ABUT_SHARED},
    {"rest_position", ABUT_FIELD(object, rest_position), NULL, "m",
     "Where elastic forces vanish; by default the position", .flags = ABUT_EACH | ABUT_SHARED},
    {"restScale", ABUT_FIELD(object, rest_scale), "1", NULL, "Scales the default rest position"},
    {"externalForce", ABUT_FIELD(object, external_force), NULL, "N", "Acts during the first step alone",
     .flags = ABUT_EACH},
    {"size", ABUT_FIELD(object, size), "1", NULL, "The least number of points", .flags = ABUT_NOT_NEGATIVE,
     .max = ABUT_MAX_ELEMENTS},
    {"scale", ABUT_FIELD(object, scale), "1", NULL, "Scales the positions alike on all axes, in place of scale3d",
     .flags = ABUT_SINGLE},
    TRIPLE("scale3d", scaling, "s", "", "1", NULL, "Scales the positions, first"),
    TRIPLE("rotation", rotation, "r", "", "0", "degrees", "Then turns them about x, y and z"),
    TRIPLE("translation", translation, "d", "", "0", "m", "Then moves them"),
    TRIPLE("rotation2", rotation2, "r", "2", "0", "degrees", "Then turns them, but not the rest positions"),
    TRIPLE("translation2", translation2, "d", "2", "0", "m", "Then moves them, but not the rest positions"),
    {"useTopology", ABUT_FIELD(object, use_topology), "1", NULL,
     "With at most one position, take the topology's points"},
    {"topology", ABUT_FIELD(object, topology), NULL, NULL, "The topology; by default the one in this node",
     .choices = ABUT_TOPOLOGY_ID},
    {0},
};

const abut_component_type mechanical_object_type = {
    .name = "MechanicalObject",
    .help =
        "The positions and velocities of particles (template Vec3d or Vec2d) or of rigid frames (Rigid3d or Rigid2d)",
    .interface_id = ABUT_STATE_ID,
    .self_size = sizeof(object),
    .attributes = attributes,
    .quiet = "force derivX reserve free_position free_velocity reset_position reset_velocity constraint "
             "mappingJacobian useMask",
    .init = init,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
};
