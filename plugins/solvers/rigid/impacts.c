/* Impacts, by Newton's rule. They are solved in waves, each of the contacts that are closing, so that a blow travels
 * through a row of bodies. Contacts that never bounce take part in every wave. */
#include "rigid.h"

#include <string.h>

/* What still closes after the last wave is stopped by the sub-steps. A wave starts from no impulse, so it takes more
 * passes than they do. */
enum { MOST_WAVES = 32, PASSES = 8 };

/* An impact is seen early or late, by its gap, so both speeds are moved to the instant of touching. What gravity gives
 * in two steps is no impact. */
double parting_speed(const step *work, const manifold *own, const abut_contact *contact)
{
    const body *a = &work->self->bodies.at[own->body[0]], *b = &work->self->bodies.at[own->body[1]];
    const double closing =
        abut_dot(abut_sub(body_velocity_at(a, contact->on_a), body_velocity_at(b, contact->on_b)), contact->normal);
    const abut_vec3 gravity = abut_scene_root(work->self->scene)->gravity;
    const double pull = (side_moves(work, own, 0) - side_moves(work, own, 1)) * abut_dot(gravity, contact->normal);
    const double e = own->touch->restitution, h = work->whole, gap = contact->gap - own->touch->distance;
    if (e == 0 || closing <= 2 * h * abut_length(gravity) || (closing + pull * h) * h <= gap)
        return -abut_max(gap, 0) / h;
    return sqrt(abut_max(0, e * e * (closing * closing + 2 * pull * gap) - 2 * pull * gap));
}

static bool bounces(const step *work, const manifold *own)
{
    bool any = false;
    for (uint32_t k = 0; k < own->count && (side_moves(work, own, 0) || side_moves(work, own, 1)); k++)
        any |= parting_speed(work, own, &own->contacts[k]) > 0;
    return any;
}

/* Gives the wave its manifolds, and returns whether any of them bounces. */
static bool gather_wave(const step *work, const bool *struck, step *wave)
{
    bool any = false;
    wave->manifolds = ABUT_SCRATCH(manifold, work->manifold_count);
    wave->manifold_count = 0;
    for (const manifold *own = work->manifolds; own < work->manifolds + work->manifold_count; own++) {
        const bool dead = own->touch->restitution == 0;
        if (dead || ((struck[own->body[0]] || struck[own->body[1]]) && bounces(work, own))) {
            wave->manifolds[wave->manifold_count++] = *own;
            any |= !dead;
        }
    }
    return any;
}

static void take_velocities(const step *work, bool *struck)
{
    struck[0] = false;
    for (size_t b = 1; b < work->self->bodies.count; b++) {
        const body *own = &work->self->bodies.at[b];
        abut_vec3 *v = &own->state->v[own->index];
        const float8 change = work->velocity[b] - float8_of(*v, body_spin(own));
        const abut_vec3 linear = float8_vec(change, 0), angular = float8_vec(change, 1);
        struck[b] = abut_square(linear) + abut_square(angular) > 0;
        *v = abut_add(*v, linear);
        if (own->state->rigid)
            v[own->state->count] = abut_add(v[own->state->count], angular);
        work->velocity[b] = float8_of(*v, body_spin(own));
    }
}

void impacts_run(const step *work)
{
    bool *struck = ABUT_SCRATCH(bool, work->self->bodies.count), going = true;
    memset(struck, true, work->self->bodies.count);
    for (uint32_t count = 0; count < MOST_WAVES && going; count++) {
        const size_t mark = abut_scratch_mark();
        step wave = *work;
        going = gather_wave(work, struck, &wave);
        if (going) {
            colour_manifolds(&wave);
            packs_fill(&wave, true);
            for (int32_t k = PASSES * work->self->iterations; k-- > 0;)
                sweep(&wave, IMPACT, k == 0);
            packs_store(&wave, true);
            take_velocities(work, struck);
        }
        abut_scratch_release(mark);
    }
}
