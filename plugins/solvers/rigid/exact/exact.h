/* Hard contacts with Coulomb friction, solved to a tolerance for one island, in double precision:
 *     motion.c -> newton.c -> skyline.c
 * The unknowns are the changes of the bodies' velocities, six for each, scaled so that the mass matrix is the identity.
 * A contact's three directions are its normal and two tangents. */
#ifndef PLUGINS_SOLVERS_RIGID_EXACT_H
#define PLUGINS_SOLVERS_RIGID_EXACT_H

#include "plugins/solvers/rigid/rigid.h"

enum { FREEDOMS = 6 };

/* A symmetric matrix, as the part of each row from its first entry up to the diagonal. */
typedef struct skyline {
    size_t size, entry_count;
    const uint32_t *first; /* the first column of each row */
    double **rows;         /* indexed by column */
    double *entries;
} skyline;

/* skyline.c */
/* In scratch memory, from the first block column of each block row. */
skyline skyline_make(const uint32_t *first_block, size_t blocks);
void skyline_set_identity(const skyline *matrix);
/* Replaces a matrix that is at least the identity by its Cholesky factor. */
void skyline_factor(const skyline *matrix);
/* Solves in place, with the factor. */
void skyline_solve(const skyline *factor, double *x);

/* One contact. Velocities are those of the second side against the first, and impulses those on the second. */
typedef struct cone {
    uint32_t block[2]; /* each side's unknowns, or ABUT_NONE if it is not pushed */
    double jacobian[2][3][FREEDOMS];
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
    size_t cone_count, size;
    double compliance;     /* 1/kg: a contact closes at this times its impulse beyond the preload */
    double *x;             /* the unknowns */
    double *step, *slope;  /* room for two more such vectors */
    double *inverse_scale; /* for each block: the speed that a unit of its unknowns stands for */
    skyline matrix;
} problem;

/* newton.c: finds the impulses and the unknowns, starting from the cones' impulses. */
void newton_solve(const problem *work);

#endif
