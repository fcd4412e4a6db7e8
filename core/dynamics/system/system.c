/* Operations on a system's vectors, velocities and poses. */
#include <abut/system.h>

abut_vec3 *abut_system_vector(const abut_system *system)
{
    abut_vec3 *vector = ABUT_SCRATCH(abut_vec3, system->slots + 1);
    vector[system->slots] = abut_zero(); /* a vector load of the last slot reads into this one */
    return vector;
}

void abut_system_get_velocity(const abut_system *system, abut_vec3 *v)
{
    for (size_t i = 0; i < system->roots.count; i++) {
        const abut_state *state = system->roots.at[i];
        memcpy(v + state->solver.slot, state->v, abut_slots(state) * sizeof *v);
    }
}

void abut_system_set_velocity(abut_system *system, const abut_vec3 *v)
{
    for (size_t i = 0; i < system->roots.count; i++) {
        abut_state *state = system->roots.at[i];
        memcpy(state->v, v + state->solver.slot, abut_slots(state) * sizeof *v);
    }
}

void abut_system_advance(abut_system *system, double h, const abut_vec3 *rate)
{
    for (size_t i = 0; i < system->roots.count; i++)
        abut_state_advance(system->roots.at[i], h, rate + system->roots.at[i]->solver.slot);
}

void abut_system_update_mapped(abut_system *system)
{
    for (size_t i = 0; i < system->roots.count; i++)
        abut_state_impose(system->roots.at[i]);
    for (size_t i = 0; i < system->mapped.count; i++)
        abut_state_update_mapped(system->mapped.at[i]);
    system->disturbed = true;
}

void abut_system_project(const abut_system *system, abut_vec3 *change)
{
    for (size_t i = 0; i < system->roots.count; i++) {
        const abut_state *state = system->roots.at[i];
        for (size_t k = 0; k < state->solver.projections.count; k++) {
            abut_vec3 *slot = &change[state->solver.slot + state->solver.projections.at[k].slot];
            *slot = abut_apply(state->solver.projections.at[k].projector, *slot);
        }
    }
}

void abut_system_madd(const abut_system *system, abut_vec3 *y, double s, const abut_vec3 *x)
{
    double *to = (double *)y;
    const double *from = (const double *)x;
    for (size_t k = 0; k < 3 * system->slots; k++)
        to[k] += s * from[k];
}

abut_poses abut_system_save(const abut_system *system)
{
    const abut_poses poses = {ABUT_SCRATCH(abut_vec3, system->slots), ABUT_SCRATCH(abut_quat, system->slots)};
    for (size_t i = 0; i < system->roots.count; i++) {
        const abut_state *state = system->roots.at[i];
        memcpy(poses.x + state->solver.slot, state->x, state->count * sizeof *state->x);
        if (state->rigid)
            memcpy(poses.q + state->solver.slot, state->q, state->count * sizeof *state->q);
    }
    return poses;
}

void abut_system_restore(abut_system *system, abut_poses poses)
{
    for (size_t i = 0; i < system->roots.count; i++) {
        abut_state *state = system->roots.at[i];
        memcpy(state->x, poses.x + state->solver.slot, state->count * sizeof *state->x);
        if (state->rigid)
            memcpy(state->q, poses.q + state->solver.slot, state->count * sizeof *state->q);
    }
}
