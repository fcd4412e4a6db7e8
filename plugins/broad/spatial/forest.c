/* Sorts boxes into classes by size, keeps a tree for each, and finds their pairs. */
#include "forest.h"

enum { CLASS_RATIO = 6, LEEWAY = 2, FEW = 64, TASK_LEAVES = 64 };

static void classify(forest *self, const abut_box *boxes, selection members)
{
    ABUT_RESIZE(self->members, members.count);
    memcpy(self->members.at, members.labels, members.count * sizeof *members.labels);
    const selection sorted = {ABUT_SCRATCH(uint32_t, members.count), members.count};
    memcpy(sorted.labels, members.labels, members.count * sizeof *members.labels);
    sort_along(boxes, sorted, BY_SIZE);

    /* A class takes its size from 1/64 of the way in, so that a few tiny boxes get no class of their own. */
    self->classes.count = 0;
    for (size_t i = 0; i < sorted.count;) {
        const uint32_t index = (uint32_t)self->classes.count;
        ABUT_RESIZE(self->classes, (size_t)index + 1);
        size_class *group = &self->classes.at[index];
        const float limit = CLASS_RATIO * box_size(&boxes[sorted.labels[i + (sorted.count - i) / 64]]);
        group->labels.count = 0;
        group->min_size = box_size(&boxes[sorted.labels[i]]) / (LEEWAY * LEEWAY);
        group->max_size = LEEWAY * limit;
        do
            ABUT_PUSH(group->labels, sorted.labels[i]);
        while (++i < sorted.count && box_size(&boxes[sorted.labels[i]]) <= limit);
    }
}

typedef struct refill_task {
    const abut_box *boxes;
    size_class *group;
} refill_task;

/* Copies in the current boxes, and returns how many have left the size range of their class. */
static double refill_class(void *data, size_t begin, size_t end)
{
    const refill_task *task = data;
    const size_class *group = task->group;
    size_t strays = 0;
    for (size_t i = begin; i < end; i++) {
        group->boxes.at[i] = task->boxes[group->labels.at[i]];
        const float size = box_size(&group->boxes.at[i]);
        strays += size < group->min_size || size > group->max_size;
    }
    return (double)strays;
}

static bool refill(const forest *self, const abut_box *boxes)
{
    double strays = 0;
    for (size_class *group = self->classes.at; group < self->classes.at + self->classes.count; group++) {
        ABUT_RESIZE(group->boxes, group->labels.count);
        strays +=
            abut_parallel_sum(group->labels.count, 4 * (size_t)TASK_BOXES, refill_class, &(refill_task){boxes, group});
    }
    return strays == 0;
}

/* A task: tree b against tree a, or against the boxes `others` if a is NULL. It reports labels, in batches. */
typedef struct descent {
    const search *call;
    const size_class *a, *b;
    const uint32_t *others;
    size_t count;
    abut_overlap *pairs;
} descent;

static void flush(descent *task)
{
    if (task->count > 0)
        task->call->sink(task->call->data, task->pairs, task->count);
    task->count = 0;
}

static void relabel(void *data, const abut_overlap *overlaps, size_t count)
{
    descent *task = data;
    const uint32_t *a = task->a ? task->a->labels.at : task->others, *b = task->b->labels.at;
    for (size_t k = 0; k < count; k++) {
        task->pairs[task->count++] = (abut_overlap){a[overlaps[k].a], b[overlaps[k].b]};
        if (task->count == BUFFERED)
            flush(task);
    }
}

static void descend(void *data, size_t begin, size_t end)
{
    descent task = *(const descent *)data;
    task.pairs = ABUT_SCRATCH(abut_overlap, BUFFERED);
    if (task.a)
        abut_tree_overlaps(&task.a->tree, begin, end, &task.b->tree, relabel, &task);
    else
        for (size_t i = begin; i < end; i++)
            abut_tree_query(&task.b->tree, &task.call->boxes[task.others[i]], (uint32_t)i, relabel, &task);
    flush(&task);
}

/* A brute-force task, for members that are too few to be worth a tree. */
typedef struct brute_task {
    const search *call;
    box_rows rows;
    const uint32_t *others;
} brute_task;

static void test_few(void *data, size_t begin, size_t end)
{
    const brute_task task = *(const brute_task *)data;
    pair_buffer *out = buffer_make(task.call);
    for (size_t i = begin; i < end; i++)
        test_rows(out, &task.call->boxes[task.others[i]], task.others[i], &task.rows, 0, task.rows.count);
    buffer_flush(out);
}

void forest_update(forest *self, const abut_box *boxes, selection members)
{
    if (members.count != self->members.count ||
        memcmp(members.labels, self->members.at, members.count * sizeof *members.labels) != 0 || !refill(self, boxes)) {
        classify(self, boxes, members);
        refill(self, boxes);
    }
    for (size_class *group = self->classes.at; group < self->classes.at + self->classes.count; group++)
        abut_tree_update(&group->tree, group->boxes.at, group->boxes.count);
}

void forest_find(forest *self, const search *call, selection members, selection others)
{
    if (members.count <= FEW) {
        brute_task task = {call, rows_gather(call->boxes, members), others.labels};
        pair_buffer *out = buffer_make(call);
        test_among(out, &task.rows, 0, members.count);
        buffer_flush(out);
        abut_parallel_for(members.count > 0 ? others.count : 0, 4 * (size_t)TASK_BOXES, test_few, &task);
        return;
    }
    forest_update(self, call->boxes, members);
    for (const size_class *b = self->classes.at; b < self->classes.at + self->classes.count; b++)
        for (const size_class *a = self->classes.at; a <= b; a++)
            abut_parallel_for(a->tree.leaves, TASK_LEAVES, descend, &(descent){call, a, b});
    forest_query(self, call, others);
}

void forest_query(const forest *self, const search *call, selection others)
{
    for (const size_class *b = self->classes.at; b < self->classes.at + self->classes.count; b++)
        abut_parallel_for(others.count, TASK_BOXES, descend, &(descent){call, NULL, b, others.labels});
}
