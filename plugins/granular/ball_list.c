/* Builds the neighbour list of balls, and carries contact history over from one list to the next. */
#include "balls.h"

/* Larger blocks share fewer pairs; more of them keep more workers busy. */
enum { MIN_BITS = 9, MAX_BITS = 13, WANTED_BLOCKS = 8, RECENT_LAWS = 32 };

void balls_start(grains *dem)
{
    ball_list *list = dem->balls = ABUT_NEW(ball_list, 1);
    list->block_bits = MIN_BITS;
    while (list->block_bits < MAX_BITS && dem->count >> list->block_bits > WANTED_BLOCKS)
        list->block_bits++;
    list->block_count = (dem->count >> list->block_bits) + 1;
    list->blocks = ABUT_NEW(ball_block, list->block_count);
    list->offered = ABUT_NEW(ball_pairs, (size_t)list->block_count * abut_workers());
    list->expected = ABUT_NEW(size_t, (size_t)list->block_count * abut_workers());
    list->spares = ABUT_NEW(struct spare, abut_workers());
}

/* Reserves the last rebuild's size at once, since arrays that grew step by step would fragment the heap. */
static void offer_to(const ball_list *list, size_t index, ball_pair pair)
{
    ball_pairs *offered = &list->offered[index];
    if (!offered->at)
        ABUT_RESERVE(*offered, list->expected[index] + list->expected[index] / 16 + 1);
    ABUT_PUSH(*offered, pair);
}

void balls_offer(const grains *dem, const abut_pair *pairs, size_t count)
{
    const ball_list *list = dem->balls;
    const size_t base = (size_t)abut_worker() * list->block_count;
    const uint32_t *of_a = dem->places + owner_of(dem, pairs->a)->first,
                   *of_b = dem->places + owner_of(dem, pairs->b)->first;
    const size_t mark = abut_scratch_mark();
    ball_pair *near = ABUT_SCRATCH(ball_pair, count);
    size_t kept = 0;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        const uint32_t a = of_a[pair->i], b = of_b[pair->j];
        const body *p = &dem->bodies[a], *q = &dem->bodies[b];
        const double4 span = double4_load3(&q->x) - double4_load3(&p->x) + dem->shifts[pair->entry];
        const double reach = p->radius + q->radius + dem->listed_gap;
        near[kept] = pair_make(a, b, pair->entry);
        kept += double4_sum3(span * span) < reach * reach;
    }
    for (size_t k = 0; k < kept; k++) {
        const uint32_t first = pair_first(near[k]) >> list->block_bits,
                       second = pair_second(near[k]) >> list->block_bits;
        offer_to(list, base + first, near[k]);
        if (second != first && pair_second(near[k]) < dem->present)
            offer_to(list, base + second, near[k]);
    }
    abut_scratch_release(mark);
}

/* Empties the block, and reserves for `count` pairs of which `touching` have a history. */
static void reset_block(ball_block *block, size_t count, size_t touching, bool rolls)
{
    if (count + PADDING > block->capacity) {
        abut_free(block->pairs);
        block->capacity = count + count / 16 + PADDING;
        block->pairs = ABUT_NEW(ball_pair, block->capacity);
    }
    block->count = block->history.count = 0;
    block->rolls = rolls;
    history_reserve(&block->history, touching << rolls);
}

static void add_pair(ball_block *block, const ball_history *kept)
{
    block->pairs[block->count++] = kept->pair;
    if (!(kept->pair & TOUCHED))
        return;
    history_reserve(&block->history, 1U + block->rolls);
    block->history.at[block->history.count++] = kept->shear;
    if (block->rolls)
        block->history.at[block->history.count++] = kept->twist;
}

void balls_take(const grains *dem, const bool *leaving, history_list *taken)
{
    const ball_list *list = dem->balls;
    for (uint32_t b = 0; b < list->block_count; b++) {
        ball_block *block = &list->blocks[b];
        touching_walk walk = touching_in(list, b);
        block->count = block->history.count = 0;
        for (ball_history found; touching_next(&walk, &found);) {
            if (leaving[pair_first(found.pair)] || leaving[pair_second(found.pair)])
                ABUT_PUSH(*taken, found);
            else
                add_pair(block, &found);
        }
    }
}

typedef struct reordering {
    const ball_list *list;
    const uint32_t *new_places;
    ball_block *new_blocks;
    size_t *counts; /* for each new block */
    bool rolls, fills;
} reordering;

static inline void carry_over(const reordering *task, ball_history found)
{
    const ball_history kept =
        history_between(found, task->new_places[pair_first(found.pair)], task->new_places[pair_second(found.pair)]);
    const uint32_t bits = task->list->block_bits,
                   blocks[] = {pair_first(kept.pair) >> bits, pair_second(kept.pair) >> bits};
    for (uint32_t n = blocks[0] == blocks[1] ? 1 : 2; n-- > 0;) {
        ball_block *to = &task->new_blocks[blocks[n]];
        task->counts[blocks[n]] += !task->fills;
        if (task->fills && !to->pairs)
            reset_block(to, task->counts[blocks[n]], task->counts[blocks[n]], task->rolls);
        if (task->fills)
            add_pair(to, &kept);
    }
}

/* The blocks are left with the pairs that touch, in no order. The first pass counts them, and the second gives up each
 * old block as soon as it has been read. */
void balls_reorder(const grains *dem, const uint32_t *new_places)
{
    ball_list *list = dem->balls;
    reordering task = {list, new_places, ABUT_NEW(ball_block, list->block_count),
                       ABUT_SCRATCH_ZEROED(size_t, list->block_count)};
    for (uint32_t pass = 0; pass < 2; pass++) {
        task.fills = pass == 1;
        for (uint32_t b = 0; b < list->block_count; b++) {
            ball_block *old = &list->blocks[b];
            task.rolls |= old->rolls;
            touching_walk walk = touching_in(list, b);
            for (ball_history found; touching_next(&walk, &found);)
                carry_over(&task, found);
            if (task.fills)
                FREE_ALL(old->pairs, old->history.at, old->laws.at, old->law_of.at, old->contacts.at);
        }
        for (const ball_history *entry = list->arrived.at; entry < list->arrived.at + list->arrived.count; entry++) {
            task.rolls |= entry->twist[0] != 0 || entry->twist[1] != 0 || entry->twist[2] != 0;
            carry_over(&task, *entry);
        }
    }
    list->arrived.count = 0;
    abut_free(list->blocks);
    list->blocks = task.new_blocks;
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

/* The index of two models' law in the block, which gains it if need be. ABUT_NONE if no law acts. */
static uint32_t law_index(const grains *dem, ball_block *block, const abut_model *a, const abut_model *b)
{
    law found;
    if (!law_between(dem, a, b, &found))
        return ABUT_NONE;
    for (size_t k = block->laws.count; k-- > 0 && k + RECENT_LAWS >= block->laws.count;)
        if (memcmp(&block->laws.at[k], &found, sizeof found) == 0)
            return (uint32_t)k;
    ABUT_PUSH(block->laws, found);
    return (uint32_t)block->laws.count - 1;
}

/* Puts each pair's law in its `first`, and returns whether one has rolling resistance. */
static bool choose_laws(const grains *dem, ball_block *block, abut_keyed *pairs, size_t count)
{
    block->laws.count = 0;
    uint32_t last_a = ABUT_NONE, last_b = ABUT_NONE, number = 0;
    for (abut_keyed *pair = pairs; pair < pairs + count; pair++) {
        const uint32_t a = dem->origins[pair_first(pair->key)].owner, b = dem->origins[pair_second(pair->key)].owner;
        if (a != last_a || b != last_b)
            number = law_index(dem, block, dem->owners.at[a].balls, dem->owners.at[b].balls);
        last_a = a;
        last_b = b;
        pair->first = number;
    }
    bool rolls = false;
    for (size_t k = 0; k < block->laws.count; k++)
        rolls |= block->laws.at[k].rolling > 0;
    return rolls;
}

/* A grain's image changes as it wraps, so every image of a pair gets the history. Those that do not touch drop it. */
static void relist_block(void *data, size_t b, size_t end)
{
    (void)end;
    const grains *dem = data;
    ball_block *block = &dem->balls->blocks[b];
    ball_history *old = ABUT_SCRATCH(ball_history, block->count + 1);
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, block->count + 1);
    uint32_t touching = 0;
    for (size_t k = 0, cursor = 0; k < block->count; k++)
        if (block->pairs[k] & TOUCHED) {
            old[touching] = history_of(block, k, &cursor);
            order[touching] = (abut_keyed){block->pairs[k] >> SECOND_AT, touching};
            touching++;
        }
    abut_sort(order, touching);
    order[touching] = (abut_keyed){UINT64_MAX, touching};
    old[touching] = (ball_history){0};

    size_t count = 0;
    abut_keyed *pairs = take_offers(dem->balls, b, &count);
    reset_block(block, count, touching, choose_laws(dem, block, pairs, count));
    ABUT_RESIZE(block->law_of, block->laws.count > 1 ? count + PADDING : 0);
    for (const abut_keyed *pair = pairs; pair < pairs + count; pair++) {
        while (order->key < pair->key >> SECOND_AT)
            order++;
        ball_history kept = old[order->key == pair->key >> SECOND_AT ? order->first : touching];
        kept.pair = pair->key | (kept.pair & TOUCHED);
        if (pair->first == ABUT_NONE)
            continue;
        if (block->law_of.count > 0)
            block->law_of.at[block->count] = pair->first;
        add_pair(block, &kept);
    }
    for (uint32_t k = 0; k < PADDING; k++) {
        if (block->law_of.count > 0)
            block->law_of.at[block->count] = 0;
        add_pair(block, &(ball_history){pair_make(dem->count, dem->count, 0)});
    }
    block->count -= PADDING;
}

size_t balls_relist(grains *dem)
{
    const ball_list *list = dem->balls;
    abut_parallel_for(list->block_count, 1, relist_block, dem);
    size_t count = 0;
    for (uint32_t b = 0; b < list->block_count; b++)
        count += list->blocks[b].count;
    return count;
}
