/* The strain energies of isotropic hyperelastic materials, for a unit of volume at rest. They are functions of the
 * invariants of the deformation gradient F: with C = F^T F, I1 = tr C, I2 = (I1^2 - tr C^2) / 2 and J = det F. */
#pragma once

#include "elements.h"

typedef struct invariants4 {
    double4 i1, i2, j;
} invariants4;

/* Partial derivatives of the energy density, in Pa. Second derivatives not listed are zero for every material. */
typedef struct energy_derivatives {
    double4 by_i1, by_i2, by_j;
    double4 by_i1_i1, by_i1_j, by_i2_j, by_j_j;
} energy_derivatives;

typedef struct strain_energy {
    const char *name; /* as `materialName` gives it */
    uint32_t parameter_count;
    const char *parameter_help; /* what `ParameterSet` holds, for messages */
    /* Reports parameters that make no stable material, and then returns false. */
    bool (*check)(const abut_component *component, const double *parameters);
    /* Requires J > 0. */
    void (*differentiate)(const double *parameters, const invariants4 *at, energy_derivatives *derivatives);
} strain_energy;

/* The energy that `materialName` and `ParameterSet` describe. NULL after an error. */
const strain_energy *strain_energy_find(const abut_component *component, const char *name, abut_reals parameters);
