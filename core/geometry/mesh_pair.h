/* Queries between two meshes, each a tree of oriented boxes. All points and directions are in the frame of the first.
 */
#pragma once

#include "geometry/approach.h"
#include "geometry/obb_tree.h"
#include "geometry/triangle_pair.h"

typedef struct mesh_pair {
    obb_tree *a, *b;
    transform b_in_a;
    /* Optional. Whether the items with these labels are to be passed over. */
    bool (*ignores)(const void *data, uint32_t a, uint32_t b);
    const void *data;
} mesh_pair;

/* An item of each mesh. */
typedef struct item_pair {
    obb_item a, b;
} item_pair;

typedef struct mesh_contact {
    item_pair items;
    closest_points points;
} mesh_contact;

static inline void mesh_pair_corners(const mesh_pair *pair, const item_pair *items, abut_vec3 a[3], abut_vec3 b[3])
{
    obb_tree_corners(pair->a, &items->a, a);
    for (uint32_t k = 0; k < 3; k++)
        b[k] = transform_apply(&pair->b_in_a, pair->b->points.at[items->b.corners[k]]);
}

/* mesh_pair.c */
/* Lists items that touch or cross, until there are `capacity`, and returns their number. */
size_t mesh_pair_crossings(const mesh_pair *pair, item_pair *found, size_t capacity);
/* Finds the closest points, whose gap is 0 if the meshes meet. False if they are further apart than `within`. */
bool mesh_pair_nearest(const mesh_pair *pair, double within, mesh_contact *found);
/* A time for which a is sure not to hit b: 0 if it does so now, and infinity if not within `limit`. */
double mesh_pair_delay(const mesh_pair *pair, const approach *motion, double limit);

/* penetration.c */
/* Finds a locally shortest translation of b that parts two meshes which touch or cross. It is minus the gap times the
 * normal, and brings the two points together. */
mesh_contact mesh_pair_depth(const mesh_pair *pair);
