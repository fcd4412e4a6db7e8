/* Finds the pairs of features whose swept boxes overlap and whose paths are new, and tests them. */
#include "guard.h"

#include <stdlib.h>

enum { TASK_LEAVES = 64, TASK_QUERIES = 1024, FEW_CHANGES = 6 };

typedef struct search {
    const guard *self;
    suspect pair; /* but for its features */
    const party *parties[2];
    const features *lists[2];
    uint32_t asker; /* the side whose changed features are sought among the other's */
    bool whole;     /* or else all of both are matched */
} search;

/* Neighbours, parts of one rigid body and parts of one zone cannot meet. */
static bool are_bound(const search *work, uint32_t i, uint32_t j)
{
    const party *a = work->parties[0], *b = work->parties[1];
    const uint32_t *p = points_of(work->lists[0], i), *q = points_of(work->lists[1], j);
    const uint32_t m = work->lists[0]->arity, n = work->lists[1]->arity;
    bool bound = false;
    if (a->model->state == b->model->state)
        for (uint32_t k = 0; k < m; k++)
            bound |= (p[k] == q[0]) | (p[k] == q[n / 2]) | (p[k] == q[n - 1]);
    if (bound || abut_state_is_absent(a->model->state, p[0]) || abut_state_is_absent(b->model->state, q[0]))
        return true;
    const mover *frame = carrier_of(work->self, a, p[0]);
    const uint32_t zone = work->self->zones ? a->zones[p[0]] : ABUT_NONE;
    bool on_frame = frame != NULL, in_zone = zone != ABUT_NONE;
    for (uint32_t k = 1; k < m + n && (on_frame || in_zone); k++) {
        const party *own = k < m ? a : b;
        const uint32_t point = k < m ? p[k] : q[k - m];
        on_frame &= carrier_of(work->self, own, point) == frame;
        in_zone &= own->zones[point] == zone;
    }
    return on_frame || in_zone;
}

static void test_overlaps(void *data, const abut_overlap *overlaps, size_t count)
{
    const search *work = data;
    const bool alone = work->lists[0] == work->lists[1];
    for (const abut_overlap *own = overlaps; own < overlaps + count; own++) {
        suspect pair = work->pair;
        const bool swap = alone ? own->a > own->b : work->asker == 1;
        pair.i = swap ? own->b : own->a;
        pair.j = swap ? own->a : own->b;
        const bool changed[] = {work->lists[0]->changed[pair.i], work->lists[1]->changed[pair.j]};
        /* Where both have changed, each would find the other. */
        if (work->whole ? !changed[0] && !changed[1] : swap && changed[0])
            continue;
        if ((alone && pair.i == pair.j) || are_bound(work, pair.i, pair.j))
            continue;
        pair.time = pair.kind == SOLIDS ? 0 : mesh_time(work->self, &pair);
        if (pair.time <= 1)
            ABUT_PUSH(work->self->found[abut_worker()], pair);
    }
}

static void match_leaves(void *data, size_t begin, size_t end)
{
    const search *work = data;
    abut_tree_overlaps(&work->lists[0]->tree, begin, end, &work->lists[1]->tree, test_overlaps, data);
}

static void query_changed(void *data, size_t begin, size_t end)
{
    const search *work = data;
    const features *own = work->lists[work->asker];
    for (uint32_t k = (uint32_t)begin; k < end; k++)
        if (own->changed[k])
            abut_tree_query(&work->lists[1 - work->asker]->tree, &own->boxes[k], k, test_overlaps, data);
}

static void search_couple(const guard *self, uint32_t index, test_kind kind)
{
    const couple *of = &self->couples.at[index];
    search work = {self, {index, kind}, {of->a, of->b}, {tested(of, kind, 0), tested(of, kind, 1)}};
    const features *a = work.lists[0], *b = work.lists[1];
    if (a->count == 0 || b->count == 0 || (kind == SOLIDS) == (of->a->trails && of->b->trails) ||
        (kind == TRIANGLE_VERTEX && of->a == of->b))
        return;
    work.whole = FEW_CHANGES * (a->changes + b->changes) > 2 * a->count;
    if (work.whole)
        abut_parallel_for(a->tree.leaves, TASK_LEAVES, match_leaves, &work);
    for (; !work.whole && work.asker < (a == b ? 1U : 2U); work.asker++)
        if (work.lists[work.asker]->changes > 0)
            abut_parallel_for(work.lists[work.asker]->count, TASK_QUERIES, query_changed, &work);
}

static void note_couples(void *data, const abut_overlap *overlaps, size_t count)
{
    guard *self = data;
    for (const abut_overlap *own = overlaps; own < overlaps + count; own++) {
        const uint32_t index = self->parties.at[own->a].fresh || self->parties.at[own->b].fresh
                                   ? couple_for(self, own->a, own->b)
                                   : ABUT_NONE;
        if (index != ABUT_NONE)
            ABUT_PUSH(self->near, index);
    }
}

static int compare(const void *left, const void *right)
{
    const suspect *a = left, *b = right;
    const uint32_t keys[][2] = {{a->couple, b->couple}, {a->kind, b->kind}, {a->i, b->i}, {a->j, b->j}};
    for (size_t k = 0; k < ABUT_COUNT(keys); k++)
        if (keys[k][0] != keys[k][1])
            return keys[k][0] < keys[k][1] ? -1 : 1;
    return 0;
}

void search_impacts(guard *self)
{
    self->near.count = self->impacts.count = 0;
    abut_tree_update(&self->tree, self->bounds, self->parties.count);
    abut_tree_overlaps(&self->tree, 0, self->tree.leaves, &self->tree, note_couples, self);
    for (uint32_t k = 0; k < self->parties.count; k++)
        note_couples(self, &(abut_overlap){k, k}, 1);
    for (size_t k = 0; k < TEST_KINDS * self->near.count; k++)
        search_couple(self, self->near.at[k / TEST_KINDS], (test_kind)(k % TEST_KINDS));

    suspects *all = self->found;
    for (suspects *own = all + 1; own < all + abut_workers(); own->count = 0, own++)
        for (size_t k = 0; k < own->count; k++)
            ABUT_PUSH(*all, own->at[k]);
    if (all->count > 0)
        qsort(all->at, all->count, sizeof *all->at, compare);
    for (size_t k = 0; k < all->count; k++)
        (all->at[k].kind == SOLIDS ? solid_add_impacts : mesh_add_impact)(self, &all->at[k]);
    all->count = 0;
}
