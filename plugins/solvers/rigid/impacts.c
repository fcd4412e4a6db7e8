/* Impacts, by Newton's rule. They are solved in waves, each of the contacts that are closing, so that a blow travels
 * through a row of bodies. Contacts that never bounce take part in every wave. */
#include "rigid.h"

#include <string.h>

/* What still closes after the last wave is stopped by the sub-steps. */
enum { MOST_WAVES = 32 };

/* An impact is seen early or late, by its gap, so both speeds are moved to the instant of touching. What gravity gives
 * in two steps is no impact. */
double parting_speed(const span *work, const manifold *own, const abut_contact *contact)
{
    const double e = (double)own->restitution, h = work->length, gap = contact->gap - (double)own->distance;
    if (e == 0)
        return -abut_max(gap, 0) / h;
    const kinematics a = body_motion(&work->bodies[own->body[0]]), b = body_motion(&work->bodies[own->body[1]]);
    const abut_vec3 gravity = abut_scene_root(work->self->scene)->gravity;
    const double closing = closing_speed(&a, &b, contact),
                 pull = (side_moves(work, own, 0) - side_moves(work, own, 1)) * abut_dot(gravity, contact->normal);
    if (closing <= 2 * work->self->dt * abut_length(gravity) || (closing + pull * h) * h <= gap)
        return -abut_max(gap, 0) / h;
    return sqrt(abut_max(0, e * e * (closing * closing + 2 * pull * gap) - 2 * pull * gap));
}

static bool bounces(const span *work, const manifold *own)
{
    bool any = false;
    for (uint32_t k = 0; k < own->count && (side_moves(work, own, 0) || side_moves(work, own, 1)); k++)
        any |= parting_speed(work, own, &own->contacts[k]) > 0;
    return any;
}

/* Gives the wave its manifolds, and returns whether any of them bounces. */
static bool gather_wave(const span *work, const bool *struck, span *wave)
{
    bool any = false;
    wave->manifolds = ABUT_SCRATCH(manifold, work->manifold_count);
    wave->manifold_count = 0;
    for (const manifold *own = work->manifolds; own < work->manifolds + work->manifold_count; own++) {
        const bool dead = own->restitution == 0;
        if (dead || ((struck[own->body[0]] || struck[own->body[1]]) && bounces(work, own))) {
            wave->manifolds[wave->manifold_count++] = *own;
            any |= !dead;
        }
    }
    return any;
}

/* Marks the bodies whose motion it changes. */
static void run_wave(const span *wave, const span_method *by, bool *struck)
{
    kinematics *before = ABUT_SCRATCH(kinematics, wave->body_count);
    for (size_t b = 0; b < wave->body_count; b++)
        before[b] = body_motion(&wave->bodies[b]);
    by->impact(wave);
    for (size_t b = 0; b < wave->body_count; b++) {
        const kinematics after = body_motion(&wave->bodies[b]);
        struck[b] = abut_square(abut_sub(after.v, before[b].v)) + abut_square(abut_sub(after.spin, before[b].spin)) > 0;
    }
}

void impacts_run(const span *work, const span_method *by)
{
    bool going = false;
    for (size_t m = 0; m < work->manifold_count && !going; m++)
        going = work->manifolds[m].restitution > 0;
    if (!going)
        return;
    bool *struck = memset(ABUT_SCRATCH(bool, work->body_count), true, work->body_count);
    for (uint32_t count = 0; count < MOST_WAVES && going; count++) {
        const size_t mark = abut_scratch_mark();
        span wave = *work;
        going = gather_wave(work, struck, &wave);
        if (going)
            run_wave(&wave, by, struck);
        abut_scratch_release(mark);
    }
}
