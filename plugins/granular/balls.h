/* Pairs of balls, listed by blocks of bodies. One task takes a block and writes only to its bodies. A pair that joins
 * two blocks is in both, and both work out the same force, so no result depends on the threads. */
#ifndef PLUGINS_GRANULAR_BALLS_H
#define PLUGINS_GRANULAR_BALLS_H

#include "grains.h"

/* From its highest bits: the lower place, the higher, the image, and whether they touched in the last step. */
typedef uint64_t ball_pair;

enum { TOUCHED = 1, IMAGE_AT = 1, SECOND_AT = 6, PLACE_BITS = 28, FIRST_AT = SECOND_AT + PLACE_BITS };

static inline ball_pair pair_make(uint32_t a, uint32_t b, uint32_t image)
{
    return a < b ? (uint64_t)a << FIRST_AT | (uint64_t)b << SECOND_AT | image << IMAGE_AT
                 : (uint64_t)b << FIRST_AT | (uint64_t)a << SECOND_AT | (image ? image_opposite(image) : 0) << IMAGE_AT;
}

static inline uint32_t pair_first(ball_pair pair)
{
    return (uint32_t)(pair >> FIRST_AT);
}

static inline uint32_t pair_second(ball_pair pair)
{
    return (uint32_t)(pair >> SECOND_AT) & ((1U << PLACE_BITS) - 1);
}

static inline uint32_t pair_image(ball_pair pair)
{
    return ((uint32_t)pair & ((1U << SECOND_AT) - 1)) >> IMAGE_AT;
}

typedef ABUT_ARRAY(ball_pair) ball_pairs;

typedef ABUT_ARRAY(float4) memory_list;

/* Its pairs have PADDING more entries, which pair the still body with itself. */
enum { PADDING = 4 };

typedef struct block {
    _Alignas(64) size_t count, room;
    ball_pair *pairs;     /* in rising order */
    memory_list memories; /* of those that touched: shear and closing speed, and if it `rolls` then the twist */
    bool rolls;
    ABUT_ARRAY(law) laws;
    abut_indices law_of; /* for each pair, if there are several */
    tally sums;
    ABUT_ARRAY(abut_contact) contacts;
} block;

/* A pair that touches, between two lists. */
typedef struct keepsake {
    ball_pair pair;
    float4 memory, twist;
} keepsake;

typedef ABUT_ARRAY(keepsake) keepsake_list;

/* The same memory for two other places, of which `a` takes that of the first. */
static inline keepsake keepsake_between(keepsake kept, uint32_t a, uint32_t b)
{
    const float4 sign = a < b ? (float4){1, 1, 1, 1} : (float4){-1, -1, -1, 1};
    return (keepsake){pair_make(a, b, 0) | TOUCHED, sign * kept.memory, sign * kept.twist};
}

struct ball_list {
    keepsake_list arrived; /* from other ranks, for the next order */
    uint32_t block_bits, block_count;
    block *blocks;
    ball_pairs *offered; /* for each worker, for each block */
    size_t *expected;    /* for each of those: what it held last time */
    struct spare {
        _Alignas(64) memory_list memories;
    } * spares; /* for each worker: a block writes its new memories there, and leaves its old ones */
};

/* Makes room for more. The lists pass from block to block, so they grow only a little beyond what is needed. */
static inline void memories_reserve(memory_list *list, size_t more)
{
    if (list->at && list->count + more <= list->capacity)
        return;
    const size_t wanted = list->count + more + list->count / 8;
    float4 *grown = ABUT_NEW(float4, wanted);
    for (size_t k = 0; k < list->count && list->at; k++)
        grown[k] = list->at[k];
    abut_free(list->at);
    list->at = grown;
    list->capacity = wanted;
}

static inline const abut_model *model_at(const grains *all, uint32_t place)
{
    return owner_at(all, place)->balls;
}

/* Of pair k, which touched. *cursor passes through the block's memories. */
static inline keepsake keepsake_of(const block *own, size_t k, size_t *cursor)
{
    const float4 *at = &own->memories.at[*cursor];
    *cursor += 1U + own->rolls;
    return (keepsake){own->pairs[k], at[0], own->rolls ? at[1] : (float4){0}};
}

/* A walk over the touching pairs whose first body is in one block. The walks of all blocks give each pair once. What a
 * walk has passed may be overwritten. */
typedef struct touching_walk {
    const block *own;
    uint32_t block, block_bits;
    size_t next, count, cursor;
} touching_walk;

static inline touching_walk touching_in(const ball_list *list, uint32_t b)
{
    return (touching_walk){&list->blocks[b], b, list->block_bits, .count = list->blocks[b].count};
}

/* False at the end. */
static inline bool touching_next(touching_walk *walk, keepsake *found)
{
    while (walk->next < walk->count) {
        const size_t k = walk->next++;
        if (!(walk->own->pairs[k] & TOUCHED))
            continue;
        *found = keepsake_of(walk->own, k, &walk->cursor);
        if (pair_first(found->pair) >> walk->block_bits == walk->block)
            return true;
    }
    return false;
}

/* ball_list.c: takes out the pairs that touch and have a body that is `parting`, by its place. */
void balls_take(const grains *all, const bool *parting, keepsake_list *taken);

#endif
