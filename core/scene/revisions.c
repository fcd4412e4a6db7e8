/* Replays the mesh changes that edits have recorded on a topology's XML element, whenever its body is loaded. */
#include "scene/scene.h"

/* The topology in a node that has revisions, or NULL. */
static const component_record *revised_in(const abut_node *node)
{
    for (size_t k = 0; k < node->components.count; k++)
        if (record_of(node->components.at[k])->source->revisions.count > 0)
            return record_of(node->components.at[k]);
    return NULL;
}

/* Interpolates an array's values at the new points from `first` on. */
static void blend(const xml_element *source, size_t first, abut_vec3 *values)
{
    for (const mesh_revision *rev = source->revisions.at; rev < source->revisions.at + source->revisions.count; rev++)
        for (size_t k = 0; k < rev->change.point_count && rev->points_before >= first; k++)
            values[rev->points_before + k] = abut_new_point_blend(&rev->change.points[k], values);
}

static size_t points_after(const xml_element *source)
{
    const mesh_revision *last = &source->revisions.at[source->revisions.count - 1];
    return last->points_before + last->change.point_count;
}

/* A state that takes its positions from the topology has the new points already. */
static bool extend_state(abut_state *state, const component_record *topology)
{
    const size_t before = topology->source->revisions.at->points_before, after = points_after(topology->source);
    if (state->count != before && state->count != after)
        return abut_error(
            state->component, NULL,
            "it has %zu points, but edits have changed %s as a mesh of %zu; remove the body, and add it again",
            state->count, abut_path(&topology->component), before);
    if (state->count == after)
        return true;
    abut_state_resize(state, after);
    blend(topology->source, before, state->rest_x);
    return revisions_blend(state, before);
}

bool revisions_replay(abut_component *component)
{
    const xml_element *source = record_of(component)->source;
    for (const mesh_revision *rev = source->revisions.at;
         source->revisions.count > 0 && rev < source->revisions.at + source->revisions.count; rev++) {
        const char *fault = abut_topology_apply(component->self, rev->points_before, &rev->change);
        if (fault)
            return abut_error(component, NULL, "it cannot take the change: %s; correct that", fault);
    }
    const component_record *topology = abut_implements(component, ABUT_STATE_ID) ? revised_in(component->node) : NULL;
    return !topology || extend_state(component->self, topology);
}

bool revisions_blend(abut_state *state, size_t first)
{
    const component_record *topology = revised_in(state->component->node);
    if (!topology || first < topology->source->revisions.at->points_before ||
        state->count != points_after(topology->source))
        return false;
    blend(topology->source, first, state->x);
    blend(topology->source, first, state->v);
    return true;
}

void revisions_drop_points(abut_state *state)
{
    const component_record *revised = abut_is_mapped(state) ? NULL : revised_in(state->component->node);
    if (!revised)
        return;
    const abut_topology *topology = revised->component.self;
    bool *used = ABUT_SCRATCH_ZEROED(bool, state->count);
    for (uint32_t kind = 0; kind < ABUT_ELEMENT_KINDS; kind++)
        for (size_t k = 0; k < topology->elements[kind].count; k++)
            if (topology->elements[kind].at[k] < state->count)
                used[topology->elements[kind].at[k]] = true;
    for (size_t i = 0; i < state->count; i++)
        if (!used[i])
            abut_state_set_absent(state, i, true);
}
