/* Hashes, and a map with open addressing and linear probing. */
#include "base/pointer_map.h"
#include "base/words.h"

/* The finaliser of Vigna's SplitMix64. */
static uint64_t scramble(uint64_t key)
{
    key = (key ^ key >> 30U) * 0xbf58476d1ce4e5b9U;
    key = (key ^ key >> 27U) * 0x94d049bb133111ebU;
    return key ^ key >> 31U;
}

uint64_t abut_hash(uint64_t seed, const void *bytes, size_t size)
{
    return stable_hash(scramble(seed), bytes, size);
}

/* A slot is taken when `second` is not zero; `first` is its value. */
static abut_keyed *slot_for(const abut_hash_map *table, uint64_t key)
{
    size_t at = scramble(key) & (table->capacity - 1);
    while (table->slots[at].second && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

uint32_t abut_hash_map_get(const abut_hash_map *table, uint64_t key)
{
    const abut_keyed *slot = table->count ? slot_for(table, key) : NULL;
    return slot && slot->second ? slot->first : ABUT_NONE;
}

/* Grows the table so that its load factor stays at most 1/2. */
void hash_map_reserve(abut_hash_map *table, size_t more)
{
    if (2 * (table->count + more) <= table->capacity)
        return;
    size_t capacity = table->capacity ? 2 * table->capacity : 16, reserved = 0;
    while (capacity < 2 * (table->count + more))
        capacity *= 2;
    const size_t mark = abut_scratch_mark(), before = table->capacity;
    abut_keyed *old = ABUT_SCRATCH(abut_keyed, before);
    if (before > 0)
        memcpy(old, table->slots, before * sizeof *old);
    table->slots = abut_grow(table->slots, &reserved, capacity, sizeof(abut_keyed)); /* in the same arena, and zeroed */
    table->capacity = capacity;
    for (size_t i = 0; i < before; i++)
        if (old[i].second)
            *slot_for(table, old[i].key) = old[i];
    abut_scratch_release(mark);
}

uint32_t abut_hash_map_add(abut_hash_map *table, uint64_t key, uint32_t value)
{
    hash_map_reserve(table, 1);
    abut_keyed *slot = slot_for(table, key);
    if (!slot->second) {
        *slot = (abut_keyed){key, value, 1};
        table->count++;
    }
    return slot->first;
}

void abut_hash_map_free(abut_hash_map *table)
{
    abut_free(table->slots);
    *table = (abut_hash_map){0};
}

/* A pointer takes `first` and `second`, and the highest bit marks its slot as taken. */
#define TAKEN ((uint64_t)1 << 63U)

void *pointer_map_get(const pointer_map *map, uint64_t key)
{
    const abut_keyed *slot = map->slots.count ? slot_for(&map->slots, key) : NULL;
    const uint64_t bits = slot && slot->second ? ((uint64_t)slot->second << 32U | slot->first) ^ TAKEN : 0;
    return (void *)(uintptr_t)bits; /* NOLINT(performance-no-int-to-ptr) */
}

void pointer_map_set(pointer_map *map, uint64_t key, void *value)
{
    if (!pointer_map_get(map, key)) {
        hash_map_reserve(&map->slots, 1);
        map->slots.count++;
    }
    const uint64_t bits = (uintptr_t)value | TAKEN;
    *slot_for(&map->slots, key) = (abut_keyed){key, (uint32_t)bits, (uint32_t)(bits >> 32U)};
}

/* Later keys of the same cluster move back into the gap, so that no probe stops short of them (Knuth's algorithm R). */
void pointer_map_remove(pointer_map *map, uint64_t key, const void *value)
{
    abut_hash_map *table = &map->slots;
    if (!value || pointer_map_get(map, key) != value)
        return;
    const size_t mask = table->capacity - 1;
    size_t gap = (size_t)(slot_for(table, key) - table->slots);
    for (size_t at = (gap + 1) & mask; table->slots[at].second; at = (at + 1) & mask)
        if (((at - scramble(table->slots[at].key)) & mask) >= ((at - gap) & mask)) {
            table->slots[gap] = table->slots[at];
            gap = at;
        }
    table->slots[gap] = (abut_keyed){0};
    table->count--;
}
