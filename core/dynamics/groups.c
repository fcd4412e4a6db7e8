/* Systems, and the collision groups that they form in each step. */
#include "dynamics/mechanics.h"

/* With fewer blocks per task, moving the vectors between cores costs more than a parallel product gains. */
enum { TASK_BLOCKS = 4096 };

bool mechanics_is_obstacle(const abut_state *root)
{
    bool still = !root->scripted && root->solver.constraints.count == 0 &&
                 !(root->solver.home && (root->solver.dynamic || root->solver.correction));
    for (size_t slot = 0; slot < abut_slots(root) && still && root->solver.home; slot++)
        still = abut_square(root->v[slot]) == 0;
    return still;
}

bool abut_state_is_on_time(const abut_state *root)
{
    const abut_component *loop = root->component->scene->loop;
    return (root->solver.home && abut_is_newton_euler(root->solver.home->integrator)) ||
           (loop && ((const abut_loop *)loop->type->functions)->on_time);
}

abut_system *mechanics_home(const abut_node *node)
{
    return node_record_of(node)->home;
}

static void number_slots(abut_system *group)
{
    size_t blocks = 0;
    group->slots = 0;
    for (size_t i = 0; i < group->roots.count; i++) {
        abut_state *state = group->roots.at[i];
        state->solver.system = group;
        state->solver.slot = group->slots;
        group->slots += abut_slots(state);
        blocks += abut_slots(state) + 2 * state->solver.edges.count;
    }
    group->grain = abut_grain(group->slots, blocks, TASK_BLOCKS);
}

static void index_state(mechanics *all, abut_state *state)
{
    const abut_state *root = state->root;
    abut_system *home = root->solver.home;
    const bool mapped = abut_is_mapped(state);
    if (!mapped) {
        ABUT_PUSH(all->roots, state);
        state->solver.scene_slot = all->slots;
        all->slots += abut_slots(state);
    }
    if (home) {
        abut_states *list = mapped ? &home->mapped : &home->roots;
        ABUT_PUSH(*list, state);
    } else {
        ABUT_PUSH(all->outside, state);
    }
    if (home || root->solver.constraints.count > 0 || root->scripted) {
        abut_states *list = mapped ? &all->following : &all->moving;
        ABUT_PUSH(*list, state);
        /* The work of a step on this state, in slots and blocks. */
        *(mapped ? &all->following_work : &all->moving_work) += 4 + abut_slots(state) * state->mapping.max_terms;
    }
    for (size_t k = 0; k < state->solver.forces.count; k++)
        if (((const abut_force *)state->solver.forces.at[k]->type->functions)->begin_step)
            ABUT_PUSH(all->preparing_forces, state->solver.forces.at[k]);
    abut_component *mapping = state->mapping.source ? state->mapping.source->component : NULL;
    if (mapping && ((const abut_mapping_functions *)mapping->type->functions)->update)
        ABUT_PUSH(all->changing_mappings, mapping);
}

void mechanics_index(mechanics *all)
{
    all->roots.count = all->moving.count = all->following.count = all->outside.count = all->groups.count = 0;
    all->preparing_forces.count = all->changing_mappings.count = 0;
    all->slots = all->moving_work = all->following_work = 0;
    for (size_t i = 0; i < all->systems.count; i++) {
        abut_system *system = all->systems.at[i];
        system->index = (uint32_t)i;
        system->roots.count = system->mapped.count = system->penalties.count = system->springs.count = 0;
    }
    for (size_t i = 0; i < all->states.count; i++)
        index_state(all, all->states.at[i]);
    for (size_t i = 0; i < all->systems.count; i++) {
        number_slots(all->systems.at[i]);
        if (all->systems.at[i]->slots > 0)
            ABUT_PUSH(all->groups, all->systems.at[i]);
    }
}

static abut_system *start_merged(mechanics *all, const abut_group *choice)
{
    if (all->merged == all->spare.count)
        ABUT_PUSH(all->spare, ABUT_NEW(abut_system, 1));
    abut_system *group = all->spare.at[all->merged++];
    group->index = choice->leader;
    group->integrator = choice->integrator;
    group->linear_solver = choice->linear_solver;
    group->roots.count = group->mapped.count = group->penalties.count = group->springs.count = 0;
    group->fresh = true;
    return group;
}

static void append(abut_states *to, const abut_states *from)
{
    for (size_t i = 0; i < from->count; i++)
        ABUT_PUSH(*to, from->at[i]);
}

void mechanics_regroup(mechanics *all, const abut_group *groups)
{
    const size_t count = all->systems.count;
    bool *followed = ABUT_SCRATCH_ZEROED(bool, count);
    abut_system **group_of = ABUT_SCRATCH(abut_system *, count);
    for (size_t i = 0; i < count; i++)
        followed[groups[i].leader] |= groups[i].leader != i;

    all->groups.count = all->merged = 0;
    for (size_t i = 0; i < count; i++) {
        abut_system *system = all->systems.at[i];
        if (groups[i].leader == i) {
            group_of[i] = followed[i] ? start_merged(all, &groups[i]) : system;
            if (system->slots > 0)
                ABUT_PUSH(all->groups, group_of[i]);
        }
        abut_system *group = group_of[groups[i].leader];
        if (group != system) {
            append(&group->roots, &system->roots);
            append(&group->mapped, &system->mapped);
        }
    }
    for (size_t i = 0; i < all->groups.count; i++)
        number_slots(all->groups.at[i]);
}

abut_system *mechanics_group_of(const abut_system *system)
{
    return system && system->roots.count > 0 ? system->roots.at[0]->solver.system : NULL;
}
