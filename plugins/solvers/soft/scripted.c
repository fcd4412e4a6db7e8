/* States that a recording moves. They jump to their next pose before the step, which would put a tool inside what it
 * meets. So they are put back, and make that move during the step. */
#include "soft.h"

void scripted_note(solver *self)
{
    for (size_t r = 0; r < self->system->roots.count; r++) {
        const abut_state *root = self->system->roots.at[r];
        if (!root->scripted)
            continue;
        memcpy(self->start_x + root->solver.slot, root->x, root->count * sizeof *root->x);
        if (root->rigid)
            memcpy(self->start_q + root->solver.slot, root->q, root->count * sizeof *root->q);
    }
}

static bool is_played(const abut_state *root)
{
    return root->scripted && !root->solver.dynamic;
}

abut_vec3 *scripted_rewind(solver *self, double h)
{
    const abut_system *system = self->system;
    abut_vec3 *velocities = abut_system_vector(system);
    abut_system_get_velocity(system, velocities);
    for (size_t r = 0; r < system->roots.count; r++) {
        abut_state *root = system->roots.at[r];
        for (size_t i = 0; i < root->count && is_played(root); i++) {
            root->v[i] = abut_madd(root->v[i], 1 / h, abut_sub(root->x[i], self->start_x[root->solver.slot + i]));
            root->x[i] = self->start_x[root->solver.slot + i];
            if (!root->rigid)
                continue;
            const abut_quat start = self->start_q[root->solver.slot + i],
                            end = abut_quat_advance(root->q[i], abut_scale(h, root->v[root->count + i]));
            root->v[root->count + i] =
                abut_scale(1 / h, abut_quat_to_rotvec(abut_quat_mul(end, abut_quat_inverse(start))));
            root->q[i] = start;
        }
    }
    for (size_t m = 0; m < system->mapped.count; m++)
        if (is_played(system->mapped.at[m]->root))
            abut_state_update_mapped(system->mapped.at[m]);
    return velocities;
}

void scripted_restore(solver *self, const abut_vec3 *velocities)
{
    for (size_t r = 0; r < self->system->roots.count; r++) {
        const abut_state *root = self->system->roots.at[r];
        if (is_played(root))
            memcpy(root->v, velocities + root->solver.slot, abut_slots(root) * sizeof *velocities);
    }
    scripted_note(self);
}
