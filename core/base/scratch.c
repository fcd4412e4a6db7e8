/* Scratch memory: a stack allocator for each worker. */
#include "base/heap.h"

#include <string.h>

/* The address sanitizer cannot see the ends of blocks within a chunk unless it is told. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define POISON(bytes, count) ASAN_POISON_MEMORY_REGION(bytes, count)
#define UNPOISON(bytes, count) ASAN_UNPOISON_MEMORY_REGION(bytes, count)
#else
#define POISON(bytes, count) ((void)(bytes), (void)(count))
#define UNPOISON(bytes, count) ((void)(bytes), (void)(count))
#endif

enum { FIRST_CHUNK = 1 << 16, READABLE_TAIL = 8 };

static scratch_stack *worker_stack(void)
{
    return &current_frame->heap->stacks[current_frame->worker];
}

static void add_chunk(scratch_stack *stack, size_t bytes)
{
    if (stack->count == STACK_CHUNKS)
        abut_out_of_memory();
    const size_t begin = stack->count ? stack->chunks[stack->count - 1].end : 0;
    size_t size = begin > FIRST_CHUNK ? begin : FIRST_CHUNK;
    size = bytes > size ? bytes : size;
    size = stack->count == 0 && stack->usual > size ? stack->usual : size;
    arena *before = arena_enter(NULL);
    stack->chunks[stack->count].bytes = abut_alloc(size, 1);
    arena_enter(before);
    stack->chunks[stack->count].begin = begin;
    stack->chunks[stack->count].end = begin + size;
    POISON(stack->chunks[stack->count].bytes, size);
    stack->count++;
}

static void drop_chunks(scratch_stack *stack, size_t usual)
{
    while (stack->count > 0)
        abut_free(stack->chunks[--stack->count].bytes);
    stack->top = 0;
    stack->current = 0;
    stack->usual = usual;
}

void *abut_scratch(size_t count, size_t size)
{
    scratch_stack *stack = worker_stack();
    const size_t used = heap_bytes(count, size) + READABLE_TAIL;
    const size_t bytes = (used + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    for (;;) {
        if (stack->current == stack->count)
            add_chunk(stack, bytes);
        if (stack->top + bytes <= stack->chunks[stack->current].end)
            break;
        stack->top = stack->chunks[stack->current++].end;
    }
    char *memory = stack->chunks[stack->current].bytes + (stack->top - stack->chunks[stack->current].begin);
    stack->top += bytes;
    UNPOISON(memory, used);
    return memory;
}

void *abut_scratch_zeroed(size_t count, size_t size)
{
    return memset(abut_scratch(count, size), 0, count * size + READABLE_TAIL);
}

size_t abut_scratch_mark(void)
{
    return worker_stack()->top;
}

void abut_scratch_release(size_t mark)
{
    scratch_stack *stack = worker_stack();
    while (stack->top > mark) {
        const size_t begin = stack->chunks[stack->current].begin;
        const size_t from = mark > begin ? mark : begin;
        POISON(stack->chunks[stack->current].bytes + (from - begin), stack->top - from);
        stack->top = from;
        if (from > mark)
            stack->current--;
    }
    /* One chunk replaces several, so that the stages of a step use the same pages, whatever sizes they ask for. */
    if (stack->top == 0 && stack->count > 1)
        drop_chunks(stack, stack->chunks[stack->count - 1].end);
}

void scratch_trim(void)
{
    const heap *owner = current_frame->heap;
    for (uint32_t worker = 0; worker < owner->workers; worker++)
        drop_chunks(&owner->stacks[worker], 0);
}
