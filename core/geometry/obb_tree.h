/* A binary tree of oriented boxes over points, segments or triangles (Gottschalk, Lin and Manocha 1996). A node is
 * split when a search first enters it, so a tree costs only as much as its searches need. */
#pragma once

#include "geometry/obb.h"

#include <abut/containers.h>

/* A triangle. A segment or a point repeats its last corner. */
typedef struct obb_item {
    uint32_t corners[3];
    uint32_t label;
} obb_item;

typedef struct obb_node {
    obb box;               /* its x axis is the one along which its items spread most */
    uint32_t first, count; /* a range of the items; a leaf has one */
    uint32_t children;     /* the first of two adjacent nodes; 0 until it has been split */
    uint32_t depth;
} obb_node;

typedef struct obb_tree {
    abut_points points;
    ABUT_ARRAY(obb_item) items; /* at least one. Splitting reorders them */
    ABUT_ARRAY(obb_node) nodes;
    double size;     /* the radius of the root's box */
    double rounding; /* lengths below this are lost in the rounding of its points */
} obb_tree;

/* Starts the tree anew from its root. Call it whenever the points or the items have changed. */
void obb_tree_reset(obb_tree *tree);
void obb_tree_free(obb_tree *tree);

static inline void obb_tree_corners(const obb_tree *tree, const obb_item *item, abut_vec3 corners[3])
{
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = tree->points.at[item->corners[k]];
}

/* A branch-and-bound search for the pair of items that costs least, such as the nearest. A caller starts its own struct
 * with this one. */
typedef struct obb_search {
    obb_tree *a, *b;  /* without b, the search is among a's items alone, and the functions get NULL for b's part */
    transform b_in_a; /* the search takes place in a's frame */
    double limit;     /* what costs more is passed over. `visit` lowers it, and ends the search with minus infinity */
    /* A lower bound on the cost of anything within two boxes. NULL for their distance. */
    double (*bound)(const struct obb_search *search, const obb *a, const obb *b);
    void (*visit)(struct obb_search *search, const obb_item *a, const obb_item *b, double bound);
} obb_search;

void obb_search_run(obb_search *search);
