/* Builds the arrays of a frame of cement: a vertex for each crack, and then a line for each intact bond. */
#include "series.h"

#include <abut/medium.h>

typedef struct bond_cells {
    ABUT_ARRAY(float) x, loads;
    abut_indices fates, firsts, seconds;
} bond_cells;

static void add_point(bond_cells *to, abut_vec3 at)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        ABUT_PUSH(to->x, (float)abut_along(at, axis));
}

/* A bond goes with its first grain, since the second may be on another rank. */
static void add_bonds(bond_cells *to, const abut_cement *cement, bool intact)
{
    const abut_state *state = cement->state;
    for (size_t k = 0; k < cement->fates.count; k++) {
        const uint32_t fate = cement->fates.at[k], first = cement->pairs.at[2 * k];
        if (fate == ABUT_GONE || (fate == ABUT_INTACT) != intact || !abut_state_owns(state, first) ||
            abut_state_is_absent(state, first))
            continue;
        const abut_beam *beam = abut_cement_beam(cement, k);
        if (intact)
            add_point(to, state->x[first]);
        add_point(to, abut_madd(state->x[first], intact ? 1 : beam->neck, abut_rotate(state->q[first], beam->span)));
        ABUT_PUSH(to->loads, intact ? cement->loads[k] : 0);
        ABUT_PUSH(to->fates, fate);
        ABUT_PUSH(to->firsts, first);
        ABUT_PUSH(to->seconds, cement->pairs.at[2 * k + 1]);
    }
}

void bonds_frame(const abut_components *cements, dataset *frame)
{
    const size_t mark = abut_scratch_mark();
    bond_cells all = {0};
    for (size_t c = 0; c < cements->count; c++)
        add_bonds(&all, cements->at[c]->self, false);
    const size_t cracks = all.fates.count;
    for (size_t c = 0; c < cements->count; c++)
        add_bonds(&all, cements->at[c]->self, true);
    const size_t points = all.x.count / 3, cells = all.fates.count;
    uint32_t *numbers = ABUT_SCRATCH(uint32_t, points);
    for (uint32_t k = 0; k < points; k++)
        numbers[k] = k;
    dataset_floats(frame, POINTS, "position", all.x.at, points, 3);
    dataset_cells(frame, numbers, cracks, 1);
    dataset_cells(frame, numbers + cracks, cells - cracks, 2);
    dataset_integers(frame, CELL_DATA, "fate", all.fates.at, cells);
    dataset_floats(frame, CELL_DATA, "load", all.loads.at, cells, 1);
    dataset_integers(frame, CELL_DATA, "element_a", all.firsts.at, cells);
    dataset_integers(frame, CELL_DATA, "element_b", all.seconds.at, cells);
    void *const lists[] = {all.x.at, all.loads.at, all.fates.at, all.firsts.at, all.seconds.at};
    for (size_t k = 0; k < ABUT_COUNT(lists); k++)
        abut_free(lists[k]);
    abut_scratch_release(mark);
}
