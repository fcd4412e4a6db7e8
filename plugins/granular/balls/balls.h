/* The neighbour list of balls, with each other and with planes. The bodies are split into blocks, and a pair belongs to
 * the block of its lower place. One task takes a block: it finds the forces of its pairs, and then at once advances the
 * balls that nothing outside it touches or reads. So most balls pass through the cache once in a step.
 *
 *     offers.c   takes candidates from the broad phase    forces.c   one step of a block, by geometry.h
 *     list.c     builds the lists from them              report.c   names the contacts
 *     records.c  carries history from list to list
 *
 * Blocks are taken in waves, after each of which the forces on their halos are delivered, so those need little room.
 * The order of all sums follows from the contacts' history alone, and so depends on neither the threads nor the skin.
 */
#pragma once

#include "../grains.h"

/* The first ball's index in its block, and then the second's: in the block too, or in its halo. */
typedef uint32_t ball_pair;

enum { SECOND_BITS = 20, MAX_BLOCK_BITS = 32 - SECOND_BITS, LANES = 4, WAVE_BLOCKS = 64 };

static inline ball_pair pair_make(uint32_t first, uint32_t second)
{
    return first << SECOND_BITS | second;
}

static inline uint32_t pair_first(ball_pair pair)
{
    return pair >> SECOND_BITS;
}

static inline uint32_t pair_second(ball_pair pair)
{
    return pair & ((1U << SECOND_BITS) - 1);
}

/* What the second side of a pair is: a ball of the same block, a ball of the halo, or a plane. */
typedef enum run_kind { INNER, OUTER, ON_PLANE } run_kind;

/* The pairs of a block that have one kind and one law. Those that are `held`, within the law's range, come first. */
typedef struct run {
    law by;
    run_kind kind;
    uint32_t plane; /* its index among the list's planes, or 0 */
    uint32_t held, count;
    ball_pair *pairs; /* followed by LANES more, which repeat some pair */
    float4 *history;  /* for each four held pairs, the layout's numbers */
    size_t groups;    /* how many fours that has room for */

    wrench on_plane;  /* in this step, about the centre of the plane's body */
    double impedance; /* N s/m: how the force on the plane falls as it recedes for one step */
} run;

/* A ball outside a block, or in another periodic image, that one of its pairs needs. */
typedef struct halo_entry {
    uint32_t place, image;
} halo_entry;

/* A held pair between two lists, by its places. The first is the lower; a plane has a place beyond all bodies. */
typedef struct ball_key {
    uint32_t first, second;
} ball_key;

typedef struct ball_records {
    ABUT_ARRAY(ball_key) keys;
    ABUT_ARRAY(float) numbers; /* the layout's for each key */
} ball_records;

typedef struct ball_block {
    _Alignas(64) ABUT_ARRAY(run) runs;
    ABUT_ARRAY(halo_entry) halo; /* in rising order */
    size_t first_halo;           /* among those of its wave */
    ball_records records;        /* the history of its pairs while it has no runs */
    bool overflows;              /* its halo is too large for a ball_pair */

    contact_sums sums;
    double fastest; /* as motion_advance_block returns it */
    ABUT_ARRAY(abut_contact) contacts;
} ball_block;

/* A plane that the balls meet. All but its first two members are set in each step. */
typedef struct wall {
    const abut_model *model;
    uint32_t element;
    uint32_t place; /* of the body that carries it, or of the static one */
    abut_vec3 point, normal;
    abut_vec3 velocity, spin; /* of its surface at `point` */
    double inverse_mass;
} wall;

/* The candidates that one worker has found for one block. */
typedef struct offers {
    _Alignas(64) ABUT_ARRAY(ball_pair) inner;
    ABUT_ARRAY(uint64_t) others; /* see offer_make */
    size_t expected[2];          /* the sizes of both in the last rebuild */
} offers;

/* Where the force on a halo's ball goes. */
typedef struct delivery {
    uint32_t entry, slot;
} delivery;

/* The deliveries of a wave are split by their slots into this many tasks. */
enum { ROUTES = 16 };

struct ball_list {
    uint32_t block_bits, block_count;
    ball_block *blocks;
    offers *offered; /* for each worker and block */
    ABUT_ARRAY(wall) planes;
    uint32_t *first_plane;           /* for each model, its first entry there; ABUT_NONE if it has none */
    size_t halo_count;               /* of the wave that has the most */
    ABUT_ARRAY(delivery) deliveries; /* by wave, and then by route */
    uint32_t *first_delivery;        /* for each wave and route, and then their number */
};

static inline uint32_t wave_count(const ball_list *list)
{
    return (list->block_count + WAVE_BLOCKS - 1) / WAVE_BLOCKS;
}

/* The end of the wave that begins with this block. */
static inline uint32_t wave_end(const ball_list *list, uint32_t first)
{
    return list->block_count - first < WAVE_BLOCKS ? list->block_count : first + WAVE_BLOCKS;
}

static inline const abut_model *model_at(const grains *dem, uint32_t place)
{
    return owner_at(dem, place)->balls;
}

static inline uint32_t plane_place(const grains *dem, uint32_t plane)
{
    return dem->count + 1 + plane;
}

/* The place of an element of either side of a pair that the list takes. */
static inline uint32_t place_of_side(const grains *dem, const abut_model *model, uint32_t element)
{
    return model->outwards ? plane_place(dem, dem->balls->first_plane[model->index] + element)
                           : dem->places[owner_of(dem, model)->first + element];
}

/* The place and the image of a pair's second side. */
static inline halo_entry second_of(const grains *dem, const ball_block *block, const run *of, ball_pair pair)
{
    if (of->kind == OUTER)
        return block->halo.at[pair_second(pair)];
    const uint32_t begin = (uint32_t)(block - dem->balls->blocks) << dem->balls->block_bits;
    return (halo_entry){of->kind == INNER ? begin + pair_second(pair) : plane_place(dem, of->plane), 0};
}

/* Number n of the history of held pair k. */
static inline float *history_at(const run *of, size_t width, size_t k, size_t n)
{
    return (float *)&of->history[k / LANES * width + n] + k % LANES;
}

/* Makes room for the history of this many pairs. Runs are many, so they grow only a little beyond what is needed. */
static inline void run_reserve(run *of, size_t width, size_t held)
{
    const size_t needed = (held + LANES - 1) / LANES;
    if (needed <= of->groups)
        return;
    const size_t groups = needed + needed / 16 + 1;
    float4 *grown = ABUT_NEW(float4, groups * width);
    if (of->history)
        memcpy(grown, of->history, of->groups * width * sizeof *grown);
    abut_free(of->history);
    of->history = grown;
    of->groups = groups;
}

/* records.c */
/* Turns the runs of a block into records. [any worker] */
void records_make(const grains *dem, size_t b);
/* Adds the history of two places, in either order, for the next list. */
void records_add(const grains *dem, uint32_t a, uint32_t b, const float *numbers);
/* Takes out the records that have a body marked in `leaving`, which is indexed by place. */
void records_take(const grains *dem, const bool *leaving, ball_records *taken);

/* report.c */
/* Adds a contact of this step to its block's. The normal leads from the first side, and the force is on the second. */
void report_contact(const grains *dem, ball_block *block, const run *of, ball_pair pair, abut_vec3 normal, double depth,
                    abut_vec3 force);
