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

/* Whether an inertia is the same about every axis, so that rotation does not change it. */
static inline bool is_isotropic(const abut_mat3 *inertia)
{
    return inertia->x.x == inertia->y.y && inertia->x.x == inertia->z.z && inertia->x.y == 0 && inertia->x.z == 0 &&
           inertia->y.z == 0;
}
