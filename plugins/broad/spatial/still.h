/* Trees of boxes that do not move, and their pairs with those that are awake. */
#pragma once

#include "forest.h"

enum { MAX_NEAR = 7 };

/* What a search with a box somewhat larger than a proxy's has found. It serves until the proxy leaves that box. */
typedef struct vicinity {
    abut_box box;
    uint32_t count; /* above MAX_NEAR if they are too many to keep */
    uint32_t near[MAX_NEAR];
} vicinity;

/* All zero is an empty one. */
typedef struct still_forest {
    forest trees;
    ABUT_ARRAY(vicinity) vicinities; /* for each place in the list of awake proxies */
} still_forest;

void still_build(still_forest *self, const abut_box *boxes, selection members);
/* Finds the pairs of an awake proxy and a member. It ignores a member whose entry in `homes` is no longer `home`. */
void still_find(still_forest *self, const search *call, const abut_proxies *proxies, const uint8_t *homes,
                uint8_t home);
