#include "plugin/context.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 4096 };

typedef struct creation {
    abut_context *context;
    const abut_settings *settings;
} creation;

const char *abut_version(void)
{
    return PACKAGE_VERSION;
}

/* Unless told otherwise, ranks on one machine share its cores. */
static void join(abut_context *context, bool threads_chosen)
{
    const uint32_t beside = team_join(context), share = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) / beside;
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
    const creation *work = data;
    folders_gather(work->context, work->settings);
    if (work->settings->team)
        join(work->context, work->settings->threads > 0 || getenv("OMP_NUM_THREADS"));
    registry_add(work->context, &core_plugin, core_plugin.name, NULL);
    modules_load(work->context);
    if (work->settings->checkpoints)
        load_store(work->context);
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
    abut_context *made = malloc(sizeof *made);
    if (!made) {
        abut_log(&start, ABUT_ERROR, NULL, 0, "out of memory");
        return ABUT_ERR_MEMORY;
    }
    *made = start;
    made->heap.context = made;
    made->heap.workers = 1;

    creation work = {made, settings};
    abut_status status = heap_call(&made->heap, fill_context, &work);
    if (status == ABUT_OK && made->failed)
        status = ABUT_ERR_INPUT;
    if (status == ABUT_OK) {
        *context = made;
    } else {
        abut_context_leave(made, 1);
        abut_context_free(made);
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

uint32_t abut_context_threads(const abut_context *context)
{
    return context->threads;
}

void abut_log(const abut_context *context, abut_severity severity, const char *file, size_t line, const char *format,
              ...)
{
    char text[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const abut_message message = {severity, file, line, text};
    if ((!context->team || team_lets_pass(context->team, &message)) && context->log)
        context->log(context->user, &message);
}

void abut_print_message(void *user, const abut_message *message)
{
    static const char *const words[] = {[ABUT_NOTE] = "note", [ABUT_WARNING] = "warning", [ABUT_ERROR] = "error"};
    FILE *file = user ? user : stderr;
    if (message->file && message->line > 0)
        fprintf(file, "%s:%zu: %s: %s\n", message->file, message->line, words[message->severity], message->text);
    else
        fprintf(file, "%s: %s: %s\n", message->file ? message->file : "abut", words[message->severity], message->text);
}
