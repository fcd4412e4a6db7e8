/* Cement between grains, after the parallel bonds of Potyondy and Cundall (2004). A bond is a round Timoshenko beam
 * between two centres, and acts beside their contact. Its forces follow from the present poses alone, so its only
 * history is whether it has broken. */
#pragma once

#include "../grains.h"

enum { BEAM_WIDTH = sizeof(abut_beam) / sizeof(double) };

/* The cross-section of a beam. In the plane it is a strip of unit depth. */
typedef struct section {
    double area, bending, twisting; /* m^2, and two second moments in m^4 */
} section;

/* A beam acts as springs at its middle. */
typedef struct beam_rates {
    double axial, shear;      /* N/m */
    double bending, twisting; /* N m/rad */
} beam_rates;

/* What an intact bond does to its second grain in one step. The first gets the opposite force. */
typedef struct bond_force {
    abut_vec3 force, torques[2], span;
} bond_force;

/* A model and an element of it, which name a grain in a reported contact. */
typedef struct grain_name {
    const abut_model *model;
    uint32_t element;
} grain_name;

/* GrainBonds. */
struct cement {
    abut_cement bonds;
    double within, young, poisson, tensile_strength, shear_strength, radius_ratio, damping;

    const abut_component *component;
    bool stale;     /* a checkpoint has changed the fates since `local` was listed */
    bool made;      /* it has its bonds */
    uint32_t first; /* the index of its state's first point among those of all owners */
    grain_name *names;
    bool *displaced;               /* its owner's */
    abut_indices local;            /* the bonds of this rank's grains that were intact when the lists were built */
    ABUT_ARRAY(bond_force) forces; /* one for each of those */
};

static inline section section_of(const cement *self, const abut_beam *beam)
{
    const double r = beam->radius, area = ABUT_PI * r * r;
    return self->bonds.state->planar ? (section){2 * r, 2 * r * r * r / 3, 1}
                                     : (section){area, area * r * r / 4, area * r * r / 2};
}

/* These springs give the beam's exact stiffness matrix. The shear coefficients are Cowper's (1966). */
static inline beam_rates rates_of(const cement *self, section cut, double length)
{
    const double nu = self->poisson, shear_modulus = self->young / (2 * (1 + nu)),
                 coefficient = self->bonds.state->planar ? 10 * (1 + nu) / (12 + 11 * nu) : 6 * (1 + nu) / (7 + 6 * nu);
    const double per_length = 1 / length, bending = self->young * cut.bending * per_length,
                 sliding = coefficient * shear_modulus * cut.area * per_length;
    return (beam_rates){self->young * cut.area * per_length,
                        12 * bending * sliding / (sliding * length * length + 12 * bending), bending,
                        self->bonds.state->planar ? 0 : shear_modulus * cut.twisting * per_length};
}

/* A bond's dashpots over its springs, in s, for the sum of its grains' inverse masses. */
static inline double damping_time(const cement *self, beam_rates rates, double inverse_mass)
{
    return inverse_mass > 0 ? 2 * self->damping / sqrt(rates.axial * inverse_mass) : 0;
}

/* making.c: bonds the grains that are within the gap. False after an error. */
bool cement_make(grains *dem, cement *self);

/* forces.c: sets the scene's counts of bonds. */
void cement_count(const grains *dem);
