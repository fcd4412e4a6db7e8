/* Soft contacts: stiff, damped springs, solved by a few Gauss-Seidel passes in each half of a sub-step (Macklin and
 * others 2019; Catto 2024). motion.c calls colour.c, packs.c and, in each sub-step, sweep.c. Bodies and contacts are in
 * double precision; this method works on the changes within a span, in single precision. */
#pragma once

#include "plugins/solvers/rigid/joints.h"
#include <abut/simd/wide.h>

enum { LANES = 8 };

/* An overlap is an implicit spring with this damping ratio, whose phase advances by PHASE radians in a sub-step. Both
 * are dimensionless, so contacts behave alike at any scale of length, mass or time. PHASE squared must stay well below
 * the number of passes in a sub-step: a stiffer spring outruns them, and a tall stack rings for ever. */
#define DAMPING 10.0F
#define PHASE 0.8F

static inline float phase_of(const span *of)
{
    return of->settled ? PHASE * (float)(USUAL_SUBSTEPS * of->h / of->self->dt) : PHASE;
}

/* A joint's error is such a spring too, with more damping, since a long chain rings. A pass opens JOINT_OPENING of it.
 * A large one gets still more damping, so that it opens by at most MAX_OPENING in a step: in radians, or of the arms.
 */
#define JOINT_DAMPING 20.0F
#define JOINT_OPENING (PHASE / (2 * JOINT_DAMPING + PHASE))
#define JOINT_SPRING (PHASE * (2 * JOINT_DAMPING + PHASE))
#define MAX_OPENING 0.01

/* One contact of each of eight manifolds. Large scenes are memory-bound, so what most passes skip comes last. */
typedef struct point {
    float8 gap;                  /* m, less the contact distance */
    float8 impulse;              /* N s, in this sub-step */
    float8 mass;                 /* kg, along the normal */
    float8 spring;               /* the stiffness and damping of a sub-step, over this mass */
    float8 coupling[MAX_POINTS]; /* the speed that a unit impulse here gives each point */
    vec3x8 lever;                /* from the manifold's centre, crossed with the normal */
    float8 first_gap;            /* at the start of the span */
    float8 total;                /* N s, summed over earlier sub-steps */
    float8 share;                /* its fraction of the manifold's friction */
} point;

/* Indices of a pack's inverses: each side's mass, then each side's inertia. */
enum { BY_MASS = 0, BY_INERTIA = 2, DIVISORS = 4 };

/* Eight manifolds that share no body that can move, one to a lane. Impulses are those on the second body. */
typedef struct pack {
    uint32_t body[2][LANES];
    uint32_t moves[2];     /* a bit for each lane */
    uint32_t first, lanes; /* its range in `order` */
    uint32_t point_count;
    const pair3x8 *tensors[DIVISORS]; /* the inverses as tensors; NULL where all lanes are isotropic */
    float8 inverses[DIVISORS];        /* the inverses as scalars, where `tensors` is NULL */
    const vec3x8 *turning; /* m/s^2: how the bodies' common spin changes their relative velocity; NULL for none */
    const vec3x8 *slip;    /* m/s: as manifold_slip gives it; NULL for none */
    vec3x8 normal, arm[2]; /* the arms lead from the bodies to the centre */
    float8 mu, radius, friction_mass;
    float8 max_speed;
    /* Friction is a tangential impulse and a twist about the normal. The twist over `radius` is stored along the
     * normal, so that one vector and one Coulomb limit cover both. */
    vec3x8 friction, friction_total;
    point points[];
} pack;

/* a + M^-1 v, for the mass or inertia M that `divisor` selects. */
LANES_INLINE vec3x8 add_divided(vec3x8 a, vec3x8 v, const pack *pk, uint32_t divisor)
{
    return pk->tensors[divisor] ? vec3x8_add_product(a, pk->tensors[divisor], v)
                                : vec3x8_madd(a, pk->inverses[divisor], v);
}

/* A body's changes since the forces were evaluated. Each holds a linear and an angular part. */
typedef struct body_delta {
    float8 kick;   /* the velocity that external forces add in one sub-step */
    float8 free;   /* the velocity without this sub-step's impulses */
    float8 gained; /* the velocity that earlier sub-steps' impulses added */
    float8 pushed; /* the displacement due to all impulses, in earlier sub-steps */
} body_delta;

/* In world axes. */
typedef struct gyroscope {
    abut_mat3 inertia, inverse;
    abut_vec3 acceleration; /* rad/s^2 */
} gyroscope;

typedef struct soft_joint soft_joint;
typedef struct pin_pack pin_pack;
typedef struct pin_error pin_error;

/* The soft-contact solver's state for one span, all in scratch memory. */
typedef struct step {
    span of;
    uint32_t done; /* sub-steps */

    /* For each body. */
    float8 *velocity, *moved; /* linear and angular; `moved` is the displacement since the start of the span */
    float8 *drift;            /* the velocity at which it last moved */
    float8 *inverse_mass, *inverse_inertia;
    abut_vec3 *position; /* at the start of the span */
    body_delta *deltas;
    bool *moves;

    uint32_t *order; /* the manifolds that are solved, colour by colour */
    pack **packs;
    size_t pack_count;
    pair3x8 *tensors[DIVISORS]; /* storage for one per pack */
    vec3x8 *turnings, *slips;   /* one per pack */
    size_t *colour_start;       /* in `packs` */
    size_t colour_count;

    /* For each body, if there are pin packs. */
    abut_quat *orientation; /* at the start of the span */
    bool *is_gyroscope;     /* it is in a pin pack, and not alike in all directions; NULL if no body is */
    gyroscope *gyroscopes;

    /* Pinned joints, in packs, and all other joints; both colour by colour. */
    uint32_t *pin_order;
    size_t pinned_count; /* of joints */
    pin_pack *pins;
    pin_error *pin_errors;
    bool all_plain;
    size_t *pin_start, pin_count, pin_colour_count;
    soft_joint *joints;
    abut_buckets joint_colours;
    size_t joint_count, joint_colour_count;
    posing poses;
} step;

static inline bool is_pushed(const step *st, const manifold *mf, uint32_t side)
{
    return st->moves[mf->body[side]] && !mf->one_way[side];
}

/* colour.c: sorts the manifolds into colours, and allocates their packs. */
void colour_manifolds(step *st);
/* Sorts some of the span's joints into colours, and sets the number of those. */
abut_buckets colour_joints(const step *st, const uint32_t *chosen, size_t count, size_t *colours);

/* packs.c. With `impacts`, a point's gap holds its negated minimum separating speed, and impulses start at zero. */
void packs_fill(const step *st, bool impacts);
/* Adds to the contacts' forces, and unless `impacts`, sets their history. */
void packs_store(const step *st, bool impacts);

/* sweep.c: one pass of Gauss-Seidel over all colours. */
typedef enum pass {
    WARM_START, /* only applies the impulses that the packs start with */
    PUSH,       /* overlaps are pushed apart, softly */
    RELAX,      /* after the bodies have moved: takes out the speed that pushing gave them */
    IMPACT
} pass;

/* `last` marks the end of a sub-step, whose impulses are then added to the totals. */
void sweep(const step *st, pass kind, bool last);

/* joints.c */
void soft_joints_make(step *st, const uint32_t *chosen, size_t count);
/* Linearises and warm-starts them for a sub-step h, or with 0 for a wave of impacts. The states must be up to date. */
void soft_joints_linearise(const step *st, double h);
void soft_joints_sweep(const step *st, pass kind);
/* Gives the joints their impulses after that sub-step or wave, and breaks those that are too weak. */
void soft_joints_record(const step *st, double h);

/* gyroscopic.c */
/* Marks the bodies of these joints that are gyroscopes. */
void gyroscopes_make(step *st, const uint32_t *pins, size_t count);
/* Returns the inverse inertia that one has in this span. [any worker] */
abut_mat3 gyroscope_start(const step *st, size_t b);
/* After the warm start: adds their accelerations to the first sub-step and to its kick. */
void gyroscopes_accelerate(step *st);

/* pins.c */
void pins_make(step *st, const uint32_t *chosen, size_t count);
void pins_store(const step *st);

/* pin_sweep.c: `begins` marks the first pass of a sub-step. */
void pins_sweep(const step *st, pass kind, bool begins);
