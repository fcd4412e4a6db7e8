/* Removes the energy that bending paths adds. Bending moves a body without changing its momentum, so one that is held
 * back keeps the speed of a fall that it has not made. If that happens in every step, as to a toppling rod, it gains
 * energy without end. So where bending has added more than the impacts took, the bodies lose the difference. */
#include "ccd.h"

/* An island of bodies joined by impacts. Energies are in J. */
typedef struct island {
    double before, after; /* kinetic, before and after the impulses */
    double lift;          /* what bending has added to their potential energy */
    bool is_driven;       /* it has something that may do work on it: a moving obstacle, or a soft body */
} island;

static double kinetic_energy(const ccd_body *body, motion velocity)
{
    const abut_vec3 spin = velocity.angular;
    return (abut_square(velocity.linear) / inv_mass_of(body) +
            abut_dot(spin, abut_apply(abut_state_inertia(body->root, body->index), spin))) /
           2;
}

static bool is_free_frame(const ccd_body *body)
{
    return body->root->rigid && inv_mass_of(body) > 0;
}

/* Returns disjoint sets of the active bodies, in scratch memory. Static bodies join nothing. */
static uint32_t *join_bodies(const ccd *self)
{
    uint32_t *sets = paths_sets(self);
    for (const impact_row *row = self->rows.at; row < self->rows.at + self->rows.count; row++) {
        uint32_t first = ABUT_NONE;
        for (const term *at = self->terms.at + row->first; at < self->terms.at + row->first + row->count; at++) {
            if (is_at_rest(&self->bodies.at[at->body]))
                continue;
            first = first == ABUT_NONE ? at->body : first;
            abut_sets_join(sets, first, at->body);
        }
    }
    return sets;
}

const motion *energy_begin(const ccd *self)
{
    motion *velocities = ABUT_SCRATCH(motion, self->active.count);
    for (size_t k = 0; k < self->active.count; k++)
        velocities[k] = active_body(self, k)->by[VELOCITY];
    return velocities;
}

void energy_limit(ccd *self, const motion *velocities)
{
    const abut_vec3 gravity = abut_scene_root(self->scene)->gravity;
    const size_t mark = abut_scratch_mark();
    uint32_t *sets = join_bodies(self);
    island *islands = ABUT_SCRATCH(island, self->bodies.count);
    for (size_t k = 0; k < self->active.count; k++)
        islands[self->active.at[k]] = (island){0};
    for (size_t k = 0; k < self->active.count; k++) {
        const ccd_body *body = active_body(self, k);
        island *in = &islands[abut_sets_find(sets, self->active.at[k])];
        in->is_driven |= !is_free_frame(body);
        if (!is_free_frame(body))
            continue;
        in->before += kinetic_energy(body, velocities[k]);
        in->after += kinetic_energy(body, body->by[VELOCITY]);
        in->lift -= abut_dot(gravity, abut_sub(body->root->x[body->index], body->x1)) / inv_mass_of(body);
    }
    for (size_t k = 0; k < self->active.count; k++) {
        const island *in = &islands[abut_sets_find(sets, self->active.at[k])];
        const double excess = abut_min(in->lift, in->after + in->lift - in->before);
        if (in->is_driven || !(excess > 0 && in->after > 0))
            continue;
        motion *velocity = &active_body(self, k)->by[VELOCITY];
        const double kept = sqrt(abut_max(0, 1 - excess / in->after));
        *velocity = (motion){abut_scale(kept, velocity->linear), abut_scale(kept, velocity->angular)};
    }
    abut_scratch_release(mark);
}
