/* How a component finds the state and the topology that it works on. */
#include "scene/scene.h"

const abut_attribute abut_state_link_attributes[] = {
    {"mstate", ABUT_LINK, 0, NULL, NULL, "The state; by default the nearest", .choices = ABUT_STATE_ID},
    ABUT_LACKING("rayleighStiffness", "0", "set it on the integrator"),
    ABUT_LACKING("rayleighMass", "0", "set it on the integrator"),
    ABUT_LACKING("separateGravity", "0", "remove it"),
    ABUT_LACKING("endTime", "-1", "remove it"),
    {0},
};

abut_state *abut_state_need(const abut_component *asker, abut_component *link)
{
    const abut_component *found = abut_need(asker, link, ABUT_STATE_ID, ABUT_UP, "a MechanicalObject");
    abut_state *state = found ? found->self : NULL;
    return state && state->authored ? state->authored : state;
}

abut_state *abut_state_take_force(abut_component *field, abut_component *link)
{
    abut_state *state = abut_state_need(field, link);
    if (state)
        ABUT_PUSH(state->solver.forces, field);
    if (state && state->mapping.one_way)
        abut_warn(field, NULL,
                  "it has no effect, since the mapping of its state passes on no force; remove one of them");
    return state;
}

abut_state *abut_state_take_correction(abut_component *correction, abut_component *link)
{
    abut_state *state = abut_state_need(correction, link);
    if (state && abut_is_mapped(state))
        abut_error(correction, NULL, "a mapping drives %s; move the correction beside %s", abut_path(state->component),
                   abut_path(state->root->component));
    else if (state && state->solver.correction)
        abut_error(correction, NULL, "%s already corrects this state; remove one of them",
                   abut_path(state->solver.correction));
    else if (state)
        state->solver.correction = correction;
    return state && state->solver.correction == correction ? state : NULL;
}

bool abut_state_check(const abut_state *state, const abut_component *asker, const char *attribute)
{
    const abut_indices *indices = abut_field(asker, attribute, ABUT_INDICES);
    for (size_t i = 0; i < indices->count; i++)
        if (indices->at[i] >= abut_state_global_count(state))
            return abut_error(asker, attribute, "%s holds %u, but %s has %zu points; count them from 0", attribute,
                              indices->at[i], abut_path(state->component), abut_state_global_count(state));
    return true;
}

/* The last topology in the nearest node that has one; or the last there with elements of a kind, if some has those. */
static abut_component *nearest_topology(const abut_node *node, abut_element kind)
{
    abut_component *last = abut_find(node, ABUT_TOPOLOGY_ID, ABUT_UP), *fitting = NULL;
    const abut_components *beside = last ? &last->node->components : &(abut_components){0};
    for (size_t k = 0; k < beside->count; k++) {
        if (!abut_implements(beside->at[k], ABUT_TOPOLOGY_ID))
            continue;
        last = beside->at[k];
        if (kind < ABUT_ELEMENT_KINDS && abut_ready(last) && abut_topology_count(last->self, kind) > 0)
            fitting = last;
    }
    return fitting ? fitting : last;
}

abut_topology *abut_topology_need_with(const abut_component *asker, abut_component *link, const abut_state *state,
                                       abut_element kind)
{
    const abut_component *found = abut_need(asker, link ? link : nearest_topology(asker->node, kind), ABUT_TOPOLOGY_ID,
                                            ABUT_UP, "a topology, such as a MeshTopology");
    return found && abut_topology_check(found, state->count) ? found->self : NULL;
}

abut_topology *abut_topology_need(const abut_component *asker, abut_component *link, const abut_state *state)
{
    return abut_topology_need_with(asker, link, state, ABUT_ELEMENT_KINDS);
}

bool abut_choose_kinds(const abut_component *component, const abut_state *state, size_t kinds)
{
    abut_indices *outlines = abut_field(component, "outlines", ABUT_INDICES);
    if (outlines->count == 0)
        for (size_t i = 0; i < state->count; i++)
            ABUT_PUSH(*outlines, (uint32_t)(abut_state_global_index(state, i) % kinds));
    if (outlines->count != state->count)
        return abut_error(component, "outlines",
                          "outlines has %zu entries for %zu frames; give one for each, or leave it out",
                          outlines->count, state->count);
    for (size_t i = 0; i < state->count; i++)
        if (outlines->at[i] >= kinds)
            return abut_error(component, "outlines", "frame %zu asks for outline %u; choose from 0 to %zu, or add more",
                              i, outlines->at[i], kinds - 1);
    return true;
}
