/* Chooses between random sequential addition and a lattice. */
#include "packing.h"

/* Packing fractions of the bounding balls, in 3D and in 2D. */
static const double quick_to_scatter[2] = {0.25, 0.45}; /* up to here a ball needs few tries */
static const double hard_to_beat[2] = {0.42, 0.62};     /* scattering is not tried against a lattice this dense */
static const double beyond_scatter[2] = {0.75, 0.9};

/* The search for a capacity ends at a relative error of 1 / PRECISION. */
enum { PRECISION = 50 };

static double count_at(const region *space, const stock *grains, const double fraction[2])
{
    return fraction[space->planar] * space->measure / grains->mean_ball;
}

static size_t max_scattered(const region *space, const stock *grains, size_t sites)
{
    if ((double)sites >= count_at(space, grains, hard_to_beat))
        return sites;
    /* A small sample lacks the distribution's largest grains, so its balls are smaller than the mean. */
    return (size_t)abut_min(count_at(space, grains, beyond_scatter) + 1, ABUT_MAX_ELEMENTS);
}

void packing_divide(packing *self, size_t parts)
{
    self->parts = parts > 0 ? parts : 1;
    self->per_part = self->count / self->parts;
    self->first_part = 0;
    while (self->first_part < self->parts && part_start(self, self->first_part + 1) <= self->from)
        self->first_part++;
    self->end_part = self->first_part;
    while (self->end_part < self->parts && part_start(self, self->end_part) < self->to)
        self->end_part++;
    abut_free(self->places);
    self->places = ABUT_NEW(abut_vec3, part_start(self, self->end_part) - part_start(self, self->first_part));
}

bool packing_place(packing *self)
{
    const size_t count = self->count;
    const bool loose = (double)count <= count_at(self->space, self->grains, quick_to_scatter);
    if (loose && scatter_place(self))
        return true;
    const size_t sites = lattice_capacity(self->space, self->grains, count);
    if (sites < count)
        return !loose && count <= max_scattered(self->space, self->grains, sites) && scatter_place(self);
    lattice_place(self);
    return true;
}

size_t packing_capacity(const abut_scene *scene, const region *space, const stock *grains, size_t max)
{
    size_t fits = lattice_capacity(space, grains, max);
    const size_t limit = max_scattered(space, grains, fits);
    for (size_t fails = (limit < max ? limit : max) + 1; fails > fits + 1 + fits / PRECISION;) {
        const size_t count = (fits + fails) / 2;
        packing trial = {
            scene, space, grains, count, abut_rank_share(scene, count, false), abut_rank_share(scene, count, true)};
        *(scatter_place(&trial) ? &fits : &fails) = count;
        abut_free(trial.places);
    }
    return fits;
}
