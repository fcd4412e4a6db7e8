/* Allocation from arenas, and the guarded call that unwinds by longjmp when memory runs out. */
#include "base/heap.h"

#include "base/context.h"

#include <locale.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* The header of an allocation, just before the bytes that the caller gets. */
typedef struct block {
    struct block *next, **back;
    void *allocation;
    size_t bytes;
} block;

typedef struct deferred {
    struct deferred *next;
    void (*release)(void *data);
    void *data;
    const arena *within;
} deferred;

enum { READABLE_TAIL = 8, ALIGNED_FROM = 1024, HUGE_PAGE = 1 << 21, HUGE_FROM = 4 * HUGE_PAGE };

_Thread_local frame *current_frame;

static void lock(heap *owner)
{
    while (atomic_exchange_explicit(&owner->busy, true, memory_order_acquire))
        sched_yield();
}

static void unlock(heap *owner)
{
    atomic_store_explicit(&owner->busy, false, memory_order_release);
}

/* Puts the block into a list at this link. */
static void link_block(heap *owner, block **link, block *header)
{
    lock(owner);
    header->back = link;
    header->next = *link;
    if (header->next)
        header->next->back = &header->next;
    *link = header;
    unlock(owner);
}

static void unlink_block(heap *owner, const block *header)
{
    lock(owner);
    *header->back = header->next;
    if (header->next)
        header->next->back = header->back;
    unlock(owner);
}

void abut_out_of_memory(void)
{
    longjmp(current_frame->escape, 1);
}

void heap_abort(void)
{
    current_frame->given_up = true;
    longjmp(current_frame->escape, 1);
}

size_t heap_bytes(size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 4)
        abut_out_of_memory();
    return bytes;
}

/* Large arrays would otherwise cause many TLB misses. If the kernel refuses, only speed is lost. */
static void ask_for_huge_pages(char *memory, size_t bytes)
{
    const size_t before = -(uintptr_t)memory % HUGE_PAGE;
    madvise(memory + before, (bytes - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static void *allocate(size_t count, size_t size, block **link)
{
    const size_t bytes = heap_bytes(count, size);
    const size_t alignment = size % CACHE_LINE == 0 || bytes >= ALIGNED_FROM ? CACHE_LINE : _Alignof(max_align_t);
    heap *owner = current_frame->heap;
    if (owner->context && owner->context->may_allocate && !owner->context->may_allocate(owner->context->user, bytes))
        abut_out_of_memory();
    char *allocation = calloc(1, sizeof(block) + (alignment - _Alignof(max_align_t)) + bytes + READABLE_TAIL);
    if (!allocation)
        abut_out_of_memory();
    if (bytes >= HUGE_FROM)
        ask_for_huge_pages(allocation, bytes);

    const size_t padding = -((uintptr_t)allocation + sizeof(block)) % alignment;
    block *header = (block *)(void *)(allocation + padding);
    *header = (block){.allocation = allocation, .bytes = bytes};
    link_block(owner, link, header);
    return header + 1;
}

void *abut_alloc(size_t count, size_t size)
{
    return allocate(count, size, &current_frame->arena->blocks);
}

void abut_free(void *memory)
{
    if (!memory)
        return;
    const block *header = (block *)memory - 1;
    unlink_block(current_frame->heap, header);
    free(header->allocation);
}

void heap_hand_over(heap *from, heap *to, void *memory)
{
    if (!memory)
        return;
    unlink_block(from, (block *)memory - 1);
    link_block(to, &to->own->blocks, (block *)memory - 1);
}

void *abut_grow(void *memory, size_t *capacity, size_t wanted, size_t size)
{
    const size_t usual = *capacity + *capacity / 2 + 2;
    const size_t count = wanted > usual ? wanted : usual;
    void *grown = memory ? allocate(count, size, &((block *)memory - 1)->next) : abut_alloc(count, size);
    if (memory)
        memcpy(grown, memory, *capacity * size);
    abut_free(memory);
    *capacity = count;
    return grown;
}

char *abut_format_list(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0)
        abut_out_of_memory();
    char *text = abut_alloc((size_t)length + 1, 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *abut_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = abut_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void abut_defer(void (*release)(void *data), void *data)
{
    deferred *entry = malloc(sizeof *entry);
    if (!entry) {
        release(data);
        abut_out_of_memory();
    }
    heap *owner = current_frame->heap;
    lock(owner);
    *entry = (deferred){owner->deferred, release, data, current_frame->arena};
    current_frame->arena->has_deferred = true;
    owner->deferred = entry;
    unlock(owner);
}

arena *arena_make(void)
{
    heap *owner = current_frame->heap;
    arena *fresh = malloc(sizeof *fresh);
    if (!fresh)
        abut_out_of_memory();
    *fresh = (arena){.next = owner->others, .back = &owner->others};
    if (fresh->next)
        fresh->next->back = &fresh->next;
    owner->others = fresh;
    return fresh;
}

arena *arena_enter(arena *next)
{
    arena *before = current_frame->arena;
    current_frame->arena = next ? next : current_frame->heap->own;
    return before;
}

/* Runs the abut_defer callbacks of the doomed arenas, or all of them. */
static void run_deferred(heap *owner, bool all)
{
    for (deferred **link = &owner->deferred; *link;) {
        deferred *entry = *link;
        if (!all && !entry->within->doomed) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        entry->release(entry->data);
        free(entry);
    }
}

static void arena_free(arena *gone)
{
    while (gone && gone->blocks) {
        const block *header = gone->blocks;
        gone->blocks = header->next;
        free(header->allocation);
    }
    free(gone);
}

void arenas_release(heap *owner, arena *const *list, size_t count)
{
    bool has_deferred = false;
    for (size_t k = 0; k < count; k++) {
        list[k]->doomed = true;
        has_deferred |= list[k]->has_deferred;
    }
    if (has_deferred)
        run_deferred(owner, false);
    for (size_t k = 0; k < count; k++) {
        arena *gone = list[k];
        *gone->back = gone->next;
        if (gone->next)
            gone->next->back = gone->back;
        arena_free(gone);
    }
}

void heap_release(heap *owner)
{
    run_deferred(owner, true);
    while (owner->others) {
        arena *gone = owner->others;
        owner->others = gone->next;
        arena_free(gone);
    }
    arena_free(owner->own);
    owner->own = NULL;
    owner->stacks = NULL;
}

static bool run_guarded(frame *guard, void (*body)(void *data), void *data)
{
    if (setjmp(guard->escape))
        return false;
    if (!guard->heap->stacks)
        guard->heap->stacks = ABUT_NEW(scratch_stack, guard->heap->workers);
    const size_t mark = abut_scratch_mark();
    body(data);
    abut_scratch_release(mark);
    return true;
}

abut_status heap_call(heap *owner, void (*body)(void *data), void *data)
{
    const locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    bool done = false, given_up = false;
    if (!owner->own)
        owner->own = calloc(1, sizeof(arena));
    if (c_locale && owner->own) {
        const locale_t previous = uselocale(c_locale);
        frame *outer = current_frame;
        frame guard = {.heap = owner, .arena = owner->own};
        current_frame = &guard;
        done = run_guarded(&guard, body, data);
        given_up = guard.given_up;
        current_frame = outer;
        uselocale(previous);
    }
    if (c_locale)
        freelocale(c_locale);
    if (done || given_up)
        return done ? ABUT_OK : ABUT_ERR_RUN;
    if (owner->context)
        abut_log(owner->context, ABUT_ERROR, NULL, 0, "out of memory; use a smaller scene, or allow the process more");
    return ABUT_ERR_MEMORY;
}

abut_status abut_call(const abut_context *context, void (*body)(void *data), void *data)
{
    heap owner = {.context = context, .workers = abut_context_threads(context)};
    const abut_status status = heap_call(&owner, body, data);
    heap_release(&owner);
    return status;
}
