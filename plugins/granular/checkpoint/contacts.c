/* The memories of contacts in a checkpoint. Each side goes by its model and the element's number in the whole of that,
 * so any rank can find it. */
#include "../balls.h"
#include "../shapes.h"
#include "../spread/spread.h"

enum { SIDES_WIDTH = 4, BALLS_WIDTH = SIDES_WIDTH + 7, TOUCH_WIDTH = SIDES_WIDTH + 11 };

typedef struct keeping {
    const grains *all;
    const abut_archive *archive;
    keepsake_list balls;
    ABUT_ARRAY(const trace *) touches;
    abut_indices couples;    /* of those touches, or with a cache */
    abut_hash_map couple_of; /* by key */
} keeping;

/* On reading, false if the element is on no body that is here. */
static bool keep_side(const keeping *work, abut_cursor *row, const abut_model **model, uint32_t *index)
{
    const grains *all = work->all;
    const uint32_t which = abut_pass_index(row, row->reads ? 0 : (*model)->index, UINT64_MAX);
    *model = row->reads ? abut_kept_model(work->archive, which) : *model;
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
    const uint32_t point = parcel_find(all, (uint64_t)all->owner_of[which] << 32U |
                                                (root->ranks.global_index ? number : abut_model_grain(*model, number)));
    *index = root->ranks.global_index ? point - owner_of(all, *model)->first : number;
    return point != ABUT_NONE;
}

static bool keep_sides(const keeping *work, abut_cursor *row, abut_pair *pair)
{
    const bool first = keep_side(work, row, &pair->a, &pair->i);
    return keep_side(work, row, &pair->b, &pair->j) && first;
}

static void keep_balls(void *data, size_t k, abut_cursor *row)
{
    const keeping *work = data;
    const grains *all = work->all;
    keepsake kept = row->reads ? (keepsake){0} : work->balls.at[k];
    const uint32_t a = pair_first(kept.pair), b = pair_second(kept.pair);
    abut_pair pair =
        row->reads ? (abut_pair){0}
                   : (abut_pair){model_at(all, a), model_at(all, b), all->origins[a].index, all->origins[b].index};
    const bool here = keep_sides(work, row, &pair);
    for (uint32_t n = 0; n < 4; n++)
        kept.memory[n] = abut_pass_float(row, kept.memory[n]);
    for (uint32_t n = 0; n < 3; n++)
        kept.twist[n] = abut_pass_float(row, kept.twist[n]);
    if (!row->reads || !here)
        return;
    row->bad |= !is_balls(all, pair.a) || !is_balls(all, pair.b);
    if (!row->bad)
        ABUT_PUSH(all->balls->arrived,
                  keepsake_between(kept, bodies_find(all, pair.a, pair.i), bodies_find(all, pair.b, pair.j)));
}

/* A pair across ranks is written by the one that keeps the grain of the lower name. */
static void list_balls(keeping *work)
{
    const grains *all = work->all;
    for (uint32_t b = 0; b < all->balls->block_count; b++) {
        touching_walk walk = touching_in(all->balls, b);
        for (keepsake found; touching_next(&walk, &found);) {
            const uint32_t first = pair_first(found.pair), second = pair_second(found.pair);
            if (!is_ghost_at(all, second) || name_of(all, all->origins[first]) < name_of(all, all->origins[second]))
                ABUT_PUSH(work->balls, found);
        }
    }
}

static void keep_touch(void *data, size_t k, abut_cursor *row)
{
    const keeping *work = data;
    trace own = row->reads ? (trace){0} : *work->touches.at[k];
    const couple *of = row->reads ? &(couple){0} : &work->all->shapes->now.couples.at[work->couples.at[k]];
    abut_pair pair = {of->a, of->b, own.i, own.j};
    const bool here = keep_sides(work, row, &pair);
    own.feature = abut_pass_index(row, own.feature, UINT64_MAX);
    abut_pass_vector(row, &own.normal);
    abut_pass_vector(row, &own.after.shear);
    abut_pass_vector(row, &own.after.twist);
    abut_pass_real(row, &own.after.closing);
    if (row->reads && here && !row->bad)
        shapes_inherit(work->all, &pair, own, NULL);
}

/* Any pair of its elements. */
static abut_pair pair_of(const couple *of)
{
    return (abut_pair){of->a, of->b, (uint32_t)(of->key >> 32U) - of->a->first_proxy,
                       (uint32_t)of->key - of->b->first_proxy};
}

static bool is_written_here(const grains *all, const couple *of)
{
    return !of->a->state->root->ranks.owners || !is_ghost_at(all, bodies_find(all, of->a, pair_of(of).i));
}

static void list_touches(keeping *work)
{
    const roster *list = &work->all->shapes->now;
    for (const batch *each = list->batches.at; each < list->batches.at + list->batches.count; each++)
        for (uint32_t c = each->first_couple; c < each->first_couple + each->couples; c++) {
            const couple *of = &list->couples.at[c];
            for (uint32_t k = 0; k < of->touches && is_written_here(work->all, of); k++) {
                ABUT_PUSH(work->touches, &each->traces.at[of->first_touch + k]);
                ABUT_PUSH(work->couples, c);
            }
        }
}

void checkpoint_keep_contacts(const grains *all, abut_archive *archive)
{
    keeping work = {all, archive};
    if (!abut_archive_reads(archive)) {
        list_balls(&work);
        list_touches(&work);
    }
    abut_keep_rows(archive, "balls", BALLS_WIDTH, work.balls.count, keep_balls, &work);
    abut_keep_rows(archive, "touches", TOUCH_WIDTH, work.touches.count, keep_touch, &work);
    abut_free(work.balls.at);
    abut_free((void *)work.touches.at);
    abut_free(work.couples.at);
}

/* A couple that is listed in several periodic images gives each the same. */
static void keep_cache(void *data, size_t k, abut_cursor *row)
{
    const keeping *work = data;
    const shape_list *list = work->all->shapes;
    abut_pair pair = row->reads ? (abut_pair){0} : pair_of(&list->now.couples.at[work->couples.at[k]]);
    const bool here = keep_sides(work, row, &pair);
    uint32_t c = !row->reads ? work->couples.at[k]
                 : here      ? abut_hash_map_get(&work->couple_of, key_of(&pair))
                             : ABUT_NONE;
    for (; c != ABUT_NONE; c = row->reads ? work->couples.at[c] : ABUT_NONE) {
        abut_cursor copy = *row;
        abut_pass_bytes(&copy, list->now.caches.at + c * list->cache_size, list->cache_size);
        row->bad |= copy.bad;
    }
}

void checkpoint_keep_caches(const grains *all, abut_archive *archive)
{
    const roster *list = &all->shapes->now;
    const size_t size = all->shapes->cache_size, width = SIDES_WIDTH + size / sizeof(uint32_t);
    const bool reads = abut_archive_reads(archive);
    if (size == 0 || (reads && abut_kept_width(archive, "caches") != width))
        return;
    keeping work = {all, archive}; /* on reading, its `couples` lead from each to another of the same key */
    const char *blank = ABUT_SCRATCH_ZEROED(char, size);
    for (uint32_t c = 0; c < list->couples.count; c++)
        if (reads) {
            const uint32_t first = abut_hash_map_add(&work.couple_of, list->couples.at[c].key, c);
            const uint32_t next = first == c ? ABUT_NONE : work.couples.at[first];
            ABUT_PUSH(work.couples, next);
            work.couples.at[first] = first == c ? ABUT_NONE : c;
        } else if (is_written_here(all, &list->couples.at[c]) && memcmp(list->caches.at + c * size, blank, size) != 0) {
            ABUT_PUSH(work.couples, c);
        }
    abut_keep_rows(archive, "caches", width, work.couples.count, keep_cache, &work);
    abut_hash_map_free(&work.couple_of);
    abut_free(work.couples.at);
}
