/* The neighbour list of ball pairs, split into blocks of bodies. One task takes a block and writes only to its bodies.
 * A pair that spans two blocks is in both, and both compute the same force, so no result depends on the threads. */
#pragma once

#include "grains.h"

/* From the highest bits: the lower place, the higher, the periodic image, and whether they touched in the last step. */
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

typedef ABUT_ARRAY(float4) history_rows;

/* A block's pairs are followed by this many dummies for SIMD, which pair the static body with itself. */
enum { PADDING = 4 };

typedef struct ball_block {
    _Alignas(64) size_t count, capacity;
    ball_pair *pairs;     /* in ascending order */
    history_rows history; /* per touching pair: shear force and closing speed; if `rolls`, then the torque */
    bool rolls;
    ABUT_ARRAY(law) laws;
    abut_indices law_of; /* index in `laws` for each pair; empty if there is only one law */
    contact_sums sums;
    ABUT_ARRAY(abut_contact) contacts;
} ball_block;

/* A touching pair and its contact history, as carried from one neighbour list to the next. */
typedef struct ball_history {
    ball_pair pair;
    float4 shear, twist;
} ball_history;

typedef ABUT_ARRAY(ball_history) history_list;

/* Moves a history to new places: `a` for its first body and `b` for its second. Vectors flip if those swap order. */
static inline ball_history history_between(ball_history kept, uint32_t a, uint32_t b)
{
    const float4 sign = a < b ? (float4){1, 1, 1, 1} : (float4){-1, -1, -1, 1};
    return (ball_history){pair_make(a, b, 0) | TOUCHED, sign * kept.shear, sign * kept.twist};
}

struct ball_list {
    history_list arrived; /* from other ranks or a checkpoint; merged by the next balls_reorder */
    uint32_t block_bits, block_count;
    ball_block *blocks;
    ball_pairs *offered; /* candidate pairs, for each worker and block */
    size_t *expected;    /* the size of each of those in the last rebuild */
    struct spare {
        _Alignas(64) history_rows history;
    } * spares; /* for each worker: a block writes its new history there, and swaps it for its old one */
};

/* Reserves `more` rows. The arrays circulate among the blocks, so they grow only a little beyond what is needed. */
static inline void history_reserve(history_rows *list, size_t more)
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

static inline const abut_model *model_at(const grains *dem, uint32_t place)
{
    return owner_at(dem, place)->balls;
}

/* Reads the history of pair k, which must be TOUCHED, at *cursor, and advances the cursor. */
static inline ball_history history_of(const ball_block *block, size_t k, size_t *cursor)
{
    const float4 *at = &block->history.at[*cursor];
    *cursor += 1U + block->rolls;
    return (ball_history){block->pairs[k], at[0], block->rolls ? at[1] : (float4){0}};
}

/* Iterates over the touching pairs whose first body is in one block, so that all blocks together give each pair once.
 * Entries that it has passed may be overwritten. */
typedef struct touching_walk {
    const ball_block *block;
    uint32_t index, block_bits;
    size_t next, count, cursor;
} touching_walk;

static inline touching_walk touching_in(const ball_list *list, uint32_t b)
{
    return (touching_walk){&list->blocks[b], b, list->block_bits, .count = list->blocks[b].count};
}

/* Returns false at the end. */
static inline bool touching_next(touching_walk *walk, ball_history *found)
{
    while (walk->next < walk->count) {
        const size_t k = walk->next++;
        if (!(walk->block->pairs[k] & TOUCHED))
            continue;
        *found = history_of(walk->block, k, &walk->cursor);
        if (pair_first(found->pair) >> walk->block_bits == walk->index)
            return true;
    }
    return false;
}

/* ball_list.c: removes the touching pairs that have a body marked in `leaving`, which is indexed by place. */
void balls_take(const grains *dem, const bool *leaving, history_list *taken);
