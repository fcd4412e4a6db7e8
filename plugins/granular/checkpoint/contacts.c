/* Saves and restores contact history. Each side is a model and a global element index, valid on any rank. */
#include "../decomp/decomp.h"
#include "../shapes.h"

/* A row has the sides, for a point its feature and its normal, and then two vectors and one scalar of history. Whatever
 * else the laws keep comes last. */
enum { SIDES_WIDTH = 4, POINT_WIDTH = 4, USUAL_VECTORS = 2, USUAL_SCALARS = 1 };

typedef struct keep_task {
    const grains *dem;
    const abut_archive *archive;
    uint32_t vectors, scalars; /* in the rows */
    bool of_balls;             /* the table is that of the balls' list */
    abut_reals rows;           /* while they are being written */
    abut_indices cands;        /* those with a cache */
    abut_hash_map cand_of;     /* by key */
} keep_task;

/* Saves or restores one side of a contact. On reading, false if the element is not on this rank. */
static bool keep_side(const keep_task *task, abut_cursor *row, const abut_model **model, uint32_t *index)
{
    const grains *dem = task->dem;
    const uint32_t which = abut_pass_index(row, *model ? (*model)->index : 0, UINT64_MAX);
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

static size_t width_of(const keep_task *task)
{
    return SIDES_WIDTH + (task->of_balls ? 0U : POINT_WIDTH) + 3 * (size_t)task->vectors + task->scalars;
}

/* On reading, false if a side is not on this rank. */
static bool pass_contact(const keep_task *task, abut_cursor *row, abut_held_contact *contact)
{
    const bool here = keep_sides(task, row, &contact->sides);
    abut_history *history = &contact->history;
    if (!task->of_balls) {
        contact->feature = abut_pass_index(row, contact->feature, UINT64_MAX);
        abut_pass_vector(row, &contact->normal);
    }
    abut_pass_vector(row, &history->vectors[0]);
    if (task->of_balls)
        abut_pass_real(row, &history->scalars[0]);
    abut_pass_vector(row, &history->vectors[1]);
    if (!task->of_balls)
        abut_pass_real(row, &history->scalars[0]);
    for (uint32_t k = USUAL_VECTORS; k < task->vectors; k++)
        abut_pass_vector(row, &history->vectors[k]);
    for (uint32_t k = USUAL_SCALARS; k < task->scalars; k++)
        abut_pass_real(row, &history->scalars[k]);
    return here;
}

/* A pair across ranks is written by one of them: in the balls' list, by the owner of the grain with the lower id. */
static bool is_written_here(const grains *dem, const abut_pair *pair, bool of_balls)
{
    const uint32_t a = pair->a->state->root->ranks.owners ? bodies_find(dem, pair->a, pair->i) : dem->count,
                   b = pair->b->state->root->ranks.owners ? bodies_find(dem, pair->b, pair->j) : dem->count;
    if (of_balls && is_ghost_at(dem, b))
        return id_of(dem, dem->origins[a]) < id_of(dem, dem->origins[b]);
    return !is_ghost_at(dem, a);
}

static void add_row(void *data, const abut_held_contact *contact)
{
    keep_task *task = data;
    if (!is_written_here(task->dem, &contact->sides, task->of_balls))
        return;
    ABUT_RESIZE(task->rows, task->rows.count + width_of(task));
    abut_held_contact copy = *contact;
    pass_contact(task, &(abut_cursor){task->rows.at + task->rows.count - width_of(task)}, &copy);
}

static void keep_row(void *data, size_t k, abut_cursor *row)
{
    const keep_task *task = data;
    abut_held_contact contact = {0};
    if (!row->reads)
        memcpy(row->at, task->rows.at + k * width_of(task), width_of(task) * sizeof(double));
    else if (pass_contact(task, row, &contact) && !row->bad)
        held_inherit(task->dem, &contact);
}

/* Only a history that is larger than the usual one has its size stored. */
static void keep_layout(keep_task *task, abut_archive *archive)
{
    const history_layout own = task->dem->history;
    const bool reads = abut_archive_reads(archive);
    size_t vectors = !reads && own.vectors > USUAL_VECTORS ? own.vectors - USUAL_VECTORS : 0,
           scalars = !reads && own.scalars > USUAL_SCALARS ? own.scalars - USUAL_SCALARS : 0;
    if (reads ? abut_kept_width(archive, "more_vectors") > 0 : vectors + scalars > 0) {
        abut_keep_index(archive, "more_vectors", &vectors, ABUT_HISTORY_VECTORS - USUAL_VECTORS + 1);
        abut_keep_index(archive, "more_scalars", &scalars, ABUT_HISTORY_SCALARS - USUAL_SCALARS + 1);
    }
    task->vectors = USUAL_VECTORS + (uint32_t)vectors;
    task->scalars = USUAL_SCALARS + (uint32_t)scalars;
}

void checkpoint_keep_contacts(const grains *dem, abut_archive *archive)
{
    keep_task task = {dem, archive};
    keep_layout(&task, archive);
    for (uint32_t table = 0; table < 2; table++) {
        task.of_balls = table == 0;
        task.rows.count = 0;
        if (!abut_archive_reads(archive))
            (task.of_balls ? balls_list_held : shapes_list_held)(dem, add_row, &task);
        abut_keep_rows(archive, task.of_balls ? "balls" : "touches", width_of(&task), task.rows.count / width_of(&task),
                       keep_row, &task);
    }
    abut_free(task.rows.at);
}

/* One pair of a candidate's elements. */
static abut_pair pair_of(const candidate *cand)
{
    return (abut_pair){cand->a, cand->b, (uint32_t)(cand->key >> 32U) - cand->a->first_proxy,
                       (uint32_t)cand->key - cand->b->first_proxy};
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
        } else if (is_written_here(dem, (const abut_pair[]){pair_of(&list->cands.at[c])}, false) &&
                   memcmp(list->caches.at + c * size, blank, size) != 0) {
            ABUT_PUSH(task.cands, c);
        }
    abut_keep_rows(archive, "caches", width, task.cands.count, keep_cache, &task);
    abut_hash_map_free(&task.cand_of);
    abut_free(task.cands.at);
}
