/* Heaps, which own all that a context, a scene or a call allocates, and the guard under which Abut's code runs. */
#pragma once

#include <abut/runtime.h>

#include <assert.h>
#include <setjmp.h>
#include <stdatomic.h>

enum { CACHE_LINE = 64, STACK_CHUNKS = 40 };

/* One worker's scratch memory. A mark counts bytes through the chunks as if they lay end to end. */
typedef struct scratch_stack {
    _Alignas(CACHE_LINE) size_t top;
    uint32_t current, count;
    struct {
        char *bytes;
        size_t begin, end;
    } chunks[STACK_CHUNKS];
    size_t usual; /* bytes: the minimum size of the first chunk */
} scratch_stack;

/* Blocks that are freed together. Each node of a scene has its own, so that removing the node gives its memory back. */
typedef struct arena {
    struct block *blocks;
    struct arena *next, **back; /* in its heap's list */
    bool has_deferred, doomed;
} arena;

typedef struct heap {
    const abut_context *context; /* for messages; NULL for a draft */
    uint32_t workers;
    double serial_until; /* by abut_clock: until then parallel loops run on one thread */
    atomic_bool busy;    /* a spin lock for the heap's lists */
    arena *own;          /* lasts as long as the heap; made by the first call */
    arena *others;       /* a list of the arenas from arena_make */
    struct deferred *deferred;
    scratch_stack *stacks; /* one for each worker; made by the first call */
} heap;

/* The calling thread's current call into Abut. It lies on that call's stack, so nothing outlasts the call. */
typedef struct frame {
    heap *heap;
    arena *arena; /* the arena that new blocks join */
    jmp_buf escape;
    uint32_t worker;
    bool given_up;
    bool shared; /* inside a loop that runs on several workers */
} frame;

extern _Thread_local frame *current_frame;

/* Runs body with this heap and the C locale. Fails with a message if memory runs out, and without one after
 * heap_give_up. */
abut_status heap_call(heap *owner, void (*body)(void *data), void *data);
/* Abandons the call, for a cause that has been reported. [outside parallel loops] */
void heap_abort(void) __attribute__((noreturn));
/* Transfers a block, which may be NULL, from one heap to another. */
void heap_hand_over(heap *from, heap *to, void *memory);

arena *arena_make(void);
/* Makes new blocks join this arena, or with NULL the heap's own. Returns the one that they joined before. A block that
 * grows stays in the arena that it is in. */
arena *arena_enter(arena *next);
/* Runs what was deferred within these arenas, and frees them and their blocks. It allocates nothing. */
void arenas_release(heap *owner, arena *const *list, size_t count);
/* Runs a heap's abut_defer callbacks, and frees every block. */
void heap_release(heap *owner);
/* Gives back the scratch memory of all workers, none of which may be in use. */
void scratch_trim(void);

/* count times size; abandons the call if no allocation could be that large. */
size_t heap_bytes(size_t count, size_t size);

/* parallel.c: lets a forked child run parallel loops. It may be called any number of times. */
void parallel_survive_forks(void);
