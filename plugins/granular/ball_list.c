/* Makes the lists of balls, and hands each contact's memory on from one list to the next. */
#include "balls.h"

#include <string.h>

/* Larger blocks share fewer pairs; more of them keep more workers busy. */
enum { FEWEST_BITS = 9, MAX_BITS = 13, WANTED_BLOCKS = 8, RECENT_LAWS = 32 };

void balls_start(grains *all)
{
    ball_list *list = all->balls = ABUT_NEW(ball_list, 1);
    list->block_bits = FEWEST_BITS;
    while (list->block_bits < MAX_BITS && all->count >> list->block_bits > WANTED_BLOCKS)
        list->block_bits++;
    list->block_count = (all->count >> list->block_bits) + 1;
    list->blocks = ABUT_NEW(block, list->block_count);
    list->offered = ABUT_NEW(ball_pairs, (size_t)list->block_count * abut_workers());
    list->expected = ABUT_NEW(size_t, (size_t)list->block_count * abut_workers());
    list->spares = ABUT_NEW(struct spare, abut_workers());
}

/* Lists that grew step by step would leave the heap full of holes. */
static void offer_to(const ball_list *list, size_t index, ball_pair pair)
{
    ball_pairs *offered = &list->offered[index];
    if (!offered->at)
        ABUT_RESERVE(*offered, list->expected[index] + list->expected[index] / 16 + 1);
    ABUT_PUSH(*offered, pair);
}

void balls_offer(const grains *all, const abut_pair *pairs, size_t count)
{
    const ball_list *list = all->balls;
    const size_t own = (size_t)abut_worker() * list->block_count;
    const uint32_t *of_a = all->places + owner_of(all, pairs->a)->first,
                   *of_b = all->places + owner_of(all, pairs->b)->first;
    const size_t mark = abut_scratch_mark();
    ball_pair *near = ABUT_SCRATCH(ball_pair, count);
    size_t kept = 0;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        const uint32_t a = of_a[pair->i], b = of_b[pair->j];
        const body *p = &all->bodies[a], *q = &all->bodies[b];
        const double4 span = double4_load3(&q->x) - double4_load3(&p->x) + all->shifts[pair->entry];
        const double reach = p->radius + q->radius + all->listed_gap;
        near[kept] = pair_make(a, b, pair->entry);
        kept += double4_sum3(span * span) < reach * reach;
    }
    for (size_t k = 0; k < kept; k++) {
        const uint32_t first = pair_first(near[k]) >> list->block_bits,
                       second = pair_second(near[k]) >> list->block_bits;
        offer_to(list, own + first, near[k]);
        if (second != first && pair_second(near[k]) < all->present)
            offer_to(list, own + second, near[k]);
    }
    abut_scratch_release(mark);
}

/* What the block held is lost. */
static void make_room(block *own, size_t count, size_t touching, bool rolls)
{
    if (count + PADDING > own->room) {
        abut_free(own->pairs);
        own->room = count + count / 16 + PADDING;
        own->pairs = ABUT_NEW(ball_pair, own->room);
    }
    own->count = own->memories.count = 0;
    own->rolls = rolls;
    memories_reserve(&own->memories, touching << rolls);
}

static void add_pair(block *own, const keepsake *kept)
{
    own->pairs[own->count++] = kept->pair;
    if (!(kept->pair & TOUCHED))
        return;
    memories_reserve(&own->memories, 1U + own->rolls);
    own->memories.at[own->memories.count++] = kept->memory;
    if (own->rolls)
        own->memories.at[own->memories.count++] = kept->twist;
}

/* Returns the number of blocks that list the pair. */
static uint32_t blocks_of(const ball_list *list, ball_pair pair, uint32_t blocks[2])
{
    blocks[0] = pair_first(pair) >> list->block_bits;
    blocks[1] = pair_second(pair) >> list->block_bits;
    return blocks[0] == blocks[1] ? 1 : 2;
}

void balls_take(const grains *all, const bool *parting, keepsake_list *taken)
{
    const ball_list *list = all->balls;
    for (uint32_t b = 0; b < list->block_count; b++) {
        block *own = &list->blocks[b];
        touching_walk walk = touching_in(list, b);
        own->count = own->memories.count = 0;
        for (keepsake found; touching_next(&walk, &found);) {
            if (parting[pair_first(found.pair)] || parting[pair_second(found.pair)])
                ABUT_PUSH(*taken, found);
            else
                add_pair(own, &found);
        }
    }
}

typedef struct reordering {
    const ball_list *list;
    const uint32_t *new_places;
    block *made;
    size_t *counts; /* for each of those */
    bool rolls, fills;
} reordering;

static inline void carry_over(const reordering *work, keepsake found)
{
    const keepsake kept =
        keepsake_between(found, work->new_places[pair_first(found.pair)], work->new_places[pair_second(found.pair)]);
    uint32_t blocks[2];
    for (uint32_t n = blocks_of(work->list, kept.pair, blocks); n-- > 0;) {
        block *to = &work->made[blocks[n]];
        work->counts[blocks[n]] += !work->fills;
        if (work->fills && !to->pairs)
            make_room(to, work->counts[blocks[n]], work->counts[blocks[n]], work->rolls);
        if (work->fills)
            add_pair(to, &kept);
    }
}

/* The blocks are left with the pairs that touch, in no order. The first pass counts them, and the second gives up each
 * old block as soon as it has been read. */
void balls_reorder(const grains *all, const uint32_t *new_places)
{
    ball_list *list = all->balls;
    reordering work = {list, new_places, ABUT_NEW(block, list->block_count),
                       ABUT_SCRATCH_ZEROED(size_t, list->block_count)};
    for (uint32_t pass = 0; pass < 2; pass++) {
        work.fills = pass == 1;
        for (uint32_t b = 0; b < list->block_count; b++) {
            block *old = &list->blocks[b];
            work.rolls |= old->rolls;
            touching_walk walk = touching_in(list, b);
            for (keepsake found; touching_next(&walk, &found);)
                carry_over(&work, found);
            void *const arrays[] = {old->pairs, old->memories.at, old->laws.at, old->law_of.at, old->contacts.at};
            for (size_t k = 0; k < ABUT_COUNT(arrays) && work.fills; k++)
                abut_free(arrays[k]);
        }
        for (const keepsake *each = list->arrived.at; each < list->arrived.at + list->arrived.count; each++) {
            work.rolls |= each->twist[0] != 0 || each->twist[1] != 0 || each->twist[2] != 0;
            carry_over(&work, *each);
        }
    }
    list->arrived.count = 0;
    abut_free(list->blocks);
    list->blocks = work.made;
}

static abut_keyed *take_offers(const ball_list *list, size_t b, size_t *count)
{
    *count = 0;
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        *count += list->offered[(size_t)worker * list->block_count + b].count;
    abut_keyed *sorted = ABUT_SCRATCH(abut_keyed, *count), *next = sorted;
    for (uint32_t worker = 0; worker < abut_workers(); worker++) {
        ball_pairs *offered = &list->offered[(size_t)worker * list->block_count + b];
        for (size_t k = 0; k < offered->count; k++)
            *next++ = (abut_keyed){offered->at[k]};
        list->expected[offered - list->offered] = offered->count;
        abut_free(offered->at);
        *offered = (ball_pairs){0};
    }
    abut_sort(sorted, *count);
    return sorted;
}

/* ABUT_NONE if no law acts. */
static uint32_t number_law(const grains *all, block *own, const abut_model *a, const abut_model *b)
{
    law found;
    if (!law_between(all, a, b, &found))
        return ABUT_NONE;
    for (size_t k = own->laws.count; k-- > 0 && k + RECENT_LAWS >= own->laws.count;)
        if (memcmp(&own->laws.at[k], &found, sizeof found) == 0)
            return (uint32_t)k;
    ABUT_PUSH(own->laws, found);
    return (uint32_t)own->laws.count - 1;
}

/* Puts each pair's law in its `first`, and returns whether one has rolling resistance. */
static bool choose_laws(const grains *all, block *own, abut_keyed *pairs, size_t count)
{
    own->laws.count = 0;
    uint32_t last_a = ABUT_NONE, last_b = ABUT_NONE, number = 0;
    for (abut_keyed *pair = pairs; pair < pairs + count; pair++) {
        const uint32_t a = all->origins[pair_first(pair->key)].owner, b = all->origins[pair_second(pair->key)].owner;
        if (a != last_a || b != last_b)
            number = number_law(all, own, all->owners.at[a].balls, all->owners.at[b].balls);
        last_a = a;
        last_b = b;
        pair->first = number;
    }
    bool rolls = false;
    for (size_t k = 0; k < own->laws.count; k++)
        rolls |= own->laws.at[k].rolling > 0;
    return rolls;
}

/* A grain's image changes as it wraps, so a memory goes to each image of its pair. All but one will forget it. */
static void relist_block(void *data, size_t b, size_t end)
{
    (void)end;
    const grains *all = data;
    block *own = &all->balls->blocks[b];
    keepsake *old = ABUT_SCRATCH(keepsake, own->count + 1);
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, own->count + 1);
    uint32_t touching = 0;
    for (size_t k = 0, cursor = 0; k < own->count; k++)
        if (own->pairs[k] & TOUCHED) {
            old[touching] = keepsake_of(own, k, &cursor);
            order[touching] = (abut_keyed){own->pairs[k] >> SECOND_AT, touching};
            touching++;
        }
    abut_sort(order, touching);
    order[touching] = (abut_keyed){UINT64_MAX, touching};
    old[touching] = (keepsake){0};

    size_t count = 0;
    abut_keyed *pairs = take_offers(all->balls, b, &count);
    make_room(own, count, touching, choose_laws(all, own, pairs, count));
    ABUT_RESIZE(own->law_of, own->laws.count > 1 ? count + PADDING : 0);
    for (const abut_keyed *pair = pairs; pair < pairs + count; pair++) {
        while (order->key < pair->key >> SECOND_AT)
            order++;
        keepsake kept = old[order->key == pair->key >> SECOND_AT ? order->first : touching];
        kept.pair = pair->key | (kept.pair & TOUCHED);
        if (pair->first == ABUT_NONE)
            continue;
        if (own->law_of.count > 0)
            own->law_of.at[own->count] = pair->first;
        add_pair(own, &kept);
    }
    for (uint32_t k = 0; k < PADDING; k++) {
        if (own->law_of.count > 0)
            own->law_of.at[own->count] = 0;
        add_pair(own, &(keepsake){pair_make(all->count, all->count, 0)});
    }
    own->count -= PADDING;
}

size_t balls_relist(grains *all)
{
    const ball_list *list = all->balls;
    abut_parallel_for(list->block_count, 1, relist_block, all);
    size_t count = 0;
    for (uint32_t b = 0; b < list->block_count; b++)
        count += list->blocks[b].count;
    return count;
}
