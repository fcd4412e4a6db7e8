/* The contact force between grains. Both laws are a normal spring and dashpot, a tangential spring and dashpot with a
 * Coulomb slider (Cundall and Strack 1979), and the same again for rolling (Iwashita and Oda 1998; Ai, Chen, Rotter and
 * Ooi 2011). */
#include "cohesion.h"

/* The rolling spring's rate over k (rolling R)^2, and its dashpot over sqrt(rate m) R. */
#define ROLLING_RATE 2.25
#define ROLLING_DAMPING 0.7

/* The elastic state of four contacts. The springs' rates are the law's times `size`. The normal one pushes with that
 * rate times `stretch`, which rises `steepness` times as fast as the rate says. A spring that softens keeps its
 * stretch, and one that stiffens its force, so neither makes energy (Thornton, Cummins and Cleary 2011). */
typedef struct springs4 {
    mask4 touching;
    double4 size, stretch, steepness;
    double4 softening; /* the rates over those of the last step, where they have fallen */
    double4 pull;      /* N: of adhesion */
    double4 grip;      /* N: what adhesion adds to the load that friction goes by */
} springs4;

/* A linear spring's force has a kink where the contact closes, and the leapfrog gains or loses about 1% of an impact's
 * energy by where its steps fall around that. This factor on the force, within one step's travel of the kink, makes its
 * work equal to the spring's energy. It applies only to automatic stiffness; a scene's own is used as given. */
LANES_INLINE double4 kink_factor(double4 depth, double4 travel)
{
    return double4_min(0.5 + 0.5 * depth / (travel + 1e-280), double4_all(1));
}

/* Replaces the depth of Hertz's spring by the one that has the area of JKR's contact. Friction goes by the net force
 * plus twice the pull-off force (Thornton 1991). */
LANES_INLINE double4 adhere(const constants *by, const abut_contact4 *at, double4 depth, double4 ratio, double4 *neck,
                            springs4 *out)
{
    const double c = neck_constant(by->adhesion, by->kn);
    const double4 u = *neck = neck_root(c, at->radius, depth, *neck);
    out->touching = u > 0;
    out->pull = at->share * ratio * (c * by->kn) * u * u * u;
    out->grip =
        double4_select(out->touching, 3 * ABUT_PI * by->adhesion * at->radius * at->share - out->pull, double4_all(0));
    return u * u * u * u / (at->radius + 1e-280);
}

/* `opening` is the normal velocity. */
LANES_INLINE springs4 find_springs(const constants *by, const abut_law_call *call, const abut_contact4 *at,
                                   double4 opening, abut_history4 history)
{
    const double4 none = double4_all(0), one = double4_all(1), depth = double4_max(at->depth, none);
    springs4 out = {at->depth > 0, at->share, depth, one, one, none, none};
    if (!by->hertz && !by->hardens)
        return out;
    double4 pressed = depth, before = depth + call->step * double4_max(opening, none), ratio = one;
    if (by->hardens && mask4_bits(before > ABUT_HARDENING_ONSET * at->size)) {
        const abut_lever4 lever = abut_lever_at(depth, at->size), earlier = abut_lever_at(before, at->size);
        pressed = lever.depth;
        before = earlier.depth;
        ratio = lever.ratio;
        out.size *= ratio * ratio;
        out.stretch = pressed / ratio;
        out.steepness = lever.stiffness;
        out.softening = ratio * ratio / (earlier.ratio * earlier.ratio);
    }
    if (!by->hertz && call->lag > 0) {
        const double4 kick = call->step * by->kn * out.size * out.stretch / (at->mass + 1e-200);
        out.stretch *= kink_factor(depth, call->step * double4_max(-opening, opening + kick));
    }
    if (by->adhesion > 0) {
        const double4 receded = before - pressed;
        pressed = adhere(by, at, pressed + double4_min(at->depth, none), ratio, &history.scalars[NECK], &out);
        before = pressed + receded;
        out.stretch = pressed / ratio;
    }
    if (by->hertz) {
        out.size *= double4_sqrt(at->radius * pressed);
        out.stretch *= 2.0 / 3;
        out.softening *= double4_sqrt(pressed / (before + 1e-280));
    }
    return out;
}

LANES_INLINE void resist_rolling(const constants *by, const abut_law_call *call, const abut_contact4 *at, double4 kn,
                                 double4 load, vec3x4 *twist, abut_force4 *out)
{
    const double4 lever = by->rolling * at->radius, rate = ROLLING_RATE * kn * lever * lever,
                  dashpot = ROLLING_DAMPING * at->radius * double4_sqrt(rate * at->mass);
    double4 scale;
    out->torque = abut_law_slider(twist, at->spin, rate * call->step, dashpot, lever * load, &scale);
    out->rolling_stiffness = scale * rate;
    out->rolling_damping = scale * dashpot;
}

LANES_INLINE void evaluate(const constants *by, const abut_law_call *call, const abut_contact4 *at,
                           abut_history4 history, abut_force4 *out)
{
    const double4 none = double4_all(0), opening = vec3x4_dot(at->velocity, at->normal);
    /* Of an approach, only the part that was in contact counts. */
    double4 closing = double4_min(-opening, double4_max(at->depth, none) * call->rate);
    if (by->adhesion > 0)
        closing = double4_select(history.scalars[NECK] > 0, -opening, closing);
    const springs4 spring = find_springs(by, call, at, opening, history);
    closing = double4_select(spring.touching, closing, none);
    const double4 kn = by->kn * spring.size, kt = by->kt * spring.size,
                  viscous = by->zeta > 0 ? by->zeta * double4_sqrt(kn * at->mass) : none;
    const double4 cn = by->cn * at->share + by->gn * at->mass + 2 * viscous,
                  ct = by->ct * at->share + by->gt * at->mass + viscous;

    /* The closing speed is extrapolated from its last change, which brings the dashpot to the present. */
    const double4 sum = kn * spring.stretch + cn * (closing + call->lag * (closing - history.scalars[CLOSING]));
    const double4 push = double4_select(spring.touching, double4_max(sum, double4_all(by->min_push)), none),
                  load = double4_max(by->adhesion > 0 ? push + spring.grip : push, none);
    history.scalars[CLOSING] = closing;
    double4 net = push - spring.pull;
    if (by->bridge_volume > 0)
        net -= at->share * bridge_pull(by, at->radius, at->depth, &history.scalars[WET]);

    vec3x4 shear = history.vectors[SHEAR];
    shear = vec3x4_scale(spring.softening, vec3x4_madd(shear, -vec3x4_dot(shear, at->normal), at->normal));
    double4 scale;
    const vec3x4 friction = abut_law_slider(&shear, vec3x4_madd(at->velocity, -opening, at->normal), kt * call->step,
                                            ct, by->mu * load, &scale);
    history.vectors[SHEAR] = shear;

    const mask4 pushes = spring.touching & (sum > by->min_push);
    out->force = vec3x4_madd(friction, net, at->normal);
    out->normal_stiffness = double4_select(pushes, spring.steepness * kn, none);
    out->normal_damping = double4_select(pushes, cn, none);
    out->tangent_stiffness = scale * kt;
    out->tangent_damping = scale * ct;
    out->torque = (vec3x4){none, none, none};
    out->rolling_stiffness = out->rolling_damping = none;
    if (by->rolling > 0) {
        history.vectors[TWIST] = vec3x4_scale(spring.softening, history.vectors[TWIST]);
        resist_rolling(by, call, at, kn, load, &history.vectors[TWIST], out);
    }
}

LANES_INLINE void evaluate_all(const constants *by, const abut_law_batch *given)
{
    const abut_law_batch batch = *given;
    for (size_t k = 0; k < batch.count; k++)
        evaluate(by, &batch.call, &batch.contacts[k], abut_law_history(&batch, k), &batch.forces[k]);
}

void laws_evaluate(const abut_law_batch *batch)
{
    constants by;
    memcpy(&by, batch->call.material, sizeof by);
    if (by.hertz || by.hardens || by.rolling > 0 || by.bridge_volume > 0) {
        evaluate_all(&by, batch);
        return;
    }
    /* The compiler makes a shorter loop once it knows which terms vanish. */
    evaluate_all(&(constants){by.kn, by.kt, by.cn, by.ct, by.gn, by.gt, by.zeta, by.mu, .min_push = by.min_push},
                 batch);
}
