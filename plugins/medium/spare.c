/* SpareGrains: keeps some points of a state out of the scene until a source needs them. */
#include "medium.h"

typedef struct spare {
    abut_indices indices;
} spare;

static bool finish(abut_component *component)
{
    const spare *self = component->self;
    abut_state *state = abut_state_need(component, NULL);
    if (!state)
        return false;
    if (abut_is_mapped(state))
        return abut_error(component, NULL, "a mapping drives %s; move it to the node of the mapping's input",
                          abut_path(state->component));
    if (!abut_state_check(state, component, "indices"))
        return false;
    for (size_t k = 0; k < self->indices.count; k++)
        abut_state_set_absent(state, self->indices.at[k], true);
    return true;
}

static const abut_attribute attributes[] = {
    {"indices", ABUT_FIELD(spare, indices), NULL, NULL, "The points"},
    {0},
};

const abut_component_type spare_type = {
    .name = "SpareGrains",
    .help = "Points of its node's state that start absent, for a GrainSource",
    .self_size = sizeof(spare),
    .attributes = attributes,
    .finish = finish,
};
