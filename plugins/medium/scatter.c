/* Random sequential addition, from the largest grain down. Grains within a factor of two in size are a class, which is
 * placed tile by tile, so that a grain's neighbours are in the cache. Even slices are filled independently, and then
 * each odd slice between its two neighbours. */
#include "packing.h"

enum {
    TILE = 32,        /* the side of a tile, in its class's greatest radius */
    HOME_TRIES = 200, /* tries in a grain's home tile; after that it may go anywhere */
    TRIES_EACH = 40,  /* tries per grain on average; with more than that, the region has jammed */
    EXTRA_TRIES = 50000,
    CLASSES = 64,
    MIN_SLICE = 16, /* the least thickness of a slice, in greatest radii */
    LEVELS = 1 << 16,
    MAX_SAMPLES = 1 << 24,
    /* A sort key holds the class, the tile's three indices, and the order by size within the class. */
    SIZE_BITS = 8,
    AXIS_BITS = 16,
    CLASS_SHIFT = SIZE_BITS + 3 * AXIS_BITS
};

typedef struct scattering {
    const region *space;
    rng random;
    ball_grid placed;
    cell_grid tiles[CLASSES];
    uint64_t tries_left;
} scattering;

static bool make_key(scattering *rsa, double reach, double max_reach, uint64_t *key)
{
    abut_vec3 home;
    if (!region_sample(rsa->space, &rsa->random, reach, &home))
        return false;
    int exponent = 0;
    const double smaller = 2 * frexp(abut_clamp(max_reach / reach, 1, 0x1p63), &exponent) - 1;
    *key = (uint64_t)exponent - 1;
    const cell_grid *tiles = &rsa->tiles[*key];
    for (uint32_t axis = 3; axis-- > 0;)
        *key = *key << AXIS_BITS | cell_index(tiles, home, axis);
    *key = *key << SIZE_BITS | (uint64_t)(smaller * (1U << SIZE_BITS));
    return true;
}

static bool find_place(scattering *rsa, uint64_t key, ball *next)
{
    const cell_grid *tiles = &rsa->tiles[key >> CLASS_SHIFT];
    const abut_vec3 index = abut_vec((uint16_t)(key >> SIZE_BITS), (uint16_t)(key >> (SIZE_BITS + AXIS_BITS)),
                                     (uint16_t)(key >> (SIZE_BITS + 2 * AXIS_BITS)));
    const abut_vec3 corner = abut_madd(tiles->low, tiles->side, index);
    abut_vec3 low, high;
    region_centre_bounds(rsa->space, next->radius, &low, &high);
    low = abut_vec_max(low, corner);
    high = abut_vec_min(high, abut_madd(corner, tiles->side, abut_vec(1, 1, 1)));
    for (uint64_t k = 0; rsa->tries_left > 0; k++) {
        if (k < HOME_TRIES)
            next->at = rng_in_box(&rsa->random, low, high);
        else if (!region_sample(rsa->space, &rsa->random, next->radius, &next->at))
            return false;
        if (!region_contains(rsa->space, next->at, next->radius))
            continue;
        if (grid_is_clear(&rsa->placed, *next))
            return true;
        rsa->tries_left--;
    }
    return false;
}

/* Slices of equal measure across the region's longest axis. */
typedef struct slices {
    uint32_t axis;
    double *levels; /* one more than there are slices */
} slices;

/* Sets the slices' boundaries; false if a slice is too thin. `below` is the cumulative histogram of sample points. */
static bool place_levels(const packing *self, const slices *cut, const uint32_t *below, size_t parts)
{
    const double low = abut_along(self->space->low, cut->axis), high = abut_along(self->space->high, cut->axis);
    bool thick = true;
    cut->levels[0] = low;
    for (size_t part = 1, level = 0; part <= parts; part++) {
        while (level + 1 < LEVELS && below[level] * parts < part * below[LEVELS - 1])
            level++;
        cut->levels[part] = part < parts ? low + (high - low) * (double)(level + 1) / LEVELS : high;
        thick &= cut->levels[part] - cut->levels[part - 1] >= MIN_SLICE * self->grains->max_reach;
    }
    return thick;
}

static slices slice(packing *self)
{
    const region *space = self->space;
    size_t parts = self->count / PART_GRAINS;
    const slices cut = {abut_max_axis(abut_sub(space->high, space->low)), ABUT_SCRATCH(double, parts + 2)};
    if (parts > 1) {
        uint32_t *below = ABUT_SCRATCH_ZEROED(uint32_t, LEVELS);
        const double low = abut_along(space->low, cut.axis), length = abut_along(space->high, cut.axis) - low;
        const double median = stock_grain(self->grains, 0, 1).reach;
        rng random = rng_make((uint64_t)self->grains->seed, UINT64_MAX);
        abut_vec3 at;
        for (size_t k = 0; k < 4 * self->count && k < MAX_SAMPLES && region_sample(space, &random, median, &at); k++)
            below[(size_t)abut_clamp((abut_along(at, cut.axis) - low) / length * LEVELS, 0, LEVELS - 1)]++;
        for (size_t level = 1; level < LEVELS; level++)
            below[level] += below[level - 1];
        while (parts > 1 && !place_levels(self, &cut, below, parts))
            parts--;
    }
    packing_divide(self, parts);
    return cut;
}

static abut_vec3 with_level(abut_vec3 v, uint32_t axis, double level)
{
    return abut_vec(axis == 0 ? level : v.x, axis == 1 ? level : v.y, axis == 2 ? level : v.z);
}

/* `beside` holds the places of the two neighbouring parts, each NULL unless this one must keep clear of it. */
static bool fill_slice(const packing *self, const slices *cut, size_t part, abut_vec3 *const adjacent[2],
                       abut_vec3 *places)
{
    const size_t count = part_size(self, part);
    const double max_reach = self->grains->max_reach;
    region space = *self->space, extent = space; /* the second is what the grids cover */
    space.sliced = self->parts > 1;
    if (space.sliced) {
        extent.low = space.floor = with_level(space.low, cut->axis, cut->levels[part]);
        extent.high = space.ceiling = with_level(space.high, cut->axis, cut->levels[part + 1]);
    }
    scattering rsa = {&space, rng_make((uint64_t)self->grains->seed, 1 + 2 * part),
                      .tries_left = TRIES_EACH * count + EXTRA_TRIES};
    for (int32_t k = 0; k < CLASSES; k++)
        rsa.tiles[k] = cells_over(&extent, TILE * ldexp(max_reach, -k), count / 4096 + 1);
    abut_keyed *order = ABUT_NEW(abut_keyed, count);
    bool fits = true;
    for (uint32_t i = 0; i < count && fits; i++) {
        order[i].first = i;
        fits = make_key(&rsa, part_grain(self, part, i).reach, max_reach, &order[i].key);
    }
    abut_sort(order, count);
    ABUT_RESERVE(rsa.placed.balls, count);
    for (size_t side = 0; side < 2; side++)
        for (size_t k = 0, other = part + 2 * side - 1; adjacent[side] && k < part_size(self, other); k++)
            if (fabs(abut_along(adjacent[side][k], cut->axis) - cut->levels[part + side]) < 2 * max_reach)
                ABUT_PUSH(rsa.placed.balls, (ball){adjacent[side][k], part_grain(self, other, k).reach});
    for (size_t k = 0; k < count && fits; k++) {
        const uint64_t class = order[k].key >> CLASS_SHIFT;
        if (k == 0 || class != order[k - 1].key >> CLASS_SHIFT)
            grid_rebuild(&rsa.placed, &extent, ldexp(max_reach, -(int)class), count);
        ball next = {.radius = part_grain(self, part, order[k].first).reach};
        fits = find_place(&rsa, order[k].key, &next);
        grid_add(&rsa.placed, next);
        places[order[k].first] = next.at;
    }
    grid_free(&rsa.placed);
    abut_free(order);
    return fits;
}

static bool is_wanted(const packing *self, size_t part)
{
    return part >= self->first_part && part < self->end_part;
}

bool scatter_place(packing *self)
{
    const size_t mark = abut_scratch_mark();
    const slices cut = slice(self);
    abut_vec3 **filled = ABUT_SCRATCH_ZEROED(abut_vec3 *, self->parts + 1);
    bool fits = true;
    for (size_t part = 0; part < self->parts && fits; part += 2)
        if (is_wanted(self, part) || is_wanted(self, part + 1) || (part > 0 && is_wanted(self, part - 1))) {
            filled[part] =
                is_wanted(self, part) ? part_places(self, part) : ABUT_SCRATCH(abut_vec3, part_size(self, part));
            fits = fill_slice(self, &cut, part, (abut_vec3 *const[2]){0}, filled[part]);
        }
    for (size_t part = self->first_part | 1U; part < self->end_part && fits; part += 2)
        fits = fill_slice(self, &cut, part, (abut_vec3 *const[]){filled[part - 1], filled[part + 1]},
                          part_places(self, part));
    abut_scratch_release(mark);
    return abut_reduce_value(self->scene, ABUT_MIN, fits) > 0;
}
