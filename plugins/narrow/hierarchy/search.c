/* Traverses bounding volume hierarchies, testing one volume against the eight children of a node at once. */
#include "volumes.h"
#include <abut/simd/wide.h>

enum { BUFFERED = 256 };

/* Identifies a volume in a tree. */
typedef struct branch {
    uint32_t depth;
    size_t index;
} branch;

typedef struct search {
    const volume_tree *trees[2];
    const abut_model *meshes[2];
    abut_mat3 rotation[2]; /* from the frame of each tree to the other's */
    abut_vec3 shift[2];
    size_t begin, end; /* the range of the first tree's elements that this task handles */
    abut_overlap_sink *sink;
    void *data;
    size_t count;
    abut_overlap found[BUFFERED + WIDTH * WIDTH];
} search;

LANES_INLINE float8 load8(const float from[WIDTH])
{
    float8 v;
    memcpy(&v, from, sizeof v);
    return v;
}

LANES_INLINE float8 abs8(float8 v)
{
    return (float8)((mask8)v & INT32_MAX);
}

LANES_INLINE float8 project(const float8 v[3], abut_vec3 axis)
{
    return v[0] * (float)axis.x + v[1] * (float)axis.y + v[2] * (float)axis.z;
}

/* Separating axis test on the six face axes. Without the nine edge axes it may miss a gap, but never an overlap. */
LANES_INLINE mask8 boxes_apart(const volume_node *node, const float8 offset[3], const volume *box, float margin)
{
    float8 reach[3] = {0};
    mask8 apart = {0};
    for (uint32_t j = 0; j < 3; j++) {
        const float8 axis[3] = {load8(node->axes[j][0]), load8(node->axes[j][1]), load8(node->axes[j][2])};
        const float8 half = load8(node->half[j]);
        float8 both = half + margin;
        for (uint32_t i = 0; i < 3; i++) {
            const float8 cosine = abs8(project(axis, box->axes[i]));
            both += cosine * (float)box->half[i];
            reach[i] += cosine * half;
        }
        apart |= abs8(offset[0] * axis[0] + offset[1] * axis[1] + offset[2] * axis[2]) > both;
    }
    for (uint32_t i = 0; i < 3; i++)
        apart |= abs8(project(offset, box->axes[i])) > reach[i] + ((float)box->half[i] + margin);
    return apart;
}

LANES_INLINE mask8 spheres_apart(const volume_node *node, const float8 offset[3], const volume *probe, bool is_box,
                                 float margin)
{
    float8 square = {0};
    for (uint32_t i = 0; i < 3; i++) {
        const float8 gap =
            is_box ? float8_max(abs8(project(offset, probe->axes[i])) - (float)probe->half[i], float8_all(0))
                   : offset[i];
        square += gap * gap;
    }
    const float8 reach = load8(node->half[0]) + (margin + (is_box ? 0 : (float)probe->half[0]));
    return square > reach * reach;
}

/* The number of child volumes of a branch, or of elements if it is a leaf. */
static uint32_t children_of(const volume_tree *tree, branch parent)
{
    const uint32_t shift = 3 * (tree->layout.levels - parent.depth - 1);
    const size_t rest = ((tree->layout.count - 1) >> shift) + 1 - parent.index * WIDTH;
    return rest < WIDTH ? (uint32_t)rest : WIDTH;
}

/* A bit for each child of the branch that comes within the margin of a volume in the tree's frame. */
static uint32_t children_near(const volume_tree *tree, branch parent, const volume *probe, bool is_box, double margin)
{
    const volume_node *node = &tree->nodes[tree->depth_start[parent.depth + 1] + parent.index];
    float8 offset[3];
    for (uint32_t k = 0; k < 3; k++)
        offset[k] = load8(node->centre[k]) - (float)abut_along(probe->centre, k);
    const mask8 apart = tree->spheres ? spheres_apart(node, offset, probe, is_box, (float)margin)
                                      : boxes_apart(node, offset, probe, (float)margin);
    uint32_t near = 0;
    for (uint32_t lane = 0; lane < WIDTH; lane++)
        near |= ~(uint32_t)apart[lane] & 1U << lane;
    return near & ((1U << children_of(tree, parent)) - 1);
}

static bool is_leaf(const volume_tree *tree, branch at)
{
    return at.depth + 1 == tree->layout.levels;
}

static branch child_of(branch parent, uint32_t lanes)
{
    return (branch){parent.depth + 1, parent.index * WIDTH + (size_t)__builtin_ctz(lanes)};
}

static void flush(search *walk)
{
    if (walk->count > 0)
        walk->sink(walk->data, walk->found, walk->count);
    walk->count = 0;
}

/* The elements of a leaf of the second tree, with their boxes. */
typedef struct leaf_lanes {
    const uint32_t *elements;
    uint32_t filled; /* a bit for each lane */
    float low[3][WIDTH], high[3][WIDTH];
} leaf_lanes;

LANES_INLINE void open_leaf(const search *walk, branch at, leaf_lanes *leaf)
{
    const uint32_t count = children_of(walk->trees[1], at);
    leaf->elements = walk->trees[1]->layout.order + at.index * WIDTH;
    leaf->filled = (1U << count) - 1;
    for (uint32_t half = 0; half < WIDTH; half += 4) {
        const float *boxes[4];
        for (uint32_t k = 0; k < 4; k++)
            boxes[k] = (const float *)&walk->meshes[1]->boxes[leaf->elements[half + k < count ? half + k : 0]];
        boxes4_store(boxes, (float *)leaf->low + half, (float *)leaf->high + half, WIDTH);
    }
}

/* Bit 8i + j stands for labels[i] and lane j. */
LANES_INLINE void report(search *walk, const uint32_t *labels, const leaf_lanes *leaf, uint64_t bits)
{
    for (; bits; bits &= bits - 1) {
        const uint32_t bit = (uint32_t)__builtin_ctzll(bits);
        walk->found[walk->count++] = (abut_overlap){labels[bit / WIDTH], leaf->elements[bit % WIDTH]};
    }
    if (walk->count >= BUFFERED)
        flush(walk);
}

LANES_INLINE uint32_t overlap_mask(const leaf_lanes *leaf, const abut_box *box)
{
    return leaf->filled & overlaps8(leaf->low, leaf->high, box->low, box->high);
}

/* NOLINTNEXTLINE(misc-no-recursion): logarithmic depth */
static void query_branch(search *walk, branch at, const volume *probe, const abut_box *box, uint32_t label)
{
    const volume_tree *tree = walk->trees[1];
    if (is_leaf(tree, at)) {
        leaf_lanes leaf;
        open_leaf(walk, at, &leaf);
        report(walk, &label, &leaf, overlap_mask(&leaf, box));
        return;
    }
    for (uint32_t lanes = children_near(tree, at, probe, true, tree->margin); lanes; lanes &= lanes - 1)
        query_branch(walk, child_of(at, lanes), probe, box, label);
}

static void start(search *walk, abut_overlap_sink *sink, void *data)
{
    walk->sink = sink;
    walk->data = data;
    walk->count = 0;
}

/* Clips the box to the mesh's bounds first, so that a huge box loses no precision. */
void volumes_query(const volume_tree *tree, const abut_model *mesh, const abut_box *box, uint32_t label,
                   abut_overlap_sink *sink, void *data)
{
    const double4 low = double4_widen(float4_max(float4_load(box->low), float4_load(mesh->bounds.low)));
    const double4 high = double4_widen(float4_min(float4_load(box->high), float4_load(mesh->bounds.high)));
    volume probe = {abut_apply_transposed(tree->rotation, abut_sub(double4_vec((low + high) / 2), tree->origin))};
    for (uint32_t k = 0; k < 3; k++) {
        probe.axes[k] = abut_apply_transposed(tree->rotation, abut_vec(k == 0, k == 1, k == 2));
        probe.half[k] = (high[k] - low[k]) / 2;
    }
    search walk;
    start(&walk, sink, data);
    walk.trees[1] = tree;
    walk.meshes[1] = mesh;
    query_branch(&walk, (branch){0}, &probe, box, label);
    flush(&walk);
}

/* A volume of one tree, in the frame of the other. */
static volume to_other_frame(const search *walk, uint32_t side, branch at)
{
    const volume_tree *tree = walk->trees[side];
    const volume_node *node = &tree->nodes[tree->depth_start[at.depth] + at.index / WIDTH];
    const size_t lane = at.index % WIDTH;
    volume moved = {0};
    for (uint32_t k = 0; k < (tree->spheres ? 1U : 4U); k++) {
        const float(*from)[WIDTH] = k == 0 ? node->centre : node->axes[k - 1];
        *(k == 0 ? &moved.centre : &moved.axes[k - 1]) = abut_apply(
            walk->rotation[side], abut_vec((double)from[0][lane], (double)from[1][lane], (double)from[2][lane]));
    }
    for (uint32_t k = 0; k < 3; k++)
        moved.half[k] = (double)node->half[k][lane];
    moved.centre = abut_add(moved.centre, walk->shift[side]);
    return moved;
}

static void test_leaves(search *walk, const branch at[2])
{
    const uint32_t *elements = walk->trees[0]->layout.order + at[0].index * WIDTH;
    const bool same = walk->trees[0] == walk->trees[1] && at[0].index == at[1].index;
    leaf_lanes leaf;
    open_leaf(walk, at[1], &leaf);
    uint64_t bits = 0;
    for (uint32_t lane = 0, count = children_of(walk->trees[0], at[0]); lane < count; lane++)
        bits |= (uint64_t)(overlap_mask(&leaf, &walk->meshes[0]->boxes[elements[lane]]) & (same ? ~1U << lane : ~0U))
                << WIDTH * lane;
    report(walk, elements, &leaf, bits);
}

/* Of two overlapping volumes, opens the larger subtree. In self-collision the second never precedes the first. */
static void descend(search *walk, const branch at[2]) /* NOLINT(misc-no-recursion): logarithmic depth */
{
    const volume_tree *const *trees = walk->trees;
    const size_t spans[2] = {volume_span(trees[0], at[0].depth), volume_span(trees[1], at[1].depth)};
    const size_t first = at[0].index * spans[0];
    if (first >= walk->end || first + spans[0] <= walk->begin ||
        (trees[0] == trees[1] && (at[1].index + 1) * spans[1] <= first))
        return;
    if (spans[0] == WIDTH && spans[1] == WIDTH) {
        test_leaves(walk, at);
        return;
    }
    const uint32_t open = spans[1] > spans[0], other = 1 - open;
    const volume probe = to_other_frame(walk, other, at[other]);
    for (uint32_t lanes = children_near(trees[open], at[open], &probe, false, trees[0]->margin + trees[1]->margin);
         lanes; lanes &= lanes - 1) {
        branch next[2] = {at[0], at[1]};
        next[open] = child_of(at[open], lanes);
        descend(walk, next);
    }
}

void volumes_descend(const volume_tree *const trees[2], const abut_model *const meshes[2], size_t part, size_t parts,
                     abut_overlap_sink *sink, void *data)
{
    search walk;
    start(&walk, sink, data);
    for (uint32_t side = 0; side < 2; side++) {
        const volume_tree *from = trees[side], *to = trees[1 - side];
        walk.trees[side] = from;
        walk.meshes[side] = meshes[side];
        walk.rotation[side] = abut_mat_mul(abut_mat_transpose(to->rotation), from->rotation);
        walk.shift[side] = abut_apply_transposed(to->rotation, abut_sub(from->origin, to->origin));
    }
    walk.begin = trees[0]->layout.leaves * part / parts * WIDTH;
    walk.end = trees[0]->layout.leaves * (part + 1) / parts * WIDTH;
    descend(&walk, (const branch[2]){{0}});
    flush(&walk);
}
