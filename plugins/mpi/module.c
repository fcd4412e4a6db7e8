/* Starting and ending MPI, and its reductions. */
#include "ranks.h"

#include <stdlib.h>
#include <unistd.h>
#include <zoltan_comm.h>

/* MPI counts in ints. */
enum { LONGEST_FOLD = 1 << 24 };

void ranks_need(const ranks *self, bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "abut: error: rank %d could not %s; use more ranks, or give each more memory\n", self->rank, what);
    MPI_Abort(self->all, 1);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature */
static void answer_roll(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)type;
    const double *given = from;
    double *sum = to;
    for (int k = 0; k < 2 * ABUT_SYNC_VALUES * *count; k++)
        sum[k] = k / ABUT_SYNC_VALUES % 2 ? sum[k] + given[k] : fmax(sum[k], given[k]);
}

static pid_t starter; /* the process in which Abut has started MPI, or 0 */

/* MPI can start only once in a process, and a later context or the host may need it. So it runs until the exit. */
static void end_mpi(void)
{
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended && getpid() == starter)
        MPI_Finalize();
}

static void join(void *data, uint32_t *rank, uint32_t *count, uint32_t *beside)
{
    ranks *self = data;
    int running = 0, ended = 0, granted = 0, near = 1;
    MPI_Initialized(&running);
    MPI_Finalized(&ended);
    *count = 0;
    if (ended)
        return;
    if (!running) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
        starter = getpid();
        atexit(end_mpi);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &self->all);
    MPI_Comm_rank(self->all, &self->rank);
    MPI_Comm_size(self->all, &self->count);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(self->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &near);
    MPI_Comm_free(&machine);
    MPI_Type_contiguous(2 * ABUT_SYNC_VALUES, MPI_DOUBLE, &self->roll);
    MPI_Type_commit(&self->roll);
    MPI_Op_create(answer_roll, true, &self->answer);
    self->others = ABUT_NEW(int, (size_t)self->count);
    self->sizes = ABUT_NEW(int, (size_t)self->count);
    self->heads = ABUT_NEW(abut_rank_message, (size_t)self->count);
    self->requests = ABUT_NEW(MPI_Request, 2 * (size_t)self->count);
    regions_start(self);
    *rank = (uint32_t)self->rank;
    *count = (uint32_t)self->count;
    *beside = (uint32_t)near;
}

static void leave(void *data)
{
    ranks *self = data;
    Zoltan_Comm_Destroy(&self->plan);
    Zoltan_Destroy(&self->regions);
    MPI_Op_free(&self->answer);
    MPI_Type_free(&self->roll);
    MPI_Comm_free(&self->all);
}

static void meet(void *data, double *values)
{
    const ranks *self = data;
    MPI_Allreduce(MPI_IN_PLACE, values, 1, self->roll, self->answer, self->all);
}

static void fold(void *data, abut_reduction how, double *values, size_t count)
{
    const ranks *self = data;
    for (size_t first = 0; first < count; first += LONGEST_FOLD)
        MPI_Allreduce(MPI_IN_PLACE, values + first, count - first < LONGEST_FOLD ? (int)(count - first) : LONGEST_FOLD,
                      MPI_DOUBLE,
                      how == ABUT_SUM   ? MPI_SUM
                      : how == ABUT_MAX ? MPI_MAX
                                        : MPI_MIN,
                      self->all);
}

static const abut_component_type team_type = {
    .name = "MpiTeam",
    .help = "Connects the processes of one run by MPI, and shares space among them with Zoltan",
    .interface_id = ABUT_COMMUNICATOR_ID,
    .functions = &(const abut_communicator){sizeof(abut_communicator), join, leave, meet, fold, letters_announce,
                                            letters_deliver, letters_swap, regions_cut, regions_rank_at},
    .self_size = sizeof(ranks),
};

ABUT_PLUGIN("mpi", ABUT_COMPONENTS(&team_type));
