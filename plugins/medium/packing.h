/* Places for a sample of a stock's grains, at which the balls around them are apart and inside a region.
 *
 * A large sample is dealt out in turn to parts, each of which gets a slice of the region. A part comes out the same
 * whichever others are made, so a rank makes only those that it needs. The grains are numbered part by part. */
#ifndef PLUGINS_MEDIUM_PACKING_H
#define PLUGINS_MEDIUM_PACKING_H

#include "crowd.h"
#include "stock.h"

/* A part has at least this many grains, unless it is the only one. */
enum { PART_GRAINS = 100000 };

typedef struct packing {
    const abut_scene *scene;
    const region *space;
    const stock *grains;
    size_t count, from, to; /* of the sample, and the numbers that are wanted */

    size_t parts, first_part, end_part; /* all, and those that hold the wanted numbers */
    size_t each;                        /* the grains of a part; the first parts may have one more */
    abut_vec3 *places;                  /* of the grains of those, in the region's frame */
} packing;

/* The number of a part's first grain. */
static inline size_t part_start(const packing *self, size_t part)
{
    const size_t more = self->count - self->parts * self->each;
    return part * self->each + (part < more ? part : more);
}

static inline size_t part_size(const packing *self, size_t part)
{
    return part_start(self, part + 1) - part_start(self, part);
}

static inline grain part_grain(const packing *self, size_t part, size_t k)
{
    return stock_grain(self->grains, k * self->parts + part, self->count);
}

static inline abut_vec3 *part_places(const packing *self, size_t part)
{
    return self->places + (part_start(self, part) - part_start(self, self->first_part));
}

/* packing.c */
/* Sets the parts, and makes room for the places. */
void packing_divide(packing *self, size_t parts);
/* Sets the places, which the caller frees either way. [together] */
bool packing_place(packing *self);
/* The greatest count, up to `most`, with which a search finds that to succeed. [together] */
size_t packing_capacity(const abut_scene *scene, const region *space, const stock *grains, size_t most);

/* scatter.c [together] */
bool scatter_place(packing *self);

/* lattice.c. The count must not exceed the capacity, which is given only up to `most`. */
size_t lattice_capacity(const region *space, const stock *grains, size_t most);
void lattice_place(packing *self);

#endif
