/* The boundary of a polygon, in its own frame. */
#ifndef PLUGINS_PLANAR_OUTLINE_H
#define PLUGINS_PLANAR_OUTLINE_H

#include "plane_math.h"

/* Up to this many sides are quicker to scan than to search. Two indices of corners must fit in a feature. */
enum { FEW_SIDES = 24, MAX_CORNERS = 32768 };

/* A corner, with the side that runs anticlockwise from it. */
typedef struct corner {
    vec2 at;
    vec2 normal; /* unit, outwards */
    double length;
    bool convex;
} corner;

/* No corner is straight. A segment is a convex outline of two corners. */
typedef struct outline {
    corner *corners;
    uint32_t count;
    bool convex;
    rectangle bounds;
    double size;     /* m: how far its corners reach from the frame's origin */
    abut_tree *tree; /* of its sides; NULL where they are few */
} outline;

static inline uint32_t after(const outline *shape, uint32_t k)
{
    return k + 1 == shape->count ? 0 : k + 1;
}

static inline uint32_t before(const outline *shape, uint32_t k)
{
    return (k == 0 ? shape->count : k) - 1;
}

/* How far along a corner's side a point lies, and how far in front of it. */
static inline double along(const corner *side, vec2 point)
{
    return cross(side->normal, point - side->at);
}

static inline double height(const corner *side, vec2 point)
{
    return dot(side->normal, point - side->at);
}

static inline vec2 nearest_on(const corner *side, vec2 point)
{
    return side->at + abut_clamp(along(side, point), 0, side->length) * left_of(side->normal);
}

/* From `count` x y pairs. Returns NULL, or a fault and its remedy in words that follow the outline's name. */
const char *outline_make(const double *points, size_t count, outline *shape);
/* From the origin to `end`, in the caller's two corners. */
outline outline_of_segment(vec2 end, corner *corners);

/* Around the outline on a frame. */
rectangle outline_bounds(const outline *shape, pose frame);
/* Lists the sides that may reach into the rectangle, and returns their number. `sides` has room for all. */
uint32_t outline_sides_in(const outline *shape, rectangle region, uint32_t *sides);
/* These use `sides` as room to work. */
bool outline_contains(const outline *shape, vec2 point, uint32_t *sides);
/* The nearest side, among those that `suits` accepts unless that is NULL; ABUT_NONE if there is none. */
uint32_t outline_nearest(const outline *shape, vec2 point, bool (*suits)(const void *data, vec2 normal),
                         const void *data, uint32_t *sides);

#endif
