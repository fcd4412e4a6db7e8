/* Fits, splits and searches a tree of oriented boxes. */
#include "geometry/obb_tree.h"

/* A box takes its axes from about this many of its items. Below MAX_DEPTH, nodes are halved wherever their items lie.
 */
enum { AXIS_SAMPLES = 32, MAX_DEPTH = 64 };

/* The rounding of a transformed point, as a fraction of its distance from the origin. */
#define ROUNDING 1e-14

static abut_mat3 axes_of_triangle(const abut_vec3 corners[3])
{
    const abut_vec3 sides[] = {abut_sub(corners[1], corners[0]), abut_sub(corners[2], corners[1]),
                               abut_sub(corners[0], corners[2])};
    const uint32_t longest =
        abut_max_axis(abut_vec(abut_square(sides[0]), abut_square(sides[1]), abut_square(sides[2])));
    const abut_vec3 x = abut_unit_or(sides[longest], abut_vec(1, 0, 0));
    /* For a sliver the first projection leaves only rounding, which need not be perpendicular. */
    const abut_vec3 y = abut_across(abut_unit(abut_across(sides[(longest + 1) % 3], x)), x),
                    unit = abut_square(y) > 0.5 ? abut_unit(y) : abut_perpendicular(x);
    return abut_mat_columns(x, unit, abut_cross(x, unit));
}

/* The principal axes of the corners, in order of falling variance. */
static abut_mat3 principal_axes(const obb_tree *tree, const obb_item *items, uint32_t count)
{
    const abut_vec3 origin = tree->points.at[items->corners[0]];
    abut_mat3 moments = abut_mat_uniform(0), axes;
    abut_vec3 sum = abut_zero();
    double samples = 0;
    for (uint32_t i = 0; i < count; i += 1 + count / AXIS_SAMPLES)
        for (uint32_t k = 0; k < 3; k++) {
            const abut_vec3 point = abut_sub(tree->points.at[items[i].corners[k]], origin);
            moments = abut_mat_madd(moments, 1, abut_mat_outer(point, point));
            sum = abut_add(sum, point);
            samples++;
        }
    const abut_vec3 variances =
        abut_mat_diagonalise(abut_mat_madd(moments, -1 / samples, abut_mat_outer(sum, sum)), 1e-3, &axes);
    const abut_vec3 columns[] = {axes.x, axes.y, axes.z};
    const uint32_t first = abut_max_axis(variances), next = (first + 1) % 3, last = (first + 2) % 3;
    const bool in_order = abut_along(variances, next) >= abut_along(variances, last);
    return abut_mat_columns(columns[first], columns[in_order ? next : last], columns[in_order ? last : next]);
}

static obb_node fit(const obb_tree *tree, uint32_t first, uint32_t count, uint32_t depth)
{
    const obb_item *items = tree->items.at + first;
    abut_vec3 corners[3], low = abut_zero(), high = abut_zero();
    obb_tree_corners(tree, items, corners);
    const transform frame = {count == 1 ? axes_of_triangle(corners) : principal_axes(tree, items, count), corners[0]};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < 3; k++) {
            const abut_vec3 point = transform_undo(&frame, tree->points.at[items[i].corners[k]]);
            low = abut_vec_min(low, point);
            high = abut_vec_max(high, point);
        }
    const abut_vec3 centre = transform_apply(&frame, abut_lerp(low, high, 0.5)), sides = abut_sub(high, low);
    const double margin = ROUNDING * (abut_length(centre) + abut_length(sides));
    return (obb_node){.box = {{frame.axes, centre}, abut_madd(abut_vec(margin, margin, margin), 0.5, sides)},
                      .first = first,
                      .count = count,
                      .depth = depth};
}

void obb_tree_reset(obb_tree *tree)
{
    const obb_node root = fit(tree, 0, (uint32_t)tree->items.count, 0);
    tree->nodes.count = 0;
    ABUT_PUSH(tree->nodes, root);
    tree->size = abut_length(root.box.half);
    tree->rounding = 8 * ROUNDING * (abut_length(root.box.frame.origin) + 2 * tree->size);
}

void obb_tree_free(obb_tree *tree)
{
    abut_free(tree->points.at);
    abut_free(tree->items.at);
    abut_free(tree->nodes.at);
    *tree = (obb_tree){0};
}

/* Moves the items whose centroids are behind a plane to the front, and returns their number. */
static uint32_t partition(obb_tree *tree, const obb_node *node, abut_vec3 normal)
{
    obb_item *items = tree->items.at + node->first;
    const double level = 3 * abut_dot(node->box.frame.origin, normal);
    uint32_t behind = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        const obb_item item = items[i];
        abut_vec3 corners[3];
        obb_tree_corners(tree, &item, corners);
        if (abut_dot(abut_add(abut_add(corners[0], corners[1]), corners[2]), normal) < level) {
            items[i] = items[behind];
            items[behind++] = item;
        }
    }
    return behind;
}

/* Cuts a node through the middle of its box, across the first axis that leaves items on both sides. */
static void split(obb_tree *tree, uint32_t index)
{
    const obb_node node = tree->nodes.at[index];
    const abut_vec3 axes[] = {node.box.frame.axes.x, node.box.frame.axes.y, node.box.frame.axes.z};
    uint32_t count = 0;
    for (uint32_t k = 0; k < 3 && count == 0 && node.depth < MAX_DEPTH; k++)
        count = partition(tree, &node, axes[k]) % node.count;
    count = count > 0 ? count : node.count / 2;
    const uint32_t children = (uint32_t)tree->nodes.count;
    ABUT_PUSH(tree->nodes, fit(tree, node.first, count, node.depth + 1));
    ABUT_PUSH(tree->nodes, fit(tree, node.first + count, node.count - count, node.depth + 1));
    tree->nodes.at[index].children = children;
}

/* Splitting moves the nodes, so no pointer to one outlives this call. */
static inline uint32_t children_of(obb_tree *tree, uint32_t index)
{
    if (tree->nodes.at[index].children == 0)
        split(tree, index);
    return tree->nodes.at[index].children;
}

static inline double bound_of(const obb_search *search, const obb *a, const obb *b)
{
    if (search->bound)
        return search->bound(search, a, b);
    return b ? obb_distance(a, b, search->limit) : 0;
}

/* Searches node i of a and node j of b, whose box is `placed` in a's frame. It opens the larger, and takes the cheaper
 * child first. NOLINTNEXTLINE(misc-no-recursion): as deep as the two trees */
static void descend(obb_search *search, uint32_t i, uint32_t j, const obb *placed, double bound)
{
    const obb_node *a = &search->a->nodes.at[i], *b = placed ? &search->b->nodes.at[j] : NULL;
    const bool b_is_leaf = !b || b->count == 1;
    if (a->count == 1 && b_is_leaf) {
        search->visit(search, &search->a->items.at[a->first], b ? &search->b->items.at[b->first] : NULL, bound);
        return;
    }
    const bool opens_a = b_is_leaf || (a->count > 1 && abut_square(a->box.half) > abut_square(placed->half));
    const uint32_t children = opens_a ? children_of(search->a, i) : children_of(search->b, j);
    obb boxes[2];
    double bounds[2];
    for (uint32_t k = 0; k < 2; k++) {
        if (!opens_a)
            boxes[k] = obb_moved(&search->b_in_a, &search->b->nodes.at[children + k].box);
        bounds[k] =
            bound_of(search, &search->a->nodes.at[opens_a ? children + k : i].box, opens_a ? placed : &boxes[k]);
    }
    for (uint32_t turn = 0, k = bounds[1] < bounds[0]; turn < 2 && bounds[k] <= search->limit; turn++, k = 1 - k) {
        if (opens_a)
            descend(search, children + k, j, placed, bounds[k]);
        else
            descend(search, i, children + k, &boxes[k], bounds[k]);
        if (search->limit == -HUGE_VAL)
            return;
    }
}

void obb_search_run(obb_search *search)
{
    obb placed;
    if (search->b)
        placed = obb_moved(&search->b_in_a, &search->b->nodes.at[0].box);
    const obb *other = search->b ? &placed : NULL;
    const double bound = bound_of(search, &search->a->nodes.at[0].box, other);
    if (bound <= search->limit)
        descend(search, 0, 0, other, bound);
}
