/* Places for a sample of a stock's grains, at which the balls around them are apart and inside a region. */
#ifndef PLUGINS_MEDIUM_PACKING_H
#define PLUGINS_MEDIUM_PACKING_H

#include "crowd.h"
#include "stock.h"

/* Each function that takes `places` sets, in the region's frame, that of each grain of a sample of `count`. */

/* packing.c */
bool packing_place(const region *space, const stock *grains, size_t count, abut_vec3 *places);
/* The greatest count, up to `most`, with which a search finds that to succeed. */
size_t packing_capacity(const region *space, const stock *grains, size_t most);

/* scatter.c */
bool scatter_place(const region *space, const stock *grains, size_t count, abut_vec3 *places);

/* lattice.c. The count must not exceed the capacity, which is given only up to `most`. */
size_t lattice_capacity(const region *space, const stock *grains, size_t most);
void lattice_place(const region *space, const stock *grains, size_t count, abut_vec3 *places);

#endif
