/* What the methods of this module share: boxes as a structure of arrays, tested eight at a time, and a buffer for the
 * pairs that they yield. */
#pragma once

#include <abut/simd/lanes.h>

#include <abut/abut.h>

enum { LANES = 8, TASK_BOXES = 1024, BUFFERED = 256, SAMPLES = 128, BY_SIZE = 3 };

/* A label is the index of a box, with three flags. Where a box is entered in several regions, CONTINUED(axis) says that
 * it began in a lower one. A pair counts only where its labels share no flag, which is in the one region that holds the
 * lowest corner of its overlap. */
#define CONTINUED(axis) (1U << (29U + (axis)))
#define INDEX_BITS (CONTINUED(0U) - 1)

/* One call of a broad phase. */
typedef struct search {
    const abut_box *boxes;
    abut_overlap_sink *sink;
    void *data;
} search;

/* A subset of the boxes. */
typedef struct selection {
    uint32_t *labels;
    size_t count;
} selection;

/* The first `count` boxes, in scratch memory. */
selection select_all(size_t count);
/* Appends a model's proxies, except those of absent elements. There must be space for all. */
void select_model(selection *to, const abut_model *model);
/* Moves the boxes with a side above `limit` to the end of `larger`, and returns the longest side that stays. */
float select_up_to(const abut_box *boxes, selection *from, float limit, selection *larger);
void select_append(selection *to, selection more);

static inline float box_size(const abut_box *box)
{
    const float4 sides = float4_load(box->high) - float4_load(box->low);
    const float max = sides[0] > sides[1] ? sides[0] : sides[1];
    return sides[2] > max ? sides[2] : max;
}

/* The position of sample k among `count` items, by Fibonacci hashing, so that no regular layout can alias with it. */
static inline size_t sample_position(size_t k, size_t count)
{
    return (size_t)((uint64_t)(uint32_t)(k * 2654435769U) * count >> 32U);
}

/* Samples a selection that is not empty, and writes the sorted low ends on an axis, or the sizes for BY_SIZE. */
void sample_sorted(const abut_box *boxes, selection among, uint32_t axis, float values[SAMPLES]);
/* Counts the pairs of a sample that overlap on each axis alone, and returns the axis with the fewest. */
uint32_t least_crowded(const abut_box *boxes, size_t count, uint32_t crowding[3]);
/* Sorts boxes by their low ends on an axis, or BY_SIZE. */
void sort_along(const abut_box *boxes, selection among, uint32_t axis);

/* Each bound of the boxes has an array of `stride` values: the three low ones, then the three high. */
typedef struct box_rows {
    size_t count, stride;
    float *bounds;
    uint32_t *labels;
} box_rows;

/* Copies the boxes into rows in scratch memory. The rows borrow the labels. */
box_rows rows_gather(const abut_box *boxes, selection among);

static inline const float *rows_low(const box_rows *rows, uint32_t axis)
{
    return rows->bounds + axis * rows->stride;
}

static inline const float *rows_high(const box_rows *rows, uint32_t axis)
{
    return rows->bounds + (3 + axis) * rows->stride;
}

LANES_INLINE abut_box rows_box(const box_rows *rows, size_t row)
{
    return (abut_box){{rows_low(rows, 0)[row], rows_low(rows, 1)[row], rows_low(rows, 2)[row], 0},
                      {rows_high(rows, 0)[row], rows_high(rows, 1)[row], rows_high(rows, 2)[row], 0}};
}

/* One box overlaps these lanes of eight others. */
typedef struct hit {
    const uint32_t *others;
    uint32_t label, lanes;
} hit;

/* Buffers hits, so that neither finding them nor turning them into pairs takes a branch that is hard to predict. */
typedef struct pair_buffer {
    const search *call;
    size_t count;
    hit hits[BUFFERED];
} pair_buffer;

/* An empty buffer, in scratch memory. */
pair_buffer *buffer_make(const search *call);
/* Passes the buffered pairs to the sink. The labels of the rows that were tested must last until then. */
void buffer_flush(pair_buffer *out);

/* Tests a box against rows [begin, end). */
LANES_INLINE void test_rows(pair_buffer *out, const abut_box *box, uint32_t label, const box_rows *rows, size_t begin,
                            size_t end)
{
    do {
        const uint32_t wanted = (1U << (end - begin < LANES ? end - begin : LANES)) - 1;
        const uint32_t lanes = wanted & overlaps8_strided(rows_low(rows, 0) + begin, rows_high(rows, 0) + begin,
                                                          rows->stride, box->low, box->high);
        out->hits[out->count] = (hit){rows->labels + begin, label, lanes};
        out->count += lanes != 0;
        if (out->count == BUFFERED)
            buffer_flush(out);
        begin += LANES;
    } while (begin < end);
}

/* Tests a box against the rows from `begin` that start before it ends on the axis by which they are sorted. */
LANES_INLINE void sweep_rows(pair_buffer *out, const abut_box *box, uint32_t label, const box_rows *rows, size_t begin,
                             size_t end, uint32_t axis)
{
    const float *lows = rows_low(rows, axis);
    for (const float reach = box->high[axis]; begin < end && lows[begin] <= reach; begin += LANES)
        test_rows(out, box, label, rows, begin, end - begin < LANES ? end : begin + LANES);
}

/* Tests rows [begin, end) against each other. */
void test_among(pair_buffer *out, const box_rows *rows, size_t begin, size_t end);
