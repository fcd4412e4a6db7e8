/* Sorts the bodies in Morton order, so that neighbours in space are neighbours in memory. */
#include "grains.h"

enum { AXIS_BITS = 20 };

/* Bodies are sorted by this first. */
typedef enum presence { PRESENT, GHOST, ABSENT } presence;

static presence presence_of(const grains *dem, uint32_t place)
{
    const abut_state *state = owner_at(dem, place)->state;
    const uint32_t index = dem->origins[place].index;
    return !abut_state_is_absent(state, index) ? PRESENT : is_ghost(state, index) ? GHOST : ABSENT;
}

static void find_places(grains *dem, uint32_t *new_places)
{
    double4 low = double4_all(HUGE_VAL);
    abut_keyed *sorted = ABUT_NEW(abut_keyed, dem->count); /* not scratch, which would stay this large */
    uint32_t last = dem->count;
    dem->present = dem->seen = 0;
    for (uint32_t place = 0; place < dem->count; place++) {
        const presence kind = presence_of(dem, place);
        sorted[kind == ABSENT ? --last : dem->seen++] = (abut_keyed){(uint64_t)kind << 3 * AXIS_BITS, place};
        dem->present += kind == PRESENT;
        low = kind == ABSENT ? low : double4_min(double4_of(dem->bodies[place].x), low);
    }
    for (abut_keyed *item = sorted; item < sorted + dem->seen; item++) {
        const double4 cell = (double4_of(dem->bodies[item->first].x) - low) / dem->grain_size;
        for (uint32_t axis = 0; axis < 3; axis++)
            item->key |= abut_morton((uint32_t)abut_clamp(cell[axis], 0, (1U << AXIS_BITS) - 1), axis);
    }
    abut_sort(sorted, dem->seen);
    /* The absent ones that are already among the last stay where they are. */
    for (uint32_t place = dem->seen; place < dem->count; place++)
        while (sorted[place].first >= dem->seen && sorted[place].first != place) {
            const uint32_t home = sorted[place].first;
            sorted[place].first = sorted[home].first;
            sorted[home].first = home;
        }
    for (uint32_t place = 0; place < dem->count; place++)
        new_places[sorted[place].first] = place;
    abut_free(sorted);
}

/* Permutes in place, by following the cycles. */
static void permute(const grains *dem, uint32_t *new_places)
{
    for (uint32_t start = 0; start < dem->count; start++) {
        if (new_places[start] == start || new_places[start] == ABUT_NONE)
            continue;
        body carried = dem->bodies[start];
        origin from = dem->origins[start];
        for (uint32_t at = start; new_places[at] != ABUT_NONE;) {
            const uint32_t to = new_places[at];
            const body next = dem->bodies[to];
            const origin next_from = dem->origins[to];
            dem->bodies[to] = carried;
            dem->origins[to] = from;
            dem->places[point_at(dem, from)] = to;
            carried = next;
            from = next_from;
            new_places[at] = ABUT_NONE;
            at = to;
        }
    }
}

void order_bodies_as(const grains *dem, uint32_t *new_places)
{
    balls_reorder(dem, new_places);
    permute(dem, new_places);
}

void order_bodies(grains *dem)
{
    uint32_t *new_places = ABUT_NEW(uint32_t, dem->count);
    find_places(dem, new_places);
    order_bodies_as(dem, new_places);
    abut_free(new_places);
}
