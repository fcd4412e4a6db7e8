/* Pin packs follow their bodies by the velocities alone. So a body in one does not rotate freely between impulses, as
 * others do: its gyroscopic torque is one of its forces. That and its inertia are taken at the middle of the span. */
#include "soft.h"

enum { TASK_BODIES = 256, MIDPOINT_ITERATIONS = 3 };

/* The part of its spin by which a body is expected to change at the most in half a span. A blow does not last. */
#define MAX_CHANGE 0.25

void gyroscopes_make(step *st, const uint32_t *pins, size_t count)
{
    st->gyroscopes = ABUT_SCRATCH(gyroscope, st->of.body_count);
    st->is_gyroscope = ABUT_SCRATCH_ZEROED(bool, st->of.body_count);
    for (size_t k = 0; k < count; k++)
        for (uint32_t side = 0; side < 2; side++) {
            const uint32_t b = st->of.joints[pins[k]].body[side];
            st->is_gyroscope[b] = st->of.bodies[b].moves && !st->of.bodies[b].round;
        }
}

/* Impulses act at the start of each sub-step, so their mean time is half a sub-step early. */
abut_mat3 gyroscope_start(const step *st, size_t b)
{
    const body *rb = &st->of.bodies[b];
    const abut_quat turn = abut_quat_make(abut_scale((st->of.length - st->of.h) / 4, body_spin(rb)), 1),
                    q = abut_quat_unit(abut_quat_mul(turn, body_orientation(rb)));
    const abut_mat3 inertia = abut_mat_rotated(abut_mat_rotation(q), rb->state->inertia[rb->index]);
    st->gyroscopes[b] = (gyroscope){inertia, abut_mat_inverse(inertia)};
    return st->gyroscopes[b].inverse;
}

/* Euler's equations by the midpoint rule. The warm start tells what all other torques do to the spin. */
static void accelerate_range(void *data, size_t begin, size_t end)
{
    const step *st = data;
    const double half = st->of.length / 2;
    for (size_t b = begin; b < end; b++) {
        if (!st->is_gyroscope[b])
            continue;
        gyroscope *it = &st->gyroscopes[b];
        const abut_vec3 spin = body_spin(&st->of.bodies[b]),
                        change = abut_scale(half / st->of.h, abut_sub(float8_vec(st->velocity[b], 1), spin));
        const double part = abut_min(1, MAX_CHANGE * sqrt(abut_square(spin) / (abut_square(change) + 1e-200)));
        for (uint32_t k = 0; k < MIDPOINT_ITERATIONS; k++) {
            const abut_vec3 middle = abut_madd(abut_madd(spin, part, change), half, it->acceleration);
            it->acceleration = abut_apply(it->inverse, abut_cross(abut_apply(it->inertia, middle), middle));
        }
        const float8 kick = float8_of(abut_zero(), abut_scale(st->of.h, it->acceleration));
        st->deltas[b].kick += kick;
        st->deltas[b].free += kick;
        st->velocity[b] += kick;
    }
}

void gyroscopes_accelerate(step *st)
{
    if (st->is_gyroscope)
        abut_parallel_for(st->of.body_count, TASK_BODIES, accelerate_range, st);
}
