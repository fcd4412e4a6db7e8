/* Linear tetrahedra and triangles, whose strain is constant. A triangle is a tetrahedron with no third edge. */
#ifndef PLUGINS_FORCES_ELASTICITY_SIMPLEX_H
#define PLUGINS_FORCES_ELASTICITY_SIMPLEX_H

#include "corotation.h"

/* Four elements. Vectors are in each one's own frame, and belong to corners 1 to 3. */
typedef struct simplex_pack {
    uint32_t corners[4][4]; /* by corner, then lane */
    uint32_t edges[6][4];   /* for corners 01 02 12, then 03 13 23 */
    mat3x4 rest;            /* from corner 0 */
    mat3x4 gradients;       /* of the shape functions */
    double4 lambda, mu;     /* times the element's size */
} simplex_pack;

/* xx, yy, zz, and the full shears xy, yz, zx. */
typedef struct strain4 {
    double4 at[6];
} strain4;

/* A component's struct starts with this. */
typedef struct simplices {
    elastic common;
    uint32_t corner_count;
    ABUT_ARRAY(simplex_pack) packs;
    size_t count;

    /* For tetrahedra. As in SOFA, the thresholds are for the strain times six times the volume. */
    double yield, most_plastic, creep;
    strain4 *plastic;    /* for each pack; NULL if there is no plasticity */
    mat3x4 *rest_frames; /* for each pack; only for SVD */
} simplices;

/* Adds an element, unless it is flat. `constants` are multiplied by its volume or area. */
bool simplices_add(simplices *self, const uint32_t *corners, lame constants);
/* Once all are added. */
void simplices_complete(simplices *self);

extern const abut_force simplex_functions;

#endif
