/* For a contact law that takes its stiffness from the loop; see abut_law_pair. Such a spring hardens with depth, so
 * that it still withstands an impact or a load that was not foreseen. It acts through a lever: the law's spring is
 * compressed further than the contact is, and its forces are multiplied by the lever's ratio. So it adds no energy, and
 * an impact keeps the law's restitution. The loop shortens its steps as the ratio grows. Depths here are fractions of
 * the contact's size: the least half width of the bodies that can yield to it. [any worker] */
#pragma once

#include <abut/simd/geometry.h>

#define ABUT_FORESEEN_DEPTH 0.03   /* the hardest foreseen impact penetrates this far */
#define ABUT_HARDENING_ONSET 0.04  /* the lever's ratio is 1 up to here */
#define ABUT_HARDENING_WIDTH 0.006 /* and then grows nearly e-fold in each such width */
/* No contact may be deeper. Here it bears over two million times the force at the foreseen depth. */
#define ABUT_MAX_DEPTH 0.095
/* The size of a contact at which nothing can yield. */
#define ABUT_NO_SIZE 1e200

/* The levers of four contacts. */
typedef struct abut_lever4 {
    double4 depth;     /* m: of the law's spring */
    double4 ratio;     /* the derivative of `depth` by the contact's depth */
    double4 stiffness; /* the contact's tangent stiffness for a unit linear spring, over ratio^2 */
} abut_lever4;

/* The levers at these depths in m. The ratio is (1 + u / 32)^32 at u widths beyond the onset, which is cheaper than
 * e^u. */
LANES_INLINE abut_lever4 abut_lever_at(double4 depth, double4 size)
{
    const double4 width = ABUT_HARDENING_WIDTH * size;
    const double4 u = double4_min(double4_max((depth - ABUT_HARDENING_ONSET * size) / width, double4_all(0)),
                                  double4_all((ABUT_MAX_DEPTH - ABUT_HARDENING_ONSET) / ABUT_HARDENING_WIDTH + 1));
    const double4 base = 1 + u / 32;
    double4 ratio = base;
    for (uint32_t k = 0; k < 5; k++)
        ratio *= ratio;
    const double4 pressed = depth + width * ((ratio * base - 1) * (32.0 / 33) - u);
    const abut_lever4 lever = {pressed, ratio,
                               1 + double4_select(u > 0, pressed / (ratio * base * width), double4_all(0))};
    return lever;
}
