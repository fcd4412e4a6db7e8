/* A spring with automatic stiffness hardens with depth, so that it still withstands an unpredicted impact or load. It
 * acts through a lever: the law's spring is compressed further than the contact is, and its forces are multiplied by
 * the lever's ratio. So it adds no energy, and an impact keeps the law's restitution. Depths here are fractions of the
 * contact's size: the least half width of the bodies that can yield to it. */
#pragma once

#include <abut/simd/geometry.h>

/* The hardest predicted impact penetrates this far. */
#define PREDICTED_DEPTH 0.03
/* The lever's ratio is 1 up to the onset, and then grows nearly e-fold in each width. */
#define HARDENING_ONSET 0.04
#define HARDENING_WIDTH 0.006
/* No contact may be deeper. Here it bears over two million times the force at the predicted depth. */
#define MAX_DEPTH 0.095
/* The size of a contact that does not harden. */
#define NO_SIZE 1e200

typedef struct lever4 {
    double4 depth;     /* m: of the law's spring */
    double4 ratio;     /* the derivative of `depth` by the contact's depth */
    double4 stiffness; /* the contact's tangent stiffness for a unit linear spring, over ratio^2 */
} lever4;

/* The ratio is (1 + u / 32)^32 at u widths beyond the onset, which is cheaper than e^u. */
LANES_INLINE lever4 lever_at(double4 depth, double4 size)
{
    const double4 width = HARDENING_WIDTH * size;
    const double4 u = double4_min(double4_max((depth - HARDENING_ONSET * size) / width, double4_all(0)),
                                  double4_all((MAX_DEPTH - HARDENING_ONSET) / HARDENING_WIDTH + 1));
    const double4 base = 1 + u / 32;
    double4 ratio = base;
    for (uint32_t k = 0; k < 5; k++)
        ratio *= ratio;
    const double4 pressed = depth + width * ((ratio * base - 1) * (32.0 / 33) - u);
    return (lever4){pressed, ratio, 1 + double4_select(u > 0, pressed / (ratio * base * width), double4_all(0))};
}
