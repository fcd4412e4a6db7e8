/* The stress and the stiffness of an isotropic hyperelastic material, at any deformation gradient F.
 *
 * The principal stretches are F's signed singular values, so the last is negative in an element that is inside out.
 * While all are above CRUSHED, the material's own energy holds. Below, that energy may be infinite or have a false
 * minimum. It then sees a stretch that levels off at CRUSHED / 2, and a spring pushes the true stretch back up. The
 * sum is still an energy, with the shape at rest as its only minimum. Its slope is continuous, except where two axes
 * tie for being the one that is inverted, and one of them must be chosen. */
#pragma once

#include "energies.h"
#include "spectral.h"

#define CRUSHED 0.2

typedef struct isotropic_material {
    const strain_energy *energy;
    const double *parameters;
    double recovery_stiffness; /* Pa: of the spring on a crushed stretch */
} isotropic_material;

/* The energy's second derivative by F, in the basis of F's singular vectors, where it splits into a 3x3 block and six
 * eigenvalues (Teran, Sifakis, Irving and Fedkiw 2005; Smith, de Goes and Kim 2019). All are in Pa. */
typedef struct isotropic_hessian {
    mat3x4 u, v;        /* the singular vectors: in the world, and at rest */
    symmetric4 scaling; /* second derivatives by the principal stretches */
    double4 twist[3];   /* for a rotation about each axis */
    double4 flip[3];    /* for a pure shear of the plane across each axis */
} isotropic_hessian;

/* The material borrows the parameters. */
isotropic_material isotropic_make(const strain_energy *energy, const double *parameters);
/* Whether every principal stretch of all four deformation gradients is above a positive bound. */
bool stretches_exceed(const mat3x4 *deformation, double bound);
/* Sets the first Piola-Kirchhoff stress and, unless it is NULL, the Hessian with its eigenvalues filtered. */
void isotropic_respond(const isotropic_material *material, const mat3x4 *deformation, eigenvalue_filter filter,
                       mat3x4 *piola, isotropic_hessian *hessian);
/* The Cauchy stress in world axes. A crushed element's areas come from its levelled stretches, so it is finite. */
void isotropic_cauchy(const isotropic_material *material, const mat3x4 *deformation, mat3x4 *cauchy);
