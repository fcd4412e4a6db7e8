/* Greedy colouring: manifolds or joints of one colour share no body that moves, so lanes and threads can solve them at
 * once. */
#include "soft.h"

/* A body's bit mask holds this many colours. Manifolds that find none free wait for the next set. */
enum { MASK_COLOURS = 64 };
/* The bodies of a large group are in order of place, and a colour takes them slab by slab. */
enum { SLAB_MANIFOLDS = 2048, MAX_SLABS = 32 };

/* The bodies of one manifold or joint. */
typedef struct members {
    const uint32_t *bodies;
    uint32_t count;
} members;

static members members_of(const step *st, const uint32_t *joints, uint32_t item)
{
    if (!joints)
        return (members){st->of.manifolds[item].body, 2};
    const joint *jt = &st->of.joints[joints[item]];
    return (members){jt->body, jt->body_count};
}

/* Sets the key of each waiting item to its colour, and returns the colours used. The items are manifolds, or places in
 * `joints` unless that is NULL. */
LANES_INLINE size_t choose_colours(const step *st, const uint32_t *joints, uint32_t *waiting, size_t count,
                                   uint32_t *keys)
{
    uint64_t *taken = ABUT_SCRATCH_ZEROED(uint64_t, st->of.body_count);
    size_t colours = 0;
    for (uint32_t first = 0; count > 0; first += MASK_COLOURS) {
        size_t deferred = 0;
        for (size_t k = 0; k < count; k++) {
            const members of = members_of(st, joints, waiting[k]);
            uint64_t open = UINT64_MAX;
            for (uint32_t b = 0; b < of.count; b++)
                open &= ~taken[of.bodies[b]];
            if (open == 0) {
                waiting[deferred++] = waiting[k];
                continue;
            }
            const uint32_t colour = keys[waiting[k]] = first + (uint32_t)__builtin_ctzll(open);
            for (uint32_t b = 0; b < of.count; b++)
                taken[of.bodies[b]] |= st->moves[of.bodies[b]] ? open & (~open + 1) : 0;
            colours = colour >= colours ? colour + 1 : colours;
        }
        count = deferred;
        for (size_t k = 0; k < count; k++) {
            const members of = members_of(st, joints, waiting[k]);
            for (uint32_t b = 0; b < of.count; b++)
                taken[of.bodies[b]] = 0;
        }
    }
    return colours;
}

abut_buckets colour_joints(const step *st, const uint32_t *chosen, size_t count, size_t *colours)
{
    uint32_t *keys = ABUT_SCRATCH(uint32_t, count), *waiting = ABUT_SCRATCH(uint32_t, count);
    for (uint32_t k = 0; k < count; k++)
        waiting[k] = k;
    *colours = count > 0 ? choose_colours(st, chosen, waiting, count, keys) : 0;
    const abut_buckets sorted = abut_buckets_make(keys, count, *colours);
    for (size_t k = 0; k < count; k++)
        sorted.members[k] = chosen[sorted.members[k]];
    return sorted;
}

/* Keys order the manifolds by colour, then by the slab of the group's bodies, then by falling number of points. Returns
 * the colours used. */
static size_t key_manifolds(const step *st, uint32_t slabs, uint32_t *keys)
{
    uint32_t *waiting = ABUT_SCRATCH(uint32_t, st->of.manifold_count);
    size_t count = 0;
    for (uint32_t m = 0; m < st->of.manifold_count; m++) {
        keys[m] = ABUT_NONE;
        if (is_pushed(st, &st->of.manifolds[m], 0) || is_pushed(st, &st->of.manifolds[m], 1))
            waiting[count++] = m;
    }
    const size_t colours = choose_colours(st, NULL, waiting, count, keys);
    const uint64_t per_body = ((uint64_t)slabs << 32U) / st->of.body_count;
    for (uint32_t m = 0; m < st->of.manifold_count; m++) {
        const manifold *mf = &st->of.manifolds[m];
        const uint32_t slab = (uint32_t)(mf->body[!st->moves[mf->body[0]]] * per_body >> 32U);
        /* Every other slab has them rising, so that neighbours in a pack are alike. */
        const uint32_t rank = slab % 2 ? mf->count - 1U : MAX_POINTS - (uint32_t)mf->count;
        keys[m] = keys[m] == ABUT_NONE ? ABUT_NONE : (keys[m] * slabs + slab) * MAX_POINTS + rank;
    }
    return colours;
}

static pack *make_pack(const step *st, uint32_t first, uint32_t lanes)
{
    uint32_t points = 1;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const uint32_t count = st->of.manifolds[st->order[first + lane]].count;
        points = count > 2 ? MAX_POINTS : count > points ? count : points;
    }
    pack *pk = abut_scratch(sizeof(pack) + points * sizeof(point), 1);
    pk->first = first;
    pk->lanes = lanes;
    pk->point_count = points;
    return pk;
}

void colour_manifolds(step *st)
{
    uint32_t *keys = ABUT_SCRATCH(uint32_t, st->of.manifold_count), slabs = 1;
    while (slabs < MAX_SLABS && 2 * (size_t)slabs * SLAB_MANIFOLDS <= st->of.manifold_count)
        slabs *= 2;
    st->colour_count = key_manifolds(st, slabs, keys);
    const size_t stride = (size_t)slabs * MAX_POINTS;
    const abut_buckets sorted = abut_buckets_make(keys, st->of.manifold_count, st->colour_count * stride);
    st->order = sorted.members;
    st->colour_start = ABUT_SCRATCH(size_t, st->colour_count + 1);
    st->packs = ABUT_SCRATCH(pack *, st->of.manifold_count / LANES + st->colour_count);
    for (size_t colour = 0; colour < st->colour_count; colour++) {
        st->colour_start[colour] = st->pack_count;
        const uint32_t end = sorted.start[(colour + 1) * stride];
        for (uint32_t first = sorted.start[colour * stride]; first < end; first += LANES)
            st->packs[st->pack_count++] = make_pack(st, first, end - first < LANES ? end - first : LANES);
    }
    st->colour_start[st->colour_count] = st->pack_count;
    st->turnings = ABUT_SCRATCH(vec3x8, st->pack_count);
    st->slips = ABUT_SCRATCH(vec3x8, st->pack_count);
    for (uint32_t divisor = 0; divisor < DIVISORS; divisor++)
        st->tensors[divisor] = ABUT_SCRATCH(pair3x8, st->pack_count);
}
