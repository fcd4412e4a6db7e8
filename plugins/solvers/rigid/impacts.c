/* Impacts, by Newton's law of restitution. They are solved in waves, each of the contacts that are closing, so that an
 * impulse travels through a row of bodies. Contacts without restitution take part in every wave. */
#include "rigid.h"

/* What still closes after the last wave is stopped by the sub-steps. */
enum { MAX_WAVES = 32 };

/* An impact is detected early or late by its gap, so both speeds are extrapolated to the time of impact. A speed that
 * gravity gives in two steps does not bounce. */
double separating_speed(const span *sp, const manifold *mf, const abut_contact *contact)
{
    const double e = (double)mf->restitution, h = sp->length, gap = contact->gap - (double)mf->distance;
    if (e == 0)
        return -abut_max(gap, 0) / h;
    const kinematics a = body_motion(&sp->bodies[mf->body[0]]), b = body_motion(&sp->bodies[mf->body[1]]);
    const abut_vec3 gravity = sp->self->gravity;
    const double closing = closing_speed(&a, &b, contact),
                 pull = (side_moves(sp, mf, 0) - side_moves(sp, mf, 1)) * abut_dot(gravity, contact->normal);
    if (closing <= 2 * sp->self->dt * abut_length(gravity) || (closing + pull * h) * h <= gap)
        return -abut_max(gap, 0) / h;
    return sqrt(abut_max(0, e * e * (closing * closing + 2 * pull * gap) - 2 * pull * gap));
}

static bool bounces(const span *sp, const manifold *mf)
{
    bool any = false;
    for (uint32_t k = 0; k < mf->count && (side_moves(sp, mf, 0) || side_moves(sp, mf, 1)); k++)
        any |= separating_speed(sp, mf, &mf->contacts[k]) > 0;
    return any;
}

/* Gives the wave its manifolds, and returns whether any of them bounces. */
static bool gather_wave(const span *sp, const bool *struck, span *wave)
{
    bool any = false;
    wave->manifolds = ABUT_SCRATCH(manifold, sp->manifold_count);
    wave->manifold_count = 0;
    for (const manifold *mf = sp->manifolds; mf < sp->manifolds + sp->manifold_count; mf++) {
        const bool inelastic = mf->restitution == 0;
        if (inelastic || ((struck[mf->body[0]] || struck[mf->body[1]]) && bounces(sp, mf))) {
            wave->manifolds[wave->manifold_count++] = *mf;
            any |= !inelastic;
        }
    }
    return any;
}

/* The velocities and contact forces before a wave. */
typedef struct snapshot {
    kinematics *motions;
    abut_vec3 (*forces)[MAX_POINTS]; /* for each manifold */
} snapshot;

/* The power of a wave's contact forces, in W, at the relative velocities before it and after it. */
typedef struct powers {
    double before, after;
} powers;

static void add_powers(const span *wave, const snapshot *from, size_t m, powers *sum)
{
    const manifold *mf = &wave->manifolds[m];
    for (uint32_t side = 0; side < 2; side++) {
        const kinematics after = body_motion(&wave->bodies[mf->body[side]]);
        for (uint32_t k = 0; k < mf->count; k++) {
            const abut_vec3 force = abut_scale(side ? 1 : -1, abut_sub(mf->contacts[k].force, from->forces[m][k])),
                            at = side ? mf->contacts[k].on_b : mf->contacts[k].on_a;
            const double driven = side ? abut_dot(force, manifold_slip(mf)) : 0;
            sum->before += abut_dot(force, velocity_at(&from->motions[mf->body[side]], at)) + driven;
            sum->after += abut_dot(force, velocity_at(&after, at)) + driven;
        }
    }
}

/* The greatest fraction of the impulses that adds no energy. They do work at the mean of the two velocities. */
static double energy_scale(powers power)
{
    return power.before + power.after > 0 ? abut_max(0, -2 * power.before) / (fabs(power.after - power.before) + 1e-290)
                                          : 1;
}

/* With friction, restitution can add energy when a slender body strikes at a slant. Then all impulses among the bodies
 * that the wave connects are scaled down alike. */
static void limit_energy(const span *wave, const snapshot *from)
{
    uint32_t *sets = abut_sets_make(wave->body_count), *set_of = ABUT_SCRATCH(uint32_t, wave->manifold_count);
    for (const manifold *mf = wave->manifolds; mf < wave->manifolds + wave->manifold_count; mf++)
        if (side_moves(wave, mf, 0) && side_moves(wave, mf, 1))
            abut_sets_join(sets, mf->body[0], mf->body[1]);
    for (size_t j = 0; j < wave->joint_count; j++) { /* joints do no work, but pass the impulses on */
        const joint *jt = &wave->joints[j];
        for (uint32_t a = 0; a < jt->body_count; a++)
            for (uint32_t b = 0; b < a; b++)
                if (wave->bodies[jt->body[a]].moves && wave->bodies[jt->body[b]].moves)
                    abut_sets_join(sets, jt->body[a], jt->body[b]);
    }
    powers *sums = ABUT_SCRATCH_ZEROED(powers, wave->body_count);
    for (size_t m = 0; m < wave->manifold_count; m++) {
        set_of[m] = abut_sets_find(sets, wave->manifolds[m].body[!side_moves(wave, &wave->manifolds[m], 0)]);
        add_powers(wave, from, m, &sums[set_of[m]]);
    }
    for (size_t m = 0; m < wave->manifold_count; m++) {
        const double scale = energy_scale(sums[set_of[m]]);
        abut_contact *contacts = wave->manifolds[m].contacts;
        for (uint32_t k = 0; k < wave->manifolds[m].count && scale < 1; k++)
            contacts[k].force = abut_lerp(from->forces[m][k], contacts[k].force, scale);
    }
    for (uint32_t b = 0; b < wave->body_count; b++) {
        const body *rb = &wave->bodies[b];
        const double scale = energy_scale(sums[abut_sets_find(sets, b)]);
        if (rb->moves && scale < 1)
            body_set_velocities(rb, abut_lerp(from->motions[b].v, body_velocity(rb), scale),
                                abut_lerp(from->motions[b].spin, body_spin(rb), scale));
    }
}

/* Solves one wave, and sets `struck` for the bodies whose velocities change. */
static void run_wave(const span *wave, const span_method *by, bool *struck)
{
    const snapshot from = {ABUT_SCRATCH(kinematics, wave->body_count),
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

void impacts_run(const span *sp, const span_method *by)
{
    bool active = false;
    for (size_t m = 0; m < sp->manifold_count && !active; m++)
        active = sp->manifolds[m].restitution > 0;
    if (!active)
        return;
    bool *struck = memset(ABUT_SCRATCH(bool, sp->body_count), true, sp->body_count);
    for (uint32_t count = 0; count < MAX_WAVES && active; count++) {
        const size_t mark = abut_scratch_mark();
        span wave = *sp;
        active = gather_wave(sp, struck, &wave);
        if (active)
            run_wave(&wave, by, struck);
        abut_scratch_release(mark);
    }
}
