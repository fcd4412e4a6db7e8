/* Adaptive stepping: an island's span (spans.c), contact stiffness (loads.c) and method (choice.c). Every limit is a
 * ratio to the sizes, masses and speeds of its bodies, so none depends on the units. */
#pragma once

#include "plugins/solvers/rigid/rigid.h"

/* Fractions of a pair's length: a smaller gap counts as touching, and a smaller move in a step as rest. */
#define TOUCHING 0.01
#define REST 1e-5

/* A soft contact or joint yields by this times a h^2, under a load that would accelerate the lighter body by a. */
#define SINKING 1.6
/* The fraction of its thickness by which a heavy body's impact may press a light one in. */
#define HEAVY_IMPACT 0.04

/* An island's error tolerances. The first two are fractions of a pair's length, and the next two of its thickness. */
typedef struct tolerances {
    double impact;       /* the gap from which a contact may act, and how far an impact may close it in a span */
    double travel;       /* how far two bodies may move past each other in a span */
    double sinking;      /* the penetration of a soft contact under its load */
    double impact_depth; /* how far an impact may close a soft contact in a sub-step */
    double slack;        /* the sub-steps for which a rolling contact may keep its lever arms */
    double heavier;      /* the ratio of masses from which one body may drive another hard against a third */
    uint32_t passes;     /* Gauss-Seidel passes over soft contacts during an impact */
} tolerances;

/* Values of each body's `place` while an island is surveyed. CALM bodies are assumed to touch. */
enum { APART, ENGAGED, CALM };

/* Statistics of an island's touching bodies. */
typedef struct survey {
    size_t count;
    uint32_t impacts;
    bool rolls;       /* some contact rolls or pivots */
    double max_speed; /* m/s: about the greatest relative speed */
    double closing;   /* 1/s: the greatest closing speed over the thickness */
    double energy;    /* J: twice the greatest kinetic energy with which a body approaches a much lighter one */
    double mass, lightest;
    double force, strongest;            /* N: the sum and the maximum of the external forces */
    bool pushed;                        /* some external force is not gravity */
    double thickness, thinnest;         /* m: the sum and the minimum */
    double height, half_width, longest; /* m: along gravity, across it where that is least, and along any axis */
    double slenderness;                 /* of the worst stack of single bodies: its height over its half width */
    double column_load;                 /* N: the load on one body if all are alike */
    double load;                        /* N: the greatest load to expect on one body */
} survey;

/* A manifold with the scale and relative speed of its bodies. `smaller` is the side of the smaller dynamic body. */
typedef struct pair_info {
    const manifold *of;
    const kinematics *motion[2];
    uint32_t smaller;
    double length, thickness; /* m */
    double gap;               /* m: the smallest of its points' gaps */
    double speed;             /* m/s: of the smaller body's surface past the other */
} pair_info;

static inline pair_info pair_info_of(const solver *self, const manifold *mf)
{
    const proxy *sides[2] = {&self->proxies[mf->proxy[0]], &self->proxies[mf->proxy[1]]};
    const bool moves[2] = {sides[0]->mover != 0, sides[1]->mover != 0};
    const uint32_t smaller = !moves[0] || (moves[1] && sides[1]->size.length < sides[0]->size.length);
    pair_info pair = {.of = mf,
                      .motion = {&self->motions[mf->body[0]], &self->motions[mf->body[1]]},
                      .smaller = smaller,
                      .length = (double)sides[smaller]->size.length,
                      .thickness = (double)sides[smaller]->size.thickness,
                      .gap = (double)mf->gap};
    const abut_model *other = sides[1 - smaller]->model;
    if (pair.length == HUGE_VAL && !other->outwards && other->typical_size > 0) /* a point goes by what it meets */
        pair.length = pair.thickness = other->typical_size / 2;
    const kinematics *mine = pair.motion[smaller], *theirs = pair.motion[1 - smaller];
    pair.speed = abut_distance(mine->v, velocity_at(theirs, mine->x)) +
                 abut_distance(mine->spin, theirs->spin) * (double)sides[smaller]->size.swing;
    return pair;
}

/* The manifold's normal force when it was last solved, in N. */
static inline double force_of(const manifold *mf)
{
    return (double)mf->force;
}

/* Whether a face touches (in 2D, an edge), given the pair's length. */
static inline bool lies_flat(const manifold *mf, double length)
{
    return (double)mf->flat_gap < TOUCHING * length;
}

static inline bool masses_differ(const survey *stats)
{
    return 2 * stats->lightest * (double)stats->count < stats->mass;
}

/* spans.c. Each returns the longest span that it allows, in s. */
/* The limit from the manifolds' speeds. Starts the survey, and marks the bodies that touch or are about to. */
double limit_by_speeds(const event *ev, const island *isl, const tolerances *tol, survey *stats);
/* The limit from contacts that roll or pivot, given the sub-step. */
double limit_by_levers(const event *ev, const island *isl, survey *stats, double substep);
/* The limit from forces other than gravity. */
double limit_by_forces(const solver *self, const island *isl, const tolerances *tol);

/* joints.c */
/* Sets the joints' `spin_rows`. Returns the longest span in which motors and servos cannot take a body far from the
 * path that detection has swept. */
double survey_joints(const solver *self, const island *isl, const tolerances *tol);
/* The longest span in which the rows of pin packs may follow the bodies without being evaluated anew. */
double limit_by_turning(const solver *self, const island *isl);
/* Whether the island has joints, and all are `crowded`. */
bool is_in_crowd(const solver *self, const island *isl);
/* The longest sub-step at which soft joints are stiff enough, and stable. */
double soft_joint_substep(const solver *self, const island *isl, const tolerances *tol);

/* loads.c */
/* Completes the survey with masses, forces and dimensions. */
void survey_loads(const event *ev, const island *isl, survey *stats);
/* The longest sub-step at which soft contacts are stiff enough. */
double soft_substep(const event *ev, const island *isl, const survey *stats, const tolerances *tol);
/* Clamps the warm-start forces to what soft contacts are meant to bear at this sub-step. An impact's force, applied
 * again over a longer one, would throw a light body. */
void limit_warm_start(const event *ev, const island *isl, const tolerances *tol, double substep);
/* The `compliance` that Newton's method needs at this sub-step. */
double compliance_for(const survey *stats, const tolerances *tol, double substep);

/* ordering.c: reorders an island's bodies for a narrow matrix profile. Returns about how many block products a
 * factorisation then takes. */
double order_bodies(const event *ev, const island *isl);
