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

/* Its arrays have PADDING more entries, which pair the still body with itself. */
enum { PADDING = 4 };

typedef struct block {
    _Alignas(64) size_t count, room;
    ball_pair *pairs; /* in rising order */
    float4 *memories; /* shear, then closing speed */
    float4 *twists;   /* NULL while no law has had rolling resistance */
    ABUT_ARRAY(law) laws;
    abut_indices law_of; /* for each pair, if there are several */
    tally sums;
    ABUT_ARRAY(abut_contact) contacts;
} block;

struct ball_list {
    uint32_t block_bits, block_count;
    block *blocks;
    ball_pairs *offered; /* for each worker, for each block */
};

static inline const abut_model *model_at(const grains *all, uint32_t place)
{
    return all->owners.at[all->origins[place].owner].balls;
}

#endif
