/* How long an island's next span may be (spans.c), how stiff its contacts must be (loads.c), and which method suits it
 * (choice.c). Every limit is a ratio to the sizes, masses and speeds of its bodies, so none depends on the units. */
#ifndef PLUGINS_SOLVERS_RIGID_PACE_H
#define PLUGINS_SOLVERS_RIGID_PACE_H

#include "plugins/solvers/rigid/rigid.h"

/* As a part of a pair's length: a smaller gap counts as touching, and a smaller move in a step as rest. */
#define TOUCHING 0.01
#define REST 1e-5

/* What an island is allowed. The first two are parts of a pair's length, and the next two of its thickness. */
typedef struct tolerances {
    double impact;   /* the gap from which a contact may act, and how far a blow may close it in a span */
    double travel;   /* how far two bodies may move past each other in a span */
    double sinking;  /* of a soft contact under its load */
    double blow;     /* how far a blow may close a soft contact in a sub-step */
    double leniency; /* the sub-steps for which a contact that rolls may keep its levers */
    uint32_t passes; /* over its soft contacts, under a blow */
} tolerances;

/* While an island is surveyed, each body's `place` is one of these. The calm ones are taken to touch. */
enum { APART, ENGAGED, CALM };

/* What the bodies that touch add up to. */
typedef struct survey {
    size_t count;
    uint32_t impacts;
    bool rolls;     /* some contact rolls or pivots */
    double fastest; /* m/s: about the greatest speed of one past another */
    double closing; /* 1/s: the greatest closing speed over the thickness */
    double energy;  /* J: twice the most that a body moves towards a much lighter one with */
    double mass, lightest;
    double force, strongest;            /* N: the sum and the greatest of the outside forces */
    bool pushed;                        /* some of those are no weights */
    double thickness, thinnest;         /* m: the sum and the least */
    double height, half_width, longest; /* m: along gravity, across it where that is least, and along any axis */
    double slenderness;                 /* of the worst stack of single bodies: its height over its half width */
    double column_load;                 /* N: what one of them bears if all are alike */
    double load;                        /* N: the most that one of them can be expected to bear */
} survey;

/* A manifold, from the side of the smaller body that can move. */
typedef struct encounter {
    const manifold *of;
    const kinematics *motion[2];
    uint32_t smaller;
    double length, thickness; /* m */
    double gap;               /* m: the least */
    double speed;             /* m/s: of the smaller body's surface past the other */
} encounter;

static inline encounter encounter_of(const solver *self, const manifold *own)
{
    const proxy *sides[2] = {&self->proxies[own->proxy[0]], &self->proxies[own->proxy[1]]};
    const bool moves[2] = {sides[0]->mover != 0, sides[1]->mover != 0};
    const uint32_t smaller = !moves[0] || (moves[1] && sides[1]->size.length < sides[0]->size.length);
    encounter made = {.of = own,
                      .motion = {&self->motions[own->body[0]], &self->motions[own->body[1]]},
                      .smaller = smaller,
                      .length = (double)sides[smaller]->size.length,
                      .thickness = (double)sides[smaller]->size.thickness,
                      .gap = HUGE_VAL};
    const abut_model *other = sides[1 - smaller]->model;
    if (made.length == HUGE_VAL && !other->outwards && other->typical_size > 0) /* a point goes by what it meets */
        made.length = made.thickness = other->typical_size / 2;
    for (uint32_t k = 0; k < own->count; k++)
        made.gap = abut_min(made.gap, own->contacts[k].gap - (double)own->distance);
    const kinematics *mine = made.motion[smaller], *theirs = made.motion[1 - smaller];
    made.speed = abut_distance(mine->v, velocity_at(theirs, mine->x)) +
                 abut_distance(mine->spin, theirs->spin) * (double)sides[smaller]->size.swing;
    return made;
}

/* In N: what a manifold bore when it was last solved. */
static inline double force_of(const manifold *own)
{
    double sum = 0;
    for (uint32_t k = 0; k < own->count; k++)
        sum += abut_dot(own->contacts[k].history, own->contacts[k].normal);
    return abut_max(sum, 0);
}

/* Whether a face touches, or in the plane a side, given the pair's length. */
static inline bool lies_flat(const solver *self, const manifold *own, double length)
{
    uint32_t touching = 0;
    for (uint32_t k = 0; k < own->count; k++)
        touching += own->contacts[k].gap - (double)own->distance < TOUCHING * length;
    return touching >= 3 || (touching == 2 && (self->proxies[own->proxy[0]].model->shape->planar ||
                                               self->proxies[own->proxy[1]].model->shape->planar));
}

static inline bool masses_differ(const survey *all)
{
    return 2 * all->lightest * (double)all->count < all->mass;
}

/* spans.c. Each returns the longest span that it allows, in s. */
/* By the speeds of the manifolds. It starts the survey, and marks the bodies that touch or are about to. */
double limit_by_speeds(const event *at, const island *own, const tolerances *allowed, survey *all);
/* By the contacts that roll or pivot, given the sub-step. */
double limit_by_levers(const event *at, const island *own, survey *all, double substep);
/* By the forces other than weights. */
double limit_by_forces(const solver *self, const island *own, const tolerances *allowed);

/* loads.c */
/* Completes the survey. */
void survey_loads(const event *at, const island *own, survey *all);
/* The longest sub-step at which soft contacts are stiff enough. */
double soft_substep(const event *at, const island *own, const survey *all, const tolerances *allowed);
/* Lowers the remembered forces to what soft contacts are meant to bear at this sub-step. A blow's force, if it were
 * applied again at a longer one, would throw a light body. */
void limit_warm_start(const event *at, const island *own, const tolerances *allowed, double substep);
/* The `compliance` that Newton's method needs at this sub-step. */
double compliance_for(const survey *all, const tolerances *allowed, double substep);

/* ordering.c: orders an island's bodies so that its matrix is narrow, and returns about how many products of blocks a
 * factorisation then takes. */
double order_bodies(const event *at, const island *own);

#endif
