/* What the files that work out a system's forces share. */
#ifndef CORE_TOOLKIT_FORCES_H
#define CORE_TOOLKIT_FORCES_H

#include <abut/system.h>

/* Adds a force at the anchor to an array of the root's slots. */
void anchor_apply(const abut_anchor *anchor, abut_vec3 force, abut_vec3 *root);

/* The spin of a free frame halfway through `span` seconds, in axes that start as those of `inertia` and turn with it.
 */
abut_vec3 middle_spin(abut_mat3 inertia, abut_vec3 spin, double span);

/* y += s J^T */
static inline void row_spread(const abut_row *row, double s, abut_vec3 *y)
{
    for (size_t k = 0; k < row->count; k++)
        y[row->slot[k]] = abut_madd(y[row->slot[k]], s, row->entry[k]);
}

static inline const abut_response *bond_response(const abut_bond *bond)
{
    return (const abut_response *)bond->touch->response->type->functions;
}

/* rates.c */
/* In N/m. A bond that is still slack is judged as it will be on touching, and one of a manifold as the whole. */
double bond_stiffness(const abut_bond *bond);
/* In 1/kg: how its two sides give way along the normal. */
double bond_mobility(const abut_bond *bond);

/* Whether an inertia is the same about every axis, so that turning changes nothing. */
static inline bool is_isotropic(const abut_mat3 *inertia)
{
    return inertia->x.x == inertia->y.y && inertia->x.x == inertia->z.z && inertia->x.y == 0 && inertia->x.z == 0 &&
           inertia->y.z == 0;
}

#endif
