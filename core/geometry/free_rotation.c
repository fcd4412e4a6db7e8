/* Integrates the torque-free rotation of a rigid body. */
#include "geometry/free_rotation.h"

enum { MIDPOINT_ITERATIONS = 8, MAX_SUBSTEPS = 1000 };

/* The usual angle of a substep in radians, and the greatest, for when there would be too many substeps. */
#define STEP_ANGLE 0.2
#define MAX_STEP_ANGLE 0.5

/* Euler's equations by the implicit midpoint rule, which keeps the energy and the length of the angular momentum.
 * Newton's method solves I (m - w) + span/2 m x I m = 0 for the middle spin m. */
abut_vec3 midpoint_spin(abut_mat3 inertia, abut_vec3 spin, double span)
{
    abut_vec3 middle = spin;
    for (uint32_t k = 0; k < MIDPOINT_ITERATIONS && span > 0; k++) {
        const abut_vec3 momentum = abut_apply(inertia, middle);
        const abut_vec3 residual =
            abut_madd(abut_apply(inertia, abut_sub(middle, spin)), span / 2, abut_cross(middle, momentum));
        const abut_mat3 jacobian =
            abut_mat_madd(abut_mat_mul(abut_mat_cross(middle), inertia), -1, abut_mat_cross(momentum));
        const abut_vec3 change = abut_apply(abut_mat_inverse(abut_mat_madd(inertia, span / 2, jacobian)), residual);
        middle = abut_sub(middle, change);
        if (abut_square(change) * span <= 1e-17 * abut_length(middle)) /* the next change would be rounding */
            break;
    }
    return middle;
}

/* Newton's method would fail on larger substeps. So for any time that is left the frame rotates uniformly about its
 * angular momentum, which conserves that and the energy. */
void abut_free_rotation(abut_mat3 inertia, double span, abut_quat *q, abut_vec3 *spin)
{
    abut_vec3 local = abut_unrotate(*q, *spin);
    const double angle = abut_length(local) * span, max_angle = MAX_SUBSTEPS * MAX_STEP_ANGLE,
                 followed = angle > max_angle ? span * max_angle / angle : span;
    const uint32_t substeps = (uint32_t)abut_min(1 + angle / STEP_ANGLE, MAX_SUBSTEPS);
    for (uint32_t k = 0; k < substeps; k++) {
        const abut_vec3 middle = midpoint_spin(inertia, local, followed / substeps);
        *q = abut_quat_mul(*q, abut_quat_from_rotvec(abut_scale(followed / substeps, middle)));
        local = abut_sub(abut_scale(2, middle), local);
    }
    if (followed < span) {
        const abut_vec3 axis = abut_unit(abut_apply(inertia, local));
        *q = abut_quat_mul(*q, abut_quat_from_rotvec(abut_scale((span - followed) * abut_dot(local, axis), axis)));
    }
    *spin = abut_rotate(*q, local);
}
