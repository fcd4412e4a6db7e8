/* Builds the list of pairs for intersectors, in an order that depends neither on the broad phase nor on the threads. */
#include "shapes.h"

enum { BATCH_PAIRS = 256, ORDERS = 5, SPARE_ONE_IN = 8 };

void shapes_start(grains *dem)
{
    shape_list *list = dem->shapes = ABUT_NEW(shape_list, 1);
    list->offered = ABUT_NEW(pair_list, abut_workers() * (size_t)APART);
    list->cache_size = abut_scene_cache_size(dem->scene);
    list->hits = ABUT_NEW(abut_hits, abut_workers() * (size_t)APART);
}

void shapes_offer(const grains *dem, const abut_pair *pairs, size_t count)
{
    pair_list *offered = &dem->shapes->offered[abut_worker() * (size_t)APART];
    ABUT_RESERVE(*offered, offered->count + count);
    memcpy(offered->at + offered->count, pairs, count * sizeof *pairs);
    offered->count += count;
}

/* The place by which an element's pairs are ordered: that of its first point, if it is a solid on an owner's own state,
 * and otherwise ABUT_NONE. The body that its forces go to may be another; bodies_find gives that. */
static uint32_t sorting_place(const grains *dem, const abut_model *model, uint32_t element)
{
    const body_owner *owner = owner_of(dem, model);
    return owner && model->state == owner->state && !model->shape->mesh
               ? dem->places[owner->first + abut_model_vertex(model, element, 0)]
               : ABUT_NONE;
}

/* The sort key of each pass, least significant first. Sorting by place keeps a worker's bodies in its cache. */
static uint64_t sort_key(const grains *dem, const abut_pair *pair, uint32_t order)
{
    if (order == 2) {
        const uint32_t a = sorting_place(dem, pair->a, pair->i), b = sorting_place(dem, pair->b, pair->j);
        return a == ABUT_NONE || (b != ABUT_NONE && pair->b->count > pair->a->count) ? b : a;
    }
    return order == 0   ? (uint64_t)pair->i << 32U | pair->j
           : order == 1 ? key_of(pair)
           : order == 3 ? (uint64_t)pair->a->index << 32U | pair->b->index
                        : (uint64_t)pair->entry << 48U | (uint64_t)pair->a->shape_id << 24U | pair->b->shape_id;
}

static const abut_pair *offer_at(const shape_list *list, const abut_keyed *where)
{
    return &list->offered[where->first * (size_t)APART].at[where->second];
}

static const abut_keyed *sort_offers(const grains *dem, size_t *count)
{
    const shape_list *list = dem->shapes;
    *count = 0;
    for (size_t worker = 0; worker < abut_workers(); worker++)
        *count += list->offered[worker * APART].count;
    if (*count >= ABUT_NONE)
        abut_out_of_memory();
    abut_keyed *sorted = ABUT_SCRATCH(abut_keyed, *count), *next = sorted;
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        for (pair_list *offered = &list->offered[worker * (size_t)APART]; offered->count > 0;)
            *next++ = (abut_keyed){0, worker, (uint32_t)--offered->count};
    for (uint32_t order = 0; order < ORDERS; order++) {
        for (size_t k = 0; k < *count; k++)
            sorted[k].key = sort_key(dem, offer_at(list, &sorted[k]), order);
        abut_sort(sorted, *count);
    }
    return sorted;
}

/* For each new candidate, its batch (`first`) and index (`second`) in the last list, or NULL if it did not touch. */
static const abut_keyed **find_previous(const pair_table *old, const pair_table *list)
{
    abut_keyed *touching = ABUT_SCRATCH(abut_keyed, old->cands.count);
    abut_hash_map by_key = {0};
    for (uint32_t b = 0, count = 0; b < old->batches.count; b++)
        for (uint32_t c = old->batches.at[b].first_cand; c < old->batches.at[b].first_cand + old->batches.at[b].cands;
             c++)
            if (old->cands.at[c].points > 0) {
                touching[count] = (abut_keyed){0, b, c};
                abut_hash_map_add(&by_key, old->cands.at[c].key, count++);
            }
    const abut_keyed **previous = ABUT_SCRATCH(const abut_keyed *, list->cands.count);
    for (size_t c = 0; c < list->cands.count; c++) {
        const uint32_t found = abut_hash_map_get(&by_key, list->cands.at[c].key);
        previous[c] = found == ABUT_NONE ? NULL : &touching[found];
    }
    abut_hash_map_free(&by_key);
    return previous;
}

static void add_history(pair_batch *to, point_history point, const double *numbers, size_t width)
{
    ABUT_PUSH(to->history, point);
    ABUT_RESIZE(to->numbers, to->history.count * width);
    memcpy(to->numbers.at + to->numbers.count - width, numbers, width * sizeof *numbers);
}

/* Candidates that touch keep their history and their caches. */
static void inherit(const pair_table *old, size_t cache_size, size_t width, pair_table *list)
{
    const abut_keyed **previous = find_previous(old, list);
    ABUT_RESIZE(list->caches, list->cands.count * cache_size);
    memset(list->caches.at, 0, list->caches.count);
    for (pair_batch *into = list->batches.at; into < list->batches.at + list->batches.count; into++) {
        const size_t end = into->first_cand + into->cands;
        size_t total = 0;
        for (size_t c = into->first_cand; c < end; c++)
            total += previous[c] ? old->cands.at[previous[c]->second].points : 0;
        ABUT_RESERVE(into->history, total + total / SPARE_ONE_IN);
        ABUT_RESERVE(into->numbers, into->history.capacity * width);
        for (size_t c = into->first_cand; c < end; c++) {
            if (!previous[c])
                continue;
            const candidate *from = &old->cands.at[previous[c]->second];
            list->cands.at[c].first_point = (uint32_t)into->history.count;
            list->cands.at[c].points = from->points;
            const pair_batch *source = &old->batches.at[previous[c]->first];
            for (size_t k = from->first_point; k < from->first_point + from->points; k++)
                add_history(into, source->history.at[k], source->numbers.at + k * width, width);
            memcpy(list->caches.at + c * cache_size, old->caches.at + previous[c]->second * cache_size, cache_size);
        }
    }
}

void shapes_inherit(const grains *dem, const abut_pair *pair, point_history given, const double *numbers,
                    const void *cache)
{
    pair_table *list = &dem->shapes->now;
    const size_t size = dem->shapes->cache_size;
    if (list->batches.count == 0 || list->batches.at[list->batches.count - 1].collide)
        ABUT_PUSH(list->batches, (pair_batch){.first_cand = (uint32_t)list->cands.count});
    pair_batch *into = &list->batches.at[list->batches.count - 1];
    if (cache || into->cands == 0 || list->cands.at[list->cands.count - 1].key != key_of(pair)) {
        ABUT_PUSH(list->cands, (candidate){pair->a, pair->b, key_of(pair), 0, (uint32_t)into->history.count});
        ABUT_RESIZE(list->caches, list->cands.count * size);
        memset(list->caches.at + list->caches.count - size, 0, size);
        into->cands++;
    }
    if (cache)
        memcpy(list->caches.at + list->caches.count - size, cache, size);
    given.i = pair->i;
    given.j = pair->j;
    add_history(into, given, numbers, dem->history.width);
    list->cands.at[list->cands.count - 1].points++;
}

void shapes_forget(const grains *dem)
{
    for (size_t c = 0; c < dem->shapes->now.cands.count; c++)
        dem->shapes->now.cands.at[c].points = 0;
}

static pair_batch *batch_for(shape_list *list, const abut_pair *pair)
{
    pair_table *table = &list->now;
    bool swapped = false;
    const abut_intersector *intersector = abut_models_intersector(pair->a, pair->b, &swapped);
    if (table->batches.count > 0) {
        pair_batch *last = &table->batches.at[table->batches.count - 1];
        const abut_pair *first = &table->pairs.at[last->first_pair];
        if (last->pairs < BATCH_PAIRS && last->image == pair->entry && first->a->shape == pair->a->shape &&
            first->b->shape == pair->b->shape)
            return last;
    }
    ABUT_PUSH(table->batches, (pair_batch){intersector->collide, pair->entry, (uint32_t)table->pairs.count, 0,
                                           (uint32_t)table->cands.count});
    table->direct_batches += pair->entry == 0;
    return &table->batches.at[table->batches.count - 1];
}

static void expose(const grains *dem)
{
    shape_list *list = dem->shapes;
    bool *wanted = ABUT_SCRATCH_ZEROED(bool, dem->count);
    for (const abut_pair *pair = list->now.pairs.at; pair < list->now.pairs.at + list->now.pairs.count; pair++)
        for (uint32_t side = 0; side < 2; side++) {
            const body_owner *owner = owner_of(dem, side ? pair->b : pair->a);
            if (owner && !owner->eager)
                wanted[dem->places[owner->first + (side ? pair->j : pair->i)]] = true;
        }
    list->exposed.count = 0;
    for (uint32_t place = 0; place < dem->count; place++)
        if (wanted[place])
            ABUT_PUSH(list->exposed, place);
}

size_t shapes_relist(const grains *dem)
{
    shape_list *list = dem->shapes;
    const pair_table old = list->now;
    pair_table *table = &list->now;
    *table = list->spare;
    list->spare = old;
    table->pairs.count = table->cands.count = table->batches.count = table->direct_batches = table->laws.count =
        table->radii.count = 0;

    size_t count = 0;
    const abut_keyed *sorted = sort_offers(dem, &count);
    const abut_pair *last = NULL;
    pair_batch *into = NULL;
    bool acts = false;
    for (size_t k = 0; k < count; last = offer_at(list, &sorted[k++])) {
        const abut_pair *pair = offer_at(list, &sorted[k]);
        if (!last || last->a != pair->a || last->b != pair->b) {
            ABUT_RESERVE(table->laws, table->laws.count + 1);
            acts = law_between(dem, pair->a, pair->b, &table->laws.at[table->laws.count++]);
            ABUT_PUSH(table->radii, point_radius(dem, pair));
        }
        if (!acts)
            continue;
        if (!into || !last || key_of(last) != key_of(pair) || last->entry != pair->entry) {
            into = batch_for(list, pair);
            into->cands++;
            ABUT_PUSH(table->cands, (candidate){pair->a, pair->b, key_of(pair), (uint32_t)table->laws.count - 1});
        }
        into->pairs++;
        ABUT_PUSH(table->pairs, (abut_pair){pair->a, pair->b, pair->i, pair->j, (uint32_t)table->cands.count - 1});
    }
    expose(dem);
    seams_group(dem);
    inherit(&old, list->cache_size, dem->history.width, table);
    table_free_contents(&old);
    return table->pairs.count;
}
