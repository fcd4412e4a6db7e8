/* The longest stable step for the force fields and springs on the loop's bodies. Their highest frequency and rate of
 * damping are found by power iteration on differences of the accelerations, so any force counts. */
#include "grains.h"

#include <string.h>

enum { ITERATIONS = 24 };

/* The trial displacement, as a part of the finest grains' size. The trial velocity covers that in a second. */
#define NUDGE 1e-4

static void accelerate(abut_system *system, abut_vec3 *acceleration)
{
    for (size_t s = 0; s < system->mapped.count; s++)
        abut_state_follow(system->mapped.at[s]);
    abut_system_force(system, ABUT_NO_GYROSCOPE, 1, acceleration);
    abut_system_accelerate(system, acceleration);
}

/* The greatest slot of a vector. An angular one counts at an arm of the finest grains' size. */
static double norm_of(const grains *all, const abut_vec3 *vector)
{
    const abut_system *system = all->solver->system;
    double greatest = 0;
    for (size_t s = 0; s < system->roots.count; s++) {
        const abut_state *state = system->roots.at[s];
        for (size_t slot = 0; slot < abut_slots(state); slot++)
            greatest = abut_max(greatest,
                                abut_length(vector[state->slot + slot]) * (slot < state->count ? 1 : all->grain_size));
    }
    return greatest;
}

/* The spectral radius of the accelerations' derivative by the positions, or else by the velocities. */
static double spectral_radius(const grains *all, bool by_positions)
{
    abut_system *system = all->solver->system;
    const abut_poses poses = abut_system_save(system);
    abut_vec3 *velocity = abut_system_vector(system), *trial = abut_system_vector(system),
              *response = abut_system_vector(system);
    abut_system_get_velocity(system, velocity);
    for (size_t slot = 0; slot < system->slots; slot++) {
        const double k = (double)slot + 1; /* a start that no symmetry of the scene keeps away from a mode */
        trial[slot] = abut_vec(sin(k * k), sin(2 * k * k + 1), sin(3 * k * k + 2));
    }
    abut_system_project(system, trial);
    const double nudge = NUDGE * all->grain_size;
    double gain = 0, last_gain = 0;
    for (uint32_t k = 0; k < ITERATIONS && norm_of(all, trial) > 0; k++) {
        const double scale = nudge / norm_of(all, trial);
        if (by_positions) {
            abut_system_advance(system, scale, trial);
        } else {
            memcpy(response, velocity, system->slots * sizeof *response);
            abut_system_madd(system, response, scale, trial);
            abut_system_set_velocity(system, response);
        }
        accelerate(system, trial);
        abut_system_restore(system, poses);
        abut_system_set_velocity(system, velocity);
        accelerate(system, response);
        abut_system_madd(system, trial, -1, response);
        last_gain = gain;
        gain = norm_of(all, trial) / nudge;
    }
    return sqrt(gain * last_gain);
}

/* The square of the frequency that forces which are idle now could give to the lightest point of a state. */
static double dormant_square(const abut_state *state)
{
    double stiffness = 0, lightest = HUGE_VAL;
    for (size_t k = 0; k < state->forces.count; k++) {
        const abut_force *functions = state->forces.at[k]->type->functions;
        if (functions->size > offsetof(abut_force, stiffest) && functions->stiffest)
            stiffness += functions->stiffest(state->forces.at[k]->self);
    }
    const abut_state *root = state->root;
    for (size_t i = 0; i < root->count && root->mass && stiffness > 0; i++)
        lightest = root->mass[i] > 0 ? abut_min(lightest, root->mass[i]) : lightest;
    return stiffness / lightest * (abut_is_mapped(state) ? (double)state->count : 1);
}

double springs_stable_step(const grains *all)
{
    abut_system *system = all->solver->system;
    bool any = system->ties.count > 0;
    double square = 0, damping = 0;
    for (size_t s = 0; s < system->roots.count + system->mapped.count; s++) {
        const abut_state *state =
            s < system->roots.count ? system->roots.at[s] : system->mapped.at[s - system->roots.count];
        any |= state->forces.count > 0;
        square = abut_max(square, dormant_square(state));
    }
    if (any) {
        const size_t mark = abut_scratch_mark();
        square += spectral_radius(all, true);
        damping = spectral_radius(all, false);
        accelerate(system, all->solver->acceleration);
        abut_scratch_release(mark);
    }
    return abut_team_value(all->scene, ABUT_LEAST, square + damping > 0 ? leapfrog_limit(square, damping) : HUGE_VAL);
}
