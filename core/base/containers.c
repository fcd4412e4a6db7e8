/* Sorting by key, and disjoint sets. */
#include <abut/containers.h>

enum { INSERTION_BELOW = 48, MAX_DIGIT_BITS = 13 };

static void insertion_sort(abut_keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const abut_keyed item = items[i];
        size_t k = i;
        for (; k > 0 && items[k - 1].key > item.key; k--)
            items[k] = items[k - 1];
        items[k] = item;
    }
}

/* One counting-sort pass, on the digit of `bits` bits at `shift`. */
static void radix_pass(const abut_keyed *from, abut_keyed *to, size_t count, uint32_t shift, uint32_t bits)
{
    uint32_t next[1U << MAX_DIGIT_BITS];
    const size_t digits = (size_t)1 << bits;
    memset(next, 0, digits * sizeof next[0]);
    for (size_t i = 0; i < count; i++)
        next[from[i].key >> shift & (digits - 1)]++;
    for (uint32_t digit = 0, total = 0; digit < digits; digit++) {
        const uint32_t here = next[digit];
        next[digit] = total;
        total += here;
    }
    for (size_t i = 0; i < count; i++)
        to[next[from[i].key >> shift & (digits - 1)]++] = from[i];
}

/* An LSD radix sort, which skips the bits that all keys share. */
void abut_sort(abut_keyed *items, size_t count)
{
    if (count < INSERTION_BELOW) {
        insertion_sort(items, count);
        return;
    }
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;

    const size_t mark = abut_scratch_mark();
    const uint32_t widest = count < 512 ? 7 : count < 2048 ? 9 : count < 6144 ? 11 : MAX_DIGIT_BITS;
    const uint32_t width = (uint32_t)__builtin_popcountll(varying), passes = (width + widest - 1) / widest;
    const uint32_t bits = width == 64 - (uint32_t)(__builtin_clzll(varying) + __builtin_ctzll(varying))
                              ? (width + passes - 1) / passes
                              : widest;
    abut_keyed *from = items, *to = ABUT_SCRATCH(abut_keyed, count);
    while (varying) {
        const uint32_t shift = (uint32_t)__builtin_ctzll(varying);
        radix_pass(from, to, count, shift, bits);
        varying &= ~((((uint64_t)1 << bits) - 1) << shift);
        abut_keyed *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    abut_scratch_release(mark);
}
