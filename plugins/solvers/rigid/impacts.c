/* Impacts, by Newton's rule. They are solved in waves, each of the contacts that are closing, so that a blow travels
 * through a row of bodies. Contacts that never bounce take part in every wave. */
#include "rigid.h"

#include <string.h>

/* What still closes after the last wave is stopped by the sub-steps. */
enum { MAX_WAVES = 32 };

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

/* What a wave starts from. */
typedef struct outset {
    kinematics *motions;
    abut_vec3 (*forces)[MAX_POINTS]; /* for each manifold */
} outset;

/* In W: some forces times the relative velocities at their contacts, before a wave and after it. */
typedef struct powers {
    double before, after;
} powers;

static void add_powers(const span *wave, const outset *from, size_t m, powers *sum)
{
    const manifold *own = &wave->manifolds[m];
    for (uint32_t side = 0; side < 2; side++) {
        const kinematics after = body_motion(&wave->bodies[own->body[side]]);
        for (uint32_t k = 0; k < own->count; k++) {
            const abut_vec3 force = abut_scale(side ? 1 : -1, abut_sub(own->contacts[k].force, from->forces[m][k])),
                            at = side ? own->contacts[k].on_b : own->contacts[k].on_a;
            sum->before += abut_dot(force, velocity_at(&from->motions[own->body[side]], at));
            sum->after += abut_dot(force, velocity_at(&after, at));
        }
    }
}

/* The greatest part of their impulses that makes no energy. They work at the mean of the two velocities. */
static double harmless_part(powers own)
{
    return own.before + own.after > 0 ? abut_max(0, -2 * own.before) / (fabs(own.after - own.before) + 1e-290) : 1;
}

/* With friction, Newton's rule can make energy when a slender body strikes at a slant. Then all impulses among the
 * bodies that the wave connects are lowered alike. */
static void limit_energy(const span *wave, const outset *from)
{
    uint32_t *sets = abut_sets_make(wave->body_count), *set_of = ABUT_SCRATCH(uint32_t, wave->manifold_count);
    for (const manifold *own = wave->manifolds; own < wave->manifolds + wave->manifold_count; own++)
        if (side_moves(wave, own, 0) && side_moves(wave, own, 1))
            abut_sets_join(sets, own->body[0], own->body[1]);
    powers *sums = ABUT_SCRATCH_ZEROED(powers, wave->body_count);
    for (size_t m = 0; m < wave->manifold_count; m++) {
        set_of[m] = abut_sets_find(sets, wave->manifolds[m].body[!side_moves(wave, &wave->manifolds[m], 0)]);
        add_powers(wave, from, m, &sums[set_of[m]]);
    }
    for (size_t m = 0; m < wave->manifold_count; m++) {
        const double part = harmless_part(sums[set_of[m]]);
        abut_contact *contacts = wave->manifolds[m].contacts;
        for (uint32_t k = 0; k < wave->manifolds[m].count && part < 1; k++)
            contacts[k].force = abut_lerp(from->forces[m][k], contacts[k].force, part);
    }
    for (uint32_t b = 0; b < wave->body_count; b++) {
        const body *own = &wave->bodies[b];
        const double part = harmless_part(sums[abut_sets_find(sets, b)]);
        if (own->moves && part < 1)
            body_set_velocities(own, abut_lerp(from->motions[b].v, body_velocity(own), part),
                                abut_lerp(from->motions[b].spin, body_spin(own), part));
    }
}

/* Marks the bodies whose motion it changes. */
static void run_wave(const span *wave, const span_method *by, bool *struck)
{
    const outset from = {ABUT_SCRATCH(kinematics, wave->body_count),
                         (void *)ABUT_SCRATCH(abut_vec3, MAX_POINTS * wave->manifold_count)};
    for (size_t b = 0; b < wave->body_count; b++)
        from.motions[b] = body_motion(&wave->bodies[b]);
    for (size_t m = 0; m < wave->manifold_count; m++)
        for (uint32_t k = 0; k < wave->manifolds[m].count; k++)
            from.forces[m][k] = wave->manifolds[m].contacts[k].force;
    by->impact(wave);
    limit_energy(wave, &from);
    for (size_t b = 0; b < wave->body_count; b++) {
        const kinematics *before = &from.motions[b], after = body_motion(&wave->bodies[b]);
        struck[b] = abut_square(abut_sub(after.v, before->v)) + abut_square(abut_sub(after.spin, before->spin)) > 0;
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
    for (uint32_t count = 0; count < MAX_WAVES && going; count++) {
        const size_t mark = abut_scratch_mark();
        span wave = *work;
        going = gather_wave(work, struck, &wave);
        if (going)
            run_wave(&wave, by, struck);
        abut_scratch_release(mark);
    }
}
