/* The pattern of a state's stiffness matrix. */
#include "state/mechanics.h"

void abut_state_couple(abut_state *state, uint32_t a, uint32_t b)
{
    ABUT_PUSH(state->couplings, (abut_keyed){.key = (uint64_t)a << 32U | b});
    if (a != b)
        ABUT_PUSH(state->couplings, (abut_keyed){.key = (uint64_t)b << 32U | a});
}

void matrix_build(abut_state *state)
{
    if (state->couplings.count == 0)
        return;
    const size_t slots = abut_slots(state);
    for (uint32_t slot = 0; slot < slots; slot++)
        abut_state_couple(state, slot, slot);
    abut_keyed *blocks = state->couplings.at;
    abut_sort(blocks, state->couplings.count);
    size_t count = 0;
    for (size_t i = 0; i < state->couplings.count; i++)
        if (count == 0 || blocks[i].key != blocks[count - 1].key)
            blocks[count++] = blocks[i];

    abut_matrix *matrix = &state->stiffness;
    *matrix = (abut_matrix){ABUT_NEW(uint32_t, slots + 1), ABUT_NEW(uint32_t, count), ABUT_NEW(abut_mat3, count)};
    for (uint32_t i = 0; i < count; i++) {
        matrix->column[i] = (uint32_t)blocks[i].key;
        matrix->start[(blocks[i].key >> 32U) + 1] = i + 1;
    }
    abut_free(blocks);
    state->couplings.at = NULL;
    state->couplings.count = state->couplings.capacity = 0;
}

uint32_t abut_matrix_find(const abut_matrix *matrix, uint32_t row, uint32_t column)
{
    uint32_t low = matrix->start[row], high = matrix->start[row + 1];
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        if (matrix->column[middle] <= column)
            low = middle;
        else
            high = middle;
    }
    return low;
}
