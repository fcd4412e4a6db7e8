/* The contact manifold of two outlines, 0 and 1. For each contact, the reference outline is the one whose side gives
 * the normal, and the other is the incident outline. */
#pragma once

#include "outline.h"

/* The sine of the angle by which a corner may miss facing a side. FACING_SINE is for making a contact, and lets a side
 * that lies nearly flat touch at both ends. DEPTH_SINE is for measuring penetration depth. */
#define FACING_SINE 0.1
#define DEPTH_SINE 0.87
/* The cosine above which two normals are those of one contact. */
#define PARALLEL_COSINE 0.98

/* A corner, or the side that starts at it. */
typedef struct feature {
    uint32_t index;
    bool side;
} feature;

/* A contact point, in the frame of outline 0. */
typedef struct contact {
    vec2 on[2];
    vec2 normal; /* from 0 towards 1 */
    double gap;
    feature of[2];
    bool leaning; /* a neighbour of the incident corner is deeper, so closing this gap would not separate them */
    uint32_t id;  /* the feature id: stable between steps, whichever outline is the reference */
} contact;

typedef struct manifold {
    const outline *shape[2];
    pose relative[2];
    double reach;      /* m: a smaller gap makes a contact */
    double tolerance;  /* m: well above rounding */
    contact *contacts; /* the caller's buffer, or scratch memory once that is full */
    uint32_t count, capacity;
} manifold;

/* manifold.c: finds the contacts of two outlines at poses pa and pb. `buf` holds `size` contacts, at least one. */
manifold manifold_find(const outline *a, pose pa, const outline *b, pose pb, double reach, contact *buf, uint32_t size);
/* Builds a contact from a feature of each outline. The point and the normal are in the reference outline's frame. */
contact contact_make(const manifold *m, uint32_t ref, feature on_ref, feature on_inc, vec2 point, vec2 n, double gap);
/* Adds a contact if it is within reach. Of two with one id, the gap nearer to zero wins; but of two penetrating
 * contacts, one that is not leaning wins. */
void contact_add(manifold *m, contact c);

/* convex.c and concave.c */
void collide_convex(manifold *m);
void collide_concave(manifold *m);
