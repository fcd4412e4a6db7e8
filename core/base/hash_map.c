/* Hashes, and a map with open addressing and linear probing. */
#include <abut/containers.h>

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

uint32_t abut_hash_map_add(abut_hash_map *table, uint64_t key, uint32_t value)
{
    if (2 * (table->count + 1) > table->capacity) {
        const abut_hash_map old = *table;
        const size_t capacity = old.capacity ? 2 * old.capacity : 16;
        *table = (abut_hash_map){ABUT_NEW(abut_keyed, capacity), old.count, capacity};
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

void abut_hash_map_free(abut_hash_map *table)
{
    abut_free(table->slots);
    *table = (abut_hash_map){0};
}
