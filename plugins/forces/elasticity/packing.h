/* Which elements go in each pack of four, and which packs workers may evaluate at the same time.
 *
 * Runs of packs make chunks. The chunks are coloured so that no two of one colour share a point, and so none of them
 * add to the same force or stiffness block. One colour is evaluated after another. Each sum thus has an order that the
 * mesh alone decides, whatever the number of threads. */
#pragma once

#include <abut/abut.h>

typedef struct packing {
    abut_cells cells;      /* all the field's elements, in mesh order */
    abut_indices elements; /* the active elements, by pack and then lane */
    size_t pack_count;
    size_t chunk_size; /* in packs */
    size_t colour_count;
    abut_buckets chunks;    /* by colour */
    uint32_t *serial_order; /* chunk order for a single worker: the same sums with fewer cache misses */
} packing;

/* Takes ownership of `elements`. Unless x is NULL, it may sort them so that each chunk is spatially compact at x. */
packing packing_make(abut_cells cells, abut_indices elements, size_t point_count, const abut_vec3 *x);
/* Calls the task on ranges of packs that cover them all, from several workers if the mesh is large. */
void packing_for_each(const packing *packed, abut_task *task, void *data);

/* Whether a lane lies past the last element. It then repeats that element, and must be given no stiffness. */
static inline bool packing_is_padding(const packing *packed, size_t pack, uint32_t lane)
{
    return 4 * pack + lane >= packed->elements.count;
}

static inline uint32_t packing_element(const packing *packed, size_t pack, uint32_t lane)
{
    return packed->elements.at[packing_is_padding(packed, pack, lane) ? packed->elements.count - 1 : 4 * pack + lane];
}

/* What a force field's `add` passes to its tasks. */
typedef struct assembly {
    const void *field;
    abut_vec3 *force;
    abut_mat3 *edge_blocks; /* NULL if no stiffness is wanted */
} assembly;

/* The mean Cauchy stress of the element in each lane of a pack, in Pa. */
typedef void pack_stress(const void *field, size_t pack, abut_mat3 cauchy[4]);
/* Implements a force field's `stress`. Inactive elements get zero. */
abut_cells packing_stress(const packing *packed, pack_stress *stress_of, const void *field, abut_mat3 *cauchy);
