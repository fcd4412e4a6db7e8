/* Projects a state into the plane z = 0. */
#include <abut/state.h>

void abut_state_flatten(abut_state *state)
{
    for (size_t i = 0; i < state->count; i++)
        state->x[i].z = state->v[i].z = 0;
    for (size_t i = 0; i < state->count && state->rigid; i++) {
        const abut_quat q = state->q[i];
        state->v[state->count + i].x = state->v[state->count + i].y = 0;
        if (q.x != 0 || q.y != 0)
            state->q[i] = q.z != 0 || q.w != 0 ? abut_quat_unit((abut_quat){0, 0, q.z, q.w}) : abut_quat_identity();
    }
}
