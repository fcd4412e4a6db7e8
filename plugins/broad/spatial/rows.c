/* Selects boxes, sorts them along an axis, and lays them out in rows. */
#include "rows.h"

selection select_all(size_t count)
{
    if (count > INDEX_BITS)
        abut_out_of_memory();
    const selection all = {ABUT_SCRATCH(uint32_t, count), count};
    for (uint32_t i = 0; i < all.count; i++)
        all.labels[i] = i;
    return all;
}

void select_model(selection *to, const abut_model *model)
{
    const bool whole = model->shape->mesh || !model->state->root->absent;
    size_t count = to->count;
    for (uint32_t k = 0; k < model->proxy_count; k++) {
        to->labels[count] = model->first_proxy + k;
        count += whole || !abut_model_is_absent(model, k);
    }
    to->count = count;
}

float select_up_to(const abut_box *boxes, selection *from, float limit, selection *larger)
{
    float longest = 0;
    size_t kept = 0;
    for (size_t i = 0; i < from->count; i++) {
        const uint32_t label = from->labels[i];
        const float size = box_size(&boxes[label]);
        if (size <= limit) {
            from->labels[kept++] = label;
            longest = size > longest ? size : longest;
        } else {
            larger->labels[larger->count++] = label;
        }
    }
    from->count = kept;
    return longest;
}

void select_append(selection *to, selection more)
{
    memcpy(to->labels + to->count, more.labels, more.count * sizeof *more.labels);
    to->count += more.count;
}

static float measure(const abut_box *box, uint32_t axis)
{
    return axis == BY_SIZE ? box_size(box) : box->low[axis];
}

void sort_along(const abut_box *boxes, selection among, uint32_t axis)
{
    const size_t mark = abut_scratch_mark();
    abut_keyed *sorted = ABUT_SCRATCH(abut_keyed, among.count);
    for (size_t i = 0; i < among.count; i++)
        sorted[i] = (abut_keyed){abut_float_key(measure(&boxes[among.labels[i] & INDEX_BITS], axis)), among.labels[i]};
    abut_sort(sorted, among.count);
    for (size_t i = 0; i < among.count; i++)
        among.labels[i] = sorted[i].first;
    abut_scratch_release(mark);
}

void sample_sorted(const abut_box *boxes, selection among, uint32_t axis, float values[SAMPLES])
{
    uint32_t labels[SAMPLES] = {0};
    const size_t count = among.count < SAMPLES ? among.count : SAMPLES;
    for (size_t k = 0; k < count; k++)
        labels[k] = among.labels[count < SAMPLES ? k : sample_position(k, among.count)];
    sort_along(boxes, (selection){labels, count}, axis);
    for (size_t k = 0; k < SAMPLES; k++)
        values[k] = measure(&boxes[labels[k * count / SAMPLES] & INDEX_BITS], axis);
}

uint32_t least_crowded(const abut_box *boxes, size_t count, uint32_t crowding[3])
{
    typedef int32_t counts __attribute__((vector_size(16)));
    const size_t samples = count < SAMPLES ? count : SAMPLES;
    abut_box sample[SAMPLES];
    counts overlaps = {0};
    for (size_t i = 0; i < samples; i++) {
        sample[i] = boxes[count < SAMPLES ? i : sample_position(i, count)];
        for (size_t k = 0; k < i; k++)
            overlaps -= (float4_load(sample[i].low) <= float4_load(sample[k].high)) &
                        (float4_load(sample[k].low) <= float4_load(sample[i].high));
    }
    for (uint32_t axis = 0; axis < 3; axis++)
        crowding[axis] = (uint32_t)overlaps[axis];
    const uint32_t axis = crowding[1] < crowding[0];
    return crowding[2] < crowding[axis] ? 2 : axis;
}

typedef struct gather_task {
    const abut_box *boxes;
    box_rows rows;
} gather_task;

/* Copies four boxes at a time into the rows. The last box fills the padding. */
static void gather(void *data, size_t begin, size_t end)
{
    const gather_task *task = data;
    const box_rows rows = task->rows;
    for (size_t row = begin; row < end; row += 4) {
        const float *boxes[4];
        for (size_t k = 0; k < 4; k++)
            boxes[k] =
                (const float *)&task->boxes[rows.labels[row + k < rows.count ? row + k : rows.count - 1] & INDEX_BITS];
        boxes4_store(boxes, rows.bounds + row, rows.bounds + 3 * rows.stride + row, rows.stride);
    }
}

box_rows rows_gather(const abut_box *boxes, selection among)
{
    const size_t stride = (among.count + LANES + 3) / 4 * 4;
    gather_task task = {boxes, {among.count, stride, ABUT_SCRATCH(float, 6 * stride), among.labels}};
    abut_parallel_for(among.count > 0 ? stride : 0, 4 * (size_t)TASK_BOXES, gather, &task);
    return task.rows;
}

pair_buffer *buffer_make(const search *call)
{
    pair_buffer *out = ABUT_SCRATCH(pair_buffer, 1);
    out->call = call;
    out->count = 0;
    return out;
}

/* Each pass takes one lane from every hit that has any left, and makes a pair of it. */
void buffer_flush(pair_buffer *out)
{
    abut_overlap pairs[BUFFERED * LANES];
    size_t found = 0;
    for (size_t count = out->count, kept = 0; count > 0; count = kept, kept = 0)
        for (size_t k = 0; k < count; k++) {
            hit next = out->hits[k];
            const uint32_t other = next.others[__builtin_ctz(next.lanes)];
            pairs[found] = (abut_overlap){next.label & INDEX_BITS, other & INDEX_BITS};
            found += (next.label & other) <= INDEX_BITS;
            next.lanes &= next.lanes - 1;
            out->hits[kept] = next;
            kept += next.lanes != 0;
        }
    out->count = 0;
    if (found > 0)
        out->call->sink(out->call->data, pairs, found);
}

void test_among(pair_buffer *out, const box_rows *rows, size_t begin, size_t end)
{
    const box_rows local = *rows;
    for (size_t row = begin; row + 1 < end; row++) {
        const abut_box box = rows_box(&local, row);
        test_rows(out, &box, local.labels[row], &local, row + 1, end);
    }
}
