/* Creates and frees a context: finds the folders, joins the MPI ranks and loads the plugins. */
#include "scene/plugins/registry.h"

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct creation {
    abut_context *context;
    const abut_settings *settings;
} creation;

/* Sets the context's communicator, unless that fails, and returns the number of ranks on this machine. */
static uint32_t team_join(abut_context *context)
{
    const bool found = modules_load_named(context, "team/mpi.so");
    const abut_type_info *info = registry_first(context, ABUT_COMMUNICATOR_ID, 0);
    if (!found)
        abut_log(context, ABUT_ERROR, NULL, 0,
                 "this Abut was built without MPI, so each process would run the whole scene; build it with "
                 "./bootstrap --mpi, run one process, or set ABUT_MPI=0");
    context->failed |= !info;
    if (!info)
        return 1;
    team *comm = ABUT_NEW(team, 1);
    uint32_t local_ranks = 1;
    comm->context = context;
    comm->functions = info->type->functions;
    comm->self = abut_alloc(1, info->type->self_size);
    comm->functions->join(comm->self, &comm->rank, &comm->ranks, &local_ranks);
    if (comm->ranks == 0) {
        abut_log(context, ABUT_ERROR, NULL, 0, "MPI has ended in this process; make the context before MPI_Finalize");
        context->failed = true;
        return 1;
    }
    context->team = comm;
    return local_ranks;
}

/* Unless told otherwise, ranks on one machine share its cores. */
static void join(abut_context *context, bool threads_chosen)
{
    const uint32_t local_ranks = team_join(context), share = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) / local_ranks;
    if (!threads_chosen && share < context->threads)
        context->threads = share > 0 ? share : 1;
}

static void load_store(abut_context *context)
{
    context->checkpoints = true;
    if (modules_load_named(context, "store/hdf5.so"))
        return;
    abut_log(context, ABUT_ERROR, NULL, 0,
             "this Abut was built without HDF5, so it has no checkpoints; install libhdf5-dev and build it again");
    context->failed = true;
}

static void fill_context(void *data)
{
    const creation *args = data;
    args->context->registry = ABUT_NEW(struct registry, 1);
    folders_gather(args->context, args->settings);
    if (args->settings->team)
        join(args->context, args->settings->threads > 0 || getenv("OMP_NUM_THREADS"));
    registry_add(args->context, &core_plugin, core_plugin.name, NULL);
    for (const abut_plugin *const *plugin = args->settings->plugins; plugin && *plugin; plugin++)
        registry_add(args->context, *plugin, (*plugin)->name ? (*plugin)->name : "host", NULL);
    modules_load(args->context);
    if (args->settings->checkpoints)
        load_store(args->context);
    scratch_trim();
}

abut_status abut_context_create(const abut_settings *settings, abut_context **context)
{
    *context = NULL;
    const uint32_t threads = settings->threads ? settings->threads : (uint32_t)omp_get_max_threads();
    parallel_survive_forks();
    const abut_context start = {.log = settings->log,
                                .may_allocate = settings->may_allocate,
                                .user = settings->user,
                                .threads = threads < ABUT_MAX_THREADS ? threads : ABUT_MAX_THREADS};
    abut_context *created = malloc(sizeof *created);
    if (!created) {
        abut_log(&start, ABUT_ERROR, NULL, 0, "out of memory");
        return ABUT_ERR_MEMORY;
    }
    *created = start;
    created->heap.context = created;
    created->heap.workers = 1;

    creation args = {created, settings};
    abut_status status = heap_call(&created->heap, fill_context, &args);
    if (status == ABUT_OK && created->failed)
        status = ABUT_ERR_INPUT;
    if (status == ABUT_OK) {
        *context = created;
    } else {
        abut_context_leave(created, 1);
        abut_context_free(created);
    }
    return status;
}

void abut_context_free(abut_context *context)
{
    if (!context)
        return;
    abut_context_leave(context, context->team && context->team->erred);
    heap_release(&context->heap);
    free(context);
}
