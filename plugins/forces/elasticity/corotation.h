/* Corotational linear elasticity (Muller and Gross 2004; Nesme, Payan and Faure 2005). Each element is linear in a
 * frame that rotates with it. The stiffness matrix treats that frame as constant. */
#pragma once

#include "elements.h"
#include "packing.h"

/* How an element's frame is extracted, in the order of the `method` attribute's choices. */
typedef enum method { SMALL, LARGE, POLAR, SVD } method;

/* The first member of each corotational force field's struct. */
typedef struct elastic {
    abut_component *state_link, *topology_link;
    abut_reals young, poisson, local_factor;
    abut_points initial_points;
    uint32_t method;
    bool follow_shape; /* recompute the element matrices from the deformed shape */
    abut_state *state;
    const abut_vec3 *rest_x; /* initial_points, or else the state's rest positions */
    packing packed;
} elastic;

/* Lame's constants, in Pa. */
typedef struct lame {
    double lambda, mu;
} lame;

extern const abut_attribute elastic_attributes[];

/* Attributes ignored without a warning, including SOFA's switches for stress, which is always available. */
#define ELASTIC_QUIET \
    "computeGlobalMatrix assembling computeVonMisesStress computePrincipalStress gatherPt gatherBsize " \
    "vonMisesPerElement vonMisesPerNode vonMisesStressColors hosfordExponant criteriaValue nbThreads " \
    "taskSchedulerType"

/* material.c */
/* Attaches the field to its state and returns the topology for elements of this kind; NULL after an error. */
const abut_topology *elastic_start(abut_component *component, abut_element kind);
/* Refuses an empty mesh, or a list of moduli that fits neither the elements nor the `cells` they were split from. */
bool elastic_check(const abut_component *component, abut_cells elements, size_t cells);
/* Lame's constants of one of `count` elements. */
lame elastic_constants(const elastic *self, size_t element, size_t count);

/* The first axis lies along u, and the second in the plane of u and w. */
LANES_INLINE mat3x4 frame_along(vec3x4 u, vec3x4 w)
{
    const vec3x4 first = vec3x4_unit(u), third = vec3x4_unit(vec3x4_cross(u, w));
    return (mat3x4){first, vec3x4_cross(third, first), third};
}

/* frames.c: replaces a matrix by its orthogonal polar factor, which is a reflection if the determinant is negative. */
void polar_factor(mat3x4 *matrix);
/* The rotation nearest to a matrix, even a singular or inverted one. */
abut_mat3 nearest_rotation(abut_mat3 matrix);

/* The frames of elements with these three edges, as the columns of the result. */
LANES_INLINE mat3x4 frames_of(uint32_t mode, const mat3x4 *edges)
{
    if (mode == LARGE)
        return frame_along(edges->x, edges->y);
    const double4 one = double4_all(1), zero = double4_all(0);
    if (mode == SMALL)
        return (mat3x4){{one, zero, zero}, {zero, one, zero}, {zero, zero, one}};
    mat3x4 frames = *edges;
    polar_factor(&frames);
    return frames;
}
