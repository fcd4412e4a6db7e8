/* Positions for a sample of grains, such that their bounding balls are disjoint and inside a region. A large sample is
 * split round-robin into parts, each in its own slice of the region. A part comes out the same whichever others are
 * made, so a rank makes only those that it needs. Grains are numbered part by part. */
#pragma once

#include "grid.h"
#include "stock.h"

/* A part has at least this many grains, unless it is the only one. */
enum { PART_GRAINS = 100000 };

typedef struct packing {
    const abut_scene *scene;
    const region *space;
    const stock *grains;
    size_t count, from, to; /* the sample's size, and the range of grains that this rank wants */

    size_t parts, first_part, end_part; /* the number of parts, and the range that holds the wanted grains */
    size_t per_part;                    /* grains per part; the first parts may have one more */
    abut_vec3 *places;                  /* for the grains of that range of parts, in the region's frame */
} packing;

/* The number of a part's first grain. */
static inline size_t part_start(const packing *self, size_t part)
{
    const size_t more = self->count - self->parts * self->per_part;
    return part * self->per_part + (part < more ? part : more);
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
/* Splits the sample into parts, and allocates `places`. */
void packing_divide(packing *self, size_t parts);
/* Fills `places`, which the caller frees even on failure. Returns false if the grains do not fit. [together] */
bool packing_place(packing *self);
/* Searches for the greatest count, up to `max`, with which packing_place succeeds. [together] */
size_t packing_capacity(const abut_scene *scene, const region *space, const stock *grains, size_t max);

/* scatter.c [together] */
bool scatter_place(packing *self);

/* lattice.c. The capacity is counted only up to `max`. The count to be placed must not exceed it. */
size_t lattice_capacity(const region *space, const stock *grains, size_t max);
void lattice_place(packing *self);
