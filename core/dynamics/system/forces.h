/* What the files that work out a system's forces share. */
#ifndef CORE_DYNAMICS_SYSTEM_FORCES_H
#define CORE_DYNAMICS_SYSTEM_FORCES_H

#include "geometry/free_rotation.h"
#include "world/mapped.h"

#include <abut/system.h>

/* Appends to a row's Jacobian the entries by which it measures an anchor's velocity along a direction. The root's slots
 * are numbered from `first_slot`. `terms` has room for the anchor's. */
static inline void row_extend(abut_row *row, const abut_anchor *anchor, size_t first_slot, abut_vec3 direction,
                              abut_term *terms)
{
    const abut_state *root = anchor->state->root;
    const size_t count = abut_anchor_terms(anchor, terms);
    for (const abut_term *term = terms; term < terms + count; term++) {
        row->slot[row->count] = (uint32_t)(first_slot + term->index);
        row->entry[row->count++] = abut_scale(term->weight, direction);
        if (root->rigid) {
            row->slot[row->count] = (uint32_t)(first_slot + root->count + term->index);
            row->entry[row->count++] = abut_cross(term->arm, direction);
        }
    }
}

/* y += s J^T */
static inline void row_spread(const abut_row *row, double s, abut_vec3 *y)
{
    for (size_t k = 0; k < row->count; k++)
        y[row->slot[k]] = abut_madd(y[row->slot[k]], s, row->entry[k]);
}

/* rates.c */
/* In N/m. A bond that is still slack is judged as it will be on touching, and one of a manifold as the whole. */
double bond_stiffness(const abut_bond *bond);
/* In 1/kg: how its two sides give way along the normal. */
double bond_mobility(const abut_bond *bond);

#endif
