/* Keeps planar states in the plane z = 0. */
#include "dynamics/mechanics.h"

/* Planar shapes push only within the plane, so a scene of them alone needs no projections. */
void planar_compile(mechanics *all, const abut_states *states, const model_list *models)
{
    for (size_t i = 0; i < states->count; i++)
        *(states->at[i]->planar ? &all->has_planar : &all->has_spatial) = true;
    const bool spatial = all->has_spatial || !all->has_planar;
    bool warned = false;
    for (size_t i = 0; i < states->count; i++) {
        abut_state *state = states->at[i];
        const bool tilted = state->planar && state->component->node->gravity.z != 0;
        state->root->solver.confined |= state->root->planar && (spatial || tilted || state->solver.forces.count > 0);
        if (tilted && state->mass && !warned)
            abut_warn(state->component, NULL,
                      "it is planar, so gravity along z has no effect on it; write gravity as \"0 -9.81 0\"");
        warned |= tilted && state->mass;
    }
    for (size_t i = 0; i < models->count; i++) {
        const abut_model *model = models->at[i];
        model->state->root->solver.confined |= model->state->root->planar && !model->shape->planar;
        for (uint32_t k = 0; k < model->count && model->outwards && !spatial; k++)
            if (abut_plane_normal(model, k).z != 0)
                abut_warn(model->component, "normals",
                          "the scene is planar, so plane %u acts only along the line where it cuts z = 0, if it does; "
                          "give its normal as x y 0",
                          k);
    }
}

void planar_project(abut_state *state)
{
    const abut_vec3 none = abut_zero();
    for (uint32_t slot = 0; slot < abut_slots(state); slot++)
        abut_state_add_projection(state, slot,
                                  slot < state->count ? abut_mat_columns(abut_vec(1, 0, 0), abut_vec(0, 1, 0), none)
                                                      : abut_mat_columns(none, none, abut_vec(0, 0, 1)));
}
