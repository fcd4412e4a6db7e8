/* Helpers shared by the files that evaluate a system's forces. */
#pragma once

#include "geometry/free_rotation.h"
#include "world/mapped.h"

#include <abut/system.h>

/* Appends to a row's Jacobian the entries that measure an anchor's velocity along a direction. The root's slots are
 * numbered from `first_slot`. `terms` is workspace for the anchor's terms. */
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
/* The normal stiffness in N/m. A slack contact counts as just touching, and a manifold's point as all of it. */
double bond_stiffness(const abut_bond *bond);
/* The inverse effective mass along the normal, in 1/kg. */
double bond_inverse_mass(const abut_bond *bond);
/* The present motion at a contact constraint, in a step h. */
abut_contact_motion bond_motion(const abut_bond *bond, double h);
/* Evaluates a constraint's law, and keeps what its history needs. [any worker, one for each constraint] */
abut_contact_force bond_force(abut_bond *bond, abut_contact_motion motion);
