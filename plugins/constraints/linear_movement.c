/* Moves points along a path of key frames. Before the first key they are free. From the last on, those with a mass are
 * free and the rest stay. Where abut_state_is_on_time, path.c drives them, and a path that begins after the run does
 * starts from where they then are. */
#include "constraints.h"

typedef struct movement {
    path route;
    abut_reals times, moves;
    bool relative;
    abut_vec3 *start_x; /* of the whole state */
    abut_quat *start_q;
    bool late; /* the start poses were taken at the first key's time, and replace that key */
} movement;

/* The first key after this time, or the number of keys. */
static size_t key_after(const movement *self, double time)
{
    size_t next = 0;
    while (next < self->times.count && self->times.at[next] <= time)
        next++;
    return next;
}

/* The key that ends the present segment; 0 outside the path. */
static size_t next_key(const movement *self)
{
    const size_t next = key_after(self, abut_scene_time(self->route.common.scene));
    return next < self->times.count && projective_acts(&self->route.common) ? next : 0;
}

/* The translation (part 0) or the angles (part 1) of a key. */
static abut_vec3 key_value(const movement *self, size_t key, size_t part)
{
    const abut_layout layout = abut_layout_of(self->route.common.state);
    const double *at = self->moves.at + abut_rate_width(layout) * key;
    return part ? abut_layout_angular(layout, at) : abut_layout_linear(layout, at);
}

/* The rotation vector between two keys. It takes the long way round if they are over half a turn apart. */
static abut_vec3 rotation_between(abut_quat from, abut_quat to)
{
    const abut_quat rot = abut_quat_mul(to, abut_quat_inverse(from));
    const abut_vec3 axis = abut_vec(rot.x, rot.y, rot.z);
    const double sine = abut_length(axis);
    return sine == 0 || rot.w <= -1 ? abut_zero() /* a whole turn has no axis */
                                    : abut_scale(2 * atan2(sine, rot.w) / sine, axis);
}

/* The rotation vector of the segment that ends at a key. Where only one Euler angle changes it may hold any number of
 * turns, about that angle's axis as the later angles have rotated it. */
static abut_vec3 rotation_to(const movement *self, size_t key)
{
    const abut_vec3 before = key_value(self, key - 1, 1), after = key_value(self, key, 1),
                    change = abut_sub(after, before);
    if (change.x == 0 && change.y == 0)
        return change;
    if ((change.x != 0) + (change.y != 0) + (change.z != 0) == 1)
        return abut_rotate(abut_quat_euler(abut_vec(0, change.x != 0 ? before.y : 0, before.z)), change);
    return rotation_between(abut_quat_euler(before), abut_quat_euler(after));
}

/* The motion of a point on the segment that ends at a key. */
static abut_motion motion_on(const movement *self, size_t key, uint32_t point, double time)
{
    const abut_state *state = self->route.common.state;
    const double span = self->times.at[key] - self->times.at[key - 1], rate = span > 0 ? 1 / span : 0,
                 t = span > 0 ? (time - self->times.at[key - 1]) / span : 1;
    const bool from_start = self->late && key == 1;
    abut_vec3 from = key_value(self, key - 1, 0);
    if (from_start)
        from = self->relative ? abut_zero() : self->start_x[point];
    const abut_vec3 to = key_value(self, key, 0);
    abut_motion motion = {abut_add(self->relative ? self->start_x[point] : abut_zero(), abut_lerp(from, to, t)),
                          abut_quat_identity(), abut_scale(rate, abut_sub(to, from))};
    if (!state->rigid)
        return motion;
    const abut_vec3 before = key_value(self, key - 1, 1), after = key_value(self, key, 1);
    const abut_quat start = self->relative ? self->start_q[point] : abut_quat_identity();
    abut_quat first = abut_quat_euler(before);
    abut_vec3 rot = rotation_to(self, key);
    if (from_start) { /* rotate from the start pose to the first key, and then as the keys do */
        const abut_quat found = self->relative ? abut_quat_identity() : self->start_q[point];
        const abut_quat to_key = abut_quat_mul(first, abut_quat_inverse(found));
        const abut_vec3 extra = abut_quat_to_rotvec(to_key);
        const abut_quat near = abut_quat_mul(abut_quat_inverse(abut_quat_from_rotvec(extra)), first);
        rot = state->planar || abut_square(extra) == 0 ? abut_add(rot, extra)
                                                       : rotation_between(near, abut_quat_euler(after));
        first = near;
    }
    motion.q = abut_quat_mul(start, abut_quat_advance(first, abut_scale(t, rot)));
    motion.spin = abut_scale(rate, abut_rotate(start, rot));
    return motion;
}

static abut_motion motion_at(const path *route, uint32_t point, double time)
{
    const movement *self = (const movement *)route;
    const size_t key = key_after(self, time), last = self->times.count - 1;
    return motion_on(self, key == 0 ? 1 : key > last ? last : key, point, time);
}

static void start_here(movement *self)
{
    const abut_state *state = self->route.common.state;
    self->late = true;
    for (size_t i = 0; i < state->count; i++) {
        self->start_x[i] = state->x[i];
        if (state->rigid)
            self->start_q[i] = state->q[i];
        if (state->authored)
            self->start_x[i] = abut_add(state->x[i], abut_rotate(state->q[i], state->authored->mapping.map.local[i]));
    }
}

static void hold(void *data)
{
    movement *self = data;
    if (abut_state_is_on_time(self->route.common.state)) {
        if (path_drives_step(&self->route) && !path_has_begun(&self->route, abut_scene_time(self->route.common.scene)))
            start_here(self);
        path_begin_step(&self->route);
    } else if (next_key(self) > 0) {
        projective_hold(&self->route.common, abut_mat_uniform(0), abut_mat_uniform(0));
    }
}

/* Nothing would ever stop a point that has no mass, so it stops where its path ends. */
static void stop_massless(const movement *self)
{
    const projective *common = &self->route.common;
    const abut_state *state = common->state;
    const double now = abut_scene_time(common->scene), end = path_end(&self->route);
    if (state->solver.dynamic || now < end || now - abut_scene_dt(common->scene) * (1 + 1e-6) > end)
        return;
    for (size_t k = 0; k < common->indices.count && self->route.begin < end; k++) {
        abut_motion last = motion_at(&self->route, common->indices.at[k], end);
        last.v = last.spin = abut_zero();
        path_place(&self->route, common->indices.at[k], last);
    }
}

static void impose(void *data)
{
    const movement *self = data;
    const projective *common = &self->route.common;
    if (abut_state_is_on_time(common->state)) {
        path_impose(&self->route);
        return;
    }
    const size_t key = next_key(self);
    for (size_t k = 0; k < common->indices.count && key > 0; k++)
        path_place(&self->route, common->indices.at[k],
                   motion_on(self, key, common->indices.at[k], abut_scene_time(common->scene)));
    stop_massless(self);
}

static double top_speed(const void *data, double reach)
{
    const movement *self = data;
    double fastest = 0;
    for (size_t key = 1; key < self->times.count; key++) {
        const double span = self->times.at[key] - self->times.at[key - 1];
        const bool from_start = key == 1 && self->route.begin > 0 && self->relative;
        const double travel =
            abut_distance(key_value(self, key, 0), from_start ? abut_zero() : key_value(self, key - 1, 0)) +
            (self->route.turns ? reach * abut_length(rotation_to(self, key)) : 0);
        fastest = span > 0 ? abut_max(fastest, travel / span) : fastest;
    }
    return fastest;
}

static void keep(abut_component *component, abut_archive *archive)
{
    movement *self = component->self;
    const size_t count = self->route.common.state->count;
    if (abut_archive_reads(archive))
        self->late = self->route.begin > 0 && abut_kept_width(archive, "start_x") > 0;
    if (!self->late)
        return;
    abut_keep(archive, "start_x", (double *)self->start_x, 3 * count);
    abut_keep(archive, "start_q", (double *)self->start_q, self->start_q ? 4 * count : 0);
}

static bool finish(abut_component *component)
{
    movement *self = component->self;
    if (!projective_start(component))
        return false;
    const abut_state *state = self->route.common.state;
    const size_t width = abut_rate_width(abut_layout_of(state));
    if (self->times.count < 2)
        return abut_error(component, "keyTimes", "a path needs two key times or more; add some");
    if (self->moves.count < width * self->times.count || self->moves.count % width != 0)
        return abut_error(component, "movements", "movements has %zu numbers; write %zu for each of the %zu key times",
                          self->moves.count, width, self->times.count);
    if (self->moves.count > width * self->times.count)
        abut_warn(component, "movements", "movements after the first %zu have no effect; add key times for them",
                  self->times.count);
    for (size_t k = 1; k < self->times.count && state->rigid; k++)
        if (abut_max_coordinate(abut_vec_abs(abut_sub(key_value(self, k, 1), key_value(self, k - 1, 1)))) >=
                2 * ABUT_PI &&
            abut_length(rotation_to(self, k)) < 2 * ABUT_PI)
            return abut_error(
                component, "movements",
                "key %zu is a whole turn or more from the one before, about several axes; add keys between them", k);
    for (size_t k = 1; k < self->times.count; k++)
        if (self->times.at[k] < self->times.at[k - 1])
            return abut_error(component, "keyTimes", "the key time %g follows %g; put them in rising order",
                              self->times.at[k], self->times.at[k - 1]);
    self->route.motion_at = motion_at;
    self->route.turns = state->rigid;
    self->route.begin = self->times.at[0];
    self->route.end = self->times.at[self->times.count - 1];
    self->start_x = abut_copy(state->x, state->count, sizeof *state->x);
    self->start_q = state->rigid ? abut_copy(state->q, state->count, sizeof *state->q) : NULL;
    return true;
}

static const abut_attribute attributes[] = {
    {"indices", ABUT_FIELD(movement, route.common.indices), "0", NULL, "The points"},
    {"keyTimes", ABUT_FIELD(movement, times), NULL, "s", "In rising order"},
    {"movements", ABUT_FIELD(movement, moves), NULL, "m",
     "For each key a translation, and for frames then three angles in radians"},
    {"relativeMovements", ABUT_FIELD(movement, relative), "1", NULL,
     "They are from where each point starts, not from the origin"},
    ABUT_INCLUDE(projective_attributes, movement, route.common),
    {0},
};

const abut_component_type linear_movement_type = {
    .name = "LinearMovementProjectiveConstraint",
    .help = "Moves some points along straight lines between key frames",
    .aliases = "LinearMovementConstraint",
    .interface_id = ABUT_CONSTRAINT_ID,
    .functions = &(const abut_constraint){sizeof(abut_constraint), hold, impose, top_speed},
    .self_size = sizeof(movement),
    .attributes = attributes,
    .quiet = PROJECTIVE_QUIET,
    .flags = ABUT_LATE | ABUT_TIMED, /* another component may yet move the start points */
    .finish = finish,
    .keep = keep,
};
