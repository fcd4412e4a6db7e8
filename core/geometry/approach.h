/* Conservative advancement (Mirtich 1996): how long a moving object is sure to stay on its side of a plane. */
#pragma once

#include "geometry/obb.h"

/* A steady motion towards an obstacle at rest, for each unit of time. */
typedef struct approach {
    abut_vec3 velocity; /* of the pivot */
    abut_vec3 spin, pivot;
    double tolerance; /* a smaller gap is a hit */
} approach;

static inline approach approach_in(const transform *frame, const approach *motion)
{
    return (approach){abut_apply_transposed(frame->axes, motion->velocity),
                      abut_apply_transposed(frame->axes, motion->spin), transform_undo(frame, motion->pivot),
                      motion->tolerance};
}

/* The furthest that a point of a box is from the pivot. */
static inline double approach_box_arm(const approach *motion, const obb *box)
{
    return abut_length(abut_add(abut_vec_abs(transform_undo(&box->frame, motion->pivot)), box->half));
}

static inline double approach_triangle_arm(const approach *motion, const abut_vec3 corners[3])
{
    double square = 0;
    for (uint32_t k = 0; k < 3; k++)
        square = abut_max(square, abut_square(abut_sub(corners[k], motion->pivot)));
    return sqrt(square);
}

/* The time in which a gap that closes at this speed shrinks to half the tolerance; 0 for a hit. */
static inline double approach_time(const approach *motion, double gap, double speed)
{
    if (gap > 0 && speed <= 0)
        return HUGE_VAL;
    return gap > motion->tolerance ? (gap - motion->tolerance / 2) / speed : 0;
}

/* The same for a separating axis from the object to the obstacle. No point is further than `arm` from the pivot. */
static inline double approach_delay(const approach *motion, separating_axis axis, double arm)
{
    return approach_time(motion, axis.gap,
                         abut_dot(motion->velocity, axis.normal) +
                             arm * abut_length(abut_cross(motion->spin, axis.normal)));
}
