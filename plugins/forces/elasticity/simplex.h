/* Linear tetrahedra and triangles, whose strain is constant. A triangle is a tetrahedron with no third edge. */
#pragma once

#include "corotation.h"

/* Four elements. Vectors are in each one's own frame, and belong to corners 1 to 3. */
typedef struct simplex_pack {
    simplex_indices indices;
    mat3x4 rest;        /* edges from corner 0, at rest */
    mat3x4 gradients;   /* of the shape functions */
    double4 lambda, mu; /* times the element's size */
} simplex_pack;

/* Voigt notation: xx, yy, zz, and the engineering shears xy, yz, zx. */
typedef struct strain4 {
    double4 at[6];
} strain4;

/* The struct of each force field of tetrahedra or triangles. */
typedef struct simplices {
    elastic common;
    uint32_t corner_count;
    simplex_pack *packs;

    /* For triangles. */
    double thickness;
    bool plane_strain;

    /* For tetrahedra. As in SOFA, the thresholds are for the strain times six times the volume. */
    double yield, max_plastic, creep;
    strain4 *plastic;    /* for each pack; NULL if there is no plasticity */
    mat3x4 *rest_frames; /* for each pack; only for SVD */
} simplices;

/* Builds the packs of a field whose attributes and state are set. The field borrows the corners of `cells`. */
void simplices_start(abut_component *component, abut_cells cells);

extern const abut_force simplex_functions;
