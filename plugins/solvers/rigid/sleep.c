/* Bodies that touch make an island, which sleeps or wakes as one. */
#include "rigid.h"

/* Whether something other than contacts and gravity may move the body. */
static bool is_driven(const step *work, const body *own)
{
    const abut_state *state = own->state;
    return state->forces.count > 0 || state->loaded || state->scripted || work->system->ties.count > 0 ||
           work->system->springs.count > 0 || (state->drives && work->self->has_forces);
}

static double speed_of(const body *own)
{
    return abut_length(own->state->v[own->index]) + own->size * abut_length(body_spin(own));
}

/* A held body joins no islands, and keeps those that it touches awake while it moves. */
static bool is_free(const body *own)
{
    const abut_state *state = own->state;
    return state && state->mass && !(state->hold_of && state->hold_of[own->index] != ABUT_NONE);
}

void sleep_update(step *work)
{
    const solver *self = work->self;
    body *bodies = self->bodies.at;
    uint32_t *islands = abut_sets_make(self->bodies.count);
    bool *restless = ABUT_SCRATCH_ZEROED(bool, self->bodies.count),
         *touches = ABUT_SCRATCH_ZEROED(bool, self->bodies.count);
    for (size_t b = 1; b < self->bodies.count; b++) {
        const bool quiet = speed_of(&bodies[b]) < self->sleep_speed && !is_driven(work, &bodies[b]);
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
