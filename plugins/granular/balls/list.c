/* Builds each block's runs from its offers and its records, and gives a slot to each body that its block cannot
 * advance. */
#include "offers.h"

#include <stdlib.h>

/* An offer, once its run is known. */
typedef struct entry {
    ball_pair pair;
    uint32_t run;    /* ABUT_NONE if no law acts, or once a record has claimed it */
    uint32_t second; /* its place */
} entry;

typedef struct builder {
    const grains *dem;
    ball_block *block;
    uint32_t begin, size;
    entry *entries;
    size_t count;
    abut_hash_map run_of; /* by run_key */
    uint64_t last_key;
    uint32_t last_run;
} builder;

typedef struct relisting {
    const grains *dem;
    bool keeps_order;
} relisting;

/* The run of an owner's balls with this second side, which the block gains if need be. ABUT_NONE if no law acts. */
static uint32_t find_run(builder *self, uint32_t owner, run_kind kind, uint32_t second)
{
    const grains *dem = self->dem;
    run added;
    memset(&added, 0, sizeof added); /* its padding too, since it is hashed */
    added.kind = kind;
    added.plane = kind == ON_PLANE ? second : 0;
    const abut_model *other = kind == ON_PLANE ? dem->balls->planes.at[second].model : dem->owners.at[second].balls;
    if (!law_between(dem, dem->owners.at[owner].balls, other, &added.by))
        return ABUT_NONE;
    const uint32_t count = (uint32_t)self->block->runs.count,
                   index = abut_hash_map_add(&self->run_of, abut_hash(0, &added, offsetof(run, held)) | 1U, count);
    if (index == count)
        ABUT_PUSH(self->block->runs, added);
    return index;
}

/* The table holds runs under odd keys, by their contents, and under even ones by the two owners. */
static inline uint32_t run_for(builder *self, uint32_t first, run_kind kind, uint32_t second_place)
{
    const grains *dem = self->dem;
    const uint32_t owner = dem->origins[self->begin + first].owner,
                   second = kind == ON_PLANE ? second_place - plane_place(dem, 0) : dem->origins[second_place].owner;
    const uint64_t key = (uint64_t)owner << 33U | (uint64_t)second << 3U | (uint64_t)kind << 1U;
    if (key == self->last_key)
        return self->last_run;
    self->last_key = key;
    self->last_run = abut_hash_map_get(&self->run_of, key);
    if (self->last_run == ABUT_NONE) {
        self->last_run = find_run(self, owner, kind, second);
        if (self->last_run != ABUT_NONE)
            abut_hash_map_add(&self->run_of, key, self->last_run);
    }
    return self->last_run;
}

static void add_others(builder *self, abut_keyed *others, size_t count)
{
    ball_block *block = self->block;
    abut_sort(others, count);
    for (size_t k = 0; k < count; k++) {
        const uint32_t first = offer_first(others[k].key);
        const halo_entry second = offer_second(others[k].key);
        const run_kind kind = second.place > self->dem->count ? ON_PLANE : OUTER;
        if (kind == OUTER && (k == 0 || others[k].key >> MAX_BLOCK_BITS != others[k - 1].key >> MAX_BLOCK_BITS))
            ABUT_PUSH(block->halo, second);
        block->overflows = block->halo.count > 1U << SECOND_BITS;
        if (block->overflows)
            return;
        self->entries[self->count++] = (entry){pair_make(first, kind == OUTER ? (uint32_t)block->halo.count - 1 : 0),
                                               run_for(self, first, kind, second.place), second.place};
    }
}

/* Takes the offers of all workers as entries, and makes the halo and the runs. */
static void take_offers(builder *self, size_t b)
{
    const ball_list *list = self->dem->balls;
    size_t inner = 0, count = 0;
    for (size_t k = b; k < (size_t)list->block_count * abut_workers(); k += list->block_count) {
        inner += list->offered[k].inner.count;
        count += list->offered[k].others.count;
    }
    self->entries = ABUT_SCRATCH(entry, inner + count);
    abut_keyed *others = ABUT_SCRATCH(abut_keyed, count), *next = others;
    for (size_t k = b; k < (size_t)list->block_count * abut_workers(); k += list->block_count) {
        offers *from = &list->offered[k];
        for (const ball_pair *pair = from->inner.at; pair < from->inner.at + from->inner.count; pair++) {
            const uint32_t second = self->begin + pair_second(*pair);
            self->entries[self->count++] = (entry){*pair, run_for(self, pair_first(*pair), INNER, second), second};
        }
        for (size_t n = 0; n < from->others.count; n++)
            *next++ = (abut_keyed){from->others.at[n]};
        FREE_ALL(from->inner.at, from->others.at);
        *from = (offers){.expected = {from->inner.count, from->others.count}};
    }
    add_others(self, others, count);
}

/* Sorts the entries by their first balls, and returns where those of each begin. */
static const uint32_t *sort_entries(builder *self)
{
    uint32_t *start = ABUT_SCRATCH_ZEROED(uint32_t, self->size + 2);
    entry *sorted = ABUT_SCRATCH(entry, self->count);
    for (const entry *at = self->entries; at < self->entries + self->count; at++)
        start[pair_first(at->pair) + 2]++;
    for (uint32_t k = 0; k < self->size; k++)
        start[k + 2] += start[k + 1];
    for (const entry *at = self->entries; at < self->entries + self->count; at++)
        sorted[start[pair_first(at->pair) + 1]++] = *at;
    self->entries = sorted;
    return start;
}

static double square_distance(const builder *self, const entry *of)
{
    const grains *dem = self->dem;
    const halo_entry second = second_of(dem, self->block, &self->block->runs.at[of->run], of->pair);
    return abut_square(abut_sub(abut_add(dem->bodies[second.place].x, double4_vec(dem->shifts[second.image])),
                                dem->bodies[self->begin + pair_first(of->pair)].x));
}

/* The entry that continues a record, or NULL. A narrow periodic box may offer a pair in several images. */
static inline entry *find_entry(const builder *self, const uint32_t *start, ball_key key)
{
    const uint32_t first = key.first - self->begin;
    entry *found = NULL;
    for (entry *at = self->entries + start[first]; at < self->entries + start[first + 1]; at++)
        if (at->second == key.second && at->run != ABUT_NONE &&
            (!found || square_distance(self, at) < square_distance(self, found)))
            found = at;
    return found;
}

/* The order in which the records become held pairs: by their first balls, unless they are to keep their own. */
static const uint32_t *order_records(const builder *self, bool keeps_order)
{
    const ball_records *records = &self->block->records;
    uint32_t *firsts = ABUT_SCRATCH(uint32_t, records->keys.count);
    for (size_t k = 0; k < records->keys.count; k++)
        firsts[k] = keeps_order ? 0 : records->keys.at[k].first - self->begin;
    return abut_buckets_make(firsts, records->keys.count, self->size).members;
}

/* A second record of one pair finds its entry taken. */
static void hold_records(const builder *self, const uint32_t *start, bool keeps_order)
{
    ball_records *records = &self->block->records;
    run *runs = self->block->runs.at;
    const size_t width = self->dem->history.width;
    const uint32_t *order = order_records(self, keeps_order);
    uint32_t *run_of = ABUT_SCRATCH(uint32_t, records->keys.count);
    for (size_t k = 0; k < records->keys.count; k++) {
        entry *found = find_entry(self, start, records->keys.at[order[k]]);
        run_of[k] = found ? found->run : ABUT_NONE;
        if (!found)
            continue;
        runs[found->run].pairs[runs[found->run].count++] = found->pair;
        found->run = ABUT_NONE;
    }
    for (run *of = runs; of < runs + self->block->runs.count; of++)
        run_reserve(of, width, of->count);
    for (size_t k = 0; k < records->keys.count; k++) {
        if (run_of[k] == ABUT_NONE)
            continue;
        run *of = &runs[run_of[k]];
        for (size_t n = 0; n < width; n++)
            *history_at(of, width, of->held, n) = records->numbers.at[order[k] * width + n];
        of->held++;
    }
    FREE_ALL(records->keys.at, records->numbers.at);
    *records = (ball_records){0};
}

/* Orders the runs by their contents, and so not by which pairs the list happens to have. */
static int compare_runs(const void *first, const void *second)
{
    const run *a = first, *b = second;
    if (a->kind != b->kind || a->plane != b->plane)
        return a->kind != b->kind ? (int)a->kind - (int)b->kind : (a->plane > b->plane) - (a->plane < b->plane);
    if (a->by.number != b->by.number)
        return a->by.number > b->by.number ? 1 : -1;
    return memcmp(a->by.material, b->by.material, sizeof a->by.material);
}

static void relist_block(void *data, size_t b, size_t end)
{
    (void)end;
    const relisting *job = data;
    const ball_list *list = job->dem->balls;
    ball_block *block = &list->blocks[b];
    builder self = {job->dem, block, (uint32_t)b << list->block_bits, 1U << list->block_bits, .last_key = 1};
    records_make(job->dem, b);
    take_offers(&self, b);
    abut_hash_map_free(&self.run_of);
    const uint32_t *start = sort_entries(&self);
    run *runs = block->runs.at;
    for (const entry *at = self.entries; at < self.entries + self.count; at++)
        if (at->run != ABUT_NONE)
            runs[at->run].count++;
    for (run *of = runs; of < runs + block->runs.count; of++) {
        of->pairs = ABUT_NEW(ball_pair, of->count + LANES);
        of->count = 0;
    }
    hold_records(&self, start, job->keeps_order);
    for (const entry *at = self.entries; at < self.entries + self.count; at++)
        if (at->run != ABUT_NONE)
            runs[at->run].pairs[runs[at->run].count++] = at->pair;
    for (run *of = runs; of < runs + block->runs.count; of++)
        for (uint32_t k = 0; k < LANES; k++)
            of->pairs[of->count + k] = of->pairs[0];
    if (block->runs.count > 1)
        qsort(runs, block->runs.count, sizeof *runs, compare_runs);
}

/* Whether the balls of an owner get all their forces from the balls' list, unless a pair of another kind has one. */
static bool is_self_contained(const grains *dem, const body_owner *owner)
{
    return owner->balls && !owner->eager && !owner->displaced && !domain_needs_virial(dem->domain) &&
           (!dem->decomp || owner->state->ranks.owners);
}

static void assign_slots(grains *dem, const abut_indices *exposed)
{
    const ball_list *list = dem->balls;
    uint32_t *slots = dem->slots;
    bool *contained = ABUT_SCRATCH(bool, dem->owners.count);
    for (size_t k = 0; k < dem->owners.count; k++)
        contained[k] = is_self_contained(dem, &dem->owners.at[k]);
    for (uint32_t place = 0; place < dem->count; place++)
        slots[place] = !contained[dem->origins[place].owner] || is_ghost_at(dem, place);
    slots[dem->count] = 1;
    for (size_t k = 0; k < exposed->count; k++)
        slots[exposed->at[k]] = 1;
    for (const ball_block *block = list->blocks; block < list->blocks + list->block_count; block++)
        for (size_t k = 0; k < block->halo.count; k++)
            slots[block->halo.at[k].place] = 1;
    uint32_t count = 0;
    for (uint32_t place = 0; place <= dem->count; place++) {
        const uint32_t waits = slots[place];
        slots[place] = count | (waits - 1);
        count += waits;
    }
    dem->slot_count = count;
    ABUT_RESERVE(dem->waiting, count);
    dem->waiting.count = 0;
    for (uint32_t place = 0; place < dem->present; place++) {
        dem->waiting.at[dem->waiting.count] = place;
        dem->waiting.count += slots[place] != ABUT_NONE;
    }
}

/* Appends the deliveries of the wave that begins with this block. A route takes whole blocks, so that no two tasks
 * write to one line of the cache. */
static void plan_wave(const grains *dem, uint32_t first)
{
    ball_list *list = dem->balls;
    const size_t mark = abut_scratch_mark(), before = list->deliveries.count;
    size_t count = 0;
    for (ball_block *block = list->blocks + first; block < list->blocks + wave_end(list, first); block++) {
        block->first_halo = count;
        count += block->halo.count;
    }
    list->halo_count = count > list->halo_count ? count : list->halo_count;
    uint32_t *routes = ABUT_SCRATCH(uint32_t, count), *slots = ABUT_SCRATCH(uint32_t, count);
    for (const ball_block *block = list->blocks + first; block < list->blocks + wave_end(list, first); block++)
        for (size_t k = 0; k < block->halo.count; k++) {
            const uint32_t place = block->halo.at[k].place;
            routes[block->first_halo + k] = place < dem->present ? (place >> list->block_bits) % ROUTES : ABUT_NONE;
            slots[block->first_halo + k] = dem->slots[place];
        }
    const abut_buckets sorted = abut_buckets_make(routes, count, ROUTES);
    for (size_t route = 0; route <= ROUTES; route++)
        list->first_delivery[(size_t)first / WAVE_BLOCKS * ROUTES + route] = (uint32_t)before + sorted.start[route];
    for (size_t k = 0; k < sorted.start[ROUTES]; k++)
        ABUT_PUSH(list->deliveries, (delivery){sorted.members[k], slots[sorted.members[k]]});
    abut_scratch_release(mark);
}

/* A pair with a ghost is listed on two ranks, and counts half on each. */
static double count_pairs(const grains *dem, const ball_block *block, const run *of)
{
    double count = of->count;
    for (size_t k = 0; k < of->count && of->kind == OUTER && dem->decomp; k++)
        count -= 0.5 * is_ghost_at(dem, block->halo.at[pair_second(of->pairs[k])].place);
    return count;
}

double balls_relist(grains *dem, const abut_indices *exposed, bool keeps_order)
{
    ball_list *list = dem->balls;
    const size_t mark = abut_scratch_mark();
    abut_parallel_for(list->block_count, 1, relist_block, &(relisting){dem, keeps_order});
    double count = 0;
    size_t halos = 0;
    bool overflows = false;
    for (ball_block *block = list->blocks; block < list->blocks + list->block_count; block++) {
        halos += block->halo.count;
        overflows |= block->overflows;
        for (size_t r = 0; r < block->runs.count; r++)
            count += count_pairs(dem, block, &block->runs.at[r]);
    }
    if (overflows)
        abut_error(dem->component, "skin",
                   "a few balls have over %u neighbours; lower skin, or use fewer sizes of ball", 1U << SECOND_BITS);
    assign_slots(dem, exposed);
    list->halo_count = list->deliveries.count = 0;
    ABUT_RESERVE(list->deliveries, halos);
    for (uint32_t first = 0; first < list->block_count; first += WAVE_BLOCKS)
        plan_wave(dem, first);
    abut_scratch_release(mark);
    return count;
}
