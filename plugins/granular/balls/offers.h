/* Candidate pairs whose second side is not in their block, between the broad phase and the list. */
#pragma once

#include "balls.h"

enum { IMAGE_BITS = 8 };

/* Such offers sort by their second sides, and the first ball's index in its block comes last. */
static inline uint64_t offer_make(uint32_t first, halo_entry second)
{
    return ((uint64_t)second.place << IMAGE_BITS | second.image) << MAX_BLOCK_BITS | first;
}

static inline uint32_t offer_first(uint64_t offer)
{
    return (uint32_t)offer & ((1U << MAX_BLOCK_BITS) - 1);
}

static inline halo_entry offer_second(uint64_t offer)
{
    return (halo_entry){(uint32_t)(offer >> (MAX_BLOCK_BITS + IMAGE_BITS)),
                        (uint32_t)(offer >> MAX_BLOCK_BITS) & ((1U << IMAGE_BITS) - 1)};
}
