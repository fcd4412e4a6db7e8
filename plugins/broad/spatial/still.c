/* Searches trees of still boxes. A body is near the same few for many steps, so most searches are saved. */
#include "still.h"

/* A vicinity reaches beyond its box by this fraction of the box's size. */
#define PADDING 0.5F
/* The few members near one body lie far in memory from the next body's, so they are fetched this many bodies ahead. */
enum { AHEAD = 8 };

typedef struct still_search {
    const still_forest *of;
    const search *call;
    const uint32_t *awake;
    const uint8_t *homes;
    uint8_t home;
} still_search;

/* One task's search of one tree, whose hits go to a vicinity or, without one, into the pairs. */
typedef struct visit {
    const still_search *task;
    const size_class *tree;
    vicinity *into;
    size_t count;
    abut_overlap pairs[BUFFERED];
} visit;

void still_build(still_forest *self, const abut_box *boxes, selection members)
{
    self->vicinities.count = 0;
    forest_update(&self->trees, boxes, members);
}

static void add_pair(visit *out, uint32_t proxy, uint32_t member)
{
    out->pairs[out->count] = (abut_overlap){proxy, member};
    out->count += out->task->homes[member] == out->task->home;
    if (out->count < BUFFERED)
        return;
    out->task->call->sink(out->task->call->data, out->pairs, out->count);
    out->count = 0;
}

static void take_hits(void *data, const abut_overlap *overlaps, size_t count)
{
    visit *out = data;
    for (size_t k = 0; k < count; k++) {
        const uint32_t member = out->tree->labels.at[overlaps[k].b];
        if (!out->into)
            add_pair(out, overlaps[k].a, member);
        else if (out->into->count++ < MAX_NEAR)
            out->into->near[out->into->count - 1] = member;
    }
}

static void query(visit *out, const abut_box *box, uint32_t proxy, vicinity *into)
{
    const forest *trees = &out->task->of->trees;
    out->into = into;
    for (out->tree = trees->classes.at; out->tree < trees->classes.at + trees->classes.count; out->tree++)
        abut_tree_query(&out->tree->tree, box, proxy, take_hits, out);
}

static void find_range(void *data, size_t begin, size_t end)
{
    const still_search *task = data;
    const abut_box *boxes = task->call->boxes;
    visit *out = ABUT_SCRATCH(visit, 1);
    out->task = task;
    out->count = 0;
    for (size_t k = begin; k < end; k++) {
        const uint32_t proxy = task->awake[k];
        vicinity *known = &task->of->vicinities.at[k];
        if (k + AHEAD < end) {
            __builtin_prefetch(&boxes[known[AHEAD].near[0]]);
            __builtin_prefetch(&task->homes[known[AHEAD].near[0]]);
        }
        if (!abut_box_contains(&known->box, &boxes[proxy])) {
            *known = (vicinity){boxes[proxy]};
            for (uint32_t axis = 0; axis < 3; axis++) {
                known->box.low[axis] -= PADDING * box_size(&boxes[proxy]);
                known->box.high[axis] += PADDING * box_size(&boxes[proxy]);
            }
            query(out, &known->box, proxy, known);
        }
        if (known->count > MAX_NEAR)
            query(out, &boxes[proxy], proxy, NULL);
        for (uint32_t n = 0; n < known->count && known->count <= MAX_NEAR; n++)
            if (abut_box_overlaps(&boxes[proxy], &boxes[known->near[n]]))
                add_pair(out, proxy, known->near[n]);
    }
    if (out->count > 0)
        task->call->sink(task->call->data, out->pairs, out->count);
}

/* A vicinity holds for any box within it, so it does no harm that the list of awake proxies changes. */
void still_find(still_forest *self, const search *call, const abut_proxies *proxies, const uint8_t *homes, uint8_t home)
{
    if (self->trees.members.count == 0)
        return;
    while (self->vicinities.count < proxies->awake_count)
        ABUT_PUSH(self->vicinities, (vicinity){abut_box_empty()});
    abut_parallel_for(proxies->awake_count, TASK_BOXES, find_range,
                      &(still_search){self, call, proxies->awake, homes, home});
}
