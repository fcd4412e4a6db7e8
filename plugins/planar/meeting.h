/* Two outlines near each other, and the places where they touch. Of the two, 0 and 1, the host is the one whose side
 * gives a normal, and the other is its guest. */
#ifndef PLUGINS_PLANAR_MEETING_H
#define PLUGINS_PLANAR_MEETING_H

#include "outline.h"

/* The sine of the angle by which a corner may miss facing a side: to touch it, which gives a side that lies nearly flat
 * both its ends; and to say how deep it is. */
#define NEARLY 0.1
#define ROUGHLY 0.87
/* The cosine above which two normals are those of one contact. */
#define ALIKE 0.98

/* A corner, or the side that starts at it. */
typedef struct feature {
    uint32_t index;
    bool side;
} feature;

/* In the frame of outline 0. */
typedef struct touch {
    vec2 on[2];
    vec2 normal; /* from 0 towards 1 */
    double gap;
    feature of[2];
    bool leaning;  /* a neighbour of the guest's corner is deeper, so closing this gap would not part them */
    uint32_t name; /* the same from step to step, whichever outline is the host */
} touch;

typedef struct meeting {
    const outline *shape[2];
    pose within_other[2];
    double reach;     /* m: a smaller gap makes a touch */
    double tolerance; /* m: well above rounding */
    touch *touches;   /* the caller's room at first, and scratch memory if that runs out */
    uint32_t count, room;
} meeting;

/* meeting.c. Finds the touches of two outlines in their frames, given room for at least one. */
meeting meet(const outline *a, pose frame_a, const outline *b, pose frame_b, double reach, touch *room, uint32_t count);
/* From features and points that have the host's first, with those and the normal in the host's frame. */
touch touch_make(const meeting *both, uint32_t host, feature own, feature other, vec2 on_guest, vec2 normal,
                 double gap);
/* Keeps it if it is within reach. Of two with one name, the one nearer to a gap of zero stays, unless it is a leaning
 * overlap. */
void touch_add(meeting *both, touch found);

/* convex.c and concave.c */
void meet_convex(meeting *both);
void meet_concave(meeting *both);

#endif
