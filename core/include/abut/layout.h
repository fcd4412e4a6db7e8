/* How scenes and files write the points of a state, for each of SOFA's templates. [any thread] */
#ifndef ABUT_LAYOUT_H
#define ABUT_LAYOUT_H

#include <abut/state.h>

typedef struct abut_layout {
    bool rigid, planar;
} abut_layout;

/* The most numbers of a pose or a rate. */
#define ABUT_MAX_POSE_WIDTH 7U

static inline abut_layout abut_layout_of(const abut_state *state)
{
    const abut_layout layout = {state->rigid, state->planar};
    return layout;
}

/* That of the component's template, or of Vec3d where it has none. False if the template is none of a state. */
ABUT_TOOLKIT bool abut_layout_written(const abut_component *component, abut_layout *layout);

/* A pose is x y z, x y z qx qy qz qw, x y, or x y angle. */
static inline size_t abut_pose_width(abut_layout layout)
{
    return layout.planar ? 2U + layout.rigid : layout.rigid ? 7 : 3;
}

/* A rate, such as a velocity or a force, has a linear part and for frames an angular one. */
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

/* The turn of a frame's pose, at the length with which it is written. */
ABUT_TOOLKIT abut_quat abut_layout_rotation(abut_layout layout, const double *numbers);

/* Write point `index` of some poses, or of an array of `count` points' slots. q is read only for frames. */
ABUT_TOOLKIT void abut_pose_write(abut_layout layout, const abut_vec3 *x, const abut_quat *q, size_t index,
                                  double *numbers);
ABUT_TOOLKIT void abut_rate_write(abut_layout layout, const abut_vec3 *slots, size_t count, size_t index,
                                  double *numbers);

/* Replaces a list by the poses of `count` points. [in a call] */
ABUT_TOOLKIT void abut_poses_write(abut_layout layout, const abut_vec3 *x, const abut_quat *q, size_t count,
                                   abut_reals *list);

/* The freedom of the linear (0) or angular (1) slot that a rate of truths gives: each axis whose truth is `wanted`. */
ABUT_TOOLKIT abut_mat3 abut_layout_axes(abut_layout layout, const double *truths, size_t part, bool wanted);

#endif
