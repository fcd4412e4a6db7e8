/* Bounding boxes, and an eight-way hierarchy of them that is refitted as they move. [any worker] */
#pragma once

#include <abut/containers.h>

/* An axis-aligned box in single precision, rounded outwards. The fourth entries are padding for vector loads. */
typedef struct abut_box {
    float low[4], high[4];
} abut_box;

/* The empty box. It overlaps nothing, and joining it changes nothing. */
static inline abut_box abut_box_empty(void)
{
    const abut_box box = {{INFINITY, INFINITY, INFINITY, 0}, {-INFINITY, -INFINITY, -INFINITY, 0}};
    return box;
}

/* A box that holds the one from `low` to `high`, grown by `margin` on every side. */
static inline abut_box abut_box_make(abut_vec3 low, abut_vec3 high, double margin)
{
    const double from[4] = {low.x, low.y, low.z, 0}, to[4] = {high.x, high.y, high.z, 0};
    const double rounding = 1.0 / (1U << 23U);
    abut_box box;
    for (uint32_t k = 0; k < 4; k++) {
        box.low[k] = (float)(from[k] - margin - (fabs(from[k]) + margin) * rounding);
        box.high[k] = (float)(to[k] + margin + (fabs(to[k]) + margin) * rounding);
    }
    return box;
}

/* The bounding box of an oriented box, which has this centre and these half sizes in the frame `origin`, `axes`. */
static inline abut_box abut_box_rotated(abut_vec3 origin, abut_mat3 axes, abut_vec3 centre, abut_vec3 half,
                                        double margin)
{
    const abut_vec3 middle = abut_add(origin, abut_apply(axes, centre)),
                    reach = abut_apply(
                        abut_mat_columns(abut_vec_abs(axes.x), abut_vec_abs(axes.y), abut_vec_abs(axes.z)), half);
    return abut_box_make(abut_sub(middle, reach), abut_add(middle, reach), margin);
}

/* The bounding box of two boxes. */
static inline abut_box abut_box_join(const abut_box *a, const abut_box *b)
{
    abut_box box;
    for (uint32_t k = 0; k < 4; k++) {
        box.low[k] = a->low[k] < b->low[k] ? a->low[k] : b->low[k];
        box.high[k] = a->high[k] > b->high[k] ? a->high[k] : b->high[k];
    }
    return box;
}

/* Whether two boxes overlap. Touching counts. */
static inline bool abut_box_overlaps(const abut_box *a, const abut_box *b)
{
    bool overlap = true;
    for (uint32_t k = 0; k < 3; k++)
        overlap &= (a->low[k] <= b->high[k]) & (b->low[k] <= a->high[k]);
    return overlap;
}

/* Whether one box holds another. */
static inline bool abut_box_contains(const abut_box *outer, const abut_box *inner)
{
    bool holds = true;
    for (uint32_t k = 0; k < 3; k++)
        holds &= (outer->low[k] <= inner->low[k]) & (inner->high[k] <= outer->high[k]);
    return holds;
}

/* The bounding box of an array of boxes. */
ABUT_TOOLKIT abut_box abut_box_around(const abut_box *boxes, size_t count);

#define ABUT_TREE_WIDTH 8U /* the children of each node of an abut_tree */

/* An eight-way bounding volume hierarchy that can be refitted. All zero is an empty tree. */
typedef struct abut_tree {
    size_t count;    /* of boxes */
    size_t leaves;   /* each holds ABUT_TREE_WIDTH boxes */
    uint32_t levels; /* the leaves are level 0 */
    size_t level_start[12];
    struct abut_tree_node *nodes;
    uint32_t *order; /* the boxes, leaf by leaf */
    abut_box bounds;
    float *weights;      /* of each leaf in the spread, so that a few vast ones cannot hide the rest */
    double built_spread; /* how loose the leaves were when it was built */
} abut_tree;

/* Refits the tree to these boxes. It is built anew when their number has changed, or its leaves have spread. */
ABUT_TOOLKIT void abut_tree_update(abut_tree *tree, const abut_box *boxes, size_t count);

/* Frees a tree's memory, and leaves it empty. */
ABUT_TOOLKIT void abut_tree_free(abut_tree *tree);

/* The number of boxes at a depth. Depth 0 is the box around all, and depth `levels` has the boxes that were given. */
ABUT_TOOLKIT size_t abut_tree_width(const abut_tree *tree, uint32_t depth);
/* One of the boxes at a depth. Box n bounds boxes 8n to 8n + 7 of the next depth. */
ABUT_TOOLKIT abut_box abut_tree_box(const abut_tree *tree, uint32_t depth, size_t index);

/* The indices of two boxes that overlap. */
typedef struct abut_overlap {
    uint32_t a, b;
} abut_overlap;

/* Receives overlaps, some hundreds at a time; they are borrowed until it returns. */
typedef void abut_overlap_sink(void *data, const abut_overlap *overlaps, size_t count);

/* Reports each box in leaves [begin, end) of a with each box of b that it overlaps. When a is b, the whole range of
 * leaves gives each pair of different boxes once, in either order. [any worker] */
ABUT_TOOLKIT void abut_tree_overlaps(const abut_tree *a, size_t begin, size_t end, const abut_tree *b,
                                     abut_overlap_sink *sink, void *data);
/* Reports each box of the tree that overlaps this one, as b, with `label` as a. [any worker] */
ABUT_TOOLKIT void abut_tree_query(const abut_tree *tree, const abut_box *box, uint32_t label, abut_overlap_sink *sink,
                                  void *data);
