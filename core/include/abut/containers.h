/* Lists, a hash table, sorting and disjoint sets. All of them allocate as runtime.h describes. [any worker] */
#pragma once

#include <abut/runtime.h>
#include <abut/vec.h>

#include <string.h>

typedef ABUT_ARRAY(double) abut_reals;                /* a list of numbers */
typedef ABUT_ARRAY(uint32_t) abut_indices;            /* a list of indices */
typedef ABUT_ARRAY(abut_vec3) abut_points;            /* a list of points */
typedef ABUT_ARRAY(abut_component *) abut_components; /* a list of components */

typedef ABUT_ARRAY(char) abut_bytes; /* a byte buffer */

/* Appends `size` bytes to a buffer. */
static inline void abut_bytes_put(abut_bytes *to, const void *from, size_t size)
{
    ABUT_RESERVE(*to, to->count + size);
    if (size > 0)
        memcpy(to->at + to->count, from, size);
    to->count += size;
}

/* Copies `size` bytes from a cursor, and advances the cursor past them. */
static inline void abut_bytes_take(const char **cursor, void *to, size_t size)
{
    if (size > 0)
        memcpy(to, *cursor, size);
    *cursor += size;
}

/* A key with 64 bits of payload. */
typedef struct abut_keyed {
    uint64_t key;
    uint32_t first, second;
} abut_keyed;

/* Sorts fewer than 2^32 items by key, in linear time; equal keys keep their order. */
ABUT_API void abut_sort(abut_keyed *items, size_t count);

/* Sorts a list of indices, and drops what it repeats. */
static inline void abut_indices_sort(abut_indices *list)
{
    const size_t mark = abut_scratch_mark(), count = list->count;
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, count);
    for (size_t k = 0; k < count; k++) {
        const abut_keyed item = {list->at[k], 0, 0};
        order[k] = item;
    }
    abut_sort(order, count);
    list->count = 0;
    for (size_t k = 0; k < count; k++)
        if (k == 0 || order[k].key != order[k - 1].key)
            list->at[list->count++] = (uint32_t)order[k].key;
    abut_scratch_release(mark);
}

/* An integer sort key that has the same order as the float. */
static inline uint32_t abut_float_key(float value)
{
    const union {
        float value;
        uint32_t bits;
    } number = {value + 0.0F}; /* no -0 */
    return number.bits ^ (number.bits >> 31U ? UINT32_MAX : 1U << 31U);
}

/* The key of two indices taken in either order. */
static inline uint64_t abut_unordered(uint32_t a, uint32_t b)
{
    return a < b ? (uint64_t)a << 32U | b : (uint64_t)b << 32U | a;
}

/* One axis's bits of a cell's Morton code. The index has at most 21 bits; join the three parts by |. */
static inline uint64_t abut_morton(uint32_t index, uint32_t axis)
{
    uint64_t bits = (index | (uint64_t)index << 32U) & 0x1f00000000ffffU;
    bits = (bits | bits << 16U) & 0x1f0000ff0000ffU;
    bits = (bits | bits << 8U) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4U) & 0x10c30c30c30c30c3U;
    return ((bits | bits << 2U) & 0x1249249249249249U) << axis;
}

/* A hash map from 64-bit keys to indices. All zero is an empty one. */
typedef struct abut_hash_map {
    abut_keyed *slots;
    size_t count, capacity;
} abut_hash_map;

/* The key's value, or ABUT_NONE. */
ABUT_TOOLKIT uint32_t abut_hash_map_get(const abut_hash_map *table, uint64_t key);
/* Stores the value unless the key has one, and returns the value that the key then has. */
ABUT_TOOLKIT uint32_t abut_hash_map_add(abut_hash_map *table, uint64_t key, uint32_t value);
/* Frees a hash map's memory, and leaves it empty. */
ABUT_TOOLKIT void abut_hash_map_free(abut_hash_map *table);

/* Hashes any bytes. Pass one hash as the next one's seed to combine them. */
ABUT_TOOLKIT uint64_t abut_hash(uint64_t seed, const void *bytes, size_t size);

/* Makes `count` disjoint sets (union-find) in scratch memory. A set's representative is its lowest member. */
static inline uint32_t *abut_sets_make(size_t count)
{
    uint32_t *sets = ABUT_SCRATCH(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        sets[i] = i;
    return sets;
}

/* The representative of a member's set. It compresses the path, and so changes the array. */
static inline uint32_t abut_sets_find(uint32_t *sets, uint32_t member)
{
    while (sets[member] != member) {
        sets[member] = sets[sets[member]];
        member = sets[member];
    }
    return member;
}

/* Merges the sets of two members. */
static inline void abut_sets_join(uint32_t *sets, uint32_t a, uint32_t b)
{
    a = abut_sets_find(sets, a);
    b = abut_sets_find(sets, b);
    sets[a < b ? b : a] = a < b ? a : b;
}

/* Indices grouped by key: bucket b holds members[start[b]] up to members[start[b + 1]], in rising order. */
typedef struct abut_buckets {
    uint32_t *start, *members;
} abut_buckets;

/* Puts each i below count in bucket keys[i], or in none for ABUT_NONE. The result is in scratch memory. */
ABUT_TOOLKIT abut_buckets abut_buckets_make(const uint32_t *keys, size_t count, size_t buckets);
