/* The memory of a contact travels with each of its grains. Ghosts are made anew, so theirs takes the same way, to this
 * rank itself. Where two copies of one arrive, the first counts. */
#include "spread.h"

#include "../balls.h"
#include "../shapes.h"

#define NAMELESS UINT64_MAX

/* After that of a couple come its traces, and then its cache. After that of two balls comes a keepsake. */
typedef struct heading {
    grain_name names[2]; /* NAMELESS for a side of a couple that is not spread */
    uint32_t models[2];
    uint32_t touches; /* 0 for balls */
} heading;

typedef struct packing {
    const grains *all;
    const uint32_t *goes;
    const bool *parting; /* for each place, the still one included */
    abut_bytes *outboxes;
} packing;

/* Starts a record for each rank that will keep one of the two bodies. Returns how many there are. */
static uint32_t address(const packing *work, const uint32_t places[2], const heading *head, abut_bytes *to[2])
{
    uint32_t count = 0;
    for (uint32_t side = 0; side < 2; side++) {
        const uint32_t rank = places[side] < work->all->count ? work->goes[places[side]] : ABUT_NONE;
        if (rank == abut_rank(work->all->scene))
            parcel_note(work->all, work->all->origins[places[side]]);
        if (rank == ABUT_NONE || (count == 1 && to[0] == &work->outboxes[rank]))
            continue;
        to[count] = &work->outboxes[rank];
        abut_bytes_put(to[count++], head, sizeof *head);
    }
    return count;
}

static void pack_balls(const packing *work)
{
    const grains *all = work->all;
    keepsake_list taken = {0};
    balls_take(all, work->parting, &taken);
    for (const keepsake *each = taken.at; each < taken.at + taken.count; each++) {
        const uint32_t places[] = {pair_first(each->pair), pair_second(each->pair)};
        const heading head = {{name_of(all, all->origins[places[0]]), name_of(all, all->origins[places[1]])}};
        abut_bytes *to[2];
        for (uint32_t k = address(work, places, &head, to); k-- > 0;)
            abut_bytes_put(to[k], each, sizeof *each);
    }
    abut_free(taken.at);
}

static void pack_couple(const packing *work, couple *of, const trace *traces)
{
    const grains *all = work->all;
    const shape_list *list = all->shapes;
    const abut_model *models[] = {of->a, of->b};
    heading head = {{NAMELESS, NAMELESS}, {of->a->index, of->b->index}, of->touches};
    uint32_t places[] = {all->count, all->count};
    for (uint32_t side = 0; side < 2; side++)
        if (models[side]->state->root->ranks.owners) {
            places[side] = bodies_find(all, models[side], side ? traces->j : traces->i);
            head.names[side] = name_of(all, all->origins[places[side]]);
        }
    if (!work->parting[places[0]] && !work->parting[places[1]])
        return;
    abut_bytes *to[2];
    for (uint32_t k = address(work, places, &head, to); k-- > 0;) {
        abut_bytes_put(to[k], traces, of->touches * sizeof *traces);
        abut_bytes_put(to[k], list->now.caches.at + (size_t)(of - list->now.couples.at) * list->cache_size,
                       list->cache_size);
    }
    of->touches = 0;
}

void history_pack(const grains *all, const uint32_t *goes, abut_bytes *outboxes)
{
    const size_t mark = abut_scratch_mark();
    bool *parting = ABUT_SCRATCH_ZEROED(bool, all->count + 1);
    for (uint32_t place = 0; place < all->seen; place++)
        parting[place] = place >= all->present || (goes[place] != ABUT_NONE && goes[place] != abut_rank(all->scene));
    const packing work = {all, goes, parting, outboxes};
    pack_balls(&work);
    const roster *list = &all->shapes->now;
    for (const batch *each = list->batches.at; each < list->batches.at + list->batches.count; each++)
        for (couple *of = list->couples.at + each->first_couple;
             of < list->couples.at + each->first_couple + each->couples; of++)
            if (of->touches > 0)
                pack_couple(&work, of, each->traces.at + of->first_touch);
    abut_scratch_release(mark);
}

static void unpack_couple(const grains *all, const char *cursor, heading head, const uint32_t points[2])
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    const abut_model *a = models[head.models[0]], *b = models[head.models[1]];
    const char *cache = cursor + head.touches * sizeof(trace);
    for (uint32_t k = 0; k < head.touches; k++) {
        trace one;
        abut_bytes_take(&cursor, &one, sizeof one);
        const abut_pair pair = {a, b, a->state->root->ranks.global_index ? points[0] - owner_of(all, a)->first : one.i,
                                b->state->root->ranks.global_index ? points[1] - owner_of(all, b)->first : one.j};
        shapes_inherit(all, &pair, one, k == 0 ? cache : NULL);
    }
}

void history_unpack(const grains *all, const abut_bytes *in)
{
    for (const char *cursor = in->at; cursor < in->at + in->count;) {
        heading head;
        keepsake kept;
        abut_bytes_take(&cursor, &head, sizeof head);
        const char *rest = cursor;
        cursor += head.touches > 0 ? head.touches * sizeof(trace) + all->shapes->cache_size : sizeof kept;
        const uint32_t points[] = {head.names[0] == NAMELESS ? 0 : parcel_find(all, head.names[0]),
                                   head.names[1] == NAMELESS ? 0 : parcel_find(all, head.names[1])};
        if (points[0] == ABUT_NONE || points[1] == ABUT_NONE)
            continue;
        if (head.touches > 0) {
            unpack_couple(all, rest, head, points);
            continue;
        }
        abut_bytes_take(&rest, &kept, sizeof kept);
        ABUT_PUSH(all->balls->arrived, keepsake_between(kept, all->places[points[0]], all->places[points[1]]));
    }
}
