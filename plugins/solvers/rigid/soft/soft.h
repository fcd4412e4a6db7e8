/* Contacts as stiff, damped springs, solved by a few passes of Gauss-Seidel in each half of a sub-step (Macklin and
 * others 2019; Catto 2024): motion.c -> colour.c -> packs.c -> sweep.c, once for each sub-step Bodies and contacts are
 * in double precision. This method works on the changes within a span, in single precision. */
#ifndef PLUGINS_SOLVERS_RIGID_SOFT_H
#define PLUGINS_SOLVERS_RIGID_SOFT_H

#include "plugins/solvers/rigid/rigid.h"
#include <abut/simd/wide.h>

enum { LANES = 8 };

/* An overlap is an implicit spring with this damping ratio, which turns by this many radians in a sub-step. Both are
 * pure numbers, so contacts behave alike at any scale of length, mass or time. The square of the second must stay well
 * below the number of passes in a sub-step: a stiffer spring outruns them, and a tall stack rings for ever. */
#define DAMPING 10.0F
#define PHASE 0.8F
#define SPRING (PHASE * (2 * DAMPING + PHASE))

/* One contact of each of eight manifolds. Large scenes wait for memory, so what most passes skip comes last. */
typedef struct point {
    float8 gap;                  /* m, less the contact distance */
    float8 impulse;              /* N s, in this sub-step */
    float8 mass;                 /* kg, along the normal */
    float8 spring;               /* SPRING, for this point */
    float8 coupling[MAX_POINTS]; /* the speed that a unit impulse here gives each point */
    vec3x8 lever;                /* from the manifold's centre, crossed with the normal */
    float8 first_gap;            /* at the start of the span */
    float8 total;                /* N s, in the sub-steps before */
    float8 share;                /* of the friction */
} point;

/* What a pack divides by: each side's mass, then each side's inertia. */
enum { BY_MASS = 0, BY_INERTIA = 2, DIVISORS = 4 };

/* Eight manifolds that share no body that can move, one to a lane. Impulses are those on the second body. */
typedef struct pack {
    uint32_t body[2][LANES];
    uint32_t moves[2];     /* a bit for each lane */
    uint32_t first, lanes; /* in `order` */
    uint32_t point_count;
    const pair3x8 *tensors[DIVISORS]; /* the inverses; NULL where those of all lanes are alike in all directions */
    float8 inverses[DIVISORS];        /* in that case */
    const vec3x8 *turning; /* m/s^2: how the bodies' common spin changes their relative velocity; NULL for none */
    vec3x8 normal, arm[2]; /* the arms lead from the bodies to the centre */
    float8 mu, radius, friction_mass;
    float8 fastest;
    /* Friction is a force across the normal and a twist about it. The twist over `radius` stands along the normal, so
     * that one vector holds both, and one limit. */
    vec3x8 friction, friction_total;
    point points[];
} pack;

/* a + v / divisor */
LANES_INLINE vec3x8 add_divided(vec3x8 a, vec3x8 v, const pack *own, uint32_t divisor)
{
    return own->tensors[divisor] ? vec3x8_add_product(a, own->tensors[divisor], v)
                                 : vec3x8_madd(a, own->inverses[divisor], v);
}

/* A body's changes since the forces were evaluated. Each holds a linear and an angular part. */
typedef struct tally {
    float8 kick;   /* of velocity, by the forces in one sub-step */
    float8 free;   /* the velocity without this sub-step's impulses */
    float8 gained; /* of velocity, by the impulses of earlier sub-steps */
    float8 pushed; /* of position, by all impulses */
} tally;

/* Everything here is in scratch memory. */
typedef struct step {
    span of;
    uint32_t done; /* sub-steps */

    /* For each body. */
    float8 *velocity, *moved; /* linear and angular; the second since the start of the span */
    float8 *inverse_mass, *inverse_inertia;
    abut_vec3 *position; /* at the start of the span */
    tally *tallies;
    bool *moves;

    uint32_t *order; /* the manifolds that are solved, colour by colour */
    pack **packs;
    size_t pack_count;
    pair3x8 *tensors[DIVISORS]; /* room for one of each pack */
    vec3x8 *turnings;           /* likewise */
    size_t *colour_start;       /* in `packs` */
    size_t colour_count;
} step;

static inline bool is_pushed(const step *work, const manifold *own, uint32_t side)
{
    return work->moves[own->body[side]] && !own->held[side];
}

/* colour.c: sorts the manifolds into colours, and makes room for their packs. */
void colour_manifolds(step *work);

/* packs.c. For `impacts`, a point's gap is the least speed that it may part at, negated, and impulses start at zero. */
void packs_fill(const step *work, bool impacts);
/* Adds to the contacts' forces, and unless `impacts`, sets their memory. */
void packs_store(const step *work, bool impacts);

/* sweep.c: one pass of Gauss-Seidel over all colours. */
typedef enum pass {
    WARM_START, /* only applies the impulses that the packs start with */
    PUSH,       /* overlaps are pushed apart, softly */
    RELAX,      /* after the bodies have moved: takes out the speed that pushing gave them */
    IMPACT
} pass;

/* `last` marks the end of a sub-step, whose impulses are then added to the totals. */
void sweep(const step *work, pass kind, bool last);

#endif
