/* The contact force between grains, four contacts at a time. Both laws are a normal spring and dashpot, a tangential
 * spring and dashpot with a Coulomb slider (Cundall and Strack 1979), and the same again for rolling (Iwashita and Oda
 * 1998; Ai, Chen, Rotter and Ooi 2011). */
#pragma once

#include "hardening.h"

#include <abut/abut.h>

/* kn and kt are spring rates, times sqrt(R depth) if `curved` (Hertzian). With the reduced mass m and the normal rate
 * k, the normal dashpot is cn + gn m + 2 zeta sqrt(k m), and the tangential one ct + gt m + zeta sqrt(k m). An
 * automatic stiffness `hardens`. */
#define LAW_VALUES kn, kt, cn, ct, gn, gt, zeta, mu, rolling, curved, min_push, hardens

typedef struct law {
    double LAW_VALUES;
    /* NULL, or the response of another plugin. That then gives the forces, and the values only bound the step. */
    const abut_component *other;
} law;

typedef struct law4 {
    double4 LAW_VALUES;
    bool any_curved, any_zeta, any_rolling, any_hardens;
} law4;

/* restitution.c: the zeta that gives this restitution. */
double damping_ratio(double restitution, bool curved, bool tension);

/* The rolling spring's rate over k (rolling R)^2, and its dashpot over sqrt(rate m) R. */
#define ROLLING_RATE 2.25
#define ROLLING_DAMPING 0.7

LANES_INLINE void law4_gather(law4 *to, const law *const from[4])
{
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member */
#define GATHER(value) to->value = (double4){from[0]->value, from[1]->value, from[2]->value, from[3]->value}
    GATHER(kn), GATHER(kt), GATHER(cn), GATHER(ct), GATHER(gn), GATHER(gt);
    GATHER(zeta), GATHER(mu), GATHER(rolling), GATHER(curved), GATHER(min_push), GATHER(hardens);
#undef GATHER
    to->any_curved = mask4_bits(to->curved > 0);
    to->any_zeta = mask4_bits(to->zeta > 0);
    to->any_rolling = mask4_bits(to->rolling > 0);
    to->any_hardens = mask4_bits(to->hardens > 0);
}

/* Velocities belong to the middle of the time that has `elapsed` since the last evaluation. The closing speed is
 * extrapolated by `lead` times its last change, which brings the normal dashpot to the present. */
typedef struct timing {
    double elapsed, per_elapsed, lead;
    double coming; /* s: the next step, if the depths after it are to be predicted */
} timing;

/* The timing of a first evaluation. */
#define AT_ONCE ((timing){.per_elapsed = 1e200})

typedef struct contact4 {
    vec3x4 normal, velocity; /* of b relative to a, at the contact point */
    vec3x4 spin;             /* also relative; read only with rolling resistance */
    double4 depth;
    double4 mass, radius; /* reduced; the second is read only if curved, or with rolling resistance */
    double4 share;        /* the fraction of a whole spring that this point gets */
    double4 size;         /* read only if the law hardens; see hardening.h */
} contact4;

/* Contact history. All zero for a new contact, and once it has opened. */
typedef struct history4 {
    vec3x4 shear; /* N, on b */
    double4 closing;
    vec3x4 twist; /* N m, on b; used only with rolling resistance */
} history4;

typedef struct forces4 {
    vec3x4 force, torque;         /* on b */
    double4 along, across, about; /* -d force / d velocity, if the depth follows the velocity over `elapsed` */
} forces4;

/* The depths of hardening contacts, as fractions of their sizes: now, and as predicted. */
typedef struct depths4 {
    double4 depth, next_depth;
} depths4;

/* The predicted depth is that in the middle of the next step, plus one step's travel. So the steps of an impact are
 * nearly symmetric in time, and the remaining error dissipates energy. */
LANES_INLINE depths4 law_depths(const law4 *by, const timing *when, const contact4 *at)
{
    const double4 scale = double4_select(at->depth > 0, by->hardens / at->size, double4_all(0)),
                  travel = -when->coming * vec3x4_dot(at->velocity, at->normal);
    return (depths4){scale * at->depth, scale * (at->depth + 1.5 * travel + double4_abs(travel))};
}

/* A spring and a dashpot that slip together at `limit`. Returns their force, and in *rate its secant slope. */
LANES_INLINE vec3x4 law_slider(vec3x4 *spring, vec3x4 velocity, double4 stretch, double4 dashpot, double4 limit,
                               double4 *rate)
{
    const vec3x4 trial = vec3x4_madd(*spring, -stretch, velocity), sum = vec3x4_madd(trial, -dashpot, velocity);
    const double4 scale = double4_min(limit / double4_sqrt(vec3x4_dot(sum, sum) + 1e-280), double4_all(1));
    *spring = vec3x4_scale(scale, trial);
    *rate = scale * (stretch + dashpot);
    return vec3x4_scale(scale, sum);
}

/* A linear spring's force has a kink where the contact closes, and the leapfrog gains or loses about 1% of an impact's
 * energy by where its steps fall around that. This factor on the force, within one step's travel of the kink, makes its
 * work equal to the spring's energy. It applies only to automatic stiffness; a scene's own is used as given. */
LANES_INLINE double4 kink_factor(double4 depth, double4 travel)
{
    return double4_min(0.5 + 0.5 * depth / (travel + 1e-280), double4_all(1));
}

LANES_INLINE forces4 law_apply(const law4 *by, const timing *when, const contact4 *at, history4 *history)
{
    const double4 none = double4_all(0), one = double4_all(1);
    const double4 depth = double4_max(at->depth, none), v_n = vec3x4_dot(at->velocity, at->normal);
    const mask4 touching = at->depth > 0;
    /* The springs' rates are the law's times `size`. The normal force is that rate times `stretch`, and rises
     * `steepness` times as fast as the rate says. A spring that softens keeps its stretch, and one that stiffens its
     * force, so neither makes energy (Thornton, Cummins and Cleary 2011). */
    double4 size = at->share, stretch = depth, steepness = one, softening = one;
    if (by->any_curved || by->any_hardens) {
        double4 pressed = depth, before = depth + when->elapsed * double4_max(v_n, none);
        if (by->any_hardens && mask4_bits(by->hardens * before > HARDENING_ONSET * at->size)) {
            const double4 scale = double4_select(by->hardens > 0, at->size, double4_all(NO_SIZE));
            const lever4 lever = lever_at(depth, scale), earlier = lever_at(before, scale);
            pressed = lever.depth;
            before = earlier.depth;
            size *= lever.ratio * lever.ratio;
            stretch = pressed / lever.ratio;
            steepness = lever.stiffness;
            softening = lever.ratio * lever.ratio / (earlier.ratio * earlier.ratio);
        }
        if (by->any_hardens && when->lead > 0 && mask4_bits(by->hardens > by->curved)) {
            const double4 kick = when->elapsed * by->kn * size * stretch / (at->mass + 1e-200);
            const double4 travel = when->elapsed * double4_max(-v_n, v_n + kick);
            stretch *= double4_select(by->hardens > by->curved, kink_factor(depth, travel), one);
        }
        if (by->any_curved) {
            const mask4 curved = by->curved > 0;
            size *= double4_select(curved, double4_sqrt(at->radius * pressed), one);
            stretch *= one - by->curved / 3;
            softening *= double4_select(curved, double4_sqrt(pressed / (before + 1e-280)), one);
        }
    }
    const double4 kn = by->kn * size, viscous = by->any_zeta ? by->zeta * double4_sqrt(kn * at->mass) : none;
    const double4 cn = by->cn * at->share + by->gn * at->mass + 2 * viscous,
                  ct = by->ct * at->share + by->gt * at->mass + viscous;

    /* Only the part of the approach that was in contact counts. */
    const double4 closing = double4_select(touching, double4_min(-v_n, depth * when->per_elapsed), none);
    const double4 sum = kn * stretch + cn * (closing + when->lead * (closing - history->closing));
    const double4 push = double4_select(touching, double4_max(sum, by->min_push), none),
                  pressing = double4_max(push, none);
    history->closing = closing;

    forces4 reply = {.along =
                         double4_select(touching & (sum > by->min_push), steepness * kn * when->elapsed + cn, none)};
    history->shear =
        vec3x4_scale(softening, vec3x4_madd(history->shear, -vec3x4_dot(history->shear, at->normal), at->normal));
    reply.force = vec3x4_madd(law_slider(&history->shear, vec3x4_madd(at->velocity, -v_n, at->normal),
                                         by->kt * size * when->elapsed, ct, by->mu * pressing, &reply.across),
                              push, at->normal);
    if (by->any_rolling) {
        const double4 lever = by->rolling * at->radius, rate = ROLLING_RATE * kn * lever * lever;
        history->twist = vec3x4_scale(softening, history->twist);
        reply.torque =
            law_slider(&history->twist, at->spin, rate * when->elapsed,
                       ROLLING_DAMPING * at->radius * double4_sqrt(rate * at->mass), lever * pressing, &reply.about);
    }
    return reply;
}
