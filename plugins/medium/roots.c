/* Finds the states that hold grains. */
#include "medium.h"

abut_states grain_roots(const abut_scene *scene, const abut_node *top)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    abut_states roots = {0};
    abut_hash_map known = {0};
    for (size_t m = 0; m < count; m++) {
        abut_state *root = models[m]->state->root;
        if (abut_node_is_within(models[m]->component->node, top) && abut_model_holds_grains(models[m]) &&
            abut_hash_map_add(&known, (uintptr_t)root, (uint32_t)roots.count) == roots.count)
            ABUT_PUSH(roots, root);
    }
    abut_hash_map_free(&known);
    return roots;
}

abut_state *node_grains(const abut_component *component)
{
    const abut_states roots = grain_roots(component->scene, component->node);
    for (size_t k = 0; k < roots.count; k++)
        if (roots.at[k]->component->node == component->node)
            return roots.at[k];
    abut_error(component, NULL,
               "its node holds no grains; put it beside a MechanicalObject that has a mass, a solid collision model "
               "and no constraint");
    return NULL;
}

bool has_spares(const abut_state *root)
{
    bool any = false;
    for (size_t i = 0; i < root->count; i++)
        any |= abut_state_is_absent(root, i) && abut_state_owns(root, i);
    return abut_reduce_value(root->component->scene, ABUT_MAX, any) > 0;
}
