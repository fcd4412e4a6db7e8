/* Detects an MPI launcher from its environment variables, without loading MPI. */
#include "cli.h"

#include <stdlib.h>

static uint32_t variable(const char *name)
{
    const char *text = getenv(name);
    int64_t value = 0;
    return text && abut_word_integer(abut_word_of(text), &value) && value > 0 ? (uint32_t)value : 0;
}

launch launch_find(void)
{
    /* The rank and size variables of Open MPI, MPICH and its derivatives, MVAPICH, and Slurm's srun. */
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    const bool wanted = !getenv("ABUT_MPI") || variable("ABUT_MPI") > 0;
    for (size_t k = 0; k < ABUT_COUNT(names) && wanted; k++)
        if (variable(names[k][1]) > 0)
            return (launch){variable(names[k][1]), variable(names[k][0]) > 0};
    return (launch){0};
}
