/* Distributed states, of which each MPI rank stores only some points. */
#include "world/world.h"

void abut_state_distribute(abut_component *component, size_t first, size_t owned, size_t capacity, size_t total)
{
    abut_state *state = component->self;
    component->scene->holds_a_share = component;
    state->ranks.global_count = total;
    state->ranks.global_index = ABUT_NEW(uint32_t, capacity);
    state->ranks.owners = ABUT_NEW(uint32_t, capacity);
    for (size_t i = 0; i < capacity; i++) {
        state->ranks.global_index[i] = (uint32_t)(i < owned ? first + i : first);
        state->ranks.owners[i] = i < owned ? ABUT_OWNED : ABUT_NONE;
    }
}

void abut_state_carry(abut_state *state, const void *array, size_t size)
{
    bool known = !array || !state->component->scene->team;
    for (size_t k = 0; k < state->ranks.columns.count; k++)
        known |= state->ranks.columns.at[k].at == array;
    if (!known) /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is constant only to those who read it */
        ABUT_PUSH(state->ranks.columns, (abut_column){(char *)(uintptr_t)array, size});
}

abut_hash_map abut_state_local_indices(const abut_state *state)
{
    abut_hash_map points = {0};
    for (uint32_t i = 0; i < state->count; i++)
        if (abut_state_owns(state, i))
            abut_hash_map_add(&points, abut_state_global_index(state, i), i);
    return points;
}

/* A key that orders the grains of all distributed states, and puts anything else last. */
static uint64_t grain_key(const abut_model *model, uint32_t index)
{
    const abut_state *root = model->state->root;
    return root->ranks.owners ? (uint64_t)root->solver.scene_slot << 32U |
                                    abut_state_global_index(root, abut_model_grain(model, index))
                              : UINT64_MAX;
}

bool abut_contact_is_owned(const abut_contact *contact)
{
    const bool first = grain_key(contact->a, contact->i) <= grain_key(contact->b, contact->j);
    const abut_model *model = first ? contact->a : contact->b;
    const abut_state *root = model->state->root;
    return !root->ranks.owners || abut_state_owns(root, abut_model_grain(model, first ? contact->i : contact->j));
}
