/* What a granular medium holds besides its grains: the history of its contacts, and its cement. The loop that advances
 * it shares these with the components that save, measure and draw it. [the scene's thread] */
#pragma once

#include <abut/response.h>

/* A contact of the last step, with its history. */
typedef struct abut_held_contact {
    abut_pair sides;
    const abut_component *response;
    uint32_t feature;
    abut_vec3 normal;  /* unit, from a towards b */
    abut_vec3 arms[2]; /* m: from the centre of each side's body to the contact */
    abut_history history;
} abut_held_contact;

/* Receives a borrowed contact. */
typedef void abut_held_sink(void *data, const abut_held_contact *contact);

/* The interface of contacts that a saved medium brings along. The struct starts with an abut_saved_contacts. It has no
 * functions. */
#define ABUT_SAVED_CONTACTS_ID "abut.saved_contacts/1"

/* Contacts as one of their grains sees them. Before its first step, a loop gives each one's history to the contact that
 * it finds at the same place on that grain. */
typedef struct abut_saved_contacts {
    abut_state *state;    /* the root that holds the grains */
    const char *response; /* the name of the law whose history this is */
    int32_t vectors, scalars;
    /* A row for each contact: the grain's index; the arm from its centre; the normal out of it; and the history, with
     * the grain as side a. Vectors are in the axes of the grain's frame, or of the world for a particle. */
    abut_reals rows;
    double impact_speed; /* m/s: the speed for which the loop had chosen the stiffness */
} abut_saved_contacts;

enum { ABUT_SAVED_HEAD = 7 }; /* the numbers of such a row before its history */

/* The numbers in each row. */
static inline size_t abut_saved_width(const abut_saved_contacts *saved)
{
    return ABUT_SAVED_HEAD + 3 * (size_t)saved->vectors + (size_t)saved->scalars;
}

/* The interface of cement between grains. The struct starts with an abut_cement. It has no functions. */
#define ABUT_CEMENT_ID "abut.cement/1"

/* What has become of a bond of cement. One whose grain has left the scene is gone. */
typedef enum abut_bond_fate { ABUT_INTACT, ABUT_TORN, ABUT_SHEARED, ABUT_GONE, ABUT_BOND_FATES } abut_bond_fate;

/* A bond of cement at rest: a round beam from the centre of its first grain to that of its second. */
typedef struct abut_beam {
    abut_vec3 span;     /* m: in the first grain's axes */
    abut_quat rotation; /* the second grain's orientation, in those axes */
    double radius;      /* m */
    double neck;        /* the fraction of the span at which the grains' surfaces face each other */
} abut_beam;

/* The bonds among the frames of one root. Every rank holds them all. */
typedef struct abut_cement {
    abut_state *state;
    abut_indices pairs; /* two frames for each bond */
    abut_reals beams;   /* an abut_beam for each */
    abut_indices fates; /* an abut_bond_fate for each */
    float *loads;       /* each one's stress over its strength; valid on the rank that owns its first grain */
} abut_cement;

/* The shape of one bond at rest. */
static inline const abut_beam *abut_cement_beam(const abut_cement *cement, size_t bond)
{
    return (const abut_beam *)(const void *)cement->beams.at + bond;
}

/* The feature id of a contact that reports the force in a bond of cement. */
#define ABUT_CEMENT_FEATURE 0x7fffffffU

/* The area in m^2 of the part of a plane that lies in front of all the scene's other planes, and within its periodic
 * sides. In a planar scene it is a length. Infinity if they do not enclose it. */
ABUT_TOOLKIT double abut_plane_area(const abut_model *model, uint32_t element);
