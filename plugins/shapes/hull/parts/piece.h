/* Approximate convex decomposition. The solid is cut by planes until the hull of each piece is near enough to it. A
 * piece is the part of the solid in a convex cell, so cuts need no caps, and no two hulls overlap. */
#ifndef PLUGINS_SHAPES_HULL_PIECE_H
#define PLUGINS_SHAPES_HULL_PIECE_H

#include "parts.h"

/* A cell lies where normal . x is at most the level. */
typedef struct plane {
    abut_vec3 normal;
    double level;
} plane;

typedef ABUT_ARRAY(plane) planes;

typedef struct piece {
    planes cuts;
    abut_points corners; /* of the polygons of the mesh that lie in it */
    abut_indices ends;   /* of each polygon, among those */
    abut_indices nodes;  /* the samples of the surface that lie in it */
    abut_polyhedron solid;
    planes faces;
    abut_vec3 low, high;
    double volume;      /* of the hull */
    double error;       /* m, once measured */
    uint32_t blamed[2]; /* pieces whose hulls bury its nodes or plug its holes; ABUT_NONE where there is none */
    bool buries;        /* some piece blames it */
    bool checked;       /* against the tolerance, on its own */
    bool stuck;         /* no cut helps */
} piece;

typedef struct splitting {
    abut_bvh mesh;
    abut_surface nodes; /* points and unit normals */
    bool *shown;        /* for each: it is known to be near the outside of the hulls */
    double tolerance;
    double rounding; /* m */
    ABUT_ARRAY(piece) pieces;
} splitting;

static inline double height_over(plane own, abut_vec3 point)
{
    return abut_dot(own.normal, point) - own.level;
}

/* piece.c */
/* Finds the hull, once the cuts and the polygons are set. False if it is flat. */
bool piece_wrap(const splitting *work, piece *own);
/* False, with nothing made, unless both sides have a hull. */
bool piece_cut(const splitting *work, const piece *own, plane cut, piece halves[2]);
void piece_free(piece *own);

/* errors.c */
/* How far a point lies within a piece's hull. It may stop at any value below `enough`. */
double piece_depth(const piece *own, abut_vec3 point, double enough);
/* How far the hull stands out from the solid. Less than `floor` may be missed, and it stops above `ceiling`. */
double piece_excess(const splitting *work, const piece *own, double floor, double ceiling);
/* No less than the distance from a node of the piece to the outside of all the hulls. It stops at `enough`. */
double node_cover(const splitting *work, const piece *own, uint32_t node, double enough);

/* The piece that keeps a node from being within `limit` of the outside, or that plugs the hole or slot in whose wall it
 * is. ABUT_NONE if there is none. */
uint32_t node_blame(const splitting *work, const piece *own, uint32_t node, double limit);

/* cuts.c: the best planes first. Returns their number. */
enum { MAX_CUTS = 12 };
size_t cuts_propose(const splitting *work, const piece *own, plane cuts[MAX_CUTS]);

#endif
