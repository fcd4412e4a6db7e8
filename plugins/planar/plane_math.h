/* Vectors and poses in the plane. */
#ifndef PLUGINS_PLANAR_PLANE_MATH_H
#define PLUGINS_PLANAR_PLANE_MATH_H

#include <abut/abut.h>

/* x and y. C's operators work on it, and take a number for both. */
typedef double vec2 __attribute__((vector_size(16), aligned(8)));

static inline vec2 vec2_of(abut_vec3 v)
{
    return (vec2){v.x, v.y};
}

static inline abut_vec3 in_space(vec2 v)
{
    return abut_vec(v[0], v[1], 0);
}

static inline double dot(vec2 a, vec2 b)
{
    return a[0] * b[0] + a[1] * b[1];
}

static inline double cross(vec2 a, vec2 b)
{
    return a[0] * b[1] - a[1] * b[0];
}

static inline double norm(vec2 v)
{
    return sqrt(dot(v, v));
}

static inline vec2 left_of(vec2 v)
{
    return (vec2){-v[1], v[0]};
}

static inline vec2 vec2_min(vec2 a, vec2 b)
{
    return (vec2){abut_min(a[0], b[0]), abut_min(a[1], b[1])};
}

static inline vec2 vec2_max(vec2 a, vec2 b)
{
    return -vec2_min(-a, -b);
}

/* A turn is its cosine and its sine. */
static inline vec2 turned(vec2 turn, vec2 v)
{
    return turn[0] * v + turn[1] * left_of(v);
}

static inline vec2 turned_back(vec2 turn, vec2 v)
{
    return turn[0] * v - turn[1] * left_of(v);
}

typedef struct pose {
    vec2 at, turn;
} pose;

static inline pose pose_of(const abut_state *state, size_t index)
{
    const abut_quat q = state->q[index];
    return (pose){vec2_of(state->x[index]), {q.w * q.w - q.z * q.z, 2 * q.w * q.z}};
}

static inline vec2 placed(pose frame, vec2 local)
{
    return frame.at + turned(frame.turn, local);
}

static inline vec2 seen_from(pose frame, vec2 point)
{
    return turned_back(frame.turn, point - frame.at);
}

static inline pose pose_within(pose outer, pose inner)
{
    return (pose){seen_from(outer, inner.at), turned_back(outer.turn, inner.turn)};
}

/* Aligned with the axes. */
typedef struct rectangle {
    vec2 middle, half;
} rectangle;

static inline rectangle square_around(vec2 point, double radius)
{
    return (rectangle){point, {radius, radius}};
}

static inline rectangle rectangle_between(vec2 a, vec2 b)
{
    return (rectangle){(a + b) / 2, {fabs(a[0] - b[0]) / 2, fabs(a[1] - b[1]) / 2}};
}

static inline bool rectangles_meet(rectangle a, rectangle b)
{
    const vec2 apart = a.middle - b.middle, room = a.half + b.half;
    return (fabs(apart[0]) <= room[0]) & (fabs(apart[1]) <= room[1]);
}

static inline rectangle rectangle_shared(rectangle a, rectangle b)
{
    return rectangle_between(vec2_max(a.middle - a.half, b.middle - b.half),
                             vec2_min(a.middle + a.half, b.middle + b.half));
}

/* The one around a rectangle of a frame, grown by a margin. */
static inline rectangle rectangle_placed(pose frame, rectangle local, double margin)
{
    const vec2 swapped = {local.half[1], local.half[0]};
    return (rectangle){placed(frame, local.middle),
                       fabs(frame.turn[0]) * local.half + fabs(frame.turn[1]) * swapped + margin};
}

static inline abut_box box_of(rectangle r, double margin)
{
    return abut_box_make(in_space(r.middle - r.half), in_space(r.middle + r.half), margin);
}

#endif
