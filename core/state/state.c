/* Setting up a state while the scene loads. */
#include "state/mechanics.h"

#include <string.h>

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
    return state && state->written ? state->written : state;
}

abut_state *abut_state_take_force(abut_component *field, abut_component *link)
{
    abut_state *state = abut_state_need(field, link);
    if (state)
        ABUT_PUSH(state->forces, field);
    if (state && state->one_way)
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
    else if (state && state->correction)
        abut_error(correction, NULL, "%s already corrects this state; remove one of them",
                   abut_path(state->correction));
    else if (state)
        state->correction = correction;
    return state && state->correction == correction ? state : NULL;
}

bool abut_state_check(const abut_state *state, const abut_component *asker, const char *attribute)
{
    const abut_indices *indices = abut_field(asker, attribute, ABUT_INDICES);
    for (size_t i = 0; i < indices->count; i++)
        if (indices->at[i] >= abut_state_total(state))
            return abut_error(asker, attribute, "%s holds %u, but %s has %zu points; count them from 0", attribute,
                              indices->at[i], abut_path(state->component), abut_state_total(state));
    return true;
}

static void *resized(void *old, size_t kept, size_t count, size_t size)
{
    void *made = abut_alloc(count, size);
    if (old)
        memcpy(made, old, kept * size);
    abut_free(old);
    return made;
}

static abut_vec3 *resized_slots(const abut_state *state, abut_vec3 *old, size_t kept, size_t count)
{
    abut_vec3 *made = ABUT_NEW(abut_vec3, state->rigid ? 2 * count : count);
    for (size_t i = 0; i < kept; i++) {
        made[i] = old[i];
        if (state->rigid)
            made[count + i] = old[state->count + i];
    }
    abut_free(old);
    return made;
}

void abut_state_resize(abut_state *state, size_t count)
{
    if (state->x && count == state->count)
        return;
    const size_t kept = count < state->count ? count : state->count;
    state->x = resized(state->x, kept, count, sizeof(abut_vec3));
    state->rest_x = resized(state->rest_x, kept, count, sizeof(abut_vec3));
    state->v = resized_slots(state, state->v, kept, count);
    state->load = resized_slots(state, state->load, kept, count);
    if (state->rigid) {
        state->q = resized(state->q, kept, count, sizeof(abut_quat));
        state->rest_q = resized(state->rest_q, kept, count, sizeof(abut_quat));
        for (size_t i = kept; i < count; i++)
            state->q[i] = state->rest_q[i] = abut_quat_identity();
    }
    state->count = count;
}

static void lump_onto_root(const abut_state *state, size_t index, double mass)
{
    abut_state *root = state->root;
    if (!root->mapped_mass)
        root->mapped_mass = ABUT_NEW(double, root->count);
    for (uint32_t term = state->map.start[index]; term < state->map.start[index + 1]; term++)
        root->mapped_mass[state->map.index[term]] += fabs(state->map.weight[term]) * mass;
}

void abut_state_add_mass(abut_state *state, size_t index, double mass, abut_mat3 inertia)
{
    if (!state->mass) {
        state->mass = ABUT_NEW(double, state->count);
        state->inertia = state->rigid ? ABUT_NEW(abut_mat3, state->count) : NULL;
    }
    state->mass[index] += mass;
    if (abut_is_mapped(state) && !state->one_way)
        lump_onto_root(state, index, mass);
    if (state->rigid)
        state->inertia[index] = abut_mat_madd(state->inertia[index], 1, inertia);
}

void abut_state_set_absent(abut_state *state, size_t index, bool absent)
{
    if (!state->absent)
        state->absent = ABUT_NEW(bool, state->count);
    state->absent[index] = absent;
    for (size_t slot = index; slot < abut_slots(state) && absent; slot += state->count)
        state->v[slot] = abut_zero();
}

void abut_state_shrink(abut_state *state)
{
    abut_free(state->rest_x);
    abut_free(state->rest_q);
    state->rest_x = NULL;
    state->rest_q = NULL;
    if (!state->inertia)
        return;
    state->round_inertia = ABUT_NEW(double, state->count);
    for (size_t i = 0; i < state->count; i++)
        state->round_inertia[i] = state->inertia[i].z.z;
    abut_free(state->inertia);
    state->inertia = NULL;
}

uint32_t abut_state_couple(abut_state *state, uint32_t a, uint32_t b)
{
    const uint32_t edge = abut_table_add(&state->edge_of, abut_unordered(a, b), (uint32_t)state->edges.count);
    if (edge == state->edges.count)
        ABUT_PUSH(state->edges, (abut_edge){a < b ? a : b, a < b ? b : a, 0});
    return edge;
}

void state_compile(abut_state *state)
{
    abut_table_free(&state->edge_of);
    for (size_t e = 0; e < state->edges.count; e++)
        state->coupled_mass |= state->edges.at[e].mass != 0;
    /* A block beyond the last stays zero, and pads the rows of products. */
    state->stiffness.edge = state->edges.count > 0 ? ABUT_NEW(abut_mat3, state->edges.count + 1) : NULL;
    state->stiffness.own = state->grounded ? ABUT_NEW(abut_mat3, abut_slots(state)) : NULL;
}

void abut_state_hold(abut_state *state, uint32_t slot, abut_mat3 freedom)
{
    if (!state->hold_of) {
        state->hold_of = ABUT_NEW(uint32_t, abut_slots(state));
        memset(state->hold_of, 0xff, abut_slots(state) * sizeof(uint32_t));
    }
    if (state->hold_of[slot] == ABUT_NONE) {
        state->hold_of[slot] = (uint32_t)state->holds.count;
        ABUT_PUSH(state->holds, (abut_hold){slot, freedom});
    } else {
        abut_hold *hold = &state->holds.at[state->hold_of[slot]];
        hold->freedom = abut_mat_mul(freedom, hold->freedom);
    }
}
