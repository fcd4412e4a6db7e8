/* An island sleeps and wakes as one. */
#include "rigid.h"

/* What holds a body must bear its weight and its load to within this part. */
#define BALANCE 0.1

/* Of its surface, as far as its inertia tells where that is. */
static double speed_of(const body *own)
{
    const abut_state *state = own->state;
    const abut_mat3 *inertia = state->inertia ? &state->inertia[own->index] : NULL;
    const double radius = inertia ? sqrt((inertia->x.x + inertia->y.y + inertia->z.z) / state->mass[own->index]) : 0;
    return abut_length(body_velocity(own)) + radius * abut_length(body_spin(own));
}

void sleep_count(const solver *self)
{
    for (const body *own = self->bodies.at + 1; own < self->bodies.at + self->bodies.count; own++) {
        const bool quiet = own->moves && !own->driven && !own->state->loaded && !own->state->scripted &&
                           speed_of(own) < self->sleep_speed;
        self->quiet_time[own->id] = quiet ? self->quiet_time[own->id] + self->dt : 0;
    }
}

/* So it wakes when the support of any body is taken away. A constraint may bear any load. */
static bool is_supported(const event *at, const island *own)
{
    const solver *self = at->self;
    const size_t mark = abut_scratch_mark();
    abut_vec3 *sums = ABUT_SCRATCH_ZEROED(abut_vec3, own->body_count);
    double *loads = ABUT_SCRATCH_ZEROED(double, own->body_count);
    for (uint32_t k = 0; k < own->body_count; k++)
        self->place[own->bodies[k]] = k;
    for (const uint32_t *m = own->manifolds; m < own->manifolds + own->manifold_count; m++) {
        const manifold *each = &at->manifolds[*m];
        abut_vec3 force = abut_zero();
        for (uint32_t k = 0; k < each->count; k++)
            force = abut_add(force, each->contacts[k].history);
        for (uint32_t side = 0; side < 2; side++)
            if (self->bodies.at[each->body[side]].moves && !each->held[side]) {
                const uint32_t k = self->place[each->body[side]];
                sums[k] = abut_madd(sums[k], side ? 1 : -1, force);
                loads[k] += abut_length(force) / 2;
            }
    }
    bool balanced = true;
    for (uint32_t k = 0; k < own->body_count && balanced; k++) {
        const body *each = &self->bodies.at[own->bodies[k]];
        const abut_vec3 weight = abut_scale(self->mass[each->id], body_acceleration(self, each, 0));
        balanced = abut_square(weight) == 0 ||
                   (each->state->solver.constraints.count > 0 && abut_state_is_projected(each->state, each->index)) ||
                   abut_length(abut_add(sums[k], weight)) <= BALANCE * abut_max(abut_length(weight), loads[k]);
    }
    abut_scratch_release(mark);
    return balanced;
}

bool sleep_allowed(const event *at, const island *own)
{
    const solver *self = at->self;
    if (own->meets_obstacle || own->manifold_count == 0)
        return false;
    for (const uint32_t *b = own->bodies; b < own->bodies + own->body_count; b++)
        if (self->quiet_time[*b] < self->sleep_time || speed_of(&self->bodies.at[*b]) >= self->sleep_speed)
            return false;
    return is_supported(at, own);
}

void sleep_through(const span *work)
{
    for (const body *own = work->bodies; own < work->bodies + work->body_count; own++)
        for (size_t slot = own->index; own->moves && slot < abut_slots(own->state); slot += own->state->count)
            own->state->v[slot] = abut_zero();
    for (const manifold *own = work->manifolds; own < work->manifolds + work->manifold_count; own++)
        for (abut_contact *each = own->contacts; each < own->contacts + own->count; each++)
            each->force = abut_madd(each->force, work->length / work->self->dt, each->history);
}
