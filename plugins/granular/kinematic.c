/* Moves kinematic bodies. A massless body that starts at rest is an obstacle, and not one of the loop's bodies, but a
 * host may later give it a velocity. */
#include "grains.h"

static bool is_moving(const abut_state *root)
{
    bool moving = false;
    for (size_t slot = 0; slot < abut_slots(root) && !moving; slot++)
        moving = abut_square(root->v[slot]) > 0;
    return moving;
}

void kinematic_advance(const grains *dem, double h)
{
    for (const collider *coll = dem->colliders.at; coll < dem->colliders.at + dem->colliders.count; coll++) {
        abut_state *root = coll->root;
        if (root->still || root->solver.home || root->mass || root->scripted || root->solver.constraints.count > 0 ||
            !is_moving(root))
            continue;
        abut_state_advance(root, h, root->v);
        size_t count = 0;
        abut_state *const *states = abut_scene_states(dem->scene, &count);
        for (size_t s = 0; s < count && root->mapping.is_input; s++)
            if (states[s]->root == root && states[s] != root)
                abut_state_update_mapped(states[s]);
    }
}
