/* Massless bodies that are at rest in the scene are obstacles, and none of the loop's bodies. A host may yet give one a
 * velocity, which must then carry it. */
#include "grains.h"

static bool is_moving(const abut_state *root)
{
    bool moving = false;
    for (size_t slot = 0; slot < abut_slots(root) && !moving; slot++)
        moving = abut_square(root->v[slot]) > 0;
    return moving;
}

void tools_advance(const grains *all, double h)
{
    for (const collider *of = all->colliders.at; of < all->colliders.at + all->colliders.count; of++) {
        abut_state *root = of->root;
        if (root->solver.home || root->mass || root->scripted || root->solver.constraints.count > 0 || !is_moving(root))
            continue;
        abut_state_advance(root, h, root->v);
        size_t count = 0;
        abut_state *const *states = abut_scene_states(all->scene, &count);
        for (size_t s = 0; s < count && root->mapping.is_input; s++)
            if (states[s]->root == root && states[s] != root)
                abut_state_update_mapped(states[s]);
    }
}
