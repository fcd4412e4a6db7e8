/* Contacts of an implicit solid with any other. The nodes on one surface are tested against the other's distance, and
 * the nearest in each place slides to where the gap is least. A convex solid has no nodes, so it is probed at its
 * furthest points, its corners and its edges. */
#ifndef PLUGINS_NARROW_IMPLICIT_MEETING_H
#define PLUGINS_NARROW_IMPLICIT_MEETING_H

#include <abut/abut.h>

enum { MAX_HITS = 16 };

/* The sine by which a face may lean from a contact's normal, and still count as lying against it. */
#define LYING 0.04

/* An element. Points are relative to the pair's origin. */
typedef struct side {
    abut_convex frame;
    const abut_nodes *nodes; /* NULL unless it is implicit */
    double scale, spacing;
    abut_vec3 plane; /* for a half-space or a triangle: the normal of the plane through frame.inside; otherwise zero */
} side;

typedef struct touch {
    abut_vec3 on_a, normal; /* from a towards b */
    double gap;
    double favour; /* m: it counts as this much deeper when the outline is chosen */
} touch;

typedef struct meeting {
    const abut_pair *pair;
    abut_vec3 origin;
    side a, b; /* a is implicit */
    double reach;
    double grain;  /* m: touches that are nearer than this, and face alike, are one */
    touch deepest; /* of all that were seen, whichever way they face */

    /* In scratch memory. Those that are `lying` are no least gaps, but hold a flat face or an edge steady. */
    touch *least, *lying;
    size_t least_count, lying_count, lying_room;
    abut_vec3 leads[MAX_HITS]; /* normals of a, where b is near */
    size_t lead_count;
    bool round; /* b is a ball, whose centre tells the gap from a face better than a node does */
    bool far;   /* a's nodes have shown that b is nowhere near its surface */
} meeting;

enum { MAX_LEAST = 128 };

/* What a pair remembers of its hits, so that each keeps its feature as it moves. */
typedef struct trail {
    uint32_t count, last_feature;
    struct {
        float at[3]; /* in a's frame */
        uint32_t feature;
    } hits[MAX_HITS];
} trail;

/* sides.c */
side side_make(const abut_model *model, uint32_t element, abut_vec3 origin);
/* The signed distance of a point, as an abut_level_set. */
double side_distance(const void *data, abut_vec3 point, abut_vec3 *normal);
/* Likewise, for a shape that has an estimate. */
double side_estimate(const void *data, abut_vec3 point, abut_vec3 *normal);
/* Quicker. If it is positive, it is no greater. */
double side_clearance(const side *own, abut_vec3 point);

/* Of an implicit side: the node that lies furthest along a direction. Both are in its own axes. */
abut_vec3 side_furthest_node(const side *own, abut_vec3 direction);

/* A point, and what a side says there. */
typedef struct probe {
    abut_vec3 point, normal;
    double distance;
} probe;

probe side_probe(const side *own, abut_vec3 point);
/* Where the distance is least on the line between two probes. False unless it falls from the first and rises towards
 * the second. */
bool side_lowest_between(const side *own, probe low, probe high, probe *lowest);

/* nodes.c: tests the nodes of a against b, or those of b against a. */
void search_nodes(meeting *met, bool of_b, bool sharp_only);

/* convex.c: tests a convex b against a. */
void probe_convex(meeting *met);

/* parting.c: makes the deepest of the lying touches agree with the shortest move that parts the solids. */
void meeting_bound_depth(meeting *met);

/* manifold.c */
void meeting_see(meeting *met, touch seen);
void meeting_add(meeting *met, touch found, bool lying);
/* Chooses the few touches that matter. */
void meeting_conclude(meeting *met, abut_hits *hits);

#endif
