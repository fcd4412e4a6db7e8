/* Estimates the highest frequency and damping rate of a system's forces, by power iteration on finite differences of
 * the accelerations, so that any force counts. */
#include "dynamics/mechanics.h"
#include "dynamics/system/forces.h"

enum { ITERATIONS = 24 };

/* The trial displacement, as a fraction of the given length. The trial velocity covers that in a second. */
#define PERTURBATION 1e-4

static void accelerate(abut_system *system, abut_vec3 *acceleration)
{
    for (size_t s = 0; s < system->mapped.count; s++)
        abut_state_update_mapped(system->mapped.at[s]);
    abut_system_force(system, ABUT_NO_GYROSCOPE, 0, acceleration);
    abut_system_accelerate(system, acceleration);
}

/* The maximum norm over a vector's slots. Angular slots are scaled by `length`. */
static double norm_of(const abut_system *system, double length, const abut_vec3 *vector)
{
    double greatest = 0;
    for (size_t s = 0; s < system->roots.count; s++) {
        const abut_state *state = system->roots.at[s];
        for (size_t slot = 0; slot < abut_slots(state); slot++)
            greatest =
                abut_max(greatest, abut_length(vector[state->solver.slot + slot]) * (slot < state->count ? 1 : length));
    }
    return greatest;
}

/* The spectral radius of the accelerations' derivative by the positions, or else by the velocities. */
static double spectral_radius(abut_system *system, double length, bool by_positions, double negligible)
{
    const abut_poses poses = abut_system_save(system);
    abut_vec3 *velocity = abut_system_vector(system), *trial = abut_system_vector(system),
              *response = abut_system_vector(system);
    abut_system_get_velocity(system, velocity);
    for (size_t slot = 0; slot < system->slots; slot++) {
        const double k = (double)slot + 1; /* a start that no symmetry of the scene keeps away from a mode */
        trial[slot] = abut_vec(sin(k * k), sin(2 * k * k + 1), sin(3 * k * k + 2));
    }
    abut_system_project(system, trial);
    const double nudge = PERTURBATION * length;
    double gain = 0, last_gain = 0;
    for (uint32_t k = 0; k < ITERATIONS && norm_of(system, length, trial) > 0; k++) {
        const double scale = nudge / norm_of(system, length, trial);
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
        gain = norm_of(system, length, trial) / nudge;
        if (k > 0 && abut_max(gain, last_gain) < negligible)
            break;
    }
    return sqrt(gain * last_gain);
}

/* The squared frequency that currently inactive forces could give to the lightest point of a state. */
static double dormant_square(const abut_state *state)
{
    double stiffness = 0, lightest = HUGE_VAL;
    for (size_t k = 0; k < state->solver.forces.count; k++) {
        const abut_force *functions = state->solver.forces.at[k]->type->functions;
        if (functions->stiffest)
            stiffness += functions->stiffest(state->solver.forces.at[k]->self);
    }
    const abut_state *root = state->root;
    for (size_t i = 0; i < root->count && root->mass && stiffness > 0; i++)
        lightest = root->mass[i] > 0 ? abut_min(lightest, root->mass[i]) : lightest;
    return stiffness / lightest * (abut_is_mapped(state) ? (double)state->count : 1);
}

double bond_stiffness(const abut_bond *bond)
{
    const abut_touch *touch = bond->touch;
    const double depth = abut_max(abut_bond_depth(bond), 1e-9 * (touch->a->typical_size + touch->b->typical_size));
    const abut_contact_motion at_rest = {depth, .step = abut_scene_dt(touch->response->scene)};
    return abut_bond_evaluate(bond, at_rest).normal_stiffness / bond->share;
}

double bond_inverse_mass(const abut_bond *bond)
{
    return abut_anchor_inverse_mass(&bond->a, bond->contact->normal) +
           abut_anchor_inverse_mass(&bond->b, bond->contact->normal);
}

abut_rates abut_system_rates(abut_system *system, double length, double slow)
{
    bool any = system->springs.count > 0 || system->penalties.count > 0;
    abut_rates rates = {0};
    for (size_t s = 0; s < system->roots.count + system->mapped.count; s++) {
        const abut_state *state =
            s < system->roots.count ? system->roots.at[s] : system->mapped.at[s - system->roots.count];
        any |= state->solver.forces.count > 0;
        rates.square_frequency = abut_max(rates.square_frequency, dormant_square(state));
    }
    for (const abut_penalty *penalty = system->penalties.at; penalty < system->penalties.at + system->penalties.count;
         penalty++)
        rates.square_frequency =
            abut_max(rates.square_frequency, bond_stiffness(penalty->bond) * bond_inverse_mass(penalty->bond));
    if (any) {
        const size_t mark = abut_scratch_mark();
        rates.square_frequency += spectral_radius(system, length, true, slow * slow);
        rates.damping = spectral_radius(system, length, false, slow);
        abut_scratch_release(mark);
    }
    return rates;
}
