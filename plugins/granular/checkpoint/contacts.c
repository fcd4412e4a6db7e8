/* Saves and restores contact history. Each side is a model and a global element index, valid on any rank. */
#include "../balls.h"
#include "../decomp/decomp.h"
#include "../shapes.h"

enum { SIDES_WIDTH = 4, BALLS_WIDTH = SIDES_WIDTH + 7, POINT_WIDTH = SIDES_WIDTH + 11 };

typedef struct keep_task {
    const grains *dem;
    const abut_archive *archive;
    history_list balls;
    ABUT_ARRAY(const point_history *) points;
    abut_indices cands;    /* of those points, or those with a cache */
    abut_hash_map cand_of; /* by key */
} keep_task;

/* Saves or restores one side of a contact. On reading, false if the element is not on this rank. */
static bool keep_side(const keep_task *task, abut_cursor *row, const abut_model **model, uint32_t *index)
{
    const grains *dem = task->dem;
    const uint32_t which = abut_pass_index(row, row->reads ? 0 : (*model)->index, UINT64_MAX);
    *model = row->reads ? abut_kept_model(task->archive, which) : *model;
    row->bad |= !*model;
    if (row->bad)
        return false;
    const abut_state *root = (*model)->state->root;
    const uint32_t number = abut_pass_index(row, row->reads ? 0 : abut_model_global_index(*model, *index),
                                            root->ranks.global_index ? root->ranks.global_count : (*model)->count);
    if (!row->reads || row->bad)
        return !row->bad;
    *index = number;
    if (!root->ranks.owners)
        return true;
    const uint32_t point = grain_find(dem, (uint64_t)dem->owner_of[which] << 32U |
                                               (root->ranks.global_index ? number : abut_model_grain(*model, number)));
    *index = root->ranks.global_index ? point - owner_of(dem, *model)->first : number;
    return point != ABUT_NONE;
}

static bool keep_sides(const keep_task *task, abut_cursor *row, abut_pair *pair)
{
    const bool first = keep_side(task, row, &pair->a, &pair->i);
    return keep_side(task, row, &pair->b, &pair->j) && first;
}

static void keep_balls(void *data, size_t k, abut_cursor *row)
{
    const keep_task *task = data;
    const grains *dem = task->dem;
    ball_history kept = row->reads ? (ball_history){0} : task->balls.at[k];
    const uint32_t a = pair_first(kept.pair), b = pair_second(kept.pair);
    abut_pair pair =
        row->reads ? (abut_pair){0}
                   : (abut_pair){model_at(dem, a), model_at(dem, b), dem->origins[a].index, dem->origins[b].index};
    const bool here = keep_sides(task, row, &pair);
    for (uint32_t n = 0; n < 4; n++)
        kept.shear[n] = abut_pass_float(row, kept.shear[n]);
    for (uint32_t n = 0; n < 3; n++)
        kept.twist[n] = abut_pass_float(row, kept.twist[n]);
    if (!row->reads || !here)
        return;
    row->bad |= !is_balls(dem, pair.a) || !is_balls(dem, pair.b);
    if (!row->bad)
        ABUT_PUSH(dem->balls->arrived,
                  history_between(kept, bodies_find(dem, pair.a, pair.i), bodies_find(dem, pair.b, pair.j)));
}

/* A pair across ranks is written by the owner of the grain with the lower id. */
static void list_balls(keep_task *task)
{
    const grains *dem = task->dem;
    for (uint32_t b = 0; b < dem->balls->block_count; b++) {
        touching_walk walk = touching_in(dem->balls, b);
        for (ball_history found; touching_next(&walk, &found);) {
            const uint32_t first = pair_first(found.pair), second = pair_second(found.pair);
            if (!is_ghost_at(dem, second) || id_of(dem, dem->origins[first]) < id_of(dem, dem->origins[second]))
                ABUT_PUSH(task->balls, found);
        }
    }
}

static void keep_point(void *data, size_t k, abut_cursor *row)
{
    const keep_task *task = data;
    point_history entry = row->reads ? (point_history){0} : *task->points.at[k];
    const candidate *cand = row->reads ? &(candidate){0} : &task->dem->shapes->now.cands.at[task->cands.at[k]];
    abut_pair pair = {cand->a, cand->b, entry.i, entry.j};
    const bool here = keep_sides(task, row, &pair);
    entry.feature = abut_pass_index(row, entry.feature, UINT64_MAX);
    abut_pass_vector(row, &entry.normal);
    abut_pass_vector(row, &entry.after.shear);
    abut_pass_vector(row, &entry.after.twist);
    abut_pass_real(row, &entry.after.closing);
    if (row->reads && here && !row->bad)
        shapes_inherit(task->dem, &pair, entry, NULL);
}

/* One pair of a candidate's elements. */
static abut_pair pair_of(const candidate *cand)
{
    return (abut_pair){cand->a, cand->b, (uint32_t)(cand->key >> 32U) - cand->a->first_proxy,
                       (uint32_t)cand->key - cand->b->first_proxy};
}

static bool is_written_here(const grains *dem, const candidate *cand)
{
    return !cand->a->state->root->ranks.owners || !is_ghost_at(dem, bodies_find(dem, cand->a, pair_of(cand).i));
}

static void list_points(keep_task *task)
{
    const pair_table *list = &task->dem->shapes->now;
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        for (uint32_t c = batch->first_cand; c < batch->first_cand + batch->cands; c++) {
            const candidate *cand = &list->cands.at[c];
            for (uint32_t k = 0; k < cand->points && is_written_here(task->dem, cand); k++) {
                ABUT_PUSH(task->points, &batch->history.at[cand->first_point + k]);
                ABUT_PUSH(task->cands, c);
            }
        }
}

void checkpoint_keep_contacts(const grains *dem, abut_archive *archive)
{
    keep_task task = {dem, archive};
    if (!abut_archive_reads(archive)) {
        list_balls(&task);
        list_points(&task);
    }
    abut_keep_rows(archive, "balls", BALLS_WIDTH, task.balls.count, keep_balls, &task);
    abut_keep_rows(archive, "touches", POINT_WIDTH, task.points.count, keep_point, &task);
    FREE_ALL(task.balls.at, (void *)task.points.at, task.cands.at);
}

/* A candidate that is listed in several periodic images gets the same cache in each. */
static void keep_cache(void *data, size_t k, abut_cursor *row)
{
    const keep_task *task = data;
    const shape_list *list = task->dem->shapes;
    abut_pair pair = row->reads ? (abut_pair){0} : pair_of(&list->now.cands.at[task->cands.at[k]]);
    const bool here = keep_sides(task, row, &pair);
    uint32_t c = !row->reads ? task->cands.at[k] : here ? abut_hash_map_get(&task->cand_of, key_of(&pair)) : ABUT_NONE;
    for (; c != ABUT_NONE; c = row->reads ? task->cands.at[c] : ABUT_NONE) {
        abut_cursor copy = *row;
        abut_pass_bytes(&copy, list->now.caches.at + c * list->cache_size, list->cache_size);
        row->bad |= copy.bad;
    }
}

void checkpoint_keep_caches(const grains *dem, abut_archive *archive)
{
    const pair_table *list = &dem->shapes->now;
    const size_t size = dem->shapes->cache_size, width = SIDES_WIDTH + size / sizeof(uint32_t);
    const bool reads = abut_archive_reads(archive);
    if (size == 0 || (reads && abut_kept_width(archive, "caches") != width))
        return;
    keep_task task = {dem, archive}; /* on reading, `candidates` chains those with the same key */
    const char *blank = ABUT_SCRATCH_ZEROED(char, size);
    for (uint32_t c = 0; c < list->cands.count; c++)
        if (reads) {
            const uint32_t first = abut_hash_map_add(&task.cand_of, list->cands.at[c].key, c);
            const uint32_t next = first == c ? ABUT_NONE : task.cands.at[first];
            ABUT_PUSH(task.cands, next);
            task.cands.at[first] = first == c ? ABUT_NONE : c;
        } else if (is_written_here(dem, &list->cands.at[c]) && memcmp(list->caches.at + c * size, blank, size) != 0) {
            ABUT_PUSH(task.cands, c);
        }
    abut_keep_rows(archive, "caches", width, task.cands.count, keep_cache, &task);
    abut_hash_map_free(&task.cand_of);
    abut_free(task.cands.at);
}
