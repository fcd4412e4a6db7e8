/* Puts the bodies in the order of Morton's curve, so that neighbours in space are neighbours in memory. */
#include "grains.h"

enum { AXIS_BITS = 20 };

/* In the order of their places. */
typedef enum standing { PRESENT, GHOST, ABSENT } standing;

static standing standing_of(const grains *all, uint32_t place)
{
    const abut_state *state = owner_at(all, place)->state;
    const uint32_t index = all->origins[place].index;
    return !abut_state_is_absent(state, index) ? PRESENT : is_ghost(state, index) ? GHOST : ABSENT;
}

static void find_places(grains *all, uint32_t *new_places)
{
    const size_t mark = abut_scratch_mark();
    double4 low = double4_all(HUGE_VAL);
    abut_keyed *sorted = ABUT_SCRATCH(abut_keyed, all->count);
    uint32_t last = all->count;
    all->present = all->seen = 0;
    for (uint32_t place = 0; place < all->count; place++) {
        const standing own = standing_of(all, place);
        sorted[own == ABSENT ? --last : all->seen++] = (abut_keyed){(uint64_t)own << 3 * AXIS_BITS, place};
        all->present += own == PRESENT;
        low = own == ABSENT ? low : double4_min(double4_of(all->bodies[place].x), low);
    }
    for (abut_keyed *each = sorted; each < sorted + all->seen; each++) {
        const double4 cell = (double4_of(all->bodies[each->first].x) - low) / all->grain_size;
        for (uint32_t axis = 0; axis < 3; axis++)
            each->key |= abut_morton((uint32_t)abut_clamp(cell[axis], 0, (1U << AXIS_BITS) - 1), axis);
    }
    abut_sort(sorted, all->seen);
    /* The absent ones that are already among the last stay where they are. */
    for (uint32_t place = all->seen; place < all->count; place++)
        while (sorted[place].first >= all->seen && sorted[place].first != place) {
            const uint32_t home = sorted[place].first;
            sorted[place].first = sorted[home].first;
            sorted[home].first = home;
        }
    for (uint32_t place = 0; place < all->count; place++)
        new_places[sorted[place].first] = place;
    abut_scratch_release(mark);
}

/* Along the cycles of the permutation, so that no second copy is needed. */
static void permute(const grains *all, uint32_t *new_places)
{
    for (uint32_t start = 0; start < all->count; start++) {
        if (new_places[start] == start || new_places[start] == ABUT_NONE)
            continue;
        body carried = all->bodies[start];
        origin from = all->origins[start];
        for (uint32_t at = start; new_places[at] != ABUT_NONE;) {
            const uint32_t to = new_places[at];
            const body next = all->bodies[to];
            const origin next_from = all->origins[to];
            all->bodies[to] = carried;
            all->origins[to] = from;
            all->places[point_at(all, from)] = to;
            carried = next;
            from = next_from;
            new_places[at] = ABUT_NONE;
            at = to;
        }
    }
}

void order_bodies_as(const grains *all, uint32_t *new_places)
{
    balls_reorder(all, new_places);
    permute(all, new_places);
}

void order_bodies(grains *all)
{
    const size_t mark = abut_scratch_mark();
    uint32_t *new_places = ABUT_SCRATCH(uint32_t, all->count);
    find_places(all, new_places);
    order_bodies_as(all, new_places);
    abut_scratch_release(mark);
}
