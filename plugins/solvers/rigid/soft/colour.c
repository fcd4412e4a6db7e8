/* Greedy colouring: manifolds of one colour share no body that moves, so lanes and threads can solve them at once. */
#include "soft.h"

/* A body's mask tells this many colours. Manifolds that find none free wait for a further set of them. */
enum { MASK_COLOURS = 64 };

/* Sets each key to the colour times MAX_POINTS, plus the points that the manifold lacks. Returns the colours used. */
static size_t choose_colours(const step *work, uint32_t *keys)
{
    uint64_t *taken = ABUT_SCRATCH_ZEROED(uint64_t, work->of.body_count);
    uint32_t *waiting = ABUT_SCRATCH(uint32_t, work->of.manifold_count);
    size_t count = 0, colours = 0;
    for (uint32_t m = 0; m < work->of.manifold_count; m++) {
        const manifold *own = &work->of.manifolds[m];
        keys[m] = ABUT_NONE;
        if (is_pushed(work, own, 0) || is_pushed(work, own, 1))
            waiting[count++] = m;
    }
    for (uint32_t first = 0; count > 0; first += MASK_COLOURS) {
        size_t left = 0;
        for (size_t k = 0; k < count; k++) {
            const manifold *own = &work->of.manifolds[waiting[k]];
            const uint32_t a = own->body[0], b = own->body[1];
            const uint64_t open = ~(taken[a] | taken[b]), lowest = open & (~open + 1);
            if (open == 0) {
                waiting[left++] = waiting[k];
                continue;
            }
            const uint32_t colour = first + (uint32_t)__builtin_ctzll(open);
            taken[a] |= work->moves[a] ? lowest : 0;
            taken[b] |= work->moves[b] ? lowest : 0;
            keys[waiting[k]] = colour * MAX_POINTS + MAX_POINTS - own->count;
            colours = colour >= colours ? colour + 1 : colours;
        }
        count = left;
        for (size_t k = 0; k < 2 * count; k++)
            taken[work->of.manifolds[waiting[k / 2]].body[k % 2]] = 0;
    }
    return colours;
}

void colour_manifolds(step *work)
{
    uint32_t *keys = ABUT_SCRATCH(uint32_t, work->of.manifold_count);
    work->colour_count = choose_colours(work, keys);
    const abut_buckets sorted = abut_buckets_make(keys, work->of.manifold_count, work->colour_count * MAX_POINTS);
    work->order = sorted.members;
    work->colour_start = ABUT_SCRATCH(size_t, work->colour_count + 1);
    work->packs = ABUT_SCRATCH(pack *, work->of.manifold_count / LANES + work->colour_count);
    for (size_t colour = 0; colour < work->colour_count; colour++) {
        work->colour_start[colour] = work->pack_count;
        const uint32_t end = sorted.start[(colour + 1) * MAX_POINTS];
        for (uint32_t first = sorted.start[colour * MAX_POINTS]; first < end; first += LANES) {
            const uint32_t most = work->of.manifolds[work->order[first]].count, points = most > 2 ? MAX_POINTS : most;
            pack *made = abut_scratch(sizeof(pack) + points * sizeof(point), 1);
            made->first = first;
            made->lanes = end - first < LANES ? end - first : LANES;
            made->point_count = points;
            work->packs[work->pack_count++] = made;
        }
    }
    work->colour_start[work->colour_count] = work->pack_count;
    work->turnings = ABUT_SCRATCH(vec3x8, work->pack_count);
    for (uint32_t divisor = 0; divisor < DIVISORS; divisor++)
        work->tensors[divisor] = ABUT_SCRATCH(pair3x8, work->pack_count);
}
