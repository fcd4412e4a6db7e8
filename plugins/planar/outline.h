/* The boundary of a polygon, in its own frame. */
#pragma once

#include "plane_math.h"

/* Up to FEW_SIDES, a linear scan beats a tree search. Two corner indices must fit in a 32-bit feature id. */
enum { FEW_SIDES = 24, MAX_CORNERS = 32768 };

/* A corner, with the side that runs anticlockwise from it. */
typedef struct corner {
    vec2 at;
    vec2 normal; /* unit, outwards */
    double length;
    bool convex;
} corner;

/* A simple polygon with no collinear corners. A segment is a convex outline of two corners. */
typedef struct outline {
    corner *corners;
    uint32_t count;
    bool convex;
    rect bounds;
    double size;     /* m: the greatest distance of a corner from the frame's origin */
    abut_tree *tree; /* AABB tree of the sides; NULL if there are few */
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

/* Builds an outline from `count` x y pairs. Returns NULL, or an error message to follow the outline's name. */
const char *outline_make(const double *points, size_t count, outline *shape);
/* The segment from the origin to `end`. The caller provides storage for two corners. */
outline outline_of_segment(vec2 end, corner *corners);

/* The world bounding box of the outline at a pose. */
rect outline_bounds(const outline *shape, pose frame);
/* Lists the sides whose bounds overlap the region, and returns their number. `sides` must be able to hold them all. */
uint32_t outline_sides_in(const outline *shape, rect region, uint32_t *sides);
/* Point-in-polygon test. Here and below, `sides` is scratch space with one entry for each side. */
bool outline_contains(const outline *shape, vec2 point, uint32_t *sides);
/* The nearest side, among those that `accept` passes unless that is NULL; ABUT_NONE if there is none. */
uint32_t outline_nearest(const outline *shape, vec2 point, bool (*accept)(const void *data, vec2 normal),
                         const void *data, uint32_t *sides);
