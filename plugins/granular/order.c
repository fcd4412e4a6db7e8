/* Puts the bodies in the order of Morton's curve, so that neighbours in space are neighbours in memory. */
#include "grains.h"

enum { AXIS_BITS = 20 };

/* Moves each bit to three times its position. */
static uint64_t spread(uint64_t bits)
{
    bits = (bits | bits << 32U) & 0x1f00000000ffffU;
    bits = (bits | bits << 16U) & 0x1f0000ff0000ffU;
    bits = (bits | bits << 8U) & 0x100f00f00f00f00fU;
    bits = (bits | bits << 4U) & 0x10c30c30c30c30c3U;
    return (bits | bits << 2U) & 0x1249249249249249U;
}

static bool is_absent(const grains *all, uint32_t place)
{
    return abut_state_lacks(all->owners.at[all->origins[place].owner].state, all->origins[place].index);
}

static void find_places(grains *all, uint32_t *new_places)
{
    const size_t mark = abut_scratch_mark();
    double4 low = double4_all(HUGE_VAL);
    for (uint32_t place = 0; place < all->count; place++)
        low = is_absent(all, place) ? low : double4_min(double4_of(all->bodies[place].x), low);
    abut_keyed *sorted = ABUT_SCRATCH(abut_keyed, all->count);
    all->present = 0;
    for (uint32_t place = 0; place < all->count; place++) {
        const double4 cell = (double4_of(all->bodies[place].x) - low) / all->grain_size;
        uint64_t key = 0;
        for (uint32_t axis = 0; axis < 3; axis++)
            key |= spread((uint64_t)abut_clamp(cell[axis], 0, (1U << AXIS_BITS) - 1)) << axis;
        sorted[place] = (abut_keyed){is_absent(all, place) ? (uint64_t)1 << 3 * AXIS_BITS : key, place};
        all->present += !is_absent(all, place);
    }
    abut_sort(sorted, all->count);
    for (uint32_t place = 0; place < all->count; place++)
        new_places[sorted[place].first] = place;
    abut_scratch_release(mark);
}

/* Along the cycles of the permutation, so that no second copy is needed. */
static void permute(const grains *all, uint32_t *new_places)
{
    for (uint32_t start = 0; start < all->count; start++) {
        body carried = all->bodies[start];
        origin from = all->origins[start];
        for (uint32_t at = start; new_places[at] != ABUT_NONE;) {
            const uint32_t to = new_places[at];
            const body next = all->bodies[to];
            const origin next_from = all->origins[to];
            all->bodies[to] = carried;
            all->origins[to] = from;
            all->places[all->owners.at[from.owner].first + from.index] = to;
            carried = next;
            from = next_from;
            new_places[at] = ABUT_NONE;
            at = to;
        }
    }
}

void order_bodies(grains *all)
{
    const size_t mark = abut_scratch_mark();
    uint32_t *new_places = ABUT_SCRATCH(uint32_t, all->count);
    find_places(all, new_places);
    balls_reorder(all, new_places);
    permute(all, new_places);
    abut_scratch_release(mark);
}
