/* Contacts of an implicit solid with any other shape. Sample nodes on one surface are tested against the other's signed
 * distance, and the locally nearest ones descend to minima of the gap. A convex solid has no nodes, so it is probed at
 * its support points, corners and edges. */
#pragma once

#include <abut/abut.h>

enum { MAX_HITS = 16 };

/* The sine of the angle by which a face may tilt from a contact's normal and still count as flush. */
#define FLUSH_SINE 0.04

/* One element of the pair. Points are relative to the pair's origin. */
typedef struct collider {
    abut_convex frame;
    const abut_nodes *nodes; /* NULL unless it is implicit */
    double scale, spacing;
    abut_vec3 plane; /* for a half-space or a triangle: the normal of the plane through frame.inside; otherwise zero */
} collider;

/* A possible contact point. */
typedef struct candidate {
    abut_vec3 on_a, normal; /* from a towards b */
    double gap;
    double bias; /* m: it counts as this much deeper in manifold reduction */
} candidate;

/* The state of the contact search for one pair. */
typedef struct pair_query {
    const abut_pair *pair;
    abut_vec3 origin;
    collider a, b; /* a is implicit */
    double reach;
    double merge;      /* m: candidates closer than this, with similar normals, are merged */
    candidate deepest; /* of all candidates seen, whatever their normals */

    /* In scratch memory. `minima` are local minima of the gap; `flush` points only steady a flat face or an edge. */
    candidate *minima, *flush;
    size_t minima_count, flush_count, flush_capacity;
    abut_vec3 seeds[MAX_HITS]; /* normals of a where b is near, from which support searches start */
    size_t seed_count;
    bool round; /* b is a ball, whose centre gives its gap from a face more exactly than a node does */
    bool far;   /* a's nodes have shown that b is nowhere near its surface */
} pair_query;

enum { MAX_MINIMA = 128 };

/* The pair's last hits, kept so that each retains its feature id as it moves. */
typedef struct hit_history {
    uint32_t count, last_feature;
    struct {
        float at[3]; /* in a's frame */
        uint32_t feature;
    } hits[MAX_HITS];
} hit_history;

/* colliders.c */
collider collider_make(const abut_model *model, uint32_t element, abut_vec3 origin);
/* The signed distance of a point, as an abut_level_set. */
double collider_distance(const void *data, abut_vec3 point, abut_vec3 *normal);
/* A quicker approximation of the signed distance, for a shape that has `estimate`. */
double collider_estimate(const void *data, abut_vec3 point, abut_vec3 *normal);
/* A quick bound on the signed distance. Where it is positive, it does not exceed the distance. */
double collider_clearance(const collider *solid, abut_vec3 point);

/* The node of an implicit collider that lies furthest along a direction. Both are in the collider's axes. */
abut_vec3 furthest_node(const collider *solid, abut_vec3 direction);

/* A point, with a collider's signed distance and normal there. */
typedef struct probe {
    abut_vec3 point, normal;
    double distance;
} probe;

probe probe_at(const collider *solid, abut_vec3 point);
/* Finds the minimum of the distance on the segment between two probes. False unless the distance falls from the first
 * and rises towards the second. */
bool lowest_between(const collider *solid, probe low, probe high, probe *lowest);

/* nodes.c: tests the nodes of a against b, or those of b against a. */
void search_nodes(pair_query *query, bool of_b, bool sharp_only);

/* convex.c: tests a convex b against a. */
void probe_convex(pair_query *query);

/* depth.c: makes the deepest candidate agree with the minimum translation that separates the solids. */
void bound_depth(pair_query *query);

/* manifold.c: tracks the deepest candidate, and collects those that are within reach. */
void track_deepest(pair_query *query, candidate seen);
void add_candidate(pair_query *query, candidate found, bool flush);
/* Reduces the candidates to a manifold, and emits its hits. */
void emit_manifold(pair_query *query, abut_hits *hits);
