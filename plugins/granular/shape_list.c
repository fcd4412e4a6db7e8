/* Makes the list of pairs for intersectors, in an order that depends neither on the broad phase nor on the threads. */
#include "shapes.h"

#include <string.h>

enum { BATCH_PAIRS = 256, ORDERS = 5, SPARE_ONE_IN = 8 };

void shapes_start(grains *all)
{
    shape_list *list = all->shapes = ABUT_NEW(shape_list, 1);
    list->offered = ABUT_NEW(pair_list, abut_workers() * (size_t)APART);
    list->cache_size = abut_scene_cache_size(all->scene);
    list->hits = ABUT_NEW(abut_hits, abut_workers() * (size_t)APART);
}

void shapes_offer(const grains *all, const abut_pair *pairs, size_t count)
{
    pair_list *offered = &all->shapes->offered[abut_worker() * (size_t)APART];
    ABUT_RESERVE(*offered, offered->count + count);
    memcpy(offered->at + offered->count, pairs, count * sizeof *pairs);
    offered->count += count;
}

/* The place by which an element's pairs are ordered: that of its first point, if it is a solid on an owner's own state,
 * and otherwise ABUT_NONE. The body that its forces go to may be another; bodies_find gives that. */
static uint32_t sorting_place(const grains *all, const abut_model *model, uint32_t element)
{
    const owner *own = owner_of(all, model);
    return own && model->state == own->state && !model->shape->mesh
               ? all->places[own->first + abut_model_vertex(model, element, 0)]
               : ABUT_NONE;
}

/* From the least important order to the most. By places, a worker mostly meets the bodies that are in its cache. */
static uint64_t rank_of(const grains *all, const abut_pair *pair, uint32_t order)
{
    if (order == 2) {
        const uint32_t a = sorting_place(all, pair->a, pair->i), b = sorting_place(all, pair->b, pair->j);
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

static const abut_keyed *sort_offers(const grains *all, size_t *count)
{
    const shape_list *list = all->shapes;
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
            sorted[k].key = rank_of(all, offer_at(list, &sorted[k]), order);
        abut_sort(sorted, *count);
    }
    return sorted;
}

/* For each new couple, the batch and couple of the last list that it was, or NULL if it did not touch. */
static const abut_keyed **find_forebears(const roster *old, const roster *made)
{
    abut_keyed *touching = ABUT_SCRATCH(abut_keyed, old->couples.count);
    abut_hash_map by_key = {0};
    for (uint32_t b = 0, count = 0; b < old->batches.count; b++)
        for (uint32_t c = old->batches.at[b].first_couple;
             c < old->batches.at[b].first_couple + old->batches.at[b].couples; c++)
            if (old->couples.at[c].touches > 0) {
                touching[count] = (abut_keyed){0, b, c};
                abut_hash_map_add(&by_key, old->couples.at[c].key, count++);
            }
    const abut_keyed **forebears = ABUT_SCRATCH(const abut_keyed *, made->couples.count);
    for (size_t c = 0; c < made->couples.count; c++) {
        const uint32_t found = abut_hash_map_get(&by_key, made->couples.at[c].key);
        forebears[c] = found == ABUT_NONE ? NULL : &touching[found];
    }
    abut_hash_map_free(&by_key);
    return forebears;
}

/* Couples that touch keep their traces and their caches. */
static void inherit(const roster *old, size_t cache_size, roster *made)
{
    const abut_keyed **forebears = find_forebears(old, made);
    ABUT_RESIZE(made->caches, made->couples.count * cache_size);
    memset(made->caches.at, 0, made->caches.count);
    for (batch *into = made->batches.at; into < made->batches.at + made->batches.count; into++) {
        const size_t end = into->first_couple + into->couples;
        size_t total = 0;
        for (size_t c = into->first_couple; c < end; c++)
            total += forebears[c] ? old->couples.at[forebears[c]->second].touches : 0;
        ABUT_RESERVE(into->traces, total + total / SPARE_ONE_IN);
        for (size_t c = into->first_couple; c < end; c++) {
            if (!forebears[c])
                continue;
            const couple *from = &old->couples.at[forebears[c]->second];
            made->couples.at[c].first_touch = (uint32_t)into->traces.count;
            made->couples.at[c].touches = from->touches;
            for (uint32_t k = 0; k < from->touches; k++)
                ABUT_PUSH(into->traces, old->batches.at[forebears[c]->first].traces.at[from->first_touch + k]);
            memcpy(made->caches.at + c * cache_size, old->caches.at + forebears[c]->second * cache_size, cache_size);
        }
    }
}

void shapes_inherit(const grains *all, const abut_pair *pair, trace given, const void *cache)
{
    roster *list = &all->shapes->now;
    const size_t size = all->shapes->cache_size;
    if (list->batches.count == 0 || list->batches.at[list->batches.count - 1].collide)
        ABUT_PUSH(list->batches, (batch){.first_couple = (uint32_t)list->couples.count});
    batch *into = &list->batches.at[list->batches.count - 1];
    if (cache || into->couples == 0 || list->couples.at[list->couples.count - 1].key != key_of(pair)) {
        ABUT_PUSH(list->couples, (couple){pair->a, pair->b, key_of(pair), 0, (uint32_t)into->traces.count});
        ABUT_RESIZE(list->caches, list->couples.count * size);
        memset(list->caches.at + list->caches.count - size, 0, size);
        into->couples++;
    }
    if (cache)
        memcpy(list->caches.at + list->caches.count - size, cache, size);
    given.i = pair->i;
    given.j = pair->j;
    ABUT_PUSH(into->traces, given);
    list->couples.at[list->couples.count - 1].touches++;
}

static batch *batch_for(shape_list *list, const abut_pair *pair)
{
    roster *made = &list->now;
    bool swapped = false;
    const abut_intersector *intersector = abut_models_intersector(pair->a, pair->b, &swapped);
    if (made->batches.count > 0) {
        batch *last = &made->batches.at[made->batches.count - 1];
        const abut_pair *first = &made->pairs.at[last->first_pair];
        if (last->pairs < BATCH_PAIRS && last->image == pair->entry && first->a->shape == pair->a->shape &&
            first->b->shape == pair->b->shape)
            return last;
    }
    ABUT_PUSH(made->batches, (batch){intersector->collide, pair->entry, (uint32_t)made->pairs.count, 0,
                                     (uint32_t)made->couples.count});
    made->direct_batches += pair->entry == 0;
    return &made->batches.at[made->batches.count - 1];
}

static void expose(const grains *all)
{
    shape_list *list = all->shapes;
    bool *wanted = ABUT_SCRATCH_ZEROED(bool, all->count);
    for (const abut_pair *pair = list->now.pairs.at; pair < list->now.pairs.at + list->now.pairs.count; pair++)
        for (uint32_t side = 0; side < 2; side++) {
            const owner *own = owner_of(all, side ? pair->b : pair->a);
            if (own && !own->eager)
                wanted[all->places[own->first + (side ? pair->j : pair->i)]] = true;
        }
    list->exposed.count = 0;
    for (uint32_t place = 0; place < all->count; place++)
        if (wanted[place])
            ABUT_PUSH(list->exposed, place);
}

size_t shapes_relist(const grains *all)
{
    shape_list *list = all->shapes;
    const roster old = list->now;
    roster *made = &list->now;
    *made = list->spare;
    list->spare = old;
    made->pairs.count = made->couples.count = made->batches.count = made->direct_batches = made->laws.count = 0;

    size_t count = 0;
    const abut_keyed *sorted = sort_offers(all, &count);
    const abut_pair *last = NULL;
    batch *into = NULL;
    bool acts = false;
    for (size_t k = 0; k < count; last = offer_at(list, &sorted[k++])) {
        const abut_pair *pair = offer_at(list, &sorted[k]);
        if (!last || last->a != pair->a || last->b != pair->b) {
            ABUT_RESERVE(made->laws, made->laws.count + 1);
            acts = law_between(all, pair->a, pair->b, &made->laws.at[made->laws.count++]);
        }
        if (!acts)
            continue;
        if (!into || !last || key_of(last) != key_of(pair) || last->entry != pair->entry) {
            into = batch_for(list, pair);
            into->couples++;
            ABUT_PUSH(made->couples, (couple){pair->a, pair->b, key_of(pair), (uint32_t)made->laws.count - 1});
        }
        into->pairs++;
        ABUT_PUSH(made->pairs, (abut_pair){pair->a, pair->b, pair->i, pair->j, (uint32_t)made->couples.count - 1});
    }
    expose(all);
    seams_group(all);
    inherit(&old, list->cache_size, made);
    roster_free_contents(&old);
    return made->pairs.count;
}
