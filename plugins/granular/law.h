/* The force at a contact of grains, four contacts at a time. Both laws are a spring and a dashpot along the normal, a
 * spring and a dashpot behind a slider across it (Cundall and Strack 1979), and the same again for turning (Iwashita
 * and Oda 1998; Ai, Chen, Rotter and Ooi 2011). */
#ifndef PLUGINS_GRANULAR_LAW_H
#define PLUGINS_GRANULAR_LAW_H

#include "simd/geometry.h"

#include <abut/abut.h>

/* The springs' rates are these, times sqrt(R depth) if `curved`. With the pair's mass m and the normal rate k, the
 * dashpot along the normal is cn + gn m + 2 zeta sqrt(k m), and the one across it ct + gt m + zeta sqrt(k m). */
#define LAW_VALUES kn, kt, cn, ct, gn, gt, zeta, mu, rolling, curved, least_push

typedef struct law {
    double LAW_VALUES;
} law;

typedef struct law4 {
    double4 LAW_VALUES;
    bool any_curved, any_zeta, any_rolling;
} law4;

/* laws.c */
extern const abut_component_type linear_law_type, hertz_law_type, material_type;
/* False if the two models' response is none of these laws. [any worker] */
bool law_between(const abut_component *manager, const abut_model *a, const abut_model *b, law *found);

/* restitution.c: the zeta that gives this restitution. */
double damping_ratio(double restitution, bool curved, bool tension);

/* The turning spring's rate over k (rolling R)^2, and its dashpot over sqrt(rate m) R. */
#define ROLLING_RATE 2.25
#define ROLLING_DAMPING 0.7

LANES_INLINE void law4_gather(law4 *to, const law *const from[4])
{
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member */
#define GATHER(value) to->value = (double4){from[0]->value, from[1]->value, from[2]->value, from[3]->value}
    GATHER(kn), GATHER(kt), GATHER(cn), GATHER(ct), GATHER(gn), GATHER(gt);
    GATHER(zeta), GATHER(mu), GATHER(rolling), GATHER(curved), GATHER(least_push);
#undef GATHER
    to->any_curved = mask4_bits(to->curved > 0);
    to->any_zeta = mask4_bits(to->zeta > 0);
    to->any_rolling = mask4_bits(to->rolling > 0);
}

/* Velocities belong to the middle of the time that has `elapsed` since the last evaluation. The closing speed is
 * carried on by `lead` times its last change, which brings the normal dashpot to the present. */
typedef struct tempo {
    double elapsed, per_elapsed, lead;
} tempo;

typedef struct contact4 {
    vec3x4 normal, velocity; /* of b against a, at the point */
    vec3x4 spin;             /* likewise; read only with rolling resistance */
    double4 depth;
    double4 mass, radius; /* reduced; the second is read only if curved, or with rolling resistance */
    double4 share;        /* of a whole spring */
} contact4;

/* What a contact carries on. All zero at first, and once it has opened. */
typedef struct memory4 {
    vec3x4 shear; /* N, on b */
    double4 closing;
    vec3x4 twist; /* N m, on b; used only with rolling resistance */
} memory4;

typedef struct reply4 {
    vec3x4 force, couple;         /* on b */
    double4 along, across, about; /* how they fall with the velocities, if the depth follows them over `elapsed` */
} reply4;

/* A spring and a dashpot, which yield together at `limit`. Returns their sum, and in *rate its secant. */
LANES_INLINE vec3x4 law_slider(vec3x4 *spring, vec3x4 velocity, double4 stretch, double4 dashpot, double4 limit,
                               double4 *rate)
{
    const vec3x4 trial = vec3x4_madd(*spring, -stretch, velocity), sum = vec3x4_madd(trial, -dashpot, velocity);
    const double4 kept = double4_min(limit / double4_sqrt(vec3x4_dot(sum, sum) + 1e-280), double4_all(1));
    *spring = vec3x4_scale(kept, trial);
    *rate = kept * (stretch + dashpot);
    return vec3x4_scale(kept, sum);
}

LANES_INLINE reply4 law_apply(const law4 *by, const tempo *when, const contact4 *at, memory4 *kept)
{
    const double4 none = double4_all(0), one = double4_all(1);
    const double4 depth = double4_max(at->depth, none), parting = vec3x4_dot(at->velocity, at->normal);
    const mask4 touches = at->depth > 0;
    double4 size = at->share, secant = one, softening = one;
    if (by->any_curved) {
        /* A spring that softens keeps its stretch, and one that stiffens its force, so neither makes energy (Thornton,
         * Cummins and Cleary 2011). */
        const mask4 curved = by->curved > 0;
        const double4 before = depth + when->elapsed * double4_max(parting, none) + 1e-280;
        size *= double4_select(curved, double4_sqrt(at->radius * depth), one);
        secant -= by->curved / 3;
        softening = double4_select(curved, double4_sqrt(depth / before), one);
    }
    const double4 kn = by->kn * size, viscous = by->any_zeta ? by->zeta * double4_sqrt(kn * at->mass) : none;
    const double4 cn = by->cn * at->share + by->gn * at->mass + 2 * viscous,
                  ct = by->ct * at->share + by->gt * at->mass + viscous;

    /* Only the part of the approach that was in contact counts. */
    const double4 closing = double4_select(touches, double4_min(-parting, depth * when->per_elapsed), none);
    const double4 sum = secant * kn * depth + cn * (closing + when->lead * (closing - kept->closing));
    const double4 push = double4_select(touches, double4_max(sum, by->least_push), none),
                  pressing = double4_max(push, none);
    kept->closing = closing;

    reply4 reply = {.along = double4_select(touches & (sum > by->least_push), kn * when->elapsed + cn, none)};
    kept->shear = vec3x4_scale(softening, vec3x4_madd(kept->shear, -vec3x4_dot(kept->shear, at->normal), at->normal));
    reply.force = vec3x4_madd(law_slider(&kept->shear, vec3x4_madd(at->velocity, -parting, at->normal),
                                         by->kt * size * when->elapsed, ct, by->mu * pressing, &reply.across),
                              push, at->normal);
    if (by->any_rolling) {
        const double4 lever = by->rolling * at->radius, rate = ROLLING_RATE * kn * lever * lever;
        kept->twist = vec3x4_scale(softening, kept->twist);
        reply.couple =
            law_slider(&kept->twist, at->spin, rate * when->elapsed,
                       ROLLING_DAMPING * at->radius * double4_sqrt(rate * at->mass), lever * pressing, &reply.about);
    }
    return reply;
}

#endif
