/* A counting sort of indices. */
#include <abut/containers.h>

abut_buckets abut_buckets_make(const uint32_t *keys, size_t count, size_t buckets)
{
    /* start[b + 1] serves as bucket b's cursor, and so ends as the start of the next. */
    const abut_buckets sorted = {ABUT_SCRATCH_ZEROED(uint32_t, buckets + 2), ABUT_SCRATCH(uint32_t, count)};
    for (size_t i = 0; i < count; i++)
        if (keys[i] != ABUT_NONE)
            sorted.start[keys[i] + 2]++;
    for (size_t b = 2; b < buckets + 2; b++)
        sorted.start[b] += sorted.start[b - 1];
    for (uint32_t i = 0; i < count; i++)
        if (keys[i] != ABUT_NONE)
            sorted.members[sorted.start[keys[i] + 1]++] = i;
    return sorted;
}
