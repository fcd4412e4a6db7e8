/* Memory and threads, for code that Abut has called: a plugin's functions, or the body of abut_call.
 *
 * Allocation never returns NULL. When memory runs out, the whole call from the host is abandoned by longjmp and
 * returns ABUT_ERR_MEMORY. So a plugin checks no allocation and needs to free none, and it gives whatever it holds
 * from other libraries to abut_defer. [any worker] */
#pragma once

#include <abut/base.h>

#include <stdarg.h>
#include <string.h>

/* Allocates zeroed memory that lasts until abut_free or the end of the scene. Every block is followed by eight readable
 * bytes, so a vector load of the last abut_vec3 is safe. [any worker] */
ABUT_API void *abut_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* Frees a block from abut_alloc. Accepts NULL. */
ABUT_API void abut_free(void *block);
#define ABUT_NEW(type, count) ((type *)abut_alloc((count), sizeof(type))) /* abut_alloc for `count` of a type */

/* Copies an array into a block from abut_alloc. */
static inline void *abut_copy(const void *from, size_t count, size_t size)
{
    void *copy = abut_alloc(count, size);
    return count > 0 ? memcpy(copy, from, count * size) : copy;
}
/* Formats as printf does, into a block from abut_alloc. */
ABUT_API char *abut_format(const char *format, ...) ABUT_PRINTF(1, 2) __attribute__((returns_nonnull));
/* As abut_format, with a va_list. */
ABUT_API char *abut_format_list(const char *format, va_list arguments) ABUT_PRINTF(1, 0)
    __attribute__((returns_nonnull));

/* The type of a dynamic array; all zero is an empty one. Growth moves `at`, and new capacity is zeroed. */
#define ABUT_ARRAY(type) \
    struct { \
        type *at; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count, capacity; \
    }
/* Grows an ABUT_ARRAY's capacity to at least `wanted`. */
#define ABUT_RESERVE(array, wanted) \
    ((wanted) > (array).capacity || !(array).at \
         ? (void)((array).at = (__typeof__((array).at))abut_grow((array).at, &(array).capacity, (wanted), \
                                                                 sizeof(__typeof__(*(array).at)))) \
         : (void)0)
/* Sets an ABUT_ARRAY's count, and grows it if need be. */
#define ABUT_RESIZE(array, wanted) (ABUT_RESERVE(array, wanted), (void)((array).count = (wanted)))
/* Appends a value to an ABUT_ARRAY. */
#define ABUT_PUSH(array, ...) \
    (ABUT_RESERVE(array, (array).count + 1), (array).at[(array).count] = (__VA_ARGS__), (void)(array).count++)
/* Reallocates a block for at least `wanted` items, and updates *capacity. ABUT_RESERVE calls it. */
ABUT_API void *abut_grow(void *block, size_t *capacity, size_t wanted, size_t size) __attribute__((returns_nonnull));

/* Allocates scratch memory from the calling worker's stack, aligned to 64 bytes, which costs nothing once warm. It
 * lasts until the parallel task, the component's init or the step in which it was taken ends, or until
 * abut_scratch_release to an earlier mark. */
ABUT_API void *abut_scratch(size_t count, size_t size) __attribute__((returns_nonnull));
/* As abut_scratch, but zeroed. */
ABUT_API void *abut_scratch_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
/* The present top of the calling worker's scratch stack. */
ABUT_API size_t abut_scratch_mark(void);
/* Releases the scratch memory that the calling worker has taken since abut_scratch_mark gave `mark`. */
ABUT_API void abut_scratch_release(size_t mark);
#define ABUT_SCRATCH(type, count) ((type *)abut_scratch((count), sizeof(type)))               /* typed abut_scratch */
#define ABUT_SCRATCH_ZEROED(type, count) ((type *)abut_scratch_zeroed((count), sizeof(type))) /* the same, zeroed */

/* Calls release(data) when the scene ends, the latest first. */
ABUT_API void abut_defer(void (*release)(void *data), void *data);

/* Abandons the call as a failed allocation does, for when another library has run out of memory. */
ABUT_API void abut_out_of_memory(void) __attribute__((noreturn));

/* The body of a parallel loop, for the items from `begin` up to `end`. */
typedef void abut_task(void *data, size_t begin, size_t end);
/* Calls task on [0, grain), [grain, 2 grain) and so on up to count, from all workers, and waits. The ranges never
 * depend on the number of threads, so neither does a result that is combined in their order. A loop nested in a task of
 * a parallel loop runs on that task's worker alone. */
ABUT_API void abut_parallel_for(size_t count, size_t grain, abut_task *task, void *data);

/* A grain size for `count` items that cost `work` in all, so that each task costs about `enough`. */
static inline size_t abut_grain(size_t count, size_t work, size_t enough)
{
    return work > enough ? count / (work / enough) + (count < work / enough) : count + 1;
}

/* The body of a parallel sum, which returns the sum over the items from `begin` up to `end`. */
typedef double abut_sum_task(void *data, size_t begin, size_t end);
/* As abut_parallel_for, and adds up what the tasks return, in the order of their ranges. */
ABUT_API double abut_parallel_sum(size_t count, size_t grain, abut_sum_task *task, void *data);

/* The calling worker's index, below abut_workers(), for buffers that workers must not share. */
ABUT_API uint32_t abut_worker(void);
/* The number of workers that a parallel loop may use. */
ABUT_API uint32_t abut_workers(void);

/* Seconds on a monotonic clock. [any thread] */
ABUT_API double abut_clock(void);

/* Lets a host use these services, and the toolkit that rests on them, with no scene. Whatever body allocates is freed
 * when it returns. [any thread] */
ABUT_API abut_status abut_call(const abut_context *context, void (*body)(void *data), void *data);
