/* Greedy colouring: manifolds of one colour share no body that moves, so lanes and threads can solve them at once. */
#include "soft.h"

/* A body's bit mask holds this many colours. Manifolds that find none free wait for the next set. */
enum { MASK_COLOURS = 64 };

/* Sets each key to the colour times MAX_POINTS, plus the points that the manifold lacks. Returns the colours used. */
static size_t choose_colours(const step *st, uint32_t *keys)
{
    uint64_t *taken = ABUT_SCRATCH_ZEROED(uint64_t, st->of.body_count);
    uint32_t *waiting = ABUT_SCRATCH(uint32_t, st->of.manifold_count);
    size_t count = 0, colours = 0;
    for (uint32_t m = 0; m < st->of.manifold_count; m++) {
        const manifold *mf = &st->of.manifolds[m];
        keys[m] = ABUT_NONE;
        if (is_pushed(st, mf, 0) || is_pushed(st, mf, 1))
            waiting[count++] = m;
    }
    for (uint32_t first = 0; count > 0; first += MASK_COLOURS) {
        size_t deferred = 0;
        for (size_t k = 0; k < count; k++) {
            const manifold *mf = &st->of.manifolds[waiting[k]];
            const uint32_t a = mf->body[0], b = mf->body[1];
            const uint64_t open = ~(taken[a] | taken[b]), lowest = open & (~open + 1);
            if (open == 0) {
                waiting[deferred++] = waiting[k];
                continue;
            }
            const uint32_t colour = first + (uint32_t)__builtin_ctzll(open);
            taken[a] |= st->moves[a] ? lowest : 0;
            taken[b] |= st->moves[b] ? lowest : 0;
            keys[waiting[k]] = colour * MAX_POINTS + MAX_POINTS - mf->count;
            colours = colour >= colours ? colour + 1 : colours;
        }
        count = deferred;
        for (size_t k = 0; k < 2 * count; k++)
            taken[st->of.manifolds[waiting[k / 2]].body[k % 2]] = 0;
    }
    return colours;
}

void colour_manifolds(step *st)
{
    uint32_t *keys = ABUT_SCRATCH(uint32_t, st->of.manifold_count);
    st->colour_count = choose_colours(st, keys);
    const abut_buckets sorted = abut_buckets_make(keys, st->of.manifold_count, st->colour_count * MAX_POINTS);
    st->order = sorted.members;
    st->colour_start = ABUT_SCRATCH(size_t, st->colour_count + 1);
    st->packs = ABUT_SCRATCH(pack *, st->of.manifold_count / LANES + st->colour_count);
    for (size_t colour = 0; colour < st->colour_count; colour++) {
        st->colour_start[colour] = st->pack_count;
        const uint32_t end = sorted.start[(colour + 1) * MAX_POINTS];
        for (uint32_t first = sorted.start[colour * MAX_POINTS]; first < end; first += LANES) {
            const uint32_t max = st->of.manifolds[st->order[first]].count, points = max > 2 ? MAX_POINTS : max;
            pack *pk = abut_scratch(sizeof(pack) + points * sizeof(point), 1);
            pk->first = first;
            pk->lanes = end - first < LANES ? end - first : LANES;
            pk->point_count = points;
            st->packs[st->pack_count++] = pk;
        }
    }
    st->colour_start[st->colour_count] = st->pack_count;
    st->turnings = ABUT_SCRATCH(vec3x8, st->pack_count);
    for (uint32_t divisor = 0; divisor < DIVISORS; divisor++)
        st->tensors[divisor] = ABUT_SCRATCH(pair3x8, st->pack_count);
}
