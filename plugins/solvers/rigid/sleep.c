/* Bodies that touch make an island, which sleeps or wakes as one. */
#include "rigid.h"

/* Marks, by their slots, the states that something other than multipliers and gravity may move. */
static const bool *find_driven(const abut_system *system)
{
    bool *driven = ABUT_SCRATCH_ZEROED(bool, system->slots + 1);
    for (size_t s = 0; s < system->roots.count + system->mapped.count; s++) {
        const abut_state *state =
            s < system->roots.count ? system->roots.at[s] : system->mapped.at[s - system->roots.count];
        driven[state->root->slot] |= state->forces.count > 0 || state->loaded || state->scripted;
    }
    for (const abut_tie *tie = system->ties.at; tie < system->ties.at + system->ties.count; tie++) {
        driven[tie->a.moves ? tie->a.anchor.state->root->slot : system->slots] = true;
        driven[tie->b.moves ? tie->b.anchor.state->root->slot : system->slots] = true;
    }
    for (const abut_spring *spring = system->springs.at; spring < system->springs.at + system->springs.count;
         spring++) {
        driven[spring->moves_a ? spring->bond->a.state->root->slot : system->slots] = true;
        driven[spring->moves_b ? spring->bond->b.state->root->slot : system->slots] = true;
    }
    return driven;
}

static double speed_of(const body *own)
{
    return abut_length(own->state->v[own->index]) + own->size * abut_length(body_spin(own));
}

/* A body that is wholly held joins no islands, and keeps those that it touches awake while it moves. */
static bool is_free(const body *own)
{
    const abut_state *state = own->state;
    return state && state->mass && !abut_state_is_locked(state, own->index);
}

void sleep_update(step *work)
{
    const solver *self = work->self;
    body *bodies = self->bodies.at;
    const bool *driven = find_driven(work->system);
    uint32_t *islands = abut_sets_make(self->bodies.count);
    bool *restless = ABUT_SCRATCH_ZEROED(bool, self->bodies.count),
         *touches = ABUT_SCRATCH_ZEROED(bool, self->bodies.count);
    for (size_t b = 1; b < self->bodies.count; b++) {
        const bool quiet = speed_of(&bodies[b]) < self->sleep_speed && !driven[bodies[b].state->slot];
        bodies[b].quiet_time = quiet ? bodies[b].quiet_time + work->whole : 0;
    }
    for (const manifold *m = work->manifolds; m < work->manifolds + work->manifold_count; m++) {
        if (is_free(&bodies[m->body[0]]) && is_free(&bodies[m->body[1]]))
            abut_sets_join(islands, m->body[0], m->body[1]);
        for (uint32_t side = 0; side < 2; side++) {
            const body *other = &bodies[m->body[1 - side]];
            touches[m->body[side]] = true;
            if (other->state && !is_free(other) && speed_of(other) > 0)
                bodies[m->body[side]].quiet_time = 0;
        }
    }
    for (uint32_t b = 1; b < self->bodies.count; b++)
        restless[abut_sets_find(islands, b)] |= bodies[b].quiet_time < self->sleep_time || !touches[b];
    for (uint32_t b = 1; b < self->bodies.count; b++) {
        abut_state *state = bodies[b].state;
        bodies[b].asleep = is_free(&bodies[b]) && !restless[abut_sets_find(islands, b)];
        for (size_t slot = bodies[b].index; bodies[b].asleep && slot < abut_slots(state); slot += state->count)
            state->v[slot] = abut_zero();
    }
}
