/* States of which each rank stores only some points. */
#include "world/world.h"

void abut_state_distribute(abut_component *holder, size_t first, size_t kept, size_t room, size_t total)
{
    abut_state *state = holder->self;
    holder->scene->narrowed = holder;
    state->ranks.global_count = total;
    state->ranks.global_index = ABUT_NEW(uint32_t, room);
    state->ranks.owners = ABUT_NEW(uint32_t, room);
    for (size_t i = 0; i < room; i++) {
        state->ranks.global_index[i] = (uint32_t)(i < kept ? first + i : first);
        state->ranks.owners[i] = i < kept ? ABUT_OWNED : ABUT_NONE;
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

/* Orders the grains of all spread states, and puts anything else last. */
static uint64_t seniority(const abut_model *model, uint32_t index)
{
    const abut_state *root = model->state->root;
    return root->ranks.owners ? (uint64_t)root->solver.scene_slot << 32U |
                                    abut_state_global_index(root, abut_model_grain(model, index))
                              : UINT64_MAX;
}

bool abut_contact_is_owned(const abut_contact *contact)
{
    const bool first = seniority(contact->a, contact->i) <= seniority(contact->b, contact->j);
    const abut_model *model = first ? contact->a : contact->b;
    const abut_state *root = model->state->root;
    return !root->ranks.owners || abut_state_owns(root, abut_model_grain(model, first ? contact->i : contact->j));
}
