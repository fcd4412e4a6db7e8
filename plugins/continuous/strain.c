/* Detects the elastic energy that bending paths adds. Bending considers masses alone, so a heavy body that only impacts
 * hold back drags a light, stiff one along, and stretches it at no cost to itself. */
#include "ccd.h"

const abut_vec3 *strain_begin(ccd *self)
{
    abut_vec3 *shifts = ABUT_SCRATCH(abut_vec3, self->bodies.count);
    double energy = 0;
    for (size_t k = 0; k < self->active.count; k++) {
        const ccd_body *body = active_body(self, k);
        shifts[self->active.at[k]] = body->by[PATH].linear;
        energy += inv_mass_of(body) > 0 ? abut_square(body->by[VELOCITY].linear) / (2 * inv_mass_of(body)) : 0;
    }
    self->max_energy = abut_max(self->max_energy, energy);
    return shifts;
}

/* The elastic energy that bending has put into a soft body, by the stiffness that its integrator last assembled. */
static double energy_stored(const ccd *self, const collider *col, const abut_vec3 *shifts)
{
    const abut_state *root = col->model->state->root;
    double energy = 0;
    for (size_t e = 0; e < root->solver.edges.count && !root->rigid && !root->still; e++) {
        const size_t a = col->first_body + root->solver.edges.at[e].a, b = col->first_body + root->solver.edges.at[e].b;
        const abut_vec3 stretch = abut_sub(abut_sub(self->bodies.at[b].by[PATH].linear, shifts[b]),
                                           abut_sub(self->bodies.at[a].by[PATH].linear, shifts[a]));
        energy += abut_dot(stretch, abut_apply(root->solver.stiffness.edge[e], stretch)) / 2;
    }
    return energy;
}

/* A driven body may do any amount of work, so only impacts with free frames are checked. */
void strain_check(ccd *self, const abut_vec3 *shifts)
{
    bool *tried = ABUT_SCRATCH_ZEROED(bool, self->pairs.count);
    for (const impact_row *row = self->rows.at; row < self->rows.at + self->rows.count && !self->strained; row++) {
        const model_pair *pair = &self->pairs.at[row->at.pair];
        for (const term *at = self->terms.at + row->first; at < self->terms.at + row->first + row->count; at++) {
            if (at->attitude == ABUT_NONE || tried[row->at.pair])
                continue;
            tried[row->at.pair] = true;
            const collider *frame = at->side ? pair->b : pair->a, *soft = at->side ? pair->a : pair->b;
            self->strained = energy_stored(self, soft, shifts) > self->max_energy;
            if (self->strained)
                abut_error(soft->model->component, NULL,
                           "in step %llu, keeping it clear of %s has stretched it by more energy than the scene had; "
                           "lower dt, so that their contact carries the load",
                           (unsigned long long)abut_scene_stats(self->scene)->steps,
                           abut_path(frame->model->component));
        }
    }
}
