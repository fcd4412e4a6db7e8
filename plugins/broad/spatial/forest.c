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

    /* A class is measured from a little way in, so that a few specks make none of their own. */
    self->classes.count = 0;
    for (size_t i = 0; i < sorted.count;) {
        const uint32_t index = (uint32_t)self->classes.count;
        ABUT_RESIZE(self->classes, (size_t)index + 1);
        size_class *group = &self->classes.at[index];
        const float limit = CLASS_RATIO * box_size(&boxes[sorted.labels[i + (sorted.count - i) / 64]]);
        group->labels.count = 0;
        group->least = box_size(&boxes[sorted.labels[i]]) / (LEEWAY * LEEWAY);
        group->most = LEEWAY * limit;
        do
            ABUT_PUSH(group->labels, sorted.labels[i]);
        while (++i < sorted.count && box_size(&boxes[sorted.labels[i]]) <= limit);
    }
}

typedef struct refilling {
    const abut_box *boxes;
    size_class *group;
} refilling;

/* Returns how many have outgrown their class. */
static double refill_class(void *data, size_t begin, size_t end)
{
    const refilling *work = data;
    const size_class *group = work->group;
    size_t strays = 0;
    for (size_t i = begin; i < end; i++) {
        group->boxes.at[i] = work->boxes[group->labels.at[i]];
        const float size = box_size(&group->boxes.at[i]);
        strays += size < group->least || size > group->most;
    }
    return (double)strays;
}

static bool refill(const forest *self, const abut_box *boxes)
{
    double strays = 0;
    for (size_class *group = self->classes.at; group < self->classes.at + self->classes.count; group++) {
        ABUT_RESIZE(group->boxes, group->labels.count);
        strays +=
            abut_parallel_sum(group->labels.count, 4 * (size_t)TASK_BOXES, refill_class, &(refilling){boxes, group});
    }
    return strays == 0;
}

/* One tree against another, or against the boxes `others`. It passes its pairs on by their labels, in batches. */
typedef struct descent {
    const search *call;
    const size_class *a, *b;
    const uint32_t *others;
    size_t count;
    abut_overlap *pairs;
} descent;

static void pass_on(descent *work)
{
    if (work->count > 0)
        work->call->sink(work->call->data, work->pairs, work->count);
    work->count = 0;
}

static void relabel(void *data, const abut_overlap *overlaps, size_t count)
{
    descent *work = data;
    const uint32_t *a = work->a ? work->a->labels.at : work->others, *b = work->b->labels.at;
    for (size_t k = 0; k < count; k++) {
        work->pairs[work->count++] = (abut_overlap){a[overlaps[k].a], b[overlaps[k].b]};
        if (work->count == HELD_HITS)
            pass_on(work);
    }
}

static void descend(void *data, size_t begin, size_t end)
{
    descent work = *(const descent *)data;
    work.pairs = ABUT_SCRATCH(abut_overlap, HELD_HITS);
    if (work.a)
        abut_tree_overlaps(&work.a->tree, begin, end, &work.b->tree, relabel, &work);
    else
        for (size_t i = begin; i < end; i++)
            abut_tree_query(&work.b->tree, &work.call->boxes[work.others[i]], (uint32_t)i, relabel, &work);
    pass_on(&work);
}

/* Members that are too few to be worth a tree. */
typedef struct handful {
    const search *call;
    box_rows rows;
    const uint32_t *others;
} handful;

static void test_handful(void *data, size_t begin, size_t end)
{
    const handful work = *(const handful *)data;
    finder *out = finder_make(work.call);
    for (size_t i = begin; i < end; i++)
        test_rows(out, &work.call->boxes[work.others[i]], work.others[i], &work.rows, 0, work.rows.count);
    finder_flush(out);
}

void forest_find(forest *self, const search *call, selection members, selection others)
{
    if (members.count <= FEW) {
        handful work = {call, rows_gather(call->boxes, members), others.labels};
        finder *out = finder_make(call);
        test_among(out, &work.rows, 0, members.count);
        finder_flush(out);
        abut_parallel_for(members.count > 0 ? others.count : 0, 4 * (size_t)TASK_BOXES, test_handful, &work);
        return;
    }
    if (members.count != self->members.count ||
        memcmp(members.labels, self->members.at, members.count * sizeof *members.labels) != 0 ||
        !refill(self, call->boxes)) {
        classify(self, call->boxes, members);
        refill(self, call->boxes);
    }
    for (size_class *b = self->classes.at; b < self->classes.at + self->classes.count; b++) {
        abut_tree_update(&b->tree, b->boxes.at, b->boxes.count);
        for (const size_class *a = self->classes.at; a <= b; a++)
            abut_parallel_for(a->tree.leaves, TASK_LEAVES, descend, &(descent){call, a, b});
        abut_parallel_for(others.count, TASK_BOXES, descend, &(descent){call, NULL, b, others.labels});
    }
}
