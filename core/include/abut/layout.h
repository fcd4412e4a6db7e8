/* How scenes and files write the points of a state, for each of SOFA's templates. [any thread] */
#pragma once

#include <abut/state.h>

/* Which of SOFA's templates a state has: Vec3, Rigid3, Vec2 or Rigid2. */
typedef struct abut_layout {
    bool rigid, planar;
} abut_layout;

/* The greatest value of abut_pose_width and abut_rate_width. */
#define ABUT_MAX_POSE_WIDTH 7U

/* The layout of a state's points. */
static inline abut_layout abut_layout_of(const abut_state *state)
{
    const abut_layout layout = {state->rigid, state->planar};
    return layout;
}

/* Sets the layout from a component's `template`, by default Vec3d. False if that is no template of a state. */
ABUT_TOOLKIT bool abut_layout_written(const abut_component *component, abut_layout *layout);

/* The count of numbers in a pose, which is x y z, x y z qx qy qz qw, x y, or x y angle. */
static inline size_t abut_pose_width(abut_layout layout)
{
    return layout.planar ? 2U + layout.rigid : layout.rigid ? 7 : 3;
}

/* The count of numbers in a rate, such as a velocity or a force: a linear part, and for frames an angular one. */
static inline size_t abut_rate_width(abut_layout layout)
{
    return layout.rigid && !layout.planar ? 6 : abut_pose_width(layout);
}

/* The linear part of a pose or a rate. */
static inline abut_vec3 abut_layout_linear(abut_layout layout, const double *numbers)
{
    return abut_vec(numbers[0], numbers[1], layout.planar ? 0 : numbers[2]);
}

/* The angular part of a frame's rate. */
static inline abut_vec3 abut_layout_angular(abut_layout layout, const double *numbers)
{
    return layout.planar ? abut_vec(0, 0, numbers[2]) : abut_vec(numbers[3], numbers[4], numbers[5]);
}

/* The rotation of a frame's pose. The quaternion is not normalised. */
ABUT_TOOLKIT abut_quat abut_layout_rotation(abut_layout layout, const double *numbers);

/* Writes pose `index` of x and q as abut_pose_width numbers. q is read only for frames. */
ABUT_TOOLKIT void abut_pose_write(abut_layout layout, const abut_vec3 *x, const abut_quat *q, size_t index,
                                  double *numbers);
/* Writes the rate of point `index`, from the slots of `count` points, as abut_rate_width numbers. */
ABUT_TOOLKIT void abut_rate_write(abut_layout layout, const abut_vec3 *slots, size_t count, size_t index,
                                  double *numbers);

/* Replaces a list by the poses of `count` points. [in a call] */
ABUT_TOOLKIT void abut_poses_write(abut_layout layout, const abut_vec3 *x, const abut_quat *q, size_t count,
                                   abut_reals *list);

/* A diagonal projector for the linear (0) or angular (1) part of a rate of flags: keeps the axes that are `wanted`. */
ABUT_TOOLKIT abut_mat3 abut_layout_axes(abut_layout layout, const double *flags, size_t part, bool wanted);
