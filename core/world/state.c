/* Sizes a state's arrays, and sets up its masses, edges and projections. */
#include "world/world.h"

static void *resized(void *old, size_t kept, size_t count, size_t size)
{
    void *array = abut_alloc(count, size);
    if (old)
        memcpy(array, old, kept * size);
    abut_free(old);
    return array;
}

static abut_vec3 *resized_slots(const abut_state *state, abut_vec3 *old, size_t kept, size_t count)
{
    abut_vec3 *array = ABUT_NEW(abut_vec3, state->rigid ? 2 * count : count);
    for (size_t i = 0; i < kept; i++) {
        array[i] = old[i];
        if (state->rigid)
            array[count + i] = old[state->count + i];
    }
    abut_free(old);
    return array;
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
    if (!root->solver.mapped_mass)
        root->solver.mapped_mass = ABUT_NEW(double, root->count);
    for (uint32_t term = state->mapping.map.start[index]; term < state->mapping.map.start[index + 1]; term++)
        root->solver.mapped_mass[state->mapping.map.index[term]] += fabs(state->mapping.map.weight[term]) * mass;
}

void abut_state_add_mass(abut_state *state, size_t index, double mass, abut_mat3 inertia)
{
    if (!state->mass) {
        state->mass = ABUT_NEW(double, state->count);
        state->inertia = state->rigid ? ABUT_NEW(abut_mat3, state->count) : NULL;
    }
    state->mass[index] += mass;
    if (abut_is_mapped(state) && !state->mapping.one_way)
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
    state->solver.round_inertia = ABUT_NEW(double, state->count);
    for (size_t i = 0; i < state->count; i++)
        state->solver.round_inertia[i] = state->inertia[i].z.z;
    abut_free(state->inertia);
    state->inertia = NULL;
}

uint32_t abut_state_couple(abut_state *state, uint32_t a, uint32_t b)
{
    const uint32_t next = (uint32_t)state->solver.edges.count;
    const uint32_t edge = abut_hash_map_add(&state->solver.edge_of, abut_unordered(a, b), next);
    if (edge == next)
        ABUT_PUSH(state->solver.edges, (abut_edge){a < b ? a : b, a < b ? b : a, 0});
    return edge;
}

void state_compile(abut_state *state)
{
    abut_hash_map_free(&state->solver.edge_of);
    for (size_t e = 0; e < state->solver.edges.count; e++)
        state->solver.coupled_mass |= state->solver.edges.at[e].mass != 0;
    /* A block beyond the last stays zero, and pads the rows of products. */
    state->solver.stiffness.edge =
        state->solver.edges.count > 0 ? ABUT_NEW(abut_mat3, state->solver.edges.count + 1) : NULL;
    state->solver.stiffness.diagonal = state->solver.grounded ? ABUT_NEW(abut_mat3, abut_slots(state)) : NULL;
}

void abut_state_add_projection(abut_state *state, uint32_t slot, abut_mat3 projector)
{
    if (!state->solver.projection_of) {
        state->solver.projection_of = ABUT_NEW(uint32_t, abut_slots(state));
        memset(state->solver.projection_of, 0xff, abut_slots(state) * sizeof(uint32_t));
    }
    if (state->solver.projection_of[slot] == ABUT_NONE) {
        state->solver.projection_of[slot] = (uint32_t)state->solver.projections.count;
        ABUT_PUSH(state->solver.projections, (abut_projection){slot, projector});
    } else {
        abut_projection *projection = &state->solver.projections.at[state->solver.projection_of[slot]];
        projection->projector = abut_mat_mul(projector, projection->projector);
    }
}
