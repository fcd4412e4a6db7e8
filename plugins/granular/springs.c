/* The longest stable step for the force fields and springs on the loop's bodies. */
#include "grains.h"

double springs_stable_step(const grains *all)
{
    abut_system *system = all->solver->system;
    const abut_rates rates = abut_system_rates(system, all->grain_size, 0);
    abut_system_force(system, ABUT_NO_GYROSCOPE, 1, all->solver->acceleration);
    abut_system_accelerate(system, all->solver->acceleration);
    const bool any = rates.square_frequency + rates.damping > 0;
    return abut_reduce_value(all->scene, ABUT_MIN,
                             any ? leapfrog_limit(rates.square_frequency, rates.damping) : HUGE_VAL);
}
