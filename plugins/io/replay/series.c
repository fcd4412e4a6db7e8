/* The time series for the plots. Every step is sampled until the list is full; then every second sample is dropped. */
#include "replay.h"

enum { MAX_SAMPLES = 2048 };

static void add_energy(abut_state *state, double *kinetic, double *potential)
{
    const size_t mark = abut_scratch_mark();
    const abut_vec3 *v = velocities_of(state);
    for (size_t i = 0; i < state->count; i++) {
        if (abut_state_is_absent(state, i))
            continue;
        *kinetic += state->mass[i] * abut_square(v[i]) / 2;
        *potential -= state->mass[i] * abut_dot(state->component->node->gravity, state->x[i]);
        if (state->rigid) {
            const abut_vec3 spin = state->v[state->count + i];
            *kinetic += abut_dot(spin, abut_apply(abut_state_inertia(state, i), spin)) / 2;
        }
    }
    for (size_t e = 0; e < state->solver.edges.count && state->solver.coupled_mass && !state->rigid; e++) {
        const abut_edge *edge = &state->solver.edges.at[e];
        *kinetic -= edge->mass * abut_square(abut_sub(v[edge->a], v[edge->b])) / 2;
    }
    abut_scratch_release(mark);
}

void series_take(replay *self, bool last)
{
    const abut_stats *now = abut_scene_stats(self->scene);
    const bool taken = self->samples.count > 0 && self->samples.at[self->samples.count - 1].at[0] == (double)now->steps;
    if (taken || (now->steps < self->next_sample && !last))
        return;
    size_t count = 0;
    abut_state *const *states = abut_scene_states(self->scene, &count);
    double kinetic = 0, potential = 0;
    for (size_t s = 0; s < count; s++)
        if (states[s]->solver.lagging) {
            self->lags = true;
            return;
        }
    for (size_t s = 0; s < count; s++)
        if (states[s]->mass && states[s]->root->solver.home)
            add_energy(states[s], &kinetic, &potential);
    ABUT_PUSH(self->samples,
              (sample){{(double)now->steps, abut_scene_time(self->scene), kinetic, potential, (double)now->contacts,
                        now->broad_seconds, now->narrow_seconds, now->response_seconds, now->solve_seconds}});
    if (self->samples.count > MAX_SAMPLES && !last) {
        self->samples.count = MAX_SAMPLES / 2 + 1;
        for (size_t k = 0; k < self->samples.count; k++)
            self->samples.at[k] = self->samples.at[2 * k];
        do
            self->sample_every *= 2;
        while (self->sample_every * MAX_SAMPLES <= now->steps);
    }
    self->next_sample = (now->steps / self->sample_every + 1) * self->sample_every;
}

void put_series(replay *self)
{
    put_count(&self->packet, self->samples.count);
    for (size_t column = 0; column < SAMPLE_WIDTH; column++)
        for (size_t k = 0; k < self->samples.count; k++)
            put_real(&self->packet, self->samples.at[k].at[column]);
}
