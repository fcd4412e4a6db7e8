/* The two attractions between grains, for four contacts at a time. Both begin when the surfaces touch. */
#pragma once

#include "laws.h"

enum { MAX_NECK_ITERATIONS = 60 };

/* Newton's method stops at this relative change, after which the error is its square. */
#define NECK_TOLERANCE 1e-7

/* Johnson, Kendall and Roberts (1971) relate a contact's depth to u, the square root of its radius:
 *     depth = u^4 / R - c u,    with c = sqrt(2 pi w / E*).
 * This gives c, for a law whose kn is 2 E*. */
static inline double neck_constant(double adhesion, double kn)
{
    return sqrt(4 * ABUT_PI * adhesion / kn);
}

/* The gap at which the neck snaps, where that depth is least: at u^3 = R c / 4. */
static inline double neck_rupture(double c, double radius)
{
    return 0.75 * c * cbrt(radius * c / 4);
}

/* Solves for u, from the last step's, which is 0 where there was no neck. Returns 0 where there is none now. */
LANES_INLINE double4 neck_root(double c, double4 radius, double4 depth, double4 before)
{
    const mask4 holds =
        (radius > 0) & ((depth >= 0) | ((before > 0) & (depth * depth * depth > -27.0 / 256 * c * c * c * c * radius)));
    /* The curve is convex, so the iteration converges from anywhere on its rising branch. */
    double4 u = before;
    const uint32_t fresh = mask4_bits(holds & (before * before * before < 0.3 * c * radius));
    for (uint32_t k = 0; k < 4 && fresh; k++)
        if (fresh >> k & 1U)
            u[k] = cbrt(c * radius[k]) + sqrt(sqrt(radius[k] * abut_max(depth[k], 0)));
    mask4 moving = holds;
    for (uint32_t k = 0; k < MAX_NECK_ITERATIONS && mask4_bits(moving); k++) {
        const double4 cube = u * u * u, change = (u * (cube - c * radius) - depth * radius) / (4 * cube - c * radius);
        u = double4_select(moving, u - change, u);
        moving &= double4_abs(change) > NECK_TOLERANCE * u;
    }
    return double4_select(holds, u, double4_all(0));
}

/* The gap at which a liquid bridge breaks (Lian, Thornton and Adams 1993). The angle is in radians. */
static inline double bridge_rupture(double volume, double angle)
{
    return (1 + angle / 2) * cbrt(volume);
}

/* The pull of a liquid bridge in N, by the closed form of Willett, Adams, Johnson and Seville (2000). Unequal balls
 * count as two of their harmonic mean radius, which is twice the reduced one. Updates *wet. */
LANES_INLINE double4 bridge_pull(const constants *by, double4 radius, double4 depth, double4 *wet)
{
    const mask4 holds = (depth >= 0) | ((*wet > 0) & (depth > -by->rupture));
    *wet = double4_select(holds, double4_all(1), double4_all(0));
    const double4 gap = double4_max(-depth, double4_all(0)) * double4_sqrt(2 / by->bridge_volume * radius);
    return *wet * 4 * ABUT_PI * by->wetting * radius / (1 + gap * (1.05 + 2.5 * gap));
}
