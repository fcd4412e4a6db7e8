/* Sensitivity zones. A side's zone is the strip along it that is nearer to it than to any other side, so the bisectors
 * of its corners bound it. A grid in the body's frame lists the zones that reach into each cell. */
#pragma once

#include "outline.h"

/* A sharp corner, one under 110 degrees, is chamfered by this fraction of each of its sides. */
#define CUT 0.02
#define SHARP_COSINE 0.342

enum { LANES = 8 };

/* Eight corners, relative to the centre of the bounds. `cut` is the longer of a corner's two chamfer lengths: 0 if the
 * corner is blunt, and minus infinity if it is concave or absent. */
typedef struct tips {
    float x[LANES], y[LANES], cut[LANES];
} tips;

/* Eight half-planes that bound the outline, relative to the centre of the bounds. They are its own sides if it is
 * convex and has at most eight, and otherwise those of an octagon. */
typedef struct hull {
    float x[LANES], y[LANES], offset[LANES];
} hull;

typedef struct zone_cell {
    uint32_t first;  /* where its list starts in `sides`, up to the next cell's; empty beyond every zone */
    float clearance; /* m: a lower bound on the gap of any point in the cell */
} zone_cell;

typedef struct zones {
    vec2 centre;
    double radius;  /* m: of a circle about the middle that holds the outline */
    uint32_t count; /* the outline's corners */
    hull around;
    tips tips[FEW_SIDES / LANES]; /* unused if the outline has a tree */
    const outline *shape;
    vec2 low;        /* the grid's lowest corner */
    double per_cell; /* 1/m */
    double margin;   /* m: the grid goes at least this far beyond the outline */
    uint32_t columns, rows;
    zone_cell *cells;
    uint16_t *sides;
    vec2 *roots; /* for each convex corner, an interior point on its bisector with a clear line to it */
} zones;

/* A point's signed distance from the nearest side, and the normal there. */
typedef struct distance_info {
    vec2 normal; /* outwards */
    double gap;  /* negative inside */
} distance_info;

/* zones.c: builds the index. The outline must outlive it. */
void zones_make(const outline *shape, zones *index);
/* The nearest side to a point that lies beyond every zone. */
uint32_t zones_search(const zones *index, vec2 point);

static inline bool is_sharp(const outline *shape, uint32_t k)
{
    return dot(shape->corners[before(shape, k)].normal, shape->corners[k].normal) < SHARP_COSINE;
}

static inline double square_distance(const corner *side, vec2 point)
{
    const vec2 away = point - nearest_on(side, point);
    return dot(away, away);
}

/* NULL outside the grid. */
static inline const zone_cell *cell_at(const zones *index, vec2 point)
{
    const vec2 place = (point - index->low) * index->per_cell;
    if (!(place[0] >= 0 && place[1] >= 0 && place[0] < index->columns && place[1] < index->rows))
        return NULL;
    return &index->cells[(uint32_t)place[1] * index->columns + (uint32_t)place[0]];
}

/* A lower bound on the gap of a point in this cell, or outside the grid if `cell` is NULL. */
static inline double clearance_of(const zones *index, const zone_cell *cell)
{
    return cell ? (double)cell->clearance : index->margin;
}

/* Past an end of the nearest side, the nearest point is that corner: a convex one from outside, a concave one from
 * inside. The normal turns round it, so that gap and normal both change smoothly. */
static inline distance_info side_distance(const outline *shape, uint32_t k, vec2 point)
{
    const corner *side = &shape->corners[k];
    const double at = along(side, point);
    if (at >= 0 && at <= side->length)
        return (distance_info){side->normal, height(side, point)};
    const corner *end = at < 0 ? side : &shape->corners[after(shape, k)];
    const double gap = end->convex ? norm(point - end->at) : -norm(point - end->at);
    return (distance_info){fabs(gap) > 1e-14 * shape->size ? (point - end->at) / gap : side->normal, gap};
}

/* The nearest side to a point in this cell. */
static inline uint32_t zone_of(const zones *index, const zone_cell *cell, vec2 point)
{
    if (!cell || cell[0].first == cell[1].first)
        return zones_search(index, point);
    const corner *corners = index->shape->corners;
    uint32_t nearest = index->sides[cell[1].first - 1], k = cell[0].first;
    double best = square_distance(&corners[nearest], point);
    do { /* one zone and two take the same path */
        const uint32_t side = index->sides[k];
        const double square = square_distance(&corners[side], point);
        nearest ^= (nearest ^ side) & -(uint32_t)(square < best);
        best = abut_min(square, best);
    } while (++k + 1 < cell[1].first);
    return nearest;
}
