/* Oriented bounding boxes, the frames that carry them, and the gaps between them. */
#pragma once

#include <abut/vec.h>

/* A rigid transform: a point p of the frame lies at origin + axes p. */
typedef struct transform {
    abut_mat3 axes;
    abut_vec3 origin;
} transform;

static inline abut_vec3 transform_apply(const transform *frame, abut_vec3 point)
{
    return abut_add(frame->origin, abut_apply(frame->axes, point));
}

static inline abut_vec3 transform_undo(const transform *frame, abut_vec3 point)
{
    return abut_apply_transposed(frame->axes, abut_sub(point, frame->origin));
}

/* The frame b, as seen from the frame a. */
static inline transform transform_between(const transform *a, const transform *b)
{
    return (transform){abut_mat_mul(abut_mat_transpose(a->axes), b->axes), transform_undo(a, b->origin)};
}

typedef struct obb {
    transform frame; /* at its centre */
    abut_vec3 half;
} obb;

static inline obb obb_moved(const transform *by, const obb *box)
{
    return (obb){{abut_mat_mul(by->axes, box->frame.axes), transform_apply(by, box->frame.origin)}, box->half};
}

/* Half the length of a box's projection on a direction. */
static inline double obb_extent(const obb *box, abut_vec3 direction)
{
    return abut_dot(box->half, abut_vec_abs(abut_apply_transposed(box->frame.axes, direction)));
}

/* A plane between two objects: a unit normal from the first to the second, and the gap along it. The gap is a lower
 * bound on their distance, and proves nothing unless it is positive. */
typedef struct separating_axis {
    abut_vec3 normal;
    double gap;
} separating_axis;

/* The gap of two boxes along a direction of any length, which is turned to point from a to b. */
static inline separating_axis obb_gap_along(const obb *a, const obb *b, abut_vec3 direction)
{
    const double square = abut_square(direction),
                 apart = abut_dot(abut_sub(b->frame.origin, a->frame.origin), direction);
    if (!(square > 1e-290))
        return (separating_axis){{1, 0, 0}, -INFINITY};
    const double scale = 1 / sqrt(square);
    return (separating_axis){abut_scale(copysign(scale, apart), direction),
                             scale * (fabs(apart) - obb_extent(a, direction) - obb_extent(b, direction))};
}

/* The distance that the gaps along three perpendicular axes prove, or the greatest of them if none is positive. */
static inline double distance_from_gaps(abut_vec3 gaps)
{
    const double greatest = abut_max_coordinate(gaps);
    return greatest > 0 ? abut_length(abut_vec_max(gaps, abut_zero())) : greatest;
}

/* A lower bound on the distance of two boxes, at most 0 if they overlap. It is refined no further once it exceeds
 * `limit`. The axes of each box serve when they are near, and the line of their centres when they are far. */
static inline double obb_distance(const obb *a, const obb *b, double limit)
{
    const abut_vec3 apart = abut_sub(b->frame.origin, a->frame.origin),
                    in_a = abut_vec_abs(abut_apply_transposed(a->frame.axes, apart)),
                    in_b = abut_vec_abs(abut_apply_transposed(b->frame.axes, apart));
    const double length = abut_length(apart);
    double bound = length > 0 ? length - (abut_dot(in_a, a->half) + abut_dot(in_b, b->half)) / length : -HUGE_VAL;
    if (bound > limit)
        return bound;
    const abut_mat3 cosines = {abut_vec_abs(abut_apply_transposed(a->frame.axes, b->frame.axes.x)),
                               abut_vec_abs(abut_apply_transposed(a->frame.axes, b->frame.axes.y)),
                               abut_vec_abs(abut_apply_transposed(a->frame.axes, b->frame.axes.z))};
    const abut_vec3 along_a = abut_sub(in_a, abut_add(a->half, abut_apply(cosines, b->half))),
                    along_b = abut_sub(in_b, abut_add(b->half, abut_apply_transposed(cosines, a->half)));
    bound = abut_max(bound, abut_max(distance_from_gaps(along_a), distance_from_gaps(along_b)));
    /* Two slender boxes pass each other across their long axes. */
    const bool slender = a->half.x > 3 * a->half.y && b->half.x > 3 * b->half.y;
    return bound > limit || !slender
               ? bound
               : abut_max(bound, obb_gap_along(a, b, abut_cross(a->frame.axes.x, b->frame.axes.x)).gap);
}
