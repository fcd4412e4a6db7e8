/* Places grains on close-packed layers, spaced as widely as the count allows. Each grain takes a random site, and is
 * jittered within the free space around that. */
#include "packing.h"

#define ROW 0.8660254037844387   /* the distance between rows, in spacings */
#define LAYER 0.8164965809277261 /* and between layers */
#define CLEAR (1 + 1e-9)         /* keeps rounding from making an overlap */
#define MAX_STEPS 1e9

enum { BISECTIONS = 7, JITTER_TRIES = 8 };

/* Sites lie on a finer grid, whose steps are half a spacing, a third of a row, and a layer. */
typedef struct lattice {
    const region *space;
    double reach;
    abut_vec3 first, step;
    uint32_t last[3];
    bool empty;
} lattice;

/* A lattice of at least this spacing, stretched to reach both ends of each axis. */
static lattice lattice_make(const region *space, double reach, double spacing)
{
    abut_vec3 low, high;
    lattice grid = {space, reach, .empty = !region_centre_bounds(space, reach, &low, &high)};
    const double min_step[3] = {spacing / 2, spacing * ROW / 3, spacing * LAYER};
    double first[3], step[3];
    for (uint32_t k = 0; k < 3; k++) {
        const double length = abut_along(abut_sub(high, low), k);
        grid.last[k] = (uint32_t)abut_min(length / min_step[k], MAX_STEPS);
        step[k] = grid.last[k] > 0 ? length / grid.last[k] : 0;
        first[k] = abut_along(low, k) + (grid.last[k] > 0 ? 0 : length / 2);
    }
    grid.first = abut_vec(first[0], first[1], first[2]);
    grid.step = abut_vec(step[0], step[1], step[2]);
    return grid;
}

/* Counts the sites up to `max`, and lists those from number `first` on. */
static size_t walk(const lattice *grid, size_t first, size_t max, abut_points *sites)
{
    size_t count = 0;
    for (uint32_t z = 0; z <= grid->last[2] && !grid->empty; z++)
        for (uint32_t y = z % 2; y <= grid->last[1]; y += 3)
            for (uint32_t x = (y / 3 + z) % 2; x <= grid->last[0]; x += 2) {
                const abut_vec3 at = abut_add(grid->first, abut_times(grid->step, abut_vec(x, y, z)));
                if (!region_contains(grid->space, at, grid->reach))
                    continue;
                if (count++ == max)
                    return max;
                if (count > first)
                    ABUT_PUSH(*sites, at);
            }
    return count;
}

static size_t count_sites(const region *space, double reach, double spacing, size_t max)
{
    const lattice grid = lattice_make(space, reach, spacing);
    return walk(&grid, SIZE_MAX, max, &(abut_points){0});
}

size_t lattice_capacity(const region *space, const stock *grains, size_t max)
{
    return count_sites(space, grains->max_reach, 2 * CLEAR * grains->max_reach, max);
}

static double widest_spacing(const region *space, double reach, size_t count)
{
    double fits = 2 * CLEAR * reach, fails = 2 * fits;
    for (uint32_t k = 0; k < BISECTIONS; k++) {
        const double spacing = (fits + fails) / 2;
        *(count_sites(space, reach, spacing, count) == count ? &fits : &fails) = spacing;
    }
    return fits;
}

static abut_vec3 jitter(const region *space, rng *random, abut_vec3 site, double reach, double spacing)
{
    for (uint32_t k = 0; k < JITTER_TRIES; k++) {
        const abut_vec3 at = abut_madd(site, spacing / (2 * CLEAR) - reach, rng_in_ball(random, space->planar));
        if (region_contains(space, at, reach))
            return at;
    }
    return site;
}

/* Each part gets a run of the sites, in proportion to its grains. */
void lattice_place(packing *self)
{
    const region *space = self->space;
    const double spacing = widest_spacing(space, self->grains->max_reach, self->count);
    const lattice grid = lattice_make(space, self->grains->max_reach, spacing);
    const size_t total = count_sites(space, self->grains->max_reach, spacing, UINT32_MAX);
    packing_divide(self, self->count / PART_GRAINS);
    const size_t first = total * part_start(self, self->first_part) / self->count;
    abut_points sites = {0};
    walk(&grid, first, total * part_start(self, self->end_part) / self->count, &sites);
    for (size_t part = self->first_part; part < self->end_part; part++) {
        const size_t mark = abut_scratch_mark(), from = total * part_start(self, part) / self->count;
        rng random = rng_make((uint64_t)self->grains->seed, 2 + 2 * part);
        const uint32_t *order = rng_permutation(&random, total * part_start(self, part + 1) / self->count - from);
        for (size_t k = 0; k < part_size(self, part); k++)
            part_places(self, part)[k] =
                jitter(space, &random, sites.at[from - first + order[k]], part_grain(self, part, k).reach, spacing);
        abut_scratch_release(mark);
    }
    abut_free(sites.at);
}
