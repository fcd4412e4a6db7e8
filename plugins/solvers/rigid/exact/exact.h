/* Hard contacts with Coulomb friction, solved to a tolerance for one island, in double precision:
 *     motion.c -> newton.c -> skyline.c
 * The unknowns are the changes of the bodies' velocities, six for each, scaled so that the mass matrix is the identity.
 * A contact's three directions are its normal and two tangents. */
#ifndef PLUGINS_SOLVERS_RIGID_EXACT_H
#define PLUGINS_SOLVERS_RIGID_EXACT_H

#include "plugins/solvers/rigid/rigid.h"
#include <abut/simd/lanes.h>

enum { FREEDOMS = 6 };

/* A linear and an angular vector, each with a fourth lane of zero. */
typedef union spatial {
    double4 halves[2];
    double lanes[8];
} spatial;

/* One of its six numbers. */
static inline double *spatial_at(spatial *v, size_t k)
{
    return &v->lanes[k + (k >= 3)];
}

/* a + s b */
LANES_INLINE spatial spatial_madd(spatial a, double s, spatial b)
{
    return (spatial){{a.halves[0] + s * b.halves[0], a.halves[1] + s * b.halves[1]}};
}

LANES_INLINE double spatial_dot(spatial a, spatial b)
{
    return double4_sum(a.halves[0] * b.halves[0] + a.halves[1] * b.halves[1]);
}

/* With its numbers up to k made zero. */
LANES_INLINE spatial spatial_below(spatial v, size_t k)
{
    const double last = (double)k;
    return (spatial){{double4_select((double4){0, 1, 2, 0} > last, v.halves[0], double4_all(0)),
                      double4_select((double4){3, 4, 5, 0} > last, v.halves[1], double4_all(0))}};
}

/* A symmetric matrix of 6x6 blocks, as the part of each row of blocks from its first up to the diagonal. */
typedef struct skyline {
    size_t blocks, entry_count;
    const uint32_t *first; /* the first block of each row of blocks */
    spatial **panels;      /* for each such row, its six entries in each column */
    spatial *entries;
    double *inverse_pivots;
} skyline;

/* skyline.c */
/* In scratch memory, which `first` must last as long as. */
skyline skyline_make(const uint32_t *first, size_t blocks);
void skyline_set_identity(const skyline *matrix);
/* Replaces a matrix that is at least the identity by its Cholesky factor. */
void skyline_factor(const skyline *matrix);
/* Solves in place, with the factor. */
void skyline_solve(const skyline *factor, spatial *x);

/* One contact. Velocities are those of the second side against the first, and impulses those on the second. */
typedef struct cone {
    uint32_t block[2]; /* each side's unknowns, or ABUT_NONE if it is not pushed */
    spatial jacobian[2][3];
    double mass; /* kg, along the normal */
    double mu;
    double free[3];                /* m/s: the velocity with no impulse, less that which the contact asks for */
    double preload;                /* N s: the impulse at which it does not yield */
    double impulse[3];             /* N s: the first guess, and the answer */
    double velocity[3], change[3]; /* m/s: the present one, and what a step of Newton's method adds to it */
    double penalty, bound;         /* kg, and N s: the most friction */
} cone;

typedef struct problem {
    cone *cones;
    size_t cone_count, blocks;
    double compliance;     /* 1/kg: a contact closes at this times its impulse beyond the preload */
    spatial *x;            /* the unknowns */
    spatial *step, *slope; /* room for two more such vectors */
    double *inverse_mass;  /* for each block */
    skyline matrix;
} problem;

/* newton.c: finds the impulses and the unknowns, starting from the cones' impulses, to this part of the speeds. */
void newton_solve(const problem *work, double precision);

#endif
