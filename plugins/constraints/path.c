/* Drives points along a path under Abut's own solvers and under free motion, which move a body through a step at the
 * velocity that it begins the step with. */
#include "constraints.h"

/* The clock is a sum of steps, so it reaches a time only to within this relative error. */
#define CLOCK_ERROR 1e-9

double path_end(const path *self)
{
    return self->common.end_time < 0 ? self->end : abut_min(self->end, self->common.end_time);
}

static bool has_ended(const path *self, double time)
{
    return time >= path_end(self) - CLOCK_ERROR * fabs(path_end(self));
}

bool path_has_begun(const path *self, double time)
{
    return self->begin <= 0 || time > self->begin * (1 + CLOCK_ERROR);
}

bool path_drives_step(const path *self)
{
    const double now = abut_scene_time(self->common.scene);
    return path_has_begun(self, now + abut_scene_dt(self->common.scene)) && !has_ended(self, now) &&
           self->begin < path_end(self);
}

/* Where the path puts the root's point, which for a frame is its centre of mass. A point with a mass leaves the end of
 * the path with its last velocity, and one without stops there. */
static abut_motion target_of(const path *self, uint32_t point, double time)
{
    const abut_state *state = self->common.state;
    const bool stops = has_ended(self, time) && !(state->mass && state->mass[point] > 0);
    abut_motion target = self->motion_at(self, point, stops ? path_end(self) : time);
    if (stops)
        target.v = target.spin = abut_zero();
    if (state->authored && self->turns) {
        const abut_vec3 to_origin = abut_rotate(target.q, state->authored->mapping.map.local[point]);
        target.x = abut_sub(target.x, to_origin);
        target.v = abut_sub(target.v, abut_cross(target.spin, to_origin));
    }
    return target;
}

/* The rotation vector from one orientation to another. Of those that differ by whole turns, it is the nearest to
 * `expected`. */
static abut_vec3 rotation_between(abut_quat from, abut_quat to, abut_vec3 expected)
{
    const abut_vec3 shortest = abut_quat_to_rotvec(abut_quat_mul(to, abut_quat_inverse(from)));
    if (abut_length(expected) < ABUT_PI / 2)
        return shortest;
    const abut_vec3 axis = abut_length(shortest) > CLOCK_ERROR ? abut_unit(shortest) : abut_unit(expected);
    const double turns = round(abut_dot(abut_sub(expected, shortest), axis) / (2 * ABUT_PI));
    return abut_madd(shortest, 2 * ABUT_PI * turns, axis);
}

void path_begin_step(path *self)
{
    self->driving = path_drives_step(self);
    if (!self->driving)
        return;
    abut_state *state = self->common.state;
    const double now = abut_scene_time(self->common.scene), h = abut_scene_dt(self->common.scene);
    projective_hold(&self->common, abut_mat_uniform(0), abut_mat_uniform(0));
    for (size_t k = 0; k < self->common.indices.count; k++) {
        const uint32_t i = self->common.indices.at[k];
        const abut_motion target = target_of(self, i, now + h);
        state->v[i] = abut_scale(1 / h, abut_sub(target.x, state->x[i]));
        if (self->turns)
            state->v[state->count + i] =
                abut_scale(1 / h, rotation_between(state->q[i], target.q, abut_scale(h, target.spin)));
    }
}

void path_place(const path *self, uint32_t point, abut_motion motion)
{
    abut_state *state = self->common.state;
    state->x[point] = motion.x;
    state->v[point] = motion.v;
    if (self->turns) {
        state->q[point] = motion.q;
        state->v[state->count + point] = motion.spin;
    }
}

void path_impose(const path *self)
{
    const double now = abut_scene_time(self->common.scene);
    if (!self->driving && (!path_has_begun(self, now) || has_ended(self, now)))
        return;
    for (size_t k = 0; k < self->common.indices.count; k++)
        path_place(self, self->common.indices.at[k], target_of(self, self->common.indices.at[k], now));
}

void path_start_endless(path *self, const abut_component *component, path_motion *motion_at)
{
    self->motion_at = motion_at;
    self->end = ABUT_MAX_LENGTH;
    for (uint32_t i = 0; i < self->common.state->count && !abut_is_set(component, "indices"); i++)
        ABUT_PUSH(self->common.indices, i);
}

void path_hold(void *data)
{
    path *self = data;
    if (abut_state_is_on_time(self->common.state))
        path_begin_step(self);
    else if (projective_acts(&self->common))
        projective_hold(&self->common, abut_mat_uniform(0), abut_mat_uniform(0));
}

void path_follow(void *data)
{
    const path *self = data;
    const projective *common = &self->common;
    if (abut_state_is_on_time(common->state)) {
        path_impose(self);
        return;
    }
    for (size_t k = 0; k < common->indices.count && projective_acts(common); k++)
        path_place(self, common->indices.at[k], target_of(self, common->indices.at[k], abut_scene_time(common->scene)));
}
