/* The points that a load acts on. */
#include "loads.h"

bool choose_points(const abut_component *component, const char *attribute, const abut_state *state)
{
    abut_indices *indices = abut_field(component, attribute, ABUT_INDICES);
    if (indices->count > 0)
        return abut_state_check(state, component, attribute);
    /* A linked list that came out empty, such as that of a box with no point in it, selects no points. */
    const char *written = abut_written(component, attribute);
    for (uint32_t i = 0; i < state->count && !(written && written[0] == '@'); i++)
        ABUT_PUSH(*indices, i);
    return true;
}
