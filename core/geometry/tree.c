/* A complete eight-way tree, stored level by level with no pointers: node n of a level holds the boxes of nodes 8n to
 * 8n + 7 of the level below, so that one vector test covers them all. It is built by median splits. */
#include <abut/simd/lanes.h>

#include <abut/tree.h>

#include <float.h>

enum { WIDTH = ABUT_TREE_WIDTH, BUFFERED = 256, MAX_WEIGHT = 16, STACK_SIZE = 12 * WIDTH };

/* The leaves may grow by this factor before the tree is built anew. */
#define MAX_SPREAD 1.25

typedef struct abut_tree_node {
    float low[3][WIDTH], high[3][WIDTH];
} node;

static const abut_box empty = {{INFINITY, INFINITY, INFINITY, 0}, {-INFINITY, -INFINITY, -INFINITY, 0}};

abut_box abut_box_around(const abut_box *boxes, size_t count)
{
    float4 low = float4_load(empty.low), high = float4_load(empty.high);
    for (size_t i = 0; i < count; i++) {
        low = float4_min(low, float4_load(boxes[i].low));
        high = float4_max(high, float4_load(boxes[i].high));
    }
    abut_box around;
    float4_store(around.low, low);
    float4_store(around.high, high);
    return around;
}

static size_t nodes_for(size_t count)
{
    return (count + WIDTH - 1) / WIDTH;
}

typedef struct centre {
    float at[3];
    uint32_t box;
} centre;

static uint32_t widest_axis(const centre *centres, size_t count)
{
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < 3; k++) {
            low[k] = centres[i].at[k] < low[k] ? centres[i].at[k] : low[k];
            high[k] = centres[i].at[k] > high[k] ? centres[i].at[k] : high[k];
        }
    const uint32_t axis = high[1] - low[1] > high[0] - low[0];
    return high[2] - low[2] > high[axis] - low[axis] ? 2 : axis;
}

/* Hoare's selection: afterwards no centre before `nth` lies beyond any from `nth` on. */
static void select_nth(centre *centres, ptrdiff_t count, ptrdiff_t nth, uint32_t axis)
{
    uint64_t random = 1;
    for (ptrdiff_t left = 0, right = count - 1; left < right;) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        const float pivot = centres[left + (ptrdiff_t)((random >> 32U) * (uint64_t)(right - left + 1) >> 32U)].at[axis];
        ptrdiff_t i = left, j = right;
        while (i <= j) {
            while (centres[i].at[axis] < pivot)
                i++;
            while (centres[j].at[axis] > pivot)
                j--;
            if (i <= j) {
                const centre moved = centres[i];
                centres[i++] = centres[j];
                centres[j--] = moved;
            }
        }
        left = j < nth ? i : left;
        right = nth < i ? j : right;
    }
}

/* Where to split so that both parts are whole nodes of the highest level that the range has more than one of. */
static size_t split_point(size_t count)
{
    size_t unit = WIDTH;
    while (unit * WIDTH < count)
        unit *= WIDTH;
    const size_t units = (count + unit) / (2 * unit);
    return (units > 0 ? units : 1) * unit;
}

typedef struct halves {
    centre *centres;
    size_t split, count;
} halves;

static void sort_centres(centre *centres, size_t count);

static void sort_half(void *data, size_t begin, size_t end) /* NOLINT(misc-no-recursion) */
{
    const halves *parts = data;
    for (size_t half = begin; half < end; half++)
        sort_centres(parts->centres + (half ? parts->split : 0), half ? parts->count - parts->split : parts->split);
}

static void sort_centres(centre *centres, size_t count) /* NOLINT(misc-no-recursion): logarithmic depth */
{
    if (count <= WIDTH)
        return;
    halves parts = {centres, split_point(count), count};
    select_nth(centres, (ptrdiff_t)count, (ptrdiff_t)parts.split, widest_axis(centres, count));
    if (count > 1024)
        abut_parallel_for(2, 1, sort_half, &parts);
    else
        sort_half(&parts, 0, 2);
}

void abut_tree_free(abut_tree *tree)
{
    abut_free(tree->nodes);
    abut_free(tree->order);
    abut_free(tree->weights);
    *tree = (abut_tree){0};
}

static void build(abut_tree *tree, const abut_box *boxes, size_t count)
{
    if (count != tree->count || !tree->nodes) {
        abut_tree_free(tree);
        *tree = (abut_tree){.count = count, .leaves = nodes_for(count)};
        size_t total = 0;
        for (size_t below = count; below > 1 || tree->levels == 0; below = nodes_for(below)) {
            tree->level_start[tree->levels++] = total;
            total += nodes_for(below);
        }
        tree->nodes = ABUT_NEW(node, total);
        tree->order = ABUT_NEW(uint32_t, tree->leaves * WIDTH);
        tree->weights = ABUT_NEW(float, tree->leaves);
    }
    const size_t mark = abut_scratch_mark();
    centre *centres = ABUT_SCRATCH(centre, count);
    for (uint32_t i = 0; i < count; i++) {
        centres[i].box = i;
        for (uint32_t k = 0; k < 3; k++)
            centres[i].at[k] = boxes[i].low[k] + boxes[i].high[k];
    }
    sort_centres(centres, count);
    for (size_t i = 0; i < count; i++)
        tree->order[i] = centres[i].box;
    abut_scratch_release(mark);
}

/* Stores eight boxes in a node, sets *around to their bounds, and returns the sum of that box's sides. */
LANES_INLINE double fill_node(node *to, const abut_box *const from[WIDTH], abut_box *around)
{
    float4 lower = float4_load(empty.low), upper = float4_load(empty.high);
#pragma GCC unroll 2
    for (uint32_t half = 0; half < WIDTH; half += 4) {
        float4 low[4], high[4];
#pragma GCC unroll 4
        for (uint32_t k = 0; k < 4; k++) {
            low[k] = float4_load(from[half + k]->low);
            high[k] = float4_load(from[half + k]->high);
            lower = float4_min(lower, low[k]);
            upper = float4_max(upper, high[k]);
        }
        float4_transpose(low);
        float4_transpose(high);
#pragma GCC unroll 3
        for (uint32_t axis = 0; axis < 3; axis++) {
            float4_store(to->low[axis] + half, low[axis]);
            float4_store(to->high[axis] + half, high[axis]);
        }
    }
    float4_store(around->low, lower);
    float4_store(around->high, upper);
    const float4 sides = upper - lower;
    return (double)(sides[0] + sides[1] + sides[2]);
}

/* One level's worth of a refit. */
typedef struct refitting {
    node *nodes;
    const abut_box *boxes;
    const uint32_t *order; /* of the boxes, or NULL if they are in order */
    size_t count;
    abut_box *bounds;
    const float *weights; /* NULL above the leaves */
} refitting;

static double refit_nodes(void *data, size_t begin, size_t end)
{
    const refitting *level = data;
    double spread = 0;
    for (size_t n = begin; n < end; n++) {
        const abut_box *from[WIDTH];
#pragma GCC unroll 8
        for (size_t k = 0; k < WIDTH; k++) {
            const size_t i = n * WIDTH + k;
            from[k] = i >= level->count ? &empty : &level->boxes[level->order ? level->order[i] : i];
        }
        const double sides = fill_node(&level->nodes[n], from, &level->bounds[n]);
        spread += level->weights ? (double)level->weights[n] * sides : 0;
    }
    return spread;
}

/* Returns the weighted sum of the leaves' sides. */
static double refit(abut_tree *tree, const abut_box *boxes)
{
    const size_t mark = abut_scratch_mark();
    refitting level = {.boxes = boxes, .order = tree->order, .count = tree->count, .weights = tree->weights};
    double spread = 0;
    for (uint32_t height = 0; height < tree->levels; height++) {
        const size_t nodes = nodes_for(level.count);
        level.nodes = tree->nodes + tree->level_start[height];
        level.bounds = ABUT_SCRATCH(abut_box, nodes);
        spread += abut_parallel_sum(nodes, 256, refit_nodes, &level);
        level = (refitting){.boxes = level.bounds, .count = nodes};
    }
    tree->bounds = level.count > 0 ? level.boxes[0] : empty;
    abut_scratch_release(mark);
    return spread;
}

static float leaf_sides(const abut_tree *tree, size_t leaf)
{
    const abut_box box = abut_tree_box(tree, tree->levels - 1, leaf);
    return (box.high[0] - box.low[0]) + (box.high[1] - box.low[1]) + (box.high[2] - box.low[2]);
}

/* Weights the leaves so that none counts for more than MAX_WEIGHT times their geometric mean. Returns the spread. */
static double weigh_leaves(abut_tree *tree)
{
    double logarithms = 0, spread = 0;
    for (size_t leaf = 0; leaf < tree->leaves; leaf++)
        logarithms += (double)logf(fmaxf(leaf_sides(tree, leaf), FLT_MIN)) / (double)tree->leaves;
    const double limit = MAX_WEIGHT * exp(logarithms);
    for (size_t leaf = 0; leaf < tree->leaves; leaf++) {
        const double sides = (double)leaf_sides(tree, leaf);
        tree->weights[leaf] = sides > limit ? (float)(limit / sides) : 1;
        spread += (double)tree->weights[leaf] * sides;
    }
    return spread;
}

void abut_tree_update(abut_tree *tree, const abut_box *boxes, size_t count)
{
    if (tree->nodes && count == tree->count &&
        (refit(tree, boxes) <= MAX_SPREAD * tree->built_spread || count <= WIDTH))
        return;
    build(tree, boxes, count);
    refit(tree, boxes);
    tree->built_spread = weigh_leaves(tree);
}

typedef struct search {
    abut_overlap_sink *sink;
    void *data;
    size_t count;
    abut_overlap found[BUFFERED + WIDTH * WIDTH];
} search;

static void flush(search *out)
{
    if (out->count > 0)
        out->sink(out->data, out->found, out->count);
    out->count = 0;
}

LANES_INLINE uint32_t overlapping_lanes(const node *among, const abut_box *box)
{
    return overlaps8(among->low, among->high, box->low, box->high);
}

LANES_INLINE abut_box lane_box(const node *holder, size_t lane)
{
    return (abut_box){{holder->low[0][lane], holder->low[1][lane], holder->low[2][lane], 0},
                      {holder->high[0][lane], holder->high[1][lane], holder->high[2][lane], 0}};
}

size_t abut_tree_width(const abut_tree *tree, uint32_t depth)
{
    size_t width = depth <= tree->levels ? tree->count : 0;
    for (; depth < tree->levels; depth++)
        width = nodes_for(width);
    return width;
}

abut_box abut_tree_box(const abut_tree *tree, uint32_t depth, size_t index)
{
    return depth == 0 ? tree->bounds
                      : lane_box(&tree->nodes[tree->level_start[tree->levels - depth] + index / WIDTH], index % WIDTH);
}

/* A traversal that yields the leaves which overlap a box, from leaf `first` on. */
typedef struct walk {
    size_t depth;
    struct {
        uint32_t level, index;
    } stack[STACK_SIZE];
} walk;

LANES_INLINE void walk_start(walk *down, const abut_tree *tree)
{
    down->stack[0].level = tree->levels - 1;
    down->stack[0].index = 0;
    down->depth = tree->count > 0;
}

LANES_INLINE uint32_t walk_next(walk *down, const abut_tree *tree, const abut_box *box, size_t first)
{
    while (down->depth > 0) {
        down->depth--;
        const uint32_t level = down->stack[down->depth].level, index = down->stack[down->depth].index;
        if (level == 0)
            return index;
        uint32_t lanes = overlapping_lanes(&tree->nodes[tree->level_start[level] + index], box);
        const size_t first_child = first >> (3 * (level - 1));
        lanes &= first_child / WIDTH == index ? ~0U << (first_child % WIDTH) : ~0U;
        for (; lanes; lanes &= lanes - 1, down->depth++) {
            down->stack[down->depth].level = level - 1;
            down->stack[down->depth].index = index * WIDTH + (uint32_t)__builtin_ctz(lanes);
        }
    }
    return ABUT_NONE;
}

/* Bit 8i + j is set if box i of one leaf overlaps box j of the other. */
LANES_INLINE uint64_t leaf_pairs(const node *a, const node *b)
{
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (uint32_t i = 0; i < WIDTH; i++) {
        const abut_box box = lane_box(a, i);
        bits |= (uint64_t)overlapping_lanes(b, &box) << (WIDTH * i);
    }
    return bits;
}

void abut_tree_overlaps(const abut_tree *a, size_t begin, size_t end, const abut_tree *b, abut_overlap_sink *sink,
                        void *data)
{
    static const uint64_t above_diagonal = 0x0080c0e0f0f8fcfeU;
    search out;
    out.sink = sink;
    out.data = data;
    out.count = 0;
    for (size_t leaf = begin; leaf < end; leaf++) {
        const abut_box box = abut_tree_box(a, a->levels - 1, leaf);
        if (!abut_box_overlaps(&box, &b->bounds))
            continue;
        walk down;
        walk_start(&down, b);
        for (uint32_t other = 0; (other = walk_next(&down, b, &box, a == b ? leaf : 0)) != ABUT_NONE;) {
            uint64_t bits = leaf_pairs(&a->nodes[leaf], &b->nodes[other]);
            bits &= a == b && other == leaf ? above_diagonal : UINT64_MAX;
            const uint32_t *rows = a->order + leaf * WIDTH, *columns = b->order + (size_t)other * WIDTH;
            size_t count = out.count;
            for (; bits; bits &= bits - 1) {
                const uint32_t bit = (uint32_t)__builtin_ctzll(bits);
                out.found[count++] = (abut_overlap){rows[bit / WIDTH], columns[bit % WIDTH]};
            }
            out.count = count;
            if (count >= BUFFERED)
                flush(&out);
        }
    }
    flush(&out);
}

void abut_tree_query(const abut_tree *tree, const abut_box *box, uint32_t label, abut_overlap_sink *sink, void *data)
{
    search out;
    out.sink = sink;
    out.data = data;
    out.count = 0;
    walk down;
    walk_start(&down, tree);
    for (uint32_t leaf = 0; (leaf = walk_next(&down, tree, box, 0)) != ABUT_NONE;) {
        for (uint32_t lanes = overlapping_lanes(&tree->nodes[leaf], box); lanes; lanes &= lanes - 1)
            out.found[out.count++] =
                (abut_overlap){label, tree->order[(size_t)leaf * WIDTH + (uint32_t)__builtin_ctz(lanes)]};
        if (out.count >= BUFFERED)
            flush(&out);
    }
    flush(&out);
}
