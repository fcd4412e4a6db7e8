/* Paths are bent by masses alone. So a heavy body that only impacts hold back drags a light, stiff one along, and
 * stretches it at no cost to itself. The energy that this makes is found here. */
#include "guard.h"

const abut_vec3 *strain_begin(guard *self)
{
    abut_vec3 *shifts = ABUT_SCRATCH(abut_vec3, self->movers.count);
    double energy = 0;
    for (size_t k = 0; k < self->movers.count; k++) {
        const mover *own = &self->movers.at[k];
        shifts[k] = own->by[PATH].linear;
        energy += weight_of(own) > 0 ? abut_square(own->by[VELOCITY].linear) / (2 * weight_of(own)) : 0;
    }
    self->most_energy = abut_max(self->most_energy, energy);
    return shifts;
}

/* By the stiffness that its integrator has last assembled. */
static double energy_stored(const guard *self, const party *own, const abut_vec3 *shifts)
{
    const abut_state *root = own->model->state->root;
    double energy = 0;
    for (size_t e = 0; e < root->solver.edges.count && !root->rigid; e++) {
        const size_t a = own->first_mover + root->solver.edges.at[e].a,
                     b = own->first_mover + root->solver.edges.at[e].b;
        const abut_vec3 stretch = abut_sub(abut_sub(self->movers.at[b].by[PATH].linear, shifts[b]),
                                           abut_sub(self->movers.at[a].by[PATH].linear, shifts[a]));
        energy += abut_dot(stretch, abut_apply(root->solver.stiffness.edge[e], stretch)) / 2;
    }
    return energy;
}

/* What is driven may do any work, so only free frames are to blame. */
void strain_check(guard *self, const abut_vec3 *shifts)
{
    bool *tried = ABUT_SCRATCH_ZEROED(bool, self->couples.count);
    for (const row *own = self->rows.at; own < self->rows.at + self->rows.count && !self->strained; own++) {
        const couple *of = &self->couples.at[own->at.couple];
        for (const term *at = self->terms.at + own->first; at < self->terms.at + own->first + own->count; at++) {
            if (at->attitude == ABUT_NONE || tried[own->at.couple])
                continue;
            tried[own->at.couple] = true;
            const party *frame = at->side ? of->b : of->a, *soft = at->side ? of->a : of->b;
            self->strained = energy_stored(self, soft, shifts) > self->most_energy;
            if (self->strained)
                abut_error(soft->model->component, NULL,
                           "in step %llu, keeping it clear of %s has stretched it by more energy than the scene had; "
                           "lower dt, so that their contact carries the load",
                           (unsigned long long)abut_scene_stats(self->scene)->steps,
                           abut_path(frame->model->component));
        }
    }
}
