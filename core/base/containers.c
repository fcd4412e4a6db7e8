#include <abut/containers.h>

#include <string.h>

enum { INSERTION_BELOW = 48, MOST_DIGIT_BITS = 13 };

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

static void distribute(const abut_keyed *from, abut_keyed *to, size_t count, uint32_t shift, uint32_t bits)
{
    uint32_t next[1U << MOST_DIGIT_BITS];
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

/* A radix sort from the lowest digit, which passes over the bits that all keys share. */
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
    const uint32_t widest = count < 512 ? 7 : count < 2048 ? 9 : count < 6144 ? 11 : MOST_DIGIT_BITS;
    const uint32_t width = (uint32_t)__builtin_popcountll(varying), passes = (width + widest - 1) / widest;
    const uint32_t bits = width == 64 - (uint32_t)(__builtin_clzll(varying) + __builtin_ctzll(varying))
                              ? (width + passes - 1) / passes
                              : widest;
    abut_keyed *from = items, *to = ABUT_SCRATCH(abut_keyed, count);
    while (varying) {
        const uint32_t shift = (uint32_t)__builtin_ctzll(varying);
        distribute(from, to, count, shift, bits);
        varying &= ~((((uint64_t)1 << bits) - 1) << shift);
        abut_keyed *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    abut_scratch_release(mark);
}

/* The finaliser of Vigna's SplitMix64. */
static uint64_t scramble(uint64_t key)
{
    key = (key ^ key >> 30U) * 0xbf58476d1ce4e5b9U;
    key = (key ^ key >> 27U) * 0x94d049bb133111ebU;
    return key ^ key >> 31U;
}

/* FNV-1a. */
uint64_t abut_hash(uint64_t seed, const void *bytes, size_t size)
{
    uint64_t hash = scramble(seed) ^ 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

/* A slot is taken when `second` is not zero; `first` is its value. */
static abut_keyed *slot_for(const abut_table *table, uint64_t key)
{
    size_t at = scramble(key) & (table->capacity - 1);
    while (table->slots[at].second && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

uint32_t abut_table_get(const abut_table *table, uint64_t key)
{
    const abut_keyed *slot = table->count ? slot_for(table, key) : NULL;
    return slot && slot->second ? slot->first : ABUT_NONE;
}

uint32_t abut_table_add(abut_table *table, uint64_t key, uint32_t value)
{
    if (2 * (table->count + 1) > table->capacity) {
        const abut_table old = *table;
        const size_t capacity = old.capacity ? 2 * old.capacity : 16;
        *table = (abut_table){ABUT_NEW(abut_keyed, capacity), old.count, capacity};
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].second)
                *slot_for(table, old.slots[i].key) = old.slots[i];
        abut_free(old.slots);
    }
    abut_keyed *slot = slot_for(table, key);
    if (!slot->second) {
        *slot = (abut_keyed){key, value, 1};
        table->count++;
    }
    return slot->first;
}

void abut_table_free(abut_table *table)
{
    abut_free(table->slots);
    *table = (abut_table){0};
}

uint32_t *abut_sets_make(size_t count)
{
    uint32_t *sets = ABUT_SCRATCH(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        sets[i] = i;
    return sets;
}

abut_buckets abut_buckets_make(const uint32_t *keys, size_t count, size_t buckets)
{
    /* start[b + 1] serves as bucket b's cursor, and so ends as the start of the next. */
    const abut_buckets made = {ABUT_SCRATCH_ZEROED(uint32_t, buckets + 2), ABUT_SCRATCH(uint32_t, count)};
    for (size_t i = 0; i < count; i++)
        if (keys[i] != ABUT_NONE)
            made.start[keys[i] + 2]++;
    for (size_t b = 2; b < buckets + 2; b++)
        made.start[b] += made.start[b - 1];
    for (uint32_t i = 0; i < count; i++)
        if (keys[i] != ABUT_NONE)
            made.members[made.start[keys[i] + 1]++] = i;
    return made;
}
