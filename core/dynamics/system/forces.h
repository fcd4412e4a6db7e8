/* What the files that work out a system's forces share. */
#ifndef CORE_DYNAMICS_SYSTEM_FORCES_H
#define CORE_DYNAMICS_SYSTEM_FORCES_H

#include "geometry/free_rotation.h"
#include "world/mapped.h"

#include <abut/system.h>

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

#endif
