/* What the benchmarks in C share: a context, a clock and the quick mode. */
#pragma once

#include <abut/abut.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Warnings are left out: a scene that is made to time one stage lacks the others on purpose. */
static inline void log_error(void *user, const abut_message *message)
{
    (void)user;
    if (message->severity == ABUT_ERROR)
        fprintf(stderr, "%s\n", message->text);
}

static inline abut_context *one_thread(void)
{
    abut_context *context = NULL;
    if (abut_context_create(&(abut_settings){.threads = 1, .log = log_error}, &context) != ABUT_OK)
        exit(EXIT_FAILURE);
    return context;
}

/* Processor time, which leaves out the time that others take on a shared machine. */
static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A count, as BENCH_SCALE shrinks it. It never grows, since arrays are sized for the whole. */
static inline size_t scaled(size_t count)
{
    const char *given = getenv("BENCH_SCALE");
    const double scale = given ? strtod(given, NULL) : 1;
    return scale > 0 && scale < 1 ? (size_t)ceil(scale * (double)count) : count;
}
