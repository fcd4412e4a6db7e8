/* Memory, parallel loops and containers. */
#include "tests/support.h"

static void call(uint32_t threads, void (*body)(void *data), void *data)
{
    expect(abut_call(context_with(threads), body, data) == ABUT_OK);
}

static void grow_an_array(void *data)
{
    abut_indices *list = data;
    for (uint32_t i = 0; i < 10000; i++)
        ABUT_PUSH(*list, i * i);
    for (uint32_t i = 0; i < 10000; i++)
        expect(list->at[i] == i * i);
}

TEST(arrays_keep_their_items_as_they_grow)
{
    call(1, grow_an_array, &(abut_indices){0});
}
END_TEST

static void reuse_scratch(void *data)
{
    (void)data;
    char *early = memset(ABUT_SCRATCH(char, 100), 7, 100);
    const size_t mark = abut_scratch_mark();
    char *first[20];
    for (int round = 0; round < 2; round++) {
        for (size_t k = 0; k < ABUT_COUNT(first); k++) {
            char *block = memset(ABUT_SCRATCH(char, (size_t)3 << k), 1, (size_t)3 << k);
            expect(round == 0 || block == first[k]);
            first[k] = block;
        }
        abut_scratch_release(mark);
    }
    expect(early[0] == 7 && early[99] == 7);
}

TEST(scratch_is_reused_and_spares_what_lies_below_the_mark)
{
    call(1, reuse_scratch, NULL);
}
END_TEST

static double harmonic_range(void *data, size_t begin, size_t end)
{
    int *visits = data;
    double sum = 0;
    for (size_t i = begin; i < end; i++) {
        visits[i]++;
        sum += 1 / (double)(i + 1);
    }
    return sum;
}

static void harmonic_sum(void *data)
{
    int *visits = ABUT_NEW(int, 100001);
    *(double *)data = abut_parallel_sum(100001, 97, harmonic_range, visits);
    for (size_t i = 0; i < 100001; i++)
        expect(visits[i] == 1);
}

TEST(a_parallel_sum_visits_each_index_once_and_has_the_same_bits_on_any_threads)
{
    double sums[4];
    for (uint32_t k = 0; k < 4; k++)
        call(k + 1, harmonic_sum, &sums[k]);
    expect_near(sums[0], log(100001) + 0.5772156649015329 + 0.5 / 100001, 1e-10);
    expect(sums[1] == sums[0] && sums[2] == sums[0] && sums[3] == sums[0]);
}
END_TEST

static void ask_too_much(void *data, size_t begin, size_t end)
{
    (void)data, (void)end;
    abut_alloc(begin == 7 ? SIZE_MAX / 2 : 1, 4);
}

static void fail_in_a_loop(void *data)
{
    abut_parallel_for(8, 1, ask_too_much, NULL);
    *(bool *)data = true;
}

LOOP_TEST(running_out_of_memory_ends_the_call_with_a_status, 2)
{
    bool went_on = false;
    expect(abut_call(context_with(1 + (uint32_t)_i), fail_in_a_loop, &went_on) == ABUT_ERR_MEMORY);
    expect(!went_on);
    expect_has(messages(), "out of memory");
}
END_TEST

static int by_key_then_place(const void *a, const void *b)
{
    const abut_keyed *p = a, *q = b;
    return p->key != q->key ? (p->key < q->key ? -1 : 1) : (int)p->first - (int)q->first;
}

static void sort_like_qsort(void *data)
{
    static const uint64_t masks[] = {0, 7, 0xffffff, 0xff000000ff00, UINT64_MAX};
    const size_t count = *(const size_t *)data;
    abut_keyed *ours = ABUT_NEW(abut_keyed, count);
    for (size_t m = 0; m < ABUT_COUNT(masks); m++) {
        for (uint32_t i = 0; i < count; i++)
            ours[i] = (abut_keyed){abut_hash(m, &i, sizeof i) * 0x9e3779b97f4a7c15U & masks[m], i, 0};
        abut_keyed *theirs = abut_copy(ours, count, sizeof *ours);
        abut_sort(ours, count);
        qsort(theirs, count, sizeof *theirs, by_key_then_place);
        expect(memcmp(ours, theirs, count * sizeof *ours) == 0);
    }
}

LOOP_TEST(sorting_is_stable_and_agrees_with_qsort, 5)
{
    size_t counts[] = {0, 20, 300, 3000, 20000};
    call(1, sort_like_qsort, &counts[_i]);
}
END_TEST

static void fill_a_table(void *data)
{
    abut_hash_map *table = data;
    expect(abut_hash_map_get(table, 0) == ABUT_NONE);
    for (uint32_t i = 0; i < 5000; i++)
        expect(abut_hash_map_add(table, (uint64_t)i << 20U, i) == i);
    for (uint32_t i = 0; i < 5000; i++)
        expect(abut_hash_map_add(table, (uint64_t)i << 20U, 0) == i &&
               abut_hash_map_get(table, 2 * i + 1) == ABUT_NONE);
}

TEST(a_table_keeps_the_first_value_of_each_key)
{
    call(1, fill_a_table, &(abut_hash_map){0});
}
END_TEST

TEST(numbers_read_back_exactly)
{
    char written[ABUT_NUMBER_SIZE];
    ck_assert_str_eq(abut_number(0.1, written), "0.1");
    ck_assert_str_eq(abut_number(-0.0, written), "0");
    for (int k = 0; k < 2000; k++) {
        const double value = uniform(-1, 1) * pow(10, uniform(-300, 300));
        expect(strtod(abut_number(value, written), NULL) == value);
    }
}
END_TEST
