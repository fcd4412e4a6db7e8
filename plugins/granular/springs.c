/* The longest stable step for the force fields and springs on the loop's bodies. */
#include "grains.h"

double springs_stable_step(const grains *dem)
{
    abut_system *system = dem->solver->system;
    const abut_rates rates = abut_system_rates(system, dem->grain_size, 0);
    abut_system_force(system, ABUT_NO_GYROSCOPE, 1, dem->solver->acceleration);
    abut_system_accelerate(system, dem->solver->acceleration);
    const bool any = rates.square_frequency + rates.damping > 0;
    return abut_reduce_value(dem->scene, ABUT_MIN,
                             any ? leapfrog_limit(rates.square_frequency, rates.damping) : HUGE_VAL);
}
