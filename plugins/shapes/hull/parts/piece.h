/* Approximate convex decomposition (ACD). Planes cut the solid until the hull of each piece is near enough to it. A
 * piece is the part of the solid in a convex cell, so cuts need no caps, and no two hulls overlap. */
#pragma once

#include "parts.h"

/* A half-space: normal . x <= level. */
typedef struct plane {
    abut_vec3 normal;
    double level;
} plane;

typedef ABUT_ARRAY(plane) planes;

typedef struct piece {
    planes cuts;
    abut_points corners; /* of the polygons of the mesh that lie in it */
    abut_indices ends;   /* where each polygon ends in `corners` */
    abut_indices nodes;  /* the samples of the surface that lie in it */
    abut_polyhedron solid;
    planes faces;
    abut_vec3 low, high;
    double volume;      /* of the hull */
    double error;       /* m, once measured */
    uint32_t blamed[2]; /* pieces whose hulls bury its nodes or plug its holes; ABUT_NONE where there is none */
    bool buries;        /* some piece has it in `blamed` */
    bool checked;       /* its hull alone is within the tolerance */
    bool stuck;         /* no cut helps */
} piece;

typedef struct decomposition {
    abut_bvh mesh;
    abut_surface nodes; /* points and unit normals */
    bool *exposed;      /* for each node: it is known to be near the outside of the hulls */
    double tolerance;
    double rounding; /* m */
    ABUT_ARRAY(piece) pieces;
} decomposition;

static inline double height_over(plane cut, abut_vec3 point)
{
    return abut_dot(cut.normal, point) - cut.level;
}

/* piece.c */
/* Finds the hull, once the cuts and the polygons are set. False if it is flat. */
bool piece_wrap(const decomposition *acd, piece *chunk);
/* Cuts a piece in two. False, with nothing allocated, unless both halves have a hull. */
bool piece_cut(const decomposition *acd, const piece *chunk, plane cut, piece halves[2]);
void piece_free(piece *chunk);

/* errors.c */
/* How far a point lies within a piece's hull. It may stop at any value below `enough`. */
double piece_depth(const piece *chunk, abut_vec3 point, double enough);
/* How far the hull stands out from the solid. Less than `floor` may be missed, and it stops above `ceiling`. */
double piece_excess(const decomposition *acd, const piece *chunk, double floor, double ceiling);
/* An upper bound on the distance from a node of the piece to the outside of all the hulls. It stops at `enough`. */
double node_cover(const decomposition *acd, const piece *chunk, uint32_t node, double enough);

/* The piece that keeps a node from being within `limit` of the outside, or that plugs the hole or slot in whose wall it
 * is. ABUT_NONE if there is none. */
uint32_t node_blame(const decomposition *acd, const piece *chunk, uint32_t node, double limit);

/* cuts.c: proposes cutting planes, the best first, and returns their number. */
enum { MAX_CUTS = 12 };
size_t cuts_propose(const decomposition *acd, const piece *chunk, plane cuts[MAX_CUTS]);
