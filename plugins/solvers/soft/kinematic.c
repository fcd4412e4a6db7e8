/* Massless bodies are in the system only so that a host may give them a velocity. Where they are many, those at rest
 * are left out of each step, as fixed obstacles are. They come last, so that no other root changes its slots. */
#include "soft.h"

/* Fewer slots than this cost too little to be left out. */
enum { MANY_SLOTS = 1024 };

static abut_hash_map jointed_roots(const abut_scene *scene)
{
    abut_hash_map roots = {0};
    const abut_components kinds = abut_find_all(scene, ABUT_JOINT_KIND_ID);
    for (size_t k = 0; k < kinds.count; k++) {
        const abut_joint_list *list = kinds.at[k]->self;
        for (const abut_rigid_joint *joint = list->at; joint < list->at + list->count; joint++)
            for (uint32_t b = 0; b < joint->body_count; b++)
                abut_hash_map_add(&roots, (uintptr_t)joint->root[b], 0);
    }
    abut_free((void *)kinds.at);
    return roots;
}

static bool is_kinematic(const abut_state *root, const abut_hash_map *jointed)
{
    return !root->solver.dynamic && !root->scripted && root->solver.constraints.count == 0 &&
           abut_hash_map_get(jointed, (uintptr_t)root) == ABUT_NONE;
}

static void append(abut_system *system, abut_state *root)
{
    root->solver.system = system;
    root->solver.slot = system->slots;
    system->slots += abut_slots(root);
    system->roots.at[system->roots.count++] = root;
}

void kinematic_start(solver *self)
{
    abut_system *system = self->system;
    kinematic_roots *set = &self->kinematic;
    abut_hash_map jointed = jointed_roots(self->component->scene);
    const size_t count = system->roots.count;
    size_t slots = 0;
    for (size_t r = 0; r < count; r++)
        slots += is_kinematic(system->roots.at[r], &jointed) ? abut_slots(system->roots.at[r]) : 0;
    set->all.count = set->moving.count = 0;
    if (slots >= MANY_SLOTS) {
        system->roots.count = system->slots = 0;
        for (size_t r = 0; r < count; r++) {
            abut_state *root = system->roots.at[r];
            if (!is_kinematic(root, &jointed)) {
                append(system, root);
                continue;
            }
            ABUT_PUSH(set->all, root);
            ABUT_PUSH(set->moving, root);
        }
        set->first_root = system->roots.count;
        set->first_slot = system->slots;
        kinematic_restore(self);
    }
    abut_hash_map_free(&jointed);
}

/* This reads the velocities of a root that is not yet still, so that a resumed run leaves out the same roots. */
static bool is_moving(const abut_state *root)
{
    bool moving = false;
    for (size_t slot = 0; !root->still && slot < abut_slots(root) && !moving; slot++)
        moving = abut_square(root->v[slot]) > 0;
    return moving;
}

void kinematic_exclude(solver *self)
{
    abut_system *system = self->system;
    kinematic_roots *set = &self->kinematic;
    if (set->all.count == 0)
        return;
    system->roots.count = set->first_root;
    system->slots = set->first_slot;
    for (size_t k = 0; k < set->all.count; k++) {
        set->all.at[k]->solver.system = NULL;
        if (is_moving(set->all.at[k]))
            append(system, set->all.at[k]);
    }
    self->slots = system->slots;
    for (abut_spring *spring = system->springs.at; spring < system->springs.at + system->springs.count; spring++) {
        spring->a.moves &= spring->a.anchor.state->root->solver.system != NULL;
        spring->b.moves &= spring->b.anchor.state->root->solver.system != NULL;
    }

    abut_state *const *moving = system->roots.at + set->first_root;
    const size_t count = system->roots.count - set->first_root;
    if (count == set->moving.count && memcmp((void *)set->moving.at, (const void *)moving, count * sizeof *moving) == 0)
        return;
    set->moving.count = count;
    memcpy((void *)set->moving.at, (const void *)moving, count * sizeof *moving);
    abut_free(self->body_of);
    self->bodies.count = 0;
    bodies_find(self);
}

void kinematic_restore(solver *self)
{
    abut_system *system = self->system;
    const kinematic_roots *set = &self->kinematic;
    if (set->all.count == 0)
        return;
    system->roots.count = set->first_root;
    system->slots = set->first_slot;
    for (size_t k = 0; k < set->all.count; k++)
        append(system, set->all.at[k]);
    self->slots = system->slots;
}
