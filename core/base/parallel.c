/* Parallel loops on OpenMP's threads. Each worker starts on its own share of the ranges, so that loops over the same
 * array find it in the same caches, and then steals work from the others. */
#include "base/heap.h"

#include <abut/vec.h>

#include <locale.h>
#include <omp.h>
#include <pthread.h>
#include <time.h>

/* OpenMP waits for a worker that has no core, and on a busy machine every loop would. So after a wait of more than
 * STALL seconds, loops run on one thread for BACKOFF times as long. No result depends on which thread runs a range. */
#ifndef STALL /* a race detector wants every loop shared, however slow */
#define STALL 1e-3
#endif
#define BACKOFF 20
#define MAX_SERIAL_TIME 0.5

typedef struct share {
    _Alignas(CACHE_LINE) atomic_size_t next;
    size_t end;
    double began, ended; /* when its worker started and finished; both 0 if that ran no range */
} share;

typedef struct loop {
    heap *heap;
    arena *arena;
    size_t count, grain;
    abut_task *task;
    void *data;
    share *shares;
    uint32_t share_count;
    locale_t locale; /* the caller's, which OpenMP's threads do not inherit */
    atomic_bool abandoned;
} loop;

static void run_range(const loop *job, size_t range)
{
    const size_t begin = range * job->grain, mark = abut_scratch_mark();
    job->task(job->data, begin, job->count - begin > job->grain ? begin + job->grain : job->count);
    abut_scratch_release(mark);
}

static void run_shares(loop *job, frame *guard)
{
    if (setjmp(guard->escape)) {
        job->abandoned = true;
        return;
    }
    const double began = abut_clock();
    bool idle = true;
    for (uint32_t k = 0; k < job->share_count; k++) {
        share *part = &job->shares[(guard->worker + k) % job->share_count];
        for (size_t range = 0; (range = atomic_fetch_add_explicit(&part->next, 1, memory_order_relaxed)) < part->end;
             idle = false)
            run_range(job, range);
    }
    job->shares[guard->worker].began = idle ? 0 : began;
    job->shares[guard->worker].ended = idle ? 0 : abut_clock();
}

static void note_stall(const loop *job, double start)
{
    const double end = abut_clock();
    double first = end, last = start;
    for (const share *part = job->shares; part < job->shares + job->share_count; part++) {
        first = part->began > 0 && part->began < first ? part->began : first;
        last = part->ended > last ? part->ended : last;
    }
    const double stall = (end - start) - (last - first);
    if (stall > STALL)
        job->heap->serial_until = end + abut_min(BACKOFF * stall, MAX_SERIAL_TIME);
}

static void join_loop(loop *job)
{
    frame *outer = current_frame;
    frame guard = {.heap = job->heap, .arena = job->arena, .worker = (uint32_t)omp_get_thread_num(), .shared = true};
    current_frame = &guard;
    const locale_t previous = uselocale(job->locale);
    run_shares(job, &guard);
    uselocale(previous);
    current_frame = outer;
}

void abut_parallel_for(size_t count, size_t grain, abut_task *task, void *data)
{
    const frame *outer = current_frame;
    loop job = {.heap = outer->heap, .arena = outer->arena, .count = count, .grain = grain, .task = task, .data = data};
    const size_t ranges = (count + grain - 1) / grain;
    const uint32_t workers = job.heap->workers;
    const bool could_share = ranges > 1 && workers > 1 && !outer->shared;
    const double start = could_share ? abut_clock() : 0;
    if (!could_share || start < job.heap->serial_until) {
        for (size_t range = 0; range < ranges; range++)
            run_range(&job, range);
        return;
    }

    const size_t mark = abut_scratch_mark();
    job.locale = uselocale((locale_t)0);
    job.share_count = workers;
    job.shares = ABUT_SCRATCH(share, workers);
    for (uint32_t k = 0; k < workers; k++) {
        job.shares[k].began = job.shares[k].ended = 0;
        atomic_init(&job.shares[k].next, (ranges * k + workers - 1) / workers);
        job.shares[k].end = (ranges * (k + 1) + workers - 1) / workers;
    }
    /* Always ask for all the workers: OpenMP may end and restart threads when their number changes. */
#pragma omp parallel num_threads((int)workers) default(none) shared(job)
    join_loop(&job);
    if (job.abandoned)
        abut_out_of_memory();
    note_stall(&job, start);
    abut_scratch_release(mark);
}

typedef struct summation {
    abut_sum_task *task;
    void *data;
    size_t grain;
    double *parts;
} summation;

static void sum_range(void *data, size_t begin, size_t end)
{
    const summation *sum = data;
    sum->parts[begin / sum->grain] = sum->task(sum->data, begin, end);
}

double abut_parallel_sum(size_t count, size_t grain, abut_sum_task *task, void *data)
{
    const size_t ranges = (count + grain - 1) / grain, mark = abut_scratch_mark();
    double total = 0;
    if (ranges == 1) {
        total = task(data, 0, count);
    } else {
        summation sum = {task, data, grain, ABUT_SCRATCH(double, ranges)};
        abut_parallel_for(count, grain, sum_range, &sum);
        for (size_t range = 0; range < ranges; range++)
            total += sum.parts[range];
    }
    abut_scratch_release(mark);
    return total;
}

/* A child has none of its parent's threads, and GNU OpenMP would wait for them for ever. So they end before a fork, and
 * both processes start new ones at their next loop. */
static void end_threads(void)
{
    omp_pause_resource(omp_pause_soft, omp_get_initial_device());
}

static void watch_forks(void)
{
    pthread_atfork(end_threads, NULL, NULL);
}

void parallel_survive_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
}

uint32_t abut_worker(void)
{
    return current_frame->worker;
}

uint32_t abut_workers(void)
{
    return current_frame->heap->workers;
}

double abut_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
