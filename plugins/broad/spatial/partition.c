/* Octrees and k-d trees, made anew in each step. Both cut space by planes, and enter a box on each side that it
 * reaches. A region is cut while that saves more tests than it costs, so the size of the leaves follows the boxes. */
#include "rows.h"
#include "spatial.h"

enum { SMALLEST_CUT = 48, ALWAYS_CUT = 256, CUT_COST = 32, MEDIAN_OF = 9, TASKS_PER_WORKER = 8 };

typedef int32_t counts __attribute__((vector_size(16)));

/* A splitting plane for each axis, and a mask of those still to be applied. */
typedef struct cuts {
    float4 planes;
    uint32_t axes;
} cuts;

typedef struct region {
    selection inside;
    cuts pending;
    size_t first; /* the offset of its labels in the partition's, while it is queued */
} region;

typedef struct partition {
    search call;
    bool by_medians; /* a k-d tree */
    size_t share;    /* regions below this size are queued as tasks */
    ABUT_ARRAY(region) queue;
    abut_indices labels; /* of the queued regions */
} partition;

/* Bounds the low corners that lie in the region. Cuts need only separate those, so empty space costs no levels. */
static void bound_corners(const abut_box *boxes, selection inside, float4 *min, float4 *max)
{
    const counts marks = {(int32_t)CONTINUED(0U), (int32_t)CONTINUED(1U), (int32_t)CONTINUED(2U), 0};
    float4 low = {INFINITY, INFINITY, INFINITY, INFINITY}, high = -low;
    for (size_t i = 0; i < inside.count; i++) {
        const uint32_t label = inside.labels[i];
        const counts outside = ((int32_t)label & marks) != 0;
        const counts corner = (counts)float4_load(boxes[label & INDEX_BITS].low) & ~outside;
        low = float4_min((float4)(corner | (outside & (counts)low)), low);
        high = float4_max((float4)(corner | (outside & (counts)high)), high);
    }
    *min = low;
    *max = high;
}

/* The median of a sample of low corners, on each axis. */
static float4 median_corner(const abut_box *boxes, selection inside)
{
    float4 sorted[MEDIAN_OF];
    for (size_t k = 0; k < MEDIAN_OF; k++) {
        float4 next = float4_load(boxes[inside.labels[sample_position(k, inside.count)] & INDEX_BITS].low);
        for (size_t place = 0; place < k; place++) {
            const float4 lower = float4_min(sorted[place], next);
            next = float4_max(sorted[place], next);
            sorted[place] = lower;
        }
        sorted[k] = next;
    }
    return sorted[MEDIAN_OF / 2];
}

/* An octree cuts through the middle on every axis where that pays, so that in a plane it is a quadtree. A k-d tree cuts
 * at the median, on the axis where it pays best. A large region may be cut at a small loss, to be rid of outliers. */
static cuts choose_cuts(const partition *tree, selection inside)
{
    const abut_box *boxes = tree->call.boxes;
    float4 min, max;
    bound_corners(boxes, inside, &min, &max);
    const float4 middle = 0.5F * min + 0.5F * max;
    cuts chosen = {tree->by_medians ? median_corner(boxes, inside) : middle, 0};
    for (uint32_t axis = 0; axis < 3; axis++)
        if (!(chosen.planes[axis] > min[axis]))
            chosen.planes[axis] = middle[axis] > min[axis] ? middle[axis] : max[axis];

    counts below = {0}, above = {0};
    for (size_t i = 0; i < inside.count; i++) {
        const abut_box *box = &boxes[inside.labels[i] & INDEX_BITS];
        below -= float4_load(box->low) < chosen.planes;
        above -= float4_load(box->high) >= chosen.planes;
    }
    const double count = (double)inside.count;
    double allowed = count * (inside.count > ALWAYS_CUT ? 1.1 * count : count - CUT_COST);
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double tests = (double)below[axis] * below[axis] + (double)above[axis] * above[axis];
        if (!(min[axis] < max[axis]) || tests >= allowed)
            continue;
        chosen.axes = (tree->by_medians ? 0 : chosen.axes) | 1U << axis;
        allowed = tree->by_medians ? tests : allowed;
    }
    return chosen;
}

/* Makes the next cut. The larger side stays in the region's memory, and the smaller is returned. */
static region cut(const abut_box *boxes, region *whole)
{
    const uint32_t axis = (uint32_t)__builtin_ctz(whole->pending.axes);
    const float plane = whole->pending.planes[axis];
    const selection all = whole->inside;
    selection below = {all.labels, 0}, above = {ABUT_SCRATCH(uint32_t, all.count), 0};
    for (size_t i = 0; i < all.count; i++) {
        const uint32_t label = all.labels[i];
        const abut_box *box = &boxes[label & INDEX_BITS];
        const uint32_t begun = box->low[axis] < plane;
        below.labels[below.count] = label;
        below.count += begun;
        above.labels[above.count] = label | begun * CONTINUED(axis);
        above.count += box->high[axis] >= plane;
    }
    whole->pending.axes &= whole->pending.axes - 1;
    if (above.count > below.count) {
        for (size_t i = 0; i < above.count; i++) {
            const uint32_t label = below.labels[i];
            below.labels[i] = above.labels[i];
            above.labels[i] = label;
        }
        const size_t fewer = below.count;
        below.count = above.count;
        above.count = fewer;
    }
    whole->inside = below;
    return (region){above, whole->pending};
}

/* Subdivides a region and tests its leaves. If `out` is NULL, stops at regions of a task's size and queues them. */
/* NOLINTNEXTLINE(misc-no-recursion): into the smaller side */
static void divide(partition *tree, region here, pair_buffer *out)
{
    while (here.inside.count >= (out ? SMALLEST_CUT : tree->share)) {
        if (!here.pending.axes)
            here.pending = choose_cuts(tree, here.inside);
        if (!here.pending.axes)
            break;
        const size_t mark = abut_scratch_mark();
        divide(tree, cut(tree->call.boxes, &here), out);
        abut_scratch_release(mark);
    }
    if (out) {
        const box_rows rows = rows_gather(tree->call.boxes, here.inside);
        test_among(out, &rows, 0, rows.count);
        buffer_flush(out);
    } else {
        const size_t first = tree->labels.count;
        ABUT_RESIZE(tree->labels, first + here.inside.count);
        memcpy(tree->labels.at + first, here.inside.labels, here.inside.count * sizeof(uint32_t));
        here.first = first;
        ABUT_PUSH(tree->queue, here);
    }
}

static void divide_queued(void *data, size_t begin, size_t end)
{
    partition *tree = data;
    for (size_t k = begin; k < end; k++) {
        region share = tree->queue.at[k];
        share.inside.labels = tree->labels.at + share.first;
        divide(tree, share, buffer_make(&tree->call));
    }
}

static void find(void *self, const abut_proxies *proxies, abut_overlap_sink *sink, void *data)
{
    partition *tree = self;
    tree->call = (search){proxies->boxes, sink, data};
    tree->share = proxies->count / ((size_t)TASKS_PER_WORKER * abut_workers()) + TASK_BOXES;
    tree->queue.count = tree->labels.count = 0;
    divide(tree, (region){select_all(proxies->count)}, NULL);
    abut_parallel_for(tree->queue.count, 1, divide_queued, tree);
}

static void find_by_kd_tree(void *self, const abut_proxies *proxies, abut_overlap_sink *sink, void *data)
{
    partition *tree = self;
    tree->by_medians = true;
    find(tree, proxies, sink, data);
}

const abut_component_type octree_type = {
    .name = "OctreeBroadPhase",
    .help = "Cuts space into eighths, or a plane into quarters, until few boxes are left in each; suits clusters",
    BROAD_PHASE(find),
    .self_size = sizeof(partition),
};

const abut_component_type kd_tree_type = {
    .name = "KdTreeBroadPhase",
    .help = "Cuts space in two at the median until few boxes are left in each part; suits clusters",
    BROAD_PHASE(find_by_kd_tree),
    .self_size = sizeof(partition),
};
