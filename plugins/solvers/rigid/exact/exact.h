/* Hard contacts with Coulomb friction, solved to a tolerance for one island, in double precision:
 *     motion.c -> joints.c, newton.c -> skyline.c
 * The unknowns are the changes of the bodies' velocities, six for each, scaled so that the mass matrix is the identity.
 * A contact's three directions are its normal and two tangents. */
#pragma once

#include "plugins/solvers/rigid/joints.h"
#include <abut/simd/lanes.h>

enum { DOFS = 6 };

/* A linear and an angular vector, each with a fourth lane of zero. */
typedef union spatial {
    double4 halves[2];
    double lanes[8];
} spatial;

/* Component k of the six. */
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

/* v with components 0 to k zeroed. */
LANES_INLINE spatial spatial_below(spatial v, size_t k)
{
    const double last = (double)k;
    return (spatial){{double4_select((double4){0, 1, 2, 0} > last, v.halves[0], double4_all(0)),
                      double4_select((double4){3, 4, 5, 0} > last, v.halves[1], double4_all(0))}};
}

/* A symmetric matrix of 6x6 blocks in skyline storage: each block row from its first non-zero up to the diagonal. */
typedef struct skyline {
    size_t blocks, entry_count;
    const uint32_t *first; /* for each block row, its first non-zero block column */
    spatial **panels;      /* for each block row, its six entries in each column */
    spatial *entries;
    double *inverse_pivots;
} skyline;

/* skyline.c */
/* Allocates in scratch memory. `first` must outlive the matrix. */
skyline skyline_make(const uint32_t *first, size_t blocks);
void skyline_set_identity(const skyline *matrix);
/* Replaces a matrix that is at least the identity by its Cholesky factor. */
void skyline_factor(const skyline *matrix);
/* Solves in place, with the factor. */
void skyline_solve(const skyline *factor, spatial *x);

/* One contact's friction cone. Velocities are of side 1 relative to side 0, and impulses act on side 1. */
typedef struct cone {
    uint32_t block[2]; /* each side's block of unknowns; ABUT_NONE if it takes no impulse */
    spatial jacobian[2][3];
    double mass; /* kg, along the normal */
    double mu;
    double free[3];                /* m/s: the velocity with no impulse, less the target velocity */
    double preload;                /* N s: the impulse at which compliance gives no velocity */
    double impulse[3];             /* N s: the warm start, then the solution */
    double velocity[3], change[3]; /* m/s: the current velocity, and what a Newton step adds to it */
    double penalty, bound;         /* kg; and N s, the limit on friction */
    double stiffness[4];           /* kg: the normal and the tangential ones that the factor holds */
} cone;

/* One row of a joint, as a spring with bounds on its impulse. */
typedef struct scalar {
    spatial jacobian[ABUT_JOINT_BODIES];
    uint32_t block[ABUT_JOINT_BODIES], count;
    double scale; /* its velocity is the joint's row's times this, and its impulse that row's over this */
    double mass, compliance, low, high;
    double free, impulse, velocity, change, penalty, max_penalty, stiffness; /* as for a cone */
} scalar;

typedef struct problem {
    scalar *scalars;
    size_t scalar_count;
    cone *cones;
    size_t cone_count, blocks;
    double compliance;       /* 1/kg: a contact closes at this times its impulse beyond the preload */
    spatial *x;              /* the unknowns */
    spatial *step, *descent; /* the Newton step, and the negated gradient */
    double *inverse_mass;    /* for each block */
    skyline matrix;
    bool *factored; /* the matrix holds a factor for the present Jacobians, and for the `stiffness` of each row */
} problem;

/* Square roots of a body's inverse mass and inertia. Its velocities change by these times its unknowns. */
typedef struct inverse_root {
    abut_mat3 linear, angular;
} inverse_root;

/* An island's joints. Row k stands behind scalar k. */
typedef struct linkage {
    posing poses;
    linear_row *rows;
    double mass;   /* kg, of the whole island */
    bool has_gaps; /* some joint has an error that no sub-step has left it with */
} linkage;

/* joints.c */
/* Allocates the scalars, and widens the matrix's profile `first` for the joints. */
linkage linkage_make(const span *of, problem *eq, uint32_t *first);
/* Makes the scalars for a sub-step h that starts at this time in the span, or with 0 for a wave of impacts. */
void linkage_linearise(linkage *all, problem *eq, const inverse_root *roots, double time, double h);
/* Sets their velocities without impulses, from the bodies'. With `pushes`, they also remove the joints' errors. */
void linkage_aim(const linkage *all, const problem *eq, const kinematics *free, bool pushes);
/* Breaks the joints that cannot bear the solved impulses within this time, and returns whether there are any. */
bool linkage_break(const linkage *all, const problem *eq, double time);
/* Gives the joints the forces of a trial solution for a sub-step h. */
void linkage_set_forces(const linkage *all, const problem *eq, double h);
/* Gives the joints the solved impulses of a sub-step h, or with 0 of a wave. */
void linkage_record(const linkage *all, const problem *eq, double h);

/* newton.c: solves for the impulses and x, warm-started from the cones. `precision` is relative to the speeds. */
void newton_solve(const problem *eq, double precision);
