/* Merges the ranks' rows into one file, so that no rank holds them all. */
#include "world/rank_rows.h"

#include <stdlib.h>

/* Rank 0 receives about ROUND_ROWS rows in each round. */
enum { ROUND_ROWS = 1 << 16, MIN_ROWS = 64 };

typedef struct row_head {
    uint64_t key, size;
} row_head;

static void pack_rows(abut_bytes *outbox, const abut_keyed *rows, size_t count, const row_merge *from)
{
    size_t *ends = ABUT_SCRATCH(size_t, count), size = 0;
    char *text = NULL;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        abut_out_of_memory();
    for (size_t k = 0; k < count; k++) {
        from->write(from->data, stream, rows[k].first);
        ends[k] = (size_t)ftell(stream);
    }
    const bool ok = !ferror(stream), closed = fclose(stream) == 0;
    for (size_t k = 0, begin = 0; k < count && ok && closed; begin = ends[k++]) {
        abut_bytes_put(outbox, &(row_head){rows[k].key, ends[k] - begin}, sizeof(row_head));
        abut_bytes_put(outbox, text + begin, ends[k] - begin);
    }
    free(text);
    if (!ok || !closed)
        abut_out_of_memory();
}

static void take_in_order(const row_merge *to, const abut_bytes *in)
{
    abut_keyed *rows = ABUT_SCRATCH(abut_keyed, in->count / sizeof(row_head));
    size_t count = 0;
    row_head head;
    for (const char *cursor = in->at; cursor < in->at + in->count; cursor += head.size) {
        abut_bytes_take(&cursor, &head, sizeof head);
        rows[count++] = (abut_keyed){head.key, (uint32_t)(cursor - in->at), (uint32_t)head.size};
    }
    abut_sort(rows, count);
    for (size_t k = 0; k < count; k++)
        to->take(to->taker, in->at + rows[k].first, rows[k].second);
}

/* Each round sends the rows up to a key, chosen so that no rank sends too many. */
void team_merge(const abut_scene *scene, abut_keyed *rows, size_t count, const row_merge *how)
{
    abut_sort(rows, count);
    const size_t quota = ROUND_ROWS / abut_ranks(scene) + MIN_ROWS;
    for (bool more = true; more;) {
        const size_t mark = abut_scratch_mark();
        const double limit = abut_reduce_value(scene, ABUT_MIN, count > quota ? (double)rows[quota].key : HUGE_VAL);
        size_t taken = 0;
        while (taken < count && (double)rows[taken].key <= limit)
            taken++;
        abut_bytes *outboxes = ABUT_SCRATCH_ZEROED(abut_bytes, abut_ranks(scene));
        pack_rows(outboxes, rows, taken, how);
        const abut_rank_messages in = abut_exchange(scene, outboxes);
        take_in_order(how, &in.bytes);
        rows += taken;
        count -= taken;
        more = limit < HUGE_VAL;
        abut_scratch_release(mark);
    }
}

static void put_in_file(void *file, const char *bytes, size_t size)
{
    fwrite(bytes, 1, size, file);
}

void abut_gather_rows(const abut_scene *scene, FILE *file, abut_keyed *rows, size_t count, abut_row_writer *write,
                      const void *data)
{
    team_merge(scene, rows, count, &(row_merge){write, data, put_in_file, file});
}

abut_keyed *team_kept_points(const abut_state *state, size_t *count)
{
    abut_keyed *rows = ABUT_SCRATCH(abut_keyed, state->count);
    *count = 0;
    for (uint32_t i = 0; i < state->count; i++)
        if (abut_state_owns(state, i))
            rows[(*count)++] = (abut_keyed){abut_state_global_index(state, i), i};
    return rows;
}

void abut_state_write(const abut_state *state, FILE *file, abut_row_writer *write, const void *data)
{
    if (!state->root->ranks.owners) {
        for (uint32_t i = 0; i < state->count && !state->root->ranks.replica; i++)
            write(data, file, i);
        return;
    }
    const size_t mark = abut_scratch_mark();
    size_t count = 0;
    abut_keyed *rows = team_kept_points(state, &count);
    abut_gather_rows(state->component->scene, file, rows, count, write, data);
    abut_scratch_release(mark);
}
