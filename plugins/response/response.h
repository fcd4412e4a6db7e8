/* The responses and their managers, and how responses choose the contacts that act. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type plain_manager_type, rule_manager_type;
extern const abut_component_type penalty_type, penalty_friction_type, rigid_contact_type, friction_type, distance_type,
    no_response_type;

/* constraints.c. Replaces a response's `mu` by the constraint solver's, and tells whether the scene gives either.
 * False, after an error, if it gives two different ones. */
bool settle_mu(const abut_component *response, double *mu, bool *given);

/* select.c */
/* Gives a share of 1 to the deepest contact of each site, the first on a tie, and to every contact without a site.
 * Returns whether there are any of the latter. */
bool select_deepest(const abut_touch *touch, double *shares);
/* Gives a share of 1 to each contact, unless its two points are jointly within `radius` of an earlier chosen one's. */
void select_distinct(const abut_touch *touch, double radius, double *shares);
