/* Finds the pairs of features whose swept boxes overlap and whose paths are new, and tests them. */
#include "ccd.h"

#include <stdlib.h>

enum { TASK_LEAVES = 64, TASK_QUERIES = 1024, FEW_CHANGES = 6, FEW_STILL = 256 };

typedef struct search_task {
    const ccd *self;
    candidate cand; /* all but i and j are set */
    const collider *colliders[2];
    const features *lists[2];
    uint32_t asker; /* the side whose changed features query the other's tree */
    bool whole;     /* instead, the two trees are traversed together */
} search_task;

/* Adjacent features, parts of one rigid body and parts of one zone cannot collide. */
static bool is_excluded(const search_task *task, uint32_t i, uint32_t j)
{
    const collider *a = task->colliders[0], *b = task->colliders[1];
    const uint32_t *p = points_of(task->lists[0], i), *q = points_of(task->lists[1], j);
    const uint32_t m = task->lists[0]->arity, n = task->lists[1]->arity;
    bool bound = false;
    if (a->model->state == b->model->state)
        for (uint32_t k = 0; k < m; k++)
            bound |= (p[k] == q[0]) | (p[k] == q[n / 2]) | (p[k] == q[n - 1]);
    if (bound || abut_state_is_absent(a->model->state, p[0]) || abut_state_is_absent(b->model->state, q[0]))
        return true;
    const ccd_body *frame = carrier_of(task->self, a, p[0]);
    const uint32_t zone = task->self->zones ? zone_of(task->self, a, p[0]) : ABUT_NONE;
    bool on_frame = frame != NULL, in_zone = zone != ABUT_NONE;
    for (uint32_t k = 1; k < m + n && (on_frame || in_zone); k++) {
        const collider *col = k < m ? a : b;
        const uint32_t point = k < m ? p[k] : q[k - m];
        on_frame &= carrier_of(task->self, col, point) == frame;
        in_zone = in_zone && zone_of(task->self, col, point) == zone;
    }
    return on_frame || in_zone;
}

static void test_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    const search_task *task = data;
    const bool alone = task->lists[0] == task->lists[1];
    for (const abut_overlap *overlap = overlaps; overlap < overlaps + count; overlap++) {
        candidate cand = task->cand;
        const bool swap = alone ? overlap->a > overlap->b : task->asker == 1;
        cand.i = swap ? overlap->b : overlap->a;
        cand.j = swap ? overlap->a : overlap->b;
        const bool changed[] = {task->lists[0]->changed[cand.i], task->lists[1]->changed[cand.j]};
        /* Where both have changed, each would find the other. */
        if (task->whole ? !changed[0] && !changed[1] : swap && changed[0])
            continue;
        if ((alone && cand.i == cand.j) || is_excluded(task, cand.i, cand.j))
            continue;
        cand.time = cand.kind == SOLIDS ? 0 : mesh_time(task->self, &cand);
        if (cand.time <= 1)
            ABUT_PUSH(task->self->found[abut_worker()], cand);
    }
}

static void match_leaves(void *data, size_t begin, size_t end)
{
    const search_task *task = data;
    abut_tree_overlaps(&task->lists[0]->tree, begin, end, &task->lists[1]->tree, test_overlaps, data);
}

static void query_changed(void *data, size_t begin, size_t end)
{
    const search_task *task = data;
    const features *list = task->lists[task->asker];
    for (uint32_t k = (uint32_t)begin; k < end; k++)
        if (list->changed[k])
            abut_tree_query(&task->lists[1 - task->asker]->tree, &list->boxes[k], k, test_overlaps, data);
}

static void search_pair(const ccd *self, uint32_t index, test_kind kind)
{
    const model_pair *pair = &self->pairs.at[index];
    search_task task = {self, {index, kind}, {pair->a, pair->b}, {tested(pair, kind, 0), tested(pair, kind, 1)}};
    const features *a = task.lists[0], *b = task.lists[1];
    if (a->count == 0 || b->count == 0 || (kind == SOLIDS) == (pair->a->swept && pair->b->swept) ||
        (kind == TRIANGLE_VERTEX && pair->a == pair->b))
        return;
    task.whole = FEW_CHANGES * (a->changes + b->changes) > 2 * a->count;
    if (task.whole)
        abut_parallel_for(a->tree.leaves, TASK_LEAVES, match_leaves, &task);
    for (; !task.whole && task.asker < (a == b ? 1U : 2U); task.asker++)
        if (task.lists[task.asker]->changes > 0)
            abut_parallel_for(task.lists[task.asker]->count, TASK_QUERIES, query_changed, &task);
}

static void note_pair(ccd *self, uint32_t a, uint32_t b)
{
    const uint32_t index =
        self->colliders.at[a].fresh || self->colliders.at[b].fresh ? pair_for(self, a, b) : ABUT_NONE;
    if (index != ABUT_NONE)
        ABUT_PUSH(self->near, index);
}

/* A search of the changing colliders against those of a set. */
typedef struct set_search {
    ccd *self;
    const collider_set *other;
} set_search;

static void note_pairs(void *data, const abut_overlap *overlaps, size_t count)
{
    const set_search *task = data;
    for (const abut_overlap *overlap = overlaps; overlap < overlaps + count; overlap++)
        note_pair(task->self, task->self->changing.members.at[overlap->a], task->other->members.at[overlap->b]);
}

static void fit_set(const ccd *self, collider_set *set)
{
    const size_t mark = abut_scratch_mark();
    abut_box *bounds = ABUT_SCRATCH(abut_box, set->members.count);
    for (size_t k = 0; k < set->members.count; k++)
        bounds[k] = self->colliders.at[set->members.at[k]].bounds;
    abut_tree_update(&set->tree, bounds, set->members.count);
    abut_scratch_release(mark);
}

static void divide_colliders(ccd *self)
{
    const bool apart = self->colliders.count - self->pipeline->live.count > FEW_STILL;
    self->changing.members.count = self->still.members.count = 0;
    for (uint32_t k = 0; k < self->colliders.count; k++) {
        collider_set *set = apart && self->colliders.at[k].model->state->root->still ? &self->still : &self->changing;
        ABUT_PUSH(set->members, k);
    }
    if (apart)
        fit_set(self, &self->still);
    self->live_revision = self->pipeline->live_revision;
}

/* Lists the pairs of colliders whose bounds overlap, and of which one has a new path. */
static void find_near_pairs(ccd *self)
{
    if (self->live_revision != self->pipeline->live_revision)
        divide_colliders(self);
    const abut_tree *tree = &self->changing.tree;
    fit_set(self, &self->changing);
    abut_tree_overlaps(tree, 0, tree->leaves, tree, note_pairs, &(set_search){self, &self->changing});
    for (uint32_t k = 0; k < self->changing.members.count && self->still.members.count > 0; k++)
        abut_tree_query(&self->still.tree, &self->colliders.at[self->changing.members.at[k]].bounds, k, note_pairs,
                        &(set_search){self, &self->still});
    for (size_t k = 0; k < self->changing.members.count; k++)
        note_pair(self, self->changing.members.at[k], self->changing.members.at[k]);
}

static int compare(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    const uint32_t keys[][2] = {{a->pair, b->pair}, {a->kind, b->kind}, {a->i, b->i}, {a->j, b->j}};
    for (size_t k = 0; k < ABUT_COUNT(keys); k++)
        if (keys[k][0] != keys[k][1])
            return keys[k][0] < keys[k][1] ? -1 : 1;
    return 0;
}

void search_impacts(ccd *self)
{
    self->near.count = self->impacts.count = 0;
    find_near_pairs(self);
    for (size_t k = 0; k < TEST_KINDS * self->near.count; k++)
        search_pair(self, self->near.at[k / TEST_KINDS], (test_kind)(k % TEST_KINDS));

    candidates *all = self->found;
    for (candidates *more = all + 1; more < all + abut_workers(); more->count = 0, more++)
        for (size_t k = 0; k < more->count; k++)
            ABUT_PUSH(*all, more->at[k]);
    if (all->count > 0)
        qsort(all->at, all->count, sizeof *all->at, compare);
    for (size_t k = 0; k < all->count; k++)
        (all->at[k].kind == SOLIDS ? solid_add_impacts : mesh_add_impact)(self, &all->at[k]);
    all->count = 0;
}
