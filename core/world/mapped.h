/* Helpers for mapped states and anchors that are private to the core. */
#pragma once

#include <abut/state.h>

/* As abut_state_update_mapped, for the poses of a range of points of a state whose root holds frames. */
void state_follow_frames(abut_state *state, size_t begin, size_t end);

static inline void state_follow_frame(abut_state *state, size_t point)
{
    state_follow_frames(state, point, point + 1);
}

/* Adds a force at the anchor to an array of the root's slots. */
void anchor_apply(const abut_anchor *anchor, abut_vec3 force, abut_vec3 *root);

/* The frame of the root that carries an anchor, or ABUT_NONE if no single one does. */
static inline uint32_t anchor_frame(const abut_anchor *anchor)
{
    const abut_state *state = anchor->state;
    return state->root->rigid && state->mapping.max_terms == 1 ? (uint32_t)abut_state_driver(state, anchor->index[0])
                                                               : ABUT_NONE;
}

/* The spin of that frame, in rad/s. */
static inline abut_vec3 anchor_spin(const abut_anchor *anchor)
{
    const abut_state *root = anchor->state->root;
    return anchor_frame(anchor) == ABUT_NONE ? abut_zero() : root->v[root->count + anchor_frame(anchor)];
}

/* Adds a torque on that frame to an array of the root's slots. */
static inline void anchor_turn(const abut_anchor *anchor, abut_vec3 torque, abut_vec3 *root)
{
    if (anchor_frame(anchor) == ABUT_NONE)
        return;
    abut_vec3 *slot = &root[anchor->state->root->count + anchor_frame(anchor)];
    *slot = abut_add(*slot, torque);
}

/* Whether an inertia is the same about every axis, so that rotation does not change it. */
static inline bool is_isotropic(const abut_mat3 *inertia)
{
    return inertia->x.x == inertia->y.y && inertia->x.x == inertia->z.z && inertia->x.y == 0 && inertia->x.z == 0 &&
           inertia->y.z == 0;
}
