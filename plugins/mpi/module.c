/* Starting and ending MPI, and its reductions. */
#include "ranks.h"

#include <stdlib.h>
#include <unistd.h>
#include <zoltan_comm.h>

/* The most values in one reduction, since MPI counts in ints. */
enum { MAX_REDUCE = 1 << 24 };

void ranks_require(const ranks *self, bool ok, const char *what)
{
    if (ok)
        return;
    fprintf(stderr, "abut: error: rank %d could not %s; use more ranks, or give each more memory\n", self->rank, what);
    MPI_Abort(self->comm, 1);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature */
static void max_and_sum(void *from, void *to, int *count, MPI_Datatype *type)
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

static void join(void *data, uint32_t *rank, uint32_t *count, uint32_t *local_count)
{
    ranks *self = data;
    int running = 0, ended = 0, provided = 0, local = 1;
    MPI_Initialized(&running);
    MPI_Finalized(&ended);
    *count = 0;
    if (ended)
        return;
    if (!running) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
        starter = getpid();
        atexit(end_mpi);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &self->comm);
    MPI_Comm_rank(self->comm, &self->rank);
    MPI_Comm_size(self->comm, &self->count);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(self->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &local);
    MPI_Comm_free(&machine);
    MPI_Type_contiguous(2 * ABUT_SYNC_VALUES, MPI_DOUBLE, &self->sync_type);
    MPI_Type_commit(&self->sync_type);
    MPI_Op_create(max_and_sum, true, &self->sync_op);
    self->others = ABUT_NEW(int, (size_t)self->count);
    self->sizes = ABUT_NEW(int, (size_t)self->count);
    self->headers = ABUT_NEW(abut_rank_message, (size_t)self->count);
    self->requests = ABUT_NEW(MPI_Request, 2 * (size_t)self->count);
    regions_start(self);
    *rank = (uint32_t)self->rank;
    *count = (uint32_t)self->count;
    *local_count = (uint32_t)local;
}

static void leave(void *data)
{
    ranks *self = data;
    Zoltan_Comm_Destroy(&self->plan);
    Zoltan_Destroy(&self->regions);
    MPI_Op_free(&self->sync_op);
    MPI_Type_free(&self->sync_type);
    MPI_Comm_free(&self->comm);
}

static void synchronise(void *data, double *values)
{
    const ranks *self = data;
    MPI_Allreduce(MPI_IN_PLACE, values, 1, self->sync_type, self->sync_op, self->comm);
}

static void reduce(void *data, abut_reduction how, double *values, size_t count)
{
    const ranks *self = data;
    MPI_Op op = how == ABUT_SUM ? MPI_SUM : how == ABUT_MAX ? MPI_MAX : MPI_MIN;
    for (size_t first = 0; first < count; first += MAX_REDUCE)
        MPI_Allreduce(MPI_IN_PLACE, values + first, count - first < MAX_REDUCE ? (int)(count - first) : MAX_REDUCE,
                      MPI_DOUBLE, op, self->comm);
}

static const abut_component_type communicator_type = {
    .name = "MpiTeam",
    .help = "Connects the processes of one run by MPI, and shares space among them with Zoltan",
    .interface_id = ABUT_COMMUNICATOR_ID,
    .functions =
        &(const abut_communicator){sizeof(abut_communicator), join, leave, synchronise, reduce, messages_announce,
                                   messages_deliver, messages_exchange, regions_partition, regions_rank_at},
    .self_size = sizeof(ranks),
};

ABUT_PLUGIN("mpi", ABUT_COMPONENTS(&communicator_type));
