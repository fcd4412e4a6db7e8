/* Bending a path moves a body without its momentum. A body that is held back keeps the speed that gravity gave it for a
 * fall which it has not made. One that is held in every step, as a toppling rod is, would gain energy without end. So
 * where the impacts have taken away less than the bending has added, the bodies are slowed by the rest. */
#include "guard.h"

/* Bodies that impacts join. Energies are in J. */
typedef struct cluster {
    double before, after; /* kinetic, on either side of the impulses */
    double lift;          /* what bending has added to their potential energy */
    bool is_driven;       /* something that may do work on them is among them: a moving obstacle, or a soft body */
} cluster;

static double kinetic_energy(const mover *own, motion velocity)
{
    const abut_vec3 spin = velocity.angular;
    return (abut_square(velocity.linear) / weight_of(own) +
            abut_dot(spin, abut_apply(abut_state_inertia(own->root, own->index), spin))) /
           2;
}

static bool is_free_frame(const mover *own)
{
    return own->root->rigid && weight_of(own) > 0;
}

static bool is_still(const mover *own)
{
    return weight_of(own) == 0 && abut_square(own->by[PATH].linear) + abut_square(own->by[PATH].angular) == 0;
}

/* Returns disjoint sets of the movers, in scratch memory. What is still joins nothing. */
static uint32_t *join_movers(const guard *self)
{
    uint32_t *sets = abut_sets_make(self->movers.count);
    for (const row *own = self->rows.at; own < self->rows.at + self->rows.count; own++) {
        uint32_t first = ABUT_NONE;
        for (const term *at = self->terms.at + own->first; at < self->terms.at + own->first + own->count; at++) {
            if (is_still(&self->movers.at[at->mover]))
                continue;
            first = first == ABUT_NONE ? at->mover : first;
            abut_sets_join(sets, first, at->mover);
        }
    }
    return sets;
}

const motion *energy_begin(const guard *self)
{
    motion *velocities = ABUT_SCRATCH(motion, self->movers.count);
    for (size_t k = 0; k < self->movers.count; k++)
        velocities[k] = self->movers.at[k].by[VELOCITY];
    return velocities;
}

void energy_limit(guard *self, const motion *velocities)
{
    const abut_vec3 gravity = abut_scene_root(self->scene)->gravity;
    const size_t mark = abut_scratch_mark();
    uint32_t *sets = join_movers(self);
    cluster *clusters = ABUT_SCRATCH_ZEROED(cluster, self->movers.count);
    for (uint32_t k = 0; k < self->movers.count; k++) {
        const mover *own = &self->movers.at[k];
        cluster *in = &clusters[abut_sets_find(sets, k)];
        in->is_driven |= !is_free_frame(own);
        if (!is_free_frame(own))
            continue;
        in->before += kinetic_energy(own, velocities[k]);
        in->after += kinetic_energy(own, own->by[VELOCITY]);
        in->lift -= abut_dot(gravity, abut_sub(own->root->x[own->index], own->x1)) / weight_of(own);
    }
    for (uint32_t k = 0; k < self->movers.count; k++) {
        const cluster *in = &clusters[abut_sets_find(sets, k)];
        const double excess = abut_min(in->lift, in->after + in->lift - in->before);
        if (in->is_driven || !(excess > 0 && in->after > 0))
            continue;
        motion *velocity = &self->movers.at[k].by[VELOCITY];
        const double kept = sqrt(abut_max(0, 1 - excess / in->after));
        *velocity = (motion){abut_scale(kept, velocity->linear), abut_scale(kept, velocity->angular)};
    }
    abut_scratch_release(mark);
}
