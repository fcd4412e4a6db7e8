/* Random sequential addition, from the largest grain down. Grains within a factor of two in size are a class, which is
 * placed tile by tile, so that what a grain is tested against is in the cache. */
#include "packing.h"

enum {
    TILE = 32,        /* the side of a tile, in its class's greatest radius */
    HOME_TRIES = 200, /* in a grain's own tile; after that it may go anywhere */
    TRIES_EACH = 40,  /* on average; with more than that, the region has jammed */
    TRIES_BESIDES = 50000,
    CLASSES = 64,
    /* A key holds the class, the tile's three indices, and the place by size in the class. */
    SIZE_BITS = 8,
    AXIS_BITS = 16,
    CLASS_SHIFT = SIZE_BITS + 3 * AXIS_BITS
};

typedef struct scattering {
    const region *space;
    dice luck;
    crowd placed;
    cubes tiles[CLASSES];
    uint64_t tries_left;
} scattering;

static bool make_key(scattering *work, double reach, double most_reach, uint64_t *key)
{
    abut_vec3 home;
    if (!region_draw(work->space, &work->luck, reach, &home))
        return false;
    int exponent = 0;
    const double smaller = 2 * frexp(abut_clamp(most_reach / reach, 1, 0x1p63), &exponent) - 1;
    *key = (uint64_t)exponent - 1;
    const cubes *tiles = &work->tiles[*key];
    for (uint32_t axis = 3; axis-- > 0;)
        *key = *key << AXIS_BITS | cubes_along(tiles, home, axis);
    *key = *key << SIZE_BITS | (uint64_t)(smaller * (1U << SIZE_BITS));
    return true;
}

static bool find_place(scattering *work, uint64_t key, ball *next)
{
    const cubes *tiles = &work->tiles[key >> CLASS_SHIFT];
    const abut_vec3 index = abut_vec((uint16_t)(key >> SIZE_BITS), (uint16_t)(key >> (SIZE_BITS + AXIS_BITS)),
                                     (uint16_t)(key >> (SIZE_BITS + 2 * AXIS_BITS)));
    const abut_vec3 corner = abut_madd(tiles->low, tiles->side, index);
    abut_vec3 low, high;
    region_room(work->space, next->radius, &low, &high);
    low = highest(low, corner);
    high = lowest(high, abut_madd(corner, tiles->side, abut_vec(1, 1, 1)));
    for (uint64_t k = 0; work->tries_left > 0; k++) {
        if (k < HOME_TRIES)
            next->at = dice_in_box(&work->luck, low, high);
        else if (!region_draw(work->space, &work->luck, next->radius, &next->at))
            return false;
        if (!region_holds(work->space, next->at, next->radius))
            continue;
        if (crowd_has_room(&work->placed, *next))
            return true;
        work->tries_left--;
    }
    return false;
}

bool scatter_place(const region *space, const stock *grains, size_t count, abut_vec3 *places)
{
    scattering work = {space, dice_make((uint64_t)grains->seed, 1), .tries_left = TRIES_EACH * count + TRIES_BESIDES};
    for (int32_t k = 0; k < CLASSES; k++)
        work.tiles[k] = cubes_over(space, TILE * ldexp(grains->most_reach, -k), count / 4096 + 1);
    abut_keyed *order = ABUT_NEW(abut_keyed, count);
    bool fits = true;
    for (uint32_t i = 0; i < count && fits; i++) {
        order[i].first = i;
        fits = make_key(&work, stock_grain(grains, i, count).reach, grains->most_reach, &order[i].key);
    }
    abut_sort(order, count);
    ABUT_RESERVE(work.placed.balls, count);
    for (size_t k = 0; k < count && fits; k++) {
        const uint64_t class = order[k].key >> CLASS_SHIFT;
        if (k == 0 || class != order[k - 1].key >> CLASS_SHIFT)
            crowd_start(&work.placed, space, ldexp(grains->most_reach, -(int)class), count);
        ball next = {.radius = stock_grain(grains, order[k].first, count).reach};
        fits = find_place(&work, order[k].key, &next);
        crowd_add(&work.placed, next);
        places[order[k].first] = next.at;
    }
    crowd_free(&work.placed);
    abut_free(order);
    return fits;
}
