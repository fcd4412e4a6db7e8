/* Vectors and poses in the plane. */
#pragma once

#include <abut/abut.h>

/* x and y, as a GCC vector: arithmetic is by component, and a scalar operand applies to both. */
typedef double vec2 __attribute__((vector_size(16), aligned(8)));

static inline vec2 vec2_of(abut_vec3 v)
{
    return (vec2){v.x, v.y};
}

static inline abut_vec3 vec3_of(vec2 v)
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

/* A rotation is stored as its cosine and sine. */
static inline vec2 rotate(vec2 rot, vec2 v)
{
    return rot[0] * v + rot[1] * left_of(v);
}

static inline vec2 unrotate(vec2 rot, vec2 v)
{
    return rot[0] * v - rot[1] * left_of(v);
}

typedef struct pose {
    vec2 at, rot;
} pose;

static inline pose pose_of(const abut_state *state, size_t index)
{
    const abut_quat q = state->q[index];
    return (pose){vec2_of(state->x[index]), {q.w * q.w - q.z * q.z, 2 * q.w * q.z}};
}

static inline vec2 to_world(pose frame, vec2 local)
{
    return frame.at + rotate(frame.rot, local);
}

static inline vec2 to_local(pose frame, vec2 point)
{
    return unrotate(frame.rot, point - frame.at);
}

static inline pose relative_pose(pose outer, pose inner)
{
    return (pose){to_local(outer, inner.at), unrotate(outer.rot, inner.rot)};
}

/* An axis-aligned bounding box. */
typedef struct rect {
    vec2 centre, half;
} rect;

static inline rect square_around(vec2 point, double radius)
{
    return (rect){point, {radius, radius}};
}

static inline rect rect_between(vec2 a, vec2 b)
{
    return (rect){(a + b) / 2, {fabs(a[0] - b[0]) / 2, fabs(a[1] - b[1]) / 2}};
}

static inline bool rects_overlap(rect a, rect b)
{
    const vec2 delta = a.centre - b.centre, extent = a.half + b.half;
    return (fabs(delta[0]) <= extent[0]) & (fabs(delta[1]) <= extent[1]);
}

static inline rect rect_intersection(rect a, rect b)
{
    return rect_between(vec2_max(a.centre - a.half, b.centre - b.half), vec2_min(a.centre + a.half, b.centre + b.half));
}

/* The bounding box of a rectangle given in a frame, grown by a margin. */
static inline rect rect_to_world(pose frame, rect r, double margin)
{
    const vec2 swapped = {r.half[1], r.half[0]};
    return (rect){to_world(frame, r.centre), fabs(frame.rot[0]) * r.half + fabs(frame.rot[1]) * swapped + margin};
}

static inline abut_box box_of(rect r, double margin)
{
    return abut_box_make(vec3_of(r.centre - r.half), vec3_of(r.centre + r.half), margin);
}
