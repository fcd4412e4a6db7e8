/* Migrates contact history with each of a contact's grains. Ghosts are recreated, so their history takes the same
 * route, to this rank itself. Where two copies arrive, the first counts. */
#include "decomp.h"

#include "../balls/balls.h"
#include "../shapes.h"

#define NO_ID UINT64_MAX

/* A record's header. A candidate's is followed by its points, their numbers and its cache; a ball's by its numbers. */
typedef struct header {
    grain_id ids[2]; /* NO_ID for a side that is not distributed */
    uint32_t models[2];
    uint32_t plane;  /* for a ball on a plane, that one's index in the list */
    uint32_t points; /* 0 for balls */
} header;

typedef struct packing {
    const grains *dem;
    const uint32_t *dest;
    const bool *leaving; /* for each place, the static body included */
    abut_bytes *outboxes;
} packing;

/* Starts a record for each rank that will own one of the two bodies. Returns the number of those ranks. */
static uint32_t start_records(const packing *task, const uint32_t places[2], const header *head, abut_bytes *to[2])
{
    uint32_t count = 0;
    for (uint32_t side = 0; side < 2; side++) {
        const uint32_t rank = places[side] < task->dem->count ? task->dest[places[side]] : ABUT_NONE;
        if (rank == abut_rank(task->dem->scene))
            grain_note(task->dem, task->dem->origins[places[side]]);
        if (rank == ABUT_NONE || (count == 1 && to[0] == &task->outboxes[rank]))
            continue;
        to[count] = &task->outboxes[rank];
        abut_bytes_put(to[count++], head, sizeof *head);
    }
    return count;
}

static void pack_balls(const packing *task)
{
    const grains *dem = task->dem;
    const size_t width = dem->history.width;
    ball_records taken = {0};
    records_take(dem, task->leaving, &taken);
    for (size_t n = 0; n < taken.keys.count; n++) {
        const ball_key key = taken.keys.at[n];
        const bool on_plane = key.second > dem->count;
        const header head = {
            {id_of(dem, dem->origins[key.first]), on_plane ? NO_ID : id_of(dem, dem->origins[key.second])},
            .plane = on_plane ? key.second - plane_place(dem, 0) : 0};
        abut_bytes *to[2];
        for (uint32_t k = start_records(task, (const uint32_t[]){key.first, key.second}, &head, to); k-- > 0;)
            abut_bytes_put(to[k], taken.numbers.at + n * width, width * sizeof(float));
    }
    FREE_ALL(taken.keys.at, taken.numbers.at);
}

static void pack_candidate(const packing *task, candidate *cand, const pair_batch *batch)
{
    const grains *dem = task->dem;
    const point_history *history = batch->history.at + cand->first_point;
    const size_t width = dem->history.width;
    const shape_list *list = dem->shapes;
    const abut_model *models[] = {cand->a, cand->b};
    header head = {{NO_ID, NO_ID}, {cand->a->index, cand->b->index}, .points = cand->points};
    uint32_t places[] = {dem->count, dem->count};
    for (uint32_t side = 0; side < 2; side++)
        if (models[side]->state->root->ranks.owners) {
            places[side] = bodies_find(dem, models[side], side ? history->j : history->i);
            head.ids[side] = id_of(dem, dem->origins[places[side]]);
        }
    if (!task->leaving[places[0]] && !task->leaving[places[1]])
        return;
    abut_bytes *to[2];
    for (uint32_t k = start_records(task, places, &head, to); k-- > 0;) {
        abut_bytes_put(to[k], history, cand->points * sizeof *history);
        abut_bytes_put(to[k], batch->numbers.at + cand->first_point * width, cand->points * width * sizeof(double));
        abut_bytes_put(to[k], list->now.caches.at + (size_t)(cand - list->now.cands.at) * list->cache_size,
                       list->cache_size);
    }
    cand->points = 0;
}

void history_send(const grains *dem, const uint32_t *dest, abut_bytes *outboxes)
{
    const size_t mark = abut_scratch_mark();
    bool *leaving = ABUT_SCRATCH_ZEROED(bool, dem->count + 1);
    for (uint32_t place = 0; place < dem->seen; place++)
        leaving[place] = place >= dem->present || (dest[place] != ABUT_NONE && dest[place] != abut_rank(dem->scene));
    const packing task = {dem, dest, leaving, outboxes};
    pack_balls(&task);
    const pair_table *list = &dem->shapes->now;
    for (const pair_batch *batch = list->batches.at; batch < list->batches.at + list->batches.count; batch++)
        for (candidate *cand = list->cands.at + batch->first_cand;
             cand < list->cands.at + batch->first_cand + batch->cands; cand++)
            if (cand->points > 0)
                pack_candidate(&task, cand, batch);
    abut_scratch_release(mark);
}

static void unpack_candidate(const grains *dem, const char *cursor, header head, const uint32_t grain[2])
{
    const abut_model *a = dem->models[head.models[0]], *b = dem->models[head.models[1]];
    const size_t size = dem->history.width * sizeof(double);
    const char *packed = cursor + head.points * sizeof(point_history), *cache = packed + head.points * size;
    for (uint32_t k = 0; k < head.points; k++) {
        point_history one;
        double numbers[MAX_HISTORY];
        abut_bytes_take(&cursor, &one, sizeof one);
        abut_bytes_take(&packed, numbers, size);
        const abut_pair pair = {a, b, a->state->root->ranks.global_index ? grain[0] - owner_of(dem, a)->first : one.i,
                                b->state->root->ranks.global_index ? grain[1] - owner_of(dem, b)->first : one.j};
        shapes_inherit(dem, &pair, one, numbers, k == 0 ? cache : NULL);
    }
}

void history_receive(const grains *dem, const abut_bytes *in)
{
    const size_t width = dem->history.width;
    for (const char *cursor = in->at; cursor < in->at + in->count;) {
        header head;
        float numbers[MAX_HISTORY];
        abut_bytes_take(&cursor, &head, sizeof head);
        const char *rest = cursor;
        cursor += head.points > 0
                      ? head.points * (sizeof(point_history) + width * sizeof(double)) + dem->shapes->cache_size
                      : width * sizeof(float);
        const uint32_t grain[] = {head.ids[0] == NO_ID ? 0 : grain_find(dem, head.ids[0]),
                                  head.ids[1] == NO_ID ? 0 : grain_find(dem, head.ids[1])};
        if (grain[0] == ABUT_NONE || grain[1] == ABUT_NONE)
            continue;
        if (head.points > 0) {
            unpack_candidate(dem, rest, head, grain);
            continue;
        }
        abut_bytes_take(&rest, numbers, width * sizeof(float));
        records_add(dem, dem->places[grain[0]],
                    head.ids[1] == NO_ID ? plane_place(dem, head.plane) : dem->places[grain[1]], numbers);
    }
}
