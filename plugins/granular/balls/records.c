/* Carries the history of the balls' contacts from one list to the next, as records that name places. */
#include "balls.h"

static void records_free(ball_records *records)
{
    FREE_ALL(records->keys.at, records->numbers.at);
    *records = (ball_records){0};
}

/* Reserves exactly, since all blocks hold their records at once. */
static void records_reserve(ball_records *records, size_t count, size_t width)
{
    ABUT_RESERVE(records->keys, count);
    ABUT_RESERVE(records->numbers, count * width);
}

/* Appends a record, and returns the place for its numbers. */
static inline float *records_push(ball_records *records, size_t width, ball_key key)
{
    ABUT_PUSH(records->keys, key);
    ABUT_RESIZE(records->numbers, records->keys.count * width);
    return records->numbers.at + records->numbers.count - width;
}

static void free_runs(ball_block *block)
{
    for (const run *of = block->runs.at; of < block->runs.at + block->runs.count; of++)
        FREE_ALL(of->pairs, of->history);
    block->runs.count = block->halo.count = 0;
}

void records_make(const grains *dem, size_t b)
{
    ball_block *block = &dem->balls->blocks[b];
    const size_t width = dem->history.width;
    const uint32_t begin = (uint32_t)b << dem->balls->block_bits;
    size_t count = block->records.keys.count;
    for (size_t r = 0; r < block->runs.count; r++)
        count += block->runs.at[r].held;
    if (count > 0)
        records_reserve(&block->records, count, width);
    for (const run *of = block->runs.at; of < block->runs.at + block->runs.count; of++)
        for (size_t k = 0; k < of->held; k++) {
            const ball_key key = {begin + pair_first(of->pairs[k]), second_of(dem, block, of, of->pairs[k]).place};
            float *numbers = records_push(&block->records, width, key);
            for (size_t n = 0; n < width; n++)
                numbers[n] = *history_at(of, width, k, n);
        }
    free_runs(block);
}

static void set_block_aside(void *data, size_t b, size_t end)
{
    (void)end;
    records_make(*(const grains *const *)data, b);
}

static void set_aside(const grains *dem)
{
    abut_parallel_for(dem->balls->block_count, 1, set_block_aside, (void *)&dem);
}

void balls_shed(const grains *dem)
{
    for (const ball_block *block = dem->balls->blocks; block < dem->balls->blocks + dem->balls->block_count; block++)
        for (run *of = block->runs.at; of < block->runs.at + block->runs.count; of++) {
            ball_pair *held = abut_copy(of->pairs, of->held, sizeof *held);
            abut_free(of->pairs);
            of->pairs = held;
            of->count = of->held;
        }
}

void balls_forget(const grains *dem)
{
    for (ball_block *block = dem->balls->blocks; block < dem->balls->blocks + dem->balls->block_count; block++) {
        free_runs(block);
        records_free(&block->records);
    }
}

/* The vectors of a history change sign with the order of its sides. */
static inline void add_ordered(const grains *dem, ball_records *to, uint32_t a, uint32_t b, const float *numbers)
{
    float *copy = records_push(to, dem->history.width, a < b ? (ball_key){a, b} : (ball_key){b, a});
    for (size_t n = 0; n < dem->history.width; n++)
        copy[n] = a > b && n < 3 * (size_t)dem->history.vectors ? -numbers[n] : numbers[n];
}

static inline uint32_t block_of(const grains *dem, uint32_t a, uint32_t b)
{
    return (a < b ? a : b) >> dem->balls->block_bits;
}

void records_add(const grains *dem, uint32_t a, uint32_t b, const float *numbers)
{
    add_ordered(dem, &dem->balls->blocks[block_of(dem, a, b)].records, a, b, numbers);
}

void balls_inherit(const grains *dem, const abut_pair *pair, const double *numbers)
{
    float rounded[MAX_HISTORY] = {0};
    for (size_t n = 0; n < dem->history.width; n++)
        rounded[n] = (float)numbers[n];
    records_add(dem, place_of_side(dem, pair->a, pair->i), place_of_side(dem, pair->b, pair->j), rounded);
}

void records_take(const grains *dem, const bool *leaving, ball_records *taken)
{
    const size_t width = dem->history.width;
    set_aside(dem);
    for (uint32_t b = 0; b < dem->balls->block_count; b++) {
        ball_records *records = &dem->balls->blocks[b].records;
        const size_t count = records->keys.count;
        records->keys.count = records->numbers.count = 0;
        for (size_t k = 0; k < count; k++) {
            const ball_key key = records->keys.at[k];
            const bool leaves = leaving[key.first] || (key.second < dem->count && leaving[key.second]);
            memmove(records_push(leaves ? taken : records, width, key), records->numbers.at + k * width,
                    width * sizeof(float));
        }
    }
}

/* The first pass counts the records of each new block. The second gives up each old one as soon as it has been read. */
void balls_reorder(const grains *dem, const uint32_t *new_places)
{
    const ball_list *list = dem->balls;
    const size_t mark = abut_scratch_mark(), width = dem->history.width;
    size_t *counts = ABUT_SCRATCH_ZEROED(size_t, list->block_count);
    ball_records *moved = ABUT_SCRATCH_ZEROED(ball_records, list->block_count);
    set_aside(dem);
    for (uint32_t pass = 0; pass < 2; pass++)
        for (ball_block *old = list->blocks; old < list->blocks + list->block_count; old++) {
            for (size_t k = 0; k < old->records.keys.count; k++) {
                const ball_key key = old->records.keys.at[k];
                const uint32_t a = new_places[key.first],
                               b = key.second < dem->count ? new_places[key.second] : key.second,
                               to = block_of(dem, a, b);
                counts[to] += pass == 0;
                if (pass == 1 && !moved[to].keys.at)
                    records_reserve(&moved[to], counts[to], width);
                if (pass == 1)
                    add_ordered(dem, &moved[to], a, b, old->records.numbers.at + k * width);
            }
            if (pass == 1)
                records_free(&old->records);
        }
    for (uint32_t b = 0; b < list->block_count; b++)
        list->blocks[b].records = moved[b];
    abut_scratch_release(mark);
}
