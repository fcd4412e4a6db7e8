/* AABB trees, one for each class of sizes, so that no large box inflates the nodes above small ones. */
#pragma once

#include "rows.h"

typedef struct size_class {
    abut_tree tree;
    abut_indices labels;
    ABUT_ARRAY(abut_box) boxes;
    float min_size, max_size; /* the range in which a member may stay in the class */
} size_class;

/* All zero is an empty forest. */
typedef struct forest {
    abut_indices members;
    ABUT_ARRAY(size_class) classes; /* the smallest boxes first */
} forest;

/* Finds the pairs among `members`, and those of a member with one of `others`. */
void forest_find(forest *self, const search *call, selection members, selection others);
/* The two halves of that for members that need no pairs among themselves: bringing the trees up to date, and finding
 * the pairs of a member and another box. */
void forest_update(forest *self, const abut_box *boxes, selection members);
void forest_query(const forest *self, const search *call, selection others);
