/* Advances states, and carries motion and force through their mappings. */
#include "world/mapped.h"

#include <abut/simd/lanes.h>

#include <abut/dynamics.h>

static void follow_particles(const abut_state *state, const abut_vec3 *from, abut_vec3 *to)
{
    const abut_map *map = &state->mapping.map;
    for (size_t i = 0; i < state->count; i++) {
        double4 sum = {0};
        for (uint32_t t = map->start[i]; t < map->start[i + 1]; t++)
            sum += map->weight[t] * double4_load3(&from[map->index[t]]);
        to[i] = double4_vec(sum);
    }
}

void state_follow_frames(abut_state *state, size_t begin, size_t end)
{
    const abut_map *map = &state->mapping.map;
    const abut_state *root = state->root;
    uint32_t frame = ABUT_NONE;
    double4 centre = {0}, x = {0}, y = {0}, z = {0};
    for (size_t i = begin; i < end; i++) {
        double4 sum = {0};
        for (uint32_t t = map->start[i]; t < map->start[i + 1]; t++) {
            if (map->index[t] != frame) {
                frame = map->index[t];
                const abut_mat3 axes = abut_mat_rotation(root->q[frame]);
                centre = double4_of(root->x[frame]);
                x = double4_of(axes.x);
                y = double4_of(axes.y);
                z = double4_of(axes.z);
            }
            sum += map->weight[t] * (centre + (map->local[t].x * x + map->local[t].y * y + map->local[t].z * z));
        }
        state->x[i] = double4_vec(sum);
        if (state->rigid)
            state->q[i] = map->rotation ? abut_quat_mul(root->q[frame], map->rotation[map->start[i]]) : root->q[frame];
    }
}

void abut_state_update_mapped(abut_state *state)
{
    if (state->root->still)
        return;
    if (state->root->rigid)
        state_follow_frames(state, 0, state->count);
    else
        follow_particles(state, state->root->x, state->x);
    if (state->mapping.wants_velocity)
        abut_state_map_velocity(state, state->root->v, state->v);
}

static abut_vec3 arm_of(const abut_state *state, uint32_t term)
{
    return abut_rotate(state->root->q[state->mapping.map.index[term]], state->mapping.map.local[term]);
}

void abut_state_map_velocity(const abut_state *state, const abut_vec3 *root, abut_vec3 *mapped)
{
    const abut_map *map = &state->mapping.map;
    if (!state->root->rigid) {
        follow_particles(state, root, mapped);
        return;
    }
    const abut_vec3 *spin = root + state->root->count;
    for (size_t i = 0; i < state->count; i++) {
        mapped[i] = abut_zero();
        for (uint32_t t = map->start[i]; t < map->start[i + 1]; t++)
            mapped[i] = abut_madd(mapped[i], map->weight[t],
                                  abut_add(root[map->index[t]], abut_cross(spin[map->index[t]], arm_of(state, t))));
        if (state->rigid)
            mapped[state->count + i] = spin[map->index[map->start[i]]];
    }
}

void abut_state_map_force(const abut_state *state, const abut_vec3 *mapped, abut_vec3 *root)
{
    const abut_map *map = &state->mapping.map;
    for (size_t i = 0; i < state->count; i++)
        for (uint32_t t = map->start[i]; t < map->start[i + 1]; t++) {
            const abut_vec3 force = abut_scale(map->weight[t], mapped[i]);
            root[map->index[t]] = abut_add(root[map->index[t]], force);
            if (!state->root->rigid)
                continue;
            abut_vec3 *torque = &root[state->root->count + map->index[t]];
            *torque = abut_add(*torque, abut_cross(arm_of(state, t), force));
            if (state->rigid)
                *torque = abut_add(*torque, mapped[state->count + i]);
        }
}

static void move(const abut_state *state, double h, const abut_vec3 *rate, abut_vec3 *x, abut_quat *q)
{
    for (size_t i = 0; i < state->count; i++)
        x[i] = abut_madd(state->x[i], h, rate[i]);
    for (size_t i = 0; i < state->count && state->rigid; i++)
        q[i] = abut_quat_advance(state->q[i], abut_scale(h, rate[state->count + i]));
}

void abut_state_advance(abut_state *state, double h, const abut_vec3 *rate)
{
    move(state, h, rate, state->x, state->q);
}

void abut_state_predict(abut_state *state, double h)
{
    if (!state->solver.free_x) {
        state->solver.free_x = ABUT_NEW(abut_vec3, state->count);
        state->solver.free_q = state->rigid ? ABUT_NEW(abut_quat, state->count) : NULL;
    }
    move(state, h, state->v, state->solver.free_x, state->solver.free_q);
}

void abut_state_impose(abut_state *state)
{
    for (size_t k = 0; k < state->solver.constraints.count; k++) {
        const abut_constraint *constraint = state->solver.constraints.at[k]->type->functions;
        if (constraint->impose)
            constraint->impose(state->solver.constraints.at[k]->self);
    }
    if (state->planar)
        abut_state_flatten(state);
}

abut_mat3 abut_state_inertia(const abut_state *state, size_t index)
{
    if (state->solver.round_inertia)
        return abut_mat_uniform(state->solver.round_inertia[index]);
    const abut_mat3 local = state->inertia[index];
    return state->solver.true_inertia && !is_isotropic(&local)
               ? abut_mat_rotated(abut_mat_rotation(state->q[index]), local)
               : local;
}
